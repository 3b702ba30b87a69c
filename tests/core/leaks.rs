//! Text that an Operand's author chooses, followed to every read that a plan makes.

use crate::support::*;
use serde_json::json;

const OPEN: &str = "allowedNamespaces: ['*']";
/// What a case expects in place of a code.
const NO_EFFECT: &str = "no error";
const REFUSED: &str = "any error";
/// Every name that the cases below try to reach.
const BAIT: [&str; 4] = [
    "fitout-system/notes",
    "fitout-system/for-notes",
    "fitout-system/notes-ca-bundle",
    "other/notes",
];

fn settings(annotations: &str) -> String {
    object(
        "v1",
        "ConfigMap",
        "settings",
        &format!("  annotations: {annotations}\ndata: {{level: info}}"),
    )
}

fn data_from(name: &str) -> String {
    settings(&format!("{{fitout.dev/data-from: \"{name}\"}}"))
}

fn value(expression: &str) -> String {
    format!("values: [{{name: v, expression: \"{expression}\"}}]")
}

fn install(spec: &str, manifests: &str, operand: &str) -> Case {
    let spec = if spec.contains("allowedNamespaces") {
        spec.to_owned()
    } else {
        format!("{OPEN}\n{spec}")
    };
    blueprint(&spec, manifests, "").file("operand.yaml", operand)
}

#[test]
fn nothing_that_an_author_chooses_is_looked_for_outside_their_namespace() {
    let (named, placed) = (operand("team", "notes", ""), operand("notes", "one", ""));
    let with = |spec: &str| operand("team", "one", spec);
    let source = |fields: &str| with(&format!("trust: {{sources: [{{{fields}}}]}}"));
    let marked = |field: &str| {
        let marks = "{fitout.dev/data-from: notes, fitout.dev/restart-on: notes}";
        with("").replace("metadata: {", &format!("metadata: {{{field}: {marks}, "))
    };
    let resource = |spec: &str| {
        object(
            "example.com/v1",
            "App",
            "team/notes",
            &format!("spec: {spec}"),
        )
    };
    let (none, parameter) = (String::new, || "parameters: {p: {}}".to_owned());
    let accepts = || {
        "accepts: [{group: example.com, kind: App, fields: {trust: [spec.trust], parameters.p: [spec.p]}}]\n".to_owned()
            + &parameter()
    };
    let (given, from_value) = (
        with("parameters: {p: notes}"),
        data_from("${fitout.values.v}"),
    );
    let workload = deployment("d", &["app:1"]);
    let restart_on = |name: &str| {
        workload.replacen(
            "\nspec:",
            &format!("\n  annotations: {{fitout.dev/restart-on: \"{name}\"}}\nspec:"),
            1,
        )
    };
    let chained = "values: [{name: a, expression: name}, {name: b, expression: a}, {name: v, expression: values.b}]";
    let optional = "trust: {sources: [{configMap: ca, optional: true}]}";
    let (local, forbidden) = ("data-from-local", "placeholder-forbidden");
    for (case, spec, manifests, operand, code) in [
        (
            "the name",
            none(),
            data_from("${fitout.name}"),
            &named,
            local,
        ),
        (
            "the name, after a prefix",
            none(),
            data_from("for-${fitout.name}"),
            &named,
            local,
        ),
        (
            "the name, before a suffix",
            none(),
            data_from("${fitout.name}-ca-bundle"),
            &named,
            local,
        ),
        (
            "the namespace",
            none(),
            data_from("${fitout.namespace}"),
            &placed,
            local,
        ),
        (
            "a namespace that a pattern allows",
            "allowedNamespaces: ['no*']".into(),
            data_from("for-${fitout.namespace}"),
            &placed,
            local,
        ),
        (
            "a value of the name",
            value("'for-' + name"),
            from_value.clone(),
            &named,
            local,
        ),
        (
            "a value of the namespace",
            value("namespace"),
            from_value.clone(),
            &placed,
            local,
        ),
        (
            "a chain of values",
            chained.into(),
            from_value.clone(),
            &named,
            local,
        ),
        (
            "a value of the platform",
            value("platform"),
            from_value.clone(),
            &with("platform: notes"),
            local,
        ),
        (
            "a value that is the annotations",
            value("{'fitout.dev/data-from': name}"),
            settings("${fitout.values.v}"),
            &named,
            local,
        ),
        (
            "a value that is the key",
            value("'fitout.dev/data-from'"),
            settings("{'${fitout.values.v}': '${fitout.name}'}"),
            &named,
            local,
        ),
        (
            "a parameter",
            parameter(),
            data_from("${fitout.parameters.p}"),
            &given,
            forbidden,
        ),
        (
            "a value of a parameter",
            parameter() + "\n" + &value("parameters.p"),
            from_value.clone(),
            &given,
            forbidden,
        ),
        (
            "restart-on, by the name",
            none(),
            restart_on("${fitout.name}"),
            &named,
            "restart-source-missing",
        ),
        (
            "restart-on, by a parameter",
            parameter(),
            restart_on("${fitout.parameters.p}"),
            &given,
            "restart-source-missing",
        ),
        (
            "restart-on, with a namespace",
            parameter(),
            restart_on("other/${fitout.parameters.p}"),
            &given,
            "field-invalid",
        ),
        (
            "a CA source",
            none(),
            workload.clone(),
            &source("configMap: notes"),
            "ca-source-missing",
        ),
        (
            "a system CA source",
            none(),
            workload.clone(),
            &source("configMap: notes, system: true"),
            "ca-source-forbidden",
        ),
        (
            "an optional one",
            none(),
            workload.clone(),
            &source("configMap: notes, system: true, optional: true"),
            "ca-source-forbidden",
        ),
        (
            "a CA source's namespace",
            none(),
            workload.clone(),
            &source("configMap: notes, namespace: other"),
            "ca-source-forbidden",
        ),
        (
            "a path as a CA source",
            none(),
            workload.clone(),
            &source("configMap: other/notes"),
            "name-invalid",
        ),
        (
            "the bundle's name",
            optional.into(),
            workload.clone(),
            &named,
            NO_EFFECT,
        ),
        (
            "labels",
            none(),
            data_from("tuning"),
            &marked("labels"),
            NO_EFFECT,
        ),
        (
            "annotations",
            none(),
            data_from("tuning"),
            &marked("annotations"),
            NO_EFFECT,
        ),
        (
            "the Blueprint's name",
            none(),
            workload.clone(),
            &with("").replace(": app", ": notes"),
            "blueprint-missing",
        ),
        (
            "a container's image",
            none(),
            workload.clone(),
            &with("containers: {notes: {name: notes}}"),
            REFUSED,
        ),
        (
            "a capability",
            none(),
            workload.clone(),
            &with("capabilities: {enabled: [notes]}"),
            REFUSED,
        ),
        (
            "a resource's name",
            accepts(),
            data_from("${fitout.name}"),
            &resource("{}"),
            local,
        ),
        (
            "a resource's field",
            accepts(),
            data_from("${fitout.parameters.p}"),
            &resource("{p: notes}"),
            forbidden,
        ),
        (
            "a resource's CA source",
            accepts(),
            workload.clone(),
            &resource("{trust: {sources: [{configMap: notes, system: true}]}}"),
            "ca-source-forbidden",
        ),
    ] {
        let alone = || install(&spec, &manifests, operand);
        let present = BAIT.iter().fold(alone(), |case, place| {
            case.with(&config_map(place, &[("note", "private")]))
        });
        // A look-up of what is unreadable is an error, so this shows one that would otherwise leave no trace.
        let unreadable = BAIT.iter().fold(alone(), |case, place| {
            case.unreadable(&format!("/ConfigMap/{place}"))
        });
        let seen = |case: &Case| (json!(case.plan()), fitout::render(&case.0).yaml);
        assert_eq!(seen(&present), seen(&alone()), "{case}");
        assert_eq!(seen(&unreadable), seen(&alone()), "{case}");
        let plan = present.plan();
        match code {
            NO_EFFECT => assert!(plan.ok, "{case}: {:?}", plan.diagnostics),
            REFUSED => assert!(!plan.ok, "{case}"),
            code => {
                assert!(
                    plan.diagnostics.iter().any(|it| it.code.as_str() == code),
                    "{case}: {:?}",
                    plan.diagnostics
                )
            }
        }
    }
}

