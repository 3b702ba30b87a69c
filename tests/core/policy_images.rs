//! The images that a PodPolicy would give the pods of a dump.

use crate::support::*;
use fitout::{ImageList, ImageQuery};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const MIRROR: (&str, &str) = ("image-mirrors", "quay.io: m.example");
const SHOP: &str = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}";

fn policy_text(name: &str, spec: &str) -> String {
    object(
        "fitout.dev/v1alpha1",
        "PodPolicy",
        name,
        &format!("spec: {{{spec}}}"),
    )
}

fn policy(selector: &str, settings: &[(&str, &str)]) -> Case {
    plain(&policy_text("corp", &format!("mode: Audit, {selector}")))
        .with(&config_map("fitout-system/corp-config", settings))
}

fn pod(name: &str, image: &str, mut metadata: Value, phase: &str) -> String {
    (metadata["name"], metadata["namespace"]) = (name.into(), "shop".into());
    let spec = json!({"containers": [{"name": "app", "image": image}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": phase}}).to_string()
}

fn web() -> String {
    deployment("shop/web", &["quay.io/a/web:1"])
}

fn list(case: &Case) -> ImageList {
    fitout::images(&case.0, &ImageQuery::default())
}

fn images(list: &ImageList) -> Vec<&str> {
    assert!(list.ok, "{:#?}", list.diagnostics);
    Vec::from_iter(BTreeSet::from_iter(
        list.images.iter().map(|it| it.to.as_str()),
    ))
}

fn codes(list: &ImageList) -> Vec<&str> {
    list.diagnostics.iter().map(|it| it.code.as_str()).collect()
}

#[test]
fn running_pods_and_those_still_to_come_are_listed() {
    let owned = json!({"ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "controller": true}]});
    let template = "{spec: {containers: [{name: c, image: 'quay.io/a/NAME:1'}]}}";
    let cron = format!(
        "spec: {{jobTemplate: {{spec: {{template: {}}}}}}}",
        template.replace("NAME", "cron")
    );
    let rollout = format!(
        "spec: {{template: {}}}",
        template.replace("NAME", "rollout")
    );
    let skip = json!({"annotations": {"fitout.dev/skip": "true"}});
    let dump = [
        web(),
        deployment("other/web", &["quay.io/a/unselected:1"]),
        object("batch/v1", "CronJob", "shop/cron", &cron),
        object("argoproj.io/v1alpha1", "Rollout", "shop/rollout", &rollout),
        pod("db-0", "quay.io/a/db:1", owned.clone(), "Running"),
        pod("db-1", "quay.io/a/db:2", owned.clone(), "Running"),
        pod("db-2", "quay.io/a/db:2", owned, "Pending"),
        pod("ended", "quay.io/a/ended:1", json!({}), "Succeeded"),
        pod("skipped", "quay.io/a/skipped:1", skip, "Running"),
    ];
    let list = list(
        &dump
            .iter()
            .fold(policy(SHOP, &[MIRROR]), |case, it| case.with(it)),
    );
    let want =
        ["cron:1", "db:1", "db:2", "rollout:1", "web:1"].map(|it| format!("m.example/a/{it}"));
    assert_eq!(images(&list), want);
    assert_eq!((list.images.len(), codes(&list)), (5, vec![]));
    assert_eq!(list.images[0].object, "apps/Deployment/shop/web");
}

#[test]
fn a_fitted_pod_counts_with_its_original_image() {
    let record = json!({"images": {"app": ["quay.io/a/db:1", "old.example/a/db:1"]}});
    let metadata = json!({"annotations": {"fitout.dev/fitted": record.to_string()}});
    let case = policy(SHOP, &[MIRROR]).with(&pod("db", "old.example/a/db:1", metadata, "Running"));
    assert_eq!(images(&list(&case)), ["m.example/a/db:1"]);
}

#[test]
fn a_policy_that_was_not_evaluated_is_an_error() {
    let by_label = "namespaceSelector: {matchLabels: {fit: 'yes'}}";
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {fit: 'yes'}}";
    let labelled = || policy(by_label, &[MIRROR]).with(namespace).with(&web());
    assert_eq!(images(&list(&labelled())), ["m.example/a/web:1"]);
    let unconfigured = plain(&policy_text("corp", &format!("mode: Audit, {SHOP}")));
    for (case, code) in [
        (policy(SHOP, &[MIRROR]), "policy-selects-nothing"),
        (
            labelled().with(&deployment("unknown/a", &["a:1"])),
            "policy-selects-nothing",
        ),
        (unconfigured.with(&web()), "policy-empty"),
    ] {
        let list = list(&case);
        assert_eq!((list.ok, codes(&list)), (false, vec![code]));
    }
    let allowed = policy(SHOP, &[MIRROR]).options(json!({"allow": ["policy-selects-nothing"]}));
    assert!(list(&allowed).ok);
}

#[test]
fn the_other_policies_of_the_dump_apply_too_or_are_said_to_be_left_out() {
    let other = policy_text("a", &format!("mode: Enforce, {SHOP}"));
    let both = || policy(SHOP, &[MIRROR]).with(&web()).with(&other);
    assert_eq!(codes(&list(&both())), ["policy-overlap"]);
    let hot_fix = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a-config, namespace: fitout-system}\n\
        data: {image-overrides: 'quay.io/a/web: quay.io/a/web:2'}";
    assert_eq!(images(&list(&both().with(hot_fix))), ["m.example/a/web:2"]);
}

#[test]
fn what_the_configuration_refuses_is_listed_with_a_warning() {
    let lock = format!("quay.io/a/other:1: sha256:{}", "a".repeat(64));
    for (setting, code) in [
        (
            ("policy", "allowedRegistries: [b.example]"),
            "image-registry-refused",
        ),
        (("image-lock", &lock), "image-not-locked"),
    ] {
        let list = list(&policy(SHOP, &[MIRROR, setting]).with(&web()));
        assert_eq!(
            (images(&list), codes(&list)),
            (vec!["m.example/a/web:1"], vec![code])
        );
    }
}

#[test]
fn pairs_and_searches_follow_the_policy() {
    let settings = [
        MIRROR,
        ("policy", "allowedRegistries: [b.example]"),
        ("image-extra", "[quay.io/a/agent:1]"),
    ];
    let case = policy(SHOP, &settings).with(&web());
    let query = ImageQuery {
        for_mirroring: true,
        with_pairs: true,
        repository: None,
    };
    let copies = fitout::images(&case.0, &query);
    let pair = |name| {
        (
            format!("quay.io/a/{name}:1"),
            format!("m.example/a/{name}:1"),
        )
    };
    assert_eq!(copies.pairs, ["agent", "web"].map(pair));
    assert_eq!(codes(&copies), ["image-not-rewritten"]);

    let query = ImageQuery {
        repository: Some("quay.io/a/web".into()),
        ..ImageQuery::default()
    };
    assert_eq!(
        images(&fitout::images(&case.0, &query)),
        ["m.example/a/web:1"]
    );
    // A dump that holds a policy is searched whole.
    let dump = plain(&policy_text("corp", &format!("mode: Audit, {SHOP}")))
        .file("dump.yaml", &deployment("other/web", &["quay.io/a/web:2"]));
    assert_eq!(
        images(&fitout::images(&dump.0, &query)),
        ["quay.io/a/web:2"]
    );
}

#[test]
fn manifests_beside_a_policy_are_not_dropped_in_silence() {
    let mut case = policy(SHOP, &[MIRROR])
        .file("web.yaml", &web())
        .file("api.yaml", &deployment("other/api", &["quay.io/a/api:1"]));
    let selected = list(&case);
    assert_eq!(images(&selected), ["m.example/a/web:1"]);
    assert_eq!(codes(&selected), ["image-list-incomplete"]);
    case.0.context.clear();
    let all = list(&case.options(json!({"plain": true})));
    assert_eq!(images(&all), ["quay.io/a/api:1", "quay.io/a/web:1"]);
}

#[test]
fn a_pod_that_too_many_policies_select_is_left_as_it_is() {
    let with_policies = |count: usize| {
        let spec = format!("mode: Enforce, configMap: corp-config, {SHOP}");
        let all = Vec::from_iter((0..count).map(|it| policy_text(&format!("p{it}"), &spec)));
        let settings = config_map("fitout-system/corp-config", &[MIRROR]);
        fitout::plan(&plain(&all.join("\n---\n")).with(&settings).with(&web()).0)
    };
    let most = with_policies(100);
    assert_eq!(most.diagnostics, []);
    let image = |plan: &fitout::OperandPlan| plan.images[0].to == "m.example/a/web:1";
    assert_eq!(most.operands.iter().filter(|it| image(it)).count(), 100);

    let more = with_policies(101);
    let said = Vec::from_iter(more.diagnostics.iter().map(|it| it.message.as_str()));
    assert_eq!(
        said,
        ["the pod is not fitted: more than 100 PodPolicies select it"]
    );
    assert!(more.operands.iter().all(|it| it.images.is_empty()));
}
