//! What is kept in every selected namespace under a name that the user has chosen: pull secrets and published bundles.
//!
//! Each copy is a ConfigMap, or has one that stands for it, which says that Fitout made it. Nothing else is ever changed
//! or deleted.

mod published;
mod pull_secrets;
mod removal;

use super::stored::{Namespace, StoredPolicy};
use crate::cluster::api::{ApiObject, Failure, Reply};
use crate::cluster::inputs::CONFIG_MAP;
use crate::cluster::protocol::WatchState;
use crate::cluster::runtime::{Runtime, each};
use crate::cluster::store::{Change, Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Labels, PodPolicy};
use crate::object::Id;
use crate::policy::{Pod, PodFault};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

const COPY_LABEL: &str = "fitout.dev/copy";
/// Its own id. Someone who makes another object from it takes the label along.
const COPY_ID: &str = "fitout.dev/copy-id";
/// The name by which pods refer to the copy.
const COPY_NAME: &str = "fitout.dev/copy-name";
/// A hash of what it holds.
const COPY_VERSION: &str = "fitout.dev/copy-version";
/// In milliseconds. The pause after a failure doubles up to this.
const LONGEST_PAUSE: i64 = 5 * 60_000;

struct StoredCopy {
    uid: String,
    resource_version: String,
    annotations: Labels,
}

impl Trimmed for StoredCopy {
    fn trim(id: &Id, live: &ApiObject, _: &Store) -> Option<Self> {
        let mut annotations = live.metadata.annotations.clone();
        annotations.retain(|key, _| key.starts_with(COPY_LABEL));
        (annotations.get(COPY_ID) == Some(&id.to_string()) && !live.is_deleted()).then(|| Self {
            uid: live.metadata.uid.clone(),
            resource_version: live.metadata.resource_version.clone(),
            annotations,
        })
    }
}

impl StoredCopy {
    fn has_version(&self, version: &str) -> bool {
        self.annotations
            .get(COPY_VERSION)
            .is_some_and(|it| it == version)
    }
}

fn metadata_of(id: &Id, purpose: &str, name: &str, version: &str) -> Value {
    let annotations = json!({COPY_ID: id.to_string(), COPY_NAME: name, COPY_VERSION: version});
    json!({"name": &*id.name, "labels": {COPY_LABEL: purpose}, "annotations": annotations})
}

#[derive(Clone)]
enum Content {
    Bundle(Rc<published::Published>),
    /// Absent while the system namespace has no such Secret. The copies that there are then stay as they are.
    PullSecret(Option<Rc<pull_secrets::PullSecret>>),
}

/// By the id of its ConfigMap, each copy that is wanted, and by which policies.
type Wanted = BTreeMap<Id, (Content, Vec<String>)>;

/// How the work on one copy stands.
#[derive(Clone, Default)]
struct Progress {
    /// What it was last compared with: the wanted version, and that of its ConfigMap.
    versions: (String, String),
    next_at: i64,
    failing_since: Option<i64>,
    problem: Option<String>,
    written_at: i64,
    /// It is a pull secret, and the namespace has none of its name.
    is_login_missing: bool,
}

impl Progress {
    fn fail(&mut self, problem: Option<String>, now: i64) {
        let since = *self.failing_since.get_or_insert(now);
        (self.next_at, self.problem) = (now + (now - since).clamp(250, LONGEST_PAUSE), problem);
    }

    fn succeed(&mut self, next_at: i64) {
        (self.next_at, self.failing_since, self.problem) = (next_at, None, None);
        self.is_login_missing = false;
    }
}

#[derive(Default)]
pub(super) struct Copies {
    progress: RefCell<BTreeMap<Id, Progress>>,
    removal: removal::Removal,
    findings: RefCell<Vec<(Vec<String>, Diagnostic)>>,
    /// A copy is being made for the first time, or from new content.
    pub is_busy: Cell<bool>,
}

pub(super) fn copies_id() -> Id {
    Id::config_map("", COPY_LABEL)
}

pub(super) fn tables(store: &Store) -> Vec<Table> {
    let mut tables = pull_secrets::tables(store);
    tables.push(Table::of::<StoredCopy>(
        Watch::of(CONFIG_MAP).labelled(COPY_LABEL),
    ));
    tables
}

fn namespaces_of<'a>(store: &'a Store, policy: &'a PodPolicy) -> impl Iterator<Item = &'a str> {
    let all = store.all::<Namespace>().map(|(id, it)| (&*id.name, it));
    let selected = all.filter(|(name, it)| {
        policy.is_enforced() && policy.selects_namespace(name, &it.0, &store.system_namespace)
    });
    selected.map(|(name, _)| name)
}

fn not_ours(id: &Id) -> String {
    format!("{} is not Fitout's, and is left as it is", id.label())
}

/// Why a write has not been made. `None` for a failure that will most likely pass.
fn problem_of(reply: Result<Reply, Failure>, id: &Id) -> Option<String> {
    match reply {
        Ok(Reply::Refused(it)) if it.is_existing() => Some(not_ours(id)),
        Ok(Reply::Refused(it)) if matches!(it.status, 400 | 403 | 413 | 422) => {
            Some(it.diagnose("keep", id).message)
        }
        _ => None,
    }
}

