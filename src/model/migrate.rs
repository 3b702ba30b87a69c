//! Reads what earlier releases stored. No other file knows an old form.

use super::{PodPolicyStatus, WorkloadRestart};
use serde_json::{Value, json};

/// The first release named the next CA to expire in this field of `status.bundle`, and had no `upcoming`.
const EXPIRY_SUBJECT: &str = "nextExpirySubject";

/// Both releases held an Operand with this finalizer until its objects were deleted. It gives way to an Inventory.
pub(crate) const FINALIZER: &str = "fitout.dev/cleanup";

/// Both releases wrote this after the truststore's option, and running pods still have it.
pub(crate) const JAVA_TYPE_OPTION: &str = " -Djavax.net.ssl.trustStoreType=PKCS12";

/// A revision that `fd04ce7` stored has no `publicRoots`. Its pods got none, and by default only OpenSSL's variable.
pub(crate) fn update_snapshot(snapshot: &mut Value) {
    // Of the policies that selected a pod, only the first applied.
    if snapshot.get("yields").is_none() {
        crate::yaml::set_json(snapshot, &["yields"], true.into());
    }
    if snapshot.get("publicRoots").is_none() {
        crate::yaml::set_json(snapshot, &["publicRoots"], "".into());
        if let Some(trust) = snapshot.pointer_mut("/items/0/spec/trust")
            && trust.pointer("/clients/0").is_none()
        {
            crate::yaml::set_json(trust, &["clients"], json!(["openssl"]));
        }
    }
}

/// Adds the old fields to the schema of an Operand's status. The API server hides a stored field that the schema lacks.
#[cfg(feature = "cli")]
pub(crate) fn declare_old_fields(schema: &mut Value) {
    let field = json!({"description": "No longer written. The controller moves it to `upcoming`.", "type": "string"});
    crate::yaml::set_json(
        schema,
        &["properties", "bundle", "properties", EXPIRY_SUBJECT],
        field,
    );
}

/// Gives an Operand's status the present form. Returns whether it gained anything, and so has to be stored again.
pub(crate) fn update_status(status: &mut Value) -> bool {
    let mut is_changed = false;
    if let Some(Value::Object(bundle)) = status.get_mut("bundle")
        && let Some(subject) = bundle.remove(EXPIRY_SUBJECT)
        && let Some(not_after) = bundle.get("nextExpiry")
        && !bundle.contains_key("upcoming")
    {
        let upcoming = json!([{"subject": subject, "notAfter": not_after}]);
        bundle.insert("upcoming".into(), upcoming);
        is_changed = true;
    }
    // The first release had no soak, so the holder of a slot had no trial.
    if let Some(Value::Object(rollout)) = status.get_mut("rollout")
        && rollout.get("holdsPlace") == Some(&Value::Bool(true))
        && !rollout.contains_key("trial")
    {
        rollout.insert("trial".into(), json!({"soaks": true}));
        is_changed = true;
    }
    is_changed
}

/// Gives a PodPolicy's status the present form. `fd04ce7` stored no changes with a restart: it soaked each, and gave no
/// slot to a workload that was broken.
pub(crate) fn update_policy_status(status: &mut PodPolicyStatus) {
    let is_old = |it: &&mut WorkloadRestart| it.changes.is_empty() && !it.is_for_new_pods;
    for restart in status.restarts.iter_mut().filter(is_old) {
        restart.soaks |= restart.holds_slot;
        restart.was_broken |= !restart.holds_slot;
    }
}

/// The server makes this manager up for what an object held before it tracked any.
pub(crate) const UNKNOWN_MANAGER: &str = "before-first-apply";

/// Whether this entry of `managedFields` is that of a workload's former author. The first release adopted an object
/// without taking over its author's fields.
pub(crate) fn is_former_author(group: &str, entry: &Value) -> bool {
    group == "apps" && entry.pointer("/fieldsV1/f:spec/f:selector").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_status_gets_the_present_form_once() {
        let (end, soaking) = ("2030-01-01T00:00:00Z", json!({"soaks": true}));
        let upcoming =
            json!([{"subject": "CN=a", "notAfter": end}, {"subject": "CN=b", "notAfter": end}]);
        for (mut status, want, must_store) in [
            (
                json!({"bundle": {"nextExpiry": end, "nextExpirySubject": "CN=a"}}),
                json!({"bundle": {"nextExpiry": end, "upcoming": [upcoming[0]]}}),
                true,
            ),
            (
                json!({"bundle": {"nextExpiry": end, "nextExpirySubject": "CN=a", "upcoming": upcoming}}),
                json!({"bundle": {"nextExpiry": end, "upcoming": upcoming}}),
                false,
            ),
            (
                json!({"rollout": {"holdsPlace": true}}),
                json!({"rollout": {"holdsPlace": true, "trial": soaking}}),
                true,
            ),
            (
                json!({"rollout": {"holdsPlace": false}}),
                json!({"rollout": {"holdsPlace": false}}),
                false,
            ),
            (
                json!({"bundle": 1, "rollout": []}),
                json!({"bundle": 1, "rollout": []}),
                false,
            ),
            (Value::Null, Value::Null, false),
        ] {
            assert_eq!((update_status(&mut status), &status), (must_store, &want));
            assert_eq!((update_status(&mut status), &status), (false, &want));
        }
    }
}
