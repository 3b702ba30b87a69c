//! `versionFrom` in the controller: a scoped hot-fix follows OLM, and never a guess.

use super::fixtures::{BLUEPRINT, CONFIG, DEPLOYMENT, config_map, deployment_id, operand_id};
use super::host::{Host, RESYNC};
use crate::cluster::{RoleName, Setup, Verb};
use serde_json::{Value, json};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const KEY: &str = "a/one";
const KIND: &str = "ClusterServiceVersion";
const FIXED: &str = "web:fixed";

fn csv_id(key: &str) -> String {
    format!("operators.coreos.com/{KIND}/{key}")
}

fn put_csv(host: &mut Host, key: &str, version: &str, more: Value) {
    let csv = json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": KIND, "spec": {"version": version}});
    host.server.put(&csv_id(key), csv);
    host.patch(&csv_id(key), more);
}

fn phase(name: &str) -> Value {
    json!({"status": {"phase": name}})
}

fn configure(host: &mut Host, overrides: &str) {
    let data = json!({"policy": "rollout: {soak: 0s}", "image-overrides": overrides});
    host.server.put(CONFIG, config_map(data));
}

/// The hot-fix is for 1.0, and the fallback is 2.0.0.
fn host_with(from: Value, watch_namespace: Option<&str>) -> Host {
    let spec = json!({"version": "2.0.0", "versionFrom": from});
    let setup = Setup {
        role: RoleName::Controller,
        system_namespace: "sys".into(),
        watch_namespace: watch_namespace.map(String::from),
        resync: RESYNC as u32,
        traps: Vec::new(),
    };
    let mut host = Host::with(setup, Host::with_spec(DEPLOYMENT, spec).server);
    configure(&mut host, "web: [{version: '1.0', image: 'web:fixed'}]");
    host
}

fn package(name: &str) -> Value {
    json!({"clusterServiceVersion": name})
}

/// The version and the image, once all has been rolled out.
fn outcome(host: &mut Host) -> (&str, &str) {
    host.wait(10_000);
    host.roll_out(KEY);
    assert_eq!(host.reason(KEY), "RolledOut", "{}", host.message(KEY));
    (
        host.status(KEY)["version"].as_str().unwrap_or_default(),
        host.image(KEY),
    )
}

fn was_ever_unfixed(host: &Host) -> bool {
    let mut writes = (host.server.history.iter()).filter(|(id, ..)| *id == deployment_id(KEY));
    writes.any(|(.., after)| {
        after
            .as_ref()
            .is_none_or(|it| !it.to_string().contains(FIXED))
    })
}

#[test]
fn a_hot_fix_holds_through_an_upgrade_and_lapses_when_that_has_succeeded() {
    let mut host = host_with(package("pkg"), None);
    put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", phase("Succeeded"));
    host.install(&[KEY]);
    put_csv(
        &mut host,
        "ops/pkg.v1.1.0",
        "1.1.0",
        json!({"spec": {"replaces": "pkg.v1.0.0"}}),
    );
    for [old, new] in [
        ["Succeeded", "Pending"],
        ["Replacing", "Installing"],
        ["Replacing", "Failed"],
    ] {
        host.patch(&csv_id("ops/pkg.v1.0.0"), phase(old));
        host.patch(&csv_id("ops/pkg.v1.1.0"), phase(new));
        assert_eq!(outcome(&mut host), ("1.0.0", FIXED));
    }
    assert!(!was_ever_unfixed(&host));
    host.patch(&csv_id("ops/pkg.v1.1.0"), phase("Succeeded"));
    assert_eq!(outcome(&mut host), ("1.1.0", "web:1"));
}

#[test]
fn the_fallback_is_for_a_package_that_is_absent_and_not_for_one_that_is_unlisted_or_forbidden() {
    let mut host = host_with(package("pkg"), None);
    host.silent.push(KIND);
    host.install(&[KEY]);
    host.wait(60_000);
    assert!(!host.has(&deployment_id(KEY)));
    host.forbidden = std::mem::take(&mut host.silent);
    host.wait(60_000);
    assert_eq!(host.reason(KEY), "ObjectUnreadable");
    assert!(!host.has(&deployment_id(KEY)));

    configure(&mut host, "web: web:2");
    assert_eq!(outcome(&mut host), ("", "web:2"));
    host.forbidden.clear();
    assert_eq!(outcome(&mut host), ("2.0.0", "web:2"));
}

#[test]
fn a_package_that_has_just_been_named_is_not_taken_for_absent() {
    let order = BuildHasherDefault::<DefaultHasher>::default();
    for seed in 0..100 {
        let mut host = host_with(package("pkg"), None);
        put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", json!({}));
        put_csv(&mut host, "ops/next.v1.0.1", "1.0.1", json!({}));
        host.install(&[KEY]);
        host.roll_out(KEY);
        host.patch(BLUEPRINT, json!({"spec": {"versionFrom": package("next")}}));
        host.patch(&operand_id(KEY), json!({"spec": {"platform": "None"}}));
        // A second edit may overtake the first, whose package then never reaches the watches.
        for step in 0.. {
            if step == seed % 20 {
                host.patch(BLUEPRINT, json!({"spec": {"watchLabel": "other"}}));
            }
            if !host.advance(order.hash_one((seed, step)) as usize) && step >= 20 {
                break;
            }
        }
        assert_eq!(outcome(&mut host), ("1.0.1", FIXED));
        assert!(!was_ever_unfixed(&host), "{seed}");
    }
}

