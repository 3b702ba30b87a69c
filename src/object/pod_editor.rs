//! Adds to the containers of a pod template, and finds what they set themselves.

use super::{Id, Object};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::yaml::Node;
use std::collections::HashMap;

/// Ephemeral containers cannot be part of a template.
pub(crate) const TEMPLATE_CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// Those of the manifests that pods refer to by name. Hosts differ in what else they load, so nothing else counts.
pub(crate) struct ReferencedObjects<'a>(HashMap<Id, &'a Object>);

impl<'a> ReferencedObjects<'a> {
    pub fn new(objects: &'a [Object]) -> Self {
        let is_referenced = |object: &&Object| {
            matches!(
                object.kind(),
                "ConfigMap" | "Secret" | "PersistentVolumeClaim" | "ServiceAccount"
            )
        };
        Self(
            objects
                .iter()
                .filter(is_referenced)
                .map(|object| (object.id(), object))
                .collect(),
        )
    }

    pub fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        self.0.get(&Id::new("", kind, namespace, name)).copied()
    }
}

/// A variable that a container sets itself.
pub(crate) struct OwnVariable {
    /// The entry of `env` or `envFrom`.
    pub entry: Node,
    /// Absent when it comes from `valueFrom` or a Secret.
    pub value: Option<String>,
    /// It comes from `envFrom`, so an entry of `env` would override it, and can refer to it as `$(NAME)`.
    pub is_imported: bool,
}

/// Edits a copy of a workload's tree, and reports at the workload's own lines.
pub(crate) struct PodEditor<'a> {
    pub workload: &'a Object,
    pub referenced: &'a ReferencedObjects<'a>,
    /// What is being added, for messages: `the CA bundle`.
    pub addition: &'static str,
    pub faults: &'a mut Vec<Diagnostic>,
}

impl PodEditor<'_> {
    /// Such as ``container `web` of Deployment shop/web``.
    pub fn label(&self, container: &Node) -> String {
        format!(
            "container `{}` of {}",
            name_of(container),
            self.workload.id().label()
        )
    }

    /// The line is not quoted, as a variable's value may be secret.
    pub fn warn(&mut self, code: Code, node: &Node, message: String, help: &str) {
        self.faults.push(
            Diagnostic::warning(code, message)
                .help(help)
                .at(&self.workload.locate(node).location()),
        );
    }

    pub fn report_malformed(&mut self, node: &Node, field: &str, expected: &str) {
        let label = self.workload.id().label();
        let message = format!(
            "{} cannot be added to {label}: {field} must be {expected}",
            self.addition
        );
        let fault =
            Diagnostic::error(Code::ObjectInvalid, message).help(format!("write it as {expected}"));
        self.faults
            .push(fault.at(&self.workload.locate(node).location()));
    }

    /// The list under `key`, which is added when it is missing.
    pub fn list_in<'n>(&mut self, parent: &'n mut Node, key: &str) -> Option<&'n mut Node> {
        let list = parent.ensure(&[key])?;
        if !list.is_list() && !list.is_null() {
            self.report_malformed(list, &format!("`{key}`"), "a list");
            return None;
        }
        Some(list)
    }

    /// Of several entries for one name the last counts, and `env` outranks `envFrom`.
    pub fn own_variable(&self, container: &Node, name: &str) -> Option<OwnVariable> {
        let Some(entry) = container
            .items_at(&["env"])
            .iter()
            .rfind(|entry| name_of(entry) == name)
        else {
            return container
                .items_at(&["envFrom"])
                .iter()
                .rev()
                .find_map(|entry| self.imported(entry, name));
        };
        let is_literal = entry.get("valueFrom").is_none_or(Node::is_null);
        let value = is_literal.then(|| entry.str_at(&["value"]).unwrap_or_default().to_owned());
        Some(OwnVariable {
            entry: entry.clone(),
            value,
            is_imported: false,
        })
    }

    fn imported(&self, entry: &Node, name: &str) -> Option<OwnVariable> {
        let key = name.strip_prefix(entry.str_at(&["prefix"]).unwrap_or_default())?;
        let (kind, field) = if entry.get("secretRef").is_some() {
            ("Secret", "secretRef")
        } else {
            ("ConfigMap", "configMapRef")
        };
        let source = self.referenced.get(
            kind,
            self.workload.namespace(),
            entry.str_at(&[field, "name"])?,
        )?;
        let value = ["data", "stringData"]
            .iter()
            .find_map(|field| source.root.at(&[field, key]))?;
        let value = (kind == "ConfigMap").then(|| value.as_str().unwrap_or_default().to_owned());
        Some(OwnVariable {
            entry: entry.clone(),
            value,
            is_imported: true,
        })
    }

    /// Changes the variable where it is, or else adds it last.
    pub fn set_variable(&mut self, container: &mut Node, name: &str, value: &str) -> Option<()> {
        let variables = self.list_in(container, "env")?;
        match variables
            .items_mut()
            .iter_mut()
            .rfind(|entry| name_of(entry) == name)
        {
            Some(entry) if entry.str_at(&["value"]) == Some(value) => {}
            Some(entry) => entry.set("value", Node::string(value)),
            None => variables.push(Node::map([
                ("name", Node::string(name)),
                ("value", Node::string(value)),
            ])),
        }
        Some(())
    }
}

/// The `name` of a container, variable, volume or mount.
pub(crate) fn name_of(node: &Node) -> &str {
    node.str_at(&["name"]).unwrap_or_default()
}

/// Whether `test` holds for any key or string value in the tree.
pub(crate) fn mentions(node: &Node, test: &dyn Fn(&str) -> bool) -> bool {
    node.as_str().is_some_and(test)
        || node.items().iter().any(|item| mentions(item, test))
        || node
            .entries()
            .iter()
            .any(|entry| test(&entry.key) || mentions(&entry.value, test))
}
