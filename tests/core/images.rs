//! Choosing images.

use crate::support::*;
use fitout::{ImageRule, Outcome, Severity};
use serde_json::json;

fn running(images: &[&str]) -> Case {
    plain(&deployment("d", images))
}

fn mirrored(images: &[&str], mirrors: &[&str]) -> Case {
    running(images).options(json!({"mirror": mirrors}))
}

fn with_catalogue(images: &[&str], catalogue: &str) -> Case {
    running(images).options(json!({"images": {"path": "images.json", "content": catalogue}}))
}

/// The container `c0` runs `starter`, or `other` by choice.
fn bound(operand: &str) -> Case {
    let spec = "version: 2.25.3
images: {starter: reg.example/starter:1, other: reg.example/other:1, hidden: reg.example/hidden:1}
components: [{name: main, manifests: [main.yaml], containers: {c0: {name: starter, choices: [other], pinnable: true}, c1: {name: hidden}}}]";
    blueprint(
        spec,
        &deployment("d", &["placeholder", "placeholder"]),
        operand,
    )
}

#[test]
fn a_repository_matches_in_every_spelling_and_nothing_else() {
    let case = running(&[
        "nginx:1",
        "library/nginx:1",
        "docker.io/library/nginx:1",
        "nginx-exporter:1",
    ])
    .overrides("nginx: nginx:2");
    assert_eq!(
        case.images(),
        ["nginx:2", "nginx:2", "nginx:2", "nginx-exporter:1"]
    );
    assert_eq!(
        case.diagnostic("image-registry-assumed").message,
        "`nginx` was taken for `docker.io/library/nginx`"
    );
    let dotted =
        running(&["reg.example/app-v1:1"]).overrides("reg.example/app.v1: reg.example/fix:1");
    assert_eq!(
        dotted.fix_for("image-override-unused"),
        "did you mean `reg.example/app-v1`?"
    );
}

#[test]
fn a_mirror_prefix_ends_at_a_boundary() {
    let by_digest = format!("reg.example/team@{DIGEST}");
    let case = mirrored(
        &[
            "reg.example/team/a:1",
            &by_digest,
            "reg.example/team:1",
            "reg.example/teamwork/a:1",
        ],
        &["reg.example/team=m.example/t"],
    );
    assert_eq!(
        case.images(),
        [
            "m.example/t/a:1",
            &format!("m.example/t@{DIGEST}"),
            "m.example/t:1",
            "reg.example/teamwork/a:1"
        ]
    );
    let hosts = mirrored(
        &["reg.example.net/a", "reg.example:5000/a", "REG.example/a"],
        &["reg.example=m.example"],
    );
    assert_eq!(
        hosts.images(),
        ["reg.example.net/a", "reg.example:5000/a", "m.example/a"]
    );
    assert_eq!(
        mirrored(&["nginx:1", "acme/app:1"], &["docker.io/=m.example/hub/"]).images(),
        ["m.example/hub/library/nginx:1", "m.example/hub/acme/app:1"]
    );
}

#[test]
fn the_longest_mirror_source_wins_in_any_order() {
    let (wide, narrow) = (
        "reg.example=m.example/all",
        "reg.example/team=m.example/team",
    );
    for rules in [[wide, narrow], [narrow, wide]] {
        assert_eq!(
            mirrored(&["reg.example/team/a:1", "reg.example/b:1"], &rules).images(),
            ["m.example/team/a:1", "m.example/all/b:1"]
        );
    }
    assert_eq!(
        mirrored(&["reg.example/a"], &[wide, "reg.example=other.example"]).errors(),
        ["image-mirror-invalid"]
    );
    let ordered = config_map(
        "fitout-config",
        &[(
            "image-mirrors",
            "reg.example: [first.example, second.example]",
        )],
    );
    assert_eq!(
        running(&["reg.example/a"]).with(&ordered).images(),
        ["first.example/a"]
    );
    for rule in [
        "https://reg.example=m.example",
        "reg.example/a:1=m.example/a",
        "*.example=m.example",
        "reg.example=",
        "reg.example/a=m.example",
    ] {
        assert_eq!(
            mirrored(&["reg.example/a:1"], &[rule]).errors(),
            ["image-mirror-invalid"],
            "{rule}"
        );
    }
}

