//! Where pod specs live.

use super::{FieldPath, Object, TEMPLATE_CONTAINER_LISTS, group_of};
use crate::yaml::Node;

/// The lists of a pod spec that hold containers.
pub(crate) const CONTAINER_LISTS: [&str; 3] =
    ["initContainers", "containers", "ephemeralContainers"];

const SPEC_TEMPLATE: &[&str] = &["spec", "template"];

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

    pub fn pod_spec(&self) -> Option<&Node> {
        self.root.at(self.pod_template_keys()?)?.get("spec")
    }

    /// Those of its pod spec, init containers first.
    pub fn containers(&self) -> impl Iterator<Item = &Node> {
        let lists = self
            .pod_spec()
            .map(|spec| TEMPLATE_CONTAINER_LISTS.map(|list| spec.items_at(&[list])));
        lists.into_iter().flatten().flatten()
    }

    /// Its pod template in `root`, a copy of its tree that is being edited.
    pub fn pod_template_in<'n>(&self, root: &'n mut Node) -> Option<&'n mut Node> {
        let mut keys = self.pod_template_keys()?.iter();
        keys.try_fold(root, |node, key| node.get_mut(key))
    }

    /// As [`Object::pod_templates`], or else the usual place in a kind that Fitout does not know, such as a Rollout.
    pub fn apparent_pod_templates(&self) -> Vec<FieldPath> {
        let mut found = self.pod_templates();
        if found.is_empty()
            && self
                .root
                .at(&["spec", "template", "spec", "containers"])
                .is_some()
        {
            found.push(FieldPath::default().keys(SPEC_TEMPLATE));
        }
        found
    }

    /// The path of every pod template in it, including those of objects that it only describes.
    pub fn pod_templates(&self) -> Vec<FieldPath> {
        let mut found = Vec::new();
        collect_templates(&self.root, &FieldPath::default(), &mut found);
        found
    }
}

fn collect_templates(root: &Node, base: &FieldPath, found: &mut Vec<FieldPath>) {
    let each = |keys: &'static [&'static str]| {
        root.items_at(keys)
            .iter()
            .enumerate()
            .map(move |(index, item)| (base.keys(keys).index(index), item))
    };
    match (
        template_keys(root),
        group_of(root),
        root.str_at(&["kind"]).unwrap_or_default(),
    ) {
        (Some(keys), ..) => found.push(base.keys(keys)),
        (_, "security.openshift.io", kind) if kind.starts_with("PodSecurityPolicy") => {
            found.push(base.keys(SPEC_TEMPLATE))
        }
        (_, "operators.coreos.com", "ClusterServiceVersion") => {
            found.extend(
                each(&["spec", "install", "spec", "deployments"])
                    .map(|(path, _)| path.keys(SPEC_TEMPLATE)),
            );
        }
        (_, "" | "template.openshift.io", "Template") => {
            each(&["objects"]).for_each(|(path, item)| collect_templates(item, &path, found))
        }
        (_, "", "List") => {
            each(&["items"]).for_each(|(path, item)| collect_templates(item, &path, found))
        }
        _ => {}
    }
}
