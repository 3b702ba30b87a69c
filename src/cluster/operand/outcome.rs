//! What a pass over an Operand has found out, whether or not it ran to its end.

use super::managed::Sighting;
use crate::cluster::conditions::State;
use crate::cluster::events::ObjectEvent;
use crate::cluster::queue::Requeue;
use crate::cluster::store::Store;
use std::collections::BTreeMap;

/// The Blueprint's values that the status of an accepted resource uses.
pub(crate) type StatusValues = BTreeMap<String, serde_json::Value>;

#[derive(Default)]
pub(crate) struct Outcome {
    /// Of the Operand that the pass was for.
    pub(super) uid: String,
    pub(super) state: State,
    pub events: Vec<ObjectEvent>,
    pub requeue: Requeue,
    /// `None` if it has not been planned.
    pub values: Option<StatusValues>,
    /// It has said what it wants of the latest inputs.
    pub(super) is_planned: bool,
    /// It waits for a slot.
    pub(super) is_in_line: bool,
    /// The applied objects, as the pass last saw them.
    pub(super) seen: Vec<Sighting>,
}

impl Outcome {
    pub(super) fn look_again_at(&mut self, at: i64) {
        self.requeue.at = Some(self.requeue.at.map_or(at, |other| other.min(at)));
    }

    /// Whether an object has changed since the pass last looked at it.
    pub(super) fn is_behind(&self, store: &Store) -> bool {
        self.seen.iter().any(|seen| seen.is_behind(store))
    }
}
