//! The leader and a reviewer of `fitout-admission` in one cluster, with the controllers that make pods.

use super::fixtures::config_map;
use super::host::Host;
use super::server::{Server, apply_operations};
use crate::cluster::{Answer, Event, RoleName, Verb};
use base64::Engine;
use serde_json::{Value, json};

pub const CA: &str = "-----BEGIN CERTIFICATE-----
MIIBdTCCARugAwIBAgIUWzd8WCDLGP+hzDYtjfShAKWkZRcwCgYIKoZIzj0EAwIw
DzENMAsGA1UEAwwEQ29ycDAgFw0yNjEyMzExMjMyMDdaGA8yMTI2MTIwNzEyMzIw
N1owDzENMAsGA1UEAwwEQ29ycDBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABJhe
Wp9L1x/Faf66LUeUAIfhs2+x4Iff8ADorkAgjwmQ2uL8ZZlJXXCQWbwck2efToYU
BP3dT4RUJCeWKNiRWG2jUzBRMB0GA1UdDgQWBBTZOjFYYT2PGKkrzsvkTYrSFHzG
RjAfBgNVHSMEGDAWgBTZOjFYYT2PGKkrzsvkTYrSFHzGRjAPBgNVHRMBAf8EBTAD
AQH/MAoGCCqGSM49BAMCA0gAMEUCIQCfS1R01Vb37lB08wulIcF1zT9PBXEfd33R
xVU55nxdLQIgFj/rdpBzrdKlY1S1W9471urrUJvBWeK2Wo1XjrpYB2w=
-----END CERTIFICATE-----
";
pub const OTHER_CA: &str = "-----BEGIN CERTIFICATE-----
MIIBdjCCAR2gAwIBAgIUaZS7Djrw7mxtu8J5VgWmuMfzzigwCgYIKoZIzj0EAwIw
EDEOMAwGA1UEAwwFT3RoZXIwIBcNMjYxMjMxMTM1MDIwWhgPMjEyNjEyMDcxMzUw
MjBaMBAxDjAMBgNVBAMMBU90aGVyMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE
yf3RrxUsD/KIIgYK542xfHnYOjfmT6iEVTKjbsjnwE3iihJ2mB2tGEeF0zSR1B+E
sH0Lprwv8LApdcJOqbKBlKNTMFEwHQYDVR0OBBYEFD+McmpdpFYBZdVX4GHjsfiz
+6qWMB8GA1UdIwQYMBaAFD+McmpdpFYBZdVX4GHjsfiz+6qWMA8GA1UdEwEB/wQF
MAMBAf8wCgYIKoZIzj0EAwIDRwAwRAIgVgEfGTsXjVwaOEFnj3Ct5meez+mJE+bF
KHyfV23euhoCIHb1L5u3ItFXrV0VVQWGuO8vv+lys6OG5vRcYYOB8tOb
-----END CERTIFICATE-----
";
pub const POLICY: &str = "fitout.dev/PodPolicy//all";
pub const CONFIG: &str = "/ConfigMap/sys/all-config";
pub const WEBHOOKS: &str =
    "admissionregistration.k8s.io/MutatingWebhookConfiguration//fitout-admission";

pub struct Admission {
    pub leader: Host,
    pub reviewer: Host,
}

