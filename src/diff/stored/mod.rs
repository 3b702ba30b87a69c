//! Two versions of an object, as the API server would store them one after the other.
//!
//! The model is Kubernetes 1.34 under server-side apply. A field that neither version writes keeps its value, so a
//! default is needed only where one version writes the field. Parts that are equal as written are never entered.

mod apply;
mod defaults;
mod dump;
mod fields;
mod quantity;

pub(super) use quantity::Quantity;

use super::items::paired_items;
use crate::diagnostic::Diagnostic;
use crate::object::Object;
use crate::yaml::{Entry, Node};
use arcstr::Substr;
use defaults::Ancestors;
use fields::FieldType;

use std::collections::HashMap;

/// The groups that kube-apiserver serves itself. Others that end in `k8s.io`, such as Gateway's, are custom resources.
const BUILT_IN_GROUPS: &str = "apps autoscaling batch extensions policy admissionregistration.k8s.io \
    apiextensions.k8s.io apiregistration.k8s.io certificates.k8s.io coordination.k8s.io discovery.k8s.io \
    flowcontrol.apiserver.k8s.io networking.k8s.io node.k8s.io rbac.authorization.k8s.io resource.k8s.io \
    scheduling.k8s.io storage.k8s.io storagemigration.k8s.io";

pub(super) fn is_built_in(object: &Object) -> bool {
    match object.group() {
        // OpenShift once served these with no group.
        "" => !matches!(
            object.kind(),
            "Template" | "DeploymentConfig" | "BuildConfig" | "ImageStream" | "Route"
        ),
        group => BUILT_IN_GROUPS.split(' ').any(|known| known == group),
    }
}

/// Both versions, with the old one spelled like the new wherever that makes no difference. So plain equality of two
/// fields tells whether the server finds them equal.
pub(super) struct Versions {
    pub old: Object,
    pub new: Object,
    /// `old`, but with a quantity in another notation (`1024` for `1Ki`) left as it was: the server stores the notation.
    pub old_as_stored: Object,
    /// Where applying the new version does not give what it says.
    pub warnings: Vec<Diagnostic>,
}

impl Versions {
    /// `is_updated` is false for an object that is created anew, and so keeps nothing of the old.
    pub fn of(old: &Object, new: &Object, is_updated: bool) -> Self {
        let (mut old, mut new) = (old.clone(), new.clone());
        dump::drop_what_stays(&mut old, &new);
        let is_built_in = is_built_in(&new);
        let warnings = if is_built_in && is_updated {
            apply::simulate(&mut old, &mut new)
        } else {
            Vec::new()
        };
        if new.is("", "Secret") && !is_updated {
            apply::move_string_data(&mut old);
            apply::move_string_data(&mut new);
        }
        let aligned = |counts_notation| {
            let mut walk = Walk {
                is_built_in,
                counts_notation,
                saw_other_notation: false,
                path: vec![new.kind().into()],
            };
            let [before, after] = [&old, &new].map(|object| Ancestors {
                node: &object.root,
                parent: None,
            });
            let root = walk
                .mappings(&before, &after)
                .unwrap_or_else(|| new.root.clone());
            (
                Object {
                    root,
                    document: old.document.clone(),
                },
                walk.saw_other_notation,
            )
        };
        let (old, saw_other_notation) = aligned(false);
        let old_as_stored = if saw_other_notation {
            aligned(true).0
        } else {
            old.clone()
        };
        Self {
            old,
            new,
            old_as_stored,
            warnings,
        }
    }
}

enum Comparison {
    Same,
    /// With the old value, spelled like the new in the parts that are the same. `None` when it has none.
    Differs(Option<Node>),
}

struct Walk {
    is_built_in: bool,
    counts_notation: bool,
    saw_other_notation: bool,
    /// The kind, then the keys. An item of a list has the path of its list.
    path: Vec<Substr>,
}

