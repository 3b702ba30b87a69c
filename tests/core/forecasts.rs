//! What the API server would store, and what it would refuse. `tests/cluster/edits.test.js` asks a real one.

use crate::cli::fitout;
use crate::diff::{codes, good_diff};
use crate::support::*;
use fitout::{Cause, Diff, Hold};

/// `kind` has its API version first. `body` has `OLD|NEW` between `<` and `>` wherever the sides differ.
pub fn edit(kind: &str, body: &str) -> Diff {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    edit_all(&object(api_version, kind, "a/x", body))
}

pub fn edit_all(manifests: &str) -> Diff {
    good_diff(plain(&side(manifests, 0)), plain(&side(manifests, 1)))
}

pub fn side(text: &str, side: usize) -> String {
    let parts = text.split(['<', '>']).enumerate();
    parts
        .map(|(n, part)| {
            if n % 2 == 0 {
                part
            } else {
                part.split('|').nth(side).unwrap()
            }
        })
        .collect()
}

pub fn with_container(fields: &str) -> String {
    format!("spec: {{template: {{spec: {{containers: [{{name: c, {fields}}}]}}}}}}")
}

fn edited_lines(diff: &Diff) -> Vec<&str> {
    diff.changed[0]
        .diff
        .lines()
        .filter(|line| line.starts_with(['+', '-']))
        .collect()
}

#[test]
fn defaults_quantities_and_empty_fields_change_nothing() {
    let containers = [
        "image: 'a:1', resources: {requests: {cpu: <0.25|250m>, memory: <2048Mi|2Gi>}}",
        "image: 'a:1', <|imagePullPolicy: IfNotPresent, env: , resources: {}, tty: false, args: []>",
        "image: a, <imagePullPolicy: Always|>",
        "image: 'a:1', readinessProbe: {httpGet: {port: 80, <|scheme: HTTP>}, <timeoutSeconds: 0|timeoutSeconds: 1>}",
    ];
    let others = [
        (
            "apps/v1 Deployment",
            "<|  labels:\n  annotations: {}\n>spec: {<|replicas: 1, strategy: {}>}\n<status: {}|>",
        ),
        (
            "apps/v1 StatefulSet",
            "spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: <3Gi|3072Mi>}}}}]}",
        ),
        (
            "v1 Service",
            "spec: {ports: [{port: 80, <|targetPort: 80, protocol: TCP>}], <clusterIP: 10.0.0.7|>}",
        ),
        (
            "v1 Pod",
            "spec: {hostNetwork: true, containers: [{image: a, ports: [{containerPort: 53, <|hostPort: 53>}]}]}",
        ),
        (
            "v1 Secret",
            "immutable: true\n<data: {a: aGk=}|stringData: {a: hi}\ntype: Opaque>",
        ),
        ("example.com/v1 Widget", "<|  labels: {}>"),
    ];
    let containers = containers.map(with_container);
    for (kind, body) in containers
        .iter()
        .map(|body| ("apps/v1 Deployment", body.as_str()))
        .chain(others)
    {
        let diff = edit(kind, body);
        assert!(
            !diff.differs() && diff.restarts.is_empty() && diff.pending.is_empty(),
            "{body}: {diff:#?}"
        );
        assert_eq!(codes(&diff), NONE, "{body}");
    }
}

#[test]
fn what_only_resembles_a_default_is_a_change() {
    for fields in [
        "image: 'a:latest', <|imagePullPolicy: IfNotPresent>",
        "image: a, <|securityContext: {}>",
        "image: a, resources: {limits: {memory: <1G|1Gi>}}",
        "image: a, env: [{name: A, value: <'0.5'|500m>}]",
    ] {
        assert_eq!(
            edit("apps/v1 DaemonSet", &with_container(fields))
                .restarts
                .len(),
            1,
            "{fields}"
        );
    }
    for (kind, body) in [
        (
            "v1 Service",
            "spec: {ports: [{port: 80, <|targetPort: 8080>}]}",
        ),
        ("v1 ConfigMap", "data: {<|status: ''>}"),
        ("policy/v1 PodDisruptionBudget", "spec: {<|selector: {}>}"),
        ("example.com/v1 Deployment", "spec: {<|replicas: 1>}"),
        (
            "example.com/v1 Widget",
            "spec: {resources: {limits: {cpu: <0.5|500m>}}}",
        ),
        (
            "gateway.networking.k8s.io/v1 Gateway",
            "spec: {<|listeners: []>}",
        ),
    ] {
        assert!(edit(kind, body).differs(), "{kind} {body}");
    }
}

