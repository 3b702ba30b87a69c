//! The images that PodPolicies would give the pods of a dump.

use super::names::listed;
use super::pods::{Pod, pods_of};
use crate::config::{find_misplaced, read_configuration};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use crate::image::{Defaults, OverrideUse, Rules};
use crate::input::Inputs;
use crate::model::{
    GROUP, ImageDecision, NAMESPACE_NAME, Options, POD_POLICY, PodPolicy, Purpose, Request,
};
use crate::object::{Id, Object};
use crate::plan::{FittedOperand, Run, apply_strictness};
use crate::policy::Revision;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

const HOW_TO_DUMP: &str = "give the output of `kubectl get namespaces,deployments,statefulsets,daemonsets,cronjobs,pods \
    -A -o yaml` with `--with`; to treat the PodPolicy as a plain manifest, pass `--plain`";

/// One entry for each policy. One that only audits counts as enforced, as that is the time to check a mirror.
pub(super) fn run(
    objects: &[Object],
    inputs: &Inputs,
    request: &Request,
    options: &Options,
    purpose: Purpose,
) -> Run {
    let (pods, mut faults) = (pods_of(inputs), inputs.diagnostics.clone());
    let dumped = inputs.context.of_kind(GROUP, POD_POLICY).map(|(_, it)| it);
    let dumped = dumped.filter(|other| objects.iter().all(|it| it.name() != other.name()));
    let all = objects.iter().chain(dumped);
    let all = Vec::from_iter(all.map(|it| PodPolicy::read(it, &mut Vec::new())));
    let (mut operands, mut covered) = (Vec::new(), HashSet::new());
    for object in objects {
        let policy = PodPolicy::read(object, &mut faults);
        let earlier = || {
            all.iter()
                .filter(|it| it.is_enforced() && it.name < policy.name)
        };
        let selected = Vec::from_iter(pods.iter().filter(|pod| {
            let selects = |policy| pod.is_selected_by(policy, &inputs.system_namespace);
            selects(&policy) && !earlier().any(selects)
        }));
        covered.extend(selected.iter().map(|pod| &pod.workload));
        faults.extend(check_dump(&policy, &pods, selected.is_empty(), inputs));
        faults.extend(check_configuration_exists(object, inputs, options));
        operands.push(resolve(
            &policy,
            &selected,
            inputs,
            options,
            purpose,
            &mut faults,
        ));
    }
    // Half a list, or none, must not pass for a whole one. One idle policy among others is only a warning.
    let is_allowed = options
        .allow
        .contains(&Code::PolicySelectsNothing.to_string());
    if !is_allowed
        && (covered.is_empty() || lacks_labels(all.iter().take(objects.len()), &pods, inputs))
    {
        for fault in faults
            .iter_mut()
            .filter(|it| it.code == Code::PolicySelectsNothing)
        {
            fault.severity = Severity::Error;
        }
    }
    faults.extend(warn_of_manifests(request, inputs, &covered));
    let mut seen = HashSet::new();
    faults.retain(|fault| seen.insert(fault.message.clone()));
    Run {
        diagnostics: apply_strictness(faults, options),
        operands,
    }
}

