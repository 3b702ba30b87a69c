//! What PodPolicies would do to the pods of a cluster's dump.

use super::dump::{dumped_revisions, owners_keeping_images, populate, services_in};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::Inputs;
use crate::model::{
    GROUP, ImageDecision, InstallationId, NAMESPACE_NAME, Options, POD_POLICY, PodDecision,
    PodPolicy, PolicySummary, Request, WorkloadDecision,
};
use crate::object::{Object, name_of};
use crate::plan::{FittedOperand, OperandPlan, Run, apply_strictness};
use crate::policy::{
    FittedPod, Population, Record, Revision, SelectedWorkloads, Shape, WorkloadState,
};
use crate::proxy::Services;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

pub(crate) struct PolicyRun {
    pub run: Run,
    /// Those that have no error.
    pub revisions: Vec<Rc<Revision>>,
    pub selections: Vec<SelectedWorkloads>,
    /// With those of the policies that are only in the dump.
    pub all: Vec<Rc<Revision>>,
}

impl PolicyRun {
    /// The policies of a request that counts as applied.
    pub fn installed(request: &Request) -> Self {
        let options = Options {
            strict: false,
            ..request.options.clone()
        };
        let mut inputs = Inputs::read(request);
        Self::new(&inputs.take_policies(&options), &inputs, &options, &[])
    }

    /// A workload whose pods are not in the dump is taken to run its template, as fitted by `installed`.
    pub fn new(
        objects: &[Object],
        inputs: &Inputs,
        options: &Options,
        installed: &[Rc<Revision>],
    ) -> Self {
        let mut diagnostics = apply_strictness(inputs.diagnostics.clone(), options);
        let is_all_blocked = has_errors(&diagnostics);
        let population = populate(inputs, installed);
        let checked = Vec::from_iter(objects.iter().map(|object| {
            let mut faults = Vec::new();
            (
                Rc::new(Revision::new(object, inputs, options, &mut faults)),
                faults,
            )
        }));
        let overlaps = |other: &PodPolicy| {
            population.shapes().any(|(id, shape, _)| {
                let selects = |it| population.is_selected(it, id, shape, &inputs.system_namespace);
                selects(other) && checked.iter().any(|(it, _)| selects(&it.policy))
            })
        };
        let mut all = dumped_revisions(objects, inputs, options, &overlaps, &mut diagnostics);
        all.extend(
            checked
                .iter()
                .filter(|(_, faults)| !has_errors(faults))
                .map(|(it, _)| it.clone()),
        );
        let given = Vec::from_iter(all.iter().map(|it| (it.clone(), &it.policy)));
        population.set_circumstances(
            &given,
            &owners_keeping_images(objects, inputs),
            &inputs.system_namespace,
        );
        let (mut operands, mut revisions, mut selections) = (Vec::new(), Vec::new(), Vec::new());
        let (images, mut fittings) = (OnceCell::new(), Fittings::new(inputs));
        let mut said: HashSet<_> = diagnostics.iter().map(|it| it.message.clone()).collect();
        for (revision, mut faults) in checked {
            let mut selected = SelectedWorkloads::default();
            if !has_errors(&faults) {
                selected = population.select(&revision, &inputs.system_namespace);
                faults.extend(check_dump(&revision.policy, &population, &selected));
                faults.append(&mut selected.diagnostics);
            }
            if !selected.unused_overrides.is_empty() {
                let images = images.get_or_init(|| written_images(&all, &population, inputs));
                revision.images.suggest_images(images, &mut faults);
            }
            let faults = apply_strictness(faults, options);
            let mut fitted = describe(&revision, &selected, inputs, &mut fittings);
            if is_all_blocked || has_errors(&faults) {
                fitted.block();
            } else {
                revisions.push(revision);
                selections.push(selected);
            }
            operands.push(fitted);
            // Policies that overlap say the same.
            let is_new = |it: &Diagnostic| it.is_error() || !said.contains(&it.message);
            let new = Vec::from_iter(faults.into_iter().filter(is_new));
            said.extend(new.iter().map(|it| it.message.clone()));
            diagnostics.extend(new);
        }
        Self {
            run: Run {
                diagnostics,
                operands,
            },
            revisions,
            selections,
            all,
        }
    }
}

