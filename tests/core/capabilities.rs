//! Selecting parts by capability, platform, flag and parameter.

use crate::support::*;
use serde_json::{Value, json};

fn annotated(kind: &str, name: &str, annotations: &str) -> String {
    object(
        "v1",
        kind,
        name,
        &format!("  annotations: {{{annotations}}}"),
    )
}

fn needing(name: &str, capabilities: &str) -> String {
    annotated(
        "ConfigMap",
        name,
        &format!("capability.openshift.io/name: {capabilities}"),
    )
}

const OWN: &str = "capabilities:\n  known: [{name: Metrics}, {name: Alerts, requires: [Metrics]}, {name: Tracing, default: false}]";

fn own(choice: &str) -> Case {
    blueprint(
        OWN,
        &(needing("m", "Metrics") + &needing("both", "Metrics+Tracing")),
        &format!("capabilities: {{{choice}}}"),
    )
}

fn enabled(case: &Case) -> Vec<String> {
    case.good_plan().operands.remove(0).capabilities.enabled
}

fn cluster_version(body: &str) -> String {
    object("config.openshift.io/v1", "ClusterVersion", "version", body)
}

#[test]
fn an_object_needs_every_capability_that_it_names() {
    let excluded = own("").good_plan().operands.remove(0).excluded.remove(0);
    assert_eq!(
        (excluded.id.as_str(), excluded.reason.as_str()),
        (
            "/ConfigMap/team/both",
            "it needs the capability `Tracing`, which is off"
        )
    );
    assert_eq!(
        (enabled(&own("")), own("enabled: [Tracing]").ids().len()),
        (vec!["Alerts".into(), "Metrics".into()], 2)
    );
    assert_eq!(
        enabled(&own("baseline: None, enabled: [Tracing]")),
        ["Tracing"]
    );
    assert_eq!(
        blueprint(OWN, &needing("m", "Metric"), "").fix_for("capability-unknown"),
        "did you mean `Metrics`?"
    );
    assert_eq!(
        plain(&needing("m", "Console+")).warnings(),
        ["capability-unknown"]
    );
}

#[test]
fn a_faulty_choice_is_an_error_that_names_the_fix() {
    assert_eq!(
        own("disabled: [alerts]").fix_for("capability-unknown"),
        "did you mean `Alerts`?"
    );
    assert_eq!(
        own("disabled: [Metrics]").fix_for("capability-requires"),
        "enable `Metrics`, or disable `Alerts` too"
    );
    assert_eq!(
        own("enabled: [Tracing], disabled: [Tracing]").fix_for("capability-conflict"),
        "remove it from one list"
    );
    assert_eq!(
        own("baseline: none").fix_for("capability-unknown"),
        "did you mean `None`?"
    );
}

#[test]
fn disabling_can_sit_behind_a_flag_until_the_first_install() {
    let gated = |choice: &str| {
        blueprint(
            &format!("{OWN}\n  gate: Trim"),
            &needing("m", "Metrics"),
            choice,
        )
    };
    let less = "capabilities: {disabled: [Alerts]}";
    assert_eq!(gated("").errors(), NONE);
    for choice in [less, "capabilities: {baseline: None}"] {
        assert_eq!(
            gated(choice).fix_for("capability-gated"),
            "add `Trim: {enabled: true}` to `featureFlags` in the configuration"
        );
    }
    assert_eq!(
        enabled(&gated(less).with(&config_map(
            "app-config",
            &[("featureFlags", "Trim: {enabled: true}")]
        ))),
        ["Metrics"]
    );
    assert_eq!(
        enabled(&gated("").file(
            "operand.yaml",
            &(operand("team", "one", less) + "status: {capabilities: {enabled: [Metrics]}}")
        )),
        ["Metrics"]
    );
}