fn resolve(
    policy: &PodPolicy,
    pods: &[&Pod],
    inputs: &Inputs,
    options: &Options,
    purpose: Purpose,
    faults: &mut Vec<Diagnostic>,
) -> FittedOperand {
    let (id, context) = (
        Id::config_map(&inputs.system_namespace, &policy.config_map()),
        &inputs.context,
    );
    let mut configuration = read_configuration(&id, &BTreeSet::new(), context, options, faults);
    faults.extend(find_misplaced(&id, context));
    if purpose != Purpose::Install {
        configuration.policy = Default::default();
    }
    let rules = Rules::new(
        Defaults::default(),
        purpose,
        &configuration,
        context,
        options,
        faults,
    );
    let (mut fitted, mut used) = (FittedOperand::default(), OverrideUse::default());
    let (mut pod_faults, mut seen) = (Vec::new(), HashSet::new());
    for pod in pods {
        let (images, overrides) = rules.resolve_pod(&mut pod.object.clone(), &mut pod_faults);
        used.add(&overrides);
        for image in images {
            if seen.insert((&pod.workload, image.container.clone(), image.from.clone())) {
                let object = pod.workload.to_string();
                fitted.plan.images.push(ImageDecision { object, ..image });
            }
        }
    }
    // A policy refuses no pod, so the pod would get these images all the same.
    for fault in pod_faults.iter_mut().filter(|fault| fault.is_error()) {
        if matches!(
            fault.code,
            Code::ImageRegistryRefused | Code::ImageNotMirrored | Code::ImageNotLocked
        ) {
            fault.severity = Severity::Warning;
        }
    }
    faults.append(&mut pod_faults);
    fitted.plan.images.extend(rules.resolve_extras(faults));
    if !pods.is_empty() {
        rules.check_override_use(&used, faults);
    }
    fitted.configuration = Rc::new(configuration);
    fitted
}

/// Without it every image would stay as it is, and a check would find them all.
fn check_configuration_exists(
    policy: &Object,
    inputs: &Inputs,
    options: &Options,
) -> Option<Diagnostic> {
    let mut faults = Vec::new();
    Revision::new(policy, inputs, options, &mut faults);
    faults
        .into_iter()
        .find(|fault| fault.code == Code::PolicyEmpty)
}

/// A pod whose namespace `policy` may or may not select.
fn undecided<'a>(policy: &PodPolicy, pods: &'a [Pod], inputs: &Inputs) -> Option<&'a Pod> {
    if policy
        .spec
        .namespace_selector
        .keys()
        .all(|key| key == NAMESPACE_NAME)
    {
        return None;
    }
    pods.iter().find(|pod| {
        pod.namespace_labels.is_none() && pod.workload.namespace != inputs.system_namespace
    })
}

fn lacks_labels<'a>(
    mut policies: impl Iterator<Item = &'a PodPolicy>,
    pods: &[Pod],
    inputs: &Inputs,
) -> bool {
    policies.any(|policy| undecided(policy, pods, inputs).is_some())
}

fn check_dump(
    policy: &PodPolicy,
    pods: &[Pod],
    selects_none: bool,
    inputs: &Inputs,
) -> Option<Diagnostic> {
    let name = &policy.name;
    let message = match undecided(policy, pods, inputs) {
        Some(pod) => format!(
            "the dump lacks Namespace {}, so `{name}` cannot tell its labels",
            pod.workload.namespace
        ),
        None if selects_none => format!("the PodPolicy `{name}` selects no pod of the dump"),
        None => return None,
    };
    let warning = Diagnostic::warning(Code::PolicySelectsNothing, message).flag_help(HOW_TO_DUMP);
    Some(warning.at(&policy.located.key("namespaceSelector")))
}

/// A folder of manifests may happen to hold a PodPolicy, and `render` would print them all.
fn warn_of_manifests(
    request: &Request,
    inputs: &Inputs,
    covered: &HashSet<&Id>,
) -> Option<Diagnostic> {
    let paths: HashSet<_> = request.files.iter().map(|file| &file.path).collect();
    let is_left_out = |(id, object): &(&Id, &Object)| {
        object.pod_spec().is_some()
            && !covered.contains(id)
            && object.root.at(&["metadata", "uid"]).is_none()
            && object.root.at(&["metadata", "ownerReferences"]).is_none()
            && (object.located().location().file).is_some_and(|file| paths.contains(&file))
    };
    let left_out = Vec::from_iter(inputs.context.given().filter(is_left_out));
    let (_, first) = left_out.first()?;
    let names = Vec::from_iter(left_out.iter().map(|(id, _)| id.label()));
    let names = listed(names.iter().map(String::as_str));
    let message = format!("the list leaves out what no PodPolicy selects: {names}");
    let warning = Diagnostic::warning(Code::ImageListIncomplete, message)
        .flag_help("to list the images of the manifests themselves, pass `--plain`");
    Some(warning.at(&first.located()))
}
