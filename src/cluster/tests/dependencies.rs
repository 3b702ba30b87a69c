//! Components wait for those that they depend on.

use super::fixtures::{DEPLOYMENT, deployment_id};
use super::hooks::job;
use super::host::Host;
use serde_json::json;

fn named(name: &str) -> String {
    DEPLOYMENT.replace("${fitout.name}", name)
}

/// `server` waits for `database`, by way of a component that is not selected. `worker` waits for nothing.
fn stack(database: &str, server: &str) -> Host {
    let components = json!([
        {"name": "server", "manifests": ["a.yaml"], "dependsOn": ["off"]},
        {"name": "off", "manifests": ["worker.yaml"], "dependsOn": ["database"], "when": {"expression": "false"}},
        {"name": "database", "manifests": ["database.yaml"]},
        {"name": "worker", "manifests": ["worker.yaml"]},
    ]);
    let files = json!({"database.yaml": database, "worker.yaml": named("worker")});
    let mut host = Host::with_spec(server, json!({"components": components, "files": files}));
    host.install(&["a/one"]);
    host
}

#[test]
fn a_component_is_installed_and_changed_once_its_dependency_is_ready() {
    let mut host = stack(&named("db"), DEPLOYMENT);
    host.roll_out("a/worker");
    assert!(!host.has(&deployment_id("a/one")));
    assert_eq!(
        host.message("a/one"),
        "Deployment a/db: its controller has not seen the change yet; the component `server` waits for `database`"
    );
    ["a/db", "a/one"].iter().for_each(|key| host.roll_out(key));
    assert_eq!(host.reason("a/one"), "RolledOut");

    host.override_image("web:2");
    host.wait(60_000);
    assert_eq!(
        host.running(&["a/db", "a/one", "a/worker"], "web:2"),
        ["a/db", "a/worker"]
    );
    host.roll_out("a/db");
    assert_eq!(host.image("a/one"), "web:2");
}

#[test]
fn a_migration_follows_its_database_and_comes_before_all_else() {
    let server = [
        DEPLOYMENT.into(),
        job("migrate", "helm.sh/hook: pre-install"),
    ]
    .join("\n---\n");
    let database = [named("db"), job("add-user", "helm.sh/hook: post-install")].join("\n---\n");
    let mut host = stack(&database, &server);
    assert_eq!(host.started(), ["a/add-user"]);
    host.roll_out("a/db");
    host.end_job("batch/Job/a/add-user", "Complete");
    host.settle();
    assert_eq!(host.started(), ["a/add-user", "a/migrate"]);
    let exist = |host: &Host| ["a/one", "a/worker"].map(|key| host.has(&deployment_id(key)));
    assert_eq!(exist(&host), [false, false]);
    host.end_job("batch/Job/a/migrate", "Complete");
    host.settle();
    assert_eq!(exist(&host), [true, true]);
}

#[test]
fn a_custom_resource_is_given_time_to_say_that_it_is_not_ready() {
    let database = "{apiVersion: example.com/v1, kind: Database, metadata: {name: db}}";
    let ready = |status| json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
    let mut host = stack(database, DEPLOYMENT);
    host.roll_out("a/worker");
    host.wait(5000);
    assert_eq!(host.reason("a/one"), "RollingOut");
    host.patch("example.com/Database/a/db", ready("False"));
    host.wait(60_000);
    assert!(!host.has(&deployment_id("a/one")));
    host.patch("example.com/Database/a/db", ready("True"));
    host.wait(60_000);
    assert!(host.has(&deployment_id("a/one")));

    let mut silent = stack(database, DEPLOYMENT);
    silent.wait(20_000);
    assert!(silent.has(&deployment_id("a/one")));
}

#[test]
fn a_hook_that_is_stuck_for_want_of_a_dependency_goes_on_once_that_is_declared() {
    let components = |order: &[&str]| {
        json!([
            {"name": "database", "manifests": ["database.yaml"]},
            {"name": "server", "manifests": ["a.yaml"], "dependsOn": order},
        ])
    };
    let hook = |name| job(name, "helm.sh/hook: pre-install");
    let server = [DEPLOYMENT.into(), hook("migrate"), hook("seed")].join("\n---\n");
    let spec = json!({"components": components(&[]), "files": {"database.yaml": named("db")}});
    let mut host = Host::with_spec(&server, spec);
    host.install(&["a/one"]);
    assert!(!host.has(&deployment_id("a/db")));
    let edit = json!({"spec": {"components": components(&["database"])}});
    host.patch(super::fixtures::BLUEPRINT, edit);
    host.wait(60_000);
    host.roll_out("a/db");
    assert_eq!(host.started(), ["a/migrate"]);
    host.end_job("batch/Job/a/migrate", "Complete");
    host.settle();
    assert_eq!(host.started(), ["a/migrate", "a/seed"]);
}
