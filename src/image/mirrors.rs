//! `image-mirrors`: rewriting images under a prefix, once.

use super::prefix::{ancestors, longest, spellings};
use super::search::PUBLIC_REGISTRIES;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::object::{Reference, looks_like_host};
use crate::yaml::{Located, Node};
use std::collections::{BTreeSet, HashMap};

/// The source that catches every image that no other rule does.
const CATCH_ALL: &str = "*";

#[derive(Clone)]
pub(super) struct Mirror {
    pub source: String,
    pub target: String,
    pub located: Located,
}

#[derive(Default)]
pub(super) struct Mirrors {
    by_source: HashMap<String, Mirror>,
    targets: HashMap<String, ()>,
    /// Other mirrors, whose images the catch-all leaves where they are.
    exempt_prefixes: HashMap<String, ()>,
}

fn invalid(message: String, help: &str, located: &Located) -> Diagnostic {
    Diagnostic::error(Code::ImageMirrorInvalid, message)
        .help(help)
        .at(located)
}

impl Mirror {
    pub fn is_catch_all(&self) -> bool {
        self.source == CATCH_ALL
    }
}

impl Mirrors {
    /// A flag replaces the configuration's rule for the same source.
    pub fn read(configured: &Located, flags: &[String], faults: &mut Vec<Diagnostic>) -> Self {
        let mut mirrors = Self::default();
        for layer in [
            from_configuration(configured, faults),
            from_flags(flags, faults),
        ] {
            let mut by_source = HashMap::new();
            layer
                .into_iter()
                .for_each(|mirror| mirrors.add(mirror, &mut by_source, faults));
            mirrors.by_source.extend(by_source);
        }
        mirrors
    }

    fn add(
        &mut self,
        mirror: Mirror,
        layer: &mut HashMap<String, Mirror>,
        faults: &mut Vec<Diagnostic>,
    ) {
        let mut read = |text: &str| {
            spellings(text).unwrap_or_else(|problem| {
                let help =
                    "write a prefix such as `quay.io` or `quay.io/team`, or `*` for every image";
                faults.push(invalid(
                    format!("`{text}` cannot be part of a mirror rule: {problem}"),
                    help,
                    &mirror.located,
                ));
                Vec::new()
            })
        };
        let is_catch_all = mirror.source == CATCH_ALL;
        let sources = if is_catch_all {
            vec![CATCH_ALL.into()]
        } else {
            read(&mirror.source)
        };
        let targets = read(&mirror.target);
        let has_host = |text: &str| text.split('/').next().is_some_and(looks_like_host);
        if (is_catch_all || has_host(&mirror.source))
            && !targets.is_empty()
            && !has_host(&mirror.target)
        {
            let message = format!(
                "the mirror `{}` names no registry, so a node would look for it on Docker Hub",
                mirror.target
            );
            faults.push(invalid(
                message,
                "start it with a host name that has a dot or a port",
                &mirror.located,
            ));
        }
        let sources = if targets.is_empty() {
            Vec::new()
        } else {
            sources
        };
        let replaced: Vec<Mirror> = sources
            .into_iter()
            .filter_map(|source| layer.insert(source, mirror.clone()))
            .collect();
        if let Some(earlier) = replaced
            .iter()
            .find(|earlier| earlier.target != mirror.target)
        {
            let message = format!(
                "`{}` is mirrored to `{}`, and to `{}` in {}",
                mirror.source,
                mirror.target,
                earlier.target,
                earlier.located.location()
            );
            faults.push(invalid(
                message,
                "keep one rule for each source",
                &mirror.located,
            ));
        }
        self.targets
            .extend(targets.into_iter().map(|target| (target, ())));
    }

    /// Whether `image` is in a mirror, by a rewrite or as written.
    pub fn hold(&self, image: &Reference) -> bool {
        longest(&self.targets, image).is_some()
    }

    /// Whether a mirror is on `host`.
    pub fn has_host(&self, host: &str) -> bool {
        self.targets
            .keys()
            .any(|it| it.split('/').next() == Some(host))
    }

    pub fn has_rules(&self) -> bool {
        !self.by_source.is_empty()
    }

