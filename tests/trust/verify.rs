//! Checking a server's chain, with `openssl verify` as the second opinion.

use crate::pki::{CA, P256, P384, Pki, ROOT, RSA, SERVER, Spec};
use crate::{codes, inspect_with};
use fitout::Distrust::{
    self, BadSignature, Expired, Invalid, MissingIssuer, NotYetValid, UnknownRoot, Unsupported,
    WrongHost,
};
use fitout::{File, Inspection, Server};

/// `NOW`, as OpenSSL takes it.
const NOW_IN_SECONDS: u32 = 1_906_502_400;

fn joined(pki: &Pki, names: &str) -> String {
    names
        .split(' ')
        .map(|name| pki.read(&format!("{name}.pem")))
        .collect()
}

fn verify(pki: &Pki, bundle: &str, chain: &str, host: &str) -> Inspection {
    let server = Server {
        chain: File::new("chain.pem", joined(pki, chain)),
        host: host.into(),
    };
    inspect_with(joined(pki, bundle), |request| request.verify = Some(server))
}

#[track_caller]
fn check(pki: &Pki, bundle: &str, chain: &str, host: &str, want: Option<Distrust>) {
    let found = verify(pki, bundle, chain, host);
    let case = format!(
        "{chain} against {bundle} for {host}: {:?}",
        found.diagnostics
    );
    assert_eq!(
        (found.verification.unwrap().reason, found.ok),
        (want, want.is_none()),
        "{case}"
    );

    pki.write("bundle", joined(pki, bundle));
    pki.write("chain", joined(pki, chain));
    let name = if host.starts_with("127.") {
        "ip"
    } else {
        "hostname"
    };
    let openssl = pki.try_run(&format!(
        "openssl verify -no-CApath -no-CAstore -CAfile bundle -untrusted chain -purpose sslserver -auth_level 2 \
         -attime {NOW_IN_SECONDS} -verify_{name} {host} chain"
    ));
    assert_eq!(
        openssl.status.success(),
        want.is_none(),
        "{case}: {}",
        String::from_utf8_lossy(&openssl.stderr)
    );
}

#[test]
fn it_agrees_with_openssl_for_rsa_and_ecdsa() {
    let pss = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest";
    for (key, signing) in [(RSA, ""), (RSA, pss), (P256, ""), (P384, "-md sha384")] {
        let pki = Pki::new();
        let root = Spec {
            key,
            signing,
            ..ROOT
        };
        let leaf = Spec {
            issuer: Some("middle"),
            extensions: SERVER,
            key: P256,
            ..root
        };
        pki.issue("root", root);
        pki.issue("other", ROOT);
        pki.issue(
            "namesake",
            Spec {
                common_name: Some("root"),
                ..root
            },
        );
        pki.issue(
            "middle",
            Spec {
                issuer: Some("root"),
                ..root
            },
        );
        pki.issue("leaf", Spec { key, ..leaf });
        pki.issue(
            "old",
            Spec {
                until: "20300101",
                ..leaf
            },
        );
        pki.issue(
            "early",
            Spec {
                from: "20310101",
                ..leaf
            },
        );
        for (bundle, chain, host, want) in [
            ("root", "leaf middle", "app.example", None),
            ("other root", "leaf root middle", "APP.example", None),
            ("root", "leaf middle", "127.0.0.1", None),
            ("root middle", "leaf", "app.example", None),
            ("namesake root", "leaf middle", "app.example", None),
            ("root", "old middle", "app.example", Some(Expired)),
            ("root", "early middle", "app.example", Some(NotYetValid)),
            ("root", "leaf middle", "other.example", Some(WrongHost)),
            ("root", "leaf middle", "127.0.0.2", Some(WrongHost)),
            (
                "other",
                "leaf middle root",
                "app.example",
                Some(UnknownRoot),
            ),
            ("middle", "leaf middle", "app.example", Some(UnknownRoot)),
            ("other", "leaf middle", "app.example", Some(MissingIssuer)),
            ("root", "leaf", "app.example", Some(MissingIssuer)),
            ("namesake", "leaf middle", "app.example", Some(BadSignature)),
        ] {
            check(&pki, bundle, chain, host, want);
        }
    }
}

