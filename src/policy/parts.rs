//! What a revision gives a pod, in the parts that pacing asks proof of.
//!
//! An image's part is the rule that gives it, so a mirror is proven by any image that is pulled from it.

use super::fit::{FittedPod, Surroundings};
use super::record::{Record, image_key};
use super::revision::Revision;
use crate::model::{Cause, ImageDecision, ImageRule, Outcome};
use crate::object::{Object, Reference, digest};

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

fn rule_of(image: &ImageDecision) -> String {
    let (mut rule, mut before) = (String::new(), &image.from);
    for step in image
        .steps
        .iter()
        .filter(|it| matches!(it.outcome, Outcome::Won | Outcome::Applied))
    {
        match step.rule {
            ImageRule::Override | ImageRule::ScopedOverride | ImageRule::Lock => {
                rule.push_str(&step.image)
            }
            ImageRule::Mirror => rule.push_str(&format!(
                " {} {}",
                step.reason,
                mirror_of(before, &step.image)
            )),
            ImageRule::Manifest | ImageRule::Default | ImageRule::Pin => {}
        }
        before = &step.image;
    }
    rule
}

/// The mirrored image, without the path that it has kept.
fn mirror_of(before: &str, mirrored: &str) -> String {
    let whole = |image: &str| {
        image
            .parse::<Reference>()
            .map(|it| it.repository().to_owned())
    };
    let (before, mirrored) = (
        whole(before).unwrap_or_default(),
        whole(mirrored).unwrap_or_default(),
    );
    let kept = before
        .rsplit('/')
        .zip(mirrored.rsplit('/'))
        .take_while(|(a, b)| a == b)
        .count();
    mirrored
        .rsplitn(kept + 1, '/')
        .last()
        .unwrap_or_default()
        .to_owned()
}

/// `causes` are those in which `running` differs.
pub(super) fn parts_of(fitted: &FittedPod, running: &Record, causes: &[Cause]) -> Box<[Part]> {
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
            &rule_of(image),
            &value,
            image.from != image.to,
        );
        Part {
            is_new: part.is_new && *present != image.to,
            ..part
        }
    });
    let record = &fitted.record;
    let variables = format!("{:?}", Vec::from_iter(record.proxy_settings()));
    let settings = [
        (
            Cause::CaBundle,
            record.bundle.clone(),
            record.mounts.clone(),
        ),
        (Cause::Proxy, record.proxy.clone(), Some(variables)),
        (
            Cause::PullSecrets,
            Some(record.pull_secrets.join(" ")),
            None,
        ),
    ];
    let settings = settings.into_iter().map(|(cause, key, value)| {
        let key = key.unwrap_or_default();
        part(cause, &key, &format!("{key} {value:?}"), !key.is_empty())
    });
    images.chain(settings).collect()
}

/// Those of `parts` that a pod would not get from the revision that gives it `before`, or with no revision.
pub(super) fn gains(parts: &[Part], before: Option<&[Part]>) -> Vec<Part> {
    let is_gained = |part: &&Part| match before {
        Some(before) => before.iter().all(|it| it.value != part.value),
        None => part.is_added,
    };
    parts.iter().filter(is_gained).copied().collect()
}

impl Revision {
    /// What a new pod gets from this revision, and would not get from `stable`.
    pub fn gains(
        &self,
        stable: Option<&Self>,
        pod: &Object,
        surroundings: Surroundings<'_>,
    ) -> Vec<Part> {
        let parts = |it: &Self| parts_of(&it.fit(pod, surroundings), &Record::default(), &[]);
        gains(&parts(self), stable.map(parts).as_deref())
    }
}
