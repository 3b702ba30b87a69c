//! Which workloads roll by themselves.

use crate::diff::{codes, good_diff};
use crate::forecasts::{edit, with_container};
use crate::support::*;
use fitout::{Cause, Diff, Hold};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use std::collections::BTreeSet;

/// `apiVersion` and kind, the rest of the object, and what holds a change back.
const WORKLOADS: [(&str, &str, Option<Hold>); 18] = [
    ("apps/v1 Deployment", "spec: {template: POD}", None),
    (
        "apps/v1 Deployment",
        "spec: {paused: false, strategy: {type: Recreate}, template: POD}",
        None,
    ),
    (
        "apps/v1 Deployment",
        "spec: {paused: yes, template: POD}",
        Some(Hold::Paused),
    ),
    (
        "apps/v1 Deployment",
        "  annotations: {release.openshift.io/create-only: 'true'}\nspec: {template: POD}",
        Some(Hold::CreateOnly),
    ),
    ("apps/v1 StatefulSet", "spec: {template: POD}", None),
    (
        "apps/v1 StatefulSet",
        "spec: {updateStrategy: {type: OnDelete}, template: POD}",
        Some(Hold::OnDelete),
    ),
    (
        "apps/v1 StatefulSet",
        "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}, template: POD}",
        None,
    ),
    (
        "apps/v1 StatefulSet",
        "spec: {updateStrategy: {rollingUpdate: {partition: 1}}, template: POD}",
        Some(Hold::Partition),
    ),
    ("apps/v1 DaemonSet", "spec: {template: POD}", None),
    (
        "apps/v1 DaemonSet",
        "spec: {updateStrategy: {type: OnDelete}, template: POD}",
        Some(Hold::OnDelete),
    ),
    (
        "apps/v1 ReplicaSet",
        "spec: {template: POD}",
        Some(Hold::OnDelete),
    ),
    (
        "v1 ReplicationController",
        "spec: {template: POD}",
        Some(Hold::OnDelete),
    ),
    (
        "batch/v1 Job",
        "spec: {template: POD}",
        Some(Hold::Immutable),
    ),
    (
        "batch/v1 Job",
        "  annotations: {helm.sh/hook: pre-upgrade}\nspec: {template: POD}",
        Some(Hold::NextRun),
    ),
    (
        "batch/v1 CronJob",
        "spec: {jobTemplate: {spec: {template: POD}}}",
        Some(Hold::NextRun),
    ),
    (
        "apps.openshift.io/v1 DeploymentConfig",
        "spec: {template: POD}",
        None,
    ),
    (
        "apps.openshift.io/v1 DeploymentConfig",
        "spec: {triggers: [], template: POD}",
        Some(Hold::NoTrigger),
    ),
    (
        "argoproj.io/v1alpha1 Rollout",
        "spec: {template: POD}",
        Some(Hold::UnknownKind),
    ),
];

/// Pod templates. Those with one number are the same to the API server.
const PODS: [(u8, &str); 11] = [
    (0, "{spec: {containers: [{name: c, image: 'a:1'}]}}"),
    (
        0,
        "{metadata: {creationTimestamp: null, labels: {}}, spec: {containers: [{image: \"a:1\", name: c}]}}",
    ),
    (
        0,
        "{spec: {volumes: [], containers: [{name: c, image: 'a:1', resources: {}, env: null}]}}",
    ),
    (1, "{spec: {containers: [{name: c, image: 'a:2'}]}}"),
    (
        2,
        "{metadata: {annotations: {a: b}}, spec: {containers: [{name: c, image: 'a:1'}]}}",
    ),
    (
        3,
        "{spec: {containers: [{name: c, image: 'a:1', env: [{name: A}, {name: B}]}]}}",
    ),
    (
        4,
        "{spec: {containers: [{name: c, image: 'a:1', env: [{name: B}, {name: A}]}]}}",
    ),
    (
        5,
        "{spec: {containers: [{name: c, image: 'a:1', env: [{name: B}, {name: A}, {name: A}]}]}}",
    ),
    (
        6,
        "{spec: {containers: [{name: c, image: 'a:1', args: [a]}]}}",
    ),
    (
        7,
        "{spec: {containers: [{name: c, image: 'a:1', securityContext: {}}]}}",
    ),
    (
        8,
        "{spec: {containers: [{name: c, image: 'a:1'}, {name: d, image: 'a:1'}]}}",
    ),
];

