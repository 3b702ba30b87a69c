//! The sources that Blueprints and Operands name.

use crate::pki::{Pki, ROOT, RSA, Spec, body, der, prefixed};
use crate::{NOW, codes, documents, inspect};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fitout::{File, Request, Verdict, plan, render};

const PLATFORM: &str = "sources: [{configMap: platform, optional: true}]";
const CORP: &str = "sources: [{configMap: corp}]";

const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: '${fitout.name}'}
spec:
  template:
    spec:
      containers: [{name: app, image: r.example/app:1}, {name: proxy, image: r.example/proxy:1}]
";

fn operand(namespace: &str, trust: &str) -> String {
    format!(
        "apiVersion: fitout.dev/v1alpha1\nkind: Operand\nmetadata: {{name: chat, namespace: {namespace}}}\n\
         spec: {{blueprint: app, trust: {{{trust}}}}}\n"
    )
}

fn config_map(namespace: &str, name: &str, data: &[(&str, &str)]) -> String {
    let data: String = data
        .iter()
        .map(|(key, text)| format!("  {key}: |\n{}", prefixed(text, "    ")))
        .collect();
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: {namespace}}}\ndata:\n{data}"
    )
}

fn request(blueprint_trust: &str, operand_trust: &str, context: &[String]) -> Request {
    let blueprint = format!(
        "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {{name: app}}\nspec:\n  allowedNamespaces: ['*']\n  \
         components: [{{name: app, manifests: [app.yaml]}}]\n  trust: {{privateOnly: true, {blueprint_trust}}}\n"
    );
    let mut request = Request::new(vec![
        File::new("blueprint.yaml", blueprint),
        File::new("app.yaml", WORKLOAD),
    ]);
    request
        .files
        .push(File::new("operand.yaml", operand("team", operand_trust)));
    request.context = context
        .iter()
        .enumerate()
        .map(|(index, text)| File::new(format!("{index}.yaml"), text.as_str()))
        .collect();
    request.now = Some(NOW.into());
    request
}

/// The bundle, which is empty when nothing is mounted, and the diagnostics.
fn outcome(request: &Request) -> (String, Vec<String>) {
    let rendered = render(request);
    let managed = documents(&rendered.yaml)
        .into_iter()
        .find(|object| object["metadata"]["name"] == "chat-ca-bundle");
    assert_eq!(rendered.yaml.contains("volumeMounts"), managed.is_some());
    (
        managed.map_or(String::new(), |it| {
            it["data"]["ca-bundle.crt"].as_str().unwrap().into()
        }),
        codes(&rendered.diagnostics),
    )
}

#[test]
fn each_kind_of_source_is_read() {
    let pki = Pki::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| pki.root(name));
    let keys = |namespace| {
        config_map(
            namespace,
            "corp",
            &[("ca-bundle.crt", &a), ("other", &b), ("blank", "\n")],
        )
    };
    let binary = format!("binaryData: {{ca.der: {}}}\n", STANDARD.encode(der(&c)));
    let context = [
        keys("team") + &binary,
        config_map("fitout-system", "corp", &[("ca-bundle.crt", &c)]),
    ];
    for (blueprint, operand, want) in [
        ("", CORP, a.clone()),
        (
            "",
            "sources: [{configMap: corp, namespace: team}]",
            a.clone(),
        ),
        (
            "",
            "sources: [{configMap: corp, keys: [ca.der, other, blank]}]",
            format!("{b}{c}"),
        ),
        (
            "sources: [{configMap: corp, optional: true}]",
            "",
            format!("{a}{b}{c}"),
        ),
        (
            "sources: [{configMap: corp, system: true}]",
            CORP,
            format!("{a}{c}"),
        ),
        (
            PLATFORM,
            &format!("sources: [{{inline: {b:?}}}]"),
            b.clone(),
        ),
    ] {
        assert_eq!(
            outcome(&request(blueprint, operand, &context)),
            (inspect(want).pem, vec![]),
            "{blueprint} {operand}"
        );
    }
}

