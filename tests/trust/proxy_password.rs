//! A proxy's password lives only in a Secret.

use crate::kubelet::{environment, secret};
use crate::manifests::{Output, annotated, causes, configured, plain, web};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fitout::{Cause, DiffRequest, File, Request, diff, plan};
use serde_json::{Value, json};

const URL: &str = "http://me:hunter2$$@proxy.example:3128";

fn with_flag(container: Value, url: &str) -> Request {
    let mut request = plain(&[web(container, json!({}))]);
    request.options.proxy = Some(url.into());
    request
}

fn from_secret(pairs: &[(&str, &str)]) -> Request {
    let mut request = configured(plain(&[web(json!({}), json!({}))]), "proxy", "secret: corp");
    let mut given = secret("corp", pairs);
    given["metadata"]["namespace"] = json!("fitout-system");
    request
        .context
        .push(File::new("secret.json", given.to_string()));
    request
}

fn holds_password(text: &str) -> bool {
    text.contains("hunter2") || text.contains(&STANDARD.encode("http://me:hunter2$"))
}

#[test]
fn only_a_secret_holds_it_and_the_container_gets_it() {
    for request in [
        with_flag(json!({}), URL),
        with_flag(json!({"envFrom": [{"secretRef": {"name": "own"}}]}), URL),
        from_secret(&[("httpProxy", URL), ("httpsProxy", &format!("{URL}\r\n"))]),
        from_secret(&[("HTTP_PROXY", URL), ("https_proxy", URL)]),
    ] {
        let output = Output::of(&request);
        let holders = output
            .objects
            .iter()
            .filter(|it| holds_password(&it.to_string()));
        assert_eq!(Vec::from_iter(holders), [output.get("web-fitout-proxy")]);
        let found = environment(&output, "web", &[secret("own", &[])]);
        assert_eq!(
            ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"].map(|it| &found[it]),
            [URL; 4]
        );
        assert!(!holds_password(
            &serde_json::to_string(&plan(&request)).unwrap()
        ));
    }
}

#[test]
fn a_new_one_replaces_the_pods_and_no_diff_shows_it() {
    let (old, new) = (
        with_flag(json!({}), "http://token@proxy.example:3128"),
        with_flag(json!({}), URL),
    );
    assert_eq!(
        plan(&old).operands[0]
            .proxy
            .as_ref()
            .unwrap()
            .http_proxy
            .as_deref(),
        Some("http://***@proxy.example:3128")
    );
    assert_eq!(causes(old.clone(), new.clone()), [Cause::Proxy]);
    for old in [old, plain(&[web(json!({}), json!({}))])] {
        assert!(!holds_password(
            &serde_json::to_string(&diff(&DiffRequest {
                old,
                new: new.clone()
            }))
            .unwrap()
        ));
    }
}

#[test]
fn rendering_again_with_another_proxy_leaves_no_password_behind() {
    let earlier = Output::of(&with_flag(
        json!({"envFrom": [{"secretRef": {"name": "own"}}]}),
        URL,
    ));
    let mut request = plain(&earlier.objects);
    request.options.proxy = Some("http://new.example".into());
    let output = Output::of(&request);
    assert!(output.objects.iter().all(|it| it["kind"] != "Secret"));
    assert_eq!(
        environment(&output, "web", &[secret("own", &[])])["HTTPS_PROXY"],
        "http://new.example"
    );
}

#[test]
fn a_secret_with_no_good_address_is_an_error_that_does_not_quote_it() {
    for pairs in [[("url", URL)], [("httpProxy", "me:hunter2@proxy")]] {
        let found = plan(&from_secret(&pairs));
        assert_eq!(crate::codes(&found.diagnostics), ["error proxy-invalid"]);
        assert!(!holds_password(&serde_json::to_string(&found).unwrap()));
    }
}

#[test]
fn one_note_says_that_java_goes_without_it_even_if_the_other_address_has_none() {
    let job = annotated("Job", "job", json!({}));
    let settings = format!("{{httpProxy: 'http://proxy.example:3128', httpsProxy: '{URL}'}}");
    let output = Output::of(&configured(
        plain(&[web(json!({}), json!({})), job]),
        "proxy",
        &settings,
    ));
    assert_eq!(output.codes, ["note proxy-not-set"]);
}
