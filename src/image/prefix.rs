//! Prefixes of repositories. They end at a `/`, so `reg.example/team` never covers `reg.example/teamwork`.

use crate::object::Reference;
use std::collections::HashMap;

/// The normalized spellings of a registry, a registry with a path, or a Docker Hub name.
/// `docker.io/nginx` has two, being both an account and the official image.
pub(super) fn spellings(text: &str) -> Result<Vec<String>, &'static str> {
    let text = text.trim_end_matches('/');
    if text.contains("://") {
        return Err("it starts with a URL scheme");
    }
    // Two more parts make a bare host parse as one, and keep `library/` out.
    let probe = format!("{text}/x/x").parse::<Reference>();
    let probe = probe.map_err(
        |_| "it must be a registry or the start of a repository, with no tag, digest or wildcard",
    )?;
    let prefix = probe.repository().strip_suffix("/x/x").unwrap_or_default();
    let official = prefix
        .strip_prefix("docker.io/")
        .filter(|path| !path.contains('/') && *path != "library");
    Ok(std::iter::once(prefix.into())
        .chain(official.map(|name| format!("docker.io/library/{name}")))
        .collect())
}

/// A repository and each of its parents, the longest first.
pub(super) fn ancestors(repository: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(repository), |path| {
        path.rsplit_once('/').map(|(parent, _)| parent)
    })
}

/// The entry with the longest prefix of `image`.
pub(super) fn longest<'a, T>(
    table: &'a HashMap<String, T>,
    image: &Reference,
) -> Option<(&'a str, &'a T)> {
    ancestors(image.repository())
        .find_map(|prefix| table.get_key_value(prefix))
        .map(|(prefix, found)| (prefix.as_str(), found))
}
