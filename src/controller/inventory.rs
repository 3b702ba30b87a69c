//! The two objects that let the controller clean up after an Operand, without holding it back with a finalizer.
//!
//! A finalizer would leave Operands, their CRD and their namespaces stuck once Fitout has been uninstalled.
//!
//! - The **Inventory** lists the Operand's objects. It is in the system namespace, so it outlives the Operand and the
//!   Operand's namespace, and an uninstall removes it.
//! - The **dependent** is an empty ControllerRevision that the Operand owns. `--cascade=orphan` leaves it behind without
//!   its owner reference, so the kind of deletion can be told at any later time. Its kind is built in, because the
//!   garbage collector overlooks a new kind for a while.

use super::api::ObjectRef;
use crate::model::{API_VERSION, GROUP};

pub(super) const INVENTORY_KIND: (&str, &str, &str) = (GROUP, "v1alpha1", "Inventory");
pub(super) const DEPENDENT_KIND: (&str, &str, &str) = ("apps", "v1", "ControllerRevision");
/// On both objects: the Operand's namespace, so that a controller for one namespace watches only its own.
pub(super) const NAMESPACE_LABEL: &str = "fitout.dev/operand-namespace";
const DEPENDENT_PREFIX: &str = "fitout-";

pub(super) fn inventory_of(operand_uid: &str, system_namespace: &str) -> ObjectRef {
    ObjectRef::new(&format!("{GROUP}/Inventory/{system_namespace}/{operand_uid}"), API_VERSION)
}

pub(super) fn dependent_of(operand_uid: &str, namespace: &str) -> ObjectRef {
    ObjectRef::new(&format!("apps/ControllerRevision/{namespace}/{DEPENDENT_PREFIX}{operand_uid}"), "v1")
}

/// The UID of the Operand that a dependent is for.
pub(super) fn owner_of(dependent: &ObjectRef) -> Option<&str> {
    dependent.name.strip_prefix(DEPENDENT_PREFIX)
}

pub(super) fn operands_crd() -> ObjectRef {
    ObjectRef::new(&format!("apiextensions.k8s.io/CustomResourceDefinition//operands.{GROUP}"), "v1")
}
