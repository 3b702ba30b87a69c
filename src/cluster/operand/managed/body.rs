//! What is sent to apply a planned object.

use super::{ManagedObject, platform};
use crate::cluster::api::MUST_BE_NEW;
use crate::cluster::operand::keep;
use crate::cluster::protocol::Verb;
use crate::yaml::set_json;
use base64::Engine;
use serde_json::Value;

impl ManagedObject {
    pub(super) fn body(&self, verb: Verb) -> Value {
        let mut body = self.manifest.clone();
        for field in &self.filled_in {
            platform::leave_out(&mut body, field);
        }
        for (key, value) in &self.generated.applied {
            set_json(&mut body, &["data", key], value.clone());
        }
        if let Some(account) = &self.service_account {
            platform::keep_added_secrets(&mut body, account, !self.is_current());
        }
        if self
            .live
            .as_ref()
            .is_some_and(|live| live.identity.replicas_manager.is_some())
        {
            body.get_mut("spec")
                .and_then(Value::as_object_mut)
                .map(|spec| spec.remove("replicas"));
        }
        if keep::is_declared(&self.id, &body)
            || self.live.as_ref().is_some_and(|live| live.identity.is_kept)
        {
            body.get_mut("metadata")
                .and_then(Value::as_object_mut)
                .map(|fields| fields.remove("ownerReferences"));
        }
        // The apply is forced, so it must fail if the object has changed since its owner and managers were checked.
        if verb == Verb::Apply {
            let version = self.version().unwrap_or(MUST_BE_NEW);
            set_json(&mut body, &["metadata", "resourceVersion"], version.into());
        }
        body
    }
}

/// A manifest that was saved from a cluster still has these, and an apply that carries them is refused.
pub(super) fn drop_server_fields(manifest: &mut Value) {
    if let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
        for field in [
            "uid",
            "resourceVersion",
            "generation",
            "creationTimestamp",
            "managedFields",
            "selfLink",
        ] {
            metadata.remove(field);
        }
    }
}

/// The server tracks no manager for the `data` that `stringData` becomes, so it would miss edits and removals.
pub(super) fn encode_string_data(secret: &mut Value) {
    let Some(Value::Object(strings)) = secret.get("stringData").cloned() else {
        return;
    };
    if !strings.values().all(Value::is_string) {
        return;
    }
    for (key, text) in strings {
        let encoded =
            base64::engine::general_purpose::STANDARD.encode(text.as_str().unwrap_or_default());
        set_json(secret, &["data", &key], encoded.into());
    }
    secret
        .as_object_mut()
        .map(|fields| fields.remove("stringData"));
}
