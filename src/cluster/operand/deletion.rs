//! Cleaning up after an Operand that has gone. That needs only the Operand's [Inventory](super::inventory).
//!
//! Nothing is deleted until the server has confirmed that the Operand is gone, and was meant to take its objects with
//! it. A server error, a refusal or another controller's finalizer then delays the end for the grace period at most, and
//! an event names whatever is left behind.

use super::account::Account;
use super::inventory::{dependent_id, inventory_id, operands_crd};
use super::outcome::Outcome;
use super::prune::{self, PruneState, Pruner, StaleObject};
use super::stored::LiveOperand;
use crate::cluster::api::{ApiObject, Failure, Reply};
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::conditions::{Readiness, State};
use crate::cluster::events::ObjectEvent;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{
    API_VERSION, InventoryEntry, InventoryObject, InventorySpec, InventoryStatus, OperandStatus,
};
use crate::object::Id;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Stored {
    spec: InventorySpec,
    status: Option<InventoryStatus>,
}

struct Deletion<'a> {
    runtime: &'a Runtime,
    operand: &'a Id,
    inventory: Id,
    stored: Stored,
    /// A new Operand of the same name, which waits for this work to end.
    successor: Option<LiveOperand>,
}

/// A kind that is not served has no objects.
async fn make(runtime: &Runtime, call: ApiCall) -> Result<Option<ApiObject>, Failure> {
    match runtime.call(call).await? {
        Reply::Unserved | Reply::WrongScope => Ok(None),
        reply => reply.found(),
    }
}

pub(super) async fn delete(
    runtime: &Runtime,
    operand: &Id,
    uid: &str,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let (inventory, dependent) = (
        inventory_id(uid, &runtime.setup.system_namespace),
        dependent_id(uid, &operand.namespace),
    );
    if let Some(object) = make(
        runtime,
        ApiCall::new(Verb::Get, &inventory, API_VERSION).whole(),
    )
    .await?
    {
        let stored = serde_json::from_str(&object.text)
            .map_err(|error| format!("cannot read {}: {error}", inventory.label()))?;
        let deletion = Deletion {
            runtime,
            operand,
            inventory: inventory.clone(),
            stored,
            successor: None,
        };
        let Some(events) = deletion.run(uid, &dependent).await? else {
            outcome.requeue.retry = true;
            return Ok(());
        };
        make(runtime, ApiCall::new(Verb::Delete, &inventory, API_VERSION)).await?;
        outcome.events = events;
        // Last, as an Inventory without its dependent asks for the objects to be deleted. The garbage collector removes
        // it too, unless it was orphaned.
        _ = runtime
            .call(ApiCall::new(Verb::Delete, &dependent, "v1"))
            .await;
    }
    runtime.store.borrow_mut().forget(&inventory);
    outcome.state = State::Removed;
    Ok(())
}

/// Finishes a deletion that was stopped after its Inventory had gone.
pub(super) async fn delete_orphan(
    runtime: &Runtime,
    operand: &Id,
    uid: &str,
) -> Result<(), Failure> {
    let inventory = inventory_id(uid, &runtime.setup.system_namespace);
    let dependent = dependent_id(uid, &operand.namespace);
    if make(runtime, ApiCall::new(Verb::Get, &inventory, API_VERSION))
        .await?
        .is_none()
    {
        // A refusal must not hold up a successor.
        runtime
            .call(ApiCall::new(Verb::Delete, &dependent, "v1"))
            .await?;
    }
    runtime.store.borrow_mut().forget(&dependent);
    Ok(())
}

