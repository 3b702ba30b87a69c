//! What is said about certificates that parse, and the bundle's limits.

use crate::pki::{CA, Pki, ROOT, SERVER, Spec, copies};
use crate::{codes, inspect, inspect_with, verdicts};
use fitout::Verdict::{Duplicate, Expired, Expiring, Kept, NotACa, NotYetValid, WeakKey};

#[test]
fn a_verdict_changes_at_the_very_second_that_recheck_names() {
    let root = Pki::new().issue(
        "a",
        Spec {
            from: "20300101",
            until: "20310131",
            ..ROOT
        },
    );
    for (now, verdict, recheck) in [
        (
            "2029-12-31T23:59:59Z",
            NotYetValid,
            Some("2030-01-01T00:00:00Z"),
        ),
        ("2030-01-01T00:00:00Z", Kept, Some("2031-01-01T00:00:00Z")),
        (
            "2031-01-01T00:59:59+01:00",
            Kept,
            Some("2031-01-01T00:00:00Z"),
        ),
        (
            "2031-01-01T00:00:00Z",
            Expiring,
            Some("2031-01-31T00:00:01Z"),
        ),
        (
            "2031-01-31T00:00:00Z",
            Expiring,
            Some("2031-01-31T00:00:01Z"),
        ),
        ("2031-01-31T00:00:01Z", Expired, None),
    ] {
        let found = inspect_with(&root, |request| request.now = Some(now.into()));
        assert_eq!(
            (verdicts(&found), found.recheck_at.as_deref()),
            (vec![verdict], recheck),
            "{now}"
        );
        assert_eq!((found.ok, &found.pem), (true, &root), "{now}");
    }
}

#[test]
fn an_expired_root_is_kept_unless_asked_and_is_never_called_missing() {
    let pki = Pki::new();
    let old = pki.issue(
        "old",
        Spec {
            until: "20250304",
            ..ROOT
        },
    );
    let next = pki.issue(
        "next",
        Spec {
            from: "20300701",
            ..ROOT
        },
    );
    let kept = inspect(format!("{old}{next}"));
    assert_eq!(
        codes(&kept.diagnostics),
        ["warning ca-expired", "note ca-not-yet-valid"]
    );
    assert_eq!(kept.diagnostics[0].message, "`old` expired on 2025-03-04");
    let summary = kept.bundle.unwrap();
    assert_eq!(
        (
            summary.count,
            summary.expired,
            summary.next_expiry.as_deref()
        ),
        (2, 1, Some("2090-01-01T00:00:00Z"))
    );

    assert_eq!(
        inspect_with(format!("{old}{next}{old}"), |request| request
            .drop_expired =
            true)
        .pem,
        next
    );
    let none = inspect_with(&old, |request| request.drop_expired = true);
    assert_eq!(
        codes(&none.diagnostics),
        ["note ca-expired", "error ca-bundle-empty"]
    );
    assert!(
        none.diagnostics[1]
            .message
            .ends_with("expired on 2025-03-04")
    );
}

#[test]
fn the_expired_roots_of_a_public_set_are_one_warning() {
    let pki = Pki::new();
    let old: String = ["20300101", "20300501"]
        .map(|until| pki.issue(until, Spec { until, ..ROOT }))
        .concat();
    let expired = |pem: String| {
        let found = inspect(pem);
        let warnings: Vec<_> = found
            .diagnostics
            .into_iter()
            .filter(|it| it.code == fitout::Code::CaExpired)
            .collect();
        (found.bundle.unwrap().expired, warnings)
    };
    assert_eq!(expired(old.clone()).1.len(), 2);
    let (count, warnings) = expired(crate::pki::system_roots() + &old);
    let start = format!(
        "`ca.pem` holds the public roots, and {count} of its certificates have expired, most recently "
    );
    assert_eq!(warnings.len(), 1);
    assert!(
        warnings[0].message.starts_with(&start)
            && warnings[0].message.contains("`20300501` on 2030-05-01")
    );
}

#[test]
fn duplicates_are_found_by_content_and_not_by_subject() {
    let pki = Pki::new();
    let (a, renewed) = (
        pki.root("a"),
        pki.issue(
            "renewed",
            Spec {
                common_name: Some("a"),
                ..ROOT
            },
        ),
    );
    let found = inspect(format!("{a}{a}{renewed}"));
    assert_eq!(verdicts(&found), [Kept, Duplicate, Kept]);
    assert_eq!(
        found.certificates[1].reason.as_deref(),
        Some("same as line 1 of `ca.pem`")
    );
    assert_eq!(found.bundle.unwrap().count, 2);
}

