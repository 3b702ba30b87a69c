//! The revisions of all the policies that select one pod.
//!
//! Each policy paces its own changes. So a pod's record says what each gave it, and a policy compares only its share.

use super::revision::{Revision, Union};
use crate::diagnostic::{Code, Diagnostic};
use crate::fit::PodFitter;
use crate::object::Companion;
use crate::trust::PodBundle;
use std::rc::Rc;

/// For one revision. Each may take a megabyte.
const MOST_UNIONS: usize = 16;

pub(super) struct Combination<'a> {
    /// In the order of their policies' names.
    pub members: Vec<&'a Revision>,
    /// The policy whose bundle stands in for that of all.
    pub only_bundle: Option<&'a str>,
    union: Option<Rc<Union>>,
}

impl<'a> Combination<'a> {
    /// `own` takes the place of any revision of its policy in `beside`.
    pub fn new(own: &'a Revision, beside: &'a [Rc<Revision>]) -> Self {
        Self::with_only(own, beside, None)
    }

    pub fn with_only(
        own: &'a Revision,
        beside: &'a [Rc<Revision>],
        only_bundle: Option<&'a str>,
    ) -> Self {
        let mut members = vec![own];
        for other in beside.iter().filter(|it| it.policy.name != own.policy.name) {
            let position = members.partition_point(|it| it.policy.name < other.policy.name);
            members.insert(position, other);
        }
        let mut is_first = true;
        members.retain(|it| std::mem::take(&mut is_first) || it.combines);
        let mut it = Self {
            only_bundle: only_bundle
                .filter(|_| members.iter().filter(|it| it.bundle.is_some()).count() > 1),
            members,
            union: None,
        };
        it.union = (it.members.len() > 1).then(|| it.unite());
        it
    }

    /// A member keeps it, as making a bundle takes far longer than fitting a pod.
    fn unite(&self) -> Rc<Union> {
        let key: String = (self.members.iter().map(|it| it.id.as_str()))
            .chain(self.only_bundle)
            .collect();
        let known = |it: &&Revision| it.unions.borrow().iter().find(|it| it.key == key).cloned();
        if let Some(union) = self.members.iter().find_map(known) {
            return union;
        }
        let bundles = Vec::from_iter(self.bundles());
        let bundle = (bundles.len() > 1)
            .then(|| PodBundle::union(&bundles))
            .flatten();
        let proxied = self
            .members
            .iter()
            .find(|it| it.proxy.is_some())
            .or(self.members.first());
        let mounted = bundle.as_ref().or(bundles.first().copied());
        let sources = proxied
            .map(|it| it.fitter.sources(mounted))
            .unwrap_or_default();
        let union = Rc::new(Union {
            key,
            bundle,
            sources,
        });
        if let Some(keeper) = self
            .members
            .iter()
            .min_by_key(|it| it.unions.borrow().len())
        {
            let mut kept = keeper.unions.borrow_mut();
            kept.insert(0, union.clone());
            kept.truncate(MOST_UNIONS);
        }
        union
    }

    /// Of each policy and its revision.
    pub fn names(&self) -> Vec<[&str; 2]> {
        Vec::from_iter(
            self.members
                .iter()
                .map(|it| [it.policy.name.as_str(), &it.id]),
        )
    }

    pub fn bundle(&self) -> Option<&PodBundle> {
        let united = self.union.as_ref().and_then(|it| it.bundle.as_ref());
        united.or_else(|| self.bundles().next())
    }

    fn bundles(&self) -> impl Iterator<Item = &'a PodBundle> {
        let givers = (self.members.iter())
            .filter(|it| self.only_bundle.is_none_or(|only| only == it.policy.name));
        givers.filter_map(|it| it.bundle.as_ref())
    }

    pub fn sources(&self) -> &[Rc<Companion>] {
        match (&self.union, self.members.first()) {
            (Some(union), _) => &union.sources,
            (None, alone) => alone.map_or(&[], |it| &it.sources),
        }
    }

    pub fn fitter(&self) -> PodFitter<'_> {
        let named = self
            .members
            .iter()
            .map(|it| (it.policy.name.as_str(), &it.fitter));
        PodFitter {
            policies: named.collect(),
            bundle: self.bundle(),
            sources: self.sources(),
        }
    }

    pub fn check_bundles(&self) -> Option<Diagnostic> {
        if let Some(only) = self.only_bundle {
            let message = format!(
                "the pod gets only the CA bundle of `{only}`, as no other can be created in its namespace"
            );
            return Some(
                Diagnostic::warning(Code::CaNotMounted, message)
                    .help("the PodPolicy's status says why"),
            );
        }
        self.union.as_ref().filter(|it| it.bundle.is_none())?;
        let givers = self.members.iter().filter(|it| it.bundle.is_some());
        let names = Vec::from_iter(givers.map(|it| format!("`{}`", it.policy.name)));
        let [first, _, ..] = names.as_slice() else {
            return None;
        };
        let message = format!(
            "the CA bundles of {} are too large for one ConfigMap together, and that of {first} applies",
            names.join(" and ")
        );
        Some(
            Diagnostic::warning(Code::PolicyOverlap, message)
                .help("give only the CAs that these workloads need"),
        )
    }
}

impl Revision {
    /// What a namespace needs for the pods that these select too: the bundle, and the rest.
    pub fn companions(&self, beside: &[Rc<Self>]) -> [Vec<Rc<Companion>>; 2] {
        let combination = Combination::new(self, beside);
        let bundle = combination.bundle().map(|it| it.config_map.clone());
        [Vec::from_iter(bundle), combination.sources().to_vec()]
    }
}
