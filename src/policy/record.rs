//! What a fitted pod says of itself, in its annotations.

use super::blanks::{Blanks, restore_blanks};
use crate::fit::Variables;
use crate::model::clients::JAVA;
use crate::model::{Cause, ImageDecision, ImagePlace, Labels};
use crate::object::{
    Object, Reference, TEMPLATE_CONTAINER_LISTS, digest, name_of, restore_renamed, source_of,
};
use crate::proxy::{JAVA_OVERFLOW, own_java_options};
use crate::trust::PodBundle;
use crate::yaml::Node;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// On a pod, each of these two is a list with commas, in the order of the policies' names.
pub(crate) const POLICY: &str = "fitout.dev/policy";
pub(crate) const REVISION: &str = "fitout.dev/revision";
const FITTED: &str = "fitout.dev/fitted";
/// On a workload: `true` if a restart may take it down, and `false` if it is never restarted.
pub(super) const RESTART: &str = "fitout.dev/restart";
/// A label or an annotation.
pub(crate) const SKIP: &str = "fitout.dev/skip";

/// What was done to a pod. Later releases must read it too, as pods outlive them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record {
    /// The original image and the new one, by container, or by `volumes/NAME`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub images: BTreeMap<String, [String; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pull_secrets: Vec<String>,
    /// The name of its ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<String>,
    /// A hash of the containers that mount the bundle, and of the variables that point at it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mounts: Option<String>,
    /// A hash of its settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub proxy_variables: Variables,
    /// Hashes of those variables as they were set. One that has another value now is the container's own.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub proxy_values: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub blanks: Blanks,
    /// The names of the Secret and the `envFrom` sources that it was given.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<String>,
    /// By policy, if several have fitted it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shares: BTreeMap<String, Share>,
    /// It lacks something that its revision gives.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// What one of the policies has given the pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Share {
    /// A hash of its rules for each image that it has changed, by the keys of [`Record::images`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub images: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pull_secrets: Vec<String>,
}

impl Record {
    pub fn of(pod: &Object) -> Option<Self> {
        serde_json::from_str(pod.annotation(FITTED)?).ok()
    }

    /// `revisions` has the name of each policy, and the id of its revision.
    pub(super) fn write(&self, pod: &mut Object, revisions: &[[&str; 2]]) {
        if let Some(annotations) = pod.root.ensure(&["metadata", "annotations"]) {
            let (policies, ids): (Vec<_>, Vec<_>) =
                revisions.iter().map(|[name, id]| (*name, *id)).unzip();
            annotations.set(POLICY, Node::string(policies.join(",")));
            annotations.set(REVISION, Node::string(ids.join(",")));
        }
        self.rewrite(pod);
    }

    pub(super) fn rewrite(&self, pod: &mut Object) {
        if let Some(annotations) = pod.root.ensure(&["metadata", "annotations"]) {
            annotations.set(
                FITTED,
                Node::string(serde_json::to_string(self).unwrap_or_default()),
            );
        }
    }

    pub(super) fn note_proxy_values(&mut self, pod: &Object) {
        for container in pod.containers() {
            let names = self
                .proxy_variables
                .get(name_of(container))
                .into_iter()
                .flat_map(BTreeMap::keys);
            let variables = container.items_at(&["env"]);
            let set = names.filter_map(|name| variables.iter().rfind(|it| name_of(it) == name));
            self.proxy_values.extend(set.map(hash_of));
        }
    }

    pub fn differences(&self, other: &Self) -> Vec<Cause> {
        let causes = [
            (Cause::Image, self.images != other.images),
            (
                Cause::CaBundle,
                (&self.bundle, &self.mounts) != (&other.bundle, &other.mounts),
            ),
            (
                Cause::Proxy,
                self.proxy != other.proxy || !self.proxy_settings().eq(other.proxy_settings()),
            ),
            (Cause::PullSecrets, self.pull_secrets != other.pull_secrets),
        ];
        causes
            .into_iter()
            .filter_map(|(cause, differs)| differs.then_some(cause))
            .collect()
    }

    /// Java's variables are left out. Later webhooks add to them, and the Services decide whether there is a second.
    pub(super) fn proxy_settings(
        &self,
    ) -> impl Iterator<Item = (&String, (&String, &Option<String>))> {
        let variables = self
            .proxy_variables
            .iter()
            .flat_map(|(container, it)| it.iter().map(move |it| (container, it)));
        variables.filter(|(_, (name, _))| ![JAVA, JAVA_OVERFLOW].contains(&name.as_str()))
    }

