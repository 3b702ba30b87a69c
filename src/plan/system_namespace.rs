//! No text that an Operand's author chooses may select an object of the system namespace.
//!
//! A prefix or a suffix is no protection, as the rest can still complete the name of someone else's object.

use super::selected::SelectedObject;
use super::values::Values;
use crate::config::DATA_FROM;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Id, Object, placeholder};

/// The name in `fitout.dev/data-from`, if the Blueprint decides it alone. `written` still has its placeholders.
pub(super) fn shared_source(
    written: &Object,
    filled: &Object,
    values: &Values<'_>,
) -> Option<String> {
    let name = filled.annotation(DATA_FROM)?;
    (!is_chosen(written, &["metadata", "annotations", DATA_FROM], values)).then(|| name.to_owned())
}

/// Whether the Operand's author has a say in which object this is.
pub(super) fn has_chosen_id(written: &Object, values: &Values<'_>) -> bool {
    ["name", "namespace"]
        .into_iter()
        .any(|key| is_chosen(written, &["metadata", key], values))
}

/// Where the manifest does not have the field itself, a placeholder in the nearest node above it may bring it.
fn is_chosen(written: &Object, keys: &[&str], values: &Values<'_>) -> bool {
    let mut node = &written.root;
    for key in keys {
        match node.get(key) {
            Some(child) => node = child,
            None if node.is_map() => {
                let mut computed = node
                    .entries()
                    .iter()
                    .filter(|entry| entry.key.contains(placeholder::OPEN));
                return computed.any(|entry| {
                    values.is_chosen_in(&entry.key)
                        || values.is_chosen_in(&entry.value.to_json().to_string())
                });
            }
            None => break,
        }
    }
    node.as_str().is_some_and(|text| values.is_chosen_in(text))
}

/// `after` are the items' ids once they have moved. An Operand in the system namespace is its administrator's.
pub(super) fn check_chosen_ids(
    items: &[SelectedObject],
    after: &[Id],
    own_namespace: &str,
    system_namespace: &str,
    faults: &mut Vec<Diagnostic>,
) {
    if own_namespace == system_namespace {
        return;
    }
    for (item, id) in items.iter().zip(after) {
        if item.has_chosen_id && !item.is_excluded() && id.namespace == system_namespace {
            let message = format!(
                "the Operand's author would choose {}, which is in the system namespace",
                id.label()
            );
            let fault = Diagnostic::error(Code::PlaceholderForbidden, message)
                .help("give it a fixed name and namespace, or put it in the Operand's namespace");
            faults.push(fault.at(&item.object.located().keys(&["metadata", "name"])));
        }
    }
}
