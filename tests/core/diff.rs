//! What a change adds, removes and restarts, and what an upgrade does to overrides, capabilities and certificates.

use crate::cli::fitout;
use crate::support::*;
use fitout::{Cause, Diff, DiffRequest, File, Hold, OverrideTurn};
use serde_json::{Value, json};

pub fn compare(old: Case, new: Case) -> Diff {
    fitout::diff(&DiffRequest {
        old: old.0,
        new: new.0,
    })
}

#[track_caller]
pub fn good_diff(old: Case, new: Case) -> Diff {
    let diff = compare(old, new);
    assert!(diff.ok, "{:#?}", diff.diagnostics);
    diff
}

pub fn codes(diff: &Diff) -> Vec<&'static str> {
    diff.diagnostics
        .iter()
        .map(|found| found.code.as_str())
        .collect()
}

fn restarts(diff: &Diff) -> Vec<(&str, &[Cause])> {
    diff.restarts
        .iter()
        .map(|restart| (restart.id.as_str(), restart.causes.as_slice()))
        .collect()
}

const CHAT: &str = "apps/Deployment/team-a/chat";

/// Of every four Operands, the first two run `a`, the third `b`, and the fourth pins the very image of `a`.
fn fleet(overrides: &str) -> Case {
    let spec = "images: {a: 'quay.io/x/a:1', b: 'quay.io/x/b:1'}\nallowedNamespaces: ['*']\n\
        components: [{name: m, manifests: [main.yaml], containers: {c0: {name: a, choices: [b], pinnable: true}}}]";
    let choices = [
        "",
        "containers: {c0: {name: a}}",
        "containers: {c0: {name: b}}",
        "containers: {c0: {image: 'quay.io/x/a:1'}}",
    ];
    let operands: Vec<_> = (0..200)
        .map(|n| operand(&format!("t{n:03}"), "one", choices[n % 4]))
        .collect();
    blueprint(spec, &deployment("${fitout.name}", &["a"]), "")
        .file("operand.yaml", &operands.join("---\n"))
        .with(&config_map("app-config", &[("image-overrides", overrides)]))
}

#[test]
fn over_200_operands_an_override_restarts_exactly_its_users_and_no_pinned_one() {
    let diff = good_diff(fleet(""), fleet("a: quay.io/x/a:1-fix"));
    let want: Vec<_> = (0..200)
        .filter(|n| n % 4 < 2)
        .map(|n| format!("apps/Deployment/t{n:03}/one"))
        .collect();
    assert_eq!(
        restarts(&diff),
        want.iter()
            .map(|id| (id.as_str(), &[Cause::Image][..]))
            .collect::<Vec<_>>()
    );
    assert_eq!(
        (
            diff.changed.len(),
            diff.added.len(),
            diff.removed.len(),
            diff.pending.len()
        ),
        (100, 0, 0, 0)
    );
    let [begun] = &diff.overrides[..] else {
        panic!("{:?}", diff.overrides)
    };
    assert_eq!(
        (begun.change, &begun.objects),
        (OverrideTurn::Begins, &want)
    );
    assert_eq!(
        good_diff(fleet("a: quay.io/x/a:1-fix"), fleet("")).overrides[0].change,
        OverrideTurn::Ends
    );
}

#[test]
fn a_blocked_operand_is_blocked_and_never_removed() {
    let app = |operands: &str| {
        blueprint("", &deployment("d", &["a:1"]), "").file("operand.yaml", operands)
    };
    let (one, two) = (operand("team", "one", ""), operand("other", "two", ""));
    let both = || app(&format!("{one}---\n{two}"));
    for (case, broken, blocked) in [
        (
            "a field",
            app(&format!("{one}---\n{two}  parametres: {{}}\n")),
            &["other/two"][..],
        ),
        (
            "its namespace",
            app(&format!("{one}---\n{}", two.replace("other", "othr"))),
            &["other/two", "othr/two"],
        ),
        (
            "its syntax",
            app(&format!("{one}---\n{two}a: b: c\n")),
            &["other/two", "team/one"],
        ),
        (
            "its kind",
            app(&format!("{one}---\n{}", two.replace("Operand", "Operant"))),
            &["other/two", "team/one"],
        ),
        (
            "the Blueprint",
            both().file(
                "blueprint.yaml",
                "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\na: b: c",
            ),
            &["other/two", "team/one"],
        ),
        (
            "unreadable",
            both().unreadable("/ConfigMap/fitout-system/app-config"),
            &["other/two", "team/one"],
        ),
    ] {
        for diff in [
            compare(both(), Case(broken.0.clone())),
            compare(broken, both()),
        ] {
            assert!(
                !diff.ok && !diff.differs() && diff.restarts.is_empty(),
                "{case}: {diff:#?}"
            );
            assert_eq!(diff.blocked, blocked, "{case}");
        }
    }
    assert_eq!(
        good_diff(both(), app(&one)).removed,
        ["apps/Deployment/other/d"]
    );
    let beside = compare(
        both(),
        app(&format!("{one}---\n{two}  x: 1\n")).file("main.yaml", &deployment("d", &["a:2"])),
    );
    assert_eq!(
        restarts(&beside),
        [("apps/Deployment/team/d", &[Cause::Image][..])]
    );
}

