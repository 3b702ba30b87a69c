//! A revision of an Operand's shared inputs: the Blueprint, and all that its plan has read and is not its own.

use super::sources::{LoadedInputs, Origin, origin_of};
use crate::cluster::blueprints::Parsed;
use crate::cluster::inputs::Loaded;
use crate::cluster::protocol::Setup;
use crate::object::{Id, digest};
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) const BLUEPRINT: &str = "blueprint";
/// Another release may plan the same inputs differently. It has no part.
pub(super) const RELEASE: &str = "release";
/// Stands for the Operand's namespace, so that Operands with equal copies of a ConfigMap share a revision.
const OWN_NAMESPACE: &str = ".";

/// The hash of each input, by its key. That of an absent one is empty.
pub(super) type Hashes = BTreeMap<String, String>;

#[derive(Clone)]
pub(super) struct Snapshot {
    pub blueprint: Rc<Parsed>,
    pub inputs: BTreeMap<String, Loaded>,
    pub hashes: Hashes,
}

impl Snapshot {
    pub fn new(blueprint: &Rc<Parsed>, loaded: &LoadedInputs, operand: &Id, setup: &Setup) -> Self {
        let system = &setup.system_namespace;
        let configuration = Id::config_map(system, &blueprint.loaded.blueprint.config_map());
        let (mut inputs, mut hashes) = (BTreeMap::new(), Hashes::new());
        for (id, input) in loaded {
            let key = match origin_of(id, blueprint, operand, system) {
                Origin::Shared => id.to_string(),
                Origin::Copied => copy_key(id),
                Origin::Own | Origin::Output => continue,
            };
            hashes.insert(key.clone(), input.hash(*id == configuration));
            inputs.insert(key, input.clone());
        }
        hashes.insert(BLUEPRINT.into(), blueprint.facts.clone());
        hashes.insert(RELEASE.into(), env!("CARGO_PKG_VERSION").into());
        Self {
            blueprint: blueprint.clone(),
            inputs,
            hashes,
        }
    }

    pub fn id(&self) -> String {
        let entries = self.hashes.iter();
        digest(&String::from_iter(
            entries.map(|(key, hash)| format!("{key}={hash} ")),
        ))
    }

    /// It is the same for all Operands, and changes with each edit of the Blueprint or its configuration.
    pub fn edit(&self, system_namespace: &str) -> String {
        let name = self.blueprint.loaded.blueprint.config_map();
        let key = Id::config_map(system_namespace, &name).to_string();
        let configuration = self.hashes.get(&key).map_or("", String::as_str);
        digest(&[&self.blueprint.facts, configuration].concat())
    }

    /// `None` if the input is no part of it, and is to be read as it is now.
    pub fn get(&self, id: &Id, operand: &Id) -> Option<Loaded> {
        let copy =
            || (self.inputs.get(&copy_key(id))).filter(|_| id.namespace == operand.namespace);
        let mut input = self.inputs.get(&id.to_string()).or_else(copy)?.clone();
        // Equal ConfigMaps are stored once, under the id of the first.
        if id.kind == "ConfigMap" {
            for object in &mut input.objects {
                *object = (id.clone(), object.1.moved_to(id).into());
            }
        }
        Some(input)
    }

    /// For another namespace, whose copies may differ.
    pub fn without_copies(mut self) -> Self {
        let is_copy = |key: &str| Id::parse(key).is_some_and(|id| id.namespace == OWN_NAMESPACE);
        self.inputs.retain(|key, _| !is_copy(key));
        self
    }
}

fn copy_key(id: &Id) -> String {
    id.in_namespace(OWN_NAMESPACE).to_string()
}
