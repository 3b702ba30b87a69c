//! The charts of Flux's releases, whose address is in another object.

use super::addresses::is_range;
use super::declared::Declared;
use super::field::{Extent, Found, ImageField, Storage};
use crate::object::{FieldPath, Object, Reference};
use crate::yaml::Node;

/// Adds to each of Flux's releases the chart that it takes from a HelmRepository in a registry.
pub(in crate::image) fn add_released_charts(
    objects: &[&Object],
    found: &mut [Found],
    declared: &Declared,
) {
    let repositories: Vec<(&Object, String)> = objects
        .iter()
        .zip(found.iter())
        .filter(|(object, _)| object.is("source.toolkit.fluxcd.io", "HelmRepository"))
        .filter_map(|(object, found)| Some((*object, found.images.first()?.text().into())))
        .collect();
    if repositories.is_empty() {
        return;
    }
    for (object, found) in objects.iter().zip(found) {
        let is_wanted = |chart: &ImageField| {
            !declared.ignores_path(object, &chart.path) && !declared.ignores(chart.text())
        };
        found
            .images
            .extend(released_chart(object, &repositories).filter(is_wanted));
    }
}

fn released_chart(object: &Object, repositories: &[(&Object, String)]) -> Option<ImageField> {
    let keys: &[&str] = match object.kind() {
        "HelmRelease" => &["spec", "chart", "spec"],
        "HelmChart" => &["spec"],
        _ => return None,
    };
    let spec = object.root.at(keys)?;
    let source = |key| spec.str_at(&["sourceRef", key]);
    let namespace = source("namespace").unwrap_or(object.namespace());
    let (_, prefix) = repositories.iter().find(|(repository, _)| {
        source("kind") == Some(repository.kind())
            && source("name") == Some(repository.name())
            && ["", namespace].contains(&repository.namespace())
    })?;
    let name = format!("{prefix}/{}", spec.str_at(&["chart"])?);
    let version = spec.get("version").and_then(Node::text).unwrap_or_default();
    // A tag cannot hold the `+` of a version.
    let whole = format!("{name}:{}", version.replace('+', "_"));
    let is_exact = !is_range(version, true) && whole.parse::<Reference>().is_ok();
    let (text, extent) = if is_exact {
        (whole, Extent::Whole)
    } else {
        (name, Extent::Repository)
    };
    let located = object
        .located()
        .keys(keys)
        .key("chart")
        .of(&Node::string(text));
    let path = FieldPath::default().keys(keys).keys(&["chart"]);
    let field = ImageField {
        extent,
        has_own_tag: true,
        evidence: Some("it takes this chart from a HelmRepository in a registry".into()),
        ..ImageField::new(Storage::Nowhere, path, located)
    };
    field.reference().is_some().then_some(field)
}
