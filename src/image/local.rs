//! OpenShift's ImageStreams, whose bare names a cluster resolves in its own registry.

use crate::object::{Object, Reference};

const RESOLVE_NAMES: &str = "alpha.image.policy.openshift.io/resolve-names";

struct ImageStream {
    namespace: String,
    name: String,
    /// `lookupPolicy.local`: its name is resolved for every workload of the namespace.
    is_local: bool,
}

pub(super) struct ImageStreams(Vec<ImageStream>);

impl ImageStreams {
    pub fn of<'a>(objects: impl Iterator<Item = &'a Object>) -> Self {
        let streams = objects.filter(|object| object.is("image.openshift.io", "ImageStream"));
        let read = |stream: &Object| ImageStream {
            namespace: stream.namespace().into(),
            name: stream.name().into(),
            is_local: stream
                .root
                .at(&["spec", "lookupPolicy", "local"])
                .and_then(|it| it.as_bool())
                == Some(true),
        };
        Self(streams.map(read).collect())
    }

    /// Whether `image`, in a container of `workload`, names one of them.
    pub fn resolve(&self, image: &Reference, workload: &Object) -> bool {
        self.0.iter().any(|stream| {
            let namespaces = [stream.namespace.as_str(), workload.namespace()];
            stream.name == image.name()
                && (namespaces.contains(&"") || stream.namespace == workload.namespace())
                && (stream.is_local || asks_for_streams(workload))
        })
    }
}

fn asks_for_streams(workload: &Object) -> bool {
    let templates = workload.pod_templates();
    let mut holders = templates
        .iter()
        .filter_map(|path| path.get(&workload.root))
        .chain([&workload.root]);
    holders.any(|holder| holder.str_at(&["metadata", "annotations", RESOLVE_NAMES]) == Some("*"))
}
