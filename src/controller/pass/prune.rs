//! Deleting the objects that an Operand no longer plans.

use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb, list_at, text_at};
use crate::controller::order::{Stage, is_never_deleted, stage};
use crate::controller::owner::owner;
use crate::diagnostic::Diagnostic;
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
    /// It belongs to the Operand and has this UID, so it is to be deleted.
    Owned(String),
    /// A custom resource whose finalizer may need the workloads and roles that are still to be deleted.
    Terminating,
    Deleted,
    /// Its kind holds data, so it is never deleted.
    Kept,
    /// It is gone already, or is no longer the Operand's.
    NotOwned,
    Failed(Diagnostic),
}

/// An object that the inventory lists, or that the manifests ask to have removed, and that is not planned.
pub(super) struct StaleObject {
    pub target: ObjectRef,
    pub entry: InventoryEntry,
    pub state: PruneState,
}

impl StaleObject {
    pub fn new(entry: InventoryEntry) -> Self {
        let target = ObjectRef::new(&entry.id, &entry.api_version);
        let state = if is_never_deleted(&target) { PruneState::Kept } else { PruneState::Unread };
        Self { target, entry, state }
    }

    fn is_pending(&self) -> bool {
        matches!(self.state, PruneState::Unread | PruneState::Owned(_))
    }

    fn call(&self, index: usize) -> ApiCall {
        let PruneState::Owned(uid) = &self.state else { return ApiCall::new(index, Verb::Get, &self.target, None) };
        let options = json!({"propagationPolicy": "Background", "preconditions": {"uid": uid}});
        ApiCall::new(index, Verb::Delete, &self.target, Some(&options))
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
            (Reply::Object(live), PruneState::Unread) => self.check_owner(&live, operand),
            (Reply::Object(live), _) if has_to_finalize(&live) => PruneState::Terminating,
            (Reply::Object(_), _) => PruneState::Deleted,
            (Reply::Refused(refusal), _) if refusal.is_missing() || refusal.is_conflict() => PruneState::NotOwned,
            (Reply::Refused(refusal), _) => PruneState::Failed(refusal.diagnose("delete", &self.target)),
        };
    }

    fn check_owner(&self, live: &Value, operand: &str) -> PruneState {
        let uid = text_at(live, "/metadata/uid");
        let same = self.entry.uid.as_ref().is_none_or(|recorded| recorded == uid);
        if same && owner(live) == Some(operand) { PruneState::Owned(uid.to_owned()) } else { PruneState::NotOwned }
    }
}

/// The calls for the last stage that has work left. A finalizer holds up the stages before it; a failure does not.
pub(super) fn calls(stale: &[StaleObject]) -> Vec<ApiCall> {
    let pending = || stale.iter().enumerate().filter(|(_, object)| object.is_pending());
    let last = pending().map(|(_, object)| &object.target).chain(terminating(stale)).map(stage).max();
    pending()
        .filter(|(_, object)| Some(stage(&object.target)) == last)
        .map(|(index, object)| object.call(index))
        .collect()
}

pub(super) fn terminating(stale: &[StaleObject]) -> impl Iterator<Item = &ObjectRef> {
    stale.iter().filter(|object| object.state == PruneState::Terminating).map(|object| &object.target)
}

pub(super) fn failures(stale: &[StaleObject]) -> impl Iterator<Item = &Diagnostic> {
    stale.iter().filter_map(|object| match &object.state {
        PruneState::Failed(fault) => Some(fault),
        _ => None,
    })
}
