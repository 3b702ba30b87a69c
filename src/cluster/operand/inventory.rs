//! The two objects that let the controller clean up after an Operand, without holding it back with a finalizer.
//!
//! A finalizer would leave Operands, their CRD and their namespaces stuck once Fitout has been uninstalled.
//!
//! - The **Inventory** lists the Operand's objects. It is in the system namespace, so it outlives the Operand and the
//!   Operand's namespace, and an uninstall removes it.
//! - The **dependent** is an empty ControllerRevision that the Operand owns. `--cascade=orphan` leaves it behind without
//!   its owner reference, so the kind of deletion can be told at any later time. Its kind is built in, because the
//!   garbage collector overlooks a new kind for a while.

use super::owner::operand_id;
use super::stored::LiveOperand;
use crate::cluster::api::{ApiObject, Failure, MUST_BE_NEW, Reply};
use crate::cluster::protocol::{ApiCall, Setup, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{API_VERSION, GROUP, InventoryObject, InventorySpec, OWNER, OperandStatus};
use crate::object::Id;
use crate::yaml::set_json;
use serde_json::{Value, json};

/// On both objects: the Operand's namespace, so that a controller for one namespace watches only its own.
const NAMESPACE_LABEL: &str = "fitout.dev/operand-namespace";

/// It holds its Operand's id.
pub(super) struct Inventory(pub Id);

pub(super) struct Dependent {
    pub operand: Id,
    /// Its Operand's UID, if it has lost its owner reference. The garbage collector will then not remove it.
    pub orphaned_from: Option<String>,
}

impl Trimmed for Inventory {
    fn trim(_: &Id, object: &ApiObject, _: &Store) -> Option<Self> {
        Some(Self(operand_id(object.metadata.annotations.get(OWNER)?)))
    }
}

impl Trimmed for Dependent {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let Inventory(operand) = Inventory::trim(id, object, store)?;
        let uid = id
            .name
            .strip_prefix("fitout-")
            .filter(|_| object.metadata.owner_references.is_empty());
        // A tenant can write such an object, so it speaks only for its own namespace.
        (operand.namespace == id.namespace).then(|| Self {
            operand,
            orphaned_from: uid.map(String::from),
        })
    }
}

pub(super) fn tables(setup: &Setup) -> [Table; 2] {
    let tenants = setup.watch_namespace.as_deref();
    let label = tenants.map_or(NAMESPACE_LABEL.to_owned(), |namespace| {
        format!("{NAMESPACE_LABEL}={namespace}")
    });
    let watch = |kind, namespace| {
        Watch::of(kind)
            .in_namespace(namespace)
            .labelled(&label)
            .optional()
    };
    [
        Table::of::<Inventory>(watch(
            (GROUP, "v1alpha1", "Inventory"),
            Some(&setup.system_namespace),
        )),
        Table::of::<Dependent>(watch(("apps", "v1", "ControllerRevision"), tenants)),
    ]
}

pub(super) fn inventory_id(operand_uid: &str, system_namespace: &str) -> Id {
    Id::new(GROUP, "Inventory", system_namespace, operand_uid)
}

pub(super) fn dependent_id(operand_uid: &str, namespace: &str) -> Id {
    Id::new(
        "apps",
        "ControllerRevision",
        namespace,
        &format!("fitout-{operand_uid}"),
    )
}

pub(super) fn operands_crd() -> Id {
    Id::new(
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        "",
        &format!("operands.{GROUP}"),
    )
}

/// Keeps an Operand's Inventory in step with its status.
///
/// The Inventory is written before the status that lists the same objects. So the status says what an existing
/// Inventory holds, and a pass need not read it.
#[derive(Default)]
pub(super) struct Recorder {
    /// The account and the objects. `None` if the Inventory or the dependent is missing.
    recorded: Option<(String, Vec<InventoryObject>)>,
    pub fault: Option<Diagnostic>,
}

fn contents(status: &OperandStatus) -> (String, Vec<InventoryObject>) {
    let objects = status.inventory.iter().map(|entry| InventoryObject {
        id: entry.id.clone(),
        api_version: entry.api_version.clone(),
        uid: entry.uid.clone(),
    });
    (
        status.service_account.clone().unwrap_or_default(),
        objects.collect(),
    )
}

impl Recorder {
    pub fn new(store: &Store, operand: &LiveOperand, status: &OperandStatus) -> Self {
        let uid = &operand.metadata.uid;
        let is_complete = store
            .get::<Inventory>(&inventory_id(uid, &store.system_namespace))
            .is_some()
            && store
                .get::<Dependent>(&dependent_id(uid, &operand.id.namespace))
                .is_some();
        Self {
            recorded: is_complete.then(|| contents(status)),
            fault: None,
        }
    }