#[test]
fn a_verdict_names_its_source_key_and_line() {
    let pki = Pki::new();
    let (a, old) = (
        pki.root("a"),
        pki.issue(
            "old",
            Spec {
                until: "20300615",
                ..ROOT
            },
        ),
    );
    let found = plan(&request(
        "",
        CORP,
        &[config_map(
            "team",
            "corp",
            &[("ca-bundle.crt", &format!("\n# ours\n{a}{old}"))],
        )],
    ));
    let report = &found.operands[0].certificates[1];
    let value_line = 3 + a.lines().count() as u32;
    assert_eq!(
        (&*report.source, report.key.as_deref()),
        ("ConfigMap team/corp", Some("ca-bundle.crt"))
    );
    assert_eq!(
        (report.verdict, report.value_line),
        (Verdict::Expiring, Some(value_line))
    );
    assert_eq!(
        (report.at.file.as_deref(), report.at.line),
        (Some("0.yaml"), Some(5 + value_line))
    );
    let message = format!(
        "`old` expires on 2030-06-15 (line {value_line} of key `ca-bundle.crt` of ConfigMap team/corp)"
    );
    assert_eq!(
        (&found.diagnostics[0].message, &found.diagnostics[0].at),
        (&message, &report.at)
    );
    assert_eq!(found.recheck_at.as_deref(), Some("2030-06-15T00:00:01Z"));
}

#[test]
fn a_required_source_is_strict_and_an_optional_one_lenient() {
    let a = Pki::new().root("a");
    let cut_off = format!("{a}-----BEGIN CERTIFICATE-----\nMIIB\n");
    let source = |key, text| vec![config_map("team", "corp", &[(key, text)])];
    for (context, required, kept, optional) in [
        (vec![], "error ca-source-missing", "", None),
        (
            vec![config_map("elsewhere", "corp", &[("ca-bundle.crt", &a)])],
            "error ca-source-missing",
            "",
            None,
        ),
        (source("ca.crt", &a), "error ca-key-missing", &a, None),
        (
            source("ca-bundle.crt", "\n"),
            "error ca-source-empty",
            "",
            None,
        ),
        (
            source("ca-bundle.crt", "todo"),
            "error ca-block-invalid",
            "",
            Some("warning ca-block-invalid"),
        ),
        (
            source("ca-bundle.crt", &cut_off),
            "error ca-block-invalid",
            &a,
            Some("warning ca-block-invalid"),
        ),
    ] {
        assert_eq!(
            outcome(&request("", CORP, &context)),
            (String::new(), vec![required.into()])
        );
        let lenient = outcome(&request(
            "",
            "sources: [{configMap: corp, optional: true}]",
            &context,
        ));
        assert_eq!(
            lenient,
            (
                kept.into(),
                optional.into_iter().map(String::from).collect()
            ),
            "{required}"
        );
    }
}

#[test]
fn an_unreadable_source_is_not_an_absent_one() {
    let mut request = request(PLATFORM, "", &[]);
    request.unreadable = vec!["/ConfigMap/team/platform".into()];
    assert_eq!(outcome(&request).1, ["error object-unreadable"]);
}

#[test]
fn an_empty_bundle_never_replaces_one_that_exists() {
    let blank = config_map("team", "platform", &[("odh-ca-bundle.crt", "\n")]);
    let managed = config_map(
        "team",
        "chat-ca-bundle",
        &[("ca-bundle.crt", &Pki::new().root("a"))],
    );
    assert_eq!(
        outcome(&request(PLATFORM, "", std::slice::from_ref(&blank))),
        (String::new(), vec![])
    );
    assert_eq!(
        outcome(&request(PLATFORM, "", &[blank, managed.clone()])).1,
        ["error ca-bundle-empty"]
    );

    let mut installed = request(PLATFORM, "", &[]);
    installed.files[2]
        .content
        .extend(b"status: {inventory: [{id: /ConfigMap/team/chat-ca-bundle}]}\n");
    assert_eq!(outcome(&installed).1, ["error ca-bundle-empty"]);
    assert_eq!(
        outcome(&request(PLATFORM, "allowEmpty: true", &[managed])),
        (String::new(), vec![])
    );
}

#[test]
fn dropping_the_only_root_says_when_it_expired() {
    let old = Pki::new().issue(
        "old",
        Spec {
            until: "20250304",
            ..ROOT
        },
    );
    let found = plan(&request(
        "dropExpired: true",
        CORP,
        &[config_map("team", "corp", &[("ca-bundle.crt", &old)])],
    ));
    let error = found
        .diagnostics
        .iter()
        .find(|each| each.code == fitout::Code::CaBundleEmpty)
        .unwrap();
    assert!(found.operands[0].blocked && error.message.ends_with("expired on 2025-03-04"));
}

