//! How a history ends: the faults stop, good inputs reach every member, and nothing is left behind.

use super::budgets::budget_id;
use super::changes::{Change, Inputs, Quality};
use super::cluster::Workloads;
use super::deployments::Spec;
use super::fleet::{Kind, Mix};
use super::history::History;
use super::rules::{Checked, Rule};
use super::{HOUR, MINUTE, SECOND, windows};
use crate::cluster::tests::admission::POLICY;
use serde_json::json;

/// Jobs run at this interval.
const ROUND: i64 = 20 * SECOND;
const TIME_TO_COMPLETE: i64 = 30 * MINUTE;
const MINUTES_TO_CLEAN_UP: usize = 15;

impl History {
    pub fn stop_faults(&mut self) -> Checked {
        if self.random.one_in(2) {
            self.note("the faults stop, with a revert".into());
            self.revert();
        } else {
            self.note("the faults stop, with a change".into());
            let (image, mut setting) = (self.new_change(Quality::Good), self.fleet.inputs.setting);
            if setting.is_bad() {
                setting = self.new_change(Quality::Good);
            }
            self.set_inputs(Inputs { image, setting });
        }
        let api = &mut self.cluster.api;
        api.stale_reviews = 0;
        api.host.silent.clear();
        api.host.write_outcomes.clear();
        if self.fleet.is_paused {
            self.fleet.set_paused(&mut api.host.server, false);
        }
        for key in self.fleet.members.clone().keys() {
            self.restore(key);
        }
        self.disturbed_at = self.cluster.now();
        self.check()?;

        let now = self.cluster.now();
        let is_open_at = |time| windows::is_open_between(time, time);
        if self.fleet.setup.has_windows && !(is_open_at(now) && is_open_at(now + HOUR)) {
            self.wait(2 * MINUTE)?;
            let now = self.cluster.now();
            self.jump((windows::next_opening(now) - now - 10 * SECOND).max(0))?;
        }
        Ok(())
    }

    fn restore(&mut self, key: &str) {
        if self.fleet.members[key].replicas == 0 {
            self.fleet
                .edit_member(&mut self.cluster.api.host, key, |member| {
                    member.replicas = 1
                });
        }
        let workloads = self.cluster.workloads.entry(key.into()).or_default();
        (workloads.is_broken, workloads.is_due) = (false, true);
        let spec = workloads.deployment.as_ref().map(|it| &it.spec);
        let may_go_down = |it: &Spec| it.recreates || it.max_unavailable > 0;
        let (is_paused, may_go_down) =
            spec.map_or((false, false), |it| (it.is_paused, may_go_down(it)));
        if is_paused {
            self.pause_deployment(key, false);
        }
        if self.fleet.setup.kind == Kind::Policy {
            // A window must be enough for a workload that would go down.
            let needs_consent = may_go_down && !self.fleet.setup.has_windows;
            self.annotate(key, json!(needs_consent.then_some("true")));
            if self.host().has(&budget_id(key)) {
                self.set_budget(key, 0);
            }
        }
    }

    /// Runs the Jobs again and again, until every member is ready with the present inputs.
    pub fn complete(&mut self) -> Checked {
        for _ in 0..TIME_TO_COMPLETE / ROUND {
            self.check()?;
            for workloads in self.cluster.workloads.values_mut() {
                if let Some(cron_job) = &mut workloads.cron_job {
                    cron_job.start_job(&mut self.cluster.api);
                    workloads.is_due = true;
                }
            }
            self.wait(ROUND)?;
            if self.unfinished().is_none() {
                return Ok(());
            }
        }
        Rule::Completion.broken(self.unfinished().unwrap_or_default())
    }

    fn unfinished(&self) -> Option<String> {
        let runs_inputs = |key: &String| {
            self.cluster
                .workloads
                .get(key)
                .is_some_and(|it| self.runs_present_inputs(it))
        };
        if let Some(key) = self.fleet.members.keys().find(|key| !runs_inputs(key)) {
            return Some(format!("{key} does not run the present inputs"));
        }
        let host = &self.cluster.api.host;
        if self.fleet.setup.lacks_policy && !host.has(POLICY) {
            return None;
        }
        let is_ready = |id: &str| {
            let mut conditions = host.get(id)["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten();
            conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
        };
        let unready = self
            .fleet
            .reporting_ids()
            .into_iter()
            .find(|id| !is_ready(id))?;
        Some(format!("{unready} is not Ready"))
    }

    fn runs_present_inputs(&self, workloads: &Workloads) -> bool {
        let (
            wanted,
            Workloads {
                deployment,
                cron_job,
                ..
            },
        ) = (self.fleet.inputs, workloads);
        let in_deployment = match self.fleet.setup.mix {
            Mix::ImageInCronJobOnly => Inputs {
                image: Change::default(),
                ..wanted
            },
            _ => wanted,
        };
        (deployment.is_some() || cron_job.is_some())
            && deployment
                .iter()
                .all(|it| it.is_rolled_out() && it.pods().all(|pod| pod.inputs == in_deployment))
            && cron_job
                .iter()
                .all(|it| it.succeeded_pod().is_some_and(|pod| pod.inputs == wanted))
    }

    pub fn stored_revisions(&self) -> usize {
        self.cluster
            .api
            .host
            .server
            .with_prefix("apps/ControllerRevision/sys/")
            .count()
    }

    pub fn clean_up(&mut self, revisions_at_rest: usize) -> Checked {
        self.await_revisions(revisions_at_rest)?;
        self.note("every Operand is deleted".into());
        for key in self.fleet.members.clone().keys() {
            self.fleet
                .delete_member(&mut self.cluster.api.host.server, key);
        }
        self.await_revisions(0)
    }

    fn await_revisions(&mut self, wanted: usize) -> Checked {
        for _ in 0..MINUTES_TO_CLEAN_UP {
            if self.stored_revisions() == wanted {
                return Ok(());
            }
            self.wait(MINUTE)?;
        }
        Rule::Cleanup.broken(format!(
            "{} revisions are stored, and not {wanted}",
            self.stored_revisions()
        ))
    }
}
