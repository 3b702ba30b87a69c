//! Disconnected clusters: what a node would try, what is left uncovered, and what to mirror.

use crate::cli::fitout;
use crate::support::*;
use serde_json::{Value, json};

fn by_digest(name: &str, entries: &str) -> String {
    object(
        "config.openshift.io/v1",
        "ImageDigestMirrorSet",
        name,
        &format!("spec: {{imageDigestMirrors: [{entries}]}}"),
    )
}

fn by_tag(entries: &str) -> String {
    object(
        "config.openshift.io/v1",
        "ImageTagMirrorSet",
        "tags",
        &format!("spec: {{imageTagMirrors: [{entries}]}}"),
    )
}

/// `@D` stands for a digest.
fn running(image: &str, context: &str) -> Case {
    plain(&deployment(
        "d",
        &[&image.replace("@D", &format!("@{DIGEST}"))],
    ))
    .with(context)
}

fn offline(case: Case) -> Case {
    case.options(json!({"disconnected": true}))
}

fn policy(text: &str) -> String {
    config_map("fitout-config", &[("policy", text)])
}

const TEAM: &str = "{source: q.io/team, mirrors: [m.io/t]}";

#[test]
fn the_pull_order_is_a_nodes() {
    let digests = |entries: &str| by_digest("a", entries);
    let old_kind =
        "spec: {repositoryDigestMirrors: [{source: q.io/team, mirrors: [z.io/t, m.io/t]}]}";
    let old_kind = object(
        "operator.openshift.io/v1alpha1",
        "ImageContentSourcePolicy",
        "old",
        old_kind,
    );
    let wide = "{source: q.io, mirrors: [w.io/q]}";
    let never = "{source: q.io/team, mirrors: [m.io/t], mirrorSourcePolicy: NeverContactSource}";
    for (image, sets, want) in [
        ("q.io/team/a@D", digests(TEAM), "m.io/t/a@D q.io/team/a@D"),
        ("q.io/team:1@D", digests(TEAM), "m.io/t:1@D q.io/team:1@D"),
        ("q.io/team/a:1", digests(TEAM), ""),
        ("q.io/team/a:1", by_tag(TEAM), "m.io/t/a:1 q.io/team/a:1"),
        ("q.io/team/a@D", by_tag(TEAM), ""),
        ("q.io/teamwork/a@D", digests(TEAM), ""),
        ("Q.io/team/a@D", digests(TEAM), ""),
        (
            "q.io/team/a@D",
            digests(TEAM) + &old_kind,
            "z.io/t/a@D m.io/t/a@D q.io/team/a@D",
        ),
        (
            "q.io/team/a@D",
            digests(&format!("{wide}, {TEAM}")),
            "m.io/t/a@D q.io/team/a@D",
        ),
        // A narrower entry hides a wider one, even for the other way of pulling, unless it is empty.
        ("q.io/team/a@D", digests(wide) + &by_tag(TEAM), ""),
        (
            "q.io/a@D",
            digests(wide) + &by_tag("{source: q.io/a, mirrors: [q.io/a]}"),
            "w.io/q/a@D q.io/a@D",
        ),
        (
            "q.io/team/a:1",
            digests(never) + &by_tag(TEAM),
            "m.io/t/a:1",
        ),
        (
            "x.y.q.io/a@D",
            digests("{source: '*.q.io', mirrors: [m.io/any]}"),
            "m.io/any/a@D x.y.q.io/a@D",
        ),
        (
            "q.io/a@D",
            digests("{source: '*.q.io', mirrors: [m.io/any]}"),
            "",
        ),
        ("q.io:5000/a@D", digests(wide), ""),
        (
            "nginx:1",
            by_tag("{source: docker.io/library, mirrors: [m.io/hub]}"),
            "m.io/hub/nginx:1 docker.io/library/nginx:1",
        ),
    ] {
        let decision = running(image, &sets)
            .good_plan()
            .operands
            .remove(0)
            .images
            .remove(0);
        assert_eq!(
            decision.pull_order.join(" ").replace(DIGEST, "D"),
            want,
            "{image} under {sets}"
        );
        assert_eq!(decision.to, decision.from);
        assert_eq!(
            offline(running(image, &sets)).errors().is_empty(),
            !want.is_empty(),
            "{image} under {sets}"
        );
    }
    assert_eq!(
        running("q.io/team/a:1", &digests(never)).warnings(),
        ["image-not-mirrored"]
    );
}

#[test]
fn a_hot_fix_by_tag_is_not_covered_by_a_mirror_of_digests() {
    let app = || running("q.io/team/app@D", &by_digest("a", TEAM));
    for case in [offline(app()), app().with(&policy("disconnected: true"))] {
        assert_eq!(case.errors(), NONE);
        let fixed = case.overrides("q.io/team/app: q.io/team/app:2");
        assert_eq!(
            fixed.fix_for("image-not-mirrored"),
            "give the image by digest, or add `q.io/team` to an ImageTagMirrorSet"
        );
        assert_eq!(
            fixed.diagnostic("image-not-mirrored").at.file.unwrap(),
            "overrides.yaml"
        );
    }
}

