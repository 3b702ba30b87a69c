//! What has been read from the cluster, and what was forbidden. Nothing is asked for twice, and a read that fails
//! leaves no trace, so it can be made again.

use super::api::{Api, ApiServer, ReadError, Reply, Resource};
use crate::config::{CSV, OLM, ORIGINALS};
use crate::object::{Id, Object, Strictness, check_namespace, discovery_object, objects_of};
use crate::trust::CLUSTER_CA;
use crate::yaml::{Keys, Node, Source, read_documents, to_yaml};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub(super) const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");

/// How much of a kind the user may list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Seen {
    /// All that was asked for.
    All,
    OnlyHome,
    Nothing,
}

pub(super) struct Store {
    api: Api,
    /// The namespace of `-n`, or else of the context.
    pub home: String,
    /// Lists are to cover only `home`.
    pub is_narrowed: bool,
    pub objects: Rc<BTreeMap<Id, Object>>,
    pub forbidden: BTreeSet<Id>,
    asked: BTreeSet<Id>,
    /// By the id that has the name `*`.
    lists: BTreeMap<Id, Seen>,
    /// The system namespace's ConfigMaps, once a configuration has been missed. No run is given them.
    neighbours: Option<Rc<BTreeMap<Id, Object>>>,
    /// It grows when a run could give another result than before.
    pub version: usize,
}

pub(super) fn whole_kind(group: &str, kind: &str) -> Id {
    Id::new(group, kind, "", "*")
}

/// Each decides for the whole cluster, so a part of the list is of no use.
pub(super) fn is_setting(id: &Id) -> bool {
    id.group == "config.openshift.io"
        || id.is("operator.openshift.io", "ImageContentSourcePolicy")
        || id.is(OLM, CSV)
}

impl Store {
    pub fn new(server: Box<dyn ApiServer>, home: String) -> Self {
        let (objects, forbidden, asked, lists) = Default::default();
        Self {
            api: Api::new(server),
            home,
            is_narrowed: false,
            objects,
            forbidden,
            asked,
            lists,
            neighbours: None,
            version: 0,
        }
    }

