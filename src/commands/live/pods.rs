//! The cluster's pods, as manifests that hold only their images.

use super::needs::system_namespace;
use super::store::whole_kind;
use super::{Cluster, ReadError};
use crate::config::read_configuration;
use crate::image::KnownMirrors;
use crate::input::{Inputs, configuration_of};
use crate::model::{File, GROUP, Live, POD_POLICY, Request, Subjects};
use crate::object::{CONTAINER_LISTS, Id, Object};
use crate::policy::{WORKLOAD_KINDS, pod_of, workload_of};
use crate::yaml::{Node, Stream, to_yaml};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};

impl Cluster {
    /// `with_idle` adds the pod that each workload without one would make, as a CronJob does tonight.
    pub(super) fn running(
        &mut self,
        request: &Request,
        with_idle: bool,
    ) -> Result<Request, ReadError> {
        // Nothing is edited here, so the system namespace is one like any other.
        self.store.is_narrowed = request.options.namespace.is_some();
        let workload_kinds = if with_idle {
            WORKLOAD_KINDS.as_slice()
        } else {
            &[]
        };
        let mut kinds = BTreeSet::from([whole_kind("", "Pod")]);
        kinds.extend(
            workload_kinds
                .iter()
                .map(|(group, _, kind)| whole_kind(group, kind)),
        );
        for id in &kinds {
            self.store.list(&id.group, &id.kind)?;
        }
        let pods = self.store.of_kind("", "Pod");
        let mut pods =
            Vec::from_iter(pods.filter_map(|(id, it)| Some((workload_of(it, id)?, it.clone()))));
        let busy: HashSet<Id> = pods.iter().map(|(workload, _)| workload.clone()).collect();
        for (group, _, kind) in workload_kinds {
            let idle = self
                .store
                .of_kind(group, kind)
                .filter(|(id, _)| !busy.contains(id));
            pods.extend(idle.filter_map(|(id, it)| Some((id.clone(), pod_of(it, id)?))));
        }
        let (mut seen, mut text) = (HashSet::new(), Stream::default());
        for (workload, pod) in &pods {
            let images = images_of(pod);
            if seen.insert((workload, images.to_string())) {
                text.push(&to_yaml(&Node::from(&manifest(
                    workload,
                    images,
                    seen.len(),
                ))));
            }
        }
        let mut request = request.clone();
        request.files = vec![File::new("the cluster's pods", text.finish())];
        (request.options.namespace, request.options.plain) = (None, true);
        request.live = Some(Live {
            namespace: self.store.home.clone(),
            diagnostics: self.gaps_in_lists(&kinds),
            ..Live::default()
        });
        Ok(request)
    }

    /// Those of each PodPolicy and Blueprint, as far as the user may read them. A search warns of a name that is similar.
    pub(super) fn mirrors(&mut self, request: &Request) -> Result<Vec<KnownMirrors>, ReadError> {
        let mut ids = BTreeSet::new();
        for kind in [POD_POLICY, "Blueprint"] {
            self.store.list(GROUP, kind)?;
            let owners = self.store.of_kind(GROUP, kind);
            let names = owners.map(|(_, owner)| configuration_of(owner));
            ids.extend(names.map(|name| Id::config_map(system_namespace(request), &name)));
        }
        self.store.fetch(&ids)?;
        let (options, no_flags) = (&request.options, BTreeSet::new());
        let context = Inputs::read(&self.attach(request, &Subjects::Manifests)).context;
        let read = |id| {
            let configuration =
                read_configuration(id, &no_flags, &context, options, &mut Vec::new());
            KnownMirrors::read(&configuration, &context, options)
        };
        Ok(ids.iter().map(read).collect())
    }
}

/// The parts of a pod's spec and status that say what it runs.
fn images_of(pod: &Object) -> Value {
    let only = |keys: &[&str], fields: &[&str]| {
        let items = pod
            .root
            .items_at(keys)
            .iter()
            .filter(|it| it.get("image").is_some());
        let trim = |item: &Node| {
            Value::from_iter(
                fields
                    .iter()
                    .filter_map(|key| Some((*key, item.get(key)?.to_json()))),
            )
        };
        Vec::from_iter(items.map(trim))
    };
    let section = |name, lists: &[&str], fields| {
        let lists = lists
            .iter()
            .map(|list| (*list, only(&[name, list], fields)));
        Value::from_iter(lists.filter(|(_, items)| !items.is_empty()))
    };
    let lists = [CONTAINER_LISTS.as_slice(), &["volumes"]].concat();
    let statuses = [
        "initContainerStatuses",
        "containerStatuses",
        "ephemeralContainerStatuses",
    ];
    json!({
        "spec": section("spec", &lists, &["name", "image"]),
        "status": section("status", &statuses, &["name", "image", "imageID"]),
    })
}

/// A pod that stands for all those of `workload` with these images. `number` keeps its name apart.
fn manifest(workload: &Id, mut images: Value, number: usize) -> Value {
    let owner = json!({
        "apiVersion": format!("{}/v1", workload.group).trim_start_matches('/'),
        "kind": &*workload.kind,
        "name": &*workload.name,
        "controller": true,
    });
    let name = format!("pod-{number}");
    let metadata = json!({"name": name, "namespace": &*workload.namespace, "uid": name, "ownerReferences": [owner]});
    for (key, value) in [
        ("apiVersion", json!("v1")),
        ("kind", json!("Pod")),
        ("metadata", metadata),
    ] {
        crate::yaml::set_json(&mut images, &[key], value);
    }
    images
}
