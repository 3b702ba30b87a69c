//! A status that cannot be read stalls its Operand, and loses nothing.

use super::host::{BLUEPRINT, Host, blueprint, calls, operand_id};
use serde_json::{Value, json};

const KEY: &str = "a/one";
const OBJECT: &str = "/ConfigMap/a/old";

/// Each is a pointer into status, and what is put there.
fn damages() -> [(&'static str, Value); 4] {
    [
        ("/rollout/generation", json!("one")),
        ("/rollout", json!({"revision": "r"})),
        ("/inventory/0", json!(OBJECT)),
        ("/inventory/0/id", json!("ConfigMap old")),
    ]
}

/// Gives the host, and the Operand as it was before the damage.
fn damaged(pointer: &str, value: Value) -> (Host, Value) {
    let mut host = Host::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
    host.install(&[KEY]);
    let operand = host.objects.get_mut(&operand_id(KEY)).unwrap();
    let whole = operand.clone();
    *operand["status"].pointer_mut(pointer).unwrap() = value;
    (host, whole)
}

fn without_report(status: &Value) -> Value {
    let mut rest = status.clone();
    rest.as_object_mut().unwrap().retain(|key, _| !["conditions", "diagnostics"].contains(&key.as_str()));
    rest
}

#[test]
fn nothing_is_applied_or_overwritten_until_it_is_corrected() {
    for (pointer, value) in damages() {
        let (mut host, whole) = damaged(pointer, value);
        let before = without_report(host.status(KEY));
        host.put_input(BLUEPRINT, blueprint("{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}"));
        host.drain();
        let status = host.status(KEY);
        assert_eq!((host.reason(KEY), &status["conditions"][2]["status"]), ("StatusUnreadable", &json!("True")));
        assert_eq!((&status["diagnostics"][0]["code"], without_report(status)), (&json!("status-unreadable"), before));
        assert_eq!(host.last("done")["report"]["events"][0]["reason"], "StatusUnreadable");
        assert!(!host.objects.contains_key("/ConfigMap/a/new"), "{pointer}");

        host.now += 60_000;
        assert_eq!(calls(&host.resync(KEY)).count(), 0, "{pointer}");
        assert_eq!(host.last("setTimer")["after"], 500);

        host.store(&operand_id(KEY), whole);
        host.resync(KEY);
        assert_eq!((host.reason(KEY), host.objects.contains_key(OBJECT)), ("RolledOut", false));
    }
}

#[test]
fn a_deletion_needs_only_the_inventory() {
    for (pointer, value) in damages() {
        let (mut host, _) = damaged(pointer, value);
        host.resync(KEY);
        host.remove(&operand_id(KEY));
        host.drain();
        assert!(!host.objects.contains_key(OBJECT), "{pointer}");
    }
}
