//! The namespace move. Most cases move `old` to `new`.

use crate::support::*;
use base64::Engine;
use fitout::Severity;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

fn moving(text: &str) -> Case {
    plain(&(deployment("old/web", &["app:1"]) + text)).namespace("new")
}

#[test]
fn with_no_target_nothing_moves() {
    let text = deployment("old/web", &["app:1"])
        + &deployment("other/web", &["app:1"])
        + &config_map("bare", &[]);
    assert_eq!(plain(&text).yaml(), text);
}

#[test]
fn cluster_scoped_kinds_get_no_namespace() {
    for (version, kind) in [
        (
            "admissionregistration.k8s.io/v1",
            "ValidatingAdmissionPolicy",
        ),
        ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema"),
        ("security.openshift.io/v1", "SecurityContextConstraints"),
        ("v1", "PersistentVolume"),
    ] {
        for place in ["x", "old/x"] {
            let case = moving(&object(version, kind, place, ""));
            assert_eq!(
                (&case.only_of_kind(kind)["metadata"], case.warnings()),
                (&json!({"name": "x"}), vec![]),
                "{kind}"
            );
        }
    }
}

#[test]
fn a_crd_gives_the_scope_and_without_one_the_guess_is_reported() {
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "widgets.example.com",
        "spec: {group: example.com, scope: Cluster, names: {kind: Widget}}",
    );
    let widget = object("example.com/v1", "Widget", "w", "");
    for known in [moving(&(widget.clone() + &crd)), moving(&widget).with(&crd)] {
        assert_eq!(
            (known.ids()[1].as_str(), known.warnings()),
            ("example.com/Widget//w", vec![])
        );
    }
    assert_eq!(
        (
            moving(&widget).ids()[1].as_str(),
            moving(&widget).warnings()
        ),
        ("example.com/Widget/new/w", vec!["scope-guessed"])
    );
}

#[test]
fn only_the_subjects_that_moved_follow() {
    let subjects = |web: &str| {
        json!([
            {"kind": "ServiceAccount", "name": "web", "namespace": web},
            {"kind": "ServiceAccount", "name": "default", "namespace": "monitoring"},
            {"kind": "ServiceAccount", "name": "someone-elses", "namespace": "old"},
            {"kind": "User", "name": "default"},
            {"kind": "User", "name": format!("system:serviceaccount:{web}:web")},
            {"kind": "Group", "name": format!("system:serviceaccounts:{web}")},
        ])
    };
    let case = moving(
        &(object("v1", "ServiceAccount", "old/web", "")
            + &object(
                RBAC,
                "RoleBinding",
                "kube-system/b",
                &format!("subjects: {}", subjects("old")),
            )),
    );
    let binding = case.only_of_kind("RoleBinding");
    assert_eq!(
        (&binding["metadata"]["namespace"], &binding["subjects"]),
        (&json!("kube-system"), &subjects("new"))
    );
    assert_eq!(
        (case.warnings(), case.codes(Severity::Note)),
        (vec!["namespace-mention"], vec!["namespace-kept"])
    );
}

#[test]
fn an_account_with_no_namespace_is_not_left_behind_in_silence() {
    let text = |subject: &str| {
        object("v1", "ServiceAccount", "web", "")
            + &object(
                RBAC,
                "ClusterRoleBinding",
                "b",
                &format!("subjects: [{{kind: ServiceAccount, name: web{subject}}}]"),
            )
    };
    assert_eq!(
        moving(&text("")).only_of_kind("ClusterRoleBinding")["subjects"][0]["namespace"],
        "new"
    );
    let stand_in = moving(&text(", namespace: system"));
    assert_eq!(
        stand_in.only_of_kind("ClusterRoleBinding")["subjects"][0]["namespace"],
        "new"
    );
    assert_eq!(stand_in.warnings(), NONE);
    let stated = plain(&text(", namespace: system"))
        .options(json!({"namespace": "new", "fromNamespace": ["system"]}));
    assert_eq!(
        stated.only_of_kind("ClusterRoleBinding")["subjects"][0]["namespace"],
        "new"
    );
    assert_eq!(stated.warnings(), NONE);
}

