//! What OLM's ClusterServiceVersions say of a package: where it is installed, and at which version.

use crate::model::parse_version;
use crate::object::{Id, Object};
use crate::yaml::Node;
use serde_json::Value;
use std::collections::BTreeSet;

pub(crate) const OLM: &str = "operators.coreos.com";
pub(crate) const CSV: &str = "ClusterServiceVersion";
/// The label selector that leaves out the copies, of which OLM may put one in every namespace.
pub(crate) const ORIGINALS: &str = "!olm.copiedFrom";
/// The phases that bear on the version. The others are alike, and OLM goes round them while it retries.
pub(crate) const DECIDING_PHASES: [&str; 3] = ["Succeeded", "Replacing", "Deleting"];
const LONGEST_LABEL_NAME: usize = 63;

/// The metadata of a ClusterServiceVersion, from a file or from a watch.
pub(crate) struct CsvMetadata<'a, L, A> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub label: L,
    pub annotation: A,
}

impl<'a, L, A> CsvMetadata<'a, L, A>
where
    L: Fn(&str) -> Option<&'a str>,
    A: Fn(&str) -> Option<&'a str>,
{
    /// A file that OLM has not seen has only the conventional name. A copy lacks the package's label.
    pub fn is_of(&self, package: &str) -> bool {
        let version = (self.name.strip_prefix(package)).and_then(|rest| rest.strip_prefix('.'));
        if self.name == package || version.and_then(parse_version).is_some() {
            return true;
        }
        // Two long names can be cut to the same label, so the annotation comes first.
        match (self.annotation)("operatorframework.io/properties").and_then(package_in) {
            Some(own) => own == package,
            None => {
                let home = self.copied_from().unwrap_or(self.namespace);
                (self.label)(&package_label(package, home)).is_some()
            }
        }
    }

    fn copied_from(&self) -> Option<&'a str> {
        let home = (self.annotation)("olm.operatorNamespace");
        (self.label)("olm.copiedFrom").or(home.filter(|home| *home != self.namespace))
    }
}

/// OLM cuts a long name, and then drops the characters that a label may not end with.
fn package_label(package: &str, namespace: &str) -> String {
    let whole = format!("{package}.{namespace}");
    let cut = whole.get(..LONGEST_LABEL_NAME).unwrap_or(&whole);
    format!("{OLM}/{}", cut.trim_end_matches(['.', '_', '-']))
}

fn package_in(properties: &str) -> Option<String> {
    let all: Value = serde_json::from_str(properties).ok()?;
    let mut list = all.get("properties")?.as_array()?.iter();
    let package = list.find(|it| it.get("type").is_some_and(|it| it == "olm.package"))?;
    Some(package.pointer("/value/packageName")?.as_str()?.into())
}

/// One ClusterServiceVersion of the package.
pub(super) struct Csv<'a> {
    pub object: &'a Object,
    pub namespace: &'a str,
    /// The namespace of the original. It is empty for a copy that does not say.
    pub home: &'a str,
    pub is_copy: bool,
}

impl<'a> Csv<'a> {
    /// `None` if it is of another package.
    pub fn read(id: &'a Id, object: &'a Object, package: &str) -> Option<Self> {
        let metadata = CsvMetadata {
            name: object.name(),
            namespace: &id.namespace,
            label: |key: &str| {
                let value = object.root.at(&["metadata", "labels", key])?;
                Some(value.text().unwrap_or_default())
            },
            annotation: |key: &str| object.annotation(key),
        };
        let is_marked = object.root.str_at(&["status", "reason"]) == Some("Copied");
        let copied_from = metadata.copied_from().or(is_marked.then_some(""));
        metadata.is_of(package).then(|| Self {
            object,
            namespace: &id.namespace,
            home: copied_from.unwrap_or(&id.namespace),
            is_copy: copied_from.is_some(),
        })
    }

    pub fn version(&self) -> &'a str {
        let written = self.object.root.at(&["spec", "version"]);
        written.and_then(Node::text).unwrap_or_default()
    }

    /// Whether its OperatorGroup has this namespace. An empty list stands for all.
    pub fn serves(&self, namespace: &str) -> bool {
        let targets = self.object.annotation("olm.targetNamespaces");
        (targets.unwrap_or_default().split(',')).any(|it| it.is_empty() || it == namespace)
    }

    fn phase(&self) -> &str {
        (self.object.root.str_at(&["status", "phase"])).unwrap_or_default()
    }

    fn replaces(&self, other: &Self) -> bool {
        let name = other.object.name();
        self.object.root.str_at(&["spec", "replaces"]) == Some(name) && self.object.name() != name
    }
}

/// Those that are in force: usually one. An installation that has run comes before one that has not.
pub(super) fn in_force<'a, 'b>(all: &[&'b Csv<'a>]) -> Vec<&'b Csv<'a>> {
    let homes: BTreeSet<&str> = all.iter().map(|it| it.home).collect();
    let of_home = |home| Vec::from_iter(all.iter().copied().filter(|it| it.home == home));
    let each = homes
        .into_iter()
        .flat_map(|home| in_force_in_one_home(of_home(home)));
    prefer(each.collect(), |it| {
        matches!(it.phase(), "Succeeded" | "Replacing")
    })
}

/// In an upgrade the old one is `Replacing` until the new one has `Succeeded`, and then `Deleting`. One that has
/// succeeded may go back to `Pending`, `Installing` or `Failed` at any time, and is then still the one in force.
fn in_force_in_one_home<'a, 'b>(mut all: Vec<&'b Csv<'a>>) -> Vec<&'b Csv<'a>> {
    all.retain(|it| it.phase() != "Deleting");
    let succeeded = Vec::from_iter(all.iter().copied().filter(|it| it.phase() == "Succeeded"));
    if !succeeded.is_empty() {
        return prefer(succeeded.clone(), |old| {
            !succeeded.iter().any(|new| new.replaces(old))
        });
    }
    let oldest = prefer(all.clone(), |new| !all.iter().any(|old| new.replaces(old)));
    prefer(oldest, |it| it.phase() == "Replacing")
}

/// Those that pass the test, or all if none does.
fn prefer<T>(mut all: Vec<T>, passes: impl Fn(&T) -> bool) -> Vec<T> {
    if all.iter().any(&passes) {
        all.retain(passes);
    }
    all
}
