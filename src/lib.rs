//! Fits Kubernetes manifests out for one cluster.

mod diagnostic;
mod model;
mod object;
mod plan;
mod yaml;

pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use model::*;
pub use plan::*;