#[test]
fn rules_do_not_chain() {
    assert_eq!(mirrored(&["a:1"], &["a=b", "b=c"]).images(), ["b:1"]);
    let overridden = running(&["a:1"]).overrides("a: b\nb: c");
    assert_eq!(
        (overridden.images(), overridden.warnings()),
        (vec!["b:1".into()], vec!["image-override-unused"])
    );
    let rule = json!({"mirror": ["reg.example=reg.example/m"]});
    let once = running(&["reg.example/a:1"]).options(rule.clone()).yaml();
    assert!(once.contains("image: reg.example/m/a:1\n"));
    assert_eq!(plain(&once).options(rule).yaml(), once);
}

#[test]
fn ports_tags_and_digests_are_kept_apart() {
    assert_eq!(
        running(&["reg.example:5000/app"])
            .overrides("reg.example:5000/app: reg.example:5000/app:2")
            .images(),
        ["reg.example:5000/app:2"]
    );
    let pinned = format!("app:1@{DIGEST}");
    assert_eq!(
        mirrored(&[&pinned], &["docker.io=m.example"]).images(),
        [format!("m.example/library/{pinned}")]
    );
    for key in ["app", "app:1", &format!("app@{DIGEST}"), &pinned] {
        let case = running(&[&pinned]).overrides(&format!("{key}: app:2"));
        assert_eq!(
            (case.images(), case.warnings()),
            (vec!["app:2".into()], vec!["image-digest-dropped"]),
            "{key}"
        );
    }
}

#[test]
fn an_override_that_names_nothing_is_an_error_unless_allowed() {
    let case = || running(&["app:1"]).overrides("ap: app:2");
    assert_eq!(
        case().fix_for("image-override-unused"),
        "did you mean `app`?"
    );
    assert_eq!(
        case()
            .options(json!({"allow": ["image-override-unused"], "strict": true}))
            .images(),
        ["app:1"]
    );
    assert_eq!(
        running(&["app:1", "app:2"]).overrides("ap: app:2").errors(),
        ["image-override-unused"]
    );
    assert_eq!(
        running(&["app:1"])
            .overrides("app:0: app:2")
            .fix_for("image-override-unused"),
        "did you mean `app:1`?"
    );
    assert_eq!(
        bound("")
            .overrides("stater-2.25: reg.example/fix:1")
            .fix_for("image-override-unused"),
        "did you mean `starter-2.25`?"
    );
    assert_eq!(
        bound("")
            .overrides("starter: [{container: c9, image: reg.example/fix:1}]")
            .errors(),
        ["image-override-unused"]
    );
    assert_eq!(
        bound("")
            .overrides("other: reg.example/fix:1\nreg.example/other: reg.example/fix:1")
            .warnings(),
        NONE
    );
}

#[test]
fn invalid_references_are_errors_wherever_they_are_written() {
    for bad in ["https://m.example/App", "app@sha256:abc", "12"] {
        assert_eq!(
            running(&["app:1"])
                .overrides(&format!("app: {bad}"))
                .errors(),
            ["image-invalid"],
            "{bad}"
        );
        assert_eq!(running(&[bad]).errors(), ["image-invalid"], "{bad}");
        assert_eq!(
            with_catalogue(&["app:1"], &format!("name: {bad}")).errors(),
            ["image-invalid"],
            "{bad}"
        );
    }
    assert_eq!(
        bound("containers: {c0: {image: Bad}}").errors(),
        ["image-invalid"]
    );
    assert_eq!(running(&["${IMAGE}"]).warnings(), ["image-invalid"]);
}

