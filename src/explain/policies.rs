//! What PodPolicies would do to the pods of a cluster's dump.

use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::Inputs;
use crate::model::{
    GROUP, InstallationId, NAMESPACE_NAME, Options, POD_POLICY, PodDecision, PodPolicy,
    PolicySummary, WorkloadDecision,
};
use crate::object::{Context, Id, Object, digest};
use crate::plan::{FittedOperand, OperandPlan, Run, apply_strictness};
use crate::policy::{
    Budget, Pod, Population, Revision, SelectedWorkloads, Shape, Surroundings, WORKLOAD_KINDS,
    Workload, WorkloadState, labels_of, pod_of, workload_of,
};
use crate::proxy::Services;
use crate::yaml::Node;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub(crate) struct PolicyRun {
    pub run: Run,
    /// Those that have no error.
    pub revisions: Vec<Revision>,
    pub selections: Vec<SelectedWorkloads>,
}

impl PolicyRun {
    /// A workload whose pods are not in the dump is taken to run its template, as fitted by `installed`.
    pub fn new(
        objects: &[Object],
        inputs: &Inputs,
        options: &Options,
        installed: &[Revision],
    ) -> Self {
        let mut diagnostics = apply_strictness(inputs.diagnostics.clone(), options);
        let is_all_blocked = has_errors(&diagnostics);
        let population = populate(inputs, installed);
        let dumped = inputs
            .context
            .of_kind(GROUP, POD_POLICY)
            .map(|(_, object)| object);
        let others =
            dumped.filter(|other| objects.iter().all(|object| object.name() != other.name()));
        let others: Vec<_> = objects
            .iter()
            .chain(others)
            .map(|it| PodPolicy::read(it, &mut Vec::new()))
            .collect();
        let (mut operands, mut revisions, mut selections) = (Vec::new(), Vec::new(), Vec::new());
        for object in objects {
            let mut faults = Vec::new();
            let revision = Revision::new(object, inputs, options, &mut faults);
            let mut selected = SelectedWorkloads::default();
            if !has_errors(&faults) {
                selected = population.select(
                    &revision,
                    &Vec::from_iter(&others),
                    &inputs.system_namespace,
                );
                faults.extend(check_dump(&revision.policy, &population, &selected));
                faults.append(&mut selected.diagnostics);
            }
            let faults = apply_strictness(faults, options);
            let mut fitted = describe(&revision, &selected, inputs);
            if is_all_blocked || has_errors(&faults) {
                fitted.block();
            } else {
                revisions.push(revision);
                selections.push(selected);
            }
            operands.push(fitted);
            diagnostics.extend(faults);
        }
        Self {
            run: Run {
                diagnostics,
                operands,
            },
            revisions,
            selections,
        }
    }
}

fn populate(inputs: &Inputs, installed: &[Revision]) -> Population {
    let (context, mut population, mut shapes) =
        (&inputs.context, Population::default(), HashMap::new());
    let mut read_pod = |workload: Id, object: &Object| {
        Rc::new(Pod::read(workload, object, |text| {
            let shape: &Rc<Shape> = shapes
                .entry(digest(&text))
                .or_insert_with(|| Shape::new(labels_of(object)).into());
            shape.keep(text);
            shape.clone()
        }))
    };
    for (id, namespace) in context.of_kind("", "Namespace") {
        let mut labels = labels_of(namespace);
        labels.insert(NAMESPACE_NAME.into(), id.name.to_string());
        population.namespaces.insert(id.name.to_string(), labels);
    }
    for (id, pod) in context.of_kind("", "Pod") {
        population
            .pods
            .extend(workload_of(pod, id).map(|workload| (id.clone(), read_pod(workload, pod))));
    }
    let workloads = || {
        WORKLOAD_KINDS
            .into_iter()
            .flat_map(|(group, _, kind)| context.of_kind(group, kind))
    };
    population.workloads = workloads()
        .map(|(id, object)| (id.clone(), Workload::read(object)))
        .collect();
    population.budgets = (context.of_kind("policy", "PodDisruptionBudget"))
        .map(|(id, object)| (id.clone(), Budget::read(object).into()))
        .collect();
    let services = services_in(context);
    // A dump that has pods has them all, so a workload without any is scaled to zero.
    let with_pods: HashSet<_> = population
        .pods
        .keys()
        .map(|id| id.namespace.clone())
        .collect();
    for (id, workload) in workloads().filter(|(id, _)| !with_pods.contains(&id.namespace)) {
        let is_idle = workload
            .root
            .at(&["spec", "replicas"])
            .and_then(Node::as_i64)
            == Some(0);
        let Some(pod) = pod_of(workload, id).filter(|_| !is_idle) else {
            continue;
        };
        let labels = population.namespaces.get(&*id.namespace).cloned();
        let labels =
            labels.unwrap_or_else(|| [(NAMESPACE_NAME.into(), id.namespace.to_string())].into());
        let applies = |Revision { policy, .. }: &&Revision| {
            policy.is_enforced()
                && policy.selects_namespace(&id.namespace, &labels, &inputs.system_namespace)
                && policy.spec.pod_selector.matches(&labels_of(&pod))
        };
        let fitted = installed
            .iter()
            .find(applies)
            .map(|revision| revision.fit(&pod, Surroundings::with(&services)).pod);
        population.pods.insert(
            id.clone(),
            read_pod(id.clone(), fitted.as_ref().unwrap_or(&pod)),
        );
    }
    population
}

