//! What is watched, and that a watch which lags or starts afresh never causes a wrong result.

use super::fixtures::{
    APPLIED, BLUEPRINT, CONFIG, DEPLOYMENT, config_map, deployment_id, operand, operand_id,
};
use super::host::Host;
use crate::cluster::{RoleName, Setup};
use serde_json::json;

fn config_map_watches(watch_namespace: Option<&str>) -> Vec<String> {
    let settings = |name| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, annotations: {{fitout.dev/data-from: '{name}'}}}}}}"
        )
    };
    let sources = json!([{"configMap": "platform"}, {"configMap": "corp", "system": true}, {"configMap": "a,b=c"}]);
    let manifest = [settings("tuning"), settings("${fitout.name}-tuning")].join("\n---\n");
    let server = Host::with_spec(&manifest, json!({"trust": {"sources": sources}})).server;
    let (system_namespace, watch_namespace) = ("sys".into(), watch_namespace.map(String::from));
    let mut host = Host::with(
        Setup {
            role: RoleName::Controller,
            system_namespace,
            watch_namespace,
            resync: 1000,
            traps: vec![],
        },
        server,
    );
    host.settle();
    host.watch_names()
        .into_iter()
        .filter_map(|name| name.strip_prefix("ConfigMap "))
        .map(String::from)
        .collect()
}

#[test]
fn each_declared_name_is_watched_once() {
    let all = [
        "fitout.dev/watch=true",
        "metadata.name=app-config in sys",
        "metadata.name=corp in sys",
        "metadata.name=platform",
        "metadata.name=tuning",
    ];
    assert_eq!(config_map_watches(None), all);
    assert_eq!(
        config_map_watches(Some("sys")),
        all.map(|name| format!("{} in sys", name.trim_end_matches(" in sys")))
    );
}

#[test]
fn one_namespace_is_watched_along_with_the_system_one() {
    let want = [
        "fitout.dev/watch=true in sys",
        "fitout.dev/watch=true in team",
        "metadata.name=app-config in sys",
        "metadata.name=corp in sys",
        "metadata.name=platform in team",
        "metadata.name=tuning in sys",
        "metadata.name=tuning in team",
    ];
    assert_eq!(config_map_watches(Some("team")), want);
}

#[test]
fn a_late_report_of_the_old_pods_does_not_pass_for_the_new_ones() {
    let mut host = Host::fleet(&["a/one"]);
    host.silent.push(APPLIED);
    host.report_pods("a/one", 1);
    host.override_image("web:2");
    host.settle();
    assert_eq!(host.image("a/one"), "web:2");
    host.silent.clear();
    let since = host.server.history.len();
    host.wait(20_000);
    let mut written = host.server.history[since..]
        .iter()
        .filter(|(id, ..)| *id == operand_id("a/one"));
    assert!(
        written.all(
            |(.., it)| it.as_ref().unwrap()["status"]["conditions"][0]["reason"] == "RollingOut"
        )
    );
    assert_eq!(host.reason("a/one"), "RollingOut");
}

#[test]
fn a_new_operand_gets_the_configuration_that_was_stored_before_it() {
    let mut host = Host::fleet(&[]);
    host.silent.push("app-config");
    host.server
        .put(CONFIG, config_map(json!({"image-overrides": "web: web:2"})));
    host.install(&["b/one"]);
    let first = host
        .server
        .history
        .iter()
        .find(|(id, ..)| *id == deployment_id("b/one"))
        .unwrap();
    assert!(first.2.as_ref().unwrap().to_string().contains("web:2"));
}

#[test]
fn a_pause_that_was_stored_before_a_shared_change_holds_it_back_even_if_its_watch_lags() {
    let keys = ["a/one", "b/one"];
    let mut host = Host::fleet(&keys);
    host.silent.push("app-config");
    host.server.put(
        CONFIG,
        config_map(json!({"policy": "rollout: {paused: true}"})),
    );
    host.patch(
        BLUEPRINT,
        json!({"spec": {"files": {"a.yaml": DEPLOYMENT.replace("web:1", "web:2")}}}),
    );
    host.wait(60_000);
    assert_eq!(
        (host.running(&keys, "web:1"), host.reason("a/one")),
        (keys.into(), "Paused")
    );
}

#[test]
fn a_crash_that_a_lagging_watch_hides_ends_no_soak() {
    let keys = ["a/one", "b/one"];
    let mut host = Host::fleet(&keys);
    let data = json!({"policy": "rollout: {maxConcurrent: 1}", "image-overrides": "web: web:2"});
    host.server.put(CONFIG, config_map(data));
    host.settle();
    host.roll_out("a/one");
    host.silent.push(APPLIED);
    host.patch(
        &deployment_id("a/one"),
        json!({"status": {"availableReplicas": 0}}),
    );
    host.wait(120_000);
    assert_eq!(host.running(&keys, "web:2"), ["a/one"]);
}

#[test]
fn a_new_list_shows_what_was_deleted_meanwhile() {
    let mut host = Host::fleet(&["a/one"]);
    host.silent.push(APPLIED);
    host.install(&["b/one"]);
    ["a/one", "b/one"]
        .iter()
        .for_each(|key| drop(host.server.remove(&deployment_id(key))));
    host.relist();
    host.silent.clear();
    host.settle();
    assert_eq!([host.image("a/one"), host.image("b/one")], ["web:1"; 2]);
}

#[test]
fn after_etcd_is_restored_the_lower_versions_count() {
    let mut host = Host::fleet(&["a/one"]);
    host.override_image("web:2");
    host.settle();
    host.roll_out("a/one");
    let backup = host.server.clone();
    host.override_image("web:3");
    host.settle();
    host.roll_out("a/one");
    host.server = backup;
    host.relist();
    host.wait(10_000);
    assert_eq!(
        (
            host.image("a/one"),
            &host.status("a/one")["images"][0]["image"]
        ),
        ("web:2", &json!("web:2"))
    );
    host.override_image("web:4");
    host.settle();
    assert_eq!(host.image("a/one"), "web:4");
}

#[test]
fn status_is_written_over_a_new_label_and_never_over_another_status() {
    for (edit, is_written) in [
        (json!({"metadata": {"labels": {"a": "b"}}}), true),
        (json!({"status": {"version": "9"}}), false),
    ] {
        let mut host = Host::fleet(&["a/one"]);
        host.silent.push("Operand");
        host.patch(&operand_id("a/one"), edit);
        host.override_image("web:2");
        host.settle();
        assert_eq!(host.image("a/one") == "web:2", is_written);
    }
}

#[test]
fn operands_beyond_the_store_s_room_are_read_when_they_are_needed() {
    let (mut host, note) = (Host::new(""), "x".repeat(1 << 20));
    let keys: Vec<String> = (0..52).map(|index| format!("n{index}/one")).collect();
    for key in &keys {
        let mut large = operand(key);
        (large["spec"]["blueprint"], large["metadata"]["annotations"]) =
            (json!("none"), json!({"note": note}));
        host.server.put(&operand_id(key), large);
    }
    host.settle();
    assert!(
        keys.iter()
            .all(|key| host.reason(key) == "BlueprintMissing")
    );
    assert!(
        host.calls
            .iter()
            .any(|call| call.verb == crate::cluster::Verb::Get && call.target.kind == "Operand")
    );
}
