//! What a workload sets itself keeps working.

use crate::kubelet::{environment, secret};
use crate::manifests::{Output, causes, object, plain, variables, web, with_ca};
use crate::pki::Pki;
use fitout::{Cause, File, Request};
use serde_json::{Value, json};

const URL: &str = "http://proxy.corp.example:3128";
const FILE: &str = "/etc/ssl/certs/ca-bundle/ca-bundle.crt";

fn fitted(objects: &[Value], ca: &str) -> Request {
    let mut request = with_ca(plain(objects), ca);
    request.options.proxy = Some(URL.into());
    request
}

fn with_unseen_source() -> Value {
    web(
        json!({"envFrom": [{"secretRef": {"name": "own"}}]}),
        json!({}),
    )
}

#[test]
fn a_source_that_fitout_cannot_read_is_kept_or_extended() {
    let ca = Pki::new().root("a");
    let output = Output::of(&fitted(&[with_unseen_source()], &ca));
    assert_eq!(output.codes, [""; 0]);
    let own = [
        ("NO_PROXY", "billing.example"),
        (
            "JAVA_TOOL_OPTIONS",
            "-Xmx1g -Djavax.net.ssl.trustStore=/own.jks",
        ),
        ("SSL_CERT_FILE", "/own.pem"),
        ("HTTPS_PROXY", "http://own:1"),
    ];
    let found = environment(&output, "web", &[secret("own", &own)]);
    for name in ["NO_PROXY", "no_proxy"] {
        assert!(
            ["billing.example", ".svc"]
                .iter()
                .all(|it| found[name].split(',').any(|entry| entry == *it))
        );
    }
    assert!(!found["no_proxy"].contains("::/"), "httpx would not start");
    let java = &found["JAVA_TOOL_OPTIONS"];
    assert!(
        java.ends_with(own[1].1) && java.contains("truststore.p12") && java.contains("proxyHost"),
        "{java}"
    );
    let values = [
        "SSL_CERT_FILE",
        "HTTPS_PROXY",
        "REQUESTS_CA_BUNDLE",
        "http_proxy",
    ]
    .map(|name| &found[name]);
    assert_eq!(values, ["/own.pem", "http://own:1", FILE, URL]);

    let found = environment(&output, "web", &[secret("own", &[])]);
    assert!(
        found.values().all(|value| !value.contains("$(")),
        "{found:?}"
    );
    let without = environment(
        &Output::of(&fitted(&[web(json!({}), json!({}))], &ca)),
        "web",
        &[],
    );
    assert!(found.keys().eq(without.keys()));
}

#[test]
fn grpc_gets_the_whole_list_whatever_the_container_brings() {
    let ca = Pki::new().root("a");
    let mut other_clients = with_unseen_source();
    other_clients["metadata"]["annotations"] = json!({"fitout.dev/trust-clients": "go"});
    let empty = web(
        json!({"env": variables(&[("no_grpc_proxy", "")])}),
        json!({}),
    );
    let own = [("no_grpc_proxy", "own.example")];
    for (workload, own, start) in [
        (with_unseen_source(), &own[..], "own.example,"),
        (with_unseen_source(), &[], "localhost,"),
        (other_clients, &[], "localhost,"),
        (empty, &[], ""),
    ] {
        let found = environment(
            &Output::of(&fitted(&[workload], &ca)),
            "web",
            &[secret("own", own)],
        );
        assert_eq!(found["no_grpc_proxy"], [start, &found["NO_PROXY"]].concat());
    }

    let reference = json!({"name": "own", "key": "list", "optional": true});
    let env = json!([{"name": "NO_PROXY", "valueFrom": {"secretKeyRef": reference}}]);
    let output = Output::of(&fitted(&[web(json!({"env": env}), json!({}))], &ca));
    let found = environment(&output, "web", &[secret("own", &[("list", "own.example")])]);
    assert!(found["no_grpc_proxy"].contains(",.svc,"));
}

