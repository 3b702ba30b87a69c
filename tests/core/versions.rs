//! Where the version comes from, and what waits for it.

use crate::support::*;
use fitout::Severity;
use serde_json::{Value, json};

const FROM: &str = "versionFrom: {clusterServiceVersion: pkg}";
const WITH_FALLBACK: &str = "version: 0.9.0\nversionFrom: {clusterServiceVersion: pkg}";
const ALL: &str = "operators.coreos.com/ClusterServiceVersion//*";
const ABOUT: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: about}, data: {version: '${fitout.version}'}}";

/// Its name is `pkg.vVERSION`.
fn csv(namespace: &str, version: &str, phase: &str) -> Value {
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"namespace": namespace, "name": format!("pkg.v{version}")},
        "spec": {"version": version},
        "status": {"phase": phase},
    })
}

fn copy(namespace: &str, version: &str) -> Value {
    let mut copy = csv(namespace, version, "Succeeded");
    copy["metadata"]["labels"] = json!({"olm.copiedFrom": "ops"});
    copy
}

/// One that a tenant has installed for its own namespace.
fn private(namespace: &str, version: &str) -> Value {
    let mut own = csv(namespace, version, "Succeeded");
    own["metadata"]["annotations"] = json!({"olm.targetNamespaces": namespace});
    own
}

fn listed(all: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": all}).to_string()
}

fn about(spec: &str, all: &[Value]) -> Case {
    blueprint(spec, ABOUT, "").with(&listed(all))
}

/// Of each Operand. It is empty for one that is blocked.
fn versions(case: &Case) -> Vec<String> {
    let operands = case.plan().operands.into_iter();
    Vec::from_iter(operands.map(|it| match it.blocked {
        true => String::new(),
        false => it.version.unwrap(),
    }))
}

#[test]
fn in_an_upgrade_the_version_is_that_of_the_one_that_has_succeeded() {
    for (phases, want) in [
        (&["Succeeded", ""][..], "1.0.0"),
        (&["Succeeded", "Pending"], "1.0.0"),
        (&["Replacing", "InstallReady"], "1.0.0"),
        (&["Replacing", "Installing"], "1.0.0"),
        (&["Replacing", "Failed"], "1.0.0"),
        (&["Failed", "Pending"], "1.0.0"),
        (&["Replacing", "Succeeded"], "1.1.0"),
        (&["Succeeded", "Succeeded"], "1.1.0"),
        (&["Deleting", "Succeeded"], "1.1.0"),
        (&["Deleting", "Pending"], "1.1.0"),
        (&["Replacing", "Replacing", "Installing"], "1.0.0"),
        (&["Replacing", "Replacing", "Succeeded"], "1.2.0"),
        (&["Pending"], "1.0.0"),
        (&["Failed"], "1.0.0"),
        (&["Deleting"], ""),
    ] {
        for (namespace, labels) in [
            ("ops", json!({})),
            ("team", json!({"olm.copiedFrom": "ops"})),
        ] {
            let chain = Vec::from_iter(phases.iter().zip(0..).map(|(phase, minor)| {
                let mut one = csv(namespace, &format!("1.{minor}.0"), phase);
                one["spec"]["replaces"] = json!(format!("pkg.v1.{}.0", minor - 1));
                one["metadata"]["labels"] = labels.clone();
                one
            }));
            let case = about(WITH_FALLBACK, &chain);
            assert_eq!(versions(&case), [want], "{phases:?} in {namespace}");
        }
    }
    let unlinked = [
        csv("ops", "1.0.0", "Replacing"),
        csv("ops", "2.0.0", "Pending"),
    ];
    assert_eq!(about(FROM, &unlinked).data("version"), "1.0.0");
}

#[test]
fn version_is_the_fallback_only_where_the_package_is_known_to_be_absent() {
    let mut other = csv("ops", "3.0.0", "Succeeded");
    other["metadata"]["name"] = json!("pkg-two.v3.0.0");
    let absent = about(WITH_FALLBACK, &[other]);
    assert_eq!(
        (absent.data("version"), absent.warnings()),
        ("0.9.0".into(), vec![])
    );
    let installed = || about(WITH_FALLBACK, &[csv("ops", "1.0.0", "Succeeded")]);
    assert_eq!(versions(&installed()), ["1.0.0"]);
    assert_eq!(
        versions(&installed().options(json!({"release": "5.0"}))),
        ["5.0"]
    );
    for case in [absent, installed()] {
        assert_eq!(case.unreadable(ALL).errors(), ["object-unreadable"]);
    }
    let two = [
        csv("ops", "1.0.0", "Succeeded"),
        csv("more", "2.0.0", "Succeeded"),
    ];
    for all in [
        &two[..],
        &[csv("ops", "soon", "")].map(|mut it| {
            it["metadata"]["name"] = json!("pkg");
            it
        }),
    ] {
        assert_eq!(about(WITH_FALLBACK, all).errors(), ["version-unknown"]);
    }
    assert_eq!(
        about(&format!("version: soon\n{FROM}"), &two[..1]).errors(),
        ["version-unknown"]
    );
}

