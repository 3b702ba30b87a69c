//! What is stored of a revision, so that pods keep getting it after its sources have changed or gone.

use crate::model::{Configuration, Options};
use crate::object::{Context, Id, Lookup, Object, digest};
use crate::proxy::Proxy;
use crate::trust::{CLUSTER_CA, PodBundle};
use crate::yaml::Node;
use serde_json::json;

/// The groups and kinds of OpenShift's objects that a configuration may depend on.
pub(crate) const CLUSTER_INPUTS: [(&str, &str); 4] = [
    ("config.openshift.io", "Proxy"),
    ("config.openshift.io", "ImageDigestMirrorSet"),
    ("config.openshift.io", "ImageTagMirrorSet"),
    ("operator.openshift.io", "ImageContentSourcePolicy"),
];

/// The policy, with its bundle as the only source; then the configuration; then the cluster's settings. The proxy
/// is left out, as it may have a password.
pub(super) fn objects(
    policy: &Object,
    bundle: Option<&PodBundle>,
    cluster_ca: Option<&Object>,
    context: &Context,
    configuration: &Id,
) -> Vec<Object> {
    let mut own = stripped(policy, &["spec"]);
    if let Some(trust) = own.root.ensure(&["spec", "trust"]) {
        trust.set(
            "sources",
            Node::list(
                bundle.map(|bundle| Node::map([("inline", Node::string(bundle.own_pem()))])),
            ),
        );
        trust.remove("dropExpired");
    }
    let mut settings = match context.get(configuration) {
        Lookup::Found(found) => stripped(found, &["data", "binaryData"]),
        _ => Object::generated(Node::from(
            &json!({"apiVersion": "v1", "kind": "ConfigMap"}),
        )),
    };
    for field in ["data", "binaryData"] {
        settings
            .root
            .get_mut(field)
            .into_iter()
            .for_each(|it| it.remove("proxy"));
    }
    let in_system_namespace = |mut object: Object, name: &str| {
        let metadata = json!({"name": name, "namespace": &*configuration.namespace});
        object.root.set("metadata", Node::from(&metadata));
        object
    };
    let cluster_ca = cluster_ca.map(|it| in_system_namespace(stripped(it, &["data"]), CLUSTER_CA));
    let kinds = CLUSTER_INPUTS
        .into_iter()
        .filter(|(_, kind)| *kind != "Proxy");
    let cluster = kinds.flat_map(|(group, kind)| context.of_kind(group, kind));
    [own, in_system_namespace(settings, &configuration.name)]
        .into_iter()
        .chain(cluster_ca)
        .chain(cluster.map(|(_, object)| stripped(object, &["spec", "status"])))
        .collect()
}

/// The object with its name and with `fields`, and nothing that the server keeps of it.
fn stripped(object: &Object, fields: &[&str]) -> Object {
    let mut root = object.root.clone();
    root.retain_entries(|entry| {
        ["apiVersion", "kind"]
            .iter()
            .chain(fields)
            .any(|key| entry.key == *key)
    });
    root.set(
        "metadata",
        Node::map([("name", Node::string(object.name()))]),
    );
    Object::generated(root)
}

pub(super) fn id(
    sources: &[Object],
    configuration: &Configuration,
    options: &Options,
    bundle: Option<&PodBundle>,
    proxy: Option<&Proxy>,
) -> String {
    let Configuration {
        overrides,
        mirrors,
        image_ignore,
        lock,
        pull_secrets,
        policy,
        ..
    } = configuration;
    let settings = overrides
        .iter()
        .chain([mirrors, image_ignore, pull_secrets])
        .chain(lock)
        .map(|it| it.node.to_json());
    let objects = sources
        .iter()
        .filter(|it| it.kind() != "ConfigMap")
        .map(|it| it.root.to_json());
    let mut all = json!([
        objects.collect::<Vec<_>>(),
        settings.collect::<Vec<_>>(),
        [json!(policy.allowed_registries), json!(policy.disconnected)],
        [
            bundle.map(|it| it.name().to_owned()),
            proxy.and_then(Proxy::fingerprint)
        ],
        // Flags are for a what-if, which no running pod has.
        [
            &options.mirror,
            &options.pull_secret,
            &options.ignore_image,
            &options.trust_clients
        ],
        options.lock.as_ref().map(|file| &file.path),
        // It differs from a stored revision that yields to other policies.
        "combines",
    ]);
    all.sort_all_objects();
    digest(&all.to_string()).chars().take(10).collect()
}
