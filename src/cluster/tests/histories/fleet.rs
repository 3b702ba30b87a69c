//! What people write: the shared inputs, and the members, which are Operands or the workloads of one policy.

use super::changes::{Change, Inputs};
use super::choices::{Random, is_allowed};
use super::cluster::{CRON_JOBS, DEPLOYMENTS};
use super::cron_jobs::JOB_DEADLINE;
use super::{SECOND, windows};
use crate::cluster::tests::admission::{self, POLICY, WEBHOOKS};
use crate::cluster::tests::fixtures::{
    self, BLUEPRINT, CRD, blueprint, config_map, operand, operand_id,
};
use crate::cluster::tests::host::Host;
use crate::cluster::tests::server::Server;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const RESTART: &str = "fitout.dev/restart";
pub const SIZE: usize = 5;
/// One fewer than the members, so that two are neighbours.
const NAMESPACES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Operands,
    Policy,
}

/// What only some fleets have.
#[derive(Debug)]
pub enum Feature {
    CronJobs,
    Recreate,
    Windows,
    FirstRevision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mix {
    Deployments,
    CronJobs,
    /// Each Operand has both. Of a policy's workloads, some are CronJobs.
    Both,
    /// Each Operand has both, and its Deployment has an image that never changes.
    ImageInCronJobOnly,
}

/// What stays the same throughout a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    pub kind: Kind,
    pub limit: usize,
    pub mix: Mix,
    pub has_windows: bool,
    /// The workloads run before there is a policy, and the first change creates it.
    pub lacks_policy: bool,
}

impl Setup {
    pub fn choose(kind: Kind, random: &mut Random) -> Self {
        let mixes: &[Mix] = match kind {
            Kind::Operands => &[Mix::CronJobs, Mix::Both, Mix::ImageInCronJobOnly],
            Kind::Policy => &[Mix::CronJobs, Mix::Both, Mix::Both],
        };
        let has_cron_jobs = random.one_in(3) && is_allowed(Feature::CronJobs);
        Self {
            kind,
            limit: random.pick(&[1, 2]),
            mix: if has_cron_jobs {
                random.pick(mixes)
            } else {
                Mix::Deployments
            },
            has_windows: random.one_in(5) && is_allowed(Feature::Windows),
            lacks_policy: kind == Kind::Policy
                && random.one_in(4)
                && is_allowed(Feature::FirstRevision),
        }
    }
}

/// What its owner has asked for.
#[derive(Clone)]
pub struct Member {
    pub replicas: usize,
    /// The value of a variable, which has no effect on the pods.
    pub note: String,
    /// Of the Operand, or of the policy's workload.
    pub id: String,
}

#[derive(Clone)]
pub struct Fleet {
    pub setup: Setup,
    pub inputs: Inputs,
    pub is_paused: bool,
    /// By namespace and name.
    pub members: BTreeMap<String, Member>,
    /// With those that were deleted.
    members_so_far: usize,
}

impl Fleet {
    /// With no members yet.
    pub fn new(setup: Setup, server: &mut Server) -> Self {
        for id in [
            CRD,
            WEBHOOKS,
            "/Namespace//sys",
            "/ServiceAccount/sys/fitout-applier",
        ] {
            server.put(id, json!({}));
        }
        for number in 0..NAMESPACES {
            server.put(
                &format!("/Namespace//n{number}"),
                json!({"metadata": {"labels": {"fit": "yes"}}}),
            );
        }
        let (inputs, is_paused, members, members_so_far) = Default::default();
        let fleet = Self {
            setup,
            inputs,
            is_paused,
            members,
            members_so_far,
        };
        fleet.write_configuration(server);
        if !setup.lacks_policy {
            fleet.write_definition(server);
        }
        fleet
    }

    pub fn set_inputs(&mut self, server: &mut Server, inputs: Inputs) {
        let before = std::mem::replace(&mut self.inputs, inputs);
        let is_policy = self.setup.kind == Kind::Policy;
        if is_policy || before.image != inputs.image {
            self.write_configuration(server);
        }
        if is_policy && !server.objects.contains_key(POLICY)
            || !is_policy && before.setting != inputs.setting
        {
            self.write_definition(server);
        }
    }

    pub fn set_paused(&mut self, server: &mut Server, is_paused: bool) {
        self.is_paused = is_paused;
        self.write_configuration(server);
    }

    fn write_configuration(&self, server: &mut Server) {
        let (Inputs { image, setting }, Setup { kind, limit, .. }) = (self.inputs, self.setup);
        let mut rollout = format!("maxConcurrent: {limit}, paused: {}", self.is_paused);
        if self.setup.has_windows {
            rollout += &format!(", windows: {}", windows::WINDOWS);
        }
        let mut data = json!({"policy": format!("rollout: {{{rollout}}}")});
        if image != Change::default() {
            data["image-overrides"] = json!(format!("web: web:{image:?}"));
        }
        if kind == Kind::Policy && setting != Change::default() {
            data["proxy"] = json!(format!("httpsProxy: http://{setting:?}.example"));
        }
        let id = match kind {
            Kind::Operands => fixtures::CONFIG,
            Kind::Policy => admission::CONFIG,
        };
        server.put(id, config_map(data));
    }

