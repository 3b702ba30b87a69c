//! Which of the cluster's objects outlive their Operand, and taking them out of the garbage collector's reach.

use super::owner::{controller_of, is_ours};
use crate::cluster::api::{Refusal, list_at, text_at, version_guard};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OWNER;
use crate::object::{Id, KEEP, is_keep_marker};
use crate::yaml::set_json;
use serde_json::{Value, json};

/// Kubernetes makes such a Secret's data, and deletes the Secret with its account.
const TOKEN_OF: &str = "/metadata/annotations/kubernetes.io~1service-account.name";

/// By its kind or by a marker. `object` is a manifest, or the cluster's object.
pub(super) fn is_declared(id: &Id, object: &Value) -> bool {
    let markers = ["/metadata/labels", "/metadata/annotations"]
        .map(|at| object.pointer(at).and_then(Value::as_object));
    let mut markers = markers.into_iter().flatten().flatten();
    id.is_never_deleted()
        || markers.any(|(key, value)| is_keep_marker(key, value.as_str().unwrap_or_default()))
}

pub(super) fn is_kept(id: &Id, live: &Value) -> bool {
    is_declared(id, live) || is_adopted_secret(id, live) || is_secret_that_others_filled(id, live)
}

fn is_secret(id: &Id, live: &Value) -> bool {
    id.is("", "Secret") && live.pointer(TOKEN_OF).is_none()
}

fn is_adopted_secret(id: &Id, live: &Value) -> bool {
    let is_applied = list_at(live, "/metadata/managedFields").iter().any(is_ours);
    let is_controlled = controller_of(list_at(live, "/metadata/ownerReferences")).is_some();
    is_secret(id, live) && (!is_applied || is_controlled)
}

/// The field managers tell, so the data is never read.
fn is_secret_that_others_filled(id: &Id, live: &Value) -> bool {
    let has_content = |entry: &Value| {
        ["f:data", "f:stringData", "f:type"]
            .iter()
            .any(|it| entry["fieldsV1"].get(it).is_some())
    };
    let mut others = list_at(live, "/metadata/managedFields")
        .iter()
        .filter(|entry| !is_ours(entry));
    is_secret(id, live) && others.any(has_content)
}

/// The patch that leaves it to Fitout alone whether an object is deleted. It changes only annotations and owner references.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Protection(pub Value);

impl Protection {
    /// `None` if the object needs none. `resource_uid` is the resource that the Operand is kept for.
    pub fn of(id: &Id, live: &Value, operand: &Id, resource_uid: Option<&str>) -> Option<Self> {
        if live.pointer("/metadata/deletionTimestamp").is_some() {
            return None;
        }
        // A platform may use the owners of a Namespace or a CRD to say whose it is.
        let loses_all = is_kept(id, live) && !id.holds_objects();
        // Any object may be marked a moment before the resource is deleted, when no pass could still protect it.
        let stays = |owner: &&Value| !loses_all && owner["uid"].as_str() != resource_uid;
        let owners = list_at(live, "/metadata/ownerReferences");
        let remaining: Vec<&Value> = owners.iter().filter(stays).collect();
        // Once it has been applied, nothing else would show that it was adopted.
        let needs_marker = is_adopted_secret(id, live) && !is_declared(id, live);
        if remaining.len() == owners.len() && !needs_marker {
            return None;
        }
        let mut annotations = live
            .pointer("/metadata/annotations")
            .cloned()
            .unwrap_or_else(|| json!({}));
        // An owner reference may have been all that made it the Operand's.
        set_json(&mut annotations, &[OWNER], operand.namespaced_name().into());
        if needs_marker {
            set_json(&mut annotations, &[KEEP], "true".into());
        }
        Some(Self(json!([
            version_guard(text_at(live, "/metadata/resourceVersion")),
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
            {"op": "add", "path": "/metadata/ownerReferences", "value": remaining},
        ])))
    }

    pub fn diagnose(refusal: &Refusal, id: &Id) -> Diagnostic {
        let fault = refusal.diagnose("remove the owner references of", id);
        if fault.code != Code::ApplyForbidden {
            return fault;
        }
        fault.help(
            "its owner would take it along when deleted; apply the roles that `fitout rbac` prints, as OpenShift asks \
             for `delete` to change them, or remove its `ownerReferences` yourself",
        )
    }
}
