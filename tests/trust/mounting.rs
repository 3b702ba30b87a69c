//! The bundle in plain manifests.

use crate::pki::{CA, Pki, ROOT, Spec, copies};
use crate::{NOW, codes, documents, inspect};
use fitout::{File, Request, plan, render};
use serde_json::json;

const PATH: &str = "/etc/ssl/certs/ca-bundle";
const FILE: &str = "/etc/ssl/certs/ca-bundle/ca-bundle.crt";

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      containers:
        - name: web # the only one
          image: registry.example/web:1
";

fn request(manifests: &str, pem: &str) -> Request {
    let mut request = Request::new(vec![File::new("app.yaml", manifests)]);
    request.options.ca_bundle = vec![File::new("ca.pem", pem)];
    request.options.private_only = true;
    request.options.trust_clients = vec!["openssl".into()];
    request.now = Some(NOW.into());
    request
}

fn with_clients(mut request: Request, clients: &str) -> Request {
    request.options.trust_clients = clients.split(' ').map(String::from).collect();
    request
}

#[test]
fn the_config_map_comes_first_and_the_workload_mounts_it() {
    let a = Pki::new().root("a");
    let hash = inspect(&a).bundle.unwrap().sha256;
    let rendered = render(&request(WEB, &a));
    assert_eq!(rendered.diagnostics, []);
    let [config_map, web] = &documents(&rendered.yaml)[..] else {
        panic!("{}", rendered.yaml)
    };
    let metadata = json!({"name": "web-ca-bundle", "namespace": "shop", "annotations": {"fitout.dev/ca-bundle": hash}});
    assert_eq!(
        config_map,
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca-bundle.crt": a}})
    );
    assert_eq!(
        web["spec"]["template"],
        json!({
            "metadata": {"annotations": {"fitout.dev/ca-bundle": hash}},
            "spec": {
                "containers": [{
                    "name": "web",
                    "image": "registry.example/web:1",
                    "volumeMounts": [{"name": "fitout-ca-bundle", "mountPath": PATH, "readOnly": true}],
                    "env": [{"name": "SSL_CERT_FILE", "value": FILE}],
                }],
                "volumes": [{"name": "fitout-ca-bundle", "configMap": {"name": "web-ca-bundle"}}],
            },
        })
    );
    assert!(
        rendered.yaml.contains(WEB),
        "what was written stays as it was"
    );

    let summary = plan(&request(WEB, &a)).operands.remove(0).bundle.unwrap();
    assert_eq!(
        summary.config_map.as_deref(),
        Some("/ConfigMap/shop/web-ca-bundle")
    );
    assert_eq!(
        (summary.workloads, summary.variables),
        (
            vec!["apps/Deployment/shop/web".into()],
            vec!["SSL_CERT_FILE".into()]
        )
    );
}

#[test]
fn every_kind_of_workload_and_every_namespace_gets_it() {
    let pod = "{initContainers: [{name: i, image: r.example/i:1}], containers: [{name: c, image: r.example/c:1, env: null}]}";
    let manifests = [
        format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: p, namespace: one}}\nspec: {pod}\n"),
        format!(
            "apiVersion: batch/v1\nkind: CronJob\nmetadata: {{name: c, namespace: two}}\nspec: {{jobTemplate: {{spec: {{template: {{spec: {pod}}}}}}}}}\n"
        ),
        format!(
            "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: s, namespace: one}}\nspec: {{template: {{spec: {pod}}}}}\n"
        ),
    ];
    let objects =
        documents(&render(&request(&manifests.join("---\n"), &Pki::new().root("a"))).yaml);
    let names: Vec<_> = objects
        .iter()
        .map(|it| format!("{}/{}", it["kind"], it["metadata"]["namespace"]).replace('"', ""))
        .collect();
    assert_eq!(
        names,
        [
            "ConfigMap/one",
            "Pod/one",
            "ConfigMap/two",
            "CronJob/two",
            "StatefulSet/one"
        ]
    );
    for template in [
        &objects[1],
        &objects[3]["spec"]["jobTemplate"]["spec"]["template"],
        &objects[4]["spec"]["template"],
    ] {
        assert!(template["metadata"]["annotations"]["fitout.dev/ca-bundle"].is_string());
        for list in ["initContainers", "containers"] {
            assert_eq!(template["spec"][list].as_array().unwrap().len(), 1);
            assert_eq!(
                template["spec"][list][0]["volumeMounts"][0]["mountPath"],
                PATH
            );
            assert_eq!(template["spec"][list][0]["env"][0]["value"], FILE);
        }
    }
}

#[test]
fn only_the_set_of_certificates_decides_the_output() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let first = render(&with_clients(
        request(WEB, &format!("{a}{b}")),
        "java python node",
    ))
    .yaml;
    let mut other = with_clients(
        request(WEB, &format!("# ours\n{b}")),
        "node openssl python java",
    );
    other.options.optional_ca_bundle = vec![File::new("more.pem", format!("{b}{a}{b}"))];
    other.now = Some("2040-01-01T00:00:00Z".into());
    assert_eq!(render(&other).yaml, first);
    assert!(first.contains("truststore.p12: "));
}

#[test]
fn rendering_the_output_again_changes_only_what_the_bundle_changes() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let once =
        |manifests: &str, pem: &str| render(&with_clients(request(manifests, pem), "openssl java"));
    let first = once(WEB, &a).yaml;
    let again = once(&first, &a);
    assert_eq!((&again.yaml, again.diagnostics), (&first, vec![]));
    let fresh = documents(&once(WEB, &b).yaml);
    assert_eq!(documents(&once(&first, &b).yaml), fresh);
    assert_eq!(
        documents(&render(&request(&first, &b)).yaml),
        fresh,
        "Java's variable still needs its truststore"
    );
}

