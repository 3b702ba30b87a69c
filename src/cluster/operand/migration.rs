//! The pass for an Operand that a release left with a finalizer, which is replaced by an Inventory.
//!
//! That release also left owner references on the data that it adopted. They are removed here, as the Operand may be
//! blocked or paused for long, or on its way out already.

use super::account::Account;
use super::inventory::Recorder;
use super::outcome::Outcome;
use super::prune::{self, Pruner, StaleObject};
use super::stored::LiveOperand;
use crate::cluster::api::{Failure, version_guard};
use crate::cluster::conditions::{Readiness, summarise};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::migrate::FINALIZER;
use crate::model::{API_VERSION, OperandStatus};
use serde_json::json;

pub(super) fn is_needed(operand: &LiveOperand) -> bool {
    operand
        .metadata
        .finalizers
        .iter()
        .any(|name| name == FINALIZER)
}

/// With an empty `status`, it only removes the finalizer.
pub(super) async fn migrate(
    runtime: &Runtime,
    operand: &LiveOperand,
    mut status: OperandStatus,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let metadata = &operand.metadata;
    // An Operand with no Inventory keeps its objects.
    if operand.is_deleted() && metadata.finalizers.iter().any(|name| name == "orphan") {
        status.inventory.clear();
    }
    let account = &Account::new(
        &runtime.setup.system_namespace,
        status.service_account.as_deref().unwrap_or_default(),
    );
    let mut objects: Vec<StaleObject> = status
        .inventory
        .iter()
        .cloned()
        .filter_map(StaleObject::new)
        .collect();
    let account_fault = if objects.is_empty() {
        None
    } else {
        account.check(runtime).await?
    };
    if account_fault.is_none() {
        let pruner = Pruner {
            runtime,
            account,
            operand: &operand.id,
            is_planned: &|_| false,
            waits: &|_| false,
        };
        pruner.prepare(&mut objects).await?;
    }
    let mut recorder = Recorder::default();
    recorder.record(runtime, operand, &status).await?;
    // A lasting fault in an object is left to the next pass, which meets it again and reports it.
    let passing = account_fault
        .iter()
        .chain(prune::failures(&objects))
        .filter(|it| it.code == Code::ApiUnavailable);
    let faults: Vec<Diagnostic> = recorder.fault.iter().chain(passing).cloned().collect();
    if let Some(readiness) = Readiness::of_faults(&faults) {
        readiness.write(&mut status, metadata.generation, runtime.now());
        (status.diagnostics, outcome.requeue.retry) = (summarise(&faults), true);
        return operand.set_conditions(runtime, &status).await;
    }
    let others: Vec<&String> = metadata
        .finalizers
        .iter()
        .filter(|name| *name != FINALIZER)
        .collect();
    let patch = json!([version_guard(&metadata.resource_version), {"op": "add", "path": "/metadata/finalizers", "value": others}]);
    runtime
        .call(
            ApiCall::new(Verb::Patch, &operand.id, API_VERSION)
                .whole()
                .body(&patch),
        )
        .await?
        .object()?;
    runtime.enqueue(&operand.id);
    Ok(())
}
