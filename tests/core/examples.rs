//! The examples do what their comments say.

use crate::support::*;
use serde_json::json;

#[test]
fn every_example_renders_with_no_warning() {
    for name in [
        "air-gap",
        "autoscaler",
        "cloud-controller",
        "hosted-cluster",
        "llama-stack",
        "llama-stack-operator",
    ] {
        assert_eq!(example(name).warnings(), NONE, "{name}");
    }
}

#[test]
fn the_llama_stack_hot_fix_lapses_at_the_next_minor_version() {
    assert_eq!(
        example("llama-stack").images(),
        ["quay.io/example/distribution-starter:0.2.22-fix1"]
    );
    let next = example("llama-stack").options(json!({"release": "2.26.0"}));
    assert_eq!(
        (next.images(), next.warnings()),
        (
            vec!["docker.io/llamastack/distribution-starter:0.2.22".into()],
            vec!["image-override-lapsed"]
        )
    );
}

#[test]
fn the_network_policy_is_behind_its_flag() {
    let policy = "networking.k8s.io/NetworkPolicy/team-a/chat".to_owned();
    assert!(example("llama-stack").ids().contains(&policy));
    assert!(
        !example("llama-stack")
            .with(&config_map("llama-stack-operator-config", &[]))
            .ids()
            .contains(&policy)
    );
}

fn distribution(spec: &str) -> Case {
    example("llama-stack")
        .with(&object(
            "llamastack.io/v1alpha1",
            "LlamaStackDistribution",
            "team-a/lls",
            spec,
        ))
        .options(json!({"operand": "lls"}))
}

#[test]
fn a_llama_stack_distribution_is_planned_as_it_is() {
    let case = distribution(
        "spec:\n  replicas: 3\n  server:\n    distribution: {image: quay.io/mine/lls:1}\n    workers: 2\n    containerSpec: {port: 1, env: [{name: A, value: b}]}",
    );
    let spec = case.only_of_kind("Deployment")["spec"].take();
    let container = &spec["template"]["spec"]["containers"][0];
    assert_eq!(
        (&spec["replicas"], &container["image"], &container["env"][0]),
        (
            &json!(3),
            &json!("quay.io/mine/lls:1"),
            &json!({"name": "A", "value": "b"})
        )
    );
    assert!(
        case.diagnostic("field-unread")
            .message
            .ends_with("have no effect: spec.server.workers, spec.server.containerSpec.port")
    );

    let wrong = distribution(
        "spec:\n  replicas: 300\n  server:\n    distribution:\n      name: remote-vlm",
    );
    assert_eq!(
        wrong.errors(),
        ["parameter-invalid", "image-choice-refused"]
    );
    assert_eq!(
        [
            wrong.diagnostic("parameter-invalid").at.line,
            wrong.diagnostic("image-choice-refused").at.line
        ],
        [Some(8), Some(11)]
    );
}

#[test]
fn each_cloud_gets_its_own_images() {
    let on = |platform| {
        example("cloud-controller")
            .options(json!({"platform": platform}))
            .images()
    };
    let image = |name| format!("quay.io/openshift/origin-{name}-manager:4.19");
    assert_eq!(
        example("cloud-controller").images(),
        [image("aws-cloud-controller")]
    );
    assert_eq!(
        on("Azure"),
        [image("azure-cloud-controller"), image("azure-cloud-node")]
    );
    assert_eq!(on("OpenStack"), [image("openstack-cloud-controller")]);
    assert_eq!(on("BareMetal"), NONE);
}

#[test]
fn a_hosted_cluster_without_the_registry_loses_its_operator_certificate_and_host_name() {
    let hosted = |capabilities: &str| {
        let cluster = object(
            "hypershift.openshift.io/v1beta1",
            "HostedCluster",
            "clusters/hc",
            &format!("spec: {{capabilities: {{{capabilities}}}}}"),
        );
        example("hosted-cluster")
            .with(&cluster)
            .options(json!({"operand": "hc"}))
    };
    let host_name = |case: &Case| {
        case.data("config.yaml")
            .contains("image-registry.openshift-image-registry.svc:5000")
    };
    assert_eq!((hosted("").ids().len(), host_name(&hosted(""))), (5, true));
    for spelling in ["disabled", "disabledCapabilities"] {
        let case = hosted(&format!("{spelling}: [ImageRegistry]"));
        assert_eq!(
            case.ids(),
            [
                "/ConfigMap/clusters/hc-cluster-version",
                "apps/Deployment/clusters/hc-kube-apiserver",
                "/ConfigMap/clusters/hc-kube-apiserver-config"
            ]
        );
        let mut version = plain(&case.data("cluster-version.yaml")).only_of_kind("ClusterVersion");
        let capabilities = version["spec"]["capabilities"].take();
        let listed: Vec<String> =
            serde_json::from_value(capabilities["additionalEnabledCapabilities"].clone()).unwrap();
        assert_eq!(
            (
                &capabilities["baselineCapabilitySet"],
                listed.len(),
                listed.is_sorted(),
                host_name(&case)
            ),
            (&json!("None"), 15, true, false)
        );
    }
}

