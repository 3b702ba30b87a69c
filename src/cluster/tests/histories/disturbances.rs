//! What happens to a fleet in the course of a history.

use super::budgets::{budget, budget_id};
use super::changes::{Change, Inputs, Quality};
use super::choices::is_allowed;
use super::cluster::DEPLOYMENTS;
use super::fleet::{Kind, Mix, RESTART, SIZE, Setup};
use super::history::{CALM, History};
use super::rules::Checked;
use super::{HOUR, MINUTE, SECOND, windows};
use crate::cluster::tests::host::WriteOutcome;
use Disturbance::*;
use serde_json::{Value, json};

const ROUNDS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Disturbance {
    GoodImage,
    GoodSetting,
    MissingImage,
    CrashingImage,
    BadSetting,
    /// Back to the last inputs that were good.
    Revert,
    /// Back to any earlier inputs, also bad ones.
    Reapply,
    PauseRollout,
    AddMember,
    DeleteMember,
    OwnEdit,
    Scale,
    ScaleToZero,
    PauseDeployment,
    CrashPod,
    BreakMember,
    Evict,
    RunJob,
    Budget,
    Annotate,
    /// The watches on one kind fall silent for a few rounds.
    Lag,
    Relist,
    RepeatEvents,
    FailWrites,
    NewLeader,
    StaleReviewer,
    Jump,
    JumpToWindow,
}

const NEW_INPUTS: [Disturbance; 6] = [
    GoodImage,
    GoodSetting,
    MissingImage,
    MissingImage,
    CrashingImage,
    BadSetting,
];
const RETURNS: [Disturbance; 3] = [Revert, Revert, Reapply];
const FAULTS: [Disturbance; 19] = [
    PauseRollout,
    AddMember,
    DeleteMember,
    OwnEdit,
    Scale,
    ScaleToZero,
    PauseDeployment,
    CrashPod,
    BreakMember,
    Evict,
    Budget,
    Annotate,
    Lag,
    Relist,
    RepeatEvents,
    FailWrites,
    NewLeader,
    StaleReviewer,
    Jump,
];

impl Disturbance {
    fn suits(self, setup: Setup) -> bool {
        let is_possible = match self {
            Budget | Annotate | StaleReviewer => setup.kind == Kind::Policy,
            RunJob => setup.mix != Mix::Deployments,
            JumpToWindow => setup.has_windows,
            _ => true,
        };
        is_possible && is_allowed(self)
    }
}

impl History {
    pub fn disturb(&mut self) -> Checked {
        let setup = self.fleet.setup;
        let suitable = |all: &[Disturbance]| -> Vec<Disturbance> {
            all.iter().copied().filter(|it| it.suits(setup)).collect()
        };
        // With only a few kinds of fault, a history repeats and combines them more often than with all.
        let mut faults = suitable(&FAULTS);
        faults.retain(|_| self.random.one_in(3));
        faults.extend(suitable(&[RunJob, RunJob, JumpToWindow, JumpToWindow]));
        let new_inputs = suitable(&NEW_INPUTS);
        let changes = [new_inputs.clone(), suitable(&RETURNS)].concat();

        let first_change = self.random.below(3);
        for round in 0..ROUNDS {
            let choices = if round == first_change {
                &new_inputs
            } else if round > first_change && self.random.one_in(5) {
                &changes
            } else {
                &faults
            };
            if !choices.is_empty() {
                let disturbance = self.random.pick(choices);
                if disturbance == StaleReviewer {
                    // The leader gives up on a workload whose pods are out of date after three restarts.
                    faults.retain(|it| *it != StaleReviewer);
                }
                self.cause(disturbance)?;
                self.disturbed_at = self.cluster.now();
                self.check()?;
            }
            self.go_on()?;
        }
        self.linger()
    }

    /// Gives a rollout that should be stopped the time to go on, and own edits the time to be applied.
    fn linger(&mut self) -> Checked {
        if !self.fleet.inputs.is_bad() && !self.fleet.is_paused {
            return Ok(());
        }
        self.note("nobody acts for a while".into());
        self.host().silent.clear();
        if self.random.one_in(4) && is_allowed(Jump) {
            // Past the progress deadline.
            self.jump(11 * MINUTE)?;
        }
        self.wait(CALM)
    }

