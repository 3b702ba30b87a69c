//! `fitout.dev/restart-on`: restarting a workload when a ConfigMap that its user keeps has changed.

use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{Context, DEFAULT_NAMESPACE, Id, Lookup, Object, check_name};
use crate::yaml::Node;
use sha2::{Digest, Sha256};

pub(crate) const RESTART_ON: &str = "fitout.dev/restart-on";
/// On the pod template.
pub(crate) const RESTART_ON_HASH: &str = "fitout.dev/restart-on-hash";

/// `namespace` is the Operand's. Plain manifests that are not moved have none, and each workload looks in its own.
pub(crate) fn add_restart_hashes(
    objects: &mut [Object],
    context: &Context,
    namespace: Option<&str>,
    faults: &mut Vec<Diagnostic>,
) {
    let marked = objects.iter().enumerate().filter(|(_, it)| {
        it.root
            .at(&["metadata", "annotations", RESTART_ON])
            .is_some()
    });
    let hashes: Vec<_> = marked
        .filter_map(|(at, it)| Some((at, hash_for(it, objects, context, namespace, faults)?)))
        .collect();
    for (position, hash) in hashes {
        let Some(workload) = objects.get_mut(position) else {
            continue;
        };
        let keys = [
            workload.pod_template_keys().unwrap_or_default(),
            &["metadata", "annotations"],
        ]
        .concat();
        workload
            .root
            .ensure(&keys)
            .into_iter()
            .for_each(|annotations| annotations.set(RESTART_ON_HASH, Node::string(&hash)));
    }
}

fn hash_for(
    workload: &Object,
    objects: &[Object],
    context: &Context,
    namespace: Option<&str>,
    faults: &mut Vec<Diagnostic>,
) -> Option<String> {
    let located = workload
        .located()
        .keys(&["metadata", "annotations", RESTART_ON]);
    let name = located
        .node
        .as_str()
        .filter(|name| check_name(name).is_none());
    let (Some(name), Some(_)) = (name, workload.pod_template_keys()) else {
        let fault = Diagnostic::error(
            Code::FieldInvalid,
            format!("`{RESTART_ON}` of {} has no effect", workload.id().label()),
        );
        faults.push(
            fault
                .help("put it on a workload, and give the name of one ConfigMap, with no namespace")
                .at(&located),
        );
        return None;
    };
    let own_namespace = Some(workload.namespace())
        .filter(|own| !own.is_empty())
        .unwrap_or(DEFAULT_NAMESPACE);
    let id = Id::config_map(namespace.unwrap_or(own_namespace), name);
    let rendered = objects.iter().find(|it| {
        it.is("", "ConfigMap") && it.name() == name && it.namespace() == workload.namespace()
    });
    let source = match rendered {
        Some(rendered) => rendered,
        None if matches!(context.get(&id), Lookup::Absent) => {
            let message = format!(
                "{}, which {} restarts on, does not exist",
                id.label(),
                workload.id().label()
            );
            let fault = Diagnostic::error(Code::RestartSourceMissing, message);
            faults.push(fault.fix(Fix::CreateObject).at(&located));
            return None;
        }
        None => context.read(&id, faults)?,
    };
    let mut hash = Sha256::new();
    for section in ["data", "binaryData"] {
        let mut entries: Vec<_> = source
            .root
            .entries_at(&[section])
            .iter()
            .map(|it| (it.key.as_str(), it.value.text()))
            .collect();
        entries.sort_unstable();
        hash.update(serde_json::json!(entries).to_string());
    }
    Some(base16ct::lower::encode_string(&hash.finalize()))
}
