//! When Helm and Argo CD create an object, and the annotations that put a ConfigMap ahead of it.

use super::Object;
use crate::diagnostic::{Code, Diagnostic};

pub(super) const HELM_HOOK: &str = "helm.sh/hook";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";
pub(super) const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
pub(super) const HELM_TEMPLATE: &str = "postrenderer.helm.sh/postrender-filename";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";
const ARGO_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

/// Each phase, with whether the ordinary objects are sure to exist during it. They are not for `pre-delete`, which
/// also runs after an install that failed.
#[rustfmt::skip]
pub(super) const HELM_PHASES: [(&str, bool); 10] = [
    ("pre-install", false), ("post-install", true), ("pre-upgrade", false), ("post-upgrade", true),
    ("pre-rollback", false), ("post-rollback", true), ("pre-delete", false), ("post-delete", false),
    ("test", true), ("test-success", true),
];
#[rustfmt::skip]
const ARGO_PHASES: [(&str, bool); 6] = [
    ("PreSync", false), ("Sync", true), ("PostSync", true), ("SyncFail", false), ("PreDelete", false), ("PostDelete", false),
];

/// Hooks that are alike in these ways share one copy of the bundle in each namespace. Helm stores every copy in the
/// release's Secret, which one copy for each hook would soon overfill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HookGroup {
    is_helm: bool,
    is_argo: bool,
    /// Its pods outlive the phase, as a database that a hook installs does.
    is_kept: bool,
    is_for_release: bool,
    /// Argo CD knows a delete hook by the whole annotation, so the copy for one may list no other phase.
    delete_phase: Option<&'static str>,
}

impl HookGroup {
    /// For a copy that serves all the workloads of a Helm release, hooks or not.
    pub(super) const RELEASE: Self = Self {
        is_helm: true,
        is_argo: false,
        is_kept: true,
        is_for_release: true,
        delete_phase: None,
    };

    /// `None` unless the workload is a hook that may run while the ordinary ConfigMap does not exist.
    pub fn of(workload: &Object) -> Option<Self> {
        let helm = || {
            HELM_PHASES
                .iter()
                .filter(|(phase, _)| lists(workload, HELM_HOOK, phase))
        };
        let argo = || {
            ARGO_PHASES
                .iter()
                .filter(|(phase, _)| lists(workload, ARGO_HOOK, phase))
        };
        helm().chain(argo()).find(|(_, has_objects)| !has_objects)?;
        let is_deleted = lists(workload, HELM_DELETE_POLICY, "hook-succeeded")
            || lists(workload, ARGO_DELETE_POLICY, "HookSucceeded");
        let is_kept = !matches!(workload.kind(), "Job" | "Pod") && !is_deleted;
        let delete_phase = match helm()
            .chain(argo())
            .map(|(phase, _)| *phase)
            .collect::<Vec<_>>()[..]
        {
            _ if is_post_rendered(workload) && argo().next().is_none() => None,
            ["pre-delete"] | ["PreDelete"] | ["pre-delete", "PreDelete"] => Some("-pre-delete"),
            ["post-delete"] | ["PostDelete"] | ["post-delete", "PostDelete"] => {
                Some("-post-delete")
            }
            _ => None,
        };
        Some(Self {
            delete_phase,
            is_helm: helm().next().is_some(),
            is_argo: argo().next().is_some(),
            is_kept,
            is_for_release: false,
        })
    }

    /// What the copy's name ends with.
    pub fn suffix(self) -> String {
        let tool = match (self.is_helm, self.is_argo) {
            (true, true) => "",
            (true, false) => "-helm",
            (false, _) => "-argocd",
        };
        let kept = if self.is_kept { "-kept" } else { "" };
        [tool, kept, self.delete_phase.unwrap_or_default(), "-hooks"].concat()
    }

