//! The names and paths that the bundle has in manifests.

pub(super) const HASH_ANNOTATION: &str = "fitout.dev/ca-bundle";
pub(super) const VOLUME: &str = "fitout-ca-bundle";
pub(super) const MOUNT_PATH: &str = "/etc/ssl/certs/ca-bundle";
pub(in crate::trust) const BUNDLE_KEY: &str = "ca-bundle.crt";
pub(super) const TRUSTSTORE_KEY: &str = "truststore.p12";
