//! `--since`: the layers that an earlier transfer has carried.

use crate::commands::registry::answer::for_each;
use crate::commands::registry::lock::ALSO_CARRIED;
use crate::commands::registry::transfer::Image;
use crate::commands::registry::tree::{Reader, Tree};
use crate::commands::registry::{Digest, Manifest, Platform, Registries, Repository, text_of};
use crate::diagnostic::Diagnostic;
use crate::image::Lock;
use crate::model::{Configuration, File, Options};
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet};

/// The images of an earlier lock, each by its digest.
pub fn read(lock: &File) -> Result<Vec<Reference>, Vec<Diagnostic>> {
    let options = Options {
        lock: Some(lock.clone()),
        ..Options::default()
    };
    let mut faults = Vec::new();
    let entries = Lock::unenforced(&Configuration::default(), &options, &mut faults);
    let by_tag = entries.ok_or(faults)?.entries();
    let text = text_of(lock).unwrap_or_default();
    let by_digest = text.lines().filter_map(|it| it.strip_prefix(ALSO_CARRIED));
    let names = by_tag.map(|(tag, digest)| format!("{tag}@{digest}"));
    let names = names.chain(by_digest.map(|name| name.trim().into()));
    let images = names.filter_map(|name| name.parse::<Reference>().ok());
    Ok(images.collect())
}

/// The layers of `images` that the earlier ones have too. `load` knows only the places of this transfer's repositories,
/// so only earlier images in those count. One that its source no longer has makes the archive larger, and no worse.
pub fn carried_layers(
    earlier: &[Reference],
    platforms: &[Platform],
    images: &BTreeMap<Manifest, Image>,
    registries: &dyn Registries,
) -> BTreeSet<Digest> {
    let repositories: BTreeSet<&Repository> = images.keys().map(|it| &it.repository).collect();
    let earlier = Vec::from_iter(
        earlier
            .iter()
            .filter(|it| repositories.contains(&Repository::of(it))),
    );
    let trees = for_each(
        registries,
        "Reading earlier manifests",
        &earlier,
        |locked| {
            let manifest = &Manifest::pulled(locked);
            if let Some(image) = images.get(manifest) {
                return Some(image.tree.clone());
            }
            let reader = Reader {
                registries,
                repository: &manifest.repository,
            };
            let mut root = reader.published(locked, platforms).ok()?;
            if root.digest.as_str() != manifest.version {
                root = reader.narrowed(&root, platforms).ok()?;
            }
            reader.tree(root).ok()
        },
    );
    let layers_of = |tree: &Tree| {
        let layers = tree.documents().flat_map(|document| document.layers());
        Vec::from_iter(layers.map(|layer| layer.digest.clone()))
    };
    let carried = BTreeSet::from_iter(trees.iter().flatten().flat_map(layers_of));
    let needed = images.values().flat_map(|image| layers_of(&image.tree));
    needed.filter(|layer| carried.contains(layer)).collect()
}
