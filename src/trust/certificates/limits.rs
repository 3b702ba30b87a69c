//! The limits on a source and on a bundle.

pub(super) const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Several times what a bundle may hold, as a source may repeat itself.
pub(super) const MAX_BLOCKS: usize = 5000;
pub(super) const MAX_CERTIFICATES: usize = 1000;
/// The API server's limit on the sum of a ConfigMap's values.
pub(super) const MAX_CONFIG_MAP_BYTES: usize = 1 << 20;
