//! The built-in capability lists, as data.

use crate::model::Preset;

pub(super) struct PresetData {
    /// Each set holds the one before it and the names given. The last is the default.
    pub baselines: &'static [(&'static str, &'static [&'static str])],
    /// KnownCapability, but in no baseline.
    pub opt_in: &'static [&'static str],
    /// Names that exist only while one of these feature gates is on.
    pub gated: &'static [(&'static str, &'static [&'static str])],
    pub requires: &'static [(&'static str, &'static str)],
    /// The names that may be listed as enabled or disabled. Empty allows all.
    pub switchable: &'static [&'static str],
    /// Whether a ClusterVersion in the context speaks of these capabilities.
    pub follows_cluster_version: bool,
}

const OPENSHIFT: PresetData = PresetData {
    baselines: &[
        ("None", &[]),
        (
            "v4.11",
            &[
                "baremetal",
                "MachineAPI",
                "marketplace",
                "openshift-samples",
            ],
        ),
        ("v4.12", &["Console", "CSISnapshot", "Insights", "Storage"]),
        ("v4.13", &["NodeTuning"]),
        ("v4.14", &["Build", "DeploymentConfig", "ImageRegistry"]),
        ("v4.15", &["CloudCredential", "OperatorLifecycleManager"]),
        ("v4.16", &["CloudControllerManager", "Ingress"]),
        ("v4.17", &[]),
        ("v4.18", &["OperatorLifecycleManagerV1"]),
        ("vCurrent", &["ClusterAPI", "CompatibilityRequirements"]),
    ],
    opt_in: &[],
    gated: &[
        ("ClusterAPI", &["ClusterAPIMachineManagement"]),
        (
            "CompatibilityRequirements",
            &[
                "ClusterAPIMachineManagement",
                "CRDCompatibilityRequirementOperator",
            ],
        ),
    ],
    requires: &[
        ("marketplace", "OperatorLifecycleManager"),
        ("ClusterAPI", "CompatibilityRequirements"),
    ],
    switchable: &[],
    follows_cluster_version: true,
};

#[rustfmt::skip]
const HYPERSHIFT: PresetData = PresetData {
    baselines: &[("vCurrent", &[
        "Build", "CSISnapshot", "CloudControllerManager", "CloudCredential", "Console", "DeploymentConfig", "ImageRegistry",
        "Ingress", "Insights", "MachineAPI", "NodeTuning", "OperatorLifecycleManager", "OperatorLifecycleManagerV1",
        "Storage", "marketplace", "openshift-samples",
    ])],
    opt_in: &["baremetal"],
    gated: &[],
    requires: &[("Console", "Ingress")],
    switchable: &["ImageRegistry", "openshift-samples", "Insights", "baremetal", "Console", "NodeTuning", "Ingress"],
    // A ClusterVersion at hand is the management cluster's, not the hosted one's.
    follows_cluster_version: false,
};

pub(super) fn data(preset: Preset) -> &'static PresetData {
    match preset {
        Preset::OpenShift => &OPENSHIFT,
        Preset::HyperShift => &HYPERSHIFT,
    }
}
