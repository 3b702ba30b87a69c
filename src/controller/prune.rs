//! Deleting what an Operand no longer wants.

use super::api::{ClusterCall, ClusterTarget, ClusterVerb, Reply, list_at, text_at};
use super::order::{Stage, is_spared, stage};
use super::owner::owner;
use crate::diagnostic::Diagnostic;
use crate::model::InventoryEntry;
use serde_json::{Value, json};
use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

/// How long a finalizer, or a failure that may pass, can hold up a deletion.
const PATIENCE: Duration = Duration::minutes(10);

pub(super) fn is_patient(since: &str, now: &str) -> bool {
    let time = |text| OffsetDateTime::parse(text, &Rfc3339).ok();
    time(since).zip(time(now)).is_some_and(|(since, now)| now - since < PATIENCE)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fate {
    Unread,
    /// It is the Operand's, and has this UID.
    Doomed(String),
    /// A custom resource whose finalizer may need the workloads and roles that are still to be deleted.
    Terminating,
    Deleted,
    Spared,
    /// It is gone already, or is no longer the Operand's.
    Forgotten,
    Failed(Diagnostic),
}

pub(super) struct Leftover {
    pub target: ClusterTarget,
    pub entry: InventoryEntry,
    pub fate: Fate,
}

impl Leftover {
    pub fn new(entry: InventoryEntry) -> Self {
        let target = ClusterTarget::new(&entry.id, &entry.api_version);
        let fate = if is_spared(&target) { Fate::Spared } else { Fate::Unread };
        Self { target, entry, fate }
    }

    fn is_open(&self) -> bool {
        matches!(self.fate, Fate::Unread | Fate::Doomed(_))
    }

    fn call(&self, slot: usize) -> ClusterCall {
        let Fate::Doomed(uid) = &self.fate else { return ClusterCall::new(slot, ClusterVerb::Get, &self.target, None) };
        let options = json!({"propagationPolicy": "Background", "preconditions": {"uid": uid}});
        ClusterCall::new(slot, ClusterVerb::Delete, &self.target, Some(&options))
    }

    /// `is_planned` takes a UID. One object has two ids when the plan has learnt the scope of its kind.
    /// `waits` takes the time at which the object's deletion began.
    pub fn answer(
        &mut self,
        reply: Reply,
        operand: &str,
        is_planned: impl Fn(&str) -> bool,
        waits: impl Fn(&str) -> bool,
    ) {
        let lingers = |live: &Value| {
            stage(&self.target) == Stage::Others
                && !list_at(live, "/metadata/finalizers").is_empty()
                && waits(text_at(live, "/metadata/deletionTimestamp"))
        };
        self.fate = match (reply, &self.fate) {
            // The recorded version may have been retired while the object lives on.
            (Reply::Unserved, _) if !self.target.version.is_empty() => {
                self.target.version.clear();
                Fate::Unread
            }
            (Reply::WrongScope, _) if !self.target.namespace.is_empty() => {
                self.target.namespace.clear();
                Fate::Unread
            }
            (Reply::Unserved | Reply::WrongScope, _) => Fate::Forgotten,
            (Reply::Object(live), Fate::Unread) if is_planned(text_at(&live, "/metadata/uid")) => Fate::Forgotten,
            (Reply::Object(live), Fate::Unread) => self.judge(&live, operand),
            (Reply::Object(live), _) if lingers(&live) => Fate::Terminating,
            (Reply::Object(_), _) => Fate::Deleted,
            (Reply::Refused(refusal), _) if refusal.is_missing() || refusal.is_conflict() => Fate::Forgotten,
            (Reply::Refused(refusal), _) => Fate::Failed(refusal.diagnose("delete", &self.target)),
        };
    }

    fn judge(&self, live: &Value, operand: &str) -> Fate {
        let uid = text_at(live, "/metadata/uid");
        let same = self.entry.uid.as_ref().is_none_or(|recorded| recorded == uid);
        if same && owner(live) == Some(operand) { Fate::Doomed(uid.to_owned()) } else { Fate::Forgotten }
    }
}

/// The calls for the last stage that has work left. A finalizer holds up the stages before it; a failure does not.
pub(super) fn calls(leftovers: &[Leftover]) -> Vec<ClusterCall> {
    let open = || leftovers.iter().enumerate().filter(|(_, leftover)| leftover.is_open());
    let last = open().map(|(_, leftover)| &leftover.target).chain(terminating(leftovers)).map(stage).max();
    open().filter(|(_, left)| Some(stage(&left.target)) == last).map(|(slot, left)| left.call(slot)).collect()
}

pub(super) fn terminating(leftovers: &[Leftover]) -> impl Iterator<Item = &ClusterTarget> {
    leftovers.iter().filter(|leftover| leftover.fate == Fate::Terminating).map(|leftover| &leftover.target)
}

pub(super) fn failures(leftovers: &[Leftover]) -> impl Iterator<Item = &Diagnostic> {
    leftovers.iter().filter_map(|leftover| match &leftover.fate {
        Fate::Failed(fault) => Some(fault),
        _ => None,
    })
}
