//! PodPolicies offline: what the workloads of a dump would get, and what an edit would restart.

use crate::diff::{codes, compare, good_diff};
use crate::support::*;
use fitout::{Cause, Hold, Severity};
use serde_json::{Value, json};

const MIRROR: (&str, &str) = ("image-mirrors", "quay.io: m.example");

fn policy(spec: &str) -> Case {
    plain(&object(
        "fitout.dev/v1alpha1",
        "PodPolicy",
        "corp",
        &format!("spec: {{{spec}}}"),
    ))
}

fn enforced(settings: &[(&str, &str)]) -> Case {
    policy("mode: Enforce, namespaceSelector: {}, restart: true")
        .with(&config_map("fitout-system/corp-config", settings))
}

fn pod(place: &str, owner: Option<(&str, &str)>, annotations: &Value, image: &str) -> String {
    let (namespace, name) = place.split_once('/').unwrap();
    let owners = owner.map(|(kind, name)| {
        let version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
        json!([{"apiVersion": version, "kind": kind, "name": name, "controller": true}])
    });
    let metadata = json!({"name": name, "namespace": namespace, "labels": {"pod-template-hash": "5f"},
        "annotations": annotations, "ownerReferences": owners});
    let spec = json!({"containers": [{"name": "app", "image": image}]});
    format!(
        "---\n{}\n",
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    )
}

#[test]
fn explain_says_what_each_workload_gets_and_what_holds_it_back() {
    let none = json!({});
    let dump = [
        pod(
            "a/web-5f-x",
            Some(("ReplicaSet", "web-5f")),
            &none,
            "quay.io/a/web:1",
        ),
        pod(
            "a/db-0",
            Some(("StatefulSet", "db")),
            &none,
            "quay.io/a/db:1",
        ),
        object(
            "apps/v1",
            "StatefulSet",
            "a/db",
            "spec: {updateStrategy: {type: OnDelete}}",
        ),
        pod("a/run-x", Some(("Job", "run")), &none, "quay.io/a/job:1"),
        pod("a/bare", None, &none, "other.example/a:1"),
        pod(
            "a/skipped",
            None,
            &json!({"fitout.dev/skip": "true"}),
            "quay.io/a/web:1",
        ),
        pod("kube-system/dns", None, &none, "quay.io/a/dns:1"),
        pod("fitout-system/own", None, &none, "quay.io/a/own:1"),
    ];
    let case = enforced(&[MIRROR]).with(&dump.concat());
    assert_eq!(case.warnings(), NONE);
    let plan = case.good_plan().operands.remove(0);
    let workloads = plan.policy.unwrap().workloads;
    assert_eq!(
        workloads
            .iter()
            .map(|it| (it.id.as_str(), it.causes.len(), it.hold))
            .collect::<Vec<_>>(),
        [
            ("/Pod/a/bare", 0, None),
            ("apps/Deployment/a/web", 1, None),
            ("apps/StatefulSet/a/db", 1, Some(Hold::OnDelete)),
            ("batch/Job/a/run", 1, Some(Hold::NextRun)),
        ]
    );
    assert_eq!(
        workloads[1].reason,
        "it is restarted for: image (app: quay.io/a/web:1 -> m.example/a/web:1)"
    );
    assert_eq!(
        (plan.images[1].object.as_str(), plan.images[1].to.as_str()),
        ("apps/Deployment/a/web", "m.example/a/web:1")
    );
}

