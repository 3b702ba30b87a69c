//! Stored revisions of Operands' shared inputs. All of it is kept as ControllerRevisions in the system namespace.
//!
//! A revision only lists hashes. Each input is a part of its own, so it fits in one object as its source did, and is
//! stored once for all revisions. A part that may hold a password is empty, and owns a Secret with its content.

use super::snapshot::{BLUEPRINT, Hashes, RELEASE, Snapshot};
use crate::cluster::api::{ApiObject, Failure, Reply, text_at};
use crate::cluster::blueprints::{self, Parsed, blueprint_id};
use crate::cluster::inputs::Loaded;
use crate::cluster::protocol::{ApiCall, Setup, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Id, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Its value tells apart the controllers that share a system namespace.
const LABEL: &str = "fitout.dev/revisions";
const HASHES: &str = "fitout.dev/inputs";
const INPUT: &str = "fitout.dev/input";
const IN_SECRET: &str = "fitout.dev/in-secret";
pub(super) const ROLLOUT: &str = "fitout.dev/rollout";
const SECRET_KEY: &str = "content.json";

pub(super) enum Stored {
    Revision(Hashes),
    Part(Part),
    /// How a Blueprint's rollout stands, as JSON.
    Rollout(String),
}

pub(super) struct Part {
    uid: String,
    /// It has no Secret, or this instance has seen that.
    is_whole: Cell<bool>,
    content: RefCell<Option<Content>>,
}

#[derive(Clone)]
enum Content {
    Blueprint(Rc<Parsed>),
    Input(Loaded),
}

impl Trimmed for Stored {
    fn trim(_: &Id, object: &ApiObject, _: &Store) -> Option<Self> {
        let annotations = &object.metadata.annotations;
        if let Some(rollout) = annotations.get(ROLLOUT) {
            return Some(Self::Rollout(rollout.clone()));
        }
        Some(match annotations.get(HASHES) {
            Some(hashes) => Self::Revision(serde_json::from_str(hashes).unwrap_or_default()),
            None => Self::Part(Part {
                uid: object.metadata.uid.clone(),
                is_whole: Cell::new(!annotations.contains_key(IN_SECRET)),
                content: RefCell::default(),
            }),
        })
    }
}

/// No namespace has a name with a dot.
fn scope(setup: &Setup) -> &str {
    setup.watch_namespace.as_deref().unwrap_or("all.namespaces")
}

pub(super) fn table(setup: &Setup) -> Table {
    let watch = Watch::of(("apps", "v1", "ControllerRevision"))
        .in_namespace(Some(&setup.system_namespace))
        .labelled(&format!("{LABEL}={}", scope(setup)));
    Table::of::<Stored>(watch.optional())
}

/// `role` is `revision`, `input` or `rollout`.
pub(super) fn id_of(setup: &Setup, role: &str, hash: &str) -> Id {
    let name = match &setup.watch_namespace {
        Some(namespace) => format!("fitout-{role}-{hash}-{}", digest(namespace)),
        None => format!("fitout-{role}-{hash}"),
    };
    Id::new("apps", "ControllerRevision", &setup.system_namespace, &name)
}

pub(super) fn body(setup: &Setup, id: &Id, annotations: &Value, data: &Value) -> Value {
    let metadata =
        json!({"name": &*id.name, "labels": {LABEL: scope(setup)}, "annotations": annotations});
    json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": metadata, "revision": 1, "data": data})
}

fn parts(hashes: &Hashes) -> impl Iterator<Item = (&String, &String)> {
    (hashes.iter()).filter(|(key, hash)| *key != RELEASE && !hash.is_empty())
}

pub(super) fn exists(runtime: &Runtime, revision: &str) -> bool {
    let id = id_of(&runtime.setup, "revision", revision);
    runtime.store().get::<Stored>(&id).is_some()
}

/// The objects that make up these revisions.
pub(super) fn objects_of(runtime: &Runtime, revisions: &BTreeSet<&str>) -> BTreeSet<Id> {
    let (setup, mut ids) = (&runtime.setup, BTreeSet::new());
    for id in revisions.iter().map(|it| id_of(setup, "revision", it)) {
        if let Some(Stored::Revision(hashes)) = runtime.store().get(&id).as_deref() {
            ids.extend(parts(hashes).map(|(_, hash)| id_of(setup, "input", hash)));
        }
        ids.insert(id);
    }
    ids
}

/// Creates what is missing, or says why it cannot. The revision comes first, so no part is ever taken for unused.
pub(super) async fn save(
    runtime: &Runtime,
    snapshot: &Snapshot,
    revision: &str,
) -> Result<Option<Diagnostic>, Failure> {
    let (setup, hashes) = (&runtime.setup, &snapshot.hashes);
    let id = id_of(setup, "revision", revision);
    if runtime.store().get::<Stored>(&id).is_none() {
        let annotations = json!({HASHES: json!(hashes).to_string()});
        let fault = create(runtime, &id, &body(setup, &id, &annotations, &json!({}))).await?;
        if fault.is_some() {
            return Ok(fault);
        }
    }
    for (key, hash) in parts(hashes) {
        let fault = save_part(runtime, snapshot, key, &id_of(setup, "input", hash)).await?;
        if fault.is_some() {
            return Ok(fault);
        }
    }
    Ok(None)
}

async fn save_part(
    runtime: &Runtime,
    snapshot: &Snapshot,
    key: &str,
    id: &Id,
) -> Result<Option<Diagnostic>, Failure> {
    let find = || runtime.store().get::<Stored>(id);
    if matches!(find().as_deref(), Some(Stored::Part(part)) if part.is_whole.get()) {
        return Ok(None);
    }
    let (content, is_secret) = match snapshot.inputs.get(key) {
        Some(input) => (input.stored(), input.may_hold_password()),
        None => (snapshot.blueprint.stored(), false),
    };
    if find().is_none() {
        let (annotations, data) = match is_secret {
            true => (json!({INPUT: key, IN_SECRET: "true"}), &json!({})),
            false => (json!({INPUT: key}), &content),
        };
        let fault = create(runtime, id, &body(&runtime.setup, id, &annotations, data)).await?;
        if fault.is_some() || !is_secret {
            return Ok(fault);
        }
    }
    let stored = find();
    let Some(Stored::Part(part)) = stored.as_deref() else {
        return Err(format!("{} has gone while it was stored", id.label()).into());
    };
    let secret = secret_id(id, &part.uid);
    let owner =
        json!({"apiVersion": "apps/v1", "kind": &*id.kind, "name": &*id.name, "uid": part.uid});
    let body = json!({
        "metadata": {"name": &*secret.name, "ownerReferences": [owner]},
        "immutable": true,
        "data": {SECRET_KEY: BASE64.encode(content.to_string())},
    });
    let fault = create(runtime, &secret, &body).await?;
    part.is_whole.set(fault.is_none());
    Ok(fault)
}

/// It is named after its owner's UID, as the garbage collector may be about to remove that of an earlier owner.
fn secret_id(part: &Id, uid: &str) -> Id {
    Id::new(
        "",
        "Secret",
        &part.namespace,
        &format!("fitout-input-{uid}"),
    )
}

async fn create(runtime: &Runtime, id: &Id, body: &Value) -> Result<Option<Diagnostic>, Failure> {
    let mut reply = runtime
        .call(ApiCall::new(Verb::Create, id, "v1").body(body))
        .await?;
    // Another pass has made it. Reading it puts it into the store.
    if matches!(&reply, Reply::Refused(refusal) if refusal.is_conflict()) {
        reply = runtime.call(ApiCall::new(Verb::Get, id, "v1")).await?;
    }
    let fault = |code, cause: &str| {
        let message = format!("cannot store the revision that it is planned from: {cause}");
        Diagnostic::error(code, message)
    };
    match reply {
        Reply::Refused(refusal) if refusal.status == 403 => Ok(Some(
            fault(Code::ApplyForbidden, &refusal.message).help("apply the roles in `deploy`"),
        )),
        // The server's words may quote the content.
        Reply::Refused(refusal) if refusal.is_invalid() => Ok(Some(
            fault(
                Code::ApplyRejected,
                "the API server refuses one of its parts",
            )
            .help("make the Blueprint and its ConfigMaps smaller"),
        )),
        reply => reply.object().map(|_| None),
    }
}

/// `None` if it is not stored whole, or if another release has made it. What `latest` has too is not read.
pub(super) async fn load(
    runtime: &Runtime,
    revision: &str,
    latest: &Snapshot,
) -> Result<Option<Snapshot>, Failure> {
    let stored = (runtime.store()).get::<Stored>(&id_of(&runtime.setup, "revision", revision));
    let Some(Stored::Revision(hashes)) = stored.as_deref() else {
        return Ok(None);
    };
    if hashes.get(RELEASE) != latest.hashes.get(RELEASE) {
        return Ok(None);
    }
    let (mut blueprint, mut inputs) = (latest.blueprint.clone(), BTreeMap::new());
    for (key, hash) in hashes.iter().filter(|(key, _)| *key != RELEASE) {
        if latest.hashes.get(key) == Some(hash) {
            inputs.extend(latest.inputs.get(key).map(|it| (key.clone(), it.clone())));
        } else if hash.is_empty() {
            inputs.insert(key.clone(), Loaded::default());
        } else {
            let name = &latest.blueprint.loaded.blueprint.name;
            match load_part(runtime, hash, (key == BLUEPRINT).then_some(name)).await? {
                Some(Content::Blueprint(parsed)) => blueprint = parsed,
                Some(Content::Input(input)) => _ = inputs.insert(key.clone(), input),
                None => return Ok(None),
            }
        }
    }
    Ok(Some(Snapshot {
        blueprint,
        inputs,
        hashes: hashes.clone(),
    }))
}

async fn load_part(
    runtime: &Runtime,
    hash: &str,
    blueprint: Option<&String>,
) -> Result<Option<Content>, Failure> {
    let id = id_of(&runtime.setup, "input", hash);
    let stored = runtime.store().get::<Stored>(&id);
    let Some(Stored::Part(part)) = stored.as_deref() else {
        return Ok(None);
    };
    // Two Blueprints with the same spec share a part.
    let is_other = |it: &Content| matches!(it, Content::Blueprint(it) if Some(&it.loaded.blueprint.name) != blueprint);
    if let Some(content) = part.content.borrow().clone().filter(|it| !is_other(it)) {
        return Ok(Some(content));
    }
    let Some(data) = read_part(runtime, &id).await? else {
        return Ok(None);
    };
    let content = match blueprint {
        Some(name) if runtime.guard(id.to_string()).await.is_ok() => {
            forget_blueprints(&runtime.store());
            blueprints::restore(&blueprint_id(name), &data, hash)
                .map(|parsed| Content::Blueprint(parsed.into()))
        }
        Some(_) => None,
        None => Loaded::restore(&data, hash, &runtime.store()).map(Content::Input),
    };
    if runtime.store().memory.has_room() {
        part.content.replace(content.clone());
    }
    Ok(content)
}

/// Their trees are large, so one stays parsed at a time.
fn forget_blueprints(store: &Store) {
    for (_, stored) in store.all::<Stored>() {
        if let Stored::Part(part) = &*stored {
            (part.content.borrow_mut()).take_if(|it| matches!(it, Content::Blueprint(_)));
        }
    }
}

async fn read_part(runtime: &Runtime, id: &Id) -> Result<Option<Value>, Failure> {
    let get = async |id: &Id| {
        let call = ApiCall::new(Verb::Get, id, "v1").whole();
        runtime.call(call).await?.found()
    };
    let Some(part) = get(id).await? else {
        return Ok(None);
    };
    if !part.metadata.annotations.contains_key(IN_SECRET) {
        return Ok(part.get("data").cloned());
    }
    let secret = get(&secret_id(id, &part.metadata.uid)).await?;
    let encoded = (secret.as_ref()).map_or("", |it| text_at(it, &format!("/data/{SECRET_KEY}")));
    let bytes = BASE64.decode(encoded).unwrap_or_default();
    Ok(serde_json::from_slice(&bytes).ok())
}
