//! The promise of pacing, under seeded interleavings of edits, dips, crashes, lagging watches and restarts.

use super::fixtures::{CONFIG, config_map, operand_id};
use super::host::Host;
use super::server::Server;
use crate::cluster::RoleName;
use crate::cluster::clock::format_time;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;
use std::collections::BTreeSet;

const KEYS: [&str; 4] = ["a/one", "a/two", "b/one", "c/one"];
const MANIFEST: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: '${fitout.name}'}
spec:
  replicas: ${fitout.parameters.replicas}
  template: {spec: {containers: [{name: c, image: 'web:0'}]}}";
/// In milliseconds. A `crashing` image is ready for this long, and then is not for as long again.
const CRASH_PERIOD: i64 = 5000;

struct Simulation {
    host: Host,
    random: TestRng,
    limit: usize,
    image: String,
    /// Until when each workload is briefly unavailable.
    dips: [i64; KEYS.len()],
    /// Their own edit may have taken a bad change along, as it is meant to.
    edited: BTreeSet<&'static str>,
    trace: Vec<String>,
}

impl Simulation {
    fn new(seed: u64, installed: &Server) -> Self {
        let (random, limit) = (random_of(seed), 1 + seed as usize % 2);
        let (host, image, trace) = (
            Host::of(RoleName::Controller, installed.clone()),
            "web:0".into(),
            vec![format!("seed {seed}")],
        );
        Self {
            host,
            random,
            limit,
            image,
            dips: [0; KEYS.len()],
            edited: BTreeSet::new(),
            trace,
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn image_of(&self, key: &str) -> &str {
        self.host.image(key)
    }

    fn change_image(&mut self, kind: &str) {
        self.image = format!("web:{kind}-{}", self.trace.len());
        let policy = format!("rollout: {{maxConcurrent: {}}}", self.limit);
        let data = json!({"policy": policy, "image-overrides": format!("web: {}", self.image)});
        self.host.server.put(CONFIG, config_map(data));
    }

    /// Reports each workload as a node would.
    fn run_pods(&mut self) {
        for (index, key) in KEYS.into_iter().enumerate() {
            let (id, now) = (format!("apps/Deployment/{key}"), self.host.now);
            let is_down = match self.image_of(key) {
                image if image.contains("crashing") => now / CRASH_PERIOD % 2 == 0,
                image => image.contains("missing"),
            };
            let is_up = !is_down && self.dips[index] <= now;
            let since = if self.image_of(key).contains("crashing") {
                now - now % CRASH_PERIOD
            } else {
                self.dips[index].min(now)
            };
            let mut live = self.host.get(&id).clone();
            let replicas = live["spec"]["replicas"].clone();
            let status = json!({
                "observedGeneration": live["metadata"]["generation"], "replicas": replicas, "updatedReplicas": replicas,
                "availableReplicas": if is_up { replicas.clone() } else { json!(0) },
                "conditions": [{"type": "Available", "lastTransitionTime": is_up.then(|| format_time(since))}],
            });
            if live["status"] != status {
                live["status"] = status;
                self.host.server.put(&id, live);
            }
        }
    }

    fn wait(&mut self, time: i64) {
        self.host.now += time;
        self.run_pods();
    }

    /// Lets any of the passes that are under way take one step, or starts another.
    fn work(&mut self, steps: usize) {
        for _ in 0..steps {
            let choice = self.below(1 << 16);
            if !self.host.advance(choice) {
                break;
            }
            let is_bad = |key: &str| {
                ["missing", "crashing"]
                    .iter()
                    .any(|kind| self.image_of(key).contains(kind))
            };
            let reached: Vec<_> = KEYS
                .into_iter()
                .filter(|key| is_bad(key) && !self.edited.contains(key))
                .collect();
            assert!(
                reached.len() <= self.limit,
                "a bad image reached {reached:?} after {:?}",
                self.trace
            );
        }
    }

    fn disturb(&mut self) {
        let index = self.below(KEYS.len());
        let event = [
            "good",
            "missing",
            "crashing",
            "dip",
            "scale",
            "edit",
            "restart",
            "wait",
            "wait",
            "long wait",
        ][self.below(10)];
        self.trace.push(format!("{event} {}", KEYS[index]));
        match event {
            "good" | "missing" | "crashing" => self.change_image(event),
            "dip" => {
                self.dips = self.dips.map(|until| {
                    if until % 2 == index as i64 % 2 {
                        self.host.now + 8000
                    } else {
                        until
                    }
                })
            }
            "scale" => {
                let id = format!("apps/Deployment/{}", KEYS[index]);
                self.dips[index] = self.host.now + 8001;
                self.host
                    .patch(&id, json!({"spec": {"scaledAt": self.trace.len()}}));
            }
            "edit" => {
                self.edited.insert(KEYS[index]);
                self.host.patch(
                    &operand_id(KEYS[index]),
                    json!({"spec": {"parameters": {"replicas": self.trace.len()}}}),
                );
            }
            "restart" => self.host.restart(),
            "wait" => self.wait(5000),
            _ => self.wait(35_000),
        }
        self.run_pods();
        let steps = [0, 15, 60, 1000][self.below(4)];
        self.work(steps);
        // An edit that has been applied carries no later change.
        let is_applied = |key: &str| {
            let operand = self.host.get(&operand_id(key));
            operand["status"]["rollout"]["generation"] == operand["metadata"]["generation"]
                && self.host.reason(key) == "RolledOut"
        };
        let is_good =
            |key: &str| self.image_of(key).contains("good") || self.image_of(key) == "web:0";
        self.edited = self
            .edited
            .iter()
            .copied()
            .filter(|key| !(is_applied(key) && is_good(key)))
            .collect();
    }

    fn run(mut self) {
        for _ in 0..8 {
            self.disturb();
        }
        self.change_image("good");
        let is_done = |it: &Self| {
            KEYS.iter()
                .all(|key| it.image_of(key) == it.image && it.host.reason(key) == "RolledOut")
        };
        for _ in 0..20 {
            self.work(1000);
            if is_done(&self) {
                return;
            }
            self.wait(35_000);
        }
        panic!(
            "a good change never completed after {:?}: {:?}",
            self.trace,
            KEYS.map(|key| self.host.status(key))
        );
    }
}

pub fn random_of(seed: u64) -> TestRng {
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&seed.to_le_bytes());
    TestRng::from_seed(RngAlgorithm::ChaCha, &bytes)
}

/// Gives each of two threads half of the seeds. `npm test` asks for more.
pub fn for_seeds(simulate: fn(std::ops::Range<u64>)) {
    let count = std::env::var("FITOUT_SIMULATIONS").map_or(40, |count| count.parse().unwrap());
    std::thread::scope(|scope| {
        for seeds in [0..count / 2, count / 2..count] {
            scope.spawn(move || simulate(seeds));
        }
    });
}

#[test]
fn a_bad_change_keeps_to_the_limit_and_a_good_one_completes() {
    for_seeds(|seeds| {
        let mut host = Host::with_spec(
            MANIFEST,
            json!({"parameters": {"replicas": {"type": "integer", "default": 1}}}),
        );
        host.install(&KEYS);
        let mut first = Simulation::new(0, &host.server);
        first.run_pods();
        first.work(1000);
        assert_eq!(
            KEYS.map(|key| first.host.reason(key)),
            ["RolledOut"; KEYS.len()]
        );
        seeds.for_each(|seed| Simulation::new(seed, &first.host.server).run());
    });
}
