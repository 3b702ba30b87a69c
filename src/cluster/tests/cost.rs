//! What the controller asks of the API server for an Operand.

use super::fixtures::{APPLIED, BLUEPRINT, DEPLOYMENT, config_map, deployment_id};
use super::host::Host;
use crate::cluster::{ApiCall, Verb};
use serde_json::json;

fn shown(calls: &[ApiCall]) -> Vec<String> {
    calls
        .iter()
        .map(|call| format!("{:?} {}", call.verb, call.target.kind))
        .collect()
}

/// Each has a Deployment, a Service and a bundle from its namespace's CA.
fn fleet(keys: &[&str]) -> Host {
    let manifest =
        format!("{DEPLOYMENT}\n---\n{{apiVersion: v1, kind: Service, metadata: {{name: web}}}}");
    let mut host = Host::with_spec(
        &manifest,
        json!({"trust": {"sources": [{"configMap": "ca"}], "privateOnly": true}}),
    );
    for key in keys {
        let id = format!("/ConfigMap/{}/ca", key.split_once('/').unwrap().0);
        host.server.put(
            &id,
            config_map(json!({"ca-bundle.crt": super::admission::CA})),
        );
    }
    host.install(keys);
    keys.iter().for_each(|key| host.roll_out(key));
    host.wait(2000);
    assert_eq!(
        host.status(keys[0])["inventory"].as_array().unwrap().len(),
        3
    );
    host
}

#[test]
fn a_hot_fix_has_its_inputs_confirmed_once_and_writes_its_progress_together() {
    let mut host = fleet(&["a/one"]);
    let calls = host.calls_of(|host| {
        host.override_image("web:2");
        host.wait(1000);
        host.report_pods("a/one", 2);
        host.wait(1000);
        host.roll_out("a/one");
    });
    let want = [
        "Get Blueprint",
        "Get ConfigMap",
        "Get ConfigMap",
        "DryRun Deployment",
        // Once for all Operands: the revision, its new part, and later how the rollout stands.
        "Create ControllerRevision",
        "Create ControllerRevision",
        "PatchStatus Operand",
        "Apply Deployment",
        // The first hot-fix creates the configuration, whose absence the status has named.
        "PatchStatus Blueprint",
        "Apply ControllerRevision",
        "PatchStatus Operand",
        "Create Event",
        "Create Event",
    ];
    assert_eq!(
        (shown(&calls), host.reason("a/one")),
        (want.map(String::from).into(), "RolledOut")
    );
}

#[test]
fn the_others_take_a_hot_fix_without_reading() {
    let mut host = fleet(&["a/one", "b/one", "c/one"]);
    host.override_image("web:2");
    host.settle();
    let calls = host.calls_of(|host| host.roll_out("a/one"));
    assert_eq!(
        (
            host.image("c/one"),
            calls.iter().find(|call| call.verb == Verb::Get)
        ),
        ("web:2", None)
    );
}

#[test]
fn an_optional_source_that_is_absent_costs_no_request() {
    let mut host = Host::with_spec(
        DEPLOYMENT,
        json!({"trust": {"sources": [{"configMap": "ca", "optional": true}]}}),
    );
    host.install(&["a/one"]);
    host.roll_out("a/one");
    assert_eq!(shown(&host.calls_of(Host::restart)), ["Get Blueprint"]);
}

#[test]
fn a_rollout_that_takes_longer_is_reported_with_its_pods() {
    let mut host = fleet(&["a/one"]);
    host.override_image("web:2");
    host.wait(4999);
    assert_eq!(host.reason("a/one"), "Applying");
    assert_eq!(
        shown(&host.calls_of(|host| host.wait(1))),
        ["List Pod", "PatchStatus Operand", "Create Event"]
    );
    assert_eq!(host.reason("a/one"), "RollingOut");
}

#[test]
fn a_restart_and_a_resync_read_only_the_blueprint_and_parse_it_once() {
    let mut host = fleet(&["a/one", "b/one", "c/one"]);
    let since = host.guards.len();
    assert_eq!(shown(&host.calls_of(Host::restart)), ["Get Blueprint"]);
    assert_eq!(host.resync(), []);
    let (parses, plans): (Vec<_>, Vec<_>) = host.guards[since..]
        .iter()
        .partition(|it| it.starts_with(BLUEPRINT));
    assert_eq!((parses.len(), plans.len()), (1, 6));
}

#[test]
fn without_the_right_to_watch_its_objects_it_reads_them_and_still_repairs() {
    let mut host = fleet(&["a/one"]);
    host.forbidden.push(APPLIED);
    host.settle();
    host.server.remove(&deployment_id("a/one"));
    let reads = host
        .resync()
        .into_iter()
        .filter(|call| call.verb == Verb::Get && call.user.is_some());
    assert_eq!((reads.count(), host.image("a/one")), (3, "web:1"));
}