fn workload(kind: &str, name: &str, body: &str, pod: &str) -> String {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    object(api_version, kind, name, &body.replace("POD", pod))
}

#[test]
fn a_workload_restarts_or_says_what_holds_it() {
    for (kind, body, hold) in WORKLOADS {
        let [old, new] = [PODS[0].1, PODS[3].1].map(|pod| plain(&workload(kind, "w", body, pod)));
        let diff = good_diff(old, new);
        let pending: Vec<_> = diff
            .pending
            .iter()
            .map(|it| (it.hold, it.causes.clone()))
            .collect();
        assert_eq!(
            pending,
            Vec::from_iter(hold.map(|hold| (hold, vec![Cause::Image]))),
            "{kind} {body}"
        );
        assert_eq!(
            diff.restarts.len(),
            usize::from(hold.is_none()),
            "{kind} {body}"
        );
        assert_eq!(
            codes(&diff).contains(&"change-immutable"),
            hold == Some(Hold::Immutable),
            "{kind} {body}"
        );
    }
}

#[test]
fn a_bare_pod_restarts_only_for_an_image() {
    let pod = |label: &str, rest: &str| {
        plain(&object(
            "v1",
            "Pod",
            "p",
            &format!("  labels: {{a: {label}}}\nspec: {{containers: [{{name: c, {rest}}}]}}"),
        ))
    };
    let after = |label, rest| {
        let diff = good_diff(pod("a", "image: 'a:1'"), pod(label, rest));
        (diff.restarts.len(), diff.pending.first().map(|it| it.hold))
    };
    assert_eq!(after("a", "image: 'a:2'"), (1, None));
    assert_eq!(after("b", "image: 'a:1'"), (0, None));
    assert_eq!(
        after("a", "image: 'a:2', args: [a]"),
        (0, Some(Hold::Immutable))
    );
}

#[test]
fn each_cause_is_named_and_other_fields_by_their_path() {
    let app = |n: u8, memory: &str| {
        let container = format!(
            "{{name: c, image: 'a:1', env: [{{name: RELATED_IMAGE_B, value: 'b:{n}'}}], resources: {{limits: {{memory: {memory}}}}}}}"
        );
        plain(&workload(
            "apps/v1 Deployment",
            "d",
            "spec: {template: POD}",
            &format!("{{spec: {{containers: [{container}]}}}}"),
        ))
    };
    let restart = good_diff(app(1, "1Gi"), app(2, "2Gi")).restarts.remove(0);
    assert_eq!(restart.causes, [Cause::Image, Cause::Template]);
    assert_eq!(
        restart.fields,
        ["spec.containers.c.resources.limits.memory"]
    );
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn restarts_are_the_workloads_that_roll_by_themselves_and_whose_template_differs(
        cases in prop::collection::vec(
            (select(WORKLOADS.to_vec()), [select(PODS.to_vec()), select(PODS.to_vec())], [prop::bool::weighted(0.9), prop::bool::weighted(0.9)], any::<bool>()),
            1..12,
        ),
    ) {
        let side = |side: usize| {
            let present = cases.iter().enumerate().filter(|(_, (_, _, exists, _))| exists[side]);
            let manifests = present.map(|(n, ((kind, body, _), pods, _, is_relabelled))| {
                let label = if *is_relabelled { side } else { 0 };
                workload(kind, &format!("w{n}"), &format!("  labels: {{side: s{label}}}\n{body}"), pods[side].1)
            });
            plain(&manifests.collect::<String>())
        };
        let expected = |rolls: bool| -> BTreeSet<String> {
            let differing = cases.iter().enumerate().filter(|(_, (_, pods, exists, _))| *exists == [true; 2] && pods[0].0 != pods[1].0);
            differing.filter(|(_, ((_, _, hold), ..))| hold.is_none() == rolls).map(|(n, _)| format!("w{n}")).collect()
        };
        let name = |id: &String| id.rsplit('/').next().unwrap().to_owned();
        let diff = good_diff(side(0), side(1));
        prop_assert_eq!(diff.restarts.iter().map(|it| name(&it.id)).collect::<BTreeSet<_>>(), expected(true));
        prop_assert_eq!(diff.pending.iter().map(|it| name(&it.id)).collect::<BTreeSet<_>>(), expected(false));
    }
}

