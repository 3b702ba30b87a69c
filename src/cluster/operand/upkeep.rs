//! The pass that stores how each Blueprint's rollout stands, and deletes the revisions that nothing uses.
//!
//! What it stores may lag. A proof that is lost costs another soak, and an older stable revision is still a proven one.

use super::fleet::Operands;
use super::revisions::{self, ROLLOUT, Stored};
use crate::cluster::api::Failure;
use crate::cluster::protocol::{ApiCall, LogLevel, Verb};
use crate::cluster::queue::Requeue;
use crate::model::{GROUP, Proofs};
use crate::object::{Id, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// In milliseconds. A rollout has many steps, and one write stands for all of them in this time.
const DELAY: i64 = 1000;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StoredRollout {
    blueprint: String,
    stable: Option<String>,
    edit: String,
    proofs: Proofs,
}

/// In the queue.
pub(crate) fn upkeep_id() -> Id {
    Id::new(GROUP, "Revisions", "", "")
}

impl Operands {
    pub(super) fn plan_upkeep(&self) {
        let at = self.runtime.now() + DELAY;
        self.runtime.queue().add_at(&upkeep_id(), at);
    }

    /// From its first list on, this process is the only writer.
    pub(super) fn stored_changed(&self, after: Option<&Stored>) {
        if let Some(Stored::Rollout(text)) = after
            && !self.runtime.is_synced.get()
            && let Ok(stored) = serde_json::from_str::<StoredRollout>(text)
        {
            let mut line = self.line(&stored.blueprint);
            (line.spread.stable, line.spread.edit) = (stored.stable, stored.edit);
            line.slots.proofs = stored.proofs;
        }
        self.plan_upkeep();
    }

    pub async fn keep_up(&self) -> Requeue {
        let failure = self.store_and_collect().await.err();
        if let Some(Failure { message, .. }) = &failure {
            let fields = json!({"error": message});
            (self.runtime).log(LogLevel::Warn, "cannot keep the revisions up", fields);
        }
        Requeue {
            retry: failure.is_some(),
            is_gone: failure.is_none(),
            at: None,
        }
    }

    async fn store_and_collect(&self) -> Result<(), Failure> {
        let (runtime, rollouts) = (&self.runtime, self.rollouts());
        for (id, text) in &rollouts {
            let stored = runtime.store().get::<Stored>(id);
            if !matches!(stored.as_deref(), Some(Stored::Rollout(it)) if it == text) {
                let body = revisions::body(&runtime.setup, id, &json!({ROLLOUT: text}), &json!({}));
                let call = ApiCall::new(Verb::Apply, id, "v1").body(&body);
                runtime.call(call).await?.object()?;
            }
        }
        // An Operand may take up a revision during any call, so what is unused is worked out afresh for each.
        while let Some(id) = self.unused().find(|id| !rollouts.contains_key(id)) {
            let call = ApiCall::new(Verb::Delete, &id, "v1");
            runtime.call(call).await?.found()?;
            runtime.store.borrow_mut().forget(&id);
            self.store_again(&id);
        }
        Ok(())
    }

    /// Those of the Blueprints that have Operands. The others are forgotten.
    fn rollouts(&self) -> BTreeMap<Id, String> {
        let (records, mut lines) = (self.records.borrow(), self.lines.borrow_mut());
        let used: BTreeSet<&String> = records.values().map(|it| &it.blueprint).collect();
        lines.retain(|blueprint, _| used.contains(blueprint));
        let started = lines.iter().filter(|(_, it)| it.spread.stable.is_some());
        started
            .map(|(blueprint, line)| {
                let stored = StoredRollout {
                    blueprint: blueprint.clone(),
                    stable: line.spread.stable.clone(),
                    edit: line.spread.edit.clone(),
                    proofs: line.slots.proofs.clone(),
                };
                let id = revisions::id_of(&self.runtime.setup, "rollout", &digest(blueprint));
                (id, json!(stored).to_string())
            })
            .collect()
    }

    fn unused(&self) -> impl Iterator<Item = Id> + use<> {
        let (records, lines) = (self.records.borrow(), self.lines.borrow());
        let stable = lines.values().filter_map(|it| it.spread.stable.as_deref());
        let own = records.values().flat_map(|it| &it.revisions);
        let used = own.map(String::as_str).chain(stable).collect();
        let (used, store) = (
            revisions::objects_of(&self.runtime, &used),
            self.runtime.store(),
        );
        let stored = store.all::<Stored>().map(|(id, _)| id);
        Vec::from_iter(stored.filter(|id| !used.contains(id)).cloned()).into_iter()
    }

    /// If it was taken up while it was being deleted, the next pass of an Operand stores it afresh.
    fn store_again(&self, deleted: &Id) {
        let records = self.records.borrow();
        let own = records.values().flat_map(|it| &it.revisions);
        let used = own.map(String::as_str).collect();
        if revisions::objects_of(&self.runtime, &used).contains(deleted) {
            records.keys().for_each(|id| self.runtime.enqueue(id));
        }
    }
}
