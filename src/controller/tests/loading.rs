//! How a pass comes by its inputs, and what it does when it cannot.

use super::host::{BLUEPRINT, CONFIG, Host, blueprint, calls, config_map, of_kind, operand, operand_id};
use crate::controller::{Needs, needs};
use crate::model::{File, Request};
use serde_json::{Value, json};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: 'web:1'}]}}";

fn loaded(actions: &[Value]) -> Vec<&str> {
    let requests = of_kind(actions, "load").flat_map(|load| load["requests"].as_array().unwrap());
    requests.map(|request| request["target"]["id"].as_str().unwrap()).collect()
}

fn image(host: &Host) -> &Value {
    &host.objects["/Pod/a/p"]["spec"]["containers"][0]["image"]
}

fn with_override() -> Host {
    let mut host = Host::new(POD);
    host.store(CONFIG, config_map(CONFIG, &json!({"image-overrides": "web: web:2"})));
    host.install(&["a/one"]);
    assert_eq!(image(&host), "web:2");
    host
}

#[test]
fn a_first_pass_loads_each_input_once_and_a_later_one_loads_them_together() {
    let mut host = with_override();
    let mut first: Vec<String> = loaded(&host.actions).into_iter().map(String::from).collect();
    assert_eq!(first[..3], [&operand_id("a/one"), BLUEPRINT, CONFIG]);
    let later = host.resync("a/one");
    assert_eq!(of_kind(&later, "load").count(), 1);
    let mut later = loaded(&later);
    first.sort();
    later.sort();
    assert_eq!(later, first);
}

#[test]
fn an_input_that_cannot_be_loaded_is_never_taken_for_absent() {
    let error = |answered| json!({"error": {"message": "no backend", "answered": answered}});
    for (fault, reasons) in [
        (error(true), ["RolledOut", "RolledOut", "RolledOut", "Retrying"]),
        (error(false), ["RolledOut"; 4]),
        (Value::Null, ["RolledOut"; 4]),
        (json!({"forbidden": [CONFIG]}), ["ObjectUnreadable"; 4]),
    ] {
        let mut host = with_override();
        host.objects.get_mut("/Pod/a/p").unwrap()["status"] = json!({"phase": "Succeeded"});
        host.resync("a/one");
        host.load_faults.insert(CONFIG.into(), fault.clone());
        for (reason, pause) in reasons.into_iter().zip([250, 500, 1000, 2000]) {
            host.resync("a/one");
            assert_eq!((host.reason("a/one"), &host.last("setTimer")["after"]), (reason, &json!(pause)), "{fault}");
        }
        assert_eq!(image(&host), "web:2", "{fault}");
    }
}

#[test]
fn a_fault_in_an_input_that_is_no_longer_needed_blocks_nothing() {
    let mut host = with_override();
    let mut moved = blueprint(POD);
    moved["spec"]["configMap"] = json!("other");
    host.load_faults.insert(CONFIG.into(), json!({"error": {"message": "down", "answered": true}}));
    host.put_input(BLUEPRINT, moved);
    host.drain();
    assert_eq!(image(&host), "web:1");
}

#[test]
fn config_maps_that_are_too_large_together_are_not_all_loaded() {
    let mut host = Host::new(POD);
    let names: Vec<_> = (0..40).map(|index| format!("ca-{index}")).collect();
    for id in names.iter().map(|name| format!("/ConfigMap/a/{name}")) {
        host.store(&id, config_map(&id, &json!({"ca-bundle.crt": "#".repeat(1 << 20)})));
    }
    let mut heavy = operand("a/one");
    heavy["spec"]["trust"] = json!({"sources": Value::from_iter(names.iter().map(|name| json!({"configMap": name})))});
    host.put_operand(heavy);
    host.drain();
    assert_eq!(host.status("a/one")["conditions"][0]["message"], "the ConfigMaps that it reads hold more than 12 MiB");
    assert!(loaded(&host.actions).iter().filter(|id| id.contains("/ca-")).count() <= 16);
}

#[test]
fn only_a_trap_is_reported_as_a_limit() {
    let mut host = with_override();
    host.objects.get_mut(&operand_id("a/one")).unwrap()["metadata"]["generation"] = json!("one");
    let actions = host.resync("a/one");
    let failure = host.last("done")["report"]["failure"].as_str().unwrap();
    assert!(failure.starts_with("cannot read the Operand: invalid type"), "{failure}");
    assert_eq!(calls(&actions).count(), 0);

    let mut host = with_override();
    host.traps = 1;
    host.resync("a/one");
    assert_eq!((host.reason("a/one"), image(&host)), ("LimitExceeded", &json!("web:2")));
    // If even the report traps, the pass fails, and is not started again at once.
    host.traps = 3;
    host.resync("a/one");
    assert_eq!((host.traps, &host.last("done")["report"]["failure"]), (1, &json!("unreachable")));
}

#[test]
fn a_malformed_event_is_answered_and_the_controller_goes_on() {
    let mut host = with_override();
    host.step(&json!({"scheduler": {"dequeued": 7}}));
    assert!(host.last("reject")["message"].as_str().unwrap().starts_with("the event is malformed: "));
    host.resync("a/one");
    assert_eq!(host.last("done")["report"]["failure"], Value::Null);
}

#[test]
fn the_console_is_told_to_load_what_a_pass_loads() {
    let files = [blueprint(POD), operand("a/one")].map(|it| File::new(it["kind"].to_string(), it.to_string()));
    let mut request = Request::new(files.into());
    request.options.system_namespace = Some("sys".into());
    let Needs { targets, configurations } = needs(&request);
    let host = with_override();
    assert_eq!(Vec::from_iter(targets.iter().map(|target| &target.id)), loaded(&host.actions)[2..]);
    assert_eq!((&*configurations[0].blueprint, &*configurations[0].target.id), ("app", CONFIG));
}