impl Admission {
    /// The policy selects the namespaces that are labelled `fit`, gives them a bundle, and restarts their workloads.
    pub fn new() -> Self {
        let mut server = Server::default();
        let spec = json!({
            "mode": "Enforce", "restart": true, "namespaceSelector": {"matchLabels": {"fit": "yes"}},
            "trust": {"sources": [{"inline": CA}], "privateOnly": true},
        });
        server.put(
            POLICY,
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "PodPolicy", "spec": spec}),
        );
        [WEBHOOKS, "/Namespace//sys", "/Namespace//other"]
            .iter()
            .for_each(|id| server.put(id, json!({})));
        let mut it = Self::of(server);
        it.add_namespace("a");
        it.configure(2, "");
        it.leader.wait(2000);
        it
    }

    pub fn of(server: Server) -> Self {
        Self {
            leader: Host::of(RoleName::Leader, server),
            reviewer: Host::of(RoleName::Reviewer, Server::default()),
        }
    }

    pub fn add_namespace(&mut self, name: &str) {
        self.leader.server.put(
            &format!("/Namespace//{name}"),
            json!({"metadata": {"labels": {"fit": "yes"}}}),
        );
    }

    pub fn configure(&mut self, limit: usize, image: &str) {
        let mut data = json!({"policy": format!("rollout: {{maxConcurrent: {limit}}}")});
        if !image.is_empty() {
            data["image-overrides"] = json!(format!("web: {image}"));
        }
        self.leader.server.put(CONFIG, config_map(data));
    }

    pub fn status(&self) -> &Value {
        &self.leader.get(POLICY)["status"]
    }

    pub fn reason(&self) -> &str {
        self.status()["conditions"][0]["reason"]
            .as_str()
            .unwrap_or_default()
    }

    /// The pod as the webhook leaves it.
    pub fn admit(&mut self, namespace: &str, pod: Value) -> Value {
        catch_up(&mut self.reviewer, &mut self.leader);
        review(&mut self.reviewer, &mut self.leader, namespace, pod)
    }

    fn bundles_in(&self, namespace: &str) -> usize {
        self.leader
            .server
            .objects
            .keys()
            .filter(|id| {
                id.starts_with(&format!("/ConfigMap/{namespace}/fitout-ca-"))
                    && !id.contains("-env-")
            })
            .count()
    }

    fn pod_reads(&self) -> usize {
        self.leader
            .calls
            .iter()
            .filter(|call| call.verb == Verb::List)
            .count()
    }
}

/// Lets the reviewer's watches report all that has happened in the leader's cluster.
pub fn catch_up(reviewer: &mut Host, leader: &mut Host) {
    reviewer.now = leader.now;
    std::mem::swap(&mut leader.server, &mut reviewer.server);
    reviewer.settle();
    std::mem::swap(&mut leader.server, &mut reviewer.server);
}

/// The pod as the reviewer leaves it, from what that has seen so far.
pub fn review(reviewer: &mut Host, leader: &mut Host, namespace: &str, mut pod: Value) -> Value {
    let body = json!({"request": {"uid": "1", "namespace": namespace, "object": pod}}).to_string();
    reviewer.now = leader.now;
    std::mem::swap(&mut leader.server, &mut reviewer.server);
    reviewer.step(
        Event::Review {
            review: 0,
            policy: "all".into(),
        },
        &body,
    );
    reviewer.make_calls();
    std::mem::swap(&mut leader.server, &mut reviewer.server);
    let response: Value = serde_json::from_str(&reviewer.response.take().unwrap()).unwrap();
    let patch = base64::engine::general_purpose::STANDARD
        .decode(response["response"]["patch"].as_str().unwrap_or("W10="));
    let operations: Vec<Value> = serde_json::from_slice(&patch.unwrap()).unwrap();
    apply_operations(&mut pod, &operations);
    pod
}

pub fn pod(note: &str) -> Value {
    let container =
        json!({"name": "c", "image": "web:1", "env": [{"name": "NOTE", "value": note}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}})
}

#[test]
fn a_revision_is_named_only_once_it_and_its_bundle_are_stored_and_then_nothing_is_written() {
    let mut it = Admission::new();
    let history = &it.leader.server.history;
    let first = |found: &dyn Fn(&str, &Value) -> bool| {
        history
            .iter()
            .position(|(id, _, it)| found(id, it.as_ref().unwrap()))
            .unwrap()
    };
    let named = first(&|id, object| id == POLICY && object["status"]["revision"].is_string());
    assert!(first(&|id, _| id.starts_with("/ConfigMap/sys/all-revision-")) < named);
    assert!(first(&|id, _| id.starts_with("/ConfigMap/a/")) < named);
    assert!(first(&|_, object| object["webhooks"][0].is_object()) > named);
    assert_eq!(
        (
            it.reason(),
            it.bundles_in("other"),
            it.leader.condition.registered.as_deref()
        ),
        ("RolledOut", 0, Some("Y2E="))
    );

    let volume = &it.admit("a", pod(""))["spec"]["volumes"][0]["configMap"]["name"].clone();
    assert!(
        it.leader
            .has(&format!("/ConfigMap/a/{}", volume.as_str().unwrap()))
    );
    assert_eq!(it.leader.calls_of(|host| host.wait(600_000)), []);
    assert_eq!(
        it.leader
            .calls_of(|host| (host.restart(), host.wait(10_000)).1),
        []
    );
}

