//! A container's variables: what it sets itself, and how to add to them without hiding that.
//!
//! `env` outranks `envFrom`, a later `envFrom` source outranks an earlier one, and `$(NAME)` in `env` reads them all.
//! So where a container has a source that Fitout cannot read, Fitout's values go into a source of its own in first place.

use super::companions::{Companion, PURPOSE};
use super::{Object, PodEditor, name_of};
use crate::yaml::Node;
use std::rc::Rc;

/// A variable from `valueFrom` is renamed with this, so that another can take its name and extend it.
pub(crate) const RENAMED: &str = "FITOUT_OWN_";
/// The purpose of a source that only makes sure that `$(NAME)` is defined.
pub(crate) const EMPTY_SOURCE: &str = "java-env";

/// A variable that a container sets itself.
pub(crate) struct OwnVariable {
    /// The entry of `env` or `envFrom`.
    pub entry: Node,
    /// Absent when it comes from `valueFrom`, or from a Secret in which it is not empty.
    pub value: Option<String>,
    /// It comes from `envFrom`.
    pub is_imported: bool,
}

impl OwnVariable {
    /// A chart writes an empty value for a setting that is not given.
    pub fn is_empty(&self) -> bool {
        self.value.as_deref().is_some_and(|it| it.trim().is_empty())
    }
}

/// The kind and the name of what an entry of `envFrom` refers to.
pub(crate) fn source_of(entry: &Node) -> (&'static str, &str) {
    match entry.str_at(&["secretRef", "name"]) {
        Some(name) => ("Secret", name),
        None => (
            "ConfigMap",
            entry.str_at(&["configMapRef", "name"]).unwrap_or_default(),
        ),
    }
}

/// The source that defines a variable of options as empty.
pub(crate) fn empty_source(name: &str) -> Rc<Companion> {
    Companion::of_variables(EMPTY_SOURCE, "", &[(name, String::new())])
}

/// Whether the text is just what [`PodEditor::own_part`] writes to refer to the variable's earlier value.
pub(crate) fn is_own_reference(name: &str, text: &str) -> bool {
    text == format!("$({name})") || text == format!("$({RENAMED}{name})")
}

fn last_entry<'n>(container: &'n Node, name: &str) -> Option<&'n Node> {
    let variables = container.items_at(&["env"]);
    variables.iter().rfind(|entry| name_of(entry) == name)
}

