//! A status that cannot be read stalls its Operand, and loses nothing. One in an old form is stored again.

use super::admission;
use super::fixtures::{BLUEPRINT, blueprint, config_map, operand_id};
use super::host::Host;
use crate::cluster::Verb;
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
    let whole = host.get(&operand_id(KEY)).clone();
    host.edit(&operand_id(KEY), |operand| {
        *operand["status"].pointer_mut(pointer).unwrap() = value
    });
    host.settle();
    (host, whole)
}

fn without_report(status: &Value) -> Value {
    let mut rest = status.clone();
    rest.as_object_mut()
        .unwrap()
        .retain(|key, _| !["conditions", "diagnostics"].contains(&key.as_str()));
    rest
}

#[test]
fn nothing_is_applied_or_overwritten_until_it_is_corrected() {
    for (pointer, value) in damages() {
        let (mut host, whole) = damaged(pointer, value);
        let before = without_report(host.status(KEY));
        host.server.put(
            BLUEPRINT,
            blueprint("{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}"),
        );
        host.wait(2000);
        let status = host.status(KEY);
        assert_eq!(
            (host.reason(KEY), &status["conditions"][2]["status"]),
            ("StatusUnreadable", &json!("True"))
        );
        assert_eq!(
            (&status["diagnostics"][0]["code"], without_report(status)),
            (&json!("status-unreadable"), before)
        );
        assert_eq!(
            host.events("a").last().unwrap()["reason"],
            "StatusUnreadable"
        );
        assert!(!host.has("/ConfigMap/a/new"), "{pointer}");

        assert_eq!(host.calls_of(|host| host.wait(60_000)), [], "{pointer}");
        host.server.put(&operand_id(KEY), whole);
        host.wait(60_000);
        assert_eq!((host.reason(KEY), host.has(OBJECT)), ("RolledOut", false));
    }
}

#[test]
fn a_deletion_needs_only_the_inventory() {
    for (pointer, value) in damages() {
        let (mut host, _) = damaged(pointer, value);
        host.resync();
        host.server.remove(&operand_id(KEY));
        host.settle();
        assert!(!host.has(OBJECT), "{pointer}");
    }
}

#[test]
fn a_blocked_operand_keeps_the_name_of_its_next_ca() {
    let mut host = Host::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
    host.install(&[KEY]);
    host.server.put(BLUEPRINT, blueprint("{broken"));
    host.wait(2000);
    let mut want = host.status(KEY).clone();
    assert_eq!(want["diagnostics"][0]["severity"], "error");

    let end = "2030-01-01T00:00:00Z";
    want["bundle"] = json!({"sha256": "ab", "certificates": 1, "expired": 0, "nextExpiry": end});
    let mut old = want.clone();
    old["bundle"]["nextExpirySubject"] = json!("CN=Corp");
    want["bundle"]["upcoming"] = json!([{"subject": "CN=Corp", "notAfter": end}]);
    host.edit(&operand_id(KEY), |operand| operand["status"] = old);
    host.settle();

    assert_eq!(
        host.resync()
            .iter()
            .filter(|call| call.verb != Verb::Get)
            .count(),
        1
    );
    assert_eq!(host.status(KEY), &want);
    assert_eq!(
        host.resync()
            .iter()
            .filter(|call| call.verb != Verb::Get)
            .count(),
        0
    );
}

#[test]
fn a_blueprint_and_a_policy_say_that_their_configuration_does_not_exist() {
    let lack = |host: &mut Host, id: &str| {
        host.wait(5000);
        let message = host.get(id)["status"]["conditions"][0]["message"].as_str();
        let (_, rest) = message?.split_once("; it has no configuration, as ")?;
        Some(rest.to_owned())
    };
    let mut controller = Host::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
    let mut leader = admission::Admission::new().leader;
    for (host, id, name) in [
        (&mut controller, BLUEPRINT, "app"),
        (&mut leader, admission::POLICY, "all"),
    ] {
        let configuration = format!("/ConfigMap/sys/{name}-config");
        let want = format!("ConfigMap sys/{name}-config does not exist");
        for _ in 0..2 {
            host.server.put(&configuration, config_map(json!({})));
            assert_eq!(lack(host, id), None);
            host.server.remove(&configuration);
            assert_eq!(lack(host, id), Some(want.clone()));
        }
        host.restart();
        assert_eq!(lack(host, id), Some(want));
    }
}