#[test]
fn a_root_is_not_taken_on_faith() {
    let constrained = format!("{CA}\nnameConstraints=critical,permitted;DNS:corp.example");
    for (root, want) in [
        (
            Spec {
                until: "20300101",
                ..ROOT
            },
            Expired,
        ),
        (
            Spec {
                from: "20310101",
                ..ROOT
            },
            NotYetValid,
        ),
        (
            Spec {
                extensions: "basicConstraints=CA:FALSE",
                ..ROOT
            },
            Invalid,
        ),
        (
            Spec {
                extensions: "basicConstraints=CA:TRUE,pathlen:0",
                ..ROOT
            },
            Invalid,
        ),
        (
            Spec {
                extensions: "basicConstraints=CA:TRUE\nextendedKeyUsage=clientAuth",
                ..ROOT
            },
            Invalid,
        ),
        (
            Spec {
                extensions: &constrained,
                ..ROOT
            },
            Invalid,
        ),
        (
            Spec {
                key: "rsa:1024",
                ..ROOT
            },
            Invalid,
        ),
    ] {
        let pki = Pki::new();
        pki.issue("root", root);
        pki.issue(
            "middle",
            Spec {
                issuer: Some("root"),
                ..ROOT
            },
        );
        pki.issue(
            "leaf",
            Spec {
                issuer: Some("middle"),
                extensions: SERVER,
                ..ROOT
            },
        );
        check(&pki, "root", "leaf middle", "app.example", Some(want));
    }
}

#[test]
fn a_self_signed_server_is_trusted_only_when_it_is_in_the_bundle() {
    let pki = Pki::new();
    pki.root("other");
    for extensions in [SERVER, &SERVER.replace("CA:FALSE", "CA:TRUE")] {
        pki.issue("own", Spec { extensions, ..ROOT });
        check(&pki, "own", "own", "app.example", None);
        check(&pki, "own", "own", "other.example", Some(WrongHost));
        check(&pki, "other", "own", "app.example", Some(UnknownRoot));
    }
}

#[test]
fn the_answer_names_the_path_or_what_is_wrong() {
    let pki = Pki::new();
    pki.root("root");
    pki.issue(
        "middle",
        Spec {
            issuer: Some("root"),
            ..ROOT
        },
    );
    pki.issue(
        "leaf",
        Spec {
            issuer: Some("middle"),
            extensions: SERVER,
            ..ROOT
        },
    );
    pki.write("keyed.pem", pki.read("leaf.key") + &pki.read("leaf.pem"));
    let good = verify(&pki, "root", "keyed middle", "app.example");
    assert_eq!(
        good.verification.unwrap().path,
        ["CN=leaf", "CN=middle", "CN=root"]
    );
    let message = |chain, host| {
        verify(&pki, "root", chain, host)
            .diagnostics
            .remove(0)
            .message
    };
    assert!(
        message("leaf middle", "b.example")
            .ends_with("its certificate is for app.example, 127.0.0.1")
    );
    assert!(message("leaf", "app.example").contains("`leaf` was issued by `CN=middle`"));
    assert_eq!(
        codes(&verify(&pki, "root", "leaf", "https://app.example").diagnostics),
        ["error request-invalid"]
    );

    pki.issue(
        "edwards",
        Spec {
            key: "ed25519",
            ..ROOT
        },
    );
    pki.issue(
        "below",
        Spec {
            issuer: Some("edwards"),
            extensions: SERVER,
            ..ROOT
        },
    );
    assert_eq!(
        verify(&pki, "edwards", "below", "app.example")
            .verification
            .unwrap()
            .reason,
        Some(Unsupported)
    );
}
