//! Kubernetes' own controllers, around the API server and the program under test.

use super::budgets;
use super::changes::Inputs;
use super::cron_jobs::CronJob;
use super::deployments::Deployment;
use super::pods::{Api, Pod};
use std::collections::BTreeMap;

pub const DEPLOYMENTS: &str = "apps/Deployment/";
pub const CRON_JOBS: &str = "batch/CronJob/";

/// What runs under one namespace and name: an Operand's workloads, or one workload of a policy.
#[derive(Clone, Default)]
pub struct Workloads {
    pub deployment: Option<Deployment>,
    pub cron_job: Option<CronJob>,
    /// All its pods crash, whatever they run.
    pub is_broken: bool,
    /// `None` without a budget.
    pub disruptions_allowed: Option<usize>,
    /// Its controllers have not seen the latest write.
    pub is_due: bool,
    next_event: Option<i64>,
}

impl Workloads {
    /// Those that have not ended.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        let of_job = self.cron_job.iter().filter_map(CronJob::running_pod);
        self.deployment
            .iter()
            .flat_map(Deployment::pods)
            .chain(of_job)
    }

    /// What its templates and its pods have. A policy puts no change in a template.
    pub fn inputs(&self) -> impl Iterator<Item = Inputs> {
        let templates = [
            self.deployment.as_ref().map(|it| it.spec.inputs),
            self.cron_job.as_ref().map(|it| it.inputs),
        ];
        templates
            .into_iter()
            .flatten()
            .chain(self.pods().map(|pod| pod.inputs))
    }

    fn sync(&mut self, api: &mut Api, key: &str) {
        if let Some(deployment) = &mut self.deployment {
            deployment.sync(api, self.is_broken);
            self.disruptions_allowed = budgets::sync(api, key, deployment);
        }
        if let Some(cron_job) = &mut self.cron_job {
            cron_job.sync(api, self.is_broken);
        }
        let of_deployment = self
            .deployment
            .as_ref()
            .and_then(|it| it.next_event(api.host.now));
        let of_cron_job = self
            .cron_job
            .as_ref()
            .and_then(|it| it.next_event(api.host.now));
        self.next_event = of_deployment.into_iter().chain(of_cron_job).min();
        self.is_due = false;
    }
}

pub struct Cluster {
    pub api: Api,
    /// By namespace and name.
    pub workloads: BTreeMap<String, Workloads>,
    /// How many of the server's writes `workloads` reflects.
    observed: usize,
}

impl Cluster {
    pub fn new(api: Api, workloads: BTreeMap<String, Workloads>) -> Self {
        let observed = api.host.server.history.len();
        Self {
            api,
            workloads,
            observed,
        }
    }

    pub fn now(&self) -> i64 {
        self.api.host.now
    }

    pub fn next_event(&self) -> Option<i64> {
        self.workloads.values().filter_map(|it| it.next_event).min()
    }

    /// Notes what others have written to workloads, and collects the garbage of those that are deleted.
    pub fn observe(&mut self) {
        while let Some((id, _, live)) = self.api.host.server.history.get(self.observed).cloned() {
            self.observed += 1;
            let Some(key) = workload_key(&id) else {
                continue;
            };
            let Workloads {
                deployment,
                cron_job,
                is_due,
                ..
            } = self.workloads.entry(key.into()).or_default();
            *is_due = true;
            match (id.starts_with(DEPLOYMENTS), live) {
                (true, Some(live)) => deployment
                    .get_or_insert_with(|| Deployment::new(&id))
                    .observe(&live),
                (false, Some(live)) => cron_job
                    .get_or_insert_with(|| CronJob::new(&id))
                    .observe(&live),
                (true, None) => deployment
                    .take()
                    .unwrap()
                    .pods()
                    .for_each(|pod| pod.delete(&mut self.api)),
                (false, None) => cron_job.take().unwrap().delete_jobs(&mut self.api),
            }
        }
    }

    /// Lets the controllers and kubelets do all that is due. Returns false when nothing was.
    pub fn sync(&mut self) -> bool {
        self.observe();
        let (now, mut was_due) = (self.now(), false);
        for (key, workloads) in &mut self.workloads {
            if workloads.is_due || workloads.next_event.is_some_and(|time| time <= now) {
                workloads.sync(&mut self.api, key);
                was_due = true;
            }
        }
        // They need not react to their own writes.
        self.observed = self.api.host.server.history.len();
        was_due
    }
}

pub fn workload_key(id: &str) -> Option<&str> {
    id.strip_prefix(DEPLOYMENTS).or(id.strip_prefix(CRON_JOBS))
}
