//! A resource of an accepted kind has one Operand, and shows its state.

use super::fixtures::{BLUEPRINT, CONFIG, DEPLOYMENT, config_map, deployment_id, operand_id};
use super::host::Host;
use serde_json::json;

const RESOURCE: &str = "example.com/Widget/a/one";

fn served() -> Host {
    let accepts = json!([{"group": "example.com", "kind": "Widget", "reconcile": true}]);
    let mut host = Host::with_spec(DEPLOYMENT, json!({"accepts": accepts}));
    host.server.put(
        RESOURCE,
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "spec": {}}),
    );
    host.settle();
    host.roll_out("a/one");
    assert_eq!(reason(&host), "RolledOut");
    host
}

fn reason(host: &Host) -> &str {
    host.get(RESOURCE)["status"]["conditions"][0]["reason"]
        .as_str()
        .unwrap()
}

#[test]
fn a_resource_is_not_ready_from_the_moment_that_a_shared_change_is_applied() {
    let mut host = served();
    host.override_image("web:2");
    host.settle();
    assert_eq!(reason(&host), "Applying");
    host.roll_out("a/one");
    host.wait(2000);
    assert_eq!((host.resync(), reason(&host)), (vec![], "RolledOut"));
}

#[test]
fn an_object_that_is_deleted_at_any_moment_of_a_pass_is_repaired_at_once() {
    for steps in 0..40 {
        let mut host = served();
        host.override_image("web:2");
        host.settle();
        host.report_pods("a/one", 1);
        (0..steps).all(|_| host.advance(0));
        host.server.remove(&deployment_id("a/one"));
        host.wait(1000);
        assert!(host.has(&deployment_id("a/one")), "after {steps} steps");
    }
}

#[test]
fn its_operand_is_deleted_only_on_the_server_s_word() {
    let mut host = served();
    let resource = host.server.remove(RESOURCE);
    host.server.objects.insert(RESOURCE.into(), resource);
    host.wait(10_000);
    assert!(host.has(&operand_id("a/one")));
    host.relist();
    host.settle();
    host.server.remove(RESOURCE);
    host.settle();
    assert!(!host.has(&operand_id("a/one")));
}

#[test]
fn its_status_has_the_values_of_what_runs_and_not_those_of_a_change_that_waits() {
    let values = |text| json!([{"name": "service", "expression": format!("'{text}'")}]);
    let accepts = json!([{"group": "example.com", "kind": "Widget", "reconcile": true, "status": {"host": "values.service"}}]);
    let service = "{apiVersion: v1, kind: Service, metadata: {name: '${fitout.values.service}'}}";
    let mut host = Host::with_spec(
        service,
        json!({"accepts": accepts, "values": values("old")}),
    );
    host.server.put(
        RESOURCE,
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "spec": {}}),
    );
    for (is_paused, name, shown) in [
        (false, "old", "old"),
        (true, "new", "old"),
        (false, "new", "new"),
    ] {
        host.server.put(
            CONFIG,
            config_map(json!({"policy": format!("rollout: {{paused: {is_paused}}}")})),
        );
        host.patch(BLUEPRINT, json!({"spec": {"values": values(name)}}));
        for _ in 0..2 {
            host.wait(10_000);
            assert_eq!(host.get(RESOURCE)["status"]["host"], shown);
            host.restart();
        }
    }
}

#[test]
fn the_blueprint_is_stalled_while_its_kind_may_not_be_watched() {
    let mut host = served();
    for (forbidden, code) in [
        (vec!["Widget"], json!("kind-forbidden")),
        (vec![], json!(null)),
    ] {
        host.forbidden = forbidden;
        host.wait(10_000);
        assert_eq!(
            host.get(BLUEPRINT)["status"]["diagnostics"][0]["code"],
            code
        );
    }
}

#[test]
fn an_object_is_adopted_if_the_resource_is_its_controller_or_its_only_owner() {
    let other = json!({"apiVersion": "v1", "kind": "Pod", "name": "other", "uid": "other"});
    for (others, is_adopted) in [(vec![], true), (vec![other], false)] {
        let mut host = served();
        let uid = &host.get(RESOURCE)["metadata"]["uid"];
        let own =
            json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "one", "uid": uid});
        let owners = [vec![own], others].concat();
        host.server.put(
            "/Secret/a/left",
            json!({"metadata": {"ownerReferences": owners}}),
        );
        let secret = "{apiVersion: v1, kind: Secret, metadata: {name: left}}";
        let files = json!({"a.yaml": format!("{DEPLOYMENT}\n---\n{secret}")});
        host.patch(BLUEPRINT, json!({"spec": {"files": files}}));
        host.wait(60_000);
        let owner = &host.get("/Secret/a/left")["metadata"]["annotations"]["fitout.dev/owner"];
        assert_eq!(owner == "a/one", is_adopted);
        let status = host.status("a/one").to_string();
        assert_eq!(status.contains("hand it over"), !is_adopted);
        assert!(!status.contains("delete it"));
    }
}