#[test]
fn one_that_is_deleted_before_its_successor_is_reported_does_not_bring_the_fallback() {
    let mut host = host_with(package("pkg"), None);
    put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", json!({}));
    host.settle();
    host.silent.push(KIND);
    put_csv(&mut host, "ops/pkg.v1.0.1", "1.0.1", json!({}));
    host.server.remove(&csv_id("ops/pkg.v1.0.0"));
    host.install(&[KEY]);
    host.silent.clear();
    assert_eq!(outcome(&mut host), ("1.0.1", FIXED));
    assert!(!was_ever_unfixed(&host));
}

#[test]
fn a_revision_remembers_that_the_version_could_not_be_read() {
    let mut host = host_with(package("pkg"), None);
    let offer = json!({"c": {"name": "small", "choices": ["big"]}});
    let components = json!([{"name": "all", "manifests": ["a.yaml"], "containers": offer}]);
    let images = json!({"small": "web:1", "big": "big:1"});
    host.patch(
        BLUEPRINT,
        json!({"spec": {"images": images, "components": components}}),
    );
    configure(&mut host, "big-1.0: big:fixed");
    host.forbidden.push(KIND);
    host.install(&[KEY]);
    assert_eq!(outcome(&mut host), ("", "web:1"));

    // The pause keeps it on that revision, which a new controller has to read back.
    let data = json!({"policy": "rollout: {paused: true}", "image-overrides": "small: web:2\nbig-1.0: big:fixed"});
    host.server.put(CONFIG, config_map(data));
    put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", json!({}));
    host.forbidden.clear();
    host.restart();
    host.wait(10_000);
    host.patch(
        &operand_id(KEY),
        json!({"spec": {"containers": {"c": {"name": "big"}}}}),
    );
    host.wait(10_000);
    assert_ne!(host.image(KEY), "big:1");
}

fn csv_watches(host: &Host) -> Vec<&str> {
    let names = host.watch_names().into_iter();
    names
        .filter_map(|it| it.strip_prefix(KIND))
        .map(str::trim)
        .collect()
}

#[test]
fn copies_are_watched_only_in_the_namespaces_that_the_controller_is_confined_to() {
    let copy = json!({"metadata": {"labels": {"olm.copiedFrom": "ops"}}});
    for (watch_namespace, from, watches, version) in [
        (None, package("pkg"), vec!["!olm.copiedFrom"], "1.0.1"),
        (Some("a"), package("pkg"), vec!["in a", "in sys"], "1.0.0"),
        (
            Some("a"),
            json!({"clusterServiceVersion": "pkg", "namespace": "ops"}),
            vec!["!olm.copiedFrom in ops", "in a", "in sys"],
            "1.0.1",
        ),
    ] {
        let mut host = host_with(from, watch_namespace);
        put_csv(&mut host, "ops/pkg.v1.0.1", "1.0.1", json!({}));
        put_csv(&mut host, "a/pkg.v1.0.0", "1.0.0", copy.clone());
        put_csv(&mut host, "a/pkg-two.v3.0.0", "3.0.0", copy.clone());
        put_csv(&mut host, "b/pkg.v9.0.0", "9.0.0", copy.clone());
        host.install(&[KEY]);
        assert_eq!(outcome(&mut host), (version, FIXED));
        assert_eq!(csv_watches(&host), watches);
        let mut read = host.calls.iter().filter(|it| it.target.kind == KIND);
        assert!(read.all(|it| it.target.name.starts_with("pkg.v1")));
    }
}

#[test]
fn the_watch_keeps_one_whose_label_olm_has_cut() {
    let name = "p".repeat(70);
    let mut host = host_with(package(&name), None);
    let labels = json!({format!("operators.coreos.com/{}", "p".repeat(63)): ""});
    put_csv(
        &mut host,
        "ops/wop.v1.0.0",
        "1.0.0",
        json!({"metadata": {"labels": labels}}),
    );
    host.install(&[KEY]);
    assert_eq!(outcome(&mut host), ("1.0.0", FIXED));
}

#[test]
fn olms_retries_cause_no_write() {
    let mut host = host_with(package("pkg"), None);
    put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", phase("Replacing"));
    put_csv(&mut host, "ops/pkg.v1.1.0", "1.1.0", phase("Pending"));
    host.install(&[KEY]);
    assert_eq!(outcome(&mut host), ("1.0.0", FIXED));
    host.wait(60_000);
    for name in ["InstallReady", "Installing", "Failed", "Pending"] {
        let calls = host.calls_of(|host| {
            host.patch(&csv_id("ops/pkg.v1.1.0"), phase(name));
            host.wait(20_000);
        });
        assert!(calls.iter().all(|it| it.verb == Verb::Get), "{calls:?}");
    }
}

#[test]
fn a_paced_hot_fix_reaches_every_operand_while_the_operator_keeps_failing() {
    let (mut host, keys) = (host_with(package("pkg"), None), [KEY, "b/one", "c/one"]);
    put_csv(&mut host, "ops/pkg.v1.0.0", "1.0.0", phase("Succeeded"));
    host.install(&keys);
    keys.iter().for_each(|key| host.roll_out(key));
    let data = json!({"policy": "rollout: {maxConcurrent: 1, soak: 60s}", "image-overrides": "web: web:2"});
    host.server.put(CONFIG, config_map(data));
    for name in ["Pending", "Installing", "Succeeded"].repeat(5) {
        host.patch(&csv_id("ops/pkg.v1.0.0"), phase(name));
        host.wait(20_000);
        keys.iter().for_each(|key| host.roll_out(key));
    }
    assert_eq!(host.running(&keys, "web:2"), keys);
}
