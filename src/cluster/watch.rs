//! What a watch selects.

use super::api::Metadata;
use super::protocol::{WatchSpec, WatchState};
use crate::config::CsvMetadata;
use crate::object::Id;

/// A group, a version and a kind. The version is empty when any served one will do.
pub(super) type Kind<'a> = (&'a str, &'a str, &'a str);

#[derive(Clone, PartialEq)]
pub(super) struct Watch {
    group: String,
    version: String,
    pub kind: String,
    namespace: Option<String>,
    name: Option<String>,
    /// `KEY`, `KEY=VALUE` or `!KEY`.
    label: Option<String>,
    /// If there are any, only the ClusterServiceVersions of these OLM packages count. No selector can say so.
    pub packages: Vec<String>,
    pub is_whole: bool,
    /// The states, beside `Live`, in which the work goes on without it.
    tolerated: &'static [WatchState],
}

impl Watch {
    /// Of the metadata of every object of the kind.
    pub fn of((group, version, kind): Kind<'_>) -> Self {
        let [group, version, kind] = [group, version, kind].map(String::from);
        let (namespace, name, label, packages) = Default::default();
        Self {
            group,
            version,
            kind,
            namespace,
            name,
            label,
            packages,
            is_whole: false,
            tolerated: &[],
        }
    }

    pub fn whole(self) -> Self {
        Self {
            is_whole: true,
            ..self
        }
    }

    pub fn in_namespace(self, namespace: Option<&str>) -> Self {
        Self {
            namespace: namespace.map(String::from),
            ..self
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    pub fn labelled(self, selector: &str) -> Self {
        Self {
            label: Some(selector.into()),
            ..self
        }
    }

    /// The cluster need not have the kind.
    pub fn unless_unserved(self) -> Self {
        Self {
            tolerated: &[WatchState::Unserved],
            ..self
        }
    }

    /// The cluster need not have the kind, nor the account the right to watch it.
    pub fn optional(self) -> Self {
        Self {
            tolerated: &[WatchState::Unserved, WatchState::Forbidden],
            ..self
        }
    }

    /// It only saves requests, as its objects can be read one by one.
    pub fn dispensable(self) -> Self {
        Self {
            tolerated: &[
                WatchState::Unserved,
                WatchState::Forbidden,
                WatchState::Failing,
            ],
            ..self
        }
    }

    pub fn is_required(&self) -> bool {
        self.tolerated.is_empty()
    }

    pub fn works_in(&self, state: WatchState) -> bool {
        state == WatchState::Live || self.tolerated.contains(&state)
    }

    pub fn id_of(&self, metadata: &Metadata) -> Id {
        Id::new(&self.group, &self.kind, &metadata.namespace, &metadata.name)
    }

    /// Whether it reports the object, given the right labels. The name `*` stands for any object of the kind.
    pub fn reaches(&self, id: &Id) -> bool {
        let fits = |own: &Option<String>, other: &str| own.as_ref().is_none_or(|own| own == other);
        id.is(&self.group, &self.kind)
            && (id.name == "*"
                || fits(&self.name, &id.name) && fits(&self.namespace, &id.namespace))
    }

    /// Whether an object that it reaches and has not reported does not exist.
    pub fn proves_absence(&self) -> bool {
        self.label.is_none()
    }

    pub fn selects(&self, metadata: &Metadata) -> bool {
        let labels = &metadata.labels;
        let has_label = self.label.as_ref().is_none_or(|label| {
            match (label.strip_prefix('!'), label.split_once('=')) {
                (Some(key), _) => !labels.contains_key(key),
                (_, Some((key, value))) => labels.get(key).is_some_and(|own| own == value),
                _ => labels.contains_key(label),
            }
        });
        let csv = CsvMetadata {
            name: &metadata.name,
            namespace: &metadata.namespace,
            label: |key: &str| labels.get(key).map(String::as_str),
            annotation: |key: &str| metadata.annotations.get(key).map(String::as_str),
        };
        has_label && (self.packages.is_empty() || self.packages.iter().any(|it| csv.is_of(it)))
    }

    /// Whether it is the same watch, but for having more packages.
    pub fn includes(&self, other: &Self) -> bool {
        (&self.kind, &self.namespace, &self.label) == (&other.kind, &other.namespace, &other.label)
            && other.packages.iter().all(|it| self.packages.contains(it))
    }

    pub fn spec(&self, index: u32) -> WatchSpec {
        let by_name = self
            .name
            .as_ref()
            .map(|name| format!("metadata.name={name}"));
        let scope = self
            .namespace
            .as_ref()
            .map(|namespace| format!("in {namespace}"));
        // An accepted kind may have the name of any other.
        let group = (self.version.is_empty() && !self.group.is_empty())
            .then(|| format!("of {}", self.group));
        let words = [
            Some(self.kind.clone()),
            by_name.clone(),
            self.label.clone(),
            scope,
            group,
        ];
        WatchSpec {
            index,
            name: words.into_iter().flatten().collect::<Vec<_>>().join(" "),
            group: self.group.clone(),
            version: self.version.clone(),
            kind: self.kind.clone(),
            namespace: self.namespace.clone().unwrap_or_default(),
            field_selector: by_name.unwrap_or_default(),
            label_selector: self.label.clone().unwrap_or_default(),
            metadata_only: !self.is_whole,
        }
    }
}
