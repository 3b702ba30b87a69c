//! The objects that a request's files hold, and how two sides differ in them.

use super::Cluster;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::input::Inputs;
use crate::model::{File, Request, Subjects};
use crate::object::{Id, Object};
use std::collections::{BTreeSet, HashSet};

/// Objects of files, each with the id that it would be applied under.
#[derive(Default)]
pub(super) struct Given {
    pub objects: Vec<(Id, Object)>,
    /// Why a file could not be read.
    pub errors: Vec<Diagnostic>,
}

impl Given {
    pub fn names_of(&self, group: &str, kind: &str) -> BTreeSet<String> {
        let ids = self.objects.iter().map(|(id, _)| id);
        ids.filter(|id| id.is(group, kind))
            .map(|id| id.name.to_string())
            .collect()
    }
}

pub(super) fn changes_flags(old: &Request, new: &Request) -> bool {
    let (old, new) = (&old.options, &new.options);
    old.release != new.release
        || old.overrides != new.overrides
        || old.images != new.images
        || old.lock != new.lock
        || old.ca_bundle != new.ca_bundle
}

fn files_of(request: &Request) -> impl Iterator<Item = &File> {
    request.files.iter().chain(&request.context)
}

impl Cluster {
    /// What `files` hold, apart from the manifests that a Blueprint claims.
    pub(super) fn given_in(&self, request: &Request, files: &[File]) -> Given {
        let mut request = self.attach(request, &Subjects::Policies(BTreeSet::new()));
        let paths: HashSet<&String> = files.iter().map(|file| &file.path).collect();
        // The others stay, as a policy among them tells where its configuration belongs.
        request.context = files_of(&request)
            .filter(|it| !paths.contains(&it.path))
            .cloned()
            .collect();
        request.files.clear();
        request.context.extend_from_slice(files);
        let inputs = Inputs::read(&request);
        let is_own = |object: &Object| {
            (object.located().location().file).is_some_and(|it| paths.contains(&it))
        };
        let objects = inputs.context.given().filter(|(_, object)| is_own(object));
        Given {
            objects: objects
                .map(|(id, object)| (id.clone(), object.clone()))
                .collect(),
            errors: inputs
                .diagnostics
                .into_iter()
                .filter(Diagnostic::is_error)
                .collect(),
        }
    }

    /// What `side` has in files that `other` lacks.
    pub(super) fn only_in(&self, side: &Request, other: &Request) -> Given {
        let files = files_of(side).filter(|file| files_of(other).all(|it| it != *file));
        self.given_in(side, &Vec::from_iter(files.cloned()))
    }

    /// An edit replaces an object as a whole. Whether `kubectl apply` removes a key depends on who has set it.
    pub(super) fn dropped_keys(&self, old: &Request, new: &Request) -> Vec<Diagnostic> {
        let keys_of = |object: &Object| {
            let fields = ["data", "binaryData", "stringData"].into_iter();
            let entries = fields.flat_map(|field| object.root.entries_at(&[field]));
            BTreeSet::from_iter(entries.map(|entry| format!("`{}`", entry.key)))
        };
        let warn = |(id, edited): &(Id, Object)| {
            let dropped = Vec::from_iter(&keys_of(self.store.objects.get(id)?) - &keys_of(edited));
            let message = format!(
                "this {} lacks {}, which the cluster's has",
                id.label(),
                dropped.join(", ")
            );
            let help = "the result is for its removal, but `kubectl apply` keeps a key that it has not set itself";
            let warning = Diagnostic::warning(Code::ChangeIgnored, message).help(help);
            (!dropped.is_empty()).then(|| warning.at(&edited.located().location()))
        };
        self.only_in(new, old)
            .objects
            .iter()
            .filter_map(warn)
            .collect()
    }
}
