//! Fixes as a cluster's statuses, events and console word them: with keys of the Blueprint, Operand or configuration.

use super::Fix;

impl Fix {
    pub(in crate::diagnostic) fn in_cluster(&self) -> Option<String> {
        let text: &str = match self {
            Self::DidYouMean(_) | Self::MatchPodImage { .. } => &self.on_command_line(),
            Self::Advice(advice) => advice,
            Self::Flag { advice, .. } => advice.as_deref()?,
            // These are for plain manifests, which no cluster is given.
            Self::DeclareImage { .. } | Self::SetRegistryByHand { .. } => return None,
            // Only the command line makes lists.
            Self::CompleteList { .. } => return None,
            Self::ListExtraImage { .. } => {
                "list each image that is pulled under the configuration's `image-extra`; if none is, list the field in the Blueprint's `imageIgnore`"
            }
            Self::NameImage { .. } => {
                "set the image in the resource, or list it under the configuration's `image-extra`; if it runs none, list the resource's `spec` in the Blueprint's `imageIgnore`"
            }
            Self::MoveChart { .. } => {
                "take the chart from an `oci://` address; if that server is inside, list the field in the Blueprint's `imageIgnore`"
            }
            Self::RedirectOnNodes => {
                "create a mirror set for it, or name the mirror in containerd's `hosts.toml`"
            }
            Self::SetVersion => "give the Blueprint a `version` or a `versionFrom`",
            Self::GivePackage => {
                "install the package, or give the Blueprint a `version` to fall back on"
            }
            Self::AwaitUpgrade => "wait for its upgrade to end",
            Self::SetPlatform { .. } => "set the Operand's `platform`",
            Self::RenameObject => "put `${fitout.name}` in its name",
            Self::CreateObject => "create it",
            Self::AddToCatalogue => "add it to the Blueprint's `images`",
            Self::BindContainer | Self::AllowUnusedOverride | Self::RemoveOverride => {
                "correct or remove it, or bind a container to it with the Blueprint's `containers`"
            }
            Self::AddDigestField => {
                "add a `digest` field if the software reads one, or list the field in the Blueprint's `imageIgnore`"
            }
            Self::IgnoreImage { .. } => {
                "change it in the manifest, or list it in the Blueprint's `imageIgnore`"
            }
            Self::AddMirror => {
                "create a mirror set for it, mirror it with `image-mirrors`, or list its registry in `policy.allowedRegistries`"
            }
            Self::NamePullSecret => {
                "name the mirror in `image-mirrors`; for pods that another controller makes, name the Secret in its own settings"
            }
            Self::UseAllowedNamespace { .. } => {
                "use a namespace that the Blueprint's `allowedNamespaces` matches"
            }
            Self::ChooseHomeNamespace { .. }
            | Self::ConfirmHomeNamespace { .. }
            | Self::MoveNamespace { .. }
            | Self::MoveAccount { .. }
            | Self::MoveMentions { .. }
            | Self::ReissueCertificate { .. } => {
                "list the namespaces that move in the Blueprint's `homeNamespaces`, or write `${fitout.namespace}` in the manifest"
            }
            Self::CreateCaSource => "create it, or mark it `optional: true`",
            Self::AllowExpiredCa | Self::AllowExpiredPublicRoots => {
                "replace it in its source, or remove it if none of your servers depends on it"
            }
            Self::GiveClusterCa => {
                "check that the system namespace has the ConfigMap `kube-root-ca.crt`, which Kubernetes creates"
            }
            Self::GiveAccount => {
                "create the account, or list the pod's `imagePullSecrets` in its manifest"
            }
            Self::RenameBundle => "rename it, or give the Operand another name",
            Self::GiveClusterProxy => {
                "set `httpProxy` and `httpsProxy` under `proxy` in the configuration"
            }
            Self::SetProxy | Self::AllowUnusedProxy | Self::SetProxyInResource => {
                "set `proxy` in the configuration; for pods that another controller makes, use its own settings or a PodPolicy"
            }
        };
        Some(text.into())
    }
}
