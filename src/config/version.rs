//! The version of the software, which decides whether a hot-fix still applies.

use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::{Blueprint, parse_version};
use crate::object::{Context, Object};
use crate::yaml::Located;
use semver::Version;

const OLM: &str = "operators.coreos.com";
const CSV: &str = "ClusterServiceVersion";

/// As written and as parsed: `release`, else the Blueprint's own, else its ClusterServiceVersion's.
pub(crate) fn find_version(
    blueprint: &Blueprint,
    context: &Context,
    release: Option<&str>,
    faults: &mut Vec<Diagnostic>,
) -> Option<(String, Version)> {
    let (text, located) = match (
        release,
        &blueprint.spec.version,
        &blueprint.spec.version_from,
    ) {
        (Some(release), ..) => (release.to_owned(), Located::default()),
        (_, Some(version), _) => (version.clone(), blueprint.located.key("version")),
        (_, _, Some(from)) => {
            let csv = original_csv(
                &from.cluster_service_version,
                context,
                &blueprint.located.key("versionFrom"),
                faults,
            )?;
            let written = csv.located().keys(&["spec", "version"]);
            // In a cluster the place would be shown to every tenant, and it may be in the namespace of another.
            let located = if context.is_fetched {
                blueprint.located.key("versionFrom")
            } else {
                written.clone()
            };
            (written.node.text().unwrap_or_default().to_owned(), located)
        }
        _ => return None,
    };
    let version = parse_version(&text);
    if version.is_none() {
        let fault = Diagnostic::error(Code::VersionUnknown, format!("`{text}` is not a version"));
        faults.push(
            fault
                .help("write major.minor.patch, such as \"2.25.3\"")
                .at(&located),
        );
    }
    Some((text, version?))
}

fn original_csv<'a>(
    package: &str,
    context: &'a Context,
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) -> Option<&'a Object> {
    if let Some(fault) = context.unreadable_of_kind(OLM, CSV).next() {
        faults.push(fault.at(located));
        return None;
    }
    let originals: Vec<&Object> = context
        .of_kind(OLM, CSV)
        .map(|(_, csv)| csv)
        .filter(|csv| is_of(csv, package) && !is_copy(csv))
        .collect();
    let (message, fix) = match originals.as_slice() {
        [only] => return Some(only),
        [] => (
            format!("no original {CSV} of the package `{package}` was found"),
            Fix::GivePackage,
        ),
        several => {
            let names = if context.is_fetched {
                format!("{} in all", several.len())
            } else {
                several
                    .iter()
                    .map(|csv| format!("`{}`", csv.name()))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            (
                format!("the package `{package}` has several of {CSV}: {names}"),
                Fix::AwaitUpgrade,
            )
        }
    };
    faults.push(
        Diagnostic::error(Code::VersionUnknown, message)
            .fix(fix)
            .at(located),
    );
    None
}

/// OLM labels what it installs. A file that OLM has not seen has only the conventional name.
fn is_of(csv: &Object, package: &str) -> bool {
    let version = csv
        .name()
        .strip_prefix(package)
        .and_then(|rest| rest.strip_prefix('.'));
    version.is_some_and(|version| parse_version(version).is_some())
        || csv.name() == package
        || csv
            .root
            .at(&[
                "metadata",
                "labels",
                &format!("{OLM}/{package}.{}", csv.namespace()),
            ])
            .is_some()
}

fn is_copy(csv: &Object) -> bool {
    csv.root
        .at(&["metadata", "labels", "olm.copiedFrom"])
        .is_some()
        || csv
            .annotation("olm.operatorNamespace")
            .is_some_and(|home| home != csv.namespace())
        || csv.root.str_at(&["status", "reason"]) == Some("Copied")
}