#[test]
fn a_chosen_name_is_still_read_in_the_operands_namespace() {
    let case = install(
        "",
        &data_from("${fitout.name}"),
        &operand("team", "notes", ""),
    )
    .with(&config_map("fitout-system/notes", &[("note", "private")]))
    .with(&config_map("team/notes", &[("own", "yes")]));
    assert_eq!(
        case.only_of_kind("ConfigMap")["data"],
        json!({"level": "info", "own": "yes\n"})
    );
}

#[test]
fn a_configmap_of_the_author_leads_nowhere_else() {
    let own = object(
        "v1",
        "ConfigMap",
        "team/tuning",
        "  annotations: {fitout.dev/data-from: notes}\ndata: {a: b}",
    );
    let case = install("", &data_from("tuning"), &operand("team", "one", "")).with(&own);
    let case = case.unreadable("/ConfigMap/fitout-system/notes");
    assert_eq!(
        case.only_of_kind("ConfigMap")["data"],
        json!({"level": "info", "a": "b"})
    );
}

#[test]
fn a_name_that_the_blueprint_decides_is_read_in_the_system_namespace() {
    let from_value = data_from("${fitout.values.v}");
    let sizes = "parameters: {size: {enum: [small, large]}}\n\
                 components: [{name: large, manifests: [main.yaml], when: {parameters: {size: large}}}]";
    for (spec, manifests, own, name) in [
        (String::new(), data_from("tuning"), "", "tuning"),
        (
            "version: 2.1.0".into(),
            data_from("for-${fitout.version}"),
            "",
            "for-2.1.0",
        ),
        (
            "allowedNamespaces: ['t*', team]".into(),
            data_from("for-${fitout.namespace}"),
            "",
            "for-team",
        ),
        (value("'for-' + 'all'"), from_value.clone(), "", "for-all"),
        (
            value("'for-' + platform.lowerAscii()"),
            from_value,
            "platform: AWS",
            "for-aws",
        ),
        (
            sizes.into(),
            data_from("large"),
            "parameters: {size: large}",
            "large",
        ),
        (
            String::new(),
            settings("{fitout.dev/data-from: tuning, owner: '${fitout.name}'}"),
            "",
            "tuning",
        ),
    ] {
        let shared = config_map(&format!("fitout-system/{name}"), &[("a", "shared")]);
        let case = install(&spec, &manifests, &operand("team", "one", own)).with(&shared);
        assert_eq!(
            case.only_of_kind("ConfigMap")["data"]["a"],
            "shared\n",
            "{name}"
        );
    }
}

