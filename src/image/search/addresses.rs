//! Charts and other artifacts in a registry, whose address and version are in separate fields.

use super::cursor::Cursor;
use super::field::{Certainty, Extent};
use super::member::Member;
use super::names::is_one_of;
use super::parts::Split;
use super::prefixes::is_prefix;

const SCHEME: &str = "oci://";

/// Flux's OCIRepository, Argo CD's sources, and whatever else has an address beside a chart or a version.
pub(super) fn with_split<'a>(
    holder: &'a Cursor<'a>,
    add: impl FnOnce(Split<'_>, Certainty),
) -> Option<()> {
    let position = holder.node.entries().iter().position(|entry| {
        entry.value.as_str().is_some_and(|text| {
            // Argo CD leaves the scheme out for charts.
            text.starts_with(SCHEME) || entry.key == "repoURL" && holder.property("chart").is_some()
        })
    })?;
    let cursor = holder.children().nth(position)?;
    let (key, text) = (cursor.key()?, cursor.node.as_str()?);
    let address = text.strip_prefix(SCHEME).unwrap_or(text);
    if !is_prefix(address) {
        return None;
    }
    let set =
        |holder: &'a Cursor<'a>, key| Member::under(holder, key).filter(|it| !it.text().is_empty());
    let mut names = vec![Member {
        name: key,
        cursor,
        range: Some(text.len() - address.len()..text.len()),
    }];
    let is_chart_repository = is_one_of(key, "repository repo repoURL");
    let chart =
        set(holder, "chart").or_else(|| set(holder, "name").filter(|_| key == "repository"));
    let is_in_address =
        |chart: &Member<'_>| address.rsplit('/').next() == Some(chart.text()) && text != address;
    names.extend(chart.filter(|chart| is_chart_repository && !is_in_address(chart)));
    let is_chart = names.len() > 1 || key == "chart";

    let reference = holder.child("ref");
    let in_reference = |key| Member::under(reference.as_ref()?, key);
    let digest = in_reference("digest");
    let has_range =
        in_reference("semver").is_some() && digest.as_ref().is_none_or(|it| it.text().is_empty());
    let tag = ["version", "targetRevision", "tag"]
        .into_iter()
        .find_map(|key| set(holder, key))
        .or_else(|| in_reference("tag"));
    let is_flux_source = holder.parent()?.node.str_at(&["kind"]) == Some("OCIRepository");
    let extent = match &tag {
        _ if has_range => Extent::Repository,
        Some(tag) if is_range(tag.text(), is_chart) => Extent::Repository,
        Some(_) => Extent::Whole,
        // With no tag, Flux takes `latest`.
        None if is_flux_source || digest.is_some() => Extent::Whole,
        None if is_chart => Extent::Repository,
        None => return None,
    };
    add(
        Split::new(names, tag.as_ref(), digest.as_ref(), extent),
        Certainty::Image,
    );
    Some(())
}

/// Helm takes `1.2` and `1.x` for ranges, although both are valid tags.
pub(super) fn is_range(version: &str, is_chart: bool) -> bool {
    let numbers = version.split('-').next().unwrap_or_default().split('.');
    is_chart && numbers.clone().count() < 3 || numbers.skip(1).any(|it| is_one_of(it, "x"))
}
