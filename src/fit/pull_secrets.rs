//! Adds pull secrets to the pods that run a mirrored image. Only their names are known: no Secret is read.

use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::{ImageDecision, PodDecision};
use crate::object::{
    CONTAINER_LISTS, Object, PodEditor, ReferencedObjects, check_name, mentions, name_of,
};
use crate::yaml::{Located, Node};
use std::collections::BTreeSet;

const FIELD: &str = "imagePullSecrets";

pub(super) struct PullSecrets {
    /// Sorted, so that reordering them restarts nothing.
    names: BTreeSet<String>,
    is_from_flag: bool,
}

impl PullSecrets {
    /// `configured` is the configuration's `image-pull-secrets`: a list, or names with commas or lines between them.
    pub fn read(configured: &Located, flags: &[String], faults: &mut Vec<Diagnostic>) -> Self {
        let node = &configured.node;
        let items = if node.is_list() {
            node.items()
        } else {
            std::slice::from_ref(node)
        };
        let mut given: Vec<(&str, Located)> = flags
            .iter()
            .map(|name| (name.as_str(), Located::default()))
            .collect();
        for item in items.iter().filter(|item| !item.is_null()) {
            // `- name: mirror` is how a pod spec has it.
            let name = if item.entries().len() == 1 {
                item.str_at(&["name"])
            } else {
                item.text()
            };
            match name {
                Some(text) => given.extend(
                    text.split([',', ' ', '\n'])
                        .filter(|it| !it.is_empty())
                        .map(|it| (it, configured.of(item))),
                ),
                None => {
                    let message = format!(
                        "`image-pull-secrets` must list names, but holds {}",
                        item.describe()
                    );
                    let fault = Diagnostic::error(Code::FieldType, message)
                        .help("write `- NAME` for each Secret");
                    faults.push(fault.at(&configured.of(item).location()));
                }
            }
        }
        faults.extend(
            given
                .iter()
                .filter_map(|(name, located)| Some(check_name(name)?.at(located))),
        );
        Self {
            names: given.into_iter().map(|(name, _)| name.into()).collect(),
            is_from_flag: !flags.is_empty(),
        }
    }

    /// `indirect_workloads` are the positions of the objects whose pods another controller makes.
    pub fn add(
        &self,
        objects: &mut [Object],
        images: &[ImageDecision],
        indirect_workloads: &[usize],
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<PodDecision> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let mirrored: Vec<&ImageDecision> = images.iter().filter(|image| image.mirrored).collect();
        let referenced = &ReferencedObjects::new(objects);
        let (mut decisions, mut edited) = (Vec::new(), Vec::new());
        for (position, workload) in objects.iter().enumerate() {
            let templates = workload.apparent_pod_templates();
            if templates.is_empty() {
                if indirect_workloads.contains(&position) {
                    decisions.extend(self.advise(workload, &mirrored, faults));
                }
                continue;
            }
            let mut editor = PodEditor {
                workload,
                referenced,
                addition: "a pull secret",
                faults,
            };
            let (mut root, mut cause) = (workload.root.clone(), None);
            for template in templates {
                if let Some(spec) = template.keys(&["spec"]).get_mut(&mut root)
                    && let Some(image) = mirrored_image(spec, &mirrored)
                {
                    self.add_to_pod(spec, &mut editor);
                    cause = cause.or(Some(image));
                }
            }
            let (id, at) = (workload.id().to_string(), workload.located().location());
            let Some(image) = cause else {
                decisions.push(PodDecision::skipped(id, "it runs no mirrored image", at));
                continue;
            };
            let names = self.names.iter().cloned().collect();
            decisions.push(PodDecision::applied(
                id,
                names,
                format!("it runs the mirrored image `{image}`"),
                at,
            ));
            edited.push((position, root));
        }
        if self.is_from_flag && mirrored.is_empty() {
            let warning = Diagnostic::warning(
                Code::PullSecretNotAdded,
                "no image is mirrored, so no pod gets a pull secret",
            );
            faults.push(
                warning.flag_help("name the mirror with `--mirror`, or leave `--pull-secret` out"),
            );
        }
        for (position, root) in edited {
            if let Some(object) = objects.get_mut(position) {
                object.root = root;
            }
        }
        decisions
    }

    fn add_to_pod(&self, spec: &mut Node, editor: &mut PodEditor<'_>) -> Option<()> {
        // Kubernetes gives a pod the secrets of its ServiceAccount only while it lists none itself.
        let account = ["serviceAccountName", "serviceAccount"]
            .iter()
            .find_map(|key| spec.str_at(&[key]));
        let account = editor.referenced.get(
            "ServiceAccount",
            editor.workload.namespace(),
            account.unwrap_or("default"),
        );
        let inherited = match account {
            Some(account) if spec.items_at(&[FIELD]).is_empty() => account.root.items_at(&[FIELD]),
            _ => &[],
        };
        let list = editor.list_in(spec, FIELD)?;
        for name in inherited
            .iter()
            .map(name_of)
            .chain(self.names.iter().map(String::as_str))
        {
            if !list.items().iter().any(|listed| name_of(listed) == name) {
                list.push(Node::map([("name", Node::string(name))]));
            }
        }
        Some(())
    }

    /// For a custom resource that has no pod template to add to.
    fn advise(
        &self,
        object: &Object,
        mirrored: &[&ImageDecision],
        faults: &mut Vec<Diagnostic>,
    ) -> Option<PodDecision> {
        let (id, at) = (object.id().to_string(), object.located().location());
        let image = &mirrored.iter().find(|image| image.object == id)?.to;
        if mentions(&object.root, &|text| self.names.contains(text)) {
            return Some(PodDecision::skipped(
                id,
                "it names the pull secret itself",
                at,
            ));
        }
        let message = format!(
            "the pods that {} describes run `{image}`, and get no pull secret",
            object.id().label()
        );
        faults.push(
            Diagnostic::warning(Code::PullSecretNotAdded, message)
                .fix(Fix::NamePullSecret)
                .at(&at),
        );
        Some(PodDecision::skipped(
            id,
            "another controller makes its pods",
            at,
        ))
    }
}

/// An image that the pod only names, in a variable or an argument, is not pulled for it and does not count.
fn mirrored_image<'a>(spec: &Node, mirrored: &[&'a ImageDecision]) -> Option<&'a str> {
    let containers = CONTAINER_LISTS
        .iter()
        .flat_map(|list| spec.items_at(&[list]))
        .map(|it| it.str_at(&["image"]));
    let volumes = spec
        .items_at(&["volumes"])
        .iter()
        .map(|volume| volume.str_at(&["image", "reference"]));
    let mut pulled = containers.chain(volumes).flatten();
    pulled
        .find_map(|image| mirrored.iter().find(|decision| decision.to == image))
        .map(|decision| decision.to.as_str())
}
