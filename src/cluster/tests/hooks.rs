//! Hooks run once for each change, in order, wherever the controller is stopped.

use super::fixtures::{BLUEPRINT, DEPLOYMENT, deployment_id, operand, operand_id};
use super::host::Host;
use crate::cluster::Verb;
use serde_json::{Value, json};

pub fn job(name: &str, annotations: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}, annotations: {{{annotations}}}}},
        spec: {{ttlSecondsAfterFinished: 0, template: {{spec: {{containers: [{{name: c, image: 'web:1'}}]}}}}}}}}"
    )
}

fn with_hooks(hooks: &[String]) -> Host {
    Host::new(&[hooks, &[DEPLOYMENT.into()]].concat().join("\n---\n"))
}

fn migrating(policy: &str) -> Host {
    let annotations = format!("helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: '{policy}'");
    with_hooks(&[job("migrate", &annotations)])
}

fn upgrading(policy: &str) -> Host {
    let mut host = migrating(policy);
    host.install(&["a/one"]);
    host.roll_out("a/one");
    assert_eq!(
        (host.reason("a/one"), host.started()),
        ("RolledOut", vec![])
    );
    host.override_image("web:2");
    host.settle();
    host
}

const MIGRATE: &str = "batch/Job/a/migrate";

impl Host {
    /// The Jobs that the server has created, in order.
    pub fn started(&self) -> Vec<&str> {
        let created = self
            .server
            .history
            .iter()
            .filter(|(_, before, _)| before.is_none());
        created
            .filter_map(|(id, ..)| id.strip_prefix("batch/Job/"))
            .collect()
    }

    pub fn end_job(&mut self, id: &str, condition: &str) {
        let conditions = json!([{"type": condition, "status": "True", "message": "it has exited"}]);
        self.patch(id, json!({"status": {"conditions": conditions}}));
    }

    /// As the other controllers would, with a time to live that ends at once.
    fn do_as_the_cluster(&mut self) {
        let jobs = self.server.with_prefix("batch/Job/");
        let jobs = Vec::from_iter(jobs.map(|(id, it)| (id.clone(), Value::clone(it))));
        for (id, job) in jobs {
            if job["status"].is_null() {
                self.end_job(&id, "Complete");
            }
            if !job["spec"]["ttlSecondsAfterFinished"].is_null() {
                self.server.remove(&id);
            }
        }
        if self.has(&deployment_id("a/one")) {
            self.report_pods("a/one", 1);
        }
    }
}

#[test]
fn each_hook_runs_once_in_order_of_weight_wherever_the_controller_is_stopped() {
    let hooks = [
        job(
            "a-late",
            "helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '10'",
        ),
        job(
            "both",
            "helm.sh/hook: 'pre-upgrade,post-upgrade', helm.sh/hook-weight: '9'",
        ),
        job(
            "early",
            "helm.sh/hook: pre-install, helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: hook-succeeded",
        ),
        job("after", "helm.sh/hook: post-install"),
        job("drop", "helm.sh/hook: pre-delete"),
    ];
    for stop_at in (0..).step_by(3) {
        let (mut host, mut steps) = (with_hooks(&hooks), 0);
        let mut run = |host: &mut Host| {
            for _ in 0..12 {
                while host.advance(stop_at) {
                    steps += 1;
                    if steps == stop_at {
                        host.do_as_the_cluster();
                        host.restart();
                    }
                }
                host.do_as_the_cluster();
                host.now += 1000;
            }
            assert_eq!(
                host.reason("a/one"),
                "RolledOut",
                "stopped at {stop_at}: {}",
                host.status("a/one")
            );
        };
        host.server.put(&operand_id("a/one"), operand("a/one"));
        run(&mut host);
        host.override_image("web:2");
        run(&mut host);
        let order = host.server.history.iter().filter(|(id, before, after)| {
            let spec = |it: &Option<std::rc::Rc<Value>>| it.as_ref().map(|it| it["spec"].clone());
            id.starts_with("batch/Job/") && before.is_none()
                || id.starts_with("apps/Deployment/") && spec(before) != spec(after)
        });
        assert_eq!(
            Vec::from_iter(order.filter_map(|(id, ..)| id.rsplit('/').next())),
            [
                "early", "a-late", "one", "after", "both", "a-late", "one", "both"
            ],
            "stopped at {stop_at}"
        );
        assert!(!host.has("batch/Job/a/early"), "stopped at {stop_at}");
        if steps < stop_at {
            break;
        }
    }
}