    /// Makes the Inventory match `status`, or else leaves a fault.
    pub async fn record(
        &mut self,
        runtime: &Runtime,
        operand: &LiveOperand,
        status: &OperandStatus,
    ) -> Result<(), Failure> {
        let wanted = contents(status);
        if self.fault.is_some()
            || self
                .recorded
                .as_ref()
                .map_or(wanted.1.is_empty(), |recorded| *recorded == wanted)
        {
            return Ok(());
        }
        let (id, (service_account, objects)) = (
            inventory_id(&operand.metadata.uid, &runtime.setup.system_namespace),
            wanted.clone(),
        );
        let (verb, body) = if self.recorded.is_some() {
            let patch = json!([
                {"op": "add", "path": "/spec/serviceAccount", "value": service_account},
                {"op": "add", "path": "/spec/objects", "value": objects},
            ]);
            (Verb::Patch, patch)
        } else {
            let Some(crd_uid) = self.prepare(runtime, operand).await? else {
                return Ok(());
            };
            let spec = InventorySpec {
                operand: operand.id.namespaced_name(),
                crd_uid,
                service_account,
                objects,
            };
            (
                Verb::Apply,
                json!({"apiVersion": API_VERSION, "kind": "Inventory", "metadata": metadata(&id, operand), "spec": spec}),
            )
        };
        self.accept(
            &id,
            runtime
                .call(ApiCall::new(verb, &id, API_VERSION).body(&body))
                .await?,
        );
        self.recorded = Some(wanted);
        Ok(())
    }

    /// Creates the dependent. Gives the UID of the Operands' CRD, unless there is a fault.
    async fn prepare(
        &mut self,
        runtime: &Runtime,
        operand: &LiveOperand,
    ) -> Result<Option<String>, Failure> {
        // How one was deleted is settled by then, and its namespace may take no new object.
        if !operand.is_deleted() {
            let id = dependent_id(&operand.metadata.uid, &operand.id.namespace);
            let reply = runtime
                .call(ApiCall::new(Verb::Apply, &id, "v1").body(&dependent(&id, operand)))
                .await?;
            if !matches!(&reply, Reply::Refused(refusal) if refusal.is_conflict())
                && self.accept(&id, reply).is_none()
            {
                return Ok(None);
            }
        }
        let crd = runtime
            .call(ApiCall::new(Verb::Get, &operands_crd(), "v1"))
            .await?;
        let Some(crd) = self.accept(&operands_crd(), crd) else {
            return Ok(None);
        };
        // An Operand that went before its dependent was there may have been orphaned, and must get no Inventory.
        let latest = runtime
            .call(ApiCall::new(Verb::Get, &operand.id, API_VERSION))
            .await?;
        let Some(latest) = self.accept(&operand.id, latest) else {
            return Ok(None);
        };
        if (&latest.metadata.uid, latest.is_deleted())
            != (&operand.metadata.uid, operand.is_deleted())
        {
            self.fail(&operand.id, Code::ApiUnavailable, "it has been deleted");
            return Ok(None);
        }
        Ok(Some(crd.metadata.uid))
    }

    fn accept(&mut self, id: &Id, reply: Reply) -> Option<ApiObject> {
        match reply {
            Reply::Object(object) => return Some(*object),
            Reply::Refused(refusal) if refusal.status == 403 => {
                self.fail(id, Code::ApplyForbidden, &refusal.message)
            }
            Reply::Refused(refusal) if refusal.is_invalid() => {
                self.fail(id, Code::ApplyRejected, &refusal.message)
            }
            Reply::Refused(refusal) => self.fail(id, Code::ApiUnavailable, &refusal.message),
            Reply::Unserved | Reply::WrongScope => {
                self.fail(id, Code::KindNotServed, "the cluster has no such kind")
            }
        }
        None
    }

    fn fail(&mut self, id: &Id, code: Code, cause: &str) {
        let fault = Diagnostic::error(
            code,
            format!(
                "cannot record what is installed, at {}: {cause}",
                id.label()
            ),
        );
        let is_setup = matches!(code, Code::ApplyForbidden | Code::KindNotServed);
        self.fault = Some(if is_setup {
            fault.help("apply the CRDs and roles in `deploy`")
        } else {
            fault
        });
    }
}

fn metadata(id: &Id, operand: &LiveOperand) -> Value {
    json!({
        "namespace": &*id.namespace,
        "name": &*id.name,
        "labels": {NAMESPACE_LABEL: &*operand.id.namespace},
        "annotations": {OWNER: operand.id.namespaced_name()},
    })
}

/// It is only ever created, as a later write could undo an orphaning.
fn dependent(id: &Id, operand: &LiveOperand) -> Value {
    let mut metadata = metadata(id, operand);
    let owner = json!({"apiVersion": API_VERSION, "kind": "Operand", "name": &*operand.id.name, "uid": operand.metadata.uid});
    set_json(&mut metadata, &["ownerReferences"], json!([owner]));
    set_json(&mut metadata, &["resourceVersion"], MUST_BE_NEW.into());
    json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": metadata, "revision": 1, "data": {}})
}