    pub fn exempt<'a>(&mut self, prefixes: impl Iterator<Item = &'a String>) {
        self.exempt_prefixes
            .extend(prefixes.map(|prefix| (prefix.clone(), ())));
    }

    /// The rule with the longest source, and the repository that it gives.
    fn by_prefix(&self, image: &Reference) -> Option<(&Mirror, String)> {
        let (source, mirror) = longest(&self.by_source, image)?;
        // An image that is in a mirror already stays, or a second pass would nest it.
        let is_mirrored = longest(&self.targets, image)
            .is_some_and(|(target, ())| target.starts_with(source) && target.len() > source.len());
        (!is_mirrored).then_some((
            mirror,
            [&mirror.target, image.repository().strip_prefix(source)?].concat(),
        ))
    }

    fn by_catch_all(&self, image: &Reference) -> Option<(&Mirror, String)> {
        let mirror = self.by_source.get(CATCH_ALL)?;
        let stays = self.hold(image)
            || longest(&self.exempt_prefixes, image).is_some()
            || image.is_in_cluster();
        (!stays).then(|| {
            (
                mirror,
                format!("{}/{}", mirror.target, image.repository().replace(':', "-")),
            )
        })
    }

    /// The rule for `image`, and the image that it gives.
    pub fn rewrite(
        &self,
        image: &Reference,
    ) -> Option<(&Mirror, Result<Reference, Box<Diagnostic>>)> {
        if !self.has_rules() {
            return None;
        }
        let on_docker_hub = if self.hold(image) {
            None
        } else {
            image.on_docker_hub()
        };
        let (mirror, name) = (self.by_prefix(image))
            .or_else(|| self.by_prefix(on_docker_hub.as_ref()?))
            .or_else(|| self.by_catch_all(on_docker_hub.as_ref().unwrap_or(image)))?;
        let is_bare_host = !name.contains('/') && looks_like_host(&name);
        let result = [&name, image.suffix()]
            .concat()
            .parse()
            .ok()
            .filter(|_| !is_bare_host)
            .ok_or_else(|| {
                let message =
                    format!("the mirror turns `{image}` into `{name}`, which is not a repository");
                invalid(
                    message,
                    "give the mirror a path, and keep it short",
                    &mirror.located,
                )
                .into()
            });
        Some((mirror, result))
    }

    /// Warns of each rule that matches none of `repositories`, and nearly matches one that no other rule does.
    pub fn report_near_misses(
        &self,
        repositories: &BTreeSet<String>,
        faults: &mut Vec<Diagnostic>,
    ) {
        const MOST_TYPOS: usize = 2;
        // Each rule is compared with each prefix.
        const MOST_COMPARED: usize = 1000;
        let has_rule = |repository: &&String| {
            ancestors(repository).any(|prefix| {
                self.by_source.contains_key(prefix) || self.targets.contains_key(prefix)
            })
        };
        let (matched, others): (Vec<_>, Vec<_>) = repositories.iter().partition(has_rule);
        let rules = matched
            .into_iter()
            .flat_map(|it| ancestors(it))
            .filter_map(|prefix| self.by_source.get(prefix));
        let used: BTreeSet<&str> = rules
            .map(|mirror| mirror.source.as_str())
            .chain([CATCH_ALL])
            .collect();
        let prefixes: BTreeSet<&str> = others
            .into_iter()
            .flat_map(|it| ancestors(it))
            .take(MOST_COMPARED)
            .collect();
        let sources: BTreeSet<&str> = self.by_source.keys().map(String::as_str).collect();
        for (source, mirror) in sources
            .into_iter()
            .take(MOST_COMPARED)
            .filter_map(|it| self.by_source.get_key_value(it))
        {
            // `gcr.io` is no typo for `ghcr.io`.
            if used.contains(mirror.source.as_str())
                || !source.contains('/') && PUBLIC_REGISTRIES.contains(&source.as_str())
            {
                continue;
            }
            let alike = prefixes
                .iter()
                .filter(|prefix| prefix.len().abs_diff(source.len()) <= MOST_TYPOS);
            let near = alike
                .map(|prefix| (strsim::osa_distance(source, prefix), prefix))
                .min();
            if let Some((_, near)) = near.filter(|(typos, _)| *typos <= MOST_TYPOS) {
                let message = format!("the mirror rule for `{}` matches no image", mirror.source);
                let warning = Diagnostic::warning(Code::ImageMirrorUnused, message);
                faults.push(warning.did_you_mean(near).at(&mirror.located));
            }
        }
    }
}

fn mirror(source: &str, target: &str, located: Located) -> Mirror {
    let tidy = |text: &str| text.trim().trim_end_matches('/').into();
    Mirror {
        source: tidy(source),
        target: tidy(target),
        located,
    }
}

fn from_configuration(configured: &Located, faults: &mut Vec<Diagnostic>) -> Vec<Mirror> {
    let help = "write one `SOURCE-PREFIX: MIRROR-PREFIX` a line";
    if !configured.node.is_map() && !configured.node.is_null() {
        faults.push(invalid(
            format!(
                "`image-mirrors` must be a mapping, but is {}",
                configured.node.describe()
            ),
            help,
            configured,
        ));
    }
    let entries = configured.node.entries().iter().filter_map(|entry| {
        // A manifest can name only one image, so of an ordered list the first counts.
        let target = entry.value.items().first().unwrap_or(&entry.value);
        let found =
            Node::as_str(target).map(|target| mirror(&entry.key, target, configured.of_key(entry)));
        if found.is_none() {
            let message = format!(
                "the mirror of `{}` must be a string, but is {}",
                entry.key,
                target.describe()
            );
            faults.push(invalid(message, help, &configured.of_key(entry)));
        }
        found
    });
    entries.collect()
}

fn from_flags(flags: &[String], faults: &mut Vec<Diagnostic>) -> Vec<Mirror> {
    let mirrors = flags.iter().filter_map(|flag| {
        let found = flag
            .split_once('=')
            .map(|(source, target)| mirror(source, target, Located::default()));
        if found.is_none() {
            faults.push(invalid(
                format!("`{flag}` is not a mirror rule"),
                "write `SOURCE=MIRROR`",
                &Located::default(),
            ));
        }
        found
    });
    mirrors.collect()
}