    /// Until the next disturbance, which often comes in the middle of a pass.
    fn go_on(&mut self) -> Checked {
        if self.random.one_in(3) {
            let steps = self.random.pick(&[0, 5, 15, 50]);
            self.work(steps)?;
        } else {
            let seconds = self.random.pick(&[0, 1, 3, 6, 15, 40, 40, 70]);
            self.wait(seconds * SECOND)?;
        }
        if !self.host().silent.is_empty() && self.random.one_in(2) {
            self.note("the lag ends".into());
            self.host().silent.clear();
        }
        Ok(())
    }

    fn cause(&mut self, disturbance: Disturbance) -> Checked {
        let keys: Vec<String> = self.fleet.members.keys().cloned().collect();
        self.note(format!("{disturbance:?}"));
        let (random, host) = (&mut self.random, &mut self.cluster.api.host);
        match disturbance {
            GoodImage => self.change_image(Quality::Good),
            MissingImage => self.change_image(Quality::Broken),
            CrashingImage => self.change_image(Quality::Crashing),
            GoodSetting => self.change_setting(Quality::Good),
            BadSetting => {
                let quality = random.pick(&[Quality::Broken, Quality::Crashing]);
                self.change_setting(quality);
            }
            Revert => self.revert(),
            Reapply => {
                let inputs = random.pick(&self.inputs_so_far);
                self.set_inputs(inputs);
            }
            PauseRollout => {
                let is_paused = !self.fleet.is_paused;
                self.fleet.set_paused(&mut host.server, is_paused);
                self.add_to_note(is_paused);
            }
            AddMember if keys.len() < SIZE + 2 => {
                let key = self.fleet.add_member(&mut host.server);
                self.add_to_note(key);
            }
            // New members get a first revision at once if no other is left that it could reach.
            DeleteMember if keys.len() > self.fleet.fewest_members() => {
                let key = random.pick(&keys);
                self.fleet.delete_member(&mut host.server, &key);
                self.add_to_note(key);
            }
            AddMember | DeleteMember => self.add_to_note("is skipped"),
            Lag => {
                let kind = random.pick(&[
                    "Deployment",
                    "Pod",
                    "CronJob",
                    "ConfigMap",
                    "Operand",
                    "Blueprint",
                    "PodPolicy",
                    "Budget",
                    "Revision",
                ]);
                host.silent = vec![kind];
                self.add_to_note(kind);
            }
            Relist => host.relist(),
            RepeatEvents => host.repeat_events(),
            FailWrites => {
                let outcomes = [
                    WriteOutcome::Done,
                    WriteOutcome::Done,
                    WriteOutcome::Refused,
                    WriteOutcome::AnswerLost,
                ];
                host.write_outcomes = (0..8).map(|_| random.pick(&outcomes)).collect();
            }
            NewLeader => host.restart(),
            StaleReviewer => self.cluster.api.stale_reviews = 2,
            Jump => {
                let duration = random.pick(&[3 * SECOND, 35 * SECOND, 11 * MINUTE, 2 * HOUR]);
                return self.jump(duration);
            }
            JumpToWindow => {
                let offset = random.pick(&[-10 * SECOND, HOUR, windows::LENGTH - 10 * SECOND]);
                let duration = windows::next_opening(host.now) + offset - host.now;
                return self.jump(duration.max(0));
            }
            OwnEdit | Scale | ScaleToZero | PauseDeployment | CrashPod | BreakMember | Evict
            | RunJob | Budget | Annotate => {
                for key in self.choose_members(keys) {
                    self.add_to_note(&key);
                    self.disturb_member(disturbance, &key);
                }
            }
        }
        Ok(())
    }

    /// All of them, any one, or those that have a bad change, as people react to these.
    fn choose_members(&mut self, mut keys: Vec<String>) -> Vec<String> {
        let has_bad_change = |key: &String| {
            self.cluster
                .workloads
                .get(key)
                .is_some_and(|it| it.inputs().any(Inputs::is_bad))
        };
        match self.random.below(4) {
            0 => {}
            1 if keys.iter().any(has_bad_change) => keys.retain(has_bad_change),
            _ => keys = vec![self.random.pick(&keys)],
        }
        keys
    }