#[test]
fn an_override_is_matched_against_the_image_that_a_pod_had_before_it_was_fitted() {
    let record = json!({"images": {"app": ["quay.io/a/web:1", "m.example/a/web:1"]}}).to_string();
    let dump = pod(
        "a/web-5f-x",
        Some(("ReplicaSet", "web-5f")),
        &json!({"fitout.dev/fitted": record}),
        "m.example/a/web:1",
    );
    let side = |settings: &[(&str, &str)]| enforced(settings).with(&dump);
    assert!(!good_diff(side(&[MIRROR]), side(&[MIRROR])).differs());
    let diff = good_diff(
        side(&[MIRROR]),
        side(&[
            MIRROR,
            ("image-overrides", "quay.io/a/web: quay.io/a/web:2"),
        ]),
    );
    assert_eq!(
        (diff.restarts[0].id.as_str(), &diff.restarts[0].causes[..]),
        ("apps/Deployment/a/web", &[Cause::Image][..])
    );
    assert_eq!(
        (diff.images[0].from.as_str(), diff.images[0].to.as_str()),
        ("m.example/a/web:1", "m.example/a/web:2")
    );
    assert_eq!(
        good_diff(side(&[MIRROR]), side(&[])).images[0].to,
        "quay.io/a/web:1"
    );
}

#[test]
fn templates_stand_in_for_pods_and_only_those_that_an_edit_concerns_restart() {
    let dump =
        deployment("a/web", &["quay.io/a/web:1"]) + &deployment("a/other", &["other.example/b:1"]);
    let side = |settings: &[(&str, &str)]| enforced(settings).with(&dump);
    let restarts = |settings: &[(&str, &str)]| {
        let restarts = good_diff(side(&[MIRROR]), side(settings)).restarts;
        restarts
            .into_iter()
            .map(|it| (it.id.rsplit('/').next().unwrap().to_owned(), it.causes))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        restarts(&[("image-mirrors", "# A comment\nquay.io: m.example")]),
        []
    );
    assert_eq!(
        restarts(&[MIRROR, ("image-pull-secrets", "[pull]")]),
        [("web".into(), vec![Cause::PullSecrets])]
    );
    assert_eq!(
        restarts(&[MIRROR, ("proxy", "httpProxy: http://p.example:3128")]).len(),
        2
    );
}

#[test]
fn explain_names_the_policy_behind_each_decision_and_an_edit_restarts_once() {
    let spec = "spec: {mode: Enforce, namespaceSelector: {}, restart: true}";
    let both = |tag: &str, mirror: &str| {
        let hot_fix = format!("quay.io/a/web: quay.io/a/web:{tag}");
        let own = [("image-mirrors", mirror), ("image-pull-secrets", "[login]")];
        let policies =
            ["corp", "team"].map(|name| object("fitout.dev/v1alpha1", "PodPolicy", name, spec));
        plain(&policies.concat())
            .with(&config_map("fitout-system/corp-config", &own))
            .with(&config_map(
                "fitout-system/team-config",
                &[("image-overrides", &hot_fix)],
            ))
            .with(&deployment("a/web", &["quay.io/a/web:1"]))
    };
    let plan = both("2", MIRROR.1).good_plan().operands.remove(0);
    let steps = plan.images[0]
        .steps
        .iter()
        .map(|it| (it.image.as_str(), it.policy.as_deref()));
    assert_eq!(
        Vec::from_iter(steps),
        [
            ("quay.io/a/web:1", None),
            ("quay.io/a/web:2", Some("team")),
            ("m.example/a/web:2", Some("corp"))
        ]
    );
    assert!(
        plan.images[0].steps[1]
            .reason
            .ends_with("from the PodPolicy `team`")
    );
    assert!(
        plan.pull_secrets[0]
            .reason
            .ends_with("from the PodPolicy `corp`")
    );

    for (next, restarts) in [
        (both("2", MIRROR.1), 0),
        (both("3", MIRROR.1), 1),
        (both("3", "quay.io: n.example"), 1),
    ] {
        let diff = good_diff(both("2", MIRROR.1), next);
        assert_eq!(
            (diff.restarts.len(), diff.images.len()),
            (restarts, restarts)
        );
    }
}

