//! Real operators' files, unchanged, and answers recorded from the real programs.

use crate::kubectl;
use crate::support::*;
use serde_json::{Value, json};

fn text_of(path: &str) -> String {
    std::fs::read_to_string(corpus(path)).unwrap()
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn a_release_manifest_changes_only_on_the_lines_that_must() {
    let (input, home) = (
        text_of("llama-stack/release/operator.yaml"),
        "llama-stack-k8s-operator-system",
    );
    let image = plain(&input).images().remove(0);
    let output = plain(&input)
        .namespace("operators")
        .overrides(&format!("{image}: quay.io/example/operator:fixed"))
        .yaml();
    let expected = input
        .replace(&format!(": {home}\n"), ": operators\n")
        .replace(
            &format!("image: {image}\n"),
            "image: quay.io/example/operator:fixed\n",
        );
    assert!(output == expected && !output.contains(home) && output.contains("operator:fixed"));
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn every_payload_file_renders_to_what_kubectl_reads_from_it() {
    let files = read_files(&corpus("payload"));
    let joined: Vec<u8> = files
        .iter()
        .flat_map(|file| [b"\n---\n", file.content.trim_ascii_end()].concat())
        .collect();
    let mut expected = kubectl::read(&joined).unwrap();
    assert_eq!(expected.len(), 318);
    expected.retain(|object| {
        let annotations = &object["metadata"]["annotations"];
        let gated = ["ClusterAPI", "CompatibilityRequirements"]
            .map(|name| annotations["capability.openshift.io/name"] == name);
        annotations["release.openshift.io/delete"].is_null() && gated == [false; 2]
    });
    let one_by_one: Vec<Value> = files
        .iter()
        .flat_map(|file| of(vec![file.clone()]).objects())
        .collect();
    assert!(one_by_one == expected);
    assert!(kubectl::read(of(files).yaml().as_bytes()).unwrap() == expected);
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn the_payload_scenarios_select_what_the_cluster_version_operator_does() {
    let recorded: Value = serde_json::from_str(&text_of("payload-expected.json")).unwrap();
    let scenarios = recorded["scenarios"].as_array().unwrap();
    assert_eq!(scenarios.len(), 19);
    for scenario in scenarios {
        let inputs = &scenario["inputs"];
        let overrides = inputs["unmanagedOverrides"].as_array().unwrap().iter().map(|id| {
            let parts: Vec<&str> = id.as_str().unwrap().split('/').collect();
            json!({"group": parts[0], "kind": parts[1], "namespace": parts[2], "name": parts[3], "unmanaged": true})
        });
        let version = object(
            "config.openshift.io/v1",
            "ClusterVersion",
            "version",
            &format!("spec: {{overrides: {}}}", Value::from_iter(overrides)),
        );
        let options = json!({
            "profile": inputs["profile"], "featureSet": inputs["featureSet"], "featureGate": inputs["enabledFeatureGates"],
            "majorVersion": inputs["majorVersion"], "baseline": inputs["baselineCapabilitySet"], "excludeIdentifier": inputs["excludeIdentifier"],
            "enable": inputs["additionalEnabledCapabilities"], "disable": inputs["disabledCapabilities"],
        });
        let operand = folder(corpus("payload"))
            .with(&version)
            .options(options)
            .good_plan()
            .operands
            .remove(0);
        let sorted = |mut ids: Vec<&String>| {
            ids.sort();
            json!(ids)
        };
        let name = &scenario["name"];
        assert_eq!(
            sorted(
                operand
                    .objects
                    .iter()
                    .chain(&operand.deletions)
                    .map(|object| &object.id)
                    .collect()
            ),
            scenario["included"],
            "{name}"
        );
        assert_eq!(
            sorted(operand.deletions.iter().map(|object| &object.id).collect()),
            scenario["includedAsDeletions"],
            "{name}"
        );
        assert_eq!(
            json!(operand.capabilities.enabled),
            scenario["enabledCapabilities"],
            "{name}"
        );
        assert_eq!(
            sorted(
                operand
                    .capabilities
                    .known
                    .iter()
                    .map(|state| &state.name)
                    .collect()
            ),
            scenario["knownCapabilities"],
            "{name}"
        );
        assert_eq!(
            operand.objects.len() + operand.deletions.len() + operand.excluded.len(),
            318,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn cloud_providers_get_their_images_from_the_images_config_map() {
    let catalogue = text_of(
        "cloud-controller/8beb60a/manifests/0000_26_cloud-controller-manager-operator_01_images.configmap.yaml",
    );
    let (operator, azure, node) = (
        "cluster-cloud-controller-manager-operator",
        "azure-cloud-controller-manager",
        "azure-cloud-node-manager",
    );
    for (provider, names) in [
        ("aws", vec!["aws-cloud-controller-manager"]),
        ("azure", vec![azure, node]),
        ("azurestack", vec![operator, azure, operator, node]),
        ("ibm", vec!["ibm-cloud-controller-manager"]),
        ("openstack", vec!["openstack-cloud-controller-manager"]),
    ] {
        let case = folder(corpus("cloud-controller/8beb60a/providers").join(provider))
            .file("other.yaml", &deployment("other", &["reg.example/other:1"]));
        let plan = case
            .options(json!({"images": {"path": "images.yaml", "content": catalogue}}))
            .good_plan();
        let found: Vec<_> = plan.operands[0]
            .images
            .iter()
            .map(|image| (image.to.clone(), image.name.is_some()))
            .collect();
        let expected = names
            .iter()
            .map(|name| (format!("quay.io/openshift/origin-{name}"), true))
            .chain([("reg.example/other:1".into(), false)]);
        assert_eq!(found, expected.collect::<Vec<_>>(), "{provider}");
    }
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn hypershifts_own_fixtures_give_their_cluster_versions() {
    for (file, count) in [
        ("aws-default-capabilities.yaml", 16),
        ("azure-image-registry-disabled.yaml", 15),
    ] {
        let case = example("hosted-cluster")
            .with_path(corpus("hypershift").join(file))
            .options(json!({"operand": "example"}));
        let version = kubectl::read(case.data("cluster-version.yaml").as_bytes()).unwrap();
        let enabled = &version[0]["spec"]["capabilities"]["additionalEnabledCapabilities"];
        assert_eq!(enabled.as_array().unwrap().len(), count);
    }
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn llama_stacks_own_samples_get_the_right_image() {
    for name in [
        "llamastackdistribution-sample",
        "llamastack-with-userconfig",
        "llamastackdistribution-network-example",
        "llamastackdistribution-public",
        "llamastack-without-userconfig",
    ] {
        let case = example("llama-stack")
            .with_path(corpus("llama-stack/config/samples"))
            .options(json!({"operand": name}));
        assert_eq!(
            case.images(),
            ["quay.io/example/distribution-starter:0.2.22-fix1"],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn the_autoscalers_own_config_maps_work_as_sources() {
    let files = read_files(&corpus("wva"));
    assert_eq!(files.len(), 6);
    for file in files {
        let source = kubectl::read(&file.content).unwrap().remove(0);
        let marked = object(
            "v1",
            "ConfigMap",
            "settings",
            &format!(
                "  annotations: {{fitout.dev/data-from: {}}}",
                source["metadata"]["name"]
            ),
        );
        let case = blueprint("", &marked, "")
            .with_path(&file.path)
            .options(json!({"systemNamespace": source["metadata"]["namespace"]}));
        assert_eq!(
            kubectl::read(case.yaml().as_bytes()).unwrap()[0]["data"],
            source["data"],
            "{}",
            file.path
        );
    }
}
