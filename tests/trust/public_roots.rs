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

/// A release with `noise` KiB of text that does not compress, as Helm gives it to a post-renderer.
fn large_release(noise: u32, more: &[Value]) -> Output {
    let from_helm = |kind, name: &str, mut annotations: Value| {
        annotations["postrenderer.helm.sh/postrender-filename"] = json!("a.yaml");
        annotated(kind, name, annotations)
    };
    let text: String = (0..noise * 32)
        .map(|n| base16ct::lower::encode_string(&Sha256::digest(n.to_be_bytes())))
        .collect();
    let objects = [
        from_helm("Deployment", "web", json!({})),
        from_helm(
            "Job",
            "hook",
            json!({"helm.sh/hook": "pre-delete", "helm.sh/hook-weight": "-5"}),
        ),
        from_helm(
            "Deployment",
            "wants",
            json!({"fitout.dev/trust-clients": "java"}),
        ),
        object("v1", "ConfigMap", "dashboards", "data", json!({"a": text})),
    ];
    let mut request = with_ca(plain(&[more, &objects].concat()), &Pki::new().root("a"));
    request.options.private_only = false;
    let rendered = fitout::render(&request);
    Output {
        objects: crate::documents(&rendered.yaml),
        codes: crate::codes(&rendered.diagnostics),
    }
}

fn has_truststore(output: &Output) -> [bool; 3] {
    ["web", "hook", "wants"].map(|it| output.variable(it, "JAVA_TOOL_OPTIONS").is_some())
}

#[test]
fn a_large_helm_release_has_fewer_copies_and_keeps_its_truststore() {
    for (noise, shared) in [
        (0, [false, false]),
        (100, [false, true]),
        (200, [true, true]),
    ] {
        let output = large_release(noise, &[]);
        assert_eq!(has_truststore(&output), [true; 3]);
        assert_eq!(
            output.codes,
            Vec::from_iter((noise > 0).then_some("note ca-bundle-large"))
        );
        for (index, is_shared) in shared.into_iter().enumerate() {
            let [web, hook] = ["web", "hook"].map(|it| {
                let source = &output.pod(it)["volumes"][0]["projected"]["sources"][index];
                &output.get(source["configMap"]["name"].as_str().unwrap())["metadata"]
            });
            assert_eq!(web == hook, is_shared, "{noise}");
            if is_shared {
                assert_eq!(
                    [
                        "helm.sh/hook",
                        "helm.sh/hook-weight",
                        "helm.sh/hook-delete-policy"
                    ]
                    .map(|key| &web["annotations"][key]),
                    [
                        "pre-install,pre-upgrade,pre-rollback",
                        "-6",
                        "before-hook-creation"
                    ]
                );
            }
        }
    }
}

#[test]
fn a_release_that_cannot_be_made_small_enough_goes_without_truststores_that_nobody_asked_for() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    // With no room for two bundles either, the hook shares one.
    for (output, notes) in [
        (large_release(320, &[]), &["note ca-bundle-large"][..]),
        (large_release(200, &[namespace]), &[]),
    ] {
        assert_eq!(has_truststore(&output), [false, false, true]);
        assert_eq!(output.codes, [&["warning ca-bundle-large"], notes].concat());
        let sources = ["web", "hook"].map(|it| output.pod(it)["volumes"][0].clone());
        assert_eq!(sources[0] == sources[1], !notes.is_empty());
    }
}
