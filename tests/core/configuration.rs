//! The configuration ConfigMap, and workloads' own settings.

use crate::support::*;
use base64::Engine;
use fitout::Severity;
use serde_json::{Value, json};

fn app() -> Case {
    blueprint("", &deployment("d", &["app:1"]), "")
}

fn hot_fix(place: &str) -> String {
    config_map(place, &[("image-overrides", "app: app:2")])
}

#[test]
fn absent_unreadable_and_broken_are_three_states() {
    assert_eq!(app().images(), ["app:1"]);
    assert_eq!(
        app().with(&hot_fix("fitout-system/app-config")).images(),
        ["app:2"]
    );
    let broken = app().with(&config_map(
        "app-config",
        &[("image-overrides", "app: app:2\n  b: [")],
    ));
    for (case, code) in [
        (
            app().unreadable("/ConfigMap/fitout-system/app-config"),
            "object-unreadable",
        ),
        (broken, "yaml-syntax"),
        (app().with("a: ["), "yaml-syntax"),
    ] {
        let operand = case.plan().operands.remove(0);
        assert_eq!(
            (
                case.errors(),
                operand.blocked,
                operand.objects.len(),
                operand.images.len()
            ),
            (vec![code], true, 0, 0)
        );
    }
    assert_eq!(app().unreadable("/ConfigMap/team/unrelated").errors(), NONE);
    assert_eq!(app().unreadable("app-config").errors(), ["request-invalid"]);
}

#[test]
fn a_fault_in_the_embedded_text_is_located_in_the_file() {
    let fault = app()
        .with(&config_map(
            "app-config",
            &[("image-overrides", "# why\n\napp: App")],
        ))
        .diagnostic("image-invalid");
    assert_eq!(
        (fault.at.line, fault.at.column, fault.source_line.as_deref()),
        (Some(10), Some(10), Some("    app: App"))
    );
}

#[test]
fn a_fault_in_quoted_text_is_located_in_the_file_and_in_the_text() {
    let head =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app-config}\ndata:\n  image-overrides: ";
    // The value as written, and the line and column of `App` in the file.
    for (written, line, column) in [
        (r##""# \"é\" \u00e9\r\n\r\napp: App\r\n""##, 5, 48),
        ("\"# why \\n\\\n    \\napp:\\\n    \\ App\\n\"", 7, 7),
        ("'# it''s\n\n\n    app: App'", 8, 10),
    ] {
        let fault = app()
            .with(&format!("{head}{written}\n"))
            .diagnostic("image-invalid");
        assert_eq!(
            (fault.at.line, fault.at.column, fault.value_line),
            (Some(line), Some(column), Some(3)),
            "{written}"
        );
        assert!(
            fault.message.ends_with(" (line 3 of `image-overrides`)"),
            "{}",
            fault.message
        );
    }
    // The controller gets every object as one line of JSON.
    let data = json!({"policy": "disconnected: false\nrollout:\n\tpaused: true\n"});
    let stored = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app-config"}, "data": data});
    assert!(
        app()
            .with(&stored.to_string())
            .diagnostic("yaml-syntax")
            .message
            .ends_with(" (line 3 of `policy`)")
    );
}

#[test]
fn a_fault_at_the_end_of_a_text_stays_under_its_key() {
    let fault = app()
        .with(&config_map(
            "app-config",
            &[("policy", "\nrollout: \"a"), ("featureFlags", "")],
        ))
        .diagnostic("yaml-syntax");
    assert_eq!((fault.at.line, fault.value_line), (Some(9), Some(2)));
    assert!(!fault.message.contains("(line"));
}

#[test]
fn a_slip_never_passes_for_no_overrides() {
    for key in [
        "image-override",
        "imageOverrides",
        "image_overrides",
        "image-overrides.yaml",
        "overrides",
        "feature-flags",
        "policies",
        "mirrors",
    ] {
        assert!(
            app()
                .with(&config_map("app-config", &[(key, "")]))
                .fix_for("config-key-unknown")
                .starts_with("did you mean"),
            "{key}"
        );
    }
    assert_eq!(
        app()
            .with(&config_map("app-config", &[("README", "")]))
            .warnings(),
        ["config-key-unknown"]
    );
    for (right, wrong, code) in [
        ("\ndata:", "\ndate:", "field-unknown"),
        (": |", ":", "field-type"),
        ("ConfigMap", "Configmap", "object-invalid"),
        (
            "app: app:2",
            "app: app:2\n  image-overrides: ''",
            "yaml-duplicate-key",
        ),
    ] {
        assert_eq!(
            app()
                .with(&hot_fix("app-config").replace(right, wrong))
                .errors(),
            [code],
            "{wrong}"
        );
    }
    for place in ["team/app-config", "app-confg", "fitout-config"] {
        assert_eq!(
            app().with(&hot_fix(place)).errors(),
            ["config-misplaced"],
            "{place}"
        );
    }
    for (policy, code) in [
        ("disconected: true", "field-unknown"),
        ("allowedRegistries: quay.io", "field-type"),
        ("rollout: {maxConcurrent: 0}", "field-invalid"),
    ] {
        assert!(
            app()
                .with(&config_map("app-config", &[("policy", policy)]))
                .errors()
                .starts_with(&[code]),
            "{policy}"
        );
    }
    assert_eq!(
        plain(&(deployment("d", &["app:1"]) + &hot_fix("fitout-config"))).warnings(),
        ["context-ignored"]
    );
}

