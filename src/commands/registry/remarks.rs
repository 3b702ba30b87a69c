//! What the check and a transfer both say about an image that its registry has.

use super::platforms::Lacking;
use super::tree::Tree;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::Reference;

/// For an image that its source lacks.
pub(super) const CORRECT_THE_NAME: &str =
    "correct the name or the tag, or replace the image with `--overrides`";
/// For an image that its mirror lacks.
pub(super) const HOW_TO_COPY: &str =
    "fill the mirror with `fitout copy`, or with `fitout save` and `fitout load`";

pub(super) fn platform_missing(image: &Reference, lacking: &Lacking) -> Diagnostic {
    let code = Code::ImagePlatformMissing;
    let message = format!("`{}` is there {lacking}", image.normalized());
    Diagnostic::error(code, message).help(format!(
        "if it runs only on nodes that it is built for, pass `--allow {code}`"
    ))
}

pub(super) fn foreign_layers(image: &Reference, tree: &Tree) -> Option<Diagnostic> {
    let mut layers = tree.documents().flat_map(|document| document.layers());
    layers.any(|layer| layer.is_foreign()).then(|| {
        let message = format!(
            "a layer of `{}` is in no registry: nodes fetch it from its publisher",
            image.normalized()
        );
        Diagnostic::warning(Code::ImageLayerForeign, message).help(
            "only older Windows images have such layers; if no node runs Windows, name the nodes' platforms with `--arch`",
        )
    })
}
