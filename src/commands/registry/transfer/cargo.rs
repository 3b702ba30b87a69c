//! What a transfer carries: each image as its source has it now, the lock that says so, and where it goes.

use super::fetch::{Image, Narrowing, Wanted, fetch};
use crate::commands::images::{Copy, Listing, copies, listed, source, winner};
use crate::commands::registry::answer::{
    Failures, Fault, Manifest, Registries, Repository, for_each,
};
use crate::commands::registry::lock::{
    Digests, before_the_lock, existing_entries, lock_text, under_lock,
};
use crate::commands::registry::platforms::Platform;
use crate::commands::registry::remarks::{CORRECT_THE_NAME, foreign_layers, platform_missing};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::image::Lock;
use crate::model::{Options, Purpose, Request};
use crate::object::Reference;
use crate::plan::apply_strictness;
use std::collections::{BTreeMap, BTreeSet};

pub struct Cargo {
    /// By the source of a copy. One that could not be read, or that only the mirror has, is not here.
    pub images: BTreeMap<Manifest, Image>,
    pub copies: Vec<Copy>,
    pub lock: String,
    /// The plan under that lock.
    pub listing: Listing,
    pub remarks: Vec<Diagnostic>,
    /// The images that could not be read.
    pub missing: BTreeSet<String>,
}

