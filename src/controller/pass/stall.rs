//! The work for an Operand whose status cannot be read.
//!
//! Without status, nothing is applied or pruned. Only the conditions and diagnostics are written.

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
    write: Option<ApiCall>,
    outcome: PassOutcome,
}

impl Stall {
    pub fn new(operand: LiveOperand, status: &UnreadableStatus, now: i64) -> Self {
        let message = format!("its status cannot be read, so nothing is applied or pruned: {}", status.cause);
        let help = "run the release of Fitout that wrote it, or correct it with `kubectl edit --subresource=status`";
        let faults = [Diagnostic::error(Code::StatusUnreadable, message).help(help)];
        let before = earlier_report(&status.stored);
        let mut after = OperandStatus { diagnostics: summarise(&faults), ..before.clone() };
        let mut events = Vec::new();
        if let Some(readiness) = Readiness::of_faults(&faults) {
            readiness.write(&mut after, operand.generation, now);
            events = readiness.events(&before, &after);
        }
        let write = (after != before).then(|| operand.set_conditions(&after));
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
        Self { write, outcome }
    }

    pub fn next(&mut self) -> Next {
        match self.write.take() {
            Some(write) => Next::Call(vec![write]),
            None => Next::Finish(std::mem::take(&mut self.outcome)),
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
