//! PodDisruptionBudgets. Kubernetes applies them to evictions alone, so a restart has to keep to them by itself.

use super::workload::{Workload, scaled};
use crate::model::{LabelSelector, Labels};
use crate::object::Object;
use crate::yaml::Node;
use serde::Deserialize;

pub(crate) struct Budget {
    /// One with no selector selects no pod.
    selector: Option<LabelSelector>,
    allowed: Allowed,
    /// It is expected to allow more by itself, as a pod is not ready or its status is behind.
    pub is_recovering: bool,
}

enum Allowed {
    Reported(i64),
    /// A manifest has no status, so its pods are taken to be ready.
    MinAvailable(Node),
    MaxUnavailable(Node),
}

impl Budget {
    pub fn read(object: &Object) -> Self {
        let number = |keys: [&str; 2]| object.root.at(&keys).and_then(Node::as_i64);
        let spec = |key| {
            object
                .root
                .at(&["spec", key])
                .filter(|it| !it.is_null())
                .cloned()
        };
        let is_behind =
            number(["status", "observedGeneration"]) < number(["metadata", "generation"]);
        // `kubectl create pdb --dry-run` and other generators write a status of zeros that no controller has seen.
        let is_blank = number(["status", "expectedPods"]) == Some(0)
            && number(["status", "observedGeneration"]).unwrap_or(0) == 0;
        let reported = match is_blank {
            true => None,
            false => number(["status", "disruptionsAllowed"]),
        };
        let allowed = match (reported, spec("maxUnavailable")) {
            _ if is_behind => Allowed::Reported(0),
            (Some(allowed), _) => Allowed::Reported(allowed),
            (None, Some(most)) => Allowed::MaxUnavailable(most),
            // With neither limit, Kubernetes expects no pods and allows nothing.
            (None, None) => {
                spec("minAvailable").map_or(Allowed::Reported(0), Allowed::MinAvailable)
            }
        };
        Self {
            selector: spec("selector").and_then(|it| LabelSelector::deserialize(it.to_json()).ok()),
            allowed,
            is_recovering: is_behind
                || number(["status", "currentHealthy"]) < number(["status", "expectedPods"]),
        }
    }

    pub fn selects(&self, pod: &Labels) -> bool {
        self.selector.as_ref().is_some_and(|it| it.matches(pod))
    }

    /// Why it does not allow the workload's restart now, as the end of a sentence about it. `count` gives the replicas
    /// of all the workloads that it selects.
    pub fn refusal(&self, workload: &Workload, count: impl Fn() -> i64) -> Option<String> {
        let needed = workload.down_at_once;
        let allowed = match &self.allowed {
            Allowed::Reported(allowed) => *allowed,
            Allowed::MaxUnavailable(most) => scaled(most, count(), true)?,
            Allowed::MinAvailable(least) => {
                let replicas = count();
                replicas.saturating_sub(scaled(least, replicas, true)?)
            }
        };
        match allowed {
            ..=0 => Some("allows no disruption".into()),
            _ if allowed < needed => Some(format!(
                "lets {allowed} of its pods be down, and its strategy takes {needed} down at once"
            )),
            _ => None,
        }
    }
}
