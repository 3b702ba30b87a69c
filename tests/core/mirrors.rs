//! The catch-all mirror, near misses, other names for one image, and OpenShift's triggers.

use crate::search::mirrored;
use crate::support::*;
use fitout::File;
use serde_json::json;

fn with_rules(images: &[&str], rules: &[&str]) -> Case {
    plain(&deployment("d", images)).options(json!({"mirror": rules}))
}

#[test]
fn the_catch_all_keeps_the_registry_as_a_path_and_yields_to_other_rules() {
    let own = "image-registry.openshift-image-registry.svc:5000/shop/web:1";
    let images = [
        "nginx:1",
        "q.io:5000/a:1",
        "quay.io/a:1",
        "other.example/q/b:1",
        "m.example/c:1",
        own,
    ];
    assert_eq!(
        with_rules(&images, &["*=m.example", "quay.io=other.example/q"]).images(),
        [
            "m.example/docker.io/library/nginx:1",
            "m.example/q.io-5000/a:1",
            "other.example/q/a:1",
            images[3],
            images[4],
            own
        ]
    );
    assert_eq!(
        with_rules(&["nginx:1"], &["*=mirror"]).errors(),
        ["image-mirror-invalid"]
    );
    let set = "spec: {imageTagMirrors: [{source: q.io, mirrors: [set.example/q]}]}";
    let in_set = mirrored(&deployment("d", &["set.example/q/a:1"]));
    assert_eq!(
        in_set
            .with(&object(
                "config.openshift.io/v1",
                "ImageTagMirrorSet",
                "s",
                set
            ))
            .images(),
        ["set.example/q/a:1"]
    );
    assert_eq!(
        plain(&deployment("d", &[own]))
            .options(json!({"disconnected": true}))
            .errors(),
        NONE
    );
}

#[test]
fn a_rule_that_nearly_matches_gets_a_warning() {
    let help = |rules: &[&str]| {
        with_rules(&["quay.io/acme/app:1"], rules)
            .diagnostic("image-mirror-unused")
            .help
            .unwrap()
    };
    assert_eq!(help(&["qauy.io=m.example"]), "did you mean `quay.io`?");
    assert_eq!(
        help(&["quay.io/acne=m.example", "*=m.example/all"]),
        "did you mean `quay.io/acme`?"
    );
    for rules in [
        ["gcr.io=m.example/g", "other.example=m.example/o"],
        ["ghcr.io=m.example", "ghcr.oi=m.example"],
    ] {
        assert_eq!(with_rules(&["ghcr.io/a:1"], &rules).warnings(), NONE);
    }
}

#[test]
fn rules_for_docker_hub_cover_its_other_hosts() {
    let image = ["registry-1.docker.io/acme/db:1"];
    assert_eq!(
        with_rules(&image, &["docker.io/acme=docker.io/legacy"]).images(),
        ["docker.io/legacy/db:1"]
    );
    assert_eq!(
        with_rules(&image, &["*=m.example"]).images(),
        ["m.example/docker.io/acme/db:1"]
    );
    let both = [
        "docker.io=m.example/hub",
        "registry-1.docker.io=m.example/own",
    ];
    assert_eq!(
        with_rules(&image, &both).images(),
        ["m.example/own/acme/db:1"]
    );
    assert_eq!(
        with_rules(&image, &[])
            .overrides("acme/db: acme/db:2")
            .images(),
        ["acme/db:2"]
    );
}

#[test]
fn an_override_for_latest_covers_an_image_with_no_tag() {
    let pinned = format!("q.io/a@{DIGEST}");
    let case = with_rules(&["q.io/a:latest", "q.io/a", &pinned], &[])
        .overrides("q.io/a:latest: q.io/a:fixed");
    assert_eq!(case.images(), ["q.io/a:fixed", "q.io/a:fixed", &pinned]);
}

#[test]
fn later_files_of_overrides_win_key_by_key() {
    let mut case = with_rules(&["a:1", "b:1"], &[]).overrides("a: a:2\nb: b:2");
    case.0
        .options
        .overrides
        .push(File::new("later.yaml", "b: b:3"));
    assert_eq!(case.images(), ["a:2", "b:3"]);
}

#[test]
fn a_slip_in_the_list_form_is_marked_on_the_name() {
    let case = with_rules(&["app:1"], &[]).overrides("# fixes\nap:\n- image: app:2");
    assert_eq!(case.diagnostic("image-override-unused").at.line, Some(2));
}

/// A Deployment and a DeploymentConfig whose container `c0` follows a stream.
fn triggered(image: &str, is_active: bool) -> [Case; 2] {
    let path = r#"spec.template.spec.containers[?(@.name=="c0")].image"#;
    let triggers = json!([{"from": {"kind": "ImageStreamTag", "name": "web:1"}, "fieldPath": path, "paused": !is_active}]);
    let own = format!(
        "[{{imageChangeParams: {{automatic: {is_active}, containerNames: [c0], from: {{name: 'web:1'}}}}}}]"
    );
    let text = deployment("d", &[image]);
    [
        text.replacen(
            "spec:",
            &format!("  annotations: {{image.openshift.io/triggers: '{triggers}'}}\nspec:"),
            1,
        ),
        text.replace(
            "apps/v1\nkind: Deployment",
            "apps.openshift.io/v1\nkind: DeploymentConfig",
        ) + &format!("  triggers: {own}\n"),
    ]
    .map(|text| plain(&text))
}

#[test]
fn an_image_trigger_excuses_a_blank_image_and_undoes_a_change() {
    for case in triggered("' '", true) {
        assert_eq!(case.warnings(), NONE);
    }
    for (case, pause) in triggered("q.io/web:1", true)
        .into_iter()
        .zip(["\"paused\": true", "automatic: false"])
    {
        assert_eq!(case.warnings(), NONE);
        let warning = case
            .overrides("q.io/web: q.io/web:2")
            .diagnostic("image-triggered");
        assert!(warning.message.contains("`web:1`") && warning.help.unwrap().contains(pause));
    }
    for case in triggered("q.io/web:1", false) {
        assert_eq!(case.overrides("q.io/web: q.io/web:2").warnings(), NONE);
    }
}