#[test]
fn malformed_overrides_are_errors() {
    for (text, code) in [
        ("- app: app:2", "image-override-invalid"),
        ("app: {image: app:2}", "image-override-invalid"),
        ("app: []", "image-override-invalid"),
        ("app:", "image-invalid"),
        (
            "app: [{version: soon, image: app:2}]",
            "image-override-invalid",
        ),
        ("app: [{version: , image: app:2}]", "image-override-invalid"),
        ("app: [{verison: '2.3', image: app:2}]", "field-unknown"),
        ("app: [app:2]", "field-type"),
        ("app: app:2\n---\napp: app:3", "yaml-syntax"),
    ] {
        assert_eq!(
            running(&["app:1"])
                .options(json!({"release": "2.3.0"}))
                .overrides(text)
                .errors(),
            [code],
            "{text}"
        );
    }
}

const POD: &str = "{initContainers: [{name: init, image: app:1}], ephemeralContainers: [{name: debug, image: app:1}], \
    volumes: [{name: data, image: {reference: app:1}}, {name: disk, rbd: {image: disk}}], \
    containers: [{name: main, image: app:1, env: [{name: RELATED_IMAGE_X, value: app:1}]}]}";

#[test]
fn images_are_found_wherever_a_pod_spec_lives() {
    let template = format!("{{template: {{spec: {POD}}}}}");
    let mut cases = vec![
        ("v1", "Pod", format!("spec: {POD}")),
        ("v1", "PodTemplate", format!("template: {{spec: {POD}}}")),
        (
            "batch/v1",
            "CronJob",
            format!("spec: {{jobTemplate: {{spec: {template}}}}}"),
        ),
        (
            "template.openshift.io/v1",
            "Template",
            format!("objects: [{{apiVersion: apps/v1, kind: Deployment, spec: {template}}}]"),
        ),
        (
            "operators.coreos.com/v1alpha1",
            "ClusterServiceVersion",
            format!(
                "spec: {{relatedImages: [{{name: x, image: app:1}}], install: {{spec: {{deployments: [{{spec: {template}}}]}}}}}}"
            ),
        ),
    ];
    let templated = [
        ("v1", "ReplicationController"),
        ("apps/v1", "Deployment"),
        ("apps/v1", "ReplicaSet"),
        ("apps/v1beta1", "StatefulSet"),
        ("extensions/v1beta1", "DaemonSet"),
        ("batch/v1", "Job"),
        ("apps.openshift.io/v1", "DeploymentConfig"),
        ("security.openshift.io/v1", "PodSecurityPolicyReview"),
    ];
    cases.extend(templated.map(|(version, kind)| (version, kind, format!("spec: {template}"))));
    for (version, kind, body) in cases {
        let text = object(version, kind, "w", &body);
        assert_eq!(
            plain(&text).overrides("app: app:2").yaml(),
            text.replace("app:1", "app:2"),
            "{kind}"
        );
    }
}

#[test]
fn under_the_narrow_search_other_strings_are_reported_and_never_changed() {
    let extras = "app:1\n        args: [--img=app:1, --db=db:5432, --from=https://quay.io/a:1]\n        env: [{name: HELPER_IMAGE, value: quay.io/helper:1}]";
    let widget = object(
        "example.com/v1",
        "Widget",
        "w",
        "spec: {image: app:1, deny: {containers: [{image: app:1}]}}",
    );
    let secret = object("v1", "Secret", "s", "stringData: {image: app:1}");
    let text = deployment("d", &[extras]) + &widget + &secret;
    let case = plain(&text)
        .options(json!({"imageSearch": "pod-specs"}))
        .overrides("app: app:2");
    assert_eq!(case.yaml(), text.replacen("app:1", "app:2", 1));
    let paths: Vec<String> = case
        .plan()
        .operands
        .remove(0)
        .suspects
        .into_iter()
        .map(|suspect| suspect.path)
        .collect();
    let container = "spec.template.spec.containers[name=c0]";
    assert_eq!(
        paths,
        [
            &format!("{container}.args[0]"),
            &format!("{container}.env[name=HELPER_IMAGE].value"),
            "spec.image",
            "spec.deny.containers[0].image",
            "stringData.image"
        ]
    );
    assert_eq!(
        (
            case.warnings(),
            case.codes(Severity::Note).contains(&"image-suspect")
        ),
        (vec!["image-survives"; 4], true)
    );
    let declared = plain(&text)
        .options(json!({"imageSearch": "pod-specs", "imageEnv": ["*_IMAGE"], "mirror": ["quay.io=m.example"]}));
    assert_eq!(declared.images(), ["app:1", "m.example/helper:1"]);
}

