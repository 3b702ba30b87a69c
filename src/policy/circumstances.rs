//! What decides a pod's fitting, beside its spec and the revision in question.

use super::revision::Revision;
use crate::fit::{AllowedSecrets, Surroundings};
use crate::proxy::Services;
use std::rc::Rc;

#[derive(Clone, Default)]
pub(crate) struct Circumstances {
    /// What each policy that selects it gives a new pod.
    pub beside: Vec<Rc<Revision>>,
    pub allowed_secrets: Option<Rc<AllowedSecrets>>,
    pub keeps_images: bool,
}

impl Circumstances {
    pub fn surroundings<'a>(&'a self, services: &'a Services) -> Surroundings<'a> {
        Surroundings {
            allowed_secrets: self.allowed_secrets.as_deref(),
            keeps_images: self.keeps_images,
            ..Surroundings::with(services)
        }
    }

    /// Whether it is one of those that a new pod gets.
    pub fn gives(&self, revision: &Revision) -> bool {
        self.beside.iter().any(|it| it.id == revision.id)
    }

    pub(super) fn is_same_for(&self, policy: &str, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| {
            let others = it.beside.iter().filter(|it| it.policy.name != policy);
            others.map(|it| &it.id)
        });
        own.eq(others)
            && self.allowed_secrets == other.allowed_secrets
            && self.keeps_images == other.keeps_images
    }
}
