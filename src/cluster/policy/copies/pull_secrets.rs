//! The pull secrets that the system namespace has, copied to the namespaces whose pods get their names.
//!
//! The leader may only create Secrets there, which overwrites nothing and reads nothing. So each copy is owned by an
//! empty ConfigMap. Deleting that has the garbage collector remove the copy, and makes way for a new one.

use super::{Content, Progress, StoredCopy, Wanted, metadata_of, namespaces_of, problem_of};
use crate::cluster::api::{ApiObject, Reply, text_at};
use crate::cluster::policy::ca_secrets::secret_watch;
use crate::cluster::policy::revisions::StoredRevision;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Id, digest};
use crate::policy::Revision;
use serde_json::{Value, json};
use std::rc::Rc;

/// No other Secret leaves the system namespace, whatever a configuration names.
const TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];
/// On the ConfigMap, once its Secret has been created.
const MADE: &str = "fitout.dev/copy-made";
/// In milliseconds: between two attempts to create a copy that someone may have deleted.
const RECHECK: i64 = 10 * 60_000;
/// The garbage collector has long removed an earlier copy after this.
const COLLECTED: i64 = 20_000;

pub(super) struct PullSecret {
    name: String,
    /// With the UID, it says nothing of the password.
    pub version: String,
    /// Its type and data. Absent if it is no pull secret.
    content: Option<(String, Value)>,
}

impl Trimmed for PullSecret {
    fn trim(id: &Id, live: &ApiObject, _: &Store) -> Option<Self> {
        let kind = text_at(live, "/type");
        let key = kind.replace("kubernetes.io/", ".");
        let data = TYPES
            .contains(&kind)
            .then(|| json!({&key: live.get("data").and_then(|it| it.get(&key))}));
        Some(Self {
            name: id.name.to_string(),
            version: digest(&format!("{} {data:?}", live.metadata.uid)),
            content: data.map(|data| (kind.into(), data)),
        })
    }
}

/// All that are stored are in use, or are about to be.
fn revisions(store: &Store) -> impl Iterator<Item = Rc<Revision>> {
    store
        .all::<StoredRevision>()
        .filter_map(|(_, it)| it.0.clone())
}

pub(super) fn tables(store: &Store) -> Vec<Table> {
    let names = revisions(store).flat_map(|it| it.pull_secrets().clone());
    names
        .map(|name| Table::of::<PullSecret>(secret_watch(&store.system_namespace, &name)))
        .collect()
}

pub(super) fn want(
    store: &Store,
    wanted: &mut Wanted,
    findings: &mut Vec<(Vec<String>, Diagnostic)>,
) {
    for revision in revisions(store) {
        for name in revision.pull_secrets() {
            let (id, policy) = (
                Id::new("", "Secret", &store.system_namespace, name),
                &revision.policy.name,
            );
            let source = store.get::<PullSecret>(&id);
            if source.as_ref().is_some_and(|it| it.content.is_none()) {
                let message = format!(
                    "{} is not copied, as its type is not that of a pull secret",
                    id.label()
                );
                let fault = Diagnostic::warning(Code::CopyNotMade, message)
                    .help("create it with `kubectl create secret docker-registry`");
                findings.push((vec![policy.clone()], fault));
            }
            let content = Content::PullSecret(source.filter(|it| it.content.is_some()));
            let owner = format!("fitout-pull-secret-{}", digest(name));
            for namespace in namespaces_of(store, &revision.policy) {
                let entry = wanted.entry(Id::config_map(namespace, &owner));
                entry
                    .or_insert_with(|| (content.clone(), Vec::new()))
                    .1
                    .push(policy.clone());
            }
        }
    }
}

impl PullSecret {
    pub async fn keep(
        &self,
        runtime: &Runtime,
        id: &Id,
        is_doubted: bool,
        progress: &mut Progress,
    ) {
        let owner = match self.owner(runtime, id).await {
            Ok(owner) => owner,
            Err(problem) => {
                progress.is_login_missing = problem.is_some();
                return progress.fail(problem, runtime.now());
            }
        };
        let is_made = owner.annotations.contains_key(MADE);
        if is_made && !is_doubted {
            return progress.succeed(runtime.now() + RECHECK);
        }
        let (secret, (kind, data)) = (
            Id::new("", "Secret", &id.namespace, &self.name),
            self.content.clone().unzip(),
        );
        let reference =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "name": &*id.name, "uid": owner.uid});
        let metadata = json!({"name": self.name, "labels": {super::COPY_LABEL: "pull-secret"}, "ownerReferences": [reference]});
        let body = json!({"metadata": metadata, "type": kind, "data": data});
        let creation = ApiCall::new(Verb::Create, &secret, "v1").body(&body);
        // A quota counts even a creation that fails, unless it is a dry run.
        let reply = match runtime.call(creation.clone().query("dryRun", "All")).await {
            Ok(Reply::Object(_)) => runtime.call(creation).await,
            other => other,
        };
        match reply {
            // A quota that is used up refuses even what exists.
            Ok(Reply::Refused(it)) if is_made && (it.is_existing() || it.status == 403) => {
                progress.succeed(runtime.now() + RECHECK)
            }
            Ok(Reply::Object(_)) => {
                let mark = json!({"metadata": {"uid": owner.uid, "annotations": {MADE: "true"}}});
                _ = runtime
                    .call(ApiCall::new(Verb::MergePatch, id, "v1").body(&mark))
                    .await;
                progress.succeed(runtime.now() + RECHECK);
            }
            other => {
                let is_lasting = progress
                    .failing_since
                    .is_some_and(|it| runtime.now() - it >= COLLECTED);
                let is_in_the_way = matches!(&other, Ok(Reply::Refused(it)) if it.is_existing());
                let problem = problem_of(other, &secret).filter(|_| is_lasting || !is_in_the_way);
                progress.is_login_missing = problem.is_some() && !is_in_the_way;
                progress.fail(problem, runtime.now());
            }
        }
    }

    /// The ConfigMap for this version of the Secret.
    async fn owner(&self, runtime: &Runtime, id: &Id) -> Result<Rc<StoredCopy>, Option<String>> {
        let stored = || runtime.store().get::<StoredCopy>(id);
        if let Some(stored) = stored() {
            if stored.has_version(&self.version) {
                return Ok(stored);
            }
            match runtime.call(super::removal::deletion(id, &stored)).await {
                Ok(Reply::Object(_)) => runtime.store.borrow_mut().forget(id),
                other => return Err(problem_of(other, id)),
            }
        }
        let body = json!({"metadata": metadata_of(id, "pull-secret", &self.name, &self.version)});
        match runtime
            .call(ApiCall::new(Verb::Create, id, "v1").body(&body))
            .await
        {
            Ok(Reply::Object(_)) => stored().ok_or(None),
            other => Err(problem_of(other, id)),
        }
    }
}
