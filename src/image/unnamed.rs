//! Resources that lead to pods and name no image, which an operator or a chart then takes from its own defaults.

use super::Rules;
use super::gaps::{Gap, KnownImages};
use super::suspects::object_selector;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate, Severity};
use crate::model::{Blueprint, ImagePlace, ImagePrefix};
use crate::object::{FieldPath, Object};
use crate::yaml::{Located, Node};
use std::collections::HashSet;

const COUNTS: [&str; 7] = [
    "replicas",
    "instances",
    "numberOfInstances",
    "size",
    "count",
    "members",
    "nodeSets",
];
const NEEDS: [&str; 6] = [
    "resources",
    "storage",
    "storageConfig",
    "persistence",
    "volume",
    "volumeClaimTemplate",
];
/// In a schema, these let a resource choose what runs.
const IMAGE_FIELDS: [&str; 7] = [
    "image",
    "images",
    "imageName",
    "imageRepository",
    "imageRegistry",
    "baseImage",
    "imagePullPolicy",
];
/// How far below `spec` these are looked for.
const DEPTH: usize = 2;

impl Rules {
    /// Only when disconnected, as there is no doubt otherwise that such images can be pulled.
    pub(super) fn check_unnamed(
        &self,
        objects: &[&Object],
        blueprint: &Blueprint,
        (known, prefixes): (&KnownImages<'_>, &[ImagePrefix]),
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Gap> {
        let mut gaps = Vec::new();
        let run = known.written.iter().filter(|it| !is_source(&it.path));
        let with_images: HashSet<&str> = run.map(|it| it.object.as_str()).collect();
        let crds = Vec::from_iter(
            objects
                .iter()
                .copied()
                .filter(|it| it.kind() == "CustomResourceDefinition"),
        );
        let is_custom = |object: &&&Object| {
            object.group().contains('.') && !object.group().ends_with(".k8s.io")
        };
        let path = FieldPath::default().keys(&["spec"]);
        for object in objects.iter().filter(is_custom) {
            let (id, spec) = (object.id().to_string(), object.located().key("spec"));
            let names_image = with_images.contains(id.as_str());
            if names_image || self.declared.ignores_path(object, &path) {
                continue;
            }
            let selector = format!("{}:spec", object_selector(object, blueprint));
            let label = object.id().label();
            if let Some(chart) = chart_of(object) {
                if self.extras.is_empty() {
                    let (code, name, at) = (Code::ImageUnnamed, chart.into(), spec.location());
                    let gap = Gap {
                        code,
                        name,
                        example: "REPOSITORY:TAG".into(),
                        selector,
                        at,
                    };
                    let message = format!(
                        "{label} installs the chart `{chart}`, whose images are in no manifest"
                    );
                    faults.push(gap.report(Severity::Warning, message, &spec));
                    gaps.push(gap);
                }
            } else if prefixes.is_empty()
                && let Some((why, located)) = lacks_image(object, &spec, known, objects, &crds)
            {
                let message = format!("{label} {why}, so one may be pulled from outside");
                faults.push(
                    Diagnostic::error(Code::ImageUnnamed, message)
                        .fix(Fix::NameImage { path: selector })
                        .at(&located),
                );
            }
        }
        gaps
    }
}

/// Whether the field holds a chart, rather than an image that the chart runs.
fn is_source(path: &str) -> bool {
    path.ends_with(".chart")
}

/// For Flux's HelmRelease, Argo CD's Application and the like.
fn chart_of(object: &Object) -> Option<&str> {
    let spec = object.root.get("spec")?;
    let sources = spec
        .get("source")
        .into_iter()
        .chain(spec.items_at(&["sources"]));
    let mut charts = sources.filter_map(|source| source.str_at(&["chart"]));
    (spec.str_at(&["chart", "spec", "chart"]))
        .or_else(|| spec.str_at(&["chartRef", "name"]))
        .or_else(|| {
            spec.str_at(&["chart"])
                .filter(|_| object.group() != "source.toolkit.fluxcd.io")
        })
        .or_else(|| charts.next())
}

fn lacks_image(
    object: &Object,
    spec: &Located,
    known: &KnownImages<'_>,
    objects: &[&Object],
    crds: &[&Object],
) -> Option<(String, Located)> {
    let has = |keys: &[&str]| find(&spec.node, keys, DEPTH).is_some();
    let mut images = known.written.iter().chain(known.unwritten);
    let version = find(&spec.node, &["version", "serverVersion"], DEPTH);
    let release = version
        .and_then(Node::text)
        .map(|it| it.trim_start_matches('v'))
        .filter(|it| is_release(it));
    let has_extra = known
        .unwritten
        .iter()
        .any(|it| it.place == ImagePlace::Extra);
    if let Some((node, release)) = version.zip(release) {
        // An extra image's tag need not be the version, as long as it is not there for another resource.
        let is_named = images.any(|it| it.from.contains(release))
            || has_extra && !has_other_version(object, release, objects);
        let why = format!("runs version {release}, and no image of that version is named");
        return (!is_named && (has(&COUNTS) || has(&NEEDS))).then(|| (why, spec.of(node)));
    }
    let is_for_operator = |place| {
        matches!(
            place,
            ImagePlace::Variable | ImagePlace::Argument | ImagePlace::Field | ImagePlace::Extra
        )
    };
    let runs_pods =
        has(&COUNTS) && has(&NEEDS) || crds.iter().any(|it| defines_image_for(it, object));
    let why = "names no image, and none is handed to an operator";
    (runs_pods && !images.any(|it| is_for_operator(it.place))).then(|| (why.into(), spec.clone()))
}

fn has_other_version(object: &Object, release: &str, objects: &[&Object]) -> bool {
    let specs = objects
        .iter()
        .filter(|it| it.group() == object.group())
        .filter_map(|it| it.root.get("spec"));
    let versions =
        specs.filter_map(|spec| find(spec, &["version", "serverVersion"], DEPTH)?.text());
    versions
        .map(|it| it.trim_start_matches('v'))
        .any(|it| is_release(it) && it != release)
}

fn is_release(version: &str) -> bool {
    version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.')
}

/// The value of one of `keys`, at most `depth` mappings below `node`.
fn find<'a>(node: &'a Node, keys: &[&str], depth: usize) -> Option<&'a Node> {
    let below = node.entries().iter().filter(|it| {
        depth > 0 && !["labels", "matchLabels", "selector"].contains(&it.key.as_str())
    });
    keys.iter().find_map(|key| node.get(key)).or_else(|| {
        below
            .into_iter()
            .find_map(|entry| find(&entry.value, keys, depth - 1))
    })
}

/// Whether `crd` defines the kind of `resource`, and gives it a field for an image or for pod templates.
fn defines_image_for(crd: &Object, resource: &Object) -> bool {
    let has_field = |version: &Node| {
        let spec = version.at(&["schema", "openAPIV3Schema", "properties", "spec"]);
        spec.is_some_and(|spec| {
            let fields = spec.entries_at(&["properties"]);
            let has_templates =
                |schema: &Node| schema.at(&["properties", "podTemplates"]).is_some();
            fields.iter().any(|field| {
                IMAGE_FIELDS.contains(&field.key.as_str()) || has_templates(&field.value)
            })
        })
    };
    crd.root.str_at(&["spec", "group"]) == Some(resource.group())
        && crd.root.str_at(&["spec", "names", "kind"]) == Some(resource.kind())
        && crd
            .root
            .items_at(&["spec", "versions"])
            .iter()
            .any(has_field)
}