#[test]
fn a_scoped_override_holds_for_its_minor_version_only() {
    for text in ["app: [{version: 2.3, image: app:2}]", "main-2.3: app:2"] {
        let at = |release: Option<&str>| {
            running(&["app:1"])
                .options(
                    json!({"release": release, "images": {"path": "c", "content": "main: app:1"}}),
                )
                .overrides(text)
        };
        assert_eq!(at(Some("2.3.7")).images(), ["app:2"]);
        for later in ["2.30.0", "2.4.0"] {
            assert_eq!(
                (at(Some(later)).images(), at(Some(later)).warnings()),
                (vec!["app:1".into()], vec!["image-override-lapsed"])
            );
        }
        assert_eq!(
            (at(Some("2.2.9")).images(), at(Some("2.2.9")).warnings()),
            (vec!["app:1".into()], vec![])
        );
        assert_eq!(at(None).errors(), ["version-unknown"]);
    }
    let both = "app: [{version: 2.30, image: app:30}, {version: 2.3, image: app:3}]";
    assert_eq!(
        running(&["app:1"])
            .options(json!({"release": "2.30.1"}))
            .overrides(both)
            .images(),
        ["app:30"]
    );
    assert_eq!(
        bound("")
            .overrides("retired-2.24: reg.example/fix:1")
            .warnings(),
        ["image-override-lapsed"]
    );
}

#[test]
fn one_of_two_containers_is_selected_by_name_or_by_tag() {
    let case = |text| running(&["app:web-1", "app:job-1"]).overrides(text);
    assert_eq!(
        case("app:web-1: app:web-2").images(),
        ["app:web-2", "app:job-1"]
    );
    assert_eq!(
        case("app: [{container: c0, image: app:web-2}]").images(),
        ["app:web-2", "app:job-1"]
    );
    assert_eq!(
        case("app: app:web-2").errors(),
        ["image-override-ambiguous"]
    );
    assert_eq!(
        case("app: reg.example/app").images(),
        ["reg.example/app:web-1", "reg.example/app:job-1"]
    );
}

#[test]
fn each_rule_beats_the_ones_below_it() {
    let overrides = "starter-2.25: reg.example/scoped:1\nstarter: reg.example/plain:1";
    let first = |case: Case| case.images().remove(0);
    assert_eq!(first(bound("")), "reg.example/starter:1");
    assert_eq!(
        first(bound("").overrides("starter: reg.example/plain:1")),
        "reg.example/plain:1"
    );
    assert_eq!(
        first(bound("").overrides(overrides)),
        "reg.example/scoped:1"
    );
    assert_eq!(
        first(bound("containers: {c0: {name: other}}").overrides(overrides)),
        "reg.example/other:1"
    );

    let pinned = bound("containers: {c0: {image: reg.example/mine:1}}")
        .overrides(overrides)
        .options(json!({"mirror": ["reg.example=m.example"]}));
    assert_eq!(pinned.warnings(), ["image-override-hidden"]);
    let decision = pinned.plan().operands.remove(0).images.remove(0);
    let steps: Vec<_> = decision
        .steps
        .iter()
        .map(|step| (step.rule, step.outcome, step.at.to_string()))
        .collect();
    let expected = [
        (ImageRule::Manifest, Outcome::Lost, "main.yaml:11"),
        (ImageRule::Default, Outcome::Lost, "blueprint.yaml:6"),
        (ImageRule::Override, Outcome::Lost, "overrides.yaml:2"),
        (ImageRule::ScopedOverride, Outcome::Lost, "overrides.yaml:1"),
        (ImageRule::Pin, Outcome::Won, "operand.yaml:6"),
        (ImageRule::Mirror, Outcome::Applied, "the options"),
    ];
    assert_eq!(
        (decision.to.as_str(), steps),
        (
            "m.example/mine:1",
            expected
                .map(|(rule, outcome, at)| (rule, outcome, at.into()))
                .into()
        )
    );
    assert_eq!(
        bound("")
            .overrides("starter: reg.example/a:1\nreg.example/starter: reg.example/b:1")
            .errors(),
        ["image-override-conflict"]
    );
}

