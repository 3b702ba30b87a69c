//! The promise of pacing, under seeded interleavings of edits, dips, crashes and restarts.

use super::host::{BLUEPRINT, CONFIG, Host, blueprint, config_map, operand_id};
use crate::rollout::clock::format_time;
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
    fn new(seed: u64, installed: &Host) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&seed.to_le_bytes());
        let (random, limit) = (TestRng::from_seed(RngAlgorithm::ChaCha, &bytes), 1 + seed as usize % 2);
        let (host, image, trace) = (installed.restarted(), "web:0".into(), vec![format!("seed {seed}")]);
        Self { host, random, limit, image, dips: [0; KEYS.len()], edited: BTreeSet::new(), trace }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn image_of(&self, key: &str) -> &str {
        let live = &self.host.objects[&format!("apps/Deployment/{key}")];
        live["spec"]["template"]["spec"]["containers"][0]["image"].as_str().unwrap()
    }

    fn change_image(&mut self, kind: &str) {
        self.image = format!("web:{kind}-{}", self.trace.len());
        let policy = format!("rollout: {{maxConcurrent: {}}}", self.limit);
        let data = json!({"policy": policy, "image-overrides": format!("web: {}", self.image)});
        self.host.put_input(CONFIG, config_map(CONFIG, &data));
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
            let mut live = self.host.objects[&id].clone();
            let replicas = live["spec"]["replicas"].clone();
            let status = json!({
                "observedGeneration": live["metadata"]["generation"], "replicas": replicas, "updatedReplicas": replicas,
                "availableReplicas": if is_up { replicas.clone() } else { json!(0) },
                "conditions": [{"type": "Available", "lastTransitionTime": is_up.then(|| format_time(since))}],
            });
            if live["status"] != status {
                live["status"] = status;
                self.host.put_owned(&id, live);
            }
        }
    }

    fn wait(&mut self, time: i64) {
        self.host.now += time;
        self.run_pods();
        self.host.fire_timers();
    }

    /// Lets any of the passes that are under way take one step, or starts another.
    fn work(&mut self, steps: usize) {
        for _ in 0..steps {
            let choice = self.below(1 << 16);
            if !self.host.advance(choice) {
                break;
            }
            let is_bad = |key: &str| ["missing", "crashing"].iter().any(|kind| self.image_of(key).contains(kind));
            let reached: Vec<_> = KEYS.into_iter().filter(|key| is_bad(key) && !self.edited.contains(key)).collect();
            assert!(reached.len() <= self.limit, "a bad image reached {reached:?} after {:?}", self.trace);
        }
    }

    fn disturb(&mut self) {
        let index = self.below(KEYS.len());
        let event = ["good", "missing", "crashing", "dip", "scale", "edit", "restart", "wait", "wait", "long wait"]
            [self.below(10)];
        self.trace.push(format!("{event} {}", KEYS[index]));
        match event {
            "good" | "missing" | "crashing" => self.change_image(event),
            "dip" => {
                self.dips =
                    self.dips.map(|until| if until % 2 == index as i64 % 2 { self.host.now + 8000 } else { until })
            }
            "scale" => {
                let id = format!("apps/Deployment/{}", KEYS[index]);
                let mut live = self.host.objects[&id].clone();
                live["metadata"]["generation"] = json!(live["metadata"]["generation"].as_i64().unwrap() + 1);
                self.dips[index] = self.host.now + 8001;
                self.host.put_owned(&id, live);
            }
            "edit" => {
                let mut operand = self.host.objects[&operand_id(KEYS[index])].clone();
                let generation = operand["metadata"]["generation"].as_i64().unwrap() + 1;
                operand["metadata"]["generation"] = json!(generation);
                operand["spec"]["parameters"] = json!({"replicas": generation});
                self.edited.insert(KEYS[index]);
                self.host.put_operand(operand);
            }
            "restart" => self.host = self.host.restarted(),
            "wait" => self.wait(5000),
            _ => self.wait(35_000),
        }
        self.run_pods();
        let steps = [0, 5, 20, 1000][self.below(4)];
        self.work(steps);
        // An edit that has been applied carries no later change.
        let is_applied = |key: &str| {
            let operand = &self.host.objects[&operand_id(key)];
            operand["status"]["rollout"]["generation"] == operand["metadata"]["generation"]
                && self.host.reason(key) == "RolledOut"
        };
        let is_good = |key: &str| self.image_of(key).contains("good") || self.image_of(key) == "web:0";
        self.edited = self.edited.iter().copied().filter(|key| !(is_applied(key) && is_good(key))).collect();
    }

    fn run(mut self) {
        for _ in 0..8 {
            self.disturb();
        }
        self.change_image("good");
        let is_done =
            |it: &Self| KEYS.iter().all(|key| it.image_of(key) == it.image && it.host.reason(key) == "RolledOut");
        for _ in 0..20 {
            self.work(1000);
            if is_done(&self) {
                return;
            }
            self.wait(35_000);
        }
        panic!("a good change never completed after {:?}: {:?}", self.trace, KEYS.map(|key| self.host.status(key)));
    }
}

fn simulate(seeds: impl Iterator<Item = u64>) {
    let mut host = Host::new(MANIFEST);
    let mut app = blueprint(MANIFEST);
    app["spec"]["parameters"] = json!({"replicas": {"type": "integer", "default": 1}});
    host.store(BLUEPRINT, app);
    host.install(&KEYS);
    let mut first = Simulation::new(0, &host);
    first.run_pods();
    first.work(1000);
    assert_eq!(KEYS.map(|key| first.host.reason(key)), ["RolledOut"; KEYS.len()]);
    seeds.for_each(|seed| Simulation::new(seed, &first.host).run());
}

#[test]
fn a_bad_change_keeps_to_the_limit_and_a_good_one_completes() {
    // `npm test` asks for thousands.
    let count = std::env::var("FITOUT_SIMULATIONS").map_or(40, |count| count.parse().unwrap());
    std::thread::scope(|scope| {
        for seeds in [0..count / 2, count / 2..count] {
            scope.spawn(|| simulate(seeds));
        }
    });
}
