//! Reads certificates in any format, gives each a verdict, joins them into a bundle and verifies servers against it.
//! Nothing here knows about workloads.

mod assess;
mod block_error;
mod bundle;
mod certificate;
mod content;
mod der;
mod file;
mod grammar;
mod inspect;
mod limits;
mod pem;
mod pkcs12;
pub(super) mod public_roots;
mod read;
mod signature;
mod timestamp;
mod verify;

pub(super) use assess::{Assessment, assess};
pub(super) use bundle::{Additions, Bundle, BundleCache, empty_bundle};
pub(super) use certificate::sha256_hex;
pub(super) use content::{SourceContent, SourceReader, safe_name};
#[cfg(feature = "wasm")]
pub(crate) use file::holds_certificates;
pub(super) use file::{blank_source, keys_of, read_file_or_manifest};
pub(crate) use inspect::inspect;
pub(crate) use read::without_secrets;
pub(crate) use timestamp::Timestamp;
