//! `policy.allowedRegistries` and `policy.disconnected`: which images are allowed, and which can be pulled.

use super::mirror_sets::{MirrorSets, Route};
use super::prefix::{ancestors, spellings};
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::model::{Configuration, Options};
use crate::object::{Context, Reference};
use std::collections::HashSet;

pub(super) struct Policy {
    /// Normalized prefixes, and `*.host` patterns. `None` allows everything.
    allowed: Option<HashSet<String>>,
    is_disconnected: bool,
    sets: MirrorSets,
}

impl Policy {
    pub fn read(
        configuration: &Configuration,
        context: &Context,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut read = |(index, text): (usize, &String)| {
            let (wildcard, prefix) = text
                .strip_prefix("*.")
                .map_or(("", text.as_str()), |host| ("*.", host));
            let found = spellings(prefix).unwrap_or_else(|problem| {
                let fault = Diagnostic::error(
                    Code::FieldInvalid,
                    format!("`{text}` cannot be an allowed registry: {problem}"),
                );
                let located = configuration
                    .located_policy
                    .key("allowedRegistries")
                    .index(index);
                faults.push(
                    fault
                        .help("write `quay.io`, `quay.io/team` or `*.example.com`")
                        .at(&located),
                );
                Vec::new()
            });
            if wildcard.is_empty() {
                found
            } else {
                vec![text.to_lowercase()]
            }
        };
        let allowed = configuration.policy.allowed_registries.as_ref();
        let allowed = allowed.map(|list| list.iter().enumerate().flat_map(&mut read).collect());
        let is_disconnected = options.disconnected || configuration.policy.disconnected;
        let mut of_sets = Vec::new();
        let sets = MirrorSets::read(context, &mut of_sets);
        faults.extend(of_sets.into_iter().map(|fault| {
            if is_disconnected {
                fault
            } else {
                not_blocking(fault)
            }
        }));
        Self {
            allowed,
            is_disconnected,
            sets,
        }
    }

    /// Whether every image must be known, to be checked.
    pub fn restricts(&self) -> bool {
        self.allowed.is_some() || self.is_disconnected
    }

    pub fn is_disconnected(&self) -> bool {
        self.is_disconnected
    }

    /// For an image that is not pulled, which needs only to be allowed.
    pub fn check_allowed(&self, image: &Reference) -> Option<Diagnostic> {
        (self.allowed.is_some() && !self.lists(image)).then(|| refused(image))
    }

    pub fn mirror_set_targets(&self) -> impl Iterator<Item = &String> {
        self.sets.mirrors.iter()
    }

    /// Whether the list names a registry or a prefix of `image`.
    pub fn lists(&self, image: &Reference) -> bool {
        let host = image.registry();
        let wildcards = host
            .match_indices('.')
            .filter_map(|(dot, _)| Some(format!("*{}", host.get(dot..)?)));
        self.allowed.as_ref().is_some_and(|allowed| {
            ancestors(image.repository()).any(|prefix| allowed.contains(prefix))
                || wildcards
                    .into_iter()
                    .any(|pattern| allowed.contains(&pattern))
        })
    }

    /// The order in which a node tries to pull `image`, and a fault if that is refused or would fail.
    /// `is_mirrored` says that it is under a target of `image-mirrors`.
    pub fn check(&self, image: &Reference, is_mirrored: bool) -> (Vec<String>, Option<Diagnostic>) {
        let route = self.sets.route(image);
        let mirrors = route
            .as_ref()
            .map(|route| route.mirrors.as_slice())
            .unwrap_or_default();
        let is_listed = self.lists(image);
        let has_no_way_to_pull = |route: &Route<'_>| {
            mirrors.is_empty() && (route.is_source_blocked || route.malformed.is_some())
        };
        let is_covered = is_listed
            || is_mirrored
            || !mirrors.is_empty()
            || self.sets.hold(image)
            || image.is_in_cluster();
        // A connected node falls back to the source, so an allowed mirror is enough only when disconnected.
        let is_allowed = self.allowed.is_none()
            || is_listed
            || self.is_disconnected && mirrors.iter().any(|it| self.lists(it));
        let has_no_way_to_pull = route.as_ref().is_some_and(has_no_way_to_pull);
        let fault = if self.is_disconnected && (has_no_way_to_pull || !is_covered) {
            Some(unreachable(image, route.as_ref()))
        } else if !is_allowed {
            Some(refused(image))
        } else {
            has_no_way_to_pull.then(|| Diagnostic {
                severity: Severity::Warning,
                ..unreachable(image, route.as_ref())
            })
        };
        (route.map(|route| route.order).unwrap_or_default(), fault)
    }
}

/// Lowers a fault in a mirror set. A connected cluster can pull without one, so it must not block.
fn not_blocking(fault: Diagnostic) -> Diagnostic {
    match fault.code {
        Code::ObjectUnreadable => Diagnostic::note(
            fault.code,
            "mirror sets could not be read, so pull orders may be missing",
        ),
        _ => Diagnostic {
            severity: Severity::Warning,
            ..fault
        },
    }
}

fn refused(image: &Reference) -> Diagnostic {
    Diagnostic::error(
        Code::ImageRegistryRefused,
        format!("`{image}` is not from an allowed registry"),
    )
    .help("mirror it with `image-mirrors`, or add its registry to `policy.allowedRegistries`")
}

fn unreachable(image: &Reference, route: Option<&Route<'_>>) -> Diagnostic {
    let (why, fix) = match route {
        None => ("no mirror covers it".into(), Fix::AddMirror),
        Some(Route {
            source,
            malformed: Some(text),
            ..
        }) => (
            format!(
                "the mirror set for `{source}` turns it into `{text}`, which is no full reference"
            ),
            Fix::Advice(format!(
                "add an entry whose source is `{}`",
                image.repository()
            )),
        ),
        Some(Route { source, .. }) if image.digest().is_some() => (
            format!("it is pulled by digest, and the mirrors of `{source}` serve only tags"),
            Fix::Advice(format!(
                "add `{source}` to an ImageDigestMirrorSet; a node never falls back to a shorter source"
            )),
        ),
        Some(Route { source, .. }) => (
            format!("it is pulled by tag, and the mirrors of `{source}` serve only digests"),
            Fix::Advice(format!(
                "give the image by digest, or add `{source}` to an ImageTagMirrorSet"
            )),
        ),
    };
    Diagnostic::error(
        Code::ImageNotMirrored,
        format!("a node cannot pull `{image}`: {why}"),
    )
    .fix(fix)
}
