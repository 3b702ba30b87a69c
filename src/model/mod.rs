//! What users write, what decisions report, and what an Operand's status stores.

#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
mod inventory;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
pub(crate) mod migrate;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
mod policy_status;
mod report;
mod spec;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
mod status;

#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
pub(crate) use inventory::*;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
pub(crate) use policy_status::*;
pub use report::*;
pub use spec::*;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
pub(crate) use status::*;

/// On a managed object: `namespace/name` of its Operand.
pub(crate) const OWNER: &str = "fitout.dev/owner";
