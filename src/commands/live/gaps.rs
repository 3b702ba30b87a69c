//! Saying what the user may not read, and what a run has not asked for. A decision that needs an object by name reports that itself.

use super::needs::Trial;
use super::store::{Seen, is_setting, whole_kind};
use super::{Cluster, ReadError};
use crate::commands::images::listed;
use crate::config::Unread;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::input::configuration_of;
use crate::model::{GROUP, POD_POLICY};
use crate::object::{Context, Id, Lookup, check_namespace};
use std::collections::BTreeSet;

impl Cluster {
    pub(super) fn gaps(&self, trials: &[&Trial]) -> Vec<Diagnostic> {
        let looked_up = trials.iter().flat_map(|it| &it.looked_up);
        let mut gaps = self.gaps_in_lists(&looked_up.cloned().collect());
        let unreadable = trials.iter().flat_map(|it| it.unreadable(&self.store.home));
        let labels = BTreeSet::from_iter(unreadable.map(|id| id.label()));
        if !labels.is_empty() {
            let names = listed(labels.iter().map(String::as_str));
            gaps.push(Diagnostic::note(
                Code::ObjectUnreadable,
                format!("you may not read {names}"),
            ));
        }
        gaps
    }

    /// The ConfigMaps that seem meant as a configuration that the run has missed. They block nothing, as in the cluster.
    pub(super) fn near_misses(&mut self, trial: &Trial) -> Result<Vec<Diagnostic>, ReadError> {
        let (system, context) = (&trial.inputs.system_namespace, &trial.inputs.context);
        let policies = context
            .of_kind(GROUP, POD_POLICY)
            .map(|(_, it)| configuration_of(it));
        let blueprints = (trial.inputs.blueprints.iter()).filter(|it| !it.blueprint.is_implicit);
        let names = policies.chain(blueprints.map(|it| it.blueprint.config_map()));
        let mut missed = Vec::from_iter(names.map(|name| Id::config_map(system, &name)));
        missed
            .retain(|id| trial.looked_up.contains(id) && matches!(context.get(id), Lookup::Absent));
        // A page is editing the configuration under its right name.
        if missed.is_empty() || self.store.defers() || check_namespace(system).is_some() {
            return Ok(Vec::new());
        }
        let mut unasked = Context::default();
        unasked.configurations.clone_from(&context.configurations);
        for (id, object) in self.store.config_maps_in(system)?.iter() {
            if matches!(context.get(id), Lookup::Absent) {
                unasked.add(id.clone(), object.clone(), false);
            }
        }
        let unread = Unread::new(&missed, &unasked);
        // A note is for what may be another's configuration. Only the list of all others can rule that out.
        let knows_owners = ["Blueprint", POD_POLICY]
            .iter()
            .all(|kind| self.store.seen(&whole_kind(GROUP, kind)) == Some(Seen::All));
        let mut faults = Vec::new();
        for id in &missed {
            let found = unread.misplaced(id).into_iter();
            for mut fault in found.filter(|it| knows_owners || it.severity != Severity::Note) {
                fault.severity = fault.severity.max(Severity::Warning);
                faults.push(fault.help(format!(
                    "if it is meant as that, create it again as `{}`",
                    id.name
                )));
            }
        }
        Ok(faults)
    }

    /// The choice of subjects reports on Fitout's own kinds.
    pub(super) fn gaps_in_lists(&self, looked_up: &BTreeSet<Id>) -> Vec<Diagnostic> {
        let lists = |seen| {
            let kinds = looked_up
                .iter()
                .filter(|id| id.group != GROUP && !is_setting(id));
            let chosen = kinds.filter(|id| self.store.seen(id) == Some(seen));
            Vec::from_iter(chosen.map(|id| &*id.kind))
        };
        let (partial, hidden) = (lists(Seen::OnlyHome), lists(Seen::Nothing));
        let mut gaps = Vec::new();
        if !partial.is_empty() {
            gaps.push(self.only_home(&partial));
        }
        // Without pods, a policy would seem to have nothing to do.
        if hidden.contains(&"Pod") {
            gaps.push(self.not_listed(&hidden, Severity::Error));
        } else if !hidden.is_empty() {
            gaps.push(self.not_listed(&hidden, Severity::Warning));
        }
        gaps
    }

    pub(super) fn only_home(&self, kinds: &[&str]) -> Diagnostic {
        let (kinds, home) = (plurals(kinds), &self.store.home);
        let message = format!(
            "the result covers only the namespace `{home}`, as you may not list all {kinds}"
        );
        Diagnostic::warning(Code::ClusterPartlyRead, message)
            .flag_help("if one namespace is all that you mean, name it with `-n`")
    }

    pub(super) fn not_listed(&self, kinds: &[&str], severity: Severity) -> Diagnostic {
        let message = format!(
            "you may not list {}, so the result leaves them out",
            plurals(kinds)
        );
        let fault = Diagnostic::new(severity, Code::ClusterPartlyRead, message)
            .help("ask for the right to list them");
        if kinds == [POD_POLICY] {
            return fault;
        }
        let home = &self.store.home;
        fault.flag_help(format!(
            "if you may read another namespace than `{home}`, name it with `-n`"
        ))
    }

    pub(super) fn nothing_there(&self) -> Diagnostic {
        let message = match self.store.is_narrowed {
            true => format!(
                "the cluster has no PodPolicy, and no Operand in `{}`",
                self.store.home
            ),
            false => "the cluster has no PodPolicy and no Operand".into(),
        };
        Diagnostic::warning(Code::InputEmpty, message)
            .flag_help("check the context, or give a PATH to try on this cluster")
    }
}

fn plurals(kinds: &[&str]) -> String {
    let plural = |kind: &&str| match kind.strip_suffix("cy") {
        Some(stem) => format!("{stem}cies"),
        None => format!("{kind}s"),
    };
    Vec::from_iter(kinds.iter().map(plural)).join(", ")
}