#[test]
fn what_was_enabled_stays_enabled_and_a_change_is_refused() {
    let installed = |status: &str| {
        own("").file(
            "operand.yaml",
            &(operand("team", "one", "") + &format!("status: {status}")),
        )
    };
    let kept = installed("{capabilities: {enabled: [Alerts, Metrics, Tracing]}}");
    assert_eq!(
        (kept.ids().len(), kept.warnings()),
        (2, vec!["capability-implicit"])
    );
    assert_eq!(
        kept.options(json!({"disable": ["Alerts"]})).errors(),
        ["capability-immutable"]
    );

    let moved_under = installed(
        "{capabilities: {enabled: [Alerts, Metrics]}, inventory: [{id: /ConfigMap/team/both}]}",
    );
    assert_eq!(
        (
            moved_under.ids().len(),
            moved_under.plan().operands.remove(0).capabilities.implicit
        ),
        (2, vec!["Tracing".into()])
    );
}

#[test]
fn the_openshift_preset_has_every_baseline_and_gated_name() {
    let case = |options: Value| plain(&config_map("c", &[])).options(options);
    let sizes = [
        ("None", 0),
        ("v4.11", 4),
        ("v4.12", 8),
        ("v4.13", 9),
        ("v4.14", 12),
        ("v4.15", 14),
        ("v4.16", 16),
        ("v4.17", 16),
        ("v4.18", 17),
        ("vCurrent", 17),
    ];
    for (baseline, size) in sizes {
        assert_eq!(
            enabled(&case(json!({"baseline": baseline}))).len(),
            size,
            "{baseline}"
        );
    }
    assert_eq!(
        enabled(&case(
            json!({"featureGate": ["ClusterAPIMachineManagement"]})
        ))
        .len(),
        19
    );
    assert_eq!(
        enabled(&case(
            json!({"featureGate": ["CRDCompatibilityRequirementOperator"]})
        ))
        .len(),
        18
    );
    assert!(
        case(json!({"enable": ["ClusterAPI"]}))
            .fix_for("capability-unknown")
            .contains("--feature-gate ClusterAPIMachineManagement")
    );
    assert_eq!(
        case(json!({"baseline": "None", "enable": ["marketplace"]})).errors(),
        ["capability-requires"]
    );
}

#[test]
fn the_hypershift_preset_allows_only_its_own_names() {
    let case = |choice: &str| {
        blueprint(
            "capabilities: {preset: HyperShift}",
            &config_map("c", &[]),
            &format!("capabilities: {{{choice}}}"),
        )
    };
    assert_eq!(
        [
            enabled(&case("")).len(),
            enabled(&case("enabled: [baremetal]")).len(),
            enabled(&case("disabled: [Ingress, Console]")).len()
        ],
        [16, 17, 14]
    );
    assert_eq!(
        case("disabled: [Ingress]").fix_for("capability-requires"),
        "enable `Ingress`, or disable `Console` too"
    );
    assert_eq!(case("disabled: [Storage]").errors(), ["capability-fixed"]);
}

#[test]
fn a_cluster_version_supplies_capabilities_and_overrides() {
    let spec = "spec:\n  capabilities: {baselineCapabilitySet: None, additionalEnabledCapabilities: [Console]}
  overrides:\n  - {group: '', kind: Namespace, namespace: ignored, name: ns, unmanaged: true}
status: {capabilities: {enabledCapabilities: [Console, Future], knownCapabilities: [Console, Future]}}";
    let manifests = needing("a", "Console")
        + &needing("b", "Insights")
        + &needing("c", "Future")
        + &object("v1", "Namespace", "ns", "");
    assert_eq!(
        plain(&manifests).with(&cluster_version(spec)).ids(),
        ["/ConfigMap//a", "/ConfigMap//c"]
    );
}