impl Walk {
    /// The old mapping, or `None` when both are the same.
    fn mappings(&mut self, old: &Ancestors<'_>, new: &Ancestors<'_>) -> Option<Node> {
        let mut only_new: HashMap<&str, &Node> = new
            .node
            .entries()
            .iter()
            .map(|entry| (entry.key.as_str(), &entry.value))
            .collect();
        let mut fields = Vec::new();
        for entry in old.node.entries() {
            fields.push((
                &entry.key,
                Some(&entry.value),
                only_new.remove(entry.key.as_str()),
            ));
        }
        for entry in new
            .node
            .entries()
            .iter()
            .filter(|entry| only_new.contains_key(entry.key.as_str()))
        {
            fields.push((&entry.key, None, Some(&entry.value)));
        }
        let (mut entries, mut differs) = (Vec::new(), false);
        for (key, before, after) in fields {
            let mut value = after.cloned();
            if before != after {
                self.path.push(key.clone());
                if let Comparison::Differs(own) = self.field([before, after], [old, new]) {
                    (value, differs) = (own, true);
                }
                self.path.pop();
            }
            entries.extend(value.map(|value| Entry::new(key.clone(), value)));
        }
        differs.then(|| Node::from_entries(entries))
    }

    fn field(
        &mut self,
        [before, after]: [Option<&Node>; 2],
        [old, new]: [&Ancestors<'_>; 2],
    ) -> Comparison {
        let path: Vec<&str> = self.path.iter().map(Substr::as_str).collect();
        let field_type = fields::type_of(&path, self.is_built_in);
        let stored = |value: Option<&Node>, ancestors| match value {
            Some(value) if !fields::is_unset(&path, field_type, value) => Some(value.clone()),
            _ => defaults::default_of(&path, field_type, ancestors),
        };
        let is_same = match (field_type, stored(before, old), stored(after, new)) {
            (FieldType::Ignored, ..) | (_, None, None) => true,
            (FieldType::Opaque, ..) | (_, None, _) | (_, _, None) => false,
            (_, Some(first), Some(second)) if first.text().is_none() => {
                return match self.collections(&first, &second, [old, new]) {
                    None => Comparison::Same,
                    // What the old version left out is not written in, unless the new one shares a part of it.
                    Some(own) if own.entries().is_empty() && before != Some(&first) => {
                        Comparison::Differs(before.cloned())
                    }
                    own => Comparison::Differs(own),
                };
            }
            (_, Some(first), Some(second)) => {
                first == second || self.are_same_scalars(field_type, &first, &second)
            }
        };
        if is_same {
            Comparison::Same
        } else {
            Comparison::Differs(before.cloned())
        }
    }

    /// The old value, or `None` when both are the same.
    fn collections(
        &mut self,
        before: &Node,
        after: &Node,
        [old, new]: [&Ancestors<'_>; 2],
    ) -> Option<Node> {
        if before == after {
            return None;
        }
        if before.is_map() && after.is_map() {
            return self.mappings(&old.child(before), &new.child(after));
        }
        if !(before.is_list() && after.is_list()) {
            return Some(before.clone());
        }
        let mut items = Vec::new();
        for (item, other) in paired_items(before, Some(after)) {
            items.push(match other {
                Some(other) => self
                    .collections(item, other, [old, new])
                    .unwrap_or_else(|| other.clone()),
                None => item.clone(),
            });
        }
        (items != after.items()).then(|| Node::list(items))
    }

    fn are_same_scalars(&mut self, field_type: FieldType, before: &Node, after: &Node) -> bool {
        match field_type {
            FieldType::Entry => [before, after]
                .iter()
                .all(|value| value.is_null() || value.as_str() == Some("")),
            FieldType::Base64 => {
                let [before, after] = [before, after].map(|value| {
                    if value.is_null() {
                        Some(String::new())
                    } else {
                        Some(value.as_str()?.replace(['\r', '\n'], ""))
                    }
                });
                before.is_some() && before == after
            }
            FieldType::Quantity | FieldType::Resource => {
                let [Some(mut before), Some(mut after)] = [before, after].map(Quantity::of) else {
                    return false;
                };
                if field_type == FieldType::Resource {
                    (before, after) = (before.rounded_to_milli(), after.rounded_to_milli());
                }
                if before.nanos != after.nanos || before.notation() == after.notation() {
                    return before.nanos == after.nanos;
                }
                self.saw_other_notation = true;
                // A StatefulSet's controller compares revisions as text, where the others compare values.
                let is_in_revision = self.path.iter().map(Substr::as_str).take(3).eq([
                    "StatefulSet",
                    "spec",
                    "template",
                ]);
                !(self.counts_notation || is_in_revision)
            }
            _ => false,
        }
    }
}
