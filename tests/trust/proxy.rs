//! The proxy's variables. `tests/clients` has real clients use them.

use crate::codes;
use crate::manifests::{Output, annotated, configured, object, plain, variables, web};
use crate::pki::Pki;
use fitout::{File, Request, plan, render};
use serde_json::{Value, json};

const URL: &str = "http://proxy.corp.example:3128";
const ALWAYS: &str = "localhost,127.0.0.1,::1,.svc,.svc.,.cluster.local,.cluster.local.,kubernetes,kubernetes.default,\
                      $(KUBERNETES_SERVICE_HOST),10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,169.254.0.0/16,\
                      fc00::/7,fe80::/10,169.254.169.254,169.254.170.2,169.254.170.23,100.100.100.200,fd00:ec2::254,\
                      fd00:ec2::23,metadata.google.internal,metadata.google.internal.";

fn lowercase(list: &str) -> String {
    list.replace("fc00::/7,fe80::/10,", "")
}

fn proxied(objects: &[Value], url: &str) -> Request {
    let mut request = plain(objects);
    request.options.proxy = Some(url.into());
    request.options.trust_clients = vec!["go".into()];
    request
}

fn from_configuration(text: &str) -> Request {
    let mut request = proxied(&[web(json!({}), json!({}))], "");
    request.options.proxy = None;
    configured(request, "proxy", text)
}

#[test]
fn every_container_gets_the_variables_in_both_cases() {
    let init = json!({"initContainers": [{"name": "init", "image": "r.example/init:1"}]});
    let mut request = proxied(&[web(json!({}), init)], URL);
    request.options.no_proxy = vec![
        "db.example, 10.0.0.0/8".into(),
        "*.corp.example,localhost".into(),
    ];
    let output = Output::of(&request);
    let direct = format!("{ALWAYS},.corp.example,db.example");
    let addresses =
        ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"].map(|name| (name, URL));
    let want = variables(
        &[
            &addresses[..],
            &[("NO_PROXY", &direct), ("no_proxy", &lowercase(&direct))],
        ]
        .concat(),
    );
    assert_eq!(
        (
            &output.container("web")["env"],
            &output.pod("web")["initContainers"][0]["env"]
        ),
        (&want, &want)
    );
    assert_eq!(output.codes, [""; 0]);

    request.options.no_proxy.reverse();
    assert_eq!(
        Output::of(&request).objects,
        output.objects,
        "the order of the entries restarts nothing"
    );
    request.options.no_proxy.push("*".into());
    assert_eq!(Output::of(&request).variable("web", "no_proxy"), Some("*"));
}

#[test]
fn the_flag_replaces_the_configurations_addresses_and_adds_to_its_list() {
    let mut request =
        from_configuration("httpsProxy: socks5://[fd00::1]:1080\nnoProxy: [a.example, b.example]");
    let output = Output::of(&request);
    assert_eq!(
        output.variable("web", "https_proxy"),
        Some("socks5://[fd00::1]:1080")
    );
    assert_eq!(output.variable("web", "http_proxy"), None);
    (request.options.proxy, request.options.no_proxy) =
        (Some(URL.into()), vec!["c.example".into()]);
    let output = Output::of(&request);
    assert_eq!(output.variable("web", "https_proxy"), Some(URL));
    assert_eq!(
        output.variable("web", "no_proxy").unwrap(),
        lowercase(&format!("{ALWAYS},a.example,b.example,c.example"))
    );
}

#[test]
fn openshifts_proxy_is_read_only_when_asked_for() {
    let with_cluster = |text: &str, status: Value| {
        let mut request = from_configuration(text);
        let spec = json!({"httpProxy": "http://not-yet-checked:1"});
        let proxy = json!({"apiVersion": "config.openshift.io/v1", "kind": "Proxy", "metadata": {"name": "cluster"}, "spec": spec, "status": status});
        request
            .context
            .push(File::new("proxy.json", proxy.to_string()));
        request
    };
    let status = json!({"httpProxy": URL, "httpsProxy": URL, "noProxy": ".svc,172.30.0.0/16"});
    let output = Output::of(&with_cluster(
        "fromCluster: true\nnoProxy: own.example",
        status.clone(),
    ));
    assert_eq!(output.variable("web", "HTTP_PROXY"), Some(URL));
    assert_eq!(
        output.variable("web", "NO_PROXY").unwrap(),
        format!("{ALWAYS},172.30.0.0/16,own.example")
    );
    for request in [
        with_cluster("fromCluster: true", json!({})),
        with_cluster("fromCluster: false", status),
    ] {
        let output = Output::of(&request);
        assert_eq!(
            (output.objects, output.codes),
            (vec![web(json!({}), json!({}))], vec![])
        );
    }

    assert_eq!(
        Output::of(&from_configuration("fromCluster: true")).codes,
        ["error proxy-invalid"]
    );
    for (text, want) in [
        ("fromCluster: true", Some("error object-unreadable")),
        ("httpProxy: http://p", None),
    ] {
        let mut request = from_configuration(text);
        request.unreadable = vec!["config.openshift.io/Proxy//*".into()];
        assert_eq!(Output::of(&request).codes, Vec::from_iter(want));
    }
}