    /// Makes the copy a hook of every phase of `hooks`, ahead of them all. Both tools delete a hook only when its whole
    /// phase has ended.
    pub fn annotations(self, hooks: &[&Object]) -> Vec<(&'static str, String)> {
        let phases = |key, known: &[(&str, bool)]| {
            let used = known
                .iter()
                .filter(|(phase, _)| hooks.iter().any(|hook| lists(hook, key, phase)));
            used.map(|(phase, _)| *phase).collect::<Vec<_>>().join(",")
        };
        let policy = |before: &str, after: &str| {
            if self.is_kept {
                before.into()
            } else {
                [before, after].join(",")
            }
        };
        let mut annotations = Vec::new();
        if self.is_helm {
            let phases = if self.is_for_release {
                "pre-install,pre-upgrade,pre-rollback".into()
            } else {
                phases(HELM_HOOK, &HELM_PHASES)
            };
            annotations.extend([
                (HELM_HOOK, phases),
                (HELM_WEIGHT, ahead_of(hooks, weight).to_string()),
                (
                    HELM_DELETE_POLICY,
                    policy("before-hook-creation", "hook-succeeded,hook-failed"),
                ),
            ]);
        }
        if self.is_argo {
            annotations.extend([
                (ARGO_HOOK, phases(ARGO_HOOK, &ARGO_PHASES)),
                (
                    ARGO_DELETE_POLICY,
                    policy("BeforeHookCreation", "HookSucceeded,HookFailed"),
                ),
            ]);
        }
        // Argo CD runs Helm's hooks too, and prefers a wave to their weight.
        if self.is_argo
            || hooks
                .iter()
                .any(|hook| hook.annotation(ARGO_WAVE).is_some())
        {
            annotations.push((ARGO_WAVE, ahead_of(hooks, wave).to_string()));
        }
        annotations
    }
}

/// Helm 4 itself is about to install the object.
pub(crate) fn is_post_rendered(object: &Object) -> bool {
    object.annotation(HELM_TEMPLATE).is_some()
}

/// Moves the ordinary ConfigMap ahead of workloads that Argo CD syncs in an early wave, and then waits for.
pub(super) fn early_wave(workloads: &[&Object]) -> Option<(&'static str, String)> {
    let is_in_sync_phase = |workload: &Object| match workload.annotation(ARGO_HOOK) {
        Some(_) => lists(workload, ARGO_HOOK, "Sync"),
        None => workload.annotation(HELM_HOOK).is_none(),
    };
    let earliest = workloads
        .iter()
        .filter(|workload| is_in_sync_phase(workload))
        .map(|workload| wave(workload))
        .min()?;
    (earliest < 0).then(|| (ARGO_WAVE, earliest.saturating_sub(1).to_string()))
}

/// A Namespace that is a hook itself must exist before the copy in it, which is a step ahead of `users`.
pub(super) fn late_namespace(namespace: &Object, users: &[&Object]) -> Option<Diagnostic> {
    let is_late = |key, order: fn(&Object) -> i64| {
        namespace.annotation(key).is_some() && order(namespace) >= ahead_of(users, order)
    };
    let (key, order): (_, fn(&Object) -> i64) =
        match (is_late(HELM_HOOK, weight), is_late(ARGO_HOOK, wave)) {
            (true, _) => (HELM_WEIGHT, weight),
            (_, true) if wave(namespace) > ahead_of(users, wave) => (ARGO_WAVE, wave),
            _ => return None,
        };
    let message = format!(
        "what Fitout adds for the hooks may be created before {}",
        namespace.id().label()
    );
    let help = format!(
        "give the Namespace `{key}: \"{}\"`",
        ahead_of(users, order).saturating_sub(1)
    );
    Some(
        Diagnostic::warning(Code::CaNotMounted, message)
            .help(help)
            .at(&namespace.located()),
    )
}

pub(super) fn lists(object: &Object, key: &str, wanted: &str) -> bool {
    object.annotation(key).is_some_and(|list| {
        list.split(',')
            .any(|item| item.trim().eq_ignore_ascii_case(wanted))
    })
}

fn ahead_of(hooks: &[&Object], order: fn(&Object) -> i64) -> i64 {
    hooks
        .iter()
        .map(|hook| order(hook))
        .min()
        .unwrap_or_default()
        .saturating_sub(1)
}

pub(super) fn weight(object: &Object) -> i64 {
    number(object, HELM_WEIGHT).unwrap_or_default()
}

fn wave(object: &Object) -> i64 {
    number(object, ARGO_WAVE).unwrap_or_else(|| weight(object))
}

/// Helm also takes a number that is not in quotes.
fn number(object: &Object, key: &str) -> Option<i64> {
    object
        .root
        .at(&["metadata", "annotations", key])?
        .text()?
        .parse()
        .ok()
}
