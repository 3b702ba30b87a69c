//! What a string's place in its object says about it.

use super::destination::Rename;
use super::moved::MovedObjects;
use crate::object::Object;
use crate::yaml::{Node, Step};

/// The label that the API server gives every namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Whether a key, flag or variable is named like one that holds a namespace.
pub(super) fn names_a_namespace(label: &str) -> bool {
    let lowercase = label.to_ascii_lowercase();
    lowercase.contains("namespace")
        || lowercase.rsplit(['-', '_', '.']).next() == Some("ns")
        || label.ends_with("Ns")
        || label.ends_with(NAME_LABEL)
        || matches!(label, "-n" | "exportTo")
}

/// A string of an object.
pub(super) struct Field<'a> {
    pub text: &'a str,
    /// From the innermost out: each key above the string, with the mapping that has it.
    keys: Vec<(&'a str, &'a Node)>,
    /// When the string is an item of a list: the list, and its position there.
    item: Option<(&'a [Node], usize)>,
}

impl<'a> Field<'a> {
    pub fn new(object: &'a Object, steps: &[Step<'a>], text: &'a str) -> Self {
        let mut field = Self {
            text,
            keys: Vec::new(),
            item: None,
        };
        let mut parent = Some(&object.root);
        for step in steps {
            let Some(node) = parent else { break };
            (parent, field.item) = match *step {
                Step::Key(key) => {
                    field.keys.push((key, node));
                    (node.get(key), None)
                }
                Step::Index(index) => (node.items().get(index), Some((node.items(), index))),
            };
        }
        field.keys.reverse();
        field
    }

    /// The key this many levels above the string's own, or nothing.
    pub fn key(&self, level: usize) -> &'a str {
        self.keys.get(level).map_or("", |(key, _)| key)
    }

    fn sibling(&self, key: &str) -> Option<&'a str> {
        self.keys.first()?.1.str_at(&[key])
    }

    fn is_under(&self, wanted: &[&str]) -> bool {
        self.keys.iter().any(|(key, _)| wanted.contains(key))
    }

    /// Whether it is the object's own name or namespace, which nothing but the move itself may change.
    pub fn is_identity(&self) -> bool {
        let is_name = self.key(1) == "metadata"
            && matches!(self.key(0), "name" | "generateName" | "namespace");
        is_name && self.keys.len() == 2
            || self.keys.len() == 1 && matches!(self.key(0), "apiVersion" | "kind")
    }

    /// Whether a namespace here has no effect, or must stay for another reason.
    pub fn is_inert(&self) -> bool {
        let key = self.key(0);
        // What kubectl, kustomize, kpt and Helm note on an object.
        let tools = [
            "kubectl.kubernetes.io/last-applied",
            "config.kubernetes.io/",
            "config.k8s.io/",
            "postrenderer.helm.sh/",
        ];
        // Pods and claims are made in their owner's namespace, whatever their template says.
        let is_of_template = (key, self.key(1)) == ("namespace", "metadata")
            && matches!(
                self.key(2),
                "template" | "jobTemplate" | "volumeClaimTemplates"
            );
        tools.iter().any(|tool| key.contains(tool))
            || is_of_template
            || self.keys.last().is_some_and(|(outermost, _)| *outermost == "status")
            || self.is_under(&["openAPIV3Schema", "managedFields"])
            || self.key(1) == "metadata" && key == "name"
            // Knative's commented defaults, which its webhook holds to a checksum.
            || key == "_example"
    }

    /// Whether it is a label, or the name of an object, which other fields must go on matching.
    pub fn is_label_or_name(&self) -> bool {
        self.is_under(&[
            "labels",
            "matchLabels",
            "matchExpressions",
            "selector",
            "nodeSelector",
        ]) || matches!(
            self.key(0),
            "name" | "secretName" | "configMapName" | "claimName" | "resourceNames"
        ) && !self.text.contains([':', '/'])
    }

    /// Whether it is the program of a container's `command`.
    pub fn is_program(&self) -> bool {
        self.key(0) == "command" && self.item.is_some_and(|(_, index)| index == 0)
    }

    /// Whether the list that it is in also has `text`.
    pub fn is_listed_with(&self, text: &str) -> bool {
        self.item
            .is_some_and(|(items, _)| items.iter().any(|item| item.as_str() == Some(text)))
    }

    /// The key, variable or flag that it is the value of.
    pub fn label(&self) -> &'a str {
        let key = self.key(0);
        let previous = self
            .item
            .and_then(|(items, index)| items.get(index.checked_sub(1)?)?.as_str());
        let named = match key {
            "value" | "values" => self.sibling("name").or_else(|| self.sibling("key")),
            "args" | "command" => {
                previous.filter(|flag| flag.starts_with('-') && !flag.contains('='))
            }
            // Prometheus's relabelling rules.
            "regex" => self
                .keys
                .first()
                .and_then(|(_, rule)| rule.items_at(&["sourceLabels"]).first()?.as_str()),
            "replacement" => self.sibling("targetLabel"),
            "name" | "names" | "matchNames" | "include" | "exclude"
                if names_a_namespace(self.key(1)) =>
            {
                Some(self.key(1))
            }
            _ => None,
        };
        named.unwrap_or(key)
    }

    /// When it is a value in a selector of namespaces: the label that it is compared with.
    pub fn selected_namespace_label(&self) -> Option<&'a str> {
        let is_value = self.key(1) == "matchLabels"
            || (self.key(0), self.key(1)) == ("values", "matchExpressions");
        let of_namespaces = names_a_namespace(self.key(2))
            || self.key(2) == "selector" && names_a_namespace(self.key(3));
        (is_value && of_namespaces).then(|| self.label())
    }

    /// Whether it selects the old namespace by its name, and so must follow.
    pub fn selects_by_name(&self, rename: &Rename, moved: &MovedObjects<'_>) -> bool {
        self.selected_namespace_label() == Some(NAME_LABEL)
            && !rename.is_shared()
            && !moved.plan.is_implied(rename)
    }

    /// Whether it is the namespace of a typed reference to an object that moves, such as `namespace` beside `name`,
    /// or `secretNamespace` beside `secretName`.
    pub fn is_beside_moved_name(&self, rename: &Rename, moved: &MovedObjects<'_>) -> bool {
        let Some((key, mapping)) = self.keys.first() else {
            return false;
        };
        let Some(stem) = key.strip_suffix("space") else {
            return false;
        };
        if self.item.is_some()
            || !stem.to_ascii_lowercase().ends_with("name")
            || self.is_label_or_name()
        {
            return false;
        }
        // An object inside another has its kind beside its `metadata`.
        let typed = if self.key(1) == "metadata" {
            self.keys.get(1).map_or(*mapping, |(_, outer)| outer)
        } else {
            mapping
        };
        let name_keys: &[&str] = if stem == "name" {
            &["name", "secretName", "serviceName"]
        } else {
            &[stem]
        };
        name_keys.iter().any(|name_key| {
            let own_kind = if *name_key == "name" {
                typed.str_at(&["kind"])
            } else {
                None
            };
            let kind = own_kind
                .or_else(|| kind_in(name_key))
                .or_else(|| kind_in(self.key(1)))
                .unwrap_or_default();
            self.sibling(name_key)
                .is_some_and(|name| moved.has(kind, name, rename))
        })
    }
}

/// The kind that a key such as `secretRef` or `provisioner-secret-name` refers to.
fn kind_in(key: &str) -> Option<&'static str> {
    let key = key.to_ascii_lowercase().replace(['-', '_'], "");
    let subject = ["s", "ref", "name", "key"]
        .iter()
        .fold(key.as_str(), |key, end| {
            key.strip_suffix(end).unwrap_or(key)
        });
    ["secret", "configmap", "serviceaccount", "service"]
        .into_iter()
        .find(|kind| subject.ends_with(kind))
}
