//! The Operand as an object in the cluster: its identity, its finalizer and its stored status.

use super::api::{ClusterCall, ClusterTarget, ClusterVerb, Reply};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{API_VERSION, GROUP, OperandStatus};
use serde::Deserialize;
use serde_json::{Value, json};

const FINALIZER: &str = "fitout.dev/cleanup";

pub(super) struct Subject {
    pub target: ClusterTarget,
    pub generation: i64,
    pub blueprint: String,
    /// When its deletion was asked for.
    pub deleted_at: Option<String>,
    /// As the cluster has it.
    pub status: OperandStatus,
    uid: String,
    resource_version: String,
    finalizers: Vec<String>,
}

/// The rest is skipped unread, so that no size or depth of `spec` can keep an Operand from being deleted.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    api_version: String,
    metadata: Metadata,
    spec: Spec,
    status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    uid: String,
    resource_version: String,
    generation: i64,
    deletion_timestamp: Option<String>,
    finalizers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    blueprint: String,
}

impl Subject {
    pub fn read(json: &str) -> Result<Self, serde_json::Error> {
        let Stored { api_version, metadata, spec, status } = serde_json::from_str(json)?;
        let id = format!("{GROUP}/Operand/{}/{}", metadata.namespace, metadata.name);
        Ok(Self {
            target: ClusterTarget::new(&id, &api_version),
            generation: metadata.generation,
            blueprint: spec.blueprint,
            deleted_at: metadata.deletion_timestamp,
            status: OperandStatus::deserialize(&status).unwrap_or_default(),
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            finalizers: metadata.finalizers,
        })
    }

    /// `NAMESPACE/NAME`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.target.namespace, self.target.name)
    }

    pub fn blueprint_target(&self) -> ClusterTarget {
        ClusterTarget::new(&format!("{GROUP}/Blueprint//{}", self.blueprint), API_VERSION)
    }

    pub fn is_held(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == FINALIZER)
    }

    /// Adds the finalizer, or removes it. The list is replaced whole, so only if nobody has changed the Operand.
    pub fn hold(&self, held: bool) -> ClusterCall {
        let mut finalizers: Vec<String> = self.finalizers.iter().filter(|name| *name != FINALIZER).cloned().collect();
        finalizers.extend(held.then(|| FINALIZER.into()));
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": self.resource_version},
            {"op": "add", "path": "/metadata/finalizers", "value": finalizers},
        ]);
        ClusterCall::new(0, ClusterVerb::Patch, &self.target, Some(&patch))
    }

    /// Stores a status, unless the Operand has been replaced by another of its name.
    pub fn record(&self, status: &OperandStatus) -> ClusterCall {
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": self.uid},
            {"op": "add", "path": "/status", "value": status},
        ]);
        ClusterCall::new(0, ClusterVerb::PatchStatus, &self.target, Some(&patch))
    }
}

/// The ServiceAccount that an Operand's objects are read and written as.
pub(super) struct Account(ClusterTarget);

impl Account {
    pub fn new(system_namespace: &str, name: &str) -> Self {
        Self(ClusterTarget::new(&format!("/ServiceAccount/{system_namespace}/{name}"), "v1"))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The server would impersonate an account that has been deleted, and its bindings would still hold.
    pub fn check(&self) -> ClusterCall {
        ClusterCall::new(0, ClusterVerb::Get, &self.0, None)
    }

    pub fn fault(&self, reply: Reply) -> Option<Diagnostic> {
        match reply {
            Reply::Object(_) => None,
            Reply::Refused(refusal) if !refusal.is_missing() => Some(refusal.diagnose("read", &self.0)),
            _ => Some(
                Diagnostic::error(Code::AccountMissing, format!("{} does not exist", self.0))
                    .help("create it, or name another in the Blueprint's `serviceAccount`"),
            ),
        }
    }

    pub fn sign(&self, calls: Vec<ClusterCall>) -> Vec<ClusterCall> {
        let user = format!("system:serviceaccount:{}:{}", self.0.namespace, self.0.name);
        calls.into_iter().map(|call| ClusterCall { user: Some(user.clone()), ..call }).collect()
    }
}

/// Why a write to the Operand itself failed, if it did.
pub(super) fn write_failure(reply: Reply) -> Option<String> {
    match reply {
        Reply::Object(_) => None,
        Reply::Refused(refusal) => Some(refusal.message),
        Reply::Unserved | Reply::WrongScope => Some("the server does not serve Operands".into()),
    }
}