#[test]
fn service_references_follow_and_none_is_invented() {
    let hooks = "  annotations:\n    cert-manager.io/inject-ca-from: old/c\nwebhooks:\n- clientConfig: {service: {namespace: old, name: s}}\n- clientConfig: {service: {namespace: other, name: ext}}";
    let text = object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "h",
        hooks,
    ) + &object(
        "apiregistration.k8s.io/v1",
        "APIService",
        "v1.example.com",
        "spec: {group: example.com}",
    );
    assert_eq!(
        moving(&text).yaml(),
        (deployment("old/web", &["app:1"]) + &text).replace("old", "new")
    );
}

#[test]
fn other_mentions_of_the_old_name_get_a_warning() {
    let mentions = config_map(
        "old/c",
        &[
            ("script", "curl http://web.old.svc"),
            ("fine", "cold old-timers"),
        ],
    );
    assert_eq!(moving(&mentions).warnings(), ["namespace-mention"]);
    assert!(
        moving(&mentions)
            .diagnostic("namespace-mention")
            .message
            .starts_with("`data.script` of ConfigMap new/c")
    );
    assert_eq!(
        moving(&object(
            "v1",
            "Service",
            "old/old",
            "  labels: {app: old}\nspec: {selector: {app: old}}"
        ))
        .warnings(),
        NONE
    );
}

#[test]
fn collisions_and_invalid_targets_are_errors() {
    let two = plain(&(config_map("a/c", &[]) + &config_map("b/c", &[])))
        .options(json!({"namespace": "new", "fromNamespace": ["a", "b"]}));
    assert_eq!(two.errors(), ["namespace-collision"]);
    assert_eq!(
        two.diagnostic("namespace-collision").message,
        "ConfigMap a/c (at in.yaml:2) and ConfigMap b/c would both become ConfigMap new/c"
    );
    assert_eq!(moving("").namespace("Team_A").errors(), ["name-invalid"]);
}

#[test]
fn home_is_where_the_workloads_are() {
    assert_eq!(
        moving(&config_map("other/c", &[])).ids()[1],
        "/ConfigMap/other/c"
    );
    let no_workloads = plain(
        &(config_map("old/c", &[])
            + &config_map("kube-system/c", &[])
            + &object("v1", "Namespace", "old", "")),
    );
    assert_eq!(
        no_workloads.namespace("new").ids(),
        [
            "/ConfigMap/new/c",
            "/ConfigMap/kube-system/c",
            "/Namespace//new"
        ]
    );
    let two_homes = || moving(&deployment("other/db", &["db:1"]));
    assert!(
        two_homes()
            .fix_for("namespace-ambiguous")
            .contains("--from-namespace")
    );
    assert_eq!(
        two_homes()
            .options(json!({"namespace": "new", "fromNamespace": ["old"]}))
            .ids(),
        ["apps/Deployment/new/web", "apps/Deployment/other/db"]
    );
}

#[test]
fn home_is_judged_before_selection() {
    let optional = deployment("other/db", &["db:1"]).replace(
        "metadata:\n",
        "metadata:\n  annotations: {capability.openshift.io/name: Console}\n",
    );
    assert_eq!(
        moving(&optional)
            .options(json!({"namespace": "new", "disable": ["Console"]}))
            .errors(),
        ["namespace-ambiguous"]
    );
}

#[test]
fn a_namespaced_blueprint_stays_inside_the_operands_namespace() {
    let home = deployment("old/web", &["app:1"]) + &object("v1", "Namespace", "old", "");
    assert_eq!(blueprint("", &home, "").ids(), ["apps/Deployment/team/web"]);
    assert_eq!(
        blueprint("scope: Cluster", &home, "").ids(),
        ["apps/Deployment/team/web", "/Namespace//team"]
    );
    for outside in [
        object(RBAC, "ClusterRole", "r", ""),
        config_map("kube-system/c", &[]),
    ] {
        assert_eq!(
            blueprint("", &(home.clone() + &outside), "").errors(),
            ["scope-exceeded"]
        );
    }
}

