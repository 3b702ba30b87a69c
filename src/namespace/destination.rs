//! Where each namespace, and so each object, goes.

use crate::object::{DEFAULT_NAMESPACE, Id, Object, Scope, Scopes};

/// One namespace that becomes another.
#[derive(Clone)]
pub(crate) struct Rename {
    pub from: String,
    pub to: String,
}

impl Rename {
    /// Other software lives in these too, so their names alone do not mean the objects that move.
    pub(super) fn is_shared(&self) -> bool {
        self.from == DEFAULT_NAMESPACE || is_system(&self.from)
    }
}

pub(super) fn is_system(namespace: &str) -> bool {
    namespace.starts_with("kube-")
}

pub(crate) struct Move<'a> {
    /// Each is applied once, so two namespaces can swap. One that goes to itself was told to stay.
    pub(super) renames: Vec<Rename>,
    /// Namespaces in which bindings expect the accounts that have none. References to objects with no namespace
    /// follow, and objects that are in such a namespace stay.
    pub(super) implied: Vec<Rename>,
    /// Where objects with no namespace go. Without it, they keep having none.
    pub(super) target: Option<&'a str>,
    pub(super) scopes: &'a Scopes,
}

impl Move<'_> {
    /// The namespaces whose objects move.
    pub fn leaving(&self) -> impl Iterator<Item = &Rename> {
        self.renames
            .iter()
            .filter(|rename| rename.from != rename.to)
    }

    /// The namespaces whose references may follow.
    pub(super) fn searched(&self) -> impl Iterator<Item = &Rename> {
        self.leaving().chain(&self.implied)
    }

    pub(super) fn rename_of(&self, namespace: &str) -> Option<&Rename> {
        self.searched().find(|rename| rename.from == namespace)
    }

    pub(super) fn is_implied(&self, rename: &Rename) -> bool {
        self.implied
            .iter()
            .any(|implied| implied.from == rename.from)
    }

    /// Whether the user chose it as a place for objects to end up.
    pub(super) fn is_destination(&self, namespace: &str) -> bool {
        self.target == Some(namespace) || self.renames.iter().any(|rename| rename.to == namespace)
    }

    /// Where an object of this namespace, which may be empty, ends up.
    pub(super) fn destination<'s>(&'s self, namespace: &'s str) -> &'s str {
        if namespace.is_empty() {
            return self.target.unwrap_or_default();
        }
        self.leaving()
            .find(|rename| rename.from == namespace)
            .map_or(namespace, |rename| &rename.to)
    }

    /// The id that `object` has after the move.
    pub fn id_after(&self, object: &Object) -> Id {
        match self.scopes.of(object) {
            _ if object.is("", "Namespace") && !object.name().is_empty() => {
                Id::new("", "Namespace", "", self.destination(object.name()))
            }
            Scope::Cluster => object.id_in(""),
            Scope::Namespaced => object.id_in(self.destination(object.namespace())),
        }
    }
}
