//! Puts a bundle into manifests: its ConfigMap, and the volume, mounts and variables of each workload.

pub(super) mod client;
pub(super) mod config_map;
mod mount;
mod names;
mod recognize;
mod referenced;
pub(super) mod rollout_warnings;

pub(super) use mount::Mounter;
pub(super) use names::BUNDLE_KEY;
pub(crate) use recognize::{abridge_bundle, is_bundle_part};
pub(super) use referenced::referenced_objects;
