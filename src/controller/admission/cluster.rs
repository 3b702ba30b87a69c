//! What the leader knows of the cluster.

use super::bundles::{BUNDLE_LABEL, Bundles};
use super::revisions::Revisions;
use super::watches::object_of;
use super::webhooks::{CONFIGURATION_KIND, CRD_KIND};
use crate::controller::api::{ObjectRef, text_at};
use crate::controller::health::{Health, health};
use crate::controller::pods::failure_of;
use crate::model::{POD_POLICY, PodPolicyStatus};
use crate::object::{Id, Object};
use crate::policy::Population;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) struct LivePolicy {
    /// Without its status.
    pub object: Object,
    pub uid: String,
    pub version: String,
    pub generation: i64,
    pub status: PodPolicyStatus,
}

pub(super) struct LiveWorkload {
    pub version: String,
    pub generation: i64,
    pub health: Health,
    /// When it last became ready or ceased to be, as far as this leader has seen.
    pub since: Option<i64>,
}

pub(super) struct Input {
    pub version: String,
    pub json: String,
}

#[derive(Default)]
pub(super) struct Cluster {
    pub system_namespace: String,
    pub policies: BTreeMap<String, LivePolicy>,
    /// The ConfigMaps of the system namespace, and OpenShift's settings.
    pub inputs: BTreeMap<Id, Input>,
    pub revisions: Revisions,
    pub bundles: Bundles,
    pub webhooks: Option<Value>,
    pub policy_crd_uid: Option<String>,
    /// It has no namespace that is being deleted.
    pub population: Population,
    pub workloads: BTreeMap<Id, LiveWorkload>,
}

impl Cluster {
    pub fn observe(&mut self, id: Id, live: &Value, now: i64) {
        let version = text_at(live, "/metadata/resourceVersion").to_owned();
        let generation = live.pointer("/metadata/generation").and_then(Value::as_i64).unwrap_or_default();
        let mut object = object_of(&id, live);
        match (&*id.group, &*id.kind) {
            ("", "Pod") => {
                self.population.add(id.clone(), &object);
                self.population.pods.entry(id).and_modify(|pod| pod.trouble = failure_of(live));
            }
            _ if live.pointer("/metadata/deletionTimestamp").is_some() => self.forget(&id),
            ("", "Namespace") => self.population.add(id, &object),
            ("apps", _) => {
                let health = health(&ObjectRef::new(&id.to_string(), "v1"), live);
                let is_ready = health == Health::Ready;
                let since = match self.workloads.get(&id) {
                    Some(before) if (before.health == Health::Ready) == is_ready => before.since,
                    None if is_ready => None,
                    _ => Some(now),
                };
                self.workloads.insert(id.clone(), LiveWorkload { version, generation, health, since });
                self.population.add(id, &object);
            }
            (_, POD_POLICY) => {
                let status =
                    live.get("status").and_then(|it| PodPolicyStatus::deserialize(it).ok()).unwrap_or_default();
                object.root.remove("status");
                let uid = text_at(live, "/metadata/uid").into();
                self.policies.insert(id.name.to_string(), LivePolicy { object, uid, version, generation, status });
            }
            CRD_KIND => self.policy_crd_uid = Some(text_at(live, "/metadata/uid").into()),
            CONFIGURATION_KIND => self.webhooks = Some(live.clone()),
            ("", "ConfigMap") if id.namespace != self.system_namespace => {
                if object.root.at(&["metadata", "labels", BUNDLE_LABEL]).is_some() {
                    self.bundles.add(id);
                }
            }
            // A copy of a bundle there has only its metadata here.
            ("", "ConfigMap") if object.root.at(&["metadata", "labels", BUNDLE_LABEL]).is_some() => {}
            ("", "ConfigMap") if self.revisions.observe(live) => {}
            _ => _ = self.inputs.insert(id, Input { version, json: object.root.to_json().to_string() }),
        }
    }

    pub fn forget(&mut self, id: &Id) {
        match (&*id.group, &*id.kind) {
            (_, POD_POLICY) => _ = self.policies.remove(&*id.name),
            CRD_KIND => self.policy_crd_uid = None,
            CONFIGURATION_KIND => self.webhooks = None,
            ("", "ConfigMap") if id.namespace == self.system_namespace => self.revisions.forget(&id.name),
            ("", "ConfigMap") => self.bundles.remove(id),
            _ => self.population.remove(id),
        }
        self.inputs.remove(id);
        self.workloads.remove(id);
    }
}