#[test]
fn a_broken_edit_changes_nothing_that_pods_get() {
    let mut it = Admission::new();
    let before = it.admit("a", pod(""));
    it.configure(2, "[");
    it.leader.wait(2000);
    assert_eq!(
        (
            &it.status()["conditions"][2]["status"].clone(),
            it.admit("a", pod(""))
        ),
        (&json!("True"), before)
    );
}

#[test]
fn a_pod_that_is_asked_about_again_keeps_what_a_later_webhook_gave_java() {
    let mut it = Admission::new();
    it.leader.server.put(
        CONFIG,
        config_map(json!({"proxy": "httpsProxy: http://proxy.example"})),
    );
    it.leader.wait(2000);
    let mut given = pod("");
    given["spec"]["containers"][0]["envFrom"] = json!([{"secretRef": {"name": "own"}}]);
    let mut fitted = it.admit("a", given);
    let java = |pod: &Value| {
        let mut variables = pod["spec"]["containers"][0]["env"]
            .as_array()
            .unwrap()
            .iter();
        let position = variables
            .position(|it| it["name"] == "JAVA_TOOL_OPTIONS")
            .unwrap();
        format!("/spec/containers/0/env/{position}/value")
    };
    let path = java(&fitted);
    let with_agent = format!(
        "{} -javaagent:/a.jar",
        fitted.pointer(&path).unwrap().as_str().unwrap()
    );
    *fitted.pointer_mut(&path).unwrap() = json!(with_agent);
    fitted["spec"]["initContainers"] = json!([{"name": "agent", "image": "agent:1"}]);
    let again = it.admit("a", fitted.clone());
    assert_eq!(again.pointer(&java(&again)), Some(&json!(with_agent)));
    assert_eq!(
        again["spec"]["containers"][0]["envFrom"],
        fitted["spec"]["containers"][0]["envFrom"]
    );
    assert!(again["spec"]["initContainers"][0]["env"].is_array());
}

#[test]
fn a_pod_that_has_the_proxys_login_itself_gets_the_rest_and_its_record_has_no_password() {
    let (mut it, url) = (Admission::new(), "http://me:hunter2@proxy.example");
    it.leader.server.put(
        CONFIG,
        config_map(json!({"proxy": format!("httpsProxy: {url}")})),
    );
    it.leader.wait(2000);
    let mut given = pod("");
    given["spec"]["containers"][0]["env"] = json!([{"name": "HTTPS_PROXY", "value": url}]);
    let fitted = it.admit("a", given).to_string();
    assert_eq!(fitted.matches("hunter2").count(), 1);
    assert!(fitted.contains("secretKeyRef") && fitted.contains(".cluster.local"));
}

#[test]
fn a_bundle_that_is_refused_is_tried_again_and_one_that_nothing_needs_is_deleted() {
    let mut it = Admission::new();
    it.leader
        .faults
        .push(("/ConfigMap/b/".into(), Answer::Status(403)));
    it.add_namespace("b");
    it.leader.wait(2000);
    assert_eq!(it.status()["namespacesWithoutBundle"], json!(["b"]));
    assert_eq!(it.admit("b", pod(""))["spec"].get("volumes"), None);
    it.leader.faults.clear();
    it.leader.wait(20_000);
    assert_eq!(
        (it.bundles_in("b"), &it.status()["namespacesWithoutBundle"]),
        (1, &json!([]))
    );

    let mounting = it.admit("a", pod(""));
    it.leader.server.put("/Pod/a/p", mounting);
    it.leader.server.remove(POLICY);
    it.leader.wait(29_000);
    assert_eq!(["a", "b"].map(|namespace| it.bundles_in(namespace)), [1, 1]);
    it.leader.wait(3000);
    assert_eq!(
        (
            ["a", "b"].map(|it_| it.bundles_in(it_)),
            &it.leader.get(WEBHOOKS)["webhooks"]
        ),
        ([1, 0], &json!([]))
    );
}

#[test]
fn a_namespace_that_refuses_only_the_next_bundle_keeps_the_present_one_and_holds_the_change_back() {
    let mut it = Admission::new();
    let before = it.admit("a", pod(""));
    it.leader
        .faults
        .push(("/ConfigMap/a/".into(), Answer::Status(403)));
    it.leader.patch(
        POLICY,
        json!({"spec": {"trust": {"sources": [{"inline": OTHER_CA}]}}}),
    );
    it.leader.wait(60_000);
    assert_eq!(
        it.status()["conditions"][0]["message"],
        "the new CA bundle cannot be created in `a`: no"
    );
    assert_eq!(it.admit("a", pod("")), before);
    it.leader.faults.clear();
    it.leader.wait(20_000);
    assert_ne!(
        it.admit("a", pod(""))["spec"]["volumes"],
        before["spec"]["volumes"]
    );
}