#[test]
fn a_source_in_the_context_is_read_and_its_options_come_first() {
    let settings = object(
        "v1",
        "ConfigMap",
        "own",
        "data",
        json!({"JAVA_TOOL_OPTIONS": "-Xmx1g", "NO_PROXY": "own.example"}),
    );
    let source = web(
        json!({"envFrom": [{"configMapRef": {"name": "own"}}]}),
        json!({}),
    );
    let mut request = fitted(&[source], &Pki::new().root("a"));
    request
        .context
        .push(File::new("own.json", settings.to_string()));
    let found = environment(&Output::of(&request), "web", &[settings]);
    assert!(found["JAVA_TOOL_OPTIONS"].starts_with("-Xmx1g -Dhttp.proxyHost"));
    assert!(
        found["JAVA_TOOL_OPTIONS"].contains("|*.own.example")
            && found["NO_PROXY"].starts_with("own.example,")
    );
}

#[test]
fn a_variable_from_a_key_is_extended() {
    let from_key =
        |name| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": "own", "key": name}}});
    let env = json!([{"name": "no_proxy", "value": "a.example"}, from_key("NO_PROXY"), from_key("JAVA_TOOL_OPTIONS")]);
    let output = Output::of(&fitted(
        &[web(json!({"env": env}), json!({}))],
        &Pki::new().root("a"),
    ));
    let own = secret(
        "own",
        &[("NO_PROXY", "b.example"), ("JAVA_TOOL_OPTIONS", "-Xmx1g")],
    );
    let found = environment(&output, "web", &[own]);
    assert!(found["no_proxy"].starts_with("a.example,b.example,localhost"));
    assert!(found["NO_PROXY"].starts_with("b.example,a.example,localhost"));
    assert!(found["JAVA_TOOL_OPTIONS"].ends_with(" -Xmx1g"));
    assert_eq!(output.codes, [""; 0]);
}

#[test]
fn a_list_that_refers_to_the_other_gets_no_ipv6_range_and_no_stray_reference() {
    for [first, second] in [["NO_PROXY", "no_proxy"], ["no_proxy", "NO_PROXY"]] {
        let env = variables(&[(first, "own.example"), (second, &format!("$({first})"))]);
        let found = environment(
            &Output::of(&fitted(
                &[web(json!({"env": env}), json!({}))],
                &Pki::new().root("a"),
            )),
            "web",
            &[],
        );
        assert!(!found["no_proxy"].contains("::/"));
        assert!(
            [first, second]
                .iter()
                .all(|it| found[*it].starts_with("own.example,") && !found[*it].contains('$'))
        );
    }
}

#[test]
fn an_empty_value_counts_as_none() {
    let (ca, names) = (
        Pki::new().root("a"),
        [
            "HTTP_PROXY",
            "https_proxy",
            "NO_PROXY",
            "SSL_CERT_FILE",
            "NODE_USE_ENV_PROXY",
        ],
    );
    let empty = names.map(|name| (name, ""));
    let want = environment(
        &Output::of(&fitted(&[web(json!({}), json!({}))], &ca)),
        "web",
        &[],
    );
    let unset = json!({"env": names.map(|name| json!({"name": name}))});
    let imported = json!({"envFrom": [{"secretRef": {"name": "s"}}]});
    for container in [json!({"env": variables(&empty)}), unset, imported] {
        let output = Output::of(&fitted(
            &[web(container, json!({})), secret("s", &empty)],
            &ca,
        ));
        assert_eq!(output.codes, [""; 0]);
        let found = environment(&output, "web", &[]);
        assert_eq!(
            names.map(|name| &found[name]),
            names.map(|name| &want[name])
        );
    }
}

