//! The namespace move. Every case moves `old` to `new`.

use crate::support::*;
use fitout::Severity;
use serde_json::json;

const RBAC: &str = "rbac.authorization.k8s.io/v1";

fn moving(text: &str) -> Case {
    plain(&(deployment("old/web", &["app:1"]) + text)).namespace("new")
}

#[test]
fn with_no_target_nothing_moves() {
    let text = deployment("old/web", &["app:1"]) + &deployment("other/web", &["app:1"]) + &config_map("bare", &[]);
    assert_eq!(plain(&text).yaml(), text);
}

#[test]
fn cluster_scoped_kinds_get_no_namespace() {
    for (version, kind) in [
        ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"),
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
        assert_eq!((known.ids()[1].as_str(), known.warnings()), ("example.com/Widget//w", vec![]));
    }
    assert_eq!(
        (moving(&widget).ids()[1].as_str(), moving(&widget).warnings()),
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
            + &object(RBAC, "RoleBinding", "kube-system/b", &format!("subjects: {}", subjects("old")))),
    );
    let binding = case.only_of_kind("RoleBinding");
    assert_eq!((&binding["metadata"]["namespace"], &binding["subjects"]), (&json!("kube-system"), &subjects("new")));
    assert_eq!((case.warnings(), case.codes(Severity::Note)), (vec!["namespace-mention"], vec!["namespace-kept"]));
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
    assert_eq!(moving(&text("")).only_of_kind("ClusterRoleBinding")["subjects"][0]["namespace"], "new");
    assert_eq!(moving(&text(", namespace: system")).warnings(), ["namespace-mention"]);
    let stated = plain(&text(", namespace: system")).options(json!({"namespace": "new", "fromNamespace": ["system"]}));
    assert_eq!(stated.only_of_kind("ClusterRoleBinding")["subjects"][0]["namespace"], "new");
}

#[test]
fn service_references_follow_and_none_is_invented() {
    let hooks = "  annotations:\n    cert-manager.io/inject-ca-from: old/c\nwebhooks:\n- clientConfig: {service: {namespace: old, name: s}}\n- clientConfig: {service: {namespace: other, name: ext}}";
    let text = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "h", hooks)
        + &object("apiregistration.k8s.io/v1", "APIService", "v1.example.com", "spec: {group: example.com}");
    assert_eq!(moving(&text).yaml(), (deployment("old/web", &["app:1"]) + &text).replace("old", "new"));
}

#[test]
fn other_mentions_of_the_old_name_get_a_warning() {
    let mentions = config_map("old/c", &[("script", "curl http://web.old.svc"), ("fine", "cold old-timers")]);
    assert_eq!(moving(&mentions).warnings(), ["namespace-mention"]);
    assert!(moving(&mentions).diagnostic("namespace-mention").message.starts_with("`data.script` of ConfigMap new/c"));
    assert_eq!(
        moving(&object("v1", "Service", "old/old", "  labels: {app: old}\nspec: {selector: {app: old}}")).warnings(),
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
    assert_eq!(moving(&config_map("other/c", &[])).ids()[1], "/ConfigMap/other/c");
    let no_workloads =
        plain(&(config_map("old/c", &[]) + &config_map("kube-system/c", &[]) + &object("v1", "Namespace", "old", "")));
    assert_eq!(
        no_workloads.namespace("new").ids(),
        ["/ConfigMap/new/c", "/ConfigMap/kube-system/c", "/Namespace//new"]
    );
    let two_homes = || moving(&deployment("other/db", &["db:1"]));
    assert!(two_homes().fix_for("namespace-ambiguous").contains("--from-namespace"));
    assert_eq!(
        two_homes().options(json!({"namespace": "new", "fromNamespace": ["old"]})).ids(),
        ["apps/Deployment/new/web", "apps/Deployment/other/db"]
    );
}

#[test]
fn home_is_judged_before_selection() {
    let optional = deployment("other/db", &["db:1"])
        .replace("metadata:\n", "metadata:\n  annotations: {capability.openshift.io/name: Console}\n");
    assert_eq!(
        moving(&optional).options(json!({"namespace": "new", "disable": ["Console"]})).errors(),
        ["namespace-ambiguous"]
    );
}

#[test]
fn a_namespaced_blueprint_stays_inside_the_operands_namespace() {
    let home = deployment("old/web", &["app:1"]) + &object("v1", "Namespace", "old", "");
    assert_eq!(blueprint("", &home, "").ids(), ["apps/Deployment/team/web"]);
    assert_eq!(blueprint("scope: Cluster", &home, "").ids(), ["apps/Deployment/team/web", "/Namespace//team"]);
    for outside in [object(RBAC, "ClusterRole", "r", ""), config_map("kube-system/c", &[])] {
        assert_eq!(blueprint("", &(home.clone() + &outside), "").errors(), ["scope-exceeded"]);
    }
}

#[test]
fn a_namespace_beside_workloads_that_have_none_is_not_moved_in_silence() {
    let beside = |place| plain(&(deployment("web", &["app:1"]) + &deployment(place, &["app:1"]))).namespace("new");
    assert_eq!(beside("kube-system/agent").ids()[1], "apps/Deployment/kube-system/agent");
    assert_eq!(beside("monitoring/agent").warnings(), ["namespace-ambiguous"]);
    let kept = beside("monitoring/agent").options(json!({"namespace": "new", "fromNamespace": ["new"]}));
    assert_eq!((kept.ids()[1].as_str(), kept.warnings()), ("apps/Deployment/monitoring/agent", vec![]));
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
    assert_eq!(moving(&binding("old")).warnings(), ["namespace-subject-assumed"]);
    let pod = object("v1", "Pod", "p", "spec: {serviceAccountName: web}");
    assert_eq!(plain(&(pod + &binding("default"))).namespace("new").warnings(), ["namespace-mention"]);
}

#[test]
fn the_word_default_is_a_mention_only_where_it_reads_as_a_namespace() {
    let case = |text| plain(&config_map("default/c", &[("text", text)])).namespace("new").warnings();
    assert_eq!((case("use the default value"), case("db.default.svc")), (vec![], vec!["namespace-mention"]));
}