#[test]
fn configuration_is_found_however_it_is_given() {
    assert_eq!(
        app()
            .with(&hot_fix("ops/app-config"))
            .options(json!({"systemNamespace": "ops"}))
            .images(),
        ["app:2"]
    );
    assert_eq!(app().overrides(&hot_fix("anything")).images(), ["app:2"]);
    let utf16: Vec<u8> = "\u{feff}app: app:2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let binary = format!(
        "binaryData: {{image-overrides: {}}}",
        base64::engine::general_purpose::STANDARD.encode(utf16)
    );
    assert_eq!(
        app()
            .with(&object("v1", "ConfigMap", "app-config", &binary))
            .images(),
        ["app:2"]
    );
}

#[test]
fn what_is_given_later_replaces_what_the_folder_holds() {
    let folder = || app().file("config.yaml", &hot_fix("app-config"));
    let replaced = folder().with(&hot_fix("app-config").replace("app:2", "app:3"));
    assert_eq!(
        (
            replaced.images(),
            replaced.codes(Severity::Note).contains(&"context-replaced")
        ),
        (vec!["app:3".into()], true)
    );
    assert_eq!(folder().overrides("app: app:4").images(), ["app:4"]);
}

fn layered(marker: &str) -> Case {
    let settings = object(
        "v1",
        "ConfigMap",
        "own",
        &format!(
            "  annotations: {{fitout.dev/data-from: tuning{marker}}}\ndata: {{a: own, b: own, c: own}}"
        ),
    );
    let user = deployment(
        "user",
        &["app:1\n        envFrom: [{configMapRef: {name: own}}]"],
    );
    blueprint(
        "",
        &(settings + &user + &deployment("bystander", &["app:1"])),
        "",
    )
}

fn template_annotations(case: &Case) -> Vec<Value> {
    case.objects()
        .iter()
        .skip(1)
        .map(|object| object["spec"]["template"]["metadata"]["annotations"].clone())
        .collect()
}

#[test]
fn settings_come_key_by_key_from_the_namespace_then_the_system_then_the_manifest() {
    let system = config_map(
        "fitout-system/tuning",
        &[("a", "system"), ("b", "system"), ("d", "system")],
    );
    let case = layered("")
        .with(&system)
        .with(&config_map("team/tuning", &[("a", "team")]))
        .with(&config_map("other/tuning", &[("c", "other")]));
    assert_eq!(
        case.objects()[0]["data"],
        json!({"a": "team\n", "b": "system\n", "c": "own", "d": "system\n"})
    );
    assert_eq!(plain(&case.yaml()).objects()[0], case.objects()[0]);
    let sources: Vec<String> = case
        .plan()
        .operands
        .remove(0)
        .settings
        .into_iter()
        .map(|setting| setting.source)
        .collect();
    assert_eq!(
        sources,
        [
            "/ConfigMap/team/tuning",
            "/ConfigMap/fitout-system/tuning",
            "/ConfigMap/team/own",
            "/ConfigMap/fitout-system/tuning"
        ]
    );
}

#[test]
fn only_the_workloads_that_use_changed_settings_roll() {
    let with = |data| {
        template_annotations(&layered("").with(&object("v1", "ConfigMap", "team/tuning", data)))
    };
    let before = template_annotations(&layered(""));
    assert_eq!((before[0].is_object(), before[1].is_null()), (true, true));
    assert_eq!(with("data: {c: own, a: own} # the same values"), before);
    assert_ne!(with("data: {a: new}")[0], before[0]);
    assert_eq!(
        template_annotations(&layered(", fitout.dev/restart: 'false'")),
        [Value::Null, Value::Null]
    );
}

#[test]
fn a_faulty_source_of_settings_blocks() {
    for id in ["/ConfigMap/team/tuning", "/ConfigMap/fitout-system/tuning"] {
        assert_eq!(layered("").unreadable(id).errors(), ["object-unreadable"]);
    }
    assert_eq!(
        layered("")
            .with(&object("v1", "ConfigMap", "team/tuning", "data: {a: 1}"))
            .errors(),
        ["data-from-invalid"]
    );
    assert_eq!(layered("/x").errors(), ["data-from-invalid"]);
    assert_eq!(
        layered("")
            .with(&config_map("tuning", &[("a", "b")]))
            .warnings(),
        ["context-ignored"]
    );
    let own_source = object(
        "v1",
        "ConfigMap",
        "tuning",
        "  annotations: {fitout.dev/data-from: tuning}",
    );
    assert_eq!(
        blueprint("", &own_source, "").errors(),
        ["source-overwritten"]
    );
}

#[test]
fn what_is_given_and_has_no_effect_is_reported() {
    for blank in [
        app().with("\n"),
        app().overrides(""),
        app().file("config.yaml", ""),
    ] {
        assert_eq!(blank.errors(), ["input-empty"]);
    }
    assert_eq!(app().with("# none yet").warnings(), NONE);
    assert_eq!(app().overrides("# none yet").warnings(), NONE);
    assert_eq!(
        plain(&deployment("d", &["app:1"]))
            .with(&operand("team", "one", ""))
            .warnings(),
        ["context-ignored"]
    );
    assert_eq!(
        app()
            .with(&config_map("app-config", &[("featureFlags", "flag:")]))
            .errors(),
        ["field-missing"]
    );
    for marker in [
        "annotations: {fitout.dev/data_from: a}",
        "annotations: {fitout.io/data-from: a}",
        "labels: {fitout.dev/data-from: a}",
    ] {
        assert_eq!(
            plain(&object("v1", "ConfigMap", "c", &format!("  {marker}"))).errors(),
            ["data-from-invalid"],
            "{marker}"
        );
    }
}
