//! Sources as people save them, and as they break.

use crate::pki::{P256, Pki, ROOT, RSA, Spec, armour, body, der, prefixed, system_roots};
use crate::{codes, inspect, inspect_optional, verdicts};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fitout::Verdict::{Kept, Refused, Repaired};
use std::collections::BTreeSet;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn harmless_differences_give_the_same_bytes_and_no_remark() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let both = format!("{a}{b}");
    let clean = inspect(&both);
    assert!([format!("{a}{b}"), format!("{b}{a}")].contains(&clean.pem));
    let pkcs7 = "openssl crl2pkcs7 -nocrl -certfile a.pem -certfile b.pem";
    let unwrapped = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        body(&a).collect::<String>()
    );
    let manifest = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: ca}}\ndata:\n  mode: fast\n  ca: |\n{}",
        prefixed(&both, "    ")
    );
    for (case, content) in [
        ("reordered", format!("{b}{a}").into_bytes()),
        ("repeated", format!("{a}{b}{a}").into()),
        ("CRLF", both.replace('\n', "\r\n").into()),
        ("CR", both.replace('\n', "\r").into()),
        ("BOM", format!("\u{FEFF}{both}").into()),
        ("BOM before the second", format!("{a}\u{FEFF}{b}").into()),
        (
            "Latin-1 comment",
            [b"# Z\xFCrich\n", both.as_bytes()].concat(),
        ),
        ("no final newline", both.trim_end().into()),
        ("trailing spaces", both.replace('\n', " \t\n").into()),
        ("one long line", format!("{unwrapped}{b}").into()),
        (
            "prose",
            format!("# Paste -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----\n{both}")
                .into(),
        ),
        (
            "prose about BEGIN",
            format!("# Each starts with -----BEGIN CERTIFICATE-----\n{both}").into(),
        ),
        (
            "a text dump",
            [pki.run("openssl x509 -in a.pem -text"), b.clone().into()].concat(),
        ),
        ("UTF-16", utf16(&format!("\u{FEFF}{both}"))),
        (
            "big-endian UTF-16",
            format!("\u{FEFF}{both}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect(),
        ),
        ("DER", [der(&a), der(&b)].concat()),
        ("DER, then PEM", [der(&a), b.clone().into()].concat()),
        ("PKCS#7", pki.run(pkcs7)),
        ("binary PKCS#7", pki.run(&format!("{pkcs7} -outform der"))),
        (
            "PKCS#7 labelled as Windows does",
            pki.text(pkcs7).replace("PKCS7", "CERTIFICATE").into(),
        ),
        ("a ConfigMap", manifest.clone().into()),
        (
            "a ConfigMap from PowerShell",
            utf16(&format!("\u{FEFF}{}", manifest.replace('\n', "\r\n"))),
        ),
    ] {
        let found = inspect(content);
        assert_eq!(
            (&found.pem, &found.bundle, &found.diagnostics),
            (&clean.pem, &clean.bundle, &vec![]),
            "{case}"
        );
    }
}

#[test]
fn a_block_that_openssl_would_lose_is_repaired_with_a_warning() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let clean = inspect(format!("{a}{b}")).pem;
    for (content, want, line, phrase) in [
        (
            format!("{}{b}", a.trim_end()),
            [Kept, Repaired],
            a.lines().count(),
            "`b` began on the last line",
        ),
        (
            format!("{}{b}", prefixed(&a, "  ")),
            [Repaired, Kept],
            1,
            "`a` was indented",
        ),
        (
            format!("{}\n{b}", a.replace('\n', " ")),
            [Repaired, Kept],
            1,
            "`a` was folded",
        ),
    ] {
        let found = inspect(content);
        assert_eq!(
            (&found.pem, verdicts(&found)),
            (&clean, want.to_vec()),
            "{phrase}"
        );
        assert_eq!(codes(&found.diagnostics), ["warning ca-repaired"]);
        assert!(
            found.diagnostics[0].message.starts_with(phrase),
            "{}",
            found.diagnostics[0].message
        );
        assert_eq!(found.diagnostics[0].at.line, Some(line as u32));
    }
}

#[test]
fn a_commented_out_block_stays_out() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    for off in [
        prefixed(&a, "#"),
        prefixed(&a, "  # "),
        prefixed(&a, "# old: "),
        format!("#{a}"),
    ] {
        let found = inspect(format!("{off}{b}"));
        assert_eq!(
            (&found.pem, codes(&found.diagnostics)),
            (&b, vec!["note ca-commented-out".into()]),
            "{off}"
        );
    }
}