    fn disturb_member(&mut self, disturbance: Disturbance, key: &str) {
        let (random, api) = (&mut self.random, &mut self.cluster.api);
        let workloads = self.cluster.workloads.entry(key.into()).or_default();
        workloads.is_due = true;
        let pod_ids: Vec<String> = workloads
            .deployment
            .iter()
            .flat_map(|it| it.pods())
            .map(|pod| pod.id.clone())
            .collect();
        match (disturbance, &mut workloads.deployment) {
            (OwnEdit, _) => {
                let note = format!("edit-{}", api.host.server.history.len());
                self.fleet
                    .edit_member(&mut api.host, key, |member| member.note = note);
            }
            (Scale | ScaleToZero, _) => {
                let goes_to_zero =
                    disturbance == ScaleToZero && self.fleet.members[key].replicas > 0;
                let replicas = if goes_to_zero { 0 } else { 1 + random.below(3) };
                self.fleet
                    .edit_member(&mut api.host, key, |member| member.replicas = replicas);
                self.add_to_note(replicas);
            }
            (BreakMember, _) => {
                let is_broken = !workloads.is_broken;
                workloads.is_broken = is_broken;
                self.add_to_note(is_broken);
            }
            (RunJob, _) => workloads
                .cron_job
                .iter_mut()
                .for_each(|it| it.start_job(api)),
            (PauseDeployment, Some(deployment)) => {
                let is_paused = !deployment.spec.is_paused;
                self.pause_deployment(key, is_paused);
                self.add_to_note(is_paused);
            }
            (CrashPod, Some(deployment)) if !pod_ids.is_empty() => {
                let pod = deployment
                    .pods_mut()
                    .nth(random.below(pod_ids.len()))
                    .unwrap();
                pod.down_until = api.host.now + random.pick(&[4, 20, 90]) * SECOND;
            }
            (Evict, Some(deployment)) if !pod_ids.is_empty() => {
                deployment.evict(api, &random.pick(&pod_ids))
            }
            (Budget, Some(deployment)) => {
                let min_available = deployment
                    .spec
                    .replicas
                    .saturating_sub(random.pick(&[0, 0, 1, 2]));
                self.set_budget(key, min_available);
                self.add_to_note(min_available);
            }
            (Annotate, _) => {
                let consent =
                    random.pick(&[json!("true"), json!("true"), json!("false"), Value::Null]);
                self.add_to_note(&consent);
                self.annotate(key, consent);
            }
            _ => {}
        }
    }

    fn add_to_note(&mut self, detail: impl std::fmt::Display) {
        self.trace.last_mut().unwrap().1 += &format!(" {detail}");
    }

    fn change_image(&mut self, quality: Quality) {
        let image = self.new_change(quality);
        self.set_inputs(Inputs {
            image,
            ..self.fleet.inputs
        });
    }

    fn change_setting(&mut self, quality: Quality) {
        let setting = self.new_change(quality);
        self.set_inputs(Inputs {
            setting,
            ..self.fleet.inputs
        });
    }

    pub fn new_change(&mut self, quality: Quality) -> Change {
        let change = Change {
            quality,
            number: self.inputs_so_far.len(),
        };
        if change.is_bad() {
            self.rules.bad_changes.push(change);
        }
        change
    }

    pub fn revert(&mut self) {
        self.set_inputs(*self.inputs_so_far.iter().rfind(|it| !it.is_bad()).unwrap());
    }

    pub fn set_inputs(&mut self, inputs: Inputs) {
        self.add_to_note(format!("to {:?}/{:?}", inputs.image, inputs.setting));
        self.inputs_so_far.push(inputs);
        self.fleet
            .set_inputs(&mut self.cluster.api.host.server, inputs);
    }

    pub fn pause_deployment(&mut self, key: &str, is_paused: bool) {
        let patch = json!({"spec": {"paused": is_paused.then_some(true)}});
        self.host().patch(&format!("{DEPLOYMENTS}{key}"), patch);
    }

    pub fn set_budget(&mut self, key: &str, min_available: usize) {
        let (id, budget) = (budget_id(key), budget(key, min_available));
        if self.host().has(&id) {
            self.host().patch(&id, budget);
        } else {
            self.host().server.put(&id, budget);
        }
        self.cluster.workloads.get_mut(key).unwrap().is_due = true;
    }

    pub fn annotate(&mut self, key: &str, consent: Value) {
        self.cluster
            .api
            .host
            .edit(&self.fleet.members[key].id, |live| {
                live["metadata"]["annotations"] = if consent.is_null() {
                    json!({})
                } else {
                    json!({RESTART: consent})
                };
            });
    }
}
