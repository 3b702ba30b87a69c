//! Charts and other artifacts that are pulled from a registry by an `oci://` address.

use crate::disconnected::{list, offered, pairs, sealed};
use crate::search::{assert_rewrites, container, mirrored, resource};
use crate::support::*;
use serde_json::json;

fn source(kind: &str, spec: &str) -> String {
    object(
        "source.toolkit.fluxcd.io/v1",
        kind,
        "shop/s",
        &format!("spec: {{{spec}}}"),
    )
}

fn release(version: &str) -> String {
    let chart = format!(
        "{{chart: web, version: '{version}', sourceRef: {{kind: HelmRepository, name: s}}}}"
    );
    let spec = format!("spec: {{chart: {{spec: {chart}}}, values: {{image: m.example/web:1}}}}");
    object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "shop/web",
        &spec,
    )
}

#[test]
fn an_address_is_listed_without_its_scheme_and_mirrored_with_it() {
    let by_digest = format!("url: oci://«»q.io/a, ref: {{semver: '>1', digest: {DIGEST}}}");
    for (marked, image) in [
        (
            resource("url: oci://«»q.io/filter:2"),
            "q.io/filter:2".into(),
        ),
        (
            resource("url: docker://«»q.io/disk:2"),
            "q.io/disk:2".into(),
        ),
        (
            container("command: [sh, -c, 'helm pull oci://«»q.io/c:1.0.0 && ls']"),
            "q.io/c:1.0.0".into(),
        ),
        (
            source("OCIRepository", "url: oci://«»q.io/a, ref: {tag: stable}"),
            "q.io/a:stable".into(),
        ),
        (
            source("OCIRepository", "url: oci://«»q.io/a"),
            "q.io/a:latest".into(),
        ),
        (
            source("OCIRepository", &by_digest),
            format!("q.io/a@{DIGEST}"),
        ),
        (
            resource("a: {repoURL: oci://«»q.io/a, targetRevision: v2}"),
            "q.io/a:v2".into(),
        ),
        (
            resource("a: {repoURL: «»q.io/charts, chart: web, targetRevision: 1.2.3}"),
            "q.io/charts/web:1.2.3".into(),
        ),
        (
            resource("a: {chart: oci://«»q.io/web, version: 1.2.3}"),
            "q.io/web:1.2.3".into(),
        ),
        (
            resource("a: {repository: oci://«»q.io/charts, name: web, version: 1.2.3}"),
            "q.io/charts/web:1.2.3".into(),
        ),
    ] {
        assert_rewrites(&marked);
        let text = marked.replace("«»", "");
        assert_eq!(
            pairs(&mirrored(&text)),
            [format!(
                "{image} m.example/{}",
                image.replace("@sha256:", ":digest-")
            )]
        );
        assert_eq!(
            sealed(&text, json!({"mirror": ["x.io=m.example"]})).errors(),
            ["image-not-mirrored"]
        );
    }
}

#[test]
fn a_range_of_versions_is_an_unknown_tag() {
    let repository = source("HelmRepository", "type: oci, url: oci://q.io/charts");
    for text in [
        source(
            "OCIRepository",
            "url: oci://q.io/charts/web, ref: {tag: v1, semver: '>=1.0.0'}",
        ),
        resource("a: {repoURL: q.io/charts, chart: web, targetRevision: 1.2.x}"),
        repository + &release("1.x"),
    ] {
        let case = mirrored(&text);
        assert_eq!(case.yaml(), text.replace("q.io", "m.example/q.io"));
        assert!(offered(&case, "--extra-image").contains(&"q.io/charts/web:TAG".into()));
        let completed = sealed(
            &text,
            json!({"extraImage": ["q.io/charts/web:1.2.0"], "strict": true}),
        );
        assert_eq!(
            pairs(&completed),
            ["q.io/charts/web:1.2.0 m.example/q.io/charts/web:1.2.0"]
        );
    }
}

#[test]
fn a_release_takes_its_chart_from_its_repository() {
    let repository = source("HelmRepository", "type: oci, url: oci://docker.io/shop");
    assert_eq!(mirrored(&repository).warnings(), ["image-prefix-empty"]);
    let text = repository + &release("1.2.3+b");
    assert_eq!(
        mirrored(&text).yaml(),
        text.replace("docker.io", "m.example/docker.io")
    );
    assert_eq!(
        pairs(&mirrored(&text)),
        ["docker.io/shop/web:1.2.3_b m.example/docker.io/shop/web:1.2.3_b"]
    );
}

#[test]
fn a_list_fails_while_the_images_of_a_chart_are_unknown() {
    let text = release("1.2.3").replace(", values: {image: m.example/web:1}", "");
    let case = mirrored(&text);
    assert_eq!(
        (case.warnings(), list(&case).ok),
        (vec!["image-unnamed"], false)
    );
    for way in [
        json!({"extraImage": ["q.io/web:1"]}),
        json!({"ignoreImage": offered(&case, "--ignore-image")}),
    ] {
        assert!(list(&sealed(&text, way)).ok);
    }
}

#[test]
fn a_chart_from_a_web_server_fails_unless_that_is_inside() {
    let values = "helm: {valuesObject: {image: m.example/web:1}}";
    let holders: [&dyn Fn(&str) -> String; 3] = [
        &|url| source("HelmRepository", &format!("url: '{url}'")),
        &|url| {
            resource(&format!(
                "source: {{repoURL: '{url}', chart: web, {values}}}"
            ))
        },
        &|url| {
            resource(&format!(
                "sources: [{{repoURL: '{url}', chart: web, {values}}}]"
            ))
        },
    ];
    for holder in holders {
        let text = holder("https://me:word@charts.example/stable");
        let case = sealed(&text, json!({}));
        assert_eq!(case.errors(), ["chart-not-mirrored"], "{text}");
        assert!(!format!("{:?}", case.diagnostic("chart-not-mirrored")).contains("word"));
        let ignored = json!({"ignoreImage": offered(&case, "--ignore-image")});
        assert_eq!(sealed(&text, ignored).errors(), NONE, "{text}");
        for inside in ["https://m.example/charts", "http://museum.tools.svc:8080"] {
            assert_eq!(
                sealed(&holder(inside), json!({})).errors(),
                NONE,
                "{inside}"
            );
        }
    }
}
