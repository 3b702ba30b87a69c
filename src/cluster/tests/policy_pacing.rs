//! The promise of pacing for PodPolicies, under seeded interleavings of edits, lagging watches and changes of leader.

use super::admission::{Admission, pod};
use super::operand_pacing::{for_seeds, random_of};
use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use serde_json::json;

const KEYS: [&str; 4] = ["a/one", "a/two", "b/one", "b/two"];

struct Simulation {
    cluster: Admission,
    random: TestRng,
    limit: usize,
    trace: Vec<String>,
}

impl Simulation {
    fn image_of(&self, key: &str) -> &str {
        self.cluster.leader.get(&format!("/Pod/{key}"))["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap()
    }

    /// Gives each Deployment that has changed a new pod, through the webhook. A `missing` image is never ready.
    fn run_pods(&mut self) {
        for key in KEYS {
            let (id, (namespace, name)) = (
                format!("apps/Deployment/{key}"),
                key.split_once('/').unwrap(),
            );
            let live = self.cluster.leader.get(&id).clone();
            if live["status"]["observedGeneration"] == live["metadata"]["generation"] {
                continue;
            }
            let mut new = pod("");
            new["metadata"] = json!({
                "annotations": live["spec"]["template"]["metadata"]["annotations"], "labels": {"pod-template-hash": "h"},
                "ownerReferences": [{"kind": "ReplicaSet", "name": format!("{name}-h"), "controller": true}],
            });
            let mut new = self.cluster.admit(namespace, new);
            let is_up = !new["spec"]["containers"][0]["image"]
                .as_str()
                .unwrap()
                .contains("missing");
            if !is_up {
                new["status"] = json!({"containerStatuses": [{"name": "c", "state": {"waiting": {"reason": "ErrImagePull"}}}]});
            }
            self.cluster.leader.server.put(&format!("/Pod/{key}"), new);
            let generation = &live["metadata"]["generation"];
            let status = json!({"observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "availableReplicas": u8::from(is_up)});
            self.cluster.leader.patch(&id, json!({"status": status}));
        }
    }

    /// Lets so much time pass, with so many steps of the leader after each tenth of it.
    fn work(&mut self, time: i64, steps: usize) {
        for _ in 0..10 {
            self.cluster.leader.now += time / 10;
            (0..steps).all(|_| self.cluster.leader.advance(self.random.next_u32() as usize));
            self.run_pods();
            let reached: Vec<_> = KEYS
                .into_iter()
                .filter(|key| self.image_of(key).contains("missing"))
                .collect();
            assert!(
                reached.len() <= self.limit,
                "a bad image reached {reached:?} after {:?}",
                self.trace
            );
        }
    }

    fn run(mut self) {
        for round in 0..6 {
            let event = ["good", "missing", "missing", "restart", "wait"]
                [self.random.next_u32() as usize % 5];
            self.trace.push(event.into());
            match event {
                "restart" => self.cluster.leader.restart(),
                "wait" => self.work(40_000, 100),
                _ => self
                    .cluster
                    .configure(self.limit, &format!("web:{event}-{round}")),
            }
            let steps = [0, 2, 10, 100][self.random.next_u32() as usize % 4];
            self.work(2000, steps);
        }
        self.cluster.configure(self.limit, "web:last");
        let is_done = |it: &Self| {
            KEYS.iter().all(|key| it.image_of(key) == "web:last")
                && it.cluster.reason() == "RolledOut"
        };
        let completes = (0..20).any(|_| (self.work(20_000, 100), is_done(&self)).1);
        assert!(
            completes,
            "a good change never completed after {:?}: {}",
            self.trace,
            self.cluster.status()
        );
    }
}

#[test]
fn a_bad_revision_keeps_to_the_limit_and_a_good_one_completes() {
    for_seeds(|seeds| {
        let mut first = Simulation {
            cluster: Admission::new(),
            random: random_of(0),
            limit: 0,
            trace: Vec::new(),
        };
        first.cluster.add_namespace("b");
        for key in KEYS {
            let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"metadata": {"annotations": {}}}}});
            first
                .cluster
                .leader
                .server
                .put(&format!("apps/Deployment/{key}"), deployment);
        }
        first.work(2000, 100);
        assert_eq!(
            (
                first.cluster.reason(),
                &first.cluster.status()["workloads"]["current"]
            ),
            ("RolledOut", &json!(4))
        );
        for seed in seeds {
            let (cluster, trace) = (
                Admission::of(first.cluster.leader.server.clone()),
                vec![format!("seed {seed}")],
            );
            Simulation {
                cluster,
                random: random_of(seed),
                limit: 1 + seed as usize % 2,
                trace,
            }
            .run();
        }
    });
}