#[test]
fn a_flawed_certificate_is_kept_with_a_warning() {
    let pki = Pki::new();
    let good = pki.root("good");
    let with_serial = |serial| {
        pki.text(&format!(
            "openssl req -x509 -key good.key -subj /CN=odd -days 20000 -set_serial {serial}"
        ))
    };
    let signs_nothing = "basicConstraints=CA:TRUE\nkeyUsage=digitalSignature";
    for (flawed, verdict, want) in [
        (
            pki.issue(
                "pinned",
                Spec {
                    extensions: SERVER,
                    ..ROOT
                },
            ),
            NotACa,
            Some("warning ca-not-a-ca"),
        ),
        (
            pki.issue(
                "unable",
                Spec {
                    extensions: signs_nothing,
                    ..ROOT
                },
            ),
            NotACa,
            Some("warning ca-not-a-ca"),
        ),
        (
            pki.issue(
                "short",
                Spec {
                    key: "rsa:1024",
                    ..ROOT
                },
            ),
            WeakKey,
            Some("warning ca-weak-key"),
        ),
        (
            pki.issue(
                "edwards",
                Spec {
                    key: "ed25519",
                    ..ROOT
                },
            ),
            Kept,
            None,
        ),
        (with_serial("-5"), Kept, Some("warning ca-negative-serial")),
        (with_serial("0"), Kept, None),
    ] {
        let found = inspect_with(format!("{flawed}{good}"), |request| request.now = None);
        assert_eq!(codes(&found.diagnostics), Vec::from_iter(want));
        assert_eq!(
            (verdicts(&found), found.bundle.unwrap().count),
            (vec![verdict, Kept], 2)
        );
    }
}

#[test]
fn a_subject_stays_on_one_line_and_cannot_steer_a_terminal() {
    let root = Pki::new().issue(
        "a",
        Spec {
            common_name: Some("Zürich\u{1b}[2J\nCA"),
            ..ROOT
        },
    );
    assert_eq!(
        inspect(root).certificates[0].subject.as_deref(),
        Some("CN=Zürich\\u{1b}[2J\\nCA")
    );
}

#[test]
fn a_subject_is_read_in_each_of_its_encodings() {
    let pki = Pki::new();
    pki.root("a");
    for (encoding, mask) in [
        ("Latin-1", "MASK:0x4"),
        ("UTF-16", "MASK:0x800"),
        ("UTF-8", "utf8only"),
    ] {
        pki.write(
            "req.cnf",
            format!("[req]\nstring_mask={mask}\ndistinguished_name=name\n[name]\n"),
        );
        let root =
            pki.run("openssl req -x509 -utf8 -config req.cnf -key a.key -subj /O=Zürich/CN=a");
        assert_eq!(
            inspect(root).certificates[0].subject.as_deref(),
            Some("O=Zürich, CN=a"),
            "{encoding}"
        );
    }
}

#[test]
fn a_bundle_past_a_limit_is_refused_with_its_count_or_size() {
    let pki = Pki::new();
    let small = pki.root("small");
    assert_eq!(
        inspect(copies(&small, 1000) + &copies(&small, 5))
            .bundle
            .unwrap()
            .count,
        1000
    );
    let large = pki.issue(
        "large",
        Spec {
            extensions: &format!("{CA}\nnsComment={}", "x".repeat(1500)),
            ..ROOT
        },
    );
    for (content, code, fact) in [
        (
            copies(&small, 1001),
            "error ca-too-many-certificates",
            "1001 certificates".to_owned(),
        ),
        (
            "-----BEGIN X-----\n".repeat(6000),
            "error ca-too-many-certificates",
            "6000 blocks".to_owned(),
        ),
        (
            copies(&large, 500),
            "error ca-bundle-too-large",
            format!("{} bytes", large.len() * 500),
        ),
        (
            " ".repeat(5_000_000),
            "error ca-bundle-too-large",
            "5000000 bytes".to_owned(),
        ),
        (
            "\n# none yet\n".to_owned(),
            "error ca-source-empty",
            "is empty".to_owned(),
        ),
    ] {
        let found = inspect(content);
        assert_eq!(
            (codes(&found.diagnostics), found.pem.as_str()),
            (vec![code.into()], "")
        );
        assert!(
            found.diagnostics[0].message.contains(&fact),
            "{}",
            found.diagnostics[0].message
        );
    }
}
