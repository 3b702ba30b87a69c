//! What to ask registries, what their answers mean, and what to copy between them. The command line does the asking,
//! and moves the bytes.

mod answer;
mod archive;
mod attachments;
mod check;
mod lock;
mod node_mirrors;
mod oci;
mod platforms;
mod remarks;
mod transfer;
mod tree;

pub use answer::{Answer, Fault, Manifest, Registries, Repository};
pub use archive::{
    Archive, ArchiveBlobs, ArchiveWriter, BLOB_FOLDER, Blob, input_files, load, save,
};
pub use check::{CheckedImage, ImageCheck, Presence, check_images};
pub use lock::{LockFile, Update, lock};
pub use node_mirrors::{MirrorAccess, NodeFormat, NodeMirrors, node_mirrors};
pub use oci::{Descriptor, Digest, Document, INDEX, LONGEST_DOCUMENT};
pub use platforms::Platform;
pub use transfer::{Delivery, SendFault, Sender, Summary, Transfer, copy};

use crate::model::File;

/// The text of a file, in any encoding that Fitout takes for manifests.
pub fn text_of(file: &File) -> Option<String> {
    crate::yaml::decode_text(&file.content)
        .ok()
        .map(String::from)
}
