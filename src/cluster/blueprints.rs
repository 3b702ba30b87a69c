//! Blueprints in the store. Each version is read and parsed once, for all of its Operands.

use super::api::{ApiObject, Failure, Metadata, Reply, escape_for_yaml};
use super::protocol::{ApiCall, Verb};
use super::runtime::Runtime;
use super::store::{Found, Store, Trimmed};
use crate::config::{DATA_FROM, RESTART_ON};
use crate::diagnostic::{Code, Diagnostic};
use crate::input::{Inputs, LoadedBlueprint};
use crate::model::{API_VERSION, Blueprint, BlueprintScope, BlueprintStatus, File, GROUP, Request};
use crate::object::{Id, check_name, digest, is_label_key};
use crate::plan::blueprint_faults;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Of manifests, in bytes. Their trees take many times as much, so past this only the latest Blueprint stays parsed.
const MOST_PARSED: usize = 3 << 20;

pub(super) fn blueprint_id(name: &str) -> Id {
    Id::new(GROUP, "Blueprint", "", name)
}

/// In the queue, where the Blueprint's own id stands for reading it.
pub(super) const BLUEPRINT_STATUS: &str = "BlueprintStatus";
/// In milliseconds. One write stands for all of the Operands' passes in this time.
const REPORT_DELAY: i64 = 1000;

pub(super) fn plan_report(runtime: &Runtime, blueprint: &str) {
    let id = Id::new(GROUP, BLUEPRINT_STATUS, "", blueprint);
    runtime.queue().add_at(&id, runtime.now() + REPORT_DELAY);
}

pub(super) struct StoredBlueprint {
    pub uid: String,
    pub generation: i64,
    /// As its status lists them.
    pub reconciles: Rc<RefCell<Vec<String>>>,
    /// That of the version before, until this one has been parsed.
    pub declared: Rc<RefCell<Rc<Declared>>>,
    pub reading: Rc<Reading>,
}

/// What is known of one generation of a Blueprint. It outlasts a write to the status.
#[derive(Default)]
pub(super) struct Reading {
    parsed: RefCell<Option<Rc<Parsed>>>,
    /// `None` until it has been read.
    pub faults: RefCell<Option<Vec<Diagnostic>>>,
    /// As it was last read or written.
    pub status: RefCell<BlueprintStatus>,
}

impl Trimmed for StoredBlueprint {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let (metadata, before) = (&object.metadata, store.get::<Self>(id));
        let same = before.as_ref().filter(|it| it.has_spec_of(metadata));
        Some(Self {
            uid: metadata.uid.clone(),
            generation: metadata.generation,
            reconciles: (before.as_ref().map(|it| it.reconciles.clone())).unwrap_or_default(),
            reading: same.map(|it| it.reading.clone()).unwrap_or_default(),
            declared: before.map(|it| it.declared.clone()).unwrap_or_default(),
        })
    }
}

impl StoredBlueprint {
    fn has_spec_of(&self, metadata: &Metadata) -> bool {
        (&self.uid, self.generation) == (&metadata.uid, metadata.generation)
    }

    pub fn is_same_spec(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.reading, &other.reading)
    }
}

fn version_of(metadata: &Metadata) -> String {
    format!("{}.{}", metadata.uid, metadata.generation)
}

pub(super) struct Parsed {
    /// It changes with each edit of the spec.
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
    /// The name of its configuration, which is among `shared`.
    pub configuration: String,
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
            configuration: blueprint.config_map(),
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
        Found::Present(stored) => stored.reading.parsed.borrow().clone(),
        _ => None,
    };
    if let Some(parsed) = known
        && (!is_fresh
            || matches!(runtime.call(get.clone()).await?, Reply::Object(it) if version_of(&it.metadata) == parsed.version))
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
    let guard = runtime
        .guard(format!("{id}@{}", version_of(&object.metadata)))
        .await;
    let store = runtime.store();
    let stored = store.get::<StoredBlueprint>(id);
    let stored = stored.filter(|stored| stored.has_spec_of(&object.metadata));
    // Another pass may have parsed it meanwhile.
    if let Some(parsed) = (stored.as_ref()).and_then(|it| it.reading.parsed.borrow().clone()) {
        return Ok(Ok(parsed));
    }
    let parsed = match guard {
        Ok(()) => parse(id, &object).map(Rc::new),
        Err(_) => Err(Unusable::Trapped),
    };
    let Some(stored) = stored else {
        return Ok(parsed);
    };
    stored.reading.note(&object, &parsed);
    if stored.reconciles.borrow().is_empty() {
        (stored.reconciles).replace(stored.reading.status.borrow().reconciles.clone());
    }
    if let Ok(parsed) = &parsed {
        let others = || {
            store
                .all::<StoredBlueprint>()
                .map(|(_, it)| it.reading.clone())
        };
        let held: usize = others()
            .filter_map(|other| Some(other.parsed.borrow().as_ref()?.size()))
            .sum();
        if held + parsed.size() > MOST_PARSED {
            others().for_each(|other| drop(other.parsed.take()));
        }
        stored.declared.replace(parsed.declared.clone());
        stored.reading.parsed.replace(Some(parsed.clone()));
        runtime.review_watches();
    }
    Ok(parsed)
}

impl Reading {
    fn note(&self, object: &ApiObject, parsed: &Result<Rc<Parsed>, Unusable>) {
        let is_trapped = |fault: &Diagnostic| fault.code == Code::LimitExceeded;
        if (self.faults.borrow().as_ref()).is_some_and(|it| !it.iter().any(is_trapped)) {
            return;
        }
        let status = object.fields().remove("status");
        let status = status.and_then(|it| serde_json::from_str(it.get()).ok());
        self.status.replace(status.unwrap_or_default());
        self.faults.replace(Some(match parsed {
            Ok(parsed) => blueprint_faults(&parsed.loaded),
            Err(Unusable::Unparsable(faults)) => faults.clone(),
            Err(_) => {
                let message = "reading it takes more memory or time than the controller allows";
                vec![Diagnostic::error(Code::LimitExceeded, message).help("split the Blueprint")]
            }
        }));
    }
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
        version: version_of(&object.metadata),
        declared: Declared::of(&loaded).into(),
        loaded,
        errors,
    })
}

/// From what [`Parsed::stored`] gave. It keeps the hash that it was stored under.
pub(super) fn restore(id: &Id, stored: &Value, facts: &str) -> Option<Parsed> {
    let metadata = json!({"name": &*id.name, "uid": facts});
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
