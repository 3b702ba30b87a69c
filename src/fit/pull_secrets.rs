//! Adds pull secrets to the pods that run a mirrored image. Only their names are known: no Secret is read.

use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::{ImageDecision, ImageRule, PodDecision};
use crate::object::{
    CONTAINER_LISTS, Context, Id, Neighbours, Object, PodEditor, Setting, account_of, check_name,
    mentions, name_of,
};
use crate::yaml::{Located, Node};
use std::collections::BTreeSet;

const FIELD: &str = "imagePullSecrets";

pub(super) struct PullSecrets {
    /// Sorted, so that reordering them restarts nothing.
    pub names: BTreeSet<String>,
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
        setting: Setting<'_>,
        context: &Context,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<PodDecision> {
        if self.names.is_empty() {
            return Vec::new();
        }
        // A node does not use a pod's secrets for the mirrors of a mirror set.
        let (mirrored, redirected): (Vec<_>, Vec<_>) =
            (images.iter().filter(|image| image.mirrored)).partition(|it| {
                it.pull_order.is_empty()
                    || it.steps.iter().any(|step| step.rule == ImageRule::Mirror)
            });
        if let Some(image) = redirected.first() {
            let message = format!(
                "no pod gets a pull secret for `{}`: the login for a mirror set belongs in the cluster's global pull secret",
                image.to
            );
            faults.push(Diagnostic::note(Code::PullSecretNotAdded, message));
        }
        let neighbours = &Neighbours::new(objects, setting);
        let (mut decisions, mut edited) = (Vec::new(), Vec::new());
        for (position, workload) in objects.iter().enumerate() {
            let templates = workload.apparent_pod_templates();
            if templates.is_empty() {
                if indirect_workloads.contains(&position) {
                    decisions.extend(self.advise(workload, &mirrored, faults));
                }
                continue;
            }
            let mut editor = PodEditor::new(workload, neighbours, "a pull secret", faults);
            let (mut root, mut cause) = (workload.root.clone(), None);
            for template in templates {
                if let Some(spec) = template.keys(&["spec"]).get_mut(&mut root)
                    && let Some(image) = mirrored_image(spec, &mirrored)
                {
                    let inherited = inherited(spec, &mirrored, context, &mut editor);
                    self.add_to_pod(spec, &inherited, &mut editor);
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
        if self.is_from_flag && mirrored.is_empty() && redirected.is_empty() {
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

    fn add_to_pod(
        &self,
        spec: &mut Node,
        inherited: &[String],
        editor: &mut PodEditor<'_>,
    ) -> Option<()> {
        let list = editor.list_in(spec, FIELD)?;
        for name in inherited.iter().chain(&self.names) {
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

/// The pull secrets that the pod would get from its ServiceAccount, as it does only while it lists none itself.
fn inherited(
    spec: &Node,
    mirrored: &[&ImageDecision],
    context: &Context,
    editor: &mut PodEditor<'_>,
) -> Vec<String> {
    if !spec.items_at(&[FIELD]).is_empty() {
        return Vec::new();
    }
    let id = Id::new(
        "",
        "ServiceAccount",
        editor.workload.namespace(),
        account_of(spec),
    );
    let own = editor.neighbours.get(&id.kind, &id.namespace, &id.name);
    let other_image = pulled_images(spec).find(|image| mirrored.iter().all(|it| it.to != *image));
    // OpenShift adds a secret for its own registry to the accounts that the manifests have too.
    let live = (own.is_none() || other_image.is_some())
        .then(|| context.get_near(&id).or_report(editor.faults));
    let found: Vec<&Object> = own.into_iter().chain(live.flatten()).collect();
    if let (Some(image), []) = (other_image, found.as_slice()) {
        let message = format!(
            "{} pulls `{image}` from elsewhere, and loses any pull secrets of {}, which Fitout cannot see",
            editor.workload.id().label(),
            id.label()
        );
        let warning = Diagnostic::warning(Code::PullSecretNotAdded, message).fix(Fix::GiveAccount);
        editor
            .faults
            .push(warning.at(&editor.workload.located().location()));
    }
    let secrets = found
        .iter()
        .flat_map(|account| account.root.items_at(&[FIELD]));
    secrets.map(|it| name_of(it).into()).collect()
}

/// An image that the pod only names, in a variable or an argument, is not pulled for it and does not count.
fn pulled_images(spec: &Node) -> impl Iterator<Item = &str> {
    let containers = CONTAINER_LISTS
        .iter()
        .flat_map(|list| spec.items_at(&[list]));
    let volumes = spec
        .items_at(&["volumes"])
        .iter()
        .map(|it| it.str_at(&["image", "reference"]));
    containers
        .map(|it| it.str_at(&["image"]))
        .chain(volumes)
        .flatten()
}

fn mirrored_image<'a>(spec: &Node, mirrored: &[&'a ImageDecision]) -> Option<&'a str> {
    let found = pulled_images(spec).find_map(|image| mirrored.iter().find(|it| it.to == image));
    found.map(|decision| decision.to.as_str())
}
