//! The reconciler of Operands. A pass is one attempt to bring an Operand's objects and status up to date.
//!
//! It may be dropped at any `await`, as the next one needs only what the cluster stores.

mod account;
mod census;
mod changes;
mod course;
mod deletion;
mod desired;
mod fleet;
mod install;
mod inventory;
mod keep;
mod line;
mod managed;
mod migration;
mod outcome;
mod owner;
mod planning;
mod prune;
mod revisions;
mod rollout;
mod running;
mod snapshot;
mod sources;
mod spread;
mod stall;
mod stored;
mod summary;
mod upkeep;

pub(super) use account::Account;
pub(super) use fleet::Operands;
pub(super) use outcome::{Outcome, StatusValues};
pub(super) use owner::{RESOURCE_GENERATION, controller_of};
pub(super) use sources::WATCH_LABEL;
pub(super) use stored::{OPERAND, StoredOperand, read_operand};
pub(super) use upkeep::upkeep_id;

use super::api::Failure;
use super::conditions::State;
use super::events::InvolvedObject;
use super::protocol::{Action, LogLevel};
use crate::model::API_VERSION;
use crate::object::Id;
use install::Install;
use serde_json::json;
use stored::LiveOperand;

impl Operands {
    pub async fn reconcile(&self, id: &Id) -> Outcome {
        let (runtime, started) = (&self.runtime, self.runtime.now());
        let mut outcome = Outcome::default();
        self.pass_begins(id);
        let failure = self
            .pass(id, &mut outcome)
            .await
            .err()
            .map(|failure| failure.message);
        outcome.requeue.retry |= failure.is_some();
        self.pass_ended(id, &mut outcome, failure.is_some());

        let operand = id.namespaced_name();
        let involved = InvolvedObject {
            id: id.clone(),
            api_version: API_VERSION.into(),
            uid: outcome.uid.clone(),
        };
        for event in &outcome.events {
            let level = if event.warning {
                LogLevel::Warn
            } else {
                LogLevel::Info
            };
            runtime.log(
                level,
                &event.message,
                json!({"operand": operand, "reason": event.reason}),
            );
            event.record(runtime, &involved).await;
        }
        let (level, result) = match failure {
            Some(_) => (LogLevel::Warn, "error"),
            None => (LogLevel::Debug, outcome.state.name()),
        };
        runtime.log(
            level,
            "a pass ended",
            json!({"operand": operand, "result": result, "error": failure}),
        );
        runtime.act(Action::Passed {
            result: result.into(),
            seconds: (runtime.now() - started) as f64 / 1000.0,
        });
        outcome
    }

    /// Must follow the last `await` of a pass, as a change to its objects queues no Operand that is in a pass.
    pub fn catch_up(&self, id: &Id, outcome: &Outcome) {
        if outcome.is_behind(&self.runtime.store()) {
            self.object_changed(id);
        }
    }

    async fn pass(&self, id: &Id, outcome: &mut Outcome) -> Result<(), Failure> {
        // It is done under the Operand's id, so it never overlaps a pass of a successor.
        if let Some(uid) = self.departed(id) {
            outcome.uid.clone_from(&uid);
            return deletion::delete(&self.runtime, id, &uid, outcome).await;
        }
        if let Some(uid) = self.orphaned(id) {
            deletion::delete_orphan(&self.runtime, id, &uid).await?;
        }
        let Some(object) = read_operand(&self.runtime, id).await? else {
            outcome.state = State::Removed;
            return Ok(());
        };
        let (operand, status) = LiveOperand::read(id, object);
        outcome.uid.clone_from(&operand.metadata.uid);
        match status {
            status
                if migration::is_needed(&operand) && (status.is_ok() || operand.is_deleted()) =>
            {
                migration::migrate(&self.runtime, &operand, status.unwrap_or_default(), outcome)
                    .await
            }
            // Its objects are dealt with once it has gone.
            _ if operand.is_deleted() => {
                outcome.state = State::Removed;
                Ok(())
            }
            Err(status) => stall::report(&self.runtime, &operand, &status, outcome).await,
            Ok(status) => {
                let latest = self.plan(&operand, &status).await?;
                let course = self.choose(&operand, &status, latest).await?;
                outcome.is_planned = true;
                Install::new(self, operand, status, course)
                    .run(outcome)
                    .await
            }
        }
    }
}
