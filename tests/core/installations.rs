//! Operands and accepted resources are told apart by kind, and one Blueprint's fault is no other's.

use crate::support::*;
use serde_json::json;

fn settings() -> String {
    object("v1", "ConfigMap", "${fitout.name}", "")
}

fn namesakes() -> Case {
    blueprint("accepts: [{group: x.io, kind: Widget}]", &settings(), "")
        .with(&object("x.io/v1", "Widget", "team/one", ""))
}

#[test]
fn an_operand_and_an_accepted_resource_of_one_name_are_named_by_kind() {
    let plan = namesakes().plan();
    let conflicts: Vec<_> = plan
        .diagnostics
        .iter()
        .map(|it| (it.operand.as_deref(), &*it.message))
        .collect();
    assert_eq!(
        conflicts,
        [
            (
                Some("team/one"),
                "ConfigMap team/one is also rendered by the Widget team/one"
            ),
            (
                Some("Widget/team/one"),
                "ConfigMap team/one is also rendered by the Operand team/one"
            ),
        ]
    );
    let ambiguous = namesakes()
        .options(json!({"operand": "team/one"}))
        .diagnostic("operand-missing");
    assert!(
        ambiguous
            .message
            .ends_with("Operand team/one, Widget team/one"),
        "{}",
        ambiguous.message
    );
    assert!(ambiguous.help.unwrap().contains("`Operand/team/one`"));
}

#[test]
fn either_of_two_namesakes_can_be_selected() {
    for (wanted, kind) in [
        ("Operand/team/one", None),
        ("widget/team/one", Some("Widget")),
        ("Widget.x.io/team/one", Some("Widget")),
    ] {
        let plan = namesakes().options(json!({"operand": wanted})).good_plan();
        assert_eq!(
            plan.operands
                .iter()
                .map(|operand| operand.kind.as_deref())
                .collect::<Vec<_>>(),
            [kind]
        );
    }
}

#[test]
fn a_typo_in_accepts_blocks_only_its_own_blueprints_operands() {
    let other = "spec:
  allowedNamespaces: [team]
  components: [{name: main, manifests: [main.yaml]}]
  accepts: [{group: x.io, kind: Widget, fields: {paramters.x: [spec.x]}}]";
    let other = object("fitout.dev/v1alpha1", "Blueprint", "other", other)
        + &object(
            "fitout.dev/v1alpha1",
            "Operand",
            "team/two",
            "spec: {blueprint: other}",
        );
    let case = blueprint("", &settings(), "").file("other.yaml", &other);
    assert_eq!(case.errors(), ["field-invalid"]);
    let blocked: Vec<_> = case
        .plan()
        .operands
        .into_iter()
        .map(|operand| (operand.name, operand.blocked))
        .collect();
    assert_eq!(blocked, [("one".into(), false), ("two".into(), true)]);
}
