//! Which Operands of a Blueprint may take a change now.

use crate::model::{OperandStatus, RolloutStatus};
use serde::{Deserialize, Serialize};

/// An Operand's part in its Blueprint's rollout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterPlace {
    pub namespace: String,
    pub name: String,
    pub holds: bool,
    /// It is in line for one of this many places.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub max_concurrent: usize,
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Go {
        holds_place: bool,
    },
    Paused,
    /// Every place is held.
    Full,
    /// Another Operand in the namespace holds a place. One tenant must not be able to take them all.
    NamespaceBusy,
}

pub(crate) fn holds_place(status: &OperandStatus) -> bool {
    status.rollout.as_ref().is_some_and(|rollout| rollout.holds_place)
}

/// Whether to go from `last` to `next`. `others` are the Blueprint's other Operands.
pub(crate) fn turn(
    namespace: &str,
    last: Option<&RolloutStatus>,
    next: &RolloutStatus,
    policy: Policy,
    others: &[ClusterPlace],
) -> Turn {
    // A first install has nothing running to protect.
    let Some(last) = last else { return Turn::Go { holds_place: false } };
    if last.revision == next.revision {
        return Turn::Go { holds_place: last.holds_place };
    }
    if policy.paused {
        return Turn::Paused;
    }
    if last.holds_place || is_own_edit(last, next) {
        return Turn::Go { holds_place: last.holds_place };
    }
    let holders: Vec<&str> = others.iter().filter(|other| other.holds).map(|other| other.namespace.as_str()).collect();
    // One that was already failing says nothing about the change, and would keep its place for ever.
    obstacle(namespace, &holders, policy.max_concurrent).unwrap_or(Turn::Go { holds_place: last.complete })
}

/// The platform may rewrite a ConfigMap in every namespace at once, so that must not carry a shared change past the queue.
fn is_own_edit(last: &RolloutStatus, next: &RolloutStatus) -> bool {
    let edited = |(name, now)| last.sources.get(name).is_some_and(|before| before != now);
    last.generation != next.generation || (last.shared == next.shared && next.sources.iter().any(edited))
}

fn obstacle(namespace: &str, holders: &[&str], places: usize) -> Option<Turn> {
    if holders.len() >= places { Some(Turn::Full) } else { holders.contains(&namespace).then_some(Turn::NamespaceBusy) }
}

/// The waiting Operands that a free place is there for, as `NAMESPACE/NAME`.
pub(crate) fn next_in_line(mut places: Vec<ClusterPlace>) -> Vec<String> {
    places.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
    let mut holders: Vec<&str> = places.iter().filter(|at| at.holds).map(|at| at.namespace.as_str()).collect();
    let mut called = Vec::new();
    for place in &places {
        if place.waits_for.is_some_and(|limit| obstacle(&place.namespace, &holders, limit).is_none()) {
            holders.push(&place.namespace);
            called.push(format!("{}/{}", place.namespace, place.name));
        }
    }
    called
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: Policy = Policy { max_concurrent: 2, paused: false };
    const HOLD: Turn = Turn::Go { holds_place: true };
    const PASS: Turn = Turn::Go { holds_place: false };

    fn rollout(revision: &str, change: impl FnOnce(&mut RolloutStatus)) -> RolloutStatus {
        let sources = [("ca".to_owned(), "1".to_owned())].into();
        let mut rollout =
            RolloutStatus { revision: revision.into(), generation: 1, sources, complete: true, ..Default::default() };
        change(&mut rollout);
        rollout
    }

    fn place(namespace: &str, name: &str, holds: bool) -> ClusterPlace {
        ClusterPlace { namespace: namespace.into(), name: name.into(), holds, waits_for: (!holds).then_some(3) }
    }

    #[test]
    fn a_shared_change_waits_for_a_place() {
        let (ready, failing) = (rollout("old", |_| ()), rollout("old", |last| last.complete = false));
        let holder = rollout("old", |last| (last.complete, last.holds_place) = (false, true));
        let full = [place("b", "x", true), place("c", "x", true)];
        for (case, last, others, want) in [
            ("a place is free", Some(&ready), &full[..1], HOLD),
            ("none is", Some(&ready), &full[..], Turn::Full),
            ("a neighbour holds one", Some(&ready), &[place("a", "y", true)][..], Turn::NamespaceBusy),
            ("it was not ready", Some(&failing), &full[..1], PASS),
            ("it was not ready, and the rollout has stopped", Some(&failing), &full[..], Turn::Full),
            ("a holder gets a newer revision", Some(&holder), &full[..], HOLD),
            ("a first install", None, &full[..], PASS),
        ] {
            assert_eq!(turn("a", last, &rollout("new", |_| ()), TWO, others), want, "{case}");
        }
    }

    #[test]
    fn its_own_edit_skips_the_queue_unless_paused() {
        let (last, full) = (rollout("old", |_| ()), [place("b", "x", true), place("c", "x", true)]);
        let source = |name: &str| rollout("new", |next| drop(next.sources.insert(name.into(), "2".into())));
        for (case, next, running, paused) in [
            ("its spec", rollout("new", |next| next.generation = 2), PASS, Turn::Paused),
            ("a ConfigMap in its namespace", source("ca"), PASS, Turn::Paused),
            ("a source that the Blueprint adds", source("other"), Turn::Full, Turn::Paused),
            (
                "a ConfigMap, beside a shared change",
                RolloutStatus { shared: "2".into(), ..source("ca") },
                Turn::Full,
                Turn::Paused,
            ),
            ("drift repair", rollout("old", |_| ()), PASS, PASS),
        ] {
            assert_eq!(turn("a", Some(&last), &next, TWO, &full), running, "{case}");
            assert_eq!(turn("a", Some(&last), &next, Policy { paused: true, ..TWO }, &full), paused, "{case}");
        }
    }

    #[test]
    fn free_places_go_to_one_operand_of_each_namespace() {
        let waiting = [("d", "x"), ("b", "y"), ("b", "x"), ("a", "y"), ("c", "x")];
        let mut places: Vec<_> = waiting.iter().map(|(namespace, name)| place(namespace, name, false)).collect();
        places.push(place("a", "x", true));
        assert_eq!(next_in_line(places), ["b/x", "c/x"]);
    }
}
