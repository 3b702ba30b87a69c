//! What a bundle gets beside the certificates of its sources: the public roots, and the cluster's own CA.

use super::certificates::{Additions, Assessment, SourceReader, public_roots};
use super::inputs::BundleInputs;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Id, Lookup, Object};

/// Kubernetes keeps the API server's CA under this name in every namespace.
pub(crate) const CLUSTER_CA: &str = "kube-root-ca.crt";

impl BundleInputs<'_> {
    pub(super) fn additions(
        &self,
        assessment: &Assessment,
        needs_cluster_ca: bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Additions {
        let is_private_only = self.options.private_only || self.private_only;
        let mut roots = match self.stored_roots {
            Some(stored) => public_roots::decode(stored),
            None if is_private_only || public_roots::has_public_set(&assessment.certificates) => {
                Vec::new()
            }
            None => public_roots::mozilla()
                .map(|it| it.to_vec())
                .unwrap_or_else(|| {
                    let message = "this host has not loaded the public roots";
                    faults.push(
                        Diagnostic::error(Code::CaNoPublicRoots, message)
                            .help("this is a bug in Fitout"),
                    );
                    Vec::new()
                }),
        };
        roots.retain(|it| !assessment.rejected.contains(&it.sha256));
        if needs_cluster_ca {
            self.context.get(&self.cluster_ca_id()).or_report(faults);
        }
        let config_map = needs_cluster_ca.then(|| self.cluster_ca()).flatten();
        let content =
            config_map.map(|it| SourceReader::default().read_key(it, CLUSTER_CA, "ca.crt", true));
        let blocks = content.iter().flat_map(|content| content.entries.iter());
        Additions {
            public_roots: roots,
            cluster_ca: blocks
                .filter_map(|it| it.certificate.clone().ok())
                .collect(),
        }
    }

    fn cluster_ca_id(&self) -> Id {
        Id::config_map(self.system_namespace, CLUSTER_CA)
    }

    /// A controller reads it in the system namespace, where no tenant can change it.
    pub(crate) fn cluster_ca(&self) -> Option<&Object> {
        match self.context.get(&self.cluster_ca_id()) {
            Lookup::Found(found) => Some(found),
            _ if self.context.is_fetched => None,
            _ => (self.context.of_kind("", "ConfigMap"))
                .find_map(|(id, it)| (id.name == CLUSTER_CA).then_some(it)),
        }
    }
}
