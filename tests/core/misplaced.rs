//! A configuration under the wrong name, namespace or kind, and the dumps that must not be taken for one.

use crate::support::*;
use fitout::Severity::{self, Error, Note, Warning};

const FIX: &str = "data: {image-overrides: 'app: app:2'}";

fn written(place: &str) -> String {
    object("v1", "ConfigMap", place, FIX)
}

fn dumped(place: &str) -> String {
    object(
        "v1",
        "ConfigMap",
        place,
        &format!("  uid: 1f\n  resourceVersion: '7'\n{FIX}"),
    )
}

/// A Blueprint, plain manifests and a PodPolicy, each with the name before the `-config` of its configuration.
fn subjects() -> [(Case, &'static str); 3] {
    let workload = deployment("team/d", &["app:1"]);
    let spec = "spec: {mode: Enforce, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}}";
    let policy = object("fitout.dev/v1alpha1", "PodPolicy", "corp", spec);
    let policy = plain(&policy)
        .with(&workload)
        .options(serde_json::json!({"mirror": ["docker.io=mirror.example"]}));
    [
        (blueprint("", &workload, ""), "app"),
        (plain(&workload), "fitout"),
        (policy, "corp"),
    ]
}

/// `NAME` in `context` stands for each subject's.
#[track_caller]
fn expect(context: &str, want: Option<Severity>) {
    for (case, name) in subjects() {
        let plan = case.with(&context.replace("NAME", name)).plan();
        let found = plan
            .diagnostics
            .iter()
            .filter(|it| it.code.as_str() == "config-misplaced");
        assert_eq!(
            found.map(|it| it.severity).collect::<Vec<_>>(),
            Vec::from_iter(want),
            "{name}: {context}"
        );
        let is_blocked = want == Some(Error);
        assert_eq!(
            (plan.ok, plan.operands[0].blocked),
            (!is_blocked, is_blocked),
            "{name}: {:?}",
            plan.diagnostics
        );
    }
}

#[test]
fn a_configuration_that_is_not_read_blocks() {
    let right = written("fitout-system/NAME-config");
    for context in [
        written("fitout-system/NAME-confg"),
        written("NAME-confg"),
        written("fitout-sytem/NAME-config"),
        written("fitout-system/other-config"),
        written("ops/hot-fixes"),
        dumped("fitout-system/NAME-confg"),
        dumped("default/NAME-config"),
        right.clone() + &written("fitout-system/NAME-confg"),
        right.clone() + &written("fitout-system/NAMEs-config"),
        right + &written("hot-fixes"),
        object(
            "v1",
            "ConfigMap",
            "fitout-system/settings",
            "data: {policy: 'disconnected: true'}",
        ),
        object(
            "v1",
            "ConfigMap",
            "fitout-system/settings",
            "binaryData: {image-lock: e30=}",
        ),
        object(
            "v1",
            "Secret",
            "fitout-system/NAME-config",
            "stringData: {proxy: 'httpProxy: http://a:b@c'}",
        ),
        object(
            "example.com/v1",
            "Configuration",
            "fitout-system/NAME-config",
            FIX,
        ),
    ] {
        expect(&context, Some(Error));
    }
}

#[test]
fn what_is_meant_for_others_does_not() {
    let owner = |kind, spec| object("fitout.dev/v1alpha1", kind, "other", spec);
    let (right, elsewhere) = (
        dumped("fitout-system/NAME-config"),
        "spec: {configMap: fixes, mode: Audit}",
    );
    for (context, want) in [
        (
            right.clone() + &dumped("fitout-system/other-config") + &dumped("ops/fixes"),
            None,
        ),
        (right + &written("fitout-system/other-config"), None),
        (dumped("fitout-system/other-config"), Some(Note)),
        (dumped("fitout-system/NAME2-config"), Some(Warning)),
        (dumped("operator/settings"), Some(Warning)),
        (
            owner("Blueprint", "") + &written("fitout-system/other-config"),
            None,
        ),
        (
            owner("PodPolicy", elsewhere) + &written("fitout-system/fixes"),
            None,
        ),
        (
            object(
                "v1",
                "ConfigMap",
                "team/flags",
                "data: {featureFlags: 'a: {enabled: true}'}",
            ),
            None,
        ),
        (
            object(
                "v1",
                "ConfigMap",
                "fitout-system/opa",
                "data: {policy: allow}",
            ),
            None,
        ),
        (
            object("v1", "ConfigMap", "team/NAME-config", "data: {colour: red}"),
            Some(Warning),
        ),
    ] {
        expect(&context, want);
    }
}

#[test]
fn a_source_may_have_the_name_and_the_keys_of_the_configuration() {
    let restarts = "\n  annotations: {fitout.dev/restart-on: app-config}\nspec:";
    let workload = deployment("d", &["app:1"]).replacen("\nspec:", restarts, 1);
    assert_eq!(
        blueprint("", &workload, "")
            .with(&written("team/app-config"))
            .warnings(),
        NONE
    );
}

#[test]
fn the_krm_function_fails_too() {
    let local = "  annotations: {config.kubernetes.io/local-config: 'true'}\n";
    let items = object("v1", "ConfigMap", "fitout-confg", &format!("{local}{FIX}"))
        + &deployment("d", &["app:1"]);
    let items: String = items
        .split("---\n")
        .skip(1)
        .map(|item| format!("-\n{}", indent(item, 2)))
        .collect();
    let list = format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}");
    let output = fitout::run_function(&fitout::File::new("-", list), "2027-01-01T00:00:00Z");
    assert!(!output.ok);
    assert!(
        output
            .diagnostics
            .iter()
            .any(|it| it.code.as_str() == "config-misplaced" && it.severity == Error)
    );
}

#[test]
fn of_several_blueprints_only_the_one_whose_configuration_is_misnamed_is_blocked() {
    let of = |name: &str| {
        let spec = "spec: {allowedNamespaces: ['*'], components: [{name: m, manifests: [m.yaml]}]}";
        object("fitout.dev/v1alpha1", "Blueprint", name, spec)
            + &object(
                "fitout.dev/v1alpha1",
                "Operand",
                &format!("{name}/one"),
                &format!("spec: {{blueprint: {name}}}"),
            )
    };
    let blueprints = of("billing") + &of("search");
    let plan = files(&[
        ("b.yaml", &blueprints),
        ("m.yaml", &deployment("d", &["app:1"])),
    ])
    .with(&dumped("fitout-system/search-confg"))
    .plan();
    let blocked = plan.operands.iter().map(|it| (&*it.blueprint, it.blocked));
    assert_eq!(
        Vec::from_iter(blocked),
        [("billing", false), ("search", true)]
    );
}
