//! Packed Blueprints, and the schemas for editors.

use crate::cli::fitout;
use crate::support::*;

fn codes(case: &Case) -> Vec<&'static str> {
    fitout::pack(&case.0)
        .diagnostics
        .iter()
        .map(|found| found.code.as_str())
        .collect()
}

/// Returns the packed text.
#[track_caller]
fn packs_faithfully(case: Case) -> String {
    let packed = fitout::pack(&case.0);
    assert!(packed.ok, "{:#?}", packed.diagnostics);
    assert_eq!(
        fitout::pack(&files(&[("elsewhere/packed.yaml", &packed.yaml)]).0).yaml,
        packed.yaml
    );
    let mut rest = case.0.clone();
    rest.context = std::mem::take(&mut rest.files);
    rest.context.retain(|file| {
        !["blueprint.", "manifests/", "common/", "providers/"]
            .iter()
            .any(|own| file.path.contains(own))
    });
    assert_eq!(
        Case(rest).file("packed.yaml", &packed.yaml).yaml(),
        case.yaml()
    );
    packed.yaml
}

#[test]
fn a_packed_example_renders_the_same_bytes_and_packs_to_itself() {
    for name in [
        "autoscaler",
        "cloud-controller",
        "hosted-cluster",
        "llama-stack",
    ] {
        let packed = packs_faithfully(example(name));
        assert_eq!(fitout(&format!("pack examples/{name}"), "").stdout, packed);
        assert_eq!(
            crate::kubectl::read(packed.as_bytes()).unwrap()[0]["kind"],
            "Blueprint"
        );
    }
}

#[test]
fn files_keep_their_bytes_however_they_and_the_blueprint_were_saved() {
    let spec = r#"{"version": 2.30, "allowedNamespaces": ["*"], "components": [{"name": "a", "manifests": [".", "../manifests/shared.yaml"]}]}"#;
    let json = format!(
        r#"{{"apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {{"name": "app"}}, "spec": {spec}}}"#
    );
    let yaml = "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {name: app}\nspec:\n  version: 2.30\n  \
        allowedNamespaces: ['*']\n  components: [{name: a, manifests: [., ../manifests/shared.yaml]}]\n    # last";
    let manifest = config_map("c", &[("v", "${fitout.version} é\t")]);
    for blueprint in [json, yaml.into(), yaml.replace('\n', "\r\n")] {
        for text in [
            manifest.replace('\n', "\r\n"),
            format!("\u{feff}{manifest}"),
            format!("  \n{manifest}\n\n"),
            manifest.trim_end().into(),
        ] {
            let shared = object("v1", "Service", "s", "");
            let case = files(&[
                ("app/blueprint.yaml", &blueprint),
                ("app/manifests/a.yaml", &text),
                ("manifests/shared.yaml", &shared),
            ]);
            assert!(packs_faithfully(case).contains("\"2.30\""));
        }
    }
}

#[test]
fn what_a_cluster_would_refuse_or_expose_is_said() {
    let holding = |text: String| blueprint("", &config_map("c", &[("k", &text)]), "");
    assert_eq!(codes(&holding("a".repeat(200 << 10))), NONE);
    assert_eq!(codes(&holding("a".repeat(256 << 10))), ["pack-large"]);
    // The server stores six bytes for each `<`.
    for text in ["a".repeat(1536 << 10), "<".repeat(256 << 10)] {
        assert!(packs_faithfully(holding(text)).contains("compressedFiles:"));
    }
    let noise = (0..60_000_u64)
        .map(|at| {
            format!(
                "{:x}",
                <sha2::Sha256 as sha2::Digest>::digest(at.to_le_bytes())
                    .iter()
                    .fold(0_u128, |all, byte| all << 8 | u128::from(*byte))
            )
        })
        .collect::<String>();
    for text in [noise.repeat(2), "a".repeat(16 << 20)] {
        let packed = fitout::pack(&holding(text).0);
        assert!(
            !packed.ok
                && packed.yaml.is_empty()
                && packed.diagnostics[0].code.as_str() == "pack-too-large"
        );
        assert!(
            packed.diagnostics[0]
                .help
                .as_ref()
                .unwrap()
                .contains("`main.yaml`")
        );
    }
    assert_eq!(
        codes(&blueprint(
            "",
            &object("v1", "Secret", "s", "stringData: {a: b}"),
            ""
        )),
        ["pack-secret"]
    );
    assert_eq!(
        codes(&blueprint("imagesFrom: [gone.json]", "# none", "")),
        ["file-missing"]
    );
    assert_eq!(
        codes(&plain(&deployment("d", &["a:1"]))),
        ["blueprint-missing"]
    );
}

#[test]
fn compressed_files_that_are_broken_or_too_large_are_refused() {
    use base64::Engine;
    use std::io::Read;
    let mut bomb = Vec::new();
    flate2::read::GzEncoder::new(
        std::io::repeat(b'#').take(17 << 20),
        flate2::Compression::fast(),
    )
    .read_to_end(&mut bomb)
    .unwrap();
    let bomb = base64::engine::general_purpose::STANDARD.encode(bomb);
    for (text, code) in [
        (&*bomb, "limit-exceeded"),
        ("YWJj", "field-invalid"),
        (bomb.split_at(400).0, "field-invalid"),
    ] {
        assert_eq!(
            codes(&blueprint(
                &format!("compressedFiles: {{b.yaml: '{text}'}}"),
                "# none",
                ""
            ))[0],
            code
        );
    }
}

#[test]
fn the_shipped_schemas_are_current() {
    for kind in ["blueprint", "operand", "podpolicy"] {
        let path = format!("schemas/{kind}.json");
        let is_current =
            std::fs::read_to_string(&path).unwrap() == fitout(&format!("schema {kind}"), "").stdout;
        assert!(is_current, "run `cargo run -- schema {kind} > {path}`");
    }
}