#[test]
fn a_pod_is_kept_only_from_the_mirrors_that_its_account_cannot_log_in_to() {
    let spec = "spec: {mode: Enforce, namespaceSelector: {}}";
    let policies =
        ["corp", "team"].map(|name| object("fitout.dev/v1alpha1", "PodPolicy", name, spec));
    let team = [
        ("image-mirrors", "team.example: locked.example"),
        ("image-overrides", "other.example/api: locked.example/api:2"),
        ("image-pull-secrets", "[login]"),
    ];
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: default, namespace: a, \
        annotations: {kubernetes.io/enforce-mountable-secrets: 'true'}}";
    let case = plain(&policies.concat())
        .with(&config_map("fitout-system/corp-config", &[MIRROR]))
        .with(&config_map("fitout-system/team-config", &team))
        .with(account)
        .with(&deployment(
            "a/web",
            &["quay.io/web:1", "team.example/db:1", "other.example/api:1"],
        ));
    let plan = case.good_plan().operands.remove(0);
    let images = Vec::from_iter(plan.images.iter().map(|it| it.to.as_str()));
    assert_eq!(
        images,
        [
            "m.example/web:1",
            "team.example/db:1",
            "other.example/api:1"
        ]
    );
    assert_eq!(case.warnings(), ["pull-secret-not-added"]);
}

#[test]
fn comments_and_the_pace_make_no_new_revision() {
    let revision = |settings: &[(&str, &str)]| {
        enforced(settings)
            .plan()
            .operands
            .remove(0)
            .policy
            .unwrap()
            .revision
    };
    let paused = ("policy", "rollout: {paused: true}");
    assert_eq!(
        revision(&[MIRROR]),
        revision(&[("image-mirrors", "quay.io: m.example # why"), paused])
    );
    assert_ne!(
        revision(&[MIRROR]),
        revision(&[("image-mirrors", "quay.io: n.example")])
    );
}

#[test]
fn a_slip_in_a_policy_or_its_dump_is_reported() {
    let settings = config_map("fitout-system/corp-config", &[MIRROR]);
    for (spec, code) in [
        ("namespaceSelector: {}", "field-missing"),
        ("mode: Enforce", "field-missing"),
        (
            "mode: Enforce, namespaceSelector: {team: a}",
            "field-unknown",
        ),
        (
            "mode: Enforce, namespaceSelector: {matchExpressions: [{key: a, operator: In}]}",
            "field-invalid",
        ),
        (
            "mode: Enforce, namespaceSelector: {matchLabels: {a: 'b c'}}",
            "field-invalid",
        ),
        (
            "mode: Enforce, namespaceSelector: {}, trust: {sources: [{configMap: absent}]}",
            "ca-source-missing",
        ),
    ] {
        assert_eq!(
            policy(spec).with(&settings).codes(Severity::Error),
            [code],
            "{spec}"
        );
    }
    let elsewhere = || policy("mode: Enforce, namespaceSelector: {}, configMap: elsewhere");
    assert_eq!(elsewhere().codes(Severity::Error), ["policy-empty"]);
    assert_eq!(
        elsewhere().with(&settings).codes(Severity::Error),
        ["config-misplaced", "policy-empty"]
    );
    let by_label =
        || policy("mode: Audit, namespaceSelector: {matchLabels: {team: a}}").with(&settings);
    let web = deployment("a/web", &["quay.io/a/web:1"]);
    assert!(
        by_label()
            .with(&web)
            .diagnostic("policy-selects-nothing")
            .message
            .contains("lacks Namespace a")
    );
    assert_eq!(
        codes(&compare(by_label(), by_label())),
        ["policy-selects-nothing"]
    );
    let whole = || {
        by_label()
            .with(&web)
            .with(&object("v1", "Namespace", "a", "  labels: {team: a}"))
    };
    assert_eq!(good_diff(whole(), whole()).pending[0].hold, Hold::Audit);
}

#[test]
fn render_passes_a_policy_through() {
    let text = object(
        "fitout.dev/v1alpha1",
        "PodPolicy",
        "corp",
        "spec: {mode: Audit, namespaceSelector: {}}",
    );
    assert_eq!(plain(&text).yaml(), text);
}