impl Deletion<'_> {
    /// `None` if the Operand is still there, and its watch has yet to report it.
    async fn run(mut self, uid: &str, dependent: &Id) -> Result<Option<Vec<ObjectEvent>>, Failure> {
        let (runtime, operand) = (self.runtime, self.operand);
        let get = async |id: &Id| make(runtime, ApiCall::new(Verb::Get, id, "v1")).await;
        let kept = |cause| {
            Ok(Some(vec![ObjectEvent::new(
                false,
                "Kept",
                &format!("kept every object, as {cause}"),
            )]))
        };
        let stale = |InventoryObject {
                         id,
                         api_version,
                         uid,
                     }| {
            StaleObject::new(InventoryEntry {
                id,
                api_version,
                uid,
                ..InventoryEntry::default()
            })
        };
        let mut objects: Vec<_> = self
            .stored
            .spec
            .objects
            .drain(..)
            .filter_map(stale)
            .collect();
        if get(&Id::new("", "Namespace", "", &operand.namespace))
            .await?
            .is_none()
        {
            // The rights in a namespace go with it, and so does all that they were for.
            objects.retain(|object| object.id.namespace != operand.namespace);
        } else {
            match make(runtime, ApiCall::new(Verb::Get, operand, API_VERSION)).await? {
                Some(live) if live.metadata.uid == uid => return Ok(None),
                live => self.successor = live.map(|live| LiveOperand::read(operand, live).0),
            }
            if get(dependent)
                .await?
                .is_some_and(|it| it.metadata.owner_references.is_empty())
            {
                return kept("it was deleted with `--cascade=orphan`");
            }
        }
        if get(&operands_crd())
            .await?
            .is_none_or(|crd| crd.metadata.uid != self.stored.spec.crd_uid || crd.is_deleted())
        {
            return kept("it was deleted with its CustomResourceDefinition");
        }
        self.prune(objects).await.map(Some)
    }

    async fn prune(&self, mut objects: Vec<StaleObject>) -> Result<Vec<ObjectEvent>, Failure> {
        let Self {
            runtime,
            operand,
            stored,
            ..
        } = self;
        let account = &Account::new(
            &runtime.setup.system_namespace,
            &stored.spec.service_account,
        );
        let may_wait = stored
            .status
            .as_ref()
            .is_none_or(|it| prune::is_within_grace_period(&it.waiting_since, runtime.now()));
        let account_fault = account.check(runtime).await?;
        if account_fault.is_none() {
            Pruner {
                runtime,
                account,
                operand,
                is_planned: &|_| false,
                waits: &|_| may_wait,
            }
            .prune(&mut objects)
            .await?;
        }
        let faults: Vec<&Diagnostic> = account_fault
            .iter()
            .chain(prune::failures(&objects))
            .collect();
        // What may go by itself.
        let passing = faults
            .iter()
            .find(|fault| matches!(fault.code, Code::ApiUnavailable | Code::ApplyForbidden));
        let finalizer = prune::terminating(&objects)
            .next()
            .map(|id| format!("{} waits for its finalizer", id.label()));
        match passing.map(|fault| fault.message.clone()).or(finalizer) {
            Some(obstacle) if may_wait => {
                self.report(&obstacle).await?;
                Err(obstacle.into())
            }
            _ => Ok(events(&objects, faults.first().copied())),
        }
    }

    async fn report(&self, obstacle: &str) -> Result<(), Failure> {
        let (runtime, before) = (self.runtime, self.stored.status.as_ref());
        let since = before
            .and_then(|it| parse_time(&it.waiting_since))
            .unwrap_or(runtime.now());
        let status = InventoryStatus {
            waiting_since: format_time(since),
            message: obstacle.to_owned(),
        };
        if before != Some(&status) {
            let patch = json!([{"op": "add", "path": "/status", "value": status}]);
            runtime
                .call(ApiCall::new(Verb::PatchStatus, &self.inventory, API_VERSION).body(&patch))
                .await?;
        }
        let Some(successor) = &self.successor else {
            return Ok(());
        };
        let mut status = OperandStatus::default();
        Readiness::deleting(obstacle).write(&mut status, successor.metadata.generation, since);
        successor.set_conditions(runtime, &status).await
    }
}

fn events(objects: &[StaleObject], fault: Option<&Diagnostic>) -> Vec<ObjectEvent> {
    let with = |wanted: fn(&PruneState) -> bool| {
        objects
            .iter()
            .filter(move |it| wanted(&it.state))
            .map(|it| &it.id)
    };
    let mut events = Vec::new();
    events.extend(ObjectEvent::about(
        "Deleted",
        "deleted",
        with(|state| *state == PruneState::Deleted),
    ));
    events.extend(ObjectEvent::about(
        "Kept",
        "kept",
        with(|state| *state == PruneState::Kept),
    ));
    if let Some(fault) = fault {
        let left = with(|state| !state.is_settled() && *state != PruneState::Terminating);
        let event = ObjectEvent::about(
            "LeftBehind",
            &format!("{}; left behind:", fault.message),
            left,
        );
        events.extend(event.map(|event| ObjectEvent {
            warning: true,
            ..event
        }));
    }
    events
}
