//! Help for someone who reads an Operand's status, and has no command line to give a flag to.

use crate::diagnostic::{Code, Diagnostic};

/// The diagnostic's own help, unless that names a flag.
pub(crate) fn help_in_cluster(diagnostic: &Diagnostic) -> Option<&str> {
    let help = diagnostic.help.as_deref()?;
    if !help.contains("`-") {
        return Some(help);
    }
    Some(match diagnostic.code {
        Code::VersionUnknown => {
            "give the Blueprint a `version`, or a `versionFrom` whose package has exactly one installed ClusterServiceVersion"
        }
        Code::PlatformUnknown => "set the Operand's `platform`",
        Code::ImageNameUnknown => "add it to the Blueprint's `images`",
        Code::ImageOverrideUnused => {
            "correct or remove it, or bind a container to it with the Blueprint's `containers`"
        }
        Code::ImageNotLockable => {
            "add a `digest` field if the software reads one, or list the field in the Blueprint's `imageIgnore`"
        }
        Code::ImageUnwritable => "change it in the manifest, or list it in the Blueprint's `imageIgnore`",
        Code::ImageNotMirrored => {
            "create a mirror set for it, mirror it with `image-mirrors`, or list its registry in `policy.allowedRegistries`"
        }
        Code::PullSecretNotAdded => {
            "name the mirror in `image-mirrors`; for pods that another controller makes, name the Secret in its own settings"
        }
        Code::NamespaceAmbiguous | Code::NamespaceKept | Code::NamespaceMention | Code::NamespaceSubjectAssumed => {
            "list the namespaces that move in the Blueprint's `homeNamespaces`, or write `${fitout.namespace}` in the manifest"
        }
        Code::NamespaceNotAllowed => "use a namespace that the Blueprint's `allowedNamespaces` matches",
        Code::OperandConflict => "put `${fitout.name}` in its name",
        Code::CaSourceMissing => "create it, or mark it `optional: true`",
        Code::CaExpired | Code::CaExpiring => {
            "replace it in its source, or remove it if none of your servers depends on it"
        }
        Code::CaNoPublicRoots => "add the public roots as another source, or say that this is meant with `privateOnly`",
        Code::CaConfigMapTaken => "rename it, or give the Operand another name",
        Code::ProxyInvalid => "set `httpProxy` and `httpsProxy` under `proxy` in the configuration",
        Code::ProxyNotSet => {
            "set `proxy` in the configuration; for pods that another controller makes, use its own settings or a PodPolicy"
        }
        _ => return help.split("; ").find(|clause| !clause.contains("`-")),
    })
}
