//! The reconciler of the kinds that Blueprints accept: a resource has one Operand, and shows that Operand's state.
//!
//! The Operand's own pass does all the applying, so the resource's author can do no more than an Operand's author can.

mod dropped;
mod operand;
mod pass;
mod status;

use super::api::{ApiObject, Failure};
use super::blueprints::{ReconciledKind, StoredBlueprint};
use super::events::{InvolvedObject, ObjectEvent};
use super::memory::Text;
use super::operand::{Outcome, StatusValues, StoredOperand};
use super::protocol::{LogLevel, WatchState};
use super::queue::Requeue;
use super::runtime::Runtime;
use super::store::{Change, Store, Trimmed};
use crate::diagnostic::{Code, Diagnostic};
use crate::input::{kind_contested, kind_name};
use crate::object::Id;
use pass::Pass;
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Every Blueprint's claim to a kind. Of several to one kind, the one that has it comes first, and else the first by name.
fn claims(runtime: &Runtime) -> Vec<ReconciledKind> {
    let mut claims = Vec::new();
    for (_, stored) in runtime.store().all::<StoredBlueprint>() {
        for kind in &stored.declared.borrow().reconciled {
            let name = kind_name(&kind.group, &kind.kind);
            let is_newcomer = !stored.reconciles.borrow().contains(&name);
            claims.push((name, is_newcomer, kind.clone()));
        }
    }
    claims.sort();
    claims.into_iter().map(|(.., kind)| kind).collect()
}

/// A Blueprint keeps its kinds, whatever is applied after it.
pub(super) fn reconciled_kinds(runtime: &Runtime) -> Vec<ReconciledKind> {
    let (mut kinds, tenants) = (claims(runtime), &runtime.setup.watch_namespace);
    kinds.dedup_by(|later, first| (&later.group, &later.kind) == (&first.group, &first.kind));
    kinds.retain(|it| tenants.is_none() || it.namespace.is_none() || it.namespace == *tenants);
    kinds
}

/// The kinds that the Blueprint has. It gets a fault for each that it asks for and another has.
pub(super) fn settle_kinds(
    runtime: &Runtime,
    blueprint: &str,
    faults: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let (claims, mut kinds) = (claims(runtime), Vec::new());
    for own in claims.iter().filter(|it| it.blueprint == blueprint) {
        let is_same = |it: &&ReconciledKind| (&it.group, &it.kind) == (&own.group, &own.kind);
        match claims
            .iter()
            .find(is_same)
            .filter(|it| it.blueprint != blueprint)
        {
            Some(first) => faults.push(kind_contested(&own.kind, &first.blueprint, blueprint)),
            None => kinds.push(kind_name(&own.group, &own.kind)),
        }
    }
    kinds
}

/// Why the resources of the Blueprint's kinds go unseen. `None` until their watches have answered.
pub(super) fn watch_faults(runtime: &Runtime, blueprint: &str) -> Option<Vec<Diagnostic>> {
    let (kinds, store, mut faults) = (reconciled_kinds(runtime), runtime.store(), Vec::new());
    for ReconciledKind { group, kind, .. } in kinds.iter().filter(|it| it.blueprint == blueprint) {
        let (any, name) = (Id::new(group, kind, "", "*"), kind_name(group, kind));
        faults.extend(match store.tables_for::<Resource>(&any).next()?.state {
            WatchState::Starting => return None,
            WatchState::Forbidden => Some(
                Diagnostic::error(Code::KindForbidden, format!("the controller may not watch {name}"))
                    .help("apply what `fitout rbac` prints when it is given the Blueprint and the kind's CRD"),
            ),
            WatchState::Unserved => Some(
                Diagnostic::note(Code::KindUnserved, format!("the cluster has no {name} yet"))
                    .help("apply its CRD, or correct `group` and `kind` in `accepts`"),
            ),
            _ => None,
        });
    }
    Some(faults)
}

pub(super) struct Resource {
    uid: String,
    generation: i64,
    text: Option<Text>,
}

impl Trimmed for Resource {
    fn trim(_: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let text = store.memory.text_if_room(|| object.without_managers());
        Some(Self {
            uid: object.metadata.uid.clone(),
            generation: object.metadata.generation,
            text,
        })
    }
}