#[test]
fn no_variable_is_set_that_would_outrank_the_containers_own() {
    let ca = Pki::new().root("a");
    for (own, left_out) in [
        ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
        ("SSL_CERT_FILE", "CURL_CA_BUNDLE"),
    ] {
        let output = Output::of(&fitted(
            &[web(
                json!({"env": variables(&[(own, "/own.pem")])}),
                json!({}),
            )],
            &ca,
        ));
        assert_eq!(
            [own, left_out].map(|name| output.variable("web", name)),
            [Some("/own.pem"), None]
        );
    }
    let java = json!({"args": ["-Dhttps.proxyHost=own", "-jar", "app.jar"]});
    let output = Output::of(&fitted(&[web(java, json!({}))], &ca));
    assert!(
        !output
            .variable("web", "JAVA_TOOL_OPTIONS")
            .unwrap()
            .contains("roxy")
    );
}

#[test]
fn a_pod_that_may_call_the_api_server_gets_the_variables_of_requests_only_with_the_clusters_ca() {
    let pki = Pki::new();
    let (ca, cluster_ca) = (pki.root("a"), pki.root("cluster"));
    let account = object("v1", "ServiceAccount", "app", "secrets", json!([]));
    let binding = object(
        "rbac.authorization.k8s.io/v1",
        "RoleBinding",
        "b",
        "subjects",
        json!([{"kind": "ServiceAccount", "name": "app"}]),
    );
    let runs_as = |more: bool| {
        web(
            json!({}),
            json!({"serviceAccountName": "app", "automountServiceAccountToken": more}),
        )
    };
    for (objects, may_call) in [
        (vec![runs_as(true), account.clone(), binding.clone()], true),
        (vec![runs_as(true)], true),
        (vec![runs_as(true), account.clone()], false),
        (vec![runs_as(false), account, binding], false),
        (vec![web(json!({}), json!({}))], false),
    ] {
        let mut request = with_ca(plain(&objects), &ca);
        let output = Output::of(&request);
        let set = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"]
            .map(|it| output.variable("web", it).is_some());
        assert_eq!(set, [!may_call, !may_call, true]);
        assert_eq!(
            output.codes,
            Vec::from_iter(may_call.then_some("warning ca-cluster-unknown"))
        );

        let given = object(
            "v1",
            "ConfigMap",
            "kube-root-ca.crt",
            "data",
            json!({"ca.crt": cluster_ca}),
        );
        request
            .context
            .push(File::new("cluster.json", given.to_string()));
        let output = Output::of(&request);
        assert_eq!(
            (
                output.variable("web", "REQUESTS_CA_BUNDLE"),
                output.codes.len()
            ),
            (Some(FILE), 0)
        );
        let bundle = output.get("web-ca-bundle")["data"]["ca-bundle.crt"]
            .as_str()
            .unwrap();
        assert_eq!(bundle.contains(&cluster_ca), may_call);
    }
}

#[test]
fn a_change_behind_a_source_replaces_the_pods_and_the_diff_names_its_cause() {
    let (ca, source) = (Pki::new().root("a"), [with_unseen_source()]);
    let proxied = |url: &str| {
        let mut request = plain(&source);
        (request.options.proxy, request.options.trust_clients) =
            (Some(url.into()), vec!["go".into()]);
        request
    };
    assert_eq!(
        causes(proxied(URL), proxied("http://other.example")),
        [Cause::Proxy]
    );
    assert_eq!(causes(plain(&source), proxied(URL)), [Cause::Proxy]);
    assert_eq!(
        causes(plain(&source), with_ca(plain(&source), &ca)),
        [Cause::CaBundle]
    );
    assert_eq!(
        causes(plain(&source), fitted(&source, &ca)),
        [Cause::CaBundle, Cause::Proxy]
    );
}

#[test]
fn opting_out_removes_the_sources_of_an_earlier_render() {
    let (ca, source) = (Pki::new().root("a"), with_unseen_source());
    let mut again = with_ca(
        plain(&Output::of(&with_ca(plain(std::slice::from_ref(&source)), &ca)).objects),
        &ca,
    );
    again.options.trust_skip = vec!["Deployment/web".into()];
    let output = Output::of(&again);
    assert_eq!(output.get("web"), &source);
    assert!(
        output
            .config_maps()
            .iter()
            .all(|name| name.ends_with("-ca-bundle"))
    );
}
