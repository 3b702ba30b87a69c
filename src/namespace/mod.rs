//! Moving objects from their home namespace to the Operand's.

mod home;
mod mentions;
mod references;

pub(crate) use home::find_homes;

use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Id, Object, Scope, Scopes};
use crate::yaml::Node;

pub(crate) struct Move<'a> {
    /// The namespaces that move. The target is never one of them.
    pub homes: &'a [String],
    pub target: &'a str,
    pub scopes: &'a Scopes,
}

impl Move<'_> {
    fn is_home(&self, namespace: &str) -> bool {
        self.homes.iter().any(|home| home == namespace)
    }

    /// Whether it is the Namespace object of the home or the target.
    pub fn is_own_namespace(&self, object: &Object) -> bool {
        object.is("", "Namespace") && (self.is_home(object.name()) || object.name() == self.target)
    }

    /// The id that `object` has after the move.
    pub fn id_after(&self, object: &Object) -> Id {
        let id = object.id();
        let is_leaving = id.namespace.is_empty() || self.is_home(&id.namespace);
        match self.scopes.of(object) {
            _ if self.is_own_namespace(object) => Id::new("", "Namespace", "", self.target),
            Scope::Cluster => id.in_namespace(""),
            Scope::Namespaced if is_leaving => id.in_namespace(self.target),
            Scope::Namespaced => id,
        }
    }

    /// Moves the objects, and the references to them.
    pub fn apply(&self, objects: &mut [&mut Object], faults: &mut Vec<Diagnostic>) {
        let moved = references::Moved::among(objects.iter().map(|object| &**object), self);
        for object in objects {
            self.move_object(object, faults);
            references::follow(object, self, &moved, faults);
            mentions::report(object, self, faults);
        }
    }

    fn move_object(&self, object: &mut Object, faults: &mut Vec<Diagnostic>) {
        let after = self.id_after(object);
        if object.namespace().is_empty() && self.scopes.known(object).is_none() {
            let guess = if after.namespace.is_empty() { "cluster-scoped" } else { "namespaced" };
            let warning = Diagnostic::warning(
                Code::ScopeGuessed,
                format!("the kind `{}` is not known, and was taken to be {guess}", after.kind),
            );
            faults.push(warning.help("give its CRD with `--with`").at(&object.located().key("kind")));
        }
        if !after.namespace.is_empty() && after.namespace != self.target {
            let note = Diagnostic::note(
                Code::NamespaceKept,
                format!("{} is outside the home namespace, and stays", after.label()),
            );
            faults.push(
                note.help("to move it too, name its namespace in `--from-namespace`")
                    .at(&object.located().keys(&["metadata", "namespace"])),
            );
        }
        let is_renamed = self.is_own_namespace(object) && object.name() != self.target;
        if after.namespace == object.namespace() && !is_renamed {
            return;
        }
        let Some(metadata) = object.root.get_mut("metadata") else { return };
        match after.namespace.as_str() {
            "" => metadata.remove("namespace"),
            namespace => metadata.set_after(Some("name"), "namespace", Node::string(namespace)),
        }
        if is_renamed {
            metadata.set("name", Node::string(self.target));
        }
    }
}
