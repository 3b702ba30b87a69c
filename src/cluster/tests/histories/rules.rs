//! What must hold in the course of a history.

use super::changes::{Change, Inputs, variable};
use super::cluster::{CRON_JOBS, Cluster, DEPLOYMENTS, Workloads, workload_key};
use super::deployments::Spec;
use super::fleet::{Fleet, Kind, RESTART};
use super::windows::is_open_between;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// At most `maxConcurrent` members have a bad change.
    Limit,
    /// An Operand's own edit is applied soon.
    OwnEdit,
    /// No Operand begins a shared change while the rollout is paused.
    Pause,
    /// No member begins a shared change outside the windows.
    Window,
    /// No restart takes down more pods than a budget allows.
    Budget,
    /// A workload that would go down is restarted only in a window, or with its owner's consent.
    Outage,
    /// A workload whose owner has refused restarts gets none.
    Refusal,
    /// The program runs out of things to do while the clock stands still.
    Rest,
    /// Once the faults stop, good inputs reach every member.
    Completion,
    /// Stored revisions that nothing uses are removed.
    Cleanup,
}

pub struct Violation {
    pub rule: Rule,
    pub detail: String,
}

pub type Checked = Result<(), Violation>;

impl Rule {
    pub fn broken(self, detail: String) -> Checked {
        Err(Violation { rule: self, detail })
    }
}

/// The most lenient view of a member that watches could have given, each with its own lag.
#[derive(Clone, Copy)]
struct Leeway {
    was_unready: bool,
    fewest_ready: usize,
    most_disruptions: usize,
}

impl Leeway {
    fn of(workloads: &Workloads) -> Self {
        let Workloads {
            deployment,
            cron_job,
            ..
        } = workloads;
        Self {
            was_unready: deployment.as_ref().is_some_and(|it| !it.is_rolled_out())
                || cron_job.as_ref().is_some_and(|it| !it.has_succeeded)
                // With a bad change it is about to fail, or would if it had pods.
                || workloads.inputs().any(Inputs::is_bad),
            fewest_ready: deployment.as_ref().map_or(0, |it| it.ready()),
            most_disruptions: workloads.disruptions_allowed.unwrap_or(usize::MAX),
        }
    }

    fn widen(&mut self, other: Self) {
        self.was_unready |= other.was_unready;
        self.fewest_ready = self.fewest_ready.min(other.fewest_ready);
        self.most_disruptions = self.most_disruptions.max(other.most_disruptions);
    }
}

#[derive(Default)]
pub struct Rules {
    pub bad_changes: Vec<Change>,
    /// The program may still act on anything that was so at this time, or later.
    caught_up_at: i64,
    /// The rollout has been paused for all of that time.
    is_pause_known: bool,
    /// The number of the latest change, and what that was when the present pause began.
    latest_change: usize,
    paused_after: Option<usize>,
    leeways: BTreeMap<String, Leeway>,
    /// The members that have had a change of Fitout's.
    changed: BTreeSet<String>,
}

impl Rules {
    /// From now on, the program has no excuse to act on an earlier state.
    pub fn catch_up(&mut self, fleet: &Fleet, cluster: &Cluster) {
        (self.caught_up_at, self.is_pause_known) = (cluster.now(), fleet.is_paused);
        for (key, leeway) in &mut self.leeways {
            *leeway = Leeway::of(&cluster.workloads[key]);
        }
    }

    /// To be called after each change in the cluster.
    pub fn check_state(&mut self, fleet: &Fleet, cluster: &Cluster) -> Checked {
        self.is_pause_known &= fleet.is_paused;
        self.paused_after = fleet
            .is_paused
            .then(|| self.paused_after.unwrap_or(self.latest_change));
        self.latest_change = self.latest_change.max(latest_in(fleet.inputs));
        let members = || {
            cluster
                .workloads
                .iter()
                .filter(|(key, _)| fleet.members.contains_key(*key))
        };
        for (key, workloads) in members() {
            let present = Leeway::of(workloads);
            self.leeways
                .entry(key.clone())
                .or_insert(present)
                .widen(present);
            if !self.changed.contains(key) && workloads.inputs().any(|it| it != Inputs::default()) {
                self.changed.insert(key.clone());
            }
        }
        for change in &self.bad_changes {
            let reached =
                members().filter(|(_, it)| it.inputs().any(|inputs| inputs.suffers_from(*change)));
            let reached: Vec<&String> = reached.map(|(key, _)| key).collect();
            if reached.len() > fleet.setup.limit {
                return Rule::Limit.broken(format!("{change:?} has reached {reached:?}"));
            }
        }
        Ok(())
    }

