//! Pull secrets, for the pods that run a mirrored image.

use crate::manifests::{Output, configured, object, plain, variables, web, workload};
use fitout::{File, Request, plan};
use serde_json::{Value, json};

fn mirrored(objects: &[Value]) -> Request {
    let mut request = plain(objects);
    request.options.mirror = vec!["r.example=mirror.example/r".into()];
    request
}

fn secrets(output: &Output, workload: &str) -> Vec<String> {
    let list = output.pod(workload)["imagePullSecrets"]
        .as_array()
        .into_iter()
        .flatten();
    list.map(|secret| secret["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn only_pods_that_pull_from_the_mirror_get_them() {
    let other = |name, pod| {
        let container = json!({"image": "other.example/a:1", "env": variables(&[("RELATED_IMAGE_A", "r.example/a:1")])});
        workload("Deployment", name, json!({}), container, pod)
    };
    let mut request = mirrored(&[
        web(
            json!({}),
            json!({"imagePullSecrets": [{"name": "own"}, {"name": "b"}]}),
        ),
        other("names", json!({})),
        other(
            "init",
            json!({"initContainers": [{"name": "init", "image": "mirror.example/r/init:1"}]}),
        ),
        other(
            "volume",
            json!({"volumes": [{"name": "v", "image": {"reference": "r.example/model:1"}}]}),
        ),
    ]);
    request.options.pull_secret = vec!["b".into(), "a".into()];
    let output = Output::of(&request);
    let found = ["web", "names", "init", "volume"].map(|name| secrets(&output, name).join(" "));
    assert_eq!(found, ["own b a", "", "a b", "a b"]);
    let decisions = plan(&request).operands.remove(0).pull_secrets;
    assert_eq!(
        decisions[..2]
            .iter()
            .map(|it| (it.applied, it.reason.as_str()))
            .collect::<Vec<_>>(),
        [
            (true, "it runs the mirrored image `mirror.example/r/app:1`"),
            (false, "it runs no mirrored image")
        ]
    );
}

#[test]
fn a_pod_keeps_the_secrets_that_it_had_from_its_account() {
    let account = object(
        "v1",
        "ServiceAccount",
        "runner",
        "imagePullSecrets",
        json!([{"name": "vendor"}]),
    );
    let mut request = mirrored(&[
        web(json!({}), json!({"serviceAccountName": "runner"})),
        account,
    ]);
    request.options.pull_secret = vec!["mirror".into()];
    assert_eq!(secrets(&Output::of(&request), "web"), ["vendor", "mirror"]);
}

#[test]
fn an_account_in_the_context_counts_and_one_that_is_unseen_is_reported_where_it_may_matter() {
    let account = object(
        "v1",
        "ServiceAccount",
        "default",
        "imagePullSecrets",
        json!([{"name": "vendor"}]),
    );
    let sidecar = json!({"initContainers": [{"name": "agent", "image": "vendor.example/agent:1"}]});
    for (pod, is_given, want, codes) in [
        (sidecar.clone(), true, "vendor mirror", None),
        (
            sidecar,
            false,
            "mirror",
            Some("warning pull-secret-not-added"),
        ),
        (json!({}), false, "mirror", None),
    ] {
        let mut request = mirrored(&[web(json!({}), pod)]);
        request.options.pull_secret = vec!["mirror".into()];
        request
            .context
            .extend(is_given.then(|| File::new("account.json", account.to_string())));
        let output = Output::of(&request);
        assert_eq!(secrets(&output, "web").join(" "), want);
        assert_eq!(output.codes, Vec::from_iter(codes));
    }
}

#[test]
fn a_pod_whose_image_only_a_mirror_set_redirects_stays_as_it_is() {
    let set = json!({
        "apiVersion": "config.openshift.io/v1", "kind": "ImageTagMirrorSet", "metadata": {"name": "all"},
        "spec": {"imageTagMirrors": [{"source": "r.example", "mirrors": ["mirror.example/r"]}]},
    });
    let source = [web(json!({}), json!({}))];
    let mut request = plain(&source);
    request.context.push(File::new("set.json", set.to_string()));
    request.options.pull_secret = vec!["mirror".into()];
    assert_eq!(Output::of(&request).objects, source);
    assert!(
        plan(&request).diagnostics[0]
            .message
            .contains("global pull secret")
    );
}

#[test]
fn the_configuration_lists_them_and_the_flag_adds_more() {
    let request = |text| {
        configured(
            mirrored(&[web(json!({}), json!({}))]),
            "image-pull-secrets",
            text,
        )
    };
    for text in ["[a, b]", "- name: b\n- a", "a, b", "b\na"] {
        let mut request = request(text);
        request.options.pull_secret = vec!["c".into()];
        assert_eq!(
            secrets(&Output::of(&request), "web"),
            ["a", "b", "c"],
            "{text}"
        );
    }
    assert_eq!(Output::of(&request("a: b")).codes, ["error field-type"]);
    assert_eq!(Output::of(&request("shop/a")).codes, ["error name-invalid"]);

    let mut unmirrored = plain(&[web(json!({}), json!({}))]);
    unmirrored.options.pull_secret = vec!["a".into()];
    assert_eq!(
        Output::of(&unmirrored).codes,
        ["warning pull-secret-not-added"]
    );
}
