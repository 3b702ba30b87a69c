//! What a cluster's dump says of its pods, and of the PodPolicies that were not asked about.

use crate::diagnostic::{Code, Diagnostic};
use crate::fit::AllowedSecrets;
use crate::input::Inputs;
use crate::model::{GROUP, NAMESPACE_NAME, Options, POD_POLICY, PodPolicy};
use crate::object::{Context, Id, Object, digest};
use crate::policy::{
    Budget, Pod, Population, Revision, Shape, Surroundings, WORKLOAD_KINDS, Workload, labels_of,
    pod_of, workload_of,
};
use crate::proxy::Services;
use crate::yaml::Node;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The enforced policies of the dump that are not among `objects`.
pub(crate) fn other_policies<'a>(
    objects: &'a [Object],
    inputs: &'a Inputs,
) -> impl Iterator<Item = &'a Object> {
    let dumped = inputs.context.of_kind(GROUP, POD_POLICY).map(|(_, it)| it);
    (dumped.filter(|it| it.root.str_at(&["spec", "mode"]) == Some("Enforce")))
        .filter(|other| objects.iter().all(|it| it.name() != other.name()))
}

/// The flags are for the policies that were asked about.
pub(crate) fn without_flags(options: &Options) -> Options {
    Options {
        system_namespace: options.system_namespace.clone(),
        ..Options::default()
    }
}

/// `overlaps` says whether a policy selects any of the pods that were asked about.
pub(crate) fn dumped_revisions(
    objects: &[Object],
    inputs: &Inputs,
    options: &Options,
    overlaps: &dyn Fn(&PodPolicy) -> bool,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Rc<Revision>> {
    let read = |object: &Object| {
        let mut own = Vec::new();
        let revision = Revision::new(object, inputs, &without_flags(options), &mut own);
        let Some(error) = own.iter().find(|it| it.is_error()) else {
            return Some(Rc::new(revision));
        };
        overlaps(&revision.policy).then_some(())?;
        let message = format!(
            "what the PodPolicy `{}` gives the same pods is left out: {}",
            object.name(),
            error.message
        );
        faults.push(
            Diagnostic::warning(Code::PolicyOverlap, message)
                .help("add its ConfigMaps to the dump"),
        );
        None
    };
    other_policies(objects, inputs).filter_map(read).collect()
}

pub(super) fn owners_keeping_images(objects: &[Object], inputs: &Inputs) -> Vec<Id> {
    let dumped = inputs.context.of_kind(GROUP, POD_POLICY).map(|(_, it)| it);
    let entries = (objects.iter().chain(dumped))
        .flat_map(|it| it.root.items_at(&["status", "ownersKeepingImages"]));
    entries
        .filter_map(|it| Id::parse(it.str_at(&["id"])?))
        .collect()
}

pub(super) fn populate(inputs: &Inputs, installed: &[Rc<Revision>]) -> Population {
    let (context, mut population, mut shapes) =
        (&inputs.context, Population::default(), HashMap::new());
    let mut read_pod = |workload: Id, object: &Object| {
        Rc::new(Pod::read(workload, object, |text| {
            let shape: &Rc<Shape> = shapes
                .entry(digest(&text))
                .or_insert_with(|| Shape::new(object).into());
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
    population.accounts = (context.of_kind("", "ServiceAccount"))
        .filter_map(|(id, it)| Some((id.clone(), AllowedSecrets::of_account(it)?.into())))
        .collect();
    for (id, workload) in workloads() {
        let Some(pod) = pod_of(workload, id) else {
            continue;
        };
        let number = |keys: &[&str]| workload.root.at(keys).and_then(Node::as_i64);
        let counted = ["replicas", "currentNumberScheduled"].map(|key| number(&["status", key]));
        let is_idle = number(&["spec", "replicas"]) == Some(0)
            || workload.root.at(&["metadata", "uid"]).is_some()
                && number(&["status", "observedGeneration"]).is_some()
                && counted.iter().all(|it| it.unwrap_or(0) == 0);
        // A CronJob's pods belong to its Jobs.
        if is_idle || with_pods.contains(&id.namespace) && !id.is("batch", "CronJob") {
            let shape = read_pod(id.clone(), &pod).shape.clone();
            population
                .templates
                .extend(shape.map(|it| (id.clone(), it)));
            continue;
        }
        let labels = population.namespaces.get(&*id.namespace).cloned();
        let labels =
            labels.unwrap_or_else(|| [(NAMESPACE_NAME.into(), id.namespace.to_string())].into());
        let applies = |revision: &&Rc<Revision>| {
            let policy = &revision.policy;
            policy.is_enforced()
                && policy.selects_namespace(&id.namespace, &labels, &inputs.system_namespace)
                && policy.spec.pod_selector.matches(&labels_of(&pod))
        };
        let beside = Vec::from_iter(installed.iter().filter(applies).cloned());
        let fitted =
            (beside.first()).map(|it| it.fit(&pod, &beside, Surroundings::with(&services)).0);
        population.pods.insert(
            id.clone(),
            read_pod(id.clone(), fitted.as_ref().unwrap_or(&pod)),
        );
    }
    population
}

pub(super) fn services_in(context: &Context) -> Services {
    let mut services = Services::default();
    (context.of_kind("", "Service")).for_each(|(id, it)| services.add_object(&id.namespace, it));
    services
}
