//! A pod that exists can change in two ways: a container gets another image, or an ephemeral container is added.

use super::combination::Combination;
use super::fit::{FittedPod, Surroundings};
use super::record::{POLICY, Record};
use super::revision::Revision;
use crate::object::{Object, TEMPLATE_CONTAINER_LISTS, name_of};
use crate::yaml::Node;
use std::rc::Rc;

const OPT_OUTS: [&str; 3] = ["fitout.dev/proxy", "fitout.dev/trust", CLIENTS];
const CLIENTS: &str = "fitout.dev/trust-clients";

impl Revision {
    /// Gives these containers the images that a new pod would get, and brings the record up to date.
    pub fn fit_images(
        &self,
        given: &Object,
        containers: &[&str],
        beside: &[Rc<Self>],
        surroundings: Surroundings<'_>,
    ) -> (Object, FittedPod) {
        let (_, mut fitted) = self.fit(given, beside, surroundings);
        fitted.companions.clear();
        let (mut pod, mut record) = (given.clone(), Record::of(given).unwrap_or_default());
        let is_new = given.annotation(POLICY).is_none();
        if is_new {
            record.shares.extend(
                fitted
                    .record
                    .shares
                    .keys()
                    .map(|it| (it.clone(), Default::default())),
            );
        }
        let decisions = fitted
            .images
            .iter()
            .filter(|it| containers.contains(&it.container.as_str()));
        for (image, name) in decisions.map(|it| (it, &it.container)) {
            set_image(&mut pod, name, &image.to);
            record.images.remove(name);
            record
                .images
                .extend((fitted.record.images.get(name)).map(|it| (name.clone(), it.clone())));
            for (policy, share) in &mut record.shares {
                let rule = fitted
                    .record
                    .shares
                    .get(policy)
                    .and_then(|it| it.images.get(name));
                share.images.remove(name);
                share
                    .images
                    .extend(rule.map(|it| (name.clone(), it.clone())));
            }
        }
        record.partial |=
            fitted.shortfall.is_some() || is_new && !record.differences(&fitted.record).is_empty();
        match is_new {
            true if record.images.is_empty() => {}
            true => record.write(&mut pod, &Combination::new(self, beside).names()),
            false => record.rewrite(&mut pod),
        }
        (pod, fitted)
    }

    /// Gives the containers as they are to be added to the pod, which cannot gain a volume.
    pub fn fit_ephemeral(
        &self,
        pod: &Object,
        added: &[Node],
        beside: &[Rc<Self>],
        surroundings: Surroundings<'_>,
    ) -> (Vec<Node>, FittedPod) {
        let (mut alone, combination) = (pod.clone(), Combination::new(self, beside));
        alone.root.set(
            "spec",
            Node::map([("containers", Node::list(added.iter().cloned()))]),
        );
        let bundle = combination.bundle().map(|it| it.name());
        if let Some(annotations) = alone.root.ensure(&["metadata", "annotations"]) {
            annotations.retain_entries(|entry| OPT_OUTS.contains(&entry.key.as_str()));
            match Record::of(pod).and_then(|record| record.bundle) {
                None => annotations.set("fitout.dev/trust", Node::string("false")),
                // The bundle of an earlier revision may lack the files for Java and wget.
                Some(name) if bundle.is_some_and(|it| it != name) => {
                    annotations.set(CLIENTS, Node::string("openssl,curl,node"))
                }
                Some(_) => {}
            }
        }
        let surroundings = Surroundings {
            lacks_bundle: false,
            only_bundle: None,
            keeps_images: false,
            ..surroundings
        };
        let (alone, mut fitted) = self.fit(&alone, beside, surroundings);
        fitted
            .companions
            .retain(|it| Some(it.shared_name.as_str()) != bundle);
        (
            alone.root.items_at(&["spec", "containers"]).to_vec(),
            fitted,
        )
    }
}

fn set_image(pod: &mut Object, name: &str, image: &str) -> Option<()> {
    let spec = pod.root.get_mut("spec")?;
    for list in TEMPLATE_CONTAINER_LISTS {
        let containers = spec.get_mut(list).map(Node::items_mut).unwrap_or_default();
        (containers.iter_mut().filter(|it| name_of(it) == name))
            .for_each(|it| it.set("image", Node::string(image)));
    }
    Some(())
}
