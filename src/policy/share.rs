//! What one of the policies that select a pod has given it.

use super::record::{Record, Share, image_key};
use super::revision::Revision;
use crate::model::{Cause, ImageDecision, ImageRule, Outcome};
use crate::object::{Reference, digest};

impl Share {
    /// `has_proxy` says that its proxy is the first.
    pub(super) fn new(
        revision: &Revision,
        has_proxy: bool,
        images: &[ImageDecision],
        record: &Record,
    ) -> Self {
        let rules = images
            .iter()
            .filter(|it| it.from != it.to)
            .filter_map(|image| {
                let rule = rule_of(image, &revision.policy.name);
                (!rule.is_empty()).then(|| (image_key(image), digest(&rule)))
            });
        let proxy = |settings| {
            digest(&format!(
                "{settings} {:?}",
                Vec::from_iter(record.proxy_settings())
            ))
        };
        let own_secrets =
            (record.pull_secrets.iter()).filter(|it| revision.pull_secrets().contains(*it));
        Self {
            images: rules.collect(),
            bundle: (revision.bundle.as_ref())
                .filter(|_| record.bundle.is_some())
                .map(|it| it.fingerprint()),
            proxy: record.proxy.as_ref().filter(|_| has_proxy).map(proxy),
            pull_secrets: own_secrets.cloned().collect(),
        }
    }

    pub(super) fn differs_in(&self, other: &Self, cause: Cause) -> bool {
        match cause {
            Cause::Image => self.images != other.images,
            Cause::CaBundle => self.bundle != other.bundle,
            Cause::Proxy => self.proxy != other.proxy,
            _ => self.pull_secrets != other.pull_secrets,
        }
    }
}

/// The rules of the policy that have chosen the image. Other images that the same rules change have the same text.
pub(super) fn rule_of(image: &ImageDecision, policy: &str) -> String {
    let (mut rule, mut before) = (String::new(), &image.from);
    for step in
        (image.steps.iter()).filter(|it| matches!(it.outcome, Outcome::Won | Outcome::Applied))
    {
        match step.rule {
            _ if step.policy.as_ref().is_some_and(|it| it != policy) => {}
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
