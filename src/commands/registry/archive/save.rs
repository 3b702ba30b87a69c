//! `fitout save`.

use super::{input, layout, seal, since};
use crate::commands::images::source;
use crate::commands::registry::answer::Failures;
use crate::commands::registry::lock::before_the_lock;
use crate::commands::registry::remarks::CORRECT_THE_NAME;
use crate::commands::registry::transfer::{Cargo, Reach, incomplete};
use crate::commands::registry::tree::Tree;
use crate::commands::registry::{
    BLOB_FOLDER, Descriptor, Digest, Fault, Manifest, Platform, Registries, Repository, Summary,
    Transfer,
};
use crate::diagnostic::{Severity, has_errors};
use crate::model::{File, Options, Request};
use crate::object::Reference;
use crate::plan::apply_strictness;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A blob, and a repository that has it.
pub struct Blob<'a> {
    pub descriptor: &'a Descriptor,
    pub from: Repository,
}

/// Whoever writes the tar file. Its own faults, such as a full disk, end the run.
pub trait ArchiveWriter {
    type Error;

    /// Gives the faults of the blobs that could not be fetched, and counts the others. Unless the list `is_final`,
    /// what an earlier run has fetched beyond it is still needed.
    fn write_blobs(
        &mut self,
        blobs: &[Blob<'_>],
        is_final: bool,
        summary: &mut Summary,
    ) -> Result<HashMap<Digest, Fault>, Self::Error>;

    /// Until this, the archive is not there. If it `is_private`, only its owner may read it.
    fn finish(&mut self, files: &[File], is_private: bool) -> Result<(), Self::Error>;
}

/// Locks the images, and writes them to an archive with the lock and the input.
pub fn save<W: ArchiveWriter>(
    request: &Request,
    platforms: &[Platform],
    since: Option<&File>,
    registries: &dyn Registries,
    writer: &mut W,
) -> Result<Transfer, W::Error> {
    let mut options = as_behind_the_air_gap(request);
    let withheld = input::withhold_proxy(&mut options);
    let gathered = since.map(since::read).transpose().and_then(|earlier| {
        let cargo = Cargo::gather(request, options, platforms, Reach::Sources(registries))?;
        Ok((earlier.unwrap_or_default(), cargo))
    });
    let (earlier, mut cargo) = match gathered {
        Ok(gathered) => gathered,
        Err(refusal) => return Ok(Transfer::refused(refusal)),
    };
    let inputs = input::files_in_use(request);
    let secrets = input::warn_of_secrets(&inputs, &cargo.listing);
    let is_private = !secrets.is_empty();
    if has_errors(&apply_strictness(secrets.clone(), &request.options)) {
        return Ok(Transfer::refused(cargo.listing.conclude(secrets)));
    }
    cargo.remarks.extend(secrets.into_iter().chain(withheld));

    let left_out = since::carried_layers(&earlier, platforms, &cargo.images, registries);
    let mut summary = Summary {
        images: cargo.images.len(),
        attachments: cargo.images.values().map(|it| it.attachments.len()).sum(),
        skipped_blobs: left_out.len(),
        ..Summary::default()
    };
    let blobs = blobs_of(&cargo, &left_out);
    let failed = writer.write_blobs(&blobs, cargo.missing.is_empty(), &mut summary)?;
    let mut failures = Failures::default();
    for image in cargo.images.values() {
        if let Some(fault) = image.blobs().find_map(|blob| failed.get(&blob.digest)) {
            failures.add(Severity::Error, &image.name, fault);
            cargo.missing.insert(image.name.normalized().into());
        }
    }
    if cargo.missing.is_empty() {
        let mut files = input::store(&request.options, &inputs, &cargo, platforms, left_out);
        let image_of = |copy: &'_ _| cargo.images.get(&Manifest::pulled(copy));
        let copies = cargo.copies.iter();
        files.extend(layout::write(
            copies.filter_map(|it| Some((it, image_of(&it.source)?))),
        ));
        writer.finish(&[manifests_of(&cargo), seal(files)].concat(), is_private)?;
    }
    let mut remarks = cargo.remarks;
    remarks.extend(failures.diagnostics(CORRECT_THE_NAME));
    remarks.extend(incomplete(
        &cargo.missing,
        "the archive is not written, as it",
    ));
    Ok(Transfer::ended(
        cargo.lock,
        summary,
        cargo.listing.conclude(remarks),
    ))
}

/// What `load` would refuse is refused now, while the registries are in reach. If the mirrors are not known yet, one
/// stands in for them.
fn as_behind_the_air_gap(request: &Request) -> Options {
    let mut options = request.options.clone();
    let listing = before_the_lock(request, &options);
    let mirrors = listing.mirrors();
    let has_mirror = |image: Reference| {
        (mirrors.iter()).any(|known| known.hold(&image) || !known.copies_of(&image).is_empty())
    };
    if !listing.decisions().filter_map(source).any(has_mirror) {
        let policies = listing.operands().iter().map(|it| &it.configuration.policy);
        let mut allowed = policies.flat_map(|it| it.allowed_registries.iter().flatten());
        let registry = allowed
            .next()
            .map_or("mirror.invalid", |it| it.trim_end_matches('/'));
        options.mirror = vec![format!("*={registry}/stand-in")];
    }
    options.disconnected = true;
    options
}

fn blobs_of<'a>(cargo: &'a Cargo, left_out: &BTreeSet<Digest>) -> Vec<Blob<'a>> {
    let mut blobs = BTreeMap::new();
    for image in cargo.images.values() {
        for descriptor in image.blobs().filter(|it| !left_out.contains(&it.digest)) {
            let from = image.repository();
            blobs
                .entry(&descriptor.digest)
                .or_insert(Blob { descriptor, from });
        }
    }
    blobs.into_values().collect()
}

fn manifests_of(cargo: &Cargo) -> Vec<File> {
    let trees = cargo.images.values().flat_map(|image| image.trees());
    let documents = trees
        .flat_map(Tree::documents)
        .map(|it| (it.digest.hex(), &it.bytes));
    let file = |(hex, bytes): (&str, &std::sync::Arc<[u8]>)| {
        File::new([BLOB_FOLDER, hex].concat(), bytes.to_vec())
    };
    BTreeMap::from_iter(documents)
        .into_iter()
        .map(file)
        .collect()
}
