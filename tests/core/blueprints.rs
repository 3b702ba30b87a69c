//! Blueprints, Operands, parameters and placeholders.

use crate::support::*;
use serde_json::json;

fn settings(body: &str) -> String {
    object("v1", "ConfigMap", "${fitout.name}", body)
}

#[test]
fn every_fault_is_reported_in_one_run() {
    let manifests = deployment("d", &["app:1", "Bad"]) + "---\na: [\n";
    let case = blueprint(
        "imageFrom: [a]\nscope: Global\nhomeNamespaces: old",
        &manifests,
        "paramters: {}",
    )
    .overrides("ap: app:2");
    let mut errors = case.errors();
    errors.sort_unstable();
    assert_eq!(
        errors,
        [
            "field-invalid",
            "field-type",
            "field-unknown",
            "field-unknown",
            "image-invalid",
            "image-override-unused",
            "yaml-syntax"
        ]
    );
    let unknown = case.diagnostic("field-unknown");
    assert_eq!(
        (unknown.at.to_string(), unknown.help),
        (
            "blueprint.yaml:5".into(),
            Some("did you mean `imagesFrom`?".into())
        )
    );
}

#[test]
fn a_blueprint_must_be_whole_and_consistent() {
    for (spec, code) in [
        ("allowedNamespaces: []", "field-missing"),
        ("components: []", "field-missing"),
        ("components: [{manifests: [main.yaml]}]", "field-missing"),
        (
            "components: [{name: a, manifests: [mian.yaml]}]",
            "file-missing",
        ),
        (
            "components: [{name: a, manifests: [/etc/hosts]}]",
            "file-missing",
        ),
        (
            "components: [{name: a, manifests: [main.yaml], when: {parameters: {p: 1}}}]",
            "parameter-unknown",
        ),
        ("allowedNamespaces: ['*']\nscope: Cluster", "field-invalid"),
        ("allowedNamespaces: ['team-*']", "namespace-not-allowed"),
        ("version: soon", "version-unknown"),
        (
            "parameters: {p: {type: integer, default: a}}",
            "parameter-invalid",
        ),
        ("parameters: {p: {pattern: '('}}", "field-invalid"),
        ("configMap: Not_A_Name", "name-invalid"),
    ] {
        assert_eq!(
            blueprint(spec, &settings(""), "").errors(),
            [code],
            "{spec}"
        );
    }
    assert_eq!(
        blueprint(
            "components: [{name: a, manifests: [main.yaml]}",
            &settings(""),
            ""
        )
        .errors(),
        ["yaml-syntax"]
    );
}

#[test]
fn a_slip_in_an_operands_type_or_metadata_is_not_passed_over() {
    for (right, wrong, code) in [
        ("kind: Operand", "kind: Opernad", "object-invalid"),
        ("fitout.dev/", "fitout.io/", "object-invalid"),
        ("v1alpha1", "v1", "field-invalid"),
        ("namespace:", "namepsace:", "field-unknown"),
        ("blueprint: app", "blueprint: ap", "blueprint-missing"),
    ] {
        let case = blueprint("allowedNamespaces: ['*']", &settings(""), "").file(
            "operand.yaml",
            &operand("team", "one", "").replace(right, wrong),
        );
        assert_eq!(case.errors(), [code], "{wrong}");
    }
}

#[test]
fn paths_are_relative_to_the_blueprint_and_folders_are_read_in_name_order() {
    let spec = "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {name: app}\nspec:\n  allowedNamespaces: ['*']\n  components: [{name: a, manifests: [./m/, ../shared.yaml]}]";
    let named = |name| config_map(name, &[]);
    let case = files(&[
        ("x\\app\\m\\b.yml", &named("b")),
        ("x/app/m/a/z.yaml", &named("a")),
        ("x/app/more/c.yaml", &named("c")),
        ("x/shared.yaml", &named("s")),
        ("./x/app/b.yaml", spec),
    ]);
    assert_eq!(
        case.ids(),
        [
            "/ConfigMap/default/a",
            "/ConfigMap/default/b",
            "/ConfigMap/default/s"
        ]
    );
    assert_eq!(
        case.file("x/forgotten.yaml", &deployment("d", &["app:1"]))
            .warnings(),
        ["context-ignored"]
    );
}

