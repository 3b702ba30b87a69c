//! A request's files, laid over the objects of a cluster.

use super::files::{ParsedFile, SuppliedFiles};
use super::inputs::{Inputs, config_maps_of, is_cluster_wide, misspelt_type, parse, plain};
use super::operands::{add_accepted, checked, implicit, only, with_flags};
use crate::model::{GROUP, Live, Operand, OperandChoice, Options, POD_POLICY, Request, Subjects};
use crate::object::{Id, Object, Scope, Scopes};
use crate::yaml::Node;
use std::collections::{BTreeMap, BTreeSet};

impl Inputs {
    pub(super) fn with_cluster(request: &Request, live: &Live) -> Self {
        let (mut inputs, options) = (Self::empty(request), &request.options);
        inputs.diagnostics.extend_from_slice(&live.diagnostics);
        let (files, context) = (parse(&request.files), parse(&request.context));
        let mut supplied = SuppliedFiles::new(context.iter().chain(&files));
        let mut beside = files.as_slice();
        if matches!(live.subjects, Subjects::Manifests) {
            inputs.blueprints.push(plain(&files, options));
            beside = &[];
        } else {
            inputs.load(&files, &mut supplied, options);
            inputs.blueprints.retain(|it| !it.blueprint.is_implicit);
        }
        // Only beside a Blueprint may an object have been meant as a manifest.
        let is_beside_explicit = inputs.blueprints.is_empty();
        for object in context.iter().flat_map(ParsedFile::blueprints) {
            let loaded = supplied.load(object);
            if !matches!(live.subjects, Subjects::Manifests) {
                (inputs.blueprints).retain(|it| it.blueprint.name != loaded.blueprint.name);
                inputs.blueprints.push(loaded);
            }
        }
        let mut given = Vec::new();
        for (list, is_explicit) in [(beside, is_beside_explicit), (&context, true)] {
            for file in list.iter().filter(|file| !supplied.is_claimed(file)) {
                let objects = inputs.read_context(file, is_explicit).into_iter();
                given.extend(objects.map(|object| (object, is_explicit)));
            }
        }
        let given = inputs.lay_over(given, live);
        match &live.subjects {
            Subjects::Manifests => inputs.make_up_operands(options),
            Subjects::Policies(names) => inputs.choose_policies(names, options),
            Subjects::Operands(choice) => {
                inputs.choose_blueprints(choice, live, &mut supplied);
                inputs.choose_operands(choice, &given, &live.namespace, options);
            }
        }
        inputs
    }

    /// Fills the context, and gives the ids of what the files hold.
    fn lay_over(&mut self, given: Vec<(Object, bool)>, live: &Live) -> BTreeSet<Id> {
        let objects = (given.iter().map(|(object, _)| object)).chain(live.objects.values());
        let names = objects
            .filter(|it| it.group() == GROUP)
            .flat_map(|it| match it.kind() {
                POD_POLICY => config_maps_of(it),
                "Blueprint" => vec![configuration_of(it)],
                _ => Vec::new(),
            });
        let own = self.blueprints.iter().map(|it| it.blueprint.config_map());
        self.context.configurations = (names.chain(own))
            .map(|name| Id::config_map(&self.system_namespace, &name))
            .collect();
        let (mut ids, scopes) = (BTreeSet::new(), Scopes::default());
        for (mut object, is_explicit) in given {
            self.diagnostics.extend(misspelt_type(&object));
            let id = self.id_in_context(&object, &live.namespace);
            let is_namespaced =
                !is_cluster_wide(&object) && scopes.known(&object) == Some(Scope::Namespaced);
            if let Some(metadata) = object.root.get_mut("metadata")
                && is_namespaced
                && metadata.str_at(&["namespace"]) != Some(&id.namespace)
            {
                metadata.set("namespace", Node::string(id.namespace.clone()));
            }
            if let Some(stored) = live.objects.get(&id) {
                keep_what_the_server_keeps(&mut object, stored);
            }
            ids.insert(id.clone());
            self.context.add(id, object, is_explicit);
        }
        for object in live.objects.values() {
            let id = self.id_in_context(object, &live.namespace);
            if !ids.contains(&id) {
                self.context.add(id, object.clone(), false);
            }
        }
        for id in live.unreadable.iter().filter(|id| !ids.contains(id)) {
            self.context.add_unreadable(id.clone());
        }
        ids
    }

