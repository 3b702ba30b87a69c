//! A cluster's namespaces, workloads and pods, in as little memory as will do.

use super::budget::Budget;
use super::circumstances::Circumstances;
use super::pod_state::PodHealth;
use super::record::{REVISION, Record, SKIP};
use super::revision::Revision;
use super::shape::{Shape, shape_of};
use super::workload::{ARGO_ROLLOUT, Workload, controller_of};
use crate::fit::AllowedSecrets;
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy};
use crate::object::{Id, Object};
use crate::yaml::Node;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Population {
    pub namespaces: BTreeMap<String, Labels>,
    pub workloads: BTreeMap<Id, Workload>,
    pub pods: BTreeMap<Id, Rc<Pod>>,
    /// The pods that each workload with none would make.
    pub templates: BTreeMap<Id, Rc<Shape>>,
    pub budgets: BTreeMap<Id, Rc<Budget>>,
    /// The ServiceAccounts that limit their pods' Secrets.
    pub accounts: BTreeMap<Id, Rc<AllowedSecrets>>,
}

pub(crate) struct Pod {
    pub workload: Id,
    /// The names of the bundle's ConfigMap, and of the other objects that it was given.
    pub companions: Vec<String>,
    /// It is being deleted, or has succeeded.
    pub is_terminating: bool,
    /// The revisions that it has succeeded with, with commas between them.
    pub succeeded_with: Option<Box<str>>,
    /// A policy has changed one of its images.
    pub has_new_images: bool,
    /// When a leader first saw it, in milliseconds since 1970.
    pub seen_at: i64,
    pub health: PodHealth,
    /// Absent when it is opted out.
    pub shape: Option<Rc<Shape>>,
}

impl Pod {
    /// `share` gives the shape that has this text.
    pub fn read(workload: Id, object: &Object, share: impl FnOnce(String) -> Rc<Shape>) -> Self {
        let shape = (!is_skipped(object)).then(|| share(shape_of(object, &workload)));
        let record = Record::of(object).unwrap_or_default();
        let is_terminating = object
            .root
            .str_at(&["metadata", "deletionTimestamp"])
            .is_some();
        Self {
            workload,
            has_new_images: !record.images.is_empty(),
            seen_at: 0,
            companions: record.bundle.into_iter().chain(record.sources).collect(),
            is_terminating,
            succeeded_with: None,
            health: PodHealth::default(),
            shape,
        }
    }

    pub fn revisions_succeeded_with(&self) -> impl Iterator<Item = &str> {
        self.succeeded_with.iter().flat_map(|it| it.split(','))
    }

    /// For a Job's pod that has succeeded with a revision.
    pub fn succeeded(object: &Object, id: &Id) -> Option<Self> {
        let has_succeeded = object.root.str_at(&["status", "phase"]) == Some("Succeeded");
        let revision = object.annotation(REVISION).filter(|_| has_succeeded)?;
        Some(Self {
            workload: cron_job_of(&owner_of(object, id))?,
            companions: Vec::new(),
            is_terminating: true,
            succeeded_with: Some(revision.into()),
            has_new_images: false,
            seen_at: 0,
            health: PodHealth::default(),
            shape: None,
        })
    }
}

impl Population {
    /// Each shape, with the id of a pod or a template that has it, and of its workload.
    pub fn shapes(&self) -> impl Iterator<Item = (&Id, &Rc<Shape>, &Id)> {
        let running = self.pods.iter().filter(|(_, pod)| !pod.is_terminating);
        let pods = running.filter_map(|(id, pod)| Some((id, pod.shape.as_ref()?, &pod.workload)));
        pods.chain(self.templates.iter().map(|(id, shape)| (id, shape, id)))
    }

    /// Must come before pods are compared. `given` is what each policy gives new pods, with the policy as it is now, and
    /// `kept` are the workloads whose images are left alone.
    pub fn set_circumstances(
        &self,
        given: &[(Rc<Revision>, &PodPolicy)],
        kept: &[Id],
        system_namespace: &str,
    ) {
        for (id, shape, workload) in self.shapes() {
            let selects = |it: &PodPolicy| {
                it.is_enforced() && self.is_selected(it, id, shape, system_namespace)
            };
            let beside = given
                .iter()
                .filter(|(it, latest)| selects(&it.policy) && selects(latest));
            let account = || Id::new("", "ServiceAccount", &id.namespace, &shape.account);
            let is_limited = !self.accounts.is_empty();
            shape.set_circumstances(Circumstances {
                beside: beside.map(|(it, _)| it.clone()).collect(),
                allowed_secrets: is_limited
                    .then(|| self.accounts.get(&account()).cloned())
                    .flatten(),
                keeps_images: kept.contains(workload),
            });
        }
    }