#[test]
fn a_namespace_beside_workloads_that_have_none_is_not_moved_in_silence() {
    let beside = |place| {
        plain(&(deployment("web", &["app:1"]) + &deployment(place, &["app:1"]))).namespace("new")
    };
    assert_eq!(
        beside("kube-system/agent").ids()[1],
        "apps/Deployment/kube-system/agent"
    );
    assert_eq!(
        beside("monitoring/agent").warnings(),
        ["namespace-ambiguous"]
    );
    let kept =
        beside("monitoring/agent").options(json!({"namespace": "new", "fromNamespace": ["new"]}));
    assert_eq!(
        (kept.ids()[1].as_str(), kept.warnings()),
        ("apps/Deployment/monitoring/agent", vec![])
    );
}

#[test]
fn a_grant_that_may_part_from_its_account_gets_a_warning() {
    let binding = |namespace: &str| {
        object(
            RBAC,
            "ClusterRoleBinding",
            "b",
            &format!("subjects: [{{kind: ServiceAccount, name: web, namespace: {namespace}}}]"),
        )
    };
    assert_eq!(
        moving(&binding("old")).warnings(),
        ["namespace-subject-assumed"]
    );
    let pod = object("v1", "Pod", "p", "spec: {serviceAccountName: web}");
    assert_eq!(
        plain(&(pod + &binding("default")))
            .namespace("new")
            .warnings(),
        ["namespace-mention"]
    );
}

#[test]
fn the_word_default_is_a_mention_only_where_it_reads_as_a_namespace() {
    let case = |text| {
        plain(&config_map("default/c", &[("text", text)]))
            .namespace("new")
            .warnings()
    };
    assert_eq!(
        (case("use the default value"), case("db.default.svc")),
        (vec![], vec!["namespace-mention"])
    );
}

fn binding_to(subjects: &[&str]) -> String {
    let subject = |place: &&str| {
        let (namespace, name) = place.split_once('/').unwrap();
        json!({"kind": "ServiceAccount", "name": name, "namespace": namespace})
    };
    object(
        RBAC,
        "ClusterRoleBinding",
        "b",
        &format!(
            "subjects: {}",
            Value::from_iter(subjects.iter().map(subject))
        ),
    )
}

