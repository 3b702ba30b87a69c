//! Each Operand stays on its revision, also in a fleet whose members differ.

use super::fixtures::{
    BLUEPRINT, CONFIG, DEPLOYMENT, config_map, deployment_id, operand, operand_id,
};
use super::host::Host;
use crate::cluster::Answer;
use serde_json::{Value, json};

const KEYS: [&str; 3] = ["a/one", "b/one", "c/one"];

/// Each may pin its image.
fn fleet() -> Host {
    let components = json!([{"name": "all", "manifests": ["a.yaml"], "containers": {"c": {"name": "c", "pinnable": true}}}]);
    let spec = json!({"images": {"c": "web:1"}, "components": components});
    let mut host = Host::with_spec(DEPLOYMENT, spec);
    configure(&mut host, "web:1");
    host.install(&KEYS);
    KEYS.iter().for_each(|key| host.roll_out(key));
    host.wait(2000);
    host
}

fn configure(host: &mut Host, image: &str) {
    let data = json!({"policy": "rollout: {maxConcurrent: 1, soak: 0s}", "image-overrides": format!("c: {image}")});
    host.server.put(CONFIG, config_map(data));
    host.wait(10_000);
}

fn pin(host: &mut Host, key: &str, image: Option<&str>) {
    let images = image.map_or(json!({}), |image| json!({"c": {"image": image}}));
    host.edit(&operand_id(key), |it| it["spec"]["containers"] = images);
    host.wait(10_000);
}

#[test]
fn a_canary_that_pins_a_bad_image_away_keeps_its_slot_until_the_revert() {
    let mut host = fleet();
    configure(&mut host, "web:bad");
    pin(&mut host, KEYS[0], Some("web:own"));
    host.roll_out(KEYS[0]);
    host.resync();
    assert_eq!(
        KEYS.map(|key| host.image(key)),
        ["web:own", "web:1", "web:1"]
    );
    configure(&mut host, "web:1");
    assert_eq!(KEYS.map(|key| host.reason(key)), ["RolledOut"; 3]);
    assert_eq!(host.status(KEYS[0])["rollout"]["holdsPlace"], false);
}

#[test]
fn an_edit_does_not_bring_in_a_bad_change_that_had_passed_the_operand_by() {
    let mut host = fleet();
    pin(&mut host, KEYS[2], Some("web:own"));
    host.roll_out(KEYS[2]);
    assert_eq!(host.image(KEYS[2]), "web:own");
    configure(&mut host, "web:bad");
    pin(&mut host, KEYS[2], None);
    assert_eq!(
        KEYS.map(|key| host.image(key)),
        ["web:bad", "web:1", "web:1"]
    );
}

#[test]
fn a_workload_that_is_taken_over_keeps_a_hot_fix_that_is_not_yet_proven() {
    let mut host = fleet();
    configure(&mut host, "web:fix");
    let pods = json!({"spec": {"containers": [{"name": "c", "image": "web:fix"}]}});
    let running = json!({"spec": {"template": pods}});
    host.server.put(&deployment_id("d/one"), running);
    host.server.put(&operand_id("d/one"), operand("d/one"));
    host.wait(10_000);
    assert_eq!(
        (host.image("d/one"), host.reason("d/one")),
        ("web:fix", "Waiting")
    );
}

#[test]
fn an_edit_that_needs_the_latest_blueprint_takes_its_turn_with_it() {
    let mut host = fleet();
    configure(&mut host, "web:2");
    // Its revision is older than the parameter.
    host.patch(
        BLUEPRINT,
        json!({"spec": {"parameters": {"colour": {"default": "red"}}}}),
    );
    host.patch(
        &operand_id(KEYS[1]),
        json!({"spec": {"parameters": {"colour": "blue"}}}),
    );
    host.wait(10_000);
    assert!(
        host.message(KEYS[1])
            .ends_with("its own edit needs that change, and waits too")
    );
    KEYS.iter().for_each(|key| host.roll_out(key));
    assert_eq!(KEYS.map(|key| host.image(key)), ["web:2"; 3]);
}

#[test]
fn an_operand_with_no_revision_gets_one_with_no_write_to_its_objects() {
    let mut host = fleet();
    let stored = |host: &Host| {
        Vec::from_iter(
            host.server
                .with_prefix("apps/ControllerRevision/sys/")
                .map(|(id, _)| id.clone()),
        )
    };
    let before = stored(&host);
    before.iter().for_each(|id| drop(host.server.remove(id)));
    for key in KEYS {
        host.patch(
            &operand_id(key),
            json!({"status": {"rollout": {"shared": "earlier"}}}),
        );
    }
    let calls = host.calls_of(|host| (host.restart(), host.wait(10_000)).1);
    assert_eq!(calls.iter().find(|call| call.user.is_some()), None);
    assert_eq!(stored(&host), before);
}

#[test]
fn a_change_that_cannot_be_stored_is_not_applied() {
    let mut host = fleet();
    host.faults
        .push(("apps/ControllerRevision/sys/".into(), Answer::Status(403)));
    configure(&mut host, "web:2");
    assert_eq!(
        (host.reason(KEYS[0]), host.running(&KEYS, "web:1").len()),
        ("ApplyForbidden", 3)
    );
    host.faults.clear();
    host.wait(60_000);
    assert_eq!(host.running(&KEYS, "web:2").len(), 1);
}

#[test]
fn a_change_to_objects_with_no_pods_needs_no_proof() {
    let mut host = Host::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
    host.server.put(
        CONFIG,
        config_map(json!({"policy": "rollout: {maxConcurrent: 1, soak: 0s}"})),
    );
    host.install(&KEYS);
    let files = json!({"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}"});
    host.patch(BLUEPRINT, json!({"spec": {"files": files}}));
    host.settle();
    assert!(
        ["a", "b", "c"]
            .iter()
            .all(|it| host.has(&format!("/ConfigMap/{it}/new")))
    );
    assert_eq!(host.status(KEYS[0])["diagnostics"], Value::Null);
}
