//! What `fitout rbac` gives an account for the roles and bindings of a Blueprint.

use crate::support::*;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io";

fn manifest(kind: &str, name: &str, body: &str) -> String {
    object(&format!("{RBAC}/v1"), kind, name, body)
}

fn role(rule: &str) -> String {
    manifest("Role", "${fitout.name}-reader", &format!("rules: [{rule}]"))
}

fn binding(kind: &str, role: &str, name: &str) -> String {
    manifest(
        kind,
        "b",
        &format!("roleRef: {{apiGroup: {RBAC}, kind: {role}, name: '{name}'}}"),
    )
}

/// The rules of one printed ClusterRole, without those for writing the Blueprint's objects.
#[track_caller]
fn granted(spec: &str, manifests: &str, name: &str) -> Value {
    let printed = fitout::rbac(&blueprint(spec, manifests, "").0);
    assert!(printed.ok, "{:#?}", printed.diagnostics);
    let objects = plain(&printed.yaml).objects();
    let role = objects
        .iter()
        .find(|it| it["kind"] == "ClusterRole" && it["metadata"]["name"] == name)
        .unwrap();
    let rules = role["rules"].as_array().unwrap().iter();
    rules
        .filter(|rule| rule["verbs"] != json!(["get", "create", "patch", "delete"]))
        .cloned()
        .collect()
}

fn on_pods(verbs: &[&str], names: &[&str]) -> Value {
    let mut rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": verbs});
    if !names.is_empty() {
        rule["resourceNames"] = json!(names);
    }
    rule
}

#[test]
fn the_account_gets_what_a_role_grants_for_any_operand() {
    let pods = |fields: &str| role(&format!("{{apiGroups: [''], resources: [pods], {fields}}}"));
    let named = |name: &str| pods(&format!("verbs: [get], resourceNames: ['{name}']"));
    let spliced = |name: &str| pods(&format!("verbs: [get, '${{fitout.{name}...}}']"));
    let by_mode = "parameters: {writes: {default: false, supplies: [rules]}}\n\
                   values: [{name: v, expression: \"parameters.writes ? ['patch'] : []\"}]";
    let by_flag =
        "values: [{name: v, expression: \"'fast' in featureFlags ? ['watch'] : ['list']\"}]";
    let whole = "values: [{name: v, expression: \"[{'apiGroups': [''], 'resources': ['pods'], 'verbs': ['list']}]\"}]";
    for (spec, manifests, want) in [
        (
            "",
            pods("verbs: [get]") + &binding("RoleBinding", "Role", "${fitout.name}-reader"),
            on_pods(&["get"], &[]),
        ),
        ("", named("one"), on_pods(&["get"], &["one"])),
        ("", named("${fitout.name}-0"), on_pods(&["get"], &[])),
        (
            "",
            named("in-${fitout.namespace}"),
            on_pods(&["get"], &["in-other", "in-team"]),
        ),
        (
            "parameters: {p: {enum: [a, b], default: a}}",
            named("${fitout.parameters.p}"),
            on_pods(&["get"], &["a", "b"]),
        ),
        (
            "parameters: {p: {items: {enum: [list]}}}",
            spliced("parameters.p"),
            on_pods(&["get", "list"], &[]),
        ),
        (
            by_mode,
            spliced("values.v"),
            on_pods(&["get", "patch"], &[]),
        ),
        (
            by_flag,
            spliced("values.v"),
            on_pods(&["get", "list", "watch"], &[]),
        ),
        (
            whole,
            manifest("Role", "r", "rules: ${fitout.values.v}"),
            on_pods(&["list"], &[]),
        ),
    ] {
        assert_eq!(
            granted(spec, &manifests, "fitout:app"),
            json!([want]),
            "{manifests}"
        );
    }
}