#[test]
fn mirrors_and_allowed_registries_cover_an_image() {
    let rewrite = config_map("fitout-config", &[("image-mirrors", "q.io: r.io/q")]);
    let allowing = |host: &str, is_off: bool| {
        by_tag(TEAM)
            + &policy(&format!(
                "{{allowedRegistries: [{host}], disconnected: {is_off}}}"
            ))
    };
    for image in ["q.io/a:1", "r.io/q/a:1"] {
        assert_eq!(offline(running(image, &rewrite)).errors(), NONE);
    }
    assert_eq!(
        offline(running("m.io/t/fix:1", &by_digest("a", TEAM))).errors(),
        NONE
    );
    assert_eq!(
        running("in.io/a:1", &allowing("in.io", true)).errors(),
        NONE
    );
    assert_eq!(
        running("q.io/team/a:1", &allowing("m.io", true)).errors(),
        NONE
    );
    assert_eq!(
        running("q.io/team/a:1", &allowing("m.io", false)).errors(),
        ["image-registry-refused"]
    );
    assert_eq!(
        running("q.io/team/a:1", &allowing("in.io", true)).errors(),
        ["image-registry-refused"]
    );
}

#[test]
fn what_cannot_be_checked_blocks_a_disconnected_cluster_only() {
    let good = || running("q.io/team/a:1", &by_tag(TEAM));
    let broken = |entry: &str| good().with(&by_digest("a", entry));
    for (case, code) in [
        (running("${IMAGE}", &by_tag(TEAM)), "image-invalid"),
        (
            good().unreadable("config.openshift.io/ImageDigestMirrorSet//*"),
            "object-unreadable",
        ),
        (
            good().unreadable("operator.openshift.io/ImageContentSourcePolicy//one"),
            "object-unreadable",
        ),
        (
            broken("{source: 'q.io/a:1', mirrors: [m.io]}"),
            "image-mirror-invalid",
        ),
        (
            broken("{source: q.io, mirrors: m.io}"),
            "image-mirror-invalid",
        ),
        (
            broken("{source: q.io, mirrors: ['*.m.io']}"),
            "image-mirror-invalid",
        ),
        (
            broken("{source: q.io, mirrors: [m.io], mirrorSourcePolicy: Never}"),
            "image-mirror-invalid",
        ),
        (broken("{source: q.io, mirror: [m.io]}"), "field-unknown"),
    ] {
        assert!(!case.diagnostic(code).message.is_empty() && case.errors().is_empty());
        assert_eq!(offline(case).errors(), [code]);
    }
}

#[test]
fn the_image_set_names_upstream_images_in_full_even_when_policy_refuses_them() {
    let folder = tempfile::tempdir().unwrap();
    let configuration = folder.path().join("config.yaml");
    std::fs::write(&configuration, policy("disconnected: true")).unwrap();
    let command = format!(
        "images - --with {} --mirror q.io=m.io/q",
        configuration.display()
    );
    let input = deployment(
        "d",
        &["nginx", "q.io/a:1", "docker.io/library/nginx:latest"],
    );
    assert_eq!(fitout(&command, &input).status, 1);
    assert_eq!(
        fitout(&format!("{command} -o imageset"), &input).stdout,
        "apiVersion: mirror.openshift.io/v2alpha1\nkind: ImageSetConfiguration\nmirror:\n  additionalImages:\n  \
         - name: docker.io/library/nginx:latest\n  - name: q.io/a:1\n"
    );
}

#[test]
fn where_finds_the_users_of_a_repository_in_a_dump_with_a_broken_pod() {
    let pod = |namespace: &str, image: &str| {
        let spec = json!({"containers": [{"name": "c", "image": image}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": namespace}, "spec": spec})
    };
    let items = [
        pod("a", "nginx:1"),
        pod("bb", "docker.io/library/nginx"),
        pod("c", "nginx-exporter:1"),
        pod("d", "Bad Image"),
    ];
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let users = |wanted: &str| fitout(&format!("images - --where {wanted}"), &dump);
    assert_eq!(
        users("library/nginx").stdout,
        "Pod a/p   c  nginx:1\nPod bb/p  c  docker.io/library/nginx\n"
    );
    assert_eq!(
        users("nginx:latest").stdout,
        "Pod bb/p  c  docker.io/library/nginx\n"
    );
    assert!(users("nginx").stderr.contains("warning[image-invalid]"));
    assert_eq!(
        [users("redis").status, users("https://nginx").status],
        [0, 1]
    );
    let found: Value = serde_json::from_str(&users("nginx:1 -o json").stdout).unwrap();
    assert_eq!(
        (&found["images"][0]["object"], &found["images"][1]),
        (&json!("/Pod/a/p"), &Value::Null)
    );
}