#[test]
fn the_forecast_names_overrides_that_lapse_and_begin() {
    let at = |release: &str, second: &str| {
        let overrides = format!(
            "starter:\n- {{version: '2.25', image: 'quay.io/x/s:1'}}\n- {{version: '2.26', image: '{second}'}}"
        );
        example("llama-stack")
            .options(json!({"release": release, "strict": release == "2.27.0"}))
            .overrides(&overrides)
    };
    let turns = |diff: &Diff| {
        diff.overrides
            .iter()
            .map(|it| format!("{:?} {}", it.change, it.image))
            .collect::<Vec<_>>()
    };
    let diff = good_diff(at("2.25.3", "quay.io/x/s:2"), at("2.26.0", "quay.io/x/s:2"));
    assert_eq!(
        turns(&diff),
        ["Lapses quay.io/x/s:1", "Begins quay.io/x/s:2"]
    );
    assert_eq!(
        (&*diff.images[0].from, &*diff.images[0].to),
        ("quay.io/x/s:1", "quay.io/x/s:2")
    );
    let renewed = good_diff(at("2.25.3", "quay.io/x/s:1"), at("2.26.0", "quay.io/x/s:1"));
    assert!(renewed.overrides.is_empty() && !renewed.differs());
    // The old side's warnings are not the change's fault, even under `strict`.
    assert_eq!(
        codes(&good_diff(
            at("2.27.0", "quay.io/x/s:2"),
            example("llama-stack")
        )),
        NONE
    );
}

fn under(capability: &str, name: &str) -> String {
    object(
        "v1",
        "Service",
        name,
        &format!("  annotations: {{capability.openshift.io/name: {capability}}}"),
    )
}

#[test]
fn an_installed_object_that_moves_under_a_disabled_capability_enables_all_of_it() {
    let (old, new) = (
        object("v1", "Service", "a", ""),
        under("Insights", "a") + &under("Insights", "b"),
    );
    let as_blueprint = |manifests: &str| {
        blueprint(
            "capabilities: {preset: OpenShift}",
            manifests,
            "capabilities: {disabled: [Insights]}",
        )
    };
    let as_plain = |manifests: &str| {
        plain(manifests).options(json!({"namespace": "team", "disable": ["Insights"]}))
    };
    for case in [&as_blueprint as &dyn Fn(&str) -> Case, &as_plain] {
        assert_eq!(case(&new).ids(), NONE);
        let diff = good_diff(case(&old), case(&new));
        assert_eq!(
            (&diff.added[..], diff.removed.len()),
            (&["/Service/team/b".to_owned()][..], 0)
        );
        let [change] = &diff.capabilities[..] else {
            panic!("{:?}", diff.capabilities)
        };
        assert_eq!(
            (&*change.name, change.enabled, change.implicit),
            ("Insights", true, true)
        );
        assert!(
            change.reason.contains("Service team/a"),
            "{}",
            change.reason
        );
    }
}

#[test]
fn a_capability_stays_on_and_the_choice_cannot_change() {
    let app = |default: bool, choice: &str| {
        blueprint(
            &format!("capabilities: {{known: [{{name: M, default: {default}}}, {{name: P}}]}}"),
            &under("M", "m"),
            choice,
        )
    };
    let kept = good_diff(app(true, ""), app(false, ""));
    assert!(!kept.differs() && kept.capabilities[0].implicit);
    let off = "capabilities: {disabled: [M]}";
    for (old, new) in [
        ("", off),
        (off, ""),
        (off, "capabilities: {disabled: [M, P]}"),
    ] {
        let diff = compare(app(true, old), app(true, new));
        assert!(
            codes(&diff).contains(&"capability-immutable")
                && diff.blocked == ["team/one"]
                && !diff.differs()
        );
    }
    good_diff(
        app(true, "capabilities: {disabled: [M, P]}"),
        app(true, "capabilities: {disabled: [P, M]}"),
    );
}