#[test]
fn placeholders_take_their_type_only_when_alone_and_unquoted() {
    let body = "spec:\n  count: ${fitout.parameters.n1}\n  quoted: \"${fitout.parameters.n1}\"\n  text: ${fitout.namespace}-${fitout.version}\n  gone: ${fitout.parameters.unset}\n  list: ${fitout.parameters.list}\n  other: ${HOME} $(POD)\n  ${fitout.name}.key: a\n  items:\n  - ${fitout.parameters.unset}\n  - b";
    let spec = "version: 2.30\nparameters: {n1: {default: 1}, unset: {type: string}, list: {type: array, default: [a]}}";
    let case = blueprint(
        spec,
        &object("v1", "Service", "s", body),
        "parameters: {n1: 9007199254740993}",
    );
    let expected = json!({"count": 9007199254740993u64, "quoted": "9007199254740993", "text": "team-2.30", "list": ["a"], "other": "${HOME} $(POD)", "one.key": "a", "items": ["b"]});
    assert_eq!(case.objects()[0]["spec"], expected);
    assert_eq!(plain(&case.yaml()).objects(), case.objects());
    assert_eq!(
        plain(&settings("")).objects()[0]["metadata"]["name"],
        "${fitout.name}"
    );
}

#[test]
fn a_parameters_text_never_becomes_structure() {
    let hostile = "x\n---\nkind: ClusterRole\n${fitout.name}\": {";
    let case = blueprint(
        "parameters: {p: {type: string}}",
        &settings("data:\n  a: ${fitout.parameters.p}\n  b: 'is ${fitout.parameters.p}'"),
        &format!("parameters: {{p: {}}}", json!(hostile)),
    );
    assert_eq!(
        plain(&case.yaml()).only_of_kind("ConfigMap")["data"],
        json!({"a": hostile, "b": format!("is {hostile}")})
    );
    let named = blueprint(
        "parameters: {p: {default: ../secrets/x}}",
        &config_map("${fitout.parameters.p}", &[]),
        "",
    );
    assert_eq!(named.errors(), ["name-invalid"]);
}

#[test]
fn faulty_placeholders_are_errors() {
    let case = |value: &str| {
        blueprint(
            "parameters: {unset: {}}",
            &settings(&format!("data:\n  a: {value}")),
            "",
        )
    };
    assert_eq!(
        case("${fitout.nmae}").fix_for("placeholder-invalid"),
        "did you mean `name`?"
    );
    assert_eq!(case("${fitout.name").errors(), ["placeholder-invalid"]);
    assert_eq!(
        case("x${fitout.parameters.unset}").errors(),
        ["placeholder-invalid"]
    );
    assert_eq!(case("${fitout.version}").errors(), ["version-unknown"]);
}

#[test]
fn a_parameter_may_not_supply_what_runs_or_with_what_rights() {
    let p = "${fitout.parameters.p}";
    let pod = |spec: &str| object("v1", "Pod", "p", &format!("spec:\n{}", indent(spec, 2)));
    let container = |lines: &str| {
        pod(&format!(
            "containers:\n- name: c\n  image: app:1\n{}",
            indent(lines, 2)
        ))
    };
    let rbac = |kind, body: &str| object("rbac.authorization.k8s.io/v1", kind, "r", body);
    for (manifest, value) in [
        (object("v1", p, "k", ""), "Secret"),
        (deployment("d", &[&format!("app:{p}")]), "'2'"),
        (
            pod(&format!("containers: {p}")),
            "[{name: c, image: 'evil:1'}]",
        ),
        (
            pod(&format!("volumes: {p}")),
            "[{name: v, image: {reference: 'evil:1'}}]",
        ),
        (pod(&format!("serviceAccountName: {p}")), "admin"),
        (pod(&format!("{p}: admin")), "serviceAccountName"),
        (
            object("v1", "Pod", "p", &format!("spec: {p}")),
            "{serviceAccountName: admin}",
        ),
        (
            container(&format!("env: {p}")),
            "[{name: RELATED_IMAGE_X, value: 'evil:1'}]",
        ),
        (
            container(&format!("env:\n- name: RELATED_IMAGE_X\n  value: {p}")),
            "'evil:1'",
        ),
        (
            container(&format!("env:\n- name: {p}\n  value: evil:1")),
            "RELATED_IMAGE_X",
        ),
        (
            settings(&format!("data:\n  RELATED_IMAGE_X: {p}")),
            "'evil:1'",
        ),
        (
            object("v1", "Pod", "p", &format!("spec:\n  baseImage: {p}")),
            "'evil:1'",
        ),
        (
            settings(&format!("  annotations: {p}")),
            "{image.openshift.io/triggers: x}",
        ),
        (settings(&format!("  namespace: {p}")), "team"),
        (
            rbac("Role", &format!("  labels: {p}")),
            "{rbac.authorization.k8s.io/aggregate-to-view: 'true'}",
        ),
        (rbac("Role", &format!("rules: {p}")), "[{verbs: ['*']}]"),
        (
            rbac("RoleBinding", &format!("roleRef:\n  name: {p}")),
            "admin",
        ),
        (
            rbac("RoleBinding", &format!("subjects:\n- name: {p}")),
            "me",
        ),
        (
            settings(&format!("  annotations: {p}")),
            "{fitout.dev/data-from: other}",
        ),
    ] {
        let case = blueprint(
            "parameters: {p: {}}",
            &manifest,
            &format!("parameters: {{p: {value}}}"),
        );
        assert_eq!(case.errors(), ["placeholder-forbidden"], "{manifest}");
    }
    let harmless = blueprint(
        "parameters: {p: {}}",
        &container(&format!("env: {p}")),
        "parameters: {p: [{name: A, value: b}]}",
    );
    assert_eq!(harmless.errors(), NONE);
}

