//! A private CA adds to the public roots.

use crate::inspect;
use crate::manifests::{Output, annotated, object, plain, web, with_ca};
use crate::pki::{Pki, system_roots};
use fitout::{BundleSummary, Request, plan};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn request(pem: &str) -> Request {
    let mut request = with_ca(plain(&[web(json!({}), json!({}))]), pem);
    request.options.private_only = false;
    request
}

fn summary(request: &Request) -> BundleSummary {
    plan(request).operands.remove(0).bundle.unwrap()
}

fn pem_of(output: &Output) -> &str {
    output.get("web-ca-bundle")["data"]["ca-bundle.crt"]
        .as_str()
        .unwrap()
}

fn block_of(pem: &str, subject: &str) -> String {
    let blocks = pem.split_inclusive("-----END CERTIFICATE-----\n");
    let is_it = |block: &&str| {
        inspect(block).certificates[0]
            .subject
            .as_ref()
            .unwrap()
            .ends_with(subject)
    };
    blocks.into_iter().find(is_it).unwrap().into()
}

#[test]
fn mozillas_roots_are_added_unless_the_sources_hold_a_set_or_it_is_private_only() {
    let ca = Pki::new().root("a");
    let output = Output::of(&request(&ca));
    let (pem, added) = (pem_of(&output), summary(&request(&ca)).added_roots);
    assert!(pem.contains(&ca) && added > 100 && output.codes.is_empty());
    assert_eq!(pem.matches("BEGIN").count(), added + 1);

    let picked = block_of(pem, "CN=ISRG Root X1");
    assert_eq!(
        pem_of(&Output::of(&request(&(picked + &ca)))),
        pem,
        "one public root is no set"
    );
    assert_eq!(summary(&request(&(system_roots() + &ca))).added_roots, 0);
    assert_eq!(pem_of(&Output::of(&with_ca(request(&ca), &ca))), ca);
}

#[test]
fn a_root_that_a_source_rejects_is_not_added() {
    let pki = Pki::new();
    let ca = pki.root("a");
    let root = block_of(pem_of(&Output::of(&request(&ca))), "CN=ISRG Root X1");
    pki.write("public.pem", &root);
    let rejected = pki.text("openssl x509 -in public.pem -addreject serverAuth -trustout");
    assert!(!pem_of(&Output::of(&request(&(rejected + &ca)))).contains(&root));
}

#[test]
fn the_summary_speaks_of_the_private_ca_whoever_gives_the_public_roots() {
    let pki = Pki::new();
    let ca = pki.root("corp");
    let alone = summary(&with_ca(request(&ca), &ca));
    let added = summary(&request(&ca));
    assert_eq!(
        (added.count, &added.upcoming, &added.next_public_expiry),
        (1, &alone.upcoming, &None)
    );
    pki.write(
        "roots.cjs",
        "console.log(require('tls').rootCertificates.join('\\n'))",
    );
    let given = summary(&request(&(pki.text("node roots.cjs") + &ca)));
    assert_eq!(
        (&given.upcoming, &given.next_expiry),
        (&alone.upcoming, &alone.next_expiry)
    );
    assert!(
        given
            .next_public_expiry
            .is_some_and(|it| Some(it) < alone.next_expiry)
    );
}

#[test]
fn no_object_is_too_large_for_client_side_apply() {
    let ca = Pki::new().root("a");
    for pem in [ca.clone(), system_roots() + &ca] {
        let output = Output::of(&request(&pem));
        assert!(
            output
                .objects
                .iter()
                .all(|object| object.to_string().len() < 250 << 10)
        );
        let names =
            ["web-ca-bundle", "web-ca-truststore"].map(|name| json!({"configMap": {"name": name}}));
        assert_eq!(
            output.pod("web")["volumes"][0]["projected"]["sources"],
            json!(names)
        );
        assert!(output.get("web-ca-truststore")["binaryData"]["truststore.p12"].is_string());
    }
}

#[test]
fn a_release_that_helm_could_not_store_goes_without_truststores_that_nobody_asked_for() {
    let ca = Pki::new().root("a");
    let from_helm = |kind, name: &str, mut annotations: Value| {
        annotations["postrenderer.helm.sh/postrender-filename"] = json!("a.yaml");
        annotated(kind, name, annotations)
    };
    for (noise, want) in [
        (0, [true, true, true]),
        (1600, [true, false, true]),
        (4000, [false, false, true]),
    ] {
        let text: String = (0..noise * 2)
            .map(|n: u32| base16ct::lower::encode_string(&Sha256::digest(n.to_be_bytes())))
            .collect();
        let objects = [
            from_helm("Deployment", "web", json!({})),
            from_helm("Job", "hook", json!({"helm.sh/hook": "pre-install"})),
            from_helm(
                "Deployment",
                "asks",
                json!({"fitout.dev/trust-clients": "java"}),
            ),
            object("v1", "ConfigMap", "dashboards", "data", json!({"a": text})),
        ];
        let mut request = with_ca(plain(&objects), &ca);
        request.options.private_only = false;
        let rendered = fitout::render(&request);
        let output = Output {
            objects: crate::documents(&rendered.yaml),
            codes: crate::codes(&rendered.diagnostics),
        };
        assert_eq!(
            ["web", "hook", "asks"].map(|it| output.variable(it, "JAVA_TOOL_OPTIONS").is_some()),
            want
        );
        assert_eq!(
            output.codes,
            Vec::from_iter((noise > 0).then_some("warning ca-bundle-large"))
        );
    }
}
