//! How far the latest shared inputs have spread among the Operands of one Blueprint, and which revision is stable.

use crate::cluster::pacing::Slots;
use crate::model::RolloutChange;
use crate::object::Id;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Spread {
    /// The last proven revision, which a new Operand gets.
    pub stable: Option<String>,
    /// Names the latest edit of the Blueprint or its configuration.
    pub edit: String,
    /// Those that have not been planned since their inputs changed.
    pub unplanned: BTreeSet<Id>,
    /// Those for which the latest inputs change nothing. They too stay on their revision, as an edit could bring the
    /// change into play.
    pub unaffected: BTreeSet<Id>,
    /// The revision of an Operand that is ready with the latest inputs.
    pub working: Option<String>,
    /// What each Operand has yet to get, and how many want each key.
    wanting: BTreeMap<Id, Rc<[RolloutChange]>>,
    wanted: BTreeMap<String, usize>,
}

impl Spread {
    /// Gives the list as it is kept. Most Operands want the same, and share one.
    pub fn want(&mut self, id: &Id, changes: &[RolloutChange]) -> Rc<[RolloutChange]> {
        self.want_nothing(id);
        let neighbours = (self.wanting.range(..id).next_back().into_iter())
            .chain(self.wanting.range(id..).next());
        let shared = neighbours.map(|(_, it)| it).find(|it| ***it == *changes);
        let changes = shared.cloned().unwrap_or_else(|| changes.into());
        for change in changes.iter() {
            *self.wanted.entry(change.key.clone()).or_default() += 1;
        }
        self.wanting.insert(id.clone(), changes.clone());
        changes
    }

    pub fn want_nothing(&mut self, id: &Id) {
        for change in self.wanting.remove(id).iter().flat_map(|it| it.iter()) {
            match self.wanted.get_mut(&change.key) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = self.wanted.remove(&change.key),
            }
        }
    }

    pub fn is_any_wanting(&self) -> bool {
        !self.wanting.is_empty()
    }

    /// Whether an Operand other than this one has yet to say what it wants.
    pub fn expects_claims(&self, own: Option<&Id>) -> bool {
        self.unplanned.iter().any(|id| Some(id) != own)
    }

    pub fn may_be_wanted(&self, key: &str, own: &Id) -> bool {
        self.expects_claims(Some(own)) || self.wanted.contains_key(key)
    }

    /// Whether all that the latest inputs change for any Operand is proven.
    pub fn is_proven(&self, slots: &Slots, own: Option<&Id>) -> bool {
        let proofs = &slots.proofs;
        let mut suspects = slots.holders.values().flat_map(|it| it.suspects(proofs));
        !self.expects_claims(own)
            && suspects.next().is_none()
            && self.wanted.keys().all(|key| proofs.is_proven(key))
            && proofs.tried.iter().all(|it| !proofs.edits.contains_key(it))
    }
}
