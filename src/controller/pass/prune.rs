//! Deleting the objects that an Operand no longer plans.

use crate::controller::api::{ApiCall, MOST_CONFLICTS, ObjectRef, Reply, Verb, list_at, text_at};
use crate::controller::keep::{self, Protection};
use crate::controller::order::{Stage, stage};
use crate::controller::owner::owner;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::InventoryEntry;
use crate::rollout::clock::parse_time;
use serde_json::{Value, json};

/// How long a finalizer, or a failure that may pass, can hold up a deletion, in milliseconds.
const GRACE_PERIOD: i64 = 10 * 60_000;

pub(super) fn is_within_grace_period(since: &str, now: i64) -> bool {
    parse_time(since).is_some_and(|since| now.saturating_sub(since) < GRACE_PERIOD)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum PruneState {
    Unread,
    /// It is to be kept, and the garbage collector could still take it.
    Unprotected(Protection),
    /// It is to be deleted, unless it has changed since it was judged at this version.
    Owned {
        uid: String,
        version: String,
    },
    /// A custom resource whose finalizer may need the workloads and roles that are still to be deleted.
    Terminating,
    Deleted,
    /// It exists, and outlives the Operand.
    Kept,
    /// It is gone already, or is no longer the Operand's.
    NotOwned,
    Failed(Diagnostic),
    /// It may be one to keep, and may have an owner among the others. So none of them is deleted.
    AtRisk(Diagnostic),
}

impl PruneState {
    /// Whether the Operand is done with the object.
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Deleted | Self::Kept | Self::NotOwned)
    }
}

/// An object that the inventory lists, or that the manifests ask to have removed, and that is not planned.
pub(super) struct StaleObject {
    pub target: ObjectRef,
    pub entry: InventoryEntry,
    pub state: PruneState,
    conflicts: u8,
}

impl StaleObject {
    pub fn new(entry: InventoryEntry) -> Self {
        let target = ObjectRef::new(&entry.id, &entry.api_version);
        Self { target, entry, state: PruneState::Unread, conflicts: 0 }
    }

    fn preparation(&self, index: usize) -> Option<ApiCall> {
        match &self.state {
            PruneState::Unread => Some(ApiCall::new(index, Verb::Get, &self.target, None)),
            PruneState::Unprotected(protection) => Some(protection.call(index, &self.target)),
            _ => None,
        }
    }

    fn deletion(&self, index: usize) -> Option<ApiCall> {
        let PruneState::Owned { uid, version } = &self.state else { return None };
        let preconditions = json!({"uid": uid, "resourceVersion": version});
        let options = json!({"propagationPolicy": "Background", "preconditions": preconditions});
        Some(ApiCall::new(index, Verb::Delete, &self.target, Some(&options)))
    }

    /// `is_planned` takes a UID, because an object's id changes when the plan learns that its kind is cluster-scoped.
    /// `waits` says whether to go on waiting for a finalizer, given the time at which the object's deletion began.
    pub fn answer(
        &mut self,
        reply: Reply,
        operand: &str,
        is_planned: impl Fn(&str) -> bool,
        waits: impl Fn(&str) -> bool,
    ) {
        let has_to_finalize = |live: &Value| {
            stage(&self.target) == Stage::Others
                && !list_at(live, "/metadata/finalizers").is_empty()
                && waits(text_at(live, "/metadata/deletionTimestamp"))
        };
        self.state = match (reply, &self.state) {
            // The recorded version may have been retired while the object lives on.
            (Reply::Unserved, _) if !self.target.version.is_empty() => {
                self.target.version.clear();
                PruneState::Unread
            }
            (Reply::WrongScope, _) if !self.target.namespace.is_empty() => {
                self.target.namespace.clear();
                PruneState::Unread
            }
            (Reply::Unserved | Reply::WrongScope, _) => PruneState::NotOwned,
            (Reply::Object(live), PruneState::Unread) if is_planned(text_at(&live, "/metadata/uid")) => {
                PruneState::NotOwned
            }
            (Reply::Object(live), PruneState::Unread) => self.judge(&live, operand),
            (Reply::Object(_), PruneState::Unprotected(_)) => PruneState::Kept,
            (Reply::Object(live), _) if has_to_finalize(&live) => PruneState::Terminating,
            (Reply::Object(_), _) => PruneState::Deleted,
            (Reply::Refused(refusal), _) if refusal.is_missing() => PruneState::NotOwned,
            (Reply::Refused(refusal), _) if refusal.is_conflict() && self.conflicts < MOST_CONFLICTS => {
                self.conflicts += 1;
                PruneState::Unread
            }
            (Reply::Refused(refusal), PruneState::Unprotected(_)) => {
                PruneState::AtRisk(Protection::diagnose(&refusal, &self.target))
            }
            (Reply::Refused(refusal), state) => match refusal.diagnose("delete", &self.target) {
                fault if *state != PruneState::Unread => PruneState::Failed(fault),
                fault if fault.code == Code::ApiUnavailable => PruneState::AtRisk(fault),
                // The account needs no rights to what it would not delete anyway.
                _ if self.target.to_id().is_never_deleted() => PruneState::NotOwned,
                fault => PruneState::Failed(fault),
            },
        };
    }

    fn judge(&self, live: &Value, operand: &str) -> PruneState {
        let [uid, version] = ["/metadata/uid", "/metadata/resourceVersion"].map(|at| text_at(live, at).to_owned());
        if self.entry.uid.as_ref().is_some_and(|recorded| *recorded != uid) || owner(live) != Some(operand) {
            PruneState::NotOwned
        } else if !keep::is_kept(&self.target, live) {
            PruneState::Owned { uid, version }
        } else if live.pointer("/metadata/deletionTimestamp").is_some() {
            PruneState::NotOwned
        } else {
            Protection::of(&self.target, live, operand, None).map_or(PruneState::Kept, PruneState::Unprotected)
        }
    }
}

/// The calls that read the objects, and protect those that are kept.
pub(super) fn preparations(stale: &[StaleObject]) -> Vec<ApiCall> {
    stale.iter().enumerate().filter_map(|(index, object)| object.preparation(index)).collect()
}

/// The preparations, and then the deletions of the last stage that has any left. A finalizer holds up the stages before
/// it; a failed deletion does not.
pub(super) fn calls(stale: &[StaleObject]) -> Vec<ApiCall> {
    let preparations = preparations(stale);
    if !preparations.is_empty() || stale.iter().any(|object| matches!(object.state, PruneState::AtRisk(_))) {
        return preparations;
    }
    let is_unfinished =
        |object: &&StaleObject| matches!(object.state, PruneState::Owned { .. } | PruneState::Terminating);
    let last = stale.iter().filter(is_unfinished).map(|object| stage(&object.target)).max();
    let due = stale.iter().enumerate().filter(|(_, object)| Some(stage(&object.target)) == last);
    due.filter_map(|(index, object)| object.deletion(index)).collect()
}

pub(super) fn terminating(stale: &[StaleObject]) -> impl Iterator<Item = &ObjectRef> {
    stale.iter().filter(|object| object.state == PruneState::Terminating).map(|object| &object.target)
}

pub(super) fn failures(stale: &[StaleObject]) -> impl Iterator<Item = &Diagnostic> {
    stale.iter().filter_map(|object| match &object.state {
        PruneState::Failed(fault) | PruneState::AtRisk(fault) => Some(fault),
        _ => None,
    })
}