#[test]
fn pruned_objects_include_new_deletions_and_name_those_that_hold_data() {
    let old =
        object("v1", "PersistentVolumeClaim", "a/data", "") + &object("v1", "Service", "a/s", "");
    let new = object(
        "v1",
        "Service",
        "a/ancient",
        "  annotations: {release.openshift.io/delete: 'true'}",
    );
    let diff = good_diff(plain(&old), plain(&new));
    assert_eq!(
        diff.removed,
        [
            "/PersistentVolumeClaim/a/data",
            "/Service/a/ancient",
            "/Service/a/s"
        ]
    );
    assert_eq!(diff.spared, ["/PersistentVolumeClaim/a/data"]);
    assert!(!good_diff(plain(&new), plain(&new)).differs());
}

/// Two certificates that differ in the last bytes of their signature.
fn roots() -> [String; 2] {
    let source = example("llama-stack").only_of_kind("ConfigMap");
    let pem = source["data"]["ca-bundle.crt"].as_str().unwrap();
    let mut other = pem.to_owned();
    let near_end = pem.rfind("\n-----END").unwrap() - 12;
    other.replace_range(near_end..near_end + 4, "AAAA");
    [pem.into(), other]
}

fn trusting(pem: &str) -> Case {
    example("llama-stack").with(&config_map(
        "team-a/odh-trusted-ca-bundle",
        &[("ca-bundle.crt", pem)],
    ))
}

#[test]
fn reordered_certificates_and_edited_comments_restart_nothing() {
    let [a, b] = roots();
    let mut edited = trusting(&format!("# rotated\n{b}{a}{b}"));
    let file = edited
        .0
        .files
        .iter_mut()
        .find(|file| file.path.ends_with("deployment.yaml"))
        .unwrap();
    let text = String::from_utf8(file.content.clone()).unwrap();
    file.content = text
        .replace("8321", "0x2081 # the API")
        .replace('\n', "\r\n")
        .into();
    let diff = good_diff(trusting(&(a + &b)), edited);
    assert!(
        !diff.differs() && diff.restarts.is_empty() && diff.certificates == Default::default(),
        "{diff:#?}"
    );
}

#[test]
fn a_certificate_is_gained_or_lost_and_takes_one_line() {
    let [a, b] = roots();
    let diff = good_diff(trusting(&a), trusting(&format!("{a}{b}")));
    assert_eq!(restarts(&diff), [(CHAT, &[Cause::CaBundle][..])]);
    let [gained] = &diff.certificates.gained[..] else {
        panic!("{:?}", diff.certificates)
    };
    assert!(
        diff.changed[0]
            .diff
            .contains(&format!("+    (certificate {})\n", gained.sha256)),
        "{}",
        diff.changed[0].diff
    );
    assert_eq!(
        good_diff(trusting(&(a.clone() + &b)), trusting(&a))
            .certificates
            .lost,
        diff.certificates.gained
    );

    // A first bundle brings a volume, mounts and variables, and they all count as the bundle.
    let mut first =
        plain(&deployment("a/d", &["a:2"])).options(json!({"trustClients": ["python", "java"]}));
    first.0.options.ca_bundle.push(File::new("ca.pem", a));
    let diff = good_diff(plain(&deployment("a/d", &["a:1"])), first);
    assert_eq!(
        restarts(&diff),
        [("apps/Deployment/a/d", &[Cause::Image, Cause::CaBundle][..])]
    );
}

#[test]
fn settings_restart_their_users_and_other_data_leaves_them_pending() {
    let edited = config_map(
        "team-b/wva-saturation-scaling-config",
        &[("default", "kvCacheThreshold: 0.5")],
    );
    let diff = good_diff(example("autoscaler"), example("autoscaler").with(&edited));
    assert_eq!(
        restarts(&diff),
        [("apps/Deployment/team-b/autoscaler", &[Cause::Settings][..])]
    );

    let app = |value| {
        let user = deployment("a/d", &["a:1"]).replace(
            "a:1\n",
            "a:1\n        envFrom: [{configMapRef: {name: c}}]\n",
        );
        plain(&(user + &deployment("a/bystander", &["a:1"]) + &config_map("a/c", &[("k", value)])))
    };
    let diff = good_diff(app("1"), app("2"));
    let pending: Vec<_> = diff.pending.iter().map(|it| (&*it.id, it.hold)).collect();
    assert_eq!(
        (diff.restarts.len(), pending),
        (0, vec![("apps/Deployment/a/d", Hold::SameTemplate)])
    );
}

