//! The pass for an Operand whose status cannot be read.
//!
//! Without status, nothing is applied or pruned. Only the conditions and diagnostics are written.

use super::outcome::Outcome;
use super::stored::{LiveOperand, UnreadableStatus};
use crate::cluster::api::Failure;
use crate::cluster::conditions::{Readiness, State, summarise};
use crate::cluster::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OperandStatus;
use serde::Deserialize;
use serde_json::Value;

pub(super) async fn report(
    runtime: &Runtime,
    operand: &LiveOperand,
    status: &UnreadableStatus,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let message = format!(
        "its status cannot be read, so nothing is applied or pruned: {}",
        status.cause
    );
    let help = "run the release of Fitout that wrote it, or correct it with `kubectl edit --subresource=status`";
    let faults = [Diagnostic::error(Code::StatusUnreadable, message).help(help)];
    // What an earlier pass wrote is not written again while nothing changes.
    let keys = ["observedGeneration", "conditions", "diagnostics"].into_iter();
    let earlier: Value = keys
        .filter_map(|key| Some((key, status.stored.get(key)?.clone())))
        .collect();
    let before = OperandStatus::deserialize(&earlier).unwrap_or_default();
    let mut after = OperandStatus {
        diagnostics: summarise(&faults),
        ..before.clone()
    };
    if let Some(readiness) = Readiness::of_faults(&faults) {
        readiness.write(&mut after, operand.metadata.generation, runtime.now());
        outcome.events = readiness.events(&before, &after);
    }
    // A write to status starts no pass, so its correction has to be looked for.
    (outcome.state, outcome.requeue.retry) = (State::Blocked, true);
    if after == before {
        Ok(())
    } else {
        operand.set_conditions(runtime, &after).await
    }
}
