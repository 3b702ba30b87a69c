//! The objects that a plan looks up, from the store if it has them and else from the API server.

pub(super) mod discovery;
mod olm;
mod stored;

pub(super) use olm::{check_package_is_watched, package_watches};

use super::api::{ApiObject, Failure, Reply, escape_for_yaml};
use super::memory::Text;
use super::protocol::{ApiCall, Verb, WatchState};
use super::runtime::Runtime;
use super::store::{Found, Store, Trimmed};
use super::watch::Kind;
use crate::config::{CSV, DECIDING_PHASES, OLM};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{File, GROUP};
use crate::object::{DISCOVERY, Id, check_name, digest};
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::rc::Rc;

pub(super) const CONFIG_MAP: Kind = ("", "v1", "ConfigMap");
pub(super) const SECRET: Kind = ("", "v1", "Secret");
pub(super) const SERVICE_ACCOUNT: Kind = ("", "v1", "ServiceAccount");
pub(super) const CLUSTER_SERVICE_VERSION: Kind = (OLM, "v1alpha1", CSV);
const OPENSHIFT: &str = "config.openshift.io";

/// Each kind, with the parts that a plan may depend on. Pacing knows a change by those. Those of the core group and discovery
/// documents are read by name, and the others all together.
pub(super) const INPUT_KINDS: [(Kind, &[&str]); 12] = [
    (DISCOVERY, &["/answer"]),
    (CONFIG_MAP, &["/data", "/binaryData"]),
    // With the UID, a hash in status says nothing of the password.
    (SECRET, &["/data", "/metadata/uid"]),
    (SERVICE_ACCOUNT, &["/imagePullSecrets"]),
    (
        CLUSTER_SERVICE_VERSION,
        &[
            "/metadata/name",
            "/metadata/labels/olm.copiedFrom",
            "/metadata/annotations/olm.targetNamespaces",
            "/spec/version",
            "/spec/replaces",
            "/status/phase",
        ],
    ),
    (
        (OPENSHIFT, "v1", "ClusterVersion"),
        &["/spec", "/status/desired", "/status/capabilities"],
    ),
    ((OPENSHIFT, "v1", "FeatureGate"), &["/spec", "/status"]),
    ((OPENSHIFT, "v1", "Infrastructure"), &["/spec", "/status"]),
    ((OPENSHIFT, "v1", "Proxy"), &["/spec", "/status"]),
    ((OPENSHIFT, "v1", "ImageDigestMirrorSet"), &["/spec"]),
    ((OPENSHIFT, "v1", "ImageTagMirrorSet"), &["/spec"]),
    (
        (
            "operator.openshift.io",
            "v1alpha1",
            "ImageContentSourcePolicy",
        ),
        &["/spec"],
    ),
];

fn row_of(id: &Id) -> Option<(Kind<'static>, &'static [&'static str])> {
    INPUT_KINDS
        .into_iter()
        .find(|((group, _, kind), _)| id.is(group, kind))
}

pub(super) fn version_of(id: &Id) -> &'static str {
    row_of(id).map_or("", |((_, version, _), _)| version)
}

/// What must be loaded to answer one of a plan's look-ups, if anything. The name `*` stands for a whole kind.
///
/// A kind that is not listed is an error. The plan has taken the object for absent, and may be wrong.
pub(super) fn input_for(lookup: &Id) -> Result<Option<Id>, Box<Diagnostic>> {
    match (&*lookup.group, &*lookup.kind) {
        // No object can have an invalid name, so that one really is absent.
        ("", "ConfigMap" | "Secret" | "ServiceAccount") => {
            Ok(check_name(&lookup.name).is_none().then(|| lookup.clone()))
        }
        // A plan is given the first two. It reads a CRD for a kind's scope, which the server tells a pass, and a claim
        // only to warn that a rollout may stall.
        (GROUP, "Operand" | "Blueprint")
        | ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("", "PersistentVolumeClaim") => Ok(None),
        _ if lookup.is_discovery() => Ok(Some(lookup.clone())),
        (group, kind) if row_of(lookup).is_some() => Ok(Some(Id::new(group, kind, "", "*"))),
        _ => {
            let message = format!(
                "the plan depends on {}, and the controller cannot read that kind",
                lookup.label()
            );
            let help =
                "remove the setting that reads it; if there is none, this is a bug in Fitout";
            Err(Diagnostic::error(Code::ObjectUnreadable, message)
                .help(help)
                .into())
        }
    }
}

