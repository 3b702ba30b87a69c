//! Moving objects to other namespaces, with whatever refers to them.

mod apply;
mod destination;
mod field;
mod home;
mod mentions;
mod moved;
mod references;
mod rules;
mod warnings;
mod words;

pub(crate) use apply::apply_move;
pub(crate) use home::find_move;
pub(crate) use rules::NamespaceRules;
