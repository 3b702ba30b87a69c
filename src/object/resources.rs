//! The resource of each kind, which is what RBAC names.

use super::Object;
use std::collections::BTreeMap;

/// The plural of each kind that a CRD at hand defines, by group and kind.
pub(crate) struct Resources<'a>(BTreeMap<(&'a str, &'a str), &'a str>);

impl<'a> Resources<'a> {
    pub fn new(objects: impl Iterator<Item = &'a Object>) -> Self {
        let crds =
            objects.filter(|object| object.is("apiextensions.k8s.io", "CustomResourceDefinition"));
        let names = crds.filter_map(|crd| {
            let name = |key| crd.root.str_at(&["spec", "names", key]);
            Some((
                (crd.root.str_at(&["spec", "group"])?, name("kind")?),
                name("plural")?,
            ))
        });
        Self(names.collect())
    }

    pub fn has_crd(&self, group: &str, kind: &str) -> bool {
        self.0.contains_key(&(group, kind))
    }

    /// Without a CRD, it is the English plural, as it is for nearly every kind.
    pub fn of(&self, group: &str, kind: &str) -> String {
        if let Some(plural) = self.0.get(&(group, kind)) {
            return (*plural).to_owned();
        }
        let singular = kind.to_ascii_lowercase();
        match singular.strip_suffix('y') {
            _ if matches!(kind, "Endpoints" | "SecurityContextConstraints") => singular,
            Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "ch", "sh"]
                .iter()
                .any(|end| singular.ends_with(end)) =>
            {
                format!("{singular}es")
            }
            _ => format!("{singular}s"),
        }
    }
}
