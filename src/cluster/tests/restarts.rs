//! A PodPolicy's restarts, among workloads that differ from each other or take long.

use super::admission::{Admission, CONFIG, OTHER_CA, POLICY, pod};
use super::fixtures::config_map;
use serde_json::{Value, json};

const MINUTE: i64 = 60_000;

/// Each Deployment has one pod, of the image that is named after it.
impl Admission {
    fn with_workloads(names: &[&str]) -> Self {
        let mut it = Self::new();
        it.add_workloads(names);
        it.leader.wait(2000);
        it
    }

    fn add_workloads(&mut self, names: &[&str]) {
        for name in names {
            let workload =
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {}}});
            self.leader.server.put(&id_of(name), workload);
            self.roll(name);
        }
    }

    fn override_images(&mut self, limit: usize, overrides: &str) {
        let policy = format!("rollout: {{maxConcurrent: {limit}, soak: 5s}}");
        let data = json!({"policy": policy, "image-overrides": overrides});
        self.leader.server.put(CONFIG, config_map(data));
    }

    fn new_pod(&mut self, name: &str, annotations: &Value) -> Value {
        let mut new = pod("");
        new["spec"]["containers"][0]["image"] = json!(format!("{name}:1"));
        new["metadata"] = json!({
            "annotations": annotations, "labels": {"pod-template-hash": "h"},
            "ownerReferences": [{"kind": "ReplicaSet", "name": format!("{name}-h"), "controller": true}],
        });
        self.admit("a", new)
    }

    /// Replaces its pod. An image that is tagged `bad` cannot be pulled.
    fn roll(&mut self, name: &str) {
        let live = self.leader.get(&id_of(name)).clone();
        let mut new = self.new_pod(name, &live["spec"]["template"]["metadata"]["annotations"]);
        let is_up = !image_of(&new).ends_with(":bad");
        new["status"] = match is_up {
            true => {
                json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
            }
            false => {
                json!({"containerStatuses": [{"name": "c", "state": {"waiting": {"reason": "ErrImagePull"}}}]})
            }
        };
        self.leader.server.put(&format!("/Pod/a/{name}"), new);
        self.report(name, [1, 1, i64::from(is_up)]);
    }

    fn report(&mut self, name: &str, [all, updated, available]: [i64; 3]) {
        let generation = &self.leader.get(&id_of(name))["metadata"]["generation"];
        let status = json!({"observedGeneration": generation, "replicas": all, "updatedReplicas": updated, "availableReplicas": available});
        self.leader.patch(&id_of(name), json!({"status": status}));
    }

    fn is_restarted(&self, name: &str) -> bool {
        let live = self.leader.get(&id_of(name));
        live["status"]["observedGeneration"] != live["metadata"]["generation"]
    }

    /// Lets every restart happen for two minutes.
    fn run(&mut self, names: &[&str]) {
        for _ in 0..60 {
            self.leader.wait(2000);
            for name in names {
                if self.is_restarted(name) {
                    self.roll(name);
                }
            }
        }
    }

    fn images(&self, names: &[&str]) -> Vec<&str> {
        let pods = names
            .iter()
            .map(|name| self.leader.get(&format!("/Pod/a/{name}")));
        pods.map(image_of).collect()
    }

    fn rotate(&mut self) {
        let trust = json!({"sources": [{"inline": OTHER_CA}]});
        self.leader.patch(POLICY, json!({"spec": {"trust": trust}}));
    }
}

fn id_of(name: &str) -> String {
    format!("apps/Deployment/a/{name}")
}

fn image_of(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["image"].as_str().unwrap()
}

fn bundle_of(pod: &Value) -> Value {
    pod["spec"]["volumes"][0]["configMap"]["name"].clone()
}

#[test]
fn an_edit_that_spoils_several_images_stops_at_the_limit_also_after_a_later_edit() {
    let names = ["one", "two", "three", "four"];
    let mut it = Admission::with_workloads(&names);
    let spoilt = String::from_iter(names.map(|name| format!("{name}: {name}:bad\n")));
    for overrides in [spoilt.clone(), format!("{spoilt}other: other:2")] {
        it.override_images(2, &overrides);
        it.run(&names);
        let reached = it
            .images(&names)
            .into_iter()
            .filter(|it| it.ends_with(":bad"));
        assert_eq!((reached.count(), it.reason()), (2, "RolloutFailed"));
    }
}

#[test]
fn an_image_that_cannot_be_pulled_holds_back_neither_a_later_hot_fix_nor_a_new_ca() {
    let names = ["one", "two"];
    let mut it = Admission::with_workloads(&names);
    let old_bundle = bundle_of(&it.new_pod("new", &Value::Null));
    it.override_images(1, "one: one:bad");
    it.run(&names);
    it.override_images(1, "one: one:bad\ntwo: two:2");
    it.rotate();
    it.run(&names);
    assert_eq!(it.images(&names), ["one:bad", "two:2"]);
    assert_ne!(bundle_of(&it.new_pod("new", &Value::Null)), old_bundle);
    let mut like_one = pod("");
    like_one["spec"]["containers"][0]["image"] = json!("one:1");
    assert_eq!(image_of(&it.admit("a", like_one)), "one:1");
}

