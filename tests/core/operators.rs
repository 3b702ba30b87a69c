//! What a Blueprint needs in order to stand in for an operator, as far as a plan shows it.

use crate::diff::good_diff;
use crate::support::*;
use fitout::Severity;
use serde_json::json;

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: '${fitout.values.a}'}}";

fn with_value(expression: &str) -> Case {
    blueprint(
        &format!("values: [{{name: a, expression: {}}}]", json!(expression)),
        SETTINGS,
        "",
    )
}

fn value_of(case: Case) -> serde_json::Value {
    case.only_of_kind("ConfigMap")["data"]["a"].take()
}

fn messages(case: &Case) -> Vec<String> {
    case.plan()
        .diagnostics
        .into_iter()
        .map(|it| it.message)
        .collect()
}

#[test]
fn a_required_parameter_is_named_and_nothing_that_follows_from_it_is() {
    let spec = "parameters: {host: {type: string, required: true}}\nvalues: [{name: a, expression: parameters.host + ':1'}]";
    for given in ["", "parameters: {host: null}"] {
        assert_eq!(
            messages(&blueprint(spec, SETTINGS, given)),
            ["the parameter `host` is required"]
        );
    }
    assert_eq!(
        value_of(blueprint(spec, SETTINGS, "parameters: {host: db}")),
        "db:1"
    );
}

#[test]
fn required_lists_keys_only_of_a_mapping() {
    let case = |schema, given| {
        blueprint(
            &format!("parameters: {{p: {schema}}}"),
            &deployment("web", &["a:1"]),
            given,
        )
    };
    for (schema, given, errors) in [
        ("{type: string, required: [p]}", "", &["field-invalid"][..]),
        (
            "{items: {type: string, required: [p]}}",
            "",
            &["field-invalid"],
        ),
        ("{required: yes please}", "", &["field-invalid"]),
        ("{required: [a]}", "", &[]),
        (
            "{required: [a]}",
            "parameters: {p: {b: 1}}",
            &["parameter-invalid"],
        ),
        (
            "{properties: {a: {required: true}}}",
            "parameters: {p: {}}",
            &["parameter-invalid"],
        ),
        ("{required: true, default: 1}", "", &[]),
    ] {
        assert_eq!(case(schema, given).errors(), errors, "{schema} {given}");
    }
}

#[test]
fn each_failed_validation_gives_its_message_in_place_of_the_values_that_it_breaks() {
    let spec = r#"parameters: {replicas: {default: 1}}
values: [{name: a, expression: 10 / parameters.replicas}, {name: b, expression: parameters.replicas}]
validations:
  - {expression: parameters.replicas > 0, message: it needs a replica}
  - {expression: values.b != 0, messageExpression: "'not ' + string(values.b)"}
  - {expression: values.b != 0, messageExpression: "string(1 / values.b)", message: the fallback}
  - {expression: parameters.replicas != 0}
  - {expression: values.a > 0}"#;
    let case = |given| {
        blueprint(
            spec,
            SETTINGS,
            &format!("parameters: {{replicas: {given}}}"),
        )
    };
    assert_eq!(
        messages(&case("0")),
        [
            "it needs a replica",
            "not 0",
            "the fallback",
            "failed expression: parameters.replicas != 0"
        ]
    );
    assert_eq!(value_of(case("2")), "5");
    assert!(!case("many").errors().contains(&"validation-failed"));
}

#[test]
fn a_validation_that_cannot_be_worked_out_blocks() {
    for expression in ["1 / 0 == 1", "name"] {
        let spec = format!("validations: [{{expression: {expression}}}]");
        assert_eq!(
            blueprint(&spec, &deployment("web", &["a:1"]), "").errors(),
            ["expression-failed"]
        );
    }
}

#[test]
fn a_validation_s_message_quotes_no_parameter_that_may_be_secret() {
    let spec = "parameters: {password: {}}\nvalidations: [{expression: 'false', messageExpression: parameters.password, message: too short}]";
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: '${fitout.parameters.password}'}}";
    assert_eq!(
        messages(&blueprint(spec, secret, "parameters: {password: hunter2}")),
        ["too short"]
    );
}

fn depending(dependencies: [&str; 3]) -> Case {
    let components = ["a", "b", "c"].iter().zip(dependencies);
    let components = components.map(|(name, on)| {
        format!("\n- {{name: {name}, manifests: [{name}.yaml], dependsOn: [{on}]}}")
    });
    let mut case = blueprint(
        &format!("components:{}", String::from_iter(components)),
        "",
        "",
    );
    case.0.files.retain(|file| file.path != "main.yaml");
    (["a", "b", "c"].iter()).fold(case, |case, name| {
        case.file(&format!("{name}.yaml"), &config_map(name, &[("k", "v")]))
    })
}