#[test]
fn the_spec_of_a_pod_that_no_policy_selects_is_not_kept_and_is_read_once_one_does() {
    let mut it = Admission::new();
    (0..6).for_each(|index| {
        it.leader
            .server
            .put(&format!("/Pod/other/p{index}"), pod(&index.to_string()))
    });
    it.leader.server.put("/Pod/a/p", pod(""));
    it.leader.wait(2000);
    assert_eq!(
        (it.pod_reads(), &it.status()["unfittedPods"]),
        (0, &json!(1))
    );
    it.add_namespace("other");
    it.leader.wait(2000);
    assert_eq!(
        (it.pod_reads(), &it.status()["unfittedPods"]),
        (6, &json!(7))
    );
}

#[test]
fn selected_pods_beyond_the_store_s_room_are_judged_too() {
    let (mut it, note) = (Admission::new(), "x".repeat(1 << 20));
    (0..50).for_each(|index| {
        it.leader
            .server
            .put(&format!("/Pod/a/p{index}"), pod(&note))
    });
    it.leader.wait(3000);
    assert_eq!(
        (it.pod_reads(), &it.status()["unfittedPods"], it.reason()),
        (2, &json!(50), "RolledOut")
    );
}

#[test]
fn a_leader_that_cannot_finish_a_pass_says_so_and_still_supplies_bundles() {
    type Cause = fn(&mut Host);
    let causes: [(Cause, &str); 4] = [
        (
            |leader| leader.forbidden.push("Deployment"),
            "it may not watch kind Deployment",
        ),
        (
            |leader| leader.trapping = Some("/Pod/"),
            "fitting the running pods takes more memory or time than it may",
        ),
        (
            |leader| (leader.silent.push("Deployment"), leader.trap(None)).1,
            "it ran out of memory or time (unreachable)",
        ),
        (
            |leader| {
                (
                    leader.silent.push("Deployment"),
                    leader.restart(),
                    leader.wait(300_000),
                )
                    .2
            },
            "its list of kind Deployment does not end",
        ),
    ];
    for (cause, why) in causes {
        let mut it = Admission::new();
        cause(&mut it.leader);
        it.leader.server.put("/Pod/a/p", pod(""));
        it.leader.wait(15_000);
        it.add_namespace("late");
        it.leader.wait(2000);
        assert_eq!(
            (
                it.leader.condition.obstacle.as_deref(),
                it.reason(),
                it.bundles_in("late")
            ),
            (Some(why), "LeaderStalled", 1)
        );
        assert!(
            it.status()["conditions"][0]["message"]
                .as_str()
                .unwrap()
                .ends_with(why)
        );

        (it.leader.forbidden, it.leader.silent, it.leader.trapping) = Default::default();
        it.leader.wait(11 * 60_000);
        assert_eq!(
            (it.leader.condition.obstacle.as_deref(), it.reason()),
            (None, "RolledOut"),
            "{why}"
        );
    }
}

#[test]
fn a_write_that_keeps_conflicting_is_repeated_once_a_second() {
    let mut it = Admission::new();
    it.leader.faults.push((POLICY.into(), Answer::Status(409)));
    it.configure(2, "web:2");
    let calls = it.leader.calls_of(|host| host.wait(10_000));
    assert!(
        (5..=13).contains(&calls.iter().filter(|call| call.target.id == POLICY).count()),
        "{}",
        calls.len()
    );
}

#[test]
fn a_stateful_set_whose_old_pod_is_stuck_says_what_to_do() {
    let (mut it, id) = (Admission::new(), "apps/StatefulSet/a/db");
    let status = json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 0});
    let set = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"replicas": 2, "template": {}}, "status": status});
    it.leader.server.put(id, set);
    let mut stuck = it.admit("a", pod(""));
    stuck["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "controller": true}]);
    stuck["status"] = json!({"containerStatuses": [{"name": "c", "state": {"waiting": {"reason": "ErrImagePull"}}}]});
    it.leader.server.put("/Pod/a/db-0", stuck);
    it.configure(2, "web:2");
    it.leader.wait(5000);
    let advice = "a StatefulSet replaces no pod that is not ready, so delete that pod";
    assert!(it.status().to_string().contains(advice), "{}", it.status());
}
