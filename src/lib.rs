//! Fits Kubernetes manifests out for one cluster: which image each container runs, which optional parts are
//! installed, and which certificate authorities are trusted, each with its reason.
//!
//! Every function is pure. Files and the time come in the request, and bad input comes back as [`Diagnostic`]s.
//!
//! ```
//! use fitout::{File, Request};
//!
//! let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: nginx:1}]}}";
//! let mut request = Request::new(vec![File::new("pod.yaml", pod)]);
//! request.options.overrides = Some(File::new("hot-fix.yaml", "nginx: nginx:2"));
//!
//! assert_eq!(fitout::render(&request).yaml.trim_end(), pod.replace("nginx:1", "nginx:2"));
//! ```

mod capability;
mod commands;
mod config;
#[cfg(any(target_arch = "wasm32", test))]
mod controller;
mod diagnostic;
mod diff;
mod expression;
mod image;
mod input;
mod model;
mod namespace;
mod object;
#[cfg(target_arch = "wasm32")]
mod pages;
mod plan;
mod policy;
mod proxy;
mod pull_secrets;
#[cfg(any(target_arch = "wasm32", test))]
mod rollout;
mod trust;
#[cfg(target_arch = "wasm32")]
mod wasm;
mod yaml;

pub use commands::{inspect_certificates, pack};
pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use diff::{
    CapabilityChange, CertificateChange, CertificateChanges, Diff, DiffRequest, ImageChange, ObjectDiff,
    OverrideChange, OverrideTurn, PendingWorkload, Restart, diff,
};
pub use model::{
    BundleSummary, Capabilities, CapabilityState, Cause, CertificateReport, ComponentDecision, Distrust, Excluded,
    File, Hold, ImageDecision, ImagePlace, ImageRule, ImageSearch, ImageStep, InspectRequest, Inspection,
    NamespaceMove, Options, Outcome, PodDecision, PolicySummary, ProxySummary, Request, Server, SettingDecision,
    Suspect, ValueDecision, Verdict, Verification, WorkloadDecision,
};
pub use plan::{OperandPlan, Plan, PlannedObject, Rendered, plan, render};

// For the command line alone, which is another crate. They may change in any release.
#[doc(hidden)]
pub use {
    commands::{FunctionOutput, ImageList, ImageQuery, images, run_function},
    input::is_manifest_file,
    plan::render_json,
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use {
    commands::{crds, rbac, registry},
    model::{blueprint_schema, operand_schema, pod_policy_schema},
};