#[test]
fn the_output_has_each_component_after_those_that_it_depends_on() {
    let ids = depending(["c", "", "b"]).ids();
    assert_eq!(
        ids,
        [
            "/ConfigMap/team/b",
            "/ConfigMap/team/c",
            "/ConfigMap/team/a"
        ]
    );
}

#[test]
fn a_cycle_is_named_and_so_is_a_component_that_does_not_exist() {
    assert_eq!(
        messages(&depending(["b", "c", "b"])),
        ["`dependsOn` has a cycle: `b` -> `c` -> `b`"]
    );
    assert_eq!(
        messages(&depending(["a", "", ""])),
        ["`dependsOn` has a cycle: `a` -> `a`"]
    );
    assert_eq!(
        messages(&depending(["d", "", ""])),
        ["there is no component `d` to depend on"]
    );
}

#[test]
fn too_many_dependencies_are_refused() {
    let many = |count| vec!["b"; count].join(",");
    assert_eq!(depending([&many(10_000), "", ""]).ids().len(), 3);
    assert_eq!(
        messages(&depending([&many(10_000), "", "b"])),
        ["`dependsOn` has 10001 entries in all, and the limit is 10000"]
    );
}

#[test]
fn the_options_add_to_kubernetes_own_apis() {
    let routes = "'route.openshift.io/v1/Route' in cluster.apis";
    for (expression, given, expected, warnings) in [
        (routes, json!([]), "false", &["cluster-fact-unknown"][..]),
        (routes, json!(["v1"]), "false", &[]),
        (
            routes,
            json!(["route.openshift.io/v1"]),
            "false",
            &["cluster-fact-unknown"],
        ),
        (routes, json!(["route.openshift.io/v1/Route"]), "true", &[]),
        (
            "'route.openshift.io/v1' in cluster.apis",
            json!(["route.openshift.io/v1/Route"]),
            "true",
            &[],
        ),
        (
            "'policy/v1/PodDisruptionBudget' in cluster.apis && 'v1/Pod' in cluster.apis",
            json!([]),
            "true",
            &[],
        ),
        (
            "cluster.apis.exists(it, it.endsWith('/Route'))",
            json!(["a.example/v2/Route"]),
            "true",
            &[],
        ),
    ] {
        let case = with_value(expression).options(json!({"apiVersions": given}));
        assert_eq!(case.warnings(), warnings, "{expression} {given}");
        assert_eq!(value_of(case), expected, "{expression} {given}");
    }
}

#[test]
fn a_fact_that_is_misspelt_unknown_or_unreadable_is_an_error() {
    assert_eq!(
        with_value("'Route' in cluster.apis").errors(),
        ["expression-invalid"]
    );
    assert_eq!(
        with_value("'a/../v1' in cluster.apis").errors(),
        ["expression-invalid"]
    );
    assert_eq!(
        with_value("cluster.verson").fix_for("expression-invalid"),
        "did you mean `version`?"
    );
    assert_eq!(
        with_value("cluster.version + ''").errors(),
        ["cluster-fact-unknown"]
    );
    assert_eq!(
        with_value("1")
            .options(json!({"apiVersions": ["Route"]}))
            .errors(),
        ["request-invalid"]
    );
    let unreadable = with_value("'a.example/v1' in cluster.apis")
        .unreadable("discovery.fitout.dev/Discovery///api")
        .unreadable("discovery.fitout.dev/Discovery///apis/a.example/v1");
    assert_eq!(unreadable.errors(), ["object-unreadable"]);
}

#[test]
fn the_cluster_s_version_has_three_numbers_and_nothing_else() {
    for (given, expected) in [
        ("1.33", "1.33.0"),
        ("v1.29.3-eks-adc7111", "1.29.3"),
        ("v1.31.1+k3s1", "1.31.1"),
    ] {
        assert_eq!(
            value_of(with_value("cluster.version").options(json!({"kubeVersion": given}))),
            expected
        );
    }
}

fn hook(name: &str, phases: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}, annotations: {{helm.sh/hook: '{phases}'}}}},
        spec: {{template: {{spec: {{containers: [{{name: c, image: 'quay.io/a/b:1'}}]}}}}}}}}\n---\n"
    )
}

