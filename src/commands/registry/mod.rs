//! What to ask registries, and what their answers mean. The command line does the asking.

mod answer;
mod check;
mod lock;

pub use answer::{Answer, Fault, Manifest, Registries};
pub use check::{CheckedImage, ImageCheck, Presence, check_images};
pub use lock::{LockFile, Update, lock};

use crate::model::File;

/// The text of a file, in any encoding that Fitout takes for manifests.
pub fn text_of(file: &File) -> Option<String> {
    crate::yaml::decode_text(&file.content)
        .ok()
        .map(String::from)
}
