//! Which Operand gets a pass, and when.

use super::host::{BLUEPRINT, CONFIG, Host, RESYNC, blueprint, config_map, of_kind, operand, operand_id};
use serde_json::{Value, json};

const DEPLOYMENT: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '${fitout.name}'},
    spec: {template: {spec: {containers: [{name: c, image: 'web:1'}]}}}}";
const SHARED: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}";

fn deployment_id(key: &str) -> String {
    format!("apps/Deployment/{key}")
}

fn roll_out(host: &mut Host, key: &str) {
    let mut live = host.objects[&deployment_id(key)].clone();
    let generation = &live["metadata"]["generation"];
    live["status"] =
        json!({"observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
    host.put_owned(&deployment_id(key), live);
    host.drain();
}

fn fleet(keys: &[&str]) -> Host {
    let mut host = Host::new(DEPLOYMENT);
    host.install(keys);
    keys.iter().for_each(|key| roll_out(&mut host, key));
    host
}

fn override_image(host: &mut Host, image: &str) {
    let data = json!({"policy": "rollout: {maxConcurrent: 2, soak: 0s}", "image-overrides": format!("web: {image}")});
    host.put_input(CONFIG, config_map(CONFIG, &data));
}

fn running<'a>(host: &Host, keys: &[&'a str], image: &str) -> Vec<&'a str> {
    let pod = |key: &str| &host.objects[&deployment_id(key)]["spec"]["template"]["spec"];
    keys.iter().copied().filter(|key| pod(key)["containers"][0]["image"] == image).collect()
}

#[test]
fn a_shared_change_moves_on_as_slots_are_given_back() {
    let keys = ["a/one", "a/two", "b/one", "c/one", "d/one"];
    let mut host = fleet(&keys);
    override_image(&mut host, "web:2");
    host.drain();
    assert_eq!((running(&host, &keys, "web:2"), host.reason("a/two")), (vec!["a/one", "b/one"], "Waiting"));
    let message = |key| host.status(key)["conditions"][0]["message"].as_str().unwrap().split_once(": ").unwrap().1;
    assert_eq!(message("a/two"), "another Operand in this namespace has yet to roll out: a/one");
    assert_eq!(message("d/one"), "2 other Operands have yet to roll out, and `policy.rollout.maxConcurrent` is 2");
    assert_eq!(host.last("logHolders")["holders"], json!(["a/one", "b/one"]));
    roll_out(&mut host, "b/one");
    assert_eq!(running(&host, &keys, "web:2"), ["a/one", "b/one", "c/one"]);
    assert_eq!(host.last("logHolders")["holders"], json!(["a/one", "c/one"]));

    // A fix goes to the holders before the others, and to nobody else.
    override_image(&mut host, "web:3");
    assert_eq!(host.queue, ["a/one", "c/one", "a/two", "b/one", "d/one"]);
    host.drain();
    assert_eq!(running(&host, &keys, "web:3"), ["a/one", "c/one"]);

    host.objects.remove(&operand_id("a/one"));
    host.tell(json!({"operandDeleted": {"operand": "a/one"}}));
    assert_eq!(host.queue, ["a/one", "a/two"]);
}

#[test]
fn after_a_restart_the_holders_are_urgent_and_keep_their_slots() {
    let keys = ["a/one", "b/one", "c/one"];
    let mut old = fleet(&keys);
    override_image(&mut old, "web:2");
    old.drain();
    let mut host = Host::new(DEPLOYMENT);
    host.objects = old.objects.clone();
    keys.iter().rev().for_each(|key| host.put_operand(old.objects[&operand_id(key)].clone()));
    let lanes: Vec<_> = of_kind(&host.actions, "enqueue").map(|action| &action["lane"]).collect();
    assert_eq!(lanes, ["routine", "urgent", "urgent"]);
    host.drain();
    assert_eq!(running(&host, &keys, "web:2"), ["a/one", "b/one"]);
}

#[test]
fn an_operand_whose_pass_fails_leaves_the_free_slot_to_the_next() {
    let keys = ["a/one", "b/one", "c/one", "d/one"];
    let mut host = fleet(&keys);
    override_image(&mut host, "web:2");
    host.drain();
    host.load_faults.insert(operand_id("c/one"), json!({"error": {"message": "down", "answered": true}}));
    roll_out(&mut host, "a/one");
    assert_eq!(running(&host, &keys, "web:2"), ["a/one", "b/one", "d/one"]);
}