impl PodEditor<'_> {
    /// Of several entries for one name the last counts. It may be empty.
    pub fn variable(&self, container: &Node, name: &str) -> Option<OwnVariable> {
        let Some(entry) = last_entry(container, name) else {
            return self.imported_variable(container, name);
        };
        let is_literal = entry.get("valueFrom").is_none_or(Node::is_null);
        let text = || entry.get("value").and_then(Node::text).unwrap_or_default();
        Some(OwnVariable {
            entry: entry.clone(),
            value: is_literal.then(|| text().to_owned()),
            is_imported: false,
        })
    }

    /// The variable, unless it is empty.
    pub fn own_variable(&self, container: &Node, name: &str) -> Option<OwnVariable> {
        self.variable(container, name).filter(|own| !own.is_empty())
    }

    /// What `envFrom` gives, whether or not `env` outranks it.
    pub fn imported_variable(&self, container: &Node, name: &str) -> Option<OwnVariable> {
        let mut sources = container.items_at(&["envFrom"]).iter().rev();
        sources.find_map(|entry| self.imported(entry, name))
    }

    /// Whether what `envFrom` gives reaches the container: `env` lacks the variable, or extends it.
    pub fn uses_import(&self, container: &Node, name: &str) -> bool {
        let own = self
            .variable(container, name)
            .filter(|own| !own.is_imported);
        own.is_none_or(|own| {
            own.value
                .is_some_and(|it| it.contains(&format!("$({name})")))
        })
    }

    fn imported(&self, entry: &Node, name: &str) -> Option<OwnVariable> {
        let key = name.strip_prefix(entry.str_at(&["prefix"]).unwrap_or_default())?;
        let (kind, source) = source_of(entry);
        let source = (self
            .neighbours
            .find(kind, self.workload.namespace(), source))
        .filter(|source| source.annotation(PURPOSE).is_none())?;
        let value = ["stringData", "data"]
            .iter()
            .find_map(|field| source.root.at(&[field, key]))?;
        let text = value
            .text()
            .filter(|_| !value.is_null())
            .unwrap_or_default();
        Some(OwnVariable {
            entry: entry.clone(),
            value: (kind == "ConfigMap" || text.is_empty()).then(|| text.to_owned()),
            is_imported: true,
        })
    }

    fn source_in_manifests(&self, entry: &Node) -> Option<&Object> {
        let (kind, name) = source_of(entry);
        self.neighbours.get(kind, self.workload.namespace(), name)
    }

    /// Whether a source that is not among the manifests could set one of these variables.
    pub fn has_unseen_source(&self, container: &Node, names: &[&str]) -> bool {
        container.items_at(&["envFrom"]).iter().any(|entry| {
            let prefix = entry.str_at(&["prefix"]).unwrap_or_default();
            names.iter().any(|name| name.starts_with(prefix))
                && self.source_in_manifests(entry).is_none()
                && !self.has_used(source_of(entry).1)
        })
    }

    /// Puts the companion ahead of the container's own sources. `None` if there is no such companion to be had.
    pub fn add_source(&mut self, container: &mut Node, companion: &Rc<Companion>) -> Option<()> {
        let name = self.use_companion(companion)?;
        let field = match companion.kind {
            "Secret" => "secretRef",
            _ => "configMapRef",
        };
        let mut sources = self.list_in(container, "envFrom")?.items().to_vec();
        if sources.iter().all(|entry| source_of(entry).1 != name) {
            let entry = Node::map([(field, Node::map([("name", Node::string(name))]))]);
            sources.retain(|it| {
                !self.has_purpose(it, companion.purpose().filter(|it| *it != EMPTY_SOURCE))
            });
            sources.insert(0, entry);
            container.set("envFrom", Node::list(sources));
        }
        Some(())
    }

    fn has_purpose(&self, entry: &Node, purpose: Option<&str>) -> bool {
        purpose.is_some()
            && self
                .source_in_manifests(entry)
                .and_then(|it| it.annotation(PURPOSE))
                == purpose
    }

    /// Removes the source that an earlier render added for this purpose.
    pub fn remove_source(&self, container: &mut Node, purpose: &str) {
        let sources = container.items_at(&["envFrom"]);
        let kept: Vec<Node> = sources
            .iter()
            .filter(|it| !self.has_purpose(it, Some(purpose)))
            .cloned()
            .collect();
        if kept.len() < sources.len() {
            container.set("envFrom", Node::list(kept));
        }
    }

    /// What stands for the container's own value in a longer one: the text itself, a reference, or nothing. With
    /// `may_be_unseen`, the caller makes sure that the variable is defined. `None` if it cannot be referred to.
    pub fn own_part(
        &mut self,
        container: &mut Node,
        name: &str,
        may_be_unseen: bool,
    ) -> Option<String> {
        let Some(own) = self.variable(container, name) else {
            return Some(if may_be_unseen {
                format!("$({name})")
            } else {
                String::new()
            });
        };
        if own.is_imported && (may_be_unseen || !own.is_empty()) {
            return Some(format!("$({name})"));
        }
        if own.value.is_some() {
            return own.value;
        }
        // The kubelet leaves a reference to a missing variable as it is.
        let is_optional = |it: &Node| it.get("optional").and_then(Node::as_bool) == Some(true);
        if (own.entry.entries_at(&["valueFrom"]).iter()).any(|it| is_optional(&it.value)) {
            return None;
        }
        let (mut renamed, reference) = (own.entry, format!("$({RENAMED}{name})"));
        renamed.set("name", Node::string([RENAMED, name].concat()));
        self.set_variable(container, name, &reference)?;
        let others = container.items_at(&["env"]).to_vec();
        container.set("env", Node::list([renamed].into_iter().chain(others)));
        Some(reference)
    }

    /// Adds to a variable that holds a program's options. `None` if that would lose the container's own.
    pub fn add_options(&mut self, container: &mut Node, name: &str, options: &str) -> Option<()> {
        let is_imported = self.uses_import(container, name);
        let is_unseen = is_imported && self.has_unseen_source(container, &[name]);
        if is_unseen {
            self.add_source(container, &empty_source(name))?;
        }
        let own = self.own_part(container, name, is_unseen)?;
        // The last option wins, so those that Fitout cannot read come last.
        let is_read = if is_imported {
            self.imported_variable(container, name)
                .is_some_and(|it| it.value.is_some())
        } else {
            !own.trim().ends_with(')')
        };
        let parts = if is_read {
            [own.trim(), options]
        } else {
            [options, own.trim()]
        };
        self.set_variable(container, name, parts.join(" ").trim())
    }

    /// Changes the variable where it is, or else adds it last.
    pub fn set_variable(&mut self, container: &mut Node, name: &str, value: &str) -> Option<()> {
        self.set_entry(container, name, ("value", Node::string(value)), None)
    }

    /// `field` is `value` or `valueFrom`. A new entry goes ahead of the variable `before`, if there is one.
    pub fn set_entry(
        &mut self,
        container: &mut Node,
        name: &str,
        (field, value): (&str, Node),
        before: Option<&str>,
    ) -> Option<()> {
        let variables = self.list_in(container, "env")?;
        if let Some(entry) = (variables.items_mut().iter_mut()).rfind(|it| name_of(it) == name) {
            if entry.get(field) != Some(&value) {
                entry.retain_entries(|it| it.key == "name" || it.key == field);
                entry.set(field, value);
            }
            return Some(());
        }
        let entry = Node::map([("name", Node::string(name)), (field, value)]);
        let mut items = variables.items().to_vec();
        match items.iter().position(|it| Some(name_of(it)) == before) {
            Some(position) => {
                items.insert(position, entry);
                variables.replace(Node::list(items));
            }
            None => variables.push(entry),
        }
        Some(())
    }
}

