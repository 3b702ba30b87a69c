//! Kubernetes objects: identity, scope, where pod specs live, what they need, and image references.

mod applied;
mod companions;
mod context;
mod discovery;
mod field_path;
mod generated;
mod helm_hook;
mod hooks;
mod id;
mod keep;
mod names;
mod needs;
mod neighbours;
pub(crate) mod placeholder;
mod pod_annotations;
mod pod_editor;
mod pods;
mod read;
mod reference;
#[cfg(feature = "cli")]
mod resources;
mod scope;
mod triggers;
mod variables;

pub(crate) use applied::{MANAGED_LABEL, OWNER, prepare_to_apply};
pub(crate) use companions::{
    BUNDLE_HASH, BUNDLE_SUFFIX, Companion, Companions, PURPOSE, drop_replaced_companions,
    is_companion, used_companions,
};
pub(crate) use context::{Context, Lookup};
pub(crate) use discovery::{DISCOVERY, discovery_object};
pub(crate) use field_path::{FieldPath, KindPath, Segment};
pub(crate) use helm_hook::{HelmHook, Moment};
pub(crate) use hooks::is_post_rendered;
pub(crate) use id::Id;
pub(crate) use keep::{KEEP, is_keep_marker};
pub(crate) use names::{check_name, check_namespace, digest, is_label_key};
pub(crate) use needs::{needs, needs_of_pods};
pub(crate) use neighbours::{Neighbours, Setting, Supplier, account_of};
pub(crate) use pod_annotations::{find_opt_out, pod_annotation};
pub(crate) use pod_editor::{PodEditor, TEMPLATE_CONTAINER_LISTS, mentions, name_of};
pub(crate) use pods::CONTAINER_LISTS;
pub(crate) use read::{Strictness, objects_of};
pub(crate) use reference::{Reference, looks_like_host};
#[cfg(feature = "cli")]
pub(crate) use resources::Resources;
pub(crate) use scope::{Scope, Scopes};
pub(crate) use triggers::ImageTrigger;
pub(crate) use variables::{
    EMPTY_SOURCE, RENAMED, drop_shadowed, empty_source, is_own_reference, restore_renamed,
    source_of,
};

use crate::yaml::{self, Document, Located, Node};
use std::borrow::Cow;
use std::rc::Rc;

pub(crate) const DEFAULT_NAMESPACE: &str = "default";

/// An object, and the text that it was read from. A copy is cheap, and `root` may be changed freely.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub root: Node,
    /// Absent when Fitout made the object.
    pub document: Option<Rc<Document>>,
}

impl Object {
    pub fn generated(root: Node) -> Self {
        Self {
            root,
            document: None,
        }
    }

    pub fn api_version(&self) -> &str {
        self.root.str_at(&["apiVersion"]).unwrap_or_default()
    }

    pub fn group(&self) -> &str {
        group_of(&self.root)
    }

    pub fn kind(&self) -> &str {
        self.root.str_at(&["kind"]).unwrap_or_default()
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// Empty when it has only a `generateName`.
    pub fn name(&self) -> &str {
        self.root.str_at(&["metadata", "name"]).unwrap_or_default()
    }

    /// Empty when it has none.
    pub fn namespace(&self) -> &str {
        self.root
            .str_at(&["metadata", "namespace"])
            .unwrap_or_default()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.root.str_at(&["metadata", "annotations", key])
    }

    pub fn id(&self) -> Id {
        self.id_in(self.namespace())
    }

    /// The id that it would have in another namespace.
    pub fn id_in(&self, namespace: &str) -> Id {
        let generated = || {
            self.root
                .str_at(&["metadata", "generateName"])
                .unwrap_or_default()
        };
        let name = Some(self.name())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(generated);
        Id::new(self.group(), self.kind(), namespace, name)
    }

    pub fn located(&self) -> Located {
        self.locate(&self.root)
    }

    /// Where one of its nodes is written. A node that Fitout added is located at the object.
    pub fn locate(&self, node: &Node) -> Located {
        self.document
            .as_ref()
            .map(|document| document.located())
            .unwrap_or_default()
            .of(node)
    }

    /// Its text: the original, changed only where `root` was.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.document {
            Some(document) => document.text_for(&self.root),
            None => yaml::to_yaml(&self.root).into(),
        }
    }
}

fn group_of(root: &Node) -> &str {
    let version = root.str_at(&["apiVersion"]).unwrap_or_default();
    let slash = version.bytes().position(|byte| byte == b'/');
    version.get(..slash.unwrap_or_default()).unwrap_or_default()
}