#[test]
fn one_namespace_overrides_the_autoscalers_settings() {
    let data: Vec<_> = example("autoscaler")
        .objects()
        .into_iter()
        .filter(|object| object["kind"] == "ConfigMap")
        .map(|mut object| object["data"].take())
        .collect();
    assert_eq!(
        [&data[0]["default"], &data[1]["default"]],
        [
            "kvCacheThreshold: 0.8\nqueueLengthThreshold: 5\n",
            "kvCacheThreshold: 0.6\nqueueLengthThreshold: 2\n"
        ]
    );
    assert!(
        data[0]["large-models"].is_string() && data[0]["large-models"] == data[1]["large-models"]
    );
}

#[test]
fn a_volume_of_the_users_outlives_the_unused_bundle() {
    for (volume, path) in [
        ("ca-bundle", "/certs"),
        ("mine", "/etc/ssl/certs/ca-bundle"),
    ] {
        let file = format!("{path}/ca-bundle.crt");
        let mounts = json!([{"name": volume, "mountPath": path}]);
        let volumes = json!([{"name": volume, "configMap": {"name": "mine"}}]);
        let server = json!({
            "distribution": {"name": "starter"},
            "containerSpec": {"env": [{"name": "SSL_CERT_FILE", "value": file}]},
            "podOverrides": {"volumes": volumes, "volumeMounts": mounts},
        });
        let spec = format!("spec: {}", json!({"server": server}));
        let resource = object(
            "llamastack.io/v1alpha1",
            "LlamaStackDistribution",
            "a/lls",
            &spec,
        );
        let pod = &example("llama-stack-operator")
            .with(&resource)
            .only_of_kind("Deployment")["spec"]["template"]["spec"];
        let holds = |list: &serde_json::Value, item| list.as_array().unwrap().contains(item);
        assert!(
            holds(&pod["volumes"], &volumes[0])
                && holds(&pod["containers"][0]["volumeMounts"], &mounts[0]),
            "{pod}"
        );
        assert!(
            holds(
                &pod["containers"][0]["env"],
                &server["containerSpec"]["env"][0]
            ),
            "{pod}"
        );
    }
}

#[test]
fn two_hosted_clusters_in_one_namespace_have_objects_and_pods_of_their_own() {
    let cluster = |place| {
        object(
            "hypershift.openshift.io/v1beta1",
            "HostedCluster",
            place,
            "spec: {}",
        )
    };
    let case =
        example("hosted-cluster").with(&(cluster("clusters/east") + &cluster("clusters/west")));
    let objects = case.objects();
    for name in ["east", "west"] {
        let is_own =
            |it: &&serde_json::Value| it["metadata"]["name"].as_str().unwrap().starts_with(name);
        let own = Vec::from_iter(objects.iter().filter(is_own));
        assert_eq!(own.len(), 5);
        for deployment in own.iter().filter(|it| it["kind"] == "Deployment") {
            let spec = &deployment["spec"];
            assert_eq!(
                spec["selector"]["matchLabels"]["app.kubernetes.io/instance"],
                name
            );
            assert!(
                spec["template"]["spec"]["volumes"]
                    .to_string()
                    .contains(&format!("\"{name}-"))
            );
        }
    }
    assert!(
        objects
            .iter()
            .all(|it| it["metadata"]["namespace"] == "clusters")
    );
}

#[test]
fn a_hot_fix_for_the_port_of_the_llama_stack_operator_is_scoped_to_a_release() {
    let spec = "spec: {server: {distribution: {name: starter}}}";
    let resource = object(
        "llamastack.io/v1alpha1",
        "LlamaStackDistribution",
        "a/lls",
        spec,
    );
    let overrides = [(
        "image-overrides",
        "starter-2.25: quay.io/example/starter:fix1",
    )];
    let case = || {
        example("llama-stack-operator")
            .with(&resource)
            .with(&config_map(
                "fitout-system/llama-stack-operator-config",
                &overrides,
            ))
    };
    let release = |version: &str| {
        let place = format!("redhat-ods-operator/rhods-operator.{version}");
        let spec = format!("spec: {{version: {version}}}");
        case().with(&object(
            "operators.coreos.com/v1alpha1",
            "ClusterServiceVersion",
            &place,
            &spec,
        ))
    };
    for fixed in [case(), release("2.25.1")] {
        assert_eq!(fixed.images(), ["quay.io/example/starter:fix1"]);
    }
    let next = release("3.0.0");
    assert_eq!(
        next.images(),
        ["docker.io/llamastack/distribution-starter:latest"]
    );
    assert_eq!(next.warnings(), ["image-override-lapsed"]);
}