/// What a command can reach.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// The sources and the mirrors.
    Both(&'a dyn Registries),
    Sources(&'a dyn Registries),
    Mirrors {
        archive: &'a dyn Registries,
        registries: &'a dyn Registries,
    },
}

type Refusal = Vec<Diagnostic>;

/// What has been learnt of the images so far.
#[derive(Default)]
struct Findings {
    images: BTreeMap<Manifest, Image>,
    digests: Digests,
    remarks: Vec<Diagnostic>,
    failures: Failures,
    /// Locked images that their source does not have.
    gone: Vec<String>,
    missing: BTreeSet<String>,
}

impl Cargo {
    /// Every fault that can be known before a blob moves ends the run here, unless it concerns one image's source.
    pub fn gather(
        request: &Request,
        mut options: Options,
        platforms: &[Platform],
        reach: Reach<'_>,
    ) -> Result<Self, Refusal> {
        // The mirror's tag holds the locked image, where the manifest has no field for its digest.
        options.allow.push(Code::ImageNotLockable.to_string());
        let unlocked = before_the_lock(request, &options);
        let mut findings = Findings::default();
        findings.digests = existing_entries(&unlocked, &mut findings.remarks);
        if !unlocked.is_ok() {
            return Err(unlocked.conclude(findings.remarks));
        }
        let wanted = wanted_images(&unlocked);
        let tags = BTreeSet::from_iter(wanted.iter().filter_map(|it| Lock::key(&it.name)));
        let plan = |digests: &Digests| {
            Listing::new(
                request,
                under_lock(&options, digests, &tags),
                Purpose::Install,
            )
        };
        let is_refused = |listing: &Listing, remarks: &[Diagnostic]| {
            !listing.is_ok() || has_errors(&apply_strictness(remarks.to_vec(), &options))
        };

        let draft = plan(&findings.digests);
        findings.remarks.extend(draft.warn_of_suspects());
        let drafted = copies(draft.decisions(), &draft.mirrors(), &mut findings.remarks);
        if is_refused(&draft, &findings.remarks) {
            return Err(draft.conclude(findings.remarks));
        }
        findings.read(&wanted, &drafted, platforms, reach);

        let listing = plan(&findings.digests);
        let copies = copies(listing.decisions(), &listing.mirrors(), &mut Vec::new());
        let is_refused = is_refused(&listing, &findings.remarks);
        let mut remarks = findings.remarks;
        remarks.extend(findings.failures.diagnostics(CORRECT_THE_NAME));
        remarks.extend(findings.gone.iter().map(|image| no_longer_published(image)));
        if is_refused {
            return Err(listing.conclude(remarks));
        }
        let pinned = copies.iter().filter(|copy| copy.is_pinned());
        Ok(Self {
            lock: lock_text(&findings.digests, pinned.map(|copy| &copy.source)),
            images: findings.images,
            missing: findings.missing,
            copies,
            listing,
            remarks,
        })
    }
}

fn wanted_images(listing: &Listing) -> Vec<Wanted> {
    let wanted = listing.decisions().filter_map(|decision| {
        let (name, locked) = (winner(decision)?, source(decision)?);
        Some((identity(&name), Wanted { name, locked }))
    });
    BTreeMap::from_iter(wanted).into_values().collect()
}

/// The same for every spelling of an image, and before and after the lock.
fn identity(name: &Reference) -> String {
    Lock::key(name).unwrap_or_else(|| name.normalized().into())
}

enum Found {
    ToCarry(Box<Image>),
    /// Nodes can pull it as things are. This is its digest.
    InPlace(String),
    /// Only the far side of the air gap can say.
    Later,
}

impl Findings {
    fn read(
        &mut self,
        wanted: &[Wanted],
        copies: &[Copy],
        platforms: &[Platform],
        reach: Reach<'_>,
    ) {
        let destinations = BTreeMap::from_iter(
            copies
                .iter()
                .map(|it| (identity(&it.name), &it.destination)),
        );
        let (Reach::Both(registries)
        | Reach::Sources(registries)
        | Reach::Mirrors { registries, .. }) = reach;
        let answers = for_each(registries, "Reading manifests", wanted, |wanted| {
            let destination = destinations.get(&identity(&wanted.name)).copied();
            find(wanted, destination, platforms, reach)
        });
        let mut narrowed = Vec::new();
        for (Wanted { name, locked }, answer) in wanted.iter().zip(answers) {
            let digest = match answer {
                Ok(Found::ToCarry(image)) => {
                    let digest = image.tree.root.digest.to_string();
                    let lacking = image.lacking.as_ref();
                    (self.remarks).extend(lacking.map(|it| platform_missing(name, it)));
                    self.remarks.extend(foreign_layers(name, &image.tree));
                    narrowed.push((image.narrowing, locked));
                    self.images.insert(Repository::of(name).at(&digest), *image);
                    digest
                }
                Ok(Found::InPlace(digest)) => digest,
                Ok(Found::Later) => continue,
                Err(Fault::Missing) if matches!(reach, Reach::Mirrors { .. }) => {
                    self.remarks.push(not_in_archive(locked));
                    continue;
                }
                Err(fault) => {
                    if fault == Fault::Missing && name != locked {
                        self.gone.push(locked.normalized().into());
                    } else {
                        self.failures.add(Severity::Error, locked, &fault);
                    }
                    self.missing.insert(name.normalized().into());
                    continue;
                }
            };
            self.digests
                .extend(Lock::key(name).map(|tag| (tag, digest)));
        }
        self.remarks.extend(describe_narrowing(&narrowed));
    }
}

fn find(
    wanted: &Wanted,
    destination: Option<&Reference>,
    platforms: &[Platform],
    reach: Reach<'_>,
) -> Result<Found, Fault> {
    let (source, mirrors) = match reach {
        Reach::Both(registries) => (registries, Some(registries)),
        Reach::Sources(registries) => (registries, None),
        Reach::Mirrors {
            archive,
            registries,
        } => (archive, Some(registries)),
    };
    let pulled = Manifest::pulled(&wanted.locked);
    let Some(destination) = destination else {
        return match mirrors {
            Some(registries) if wanted.locked.digest().is_none() => {
                registries.digest(&pulled).map(Found::InPlace)
            }
            _ => Ok(Found::Later),
        };
    };
    // A tag that is gone from its source is a mistake, but a digest is the same image wherever it is.
    let may_be_in_place =
        wanted.locked.digest().is_some() || matches!(reach, Reach::Mirrors { .. });
    match (fetch(wanted, platforms, source), mirrors) {
        (Err(Fault::Missing), Some(registries)) if may_be_in_place => {
            let answer = registries.digest(&Repository::of(destination).at(pulled.version));
            answer.map(Found::InPlace).map_err(|_| Fault::Missing)
        }
        (image, _) => Ok(Found::ToCarry(image?.into())),
    }
}

fn no_longer_published(image: &str) -> Diagnostic {
    let message = format!("the lock has `{image}`, and its source does not");
    Diagnostic::error(Code::RegistryImageMissing, message).help(
        "if the lock was made with `--arch`, pass the same here; otherwise renew it with `fitout lock --update`",
    )
}

fn not_in_archive(image: &Reference) -> Diagnostic {
    let message = format!(
        "neither the archive nor the mirror has `{}`",
        image.normalized()
    );
    Diagnostic::error(Code::TransferIncomplete, message).help(
        "save again, with every flag that chooses images, such as `--overrides` and `--enable`; nothing has been pushed",
    )
}

fn describe_narrowing(images: &[(Narrowing, &Reference)]) -> Vec<Diagnostic> {
    let code = Code::ImagePlatformsLeftOut;
    let those = |is_meant: &dyn Fn(Narrowing, &Reference) -> bool| {
        let meant = images
            .iter()
            .filter(|(narrowing, image)| is_meant(*narrowing, image));
        let names = Vec::from_iter(meant.map(|(_, image)| image.normalized()));
        (!names.is_empty()).then(|| listed(names))
    };
    let is_narrowed = |it| matches!(it, Narrowing::Done | Narrowing::LostSignature);
    let whole = those(&|it, _| it == Narrowing::Prevented).map(|names| {
        let message = format!("every platform is kept of what is named by its digest: {names}");
        Diagnostic::note(code, message)
    });
    let relocked = those(&|it, image| is_narrowed(it) && image.digest().is_some()).map(|names| {
        let message = format!("`--arch` changes the locked digest of {names}");
        Diagnostic::warning(code, message).help(
            "replace the old lock with the new one, as the mirror does not get the old digests",
        )
    });
    let unsigned = those(&|it, _| it == Narrowing::LostSignature).map(|names| {
        let message = format!("the signatures of {names} hold only for all platforms together");
        Diagnostic::warning(code, message)
            .help("if the cluster verifies signatures, leave out `--arch`")
    });
    [whole, relocked, unsigned].into_iter().flatten().collect()
}
