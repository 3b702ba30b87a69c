//! Two applications in one namespace never get the same object.

use crate::manifests::{Output, annotated, object, plain, web, with_ca, workload};
use crate::pki::Pki;
use serde_json::json;
use std::collections::BTreeSet;

#[test]
fn what_is_added_is_named_after_what_is_rendered() {
    let (ca, mut seen) = (Pki::new().root("a"), BTreeSet::new());
    let container = json!({"envFrom": [{"secretRef": {"name": "unseen"}}]});
    let of_kind = |kind, name| workload(kind, name, json!({}), container.clone(), json!({}));
    for own in [
        of_kind("Deployment", "web"),
        of_kind("Deployment", "api"),
        of_kind("StatefulSet", "web"),
        object("v1", "Service", "web", "spec", json!({})),
        object("v1", "Service", "api", "spec", json!({})),
    ] {
        let mut request = with_ca(plain(std::slice::from_ref(&own)), &ca);
        (request.options.private_only, request.options.proxy) =
            (false, Some("http://a:b@proxy.example".into()));
        let added = Output::of(&request)
            .objects
            .into_iter()
            .filter(|it| it["kind"] != own["kind"]);
        let names: Vec<String> = added.map(|it| it["metadata"]["name"].to_string()).collect();
        assert!(
            names.len() >= 2 && names.iter().all(|name| seen.insert(name.clone())),
            "{names:?}"
        );
    }
}

#[test]
fn the_name_stays_when_jobs_and_longer_names_come_and_go() {
    let others = [
        annotated("Job", "a", json!({})),
        annotated("Deployment", "web-worker", json!({})),
    ];
    let objects = [&others[..], &[web(json!({}), json!({}))]].concat();
    assert_eq!(
        Output::of(&with_ca(plain(&objects), &Pki::new().root("a"))).config_maps(),
        ["shop/web-ca-bundle"]
    );
}

#[test]
fn a_config_map_that_the_workload_mounts_itself_is_not_overwritten() {
    let source = web(
        json!({}),
        json!({"volumes": [{"name": "own", "configMap": {"name": "web-ca-bundle"}}]}),
    );
    let output = Output::of(&with_ca(plain(&[source]), &Pki::new().root("a")));
    assert_eq!(output.config_maps(), ["shop/web-fitout-ca-bundle"]);
}

#[test]
fn a_name_that_a_custom_resource_uses_stays_when_a_workload_is_added() {
    let spec = json!({"image": "quay.io/acme/cache:7", "configMaps": ["web-ca-bundle"]});
    let objects = [
        object("acme.example/v1", "Cache", "c", "spec", spec),
        annotated("Deployment", "db", json!({})),
        web(json!({}), json!({})),
    ];
    assert_eq!(
        Output::of(&with_ca(plain(&objects), &Pki::new().root("a"))).config_maps(),
        ["shop/web-ca-bundle"]
    );
}

#[test]
fn the_name_of_an_earlier_render_stays_when_a_shorter_one_is_added() {
    let ca = Pki::new().root("a");
    let mut objects = Output::of(&with_ca(
        plain(&[annotated("Deployment", "web-api", json!({}))]),
        &ca,
    ))
    .objects;
    objects.push(web(json!({}), json!({})));
    assert_eq!(
        Output::of(&with_ca(plain(&objects), &ca)).config_maps(),
        ["shop/web-api-ca-bundle"]
    );
}

#[test]
fn a_helm_release_keeps_its_name_whatever_workloads_come_and_go() {
    let ca = Pki::new().root("a");
    for (release, workloads, want) in [
        ("one", &["one-server"][..], "one-store-shop"),
        ("one", &["one-server", "one-db", "ui"], "one-store-shop"),
        ("one", &["one-db"], "one-store-shop"),
        // These labels may be those of other releases too.
        ("server", &["one-server"], "one-server"),
        ("release-name", &["release-name-db"], "release-name-db"),
    ] {
        let objects = workloads.iter().map(|name| {
            let template = json!({"postrenderer.helm.sh/postrender-filename": "store/charts/db/templates/a.yaml"});
            let mut workload = annotated("Deployment", name, template);
            workload["metadata"]["labels"] = json!({"app.kubernetes.io/instance": release});
            workload
        });
        let output = Output::of(&with_ca(plain(&Vec::from_iter(objects)), &ca));
        assert_eq!(output.config_maps(), [format!("shop/{want}-ca-bundle")]);
    }
}
