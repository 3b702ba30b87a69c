//! A PodPolicy: which pods are fitted as they are admitted, and from what.

use super::envelope::{read_spec, require};
use super::selector::{LabelSelector, Labels};
use super::trust::TrustSource;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Object, check_name};
use crate::yaml::Located;
use serde::{Deserialize, Serialize};

pub(crate) const POD_POLICY: &str = "PodPolicy";
/// The API server gives every namespace this label.
pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
/// Namespaces that start with one of these are selected only by name.
pub(crate) const PLATFORM_PREFIXES: [&str; 2] = ["kube-", "openshift-"];
/// The name is a label's value on the policy's revisions.
const LONGEST_NAME: usize = 63;

/// Fits pods that others own, as they are admitted.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["mode", "namespaceSelector"])))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PodPolicySpec {
    /// Enforce fits new pods. Audit reports what would change, and changes nothing.
    pub mode: PolicyMode,
    /// The namespaces whose pods are fitted. {} selects all but the system namespace, kube-* and openshift-*.
    pub namespace_selector: LabelSelector,
    /// The pods that are fitted. Default: all.
    pub pod_selector: LabelSelector,
    /// The configuration, in the system namespace. Default: NAME-config.
    pub config_map: Option<String>,
    pub trust: PolicyTrust,
    /// Restart the workloads whose pods are out of date, a few at a time.
    pub restart: bool,
    /// What the API server does when no replica answers: admit the pod unfitted (Ignore, the default), or refuse it.
    pub failure_policy: FailurePolicy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum PolicyMode {
    #[default]
    Audit,
    Enforce,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum FailurePolicy {
    #[default]
    Ignore,
    Fail,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PolicyTrust {
    /// Their ConfigMaps and Secrets are in the system namespace.
    pub sources: Vec<TrustSource>,
    /// The clients whose variables are set: openssl, go, python, node, curl, wget, git, aws, grpc, java. Default: all.
    pub clients: Vec<String>,
    /// The containers that get the bundle. Default: all.
    pub containers: Vec<String>,
    /// Leave expired certificates out of the bundle.
    pub drop_expired: bool,
    /// Do not add Mozilla's public roots to the bundle.
    pub private_only: bool,
    /// Also keep the bundle in a ConfigMap of this name in each selected namespace, under the key ca-bundle.crt.
    pub publish_as: Option<String>,
}

impl PolicyTrust {
    fn check_published_name(&self) -> Option<Diagnostic> {
        let name = self.publish_as.as_deref()?;
        let fault = Diagnostic::error(Code::FieldInvalid, "`publishAs` needs a bundle to publish");
        let lacks_sources = self
            .sources
            .is_empty()
            .then(|| fault.help("add `trust.sources`"));
        check_name(name).or(lacks_sources)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PodPolicy {
    pub name: String,
    pub spec: PodPolicySpec,
    pub located: Located,
}

impl PodPolicy {
    pub fn read(object: &Object, faults: &mut Vec<Diagnostic>) -> Self {
        let (spec, located): (PodPolicySpec, _) = read_spec(object, faults);
        require(
            &located,
            "mode",
            "write `mode: Audit` to see what would change, or `mode: Enforce`",
            faults,
        );
        require(
            &located,
            "namespaceSelector",
            "select by labels, or write `{}` for every namespace",
            faults,
        );
        spec.namespace_selector
            .check(&located.key("namespaceSelector"), faults);
        spec.pod_selector.check(&located.key("podSelector"), faults);
        let name = object.name();
        let too_long = (name.len() > LONGEST_NAME).then(|| {
            Diagnostic::error(
                Code::NameInvalid,
                format!("a PodPolicy's name has at most {LONGEST_NAME} characters"),
            )
            .help("choose a shorter one")
        });
        faults.extend(
            check_name(name)
                .or(too_long)
                .map(|fault| fault.at(&object.located().key("metadata"))),
        );
        faults.extend(
            spec.config_map
                .as_deref()
                .and_then(check_name)
                .map(|it| it.at(&located.key("configMap"))),
        );
        let at = located.keys(&["trust", "publishAs"]);
        faults.extend(spec.trust.check_published_name().map(|it| it.at(&at)));
        Self {
            name: name.into(),
            spec,
            located,
        }
    }

    pub fn config_map(&self) -> String {
        self.spec
            .config_map
            .clone()
            .unwrap_or_else(|| format!("{}-config", self.name))
    }

    pub fn is_enforced(&self) -> bool {
        self.spec.mode == PolicyMode::Enforce
    }

    pub fn selects_namespace(&self, name: &str, labels: &Labels, system_namespace: &str) -> bool {
        let selector = &self.spec.namespace_selector;
        let is_platform = PLATFORM_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix));
        name != system_namespace
            && (!is_platform || selector.values_of(NAMESPACE_NAME).contains(&name))
            && selector.matches(labels)
    }
}
