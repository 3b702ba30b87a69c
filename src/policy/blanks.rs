//! A container can hide what its `envFrom` gives with an empty variable. Once Fitout has added to that, it looks like
//! one of Fitout's own, so the record keeps its name.

use crate::model::clients::is_trust_variable;
use crate::object::{Object, name_of};
use crate::yaml::Node;
use std::collections::{BTreeMap, BTreeSet};

/// The names of the variables, by container.
pub(super) type Blanks = BTreeMap<String, BTreeSet<String>>;

pub(super) fn blanks_of(pod: &Object) -> Blanks {
    let is_blank = |it: &&Node| {
        is_trust_variable(name_of(it))
            && it.get("valueFrom").is_none()
            && it.str_at(&["value"]).unwrap_or_default().trim().is_empty()
    };
    let mut blanks = Blanks::new();
    for container in pod.containers() {
        if container.items_at(&["envFrom"]).is_empty() {
            continue;
        }
        // Of several with one name, the last counts.
        let variables = container.items_at(&["env"]).iter();
        let variables = BTreeMap::from_iter(variables.map(|it| (name_of(it), it)));
        for variable in variables.into_values().filter(is_blank) {
            let names = blanks.entry(name_of(container).into()).or_default();
            names.insert(name_of(variable).into());
        }
    }
    blanks
}

/// Puts each that `container` has lost back where it is in `fitted`.
pub(super) fn restore_blanks(container: &mut Node, fitted: &Node, names: &BTreeSet<String>) {
    let (mut variables, mut next) = (container.items_at(&["env"]).to_vec(), 0);
    for name in fitted.items_at(&["env"]).iter().map(name_of) {
        if variables.get(next).is_some_and(|it| name_of(it) == name) {
            next += 1;
        } else if names.contains(name) && variables.iter().all(|it| name_of(it) != name) {
            variables.insert(next, Node::map([("name", Node::string(name))]));
            next += 1;
        }
    }
    if variables.len() > container.items_at(&["env"]).len() {
        container.set("env", Node::list(variables));
    }
}
