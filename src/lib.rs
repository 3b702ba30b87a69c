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

// An Operand's status is written through the Wasm and described by the command line. A bare library has neither.
#![cfg_attr(not(any(feature = "cli", target_arch = "wasm32")), allow(dead_code, unused_imports))]

mod capability;
mod config;
mod diagnostic;
mod image;
mod model;
mod namespace;
mod object;
mod plan;
mod trust;
#[cfg(target_arch = "wasm32")]
mod wasm;
mod yaml;

pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use model::{
    BundleSummary, Capabilities, CapabilityState, CertificateReport, Distrust, Excluded, File, ImageDecision,
    ImagePlace, ImageRule, ImageStep, InspectRequest, Inspection, NamespaceMove, Options, Outcome, Request, Server,
    SettingDecision, Suspect, Verdict, Verification,
};
pub use plan::{
    CapabilityChange, Cause, CertificateChange, CertificateChanges, Diff, DiffRequest, Hold, ImageChange, ObjectDiff,
    OperandPlan, OverrideChange, OverrideTurn, PendingWorkload, Plan, PlannedObject, Rendered, Restart, diff,
    inspect_certificates, pack, plan, render,
};

// For the command line alone, which is another crate. They may change in any release.
#[doc(hidden)]
pub use plan::{FunctionOutput, ImageList, ImageQuery, images, is_manifest_file, render_json, run_function};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use {
    model::{blueprint_schema, operand_schema},
    plan::crds,
};
