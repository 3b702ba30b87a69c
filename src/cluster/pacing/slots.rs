//! Who holds the slots of one rollout, and who gets the free ones.

use super::Progress;
use crate::model::{Proofs, RolloutChange};
use crate::object::Id;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct Holder {
    pub changes: Rc<[RolloutChange]>,
    /// The keys of unproven changes that it no longer has, and that its old pods may.
    pub earlier: Vec<String>,
    pub progress: Progress,
    /// It is yet to take the latest revision, which it does before anyone else.
    pub is_behind: bool,
    /// It has taken its slot again without asking, so it is not among those that a change was given to.
    pub is_extra: bool,
}

impl Holder {
    /// The changes that it has yet to prove, or that may be why it fails.
    pub fn suspects<'a>(&'a self, proofs: &'a Proofs) -> impl Iterator<Item = &'a RolloutChange> {
        let is_unproven = |change: &RolloutChange| !proofs.is_proven(&change.key);
        let blames_images = self.progress == Progress::CannotPull
            && self.changes.iter().any(RolloutChange::is_image);
        let blames_all =
            self.progress == Progress::Crashing && !self.changes.iter().any(is_unproven);
        self.changes.iter().filter(move |change| {
            if blames_images {
                change.is_image()
            } else {
                blames_all || is_unproven(change)
            }
        })
    }
}

/// A member's request for a slot.
#[derive(Clone)]
pub(crate) struct Claim {
    pub changes: Rc<[RolloutChange]>,
    /// It works now, and would run pods with all of the changes.
    pub can_prove: bool,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Go,
    /// These holders are in its way.
    Wait(Vec<Id>),
    /// It cannot prove its change, and another member may.
    Follow,
}

#[derive(Default)]
pub(crate) struct Slots {
    /// A namespace has one slot at most, so that no tenant can take them all.
    pub is_one_per_namespace: bool,
    /// Not every member has made its claim yet.
    pub expects_claims: bool,
    pub proofs: Proofs,
    pub holders: BTreeMap<Id, Holder>,
    /// Those that wait and can prove their change, and those that wait and cannot.
    provers: BTreeMap<Id, Claim>,
    followers: BTreeMap<Id, Claim>,
}

impl Slots {
    /// Pods have proven it, and none fails with it.
    pub fn is_trusted(&self, key: &str) -> bool {
        let mut suspects = (self.holders.values()).flat_map(|it| it.suspects(&self.proofs));
        self.proofs.is_proven(key) && suspects.all(|suspect| suspect.key != key)
    }

    pub fn trusts_all(&self, changes: &[RolloutChange]) -> bool {
        changes.iter().all(|change| self.is_trusted(&change.key))
    }

    /// It holds a slot and goes no further, with a change that others have proven.
    pub fn is_stuck_by_itself(&self, id: &Id) -> bool {
        let is_stuck = |it: &Holder| {
            it.progress == Progress::Stuck && it.suspects(&self.proofs).next().is_none()
        };
        self.holders.get(id).is_some_and(is_stuck)
    }