#[test]
fn a_restart_that_would_cause_an_outage_or_break_a_budget_is_left() {
    const WINDOW: &str = "rollout: {windows: [{schedule: '0 2 * * 6', duration: 3h}]}";
    let workload = |kind: &str, consent: Option<&str>, spec: Value| {
        let group = if kind == "Rollout" {
            "argoproj.io/v1alpha1"
        } else {
            "apps/v1"
        };
        let annotations = consent.map(|it| json!({"fitout.dev/restart": it}));
        let mut object = json!({"apiVersion": group, "kind": kind, "spec": spec,
            "metadata": {"name": "web", "namespace": "a", "annotations": annotations}});
        object["spec"]["template"] = json!({"metadata": {"labels": {"app": "web"}},
            "spec": {"containers": [{"name": "app", "image": "quay.io/a/web:1"}]}});
        format!("---\n{object}\n")
    };
    let budget = |limit: &str| {
        let spec = format!("spec: {{selector: {{matchLabels: {{app: web}}}}, {limit}");
        object("policy/v1", "PodDisruptionBudget", "a/web", &spec)
    };
    let recreated = |consent| {
        workload(
            "Deployment",
            consent,
            json!({"replicas": 2, "strategy": {"type": "Recreate"}}),
        )
    };
    let sized = |kind, replicas: i64| workload(kind, None, json!({"replicas": replicas}));
    let all_at_once =
        json!({"replicas": 3, "strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}});
    let blank_status =
        "status: {currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0, expectedPods: 0}";
    let of_all = object(
        "policy/v1",
        "PodDisruptionBudget",
        "a/all",
        "spec: {selector: {}, minAvailable: 1}",
    );
    let twin = sized("Deployment", 4).replace(r#""name":"web""#, r#""name":"web2""#);
    let two_budgets = budget("minAvailable: 1}") + &of_all;
    for (dump, pace, want) in [
        (recreated(None), "", Some(Hold::Outage)),
        (recreated(None), WINDOW, None),
        (recreated(Some("true")), "", None),
        (recreated(Some("false")), WINDOW, Some(Hold::NoRestart)),
        (recreated(Some("no")), WINDOW, Some(Hold::NoRestart)),
        (
            recreated(Some("true")) + &budget("minAvailable: 1}"),
            "",
            Some(Hold::Budget),
        ),
        (
            workload("Deployment", None, all_at_once),
            "",
            Some(Hold::Outage),
        ),
        (sized("Deployment", 1), "", None),
        (sized("StatefulSet", 1), "", Some(Hold::Outage)),
        (sized("StatefulSet", 2), "", None),
        (sized("Rollout", 1), "", Some(Hold::Outage)),
        (sized("Rollout", 2), "", None),
        (
            workload(
                "DaemonSet",
                None,
                json!({"replicas": 5, "updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}),
            ),
            "",
            Some(Hold::Outage),
        ),
        (
            sized("Deployment", 4) + &budget("maxUnavailable: 0}"),
            WINDOW,
            Some(Hold::Budget),
        ),
        (
            sized("Deployment", 4) + &budget("minAvailable: 75%}"),
            "",
            None,
        ),
        (
            sized("Deployment", 4) + &budget(&format!("minAvailable: 1}}\n{blank_status}")),
            "",
            None,
        ),
        (
            sized("Deployment", 4) + &budget(&format!("minAvailable: 4}}\n{blank_status}")),
            "",
            Some(Hold::Budget),
        ),
        (
            sized("Deployment", 4) + &budget("}"),
            "",
            Some(Hold::Budget),
        ),
        (sized("Deployment", 4) + &two_budgets, "", None),
        // A budget counts the pods of all the workloads that it selects.
        (
            sized("Deployment", 4) + &twin + &budget("minAvailable: 4}"),
            "",
            None,
        ),
        (
            sized("Deployment", 4) + &twin + &budget("minAvailable: 8}"),
            "",
            Some(Hold::Budget),
        ),
        (sized("Rollout", 4) + &two_budgets, "", Some(Hold::Budget)),
        (sized("Rollout", 4) + &budget("minAvailable: 1}"), "", None),
        (
            workload(
                "Rollout",
                None,
                json!({"replicas": 3, "strategy": {"blueGreen": {"maxUnavailable": "100%"}}}),
            ),
            "",
            Some(Hold::Outage),
        ),
        (
            sized("Deployment", 8) + &budget("maxUnavailable: 1}"),
            "",
            Some(Hold::Budget),
        ),
        (
            sized("Deployment", 4) + &budget("minAvailable: 1}\nstatus: {disruptionsAllowed: 0}"),
            "",
            Some(Hold::Budget),
        ),
    ] {
        let plan = enforced(&[MIRROR, ("policy", pace)])
            .with(&dump)
            .good_plan();
        let decision = &plan.operands[0].policy.as_ref().unwrap().workloads[0];
        assert_eq!(decision.hold, want, "{dump} {pace}: {}", decision.reason);
        assert_eq!(
            decision.reason.contains("next rollout window"),
            want.is_none() && pace == WINDOW
        );
    }
}

#[test]
fn a_failed_rollout_holds_others_only_while_it_has_every_slot_and_its_repair_waits_for_no_budget() {
    let settings = |tag: &str, slots: u32| {
        let (fix, pace) = (
            format!("quay.io/a/web:1: quay.io/a/web:{tag}"),
            format!("rollout: {{maxConcurrent: {slots}}}"),
        );
        config_map(
            "fitout-system/corp-config",
            &[("image-overrides", &fix), ("policy", &pace)],
        )
    };
    let spec = "mode: Enforce, namespaceSelector: {}, restart: true";
    let planned = policy(spec).with(&settings("bad", 1)).plan();
    let revision = &planned.operands[0].policy.as_ref().unwrap().revision;
    let status = json!({"revision": revision, "outdated": [{"id": "apps/Deployment/a/failed", "state": "failed", "message": ""}],
        "restarts": [{"id": "apps/Deployment/a/failed", "holdsSlot": true}]});
    let own = object(
        "fitout.dev/v1alpha1",
        "PodPolicy",
        "corp",
        &format!("spec: {{{spec}}}\nstatus: {status}"),
    );
    let mut dump = object(
        "policy/v1",
        "PodDisruptionBudget",
        "b/none",
        "spec: {selector: {}, maxUnavailable: 0}",
    );
    for place in ["a/failed", "a/waiting", "b/held"] {
        let owner = format!("{}-5f", place.split_once('/').unwrap().1);
        dump += &deployment(place, &["quay.io/a/web:1"]);
        dump += &pod(
            &format!("{place}-5f-x"),
            Some(("ReplicaSet", &owner)),
            &json!({}),
            "quay.io/a/web:1",
        );
    }
    let outcome = |tag, slots, more: &str| {
        let side = |settings: &str| plain(&own).with(settings).with(&dump).with(more);
        let diff = good_diff(side(&settings("bad", 1)), side(&settings(tag, slots)));
        let name = |id: &str| id.rsplit('/').next().unwrap().to_owned();
        let pending = diff
            .pending
            .iter()
            .map(|it| format!("{} {:?}", name(&it.id), it.hold));
        Vec::from_iter(diff.restarts.iter().map(|it| name(&it.id)).chain(pending))
    };
    let other = config_map("a/other", &[]);
    assert_eq!(
        outcome("bad", 1, &other),
        ["failed Stopped", "waiting Stopped", "held Budget"]
    );
    assert_eq!(
        outcome("bad", 2, &other),
        ["failed", "waiting", "held Budget"]
    );
    let budget = object(
        "policy/v1",
        "PodDisruptionBudget",
        "a/none",
        "spec: {selector: {}, maxUnavailable: 0}",
    );
    assert_eq!(
        outcome("good", 1, &budget),
        ["failed", "waiting Budget", "held Budget"]
    );
}
