//! Finds the objects that lead to pods which Fitout cannot edit, as another controller makes them.

use crate::model::ImageDecision;
use crate::object::Object;

/// Their kinds name images in order to track, mirror or restrict them.
const GROUPS_WITHOUT_PODS: [&str; 7] = [
    "fitout.dev",
    "config.openshift.io",
    "image.openshift.io",
    "mirror.openshift.io",
    "image.toolkit.fluxcd.io",
    "source.toolkit.fluxcd.io",
    "kyverno.io",
];

/// The positions of the objects that only describe a pod template, and of the custom resources that name an image.
/// `may_name_images` has the ids of the objects with a suspect or a prefix.
pub(super) fn find_indirect_workloads(
    objects: &[Object],
    images: &[ImageDecision],
    may_name_images: &[&str],
) -> Vec<usize> {
    let names_image = |id: String| {
        images.iter().any(|image| image.object == id) || may_name_images.contains(&id.as_str())
    };
    let leads_to_pods = |object: &Object| {
        object.pod_template_keys().is_none()
            && (!object.apparent_pod_templates().is_empty()
                || may_have_operator(object.group()) && names_image(object.id().to_string()))
    };
    objects
        .iter()
        .enumerate()
        .filter(|(_, object)| leads_to_pods(object))
        .map(|(position, _)| position)
        .collect()
}

fn may_have_operator(group: &str) -> bool {
    group.contains('.') && !group.ends_with(".k8s.io") && !GROUPS_WITHOUT_PODS.contains(&group)
}
