//! What the scheduler remembers of one Operand. All of it can be worked out again from the cluster.

use crate::controller::inputs::Input;
use crate::controller::outcome::OperandMetrics;
use crate::controller::protocol::{OperandId, PassId, WatchedOperand};
use std::collections::BTreeMap;

/// This many repairs, each within [`FIGHT_WINDOW`] of the last, mean that something keeps undoing them.
const FIGHT_REPAIRS: u32 = 5;
/// In milliseconds.
const FIGHT_WINDOW: i64 = 60_000;
/// Stands in for the version of a planned object that has not been read. It equals no version that a watch reports.
const UNREAD: &str = "unread";

/// The ids of the objects that an Operand plans.
pub(super) enum Claims {
    /// It has not been planned since it or its inputs last changed.
    Unknown,
    /// This pass is finding them out.
    Listing(PassId),
    Known(Vec<String>),
}

pub(super) struct Record {
    pub id: OperandId,
    /// The ids of the inputs that its last plan looked up.
    pub needs: Vec<String>,
    pub claims: Claims,
    pub metrics: Option<OperandMetrics>,
    /// How many passes in a row have had to be retried.
    pub failures: u32,
    generation: i64,
    deleting: bool,
    /// The resourceVersion of each input and applied object, as the last pass saw it.
    seen: BTreeMap<String, String>,
    /// The versions that watches have reported since the Operand was last dequeued.
    reported: BTreeMap<String, String>,
    /// It needs a pass, whatever the versions say.
    is_due: bool,
    repairs: u32,
    last_repair_at: i64,
}

impl Record {
    pub fn new(watched: WatchedOperand) -> Self {
        Self {
            needs: Vec::new(),
            claims: Claims::Unknown,
            metrics: None,
            failures: 0,
            generation: watched.generation,
            deleting: watched.deleting,
            seen: BTreeMap::new(),
            reported: BTreeMap::new(),
            is_due: false,
            repairs: 0,
            last_repair_at: 0,
            id: watched.id,
        }
    }

    /// Returns whether the change calls for a pass. A write to status or metadata does not.
    pub fn update(&mut self, watched: &WatchedOperand) -> bool {
        let is_edited = (self.generation, self.deleting) != (watched.generation, watched.deleting);
        (self.generation, self.deleting) = (watched.generation, watched.deleting);
        if is_edited {
            (self.claims, self.failures) = (Claims::Unknown, 0);
        }
        is_edited
    }

    /// The inputs that the next plan is expected to need. Every plan needs its Blueprint.
    pub fn expected_inputs(&mut self) -> Vec<String> {
        if self.needs.is_empty() {
            self.needs.push(Input::blueprint(&self.id.blueprint).target.id);
        }
        self.needs.clone()
    }

    pub fn mark_due(&mut self) {
        self.is_due = true;
    }

    pub fn report_version(&mut self, id: &str, version: &str) {
        self.reported.insert(id.to_owned(), version.to_owned());
    }

    pub fn seen_version(&self, id: &str) -> Option<&str> {
        self.seen.get(id).map(String::as_str)
    }

    /// Returns whether a pass is needed, and if so counts it as begun. Most of the versions that watches report come
    /// from the last pass's own writes, and need none.
    pub fn begin_pass(&mut self) -> bool {
        let reported = std::mem::take(&mut self.reported);
        let is_needed =
            std::mem::take(&mut self.is_due) || reported.iter().any(|(id, version)| self.seen.get(id) != Some(version));
        if is_needed {
            self.seen.clear();
        }
        is_needed
    }

    /// A deletion names no owner, so the planned objects must be known as this Operand's before the pass reads them.
    pub fn set_claims(&mut self, claims: Vec<String>) {
        for id in &claims {
            self.seen.entry(id.clone()).or_insert_with(|| UNREAD.to_owned());
        }
        self.claims = Claims::Known(claims);
    }

    pub fn add_seen(&mut self, versions: Vec<(String, String)>) {
        self.seen.extend(versions);
    }

    pub fn count_repair(&mut self, now: i64) {
        self.repairs = if self.was_just_repaired(now) { self.repairs.saturating_add(1) } else { 1 };
        self.last_repair_at = now;
    }

    /// Whether something else keeps changing its objects back.
    pub fn is_in_fight(&self, now: i64) -> bool {
        self.repairs >= FIGHT_REPAIRS && self.was_just_repaired(now)
    }

    fn was_just_repaired(&self, now: i64) -> bool {
        (0..FIGHT_WINDOW).contains(&now.saturating_sub(self.last_repair_at))
    }
}
