//! The ConfigMaps that hold the bundle: one in each namespace, and copies for hooks.

use super::hooks::{HookGroup, early_wave, late_namespace};
use super::names::{BUNDLE_KEY, HASH_ANNOTATION, TRUSTSTORE_KEY};
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::object::{Id, Object, check_name};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

/// Client-side apply copies the object, as JSON, into annotations that may hold this much.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// About ten certificates short of that.
const APPLY_WARNING_BYTES: usize = 240 << 10;

/// One ConfigMap to write.
struct Wanted {
    id: Id,
    hooks: Option<HookGroup>,
    /// The positions of the objects that refer to it.
    users: Vec<usize>,
}

pub(super) struct ConfigMaps<'a> {
    inputs: &'a TrustInputs<'a>,
    name: String,
    /// The name for workloads that state no namespace.
    name_in_release: String,
    copies_for_hooks: bool,
    wanted: Vec<Wanted>,
}

impl<'a> ConfigMaps<'a> {
    /// `workloads` are those that are to get the bundle.
    pub fn new(inputs: &'a TrustInputs<'a>, workloads: &[&Object]) -> Self {
        let name = inputs.config_map_name();
        // Helm puts an object with no namespace in the release's, and does not tell a post-renderer which that is. If
        // another workload names it, two ConfigMaps of one name would meet there and fail the install.
        let may_collide = workloads
            .iter()
            .any(|workload| !workload.namespace().is_empty())
            && workloads
                .iter()
                .any(|workload| workload.namespace().is_empty() && is_from_helm(workload));
        let name_in_release = if may_collide {
            format!("{name}-release")
        } else {
            name.clone()
        };
        let copies_for_hooks = !has_installed_hook_without_copy(inputs, workloads);
        Self {
            inputs,
            name,
            name_in_release,
            copies_for_hooks,
            wanted: Vec::new(),
        }
    }

    /// The ConfigMap that a workload is to mount, and its hooks if it is a copy.
    pub fn choose(&self, workload: &Object) -> (String, Option<HookGroup>) {
        let hooks = if self.copies_for_hooks {
            HookGroup::of(workload)
        } else {
            None
        };
        (
            [
                self.ordinary_name(workload),
                &hooks.map(HookGroup::suffix).unwrap_or_default(),
            ]
            .concat(),
            hooks,
        )
    }

    pub fn ordinary_name(&self, user: &Object) -> &str {
        if user.namespace().is_empty() {
            &self.name_in_release
        } else {
            &self.name
        }
    }

    pub fn add_user(&mut self, position: usize, id: Id, hooks: Option<HookGroup>) {
        match self.wanted.iter_mut().find(|wanted| wanted.id == id) {
            Some(wanted) => wanted.users.push(position),
            None => self.wanted.push(Wanted {
                id,
                hooks,
                users: vec![position],
            }),
        }
    }

    /// Puts each ConfigMap ahead of its first user, so that it is applied before they restart. Returns the id of the
    /// ordinary one, in the Operand's namespace if it is there.
    pub fn write(
        mut self,
        bundle: &Bundle,
        mut with_truststore: bool,
        objects: &mut Vec<Object>,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Id> {
        if self.wanted.is_empty() {
            self.add_user(
                objects.len(),
                Id::config_map(self.inputs.namespace(), &self.name),
                None,
            );
        }
        // Containers of an earlier render still point at its truststore.
        with_truststore |= (objects.iter()).any(|it| {
            it.name().starts_with(&self.name)
                && it.root.at(&["binaryData", TRUSTSTORE_KEY]).is_some()
        });
        let size_fault = bundle
            .over_limit(with_truststore)
            .or_else(|| apply_warning(bundle, with_truststore));
        faults.extend(size_fault.map(|fault| fault.at(&self.inputs.located())));

        faults.extend(
            self.wanted
                .iter()
                .filter_map(|wanted| wanted.check_namespace(objects)),
        );

        // From the last to the first, so that the positions of those still to come stay true.
        let annotated: Vec<_> = self
            .wanted
            .iter()
            .rev()
            .map(|wanted| (wanted, wanted.annotations(objects)))
            .collect();
        for (Wanted { id, users, .. }, annotations) in annotated {
            faults.extend(check_name(&id.name).map(|fault| fault.at(&self.inputs.located())));
            match objects
                .iter_mut()
                .find(|object| object.name() == id.name && object.id() == *id)
            {
                Some(earlier) if earlier.annotation(HASH_ANNOTATION).is_some() => {
                    fill(&mut earlier.root, bundle, with_truststore, annotations)
                }
                Some(other) => faults.push(name_taken(other)),
                None => {
                    let mut root = skeleton(id, self.inputs);
                    fill(&mut root, bundle, with_truststore, annotations);
                    objects.insert(
                        users.first().copied().unwrap_or_default(),
                        Object::generated(root),
                    );
                }
            }
        }
        let namespace = self.inputs.namespace();
        self.wanted
            .into_iter()
            .min_by_key(|it| (it.hooks.is_some(), it.id.namespace != namespace))
            .map(|it| it.id)
    }
}

impl Wanted {
    fn users<'o>(&self, objects: &'o [Object]) -> Vec<&'o Object> {
        self.users
            .iter()
            .filter_map(|position| objects.get(*position))
            .collect()
    }

    fn check_namespace(&self, objects: &[Object]) -> Option<Diagnostic> {
        self.hooks?;
        let namespace = objects
            .iter()
            .find(|it| it.is("", "Namespace") && it.name() == self.id.namespace)?;
        late_namespace(namespace, &self.users(objects))
    }

    fn annotations(&self, objects: &[Object]) -> Vec<(&'static str, String)> {
        let users = self.users(objects);
        match self.hooks {
            Some(group) => group.annotations(&users),
            None => Vec::from_iter(early_wave(&users)),
        }
    }
}