fn services_in(context: &Context) -> Services {
    let mut services = Services::default();
    (context.of_kind("", "Service")).for_each(|(id, it)| services.add_object(&id.namespace, it));
    services
}

/// An incomplete dump must not pass for a cluster in which nothing would change.
fn check_dump(
    policy: &PodPolicy,
    population: &Population,
    selected: &SelectedWorkloads,
) -> Option<Diagnostic> {
    let needs_labels = policy
        .spec
        .namespace_selector
        .keys()
        .any(|key| key != NAMESPACE_NAME);
    let unknown = population
        .pods
        .keys()
        .find(|id| needs_labels && !population.namespaces.contains_key(&*id.namespace));
    let message = match unknown {
        Some(id) => format!(
            "the dump lacks Namespace {}, so `{}` cannot tell its labels",
            id.namespace, policy.name
        ),
        None if selected.workloads.is_empty() => {
            format!("the PodPolicy `{}` selects no pod of the dump", policy.name)
        }
        None => return None,
    };
    let warning = Diagnostic::warning(Code::PolicySelectsNothing, message).flag_help(
        "give the output of `kubectl get namespaces,deployments,statefulsets,daemonsets,pdb,pods -A -o yaml` with `--with`; \
         to treat the PodPolicy as a plain manifest, pass `--plain`",
    );
    Some(warning.at(&policy.located.key("namespaceSelector")))
}

fn describe(revision: &Revision, selected: &SelectedWorkloads, inputs: &Inputs) -> FittedOperand {
    let (context, now) = (&inputs.context, inputs.now.map(|it| it.unix() * 1000));
    let caveat = revision.pace.restart_caveat(now);
    let name = revision.policy.name.clone();
    let mut plan = OperandPlan {
        kind: Some(POD_POLICY.into()),
        name: name.clone(),
        certificates: revision.certificates.clone(),
        bundle: revision
            .bundle
            .as_ref()
            .map(|bundle| bundle.summary.clone()),
        ..OperandPlan::default()
    };
    let (mut proxied, mut workloads, services) = (Vec::new(), Vec::new(), services_in(context));
    for (id, state) in &selected.workloads {
        let (object, fitted) = (
            id.to_string(),
            revision.fit(&state.pod(), Surroundings::with(&services)),
        );
        let named = |decision: PodDecision| PodDecision {
            object: object.clone(),
            ..decision
        };
        plan.images.extend(
            fitted
                .images
                .into_iter()
                .map(|image| crate::model::ImageDecision {
                    object: object.clone(),
                    ..image
                }),
        );
        plan.trust.extend(fitted.trust.map(named));
        plan.pull_secrets.extend(fitted.pull_secrets.map(named));
        proxied.extend(fitted.proxy.map(named));
        workloads.push(decide(object, state, caveat.as_deref()));
    }
    if let Some(bundle) = &mut plan.bundle {
        bundle.workloads = plan
            .trust
            .iter()
            .filter(|it| it.applied)
            .map(|it| it.object.clone())
            .collect();
    }
    plan.proxy = revision.proxy.as_ref().map(|proxy| proxy.summary(proxied));
    plan.policy = Some(PolicySummary {
        revision: revision.id.clone(),
        enforced: revision.policy.is_enforced(),
        workloads,
    });
    let id = InstallationId {
        name,
        group: GROUP.into(),
        kind: POD_POLICY.into(),
        ..InstallationId::default()
    };
    FittedOperand {
        id,
        plan,
        recheck_at: revision.recheck_at,
        ..FittedOperand::default()
    }
}

fn decide(id: String, state: &WorkloadState, caveat: Option<&str>) -> WorkloadDecision {
    let hold = state.hold.as_ref().filter(|_| !state.causes.is_empty());
    let reason = match hold {
        _ if state.causes.is_empty() => "its pods are current".into(),
        None => {
            let when = caveat.map(|it| format!(", {it}")).unwrap_or_default();
            format!("it is restarted for: {}{when}", state.changes())
        }
        Some((_, why)) => format!("its pods differ in: {}; {why}", state.changes()),
    };
    WorkloadDecision {
        id,
        causes: state.causes.iter().copied().collect(),
        hold: hold.map(|(hold, _)| *hold),
        reason,
    }
}