#[test]
fn a_source_that_is_declared_wrongly_blocks_even_when_optional() {
    let a = Pki::new().root("a");
    let context = ["team", "other", "fitout-system"]
        .map(|namespace| config_map(namespace, "corp", &[("ca-bundle.crt", &a)]));
    for (source, want) in [
        (
            "configMap: corp, namespace: other",
            "error ca-source-forbidden",
        ),
        ("configMap: corp, system: true", "error ca-source-forbidden"),
        ("configMap: other/corp", "error name-invalid"),
        ("configMap: chat-ca-bundle", "error source-overwritten"),
        ("configMap: corp, inline: x", "error field-invalid"),
        ("keys: [a]", "error field-invalid"),
    ] {
        let request = request(
            "",
            &format!("sources: [{{{source}, optional: true}}]"),
            &context,
        );
        assert_eq!(
            outcome(&request),
            (String::new(), vec![want.into()]),
            "{source}"
        );
    }
}

#[test]
fn one_operands_source_does_not_reach_another() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let source = |namespace, text| config_map(namespace, "corp", &[("ca-bundle.crt", text)]);
    let context = [
        source("team", &a),
        source("two", &b),
        source("zero", "junk"),
        operand("two", CORP),
        operand("zero", CORP),
    ];
    let found = plan(&request("", CORP, &context)).operands;
    let hashes: Vec<_> = found
        .iter()
        .map(|operand| (operand.blocked, operand.bundle.clone().map(|it| it.sha256)))
        .collect();
    let hash = |pem| inspect(pem).bundle.map(|it| it.sha256);
    assert_eq!(hashes, [(false, hash(&a)), (false, hash(&b)), (true, None)]);
    assert_eq!(found[2].certificates[0].verdict, Verdict::Refused);
}

#[test]
fn a_blueprint_may_choose_the_containers() {
    let context = [config_map(
        "team",
        "corp",
        &[("ca-bundle.crt", &Pki::new().root("a"))],
    )];
    let objects = documents(&render(&request("containers: [app]", CORP, &context)).yaml);
    let containers = objects[1]["spec"]["template"]["spec"]["containers"]
        .as_array()
        .unwrap();
    assert_eq!(
        containers
            .iter()
            .map(|it| it.get("volumeMounts").is_some())
            .collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(
        codes(&plan(&request("containers: [app, prxy]", CORP, &context)).diagnostics),
        ["warning ca-not-mounted"]
    );
}

#[test]
fn no_command_shows_a_private_key() {
    let pki = Pki::new();
    let a = pki.issue("a", Spec { key: RSA, ..ROOT });
    let key = pki.read("a.key");
    let leaky = format!("{a}{key}");
    let platform = config_map("team", "platform", &[("ca-bundle.crt", &leaky)]);
    let binary = format!(
        "{}binaryData: {{k: {}}}\n",
        config_map("team", "platform", &[("a", &a)]),
        STANDARD.encode(der(&key))
    );
    let cases = [
        (
            request(PLATFORM, "", std::slice::from_ref(&platform)),
            "ca-private-key",
        ),
        (request(PLATFORM, "", &[binary]), "ca-private-key"),
        (
            request(
                "",
                "sources: [{configMap: platform}]",
                std::slice::from_ref(&platform),
            ),
            "ca-private-key",
        ),
        (
            request(
                "",
                &format!("sources: [{{inline: {leaky:?}, optional: true}}]"),
                &[String::new()],
            ),
            "ca-private-key",
        ),
        (
            request(
                "",
                &format!("sources: [{{inlin: {key:?}}}]"),
                &[String::new()],
            ),
            "field-unknown",
        ),
        (
            request(
                "",
                &format!("sources: [{{configMap: {key:?}}}]"),
                &[String::new()],
            ),
            "field-invalid",
        ),
        (
            request("", &format!("sources: [{key:?}]"), &[String::new()]),
            "field-type",
        ),
        (
            request(PLATFORM, "", &[platform.replace("    MIIE", "MIIE")]),
            "yaml-syntax",
        ),
    ];
    for (request, code) in cases {
        request
            .files
            .iter()
            .chain(&request.context)
            .for_each(|file| pki.write(&file.path, &file.content));
        for command in ["render", "render -o json", "explain", "explain -o json"] {
            let output = pki.try_run(&format!(
                "fitout {command} blueprint.yaml app.yaml operand.yaml --with 0.yaml"
            ));
            let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(shown.contains(code), "{command} lacks {code}: {shown}");
            // The first lines hold the modulus, which its certificate shows too.
            let mut pieces = body(&key).skip(7).filter_map(|line| line.get(..24));
            assert!(
                pieces.all(|piece| !shown.contains(piece)),
                "{command}: {shown}"
            );
        }
    }
}