/// Helm 4 marks what it sends to a post-renderer with an annotation, and Helm 3 with a comment.
fn is_from_helm(workload: &Object) -> bool {
    workload
        .annotation("postrenderer.helm.sh/postrender-filename")
        .is_some()
        || workload
            .text()
            .lines()
            .any(|line| line.starts_with("# Source: "))
}

/// The controller applies a hook like any other object. A Job that it installed with the ordinary ConfigMap works, and
/// its template cannot be changed.
fn has_installed_hook_without_copy(inputs: &TrustInputs<'_>, workloads: &[&Object]) -> bool {
    let is_installed = |id: Id| inputs.operand.installed.objects.contains(&id.to_string());
    let lacks_copy = |workload: &Object, group: HookGroup| {
        let config_map = |suffix: &str| {
            Id::config_map(workload.namespace(), &(inputs.config_map_name() + suffix))
        };
        is_installed(workload.id())
            && is_installed(config_map(""))
            && !is_installed(config_map(&group.suffix()))
    };
    !inputs.blueprint.is_implicit
        && workloads
            .iter()
            .any(|it| HookGroup::of(it).is_some_and(|group| lacks_copy(it, group)))
}

fn name_taken(other: &Object) -> Diagnostic {
    let message = format!(
        "the manifests have a {} of their own, and the CA bundle needs that name",
        other.id().label()
    );
    let fault = Diagnostic::error(Code::CaConfigMapTaken, message);
    fault.fix(Fix::RenameBundle).at(&other.located().location())
}

fn skeleton(id: &Id, inputs: &TrustInputs<'_>) -> Node {
    let mut metadata = Node::map([("name", Node::string(id.name.clone()))]);
    if !id.namespace.is_empty() {
        metadata.set("namespace", Node::string(id.namespace.clone()));
    }
    let labels = &inputs.blueprint.spec.trust.labels;
    if !labels.is_empty() {
        let filled = labels.iter().map(|(key, value)| {
            (
                key,
                Node::string(value.replace("${fitout.name}", &inputs.operand.name)),
            )
        });
        metadata.set("labels", Node::map(filled));
    }
    Node::map([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string("ConfigMap")),
        ("metadata", metadata),
    ])
}

fn fill(root: &mut Node, bundle: &Bundle, with_truststore: bool, ordering: Vec<(&str, String)>) {
    if let Some(annotations) = root.ensure(&["metadata", "annotations"]) {
        annotations.set(HASH_ANNOTATION, Node::string(&bundle.sha256));
        ordering
            .into_iter()
            .for_each(|(key, value)| annotations.set(key, Node::string(value)));
    }
    root.set("data", Node::map([(BUNDLE_KEY, bundle.pem_node())]));
    if with_truststore {
        root.set(
            "binaryData",
            Node::map([(TRUSTSTORE_KEY, bundle.truststore_node())]),
        );
    }
}

fn apply_warning(bundle: &Bundle, with_truststore: bool) -> Option<Diagnostic> {
    let truststore = if with_truststore {
        bundle.truststore().len().div_ceil(3) * 4
    } else {
        0
    };
    let bytes =
        bundle.pem.len() + memchr::memchr_iter(b'\n', bundle.pem.as_bytes()).count() + truststore;
    (bytes >= APPLY_WARNING_BYTES).then(|| {
        let message =
            format!("the CA bundle takes {bytes} bytes, and client-side apply fails at {MAX_ANNOTATION_BYTES}");
        Diagnostic::warning(Code::CaBundleLarge, message)
            .help("apply with `kubectl apply --server-side`, as the controller does")
    })
}
