//! Which certificate authorities are trusted: sources are read and judged, joined into one bundle, and mounted.

mod bundle;
mod certificate;
mod client;
mod config_map;
mod der;
mod fault;
mod input;
mod inspect;
mod mount;
mod pem;
mod pkcs12;
mod public_roots;
mod read;
mod shape;
mod signature;
mod source;
mod stall;
mod step;
mod timestamp;
mod traces;
mod verdict;
mod verify;

pub(crate) use inspect::inspect;
pub(crate) use step::Task;
pub(crate) use timestamp::Timestamp;
pub(crate) use traces::{abridge_bundle, is_bundle_part};

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// What one run has worked out so far. Many Operands mount the same platform bundle.
#[derive(Default)]
pub(crate) struct TrustCache {
    /// By the bytes of a source.
    parsed: HashMap<Vec<u8>, Rc<[read::Entry]>>,
    /// By ConfigMap, key, and whether the source is optional.
    system_keys: HashMap<(String, String, bool), Rc<input::Input>>,
    /// By fingerprints.
    bundles: HashMap<Vec<Arc<str>>, Rc<bundle::Bundle>>,
}