#[test]
fn a_copy_gives_the_version_when_no_original_is_in_view() {
    assert_eq!(versions(&about(FROM, &[copy("team", "1.0.0")])), ["1.0.0"]);
    assert_eq!(
        versions(&about(FROM, &[copy("team", "1.0.0")]).unreadable(ALL)),
        ["1.0.0"]
    );
    for better in [
        csv("ops", "1.1.0", "Succeeded"),
        copy("fitout-system", "1.1.0"),
    ] {
        assert_eq!(
            versions(&about(FROM, &[copy("team", "1.0.0"), better])),
            ["1.1.0"]
        );
    }
    let no_operand = about(FROM, &[copy("shop", "1.0.0")]).file("operand.yaml", "# None.");
    let blueprint = String::from_utf8(no_operand.0.files[0].content.to_vec()).unwrap();
    let open = no_operand.file("blueprint.yaml", &blueprint.replace("team,", "default,"));
    assert_eq!(versions(&open), ["1.0.0"]);
}

#[test]
fn what_a_tenant_has_in_its_namespace_chooses_no_version_for_another() {
    // The Operands are in `other` and `team`.
    let both =
        |spec, all: &[Value]| about(spec, all).file("two.yaml", &operand("other", "two", ""));
    let shared = csv("ops", "1.0.0", "Succeeded");
    for (spec, all, want) in [
        (
            FROM,
            vec![copy("other", "9.0.0"), copy("team", "1.0.0")],
            ["9.0.0", "1.0.0"],
        ),
        (FROM, vec![copy("other", "9.0.0")], ["9.0.0", ""]),
        (
            FROM,
            vec![copy("other", "9.0.0"), shared.clone()],
            ["1.0.0", "1.0.0"],
        ),
        (
            FROM,
            vec![private("other", "9.0.0"), shared.clone()],
            ["", "1.0.0"],
        ),
        (
            FROM,
            vec![csv("other", "9.0.0", "Failed"), shared.clone()],
            ["1.0.0", "1.0.0"],
        ),
        (
            WITH_FALLBACK,
            vec![copy("other", "9.0.0")],
            ["9.0.0", "0.9.0"],
        ),
        (
            WITH_FALLBACK,
            vec![private("other", "9.0.0")],
            ["9.0.0", "0.9.0"],
        ),
        (FROM, vec![private("ops", "1.0.0")], ["1.0.0", "1.0.0"]),
    ] {
        assert_eq!(versions(&both(spec, &all)), want, "{all:?}");
    }
    assert_eq!(
        both(WITH_FALLBACK, &[private("other", "9.0.0")]).warnings(),
        ["context-ignored"]
    );

    let named = "version: 0.9.0\nversionFrom: {clusterServiceVersion: pkg, namespace: ops}";
    let made_up = csv("other", "9.0.0", "Succeeded");
    assert_eq!(
        versions(&both(named, &[made_up.clone(), private("ops", "1.0.0")])),
        ["1.0.0"; 2]
    );
    assert_eq!(versions(&both(named, &[made_up])), ["0.9.0"; 2]);
    assert_eq!(
        about(&named.replace("ops", "a/b"), &[]).errors(),
        ["name-invalid"]
    );
}

#[test]
fn a_package_is_known_by_its_label_as_olm_cuts_it_or_by_its_properties() {
    let found = |package: &str, metadata: Value| {
        let mut one = csv("observability", "2.1.0", "Succeeded");
        one["metadata"] = metadata;
        (one["metadata"]["name"], one["metadata"]["namespace"]) =
            (json!("wop.v2.1.0"), json!("team-ops"));
        let spec = format!("versionFrom: {{clusterServiceVersion: {package}}}");
        versions(&about(&spec, &[one])) == ["2.1.0"]
    };
    let labels = |name: &str| json!({format!("operators.coreos.com/{name}"): ""});
    for (length, kept) in [
        (54, ".team-ops"),
        (55, ".team-op"),
        (57, ".team"),
        (61, ".t"),
        (62, ""),
    ] {
        let package = "p".repeat(length);
        let label = labels(&format!("{package}{kept}"));
        assert!(found(&package, json!({"labels": label})), "{length}");
        assert!(
            !found(&"p".repeat(length - 1), json!({"labels": label})),
            "{length}"
        );
    }
    let (long, cut) = ("p".repeat(70), labels(&"p".repeat(63)));
    assert!(found(&long, json!({"labels": cut})));
    let annotations = |package: &str| {
        let list = json!([{"type": "olm.gvk"}, {"type": "olm.package", "value": {"packageName": package}}]);
        json!({"operatorframework.io/properties": json!({"properties": list}).to_string()})
    };
    assert!(found(
        "widget",
        json!({"annotations": annotations("widget")})
    ));
    assert!(!found(
        &long,
        json!({"labels": cut, "annotations": annotations(&"p".repeat(64))})
    ));
}

