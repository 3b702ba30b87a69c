//! Why a PodPolicy does not restart a workload.

use super::budget::Budget;
use super::population::Population;
use super::record::RESTART;
use super::revision::Revision;
use super::workload::{Workload, is_argo_rollout};
use crate::model::{Hold, Labels};
use crate::object::Id;

impl Population {
    /// `pod` has the labels of one of its pods.
    pub(super) fn hold(
        &self,
        id: &Id,
        pod: &Labels,
        revision: &Revision,
    ) -> Option<(Hold, String)> {
        let (policy, workload) = (&revision.policy, self.workloads.get(id));
        let own = match (&*id.group, &*id.kind) {
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => {
                workload.and_then(|it| it.hold.clone())
            }
            _ if is_argo_rollout(id) => workload.and_then(|it| it.hold.clone()),
            ("batch", _) => Some((Hold::NextRun, "its next run gets the change".into())),
            ("", "Pod") => Some((
                Hold::NoRestart,
                "nothing would replace it, so create it again yourself".into(),
            )),
            _ => Some((
                Hold::UnknownKind,
                "Fitout restarts only Deployments, StatefulSets, DaemonSets and Argo Rollouts"
                    .into(),
            )),
        };
        match policy.spec.restart {
            _ if !policy.is_enforced() => Some((Hold::Audit, "the PodPolicy only audits".into())),
            false => own.or(Some((
                Hold::NoRestart,
                "only new pods get the change, as `restart` is off".into(),
            ))),
            true => own.or_else(|| self.disruption(id, workload?, pod, revision)),
        }
    }

    fn disruption(
        &self,
        id: &Id,
        workload: &Workload,
        pod: &Labels,
        revision: &Revision,
    ) -> Option<(Hold, String)> {
        let budget = self.budgets_of(id, pod).find_map(|(id, budget)| {
            let count = || self.replicas_under(id, budget).max(workload.replicas);
            let refusal = budget.refusal(workload, count)?;
            Some(format!("its PodDisruptionBudget `{}` {refusal}", id.name))
        });
        let budget = budget.or_else(|| {
            // Argo restarts by evicting, and the server evicts no pod that two budgets select.
            let is_stuck = is_argo_rollout(id) && self.budgets_of(id, pod).nth(1).is_some();
            is_stuck.then(|| {
                "several PodDisruptionBudgets select its pods, so none can be evicted".into()
            })
        });
        // With windows, every restart is in one.
        let outage = workload.outage.filter(|_| revision.pace.windows.is_empty());
        let Some(cause) = outage else {
            return Some((Hold::Budget, budget?));
        };
        let also = budget.map(|it| format!("; also, {it}")).unwrap_or_default();
        let way_on = format!("annotate it `{RESTART}: \"true\"`, or set `policy.rollout.windows`");
        Some((
            Hold::Outage,
            format!("a restart would take it down, as {cause}; {way_on}{also}"),
        ))
    }

    fn replicas_under(&self, id: &Id, budget: &Budget) -> i64 {
        let is_selected = |other: &Id| {
            let template = self.templates.get(other).map(|it| &it.labels);
            (template.or_else(|| self.pod_labels(other))).is_some_and(|it| budget.selects(it))
        };
        let beside = (self.workloads.iter())
            .filter(|(it, _)| it.namespace == id.namespace && it.group != "batch");
        let selected = beside.filter(|(it, _)| is_selected(it));
        selected.fold(0, |sum, (_, it)| sum.saturating_add(it.replicas))
    }

    pub fn budgets_of<'a>(
        &'a self,
        workload: &'a Id,
        pod: &'a Labels,
    ) -> impl Iterator<Item = (&'a Id, &'a Budget)> {
        let first = Id::new("policy", "PodDisruptionBudget", &workload.namespace, "");
        (self.budgets.range(first..))
            .take_while(|(id, _)| id.namespace == workload.namespace)
            .map(|(id, budget)| (id, &**budget))
            .filter(|(_, budget)| budget.selects(pod))
    }
}