/// Gives a variable that was renamed its name back, once nothing else has that name.
pub(crate) fn restore_renamed(container: &mut Node) {
    let before = container.clone();
    let is_renamed = |it: &Node| name_of(it).starts_with(RENAMED);
    if !before.items_at(&["env"]).iter().any(is_renamed) {
        return;
    }
    for entry in container
        .get_mut("env")
        .map(Node::items_mut)
        .unwrap_or_default()
    {
        if let Some(name) = name_of(entry).strip_prefix(RENAMED).map(String::from)
            && last_entry(&before, &name).is_none()
        {
            entry.set("name", Node::string(name));
        }
    }
}

/// Removes the entries of these variables that have no effect, as a later one has the same name.
pub(crate) fn drop_shadowed(container: &mut Node, is_meant: &dyn Fn(&str) -> bool) {
    let all = container.items_at(&["env"]);
    let counts = |(position, entry): &(usize, &Node)| {
        let (name, later) = (name_of(entry), all.iter().skip(position + 1));
        let reads_it = |it: &Node| {
            (it.str_at(&["value"])).is_some_and(|it| it.contains(&format!("$({name})")))
        };
        !is_meant(name)
            || later.clone().all(|it| name_of(it) != name)
            || later.clone().any(reads_it)
    };
    let kept = Vec::from_iter(
        all.iter()
            .enumerate()
            .filter(counts)
            .map(|(_, it)| it.clone()),
    );
    if kept.len() < all.len() {
        container.set("env", Node::list(kept));
    }
}