#[test]
fn a_broken_block_is_an_error_or_in_an_optional_source_a_warning() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let lines: Vec<&str> = b.split_inclusive('\n').collect();
    for (broken, phrase) in [
        (lines[..3].concat().into_bytes(), "cut off"),
        (lines[1..].concat().into(), "BEGIN line is missing"),
        (lines[3..].concat().into(), "BEGIN line is missing"),
        (
            b.replace("-----", "\u{2014}\u{2013}").into(),
            "BEGIN line is missing",
        ),
        (
            b.replace("CERTIFICATE", "certificate").into(),
            "BEGIN line is missing",
        ),
        (b.replace("END CERTIFICATE", "END PKCS7").into(), "cut off"),
        (
            [&lines[..2], &lines[3..]].concat().concat().into(),
            "not an X.509 certificate",
        ),
        (
            armour("CERTIFICATE", b"hello").into(),
            "not an X.509 certificate",
        ),
        (
            armour("CERTIFICATE", &[der(&b), vec![1, 2, 3]].concat()).into(),
            "not an X.509 certificate",
        ),
        (b.replacen("MII", "M*I", 1).into(), "base64 is damaged"),
        (
            b.replacen("MII", "Comment: ours\n\nMII", 1).into(),
            "header lines",
        ),
        (
            format!("{}\n", b.replace('\n', "\\n")).into(),
            "in place of line breaks",
        ),
        (format!("# ours{b}").into(), "text before BEGIN"),
        (prefixed(&b, "; ").into(), "text before BEGIN"),
        (
            pki.run("openssl pkey -in b.key -pubout"),
            "`PUBLIC KEY` block",
        ),
        (
            pki.run("openssl req -in csr"),
            "`CERTIFICATE REQUEST` block",
        ),
        (
            pki.run("openssl crl2pkcs7 -nocrl"),
            "PKCS#7 data with no certificate",
        ),
        ([der(&b), b"\n".into()].concat(), "binary data"),
        ([utf16(&b), b"\n".into()].concat(), "binary data"),
        (
            format!("{}\n", STANDARD.encode(&b)).into(),
            "BEGIN line is missing",
        ),
    ] {
        for content in [
            [a.as_bytes(), &broken].concat(),
            [a.as_bytes(), &broken, a.as_bytes()].concat(),
        ] {
            let (required, optional) = (inspect(&content), inspect_optional(&content));
            assert_eq!(
                codes(&required.diagnostics),
                ["error ca-block-invalid"],
                "{phrase}"
            );
            assert_eq!(
                codes(&optional.diagnostics),
                ["warning ca-block-invalid"],
                "{phrase}"
            );
            assert!(
                required.diagnostics[0].message.contains(phrase),
                "{phrase}: {}",
                required.diagnostics[0].message
            );
            assert_eq!(
                (
                    required.ok,
                    required.pem.as_str(),
                    optional.ok,
                    &optional.pem
                ),
                (false, "", true, &a)
            );
            assert_eq!(verdicts(&optional)[..2], [Kept, Refused]);
        }
    }
}

#[test]
fn a_plain_file_appended_to_a_utf16_one_is_not_lost_in_silence() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    for padding in ["", "\n"] {
        let found = inspect(
            [
                utf16(&format!("\u{FEFF}{a}")),
                format!("{b}{padding}").into(),
            ]
            .concat(),
        );
        assert!(
            !found.ok
                && found.diagnostics[0]
                    .message
                    .contains("appended to UTF-16 text")
        );
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_refused_with_the_fix() {
    let a = Pki::new().root("a");
    for content in [
        utf16(&a),
        a.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let found = inspect(content);
        assert_eq!(codes(&found.diagnostics), ["error ca-block-invalid"]);
        assert!(
            found.diagnostics[0]
                .help
                .as_ref()
                .unwrap()
                .contains("UTF-16 needs a byte order mark")
        );
    }
}

#[test]
fn no_damage_to_one_byte_loses_a_certificate_in_silence() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let both = format!("{a}{b}").into_bytes();
    for at in 0..both.len() {
        for with in [&b""[..], b"-", b"\n", b"#", b"\0", b" "] {
            let found = inspect_optional([&both[..at], with, &both[at + 1..]].concat());
            let count = found.bundle.map_or(0, |bundle| bundle.count);
            assert!(
                count == 2 || !found.diagnostics.is_empty(),
                "{with:?} at {at}"
            );
        }
    }
}

