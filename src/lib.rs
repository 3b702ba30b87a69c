//! Fits Kubernetes manifests out for one cluster.

mod diagnostic;
mod model;
mod object;
mod plan;
mod trust;
mod yaml;

pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use model::*;
pub use plan::*;
pub use trust::inspect_certificates;
