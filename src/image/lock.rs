//! `image-lock`: the digest that each tag had when it was locked.

use super::invalid_reference;
use crate::diagnostic::{Code, Diagnostic, Locate, Location, has_errors};
use crate::model::{Configuration, File, ImageRule, ImageStep, Options, Outcome, Purpose};
use crate::object::Reference;
use crate::yaml::{Entry, Located, Source, read_value};
use std::collections::HashMap;

const FORMAT: &str = "write one `REPOSITORY:TAG: sha256:DIGEST` a line, as `fitout lock` does";

pub(crate) struct Lock {
    /// By [`Lock::key`]: the digest, and where it is written.
    digests: HashMap<String, (String, Location)>,
    /// Whether a tag that it lacks is an error.
    is_enforced: bool,
}

impl Lock {
    /// `None` when there is no lock, or a broken one.
    pub fn read(
        purpose: Purpose,
        configuration: &Configuration,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let is_enforced = matches!(purpose, Purpose::Install | Purpose::Mirroring);
        Some(Self {
            is_enforced,
            ..Self::unenforced(configuration, options, faults)?
        })
    }

    /// As [`Lock::read`], for those who want only its entries.
    pub fn unenforced(
        configuration: &Configuration,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let mut own_faults = Vec::new();
        let text = match &options.lock {
            Some(file) => read_file(file, &mut own_faults),
            None => configuration.lock.clone(),
        };
        let digests = text.map(|text| read_entries(&text, &mut own_faults));
        // Going on with half a lock would bury the cause under an error for each of its other tags.
        let is_broken = has_errors(&own_faults);
        faults.append(&mut own_faults);
        if is_broken {
            None
        } else {
            Some(Self {
                digests: digests?,
                is_enforced: false,
            })
        }
    }

    /// The name that a lock has for `image`: in full, with its tag. An image with a digest needs no entry, and nor does
    /// one in the cluster's own registry, which cannot be asked from outside.
    pub fn key(image: &Reference) -> Option<String> {
        (image.digest().is_none() && !image.is_in_cluster()).then(|| full_tag(image))
    }

    /// Each key with its digest, in no order.
    #[cfg(feature = "cli")]
    pub fn entries(self) -> impl Iterator<Item = (String, String)> {
        self.digests
            .into_iter()
            .map(|(key, (digest, _))| (key, digest))
    }

    /// `image` with its digest, and the step that says so. `written` is where the image was chosen.
    pub fn apply(
        &self,
        image: &Reference,
        written: &Located,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(Reference, ImageStep)> {
        if image.digest().is_some() {
            return None;
        }
        let Some((digest, at)) = self.digests.get(&full_tag(image)) else {
            if self.is_enforced && Self::key(image).is_some() {
                let fault = Diagnostic::error(
                    Code::ImageNotLocked,
                    format!("the lock has no digest for `{image}`"),
                );
                let help = "run `fitout lock` with the same paths and flags; it keeps the lock's entries and adds this one";
                faults.push(fault.help(help).at(written));
            }
            return None;
        };
        let locked: Reference = format!("{}:{}@{digest}", image.name(), tag_of(image))
            .parse()
            .ok()?;
        let step = ImageStep {
            rule: ImageRule::Lock,
            outcome: Outcome::Applied,
            image: locked.as_str().into(),
            reason: "the lock".into(),
            policy: None,
            at: at.clone(),
        };
        Some((locked, step))
    }
}

fn tag_of(image: &Reference) -> &str {
    image.tag().unwrap_or("latest")
}

fn full_tag(image: &Reference) -> String {
    format!("{}:{}", image.repository(), tag_of(image))
}

fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::ImageLockInvalid, message).help(FORMAT)
}

fn read_file(file: &File, faults: &mut Vec<Diagnostic>) -> Option<Located> {
    let source = Source::decode(&file.path, &file.content)
        .map_err(|fault| faults.push(*fault))
        .ok()?;
    if source.text.trim().is_empty() {
        let help = "restore it; `>` empties a file before the command runs, so write a new lock to another file";
        faults.push(
            invalid("the lock is blank")
                .help(help)
                .at(&Location::of_file(&file.path)),
        );
        return None;
    }
    Some(read_value(&source, faults))
}

fn read_entries(
    text: &Located,
    faults: &mut Vec<Diagnostic>,
) -> HashMap<String, (String, Location)> {
    let mut digests = HashMap::new();
    if !text.node.is_map() && !text.node.is_null() {
        faults.push(
            invalid(format!(
                "a lock must be a mapping, but this is {}",
                text.node.describe()
            ))
            .at(text),
        );
    }
    if text.node.get("apiVersion").is_some() {
        let fault = invalid("this is a Kubernetes object, and not a lock")
            .help("give the output of `fitout lock`");
        faults.push(
            fault
                .flag_help("give a ConfigMap that holds `image-lock` with `--with`")
                .at(&text.location()),
        );
        return digests;
    }
    for entry in text.node.entries() {
        let located = text.of_key(entry);
        match read_entry(entry) {
            Ok((key, digest)) => match digests.insert(key, (digest.to_owned(), located.location()))
            {
                Some((other, at)) if other != digest => {
                    let message = format!(
                        "`{}` has another digest under another spelling, in {at}",
                        entry.key
                    );
                    faults.push(invalid(message).help("keep one of the two").at(&located));
                }
                _ => {}
            },
            Err(message) => faults.push(invalid(message).at(&located)),
        }
    }
    digests
}

fn read_entry(entry: &Entry) -> Result<(String, &str), String> {
    let image: Reference = entry
        .key
        .parse()
        .map_err(|error| invalid_reference(&entry.key, error).message)?;
    if image.digest().is_some() {
        return Err(format!(
            "`{image}` has a digest, and a lock's keys are tags"
        ));
    }
    let digest = entry
        .value
        .as_str()
        .ok_or_else(|| format!("`{image}` has {} for a digest", entry.value.describe()))?;
    match format!("{image}@{digest}").parse::<Reference>() {
        Ok(_) => Ok((full_tag(&image), digest)),
        Err(error) => Err(format!("the digest of `{image}` is not valid: {error}")),
    }
}