#[test]
fn an_operand_gets_only_what_the_blueprint_offers() {
    for choice in [
        "c0: {name: hidden}",
        "c1: {image: reg.example/mine:1}",
        "c9: {name: other}",
        "c0: {name: other, image: reg.example/mine:1}",
    ] {
        assert_eq!(
            bound(&format!("containers: {{{choice}}}")).errors(),
            ["image-choice-refused"],
            "{choice}"
        );
    }
    let with_binding = |binding: &str| {
        let spec = format!(
            "images: {{a: app:1}}\ncomponents: [{{name: m, manifests: [main.yaml], containers: {{{binding}}}}}]"
        );
        blueprint(&spec, &deployment("d", &["app:0"]), "")
    };
    assert_eq!(
        with_binding("c00: {name: a}").fix_for("image-binding-unused"),
        "did you mean `c0`?"
    );
    assert_eq!(
        with_binding("c0: {name: aa}").fix_for("image-name-unknown"),
        "did you mean `a`?"
    );
}

#[test]
fn every_form_of_catalogue_binds_by_reference_or_repository() {
    let bare = r#"{"web": "reg.example/web:2"}"#;
    let stream = "kind: ImageStream\napiVersion: image.openshift.io/v1\nspec:\n  tags:\n  - {name: web, from: {kind: DockerImage, name: reg.example/web:2}}\n  - {name: alias, from: {kind: ImageStreamTag, name: 'Web'}}";
    for catalogue in [
        bare,
        &config_map("images", &[("images.json", bare)]),
        stream,
    ] {
        assert_eq!(
            with_catalogue(&["reg.example/web:1", "reg.example/other:1"], catalogue).images(),
            ["reg.example/web:2", "reg.example/other:1"]
        );
    }
    assert_eq!(
        with_catalogue(&["reg.example/web:1"], "web: reg.example/web").warnings(),
        ["image-default-untagged"]
    );
    assert_eq!(
        with_catalogue(&["app:1"], &deployment("d", &[])).errors(),
        ["image-catalogue-invalid"]
    );

    let shared = "a: app:1\nb: app:2";
    assert_eq!(
        with_catalogue(&["app:2"], shared)
            .overrides("b: app:3")
            .images(),
        ["app:3"]
    );
    assert_eq!(
        with_catalogue(&["app:0"], shared).warnings(),
        ["image-binding-ambiguous"]
    );
    assert_eq!(
        with_catalogue(&["app:0"], shared)
            .overrides("b: app:3")
            .errors(),
        ["image-binding-ambiguous"]
    );
    let flagged = running(&["app:0"])
        .options(json!({"images": {"path": "c", "content": shared}, "bind": ["c0=b"]}));
    assert_eq!(flagged.images(), ["app:2"]);
}

#[test]
fn policy_judges_the_image_after_the_mirror() {
    let policy = config_map(
        "fitout-config",
        &[(
            "policy",
            "allowedRegistries: [m.example/hub, '*.corp.example']",
        )],
    );
    let case = |image| mirrored(&[image], &["docker.io=m.example/hub"]).with(&policy);
    for allowed in ["nginx:1", "a.b.corp.example/app"] {
        assert_eq!(case(allowed).errors(), NONE, "{allowed}");
    }
    for refused in [
        "m.example/hubcap/app",
        "corp.example/app",
        "evilcorp.example/app",
        "m.example.net/hub/app",
    ] {
        assert_eq!(
            case(refused).errors(),
            ["image-registry-refused"],
            "{refused}"
        );
    }
    assert_eq!(case("${IMAGE}").errors(), ["image-invalid"]);
}