#[test]
fn a_pass_does_not_start_another_by_its_own_writes() {
    let mut host = Host::new(DEPLOYMENT);
    host.install(&["a/one"]);
    assert_eq!((of_kind(&host.actions, "done").count(), of_kind(&host.actions, "startPass").count()), (2, 1));
    assert_eq!(host.last("setTimer"), &json!({"do": "setTimer", "operand": "a/one", "after": RESYNC, "latest": null}));

    host.objects.remove(&deployment_id("a/one"));
    host.tell(json!({"ownedChanged": {"id": deployment_id("a/one"), "version": ""}}));
    host.drain();
    assert_eq!(running(&host, &["a/one"], "web:1"), ["a/one"]);
}

#[test]
fn five_quick_repairs_make_the_next_ones_wait_for_a_timer_until_a_quiet_minute() {
    let mut host = Host::new(SHARED);
    host.install(&["a/one"]);
    let mut is_repaired_at_once = |pause| {
        host.now += pause;
        let mut live = host.objects["/ConfigMap/a/shared"].clone();
        live["metadata"]["managedFields"] = json!([]);
        host.put_owned("/ConfigMap/a/shared", live);
        let is_queued = !host.queue.is_empty();
        host.resync("a/one");
        assert_ne!(host.objects["/ConfigMap/a/shared"]["metadata"]["managedFields"], json!([]));
        (is_queued, host.last("setTimer")["latest"].as_u64())
    };
    for _ in 0..4 {
        assert_eq!(is_repaired_at_once(59_000), (true, None));
    }
    assert_eq!(is_repaired_at_once(59_000), (true, Some(15_000)));
    assert_eq!(is_repaired_at_once(59_000), (false, Some(15_000)));
    assert_eq!(is_repaired_at_once(60_000), (true, None));
}

#[test]
fn only_operands_that_can_reach_the_namespace_are_planned_as_rivals() {
    let listed = |host: &Host| -> Vec<Value> {
        let starts = of_kind(&host.actions, "startPass").map(|action| &action["start"]);
        starts.filter(|start| start["purpose"] == "listClaims").map(|start| start["operand"].clone()).collect()
    };
    let mut host = Host::new(SHARED);
    host.install(&["a/one", "a/two", "b/one"]);
    assert_eq!(listed(&host), ["a/two"]);
    assert_eq!(
        ["a/one", "a/two", "b/one"].map(|key| host.reason(key)),
        ["ObjectContested", "ObjectContested", "RolledOut"]
    );

    // What was listed before a change is not trusted after it.
    host.put_input(BLUEPRINT, blueprint(&SHARED.replace("shared", "'${fitout.name}'")));
    host.drain();
    assert_eq!(["a/one", "a/two"].map(|key| host.reason(key)), ["RolledOut"; 2]);

    let mut host = Host::new(SHARED);
    host.tell(json!({"clusterScoped": ["app"]}));
    host.install(&["a/one", "b/one"]);
    assert_eq!(listed(&host), ["b/one"]);
}

#[test]
fn a_watch_that_changes_state_gives_a_pass_to_those_that_need_it() {
    let mut host = fleet(&["a/one"]);
    for (kind, selector, is_due) in [
        ("ConfigMap", Some("metadata.name=other"), false),
        ("ConfigMap", Some("metadata.name=app-config"), true),
        ("ImageDigestMirrorSet", None, true),
        ("Deployment", None, false),
    ] {
        host.tell(json!({"watchStateChanged": {"kind": kind, "selector": selector}}));
        assert_eq!(host.queue.len(), usize::from(is_due), "{kind} {selector:?}");
        host.drain();
    }
}

#[test]
fn an_operand_that_is_replaced_starts_with_a_clean_record() {
    let mut host = fleet(&["a/one"]);
    let mut replacement = operand("a/one");
    replacement["metadata"]["uid"] = json!("new");
    host.put_operand(replacement);
    host.tell(json!("metricsWanted"));
    assert_eq!(host.last("metrics")["operands"], json!([{"operand": "a/one", "blueprint": "app", "metrics": null}]));
    assert_eq!((&host.last("clearTimer")["operand"], host.queue.len()), (&json!("a/one"), 1));
}
