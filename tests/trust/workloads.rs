//! Workloads that need more than the usual mount, or none.

use crate::manifests::{Output, annotated, causes, object, plain, variables, web, with_ca};
use crate::pki::Pki;
use fitout::{Cause, File, Request, plan, render};
use serde_json::{Value, json};

const USUAL: &str = "/etc/ssl/certs/ca-bundle";
const FALLBACK: &str = "/fitout-ca-bundle";

fn java_options(directory: &str) -> String {
    format!("-Djavax.net.ssl.trustStore={directory}/truststore.p12")
}

fn for_java(objects: &[Value], pem: &str) -> Request {
    let mut request = with_ca(plain(objects), pem);
    request.options.trust_clients = vec!["java".into()];
    request
}

#[test]
fn the_bundle_moves_out_of_a_volume_that_cannot_hold_a_mount() {
    let ca = Pki::new().root("a");
    let volumes = json!([
        {"name": "host", "hostPath": {"path": "/etc/ssl"}}, {"name": "scratch", "emptyDir": {}}, {"name": "bare"},
        {"name": "map", "configMap": {"name": "a"}}, {"name": "secret", "secret": {"secretName": "a"}},
        {"name": "projected", "projected": {}}, {"name": "facts", "downwardAPI": {}},
    ]);
    let mount = |name, path| json!({"name": name, "mountPath": path});
    for (mounts, want) in [
        (json!([mount("host", "/etc/ssl/certs")]), FALLBACK),
        (json!([mount("scratch", "/etc")]), FALLBACK),
        (json!([mount("bare", "etc//ssl/")]), FALLBACK),
        (
            json!([mount("from-a-claim-template", "/etc/ssl")]),
            FALLBACK,
        ),
        (
            json!([{"name": "map", "mountPath": "/etc/ssl/certs", "subPath": "certs"}]),
            FALLBACK,
        ),
        (
            json!([mount("host", "/etc/ssl/certs"), mount("map", "/etc/ssl")]),
            FALLBACK,
        ),
        (
            json!([mount("map", "/etc/ssl/certs"), mount("host", "/etc/ssl")]),
            USUAL,
        ),
        (json!([mount("secret", "/etc/ssl/certs/")]), USUAL),
        (json!([mount("projected", "/etc/ssl")]), USUAL),
        (json!([mount("facts", "/etc")]), USUAL),
        (
            json!([
                mount("host", "/etc/ssl/cert"),
                mount("scratch", "/etc/ssl/certs/ca.pem")
            ]),
            USUAL,
        ),
    ] {
        let pod = json!({"volumes": volumes, "initContainers": [{"name": "init", "image": "r.example/init:1"}]});
        let mut request = for_java(&[web(json!({"volumeMounts": mounts}), pod)], &ca);
        request.options.trust_clients.push("openssl".into());
        let output = Output::of(&request);
        assert_eq!(output.codes, [""; 0]);
        let ours = output.container("web")["volumeMounts"]
            .as_array()
            .unwrap()
            .last()
            .unwrap();
        assert_eq!(ours["mountPath"], want, "{mounts}");
        let file = format!("{want}/ca-bundle.crt");
        let both = variables(&[
            ("SSL_CERT_FILE", &file),
            ("JAVA_TOOL_OPTIONS", &java_options(want)),
        ]);
        assert_eq!(output.container("web")["env"], both);
        assert_eq!(
            output.pod("web")["initContainers"][0]["volumeMounts"][0]["mountPath"],
            USUAL
        );
    }
}