#[test]
fn a_slip_in_a_half_patched_fleet_is_not_taken_for_a_fix_in_place() {
    let case = |images: &[&str], text| running(images).overrides(text);
    assert_eq!(
        case(
            &["q.io/a/web:1", "q.io/fix/web:2"],
            "q.io/a/wbe: q.io/fix/web:2"
        )
        .fix_for("image-override-unused"),
        "did you mean `q.io/a/web`?"
    );
    assert_eq!(
        case(
            &["q.io/a/web:1", "q.io/a/web:2"],
            "q.io/a/web:9: q.io/a/web:2"
        )
        .warnings(),
        ["image-override-unused"]
    );
    assert_eq!(
        case(&["q.io/a/web:1"], "q.io/a/wbe: q.io/a/web").warnings(),
        ["image-override-unused"]
    );
    let done = case(&["q.io/fix/web:2"], "q.io/a/web: q.io/fix/web:2");
    assert_eq!(
        (done.warnings(), done.codes(Severity::Note)),
        (vec![], vec!["image-override-unused"])
    );
    assert_eq!(
        with_catalogue(&["app:1"], "web: app:2")
            .overrides("app:1: app:1-fix")
            .fix_for("image-override-unused"),
        "did you mean `web`?"
    );
}

#[test]
fn a_tag_alone_or_a_mirror_with_no_registry_never_becomes_a_docker_hub_image() {
    assert_eq!(
        running(&["q.io/web:1"])
            .overrides("q.io/web: fixed")
            .fix_for("image-override-invalid"),
        "to change the tag, write `q.io/web:fixed`"
    );
    assert_eq!(
        running(&["nginx:1"]).overrides("nginx: 1.2.3").errors(),
        ["image-override-invalid"]
    );
    assert_eq!(
        bound("").overrides("starter: v2").errors(),
        ["image-override-invalid"]
    );
    assert_eq!(
        mirrored(&["q.io/web:1"], &["q.io=registry/q"]).errors(),
        ["image-mirror-invalid"]
    );
}

#[test]
fn an_override_that_does_not_apply_yet_or_ever_says_so() {
    assert_eq!(
        bound("")
            .overrides("starter-2.52: reg.example/fix:1")
            .codes(Severity::Note),
        ["image-override-pending"]
    );
    assert!(
        bound("")
            .overrides("starter: [{version: '2.25, 2.26', image: reg.example/fix:1}]")
            .fix_for("image-override-invalid")
            .contains("||")
    );
}

#[test]
fn an_image_in_an_unknown_kind_does_not_escape_a_rule_in_silence() {
    let rollout = |image: &str| {
        plain(
            &(deployment("d", &["q.io/web:1"])
                + &deployment("r", &[image])
                    .replace("apps/v1", "argoproj.io/v1")
                    .replace("Deployment", "Rollout")),
        )
        .options(json!({"imageSearch": "pod-specs"}))
    };
    assert_eq!(rollout("q.io/web:0").warnings(), NONE);
    assert_eq!(
        rollout("q.io/web:0")
            .overrides("q.io/web: q.io/web:2")
            .warnings(),
        ["image-survives"]
    );
    assert_eq!(
        rollout("q.io/web:0")
            .options(json!({"imageSearch": "pod-specs", "mirror": ["q.io=m.example"]}))
            .warnings(),
        ["image-suspect"]
    );
    assert_eq!(
        rollout("evil.example/x:1")
            .with(&config_map(
                "fitout-config",
                &[("policy", "allowedRegistries: [q.io]")]
            ))
            .warnings(),
        ["image-suspect"]
    );
}

#[test]
fn one_catalogue_entry_does_not_merge_two_versions_in_silence() {
    assert_eq!(
        with_catalogue(&["postgres:13", "postgres:16"], "db: postgres:16").warnings(),
        ["image-binding-ambiguous"]
    );
    assert_eq!(
        with_catalogue(
            &["postgres", "postgres:13", "postgres:13"],
            "db: postgres:16"
        )
        .warnings(),
        NONE
    );
}
