//! Where pod specs live.

use super::{Object, group_of};
use crate::yaml::{Node, Step};

pub(crate) type Path = Vec<Step<'static>>;

/// The lists of a pod spec that hold containers.
pub(crate) const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

const SPEC_TEMPLATE: &[&str] = &["spec", "template"];

pub(crate) fn join(path: &[Step<'static>], keys: &[&'static str]) -> Path {
    path.iter().copied().chain(keys.iter().copied().map(Step::Key)).collect()
}

fn template_keys(root: &Node) -> Option<&'static [&'static str]> {
    Some(match (group_of(root), root.str_at(&["kind"])?) {
        ("", "Pod") => &[],
        ("", "PodTemplate") => &["template"],
        ("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
        ("", "ReplicationController")
        | ("apps" | "extensions", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet")
        | ("batch" | "extensions", "Job")
        | ("" | "apps.openshift.io", "DeploymentConfig") => SPEC_TEMPLATE,
        _ => return None,
    })
}

impl Object {
    /// For a workload: the keys that lead to its pod's `metadata` and `spec`. A Pod needs none.
    pub fn pod_template_keys(&self) -> Option<&'static [&'static str]> {
        template_keys(&self.root)
    }

    /// As [`Object::pod_templates`], or else the usual place in a kind that Fitout does not know, such as a Rollout.
    pub fn apparent_pod_templates(&self) -> Vec<Path> {
        let mut found = self.pod_templates();
        if found.is_empty() && self.root.at(&["spec", "template", "spec", "containers"]).is_some() {
            found.push(join(&[], SPEC_TEMPLATE));
        }
        found
    }

    /// The path of every pod template in it, including those of objects that it only describes.
    pub fn pod_templates(&self) -> Vec<Path> {
        let mut found = Vec::new();
        collect_templates(&self.root, &[], &mut found);
        found
    }
}

fn collect_templates(root: &Node, base: &[Step<'static>], found: &mut Vec<Path>) {
    let each = |keys: &'static [&'static str]| {
        root.items_at(keys).iter().enumerate().map(move |(index, item)| {
            let mut path = join(base, keys);
            path.push(Step::Index(index));
            (path, item)
        })
    };
    match (template_keys(root), group_of(root), root.str_at(&["kind"]).unwrap_or_default()) {
        (Some(keys), ..) => found.push(join(base, keys)),
        (_, "security.openshift.io", kind) if kind.starts_with("PodSecurityPolicy") => {
            found.push(join(base, SPEC_TEMPLATE))
        }
        (_, "operators.coreos.com", "ClusterServiceVersion") => {
            found.extend(each(&["spec", "install", "spec", "deployments"]).map(|(path, _)| join(&path, SPEC_TEMPLATE)));
        }
        (_, "" | "template.openshift.io", "Template") => {
            each(&["objects"]).for_each(|(path, item)| collect_templates(item, &path, found))
        }
        (_, "", "List") => each(&["items"]).for_each(|(path, item)| collect_templates(item, &path, found)),
        _ => {}
    }
}
