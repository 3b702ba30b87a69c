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
    union: Option<Rc<Union>>,
}

impl<'a> Combination<'a> {
    /// `own` takes the place of any revision of its policy in `beside`.
    pub fn new(own: &'a Revision, beside: &'a [Rc<Revision>]) -> Self {
        let mut members = vec![own];
        for other in beside.iter().filter(|it| it.policy.name != own.policy.name) {
            let position = members.partition_point(|it| it.policy.name < other.policy.name);
            members.insert(position, other);
        }
        let mut is_first = true;
        members.retain(|it| std::mem::take(&mut is_first) || it.combines);
        let union = match members.as_slice() {
            [first, _, ..] => Some(union_of(first, &members)),
            _ => None,
        };
        Self { members, union }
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

    pub fn bundles(&self) -> impl Iterator<Item = &'a PodBundle> {
        self.members.iter().filter_map(|it| it.bundle.as_ref())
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

    pub fn check_size(&self) -> Option<Diagnostic> {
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

/// The first member keeps it, as making a bundle takes far longer than fitting a pod.
fn union_of(first: &Revision, members: &[&Revision]) -> Rc<Union> {
    let key: String = members.iter().map(|it| it.id.as_str()).collect();
    let mut known = first.unions.borrow_mut();
    if let Some(union) = known.iter().find(|it| it.key == key) {
        return union.clone();
    }
    let bundles = Vec::from_iter(members.iter().filter_map(|it| it.bundle.as_ref()));
    let bundle = (bundles.len() > 1)
        .then(|| PodBundle::union(&bundles))
        .flatten();
    let proxied = members
        .iter()
        .find(|it| it.proxy.is_some())
        .unwrap_or(&first);
    let sources = proxied
        .fitter
        .sources(bundle.as_ref().or(bundles.first().copied()));
    let union = Rc::new(Union {
        key,
        bundle,
        sources,
    });
    if known.len() >= MOST_UNIONS {
        known.remove(0);
    }
    known.push(union.clone());
    union
}
