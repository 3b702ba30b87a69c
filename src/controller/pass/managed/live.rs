//! What a pass keeps of the cluster's object, and what that says of its pods.

use super::fields::{self, Field};
use super::{ManagedObject, platform};
use crate::controller::api::{Reply, list_at, text_at};
use crate::controller::health::{Health, health};
use crate::controller::pods::Pods;
use crate::controller::{keep, owner};
use crate::rollout::clock::parse_time;
use serde_json::Value;

pub(super) struct Live {
    pub uid: String,
    pub resource_version: String,
    pub fields: Option<String>,
    pub replicas_manager: Option<String>,
    pub health: Health,
    pub is_kept: bool,
    /// The manifest's fields that the platform has set, as it is meant to.
    pub filled_in: Vec<Field>,
    /// The whole object, if it is a ServiceAccount whose manifest lists Secrets.
    pub account: Option<Value>,
    generation: i64,
    available_since: Option<i64>,
    pods: Option<Pods>,
    other_images: Vec<OtherImage>,
}

/// A container that does not have the manifest's image.
struct OtherImage {
    container: String,
    planned: String,
    live: String,
    manager: Option<String>,
}

impl Live {
    pub fn read(planned: &ManagedObject, object: &Value) -> Self {
        let ManagedObject { target, manifest, triggered, .. } = planned;
        let lost = fields::lost(object, manifest);
        let available = list_at(object, "/status/conditions").iter().find(|it| it["type"] == "Available");
        Self {
            uid: text_at(object, "/metadata/uid").to_owned(),
            resource_version: text_at(object, "/metadata/resourceVersion").to_owned(),
            fields: owner::fields_digest(object),
            replicas_manager: owner::replicas_manager(object).map(str::to_owned),
            health: health(target, object),
            is_kept: keep::is_kept(target, object),
            other_images: other_images(manifest, object, &lost),
            filled_in: lost.into_iter().filter(|it| platform::is_filled_in(target, manifest, it, triggered)).collect(),
            account: platform::lists_secrets(target, manifest).then(|| object.clone()),
            generation: object.pointer("/metadata/generation").and_then(Value::as_i64).unwrap_or_default(),
            available_since: available.and_then(|it| parse_time(text_at(it, "/lastTransitionTime"))),
            pods: Pods::of(target, object),
        }
    }
}

fn other_images(manifest: &Value, object: &Value, lost: &[Field]) -> Vec<OtherImage> {
    let mut found = Vec::new();
    for pod in ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"] {
        for list in [format!("{pod}/initContainers"), format!("{pod}/containers")] {
            for (index, planned) in list_at(manifest, &list).iter().enumerate() {
                let live = list_at(object, &list).iter().find(|live| live["name"] == planned["name"]);
                let pointer = format!("{list}/{index}/image");
                found.extend(live.filter(|live| live["image"] != planned["image"]).map(|live| OtherImage {
                    container: text_at(planned, "/name").to_owned(),
                    planned: text_at(planned, "/image").to_owned(),
                    live: text_at(live, "/image").to_owned(),
                    manager: lost.iter().find(|field| field.pointer == pointer).map(|field| field.manager.clone()),
                }));
            }
        }
    }
    found
}

impl ManagedObject {
    pub fn pods(&self) -> Option<&Pods> {
        self.live.as_ref()?.pods.as_ref()
    }

    /// A refusal only leaves status with less to say.
    pub fn answer_pods(&mut self, reply: &Reply) {
        if let (Reply::Object(list), Some(pods)) = (reply, self.live.as_mut().and_then(|live| live.pods.as_mut())) {
            pods.read(list);
        }
    }

    pub fn is_unready(&self) -> bool {
        matches!(self.health(), Health::Progressing(_) | Health::Failed(_))
    }

    /// Its health, if a pod shows why it is not ready.
    pub fn explained_health(&self) -> Option<Health> {
        let explanation = self.pods()?.explanation()?;
        match self.health() {
            Health::Progressing(_) => Some(Health::Progressing(explanation)),
            Health::Failed(cause) => Some(Health::Failed(format!("{}; {explanation}", cause.trim_end_matches('.')))),
            Health::Ready | Health::Pending(_) => None,
        }
    }

    pub fn workload_generation(&self) -> Option<String> {
        let live = self.live.as_ref().filter(|live| live.pods.is_some())?;
        Some(format!("{}@{}", live.uid, live.generation))
    }

    /// When it last came back from a dip, which no pass need have seen.
    pub fn recovered_at(&self) -> Option<i64> {
        self.pods().and_then(|pods| pods.restarted_at).max(self.live.as_ref()?.available_since)
    }

    /// The image that a container has in place of the planned one, and why.
    pub fn other_live_image(&self, container: &str, planned: &str) -> Option<(&str, String)> {
        let other =
            self.live.as_ref()?.other_images.iter().find(|it| it.container == container && it.planned == planned)?;
        let why =
            other.manager.as_ref().map_or("the cluster's object has it".into(), |name| format!("`{name}` has set it"));
        Some((&other.live, why))
    }
}