#[test]
fn an_unknown_version_blocks_only_what_uses_it() {
    let several = listed(&[csv("ops", "1.0.0", ""), csv("ops", "1.1.0", "")]);
    for (context, is_unreadable, code) in [
        ("# None.", false, "version-unknown"),
        (several.as_str(), false, "version-unknown"),
        ("# None.", true, "object-unreadable"),
    ] {
        let case = |spec: &str, more: &str, own: &str| {
            let manifests = deployment("d", &["app:1"]) + "---\n" + more;
            let case = blueprint(&format!("{FROM}\n{spec}"), &manifests, own).with(context);
            if is_unreadable {
                case.unreadable(ALL)
            } else {
                case
            }
        };
        let unscoped = case("", "", "").overrides("app: app:2");
        assert_eq!(
            (unscoped.images(), unscoped.warnings()),
            (vec!["app:2".into()], vec![])
        );
        assert_eq!(unscoped.diagnostic(code).severity, Severity::Note);

        let condition = "components: [{name: a, manifests: [main.yaml], unless: {expression: \"version == '1.0.0'\"}}]";
        for using in [
            case("", ABOUT, ""),
            case("values: [{name: old, expression: version == null}]", "", ""),
            case(condition, "", ""),
            case("", "", "").overrides("app: [{version: '1.0', image: 'app:2'}]"),
            case("", "", "").overrides("typo: [{version: '1.0', image: 'app:2'}]"),
            case("", "", "").overrides("later-1.1: app:2"),
        ] {
            assert_eq!(using.errors(), [code]);
        }

        let choice = "images: {a: 'app:1', b: 'big:1'}\ncomponents: [{name: m, manifests: [main.yaml], containers: {c0: {name: a, choices: [b]}}}]";
        let running = |own| case(choice, "", own).overrides("a: app:2\nb-1.0: big:2");
        assert_eq!(running("").images(), ["app:2"]);
        assert_eq!(running("containers: {c0: {name: b}}").errors(), [code]);
    }
}

#[test]
fn the_error_at_a_use_of_the_version_says_why_it_is_not_known() {
    let fault = about(FROM, &[]).diagnostic("version-unknown");
    assert_eq!(
        fault.message,
        "`${fitout.version}` is used, and the version is not known: no ClusterServiceVersion of the package `pkg` was found"
    );
    assert_eq!(
        fault.help.unwrap(),
        "give it with `--with`, or pass `--release`"
    );
}

#[test]
fn an_override_for_a_later_version_is_checked_only_once_that_is_reached() {
    for (text, later) in [
        (
            "indexer: [{version: '1.1', image: 'indexer:2'}]",
            "image-override-unused",
        ),
        ("indexer-1.1: indexer:2", "image-override-unused"),
        ("Indexer-1.1: indexer:2", "image-override-unused"),
        (
            "q.io/new: [{version: '>=1.1', image: 'q.io/new:2'}]",
            "image-override-unused",
        ),
        (
            "app:1: [{version: '1.1', container: new, image: 'app:3'}]",
            "image-override-unused",
        ),
        (
            "app: [{version: '1.1', image: 'app:3'}]",
            "image-override-ambiguous",
        ),
    ] {
        let at = |version| {
            let manifests = deployment("d", &["app:1", "app:2"]);
            blueprint(&format!("version: {version}"), &manifests, "").overrides(text)
        };
        let today = at("1.0.0");
        assert_eq!(
            (today.images(), today.warnings()),
            (vec!["app:1".into(), "app:2".into()], vec![])
        );
        assert_eq!(
            today.diagnostic("image-override-pending").severity,
            Severity::Note
        );
        assert_eq!(at("1.1.0").errors(), [later], "{text}");
    }
}

#[test]
fn a_repository_whose_name_ends_like_a_later_version_is_still_overridden() {
    let case = blueprint("version: 1.0.0", &deployment("d", &["python-3.9:1"]), "");
    assert_eq!(
        case.overrides("python-3.9: python-3.9:2").images(),
        ["python-3.9:2"]
    );
}