#[test]
fn parameters_are_checked_against_their_schema() {
    for (schema, good, bad) in [
        ("{type: integer}", "2", "2.5"),
        ("{type: number}", "2", "'2'"),
        ("{default: true}", "false", "'false'"),
        ("{enum: [a, b]}", "a", "c"),
        ("{pattern: '^a+$'}", "aa", "\"aa\\nb\""),
        ("{minimum: 1}", "1", "0"),
        ("{maximum: 5}", "4.5", "'99'"),
        ("{pattern: '^a$'}", "a", "[b]"),
        ("{maximum: 20}", "20", "21"),
        ("{type: array, items: {type: string}}", "[a]", "[a, 1]"),
        (
            "{type: object, additionalProperties: {type: string}}",
            "{a: b}",
            "{a: 1}",
        ),
        ("{properties: {a: {type: string}}}", "{a: b}", "{b: b}"),
        ("{required: [a]}", "{a: b}", "{}"),
    ] {
        let case = |value| {
            blueprint(
                &format!("parameters: {{p: {schema}}}"),
                &settings(""),
                &format!("parameters: {{p: {value}}}"),
            )
        };
        assert_eq!(
            (case(good).errors(), case(bad).errors()),
            (vec![], vec!["parameter-invalid"]),
            "{schema}"
        );
    }
    assert_eq!(
        blueprint(
            "parameters: {replicas: {}}",
            &settings(""),
            "parameters: {replica: 1}"
        )
        .fix_for("parameter-unknown"),
        "did you mean `replicas`?"
    );
}

#[test]
fn a_faulty_operand_is_blocked_and_the_others_are_not() {
    let case =
        blueprint("", &settings(""), "").with(&operand("team", "two", "parameters: {nothing: 1}"));
    let plan = case.plan();
    let states: Vec<_> = plan
        .operands
        .iter()
        .map(|operand| {
            (
                operand.name.as_str(),
                operand.blocked,
                operand.objects.len(),
            )
        })
        .collect();
    assert_eq!(
        (plan.ok, states),
        (false, vec![("one", false, 1), ("two", true, 0)])
    );
    assert_eq!(plan.diagnostics[0].operand.as_deref(), Some("team/two"));
    assert_eq!(
        case.options(json!({"operand": "team/one"})).ids(),
        ["/ConfigMap/team/one"]
    );
}

#[test]
fn flags_select_and_override_an_operand() {
    let case = |options| {
        blueprint("", &settings(""), "")
            .with(&operand("other", "one", ""))
            .options(options)
    };
    assert_eq!(
        case(json!({"operand": "other/one", "namespace": "team", "name": "renamed"})).ids(),
        ["/ConfigMap/team/renamed"]
    );
    assert_eq!(
        case(json!({"operand": "one"})).fix_for("operand-missing"),
        "write `NAMESPACE/NAME`"
    );
    assert_eq!(
        case(json!({"operand": "team/on"})).fix_for("operand-missing"),
        "did you mean `team/one`?"
    );
    assert_eq!(case(json!({"plain": true})).ids().len(), 3);
}

