//! What the cluster serves is a shared input, and a failed discovery is never an absent API.

use super::fixtures::{CONFIG, DEPLOYMENT, config_map};
use super::host::Host;
use crate::cluster::{Answer, Verb};
use serde_json::json;

const ROUTES: &str = "discovery.fitout.dev/Discovery///apis/route.openshift.io/v1";

fn asking() -> Host {
    let annotated = DEPLOYMENT.replace(
        "template: {",
        "template: {metadata: {annotations: {a: '${fitout.values.routed}'}}, ",
    );
    let values =
        json!([{"name": "routed", "expression": "'route.openshift.io/v1/Route' in cluster.apis"}]);
    let mut host = Host::with_spec(&annotated, json!({"values": values}));
    host.server
        .put("discovery.fitout.dev/Discovery///api", json!({}));
    host.server.put(
        CONFIG,
        config_map(json!({"policy": "rollout: {maxConcurrent: 1, soak: 0s}"})),
    );
    host
}

fn serve_routes(host: &mut Host) {
    host.server.put(
        ROUTES,
        json!({"resources": [{"name": "routes", "kind": "Route"}]}),
    );
}

fn routed(host: &Host) -> usize {
    let all = host.server.with_prefix("apps/Deployment/");
    all.filter(|(_, it)| it["spec"]["template"]["metadata"]["annotations"]["a"] == "true")
        .count()
}

#[test]
fn an_api_that_appears_is_paced_and_one_that_cannot_be_discovered_stays() {
    let (mut host, keys) = (asking(), ["a/one", "b/one"]);
    host.install(&keys);
    keys.iter().for_each(|key| host.roll_out(key));
    serve_routes(&mut host);
    host.wait(60_000);
    assert_eq!(routed(&host), 1);
    for _ in 0..2 {
        keys.iter().for_each(|key| host.roll_out(key));
        host.wait(5000);
    }
    assert_eq!(routed(&host), 2);

    host.faults.push((ROUTES.into(), Answer::Status(503)));
    host.wait(60_000);
    assert_eq!((routed(&host), host.reason("a/one")), (2, "RolledOut"));
    host.restart();
    host.wait(60_000);
    assert_eq!((routed(&host), host.reason("a/one")), (2, "Retrying"));
    assert!(
        host.message("a/one")
            .contains("the discovery of /apis/route.openshift.io/v1 has failed")
    );
    host.faults.clear();
    host.wait(120_000);
    assert_eq!((routed(&host), host.reason("a/one")), (2, "RolledOut"));
}

#[test]
fn nothing_is_discovered_for_a_blueprint_that_does_not_ask() {
    let mut host = Host::fleet(&["a/one"]);
    host.wait(60_000);
    assert!(host.calls.iter().all(|it| it.verb != Verb::Discover));
}