#[test]
fn the_lines_and_fields_of_a_change_leave_out_what_is_only_respelled() {
    let fields = "image: 'a:1', <|imagePullPolicy: IfNotPresent, >resources: {limits: {cpu: <1|1000m>, memory: <1Gi|2Gi>}}";
    let diff = edit("apps/v1 Deployment", &with_container(fields));
    assert_eq!(
        edited_lines(&diff),
        ["-            memory: 1Gi", "+            memory: 2Gi"]
    );
    assert_eq!(
        diff.restarts[0].fields,
        ["spec.containers.c.resources.limits.memory"]
    );
}

#[test]
fn another_notation_is_stored_and_restarts_only_a_stateful_set() {
    let body = with_container("image: a, resources: {limits: {memory: <1Mi|1048576>}}");
    for (kind, restarts) in [
        ("apps/v1 Deployment", 0),
        ("batch/v1 Job", 0),
        ("apps/v1 StatefulSet", 1),
    ] {
        let diff = edit(kind, &body);
        assert_eq!(
            (diff.changed.len(), diff.restarts.len(), codes(&diff)),
            (1, restarts, vec![]),
            "{kind}"
        );
    }
}

#[test]
fn a_refused_update_names_its_field() {
    let class = "storage.k8s.io/v1 StorageClass";
    let claim = "v1 PersistentVolumeClaim";
    let definition = "apiextensions.k8s.io/v1 CustomResourceDefinition";
    for (kind, body, field) in [
        (
            "apps/v1 StatefulSet",
            "spec: {<|podManagementPolicy: Parallel>}",
            Some("spec.podManagementPolicy"),
        ),
        (
            "apps/v1 StatefulSet",
            "spec: {<|revisionHistoryLimit: 1>}",
            None,
        ),
        (
            "apps/v1 Deployment",
            "spec: {<|strategy: {type: Recreate}>}",
            Some("spec.strategy.type"),
        ),
        (
            "batch/v1 Job",
            "spec: {<|completions: 3>}",
            Some("spec.completions"),
        ),
        (
            "batch/v1 Job",
            "spec: {completionMode: Indexed, completions: <2|3>, parallelism: <2|3>}",
            None,
        ),
        (
            "batch/v1 Job",
            "  annotations: {helm.sh/hook: pre-install}\nspec: {<|completions: 3>}",
            None,
        ),
        (
            "v1 Service",
            "spec: {<|clusterIP: None>}",
            Some("spec.clusterIP"),
        ),
        (
            "v1 Service",
            "spec: {<type: ExternalName|clusterIP: None>}",
            None,
        ),
        (
            "v1 Service",
            "spec: {clusterIP: 10.0.0.<7|8>}",
            Some("spec.clusterIP"),
        ),
        (
            "v1 Service",
            "spec: {ipFamilies: [<IPv4|IPv6>]}",
            Some("spec.ipFamilies"),
        ),
        ("v1 Service", "spec: {ipFamilies: [IPv4<|, IPv6>]}", None),
        ("v1 Secret", "<|type: kubernetes.io/tls>", Some("type")),
        ("v1 ConfigMap", "<immutable: true|>", Some("immutable")),
        (
            claim,
            "spec: {storageClassName: <a|b>}",
            Some("spec.storageClassName"),
        ),
        (
            claim,
            "spec: {resources: {requests: {storage: <1Gi|1G>}}}",
            Some("spec.resources.requests.storage"),
        ),
        (
            claim,
            "spec: {resources: {requests: {storage: <1G|1Gi>}}}",
            None,
        ),
        (class, "parameters: {type: <gp2|gp3>}", Some("parameters")),
        (
            "scheduling.k8s.io/v1 PriorityClass",
            "value: <1|2>",
            Some("value"),
        ),
        (
            "v1 Pod",
            "spec: {tolerations: [{key: <a|b>}]}",
            Some("spec.tolerations"),
        ),
        (
            "v1 Pod",
            "spec: {tolerations: [<|{key: b}, >{key: a, tolerationSeconds: <1|2>}]}",
            None,
        ),
        (
            "v1 Node",
            "spec: {providerID: <a|b>}",
            Some("spec.providerID"),
        ),
        ("v1 Node", "spec: {<|providerID: b>}", None),
        (
            "networking.k8s.io/v1 ServiceCIDR",
            "spec: {cidrs: [10.<0|1>.0.0/16]}",
            Some("spec.cidrs"),
        ),
        (
            definition,
            "spec: {versions: [{name: <v1beta1|v1>, storage: true}]}",
            Some("spec.versions"),
        ),
        (
            "example.com/v1 StorageClass",
            "parameters: {type: <gp2|gp3>}",
            None,
        ),
    ] {
        let diff = edit(kind, body);
        let refusals = diff
            .diagnostics
            .iter()
            .filter(|found| found.code.as_str() == "change-immutable");
        let fields: Vec<_> = refusals
            .filter_map(|found| found.message.split('`').nth(1))
            .collect();
        assert_eq!(
            (diff.changed.len(), fields),
            (1, Vec::from_iter(field)),
            "{kind} {body}"
        );
    }
}