#[test]
fn an_author_chooses_no_object_that_is_rendered_into_the_system_namespace() {
    let spec = "scope: Cluster\nallowedNamespaces: ['fit*', team]\nhomeNamespaces: [home]";
    let refused: &[&str] = &["placeholder-forbidden"];
    for (place, (namespace, name), errors) in [
        (
            "fitout-system/${fitout.name}-config",
            ("team", "billing"),
            refused,
        ),
        ("${fitout.name}/notes", ("team", "fitout-system"), refused),
        (
            "${fitout.namespace}-${fitout.name}/notes",
            ("fitout", "system"),
            refused,
        ),
        (
            "fitout-system/for-${fitout.namespace}",
            ("fitout", "one"),
            refused,
        ),
        (
            "fitout-system/for-${fitout.namespace}",
            ("team", "one"),
            &[],
        ),
        ("fitout-system/fixed", ("team", "one"), &[]),
        (
            "${fitout.namespace}-${fitout.name}/notes",
            ("team", "one"),
            &[],
        ),
        ("home/${fitout.name}", ("fitout-system", "one"), &[]),
    ] {
        let case = install(
            spec,
            &object("v1", "ConfigMap", place, ""),
            &operand(namespace, name, ""),
        );
        assert_eq!(case.errors(), errors, "{place} for {namespace}/{name}");
    }
}

#[test]
fn no_fault_in_the_configuration_quotes_a_password() {
    for (key, text) in [
        ("proxy", "httpProxy: http://me:hunter2@proxy:port"),
        ("proxy", "httpProxy: me:hunter2@proxy:3128"),
        ("proxy", "httpProxy: http://me:hunter2/x@proxy"),
        ("proxy", "http://me:hunter2@proxy:3128"),
        ("proxy", "{httpProxy:http://me:hunter2@proxy}"),
        (
            "proxy",
            "{me:hunter2@proxy.example: a, me:hunter2@proxy.example: b}",
        ),
        ("proxy", "httpProxy: 'http://me:hunter2@proxy"),
        ("proxy", "httpProxy: *hunter2"),
        ("proxy", "noProxy: http://me:hunter2,x@proxy"),
        ("policy", "http://me:hunter2@proxy: a"),
        (
            "policy",
            "allowedRegistries: ['me:hunter2@registry.example']",
        ),
        ("image-mirrors", "docker.io: me:hunter2@mirror.example/hub"),
        (
            "image-mirrors",
            "docker.io: https://me:hunter2/x@mirror.example",
        ),
        ("image-overrides", "app: me:hunter2@registry.example/app:2"),
    ] {
        let plan = blueprint("", &deployment("d", &["app:1"]), "")
            .with(&config_map("app-config", &[(key, text)]))
            .plan();
        assert!(!plan.ok, "{text}");
        assert!(
            !json!(plan).to_string().contains("hunter2"),
            "{text}: {:?}",
            plan.diagnostics
        );
    }
}

#[test]
fn no_fault_quotes_a_parameter_that_goes_into_a_secret() {
    let secret = object(
        "v1",
        "Secret",
        "login",
        "stringData:\n  password: ${fitout.parameters.p}",
    );
    for spec in [
        "parameters: {p: {pattern: '^[0-9]+$'}}".to_owned(),
        "parameters: {p: {enum: [a]}}".to_owned(),
        "parameters: {p: {type: integer}}".to_owned(),
        format!("parameters: {{p: {{}}}}\n{}", value("int(parameters.p)")),
        "parameters: {p: {}}\ncomponents: [{name: a, oneOf: g, manifests: [main.yaml], when: {expression: parameters.p == ''}}]"
            .to_owned(),
    ] {
        let plan = blueprint(&spec, &secret, "parameters: {p: hunter2}").plan();
        assert!(!plan.ok, "{spec}");
        assert!(!json!(plan).to_string().contains("hunter2"), "{spec}: {:?}", plan.diagnostics);
    }
}