#[test]
fn under_a_profile_the_first_failing_payload_rule_gives_the_reason() {
    let release = "release.openshift.io";
    for (kind, annotations, reason) in [
        (
            "ConfigMap",
            "a: yes".into(),
            Some("makes all of them count as missing"),
        ),
        ("ConfigMap", "a: null".into(), None),
        (
            "ConfigMap",
            format!("exclude.{release}/id: 'true', {release}/feature-set: OKD"),
            Some("annotated `exclude."),
        ),
        (
            "ConfigMap",
            format!("{release}/feature-set: Default, {release}/feature-gate: Lit"),
            Some("both"),
        ),
        (
            "ConfigMap",
            format!("{release}/feature-set: 'Default, OKD'"),
            Some("` OKD`, which is not known"),
        ),
        (
            "ConfigMap",
            format!("{release}/feature-set: 'OKD,Default'"),
            None,
        ),
        (
            "ConfigMap",
            format!("{release}/feature-set: OKD, capability.openshift.io/name: Console"),
            Some("not `Default`"),
        ),
        (
            "ConfigMap",
            format!("{release}/feature-gate: ' Lit, ,-Dark'"),
            None,
        ),
        (
            "ConfigMap",
            format!("{release}/feature-gate: -Lit"),
            Some("`Lit` to be off"),
        ),
        (
            "ConfigMap",
            format!("{release}/major-version: '4'"),
            Some("only a CRD"),
        ),
        (
            "CustomResourceDefinition",
            format!("{release}/major-version: '4, -5'"),
            None,
        ),
        (
            "CustomResourceDefinition",
            format!("{release}/major-version: '5'"),
            Some("not 4"),
        ),
        (
            "CustomResourceDefinition",
            format!("{release}/major-version: '4,5,-5'"),
            Some("both asks"),
        ),
        (
            "ConfigMap",
            "capability.openshift.io/name: Console".into(),
            Some("`Console`, which is off"),
        ),
        ("ConfigMap", "capability.openshift.io/name: ''".into(), None),
    ] {
        let manifest = annotated(
            kind,
            "x",
            &format!("include.{release}/p: 'true', {annotations}"),
        );
        let options = json!({"profile": "p", "excludeIdentifier": "id", "featureGate": ["Lit"], "disable": ["Console"]});
        let found = plain(&manifest)
            .options(options)
            .good_plan()
            .operands
            .remove(0)
            .excluded
            .pop()
            .map(|excluded| excluded.reason);
        assert!(
            found.is_some() == reason.is_some()
                && found
                    .iter()
                    .zip(reason)
                    .all(|(found, part)| found.contains(part)),
            "{annotations}: {found:?}"
        );
    }
    let outside = plain(
        &(config_map("bare", &[])
            + &annotated(
                "ConfigMap",
                "x",
                "include.release.openshift.io/prod: 'true'",
            )),
    )
    .options(json!({"profile": "prd"}));
    assert_eq!(
        (
            outside.ids().len(),
            outside.diagnostic("profile-unmatched").help
        ),
        (0, Some("did you mean `prod`?".into()))
    );
}

#[test]
fn deletions_are_never_rendered_and_create_only_is_marked() {
    let text = annotated("ConfigMap", "gone", "release.openshift.io/delete: 'true'")
        + &annotated(
            "ConfigMap",
            "once",
            "release.openshift.io/create-only: 'True'",
        );
    let operand = plain(&text).good_plan().operands.remove(0);
    assert_eq!(
        (
            operand.deletions[0].id.as_str(),
            operand.objects[0].create_only,
            plain(&text).objects().len()
        ),
        ("/ConfigMap//gone", true, 1)
    );
    assert_eq!(
        plain(&text.replace("'true'", "'false'")).errors(),
        ["payload-annotation"]
    );
}

fn conditional(condition: &str, operand: &str, flags: &str) -> Case {
    let spec = format!(
        "{OWN}\nparameters: {{wanted: {{default: true}}}}\ncomponents: [{{name: a, manifests: [main.yaml], {condition}}}]"
    );
    blueprint(&spec, &config_map("c", &[]), operand)
        .with(&config_map("app-config", &[("featureFlags", flags)]))
}

#[test]
fn when_needs_all_of_its_parts_and_unless_is_its_opposite() {
    let all = "{platforms: [AWS, GCP], capabilities: [Alerts], featureFlags: [rollout], parameters: {wanted: true}}";
    let on = "rollout: {enabled: true}";
    for (operand, flags, holds) in [
        ("platform: GCP", on, true),
        ("platform: Azure", on, false),
        ("platform: AWS", "rollout: {enabled: false}", false),
        ("platform: AWS", "", false),
        ("platform: AWS\nparameters: {wanted: false}", on, false),
        (
            "platform: AWS\ncapabilities: {disabled: [Alerts]}",
            on,
            false,
        ),
    ] {
        let count = |key| {
            conditional(&format!("{key}: {all}"), operand, flags)
                .ids()
                .len()
        };
        assert_eq!(
            (count("when"), count("unless")),
            (holds.into(), (!holds).into()),
            "{operand} {flags}"
        );
    }
    let flagged = |flags| conditional("when: {featureFlags: [rollout]}", "", flags);
    assert_eq!(
        flagged("rolout: {enabled: true}").fix_for("feature-flag-unknown"),
        "did you mean `rollout`?"
    );
    assert_eq!(flagged("rollout: true").errors(), ["field-type"]);
}

