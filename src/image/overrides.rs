//! `image-overrides`: hot-fixes, in three forms.

use super::catalogue::Catalogue;
use super::read_reference;
use super::versions::{Applicability, Versions, is_minor};
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::ImageRule;
use crate::object::Reference;
use crate::yaml::{Entry, Located, as_written, deserialize};
use semver::Version;
use serde::Deserialize;
use std::collections::{HashMap, HashSet};

#[derive(Clone)]
pub(super) enum Target {
    Name(String),
    /// With a tag or digest, it matches only images that have them.
    Repository(Reference),
    /// Neither a catalogue name nor a valid repository.
    Nothing,
}

pub(super) struct Override {
    /// The key, as written.
    pub key: String,
    pub target: Target,
    pub container: Option<String>,
    pub image: Reference,
    /// The versions that it is for, as written.
    pub versions: Option<String>,
    pub applicability: Applicability,
    /// A key such as `indexer-1.1` is a repository. If it matches no image, it is a name that this release lacks, with
    /// a version. This is how it applies then.
    pub applicability_as_name: Option<Applicability>,
    pub reason: Option<String>,
    pub located: Located,
    /// Where its key is written. In the list form, that is another line.
    pub key_located: Located,
}

impl Override {
    pub fn rule(&self) -> ImageRule {
        if self.versions.is_some() {
            ImageRule::ScopedOverride
        } else {
            ImageRule::Override
        }
    }

    /// A repository replaced by a bare repository is a rename: each image keeps its tag and digest.
    pub fn is_rename(&self) -> bool {
        matches!(self.target, Target::Repository(_)) && self.image.suffix().is_empty()
    }

    pub fn result_for(&self, replaced: Option<&Reference>) -> Reference {
        match replaced {
            Some(old) if self.is_rename() => [self.image.as_str(), old.suffix()]
                .concat()
                .parse()
                .unwrap_or_else(|_| self.image.clone()),
            _ => self.image.clone(),
        }
    }

    pub fn names(&self, image: &Reference) -> bool {
        matches!(&self.target, Target::Repository(key) if key.covers(image))
    }

    pub fn covers(&self, container: &str) -> bool {
        self.container.as_ref().is_none_or(|only| only == container)
    }

    pub fn label(&self) -> String {
        let versions = self
            .versions
            .as_ref()
            .map(|versions| format!(" for {versions}"))
            .unwrap_or_default();
        format!("the override `{}`{versions}", self.key)
    }

    pub fn version_unknown(&self) -> Diagnostic {
        let in_key = split_version(&self.key).map(|(_, minor)| minor);
        let message = format!(
            "the override `{}` is for version {}, and the version is not known",
            self.key,
            self.versions.as_deref().or(in_key).unwrap_or_default()
        );
        let fault = Diagnostic::error(Code::VersionUnknown, message);
        fault.fix(Fix::SetVersion).at(&self.located)
    }

    pub fn describe(&self) -> String {
        self.reason.as_ref().map_or_else(
            || self.label(),
            |reason| format!("{}: {reason}", self.label()),
        )
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Item {
    #[serde(deserialize_with = "as_written")]
    version: Option<String>,
    /// Read apart by `read_reference`, which gives a better message.
    #[serde(rename = "image")]
    _image: serde::de::IgnoredAny,
    #[serde(deserialize_with = "as_written")]
    reason: Option<String>,
    container: Option<String>,
}

#[derive(Default)]
pub(super) struct Overrides {
    pub all: Vec<Override>,
    /// Positions in `all`.
    by_name: HashMap<String, Vec<usize>>,
    /// By the normalized key: a repository, and a tag or digest where it has one.
    by_key: HashMap<String, Vec<usize>>,
}

impl Overrides {
    pub fn read(
        layers: &[Located],
        catalogue: &Catalogue,
        version: Option<&Version>,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut overrides = Self::default();
        for (index, layer) in layers.iter().enumerate() {
            if !layer.node.is_map() && !layer.node.is_null() {
                let message = format!(
                    "`image-overrides` must be a mapping, but is {}",
                    layer.node.describe()
                );
                faults.push(
                    Diagnostic::error(Code::ImageOverrideInvalid, message)
                        .help("write one `NAME: IMAGE` a line")
                        .at(layer),
                );
            }
            let replaced: HashSet<_> = layers
                .iter()
                .skip(index + 1)
                .flat_map(|later| later.node.entries())
                .map(|entry| &entry.key)
                .collect();
            for entry in layer
                .node
                .entries()
                .iter()
                .filter(|entry| !replaced.contains(&entry.key))
            {
                read_entry(entry, layer, catalogue, version, faults)
                    .into_iter()
                    .for_each(|found| overrides.add(found));
            }
        }
        overrides
    }

    pub fn refuse_scoped_without_version(&mut self, faults: &mut Vec<Diagnostic>) {
        for found in std::mem::take(self).all {
            match found.applicability {
                Applicability::Unknown => faults.push(found.version_unknown()),
                _ => self.add(found),
            }
        }
    }

    fn add(&mut self, added: Override) {
        match &added.target {
            Target::Name(name) => self
                .by_name
                .entry(name.clone())
                .or_default()
                .push(self.all.len()),
            Target::Repository(key) => self
                .by_key
                .entry(key.normalized().into())
                .or_default()
                .push(self.all.len()),
            Target::Nothing => {}
        }
        self.all.push(added);
    }

    /// The overrides for a catalogue name or an image, in the order written, each with its position.
    pub fn matching(
        &self,
        name: Option<&str>,
        image: Option<&Reference>,
    ) -> Vec<(usize, &Override)> {
        let mut positions: Vec<usize> = name
            .and_then(|name| self.by_name.get(name))
            .cloned()
            .unwrap_or_default();
        let image = if self.by_key.is_empty() { None } else { image };
        for image in image
            .into_iter()
            .chain(image.and_then(Reference::on_docker_hub).as_ref())
        {
            let mut add = |key: &str| positions.extend(self.by_key.get(key).into_iter().flatten());
            add(image.repository());
            add(image.normalized());
            match (image.tag(), image.digest()) {
                (None, None) => add(&format!("{}:latest", image.repository())),
                (Some(tag), Some(digest)) => {
                    add(&format!("{}:{tag}", image.repository()));
                    add(&format!("{}@{digest}", image.repository()));
                }
                _ => {}
            }
        }
        positions.sort_unstable();
        positions.dedup();
        positions
            .into_iter()
            .filter_map(|position| Some((position, self.all.get(position)?)))
            .collect()
    }
}

/// The two parts of a key such as `starter-2.25`.
fn split_version(key: &str) -> Option<(&str, &str)> {
    key.rsplit_once('-')
        .filter(|(name, minor)| is_minor(minor) && !name.contains(['/', ':', '@']))
}

/// What a key names, and the version in it.
fn read_key<'a>(
    key: &'a str,
    catalogue: &Catalogue,
    version: Option<&Version>,
) -> (Target, Option<&'a str>) {
    let has_lapsed = |minor| {
        Versions::parse(minor)
            .zip(version)
            .is_some_and(|(range, now)| range.applicability(now) == Applicability::Lapsed)
    };
    match split_version(key) {
        _ if catalogue.get(key).is_some() => (Target::Name(key.into()), None),
        // A later release may drop a name. The hot-fix for it has then lapsed, which is no reason to block.
        Some((name, minor)) if catalogue.get(name).is_some() || has_lapsed(minor) => {
            (Target::Name(name.into()), Some(minor))
        }
        _ => (
            key.parse().map_or(Target::Nothing, Target::Repository),
            None,
        ),
    }
}

/// The help for a value such as `v2`, which is a valid reference but was meant as a tag.
fn mistaken_for_image(image: &Reference, target: &Target) -> Option<String> {
    let text = image.as_str();
    let is_like_tag = text == "latest"
        || text
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit());
    match target {
        _ if !image.suffix().is_empty() || text.contains('/') => None,
        Target::Repository(key) if is_like_tag || !key.is_short() => {
            Some(format!("to change the tag, write `{}:{text}`", key.name()))
        }
        _ => is_like_tag.then(|| "write the whole image, as in `registry/repository:tag`".into()),
    }
}

