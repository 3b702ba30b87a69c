//! The work for an Operand whose status cannot be read.
//!
//! Status is the only record of what was applied. Without it nothing is applied, pruned or deleted, and the finalizer
//! stays, even once the Operand's deletion has been asked for. Only the conditions and diagnostics are written.

use super::next::Next;
use super::operand::{LiveOperand, UnreadableStatus, write_failure};
use crate::controller::api::{ApiCall, Reply};
use crate::controller::conditions::{Readiness, summarise};
use crate::controller::outcome::{OperandState, PassOutcome};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OperandStatus;
use crate::rollout::RolloutSlot;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) struct Stall {
    /// The writes that are still to be made, the next one last.
    writes: Vec<ApiCall>,
    outcome: PassOutcome,
}

impl Stall {
    pub fn new(operand: LiveOperand, status: &UnreadableStatus, now: i64) -> Self {
        if operand.deleted_at.is_some() && !operand.has_finalizer() {
            let outcome = PassOutcome { metrics: OperandState::Removed.into(), ..PassOutcome::default() };
            return Self { writes: Vec::new(), outcome };
        }
        let message = format!("its status cannot be read, so nothing is applied or deleted: {}", status.cause);
        let help = "run the release of Fitout that wrote it, or correct it with `kubectl edit --subresource=status`; \
                    to delete the Operand and keep its objects, delete it and then remove its finalizer";
        let faults = [Diagnostic::error(Code::StatusUnreadable, message).help(help)];
        let before = earlier_report(&status.stored);
        let mut after = OperandStatus { diagnostics: summarise(&faults), ..before.clone() };
        let mut events = Vec::new();
        if let Some(readiness) = Readiness::of_faults(&faults) {
            readiness.write(&mut after, operand.generation, now);
            events = readiness.events(&before, &after);
        }
        let mut writes = Vec::new();
        if after != before {
            writes.push(operand.set_conditions(&after));
        }
        if !operand.has_finalizer() {
            writes.push(operand.set_finalizer(true));
        }
        let outcome = PassOutcome {
            metrics: OperandState::Blocked.into(),
            slot: match status.stored.pointer("/rollout/holdsPlace") {
                Some(Value::Bool(true)) => RolloutSlot::Held,
                _ => RolloutSlot::NotNeeded,
            },
            events,
            // A write to status starts no pass, so its correction has to be looked for.
            retry: true,
            ..PassOutcome::default()
        };
        Self { writes, outcome }
    }

    pub fn next(&mut self) -> Next {
        match self.writes.pop() {
            Some(write) if self.outcome.failure.is_none() => Next::Call(vec![write]),
            _ => Next::Finish(std::mem::take(&mut self.outcome)),
        }
    }

    pub fn answer(&mut self, reply: Reply) {
        self.outcome.failure = write_failure(reply);
    }
}

/// The fields that an earlier stall wrote, so that they are not written again while nothing changes.
fn earlier_report(stored: &Value) -> OperandStatus {
    let mut fields = Map::new();
    for key in ["observedGeneration", "conditions", "diagnostics"] {
        if let Some(value) = stored.get(key) {
            fields.insert(key.to_owned(), value.clone());
        }
    }
    OperandStatus::deserialize(&Value::Object(fields)).unwrap_or_default()
}