    /// It holds a slot, and its pods are trying a change or failing with it.
    pub fn is_canary(&self, id: &Id) -> bool {
        let holder = self.holders.get(id);
        holder.is_some_and(|it| it.progress != Progress::Idle) && !self.is_stuck_by_itself(id)
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Id> {
        self.provers.keys().chain(self.followers.keys())
    }

    pub fn line_length(&self) -> usize {
        self.provers.len() + self.followers.len()
    }

    pub fn is_waiting(&self, id: &Id) -> bool {
        self.provers.contains_key(id) || self.followers.contains_key(id)
    }

    pub fn leave_line(&mut self, id: &Id) {
        self.provers.remove(id);
        self.followers.remove(id);
    }

    /// Slots are looked at and taken in one step, so passes that overlap cannot exceed the limit. No answer takes one
    /// away.
    pub fn ask(&mut self, id: &Id, claim: &Claim) -> Turn {
        self.leave_line(id);
        let turn = self.turn(id, claim);
        if turn == Turn::Go {
            self.holders.insert(id.clone(), Self::holder_for(claim));
        } else if claim.can_prove {
            self.provers.insert(id.clone(), claim.clone());
        } else {
            self.followers.insert(id.clone(), claim.clone());
        }
        turn
    }

    fn holder_for(claim: &Claim) -> Holder {
        Holder {
            changes: claim.changes.clone(),
            earlier: Vec::new(),
            progress: Progress::RollingOut,
            is_behind: false,
            is_extra: false,
        }
    }

    fn risks<'a>(&self, claim: &'a Claim) -> Vec<&'a RolloutChange> {
        let changes = claim.changes.iter();
        changes.filter(|it| !self.is_trusted(&it.key)).collect()
    }

    fn turn(&self, id: &Id, claim: &Claim) -> Turn {
        let risks = self.risks(claim);
        if risks.is_empty() && self.holders.contains_key(id) {
            return Turn::Go;
        }
        let obstacles = self.obstacles(id, claim, &risks);
        if !obstacles.is_empty() {
            Turn::Wait(obstacles)
        } else if !claim.can_prove && !risks.is_empty() && self.must_follow(id, &risks) {
            Turn::Follow
        } else {
            Turn::Go
        }
    }

    /// A slot that nothing will free is given out only as a last resort.
    fn must_follow(&self, id: &Id, risks: &[&RolloutChange]) -> bool {
        let is_idle = |holder: &Holder| holder.progress == Progress::Idle;
        if self.is_canary(id) {
            return false;
        }
        let is_trying = |holder: &Holder| {
            let mut suspects = holder.suspects(&self.proofs);
            !is_idle(holder) && suspects.any(|it| risks.iter().any(|risk| risk.key == it.key))
        };
        let goes_first = |(other, claim): (&Id, &Claim)| {
            !self
                .obstacles(other, claim, &self.risks(claim))
                .contains(id)
        };
        self.expects_claims
            || self.provers.first_key_value().is_some_and(goes_first)
            || self.holders.values().any(is_trying)
    }

    fn obstacles(&self, id: &Id, claim: &Claim, risks: &[&RolloutChange]) -> Vec<Id> {
        let shares = |holder: &Holder, risk: &RolloutChange| {
            // An idle holder shows nothing about the rest of its group, so it lets those go that can.
            let by_group = holder.progress != Progress::Idle || !claim.can_prove;
            let mut suspects = holder.suspects(&self.proofs);
            suspects.any(|it| it.key == risk.key || by_group && it.group == risk.group)
                || holder.earlier.contains(&risk.key)
        };
        // One that is stuck with a proven change may have a fault of its own. If several are, the change may be at fault.
        let is_stuck_with_it = |holder: &&Holder| {
            let is_claimed = |it: &RolloutChange| claim.changes.iter().any(|own| own.key == it.key);
            holder.progress == Progress::Stuck && holder.changes.iter().any(is_claimed)
        };
        let are_several_stuck = self
            .holders
            .values()
            .filter(is_stuck_with_it)
            .nth(1)
            .is_some();
        let counts = |(other_id, other): &(&Id, &Holder)| match self.holders.get(id) {
            // Both wait for the same fix, and one of them has to be first.
            Some(own) if other.is_behind && (other.is_extra || !own.is_extra) => {
                (risks.iter()).any(|risk| shares(other, risk) && !shares(own, risk))
            }
            _ => {
                other.is_behind && !self.is_stuck_by_itself(other_id)
                    || other.progress.is_moving()
                    || risks.iter().any(|risk| shares(other, risk))
                    || are_several_stuck && is_stuck_with_it(other)
            }
        };
        let others = self.holders.iter().filter(|(other, _)| *other != id);
        let counted: Vec<&Id> = others.filter(counts).map(|(other, _)| other).collect();
        let is_full = counted.len() >= claim.limit;
        let is_in_way =
            |other: &&Id| is_full || self.is_one_per_namespace && other.namespace == id.namespace;
        counted.into_iter().filter(is_in_way).cloned().collect()
    }

    /// Those in line that the free slots go to.
    pub fn next_in_line(&mut self) -> Vec<Id> {
        let claim_of = |id| (self.provers.get_key_value(id)).or(self.followers.get_key_value(id));
        let with_slot: Vec<_> = self.holders.keys().filter_map(claim_of).collect();
        let without = (self.provers.iter().chain(&self.followers))
            .filter(|(id, _)| !self.holders.contains_key(id));
        let mut trial = Self {
            proofs: std::mem::take(&mut self.proofs),
            holders: self.holders.clone(),
            provers: Self::first_of(&self.provers),
            followers: BTreeMap::new(),
            ..*self
        };
        let (mut called, mut refused) = (Vec::new(), None::<&Claim>);
        for (id, claim) in with_slot.into_iter().chain(without) {
            // The line may be long, and most in it ask for the same.
            let is_same = |it: &Claim| {
                Rc::ptr_eq(&it.changes, &claim.changes) && it.can_prove == claim.can_prove
            };
            if refused.is_some_and(is_same) {
                continue;
            }
            match trial.turn(id, claim) {
                Turn::Go => {
                    trial.holders.insert(id.clone(), Self::holder_for(claim));
                    called.push(id.clone());
                }
                _ if trial.holders.contains_key(id) => {}
                Turn::Wait(holders) if holders.len() < claim.limit => {}
                _ if trial.count_moving() >= claim.limit => break,
                _ => refused = Some(claim),
            }
        }
        self.proofs = trial.proofs;
        called
    }

    fn first_of(line: &BTreeMap<Id, Claim>) -> BTreeMap<Id, Claim> {
        let first = line.iter().take(1);
        first
            .map(|(id, claim)| (id.clone(), claim.clone()))
            .collect()
    }

    pub fn count_moving(&self) -> usize {
        let holders = self.holders.values();
        holders.filter(|it| it.progress.is_moving()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::Progress::{CannotPull, Crashing, Idle, RollingOut, Stuck};
    use super::*;

    fn id(key: &str) -> Id {
        Id::parse(&format!("/Thing/{key}")).unwrap()
    }

    /// `web@1` is an image of the first edit, and `ca` is no image.
    fn changes(names: &str) -> Rc<[RolloutChange]> {
        let change = |name: &str| match name.split_once('@') {
            Some((key, edit)) => Proofs::default().image(key.into(), edit),
            None => RolloutChange::setting("bundle", name.into()),
        };
        names.split_whitespace().map(change).collect()
    }

    fn slots(holders: &[(&str, &str, Progress)], proven: &str) -> Slots {
        let mut slots = Slots::default();
        proven
            .split_whitespace()
            .for_each(|it| slots.proofs.prove(it));
        for (key, names, progress) in holders {
            let holder = Holder {
                changes: changes(names),
                earlier: Vec::new(),
                progress: *progress,
                is_behind: false,
                is_extra: false,
            };
            slots.holders.insert(id(key), holder);
        }
        slots
    }

    fn claim(names: &str, can_prove: bool, limit: usize) -> Claim {
        Claim {
            changes: changes(names),
            can_prove,
            limit,
        }
    }

    #[test]
    fn a_holder_is_in_the_way_of_those_that_would_get_what_it_has_not_proven() {
        for (case, held, progress, proven, wanted, goes) in [
            ("it is moving", "ca", RollingOut, "ca", "ca", false),
            ("nobody has proven it", "ca", Stuck, "", "ca", false),
            ("another has", "ca", Stuck, "ca", "ca", true),
            ("it crashes all the same", "ca", Crashing, "ca", "ca", false),
            (
                "its own image explains that",
                "ca a@1",
                Crashing,
                "ca",
                "ca",
                true,
            ),
            (
                "only its image is at fault",
                "ca a@1",
                CannotPull,
                "",
                "ca",
                true,
            ),
            (
                "an image of the same edit",
                "a@1",
                CannotPull,
                "",
                "b@1",
                false,
            ),
            (
                "an image of a later edit",
                "a@1",
                CannotPull,
                "",
                "b@2",
                true,
            ),
            ("a later bundle", "ca", Crashing, "", "next", false),
            ("it has no pods", "a@1", Idle, "", "a@1", false),
            ("and another image", "a@1", Idle, "", "b@1", true),
        ] {
            let turn =
                slots(&[("b/x", held, progress)], proven).ask(&id("a/x"), &claim(wanted, true, 1));
            assert_eq!(turn == Turn::Go, goes, "{case}");
        }
    }

    #[test]
    fn one_that_cannot_prove_a_change_gets_it_once_another_has_or_if_nobody_can() {
        let ask = |mut slots: Slots| slots.ask(&id("a/x"), &claim("a@1", false, 5));
        assert_eq!(ask(slots(&[("b/x", "a@1", RollingOut)], "")), Turn::Follow);
        assert_eq!(ask(slots(&[("b/x", "a@1", Crashing)], "a")), Turn::Follow);
        assert_eq!(ask(slots(&[("b/x", "a@1", RollingOut)], "a")), Turn::Go);
        assert_eq!(ask(slots(&[("b/x", "a@1", Idle)], "")), Turn::Go);
    }

    #[test]
    fn a_proven_change_stops_at_the_limit_once_several_are_stuck_with_it() {
        let stuck = [("b/x", "ca", Stuck), ("c/x", "ca", Stuck)];
        let goes = |wanted, limit| {
            slots(&stuck, "ca").ask(&id("a/x"), &claim(wanted, true, limit)) == Turn::Go
        };
        assert_eq!(
            [goes("ca", 2), goes("ca", 3), goes("b@1", 2)],
            [false, true, true]
        );
    }

    #[test]
    fn one_that_is_stuck_by_itself_is_not_the_next_canary() {
        let mut slots = slots(&[("b/x", "ca", Stuck)], "ca");
        slots
            .holders
            .values_mut()
            .for_each(|it| it.is_behind = true);
        slots.expects_claims = true;
        assert_eq!(
            slots.ask(&id("b/x"), &claim("next", false, 1)),
            Turn::Follow
        );
        assert_eq!(slots.ask(&id("a/x"), &claim("next", true, 1)), Turn::Go);
    }

    #[test]
    fn a_fix_goes_to_the_holders_first_and_keeps_to_the_limit() {
        let keys = ["b/x", "c/x", "d/x"];
        let mut slots = slots(&keys.map(|key| (key, "bad@1", Crashing)), "");
        slots
            .holders
            .values_mut()
            .for_each(|it| it.is_behind = true);
        let goes = ["a/x", "b/x", "c/x", "d/x"]
            .map(|key| slots.ask(&id(key), &claim("fix@2", true, 2)) == Turn::Go);
        assert_eq!(goes, [false, true, true, false]);
    }

    #[test]
    fn free_slots_go_to_one_member_of_each_namespace_if_they_are_shared_out_so() {
        let mut slots = slots(&[("a/x", "ca", RollingOut)], "");
        slots.provers = ["a/y", "b/x", "b/y", "c/x", "d/x"]
            .map(|key| (id(key), claim("ca", true, 3)))
            .into();
        assert_eq!(slots.next_in_line(), ["a/y", "b/x"].map(id));
        slots.is_one_per_namespace = true;
        assert_eq!(slots.next_in_line(), ["b/x", "c/x"].map(id));
    }
}
