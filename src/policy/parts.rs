//! What a revision gives a pod, in the parts that pacing asks proof of.
//!
//! An image's part is the rule that gives it, so a mirror is proven by any image that is pulled from it.

use super::fit::{FittedPod, Surroundings};
use super::record::{Record, image_key};
use super::revision::Revision;
use super::share::rule_of;
use crate::model::Cause;
use crate::object::{Object, digest};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Part {
    pub cause: Cause,
    /// A hash of the rule or the setting. Pods that are not alike share it.
    key: u64,
    /// A hash of exactly what this pod gets.
    value: u64,
    /// The pod would not have it without a policy.
    pub is_added: bool,
    /// The running pod does not have it.
    pub is_new: bool,
}

impl Part {
    pub fn key(&self) -> String {
        format!("{:016x}", self.key)
    }
}

/// A leader keeps these for every pod, and text would take five times the memory.
fn hash(text: &str) -> u64 {
    u64::from_str_radix(&digest(text), 16).unwrap_or_default()
}

/// `causes` are those in which `running` differs.
pub(super) fn parts_of(
    revision: &Revision,
    fitted: &FittedPod,
    running: &Record,
    causes: &[Cause],
) -> Box<[Part]> {
    let Some(share) = fitted.share_of(&revision.policy.name) else {
        return Box::default();
    };
    let part = |cause: Cause, key: &str, value: &str, is_added| Part {
        cause,
        key: hash(&format!("{} {key}", cause.in_words())),
        value: hash(&format!("{} {value}", cause.in_words())),
        is_added,
        is_new: causes.contains(&cause),
    };
    let images = fitted.images.iter().map(|image| {
        let place = image_key(image);
        let present = running.images.get(&place).map_or(&image.from, |[_, to]| to);
        let value = format!("{place} {}", image.to);
        let part = part(
            Cause::Image,
            &rule_of(image, &revision.policy.name),
            &value,
            share.images.contains_key(&place),
        );
        Part {
            is_new: part.is_new && *present != image.to,
            ..part
        }
    });
    let record = &fitted.record;
    let variables = format!("{:?}", Vec::from_iter(record.proxy_settings()));
    let bundle = revision.bundle.as_ref().filter(|_| share.bundle.is_some());
    let proxy = record.proxy.clone().filter(|_| share.proxy.is_some());
    let pull_secrets = fitted
        .needs_pull_secrets
        .then(|| share.pull_secrets.join(" "));
    let settings = [
        (
            Cause::CaBundle,
            bundle.map(|it| it.name().into()),
            record.mounts.clone(),
        ),
        (Cause::Proxy, proxy, Some(variables)),
        (Cause::PullSecrets, pull_secrets, None),
    ];
    let settings = settings.into_iter().map(|(cause, key, value)| {
        let key: String = key.unwrap_or_default();
        part(cause, &key, &format!("{key} {value:?}"), !key.is_empty())
    });
    images.chain(settings).collect()
}

/// Those of `parts` that a pod would not get from the revision that gives it `before`, or with no revision.
pub(super) fn gains(parts: &[Part], before: Option<&[Part]>) -> Vec<Part> {
    let is_gained = |part: &&Part| match before.filter(|it| !it.is_empty()) {
        Some(before) => before.iter().all(|it| it.value != part.value),
        None => part.is_added,
    };
    parts.iter().filter(is_gained).copied().collect()
}

impl Revision {
    /// That of the part which is its bundle.
    pub fn bundle_key(&self) -> Option<String> {
        let name = self.bundle.as_ref()?.name();
        Some(format!(
            "{:016x}",
            hash(&format!("{} {name}", Cause::CaBundle.in_words()))
        ))
    }

    /// What a new pod gets from this revision, and would not get from `stable`.
    pub fn gains(
        &self,
        stable: Option<&Self>,
        pod: &Object,
        beside: &[Rc<Self>],
        surroundings: Surroundings<'_>,
    ) -> Vec<Part> {
        let parts = |it: &Self| {
            parts_of(
                it,
                &it.fit(pod, beside, surroundings).1,
                &Record::default(),
                &[],
            )
        };
        gains(&parts(self), stable.map(parts).as_deref())
    }
}