/// A hash of the parts of an object that a plan may depend on.
pub(super) fn facts_of(id: &Id, object: &Value) -> String {
    let pointers = row_of(id).into_iter().flat_map(|(_, pointers)| pointers);
    // Each of OLM's retries would be a new revision, and a write to every Operand.
    let fact = |at: &&str| match object.pointer(at) {
        Some(phase) if id.is(OLM, CSV) && *at == "/status/phase" => DECIDING_PHASES
            .iter()
            .any(|it| phase == it)
            .then_some(phase),
        other => other,
    };
    digest(&serde_json::to_string(&Vec::from_iter(pointers.map(fact))).unwrap_or_default())
}

pub(super) struct Input {
    pub version: String,
    /// Empty until something needs it.
    content: OnceCell<Rc<Content>>,
}

pub(super) struct Content {
    pub facts: String,
    /// Long enough that no tenant can make its ConfigMap stand in for another's.
    hash: String,
    /// The hash that it has as a configuration.
    hash_without_pace: OnceCell<String>,
    pub metadata: String,
    /// The other fields. A platform's CA bundle is the same in every namespace, and is kept once.
    rest: Rc<Text>,
}

impl Trimmed for Input {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let is_shared = id.namespace.is_empty() || id.namespace == store.system_namespace;
        let has_operand = || {
            store
                .beside(&Id::new(GROUP, "Operand", &id.namespace, ""))
                .next()
                .is_some()
        };
        let input = Self {
            version: object.metadata.resource_version.clone(),
            content: OnceCell::new(),
        };
        if object.is_whole && (is_shared || has_operand() && store.memory.has_room()) {
            input
                .content
                .get_or_init(|| Content::read(id, object, store).into());
        }
        Some(input)
    }
}

impl Input {
    pub fn content(&self) -> Option<Rc<Content>> {
        self.content.get().cloned()
    }
}

impl Content {
    pub fn read(id: &Id, object: &ApiObject, store: &Store) -> Self {
        let mut metadata = json!({"name": &*id.name, "namespace": &*id.namespace, "labels": object.metadata.labels});
        if id.kind == "Secret" {
            crate::yaml::set_json(&mut metadata, &["uid"], json!(object.metadata.uid));
        } else if id.kind != "ConfigMap" {
            crate::yaml::set_json(
                &mut metadata,
                &["annotations"],
                json!(object.metadata.annotations),
            );
        }
        let facts = facts_of(id, object);
        let rest = || {
            let mut fields = object.fields();
            fields.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
            store.memory.text(escape_for_yaml(
                &serde_json::to_string(&fields).unwrap_or_default(),
            ))
        };
        let (hash, rest) = match &*id.kind {
            "ConfigMap" => {
                let hash = exact_hash(object);
                (hash.clone(), store.memory.share(hash, rest))
            }
            _ => (facts.clone(), Rc::new(rest())),
        };
        Self {
            facts,
            hash,
            hash_without_pace: OnceCell::new(),
            metadata: escape_for_yaml(&metadata.to_string()),
            rest,
        }
    }

    pub fn size(&self) -> usize {
        (*self.rest).as_ref().len()
    }

    pub fn has_label(&self, key: &str) -> bool {
        let metadata: Value = serde_json::from_str(&self.metadata).unwrap_or_default();
        metadata
            .get("labels")
            .and_then(|labels| labels.get(key))
            .is_some_and(|value| value == "true")
    }

    /// For the pipeline, in which each object is a file that is named after it.
    pub fn file(&self, id: &Id) -> File {
        let api_version = [&id.group, version_of(id)].join("/");
        let (api_version, kind, metadata) = (
            api_version.trim_start_matches('/'),
            &id.kind,
            &self.metadata,
        );
        let rest = (*self.rest).as_ref().trim_start_matches('{');
        let comma = if rest == "}" { "" } else { "," };
        File::new(
            id.label(),
            format!(
                r#"{{"apiVersion":"{api_version}","kind":"{kind}","metadata":{metadata}{comma}{rest}"#
            ),
        )
    }
}

fn exact_hash(config_map: &ApiObject) -> String {
    use sha2::Digest;
    let (fields, mut hash) = (config_map.fields(), sha2::Sha256::new());
    for key in ["data", "binaryData"] {
        hash.update(fields.get(key).map_or("null", |text| text.get()));
    }
    base16ct::lower::encode_string(&hash.finalize())
}

