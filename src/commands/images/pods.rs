//! The pods of a cluster's dump: those that run, and those that a workload would create.

use crate::input::Inputs;
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy};
use crate::object::{Id, Object, TEMPLATE_CONTAINER_LISTS, name_of};
use crate::policy::{Record, is_skipped, labels_of, workload_of};
use crate::yaml::Node;
use std::collections::HashMap;

const WORKLOAD_KINDS: [(&str, &str); 5] = [
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "CronJob"),
    ("argoproj.io", "Rollout"),
];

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
        .flat_map(|(group, kind)| context.of_kind(group, kind));
    let future = workloads.filter_map(|(id, it)| Some((id.clone(), pod_from_template(it, id)?)));
    let running = context
        .of_kind("", "Pod")
        .filter_map(|(id, it)| Some((workload_of(it, id)?, it.clone())));
    let namespaces = context.of_kind("", "Namespace");
    let namespaces: HashMap<_, _> = namespaces
        .map(|(id, it)| (&id.name, labels_of(it)))
        .collect();
    let read = |(workload, mut object): (Id, Object)| {
        restore_images(&mut object);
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

fn pod_from_template(workload: &Object, id: &Id) -> Option<Object> {
    let keys = workload
        .pod_template_keys()
        .unwrap_or(&["spec", "template"]);
    let mut pod = workload.clone();
    pod.root = workload.root.at(keys)?.clone();
    pod.root.set("apiVersion", Node::string("v1"));
    pod.root.set("kind", Node::string("Pod"));
    let metadata = pod.root.ensure(&["metadata"])?;
    metadata.set("name", Node::string(id.name.clone()));
    metadata.set("namespace", Node::string(id.namespace.clone()));
    Some(pod)
}

/// A pod that was fitted before would be created again with the images that it had.
fn restore_images(pod: &mut Object) -> Option<()> {
    let record = Record::of(pod)?;
    let spec = pod.root.get_mut("spec")?;
    let original = |key: &str, image: Option<&str>| {
        let [from, to] = record.images.get(key)?;
        (image == Some(to)).then(|| Node::string(from.clone()))
    };
    for list in TEMPLATE_CONTAINER_LISTS {
        for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
            if let Some(image) = original(name_of(container), container.str_at(&["image"])) {
                container.set("image", image);
            }
        }
    }
    for volume in spec.get_mut("volumes")?.items_mut() {
        let key = format!("volumes/{}", name_of(volume));
        if let Some(image) = original(&key, volume.str_at(&["image", "reference"])) {
            volume.get_mut("image")?.set("reference", image);
        }
    }
    Some(())
}