#[test]
fn a_private_key_in_any_form_is_refused_and_never_shown() {
    let pki = Pki::new();
    let (a, b) = (
        pki.issue("a", Spec { key: RSA, ..ROOT }),
        pki.issue("b", Spec { key: P256, ..ROOT }),
    );
    let clean = inspect(format!("{a}{b}")).pem;
    let key = pki.read("a.key");
    for form in [
        key.clone(),
        pki.text("openssl pkey -in a.key -traditional"),
        pki.text("openssl pkey -in b.key -traditional"),
        pki.text("openssl pkey -in a.key -aes256 -passout pass:secret"),
        pki.text("openssl pkey -in a.key -traditional -aes256 -passout pass:secret"),
        pki.text("openssl genpkey -algorithm ed25519"),
        key.replace("PRIVATE KEY", "CERTIFICATE"),
        key.replace("PRIVATE KEY", "OPENSSH PRIVATE KEY"),
        key.replace("-----END PRIVATE KEY-----\n", ""),
        prefixed(&key, "# "),
    ] {
        let content = format!("{a}{form}{b}");
        let (required, optional) = (inspect(&content), inspect_optional(&content));
        assert_eq!(
            codes(&required.diagnostics),
            ["error ca-private-key"],
            "{form}"
        );
        assert_eq!(
            (codes(&optional.diagnostics), &optional.pem),
            (vec!["warning ca-private-key".into()], &clean)
        );
        let shown = format!(
            "{:?}{:?}{:?}",
            required, optional.diagnostics, optional.certificates
        );
        assert!(
            body(&form)
                .filter(|line| line.len() > 40)
                .all(|line| !shown.contains(line))
        );
    }
    for key in ["a.key", "b.key"] {
        let found = inspect(pki.run(&format!("openssl pkey -in {key} -outform der")));
        assert_eq!(codes(&found.diagnostics), ["error ca-private-key"]);
    }
    let smuggled = armour("CERTIFICATE", &[der(&a), der(&key)].concat());
    assert_eq!(inspect_optional(format!("{smuggled}{b}")).pem, b);
}

#[test]
fn trust_settings_are_honoured() {
    let pki = Pki::new();
    let (a, b) = (pki.root("a"), pki.root("b"));
    let with = |settings: &str| pki.text(&format!("openssl x509 -in a.pem -trustout {settings}"));
    for settings in [
        "-addtrust serverAuth",
        "-addtrust anyExtendedKeyUsage",
        "-addreject clientAuth",
        "-setalias a",
        "",
    ] {
        let found = inspect(with(settings));
        assert_eq!(
            (&found.pem, codes(&found.diagnostics)),
            (&a, vec!["warning ca-repaired".into()]),
            "{settings}"
        );
    }
    let rejected = with("-addreject serverAuth");
    for distrusted in [
        rejected.clone(),
        rejected.replace("TRUSTED ", ""),
        with("-addreject anyExtendedKeyUsage"),
        with("-addtrust emailProtection"),
        format!("{a}{rejected}"),
        format!("{rejected}{a}"),
    ] {
        let found = inspect(format!("{distrusted}{b}"));
        assert_eq!((&found.pem, verdicts(&found)[0]), (&b, Refused));
        assert_eq!(codes(&found.diagnostics)[0], "warning ca-distrusted");
    }
}

