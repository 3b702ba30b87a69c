//! Fits Kubernetes manifests out for one cluster: which image each container runs, which optional parts are
//! installed, and which certificate authorities are trusted, each with its reason.
//!
//! The crate serves the `fitout` command line and the npm package. Its Rust items may change in any release.
//!
//! Every function is pure. Files and the time come in the request, and bad input comes back as [`Diagnostic`]s.
//!
//! ```
//! use fitout::{File, Request};
//!
//! let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: nginx:1}]}}";
//! let mut request = Request::new(vec![File::new("pod.yaml", pod)]);
//! request.options.overrides.push(File::new("hot-fix.yaml", "nginx: nginx:2"));
//!
//! assert_eq!(fitout::render(&request).yaml.trim_end(), pod.replace("nginx:1", "nginx:2"));
//! ```

mod capability;
pub mod cluster;
mod commands;
mod config;
mod diagnostic;
mod diff;
mod explain;
mod expression;
mod fit;
mod image;
mod input;
mod model;
mod namespace;
mod object;
#[cfg(feature = "wasm")]
mod pages;
mod plan;
mod policy;
mod proxy;
mod quantity;
mod trust;
#[cfg(feature = "wasm")]
mod wasm;
mod yaml;

pub use commands::{ImageList, ImageQuery, images, inspect_certificates, live, pack, run_function};
#[cfg(feature = "cli")]
pub use commands::{crds, rbac, registry};
pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use diff::{
    CertificateChange, Diff, DiffRequest, ImageChange, OverrideChange, OverrideTurn, diff,
};
pub use explain::plan;
#[cfg(feature = "cli")]
pub use input::files_of_blueprints;
pub use input::is_manifest_file;
pub use model::{
    BundleSummary, Capabilities, Cause, CertificateReport, ClusterFact, Distrust, File, Hold,
    ImageDecision, ImagePlace, ImagePrefix, ImageRule, ImageSearch, ImageStep, InspectRequest,
    Inspection, Options, Outcome, PodDecision, ProxySummary, Request, Server, Suspect,
    ValidationDecision, Verdict,
};
#[cfg(feature = "cli")]
pub use model::{blueprint_schema, operand_schema, pod_policy_schema};
pub use plan::{OperandPlan, Plan, Rendered, render, render_before_exit, render_json};
