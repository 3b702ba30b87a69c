//! Who is looked at next.
//!
//! ```text
//! idle ── a watch, a timer or a free slot ──> queued ──> in a pass ──> idle, with a timer
//! ```
//!
//! An id is queued once however often it is added, and is never in two passes at a time.

use crate::object::Id;
use futures_channel::oneshot;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

const WORKERS: usize = 4;
/// A pass that sleeps needs no worker, but keeps its plan in memory.
const MOST_SLEEPERS: usize = 32;
/// While both lanes have ids, one in this many is a routine one.
const ROUTINE_SHARE: u32 = 4;
/// In milliseconds. The pause before a retry doubles with each failure in a row.
const FIRST_BACKOFF: i64 = 250;
const LONGEST_BACKOFF: i64 = 60_000;

/// Routine ids mostly wait for the others, so that an edit is not stuck behind a resync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Urgent,
    Routine,
}

/// When to look at an object again, if no watch reports anything before.
#[derive(Default)]
pub(super) struct Requeue {
    /// No watch will report that the cause of a fault has gone, so look again after a pause.
    pub retry: bool,
    /// When something that no watch reports may have changed.
    pub at: Option<i64>,
    /// It is not looked at again.
    pub is_gone: bool,
}

#[derive(Default)]
struct Member {
    place: Option<(Lane, u64)>,
    timer: Option<i64>,
    /// How many passes in a row have had to be retried.
    failures: u32,
}

#[derive(Default)]
pub(super) struct Queue {
    members: BTreeMap<Id, Member>,
    line: BTreeMap<(Lane, u64), Id>,
    timers: BTreeSet<(i64, Id)>,
    running: BTreeSet<Id>,
    /// The passes that wait for news of their object, and until when.
    sleepers: BTreeMap<Id, (i64, oneshot::Sender<()>)>,
    last_place: u64,
    urgent_in_a_row: u32,
}

impl Queue {
    pub fn add(&mut self, id: &Id, lane: Lane) {
        self.wake(id);
        let member = self.members.entry(id.clone()).or_default();
        if member.place.is_none_or(|(present, _)| lane < present) {
            self.last_place += 1;
            member
                .place
                .replace((lane, self.last_place))
                .inspect(|old| drop(self.line.remove(old)));
            self.line.insert((lane, self.last_place), id.clone());
        }
    }

    /// Queues it at this time, unless its timer ends sooner.
    pub fn add_at(&mut self, id: &Id, at: i64) {
        let member = self.members.entry(id.clone()).or_default();
        if member.timer.is_none_or(|timer| at < timer) {
            member
                .timer
                .replace(at)
                .inspect(|old| _ = self.timers.remove(&(*old, id.clone())));
            self.timers.insert((at, id.clone()));
        }
    }

    pub fn is_queued(&self, id: &Id) -> bool {
        self.members
            .get(id)
            .is_some_and(|member| member.place.is_some())
    }

    pub fn is_running(&self, id: &Id) -> bool {
        self.running.contains(id)
    }

    /// Those that await or are in a pass.
    pub fn busy(&self) -> impl Iterator<Item = &Id> {
        self.running.iter().chain(self.line.values())
    }

    pub fn is_any_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn failures(&self, id: &Id) -> u32 {
        self.members.get(id).map_or(0, |member| member.failures)
    }

    pub fn forgive(&mut self, id: &Id) {
        self.members.entry(id.clone()).or_default().failures = 0;
    }

    /// Takes the next id that `may_start`, if a worker is free. [`Self::finish`] must follow.
    pub fn start(&mut self, may_start: impl Fn(&Id) -> bool) -> Option<Id> {
        if self.running.len() >= WORKERS + self.sleepers.len() {
            return None;
        }
        let first = |lane| {
            let mut waiting = self.line.range((lane, 0)..=(lane, u64::MAX));
            waiting
                .find(|(_, id)| !self.running.contains(id) && may_start(id))
                .map(|(place, _)| *place)
        };
        let (urgent, routine) = (first(Lane::Urgent), first(Lane::Routine));
        let place = if self.urgent_in_a_row + 1 >= ROUTINE_SHARE {
            routine.or(urgent)
        } else {
            urgent.or(routine)
        }?;
        self.urgent_in_a_row = if routine.is_none_or(|it| it == place) {
            0
        } else {
            self.urgent_in_a_row + 1
        };
        let id = self.line.remove(&place)?;
        let member = self.members.get_mut(&id)?;
        member.place = None;
        member
            .timer
            .take()
            .inspect(|old| _ = self.timers.remove(&(*old, id.clone())));
        self.running.insert(id.clone());
        Some(id)
    }

    pub fn finish(&mut self, id: &Id, requeue: &Requeue, resync: u32, now: i64) {
        self.running.remove(id);
        let member = self.members.entry(id.clone()).or_default();
        if requeue.is_gone && member.place.is_none() && member.timer.is_none() {
            self.members.remove(id);
            return;
        }
        let backoff = (FIRST_BACKOFF << member.failures.min(16)).min(LONGEST_BACKOFF);
        let pause = if requeue.retry {
            backoff.min(resync.into())
        } else {
            resync.into()
        };
        member.failures = if requeue.retry {
            member.failures.saturating_add(1)
        } else {
            0
        };
        // Up to a fifth less, so that what was done together does not come back together.
        let mut hasher = DefaultHasher::new();
        (id, now).hash(&mut hasher);
        let spread = pause * i64::from(hasher.finish() as u8) / (5 * 256);
        self.add_at(id, requeue.at.unwrap_or(i64::MAX).min(now + pause - spread));
    }

    /// Frees the pass's worker until then, or until its id is added or woken. `None` if too many sleep already.
    pub fn sleep(&mut self, id: &Id, until: i64) -> Option<oneshot::Receiver<()>> {
        (self.sleepers.len() < MOST_SLEEPERS).then(|| {
            let (sender, receiver) = oneshot::channel();
            self.sleepers.insert(id.clone(), (until, sender));
            receiver
        })
    }

    /// Dropping the sender is what wakes the pass.
    pub fn wake(&mut self, id: &Id) {
        self.sleepers.remove(id);
    }

    pub fn wake_all(&mut self) {
        self.sleepers.clear();
    }

    pub fn fire_timers(&mut self, now: i64) {
        self.sleepers.retain(|_, (until, _)| *until > now);
        while self.timers.first().is_some_and(|(at, _)| *at <= now)
            && let Some((_, id)) = self.timers.pop_first()
        {
            self.members.entry(id.clone()).or_default().timer = None;
            self.add(&id, Lane::Routine);
        }
    }

    pub fn next_timer(&self) -> Option<i64> {
        self.sleepers
            .values()
            .map(|(until, _)| *until)
            .chain(self.timers.first().map(|(at, _)| *at))
            .min()
    }
}
