//! Reading what a run looks up, until it looks up nothing new.

use super::store::{CRD, whole_kind};
use super::{Cluster, ReadError};
use crate::config::{CSV, OLM};
use crate::explain::decide;
use crate::input::{DEFAULT_SYSTEM_NAMESPACE, Inputs};
use crate::model::{GROUP, Live, Request, Subjects};
use crate::object::{Id, Lookup, Scopes};
use crate::plan::Run;
use crate::trust::CLUSTER_CA;
use std::collections::BTreeSet;

pub(super) fn system_namespace(request: &Request) -> &str {
    let given = request.options.system_namespace.as_deref();
    given.unwrap_or(DEFAULT_SYSTEM_NAMESPACE)
}

/// A request that has been run.
pub(super) struct Trial {
    pub inputs: Inputs,
    pub run: Run,
    pub looked_up: BTreeSet<Id>,
}

impl Trial {
    pub fn of(request: &Request) -> Self {
        let mut inputs = Inputs::read(request);
        let run = decide(&mut inputs, request);
        let looked_up = inputs.context.looked_up.take();
        Self {
            inputs,
            run,
            looked_up,
        }
    }

    /// What it has looked up, and neither the cluster nor a file could give.
    pub fn unreadable(&self, home: &str) -> BTreeSet<Id> {
        let is_unreadable = |id: &Id| matches!(self.inputs.context.get(id), Lookup::Unreadable(_));
        let at_home = self
            .named()
            .filter(|id| id.namespace.is_empty())
            .map(|id| id.in_namespace(home));
        let all = self.looked_up.iter().cloned().chain(at_home);
        all.filter(is_unreadable).collect()
    }

    pub fn named(&self) -> impl Iterator<Item = &Id> {
        self.looked_up.iter().filter(|id| id.name != "*")
    }
}

impl Cluster {
    /// The request, with what has been read so far.
    pub(super) fn attach(&self, request: &Request, subjects: &Subjects) -> Request {
        let mut request = request.clone();
        // `-n` moves plain manifests. What a cluster has stays where it is.
        if !matches!(subjects, Subjects::Manifests) {
            (request.options.namespace, request.options.plain) = (None, false);
        }
        request.live = Some(Live {
            namespace: self.store.home.clone(),
            objects: self.store.objects.clone(),
            unreadable: self.store.unreadable(),
            subjects: subjects.clone(),
            diagnostics: Vec::new(),
        });
        request
    }

    /// Gives the request with all that it needs, and its run.
    pub(super) fn settle(
        &mut self,
        request: &Request,
        subjects: &Subjects,
    ) -> Result<(Request, Run), ReadError> {
        let trial = self.try_until_settled(request, subjects)?;
        let mut request = self.attach(request, subjects);
        let gaps = [self.gaps(&[&trial]), self.near_misses(&trial)?].concat();
        if let Some(live) = request.live.as_mut().filter(|_| !gaps.is_empty()) {
            live.diagnostics = gaps;
            let run = Trial::of(&request).run;
            return Ok((request, run));
        }
        Ok((request, trial.run))
    }

    /// The same for two sides, each of which sees what the other has led to.
    pub(super) fn settle_both(
        &mut self,
        sides: [&Request; 2],
        subjects: &Subjects,
    ) -> Result<[Request; 2], ReadError> {
        // The new side goes first, as the old one has an edited Operand only once that has been read.
        let new = self.try_until_settled(sides[1], subjects)?;
        let old = self.try_until_settled(sides[0], subjects)?;
        let gaps = [self.gaps(&[&old, &new]), self.near_misses(&new)?].concat();
        Ok(sides.map(|side| {
            let mut request = self.attach(side, subjects);
            if let Some(live) = &mut request.live {
                live.diagnostics.clone_from(&gaps);
            }
            request
        }))
    }

    pub(super) fn try_until_settled(
        &mut self,
        request: &Request,
        subjects: &Subjects,
    ) -> Result<Trial, ReadError> {
        loop {
            let (version, trial) = (
                self.store.version,
                Trial::of(&self.attach(request, subjects)),
            );
            self.store.fetch(trial.named())?;
            if self.store.forbidden.iter().any(|id| id.name == CLUSTER_CA) {
                self.store.fetch([&Id::config_map("", CLUSTER_CA)])?;
            }
            // Lists come last, so that the runs which only follow names are not made over every pod.
            if self.store.version == version {
                self.read_kinds(&trial, subjects)?;
            }
            if self.store.version == version {
                return Ok(trial);
            }
        }
    }

    fn read_kinds(&mut self, trial: &Trial, subjects: &Subjects) -> Result<(), ReadError> {
        let mut outcome = Ok(());
        for id in trial.looked_up.iter().filter(|id| id.name == "*") {
            let read = match (&*id.group, &*id.kind) {
                // The only search among ConfigMaps is for a copy of the cluster's CA.
                ("", "ConfigMap") => self.store.fetch([&Id::config_map("", CLUSTER_CA)]),
                (OLM, CSV) => self.store.list_packages(&trial.inputs.system_namespace),
                CRD => self.learn_scopes(&trial.inputs),
                // Secrets are read by name alone, and the choice of subjects has listed Fitout's own kinds.
                ("", "Secret") | (GROUP, _) => Ok(()),
                _ if self.is_only_accepted(id, subjects) => Ok(()),
                (group, kind) => self.store.list(group, kind).map(drop),
            };
            outcome = outcome.and(read);
            if outcome.is_err() && !self.store.defers() {
                break;
            }
        }
        outcome
    }

    fn learn_scopes(&mut self, inputs: &Inputs) -> Result<(), ReadError> {
        let scopes = Scopes::default();
        let manifests = inputs
            .blueprints
            .iter()
            .flat_map(|it| it.components.iter().flatten());
        for object in manifests.filter(|it| scopes.known(it).is_none()) {
            self.store.learn_scope(object.group(), object.kind())?;
        }
        Ok(())
    }

    /// Nothing is installed for a kind that the cluster's Blueprints accept without `reconcile`.
    fn is_only_accepted(&self, kind: &Id, subjects: &Subjects) -> bool {
        let blueprints = self.store.of_kind(GROUP, "Blueprint");
        let accepts = blueprints.flat_map(|(_, it)| it.root.items_at(&["spec", "accepts"]));
        let reconciles = Vec::from_iter(accepts.filter_map(|it| {
            let [group, name] = ["group", "kind"].map(|key| it.str_at(&[key]).unwrap_or_default());
            let reconciles = it.get("reconcile").and_then(|it| it.as_bool()) == Some(true);
            (whole_kind(group, name) == *kind).then_some(reconciles)
        }));
        matches!(subjects, Subjects::Operands(choice) if !choice.may_make_up)
            && !reconciles.is_empty()
            && !reconciles.contains(&true)
    }
}
