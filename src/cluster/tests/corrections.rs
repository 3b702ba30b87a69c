//! A release that fits the same input differently changes workloads at the pace of any shared change.

use super::fixtures::{CONFIG, config_map, deployment_id, operand_id};
use super::host::Host;
use crate::cluster::RoleName;
use serde_json::{Value, json};

const KEYS: [&str; 3] = ["a/one", "a/two", "b/one"];
const MANIFEST: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '${fitout.name}'}, spec: {template: {spec:
    {containers: [{name: c, image: 'q.io/web:1', imagePullPolicy: Never, args: [--job-image=q.io/job:1]}]}}}}";
const CONTAINER: &str = "/spec/template/spec/containers/0";

/// A controller that starts on what an earlier release left: the pod spec's image mirrored, and the argument not.
fn upgraded(rollout: &str) -> Host {
    let mut host = Host::new(MANIFEST);
    let data = json!({"policy": format!("rollout: {rollout}"), "image-mirrors": "q.io: m.example"});
    host.server.put(CONFIG, config_map(data));
    host.install(&KEYS);
    KEYS.iter().for_each(|key| host.roll_out(key));
    let mut server = host.server.clone();
    for key in KEYS {
        let (mut workload, mut operand) = (
            host.get(&deployment_id(key)).clone(),
            host.get(&operand_id(key)).clone(),
        );
        let container = workload.pointer_mut(CONTAINER).unwrap();
        (container["image"], container["args"]) =
            (json!("m.example/web:1"), json!(["--job-image=q.io/job:1"]));
        operand["status"]["inventory"][0]["digest"] = json!("earlier");
        operand["status"]["rollout"]["revision"] = json!("earlier");
        server.put(&deployment_id(key), workload);
        server.put(&operand_id(key), operand);
    }
    let mut host = Host::of(RoleName::Controller, server);
    host.settle();
    host
}

fn corrected(host: &Host) -> Vec<&'static str> {
    let arguments =
        |key| -> &Value { &host.get(&deployment_id(key)).pointer(CONTAINER).unwrap()["args"] };
    let mut keys = host.running(&KEYS, "q.io/web:1");
    keys.retain(|key| *arguments(key) == json!(["--job-image=m.example/job:1"]));
    keys
}

#[test]
fn corrected_images_take_slots() {
    let mut host = upgraded("{maxConcurrent: 1, soak: 0s}");
    for count in 1..=KEYS.len() {
        let done = corrected(&host);
        assert_eq!(done.len(), count);
        done.iter().for_each(|key| host.roll_out(key));
    }
}

#[test]
fn corrected_images_wait_for_the_end_of_a_pause() {
    let host = upgraded("{paused: true}");
    assert_eq!(host.running(&KEYS, "m.example/web:1"), KEYS);
}