#[test]
fn of_two_operands_that_render_one_id_only_its_owner_keeps_it() {
    let rivals = |status: &str| {
        blueprint("", &config_map("shared", &[]), "").with(&(operand("team", "two", "") + status))
    };
    let blocked = |case: Case| {
        case.plan()
            .operands
            .iter()
            .map(|operand| operand.blocked)
            .collect::<Vec<_>>()
    };
    assert_eq!(rivals("").errors(), ["operand-conflict"; 2]);
    assert_eq!(
        blocked(rivals(
            "status: {inventory: [{id: /ConfigMap/team/shared}]}"
        )),
        [true, false]
    );
    let live = object(
        "v1",
        "ConfigMap",
        "team/shared",
        "  annotations: {fitout.dev/owner: team/one}",
    );
    assert_eq!(blocked(rivals("").with(&live)), [false, true]);
}

#[test]
fn one_id_twice_is_a_warning_in_plain_manifests_and_an_error_in_a_blueprint() {
    let twice = config_map("c", &[]).repeat(2);
    assert_eq!(plain(&twice).warnings(), ["object-duplicate"]);
    assert_eq!(
        plain(&twice).options(json!({"strict": true})).errors(),
        ["object-duplicate"]
    );
    assert_eq!(blueprint("", &twice, "").errors(), ["object-duplicate"]);
    assert_eq!(
        plain(&twice)
            .options(json!({"allow": ["object-duplicat"]}))
            .fix_for("request-invalid"),
        "did you mean `object-duplicate`?"
    );
}

#[test]
fn a_plan_holds_no_value_of_a_secret() {
    let secret = object(
        "v1",
        "Secret",
        "old/s",
        "stringData: {a: 'hunter2.old.svc', a: 'quay.io/hunter2:1'}",
    );
    let plan = plain(&secret).namespace("new").plan();
    assert!(!plan.diagnostics.is_empty() && !format!("{plan:?}").contains("hunter2"));
}

#[test]
fn a_parameter_that_fills_a_secret_is_never_quoted() {
    let secret = object(
        "v1",
        "Secret",
        "s",
        "stringData:\n  a: ${fitout.parameters.word}",
    );
    let case = blueprint(
        "parameters: {word: {pattern: '^[a-z]+$'}}",
        &secret,
        "parameters: {word: hunter2, other: 1}",
    );
    assert!(case.errors().len() == 2 && !format!("{:?}", case.plan()).contains("hunter2"));
}

#[test]
fn a_number_where_kubernetes_takes_text_gets_a_warning() {
    let case = |value: &str| {
        blueprint(
            "parameters: {count: {default: 2}}",
            &settings(&format!("data:\n  a: {value}")),
            "",
        )
    };
    assert_eq!(
        case("${fitout.parameters.count}").warnings(),
        ["placeholder-not-text"]
    );
    assert_eq!(case("'${fitout.parameters.count}'").warnings(), NONE);
}

#[test]
fn an_oversized_operand_gets_one_refusal() {
    let parameters: String = (0..1001).map(|n| format!("p{n}: 1, ")).collect();
    assert_eq!(
        blueprint("", &settings(""), &format!("parameters: {{{parameters}}}")).errors(),
        ["limit-exceeded"]
    );
}

#[test]
fn a_field_of_an_accepted_kind_may_join_several_paths() {
    let case = |paths: &str, spec: &str| {
        let accepts = format!(
            "parameters: {{image: {{type: string, default: none}}}}\naccepts: [{{group: x.io, kind: App, fields: {{parameters.image: {paths}}}}}]"
        );
        let manifest = config_map("settings", &[("text", "${fitout.parameters.image}")]);
        blueprint(&accepts, &manifest, "")
            .with(&object(
                "x.io/v1",
                "App",
                "other/app",
                &format!("spec: {{{spec}}}"),
            ))
            .options(json!({"operand": "app"}))
    };
    let paths = "['${spec.image}:${spec.tag}', spec.image]";
    for (spec, expected) in [
        ("image: web, tag: 24", "web:24"),
        ("image: web, tag: ''", "web"),
        ("tag: v1", "none"),
    ] {
        let case = case(paths, spec);
        assert_eq!(case.data("text").trim(), expected);
        assert_eq!(
            case.warnings().contains(&"field-unread"),
            expected == "none"
        );
    }
    for paths in ["['${spec.image']", "[\"spec.image + spec.tag\"]"] {
        assert!(
            case(paths, "image: web")
                .errors()
                .contains(&"field-invalid")
        );
    }
}
