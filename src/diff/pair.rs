//! The two versions of one object.

use super::template::differing_paths;
use crate::capability::is_create_only;
use crate::object::Object;
use crate::plan::OperandPlan;

/// An object that both sides have.
pub(super) struct Pair<'a> {
    pub old: &'a Object,
    pub new: &'a Object,
    /// Of the new side's Operand.
    pub plan: &'a OperandPlan,
}

impl Pair<'_> {
    pub fn differs_at(&self, keys: &[&str]) -> bool {
        !differing_paths(self.old.root.at(keys), self.new.root.at(keys)).is_empty()
    }

    /// Whether it is a ConfigMap or Secret whose data changes.
    pub fn edits_data(&self) -> bool {
        (self.new.is("", "ConfigMap") || self.new.is("", "Secret"))
            && !is_create_only(self.new)
            && ["data", "binaryData", "stringData"].iter().any(|key| {
                (self.old.root.entries_at(&[key]).len() + self.new.root.entries_at(&[key]).len() > 0)
                    && self.differs_at(&[key])
            })
    }

    /// Hooks and objects with no fixed name are created afresh, and never updated.
    pub fn is_made_afresh(&self) -> bool {
        self.new.name().is_empty()
            || matches!(self.new.kind(), "Job" | "Pod")
                && ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|key| self.new.annotation(key).is_some())
    }
}
