//! Semantic versions, such as `semver('1.2.3')`.

use super::function::{
    BOOL, Function, Operands, Outcome, STRING, boolean, global, int, method, value_type,
};
use cel::common::traits::Sizer;
use cel::common::types::CelInt;
use semver::{BuildMetadata, Version};
use std::cmp::Ordering;

const SEMVER: &str = "kubernetes.Semver";

/// It has no build metadata, which no comparison counts.
#[derive(Clone, Debug, PartialEq)]
struct Semver(Version);

value_type!(Semver, SEMVER, {
    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }
});

impl Sizer for Semver {
    fn size(&self) -> CelInt {
        (self.0.pre.len() as i64).into()
    }
}

pub(super) const FUNCTIONS: &[Function] = &[
    global("semver", &[STRING, BOOL], semver).last_optional(),
    global("isSemver", &[STRING, BOOL], |it| {
        boolean(parse(it).is_some())
    })
    .last_optional(),
    method("major", &[SEMVER], |it| int(version(it, 0)?.major as i64)),
    method("minor", &[SEMVER], |it| int(version(it, 0)?.minor as i64)),
    method("patch", &[SEMVER], |it| int(version(it, 0)?.patch as i64)),
    method("isLessThan", &[SEMVER, SEMVER], |it| {
        boolean(compare(it)?.is_lt())
    }),
    method("isGreaterThan", &[SEMVER, SEMVER], |it| {
        boolean(compare(it)?.is_gt())
    }),
    method(
        "compareTo",
        &[SEMVER, SEMVER],
        |it| int(compare(it)? as i64),
    ),
];

fn version<'a>(it: Operands<'a, '_>, at: usize) -> Result<&'a Version, String> {
    Ok(&it.get::<Semver>(at)?.0)
}

fn compare(it: Operands<'_, '_>) -> Result<Ordering, String> {
    Ok(version(it, 0)?.cmp(version(it, 1)?))
}

fn semver<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let version = parse(it).ok_or(if it.flag(1) {
        "the text is not a version"
    } else {
        "the text is not a version such as `1.2.3`; `semver(text, true)` also reads `v1.2`"
    })?;
    Ok(Box::new(Semver(version)))
}

fn parse(it: Operands<'_, '_>) -> Option<Version> {
    let mut version = if it.flag(1) {
        Version::parse(&normalize(it.text(0))).ok()?
    } else {
        Version::parse(it.text(0)).ok()?
    };
    version.build = BuildMetadata::EMPTY;
    // Kubernetes holds a number in a pre-release in 64 bits.
    let is_too_large =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u64>().is_err();
    (!version.pre.split_terminator('.').any(is_too_large)).then_some(version)
}

/// Drops a `v` and leading zeros, and fills in a missing minor or patch number.
fn normalize(text: &str) -> String {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let parts = [(); 3].map(|()| {
        let part = parts.next().unwrap_or("0");
        let trimmed = part.trim_start_matches('0');
        if part.len() <= 1 {
            part.to_owned()
        } else if trimmed.starts_with(|c: char| c.is_ascii_digit()) {
            trimmed.to_owned()
        } else {
            format!("0{trimmed}")
        }
    });
    parts.join(".")
}
