//! The controllers of Deployments and ReplicaSets. Only the pods are stored, as nothing reads a ReplicaSet.

use super::MINUTE;
use super::changes::Inputs;
use super::pods::{Api, Pod, owner_reference};
use crate::cluster::clock::format_time;
use crate::object::{Id, digest};
use serde_json::{Value, json};

const PROGRESS_DEADLINE: i64 = 10 * MINUTE;
/// The default of 25%, rounded up, in a Deployment of at most four.
const SURGE: usize = 1;

#[derive(Clone, Default)]
pub struct Spec {
    pub replicas: usize,
    pub is_paused: bool,
    pub recreates: bool,
    pub max_unavailable: usize,
    pub inputs: Inputs,
    generation: i64,
    template: Value,
    hash: String,
}

impl Spec {
    pub fn of(live: &Value) -> Self {
        let (spec, count) = (&live["spec"], |value: &Value| {
            value.as_u64().unwrap_or(0) as usize
        });
        Self {
            replicas: count(&spec["replicas"]),
            is_paused: spec["paused"] == true,
            recreates: spec["strategy"]["type"] == "Recreate",
            max_unavailable: count(&spec["strategy"]["rollingUpdate"]["maxUnavailable"]),
            inputs: Inputs::of(&spec["template"]["spec"]),
            generation: live["metadata"]["generation"].as_i64().unwrap(),
            template: spec["template"].clone(),
            hash: digest(&spec["template"].to_string())
                .chars()
                .take(10)
                .collect(),
        }
    }

    /// A restart would leave it with no ready pod.
    pub fn goes_down(&self) -> bool {
        self.recreates || self.max_unavailable >= self.replicas.max(1)
    }

    fn fewest_available(&self) -> usize {
        self.replicas.saturating_sub(self.max_unavailable)
    }
}

#[derive(Clone)]
struct ReplicaSet {
    hash: String,
    template: Value,
    wanted: usize,
    pods: Vec<Pod>,
}

impl ReplicaSet {
    fn ready(&self) -> usize {
        self.pods.iter().filter(|pod| pod.is_ready()).count()
    }

