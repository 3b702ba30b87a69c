//! One history: how it begins, and how the program, the cluster and the clock take turns in it.

use super::changes::Inputs;
use super::choices::Random;
use super::cluster::{Cluster, Workloads};
use super::fleet::{Fleet, Kind, SIZE, Setup};
use super::pods::Api;
use super::rules::{Checked, Rule, Rules, Violation, check_own_edits};
use super::{MINUTE, SECOND};
use crate::cluster::RoleName;
use crate::cluster::clock::format_time;
use crate::cluster::tests::host::{Host, START};
use crate::cluster::tests::server::Server;
use crate::model::API_VERSION;
use std::collections::{BTreeMap, HashMap};

/// After so long without a disturbance, every retry has been made.
pub const CALM: i64 = MINUTE + 5 * SECOND;
const MOST_STEPS: usize = 20_000;

/// A fleet that is ready and at rest.
#[derive(Clone)]
struct Beginning {
    fleet: Fleet,
    server: Server,
    workloads: BTreeMap<String, Workloads>,
    now: i64,
}

/// Each is made once, as that takes as long as a history.
#[derive(Default)]
pub struct Beginnings(HashMap<Setup, Beginning>);

impl Beginning {
    fn new(setup: Setup) -> Self {
        let mut server = Server::default();
        let (fleet, now) = (Fleet::new(setup, &mut server), START);
        let empty = Self {
            fleet,
            server,
            workloads: BTreeMap::new(),
            now,
        };
        let mut history = History::begin(empty, 0, Random::new(0));
        if let Err(violation) = history.install() {
            panic!("the fleet cannot be installed: {}", violation.detail);
        }
        Self {
            fleet: history.fleet.clone(),
            server: history.host().server.clone(),
            workloads: history.cluster.workloads.clone(),
            now: history.cluster.now(),
        }
    }
}

pub struct History {
    pub fleet: Fleet,
    pub cluster: Cluster,
    pub rules: Rules,
    pub random: Random,
    /// All that the shared inputs have been, the present ones last.
    pub inputs_so_far: Vec<Inputs>,
    pub disturbed_at: i64,
    pub trace: Vec<(i64, String)>,
    seed: u64,
    is_verbose: bool,
}

impl History {
    pub fn new(kind: Kind, seed: u64, beginnings: &mut Beginnings, is_verbose: bool) -> Self {
        let mut random = Random::new(seed);
        let setup = Setup::choose(kind, &mut random);
        let beginning = beginnings
            .0
            .entry(setup)
            .or_insert_with(|| Beginning::new(setup));
        let mut history = Self::begin(beginning.clone(), seed, random);
        history.is_verbose = is_verbose;
        history
    }

    fn begin(beginning: Beginning, seed: u64, random: Random) -> Self {
        let Beginning {
            fleet,
            server,
            workloads,
            now,
        } = beginning;
        let (role, reviewer) = match fleet.setup.kind {
            Kind::Operands => (RoleName::Controller, None),
            Kind::Policy => (
                RoleName::Leader,
                Some(Host::of(RoleName::Reviewer, Server::default())),
            ),
        };
        let mut host = Host::of(role, server);
        host.now = now;
        let cluster = Cluster::new(
            Api {
                host,
                reviewer,
                stale_reviews: 0,
            },
            workloads,
        );
        let mut rules = Rules::default();
        rules.catch_up(&fleet, &cluster);
        Self {
            inputs_so_far: vec![fleet.inputs],
            fleet,
            cluster,
            rules,
            random,
            disturbed_at: now,
            trace: Vec::new(),
            seed,
            is_verbose: false,
        }
    }

    fn install(&mut self) -> Checked {
        self.wait(5 * SECOND)?;
        for _ in 0..SIZE {
            self.fleet.add_member(&mut self.cluster.api.host.server);
        }
        self.complete()?;
        self.wait(20 * MINUTE)
    }

    pub fn run(&mut self) -> Checked {
        let revisions_at_rest = self.stored_revisions();
        self.check()?;
        self.disturb()?;
        self.stop_faults()?;
        self.complete()?;
        match self.fleet.setup.kind {
            Kind::Operands => self.clean_up(revisions_at_rest),
            Kind::Policy => Ok(()),
        }
    }

    pub fn host(&mut self) -> &mut Host {
        &mut self.cluster.api.host
    }

    pub fn note(&mut self, line: String) {
        self.trace.push((self.cluster.now(), line));
    }

    /// Checks the state after a write that the cluster's controllers have not reacted to yet.
    pub fn check(&mut self) -> Checked {
        self.cluster.observe();
        self.rules.check_state(&self.fleet, &self.cluster)
    }

    /// Returns false when the cluster had nothing to do.
    fn step_cluster(&mut self) -> Result<bool, Violation> {
        let written = self.host().server.history.len();
        if !self.cluster.sync() {
            return Ok(false);
        }
        if self.is_verbose {
            self.note_pods(written);
        }
        self.check().map(|()| true)
    }