#[test]
fn secrets_show_that_they_changed_and_nothing_else() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {same: hunter, edited: hunterN}}";
    let applied = "  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: '{\"data\": \"hunterN\"}'";
    for manifest in [
        format!("{secret} # was hunterN"),
        object(
            "v1",
            "Secret",
            "s",
            "# hunterN\ndata:\n  edited: |\n    hunter\n    hunterN",
        ),
        object("v1", "Secret", "s", applied),
        object(
            "v1",
            "Secret",
            "s",
            "  annotations: {openshift.io/token-secret.value: hunterN}",
        ),
        object("v1", "Secret", "s", "stringdata: {misspelt: hunterN}"),
        object("v1", "Secret", "s", "data: [hunterN]"),
        object(
            "template.openshift.io/v1",
            "Template",
            "t",
            &format!("objects: [{secret}]"),
        ),
        config_map("c", &[("manifest.yaml", secret)]),
        config_map(
            "c",
            &[(
                "tls.key",
                "-----BEGIN PRIVATE KEY-----\nhunterN\n-----END PRIVATE KEY-----",
            )],
        ),
        deployment("d", &["a:1"]).replace(
            "template:",
            "template:\n    metadata: {annotations: {checksum/secret: hunterN}}",
        ),
    ] {
        let side = |digit| plain(&manifest.replace("hunterN", &format!("hunter{digit}")));
        let diff = good_diff(side(1), side(2));
        let shown = &diff.changed[0].diff;
        assert_eq!(
            [
                shown.matches("(before)").count(),
                shown.matches("(after)").count()
            ],
            [1, 1],
            "{shown}"
        );
        // Whatever the values are, the answer is the same, so it says nothing of them.
        assert_eq!(diff, good_diff(side(333), side(4)));
        let other = || plain(&object("v1", "Service", "other", ""));
        for diff in [
            diff,
            good_diff(other(), side(1)),
            good_diff(side(1), other()),
        ] {
            assert!(
                !serde_json::to_string(&diff).unwrap().contains("hunter"),
                "{diff:#?}"
            );
        }
    }
}

#[test]
fn only_values_show_in_a_diff() {
    let old = object(
        "v1",
        "Service",
        "s",
        "spec: {a: 0644, gone: 1, b: 'x', c: 1}",
    );
    let diff = good_diff(
        plain(&old),
        plain(&object(
            "v1",
            "Service",
            "s",
            "spec:\n  c: 2 # new\n  b: x\n  a: 420",
        )),
    );
    let edits: Vec<_> = diff.changed[0]
        .diff
        .lines()
        .filter(|line| line.starts_with(['+', '-']))
        .collect();
    assert_eq!(edits, ["-  c: 1", "+  c: 2", "-  gone: 1"]);
}

#[test]
fn the_command_exits_3_for_a_difference_only_when_asked() {
    for (arguments, status, last_line) in [
        (
            "--to-release 2.26.0",
            0,
            "0 added, 1 changed, 0 removed: 1 restart in 1 namespace.",
        ),
        (
            "--to-release 2.26.0 --exit-code",
            3,
            "0 added, 1 changed, 0 removed: 1 restart in 1 namespace.",
        ),
        (
            "--to-release 2.25.4 --exit-code",
            0,
            "No changes: 0 restarts in 0 namespaces.",
        ),
        (
            "--to-release soon --exit-code",
            1,
            "0 added, 0 changed, 0 removed: 0 restarts in 0 namespaces. 1 Operand blocked.",
        ),
        (
            "--new-with - --strict",
            0,
            "0 added, 1 changed, 1 removed: 1 restart in 1 namespace.",
        ),
        ("", 2, ""),
    ] {
        let ran = fitout(
            &format!("diff examples/llama-stack {arguments}"),
            &config_map("llama-stack-operator-config", &[]),
        );
        assert_eq!(
            (ran.status, ran.stdout.lines().last().unwrap_or_default()),
            (status, last_line),
            "{arguments}"
        );
    }
    let ran = fitout("diff examples/llama-stack --to-release 2.26.0 -o json", "");
    let diff: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        diff["restarts"],
        json!([{"id": CHAT, "causes": ["image"], "fields": []}])
    );
    assert!(
        fitout(
            "diff examples/llama-stack examples/llama-stack/config.yaml",
            ""
        )
        .stderr
        .contains("--new-with")
    );
}

