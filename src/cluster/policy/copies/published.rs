//! The bundle under the name that `trust.publishAs` gives, for software that asks for a ConfigMap.

use super::{
    Content, Progress, StoredCopy, Wanted, metadata_of, namespaces_of, not_ours, problem_of,
};
use crate::cluster::api::{Reply, list_at};
use crate::cluster::policy::revisions;
use crate::cluster::policy::stored::StoredPolicy;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Store;
use crate::diagnostic::Diagnostic;
use crate::image::overlap;
use crate::object::Id;
use crate::yaml::{Node, set_json};
use serde_json::json;
use std::rc::Rc;

/// In milliseconds.
const BETWEEN_REPAIRS: i64 = 10_000;

pub(super) struct Published {
    version: String,
    data: Node,
    /// A later bundle is on trial. The copies keep what they have, which may have been proven since this one.
    is_superseded: bool,
}

pub(super) fn want(
    store: &Store,
    wanted: &mut Wanted,
    findings: &mut Vec<(Vec<String>, Diagnostic)>,
) {
    for (id, stored) in store.all::<StoredPolicy>() {
        let status = &stored.status;
        let get = |revision: &Option<String>| revisions::get(store, &id.name, revision.as_deref());
        let Some(latest) = get(&status.revision) else {
            continue;
        };
        let Some(name) = &latest.policy.spec.trust.publish_as else {
            continue;
        };
        // It reaches all its readers at once, so it waits until the canaries have proven the bundle.
        let is_proven = latest
            .bundle_key()
            .is_some_and(|key| status.proofs.is_proven(&key));
        let stable = get(&status.stable_revision).filter(|it| it.bundle.is_some() && !is_proven);
        let Some(bundle) = &stable.as_ref().unwrap_or(&latest).bundle else {
            continue;
        };
        let content = Rc::new(Published {
            version: bundle.summary.sha256.clone(),
            data: bundle.as_data(),
            is_superseded: latest
                .bundle
                .as_ref()
                .is_some_and(|it| it.name() != bundle.name()),
        });
        for namespace in namespaces_of(store, &latest.policy) {
            let (_, policies) = (wanted.entry(Id::config_map(namespace, name)))
                .or_insert_with(|| (Content::Bundle(content.clone()), Vec::new()));
            policies.push(id.name.to_string());
            if let [winner, .., loser] = policies.as_slice() {
                let finding = (
                    policies.clone(),
                    overlap(winner, loser, &format!("`publishAs: {name}`")),
                );
                if !findings.contains(&finding) {
                    findings.push(finding);
                }
            }
        }
    }
}

impl Published {
    /// It changes whenever a copy may have to.
    pub fn state(&self) -> String {
        [
            self.version.as_str(),
            if self.is_superseded {
                " superseded"
            } else {
                ""
            },
        ]
        .concat()
    }

    pub async fn keep(&self, runtime: &Runtime, id: &Id, is_edited: bool, progress: &mut Progress) {
        let stored = runtime.store().get::<StoredCopy>(id);
        let is_current = stored
            .as_ref()
            .is_some_and(|it| self.is_superseded || it.has_version(&self.version));
        if is_current && !is_edited && progress.failing_since.is_none() {
            return progress.succeed(i64::MAX);
        }
        // Another controller may be writing it too.
        if is_edited && runtime.now() < progress.written_at + BETWEEN_REPAIRS {
            progress.fail(None, runtime.now());
            progress.next_at = progress.written_at + BETWEEN_REPAIRS;
            return;
        }
        // A quota counts even a creation that fails.
        if stored.is_none()
            && let Ok(Reply::Object(list)) = runtime.call(ApiCall::list_of_one(id, "v1")).await
            && !list_at(&list, "/items").is_empty()
        {
            let is_foreign = runtime.store().get::<StoredCopy>(id).is_none();
            return progress.fail(is_foreign.then(|| not_ours(id)), runtime.now());
        }
        progress.written_at = runtime.now();
        let mut body = json!({"metadata": metadata_of(id, "bundle", &id.name, &self.version), "data": self.data});
        if let Some(stored) = &stored {
            set_json(
                &mut body,
                &["metadata", "resourceVersion"],
                json!(stored.resource_version),
            );
        }
        let verb = if stored.is_some() {
            Verb::MergePatch
        } else {
            Verb::Create
        };
        match runtime.call(ApiCall::new(verb, id, "v1").body(&body)).await {
            Ok(Reply::Object(_)) => progress.succeed(i64::MAX),
            other => progress.fail(problem_of(other, id), runtime.now()),
        }
    }
}
