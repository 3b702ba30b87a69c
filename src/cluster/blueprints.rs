//! Blueprints in the store. Each version is read and parsed once, for all of its Operands.

use super::api::{ApiObject, Failure, Reply, escape_for_yaml};
use super::protocol::{ApiCall, Verb};
use super::runtime::Runtime;
use super::store::{Found, Store, Trimmed};
use crate::config::{DATA_FROM, RESTART_ON};
use crate::diagnostic::{Code, Diagnostic};
use crate::input::{Inputs, LoadedBlueprint};
use crate::model::{API_VERSION, Blueprint, BlueprintScope, File, GROUP, Request};
use crate::object::{Id, check_name, digest, is_label_key};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Of manifests, in bytes. Their trees take many times as much, so past this only the latest Blueprint stays parsed.
const MOST_PARSED: usize = 3 << 20;

pub(super) fn blueprint_id(name: &str) -> Id {
    Id::new(GROUP, "Blueprint", "", name)
}

pub(super) struct StoredBlueprint {
    version: String,
    /// That of the version before, until this one has been parsed.
    pub declared: RefCell<Rc<Declared>>,
    parsed: RefCell<Option<Rc<Parsed>>>,
}

impl Trimmed for StoredBlueprint {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let declared = store
            .get::<Self>(id)
            .map(|before| before.declared.clone())
            .unwrap_or_default();
        Some(Self {
            version: object.metadata.resource_version.clone(),
            declared,
            parsed: RefCell::default(),
        })
    }
}

pub(super) struct Parsed {
    pub version: String,
    /// A hash of its spec.
    pub facts: String,
    /// A hash of the kinds that it accepts, with their mappings.
    pub accepts: String,
    pub loaded: LoadedBlueprint,
    pub declared: Rc<Declared>,
    /// The errors in its own fields, apart from those in its manifests.
    pub errors: Vec<Diagnostic>,
}

/// What has to be watched for a Blueprint.
#[derive(Default)]
pub(super) struct Declared {
    /// The names of ConfigMaps in the system namespace.
    pub shared: BTreeSet<String>,
    /// Those in each Operand's namespace.
    pub local: BTreeSet<String>,
    pub watch_label: Option<String>,
    /// The package whose ClusterServiceVersion gives its version.
    pub package: Option<crate::model::VersionFrom>,
    /// Its Operands may plan objects outside their own namespace.
    pub is_cluster_scoped: bool,
    pub reconciled: Vec<ReconciledKind>,
}

/// A kind that a Blueprint accepts with `reconcile`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ReconciledKind {
    pub group: String,
    pub kind: String,
    pub blueprint: String,
    /// Where a cluster-scoped resource installs.
    pub namespace: Option<String>,
}

impl Declared {
    fn of(
        LoadedBlueprint {
            blueprint,
            components,
            ..
        }: &LoadedBlueprint,
    ) -> Self {
        let spec = &blueprint.spec;
        let (mut shared, mut local) = (BTreeSet::from([blueprint.config_map()]), BTreeSet::new());
        for source in &spec.trust.sources {
            if source.system {
                &mut shared
            } else {
                &mut local
            }
            .extend(source.config_map.clone());
        }
        for object in components.iter().flatten() {
            shared.extend(object.annotation(DATA_FROM).map(String::from));
            local.extend(
                [DATA_FROM, RESTART_ON]
                    .iter()
                    .filter_map(|key| object.annotation(key))
                    .map(String::from),
            );
        }
        // Only a valid name may go into a selector. One with a placeholder differs for each Operand.
        shared.retain(|name| check_name(name).is_none());
        local.retain(|name| check_name(name).is_none());
        let reconciled = spec
            .accepts
            .iter()
            .filter(|accepted| accepted.reconcile)
            .map(|accepted| ReconciledKind {
                group: accepted.group.clone(),
                kind: accepted.kind.clone(),
                blueprint: blueprint.name.clone(),
                namespace: accepted.namespace.clone(),
            });
        Self {
            watch_label: spec.watch_label.clone().filter(|key| is_label_key(key)),
            package: spec.version_from.clone(),
            is_cluster_scoped: spec.scope == BlueprintScope::Cluster,
            reconciled: reconciled.collect(),
            shared,
            local,
        }
    }
}

/// Why there is no Blueprint to plan with.
pub(super) enum Unusable {
    Absent,
    Forbidden,
    Trapped,
    Unparsable(Vec<Diagnostic>),
}

