//! The images that PodPolicies would give the pods of a dump.

use super::names::listed;
use super::pods::{Pod, pods_of};
use crate::config::{find_misplaced, read_configuration};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use crate::explain::{dumped_revisions, other_policies, without_flags};
use crate::image::{Defaults, OverrideUse, PolicyRules, Rules, resolve_pod};
use crate::input::Inputs;
use crate::model::{
    Configuration, ImageDecision, NAMESPACE_NAME, Options, PodPolicy, Purpose, Request,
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
    let plain = without_flags(options);
    let mut all = Vec::from_iter(
        objects
            .iter()
            .map(|it| Policy::read(it, inputs, options, purpose, &mut faults)),
    );
    all.extend(
        other_policies(objects, inputs)
            .map(|it| Policy::read(it, inputs, &plain, purpose, &mut Vec::new())),
    );
    let (mut operands, mut covered) = (Vec::new(), HashSet::new());
    for (object, own) in objects.iter().zip(&all) {
        let policy = &own.policy;
        let selected = Vec::from_iter(
            pods.iter()
                .filter(|pod| pod.is_selected_by(policy, &inputs.system_namespace)),
        );
        covered.extend(selected.iter().map(|pod| &pod.workload));
        faults.extend(check_dump(policy, &pods, selected.is_empty(), inputs));
        faults.extend(check_configuration_exists(object, inputs, options));
        operands.push(resolve(own, &all, &selected, inputs, &mut faults));
    }
    let overlaps = |other: &PodPolicy| {
        (pods.iter()).any(|it| {
            covered.contains(&it.workload) && it.is_selected_by(other, &inputs.system_namespace)
        })
    };
    dumped_revisions(objects, inputs, options, &overlaps, &mut faults);
    // Half a list, or none, must not pass for a whole one. One idle policy among others is only a warning.
    let is_allowed = options
        .allow
        .contains(&Code::PolicySelectsNothing.to_string());
    if !is_allowed
        && (covered.is_empty()
            || lacks_labels(
                all.iter().take(objects.len()).map(|it| &it.policy),
                &pods,
                inputs,
            ))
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

struct Policy {
    policy: PodPolicy,
    configuration: Rc<Configuration>,
    rules: Rules,
}

impl Policy {
    fn read(
        object: &Object,
        inputs: &Inputs,
        options: &Options,
        purpose: Purpose,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let (policy, context) = (PodPolicy::read(object, faults), &inputs.context);
        let id = Id::config_map(&inputs.system_namespace, &policy.config_map());
        let mut configuration = read_configuration(&id, &BTreeSet::new(), context, options, faults);
        faults.extend(find_misplaced(&id, context));
        if purpose != Purpose::Install {
            configuration.policy = Default::default();
        }
        Self {
            rules: Rules::new(
                Defaults::default(),
                purpose,
                &configuration,
                context,
                options,
                faults,
            ),
            configuration: configuration.into(),
            policy,
        }
    }
}

fn resolve(
    own: &Policy,
    all: &[Policy],
    pods: &[&Pod],
    inputs: &Inputs,
    faults: &mut Vec<Diagnostic>,
) -> FittedOperand {
    let (rules, name) = (&own.rules, own.policy.name.as_str());
    let (mut fitted, mut used) = (FittedOperand::default(), OverrideUse::default());
    let (mut pod_faults, mut seen) = (Vec::new(), HashSet::new());
    for pod in pods {
        let applies = |Policy { policy, .. }: &&Policy| {
            policy.name == name
                || policy.is_enforced() && pod.is_selected_by(policy, &inputs.system_namespace)
        };
        let mut policies = Vec::from_iter(all.iter().filter(applies).map(|it| PolicyRules {
            policy: &it.policy.name,
            rules: &it.rules,
            can_log_in: true,
        }));
        policies.sort_by_key(|it| it.policy);
        let (images, overrides) = resolve_pod(&policies, &mut pod.object.clone(), &mut pod_faults);
        let own = policies
            .iter()
            .zip(&overrides)
            .filter(|(it, _)| it.policy == name);
        own.for_each(|(_, overrides)| used.add(overrides));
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
    fitted.configuration = own.configuration.clone();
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