fn causes_of(diff: &Diff) -> &[Cause] {
    &diff.restarts[0].causes
}

fn image_changes(diff: &Diff) -> Vec<String> {
    diff.images
        .iter()
        .map(|change| format!("{} {}", change.from, change.to).replace("quay.io/x/", ""))
        .collect()
}

#[test]
fn proxy_variables_and_pull_secrets_have_causes_of_their_own() {
    let env = "env: [{name: A}, <|{name: HTTPS_PROXY, value: 'http://p:1'}, >{name: no_proxy, value: <a|b>}]";
    assert_eq!(
        causes_of(&edit(
            "apps/v1 Deployment",
            &with_container(&format!("image: a, {env}"))
        )),
        [Cause::Proxy]
    );
    let secrets = edit(
        "apps/v1 Deployment",
        "spec: {template: {spec: {<|imagePullSecrets: [{name: s}]>}}}",
    );
    assert_eq!(causes_of(&secrets), [Cause::PullSecrets]);
}

#[test]
fn an_image_in_an_argument_or_a_variable_is_paired_with_the_one_that_it_replaces() {
    let (image, both) = (&[Cause::Image][..], &[Cause::Image, Cause::Template][..]);
    for (fields, causes, changes) in [
        (
            "args: [-v, '--helper=quay.io/x/h:<1|2>']",
            image,
            &["h:1 h:2"][..],
        ),
        (
            "args: [<|-v, >'--helper=quay.io/x/h:<1|2>']",
            both,
            &["h:1 h:2"],
        ),
        (
            "args: [<|'--new=quay.io/x/n:1', >'--helper=quay.io/x/h:1']",
            &[Cause::Template],
            &[],
        ),
        (
            "args: [<|'--new=quay.io/x/n:1', >'--helper=quay.io/x/h:<1|2>']",
            both,
            &["h:1 h:2"],
        ),
        (
            "args: ['--helper=quay.io/x/<h|other>:1']",
            image,
            &["h:1 other:1"],
        ),
        (
            r#"env: [{name: ALL, value: "1=quay.io/x/k:1\nquay.io/x/k:2<|-fix>"}]"#,
            image,
            &["k:2 k:2-fix"],
        ),
        (
            r#"env: [{name: ALL, value: "<|0=quay.io/x/k:0\n>1=quay.io/x/k:1\n2=quay.io/x/k:2<|-fix>"}]"#,
            both,
            &["k:2 k:2-fix"],
        ),
    ] {
        let diff = edit(
            "apps/v1 Deployment",
            &with_container(&format!("image: a, {fields}")),
        );
        assert_eq!(causes_of(&diff), causes, "{fields}");
        assert_eq!(image_changes(&diff), changes, "{fields}");
    }
}

#[test]
fn an_operator_may_restart_pods_for_an_image_in_a_custom_resource_or_a_config_map() {
    for (kind, body, path) in [
        (
            "example.com/v1 Cache",
            "spec: {image: 'quay.io/x/c:<1|2>'}",
            Some("spec.image"),
        ),
        (
            "example.com/v1 Cache",
            "spec: {<|image: 'quay.io/x/c:2'>}",
            None,
        ),
        (
            "v1 ConfigMap",
            "data: {helper: 'quay.io/x/c:<1|2>'}",
            Some("data.helper"),
        ),
    ] {
        let diff = edit(kind, body);
        let pending: Vec<_> = diff
            .pending
            .iter()
            .map(|it| (it.hold, &*it.causes))
            .collect();
        assert_eq!(
            pending,
            [(Hold::UnknownKind, &[Cause::Image][..])],
            "{body}"
        );
        assert_eq!(diff.images.first().map(|change| &*change.path), path);
    }
    assert_eq!(
        edit(
            "example.com/v1 Cache",
            "spec: {image: 'quay.io/x/c:1', size: <1|2>}"
        )
        .pending,
        []
    );
}