#[test]
fn a_failed_hook_stops_the_change_until_it_is_run_again() {
    for policy in ["before-hook-creation", "hook-failed"] {
        let mut host = upgrading(policy);
        assert_eq!(
            host.message("a/one"),
            "Job a/migrate: it has not finished; the change waits for this hook"
        );
        host.end_job(MIGRATE, "Failed");
        host.settle();
        host.restart();
        host.wait(600_000);
        assert_eq!(
            (host.reason("a/one"), host.image("a/one")),
            ("HookFailed", "web:1")
        );
        assert_eq!(
            (host.started().len(), host.has(MIGRATE)),
            (1, policy != "hook-failed")
        );
        let images = &host.status("a/one")["images"];
        assert_eq!(
            (&images[0]["image"], &images[0]["next"]),
            (&json!("web:1"), &json!("web:2"))
        );

        let retry = json!({"metadata": {"annotations": {"fitout.dev/retry-hooks": "1"}}});
        host.patch(&operand_id("a/one"), retry);
        host.settle();
        host.end_job(MIGRATE, "Complete");
        host.settle();
        assert_eq!((host.started().len(), host.image("a/one")), (2, "web:2"));
    }
}

#[test]
fn a_failed_job_runs_again_when_it_is_deleted() {
    let mut host = upgrading("");
    host.end_job(MIGRATE, "Failed");
    host.settle();
    host.server.remove(MIGRATE);
    host.settle();
    assert_eq!(
        (host.started().len(), host.reason("a/one")),
        (2, "RollingOut")
    );
}

#[test]
fn a_hook_that_fails_keeps_a_shared_change_from_the_other_operands() {
    let (mut host, keys) = (migrating(""), ["a/one", "b/one", "c/one", "d/one"]);
    host.install(&keys);
    keys.iter().for_each(|key| host.roll_out(key));
    host.override_image("web:2");
    host.settle();
    for started in Vec::from_iter(host.started().iter().map(ToString::to_string)) {
        host.end_job(&format!("batch/Job/{started}"), "Failed");
    }
    host.wait(3_600_000);
    assert_eq!(
        (host.started().len(), host.running(&keys, "web:1").len()),
        (2, 4)
    );
    let rollout = json!({"state": "Stopped", "operands": 4, "ready": 0, "progressing": 0, "waiting": 2, "stalled": 2});
    assert_eq!(host.get(BLUEPRINT)["status"]["rollout"], rollout);

    // Undoing the change is a rollback, and runs nothing.
    host.override_image("web:1");
    host.wait(10_000);
    assert_eq!(
        (host.started().len(), keys.map(|key| host.reason(key))),
        (2, ["RolledOut"; 4])
    );
    assert_eq!(
        host.get(BLUEPRINT)["status"]["rollout"]["state"],
        "Complete"
    );
}

#[test]
fn a_later_change_waits_for_a_hook_that_runs_and_replaces_one_that_cannot_start() {
    for running in [0, 1] {
        let mut host = upgrading("");
        let state = [json!({"waiting": {}}), json!({"running": {}})];
        let status =
            json!({"phase": "Pending", "initContainerStatuses": [{"state": state[running]}]});
        let pod = json!({"metadata": {"labels": {"job-name": "migrate"}}, "status": status});
        host.server.put("/Pod/a/migrate-1", pod);
        host.override_image("web:3");
        host.wait(10_000);
        assert_eq!(host.started().len(), 2 - running);
        if running == 1 {
            assert!(
                host.message("a/one").contains("hook of an earlier one"),
                "{}",
                host.message("a/one")
            );
            host.end_job(MIGRATE, "Complete");
            host.wait(10_000);
        }
        assert_eq!((host.started().len(), host.image("a/one")), (2, "web:1"));
        host.end_job(MIGRATE, "Complete");
        host.settle();
        assert_eq!(host.image("a/one"), "web:3");
    }
}

