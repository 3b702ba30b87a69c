//! Deleting the objects that an Operand no longer plans.

use super::account::Account;
use super::keep::{self, Protection};
use super::owner::owner;
use crate::cluster::api::{Failure, MOST_CONFLICTS, Reply, list_at, text_at};
use crate::cluster::clock::parse_time;
use crate::cluster::order::{Stage, stage};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::{Runtime, each};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::InventoryEntry;
use crate::object::Id;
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
    pub id: Id,
    pub entry: InventoryEntry,
    pub state: PruneState,
    /// Empty when any served version will do.
    api_version: String,
    conflicts: u8,
}

pub(super) struct Pruner<'a> {
    pub runtime: &'a Runtime,
    pub account: &'a Account,
    pub operand: &'a Id,
    /// Takes a UID, because an object's id changes when the plan learns that its kind is cluster-scoped.
    pub is_planned: &'a dyn Fn(&str) -> bool,
    /// Whether to go on waiting for a finalizer, given the time at which the object's deletion began.
    pub waits: &'a dyn Fn(&str) -> bool,
}

impl Pruner<'_> {
    /// Reads the objects, and protects those that are kept.
    pub async fn prepare(&self, stale: &mut [StaleObject]) -> Result<(), Failure> {
        each(stale, async |object: &mut StaleObject| {
            while matches!(
                object.state,
                PruneState::Unread | PruneState::Unprotected(_)
            ) {
                self.advance(object).await?;
            }
            Ok(())
        })
        .await
    }

    /// Deletes the last stage first. A finalizer holds up the stages before it; a failed deletion does not.
    pub async fn prune(&self, stale: &mut [StaleObject]) -> Result<(), Failure> {
        loop {
            self.prepare(stale).await?;
            let is_owned = |object: &StaleObject| matches!(object.state, PruneState::Owned { .. });
            let unfinished = stale
                .iter()
                .filter(|object| is_owned(object) || object.state == PruneState::Terminating);
            let last = unfinished.map(|object| stage(&object.id)).max();
            let is_at_risk = stale
                .iter()
                .any(|object| matches!(object.state, PruneState::AtRisk(_)));
            let due: Vec<_> = stale
                .iter_mut()
                .filter(|object| is_owned(object) && Some(stage(&object.id)) == last)
                .collect();
            if is_at_risk || due.is_empty() {
                return Ok(());
            }
            each(due, async |object| self.advance(object).await).await?;
        }
    }

    async fn advance(&self, object: &mut StaleObject) -> Result<(), Failure> {
        let call = |verb| ApiCall::new(verb, &object.id, &object.api_version);
        let call = match &object.state {
            PruneState::Unprotected(Protection(patch)) => call(Verb::Patch).body(patch),
            PruneState::Owned { uid, version } => {
                let preconditions = json!({"uid": uid, "resourceVersion": version});
                call(Verb::Delete).body(
                    &json!({"propagationPolicy": "Background", "preconditions": preconditions}),
                )
            }
            _ => call(Verb::Get),
        };
        object.answer(self.account.call(self.runtime, call).await?, self);
        Ok(())
    }
}

impl StaleObject {
    pub fn new(entry: InventoryEntry) -> Option<Self> {
        let (id, api_version) = (Id::parse(&entry.id)?, entry.api_version.clone());
        Some(Self {
            id,
            api_version,
            entry,
            state: PruneState::Unread,
            conflicts: 0,
        })
    }

    fn answer(
        &mut self,
        reply: Reply,
        Pruner {
            operand,
            is_planned,
            waits,
            ..
        }: &Pruner<'_>,
    ) {
        let has_to_finalize = |live: &Value| {
            stage(&self.id) == Stage::Others
                && !list_at(live, "/metadata/finalizers").is_empty()
                && waits(text_at(live, "/metadata/deletionTimestamp"))
        };
        self.state = match (reply, &self.state) {
            // The recorded version may have been retired while the object lives on.
            (Reply::Unserved, _) if !self.api_version.is_empty() => {
                self.api_version.clear();
                PruneState::Unread
            }
            (Reply::WrongScope, _) if !self.id.namespace.is_empty() => {
                self.id = self.id.in_namespace("");
                PruneState::Unread
            }
            (Reply::Unserved | Reply::WrongScope, _) => PruneState::NotOwned,
            (Reply::Object(live), PruneState::Unread)
                if is_planned(text_at(&live, "/metadata/uid")) =>
            {
                PruneState::NotOwned
            }
            (Reply::Object(live), PruneState::Unread) => self.judge(&live, operand),
            (Reply::Object(_), PruneState::Unprotected(_)) => PruneState::Kept,
            (Reply::Object(live), _) if has_to_finalize(&live) => PruneState::Terminating,
            (Reply::Object(_), _) => PruneState::Deleted,
            (Reply::Refused(refusal), _) if refusal.is_missing() => PruneState::NotOwned,
            (Reply::Refused(refusal), _)
                if refusal.is_conflict() && self.conflicts < MOST_CONFLICTS =>
            {
                self.conflicts += 1;
                PruneState::Unread
            }
            (Reply::Refused(refusal), PruneState::Unprotected(_)) => {
                PruneState::AtRisk(Protection::diagnose(&refusal, &self.id))
            }
            (Reply::Refused(refusal), state) => match refusal.diagnose("delete", &self.id) {
                fault if *state != PruneState::Unread => PruneState::Failed(fault),
                fault if fault.code == Code::ApiUnavailable => PruneState::AtRisk(fault),
                // The account needs no rights to what it would not delete anyway.
                _ if self.id.is_never_deleted() => PruneState::NotOwned,
                fault => PruneState::Failed(fault),
            },
        };
    }

    fn judge(&self, live: &Value, operand: &Id) -> PruneState {
        let [uid, version] =
            ["/metadata/uid", "/metadata/resourceVersion"].map(|at| text_at(live, at).to_owned());
        if self
            .entry
            .uid
            .as_ref()
            .is_some_and(|recorded| *recorded != uid)
            || owner(live).as_ref() != Some(operand)
        {
            PruneState::NotOwned
        } else if !keep::is_kept(&self.id, live) {
            PruneState::Owned { uid, version }
        } else if live.pointer("/metadata/deletionTimestamp").is_some() {
            PruneState::NotOwned
        } else {
            Protection::of(&self.id, live, operand, None)
                .map_or(PruneState::Kept, PruneState::Unprotected)
        }
    }
}

pub(super) fn terminating(stale: &[StaleObject]) -> impl Iterator<Item = &Id> {
    stale
        .iter()
        .filter(|object| object.state == PruneState::Terminating)
        .map(|object| &object.id)
}

pub(super) fn failures(stale: &[StaleObject]) -> impl Iterator<Item = &Diagnostic> {
    stale.iter().filter_map(|object| match &object.state {
        PruneState::Failed(fault) | PruneState::AtRisk(fault) => Some(fault),
        _ => None,
    })
}