#[test]
fn new_overrides_replace_every_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, new] = [2, 3, 4].map(|tag| {
        let path = folder.path().join(format!("{tag}.yaml"));
        std::fs::write(&path, format!("app: app:{tag}")).unwrap();
        path.display().to_string()
    });
    let flags = format!("--overrides {first} --overrides {second} --new-overrides {new}");
    let ran = fitout(
        &format!("diff - {flags} -o json"),
        &deployment("d", &["app:1"]),
    );
    let diff: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (&diff["images"][0]["from"], &diff["images"][0]["to"]),
        (&json!("app:3"), &json!("app:4"))
    );
}

#[test]
fn markdown_keeps_text_as_text_and_fits_in_a_comment() {
    let markdown = |flag: &str, input: &str| {
        fitout(
            &format!("diff examples/llama-stack {flag} - -o markdown"),
            input,
        )
        .stdout
    };
    let reason =
        "starter: [{image: 'quay.io/x/s:1', reason: '@all <b>see</b> [x](https://x.example)'}]";
    assert!(
        markdown("--new-overrides", reason)
            .contains("`@all` `<b>see</b>` `[x](https://x.example)`")
    );

    let many: String = (0..2000)
        .map(|n| config_map(&format!("c{n}"), &[("a", "```\n</details>")]))
        .collect();
    let long = markdown("", &many);
    assert!(long.len() < 65_536 && long.contains("more diffs") && long.contains("\n````diff\n"));
}

#[test]
fn containers_of_one_name_in_one_object_are_told_apart() {
    let bundle = |tag: &str| {
        let deployment = |name: &str, image: &str| {
            format!(
                "{{name: {name}, spec: {{template: {{spec: {{containers: [{{name: main, image: '{image}'}}]}}}}}}}}"
            )
        };
        let deployments = [
            deployment("api", &format!("quay.io/a/api:{tag}")),
            deployment("ui", "quay.io/a/ui:1"),
        ];
        let spec = format!(
            "spec: {{install: {{spec: {{deployments: [{}]}}}}}}",
            deployments.join(", ")
        );
        plain(&object(
            "operators.coreos.com/v1alpha1",
            "ClusterServiceVersion",
            "a/shop",
            &spec,
        ))
    };
    let images = good_diff(bundle("1"), bundle("2")).images;
    let changes: Vec<_> = images
        .iter()
        .map(|change| (change.from.as_str(), change.to.as_str()))
        .collect();
    assert_eq!(changes, [("quay.io/a/api:1", "quay.io/a/api:2")]);
}

#[test]
fn a_password_is_hidden_up_to_the_last_at_sign() {
    let side = |password: &str| {
        plain(&config_map(
            "a/c",
            &[("dsn", &format!("postgres://u:p@ss/{password}@db/x"))],
        ))
    };
    let shown = &good_diff(side("first"), side("second")).changed[0].diff;
    assert!(
        shown.contains("@db/x") && !shown.contains("first") && !shown.contains("second"),
        "{shown}"
    );
}

#[test]
fn version_labels_are_listed_once_and_still_restart_pods() {
    let release = |version: &str, timeout: &str| {
        let labels = format!(
            "labels: {{helm.sh/chart: web-{version}, app.kubernetes.io/version: '{version}'}}"
        );
        plain(&format!(
            "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: web, {labels}}}}}\n---\n\
            {{apiVersion: v1, kind: ConfigMap, metadata: {{name: web, {labels}}}, data: {{timeout: {timeout}}}}}\n---\n\
            {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, {labels}}}, spec: {{template: {{metadata: {{{labels}}}}}}}}}"
        ))
    };
    let diff = good_diff(release("1.0", "30s"), release("1.1", "5s"));
    let labels = diff
        .labels
        .iter()
        .map(|it| (&*it.key, &*it.from, &*it.to, it.objects.len()));
    assert_eq!(
        Vec::from_iter(labels),
        [
            ("app.kubernetes.io/version", "1.0", "1.1", 3),
            ("helm.sh/chart", "web-1.0", "web-1.1", 3)
        ]
    );
    let added_lines = diff
        .changed
        .iter()
        .map(|it| (&*it.id, it.diff.matches("\n+").count(), it.only_labels));
    assert_eq!(
        Vec::from_iter(added_lines),
        [
            ("/ConfigMap//web", 1, false),
            ("/ServiceAccount//web", 0, true),
            ("apps/Deployment//web", 2, false)
        ]
    );
    assert_eq!(
        restarts(&diff),
        [("apps/Deployment//web", &[Cause::Template][..])]
    );
}
