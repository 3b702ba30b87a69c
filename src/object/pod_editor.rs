//! Adds to the containers of a pod template.

use super::companions::Companion;
use super::{Neighbours, Object, Supplier};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::yaml::Node;
use std::rc::Rc;

/// Ephemeral containers cannot be part of a template.
pub(crate) const TEMPLATE_CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// Edits a copy of a workload's tree, and reports at the workload's own lines.
pub(crate) struct PodEditor<'a> {
    pub workload: &'a Object,
    pub neighbours: &'a Neighbours<'a>,
    /// What is being added, for messages: `the CA bundle`.
    addition: &'static str,
    pub faults: &'a mut Vec<Diagnostic>,
    /// The companions that the copy refers to, each with its name.
    used: Vec<(String, Rc<Companion>)>,
}

impl<'a> PodEditor<'a> {
    pub fn new(
        workload: &'a Object,
        neighbours: &'a Neighbours<'a>,
        addition: &'static str,
        faults: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self {
            workload,
            neighbours,
            addition,
            faults,
            used: Vec::new(),
        }
    }

    /// As opposed to a pod that is being admitted.
    pub fn is_in_manifests(&self) -> bool {
        matches!(self.neighbours.setting.supplier, Supplier::Manifests(_))
    }

    /// The name to refer to it by. `None` if the pod's namespace lacks it.
    pub fn name_of_companion(&self, companion: &Companion) -> Option<String> {
        match self.neighbours.setting.supplier {
            Supplier::Manifests(companions) => {
                Some(companions.name_for(self.workload, &companion.suffix))
            }
            Supplier::Namespace(supplied) => {
                let mut names = supplied.iter().map(|it| &it.shared_name);
                names.find(|name| **name == companion.shared_name).cloned()
            }
        }
    }

    /// As [`Self::name_of_companion`], and notes that the workload needs it.
    pub fn use_companion(&mut self, companion: &Rc<Companion>) -> Option<String> {
        let name = self.name_of_companion(companion)?;
        if self.used.iter().all(|(known, _)| *known != name) {
            self.used.push((name.clone(), companion.clone()));
        }
        Some(name)
    }

    /// Whether this is the name of a companion that the manifests do not hold yet.
    pub(super) fn has_used(&self, name: &str) -> bool {
        match self.neighbours.setting.supplier {
            Supplier::Manifests(companions) => {
                self.used.iter().any(|(used, _)| used == name)
                    || companions.has(self.workload.namespace(), name)
            }
            Supplier::Namespace(supplied) => supplied.iter().any(|it| it.shared_name == name),
        }
    }

    /// Has the companions written, once the edited copy is kept. `position` is the workload's among the manifests.
    pub fn keep_companions(&self, position: usize) {
        if let Supplier::Manifests(companions) = self.neighbours.setting.supplier {
            for (_, companion) in &self.used {
                let hooks = companions.copy_for(self.workload, &companion.suffix);
                companions.add(companion, self.workload.namespace(), hooks, position);
            }
        }
    }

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