    /// Makes the pod what it was. An image that someone has replaced since is its new original.
    pub fn undo(&self, pod: &mut Object) -> Option<()> {
        let fitted = (!self.blanks.is_empty()).then(|| pod.clone());
        if self.bundle.is_some() {
            PodBundle::unmount(pod);
        }
        let spec = pod.root.get_mut("spec")?;
        let restore = |holder: &mut Node, field, key: &str| match self.images.get(key) {
            // Whoever creates the pod can write its record.
            Some([from, to])
                if holder.str_at(&[field]) == Some(to) && from.parse::<Reference>().is_ok() =>
            {
                holder.set(field, Node::string(from))
            }
            _ => {}
        };
        for list in TEMPLATE_CONTAINER_LISTS {
            for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
                let name = name_of(container).to_owned();
                restore(container, "image", &name);
                self.proxy_variables.get(&name).inspect(|variables| {
                    restore_variables(container, variables, &self.proxy_values)
                });
                restore_renamed(container);
                let before =
                    (fitted.iter().flat_map(Object::containers)).find(|it| name_of(it) == name);
                if let Some((before, names)) = before.zip(self.blanks.get(&name)) {
                    restore_blanks(container, before, names);
                }
                let mut sources = container.items_at(&["envFrom"]).to_vec();
                sources.retain(|entry| !self.sources.contains(source_of(entry).1));
                set_list(container, "envFrom", sources);
            }
        }
        for volume in spec
            .get_mut("volumes")
            .map(Node::items_mut)
            .unwrap_or_default()
        {
            let key = format!("volumes/{}", name_of(volume));
            volume
                .get_mut("image")
                .into_iter()
                .for_each(|image| restore(image, "reference", &key));
        }
        let mut secrets = spec.items_at(&["imagePullSecrets"]).to_vec();
        secrets.retain(|secret| {
            !self
                .pull_secrets
                .iter()
                .any(|added| added == name_of(secret))
        });
        set_list(spec, "imagePullSecrets", secrets);
        Some(())
    }
}

/// In [`Record::images`].
pub(super) fn image_key(image: &ImageDecision) -> String {
    match image.place {
        ImagePlace::Volume => format!("volumes/{}", image.container),
        _ => image.container.clone(),
    }
}

/// The revision of the policy that the pod was admitted under.
pub(crate) fn revision_of<'a>(pod: &'a Object, policy: &str) -> Option<&'a str> {
    let position = pod
        .annotation(POLICY)?
        .split(',')
        .position(|it| it == policy)?;
    pod.annotation(REVISION)?.split(',').nth(position)
}

pub(crate) fn labels_of(object: &Object) -> Labels {
    let entries = object.root.entries_at(&["metadata", "labels"]).iter();
    entries
        .map(|entry| {
            (
                entry.key.to_string(),
                entry.value.text().unwrap_or_default().to_owned(),
            )
        })
        .collect()
}

fn hash_of(variable: &Node) -> String {
    let value = variable.str_at(&["value"]);
    let text = value.or(variable.str_at(&["valueFrom", "secretKeyRef", "name"]));
    digest(text.unwrap_or_default()).chars().take(6).collect()
}

/// `given` are the [`Record::proxy_values`], which a pod from an earlier release lacks.
fn restore_variables(
    container: &mut Node,
    variables: &BTreeMap<String, Option<String>>,
    given: &BTreeSet<String>,
) {
    let own = |variable: &Node| {
        let (name, text) = (
            name_of(variable),
            variable.str_at(&["value"]).unwrap_or_default(),
        );
        // Of several with one name, the last counts.
        let last = container
            .items_at(&["env"])
            .iter()
            .rfind(|it| name_of(it) == name);
        let Some(before) = variables
            .get(name)
            .filter(|_| last.is_some_and(|it| std::ptr::eq(it, variable)))
        else {
            return Some(variable.clone());
        };
        let is_edited = !given.is_empty() && !given.contains(&hash_of(variable));
        if is_edited && ![JAVA, JAVA_OVERFLOW].contains(&name) {
            return Some(variable.clone());
        }
        // A later webhook may have added an agent to Java's options.
        let value = own_java_options(name, text).or_else(|| before.clone())?;
        Some(Node::map([
            ("name", Node::string(name)),
            ("value", Node::string(value)),
        ]))
    };
    let restored = container
        .items_at(&["env"])
        .iter()
        .filter_map(own)
        .collect();
    set_list(container, "env", restored);
}

fn set_list(parent: &mut Node, key: &str, items: Vec<Node>) {
    if items.is_empty() {
        parent.remove(key)
    } else {
        parent.set(key, Node::list(items))
    }
}