    pub fn of_kind<'a>(
        &'a self,
        group: &'a str,
        kind: &'a str,
    ) -> impl Iterator<Item = (&'a Id, &'a Object)> {
        (self.objects.range(Id::new(group, kind, "", "")..))
            .take_while(move |(id, _)| id.is(group, kind))
    }

    pub fn defers(&self) -> bool {
        self.api.defers()
    }

    /// `None` if it has not been listed.
    pub fn seen(&self, kind: &Id) -> Option<Seen> {
        self.lists.get(kind).copied()
    }

    /// What a decision must not take for absent.
    pub fn unreadable(&self) -> Vec<Id> {
        // Kubernetes keeps the same cluster CA in every namespace, and a run falls back on any copy.
        let has_cluster_ca = self
            .objects
            .contains_key(&Id::config_map(&self.home, CLUSTER_CA));
        let named = (self.forbidden.iter()).filter(|id| !(has_cluster_ca && id.name == CLUSTER_CA));
        let kinds = (self.lists.iter()).filter(|(id, seen)| **seen != Seen::All && is_setting(id));
        named.chain(kinds.map(|(id, _)| id)).cloned().collect()
    }

    /// Reads objects by name. One that should have a namespace and has none is looked for in `home`.
    pub fn fetch<'a>(&mut self, ids: impl IntoIterator<Item = &'a Id>) -> Result<(), ReadError> {
        let mut wanted = BTreeMap::<Id, Resource>::new();
        for id in ids {
            if id.is_discovery() {
                self.discover(id)?;
                continue;
            }
            let Some(resource) = self.api.resource(&id.group, &id.kind)? else {
                continue;
            };
            let id = id.in_namespace(match &*id.namespace {
                _ if !resource.is_namespaced => "",
                "" => &self.home,
                own => own,
            });
            let is_listed =
                self.seen(&whole_kind(&id.group, &id.kind)) == Some(Seen::All) && !self.is_narrowed;
            let is_known = is_listed || self.objects.contains_key(&id);
            if could_exist(&id) && !is_known && !self.asked.contains(&id) {
                wanted.insert(id, resource);
            }
        }
        let wanted = Vec::from_iter(wanted);
        for (reply, (id, _)) in self.api.objects(&wanted)?.into_iter().zip(wanted) {
            self.asked.insert(id.clone());
            match reply {
                Reply::Found(value) => keep(&mut self.objects, value)?,
                Reply::Forbidden => _ = self.forbidden.insert(id),
                Reply::Absent => continue,
            }
            self.version += 1;
        }
        Ok(())
    }

    fn discover(&mut self, id: &Id) -> Result<(), ReadError> {
        if !self.asked.contains(id)
            && let Some(answer) = self.api.document(&id.name)?
        {
            self.version += 1;
            keep(&mut self.objects, discovery_object(&id.name, &answer))?;
        }
        self.asked.insert(id.clone());
        Ok(())
    }

    /// Reads every object of a kind, or as many as the user may see.
    pub fn list(&mut self, group: &str, kind: &str) -> Result<Seen, ReadError> {
        let key = whole_kind(group, kind);
        if let Some(seen) = self.seen(&key) {
            return Ok(seen);
        }
        let count = self.objects.len();
        let seen = match self.api.resource(group, kind)? {
            None => Seen::All,
            Some(resource) => self.list_served(&key, &resource)?,
        };
        if self.objects.len() > count || seen != Seen::All {
            self.version += 1;
        }
        self.lists.insert(key, seen);
        Ok(seen)
    }

    fn list_served(&mut self, kind: &Id, resource: &Resource) -> Result<Seen, ReadError> {
        let is_namespace = kind.is("", "Namespace");
        let has_parts = is_namespace || resource.is_namespaced && !is_setting(kind);
        let selector = kind.is(OLM, CSV).then_some(ORIGINALS);
        let mut list_in = |namespace: &str| {
            (self.api).list(resource, namespace, selector, |item| {
                keep(&mut self.objects, item)
            })
        };
        if !(has_parts && self.is_narrowed) && list_in("")? {
            return Ok(Seen::All);
        }
        let has_home = if is_namespace {
            let id = Id::new("", "Namespace", "", &self.home);
            self.fetch([&id])?;
            !self.forbidden.contains(&id)
        } else {
            has_parts && list_in(&self.home)?
        };
        Ok(match has_home {
            false => Seen::Nothing,
            true if self.is_narrowed => Seen::All,
            true => Seen::OnlyHome,
        })
    }

    /// A user who may not list every ClusterServiceVersion may still read OLM's copies in their own namespace.
    pub fn list_packages(&mut self, system_namespace: &str) -> Result<(), ReadError> {
        let copies = whole_kind(OLM, CSV).in_namespace(system_namespace);
        if self.list(OLM, CSV)? == Seen::All || self.asked.contains(&copies) {
            return Ok(());
        }
        let Some(resource) = self.api.resource(OLM, CSV)? else {
            return Ok(());
        };
        let namespaces = BTreeSet::from([self.home.as_str(), system_namespace]);
        for namespace in namespaces
            .into_iter()
            .filter(|it| check_namespace(it).is_none())
        {
            (self.api).list(&resource, namespace, None, |it| keep(&mut self.objects, it))?;
        }
        self.version += 1;
        self.asked.insert(copies);
        Ok(())
    }

    /// Lists a namespace's ConfigMaps once, if the user may, without the large ones that hold revisions.
    pub fn config_maps_in(
        &mut self,
        namespace: &str,
    ) -> Result<Rc<BTreeMap<Id, Object>>, ReadError> {
        if let Some(listed) = &self.neighbours {
            return Ok(listed.clone());
        }
        let mut listed = Rc::default();
        if let Some(resource) = self.api.resource("", "ConfigMap")? {
            let selector = Some("!fitout.dev/revisions,!fitout.dev/policy");
            (self.api).list(&resource, namespace, selector, |it| keep(&mut listed, it))?;
        }
        Ok(self.neighbours.insert(listed).clone())
    }

    /// Runs read only a kind's scope from its CRD. Discovery tells that to everyone, and CRDs are large.
    pub fn learn_scope(&mut self, group: &str, kind: &str) -> Result<(), ReadError> {
        let id = Id::new(
            CRD.0,
            CRD.1,
            "",
            &format!("{}.{group}", kind.to_lowercase()),
        );
        let Some(resource) = self.api.resource(group, kind)? else {
            return Ok(());
        };
        if !self.asked.insert(id.clone()) {
            return Ok(());
        }
        let scope = if resource.is_namespaced {
            "Namespaced"
        } else {
            "Cluster"
        };
        let definition = json!({
            "apiVersion": format!("{}/v1", CRD.0),
            "kind": CRD.1,
            "metadata": {"name": &*id.name},
            "spec": {"group": group, "names": {"kind": kind}, "scope": scope},
        });
        self.version += 1;
        keep(&mut self.objects, definition)
    }
}

/// The server refuses these names, and in a path they would lead elsewhere.
fn could_exist(id: &Id) -> bool {
    !matches!(&*id.name, "" | "." | ".." | "*")
        && !id.name.contains(['/', '%'])
        && (id.namespace.is_empty() || check_namespace(&id.namespace).is_none())
}

/// Each object is a text of its own that is named after it, so that no size of cluster meets the limits of one file.
fn keep(objects: &mut Rc<BTreeMap<Id, Object>>, mut value: Value) -> Result<(), ReadError> {
    for (parent, key) in [
        ("/metadata", "managedFields"),
        ("/metadata/annotations", LAST_APPLIED),
    ] {
        if let Some(fields) = value.pointer_mut(parent).and_then(Value::as_object_mut) {
            fields.remove(key);
        }
    }
    let unlocated = Object::generated(Node::from(&value));
    let (id, mut faults, mut read) = (unlocated.id(), Vec::new(), Vec::new());
    let source = Source::new(&id.label(), &to_yaml(&unlocated.root));
    for document in read_documents(&source, Keys::AsKubectl, &mut faults) {
        objects_of(document, Strictness::Context, &mut read, &mut faults);
    }
    let object = read.pop().filter(|it| it.id() == id);
    let object = object
        .ok_or_else(|| ReadError(format!("the cluster's {} is no valid object", id.label())))?;
    Rc::make_mut(objects).insert(id, object);
    Ok(())
}