    /// The labels of one of its pods.
    pub fn pod_labels<'a>(&'a self, workload: &'a Id) -> Option<&'a Labels> {
        let mut own = self
            .pods_beside(workload)
            .filter(|pod| pod.workload == *workload);
        own.find_map(|pod| Some(&pod.shape.as_ref()?.labels))
    }

    fn pods_beside<'a>(&'a self, workload: &'a Id) -> impl Iterator<Item = &'a Pod> {
        (self
            .pods
            .range(Id::new("", "Pod", &workload.namespace, "")..))
        .take_while(|(id, _)| id.namespace == workload.namespace)
        .map(|(_, pod)| &**pod)
    }

    pub fn has_pods(&self, workload: &Id) -> bool {
        (self.pods_beside(workload)).any(|pod| pod.workload == *workload && !pod.is_terminating)
    }

    pub fn has_succeeded(&self, cron_job: &Id, revision: &str) -> bool {
        let is_proof = |pod: &Pod| {
            pod.workload == *cron_job && pod.revisions_succeeded_with().any(|it| it == revision)
        };
        cron_job.is("batch", "CronJob") && self.pods_beside(cron_job).any(is_proof)
    }

    pub fn is_selected(
        &self,
        policy: &PodPolicy,
        pod: &Id,
        shape: &Shape,
        system_namespace: &str,
    ) -> bool {
        let selects =
            |labels: &Labels| policy.selects_namespace(&pod.namespace, labels, system_namespace);
        let has_namespace = match self.namespaces.get(&*pod.namespace) {
            Some(labels) => selects(labels),
            None => selects(&[(NAMESPACE_NAME.into(), pod.namespace.to_string())].into()),
        };
        has_namespace && policy.spec.pod_selector.matches(&shape.labels)
    }
}

/// A mirror pod only shows what a kubelet runs from a file, so changing it would change nothing.
pub(crate) fn is_skipped(pod: &Object) -> bool {
    ["labels", "annotations"]
        .iter()
        .any(|field| pod.root.at(&["metadata", field, SKIP]).and_then(Node::text) == Some("true"))
        || pod.annotation("kubernetes.io/config.mirror").is_some()
}

/// `None` for a pod that has ended.
pub(crate) fn workload_of(pod: &Object, id: &Id) -> Option<Id> {
    let phase = pod.root.str_at(&["status", "phase"]);
    (!matches!(phase, Some("Succeeded" | "Failed"))).then(|| owner_of(pod, id))
}

/// A Deployment or a Rollout names each ReplicaSet after itself and the template's hash, so ReplicaSets need not be read.
fn owner_of(pod: &Object, id: &Id) -> Id {
    let Some(owner) = controller_of(pod) else {
        return id.clone();
    };
    let [version, kind, name] =
        ["apiVersion", "kind", "name"].map(|key| owner.str_at(&[key]).unwrap_or_default());
    let parents = [
        ("rollouts-pod-template-hash", ARGO_ROLLOUT.0, ARGO_ROLLOUT.2),
        ("pod-template-hash", "apps", "Deployment"),
    ];
    let parent = parents.into_iter().find_map(|(label, group, parent_kind)| {
        let hash = pod.root.at(&["metadata", "labels", label])?.text()?;
        let stem = name.strip_suffix(hash)?.strip_suffix('-')?;
        (kind == "ReplicaSet").then(|| Id::new(group, parent_kind, &id.namespace, stem))
    });
    let group = version.split_once('/').map_or("", |(group, _)| group);
    parent.unwrap_or_else(|| Id::new(group, kind, &id.namespace, name))
}

/// A CronJob names each Job after itself and a number, and people who run one by hand mostly do alike.
pub(crate) fn cron_job_of(workload: &Id) -> Option<Id> {
    let (name, _) = workload.name.rsplit_once('-')?;
    let is_run = workload.is("batch", "Job");
    is_run.then(|| Id::new("batch", "CronJob", &workload.namespace, name))
}
