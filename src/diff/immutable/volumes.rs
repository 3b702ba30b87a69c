//! The little that may change in a claim or a volume. A claim is taken to be bound, in a class that can expand it.

use crate::diff::pair::Pair;
use crate::diff::stored::Quantity;
use crate::diff::template::differing_paths;
use crate::yaml::Node;

const CLASS_ANNOTATION: [&str; 3] = [
    "metadata",
    "annotations",
    "volume.beta.kubernetes.io/storage-class",
];

/// The labels whose beta names a volume's node affinity may exchange for the present ones.
const RENAMED_LABELS: [(&str, &str); 3] = [
    (
        "failure-domain.beta.kubernetes.io/",
        "topology.kubernetes.io/",
    ),
    (
        "beta.kubernetes.io/instance-type",
        "node.kubernetes.io/instance-type",
    ),
    ("beta.kubernetes.io/", "kubernetes.io/"),
];

pub(super) fn of_claim(claim: &Pair) -> Option<String> {
    let [old_annotation, new_annotation] =
        [&claim.old, &claim.new].map(|claim| claim.root.str_at(&CLASS_ANNOTATION));
    let [old_class, new_class] = claim
        .at("spec.storageClassName")
        .map(|class| class?.as_str());
    let is_first_class =
        old_class.is_none() && old_annotation.is_none_or(|class| Some(class) == new_class);
    first_refused(claim, &|path| match path {
        // The class may move from its old annotation to the field.
        _ if path == CLASS_ANNOTATION => {
            is_first_class && new_class.is_some() && new_annotation.is_none()
        }
        ["spec", "storageClassName"] => is_first_class,
        ["spec", "volumeName"] => !claim.replaces_value_at("spec.volumeName"),
        ["spec", "volumeAttributesClassName"] => true,
        ["spec", "resources", "requests", "storage"] => {
            let [old, new] = claim
                .at("spec.resources.requests.storage")
                .map(|size| Some(Quantity::of(size?)?.nanos));
            new.is_none() || old <= new
        }
        _ => path.first() != Some(&"spec"),
    })
}

pub(super) fn of_volume(volume: &Pair) -> Option<String> {
    let [old_affinity, new_affinity] = volume.at("spec.nodeAffinity").map(|affinity| {
        Some(
            affinity
                .filter(|affinity| affinity.is_map())?
                .to_json()
                .to_string(),
        )
    });
    let renamed = old_affinity.map(|text| {
        RENAMED_LABELS
            .iter()
            .fold(text, |text, (beta, now)| text.replace(beta, now))
    });
    first_refused(volume, &|path| match path {
        [
            "spec",
            "capacity" | "accessModes" | "claimRef" | "mountOptions",
            ..,
        ]
        | ["spec", "persistentVolumeReclaimPolicy" | "storageClassName"] => true,
        ["spec", "volumeAttributesClassName"] => {
            volume.new.root.at(path).and_then(Node::as_str).is_some()
        }
        ["spec", "nodeAffinity", ..] => renamed.is_none() || renamed == new_affinity,
        ["spec", "csi", "controllerExpandSecretRef", ..] => {
            !volume.replaces_value_at("spec.csi.controllerExpandSecretRef")
        }
        _ => path.first() != Some(&"spec"),
    })
}

fn first_refused(pair: &Pair, is_allowed: &dyn Fn(&[&str]) -> bool) -> Option<String> {
    let paths = differing_paths(Some(&pair.old.root), Some(&pair.new.root));
    paths
        .iter()
        .find(|path| !is_allowed(path))
        .map(|path| path.join("."))
}
