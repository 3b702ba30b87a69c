//! What a namespace refuses, a restart cannot bring. So its workloads are left as they are.

use super::copies::Copies;
use crate::model::{Cause, Hold};
use crate::policy::{Revision, SelectedWorkloads};

pub(super) fn leave_without_login(
    selected: &mut SelectedWorkloads,
    revision: &Revision,
    namespaces: &[String],
) {
    let has_login = revision.sources.iter().any(|it| it.kind == "Secret");
    for (id, state) in &mut selected.workloads {
        if has_login && namespaces.iter().any(|it| *it == *id.namespace) {
            state.hold.get_or_insert((
                Hold::NoRestart,
                "its namespace refuses the proxy's Secret".into(),
            ));
        }
    }
}

pub(super) fn leave_without_bundle(selected: &mut SelectedWorkloads, namespaces: &[String]) {
    for (id, state) in &mut selected.workloads {
        if state.causes.iter().eq([&Cause::CaBundle])
            && namespaces.iter().any(|it| *it == *id.namespace)
        {
            state.hold.get_or_insert((
                Hold::NoRestart,
                "its namespace refuses the bundle's ConfigMap".into(),
            ));
        }
    }
}

pub(super) fn leave_without_pull_secret(selected: &mut SelectedWorkloads, copies: &Copies) {
    for (id, state) in &mut selected.workloads {
        if !state.causes.is_empty() && copies.lacks_login(&id.namespace) {
            state.hold.get_or_insert((
                Hold::NoRestart,
                "its namespace refuses the pull secret".into(),
            ));
        }
    }
}