#[test]
fn a_subject_stays_when_it_may_be_another_account() {
    let account = object("v1", "ServiceAccount", "web", "");
    let run = |rest: &str, options: Value| {
        let case = plain(&(account.clone() + rest)).options(options);
        let subjects = case.only_of_kind("ClusterRoleBinding")["subjects"].clone();
        (
            subjects
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["namespace"].to_string())
                .collect::<String>(),
            case.warnings(),
        )
    };
    let to_new = || json!({"namespace": "new"});
    assert_eq!(
        run(&binding_to(&["a/web", "b/web"]), to_new()),
        (r#""a""b""#.into(), vec!["namespace-mention"; 2])
    );
    let own =
        binding_to(&["kube-system/web"]) + &object("v1", "ServiceAccount", "kube-system/web", "");
    assert_eq!(run(&own, to_new()).0, r#""kube-system""#);
    let told = json!({"namespace": "new", "namespaceMap": ["a=a"]});
    assert_eq!(
        run(&binding_to(&["a/web"]), told),
        (r#""a""#.into(), vec![])
    );
    let followed = json!({"namespace": "new", "namespaceMap": ["a=new", "b=b"]});
    assert_eq!(
        run(&binding_to(&["a/web", "b/web"]), followed),
        (r#""new""b""#.into(), vec![])
    );
    // Only the account moves out of a namespace that others share.
    let shared =
        binding_to(&["kube-system/web", "kube-system/dns"]) + &config_map("kube-system/c", &[]);
    assert_eq!(
        run(&shared, to_new()),
        (r#""new""kube-system""#.into(), vec![])
    );
    assert!(
        plain(&(account + &shared))
            .namespace("new")
            .ids()
            .contains(&"/ConfigMap/kube-system/c".into())
    );
}

#[test]
fn several_namespaces_move_in_one_run() {
    let text = |a: &str, b: &str| {
        deployment(&format!("{a}/web"), &["app:1"])
            + &deployment(&format!("{b}/agent"), &["app:1"])
            + &object("v1", "Namespace", b, "")
            + &object("v1", "Service", &format!("{a}/web"), "")
            + &object("v1", "Service", &format!("{b}/agent"), "")
            + &object("v1", "ServiceAccount", &format!("{b}/agent"), "")
            + &config_map(
                &format!("{b}/c"),
                &[("urls", &format!("web.{a}.svc agent.{b}.svc"))],
            )
            + &binding_to(&[&format!("{b}/agent")])
    };
    for (options, a, b) in [
        (
            json!({"namespace": "x", "namespaceMap": ["two=z"]}),
            "x",
            "z",
        ),
        (json!({"namespaceMap": ["one=x", "two=z"]}), "x", "z"),
        (json!({"namespaceMap": ["two=z"]}), "one", "z"),
        (
            json!({"namespace": "x", "namespaceMap": ["two=two"]}),
            "x",
            "two",
        ),
        (
            json!({"namespaceMap": ["one=two", "two=one"]}),
            "two",
            "one",
        ),
    ] {
        let case = plain(&text("one", "two")).options(options.clone());
        assert_eq!(
            (case.yaml(), case.warnings()),
            (text(a, b), vec![]),
            "{options}"
        );
    }
    let options = json!({"namespace": "x", "namespaceMap": ["two=z"]});
    let again = plain(&text("x", "z")).options(options.clone());
    assert_eq!(
        (again.yaml(), again.plan().diagnostics),
        (text("x", "z"), vec![])
    );
    let moved = plain(&text("one", "two"))
        .options(options)
        .plan()
        .operands
        .remove(0)
        .moved;
    assert_eq!(
        json!(moved),
        json!({"from": ["one"], "to": "x", "others": [{"from": ["two"], "to": "z"}]})
    );
}

#[test]
fn a_mapping_alone_gives_no_object_a_namespace() {
    let case = plain(&(config_map("bare", &[]) + &config_map("a/c", &[])))
        .options(json!({"namespaceMap": ["a=b"]}));
    assert_eq!(case.ids(), ["/ConfigMap//bare", "/ConfigMap/b/c"]);
}

#[test]
fn a_mapping_cannot_take_a_namespaced_blueprint_outside() {
    let home = deployment("old/web", &["app:1"]);
    for (manifests, mapping) in [
        (home.clone(), "old=kube-system"),
        (deployment("team/web", &["app:1"]), "team=other"),
        (
            home.clone() + &object("v1", "Namespace", "spare", ""),
            "spare=other",
        ),
    ] {
        let case = blueprint("", &manifests, "").options(json!({"namespaceMap": [mapping]}));
        assert_eq!(case.errors(), ["scope-exceeded"], "{mapping}");
    }
}

#[test]
fn rules_that_are_malformed_or_match_nothing_are_reported() {
    let with =
        |key: &str, rules: &[&str]| moving("").options(json!({"namespace": "new", key: rules}));
    assert_eq!(with("namespaceMap", &["old"]).errors(), ["request-invalid"]);
    assert_eq!(
        with("namespaceMap", &["old=a", "old=b"]).errors(),
        ["request-invalid"]
    );
    assert_eq!(
        with("namespaceMap", &["old=Team_A"]).errors(),
        ["name-invalid"]
    );
    assert_eq!(
        with("namespacePath", &["spec.url"]).errors(),
        ["request-invalid"]
    );
    let typo = with("namespaceMap", &["olds=a"]);
    assert_eq!(typo.warnings(), ["namespace-rule-unused"]);
    assert_eq!(
        typo.diagnostic("namespace-rule-unused").help.unwrap(),
        "did you mean `old`?"
    );
    assert_eq!(
        with("fromNamespace", &["olds"]).warnings(),
        ["namespace-ambiguous"]
    );
    for (rule, help) in [
        ("Secret:data", "no object"),
        ("Deployment:spec.url", "no such"),
        ("Deployment:spec", "nothing"),
    ] {
        assert!(
            with("namespacePath", &[rule])
                .diagnostic("namespace-rule-unused")
                .help
                .unwrap()
                .starts_with(help)
        );
    }
    assert_eq!(
        moving("")
            .options(json!({"namespacePath": ["*:spec"]}))
            .warnings(),
        ["namespace-rule-unused"]
    );
}

/// Objects in `NS`, for references to name.
fn referred_to() -> String {
    deployment("NS/web", &["app:1"])
        + &object("v1", "Service", "NS/web", "")
        + &object("v1", "ServiceAccount", "NS/runner", "")
        + &object("v1", "Secret", "NS/login", "")
        + &object("v1", "ConfigMap", "NS/old-settings", "")
}

/// Checks that `NS` in `text` goes from `old` to `new`, that no other byte changes, and that nothing is reported.
#[track_caller]
fn assert_follows(text: &str) {
    let all = referred_to() + text;
    let case = plain(&all.replace("NS", "old")).namespace("new");
    assert_eq!(
        (case.yaml(), case.warnings()),
        (all.replace("NS", "new"), vec![]),
        "{text}"
    );
}

/// Checks that `NS` in `text` stays `old` with a warning, and becomes `new` with the flags of the warnings' help.
#[track_caller]
fn assert_left_until_told(text: &str) {
    let case = || plain(&(referred_to() + text).replace("NS", "old"));
    let moved = referred_to().replace("NS", "new");
    let own_moved = text.replace("  namespace: NS\n", "  namespace: new\n");
    assert_eq!(
        case().namespace("new").yaml(),
        moved.clone() + &own_moved.replace("NS", "old"),
        "{text}"
    );
    assert_eq!(
        case().namespace("new").warnings(),
        ["namespace-mention"],
        "{text}"
    );
    let help = case()
        .namespace("new")
        .diagnostic("namespace-mention")
        .help
        .unwrap();
    let rules: Vec<&str> = help
        .trim_end_matches('`')
        .split("--namespace-path ")
        .skip(1)
        .collect();
    let rules: Vec<&str> = rules
        .iter()
        .map(|rule| rule.trim().trim_matches('\''))
        .collect();
    let told = case().options(json!({"namespace": "new", "namespacePath": rules}));
    assert_eq!(
        (told.yaml(), told.warnings()),
        (moved + &text.replace("NS", "new"), vec![]),
        "{help}"
    );
}

fn widget(spec: &str) -> String {
    object(
        "example.com/v1",
        "Widget",
        "NS/w",
        &format!("spec:\n{}", indent(spec, 2).trim_end()),
    )
}

#[test]
fn names_of_services_and_accounts_that_moved_follow_in_any_string() {
    for spec in [
        "url: http://web.NS.svc:9090/old/path",
        "peers: 'web-0.web.NS.svc.cluster.local,web-1.web.NS.svc.cluster.local' # old",
        "dnsNames: [web, web.NS, web.NS.svc, '*.web.NS.svc']",
        "address: web.NS:8080",
        r"pattern: '^web\.NS\.svc$'",
        "script: |\n  cd /opt/old\n  curl web.NS.svc",
        "expression: user == 'system:serviceaccount:NS:runner'",
        "principals: [cluster.local/ns/NS/sa/runner]",
    ] {
        assert_follows(&widget(spec));
    }
}

#[test]
fn a_typed_namespace_follows_the_object_that_it_is_beside() {
    for spec in [
        "alertmanagers: [{name: web, namespace: NS}]",
        "secretRef: {name: login, namespace: NS}",
        "target: {kind: Deployment, name: web, namespace: NS}",
        "parameters: {csi/node-secret-name: login, csi/node-secret-namespace: NS}",
        "auth: {secretName: login, secretNamespace: NS}",
        "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, values: [kube-system, NS]}]}",
    ] {
        assert_follows(&widget(spec));
    }
    let gateway = |kind, spec| {
        object(
            "gateway.networking.k8s.io/v1",
            kind,
            "edge/g",
            &format!("spec: {spec}"),
        )
    };
    for text in [
        gateway(
            "TLSRoute",
            "{parentRefs: [{name: g, namespace: edge}], rules: [{backendRefs: [{name: web, namespace: NS}]}]}",
        ),
        gateway(
            "Gateway",
            "{listeners: [{tls: {certificateRefs: [{name: login, namespace: NS}]}}]}",
        ),
        gateway(
            "ReferenceGrant",
            "{from: [{kind: HTTPRoute, namespace: NS}, {kind: HTTPRoute, namespace: other}]}",
        ),
        object(
            RBAC,
            "ClusterRole",
            "r",
            "rules:\n- {resources: [namespaces, namespaces/finalizers], resourceNames: [NS]}\n- {resources: [leases], resourceNames: [old]}",
        ),
        object(
            "cert-manager.io/v1",
            "Certificate",
            "NS/c",
            "spec: {secretName: issued}",
        ) + &widget("secretRef: {name: issued, namespace: NS}"),
    ] {
        assert_follows(&text);
    }
}

#[test]
fn words_that_only_spell_the_namespace_are_left_in_silence() {
    for spec in [
        "command: [old, /usr/bin/old, ./old.sh]",
        "args: [--class=example.com/old, --kind=orders.old.io, --config=/etc/old/a.yaml, --level, old]",
        "env: [{name: HELPER_IMAGE, value: old/web}, {name: TOOL, value: 'old/web:1'}, {name: A, value: quay.io/old/a}]",
        "docs: https://github.com/old/old and https://old.example.com",
        "script: |\n  # pass --namespace old\n  old --help",
        "secretName: web.old.svc",
        "file: /certs/web.old.svc.crt",
        "_example: web.old.svc",
        "template: {metadata: {name: web, namespace: old}}",
        "query: up{namespace=\"other\",job=\"old\"}",
    ] {
        assert_follows(&widget(spec));
    }
}

#[test]
fn every_true_leftover_is_named_with_the_flag_that_replaces_it() {
    for spec in [
        "url: http://operated.NS.svc",
        "url: https://web.NS/",
        "noProxy: localhost,.NS.svc",
        "searches: [NS.svc.cluster.local]",
        "database: db.NS:5432",
        "args: [--verbose, --namespace=NS]",
        "args: [-n, NS]",
        "args: [--publish-service=NS/web]",
        "env: [{name: WATCH_NAMESPACE, value: 'a,NS'}]",
        "secretRef: {name: web, namespace: NS}",
        "user: system:serviceaccount:NS:stranger",
        "expr: up{job=\"old\",namespace=~\"a|NS\"}",
        "script: kubectl -n ${TARGET:-x} get --raw /api/v1/namespaces/NS/pods; /bin/old",
        "script: kubectl get pods --namespace ${NAMESPACE:-NS}",
        "config: |\n  image: old/web:1\n  namespaces:\n    names:\n    - a\n    - NS",
        "config: '{\"image\": \"old/web:1\", \"ingressGateway\": \"NS/edge\"}'",
        "namespaceSelector: {matchLabels: {name: NS}}",
        "rules: [{a: ns=NS}, {a: ns=NS}, {a: /opt/old}, {a: ns=NS}, {a: ns=NS}]",
        "selector: {matchLabels: {home-ns: NS}}\ntemplate: {metadata: {labels: {home-ns: NS}}}",
    ] {
        assert_left_until_told(&widget(spec));
    }
    assert_left_until_told(&object(
        RBAC,
        "ClusterRole",
        "system:r",
        "rules: [{resources: [namespaces, pods], resourceNames: [NS]}]",
    ));
}

#[test]
fn a_name_that_only_the_namespace_has_is_a_mention_as_any_whole_value() {
    assert_eq!(
        moving(&widget("watch: old").replace("NS", "old")).warnings(),
        ["namespace-mention"]
    );
    assert_follows(&widget("watch: old"));
}

#[test]
fn a_path_to_one_string_replaces_a_word_that_is_no_mention() {
    let text = (referred_to() + &widget("logs: /var/log/old/cold")).replace("NS", "old");
    let case =
        plain(&text).options(json!({"namespace": "new", "namespacePath": ["Widget:spec.logs"]}));
    assert_eq!(
        (
            &case.only_of_kind("Widget")["spec"]["logs"],
            case.warnings()
        ),
        (&json!("/var/log/new/cold"), vec![])
    );
}

#[test]
fn the_flag_in_a_help_works_when_pasted_into_a_shell() {
    let folder = tempfile::tempdir().unwrap();
    let manifests = deployment("old/web", &["app:1"])
        + &config_map("old/c", &[("\"it's $a.yaml\"", "a: b\nnamespace: old")]);
    std::fs::write(folder.path().join("in.yaml"), &manifests).unwrap();
    let warning = plain(&manifests)
        .namespace("new")
        .diagnostic("namespace-mention");
    assert_eq!(warning.source_line.as_deref(), Some("    namespace: old"));
    let flag = warning.help.unwrap().split('`').nth(3).unwrap().to_owned();
    let script = format!("\"$0\" render in.yaml -n new --strict {flag}");
    let mut shell = std::process::Command::new("sh");
    let ran = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_fitout")])
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8(ran.stdout).unwrap(),
        manifests.replace("old", "new")
    );
}

#[test]
fn secrets_follow_and_are_never_quoted() {
    let encoded = |text: &str| base64::engine::general_purpose::STANDARD.encode(text);
    let secret = |namespace: &str| {
        let url = format!("postgres://me:hunter2@web.{namespace}.svc/db");
        let other = "hunter2@elsewhere.old.svc";
        json!({"data": {"url": encoded(&url), "other": encoded(other)}, "stringData": {"url": url, "other": other}})
    };
    let body = format!(
        "data: {}\nstringData: {}",
        secret("old")["data"],
        secret("old")["stringData"]
    );
    let case =
        moving(&(object("v1", "Service", "old/web", "") + &object("v1", "Secret", "old/s", &body)));
    let rendered = case.only_of_kind("Secret");
    assert_eq!(
        json!({"data": rendered["data"], "stringData": rendered["stringData"]}),
        secret("new")
    );
    assert_eq!(case.warnings(), ["namespace-mention"; 2]);
    let said = format!("{:?}", case.plan().diagnostics);
    assert!(
        ["hunter2", "elsewhere", &encoded("hunter")]
            .iter()
            .all(|part| !said.contains(part)),
        "{said}"
    );
}

#[test]
fn a_certificate_for_the_old_namespace_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "req -x509 -newkey ed25519 -nodes -keyout key -subj /CN=web -addext subjectAltName=DNS:web.old.svc";
    let made = std::process::Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(folder.path())
        .output();
    let encoded = base64::engine::general_purpose::STANDARD.encode(made.unwrap().stdout);
    let case = moving(&object(
        "v1",
        "Secret",
        "old/tls",
        &format!("data: {{tls.crt: {encoded}}}"),
    ));
    assert!(
        case.diagnostic("namespace-mention")
            .help
            .unwrap()
            .starts_with("issue it again for `new`")
    );
}

#[test]
fn a_namespace_that_an_operand_gives_as_a_parameter_stays() {
    let data = [
        ("own", "web.old.svc/${fitout.parameters.path}"),
        ("given", "${fitout.parameters.url}"),
    ];
    let manifests = deployment("old/web", &["app:1"])
        + &object("v1", "Service", "old/web", "")
        + &config_map("old/c", &data);
    let declared = "parameters: {url: {type: string}, path: {type: string}}";
    let case = blueprint(
        declared,
        &manifests,
        "parameters: {url: web.old.svc, path: a}",
    );
    assert_eq!(
        case.only_of_kind("ConfigMap")["data"],
        json!({"own": "web.team.svc/a\n", "given": "web.old.svc\n"})
    );
    assert!(
        case.diagnostic("namespace-mention")
            .help
            .unwrap()
            .contains("${fitout.namespace}")
    );
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn published_installs_move_with_only_true_warnings() {
    for project in std::fs::read_dir(corpus("installs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = project.file_name().unwrap().to_str().unwrap();
        let map = if name == "tekton" {
            vec!["tekton-pipelines-resolvers=resolvers"]
        } else {
            vec![]
        };
        let case = folder(project.join("manifests"))
            .options(json!({"namespace": "moved", "namespaceMap": map}));
        let expected = match name {
            // A Gateway that the manifests do not define.
            "kserve" => 1,
            // Queries for `namespace="monitoring"`.
            "kube-prometheus" => 5,
            _ => 0,
        };
        let warnings: Vec<_> = case
            .warnings()
            .into_iter()
            .filter(|code| code.starts_with("namespace-"))
            .collect();
        assert_eq!(warnings, vec!["namespace-mention"; expected], "{name}");
        assert!(
            !case.yaml().contains(&format!(".{name}.svc"))
                && !case.yaml().contains(".monitoring.svc"),
            "{name}"
        );
    }
}

#[test]
fn a_pod_of_a_service_that_is_named_like_its_namespace_is_no_mention() {
    let peers = config_map("etcd/peers", &[("first", "http://etcd-0.etcd:2380")]);
    let case = plain(&(object("v1", "Service", "etcd/etcd", "") + &peers)).namespace("team");
    assert_eq!(case.warnings(), NONE);
    assert!(case.yaml().contains("etcd-0.etcd:2380"));
}
