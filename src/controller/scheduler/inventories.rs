//! The Inventories that the watches have reported. One whose Operand has gone asks for a deletion.
//!
//! The deletion is queued under the Operand's key, so it never overlaps a pass of that Operand or of its successor.

use super::Scheduler;
use crate::controller::api::ObjectRef;
use crate::controller::inventory::{INVENTORY_KIND, owner_of};
use crate::controller::protocol::{Action, Lane, OperandId};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Inventories {
    /// By an Operand's UID, its key.
    keys: BTreeMap<String, String>,
    /// By an Operand's key, the UIDs that have an Inventory.
    uids: BTreeMap<String, Vec<String>>,
    /// The UIDs of the Operands that have a dependent.
    with_dependent: BTreeSet<String>,
    /// By UID, how many deletions in a row have had to be retried.
    failures: BTreeMap<String, u32>,
}

impl Inventories {
    pub fn is_complete(&self, uid: &str) -> bool {
        self.keys.contains_key(uid) && self.with_dependent.contains(uid)
    }

    /// Counts a failure, and gives how many came before it.
    pub fn count_failure(&mut self, uid: &str) -> u32 {
        if !self.keys.contains_key(uid) {
            return 0;
        }
        let failures = self.failures.entry(uid.to_owned()).or_default();
        std::mem::replace(failures, failures.saturating_add(1))
    }

    /// Gives the key of its Operand.
    pub fn remove(&mut self, uid: &str) -> Option<String> {
        let key = self.keys.remove(uid)?;
        self.failures.remove(uid);
        let uids = self.uids.get_mut(&key)?;
        uids.retain(|other| other != uid);
        if uids.is_empty() {
            self.uids.remove(&key);
        }
        Some(key)
    }
}

impl Scheduler {
    /// `operand` is absent if the object has been deleted.
    pub(super) fn inventory_changed(&mut self, id: &str, operand: Option<String>) {
        let (object, inventories) = (ObjectRef::new(id, ""), &mut self.inventories);
        // If the Operand is still there, its pass creates what has gone.
        let mut incomplete = None;
        match (owner_of(&object), operand) {
            (Some(uid), Some(_)) => _ = inventories.with_dependent.insert(uid.to_owned()),
            (Some(uid), None) => {
                inventories.with_dependent.remove(uid);
                incomplete = inventories.keys.get(uid).cloned();
            }
            (None, _) if object.kind != INVENTORY_KIND.2 => {}
            (None, Some(_)) if inventories.keys.contains_key(&object.name) => {}
            (None, Some(key)) => {
                inventories.keys.insert(object.name.clone(), key.clone());
                inventories.uids.entry(key.clone()).or_default().push(object.name);
                self.enqueue_deletion(key);
            }
            (None, None) => incomplete = inventories.remove(&object.name),
        }
        if let Some(key) = incomplete {
            self.enqueue_due(key, Lane::Urgent);
        }
    }

    /// An Operand of this key that has gone, and whose Inventory has not.
    pub(super) fn departed(&self, key: &str) -> Option<OperandId> {
        let present = self.operands.get(key).map(|record| &record.id.uid);
        let uid = self.inventories.uids.get(key)?.iter().find(|uid| Some(*uid) != present)?.clone();
        let (namespace, name) = key.split_once('/')?;
        Some(OperandId { namespace: namespace.into(), name: name.into(), uid, blueprint: String::new() })
    }

    pub(super) fn enqueue_deletion(&mut self, operand: String) {
        if self.departed(&operand).is_some() {
            self.actions.push(Action::Enqueue { operand, lane: Lane::Urgent });
        }
    }
}
