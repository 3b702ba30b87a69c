//! What an Operand's pods run, and what is on its way to them.

use super::desired::Desired;
use super::managed::ManagedObject;
use crate::model::{BundleStatus, ImageStatus, OperandStatus};
use std::collections::{BTreeMap, VecDeque};

impl Desired {
    /// Says in `status` what has been applied. Where old pods still run, it goes on describing those.
    pub fn describe(&self, status: &mut OperandStatus) {
        let OperandStatus {
            version,
            mut images,
            lapsed_overrides,
            bundle,
            ..
        } = self.summary.clone();
        let objects: BTreeMap<String, &ManagedObject> =
            self.objects.iter().map(|it| (it.entry().id, it)).collect();
        let mut before = ByPlace::new(&status.images);
        for image in &mut images {
            let (object, running) = (objects.get(image.object.as_str()), before.take(image));
            let other = object.and_then(|it| it.other_live_image(&image.container, &image.image));
            if let (Some((live, why)), None) = (other, &image.variable) {
                image.reason = format!(
                    "{why}; the plan has `{}`, from {}",
                    image.image, image.reason
                );
                (image.image, image.rule) = (live.to_owned(), "live".to_owned());
            } else if let Some(running) = running.filter(|it| it.image != image.image)
                && object.is_some_and(|it| it.has_old_pods() || it.is_held)
            {
                *image = ImageStatus {
                    next: Some(image.image.clone()),
                    ..running.clone()
                };
            }
        }
        let runs = |it: &&ManagedObject| {
            (it.hook.is_none() || it.is_rolling_workload()) && (!it.is_held || it.exists())
        };
        images.retain(|image| objects.get(&image.object).is_none_or(runs));
        let is_held = self.objects.iter().any(|it| it.is_held);
        if !is_held {
            status.version = version;
        }
        status.images = images;
        status.lapsed_overrides = lapsed_overrides;
        let is_rolling = is_held || self.objects.iter().any(ManagedObject::has_old_pods);
        if status.bundle.is_some() && is_rolling && !is_same(&status.bundle, &bundle) {
            status.next_bundle = bundle;
        } else {
            (status.bundle, status.next_bundle) = (bundle, None);
        }
    }
}

/// Says in `status` what is on its way from a plan that it waits for.
pub(super) fn describe_next(status: &mut OperandStatus, next: &OperandStatus) {
    let mut coming = ByPlace::new(&next.images);
    for image in &mut status.images {
        let other = coming.take(image).filter(|it| it.image != image.image);
        image.next = other.map(|it| it.image.clone());
    }
    status.next_bundle = match is_same(&status.bundle, &next.bundle) {
        true => None,
        false => next.bundle.clone(),
    };
}

fn is_same(a: &Option<BundleStatus>, b: &Option<BundleStatus>) -> bool {
    a.as_ref().map(|it| &it.sha256) == b.as_ref().map(|it| &it.sha256)
}

/// A container's arguments may hold several images, which keep their order.
struct ByPlace<'a>(BTreeMap<Place, VecDeque<&'a ImageStatus>>);

type Place = (String, String, Option<String>);

impl<'a> ByPlace<'a> {
    fn new(images: &'a [ImageStatus]) -> Self {
        let mut places = BTreeMap::<_, VecDeque<_>>::new();
        for image in images {
            places
                .entry(Self::place(image))
                .or_default()
                .push_back(image);
        }
        Self(places)
    }

    fn place(it: &ImageStatus) -> Place {
        (it.object.clone(), it.container.clone(), it.variable.clone())
    }

    fn take(&mut self, image: &ImageStatus) -> Option<&'a ImageStatus> {
        self.0.get_mut(&Self::place(image))?.pop_front()
    }
}