#[test]
fn a_containers_own_proxy_is_kept_and_its_own_exceptions_are_extended() {
    let settings = object(
        "v1",
        "ConfigMap",
        "s",
        "data",
        json!({"no_proxy": "imported.example"}),
    );
    let run = |container| {
        Output::of(&proxied(
            &[web(container, json!({})), settings.clone()],
            URL,
        ))
    };

    let own = run(json!({"env": variables(&[("HTTPS_PROXY", "http://own:1")])}));
    assert_eq!(own.codes, ["warning proxy-variable-conflict"]);
    let values = ["HTTPS_PROXY", "https_proxy", "http_proxy"].map(|name| own.variable("web", name));
    assert_eq!(
        values,
        [Some("http://own:1"), None, Some(URL)],
        "curl would prefer a lowercase one of ours"
    );

    for (container, first) in [
        (
            json!({"env": variables(&[("NO_PROXY", "own.example, localhost")])}),
            "own.example",
        ),
        (
            json!({"envFrom": [{"configMapRef": {"name": "s"}}]}),
            "$(no_proxy)",
        ),
    ] {
        let (output, want) = (run(container), format!("{first},{ALWAYS}"));
        assert_eq!(
            ["NO_PROXY", "no_proxy"].map(|name| output.variable("web", name)),
            [Some(want.as_str()), Some(&lowercase(&want))]
        );
        assert_eq!(output.codes, [""; 0]);
    }

    let reference = json!({"name": "NO_PROXY", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k", "optional": true}}});
    let hidden = run(json!({"env": [reference]}));
    assert_eq!(
        (&hidden.container("web")["env"][0], hidden.codes.clone()),
        (&reference, own.codes)
    );
}

#[test]
fn the_plan_says_which_pods_use_the_proxy() {
    let mut cache = object(
        "acme.example/v1",
        "Cache",
        "cache",
        "spec",
        json!({"image": "quay.io/acme/cache:7"}),
    );
    let opted_out = annotated("Job", "local", json!({"fitout.dev/proxy": "false"}));
    let request = |cache: &Value| {
        proxied(
            &[web(json!({}), json!({})), opted_out.clone(), cache.clone()],
            URL,
        )
    };
    let output = Output::of(&request(&cache));
    assert_eq!(output.get("local"), &opted_out);
    assert!(output.codes.contains(&"warning proxy-not-set".into()));
    let decisions = plan(&request(&cache))
        .operands
        .remove(0)
        .proxy
        .unwrap()
        .workloads;
    assert_eq!(
        decisions
            .iter()
            .map(|it| (it.applied, it.names.len(), it.reason.as_str()))
            .collect::<Vec<_>>(),
        [
            (true, 6, "uses the proxy"),
            (false, 0, "it says `fitout.dev/proxy: \"false\"`"),
            (false, 0, "another controller makes its pods"),
        ]
    );
    cache["spec"]["env"] = variables(&[("HTTPS_PROXY", URL)]);
    assert!(
        !Output::of(&request(&cache))
            .codes
            .contains(&"warning proxy-not-set".into())
    );
}

#[test]
fn malformed_settings_are_errors() {
    for url in [
        "",
        "proxy:3128",
        "ftp://proxy",
        "http://",
        "http://p:0",
        "http://p:port",
        "http://p/path",
        "http://a:5%@p",
    ] {
        assert_eq!(
            Output::of(&proxied(&[web(json!({}), json!({}))], url)).codes,
            ["error proxy-invalid"],
            "{url}"
        );
    }
    for text in [
        URL,
        "HTTP_PROXY: http://p",
        "httpProxy: [a]",
        "httpProxy: http://p\nclusterDomain: a b",
        "secret: absent",
        "secret: http://me:pw@p",
        "fromCluster: 'true'",
        "httpProxy: http://p\nnoProxy: http://a",
    ] {
        assert_eq!(
            Output::of(&from_configuration(text)).codes,
            ["error proxy-invalid"],
            "{text}"
        );
    }
    assert_eq!(
        Output::of(&from_configuration("noProxy: a.example")).codes,
        ["warning proxy-not-set"]
    );
}

#[test]
fn a_password_appears_in_no_explanation() {
    let folder = Pki::new();
    let own = web(
        json!({"env": variables(&[("http_proxy", "http://me:hunter2@old:1")])}),
        json!({}),
    );
    folder.write("app.yaml", &plain(&[own]).files[0].content);
    let valid = "httpProxy: http://me:hunter2@p:1\nhttpsProxy: http://me:hunter2@p:1";
    for text in [
        valid,
        "httpProxy: me:hunter2@p:1",
        "httpProxy: http://me:hunter2/x@p:1",
        "httpProxy: 'http://me:hunter2@p:1",
        "httpProxy: http://me:hunter2@p:1\nhttpProxy: http://me:hunter2@p:2",
        "{httpProxy:http://me:hunter2/@p:1}",
        "httpProxy: http://me:hunter2@p:1: x",
        "noProxy: http://me:hunter2@p:1",
        "http://me:hunter2@p:1",
    ] {
        let request = from_configuration(text);
        assert_eq!(
            render(&request).ok,
            text == valid,
            "{text}: {:?}",
            codes(&render(&request).diagnostics)
        );
        folder.write("config.yaml", &request.context[0].content);
        for command in ["explain", "explain -o json"] {
            let output = folder.try_run(&format!("fitout {command} app.yaml --with config.yaml"));
            let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!all.contains("hunter2"), "{all}");
            assert!(text != valid || all.contains("http://me:***@p:1"), "{all}");
        }
    }
}
