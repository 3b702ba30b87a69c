//! Reading what belongs to one image at its source, apart from the blobs.

use crate::commands::registry::answer::{Fault, Manifest, Registries, Repository};
use crate::commands::registry::attachments::Attachment;
use crate::commands::registry::oci::{Descriptor, Document};
use crate::commands::registry::platforms::{Lacking, Platform};
use crate::commands::registry::tree::{Reader, Tree, select};
use crate::object::Reference;

/// An image that the manifests use.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// As it won, before the lock and the mirror.
    pub name: Reference,
    /// With the digest of the lock, if that has one.
    pub locked: Reference,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub name: Reference,
    pub tree: Tree,
    pub attachments: Vec<Attachment>,
    pub lacking: Option<Lacking>,
    pub narrowing: Narrowing,
}

/// What `--arch` has done to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrowing {
    None,
    /// The manifests name it by a digest, which only the whole image has.
    Prevented,
    Done,
    /// The whole image was signed, and what is left of it is not.
    LostSignature,
}

impl Image {
    pub fn repository(&self) -> Repository {
        Repository::of(&self.name)
    }

    /// Its own, and those of its attachments.
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        let attached = self.attachments.iter().map(|it| &it.tree);
        attached.chain([&self.tree])
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        self.trees().flat_map(Tree::blobs)
    }
}

pub fn fetch(
    wanted: &Wanted,
    platforms: &[Platform],
    registries: &dyn Registries,
) -> Result<Image, Fault> {
    let Manifest {
        repository,
        version,
    } = &Manifest::pulled(&wanted.locked);
    let reader = Reader {
        registries,
        repository,
    };
    let is_pinned = wanted.name.digest().is_some();
    let (root, whole) = if is_pinned {
        let whole = reader.document(version)?;
        (whole.clone(), whole)
    } else {
        let whole = reader.published(&wanted.locked, platforms)?;
        (reader.narrowed(&whole, platforms)?, whole)
    };
    let tree = reader.tree(root)?;
    let attachments = reader.attachments(&tree)?;
    let narrowing = if tree.root.digest.as_str() == version && !is_pinned {
        Narrowing::None
    } else if tree.root.digest != whole.digest {
        let is_signed = |document: &Document| Ok(!reader.attached_to(&document.digest)?.is_empty());
        if is_signed(&whole)? && !is_signed(&tree.root)? {
            Narrowing::LostSignature
        } else {
            Narrowing::Done
        }
    } else if is_pinned && select(whole.children(), platforms).len() < whole.children().len() {
        Narrowing::Prevented
    } else {
        Narrowing::None
    };
    Ok(Image {
        name: wanted.name.clone(),
        lacking: reader.lacking(&whole, platforms)?,
        tree,
        attachments,
        narrowing,
    })
}