pub(super) struct Resources {
    runtime: Rc<Runtime>,
    /// The events of each resource's last pass, which are not recorded twice.
    recorded: RefCell<BTreeMap<Id, (InvolvedObject, Vec<ObjectEvent>)>>,
    /// What the last plan of each resource's Operand has worked out for its status.
    values: RefCell<BTreeMap<Id, StatusValues>>,
}

impl Resources {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        Self {
            runtime,
            recorded: RefCell::default(),
            values: RefCell::default(),
        }
    }

    pub fn changed(&self, change: &Change) {
        if change.of::<StoredOperand>().is_some() {
            self.of_operand(&change.id)
                .iter()
                .for_each(|id| self.runtime.enqueue(id));
        }
        let Some([before, after]) = change.of::<Resource>() else {
            return;
        };
        if before
            .zip(after)
            .is_none_or(|(old, new)| (&old.uid, old.generation) != (&new.uid, new.generation))
        {
            self.runtime.queue().forgive(&change.id);
            self.runtime.enqueue(&change.id);
        }
    }

    /// It may map its resources differently now, or have left their kind to another.
    pub fn blueprint_changed(&self) {
        self.runtime
            .store()
            .all::<Resource>()
            .for_each(|(id, _)| self.runtime.enqueue(id));
    }

    /// The resources that would have this Operand.
    fn of_operand(&self, operand: &Id) -> Vec<Id> {
        let ids = reconciled_kinds(&self.runtime)
            .into_iter()
            .flat_map(|kind| {
                let is_home = kind.namespace.as_deref() == Some(&operand.namespace);
                let namespaces = [&*operand.namespace]
                    .into_iter()
                    .chain(is_home.then_some(""));
                namespaces.map(move |namespace| {
                    Id::new(&kind.group, &kind.kind, namespace, &operand.name)
                })
            });
        ids.filter(|id| self.runtime.store().get::<Resource>(id).is_some())
            .collect()
    }

    /// The Operand has had a pass. Its objects may have changed, even if its status has not.
    pub async fn operand_passed(&self, operand: &Id, outcome: &Outcome) {
        for id in self.of_operand(operand) {
            if let Some(values) = &outcome.values {
                // A plan that is not applied gives none, and what runs still has those of the last.
                let mut known = self.values.borrow_mut();
                known.entry(id.clone()).or_default().extend(values.clone());
            }
            self.runtime.enqueue(&id);
            // After a conflict the Operand is someone else's, and so are its events.
            let known = self.recorded.borrow().get(&id).cloned();
            if let Some((resource, _)) =
                known.filter(|(_, own)| own.iter().all(|it| it.reason != "OperandConflict"))
            {
                for event in &outcome.events {
                    event.record(&self.runtime, &resource).await;
                }
            }
        }
    }

    pub async fn reconcile(&self, id: &Id) -> Requeue {
        let retry = self.pass(id).await.unwrap_or_else(|failure| {
            let fields = json!({"operand": id.to_string(), "error": failure.message});
            self.runtime
                .log(LogLevel::Warn, "a resource's pass failed", fields);
            true
        });
        let is_gone = !retry && self.runtime.store().get::<Resource>(id).is_none();
        if is_gone {
            self.recorded.borrow_mut().remove(id);
            self.values.borrow_mut().remove(id);
        }
        Requeue {
            retry,
            is_gone,
            at: None,
        }
    }

    /// Returns whether it has to be retried.
    async fn pass(&self, id: &Id) -> Result<bool, Failure> {
        let Some(mut pass) = Pass::new(&self.runtime, id).await? else {
            return Ok(false);
        };
        pass.values = self.values.borrow().get(id).cloned();
        pass.run().await?;
        if let Some(resource) = pass.involved_object() {
            let events = pass.events();
            let earlier = self
                .recorded
                .borrow_mut()
                .insert(id.clone(), (resource.clone(), events.clone()));
            for event in events
                .iter()
                .filter(|event| earlier.iter().all(|(_, known)| !known.contains(event)))
            {
                event.record(&self.runtime, &resource).await;
            }
        }
        Ok(pass.retry)
    }
}