    /// Puts them where [`Inputs::take_policies`] finds them.
    fn choose_policies(&mut self, names: &BTreeSet<String>, options: &Options) {
        let all = self.context.of_kind(GROUP, POD_POLICY);
        let chosen = all.filter(|(id, _)| names.contains(&*id.name));
        let mut loaded = plain(&[], options);
        loaded.components = vec![chosen.map(|(_, object)| object.clone()).collect()];
        loaded.diagnostics.clear();
        self.blueprints = vec![loaded];
    }

    fn choose_blueprints(
        &mut self,
        choice: &OperandChoice,
        live: &Live,
        supplied: &mut SuppliedFiles<'_>,
    ) {
        let is_wanted = |name: &str| {
            choice
                .blueprints
                .as_ref()
                .is_none_or(|it| it.contains(name))
        };
        let mut by_name: BTreeMap<_, _> = (self.blueprints.drain(..))
            .map(|loaded| (loaded.blueprint.name.clone(), loaded))
            .filter(|(name, _)| is_wanted(name))
            .collect();
        for object in live.objects.values() {
            if object.is(GROUP, "Blueprint") && is_wanted(object.name()) {
                (by_name.entry(object.name().into()))
                    .or_insert_with(|| supplied.load(object.clone()));
            }
        }
        self.blueprints = by_name.into_values().collect();
    }

    fn choose_operands(
        &mut self,
        choice: &OperandChoice,
        given: &BTreeSet<Id>,
        home: &str,
        options: &Options,
    ) {
        let own = self.context.of_kind(GROUP, "Operand");
        let mut found = Vec::from_iter(own.map(|(id, it)| (id, Operand::read(it, &id.namespace))));
        add_accepted(&mut self.blueprints, &self.context, options, &mut found);
        found.retain(|(id, operand)| {
            let is_in = |set: &Option<BTreeSet<String>>, key: &str| {
                set.as_ref().is_none_or(|it| it.contains(key))
            };
            is_in(&choice.blueprints, &operand.spec.blueprint)
                && is_in(&choice.names, &operand.id().namespaced_name())
                && (choice.namespace.is_none()
                    || choice.namespace == operand.namespace
                    || given.contains(id))
        });
        found.sort_by_key(|(id, _)| (&id.namespace, &id.name));
        if let Some(wanted) = &options.operand {
            found = only(found, wanted, &mut self.diagnostics);
        } else if found.is_empty() && choice.may_make_up {
            let namespace = Some(home.into());
            return self.make_up_operands(&Options {
                namespace,
                ..options.clone()
            });
        }
        self.operands = checked(found, &self.context, options);
        // The faults of a cluster's Blueprint that nobody here uses are beside the point.
        self.blueprints.retain(|loaded| {
            let name = &loaded.blueprint.name;
            given.contains(&Id::new(GROUP, "Blueprint", "", name))
                || self.operands.iter().any(|it| it.spec.blueprint == *name)
        });
    }

    fn make_up_operands(&mut self, options: &Options) {
        let blueprints = self.blueprints.iter();
        self.operands =
            (blueprints.map(|it| with_flags(implicit(&it.blueprint), options))).collect();
    }
}

/// The name of a PodPolicy's or a Blueprint's configuration.
pub(crate) fn configuration_of(owner: &Object) -> String {
    let named = owner.root.str_at(&["spec", "configMap"]);
    named.map_or_else(|| format!("{}-config", owner.name()), String::from)
}

/// Applying a file changes neither an object's UID, which salts the hash of a proxy's Secret, nor its status.
fn keep_what_the_server_keeps(edited: &mut Object, stored: &Object) {
    // Through JSON, as the positions are those of another text.
    let copy = |keys| stored.root.at(keys).map(|it| Node::from(&it.to_json()));
    if let (Some(metadata), Some(uid)) =
        (edited.root.get_mut("metadata"), copy(&["metadata", "uid"]))
    {
        metadata.set("uid", uid);
    }
    if let Some(status) = copy(&["status"]).filter(|_| stored.group() == GROUP) {
        edited.root.set("status", status);
    }
}