fn read_entry(
    entry: &Entry,
    layer: &Located,
    catalogue: &Catalogue,
    version: Option<&Version>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Override> {
    let key = entry.key.as_str();
    let (target, key_version) = read_key(key, catalogue, version);
    let invalid = |message: String, help: &str, located: &Located| {
        Diagnostic::error(Code::ImageOverrideInvalid, message)
            .help(help)
            .at(located)
    };
    let at_key = layer.of_key(entry);
    if entry.value.is_map() || entry.value.is_list() && entry.value.items().is_empty() {
        let help =
            "write `NAME: IMAGE`, or a list such as `NAME: [{version: \"2.25\", image: IMAGE}]`";
        faults.push(invalid(
            format!("the override `{key}` is neither an image nor a list of entries"),
            help,
            &at_key,
        ));
        return Vec::new();
    }
    let mut read = |located: Located, is_item: bool| {
        let item: Item = if is_item {
            deserialize(&located, key, faults)
        } else {
            Item::default()
        };
        let image = if is_item {
            located.key("image")
        } else {
            layer.of(&entry.value)
        };
        let image = (!is_item || located.node.is_map())
            .then(|| read_reference(&image, faults))
            .flatten();
        if let Some(help) = image
            .as_ref()
            .and_then(|image| mistaken_for_image(image, &target))
        {
            faults.push(invalid(
                format!("the override `{key}` would be pulled from Docker Hub, as it has no registry and no tag"),
                &help,
                &located,
            ));
            return None;
        }
        if key_version.is_some() && item.version.is_some() {
            faults.push(invalid(
                format!("the override `{key}` has a version in its key and another in its entry"),
                "keep one",
                &located,
            ));
            return None;
        }
        // An empty `version` would turn a hot-fix for one release into one for all.
        let versions = item.version.or(key_version
            .or(located.node.get("version").map(|_| ""))
            .map(String::from));
        let applicability = match (
            versions
                .as_deref()
                .map(|text| (text, Versions::parse(text))),
            version,
        ) {
            (None, _) => Applicability::Current,
            (Some((_, Some(range))), Some(version)) => range.applicability(version),
            (Some((text, None)), _) => {
                let help = "write \"2.25\", several as \"2.25 || 2.26\", or a range as \">=2.25.0 <2.25.4\"";
                faults.push(invalid(
                    format!("`{text}` describes no version"),
                    help,
                    &located.key("version"),
                ));
                return None;
            }
            (Some(_), None) => Applicability::Unknown,
        };
        let applicability_as_name = match (&target, &versions, split_version(key)) {
            (Target::Repository(_) | Target::Nothing, None, Some((_, minor))) => {
                Versions::parse(minor).map(|range| {
                    version.map_or(Applicability::Unknown, |it| range.applicability(it))
                })
            }
            _ => None,
        };
        let (container, reason) = (item.container, item.reason);
        Some(Override {
            key: key.into(),
            target: target.clone(),
            container,
            image: image?,
            versions,
            applicability,
            applicability_as_name,
            reason,
            located,
            key_located: layer.of_key(entry),
        })
    };
    if entry.value.is_list() {
        entry
            .value
            .items()
            .iter()
            .filter_map(|item| read(layer.of(item), true))
            .collect()
    } else {
        read(at_key, false).into_iter().collect()
    }
}