    /// Returns false when the program had nothing to do.
    fn step_program(&mut self) -> Result<bool, Violation> {
        let (choice, host) = (self.random.below(1 << 16), &mut self.cluster.api.host);
        let (written, outcomes, now) = (
            host.server.history.len(),
            host.write_outcomes.len(),
            host.now,
        );
        if !host.advance(choice) {
            return Ok(false);
        }
        host.calls.clear();
        host.logs.clear();
        if host.write_outcomes.len() != outcomes {
            self.disturbed_at = now;
        }
        // A step makes one call at most.
        if let Some((id, before, after)) = host.server.history.get(written).cloned() {
            if self.is_verbose {
                let verb = if after.is_some() { "writes" } else { "deletes" };
                let status = after
                    .as_ref()
                    .filter(|it| it["apiVersion"] == API_VERSION)
                    .map(|it| it["status"].to_string());
                self.note(format!(
                    "    Fitout {verb} {id} {}",
                    status.unwrap_or_default()
                ));
            }
            if let (Some(before), Some(after)) = (before, after) {
                self.rules
                    .check_write(&self.fleet, now, &id, &before, &after)?;
            }
            self.check()?;
        }
        Ok(true)
    }

    /// Takes so many steps in any order, while the clock stands still. Returns whether all has come to rest.
    pub fn work(&mut self, steps: usize) -> Result<bool, Violation> {
        for _ in 0..steps {
            let has_cluster_moved = self.random.one_in(4) && self.step_cluster()?;
            if !has_cluster_moved && !self.step_program()? && !self.step_cluster()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lets time pass, with the program and the cluster doing all that is due.
    pub fn wait(&mut self, duration: i64) -> Checked {
        let end = self.cluster.now() + duration;
        loop {
            if !self.work(MOST_STEPS)? {
                return Rule::Rest.broken(format!("it is still busy after {MOST_STEPS} steps"));
            }
            let now = self.cluster.now();
            if !self.host().silent.is_empty() {
                self.disturbed_at = now;
            } else if self.fleet.setup.kind == Kind::Policy || self.is_calm() {
                // An Operand that has begun a change may finish it in a retry, but a restart is a single write.
                self.rules.catch_up(&self.fleet, &self.cluster);
            }
            if now == end {
                break;
            }
            // A program that is busy polls every second. Late timers are a fault too, and save most of those passes.
            let earliest = now + self.random.pick(&[0, 0, 3, 10, 20]) * SECOND;
            let wakes_at = self.host().wakes_at().map(|time| time.max(earliest));
            let times = [wakes_at, self.cluster.next_event()];
            self.host().now = times.into_iter().flatten().fold(end, i64::min);
            self.step_cluster()?;
        }
        if self.fleet.setup.kind == Kind::Operands && self.is_calm() {
            check_own_edits(&self.fleet, &self.cluster)?;
        }
        Ok(())
    }

    /// Lets time pass for the cluster, while the program stands still wherever it is.
    pub fn jump(&mut self, duration: i64) -> Checked {
        let end = self.cluster.now() + duration;
        self.step_cluster()?;
        while self.cluster.now() < end {
            self.host().now = self.cluster.next_event().unwrap_or(end).min(end);
            self.step_cluster()?;
        }
        self.disturbed_at = end;
        Ok(())
    }

    fn is_calm(&self) -> bool {
        self.cluster.now() - self.disturbed_at >= CALM
    }

    /// Of the members whose pods were written after this position in the server's history.
    fn note_pods(&mut self, since: usize) {
        let writes = &self.cluster.api.host.server.history[since..];
        let is_touched = |key: &str| {
            writes
                .iter()
                .any(|(id, ..)| id.starts_with(&format!("/Pod/{key}-")))
        };
        for (key, workloads) in self
            .cluster
            .workloads
            .iter()
            .filter(|(key, _)| is_touched(key))
        {
            self.trace.push((
                self.cluster.now(),
                format!("    {key} has {}", pods_in_words(workloads)),
            ));
        }
    }

    pub fn report(&self) -> String {
        let mut lines = vec![format!("seed {}: {:?}", self.seed, self.fleet.setup)];
        lines.extend(
            self.trace
                .iter()
                .map(|(time, line)| format!("  {} {line}", format_time(*time))),
        );
        lines.push(format!(
            "at {}, with {:?}:",
            format_time(self.cluster.now()),
            self.fleet.inputs
        ));
        for (key, workloads) in &self.cluster.workloads {
            lines.push(format!("  {key} has {}", pods_in_words(workloads)));
        }
        for id in self.fleet.reporting_ids() {
            let live = self.cluster.api.host.server.objects.get(id);
            lines.extend(live.map(|live| format!("  {id}: {}", live["status"])));
        }
        lines.join("\n")
    }
}

/// A panic in the program names its history too.
impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.report());
        }
    }
}

fn pods_in_words(workloads: &Workloads) -> String {
    let pods = workloads.pods().map(|pod| {
        format!(
            "{:?} {:?}/{:?}",
            pod.state, pod.inputs.image, pod.inputs.setting
        )
    });
    format!("[{}]", pods.collect::<Vec<_>>().join(", "))
}
