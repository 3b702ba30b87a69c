//! The pass that writes a Blueprint's status.

use super::accepted::{settle_kinds, watch_faults};
use super::api::{Failure, Reply};
use super::blueprints::{StoredBlueprint, blueprint_id};
use super::conditions::{Readiness, State, summarise};
use super::events::InvolvedObject;
use super::inputs::Input;
use super::operand::Operands;
use super::protocol::{ApiCall, LogLevel, Verb};
use super::queue::Requeue;
use super::runtime::Runtime;
use super::store::Found;
use crate::model::{API_VERSION, BlueprintStatus, OperandStatus};
use crate::object::Id;
use serde_json::json;

pub(super) async fn report(runtime: &Runtime, operands: &Operands, name: &str) -> Requeue {
    let failure = write(runtime, operands, &blueprint_id(name)).await.err();
    if let Some(Failure { message, .. }) = &failure {
        let fields = json!({"blueprint": name, "error": message});
        runtime.log(LogLevel::Warn, "cannot write a Blueprint's status", fields);
    }
    Requeue {
        retry: failure.is_some(),
        is_gone: failure.is_none(),
        at: None,
    }
}

async fn write(runtime: &Runtime, operands: &Operands, id: &Id) -> Result<(), Failure> {
    let Some(stored) = runtime.store().get::<StoredBlueprint>(id) else {
        return Ok(());
    };
    let Some(mut faults) = stored.reading.faults.borrow().clone() else {
        return Ok(());
    };
    let reconciles = settle_kinds(runtime, &id.name, &mut faults);
    stored.reconciles.replace(reconciles.clone());
    let Some(unseen) = watch_faults(runtime, &id.name) else {
        return Ok(());
    };
    faults.extend(unseen);
    let before = stored.reading.status.borrow().clone();
    let readiness = Readiness::of_faults(&faults).unwrap_or_else(|| {
        let usable = Readiness::new(State::Ready, "Usable", "it can be installed").without_event();
        let name = &stored.declared.borrow().configuration;
        let id = Id::config_map(&runtime.setup.system_namespace, name);
        let lacking = usable.lacking_configuration(&id);
        match runtime.store().find::<Input>(&id) {
            Found::Absent => lacking,
            Found::Unknown
                if (before.conditions.iter()).any(|it| it.message == lacking.message) =>
            {
                lacking
            }
            _ => usable,
        }
    });
    let status = BlueprintStatus {
        observed_generation: stored.generation,
        conditions: readiness.conditions(&before.conditions, stored.generation, runtime.now()),
        diagnostics: summarise(&faults),
        reconciles,
        // Each namespace may have a controller of its own, and none could count them all.
        rollout: match runtime.setup.watch_namespace {
            Some(_) => None,
            None => operands.rollout_of(&id.name).or(before.rollout.clone()),
        },
    };
    if status == before {
        return Ok(());
    }
    let patch = json!([
        {"op": "test", "path": "/metadata/uid", "value": stored.uid},
        {"op": "add", "path": "/status", "value": status},
    ]);
    let call = ApiCall::new(Verb::PatchStatus, id, API_VERSION).body(&patch);
    match runtime.call(call).await? {
        Reply::Refused(refusal) if refusal.is_missing() => return Ok(()),
        reply => reply.object()?,
    };
    stored.reading.status.replace(status.clone());
    let involved = InvolvedObject {
        id: id.clone(),
        api_version: API_VERSION.into(),
        uid: stored.uid.clone(),
    };
    let [before, after] = [before, status].map(|it| OperandStatus {
        conditions: it.conditions,
        diagnostics: it.diagnostics,
        ..OperandStatus::default()
    });
    for event in readiness.events(&before, &after) {
        event.record(runtime, &involved).await;
    }
    Ok(())
}
