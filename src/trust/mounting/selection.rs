//! Which workloads get the bundle, and for which clients.

use super::mount::is_chosen;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::PodDecision;
use crate::object::{Object, find_opt_out, name_of};
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

const OPT_OUT: &str = "fitout.dev/trust";

/// The decision for an object that the user has left out.
pub(super) fn opted_out(
    inputs: &TrustInputs<'_>,
    object: &Object,
    faults: &mut Vec<Diagnostic>,
) -> Option<PodDecision> {
    if let Some(at) = find_opt_out(object, OPT_OUT, faults) {
        return Some(PodDecision::skipped(
            object.id().to_string(),
            "it says `fitout.dev/trust: \"false\"`",
            at,
        ));
    }
    let skip = inputs
        .options
        .trust_skip
        .iter()
        .find(|skip| skip_names(skip, object))?;
    Some(skipped(object, &format!("`--trust-skip {skip}` names it")))
}

/// The decision for a workload that does not get the bundle.
pub(super) fn left_out(
    inputs: &TrustInputs<'_>,
    workload: &Object,
    faults: &mut Vec<Diagnostic>,
) -> Option<PodDecision> {
    if let Some(decision) = opted_out(inputs, workload, faults) {
        return Some(decision);
    }
    if !workload
        .containers()
        .any(|container| is_chosen(container, &inputs.blueprint.spec.trust.containers))
    {
        return Some(skipped(workload, "none of its containers is chosen"));
    }
    let evidence = windows_evidence(workload.pod_spec()?)?;
    let message = format!(
        "{} runs on Windows, and does not get the CA bundle",
        workload.id().label()
    );
    let warning = Diagnostic::warning(Code::CaNotMounted, message).flag_help(format!(
        "import the CAs into the image's certificate store, then accept this with `--trust-skip {}`",
        skip_value(workload)
    ));
    faults.push(warning.at(&workload.locate(evidence).location()));
    Some(skipped(
        workload,
        "it runs on Windows, where programs read the system's certificate store",
    ))
}

/// Why a single pod does not get the bundle. A cluster may have many Windows pods, so they are no warning.
pub(super) fn pod_left_out(
    pod: &Object,
    containers: &[String],
    faults: &mut Vec<Diagnostic>,
) -> Option<&'static str> {
    if find_opt_out(pod, OPT_OUT, faults).is_some() {
        Some("it says `fitout.dev/trust: \"false\"`")
    } else if !pod
        .containers()
        .any(|container| is_chosen(container, containers))
    {
        Some("none of its containers is chosen")
    } else {
        windows_evidence(pod.pod_spec()?)
            .map(|_| "it runs on Windows, where programs read the system's certificate store")
    }
}

/// Warns where the Blueprint names a container that no workload has.
pub(super) fn check_container_names(
    inputs: &TrustInputs<'_>,
    objects: &[Object],
    faults: &mut Vec<Diagnostic>,
) {
    let names = || objects.iter().flat_map(Object::containers).map(name_of);
    for (index, name) in inputs.blueprint.spec.trust.containers.iter().enumerate() {
        if !names().any(|known| known == name) {
            let message =
                format!("`trust.containers` names `{name}`, and no container has that name");
            let at = inputs
                .blueprint
                .located
                .keys(&["trust", "containers"])
                .index(index)
                .location();
            faults.push(
                Diagnostic::warning(Code::CaNotMounted, message)
                    .suggest(name, names())
                    .at(&at),
            );
        }
    }
}

/// Reports each `--trust-skip` that names none of the objects of a run.
pub(crate) fn check_skips(skips: &[String], objects: &[&Object]) -> Vec<Diagnostic> {
    let unused = skips
        .iter()
        .filter(|skip| !objects.iter().any(|object| skip_names(skip, object)));
    let report = |skip: &String| {
        if !skip.contains('/') {
            let fault = Diagnostic::error(
                Code::RequestInvalid,
                format!("`--trust-skip {skip}` is not KIND/NAME"),
            );
            return fault.help("write it as in `Job/migrate`, or `Job/*` for every Job");
        }
        let workloads = objects
            .iter()
            .filter(|object| object.pod_template_keys().is_some());
        let known: Vec<String> = workloads.map(|workload| skip_value(workload)).collect();
        Diagnostic::warning(
            Code::TrustSkipUnused,
            format!("`--trust-skip {skip}` names nothing in the manifests"),
        )
        .help("give the kind and the name as the manifest has them")
        .suggest(skip, known.iter().map(String::as_str))
    };
    unused.map(report).collect()
}

pub(super) fn skipped(object: &Object, reason: &str) -> PodDecision {
    PodDecision::skipped(object.id().to_string(), reason, object.located().location())
}

pub(super) fn skip_value(object: &Object) -> String {
    [object.kind(), &object.id().name].join("/")
}

fn skip_names(skip: &str, object: &Object) -> bool {
    skip.split_once('/').is_some_and(|(kind, name)| {
        kind.eq_ignore_ascii_case(object.kind()) && (name == "*" || object.id().name == name)
    })
}

/// The field that confines a pod to Windows nodes.
fn windows_evidence(spec: &Node) -> Option<&Node> {
    const OS_LABELS: [&str; 2] = ["kubernetes.io/os", "beta.kubernetes.io/os"];
    let is_windows = |node: &&Node| node.as_str() == Some("windows");
    let requires_windows = |rule: &Node| {
        let values = rule.items_at(&["values"]);
        OS_LABELS.contains(&rule.str_at(&["key"]).unwrap_or_default())
            && match rule.str_at(&["operator"]) {
                Some("In") => values.iter().all(|value| is_windows(&value)),
                Some("NotIn") => values.iter().any(|value| value.as_str() == Some("linux")),
                _ => false,
            }
    };
    // A node has to match only one of the terms.
    let terms = spec.items_at(&[
        "affinity",
        "nodeAffinity",
        "requiredDuringSchedulingIgnoredDuringExecution",
        "nodeSelectorTerms",
    ]);
    let is_confined = terms.iter().all(|term| {
        term.items_at(&["matchExpressions"])
            .iter()
            .any(requires_windows)
    });
    let stated = OS_LABELS
        .iter()
        .filter_map(|label| spec.at(&["nodeSelector", label]))
        .chain(spec.at(&["os", "name"]));
    let host_process = spec.at(&["securityContext", "windowsOptions", "hostProcess"]);
    (stated.filter(is_windows))
        .chain(spec.at(&["nodeSelector", "node.kubernetes.io/windows-build"]))
        .chain(host_process.filter(|flag| flag.as_bool() == Some(true)))
        .chain(if is_confined { terms.first() } else { None })
        .next()
}