impl Copies {
    /// Returns whether the change calls for a pass.
    pub fn changed(&self, change: &Change, now: i64) -> bool {
        let Some([before, after]) = change.of::<Pod>() else {
            return change.of::<StoredCopy>().is_some()
                || change.of::<pull_secrets::PullSecret>().is_some()
                || change.of::<Namespace>().is_some()
                || change.of::<StoredPolicy>().is_some()
                || change.of::<super::revisions::StoredRevision>().is_some();
        };
        // No watch reports that a Secret has gone, so this is the sign to look.
        let cannot_pull =
            |it: Option<&Pod>| it.is_some_and(|it| it.health.fault == Some(PodFault::CannotPull));
        let is_sign = cannot_pull(after) && !cannot_pull(before);
        if is_sign {
            let mut all = self.progress.borrow_mut();
            let own = all
                .iter_mut()
                .filter(|(id, _)| id.namespace == change.id.namespace);
            own.for_each(|(_, it)| it.next_at = it.next_at.min(now + 1000));
        }
        is_sign
    }

    /// Whether the namespace refuses a pull secret.
    pub fn lacks_login(&self, namespace: &str) -> bool {
        let progress = self.progress.borrow();
        let own = progress
            .range(Id::config_map(namespace, "")..)
            .take_while(|(id, _)| id.namespace == namespace);
        own.into_iter().any(|(_, it)| it.is_login_missing)
    }

    pub fn findings(&self, policy: &str) -> Vec<Diagnostic> {
        let findings = self.findings.borrow();
        let own = findings
            .iter()
            .filter(|(policies, _)| policies.iter().any(|it| it == policy));
        own.map(|(_, it)| it.clone()).collect()
    }

    /// Gives when to look again, and whether the policies' statuses may have to change.
    pub async fn reconcile(&self, runtime: &Runtime) -> (Option<i64>, bool) {
        let is_needed = |it: &&Table| {
            it.is_of::<StoredCopy>()
                || it.is_of::<StoredPolicy>()
                || it.is_of::<Namespace>()
                || it.is_of::<super::revisions::StoredRevision>()
        };
        if runtime
            .store()
            .tables()
            .filter(is_needed)
            .any(|it| it.state != WatchState::Live)
        {
            return (None, false);
        }
        let (mut wanted, mut findings) = (Wanted::new(), Vec::new());
        pull_secrets::want(&runtime.store(), &mut wanted, &mut findings);
        published::want(&runtime.store(), &mut wanted, &mut findings);
        self.progress
            .borrow_mut()
            .retain(|id, _| wanted.contains_key(id));
        _ = each(&wanted, async |(id, (content, _))| {
            self.keep(runtime, id, content).await;
            Ok(())
        })
        .await;
        let was_busy = self.is_busy.take();
        let removal_at = self
            .removal
            .remove_unused(runtime, &|id| wanted.contains_key(id))
            .await;

        let progress = self.progress.borrow();
        findings.extend(wanted.iter().filter_map(|(id, (_, policies))| {
            let fault = Diagnostic::warning(Code::CopyNotMade, progress.get(id)?.problem.as_ref()?);
            Some((
                policies.clone(),
                fault.help("delete it or make room for it there; it is tried again by itself"),
            ))
        }));
        let is_changed = self.findings.replace(findings.clone()) != findings;
        (
            progress
                .values()
                .map(|it| it.next_at)
                .chain(removal_at)
                .min(),
            is_changed || was_busy,
        )
    }

    async fn keep(&self, runtime: &Runtime, id: &Id, content: &Content) {
        let version = match content {
            Content::Bundle(bundle) => &bundle.state(),
            Content::PullSecret(Some(secret)) => &secret.version,
            Content::PullSecret(None) => return drop(self.progress.borrow_mut().remove(id)),
        };
        let stored = || runtime.store().get::<StoredCopy>(id);
        let versions = || {
            (
                version.clone(),
                stored()
                    .map(|it| it.resource_version.clone())
                    .unwrap_or_default(),
            )
        };
        let known = self.progress.borrow().get(id).cloned();
        if known
            .as_ref()
            .is_some_and(|it| it.versions == versions() && runtime.now() < it.next_at)
        {
            return;
        }
        let is_outdated = stored().is_none_or(|it| !it.has_version(version));
        let is_new = known.as_ref().is_none_or(|it| it.versions.0 != *version);
        self.is_busy
            .set(self.is_busy.get() || is_outdated && is_new);
        // A new leader takes each copy at its word.
        let is_doubted = known.is_some();
        let mut progress = known.filter(|_| !is_new).unwrap_or_default();
        match content {
            Content::Bundle(bundle) => {
                let is_edited = !is_new && progress.versions != versions();
                bundle.keep(runtime, id, is_edited, &mut progress).await
            }
            Content::PullSecret(secret) => {
                if let Some(secret) = secret {
                    secret.keep(runtime, id, is_doubted, &mut progress).await
                }
            }
        }
        progress.versions = versions();
        self.progress.borrow_mut().insert(id.clone(), progress);
    }
}
