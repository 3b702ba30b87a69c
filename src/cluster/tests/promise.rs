//! A bad shared change reaches at most `maxConcurrent` Operands, in the cases that have a rule of their own.

use super::admission::{CA, OTHER_CA};
use super::fixtures::{BLUEPRINT, CONFIG, DEPLOYMENT, config_map, deployment_id, operand_id};
use super::host::Host;
use crate::cluster::Verb;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const KEYS: [&str; 5] = ["a/one", "b/one", "c/one", "d/one", "e/one"];

fn fleet(spec: Value) -> Host {
    let mut host = Host::with_spec(DEPLOYMENT, spec);
    host.install(&KEYS);
    roll_out_all(&mut host, &KEYS);
    host
}

/// Lets every pod start, in as many waves as that may take.
fn roll_out_all(host: &mut Host, keys: &[&str]) {
    for _ in 0..4 {
        keys.iter().for_each(|key| host.roll_out(key));
    }
    assert!(keys.iter().all(|key| host.reason(key) == "RolledOut"));
}

fn put_everywhere(host: &mut Host, name: &str, certificate: &str) {
    for key in KEYS {
        let mut bundle = config_map(json!({"ca-bundle.crt": certificate}));
        bundle["metadata"] = json!({"labels": {"fitout.dev/watch": "true"}});
        host.server
            .put(&format!("/ConfigMap/{}", key.replace("one", name)), bundle);
    }
    host.wait(10_000);
}

#[test]
fn in_a_long_line_only_the_first_wave_is_ever_written_across_restarts_too() {
    let keys: Vec<String> = (0..40).map(|index| format!("n{index}/one")).collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    let mut host = Host::fleet(&keys);
    let calls = host.calls_of(|host| {
        for image in ["web:bad", "web:worse"] {
            host.override_image(image);
            host.wait(10_000);
            let waiting = keys
                .iter()
                .filter(|key| host.reason(key) == "Waiting")
                .count();
            assert_eq!((host.running(&keys, image).len(), waiting), (2, 38));
            host.restart();
        }
        host.server.remove(CONFIG);
    });
    assert_eq!(host.running(&keys, "web:1"), keys);
    let applied = calls
        .iter()
        .filter(|call| call.verb == Verb::Apply && call.target.kind == "Deployment");
    assert_eq!(
        applied
            .map(|call| &call.target.id)
            .collect::<BTreeSet<_>>()
            .len(),
        2
    );
}

#[test]
fn a_scale_up_exempts_nobody() {
    let mut host = fleet(json!({}));
    KEYS.iter()
        .for_each(|key| host.patch(&deployment_id(key), json!({"spec": {"replicas": 2}})));
    host.settle();
    assert_eq!(KEYS.map(|key| host.reason(key)), ["RollingOut"; 5]);
    host.override_image("web:bad");
    host.wait(60_000);
    assert_eq!(host.running(&KEYS, "web:bad").len(), 2);
}

#[test]
fn a_bundle_that_is_copied_into_every_namespace_is_paced_and_carries_no_bad_image_further() {
    let mut host = fleet(
        json!({"trust": {"sources": [{"configMap": "ca", "optional": true}], "privateOnly": true}}),
    );
    host.override_image("web:1");
    put_everywhere(&mut host, "ca", CA);
    let rolling: Vec<_> = KEYS
        .into_iter()
        .filter(|key| host.reason(key) == "RollingOut")
        .collect();
    host.override_image("web:bad");
    host.wait(60_000);
    assert_eq!(
        (rolling.len(), host.running(&KEYS, "web:bad")),
        (2, rolling)
    );
    host.override_image("web:1");
    host.settle();
    roll_out_all(&mut host, &KEYS);
    assert!(
        KEYS.iter()
            .all(|key| host.status(key)["bundle"]["certificates"] == 1)
    );
}

#[test]
fn an_upgrade_that_olm_starts_is_shared_whatever_is_edited_in_the_operands_namespaces() {
    let (mut host, csv) = (
        fleet(json!({})),
        "operators.coreos.com/ClusterServiceVersion/olm/vendor",
    );
    let (api_version, kind) = ("operators.coreos.com/v1alpha1", "ClusterServiceVersion");
    host.server.put(
        csv,
        json!({"apiVersion": api_version, "kind": kind, "spec": {"version": "2.25.3"}}),
    );
    host.patch(
        BLUEPRINT,
        json!({"spec": {"versionFrom": {"clusterServiceVersion": "vendor"}, "images": {"c": "web:1"}}}),
    );
    host.server.put(
        CONFIG,
        config_map(json!({"policy": "rollout: {maxConcurrent: 2, soak: 0s}", "image-overrides": "c-2.26: web:bad"})),
    );
    put_everywhere(&mut host, "own", CA);
    let own = json!({"spec": {"trust": {"sources": [{"configMap": "own"}], "privateOnly": true}}});
    KEYS.iter()
        .for_each(|key| host.patch(&operand_id(key), own.clone()));
    host.wait(10_000);
    roll_out_all(&mut host, &KEYS);

    host.patch(csv, json!({"spec": {"version": "2.26.0"}}));
    host.settle();
    let reached = host.running(&KEYS, "web:bad");
    put_everywhere(&mut host, "own", OTHER_CA);
    assert_eq!(
        (reached.len(), host.running(&KEYS, "web:bad")),
        (2, reached)
    );
}

#[test]
fn those_that_had_already_failed_for_another_reason_do_not_hold_the_others_up() {
    let mut host = fleet(json!({}));
    let failed = json!({"status": {"availableReplicas": 0, "conditions": [{"type": "Progressing", "status": "False"}]}});
    KEYS[..2]
        .iter()
        .for_each(|key| host.patch(&deployment_id(key), failed.clone()));
    host.settle();
    assert_eq!(host.reason(KEYS[0]), "RolloutFailed");
    host.override_image("web:2");
    host.wait(10_000);
    roll_out_all(&mut host, &KEYS[2..]);
    assert_eq!(host.running(&KEYS, "web:2"), KEYS);
}
