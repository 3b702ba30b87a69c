//! The versions that an override is for.

use crate::model::parse_version;
use semver::{Op, Version, VersionReq};

/// `2.25` (any 2.25.z), `2.25.3` (just that one), or a range such as `>=2.25.0 <2.25.4 || 2.26.x`.
pub(super) struct Versions(Vec<VersionReq>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Applicability {
    Current,
    Lapsed,
    Pending,
    /// The version is not known, so whatever the override would decide is blocked.
    Unknown,
}

/// Whether `text` is exactly major.minor, as in the key `starter-2.25`.
pub(super) fn is_minor(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
        && text.split('.').count() == 2
        && parse_version(text).is_some()
}

impl Versions {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||")
            .map(requirement)
            .collect::<Option<_>>()
            .map(Self)
    }

    pub fn applicability(&self, version: &Version) -> Applicability {
        let starts_later = |requirement: &VersionReq| {
            requirement
                .comparators
                .iter()
                .filter(|bound| !matches!(bound.op, Op::Less | Op::LessEq))
                .any(|bound| {
                    let least = Version::new(
                        bound.major,
                        bound.minor.unwrap_or_default(),
                        bound.patch.unwrap_or_default(),
                    );
                    !bound.matches(version) && (least > *version || bound.op == Op::Greater)
                })
        };
        if self
            .0
            .iter()
            .any(|requirement| requirement.matches(version))
        {
            Applicability::Current
        } else if self.0.iter().any(starts_later) {
            Applicability::Pending
        } else {
            Applicability::Lapsed
        }
    }
}

/// The semver crate wants commas, and reads a bare `2.25` as anything below 3.
fn requirement(text: &str) -> Option<VersionReq> {
    let mut comparators = Vec::new();
    let mut operator = "";
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        let (own, version) =
            word.split_at(word.find(|c| !"<>=~^".contains(c)).unwrap_or(word.len()));
        operator = if own.is_empty() { operator } else { own };
        if !version.is_empty() {
            let version = version
                .trim_start_matches('v')
                .trim_end_matches(['x', 'X', 'z', '*'])
                .trim_end_matches('.');
            comparators.push(
                format!(
                    "{}{version}",
                    if operator.is_empty() { "=" } else { operator }
                )
                .parse()
                .ok()?,
            );
            operator = "";
        }
    }
    Some(VersionReq { comparators })
        .filter(|requirement| operator.is_empty() && can_match(requirement))
}

/// Whether any version fits: `2.25, 2.26` asks for both at once, so none does. It is enough to try 0.0.0 and the
/// versions at and just above each bound.
fn can_match(requirement: &VersionReq) -> bool {
    requirement.comparators.iter().any(|bound| {
        let (major, minor, patch) = (
            bound.major,
            bound.minor.unwrap_or_default(),
            bound.patch.unwrap_or_default(),
        );
        let next = |number: u64| number.saturating_add(1);
        let near = [
            (0, 0, 0),
            (major, minor, patch),
            (major, minor, next(patch)),
            (major, next(minor), 0),
            (next(major), 0, 0),
        ];
        near.into_iter()
            .any(|(major, minor, patch)| requirement.matches(&Version::new(major, minor, patch)))
    })
}

#[cfg(test)]
mod tests {
    use super::Applicability::*;
    use super::*;

    #[test]
    fn ranges_are_read_as_people_write_them() {
        for (range, version, want) in [
            ("2.3", "2.3.7", Some(Current)),
            ("2.3", "2.30.0", Some(Lapsed)),
            ("2.30", "2.3.7", Some(Pending)),
            ("v2.25.z", "2.25.0-rc.1", Some(Current)),
            ("2.25.3", "2.25.4", Some(Lapsed)),
            (">=2.25.0 <2.25.4", "2.25.4", Some(Lapsed)),
            (">= 2.25.0, < 2.25.4", "2.25.3", Some(Current)),
            (">2.25", "2.25.3", Some(Pending)),
            ("2.24 || 2.26.x", "2.25.0", Some(Pending)),
            ("<2.25", "2.24.9", Some(Current)),
            ("2.25, 2.26", "2.25.0", None),
            (">=2.25.4 <2.25.0", "2.25.0", None),
            ("latest", "2.25.0", None),
            ("", "2.25.0", None),
            (">=", "2.25.0", None),
        ] {
            let version = parse_version(version).unwrap();
            assert_eq!(
                Versions::parse(range).map(|range| range.applicability(&version)),
                want,
                "{range} at {version}"
            );
        }
    }
}