    /// To be called for each write of the program's, before the cluster reacts to it.
    pub fn check_write(
        &mut self,
        fleet: &Fleet,
        now: i64,
        id: &str,
        before: &Value,
        after: &Value,
    ) -> Checked {
        let Some(key) = workload_key(id).filter(|key| fleet.members.contains_key(*key)) else {
            return Ok(());
        };
        let (old, new) = (pod_template(before), pod_template(after));
        let begins_change = match fleet.setup.kind {
            Kind::Operands => Inputs::of(&old["spec"]) != Inputs::of(&new["spec"]),
            Kind::Policy => old != new,
        };
        if !begins_change {
            return Ok(());
        }
        let (leeway, consent) = (
            self.leeways[key],
            &before["metadata"]["annotations"][RESTART],
        );
        let had_change = !self.changed.insert(key.into());
        if consent == "false" {
            return Rule::Refusal.broken(format!("{id} is restarted"));
        }
        let is_made_in_pause = self
            .paused_after
            .is_some_and(|last| latest_in(Inputs::of(&new["spec"])) > last);
        if fleet.setup.kind == Kind::Operands && is_made_in_pause {
            return Rule::Pause.broken(format!("{id} begins a change that was made in the pause"));
        }
        if had_change && leeway.was_unready {
            // This may heal it.
            return Ok(());
        }
        let has_windows = fleet.setup.has_windows;
        if has_windows && !is_open_between(self.caught_up_at, now) {
            return Rule::Window.broken(format!("{id} begins a change"));
        }
        if fleet.setup.kind == Kind::Operands && self.is_pause_known {
            return Rule::Pause.broken(format!("{id} begins a change"));
        }
        if fleet.setup.kind == Kind::Operands || leeway.fewest_ready == 0 {
            return Ok(());
        }
        let spec = Spec::of(before);
        let at_once = if spec.recreates {
            spec.replicas
        } else {
            spec.max_unavailable.min(spec.replicas)
        };
        let (needed, allowed) = (
            at_once.min(leeway.fewest_ready).max(1),
            leeway.most_disruptions,
        );
        if allowed < needed {
            return Rule::Budget.broken(format!(
                "{id} needs {needed} disruptions, and {allowed} are allowed"
            ));
        }
        if spec.goes_down() && !has_windows && consent != "true" {
            return Rule::Outage.broken(format!("{id} is taken down"));
        }
        Ok(())
    }
}

/// To be called once the controller has had time to work in peace.
pub fn check_own_edits(fleet: &Fleet, cluster: &Cluster) -> Checked {
    for (key, member) in &fleet.members {
        let workloads = [DEPLOYMENTS, CRON_JOBS]
            .map(|kind| cluster.api.host.server.objects.get(&format!("{kind}{key}")));
        let has_edit = |live: &Value| {
            variable(&pod_template(live)["spec"], "NOTE") == Some(&member.note)
                && live["spec"]
                    .get("replicas")
                    .is_none_or(|replicas| *replicas == member.replicas)
        };
        if workloads == [None, None] || !workloads.into_iter().flatten().all(|live| has_edit(live))
        {
            return Rule::OwnEdit.broken(format!(
                "{key} lacks the note {} or its {} replicas",
                member.note, member.replicas
            ));
        }
    }
    Ok(())
}

fn latest_in(inputs: Inputs) -> usize {
    inputs.image.number.max(inputs.setting.number)
}

fn pod_template(workload: &Value) -> &Value {
    let spec = &workload["spec"];
    &spec.get("jobTemplate").map_or(spec, |job| &job["spec"])["template"]
}