#[test]
fn a_workload_keeps_the_revision_that_it_has_proven_until_its_next_turn() {
    let names = ["one", "two"];
    let mut it = Admission::with_workloads(&names);
    it.override_images(1, "one: one:2\ntwo: two:bad");
    it.run(&names);
    let data = json!({"policy": "rollout: {paused: true}", "image-overrides": "one: one:3"});
    it.leader.server.put(CONFIG, config_map(data));
    it.run(&names);
    it.roll("one");
    assert_eq!(
        (it.images(&["one"]), it.reason()),
        (vec!["one:2"], "RolloutFailed")
    );
}

#[test]
fn a_rollout_that_makes_progress_has_not_failed_however_long_it_takes() {
    for kind in ["Deployment", "StatefulSet"] {
        let mut it = Admission::new();
        let ids = ["own", "other"].map(|name| format!("apps/{kind}/a/{name}"));
        let report = |it: &mut Admission, id: &str, updated: i64| {
            let generation = &it.leader.get(id)["metadata"]["generation"];
            let status = json!({"observedGeneration": generation, "replicas": 20, "updatedReplicas": updated, "availableReplicas": 20});
            it.leader.patch(id, json!({"status": status}));
        };
        for (id, name) in ids.iter().zip(["own", "other"]) {
            let spec = json!({"replicas": 20, "template": {}});
            it.leader.server.put(
                id,
                json!({"apiVersion": "apps/v1", "kind": kind, "spec": spec}),
            );
            report(&mut it, id, if name == "own" { 20 } else { 0 });
            let mut running = it.admit("a", pod(""));
            running["metadata"]["ownerReferences"] =
                json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}]);
            it.leader.server.put(&format!("/Pod/a/{name}"), running);
        }
        it.configure(2, "web:2");
        for updated in 1..15 {
            it.leader.wait(MINUTE);
            ids.iter().for_each(|id| report(&mut it, id, updated));
        }
        let states = Vec::from_iter((0..2).map(|at| it.status()["outdated"][at]["state"].clone()));
        assert_eq!(
            (it.reason(), states),
            ("RollingOut", vec![json!("restarting"), json!("waiting")]),
            "{kind}"
        );

        // A Deployment's own controller says when it has made none for too long.
        it.leader.wait(11 * MINUTE);
        assert_eq!(it.reason() == "RolloutFailed", kind == "StatefulSet");
    }
}

#[test]
fn workloads_that_were_broken_keep_to_the_limit_and_prove_nothing() {
    let names = ["one", "two", "three"];
    let mut it = Admission::with_workloads(&names);
    names.iter().for_each(|name| it.report(name, [1, 1, 0]));
    it.leader.wait(11 * MINUTE);
    it.override_images(
        1,
        &String::from_iter(names.map(|name| format!("{name}: all:bad\n"))),
    );
    it.run(&names);
    let reached = it.images(&names).into_iter().filter(|it| *it == "all:bad");
    assert_eq!((reached.count(), it.reason()), (1, "RolloutFailed"));
    assert_ne!(it.status()["stableRevision"], it.status()["revision"]);
}

#[test]
fn a_workload_that_is_stuck_by_itself_holds_back_no_later_change() {
    let names = ["one", "two"];
    let mut it = Admission::with_workloads(&names);
    it.override_images(2, "one: all:2\ntwo: all:2");
    it.leader.wait(2000);
    let refused = json!({"conditions": [{"type": "ReplicaFailure", "status": "True"}]});
    it.leader.patch(&id_of("one"), json!({"status": refused}));
    for image in ["all:2", "all:3"] {
        if image == "all:3" {
            it.override_images(1, "one: all:3\ntwo: all:3");
        }
        for _ in 0..3 {
            it.report("one", [1, 0, 1]);
            it.run(&["two"]);
        }
        assert_eq!(it.images(&names), ["one:1", image]);
        assert_eq!(it.status()["stableRevision"], it.status()["revision"]);
    }
}

