//! The pods of a cluster's dump: those that run, and those that a workload would create.

use crate::input::Inputs;
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy};
use crate::object::{Id, Object};
use crate::policy::{Record, WORKLOAD_KINDS, is_skipped, labels_of, pod_of, workload_of};
use std::collections::HashMap;

/// A pod as it is before a policy sees it.
pub(super) struct Pod {
    pub workload: Id,
    pub object: Object,
    /// `None` if the dump lacks the Namespace.
    pub namespace_labels: Option<Labels>,
}

impl Pod {
    pub fn is_selected_by(&self, policy: &PodPolicy, system_namespace: &str) -> bool {
        let namespace = &self.workload.namespace;
        let mut labels = self.namespace_labels.clone().unwrap_or_default();
        labels.insert(NAMESPACE_NAME.into(), namespace.to_string());
        policy.selects_namespace(namespace, &labels, system_namespace)
            && policy.spec.pod_selector.matches(&labels_of(&self.object))
    }
}

pub(super) fn pods_of(inputs: &Inputs) -> Vec<Pod> {
    let context = &inputs.context;
    let workloads = WORKLOAD_KINDS
        .into_iter()
        .flat_map(|(group, _, kind)| context.of_kind(group, kind));
    let future = workloads.filter_map(|(id, it)| Some((id.clone(), pod_of(it, id)?)));
    let running = context
        .of_kind("", "Pod")
        .filter_map(|(id, it)| Some((workload_of(it, id)?, it.clone())));
    let namespaces = context.of_kind("", "Namespace");
    let namespaces: HashMap<_, _> = namespaces
        .map(|(id, it)| (&id.name, labels_of(it)))
        .collect();
    let read = |(workload, mut object): (Id, Object)| {
        // A pod that was fitted before would be created again as it was.
        Record::of(&object).and_then(|record| record.undo(&mut object));
        Pod {
            namespace_labels: namespaces.get(&workload.namespace).cloned(),
            workload,
            object,
        }
    };
    future
        .chain(running)
        .filter(|(_, it)| !is_skipped(it))
        .map(read)
        .collect()
}
