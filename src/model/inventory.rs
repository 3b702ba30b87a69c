//! What the controller stores so that it can clean up after an Operand that has gone.

use super::status::status_types;
use serde::{Deserialize, Serialize};

status_types! {
    /// The objects of one Operand. Written by the controller.
    pub struct InventorySpec {
        /// `NAMESPACE/NAME`. The Operand's UID is the Inventory's name.
        pub operand: String,
        /// The UID of the Operands' CRD. An Operand that goes with its CRD keeps its objects.
        pub crd_uid: String,
        /// The account, in the system namespace, that the objects were applied as.
        pub service_account: String,
        /// Every object that may exist for the Operand.
        #[serde(default)]
        pub objects: Vec<InventoryObject>,
    }

    pub struct InventoryObject {
        /// `group/Kind/namespace/name`.
        pub id: String,
        pub api_version: String,
        /// Absent until the object is known to exist.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub uid: Option<String>,
    }

    /// Why the objects of a deleted Operand are still there.
    pub struct InventoryStatus {
        /// When the controller first had to wait, in RFC 3339.
        pub waiting_since: String,
        pub message: String,
    }
}