#[test]
fn a_workload_that_has_long_been_crashing_keeps_no_change_from_new_pods() {
    let mut it = Admission::with_workloads(&["one", "two"]);
    let crash = |it: &mut Admission, restarts: i64| {
        let container = json!({"name": "c", "restartCount": restarts, "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
        let status = json!({"conditions": [], "containerStatuses": [container]});
        it.leader.patch("/Pod/a/one", json!({"status": status}));
        it.report("one", [1, 1, 0]);
    };
    it.leader.wait(20 * MINUTE);
    it.leader.patch(
        "/Pod/a/one",
        json!({"metadata": {"creationTimestamp": "2029-01-01T00:00:00Z"}}),
    );
    crash(&mut it, 500);
    it.leader.restart();
    it.rotate();
    it.run(&["two"]);
    assert!(it.is_restarted("one"));
    it.roll("one");
    crash(&mut it, 1);
    it.run(&["two"]);
    assert_eq!(it.status()["stableRevision"], it.status()["revision"]);
    assert_eq!(
        (it.reason(), &it.status()["workloads"]["failed"]),
        ("RolledOut", &json!(1))
    );
}

#[test]
fn a_pod_gains_a_second_policy_only_in_its_turn() {
    let mut it = Admission::with_workloads(&["one"]);
    let mut earlier = it.leader.get(POLICY).clone();
    (earlier["metadata"], earlier["status"]) = (json!({}), Value::Null);
    earlier["spec"]["trust"]["sources"] = json!([{"inline": OTHER_CA}]);
    let before = it.new_pod("one", &Value::Null);
    it.leader.server.put("fitout.dev/PodPolicy//aaa", earlier);
    it.leader.wait(5000);
    assert!(it.is_restarted("one"));
    assert_eq!(it.new_pod("one", &Value::Null), before);
}

/// `all` was stored while only the first policy applied, so its override has reached no pod of `aaa`.
#[test]
fn what_a_pod_gains_from_overlapping_policies_on_an_upgrade_is_paced() {
    let names = ["one", "two", "three"];
    let mut it = Admission::new();
    let mut earlier = it.leader.get(POLICY).clone();
    (earlier["metadata"], earlier["status"]) = (json!({}), Value::Null);
    it.leader.server.put("fitout.dev/PodPolicy//aaa", earlier);
    it.override_images(1, "one: one:bad\ntwo: two:bad\nthree: three:bad");
    it.leader.wait(MINUTE);
    for policy in ["aaa", "all"] {
        let id = format!("fitout.dev/PodPolicy//{policy}");
        let revision = it.leader.get(&id)["status"]["revision"]
            .as_str()
            .unwrap()
            .to_owned();
        let stored = format!("/ConfigMap/sys/{policy}-revision-");
        let mut old = Value::clone(&it.leader.server.remove(&format!("{stored}{revision}")));
        let snapshot = old["data"]["snapshot.json"].as_str().unwrap();
        old["data"]["snapshot.json"] = json!(snapshot.replace(",\"yields\":false", ""));
        old["metadata"] =
            json!({"labels": {"fitout.dev/policy": policy, "fitout.dev/revision": policy}});
        it.leader.server.put(&format!("{stored}{policy}"), old);
        let mut object = it.leader.get(&id).clone();
        (
            object["status"]["revision"],
            object["status"]["stableRevision"],
        ) = (json!(policy), json!(policy));
        it.leader.server.put(&id, object);
    }
    it.add_workloads(&names);
    assert_eq!(it.images(&names), ["one:1", "two:1", "three:1"]);

    it.leader.restart();
    it.run(&names);
    assert_eq!(it.images(&names), ["one:bad", "two:1", "three:1"]);
    assert_eq!(image_of(&it.new_pod("two", &Value::Null)), "two:1");
    assert_eq!(it.leader.get(&id_of("two"))["metadata"]["generation"], 1);
    it.override_images(1, "one: one:2\ntwo: two:2\nthree: three:2");
    it.run(&names);
    assert_eq!(
        (it.images(&names), it.reason()),
        (vec!["one:2", "two:2", "three:2"], "RolledOut")
    );
}

#[test]
fn with_nothing_to_restart_a_first_revision_is_for_new_pods_and_a_later_one_waits_for_proof() {
    let mut it = Admission::with_workloads(&["one"]);
    let policy = it.leader.server.remove(POLICY);
    it.leader.patch(
        &id_of("one"),
        json!({"spec": {"strategy": {"type": "Recreate"}}}),
    );
    it.roll("one");
    it.leader.server.put(
        POLICY,
        json!({"apiVersion": policy["apiVersion"], "kind": "PodPolicy", "spec": policy["spec"]}),
    );
    it.leader.wait(MINUTE);
    let first = bundle_of(&it.admit("a", pod("")));
    assert_eq!(
        (it.reason(), first.is_string(), it.is_restarted("one")),
        ("RolledOut", true, false)
    );

    it.rotate();
    it.leader.wait(MINUTE);
    assert_eq!(bundle_of(&it.admit("a", pod(""))), first);
    assert_eq!(it.reason(), "Unproven");
    it.roll("one");
    it.leader.wait(MINUTE);
    assert_ne!(bundle_of(&it.admit("a", pod(""))), first);
    assert_eq!(it.reason(), "RolledOut");
}

#[test]
fn status_has_the_bundle_of_the_pods_with_the_next_beside_it() {
    let mut it = Admission::with_workloads(&["one"]);
    it.leader.patch(POLICY, json!({"spec": {"restart": false}}));
    it.rotate();
    let subjects = |it: &Admission| {
        ["bundle", "nextBundle"].map(|key| it.status()[key]["upcoming"][0]["subject"].clone())
    };
    it.leader.wait(MINUTE);
    it.leader.restart();
    it.leader.wait(MINUTE);
    assert_eq!(subjects(&it), [json!("CN=Corp"), json!("CN=Other")]);
    it.roll("one");
    it.leader.wait(2000);
    assert_eq!(subjects(&it), [json!("CN=Other"), Value::Null]);
}