    fn sync(&mut self, api: &mut Api, deployment: &Id) {
        while self.pods.len() > self.wanted {
            let unready = self.pods.iter().rposition(|pod| !pod.is_ready());
            self.pods
                .remove(unready.unwrap_or(self.pods.len() - 1))
                .delete(api);
        }
        while self.pods.len() < self.wanted {
            let (mut pod, name) = (
                self.template.clone(),
                format!("{}-{}", deployment.name, self.hash),
            );
            pod["metadata"]["labels"]["pod-template-hash"] = json!(self.hash);
            pod["metadata"]["ownerReferences"] =
                owner_reference("apps/v1", "ReplicaSet", &name, &json!(name));
            pod["spec"]["restartPolicy"] = json!("Always");
            self.pods.push(Pod::create(api, &deployment.namespace, pod));
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Rolling,
    Complete,
    Overdue,
    Paused,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Status {
    generation: i64,
    pods: usize,
    updated: usize,
    ready: usize,
    is_available: bool,
    availability_since: i64,
    progress: Progress,
    progressed_at: i64,
}

#[derive(Clone)]
pub struct Deployment {
    id: Id,
    pub spec: Spec,
    /// The newest is last.
    sets: Vec<ReplicaSet>,
    /// The number of replicas that the sets were sized for.
    sized_for: usize,
    status: Status,
}

impl Deployment {
    pub fn new(id: &str) -> Self {
        let (spec, sets, sized_for, status) = Default::default();
        Self {
            id: Id::parse(id).unwrap(),
            spec,
            sets,
            sized_for,
            status,
        }
    }

    pub fn observe(&mut self, live: &Value) {
        if live["metadata"]["generation"] != self.spec.generation {
            self.spec = Spec::of(live);
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.sets.iter().flat_map(|set| &set.pods)
    }

    pub fn pods_mut(&mut self) -> impl Iterator<Item = &mut Pod> {
        self.sets.iter_mut().flat_map(|set| &mut set.pods)
    }

    pub fn ready(&self) -> usize {
        self.sets.iter().map(ReplicaSet::ready).sum()
    }

    pub fn is_rolled_out(&self) -> bool {
        let Status {
            generation,
            pods,
            updated,
            ready,
            ..
        } = self.status;
        generation == self.spec.generation && [pods, updated, ready] == [self.spec.replicas; 3]
    }

    pub fn evict(&mut self, api: &mut Api, pod_id: &str) {
        for set in &mut self.sets {
            set.pods
                .extract_if(.., |pod| pod.id == pod_id)
                .for_each(|pod| pod.delete(api));
        }
    }

    pub fn next_event(&self, now: i64) -> Option<i64> {
        let deadline = (self.status.progress == Progress::Rolling)
            .then_some(self.status.progressed_at + PROGRESS_DEADLINE);
        self.pods()
            .filter_map(|pod| pod.next_event(now))
            .chain(deadline)
            .min()
    }

    pub fn sync(&mut self, api: &mut Api, is_broken: bool) {
        self.pods_mut().for_each(|pod| pod.run(api, is_broken));
        self.scale();
        let has_begun = !self.spec.is_paused && self.choose_newest_set();
        loop {
            self.sets.iter_mut().for_each(|set| set.sync(api, &self.id));
            if self.spec.is_paused || !self.roll() {
                break;
            }
        }
        self.report(api, has_begun);
    }

    fn wanted(&self) -> usize {
        self.sets.iter().map(|set| set.wanted).sum()
    }

    /// In the middle of a rollout, or while paused, old templates get new pods too.
    fn scale(&mut self) {
        let replicas = self.spec.replicas;
        if std::mem::replace(&mut self.sized_for, replicas) == replicas || self.sets.is_empty() {
            return;
        }
        let active = self.sets.iter().filter(|set| set.wanted > 0).count();
        if active == 0 && !self.spec.is_paused {
            return;
        }
        let total = if active > 1 && replicas > 0 {
            replicas + SURGE
        } else {
            replicas
        };
        while self.wanted() != total {
            let grows = self.wanted() < total;
            let largest = self.sets.iter_mut().max_by_key(|set| set.wanted).unwrap();
            largest.wanted = if grows {
                largest.wanted + 1
            } else {
                largest.wanted - 1
            };
        }
    }

    /// Returns whether the template differs from the last one.
    fn choose_newest_set(&mut self) -> bool {
        let Spec { hash, template, .. } = &self.spec;
        if self.sets.last().is_some_and(|set| set.hash == *hash) {
            return false;
        }
        self.sets
            .retain(|set| set.wanted > 0 || !set.pods.is_empty());
        let set = match self.sets.iter().position(|set| set.hash == *hash) {
            Some(position) => self.sets.remove(position),
            None => ReplicaSet {
                hash: hash.clone(),
                template: template.clone(),
                wanted: 0,
                pods: Vec::new(),
            },
        };
        self.sets.push(set);
        true
    }

    /// Resizes one set by one pod, if the strategy allows that.
    fn roll(&mut self) -> bool {
        let (total, ready, spec) = (self.wanted(), self.ready(), &self.spec);
        let (newest, old) = self.sets.split_last_mut().unwrap();
        let has_room = if spec.recreates {
            total == newest.wanted
        } else {
            total < spec.replicas + SURGE
        };
        if newest.wanted > spec.replicas {
            newest.wanted -= 1;
            return true;
        }
        if newest.wanted < spec.replicas && has_room {
            newest.wanted += 1;
            return true;
        }
        let has_spare = total > spec.fewest_available() + newest.wanted - newest.ready();
        let unhealthy = old.iter().position(|set| set.ready() < set.wanted);
        let oldest = old.iter().position(|set| set.wanted > 0);
        let shrinking = match unhealthy {
            _ if spec.recreates => oldest,
            Some(_) if has_spare => unhealthy,
            _ if ready > spec.fewest_available() => oldest,
            _ => None,
        };
        shrinking
            .inspect(|position| old[*position].wanted -= 1)
            .is_some()
    }

    fn report(&mut self, api: &mut Api, has_begun: bool) {
        let (now, last) = (api.host.now, self.status);
        let current = self.sets.iter().find(|set| set.hash == self.spec.hash);
        let (pods, ready) = (self.pods().count(), self.ready());
        let updated = current.map_or(0, |set| set.pods.len());
        let has_progressed = has_begun
            || updated > last.updated
            || ready > last.ready
            || pods - updated < last.pods - last.updated;
        let progress = match last.progress {
            _ if self.spec.is_paused => Progress::Paused,
            _ if [pods, updated, ready] == [self.spec.replicas; 3] => Progress::Complete,
            // Pods that fail after the rollout has ended meet no deadline.
            Progress::Complete if !has_begun && pods == updated => Progress::Complete,
            Progress::Complete | Progress::Paused => Progress::Rolling,
            _ if has_progressed
                || now < last.progressed_at + PROGRESS_DEADLINE
                    && last.progress == Progress::Rolling =>
            {
                Progress::Rolling
            }
            _ => Progress::Overdue,
        };
        let is_news = progress != last.progress
            || has_begun
            || progress == Progress::Rolling && has_progressed;
        let is_available = ready >= self.spec.fewest_available();
        let is_as_available = is_available == last.is_available && last.generation > 0;
        self.status = Status {
            generation: self.spec.generation,
            pods,
            updated,
            ready,
            is_available,
            availability_since: if is_as_available {
                last.availability_since
            } else {
                now
            },
            progress,
            progressed_at: if is_news { now } else { last.progressed_at },
        };
        if self.status != last {
            api.host.edit(&self.id.to_string(), |live| {
                live["status"] = self.status.to_json()
            });
        }
    }
}

impl Status {
    fn to_json(self) -> Value {
        let condition = |kind: &str, (status, reason): (&str, &str), since: i64| {
            let since = format_time(since);
            json!({"type": kind, "status": status, "reason": reason, "lastTransitionTime": since, "lastUpdateTime": since})
        };
        let available = match self.is_available {
            true => ("True", "MinimumReplicasAvailable"),
            false => ("False", "MinimumReplicasUnavailable"),
        };
        let progressing = match self.progress {
            Progress::Rolling => ("True", "ReplicaSetUpdated"),
            Progress::Complete => ("True", "NewReplicaSetAvailable"),
            Progress::Overdue => ("False", "ProgressDeadlineExceeded"),
            Progress::Paused => ("Unknown", "DeploymentPaused"),
        };
        json!({
            "observedGeneration": self.generation, "replicas": self.pods, "updatedReplicas": self.updated,
            "readyReplicas": self.ready, "availableReplicas": self.ready,
            "conditions": [
                condition("Available", available, self.availability_since),
                condition("Progressing", progressing, self.progressed_at),
            ],
        })
    }
}
