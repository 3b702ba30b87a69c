//! What Helm's annotations say of when an object runs, and when it is deleted.

use super::Object;
use super::hooks::{HELM_DELETE_POLICY, HELM_HOOK, HELM_PHASES, lists, weight};

/// Whether a hook runs before a change's objects are applied, or after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Pre,
    Post,
}

/// The phases that a Blueprint has.
const PHASES: [&str; 4] = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];

impl Moment {
    pub fn phase(self, is_install: bool) -> &'static str {
        let [pre_install, post_install, pre_upgrade, post_upgrade] = PHASES;
        match (self, is_install) {
            (Self::Pre, true) => pre_install,
            (Self::Post, true) => post_install,
            (Self::Pre, false) => pre_upgrade,
            (Self::Post, false) => post_upgrade,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HelmHook {
    /// Those of installing and upgrading. The hook may have none of them.
    pub phases: Vec<&'static str>,
    pub weight: i64,
    pub is_deleted_on_success: bool,
    pub is_deleted_on_failure: bool,
}

impl HelmHook {
    pub fn of(object: &Object) -> Option<Self> {
        object.annotation(HELM_HOOK)?;
        let phases = PHASES.into_iter();
        Some(Self {
            phases: phases.filter(|it| lists(object, HELM_HOOK, it)).collect(),
            weight: weight(object),
            is_deleted_on_success: lists(object, HELM_DELETE_POLICY, "hook-succeeded"),
            is_deleted_on_failure: lists(object, HELM_DELETE_POLICY, "hook-failed"),
        })
    }

    /// Whether each change brings it up to date, and leaves it in the cluster.
    pub fn follows_changes(&self) -> bool {
        !self.is_deleted_on_success && self.phases.iter().any(|it| it.ends_with("upgrade"))
    }

    /// The phases as they are written.
    pub fn written(object: &Object) -> impl Iterator<Item = &str> {
        let list = object.annotation(HELM_HOOK).unwrap_or_default();
        list.split(',').map(str::trim)
    }

    pub fn known_phases() -> impl Iterator<Item = &'static str> {
        HELM_PHASES.iter().map(|(phase, _)| *phase)
    }
}