#[test]
fn a_removal_that_the_server_undoes_is_a_warning() {
    for (kind, body, kept) in [
        (
            "apps/v1 Deployment",
            "spec: {template: {spec: {<serviceAccountName: admin|>}}}",
            "account `admin`",
        ),
        (
            "v1 Service",
            "spec: {<clusterIP: None|>}",
            "`clusterIP: None`",
        ),
        (
            "v1 Secret",
            "stringData: {a: b, <old: hunter2|>}",
            "the key `old`",
        ),
    ] {
        let diff = edit(kind, body);
        assert_eq!(
            (diff.differs(), codes(&diff)),
            (false, vec!["change-ignored"]),
            "{body}"
        );
        assert!(
            diff.diagnostics[0].message.contains(kept),
            "{}",
            diff.diagnostics[0].message
        );
    }
    let helped = edit(
        "apps/v1 Deployment",
        "spec: {template: {spec: {serviceAccountName: <admin|default>}}}",
    );
    assert_eq!((helped.restarts.len(), codes(&helped)), (1, vec![]));
}

#[test]
fn reloader_restarts_the_workloads_that_ask_for_it() {
    let (restart, waits) = (Some(None), Some(Some(Hold::SameTemplate)));
    for (annotations, of_config_map, used, want) in [
        ("DOMAIN/auto: 'true'", "", "conf", restart),
        ("DOMAIN/auto: 'true'", "", "other", None),
        ("DOMAIN/auto: 'false'", "", "conf", waits),
        (
            "DOMAIN/auto: 'true'",
            "DOMAIN/ignore: 'true'",
            "conf",
            waits,
        ),
        (
            "DOMAIN/auto: 'true', configmaps.exclude.DOMAIN/reload: 'a, conf'",
            "",
            "conf",
            waits,
        ),
        ("configmap.DOMAIN/auto: 'true'", "", "conf", restart),
        ("secret.DOMAIN/auto: 'true'", "", "conf", waits),
        ("configmap.DOMAIN/reload: 'a,co.*'", "", "other", restart),
        ("configmap.DOMAIN/reload: 'co,('", "", "conf", waits),
        (
            "DOMAIN/search: 'true'",
            "DOMAIN/match: 'true'",
            "conf",
            restart,
        ),
        ("DOMAIN/search: 'true'", "", "conf", waits),
    ] {
        let pod = format!("{{volumes: [{{name: v, configMap: {{name: {used}}}}}]}}");
        let body = format!("  annotations: {{{annotations}}}\nspec: {{template: {{spec: {pod}}}}}");
        let settings = format!("  annotations: {{{of_config_map}}}\ndata: {{a: <b|c>}}");
        let manifests = object("apps/v1", "Deployment", "a/d", &body)
            + &object("v1", "ConfigMap", "a/conf", &settings);
        let diff = edit_all(&manifests.replace("DOMAIN", "reloader.stakater.com"));
        let got = diff
            .restarts
            .iter()
            .map(|_| None)
            .chain(diff.pending.iter().map(|it| Some(it.hold)))
            .next();
        assert_eq!(got, want, "{annotations} {of_config_map} {used}");
        for restart in diff.restarts {
            assert_eq!(restart.causes, [Cause::Settings]);
            assert!(
                restart
                    .caveat
                    .unwrap()
                    .starts_with("Reloader restarts it for ConfigMap a/conf")
            );
        }
    }
}

