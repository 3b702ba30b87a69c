//! `fitout certs`, and the llama-stack example.

use crate::pki::{Pki, ROOT, SERVER, Spec, prefixed};
use crate::{NOW, documents, inspect};
use std::process::Output;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/llama-stack");

/// The exit status, standard output and standard error.
fn parts(output: Output) -> (i32, String, String) {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (
        output.status.code().unwrap(),
        text(&output.stdout),
        text(&output.stderr),
    )
}

#[test]
fn the_table_has_a_row_for_every_block() {
    let pki = Pki::new();
    let (a, old) = (
        pki.root("a"),
        pki.issue(
            "old",
            Spec {
                until: "20250304",
                ..ROOT
            },
        ),
    );
    pki.write("mixed.pem", format!("{old}{}", pki.read("a.key")));
    let (status, table, _) =
        parts(pki.try_run(&format!("fitout certs a.pem mixed.pem --now {NOW}")));
    let short = |pem: &str| {
        inspect(pem).certificates[0]
            .sha256
            .as_deref()
            .unwrap()
            .split_at(12)
            .0
            .to_owned()
    };
    let key_line = old.lines().count() + 1;
    let rows: Vec<String> = table
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let want = [
        "VERDICT EXPIRES SHA-256 SOURCE SUBJECT".to_owned(),
        format!("kept 2090-01-01 {} a.pem:1 CN=a", short(&a)),
        format!("expired 2025-03-04 {} mixed.pem:1 CN=old", short(&old)),
        format!("refused - - mixed.pem:{key_line} a private key"),
    ];
    assert_eq!((status, rows), (1, want.to_vec()));
}

#[test]
fn a_bundle_is_printed_only_when_there_is_no_error() {
    let pki = Pki::new();
    let a = pki.root("a");
    for (flags, status, printed) in [
        ("-o pem", 1, ""),
        ("-o pkcs12", 1, ""),
        ("-o pem --optional", 0, &a),
        ("-o pem --optional --strict", 1, ""),
        ("-o pem --optional --strict --allow ca-private-key", 0, &a),
        ("-o pem --allow ca-private-key", 1, ""),
        ("-o pem --optional --now tomorrow", 1, ""),
        ("--host app.example", 2, ""),
    ] {
        let (found, output, _) = parts(pki.try_run(&format!("fitout certs a.pem a.key {flags}")));
        assert_eq!((found, output.as_str()), (status, printed), "{flags}");
    }
    let json: serde_json::Value =
        serde_json::from_slice(&pki.run(&format!("fitout certs a.pem -o json --now {NOW}")))
            .unwrap();
    assert_eq!(
        json,
        serde_json::to_value(
            crate::inspect_with(&a, |request| request.files[0].path = "a.pem".into())
        )
        .unwrap()
    );
}

#[test]
fn the_exit_status_says_whether_a_server_is_trusted() {
    let pki = Pki::new();
    pki.root("root");
    pki.issue(
        "leaf",
        Spec {
            issuer: Some("root"),
            extensions: SERVER,
            ..ROOT
        },
    );
    let (status, output, _) =
        parts(pki.try_run("fitout certs root.pem --verify leaf.pem --host app.example"));
    assert!(
        status == 0 && output.ends_with("app.example is trusted, through:\n  CN=leaf\n  CN=root\n"),
        "{output}"
    );
    let (status, _, complaint) =
        parts(pki.try_run("fitout certs root.pem --verify leaf.pem --host b.example"));
    assert!(
        status == 1 && complaint.contains("does not trust `b.example`"),
        "{complaint}"
    );
}

#[test]
fn the_example_mounts_its_private_ca_and_the_platforms_roots() {
    let pki = Pki::new();
    let run = |command: &str| {
        parts(
            pki.command(&format!("fitout {command} --now {NOW}"))
                .arg(EXAMPLE)
                .output()
                .unwrap(),
        )
    };
    let (status, yaml, complaint) = run("render");
    assert_eq!((status, complaint.as_str()), (0, ""));
    let found = inspect(&yaml);
    assert_eq!(
        found
            .bundle
            .map(|bundle| (bundle.count > 100, bundle.public_roots)),
        Some((true, true))
    );
    assert!(
        run("explain")
            .1
            .contains("kept O=Example Corp, CN=Example Corp Root CA: until 2070-01-01")
    );
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn the_llama_stack_sample_gets_its_ca_bundle() {
    let pki = Pki::new();
    let a = pki.root("a");
    let corpus = std::fs::canonicalize(std::env::var("FITOUT_CORPUS").unwrap()).unwrap();
    let sample = std::fs::read_to_string(
        corpus.join("llama-stack/config/samples/example-with-ca-bundle.yaml"),
    )
    .unwrap();
    pki.write("sample.yaml", &sample);
    pki.write(
        "elsewhere.yaml",
        sample.replacen(
            "custom-ca-bundle\n",
            "custom-ca-bundle\n        configMapNamespace: other\n",
            1,
        ),
    );
    let source = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: custom-ca-bundle}\ndata:\n  ca-bundle.crt: |\n";
    pki.write("ca.yaml", format!("{source}{}", prefixed(&a, "    ")));
    let render = |with: &str| {
        parts(
            pki.command(&format!(
                "fitout render --operand llamastack-with-config {with}"
            ))
            .arg(EXAMPLE)
            .output()
            .unwrap(),
        )
    };
    let objects = documents(&render("--with sample.yaml --with ca.yaml").1);
    assert_eq!(
        objects[0]["metadata"]["name"],
        "llamastack-with-config-ca-bundle"
    );
    assert!(
        objects[0]["data"]["ca-bundle.crt"]
            .as_str()
            .unwrap()
            .contains(&a)
    );
    assert_eq!(
        objects[1]["spec"]["template"]["spec"]["containers"][0]["env"][2]["name"],
        "SSL_CERT_FILE"
    );
    assert!(
        render("--with sample.yaml")
            .2
            .contains("error[ca-source-missing]")
    );
    assert!(
        render("--with elsewhere.yaml --with ca.yaml")
            .2
            .contains("error[ca-source-forbidden]")
    );
}

#[test]
fn the_rotation_walk_through_runs_as_written() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ca-rotation.md"))
        .unwrap();
    let script: String = page
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap())
        .collect();
    let script = format!(
        "fitout() {{ '{}' \"$@\"; }}\n{script}",
        env!("CARGO_BIN_EXE_fitout")
    );
    let (status, output, complaint) =
        parts(Pki::new().command("sh -ec").arg(script).output().unwrap());
    assert_eq!(
        (status, output.matches("is trusted").count()),
        (0, 3),
        "{complaint}"
    );
    assert!(
        complaint.contains("warning[ca-expiring]")
            && complaint.contains("error[ca-server-untrusted]")
    );
}