#[test]
fn another_format_is_named_with_a_command_that_converts_it() {
    let pki = Pki::new();
    let a = pki.root("a");
    pki.run("keytool -importcert -noprompt -file a.pem -keystore a.jks -storetype jks -storepass changeit");
    for (content, name) in [
        (STANDARD.encode(&a).into_bytes(), "base64-encoded again"),
        (
            body(&a).collect::<Vec<_>>().join("\n").into(),
            "no BEGIN and END lines",
        ),
        (pki.run("gzip -c a.pem"), "gzip"),
        (
            pki.run("openssl pkcs12 -export -in a.pem -inkey a.key -passout pass:changeit"),
            "PKCS#12",
        ),
        (std::fs::read(pki.path("a.jks")).unwrap(), "Java keystore"),
    ] {
        let found = inspect(&content);
        assert_eq!(
            codes(&found.diagnostics),
            ["error ca-format-unsupported"],
            "{name}"
        );
        assert!(
            found.diagnostics[0].message.contains(name),
            "{name}: {}",
            found.diagnostics[0].message
        );

        pki.write("FILE", content);
        let command = found.diagnostics[0]
            .help
            .as_ref()
            .unwrap()
            .strip_prefix("convert it with: ")
            .unwrap();
        let command = command
            .replace("-nokeys", "-nokeys -passin pass:changeit")
            .replace("-rfc", "-rfc -storepass changeit");
        let converted = pki
            .command("sh -c")
            .arg(format!(
                "rm -f ca.pem ca.der; {command} && cat ca.[pd]e[mr]"
            ))
            .output()
            .unwrap();
        assert_eq!(inspect(converted.stdout).pem, a, "{command}");
    }
}

#[test]
fn text_that_is_no_certificate_is_not_taken_for_an_empty_source() {
    for text in ["<html>404 Not Found</html>", "/etc/pki/ca.pem", "0"] {
        assert_eq!(
            codes(&inspect(text).diagnostics),
            ["error ca-block-invalid"],
            "{text}"
        );
    }
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\ndata: {ca.crt: LS0t}\n";
    assert_eq!(
        codes(&inspect(secret).diagnostics),
        ["error ca-format-unsupported"]
    );
}

#[test]
fn a_manifests_invalid_names_are_not_repeated() {
    let found = inspect(
        r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a\nb"}, "data": {"\u001b": "-----BEGIN X-----"}}"#,
    );
    let message = "line 1 of key `(invalid name)` of ConfigMap (invalid name) holds a block";
    assert!(found.diagnostics[0].message.starts_with(message));
}

#[test]
fn the_public_roots_have_the_fingerprints_that_openssl_reports() {
    let pki = Pki::new();
    let roots = system_roots();
    let blocks = roots
        .split_inclusive("-----END CERTIFICATE-----\n")
        .filter(|block| block.contains("BEGIN"));
    let fingerprint = |block: &str| {
        pki.write("one.pem", block);
        let line = pki.text("openssl x509 -in one.pem -noout -fingerprint -sha256");
        line.trim()
            .split_once('=')
            .unwrap()
            .1
            .replace(':', "")
            .to_lowercase()
    };
    let want: BTreeSet<String> = blocks.map(fingerprint).collect();
    let found = inspect(&roots);
    let included = found.certificates.iter().filter(|report| report.included);
    assert_eq!(
        included
            .map(|report| report.sha256.as_deref().unwrap().to_owned())
            .collect::<BTreeSet<_>>(),
        want
    );
    assert!(want.len() > 50 && found.bundle.unwrap().public_roots);

    let again = inspect(&found.pem);
    assert!(
        again
            .certificates
            .iter()
            .map(|report| report.sha256.as_deref().unwrap())
            .eq(&want),
        "sorted"
    );
    assert_eq!(again.pem, found.pem);
}

/// One block that OpenSSL cannot parse makes it load no root at all.
#[test]
fn a_damaged_certificate_that_openssl_cannot_load_is_refused() {
    let pki = Pki::new();
    pki.root("a");
    let mut accepted = String::new();
    let rich = "openssl req -x509 -utf8 -newkey rsa:512 -nodes -keyout b.key -subj /C=CH/O=Zürich/CN=b -set_serial 1";
    for sound in [der(&pki.read("a.pem")), der(&pki.text(rich))] {
        for at in 0..sound.len() {
            let flips = (0..8).map(|bit| sound[at] ^ (1 << bit));
            for byte in flips.chain([0, 0x1C, 0x1E, 0xFF]) {
                accepted += &inspect(armour(
                    "CERTIFICATE",
                    &[&sound[..at], &[byte], &sound[at + 1..]].concat(),
                ))
                .pem;
            }
        }
    }
    pki.write("accepted.pem", accepted);
    pki.write(
        "load.py",
        "import re, ssl\n\
         for block in re.findall('(?s)-----BEGIN.*?END CERTIFICATE-----', open('accepted.pem').read()):\n \
         try: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=block)\n \
         except ssl.SSLError: print(block)\n",
    );
    let unloadable = pki.text("python3 load.py");
    assert_eq!(unloadable.matches("BEGIN").count(), 0);
}