#[test]
fn a_workload_that_moves_to_another_namespace_restarts() {
    let app = |image, namespace| {
        let database = object(
            "apps/v1",
            "StatefulSet",
            "one/db",
            "spec: {template: {}, volumeClaimTemplates: [{}]}",
        );
        let nightly = object("batch/v1", "CronJob", "one/nightly", "spec: {}");
        plain(&(deployment("one/web", &[image]) + &database + &nightly + &config_map("one/c", &[])))
            .namespace(namespace)
    };
    let diff = good_diff(app("a:1", "one"), app("a:2", "two"));
    let restarts: Vec<_> = diff
        .restarts
        .iter()
        .map(|it| (&*it.id, &*it.causes, it.caveat.as_deref().unwrap()))
        .collect();
    assert_eq!(
        restarts,
        [
            (
                "apps/Deployment/two/web",
                &[Cause::Image, Cause::Namespace][..],
                "it leaves `one` and starts anew"
            ),
            (
                "apps/StatefulSet/two/db",
                &[Cause::Namespace],
                "it leaves `one` and starts anew, without the data in its claims"
            ),
        ]
    );
    assert_eq!(
        Vec::from_iter(diff.pending.iter().map(|it| it.hold)),
        [Hold::NextRun]
    );
    assert_eq!(
        (diff.added.len(), diff.removed.len(), &*diff.images[0].to),
        (4, 4, "a:2")
    );
}

#[test]
fn the_summary_flag_leaves_out_the_lines_in_every_format() {
    for format in ["text", "markdown", "json"] {
        let run = |flag| {
            fitout(
                &format!(
                    "diff examples/llama-stack --to-release 2.26.0 --exit-code -o {format} {flag}"
                ),
                "",
            )
        };
        let (whole, summary) = (run(""), run("--summary"));
        assert!(
            whole.stdout.contains("@@") && !summary.stdout.contains("@@"),
            "{}",
            summary.stdout
        );
        assert!(summary.stdout.contains("team-a/chat") && summary.status == 3);
        assert_eq!(summary.stdout.contains("Changed\n"), format != "json");
    }
}

#[test]
fn the_password_of_a_url_never_shows() {
    for url in [
        "http://me:hunter<1|2>@proxy.example:3128",
        "postgres://:hunter<1|2>@db/app?x=a@b",
        "--a=https://me:hunter@hunter<1|2>@a.example,redis://you:hunter@b.example",
        "amqp://me:hunter/hunter<1|2>#@queue",
    ] {
        let body = with_container(&format!("image: a, args: ['{url}']"));
        let manifest = object("apps/v1", "Deployment", "d", &body);
        let diff = edit_all(&manifest);
        let shown = &diff.changed[0].diff;
        assert_eq!(
            [
                shown.matches(":*** (before)@").count(),
                shown.matches(":*** (after)@").count()
            ],
            [1, 1],
            "{shown}"
        );
        for diff in [
            diff,
            good_diff(plain(&config_map("c", &[])), plain(&side(&manifest, 1))),
        ] {
            assert!(
                !serde_json::to_string(&diff).unwrap().contains("hunter"),
                "{diff:#?}"
            );
        }
    }
    for url in [
        "oci://registry:5000/app@sha256",
        "ssh://git@host:22/a",
        "http://[::1]:80/a@b",
    ] {
        let diff = edit("v1 ConfigMap", &format!("data: {{a: '{url}<1|2>'}}"));
        assert!(
            edited_lines(&diff).iter().all(|line| line.contains(url)),
            "{url}"
        );
    }
}
