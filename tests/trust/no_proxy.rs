//! What pods reach without the proxy.

use crate::kubelet::{API_SERVER, environment};
use crate::manifests::{Output, configured, object, plain, variables, web};
use crate::pki::Pki;
use fitout::{File, Request};
use serde_json::{Value, json};

fn service(key: &str) -> Value {
    let (namespace, name) = key.split_once('/').unwrap();
    let mut service = object(
        "v1",
        "Service",
        name,
        "spec",
        json!({"ports": [{"port": 8080}]}),
    );
    service["metadata"]["namespace"] = json!(namespace);
    service
}

fn proxied(container: Value, others: impl IntoIterator<Item = Value>) -> Request {
    let mut request = plain(&Vec::from_iter(
        [web(container, json!({}))].into_iter().chain(others),
    ));
    request.options.proxy = Some("http://proxy.corp.example:3128".into());
    request
}

/// Those of the hosts that Python's own code would reach directly. It opens no connection.
fn direct(request: &Request, hosts: &str) -> String {
    let pki = Pki::new();
    pki.write(
        "list",
        &environment(&Output::of(request), "web", &[])["no_proxy"],
    );
    pki.write(
        "route.py",
        "import sys, urllib.request as u\n\
         print(*[it for it in sys.argv[1:] if u.proxy_bypass_environment(it, {'no': open('list').read()})])",
    );
    pki.text(&format!("python3 route.py {hosts}")).trim().into()
}

#[test]
fn every_name_of_a_service_is_direct_and_outside_names_are_not() {
    let services = ["shop/cart", "shop/app", "data/pg", "monitoring/grafana"].map(service);
    let inside = format!(
        "cart cart.shop cart.shop.svc cart.shop.svc. cart.shop.svc.cluster.local. app:8080 app.shop pg.data \
         grafana.monitoring kubernetes.default.svc {API_SERVER} 169.254.169.254 metadata.google.internal"
    );
    let hosts = format!("{inside} api.acme.app buy.shop open.data grafana pg example.com");
    assert_eq!(direct(&proxied(json!({}), services), &hosts), inside);
}

#[test]
fn a_host_that_the_workload_names_is_direct_if_only_the_cluster_can_resolve_it() {
    let settings = object(
        "v1",
        "ConfigMap",
        "s",
        "data",
        json!({"app.yaml": "loki: http://loki.logging:3100/\napp: web"}),
    );
    let container = json!({
        "command": ["/app/run"],
        "args": ["--cache=http://cache:6379", "--api=https://api.acme.dev", "https://dev$(N).example.org", "https://app{{x}}.example"],
        "envFrom": [{"configMapRef": {"name": "s"}}],
    });
    let request = proxied(container, [settings, service("shop/app")]);
    assert_eq!(
        direct(&request, "cache loki.logging api.acme.dev api.acme.app"),
        "cache loki.logging"
    );
    let names_it = proxied(
        json!({"env": variables(&[("BACKEND", "app")])}),
        [service("shop/app")],
    );
    assert_eq!(direct(&names_it, "app"), "app");
}

#[test]
fn the_clusters_own_domain_and_ranges_are_listed() {
    let mut request = configured(
        proxied(json!({}), []),
        "proxy",
        "clusterDomain: K8s.Corp.Example.",
    );
    let ranges = json!({"cidrs": ["34.118.224.0/20", "10.96.0.0/16", "2001:db8::/108"]});
    let given = object(
        "networking.k8s.io/v1",
        "ServiceCIDR",
        "kubernetes",
        "spec",
        ranges,
    );
    request
        .context
        .push(File::new("ranges.json", given.to_string()));
    let hosts = "db.shop.svc.k8s.corp.example db.shop.svc.k8s.corp.example.";
    assert_eq!(
        direct(&request, &format!("{hosts} www.corp.example")),
        hosts
    );
    let found = environment(&Output::of(&request), "web", &[]);
    let has = |name: &str| {
        ["34.118.224.0/20", "2001:db8::/108", "10.96.0.0/16"].map(|it| found[name].contains(it))
    };
    assert_eq!(
        (has("NO_PROXY"), has("no_proxy")),
        ([true, true, false], [true, false, false])
    );
}

#[test]
fn five_thousand_services_leave_the_lists_short_and_keep_those_that_are_named() {
    for namespaces in [1, 500, 5000] {
        let key = |n| {
            format!(
                "{}/preview-for-change-{n}",
                if n % namespaces == 0 {
                    "shop".into()
                } else {
                    format!("team-{}", n % namespaces)
                }
            )
        };
        let request = proxied(
            json!({"args": ["preview-for-change-0:8080"]}),
            (0..5000).map(|n| service(&key(n))),
        );
        let found = environment(&Output::of(&request), "web", &[]);
        assert!(
            found.values().all(|value| value.len() < 4096),
            "{namespaces}"
        );
        assert!(
            found["NO_PROXY"].contains(",preview-for-change-0,")
                || found["NO_PROXY"].ends_with(",preview-for-change-0")
        );
    }
    let mut request = proxied(json!({}), []);
    request.options.no_proxy = (0..5000)
        .map(|n| format!("host-{n}.corp.example"))
        .collect();
    assert_eq!(Output::of(&request).codes, ["error proxy-invalid"]);
}

#[test]
fn java_8_is_given_what_it_can_take_and_later_ones_the_whole_list() {
    let own = json!({"env": variables(&[("JAVA_TOOL_OPTIONS", "-Xmx1g")])});
    for (count, overflows) in [(3, false), (100, true)] {
        let request = proxied(
            own.clone(),
            (0..count).map(|n| service(&format!("shop/service-{n:03}"))),
        );
        let found = environment(
            &Output::of(&crate::manifests::with_ca(request, &Pki::new().root("a"))),
            "web",
            &[],
        );
        let short = &found["JAVA_TOOL_OPTIONS"];
        assert!(
            short.len() < 1024 && short.starts_with("-Xmx1g ") && short.contains(API_SERVER),
            "{short}"
        );
        assert_eq!(found.contains_key("JDK_JAVA_OPTIONS"), overflows);
        let last = format!("|service-{:03}", count - 1);
        assert!(
            found
                .get("JDK_JAVA_OPTIONS")
                .unwrap_or(short)
                .contains(&last)
        );
    }
}

#[test]
fn java_and_node_are_not_pointed_at_a_proxy_that_they_cannot_use() {
    for (url, java, node) in [
        ("http://p", true, true),
        ("https://p", false, true),
        ("http://a:b@p", false, true),
        ("socks5://p", false, false),
    ] {
        let mut request = proxied(json!({}), []);
        request.options.proxy = Some(url.into());
        let output = Output::of(&request);
        let set = ["JAVA_TOOL_OPTIONS", "NODE_USE_ENV_PROXY"]
            .map(|name| output.variable("web", name).is_some());
        assert_eq!(set, [java, node], "{url}");
        assert_eq!(
            output.codes,
            Vec::from_iter((!java).then_some("note proxy-not-set"))
        );
    }
}
