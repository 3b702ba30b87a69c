//! What makes two manifests the same object. The API version is no part of it.

use arcstr::{ArcStr, Substr};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    pub group: Substr,
    pub kind: Substr,
    pub namespace: Substr,
    pub name: Substr,
}

impl Id {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        // One allocation, as a controller holds some twenty ids for each Operand.
        let (text, mut end) = (ArcStr::from([group, kind, namespace, name].concat()), 0);
        let [group, kind, namespace, name] = [group, kind, namespace, name].map(|part| {
            end += part.len();
            text.substr(end - part.len()..end)
        });
        Self {
            group,
            kind,
            namespace,
            name,
        }
    }

    pub fn config_map(namespace: &str, name: &str) -> Self {
        Self::new("", "ConfigMap", namespace, name)
    }

    /// From `group/Kind/namespace/name`.
    pub fn parse(text: &str) -> Option<Self> {
        match *text.splitn(4, '/').collect::<Vec<_>>() {
            [group, kind, namespace, name] if !kind.is_empty() && !name.is_empty() => {
                Some(Self::new(group, kind, namespace, name))
            }
            _ => None,
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    /// `NAMESPACE/NAME`.
    pub fn namespaced_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            ..self.clone()
        }
    }

    /// For messages, such as `Deployment team-a/chat`.
    pub fn label(&self) -> String {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        [&self.kind, " ", &self.namespace, slash, &self.name].concat()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&[&*self.group, &self.kind, &self.namespace, &self.name].join("/"))
    }
}