    /// The Blueprint or the PodPolicy.
    fn write_definition(&self, server: &mut Server) {
        if self.setup.kind == Kind::Policy {
            let spec = json!({"mode": "Enforce", "restart": true, "namespaceSelector": {"matchLabels": {"fit": "yes"}}});
            server.put(
                POLICY,
                json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "PodPolicy", "spec": spec}),
            );
            return;
        }
        let container_of = |repository| {
            let mut container = container(repository, "${fitout.parameters.note}");
            container["args"] = json!([format!("{:?}", self.inputs.setting)]);
            container
        };
        let deployment_of = |repository| {
            let strategy = json!({"type": "${fitout.parameters.strategy}"});
            let manifest = deployment(
                "${fitout.name}",
                Value::Null,
                strategy,
                container_of(repository),
            );
            // A placeholder gives a number only without quotes, and only a block mapping allows that.
            let [metadata, spec] = ["metadata", "spec"].map(|key| &manifest[key]);
            let fields =
                ["strategy", "selector", "template"].map(|key| format!("\n  {key}: {}", spec[key]));
            format!(
                "apiVersion: apps/v1\nkind: Deployment\nmetadata: {metadata}\nspec:\n  replicas: ${{fitout.parameters.replicas}}{}",
                fields.concat()
            )
        };
        let cron_job = cron_job("${fitout.name}", container_of("web")).to_string();
        let manifests = match self.setup.mix {
            Mix::Deployments => vec![deployment_of("web")],
            Mix::CronJobs => vec![cron_job],
            Mix::Both => vec![deployment_of("web"), cron_job],
            Mix::ImageInCronJobOnly => vec![deployment_of("other"), cron_job],
        };
        let mut blueprint = blueprint(&manifests.join("\n---\n"));
        blueprint["spec"]["parameters"] = json!({
            "replicas": {"type": "integer", "default": 1},
            "note": {"type": "string", "default": "none"},
            "strategy": {"type": "string", "default": "RollingUpdate"},
        });
        blueprint["status"] = server
            .objects
            .get(BLUEPRINT)
            .map_or(json!({}), |live| live["status"].clone());
        server.put(BLUEPRINT, blueprint);
    }

    /// Gives its key.
    pub fn fewest_members(&self) -> usize {
        if self.setup.lacks_policy {
            self.setup.limit + 1
        } else {
            1
        }
    }

    pub fn add_member(&mut self, server: &mut Server) -> String {
        let number = self.members_so_far;
        self.members_so_far += 1;
        let name = format!("m{number}");
        let key = format!("n{}/{name}", number % NAMESPACES);
        let (replicas, note) = ([1, 2, 1, 3, 1][number % SIZE], "first");
        let strategy = match number % SIZE {
            1 if is_allowed(Feature::Recreate) => json!({"type": "Recreate"}),
            3 => json!({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 2}}),
            _ => json!({"type": "RollingUpdate"}),
        };
        let is_cron_job = self.setup.mix == Mix::CronJobs
            || self.setup.mix == Mix::Both && number.is_multiple_of(SIZE);
        let (id, object) = match self.setup.kind {
            Kind::Operands => {
                let mut operand = operand(&key);
                operand["spec"]["parameters"] =
                    json!({"replicas": replicas, "note": note, "strategy": strategy["type"]});
                (operand_id(&key), operand)
            }
            Kind::Policy if is_cron_job => (
                format!("{CRON_JOBS}{key}"),
                cron_job(&name, container("web", note)),
            ),
            Kind::Policy => (
                format!("{DEPLOYMENTS}{key}"),
                deployment(&name, json!(replicas), strategy, container("web", note)),
            ),
        };
        server.put(&id, object);
        self.members.insert(
            key.clone(),
            Member {
                replicas,
                note: note.into(),
                id,
            },
        );
        key
    }

    pub fn delete_member(&mut self, server: &mut Server, key: &str) {
        server.remove(&self.members.remove(key).unwrap().id);
    }

    pub fn edit_member(&mut self, host: &mut Host, key: &str, edit: impl FnOnce(&mut Member)) {
        let member = self.members.get_mut(key).unwrap();
        edit(member);
        let Member { replicas, note, id } = member;
        let template = json!({"spec": {"containers": [container("web", note)]}});
        let spec = match self.setup.kind {
            Kind::Operands => json!({"parameters": {"replicas": replicas, "note": note}}),
            Kind::Policy if id.starts_with(CRON_JOBS) => {
                json!({"jobTemplate": {"spec": {"template": template}}})
            }
            Kind::Policy => json!({"replicas": replicas, "template": template}),
        };
        host.patch(id, json!({"spec": spec}));
    }

    /// The objects whose status tells how the rollout stands.
    pub fn reporting_ids(&self) -> Vec<&str> {
        match self.setup.kind {
            Kind::Operands => self
                .members
                .values()
                .map(|member| member.id.as_str())
                .collect(),
            Kind::Policy => vec![POLICY],
        }
    }
}

fn container(repository: &str, note: &str) -> Value {
    let image = format!("{repository}:{:?}", Change::default());
    json!({"name": "c", "image": image, "env": [{"name": "NOTE", "value": note}]})
}

fn deployment(name: &str, replicas: Value, strategy: Value, container: Value) -> Value {
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    let spec = json!({"replicas": replicas, "strategy": strategy, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn cron_job(name: &str, container: Value) -> Value {
    let template = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
    let job = json!({"backoffLimit": 0, "activeDeadlineSeconds": JOB_DEADLINE / SECOND, "template": template});
    let spec = json!({"schedule": "@monthly", "concurrencyPolicy": "Forbid", "jobTemplate": {"spec": job}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec})
}