#[test]
fn a_blueprint_keeps_only_the_hooks_of_installing_and_upgrading() {
    let phases = [
        "pre-delete",
        "post-delete",
        "test",
        "test-success",
        "pre-rollback",
        "crd-install",
        "post-install, pre-rollback",
    ];
    let manifests = String::from_iter(
        phases
            .iter()
            .enumerate()
            .map(|(at, it)| hook(&format!("h{at}"), it)),
    );
    let case = blueprint("", &manifests, "");
    assert_eq!(case.ids(), ["batch/Job/team/h6"]);
    assert_eq!(
        (case.codes(Severity::Note), case.warnings()),
        (vec!["hook-left-out"; 5], vec!["hook-left-out"])
    );
    // Helm itself is about to read these.
    assert_eq!(plain(&manifests).ids().len(), phases.len());
}

#[test]
fn an_operand_s_author_cannot_make_an_object_a_hook() {
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  annotations: ${fitout.parameters.marks}";
    let case = blueprint(
        "parameters: {marks: {}}",
        manifest,
        "parameters: {marks: {helm.sh/hook: test}}",
    );
    assert_eq!(case.errors(), ["placeholder-forbidden"]);
}

#[test]
fn a_diff_names_the_hooks_that_run() {
    let manifests = hook("first", "pre-install")
        + &hook("each", "pre-upgrade")
        + &deployment("web", &["quay.io/a/web:1"]);
    let case = || blueprint("", &manifests, "");
    let hooks = |new| {
        Vec::from_iter(
            good_diff(case(), new)
                .hooks
                .into_iter()
                .map(|it| it.phase + " " + &it.id),
        )
    };
    assert_eq!(hooks(case()), NONE);
    assert_eq!(
        hooks(case().overrides("quay.io/a/web: quay.io/a/web:2")),
        ["pre-upgrade batch/Job/team/each"]
    );
    assert_eq!(
        hooks(case().with(&operand("other", "two", ""))),
        ["pre-install batch/Job/other/first"]
    );
}

fn secret(keys: &str, rest: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: db, annotations: {{fitout.dev/generate: '{keys}'}}}}, {rest}}}"
    )
}

#[test]
fn a_generated_secret_is_planned_and_not_printed() {
    let case = blueprint(
        "",
        &secret("password, token", "stringData: {user: hunter2}"),
        "",
    );
    assert_eq!(
        case.good_plan().operands[0].objects[0].generates,
        ["password", "token"]
    );
    let rendered = fitout::render(&case.0);
    assert_eq!((rendered.ok, rendered.yaml.as_str()), (true, ""));
    assert_eq!(
        rendered.diagnostics[0].help.as_deref().unwrap(),
        "create it once, with the manifest's value for each VALUE: `kubectl create secret generic db -n team \
         --from-literal=password=\"$(openssl rand -hex 16)\" --from-literal=token=\"$(openssl rand -hex 16)\" --from-literal=user=VALUE`"
    );
    let created =
        case.with("{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team}}");
    assert_eq!(fitout::render(&created.0).diagnostics, []);
}

#[test]
fn keys_that_cannot_be_generated_are_refused() {
    let config_map = secret("a", "").replace("Secret", "ConfigMap");
    for manifest in [
        secret("", ""),
        secret("a b", ""),
        secret("a/b", ""),
        secret("a", "data: {a: eA==}"),
        config_map,
    ] {
        assert_eq!(
            blueprint("", &manifest, "").errors(),
            ["field-invalid"],
            "{manifest}"
        );
    }
}

#[test]
fn of_two_blueprints_that_reconcile_one_kind_the_one_that_a_cluster_has_keeps_it() {
    let one = |name: &str, held: &str| {
        json!({
            "apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {"name": name}, "status": {"reconciles": [held]},
            "spec": {
                "allowedNamespaces": ["*"], "components": [{"name": "all", "manifests": ["a.yaml"]}],
                "files": {"a.yaml": config_map(name, &[("k", "v")])}, "accepts": [{"group": "a.example", "kind": "Store", "reconcile": true}],
            },
        })
        .to_string()
    };
    for (held, keeper, other) in [("", "a", "b"), ("Store.a.example", "b", "a")] {
        let case = files(&[("a.json", &one("a", "")), ("b.json", &one("b", held))]).with(&object(
            "a.example/v1",
            "Store",
            "shop/main",
            "",
        ));
        assert_eq!(case.errors(), ["kind-contested"]);
        assert!(
            messages(&case)[0]
                .starts_with(&format!("the Blueprints `{keeper}` and `{other}` both"))
        );
        assert_eq!(
            Vec::from_iter(case.plan().operands.iter().map(|it| &it.blueprint)),
            [keeper]
        );
    }
}

#[test]
fn a_value_that_is_named_cluster_hides_the_cluster() {
    let spec = "values: [{name: cluster, expression: \"{'version': '16'}\"}, {name: a, expression: cluster.version}]";
    assert_eq!(value_of(blueprint(spec, SETTINGS, "")), "16");
}
