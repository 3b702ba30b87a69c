//! Versions, read from their text.

use semver::Version;

/// Takes `2.25`, `v2.25.3` and `2.25.3-rc.1` alike. The pre-release part is dropped: a hot-fix for 2.25 is one for
/// its release candidates too.
pub(crate) fn parse_version(text: &str) -> Option<Version> {
    let numbers = text
        .strip_prefix('v')
        .unwrap_or(text)
        .split(['-', '+'])
        .next()?;
    match *numbers
        .split('.')
        .map(|part| part.parse().ok())
        .collect::<Option<Vec<u64>>>()?
    {
        [major, minor] => Some(Version::new(major, minor, 0)),
        [major, minor, patch] => Some(Version::new(major, minor, patch)),
        _ => None,
    }
}
