//! Stakater's Reloader, which restarts an annotated workload when a ConfigMap or Secret changes.

use crate::object::Object;

/// Whether Reloader, with its default flags, restarts `workload` for `edited`, a ConfigMap or Secret of its namespace.
pub(super) fn restarts_for(workload: &Object, edited: &Object, is_used: bool) -> bool {
    let kind = edited.kind().to_ascii_lowercase();
    let is_excluded = workload
        .annotation(&format!("{kind}s.exclude.reloader.stakater.com/reload"))
        .is_some_and(|names| names.split(',').any(|name| name.trim() == edited.name()));
    if is_excluded || edited.annotation("reloader.stakater.com/ignore") == Some("true") {
        return false;
    }
    let keys = [
        format!("{kind}.reloader.stakater.com/reload"),
        format!("{kind}.reloader.stakater.com/auto"),
        "reloader.stakater.com/auto".into(),
        "reloader.stakater.com/search".into(),
    ];
    // It reads the pod template's annotations only when the workload has none of them.
    let is_on_workload = keys.iter().any(|key| workload.annotation(key).is_some());
    let [patterns, auto_for_kind, auto, search] = keys.map(|key| {
        let on_template = || {
            workload
                .root
                .str_at(&["spec", "template", "metadata", "annotations", &key])
        };
        if is_on_workload {
            workload.annotation(&key)
        } else {
            on_template()
        }
        .unwrap_or_default()
    });
    if [auto, auto_for_kind]
        .iter()
        .any(|value| matches!(*value, "true" | "True" | "TRUE" | "t" | "T" | "1"))
    {
        return is_used;
    }
    let is_named = patterns
        .split(',')
        .map(str::trim)
        .filter(|pattern| !pattern.is_empty())
        .any(|pattern| {
            regex_lite::Regex::new(&format!("^{pattern}$"))
                .is_ok_and(|pattern| pattern.is_match(edited.name()))
        });
    is_named
        || is_used
            && search == "true"
            && edited.annotation("reloader.stakater.com/match") == Some("true")
}

/// Whether it is a workload that Reloader restarts, with an annotation for Reloader.
pub(super) fn is_annotated(workload: &Object) -> bool {
    let places: [&[&str]; 2] = [
        &["metadata", "annotations"],
        &["spec", "template", "metadata", "annotations"],
    ];
    matches!(
        workload.kind(),
        "Deployment" | "StatefulSet" | "DaemonSet" | "DeploymentConfig"
    ) && places
        .iter()
        .flat_map(|keys| workload.root.entries_at(keys))
        .any(|it| it.key.contains("reloader.stakater.com/"))
}