#[test]
fn the_platform_is_the_operands_else_the_clusters_and_never_a_guess() {
    let case = |operand| conditional("when: {platforms: [AWS]}", operand, "");
    let infrastructure = object(
        "config.openshift.io/v1",
        "Infrastructure",
        "cluster",
        "status: {platformStatus: {type: AWS}}",
    );
    assert_eq!(
        (
            case("").with(&infrastructure).ids().len(),
            case("platform: None").with(&infrastructure).ids().len()
        ),
        (1, 0)
    );
    assert!(case("").fix_for("platform-unknown").contains("--platform"));
    assert_eq!(
        case("platform: aws").fix_for("platform-unknown"),
        "did you mean `AWS`?"
    );
    assert_eq!(
        case("")
            .unreadable("config.openshift.io/Infrastructure//cluster")
            .errors(),
        ["object-unreadable"]
    );
}

#[test]
fn a_kept_object_that_needs_an_excluded_one_gets_a_warning() {
    let pod = |spec: &str| object("v1", "Pod", "ns/p", &format!("spec: {{{spec}}}"));
    let binding = object(
        "rbac.authorization.k8s.io/v1",
        "RoleBinding",
        "ns/b",
        "roleRef: {kind: Role, name: x}",
    );
    let webhook = object(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
        "h",
        "webhooks: [{clientConfig: {service: {namespace: ns, name: x}}}]",
    );
    for (version, kind, user, count) in [
        (
            "v1",
            "Secret",
            pod("volumes: [{secret: {secretName: x}}]"),
            1,
        ),
        (
            "v1",
            "Secret",
            pod("volumes: [{secret: {secretName: x, optional: true}}]"),
            0,
        ),
        (
            "v1",
            "ConfigMap",
            pod("volumes: [{projected: {sources: [{configMap: {name: x}}]}}]"),
            1,
        ),
        (
            "v1",
            "ConfigMap",
            pod("volumes: [{secret: {secretName: x}}]"),
            0,
        ),
        ("v1", "ServiceAccount", pod("serviceAccountName: x"), 1),
        ("rbac.authorization.k8s.io/v1", "Role", binding, 1),
        ("v1", "Service", webhook, 1),
    ] {
        let needed = object(
            version,
            kind,
            "ns/x",
            "  annotations: {capability.openshift.io/name: Console}",
        );
        let case =
            plain(&(needed + &user)).options(json!({"disable": ["Console"], "namespace": "new"}));
        assert_eq!(case.warnings(), vec!["reference-excluded"; count], "{user}");
    }
}

#[test]
fn each_capability_lists_the_objects_that_need_it_whether_it_is_on_or_off() {
    let dependents = |case: Case, name: &str| {
        let known = case.good_plan().operands.remove(0).capabilities.known;
        known
            .into_iter()
            .find(|state| state.name == name)
            .unwrap()
            .objects
    };
    for choice in ["", "enabled: [Tracing]"] {
        assert_eq!(
            dependents(own(choice), "Metrics"),
            ["/ConfigMap/team/m", "/ConfigMap/team/both"]
        );
        assert_eq!(dependents(own(choice), "Tracing"), ["/ConfigMap/team/both"]);
        assert!(dependents(own(choice), "Alerts").is_empty());
    }
    let component = |when: &str| {
        let spec = format!(
            "{OWN}\ncomponents: [{{name: main, manifests: [main.yaml], when: {{{when}}}}}]"
        );
        blueprint(&spec, &annotated("ConfigMap", "c", ""), "")
    };
    assert_eq!(
        dependents(component("capabilities: [Tracing]"), "Tracing"),
        ["/ConfigMap/team/c"]
    );
    assert!(
        dependents(
            component("capabilities: [Tracing], featureFlags: [later]"),
            "Tracing"
        )
        .is_empty()
    );
}