/// Those of all the pods that are selected, or would be, as they were before they were fitted.
fn written_images(
    all: &[Rc<Revision>],
    population: &Population,
    inputs: &Inputs,
) -> BTreeSet<String> {
    let mut images = BTreeSet::new();
    for (id, shape, _) in population.shapes() {
        if (all.iter())
            .any(|it| population.is_selected(&it.policy, id, shape, &inputs.system_namespace))
        {
            let pod = shape.pod();
            let record = Record::of(&pod).unwrap_or_default();
            let unchanged = pod
                .containers()
                .filter(|it| !record.images.contains_key(name_of(it)));
            images.extend(
                unchanged
                    .filter_map(|it| it.str_at(&["image"]))
                    .map(String::from),
            );
            images.extend(record.images.into_values().map(|[written, _]| written));
        }
    }
    images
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
        "give the output of `kubectl get namespaces,deployments,statefulsets,daemonsets,cronjobs,pdb,pods -A -o yaml` with `--with`; \
         to treat the PodPolicy as a plain manifest, pass `--plain`",
    );
    Some(warning.at(&policy.located.key("namespaceSelector")))
}

/// What new pods get. Policies that fit a pod together share the result.
struct Fittings {
    services: Services,
    shared: HashMap<*const Shape, Rc<FittedPod>>,
}

impl Fittings {
    fn new(inputs: &Inputs) -> Self {
        Self {
            services: services_in(&inputs.context),
            shared: HashMap::new(),
        }
    }

    fn of(&mut self, shape: &Shape, revision: &Revision) -> Rc<FittedPod> {
        let circumstances = shape.circumstances();
        let fit = || {
            let surroundings = circumstances.surroundings(&self.services);
            let (_, mut fitted) = revision.fit(&shape.pod(), &circumstances.beside, surroundings);
            name_policies(&mut fitted);
            Rc::new(fitted)
        };
        if circumstances.beside.len() > 1 && circumstances.gives(revision) {
            self.shared.entry(shape).or_insert_with(fit).clone()
        } else {
            fit()
        }
    }
}

fn describe(
    revision: &Revision,
    selected: &SelectedWorkloads,
    inputs: &Inputs,
    fittings: &mut Fittings,
) -> FittedOperand {
    let now = inputs.now.map(|it| it.unix() * 1000);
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
    let (mut proxied, mut workloads) = (Vec::new(), Vec::new());
    for (id, state) in &selected.workloads {
        let (object, fitted) = (id.to_string(), fittings.of(state.shape(), revision));
        let named = |decision: &PodDecision| PodDecision {
            object: object.clone(),
            ..decision.clone()
        };
        plan.images
            .extend(fitted.images.iter().map(|image| ImageDecision {
                object: object.clone(),
                ..image.clone()
            }));
        plan.trust.extend(fitted.trust.as_ref().map(named));
        plan.pull_secrets
            .extend(fitted.pull_secrets.as_ref().map(named));
        proxied.extend(fitted.proxy.as_ref().map(named));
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

/// Where several policies select the pod, each reason says whose it is.
fn name_policies(fitted: &mut FittedPod) {
    for step in fitted.images.iter_mut().flat_map(|it| &mut it.steps) {
        if let Some(policy) = &step.policy {
            step.reason
                .push_str(&format!(", from the PodPolicy `{policy}`"));
        }
    }
    let givers = fitted.record.shares.iter();
    let givers = givers.map(|(name, it)| {
        (
            name,
            [
                it.bundle.is_some(),
                it.proxy.is_some(),
                !it.pull_secrets.is_empty(),
            ],
        )
    });
    let decisions = [
        &mut fitted.trust,
        &mut fitted.proxy,
        &mut fitted.pull_secrets,
    ];
    for (position, decision) in decisions.into_iter().enumerate() {
        let own = givers
            .clone()
            .filter(|(_, gives)| gives.get(position) == Some(&true));
        let names = Vec::from_iter(own.map(|(name, _)| format!("`{name}`")));
        let noun = if names.len() > 1 {
            "PodPolicies"
        } else {
            "PodPolicy"
        };
        if let Some(decision) = decision.as_mut().filter(|_| !names.is_empty()) {
            decision
                .reason
                .push_str(&format!(", from the {noun} {}", names.join(" and ")));
        }
    }
}

fn decide(id: String, state: &WorkloadState, caveat: Option<&str>) -> WorkloadDecision {
    let hold = state.hold.as_ref().filter(|_| !state.causes.is_empty());
    let reason = match hold {
        _ if state.causes.is_empty() => state
            .shortfall
            .as_deref()
            .unwrap_or("its pods are current")
            .into(),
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
