//! Hands out what the pods of one policy refer to, and reports where that is refused.

use super::bundles::{self, Logins, Supply};
use super::writes::Outbox;
use crate::cluster::store::Store;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{PodPolicy, PodPolicyStatus};
use crate::object::{Companion, Id};
use crate::policy::{Population, Revision};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// A namespace may take the one and refuse the other, so each has its own list in status.
#[derive(Clone, Copy)]
enum Part {
    Bundle,
    Variables,
}

impl Part {
    fn of(self, revision: &Revision) -> &[Rc<Companion>] {
        match (self, &revision.bundle) {
            (Self::Variables, _) => &revision.sources,
            (Self::Bundle, Some(bundle)) => std::slice::from_ref(&bundle.config_map),
            (Self::Bundle, None) => &[],
        }
    }

    fn lacking(self, namespace: &str, why: &str) -> Diagnostic {
        let (code, effect, room) = match self {
            Self::Bundle => (Code::CaNotMounted, "get no CA bundle", "one more ConfigMap"),
            Self::Variables => (
                Code::ProxyNotSet,
                "get no proxy that has a password, and lose the CA and proxy variables of their `envFrom`",
                "more ConfigMaps and Secrets",
            ),
        };
        Diagnostic::warning(code, format!("pods in `{namespace}` {effect}: {why}"))
            .help(format!("allow {room} there; it is tried again by itself"))
    }

    fn held_back(self, namespace: &str, why: &str) -> Diagnostic {
        let (what, room) = match self {
            Self::Bundle => ("CA bundle", "one more ConfigMap"),
            Self::Variables => ("variables", "more ConfigMaps and Secrets"),
        };
        Diagnostic::error(Code::ApplyRejected, format!("the new {what} cannot be created in `{namespace}`: {why}"))
            .help(format!("allow {room} there, or deselect the namespace; until then all pods get the present revision"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Revisions<'a> {
    pub next: Option<&'a Rc<Revision>>,
    pub published: Option<&'a Rc<Revision>>,
    pub earlier: &'a [Rc<Revision>],
}

impl<'a> Revisions<'a> {
    pub fn all(self) -> impl Iterator<Item = &'a Rc<Revision>> {
        self.next
            .into_iter()
            .chain(self.published)
            .chain(self.earlier)
    }
}

pub(super) struct Supplier<'a> {
    pub store: &'a Store,
    pub population: &'a Population,
    pub outbox: &'a Outbox,
    pub logins: &'a Logins,
    /// The ConfigMaps that any policy needs.
    pub wanted: BTreeSet<Id>,
}

impl Supplier<'_> {
    /// For the next revision, the published one, and the earlier ones that are in use. Returns whether the next may be named.
    pub fn supply(
        &mut self,
        revisions: Revisions<'_>,
        status: &mut PodPolicyStatus,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let has_bundles = self.supply_part(
            Part::Bundle,
            revisions,
            &mut status.namespaces_without_bundle,
            faults,
        );
        self.supply_part(
            Part::Variables,
            revisions,
            &mut status.namespaces_without_variables,
            faults,
        ) && has_bundles
    }

    /// What the pods need that other policies select too, by the id of its ConfigMap.
    fn shared_companions(
        &self,
        part: Part,
        revisions: [Option<&Rc<Revision>>; 2],
    ) -> BTreeMap<Id, Rc<Companion>> {
        let mut all = BTreeMap::new();
        for revision in revisions
            .into_iter()
            .flatten()
            .filter(|it| it.policy.is_enforced() && !part.of(it).is_empty())
        {
            let mut last = None;
            for (id, shape, _) in self.population.shapes() {
                let beside = shape.circumstances().beside;
                let key = (&id.namespace, Vec::from_iter(beside.iter().map(Rc::as_ptr)));
                if last.as_ref() == Some(&key)
                    || beside
                        .iter()
                        .all(|it| it.policy.name == revision.policy.name)
                    || !(self.population).is_selected(
                        &revision.policy,
                        id,
                        shape,
                        &self.store.system_namespace,
                    )
                {
                    continue;
                }
                last = Some(key);
                let [bundle, variables] = revision.companions(&beside);
                for companion in if matches!(part, Part::Bundle) {
                    bundle
                } else {
                    variables
                } {
                    all.insert(
                        Id::config_map(&id.namespace, &companion.shared_name),
                        companion,
                    );
                }
            }
        }
        all
    }

    fn supply_part(
        &mut self,
        part: Part,
        revisions @ Revisions {
            next, published, ..
        }: Revisions<'_>,
        listed: &mut Vec<String>,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let enforced = revisions.all().filter(|it| it.policy.is_enforced());
        let mut companions: Vec<&Rc<Companion>> = enforced.flat_map(|it| part.of(it)).collect();
        let mut seen = BTreeSet::new();
        companions.retain(|it| seen.insert(&it.shared_name));
        let selecting: Vec<&PodPolicy> = [next, published]
            .into_iter()
            .flatten()
            .map(|it| &it.policy)
            .collect();
        let (mut supply, system) = (Supply::default(), &self.store.system_namespace);
        for companion in companions {
            let selected = self.population.namespaces.iter().filter(|(name, labels)| {
                selecting
                    .iter()
                    .any(|it| it.is_enforced() && it.selects_namespace(name, labels, system))
            });
            let kept = (companion.kind == "Secret").then_some(system);
            for namespace in kept.into_iter().chain(selected.map(|(name, _)| name)) {
                supply.add(namespace, companion, self.logins, self.store, self.outbox);
                self.wanted
                    .insert(Id::config_map(namespace, &companion.shared_name));
            }
        }
        for (id, companion) in self.shared_companions(part, [next, published]) {
            if !seen.contains(&companion.shared_name) {
                supply.add(
                    &id.namespace,
                    &companion,
                    self.logins,
                    self.store,
                    self.outbox,
                );
                self.wanted.insert(id);
            }
        }
        // Going on would take what works from the new pods of a namespace that refuses only the next revision's.
        let present = published
            .filter(|_| next.is_some())
            .map(|it| part.of(it))
            .unwrap_or_default();
        let has_present = |namespace: &str| {
            !present.is_empty()
                && present
                    .iter()
                    .all(|it| bundles::exists(self.store, namespace, it))
        };
        let (holding, lacking): (Vec<_>, Vec<_>) = supply
            .refused
            .into_iter()
            .partition(|(it, _)| has_present(it));
        faults.extend(
            holding
                .iter()
                .map(|(namespace, why)| part.held_back(namespace, why)),
        );
        faults.extend(
            lacking
                .iter()
                .map(|(namespace, why)| part.lacking(namespace, why)),
        );
        // A new leader has met no refusal yet.
        listed.retain(|namespace| supply.missing.contains(namespace) && !has_present(namespace));
        listed.extend(lacking.into_iter().map(|(namespace, _)| namespace));
        *listed = BTreeSet::from_iter(listed.drain(..)).into_iter().collect();
        supply.missing.is_empty() && holding.is_empty()
    }
}