/// One input: a ConfigMap, or every object of a kind. With no object and nothing forbidden, it is absent.
#[derive(Clone, Default)]
pub(super) struct Loaded {
    pub objects: Vec<(Id, Rc<Content>)>,
    /// What the program's account may not read.
    pub forbidden: Vec<Id>,
}

/// With `is_fresh` the server confirms a ConfigMap's version, as its watch may be behind that of an edited Operand.
pub(super) async fn load(runtime: &Runtime, id: &Id, is_fresh: bool) -> Result<Loaded, Failure> {
    if id.is_discovery() {
        return discovery::load(runtime, id).await;
    }
    let mut loaded = Loaded::default();
    if id.name != "*" {
        load_object(runtime, id, is_fresh, &mut loaded).await?;
        return Ok(loaded);
    }
    let states: Vec<WatchState> = runtime
        .store()
        .tables_for::<Input>(id)
        .map(|table| table.state)
        .collect();
    if states.is_empty() || states.iter().any(|state| state.is_unlisted()) {
        return Err(format!("the first list of kind {} has not ended", id.kind).into());
    }
    if states.contains(&WatchState::Forbidden) {
        loaded.forbidden.push(id.clone());
    }
    let mut members: Vec<Id> = runtime
        .store()
        .tables_for::<Input>(id)
        .filter(|table| table.state != WatchState::Forbidden)
        .flat_map(|table| table.ids().cloned())
        .collect();
    members.sort_by_cached_key(Id::to_string);
    for member in &members {
        let before = loaded.objects.len() + loaded.forbidden.len();
        load_object(runtime, member, false, &mut loaded).await?;
        // The watch is behind, and may not have reported what has replaced it.
        if member.is(OLM, CSV) && loaded.objects.len() + loaded.forbidden.len() == before {
            return Err(format!("a {CSV} was deleted while it was being read").into());
        }
    }
    Ok(loaded)
}

async fn load_object(
    runtime: &Runtime,
    id: &Id,
    is_fresh: bool,
    loaded: &mut Loaded,
) -> Result<(), Failure> {
    let get = ApiCall::new(Verb::Get, id, version_of(id));
    let found = runtime.store().find::<Input>(id);
    match found {
        Found::Absent if !is_fresh => return Ok(()),
        Found::Present(input) if input.content().is_some() => {
            let is_current = !is_fresh
                || matches!(runtime.call(get.clone()).await?, Reply::Object(it) if it.metadata.resource_version == input.version);
            if is_current {
                loaded
                    .objects
                    .extend(input.content().map(|content| (id.clone(), content)));
                return Ok(());
            }
        }
        _ => {}
    }
    let object = match runtime.call(get.whole()).await? {
        Reply::Refused(refusal) if refusal.status == 403 => {
            loaded.forbidden.push(id.clone());
            None
        }
        reply => reply.found()?,
    };
    let Some(object) = object else { return Ok(()) };
    let store = runtime.store();
    let content = Rc::new(Content::read(id, &object, &store));
    if let Found::Present(input) = store.find::<Input>(id)
        && input.version == object.metadata.resource_version
        && store.memory.has_room()
    {
        input.content.get_or_init(|| content.clone());
    }
    loaded.objects.push((id.clone(), content));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_up_is_loaded_by_name_or_by_kind_or_is_an_error() {
        for (id, want) in [
            ("/ConfigMap/a/ca", Ok(Some("/ConfigMap/a/ca"))),
            ("/ConfigMap/a/../b/ca", Ok(None)),
            (
                "config.openshift.io/FeatureGate//cluster",
                Ok(Some("config.openshift.io/FeatureGate//*")),
            ),
            ("/PersistentVolumeClaim/a/data", Ok(None)),
            ("/Secret/a/proxy", Ok(Some("/Secret/a/proxy"))),
            ("/Pod/a/web", Err(Code::ObjectUnreadable)),
            ("example.com/ConfigMap//*", Err(Code::ObjectUnreadable)),
        ] {
            let found = input_for(&Id::parse(id).unwrap()).map_err(|fault| fault.code);
            assert_eq!(found, want.map(|id| id.and_then(Id::parse)), "{id}");
        }
    }
}