#[test]
fn what_was_installed_without_a_record_of_hooks_runs_none_until_it_changes() {
    let mut host = with_hooks(&[job("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'")]);
    host.install(&["a/one"]);
    host.end_job(MIGRATE, "Complete");
    host.settle();
    host.roll_out("a/one");
    host.patch(&operand_id("a/one"), json!({"status": {"hooks": null}}));
    let calls = host.calls_of(Host::restart);
    assert!(
        calls
            .iter()
            .all(|it| it.user.is_none() || it.verb == Verb::Get)
    );
    assert_eq!(
        (host.started().len(), host.reason("a/one")),
        (1, "RolledOut")
    );
}

#[test]
fn a_change_after_a_failed_post_install_hook_is_an_upgrade() {
    let hooks = [
        ("init", "pre-install"),
        ("seed", "post-install"),
        ("migrate", "pre-upgrade"),
    ];
    let mut host =
        with_hooks(&hooks.map(|(name, phase)| job(name, &format!("helm.sh/hook: {phase}"))));
    host.install(&["a/one"]);
    for (name, end) in [("init", "Complete"), ("seed", "Failed")] {
        host.end_job(&format!("batch/Job/a/{name}"), end);
        host.settle();
    }
    host.override_image("web:2");
    host.wait(5000);
    host.end_job(MIGRATE, "Complete");
    host.settle();
    assert_eq!(host.started(), ["a/init", "a/seed", "a/migrate", "a/seed"]);
}

#[test]
fn a_hook_that_is_a_workload_has_to_prove_a_change_and_is_rolled_back() {
    let database = DEPLOYMENT.replace(
        "name: '${fitout.name}'",
        "name: db, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}",
    );
    let (mut host, databases) = (Host::new(&database), ["a/db", "b/db", "c/db"]);
    host.install(&["a/one", "b/one", "c/one"]);
    host.wait(10_000);
    assert_eq!(host.reason("a/one"), "RollingOut");
    databases.iter().for_each(|key| host.roll_out(key));
    host.override_image("web:2");
    host.wait(3_600_000);
    assert_eq!(host.running(&databases, "web:2").len(), 2);
    host.override_image("web:1");
    host.wait(60_000);
    assert_eq!(host.running(&databases, "web:1"), databases);
}

#[test]
fn what_a_change_leaves_as_it_is_is_repaired_while_a_hook_holds_the_change_up() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}}".to_owned();
    let mut host = with_hooks(&[job("migrate", "helm.sh/hook: pre-upgrade"), service]);
    host.install(&["a/one"]);
    host.roll_out("a/one");
    host.override_image("web:2");
    host.settle();
    host.end_job(MIGRATE, "Failed");
    host.server.remove("/Service/a/web");
    host.settle();
    assert_eq!(
        (host.has("/Service/a/web"), host.image("a/one")),
        (true, "web:1")
    );
}

#[test]
fn what_a_hook_cannot_start_without_is_created_before_it() {
    let rbac = "apiVersion: rbac.authorization.k8s.io/v1";
    let pod =
        "serviceAccountName: migrator, volumes: [{name: v, configMap: {name: used}}], containers:";
    let mut host = with_hooks(&[
        job("migrate", "helm.sh/hook: pre-install").replace("containers:", pod),
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: migrator}}".into(),
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: used}}".into(),
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}".into(),
        format!("{{{rbac}, kind: Role, metadata: {{name: r}}}}"),
        format!(
            "{{{rbac}, kind: RoleBinding, metadata: {{name: b}}, roleRef: {{kind: Role, name: r}},
            subjects: [{{kind: ServiceAccount, name: migrator}}]}}"
        ),
    ]);
    host.install(&["a/one"]);
    for (id, exists) in [
        ("/ServiceAccount/a/migrator", true),
        ("/ConfigMap/a/used", true),
        ("rbac.authorization.k8s.io/Role/a/r", true),
        ("rbac.authorization.k8s.io/RoleBinding/a/b", true),
        (MIGRATE, true),
        ("/ConfigMap/a/other", false),
        (&deployment_id("a/one"), false),
    ] {
        assert_eq!(host.has(id), exists, "{id}");
    }
}
