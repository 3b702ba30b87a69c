//! A cluster's dump as the old side of a diff.

use crate::diff::{codes, good_diff};
use crate::support::*;
use serde_json::{Value, json};

/// The lines that differ, and how many workloads restart.
#[track_caller]
fn changes(mut dump: Value, manifest: &Value) -> (Vec<String>, usize) {
    dump["metadata"]["uid"] = json!("1f");
    let diff = good_diff(plain(&dump.to_string()), plain(&manifest.to_string()));
    assert_eq!(codes(&diff), NONE);
    let lines = diff.changed.iter().flat_map(|it| it.diff.lines());
    let lines = lines.filter(|it| it.starts_with(['-', '+']));
    let short = |line: &str| {
        let (sign, rest) = line.split_at(1);
        [sign, rest.trim()].concat()
    };
    (lines.map(short).collect(), diff.restarts.len())
}

fn web() -> Value {
    let container = json!({"name": "app", "image": "app:1", "env": [{"name": "A", "value": "a"}]});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {"template": {"spec": {"containers": [container]}}}})
}

/// Its author has also set the variable `B`. Others have scaled and restarted it.
fn running_web() -> Value {
    let mut dump = web();
    dump["metadata"]["annotations"] = json!({"deployment.kubernetes.io/revision": "2"});
    dump["metadata"]["ownerReferences"] = json!([{"kind": "Shop", "name": "a", "uid": "2"}]);
    dump["spec"]["replicas"] = json!(3);
    let template = &mut dump["spec"]["template"];
    template["metadata"] = json!({"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}});
    template["spec"]["containers"][0]["env"] = json!([{"name": "A", "value": "a"}, {"name": "B"}]);
    dump
}

#[test]
fn only_what_its_author_wrote_is_removed() {
    let want = (vec!["-- name: B".to_owned()], 1);
    assert_eq!(changes(running_web(), &web()), want);

    let mut dump = running_web();
    let containers = &mut dump["spec"]["template"]["spec"]["containers"];
    *containers = json!([containers[0], {"name": "mesh", "image": "mesh:1"}]);
    dump["metadata"]["labels"] = json!({"team": "a"});
    let manager = |name: &str, containers: Value| {
        let set = json!({"f:spec": {"f:template": {"f:spec": {"f:containers": containers}}}});
        json!({"manager": name, "fieldsV1": set})
    };
    let named = json!({".": {}, "f:name": {}});
    let env = json!({r#"k:{"name":"A"}"#: named, r#"k:{"name":"B"}"#: named});
    dump["metadata"]["managedFields"] = json!([
        manager("operator", json!({r#"k:{"name":"app"}"#: {"f:image": {}, "f:env": env}})),
        manager("injector", json!({r#"k:{"name":"mesh"}"#: named})),
        {"manager": "kubectl-label", "fieldsV1": {"f:metadata": {"f:labels": {"f:team": {}}}}},
    ]);
    assert_eq!(changes(dump.clone(), &web()), want);
    // Once Fitout manages it, nobody else's field is removed.
    dump["metadata"]["managedFields"][2]["manager"] = json!("fitout");
    assert_eq!(changes(dump, &web()).0, ["-labels:", "-team: a"]);
}

#[test]
fn what_an_apply_does_remove_is_shown() {
    let managed = |mut dump: Value, managers: &[(&str, Value)]| {
        let entry =
            |(name, set): &(&str, Value)| json!({"manager": name, "fieldsV1": {"f:spec": set}});
        dump["metadata"]["managedFields"] = managers.iter().map(entry).collect();
        dump
    };
    let in_pod = |set: Value| json!({"f:template": {"f:spec": set}});
    let fitout = ("fitout", in_pod(json!({"f:containers": {}})));

    let (mut dump, mut manifest) = (web(), web());
    dump["spec"]["template"]["spec"]["nodeSelector"] = json!({"os": "linux", "disk": "ssd"});
    manifest["spec"]["template"]["spec"]["nodeSelector"] = json!({"os": "linux"});
    let patch = ("kubectl-patch", in_pod(json!({"f:nodeSelector": {}})));
    let dump = managed(dump, &[fitout.clone(), patch]);
    assert_eq!(
        changes(dump.clone(), &manifest),
        (vec!["-disk: ssd".into()], 1)
    );
    assert_eq!(changes(dump, &web()), (Vec::new(), 0));

    let mut dump = web();
    dump["spec"]["template"]["spec"]["priorityClassName"] = json!("high");
    let mut former = in_pod(json!({"f:priorityClassName": {}}));
    former["f:selector"] = json!({});
    assert_eq!(
        changes(managed(dump, &[fitout, ("operator", former)]), &web()).1,
        1
    );

    let mut dump = web();
    dump["spec"]["replicas"] = json!(5);
    let dump = managed(dump, &[("fitout", json!({"f:replicas": {}}))]);
    assert_eq!(changes(dump, &web()).0[0], "-replicas: 5");
}

#[test]
fn what_the_server_fills_in_stays() {
    let size = json!({"requests": {"storage": "1Gi"}});
    for (kind, written, stored) in [
        (
            "PersistentVolumeClaim",
            json!({"spec": {"resources": size}}),
            json!({"spec": {"resources": size, "storageClassName": "fast", "volumeName": "pvc-1"}}),
        ),
        (
            "Service",
            json!({"spec": {"ports": [{"port": 80}]}}),
            json!({"spec": {"ports": [{"port": 80, "targetPort": 80}], "clusterIP": "10.0.0.9", "clusterIPs": ["10.0.0.9"]}}),
        ),
        (
            "ServiceAccount",
            json!({}),
            json!({"imagePullSecrets": [{"name": "a-dockercfg"}]}),
        ),
        (
            "Secret",
            json!({"stringData": {"a": "a"}}),
            json!({"data": {"a": "YQ==", "b": "Yg=="}}),
        ),
    ] {
        let [written, stored] = [written, stored].map(|mut it| {
            (it["apiVersion"], it["kind"]) = (json!("v1"), json!(kind));
            it["metadata"] = json!({"name": "a"});
            it
        });
        assert_eq!(changes(stored, &written), (Vec::new(), 0), "{kind}");
    }
}

#[test]
fn two_dumps_are_compared_in_full() {
    let mut later = running_web();
    later["metadata"]["uid"] = json!("1f");
    later["spec"]["template"]["metadata"] = json!({});
    assert_eq!(changes(running_web(), &later).1, 1);
}
