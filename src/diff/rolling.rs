//! Which workloads replace their pods by themselves.

use super::immutable::refused_field;
use super::pair::Pair;
use super::template::{ImageVariables, TemplateChange};
use super::{Cause, Hold, PendingWorkload, Restart};
use crate::capability::is_create_only;
use crate::object::{Id, Object, needs};
use crate::yaml::Node;
use std::collections::HashSet;

pub(super) enum Effect {
    Restart(Restart),
    Pending(PendingWorkload),
}

impl Pair<'_> {
    pub fn effect(&self, variables: &ImageVariables<'_>, edited: &HashSet<Id>) -> Option<Effect> {
        let TemplateChange { causes, fields } = self.template_change(variables);
        if causes.is_empty() {
            return self.keeps_old_data(edited).map(Effect::Pending);
        }
        let (id, causes) = (self.new.id().to_string(), causes.into_iter().collect());
        Some(match self.hold() {
            Some((hold, reason)) => Effect::Pending(PendingWorkload { id, causes, fields, hold, reason }),
            None => Effect::Restart(Restart { id, causes, fields, caveat: self.caveat() }),
        })
    }

    fn template_change(&self, variables: &ImageVariables<'_>) -> TemplateChange {
        let mut whole = TemplateChange::default();
        // These only describe pods, for something else to copy.
        if self.old.root == self.new.root || self.new.is("", "PodTemplate") || self.new.kind() == "Template" {
            return whole;
        }
        for path in self.new.apparent_pod_templates() {
            let [old, new] =
                [self.old, self.new].map(|object| path.get(&object.root).map(|pod| running_part(object, pod)));
            let change = TemplateChange::between(old.as_ref(), new.as_ref(), variables);
            whole.causes.extend(change.causes);
            whole.fields.extend(change.fields);
        }
        whole
    }

    fn spec(&self, keys: &[&str]) -> Option<&Node> {
        self.new.root.get("spec")?.at(keys).filter(|node| !node.is_null())
    }

    fn number(&self, keys: &[&str]) -> Option<i64> {
        self.spec(keys)?.as_i64()
    }

    fn partition(&self) -> Option<i64> {
        self.number(&["updateStrategy", "rollingUpdate", "partition"]).filter(|partition| *partition > 0)
    }

    fn hold(&self) -> Option<(Hold, String)> {
        let is_paused = self.spec(&["paused"]).and_then(Node::as_bool) == Some(true);
        let is_on_delete = self.spec(&["updateStrategy", "type"]).and_then(Node::as_str) == Some("OnDelete");
        // With no `triggers` at all, OpenShift adds this one.
        let has_trigger = self.spec(&["triggers"]).is_none_or(|triggers| {
            triggers.items().iter().any(|trigger| trigger.str_at(&["type"]) == Some("ConfigChange"))
        });
        let is_fenced = self.partition().is_some_and(|first| first >= self.number(&["replicas"]).unwrap_or(1));
        if let Some(field) = refused_field(self) {
            return Some((Hold::Immutable, format!("`{field}` cannot change; delete it and create it again")));
        }
        let (hold, reason) = match self.new.kind() {
            _ if is_create_only(self.new) => (Hold::CreateOnly, "it is create-only, and so never updated"),
            _ if self.new.pod_template_keys().is_none() => (Hold::UnknownKind, "its own controller decides when"),
            _ if self.is_made_afresh() => (Hold::NextRun, "it is created afresh, so its next run gets the change"),
            "CronJob" => (Hold::NextRun, "its next run gets the change"),
            "Job" => (Hold::NextRun, "it gets the change when it is resumed"),
            "Deployment" | "DeploymentConfig" if is_paused => (Hold::Paused, "it is paused; resume it"),
            "DeploymentConfig" if !has_trigger => {
                (Hold::NoTrigger, "it has no ConfigChange trigger; run `oc rollout latest`")
            }
            "StatefulSet" | "DaemonSet" if is_on_delete => {
                (Hold::OnDelete, "its strategy is OnDelete; delete its pods")
            }
            "StatefulSet" if is_fenced => (Hold::Partition, "its partition covers every pod; lower it"),
            "ReplicaSet" | "ReplicationController" => (Hold::OnDelete, "only new pods get the change; delete its pods"),
            "Pod" if !self.differs_at(&["spec", "containers"]) => {
                (Hold::OnDelete, "its containers keep running; delete it and create it again")
            }
            _ => return None,
        };
        Some((hold, reason.into()))
    }

    fn caveat(&self) -> Option<String> {
        if self.new.kind() == "Pod" {
            Some("its containers restart in place".into())
        } else if self.number(&["replicas"]) == Some(0) {
            Some("it has pods only if something else scales it up".into())
        } else if self.spec(&["strategy", "type"]).and_then(Node::as_str) == Some("Recreate") {
            Some("its strategy is Recreate, so all of its pods stop first".into())
        } else {
            self.partition()
                .map(|partition| format!("its partition keeps the first {partition} of its pods as they are"))
        }
    }

    /// The commonest surprise: a ConfigMap is edited, and nothing restarts.
    fn keeps_old_data(&self, edited: &HashSet<Id>) -> Option<PendingWorkload> {
        if edited.is_empty() || matches!(self.new.kind(), "Job" | "CronJob" | "PodTemplate") || self.is_made_afresh() {
            return None;
        }
        let spec = self.new.root.at(self.new.pod_template_keys()?)?.get("spec")?;
        let is_for_pulling = |name: &Node| {
            spec.items_at(&["imagePullSecrets"])
                .iter()
                .any(|secret| secret.get("name").is_some_and(|own| std::ptr::eq(own, name)))
        };
        let used = needs(self.new).into_iter().find(|need| edited.contains(&need.id) && !is_for_pulling(need.node))?;
        Some(PendingWorkload {
            id: self.new.id().to_string(),
            causes: vec![Cause::Settings],
            fields: Vec::new(),
            hold: Hold::SameTemplate,
            reason: format!("{} changes and its pod template does not; restart it unless it reloads", used.id.label()),
        })
    }
}

/// A bare Pod's labels and annotations change in place. Only Fitout's own say that it runs on something stale.
fn running_part(object: &Object, template: &Node) -> Node {
    if object.kind() != "Pod" {
        return template.clone();
    }
    let mut marks = template.at(&["metadata", "annotations"]).cloned().unwrap_or_default();
    marks.retain_entries(|entry| entry.key.starts_with("fitout.dev/"));
    let spec = template.get("spec").cloned().unwrap_or_default();
    Node::map([("metadata", Node::map([("annotations", marks)])), ("spec", spec)])
}
