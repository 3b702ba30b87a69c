//! Fits Kubernetes manifests out for one cluster.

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
pub use model::*;
pub use plan::*;
