//! What an Operand's status and events may say of other namespaces, and of passwords.

use super::fixtures::{BLUEPRINT, CONFIG, blueprint, config_map};
use super::host::Host;
use serde_json::json;

const SHARED: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: commons}}";

/// The Operand's status and every event on it.
fn shown(host: &Host, key: &str) -> String {
    json!([
        host.status(key),
        host.events(key.split_once('/').unwrap().0)
    ])
    .to_string()
}

fn cluster_scoped() -> Host {
    Host::with_spec(
        SHARED,
        json!({"scope": "Cluster", "allowedNamespaces": ["red", "blue"], "homeNamespaces": ["home"]}),
    )
}

#[test]
fn a_conflict_in_another_namespace_is_named_only_in_the_log() {
    let mut host = cluster_scoped();
    host.install(&["red/one", "blue/two"]);
    assert_eq!(host.reason("red/one"), "ObjectContested");
    assert!(
        !shown(&host, "red/one").contains("blue"),
        "{}",
        shown(&host, "red/one")
    );
    assert!(host.logged("Operand blue/two").is_some());
}

#[test]
fn an_owner_in_another_namespace_is_not_named() {
    let mut host = cluster_scoped();
    host.install(&["blue/two"]);
    host.install(&["red/one"]);
    let message = "ConfigMap commons/shared belongs to an Operand of another namespace";
    assert_eq!(host.status("red/one")["conditions"][0]["message"], message);
    assert!(!shown(&host, "red/one").contains("blue"));
}

#[test]
fn naming_a_blueprint_that_is_not_allowed_reads_nothing_else() {
    let mut host = Host::with_spec(SHARED, json!({"allowedNamespaces": ["blue"]}));
    host.server
        .put(CONFIG, config_map(json!({"image-overrides": "private: ["})));
    host.install(&["red/one"]);
    assert!(
        host.calls
            .iter()
            .all(|call| call.target.kind != "ConfigMap")
    );
    assert_eq!(host.reason("red/one"), "NamespaceNotAllowed");
    assert!(
        !["blue", "sys"]
            .iter()
            .any(|word| shown(&host, "red/one").contains(word))
    );
}

#[test]
fn a_fault_in_the_version_names_no_cluster_service_version() {
    for versions in [&["soon"][..], &["1.0.0", "2.0.0"]] {
        let mut host = Host::with_spec(
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '${fitout.version}'}}",
            json!({"versionFrom": {"clusterServiceVersion": "pkg"}}),
        );
        for (index, version) in versions.iter().enumerate() {
            let metadata = json!({"namespace": "blue", "name": format!("pkg.v{index}.0.0-blue")});
            let id =
                format!("operators.coreos.com/ClusterServiceVersion/blue/pkg.v{index}.0.0-blue");
            let (api_version, kind) = ("operators.coreos.com/v1alpha1", "ClusterServiceVersion");
            host.server.put(
                &id,
                json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {"version": version}}),
            );
        }
        host.install(&["red/one"]);
        assert_eq!(host.reason("red/one"), "VersionUnknown");
        assert!(
            !shown(&host, "red/one").contains("blue"),
            "{}",
            shown(&host, "red/one")
        );
    }
}

#[test]
fn a_source_that_is_no_longer_read_is_not_taken_for_the_configuration() {
    let marked = |name| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, annotations: {{fitout.dev/data-from: {name}}}}}}}"
        )
    };
    let mut host = Host::new(&marked("app-confg"));
    let id = "/ConfigMap/red/app-confg";
    host.server
        .put(id, config_map(json!({"image-overrides": "a: b"})));
    host.install(&["red/one"]);
    host.server.put(BLUEPRINT, blueprint(&marked("tuning")));
    host.settle();
    assert!(!shown(&host, "red/one").contains("isplaced"));
}

#[test]
fn what_the_server_quotes_reaches_no_status_or_event() {
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}";
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    let long = format!("{} http://me:hunter2-and-more@proxy", "x".repeat(845));
    for (manifest, status, message) in [
        (secret, 422, "Invalid value: hunter2"),
        (
            secret,
            403,
            "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: hunter2 is weak",
        ),
        (
            secret,
            500,
            "admission webhook \"w\" denied the request: hunter2 is weak",
        ),
        (
            settings,
            422,
            r#"Invalid value: {"name":"HTTP_PROXY","value":"http://me:hunter2@proxy:3128"}"#,
        ),
        (settings, 422, &long),
    ] {
        let mut host = Host::new(manifest);
        host.scripted = Some(
            [
                (404, "{}".to_owned()),
                (status, json!({"message": message}).to_string()),
            ]
            .into(),
        );
        host.install(&["red/one"]);
        let shown = shown(&host, "red/one");
        assert!(
            shown.contains("cannot apply") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}