#[test]
fn a_variable_that_is_there_is_kept_and_reported() {
    let a = Pki::new().root("a");
    let settings = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: s, namespace: shop}\ndata: {CERT_FILE: /own}\n";
    let [ours, grpc] = ["REQUESTS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"]
        .map(|name| json!({"name": name, "value": FILE}));
    for (own, want) in [
        (
            "env: [{name: SSL_CERT_FILE, value: /own}]",
            json!([{"name": "SSL_CERT_FILE", "value": "/own"}, ours, grpc]),
        ),
        (
            "envFrom: [{prefix: SSL_, configMapRef: {name: s}}]",
            json!([ours, grpc]),
        ),
    ] {
        let rendered = render(&with_clients(
            request(&format!("{WEB}          {own}\n{settings}"), &a),
            "python",
        ));
        assert_eq!(
            codes(&rendered.diagnostics),
            ["warning ca-variable-conflict"]
        );
        assert_eq!(rendered.diagnostics[0].at.line, Some(12));
        assert_eq!(
            documents(&rendered.yaml)[1]["spec"]["template"]["spec"]["containers"][0]["env"],
            want
        );
    }
}

#[test]
fn a_mount_or_volume_that_is_there_is_kept_and_reported() {
    let a = Pki::new().root("a");
    for own in [
        format!("          volumeMounts: [{{name: own, mountPath: {PATH}}}]\n"),
        format!("          volumeMounts: [{{name: own, mountPath: {PATH}/}}]\n"),
        format!("          volumeMounts: [{{name: own, mountPath: {FILE}, subPath: ca}}]\n"),
        "      volumes: [{name: fitout-ca-bundle, emptyDir: {}}]\n".to_owned(),
    ] {
        let manifests = format!("{WEB}{own}");
        let rendered = render(&request(&manifests, &a));
        assert_eq!(
            codes(&rendered.diagnostics),
            ["warning ca-mount-conflict"],
            "{own}"
        );
        assert_eq!(documents(&rendered.yaml)[0], documents(&manifests)[0]);
    }
    let beside = format!("{WEB}          volumeMounts: [{{name: own, mountPath: {PATH}.crt}}]\n");
    assert_eq!(render(&request(&beside, &a)).diagnostics, []);
}

#[test]
fn what_cannot_take_the_bundle_is_reported() {
    let a = Pki::new().root("a");
    let config_map = |name| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: shop}}\n")
    };
    for (manifests, want) in [
        (
            format!(
                "{WEB}---\n{}---\n{}",
                config_map("web-ca-bundle"),
                config_map("web-fitout-ca-bundle")
            ),
            "error ca-config-map-taken",
        ),
        (
            format!("{WEB}          env: {{A: b}}\n"),
            "error object-invalid",
        ),
        (config_map("other"), "warning ca-not-mounted"),
    ] {
        assert_eq!(codes(&render(&request(&manifests, &a)).diagnostics), [want]);
    }
    let misspelt = render(&with_clients(request(WEB, &a), "pyhton")).diagnostics;
    assert_eq!(
        (codes(&misspelt), misspelt[0].help.as_deref()),
        (
            vec!["error ca-client-unknown".into()],
            Some("did you mean `python`?")
        )
    );
}

#[test]
fn a_config_map_that_is_too_large_for_apply_or_for_the_server_is_reported() {
    let large = Pki::new().issue(
        "large",
        Spec {
            extensions: &format!("{CA}\nnsComment={}", "x".repeat(1500)),
            ..ROOT
        },
    );
    for (kibibytes, clients, want) in [
        (200, "openssl", None),
        (200, "java", None),
        (250, "openssl", Some("warning ca-bundle-large")),
        (1020, "openssl", Some("warning ca-bundle-large")),
        (1030, "openssl", Some("error ca-bundle-too-large")),
    ] {
        let pem = copies(&large, (kibibytes * 1024 / large.len()) as u16);
        let rendered = render(&with_clients(request(WEB, &pem), clients));
        assert_eq!(
            codes(&rendered.diagnostics),
            Vec::from_iter(want),
            "{kibibytes} KiB for {clients}"
        );
    }
}

#[test]
fn a_roll_that_a_volume_would_stall_is_a_warning() {
    let a = Pki::new().root("a");
    for (mode, setting, stalls) in [
        ("ReadWriteOnce", "", true),
        ("ReadWriteOncePod", "replicas: 1", true),
        ("ReadWriteOnce", "strategy: {type: Recreate}", false),
        (
            "ReadWriteOnce",
            "strategy: {rollingUpdate: {maxUnavailable: 1}}",
            false,
        ),
        (
            "ReadWriteOnce",
            "strategy: {rollingUpdate: {maxUnavailable: 100%}}",
            false,
        ),
        (
            "ReadWriteOnce",
            "strategy: {rollingUpdate: {maxSurge: 0}}",
            false,
        ),
        ("ReadWriteMany", "", false),
    ] {
        let manifests = format!(
            "{WEB}      volumes: [{{name: data, persistentVolumeClaim: {{claimName: data}}}}]\n  {setting}\n---\n\
             apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: data, namespace: shop}}\nspec: {{accessModes: [{mode}]}}\n"
        );
        let want = Vec::from_iter(stalls.then_some("warning ca-roll-stalls"));
        assert_eq!(
            codes(&render(&request(&manifests, &a)).diagnostics),
            want,
            "{mode} {setting}"
        );
    }
}
