//! Which of Helm's hooks a Blueprint keeps.

use crate::capability::Exclusion;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{HelmHook, Object};

/// Leaves out a hook that runs neither on installing nor on upgrading. As an ordinary object it would run at once.
pub(super) fn exclude_hook(object: &Object, faults: &mut Vec<Diagnostic>) -> Option<Exclusion> {
    let hook = HelmHook::of(object)?;
    let at = (object.located()).keys(&["metadata", "annotations", "helm.sh/hook"]);
    let (label, written) = (object.id().label(), || HelmHook::written(object));
    let is_unknown =
        |phase: &&str| HelmHook::known_phases().all(|known| !known.eq_ignore_ascii_case(phase));
    if let Some(phase) = written().find(is_unknown) {
        let message = format!("{label} is left out, as Helm has no hook `{phase}`");
        let fault = Diagnostic::warning(Code::HookLeftOut, message);
        faults.push(fault.suggest(phase, HelmHook::known_phases()).at(&at));
        return Some(format!("Helm has no hook `{phase}`").into());
    }
    let is_unsupported =
        |phase: &&str| hook.phases.iter().all(|it| !it.eq_ignore_ascii_case(phase));
    let others = Vec::from_iter(written().filter(is_unsupported)).join(", ");
    if others.is_empty() {
        return None;
    }
    let is_left_out = hook.phases.is_empty();
    // Nothing is lost with a rollback hook that runs on upgrading too.
    if is_left_out || others.contains("delete") {
        let fate = if is_left_out { "is left out" } else { "runs" };
        let message = format!(
            "{label} {fate}: a Blueprint runs hooks on installing and upgrading, and never for {others}"
        );
        faults.push(Diagnostic::note(Code::HookLeftOut, message).at(&at));
    }
    is_left_out.then(|| format!("it is a hook for {others}").into())
}
