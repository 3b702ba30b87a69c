//! What `diff` takes and answers.

use crate::diagnostic::{Diagnostic, Location};
use crate::model::{Cause, Hold, Request};
use serde::{Deserialize, Serialize};

/// What runs, and what is to replace it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct DiffRequest {
    pub old: Request,
    pub new: Request,
}

/// What a change will do. Objects are named by id (`group/Kind/namespace/name`), and lists of them are in id order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Diff {
    /// Neither side has an error. Otherwise the Operands that are not blocked are still compared.
    pub ok: bool,
    /// Those of the new side, and the errors of the old.
    pub diagnostics: Vec<Diagnostic>,
    pub added: Vec<String>,
    /// No longer rendered, or newly marked for deletion.
    pub removed: Vec<String>,
    /// The part of `removed` that the controller leaves in the cluster, as it holds data.
    pub spared: Vec<String>,
    /// Those that the API server would store differently.
    pub changed: Vec<ObjectDiff>,
    /// The version labels that change. The hunks of `changed` leave them out.
    pub labels: Vec<LabelChange>,
    /// The whole text of the added and removed objects.
    pub contents: Vec<ObjectDiff>,
    /// The workloads whose pods are replaced with no further step.
    pub restarts: Vec<Restart>,
    /// The workloads that the change concerns, and whose running pods stay as they are.
    pub pending: Vec<PendingWorkload>,
    /// The hooks of Blueprints that the controller runs.
    pub hooks: Vec<HookToRun>,
    /// `namespace/name` of each Operand that has an error on either side. It is in no other list.
    pub blocked: Vec<String>,
    pub images: Vec<ImageChange>,
    pub overrides: Vec<OverrideChange>,
    pub capabilities: Vec<CapabilityChange>,
    pub certificates: CertificateChanges,
}

impl Diff {
    /// Whether any object is added, removed or changed, or a PodPolicy would give any workload something else.
    pub fn differs(&self) -> bool {
        self.added.len()
            + self.removed.len()
            + self.changed.len()
            + self.restarts.len()
            + self.pending.len()
            > 0
    }
}

/// How one object differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ObjectDiff {
    pub id: String,
    /// The hunks of a unified diff of its values as YAML, with no comments and with secrets masked.
    pub diff: String,
    /// Nothing differs but what `labels` lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_labels: bool,
}

/// A label that names the version, and gets another value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct LabelChange {
    pub key: String,
    pub from: String,
    pub to: String,
    pub objects: Vec<String>,
}

/// A workload whose pods are replaced.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Restart {
    pub id: String,
    pub causes: Vec<Cause>,
    /// The fields of the pod template behind the cause `template`.
    pub fields: Vec<String>,
    /// A phrase, when it does not roll in the usual way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
}

/// One run of one of Helm's hooks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct HookToRun {
    pub id: String,
    /// Such as `pre-upgrade`.
    pub phase: String,
}

/// A workload that will not roll by itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct PendingWorkload {
    pub id: String,
    pub causes: Vec<Cause>,
    /// The fields of the pod template behind the cause `template`.
    pub fields: Vec<String>,
    pub hold: Hold,
    /// A phrase that says why, and what it takes.
    pub reason: String,
}

/// A place that gets another image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ImageChange {
    pub object: String,
    /// The field on the new side, such as `spec.containers[name=web].args[2]`.
    pub path: String,
    /// Empty outside a container.
    pub container: String,
    /// The name of its variable or flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    pub from: String,
    pub to: String,
    /// A phrase that says where the new image comes from.
    pub reason: String,
}

/// An override that starts or stops deciding an image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct OverrideChange {
    pub change: OverrideTurn,
    pub image: String,
    /// A phrase that names the override.
    pub reason: String,
    /// The ids of the objects concerned.
    pub objects: Vec<String>,
    #[serde(flatten)]
    pub at: Location,
}

/// What happens to an override.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum OverrideTurn {
    /// It is not for the new version.
    Lapses,
    /// It is removed, no longer matches, or loses to a stronger rule.
    Ends,
    Begins,
}

/// A capability that comes on, goes off, or is now on without having been asked for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct CapabilityChange {
    pub name: String,
    pub enabled: bool,
    pub implicit: bool,
    pub reason: String,
    /// `namespace/name` of each Operand concerned.
    pub operands: Vec<String>,
}

/// The certificates that enter and leave CA bundles.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct CertificateChanges {
    pub gained: Vec<CertificateChange>,
    pub lost: Vec<CertificateChange>,
}

/// One certificate, and whose bundle it enters or leaves.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct CertificateChange {
    pub sha256: String,
    pub subject: String,
    /// In RFC 3339.
    pub not_after: String,
    /// `namespace/name` of each Operand concerned.
    pub operands: Vec<String>,
}