#[test]
fn a_nested_mount_of_an_earlier_render_is_moved_and_the_diff_names_the_bundle() {
    let ca = Pki::new().root("a");
    let own = json!({"env": variables(&[("JAVA_TOOL_OPTIONS", "-Xmx1g")]), "volumeMounts": [{"name": "v", "mountPath": "/etc/ssl"}]});
    let source = web(
        own,
        json!({"volumes": [{"name": "v", "configMap": {"name": "v"}}]}),
    );
    let mut earlier = Output::of(&for_java(std::slice::from_ref(&source), &ca)).objects;
    earlier[1]["spec"]["template"]["spec"]["volumes"][0] = json!({"name": "v", "emptyDir": {}});

    let output = Output::of(&for_java(&earlier, &ca));
    assert_eq!(
        output.container("web")["volumeMounts"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        output.container("web")["volumeMounts"][1]["mountPath"],
        FALLBACK
    );
    assert_eq!(
        output.variable("web", "JAVA_TOOL_OPTIONS").unwrap(),
        format!("-Xmx1g {}", java_options(FALLBACK))
    );
    assert_eq!(
        causes(plain(&earlier), for_java(&earlier, &ca)),
        [Cause::CaBundle]
    );

    let mut larger = source.clone();
    larger["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] = json!("-Xmx2g");
    let (source, larger) = ([source], [larger]);
    assert_eq!(
        causes(plain(&source), for_java(&source, &ca)),
        [Cause::CaBundle]
    );
    assert_eq!(
        causes(for_java(&source, &ca), for_java(&larger, &ca)),
        [Cause::Template]
    );
}

#[test]
fn javas_options_join_the_containers_own_unless_it_names_a_truststore() {
    let (ca, ours) = (Pki::new().root("a"), java_options(USUAL));
    let own = |value: &str| json!({"env": variables(&[("JAVA_TOOL_OPTIONS", value)])});
    let settings = object(
        "v1",
        "ConfigMap",
        "s",
        "data",
        json!({"JAVA_TOOL_OPTIONS": "-Xss1m"}),
    );
    let (store, other_type) = (
        "-Djavax.net.ssl.trustStore=/own.jks",
        "-Djavax.net.ssl.trustStoreType=BCFKS",
    );
    let from_secret = json!({"name": "JAVA_TOOL_OPTIONS", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    for (container, want, is_conflict) in [
        (own("-Xmx1g\n"), Some(format!("-Xmx1g {ours}")), false),
        (own(""), Some(ours.clone()), false),
        (own(&ours), Some(ours.clone()), false),
        (
            json!({"envFrom": [{"configMapRef": {"name": "s"}}]}),
            Some(format!("$(JAVA_TOOL_OPTIONS) {ours}")),
            false,
        ),
        (own(store), Some(store.into()), true),
        (own(other_type), Some(other_type.into()), true),
        (
            json!({"env": [from_secret]}),
            Some(format!("{ours} $(FITOUT_OWN_JAVA_TOOL_OPTIONS)")),
            false,
        ),
        (json!({"args": [store, "-jar", "app.jar"]}), None, true),
        (
            json!({"env": variables(&[("JAVA_OPTS", store)])}),
            None,
            true,
        ),
    ] {
        let output = Output::of(&for_java(
            &[web(container.clone(), json!({})), settings.clone()],
            &ca,
        ));
        assert_eq!(
            output.variable("web", "JAVA_TOOL_OPTIONS"),
            want.as_deref(),
            "{container}"
        );
        assert_eq!(
            output.codes,
            Vec::from_iter(is_conflict.then_some("warning ca-variable-conflict")),
            "{container}"
        );
    }
}

#[test]
fn a_windows_pod_is_left_alone_with_a_warning() {
    let ca = Pki::new().root("a");
    let affinity = |terms: &[&[&str]]| {
        let term = |values| json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": values}]});
        let required = json!({"nodeSelectorTerms": terms.iter().map(term).collect::<Value>()});
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}})
    };
    for (pod, is_windows) in [
        (json!({"os": {"name": "windows"}}), true),
        (
            json!({"nodeSelector": {"kubernetes.io/os": "windows"}}),
            true,
        ),
        (
            json!({"securityContext": {"windowsOptions": {"hostProcess": true}}}),
            true,
        ),
        (affinity(&[&["windows"]]), true),
        (affinity(&[&["windows", "linux"]]), false),
        (affinity(&[&["windows"], &["linux"]]), false),
        (
            json!({"nodeSelector": {"kubernetes.io/os": "linux"}}),
            false,
        ),
    ] {
        let source = [web(json!({}), pod.clone())];
        let mut request = with_ca(plain(&source), &ca);
        let output = Output::of(&request);
        assert_eq!(output.get("web") == &source[0], is_windows, "{pod}");
        assert_eq!(
            output.codes,
            Vec::from_iter(is_windows.then_some("warning ca-not-mounted"))
        );
        request.options.trust_skip = vec!["Deployment/web".into()];
        assert_eq!(render(&request).diagnostics, []);
    }
}

#[test]
fn a_workload_opts_out_by_annotation_or_flag_and_the_plan_says_so() {
    let mut in_template = annotated(
        "Deployment",
        "template",
        json!({"fitout.dev/trust": "true"}),
    );
    in_template["spec"]["template"]["metadata"]["annotations"] =
        json!({"fitout.dev/trust": "false"});
    let source = [
        annotated("Deployment", "own", json!({"fitout.dev/trust": "false"})),
        in_template,
        annotated("Job", "flag", json!({})),
        annotated("Deployment", "flag", json!({})),
    ];
    let mut request = with_ca(plain(&source), &Pki::new().root("a"));
    request.options.trust_skip = vec!["job/flag".into()];
    let output = Output::of(&request);
    assert_eq!(
        (&output.objects[..3], output.codes.len()),
        (&source[..3], 0)
    );
    let decisions = plan(&request).operands.remove(0).trust;
    assert_eq!(
        decisions
            .iter()
            .map(|it| (it.applied, it.reason.as_str()))
            .collect::<Vec<_>>(),
        [
            (false, "it says `fitout.dev/trust: \"false\"`"),
            (false, "it says `fitout.dev/trust: \"false\"`"),
            (false, "`--trust-skip job/flag` names it"),
            (true, "mounts `own-ca-bundle` at /etc/ssl/certs/ca-bundle"),
        ]
    );
}

#[test]
fn opting_out_removes_what_an_earlier_render_added() {
    let ca = Pki::new().root("a");
    let source = web(
        json!({"env": variables(&[("JAVA_TOOL_OPTIONS", "-Xmx1g")])}),
        json!({}),
    );
    let mut request = for_java(std::slice::from_ref(&source), &ca);
    request.options.trust_clients.push("python".into());
    let mut again = with_ca(plain(&Output::of(&request).objects), &ca);
    again.options.trust_skip = vec!["Deployment/*".into()];
    assert_eq!(Output::of(&again).get("web"), &source);
}

#[test]
fn a_workload_chooses_its_own_clients() {
    let source = [
        annotated(
            "Job",
            "own",
            json!({"fitout.dev/trust-clients": "java, node"}),
        ),
        web(json!({}), json!({})),
    ];
    let mut request = with_ca(plain(&source), &Pki::new().root("a"));
    request.options.trust_clients = vec!["openssl".into()];
    let output = Output::of(&request);
    let file = format!("{USUAL}/ca-bundle.crt");
    let own = variables(&[
        ("NODE_EXTRA_CA_CERTS", &file),
        ("JAVA_TOOL_OPTIONS", &java_options(USUAL)),
    ]);
    assert_eq!(output.container("own")["env"], own);
    assert_eq!(
        output.container("web")["env"],
        variables(&[("SSL_CERT_FILE", &file)])
    );
    assert!(output.get("web-ca-bundle")["binaryData"]["truststore.p12"].is_string());
}

#[test]
fn a_choice_that_would_do_nothing_is_reported() {
    let ca = Pki::new().root("a");
    for (annotations, want) in [
        (
            json!({"fitout.dev/trust": "no"}),
            "error annotation-invalid",
        ),
        (
            json!({"fitout.dev/trust": false}),
            "error annotation-invalid",
        ),
        (
            json!({"fitout.dev/trust-clients": " "}),
            "error annotation-invalid",
        ),
        (
            json!({"fitout.dev/trust-clients": "jvm"}),
            "error ca-client-unknown",
        ),
        (
            json!({"fitout.dev/trust-client": "java"}),
            "warning annotation-invalid",
        ),
        (
            json!({"fitout.dev/turst": "false"}),
            "warning annotation-invalid",
        ),
    ] {
        assert_eq!(
            Output::of(&with_ca(plain(&[annotated("Job", "a", annotations)]), &ca)).codes,
            [want]
        );
    }
    let mut labelled = web(json!({}), json!({}));
    labelled["metadata"]["labels"] = json!({"fitout.dev/trust": "false"});
    assert_eq!(
        Output::of(&with_ca(plain(&[labelled]), &ca)).codes,
        ["warning annotation-invalid"]
    );

    let mut request = with_ca(plain(&[web(json!({}), json!({}))]), &ca);
    request.options.trust_skip = vec!["Deployment/wbe".into(), "web".into()];
    let rendered = render(&request);
    assert_eq!(
        crate::codes(&rendered.diagnostics),
        ["warning trust-skip-unused", "error request-invalid"]
    );
    assert_eq!(
        rendered.diagnostics[0].help.as_deref(),
        Some("did you mean `Deployment/web`?")
    );
}

#[test]
fn the_warning_for_an_operators_pods_can_be_acted_on() {
    let ca = Pki::new().root("a");
    let mut cache = object(
        "acme.example/v1",
        "Cache",
        "sessions",
        "spec",
        json!({"image": "quay.io/acme/cache:7"}),
    );
    cache["metadata"]["namespace"] = json!("data");
    let no_pods = object(
        "acme.example/v1",
        "Topic",
        "orders",
        "spec",
        json!({"partitions": 3}),
    );
    let request = |cache: &Value| {
        with_ca(
            plain(&[web(json!({}), json!({})), cache.clone(), no_pods.clone()]),
            &ca,
        )
    };
    let warnings = |request: &Request| {
        render(request)
            .diagnostics
            .into_iter()
            .filter(|it| it.code.as_str() == "ca-not-mounted")
            .collect::<Vec<_>>()
    };
    let [warning] = &warnings(&request(&cache))[..] else {
        panic!("not one warning")
    };
    assert_eq!(
        warning.message,
        "the pods that Cache data/sessions describes do not get the CA bundle"
    );
    let help = warning.help.as_deref().unwrap();
    assert!(
        [
            "`sessions-cache-ca-bundle`",
            "`--trust-skip Cache/sessions`",
            "PodPolicy"
        ]
        .iter()
        .all(|it| help.contains(it))
    );

    let mut skipped = request(&cache);
    skipped.options.trust_skip = vec!["Cache/sessions".into()];
    assert_eq!(warnings(&skipped), []);

    for [own, named] in [
        ["web-ca-bundle", "sessions-cache-ca-bundle"],
        ["fitout-ca-bundle"; 2],
    ] {
        cache["spec"]["configMaps"] = json!([named]);
        assert_eq!(warnings(&request(&cache)), []);
        assert_eq!(
            Output::of(&request(&cache)).config_maps(),
            [format!("shop/{own}"), format!("data/{named}")]
        );
    }
}

#[test]
fn a_parameter_cannot_opt_a_workload_out() {
    for (annotations, kind, value) in [
        (
            "{fitout.dev/trust: '${fitout.parameters.p}'}",
            "string",
            "'false'",
        ),
        (
            "{'${fitout.parameters.p}': 'false'}",
            "string",
            "fitout.dev/proxy",
        ),
        (
            "{'fitout.${fitout.parameters.p}': node}",
            "string",
            "dev/trust-clients",
        ),
        (
            "${fitout.parameters.p}",
            "object",
            "{fitout.dev/trust: 'false'}",
        ),
    ] {
        let blueprint = format!(
            "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {{name: app}}\nspec:\n  allowedNamespaces: ['*']\n  \
             parameters: {{p: {{type: {kind}}}}}\n  components: [{{name: app, manifests: [app.yaml]}}]\n---\n\
             apiVersion: fitout.dev/v1alpha1\nkind: Operand\nmetadata: {{name: a, namespace: team}}\n\
             spec: {{blueprint: app, parameters: {{p: {value}}}}}\n"
        );
        let app = format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: a}}\nspec:\n  template:\n    metadata:\n      \
             annotations: {annotations}\n    spec: {{containers: [{{name: a, image: r.example/a:1}}]}}\n"
        );
        let rendered = render(&Request::new(vec![
            File::new("blueprint.yaml", blueprint),
            File::new("app.yaml", app),
        ]));
        assert_eq!(
            crate::codes(&rendered.diagnostics),
            ["error placeholder-forbidden"],
            "{annotations}"
        );
    }
}