/// With `is_fresh` the server confirms the version, as the watch may be behind that of an edited Operand.
pub(super) async fn load(
    runtime: &Runtime,
    id: &Id,
    is_fresh: bool,
) -> Result<Result<Rc<Parsed>, Unusable>, Failure> {
    let get = ApiCall::new(Verb::Get, id, API_VERSION);
    let found = runtime.store().find::<StoredBlueprint>(id);
    let known = match found {
        Found::Absent if !is_fresh => return Ok(Err(Unusable::Absent)),
        Found::Present(stored) => stored.parsed.borrow().clone(),
        _ => None,
    };
    if let Some(parsed) = known
        && (!is_fresh
            || matches!(runtime.call(get.clone()).await?, Reply::Object(it) if it.metadata.resource_version == parsed.version))
    {
        return Ok(Ok(parsed));
    }
    let object = match runtime.call(get.whole()).await? {
        Reply::Refused(refusal) if refusal.status == 403 => return Ok(Err(Unusable::Forbidden)),
        reply => reply.found()?,
    };
    let Some(object) = object else {
        return Ok(Err(Unusable::Absent));
    };
    let version = &object.metadata.resource_version;
    if runtime.guard(format!("{id}@{version}")).await.is_err() {
        return Ok(Err(Unusable::Trapped));
    }
    let store = runtime.store();
    let stored = store
        .get::<StoredBlueprint>(id)
        .filter(|stored| stored.version == *version);
    // Another pass may have parsed it meanwhile.
    if let Some(parsed) = stored
        .as_ref()
        .and_then(|stored| stored.parsed.borrow().clone())
    {
        return Ok(Ok(parsed));
    }
    let parsed = parse(id, &object).map(Rc::new);
    if let (Some(stored), Ok(parsed)) = (stored, &parsed) {
        let others = || store.all::<StoredBlueprint>().map(|(_, other)| other);
        let held: usize = others()
            .filter_map(|other| Some(other.parsed.borrow().as_ref()?.size()))
            .sum();
        if held + parsed.size() > MOST_PARSED {
            others().for_each(|other| drop(other.parsed.take()));
        }
        stored.declared.replace(parsed.declared.clone());
        stored.parsed.replace(Some(parsed.clone()));
        runtime.review_watches();
    }
    Ok(parsed)
}

fn parse(id: &Id, object: &ApiObject) -> Result<Parsed, Unusable> {
    let file = File::new(
        id.label(),
        escape_for_yaml(&object.without_managers().unwrap_or_default()),
    );
    let Inputs {
        mut blueprints,
        diagnostics,
        ..
    } = Inputs::read(&Request::new(vec![file]));
    let Some(loaded) = blueprints.pop_if(|loaded| !loaded.blueprint.is_implicit) else {
        let faults = diagnostics
            .into_iter()
            .chain(blueprints.into_iter().flat_map(|plain| plain.diagnostics));
        let lead = Diagnostic::error(
            Code::ObjectUnreadable,
            format!("{} cannot be parsed", id.label()),
        );
        return Err(Unusable::Unparsable(
            [lead].into_iter().chain(faults).collect(),
        ));
    };
    let mut errors = Vec::new();
    if let Some(object) = loaded
        .object
        .as_ref()
        .filter(|_| !loaded.blueprint.spec.accepts.is_empty())
    {
        Blueprint::read(object, &mut errors);
    }
    errors.retain(Diagnostic::is_error);
    let facts = digest(&json!([object.get("spec")]).to_string());
    Ok(Parsed {
        facts,
        accepts: digest(&json!([object.pointer("/spec/accepts")]).to_string()),
        version: object.metadata.resource_version.clone(),
        declared: Declared::of(&loaded).into(),
        loaded,
        errors,
    })
}

/// From what [`Parsed::stored`] gave. It keeps the hash that it was stored under.
pub(super) fn restore(id: &Id, stored: &Value, facts: &str) -> Option<Parsed> {
    let metadata = json!({"name": &*id.name, "resourceVersion": facts});
    let object = json!({"apiVersion": API_VERSION, "kind": &*id.kind, "metadata": metadata, "spec": stored.get("spec")});
    let parsed = parse(id, &ApiObject::read(object.to_string(), true).ok()?).ok()?;
    Some(Parsed {
        facts: facts.into(),
        ..parsed
    })
}

impl Parsed {
    /// What a revision keeps of it.
    pub fn stored(&self) -> Value {
        json!({"spec": self.loaded.object.as_ref().and_then(|it| it.root.get("spec"))})
    }

    fn size(&self) -> usize {
        self.loaded
            .blueprint
            .spec
            .files
            .values()
            .map(String::len)
            .sum()
    }
}
