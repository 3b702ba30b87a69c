//! What tells one installation from another.

use super::envelope::GROUP;
use super::pod_policy::POD_POLICY;

/// An Operand, or a resource of a kind that a Blueprint accepts. The two can share a namespace and a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InstallationId {
    pub namespace: String,
    pub name: String,
    pub group: String,
    pub kind: String,
}

impl InstallationId {
    pub fn is_operand(&self) -> bool {
        self.group == GROUP
    }

    /// `namespace/name`: the form that results and the owner annotation have.
    pub fn namespaced_name(&self) -> String {
        if self.kind == POD_POLICY {
            self.name.clone()
        } else {
            format!("{}/{}", self.namespace, self.name)
        }
    }

    /// For messages, such as `Operand team-a/chat`.
    pub fn label(&self) -> String {
        format!("{} {}", self.kind, self.namespaced_name())
    }
}