#[test]
fn what_a_cluster_role_grants_is_held_in_the_whole_cluster() {
    let rules = "  labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}\nrules:\n\
                 - {nonResourceURLs: [/metrics], verbs: [get]}\n\
                 - {apiGroups: [''], resources: [namespaces], resourceNames: [home], verbs: [get]}";
    let manifests = manifest("ClusterRole", "${fitout.name}", rules)
        + &binding("ClusterRoleBinding", "ClusterRole", "${fitout.name}")
        + &deployment("home/d", &["app:1"]);
    let moved = json!({"apiGroups": [""], "resources": ["namespaces"], "resourceNames": ["home", "other", "team"], "verbs": ["get"]});
    let want = json!([{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}, moved]);
    assert_eq!(
        granted("scope: Cluster", &manifests, "fitout:app:cluster"),
        want
    );
    assert_eq!(
        granted("scope: Cluster", &manifests, "fitout:app"),
        json!([])
    );
}

#[test]
fn a_role_outside_the_blueprint_may_be_bound_by_its_name() {
    let levels = "parameters: {p: {enum: [view, edit], supplies: [roleRef]}}";
    let namesake = manifest("Role", "home/reader", "")
        + &binding("RoleBinding", "Role", "reader")
            .replace("name: b", "name: b\n  namespace: kube-system");
    for (spec, manifests, resource, names) in [
        (
            "",
            binding("RoleBinding", "ClusterRole", "view"),
            "clusterroles",
            json!(["view"]),
        ),
        (
            "",
            binding("RoleBinding", "Role", "theirs"),
            "roles",
            json!(["theirs"]),
        ),
        (
            levels,
            binding("RoleBinding", "ClusterRole", "${fitout.parameters.p}"),
            "clusterroles",
            json!(["edit", "view"]),
        ),
        ("scope: Cluster", namesake, "roles", json!(["reader"])),
    ] {
        let want = json!([{"apiGroups": [RBAC], "resources": [resource], "resourceNames": names, "verbs": ["bind"]}]);
        assert_eq!(granted(spec, &manifests, "fitout:app"), want, "{manifests}");
    }
}

#[test]
fn what_would_take_every_right_is_refused() {
    let on_roles = |fields: &str| {
        role(&format!(
            "{{apiGroups: [{RBAC}], resources: [roles], {fields}}}"
        ))
    };
    for manifests in [
        manifest(
            "ClusterRole",
            "all",
            "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}",
        ),
        manifest("Role", "r", "rules: ${fitout.parameters.p}"),
        role("{apiGroups: [''], resources: ['${fitout.name}'], verbs: [get]}"),
        role("{apiGroups: [''], resources: [pods], verbs: ['${fitout.parameters.p}']}"),
        role(
            "{apiGroups: [''], resources: [serviceaccounts], resourceNames: ['${fitout.name}'], verbs: [impersonate]}",
        ),
        on_roles("verbs: [bind], resourceNames: ['${fitout.name}']"),
        binding("RoleBinding", "ClusterRole", "${fitout.name}"),
        binding(
            "ClusterRoleBinding",
            "ClusterRole",
            "${fitout.parameters.p}",
        ),
    ] {
        let spec = "scope: Cluster\nparameters: {p: {supplies: [rules, roleRef]}}";
        let printed = fitout::rbac(&blueprint(spec, &manifests, "").0);
        let codes: Vec<_> = printed
            .diagnostics
            .iter()
            .map(|it| it.code.as_str())
            .collect();
        assert_eq!(
            (printed.ok, &*printed.yaml, codes),
            (false, "", vec!["role-unbounded"]),
            "{manifests}"
        );
    }
}

#[test]
fn a_role_that_itself_leads_to_any_right_is_granted_as_written_with_a_warning() {
    for rule in [
        json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}),
        json!({"apiGroups": [RBAC], "resources": ["roles"], "resourceNames": ["one"], "verbs": ["escalate"]}),
        json!({"apiGroups": [RBAC], "resources": ["roles"], "verbs": ["bind"]}),
    ] {
        let manifests = role(&rule.to_string());
        assert_eq!(granted("", &manifests, "fitout:app"), json!([rule]));
        let faults = fitout::rbac(&blueprint("", &manifests, "").0).diagnostics;
        let found: Vec<_> = faults
            .iter()
            .map(|it| (it.code.as_str(), it.severity))
            .collect();
        assert_eq!(found, [("role-unbounded", fitout::Severity::Warning)]);
    }
}
