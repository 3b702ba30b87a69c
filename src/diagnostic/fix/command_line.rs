//! Fixes as the command line and the npm package word them: with flags.

use super::Fix;
use crate::diagnostic::shell_quoted;

const ALLOW_UNUSED: &str =
    "if the file serves other applications too, pass `--allow image-override-unused`";

impl Fix {
    pub(in crate::diagnostic) fn on_command_line(&self) -> String {
        let text: &str = match self {
            Self::Advice(text) | Self::Flag { advice: None, text } => text,
            Self::Flag {
                advice: Some(advice),
                text,
            } => &format!("{advice}; {text}"),
            Self::DidYouMean(what) => &format!("did you mean {what}?"),
            Self::MatchPodImage { near: Some(near) } => &format!("did you mean `{near}`?"),
            Self::MatchPodImage { near: None } => "correct or remove it",
            Self::SetVersion => "give it with `--release`, or as the Blueprint's `version`",
            Self::GivePackage => "give it with `--with`, or pass `--release`",
            Self::AwaitUpgrade => "wait for its upgrade to end, or pass `--release`",
            Self::SetPlatform { known } => &format!(
                "set the Operand's `platform` or pass `--platform` ({known}, or None), or give the Infrastructure object"
            ),
            Self::RenameObject => {
                "put `${fitout.name}` in its name, or plan one Operand with `--operand`"
            }
            Self::CreateObject => "create it; on the command line, give it with `--with`",
            Self::AddToCatalogue => {
                "add it to the Blueprint's `images`, or give a catalogue with `--images`"
            }
            Self::BindContainer => {
                "bind a container to it, with the Blueprint's `containers` or `--bind`"
            }
            Self::AllowUnusedOverride => ALLOW_UNUSED,
            Self::RemoveOverride => &format!("correct or remove it; {ALLOW_UNUSED}"),
            Self::AddDigestField => {
                "add a `digest` field if the software reads one, or pass `--allow image-not-lockable` to keep the tag"
            }
            Self::IgnoreImage { image } => &format!(
                "change it in the manifest, or leave it as it is with `--ignore-image {image}`"
            ),
            Self::DeclareImage { path, what } => &format!(
                "if it is {what}, pass `--image-path {0}`; if not, `--ignore-image {0}`",
                shell_quoted(path)
            ),
            Self::SetRegistryByHand { path } => &format!(
                "set its registry by hand in the variable, the chart's `global.imageRegistry` or the kustomization's \
                 `newName`, and name the image with `--extra-image`; then pass `--ignore-image {}`",
                shell_quoted(path)
            ),
            Self::CompleteList {
                examples,
                declarable,
                ignorable,
            } => {
                let mut ways = Vec::new();
                if !examples.is_empty() {
                    ways.push(format!(
                        "name each image that is pulled, as in `{}`",
                        flags("--extra-image", examples)
                    ));
                }
                if !declarable.is_empty() {
                    ways.push(format!(
                        "declare what is pulled as it is written, as in `{}`",
                        flags("--image-path", declarable)
                    ));
                }
                ways.push(format!(
                    "ignore what pulls nothing, as in `{}`",
                    flags("--ignore-image", ignorable)
                ));
                &ways.join("; ")
            }
            Self::ListExtraImage { example, path } => &format!(
                "name each image that is pulled, as in `--extra-image {example}`; if none is, pass `--ignore-image {}`",
                shell_quoted(path)
            ),
            Self::NameImage { path } => &format!(
                "set the image in the resource, or name it with `--extra-image REPOSITORY:TAG`; if it runs none, pass \
                 `--ignore-image {}`",
                shell_quoted(path)
            ),
            Self::MoveChart { path } => &format!(
                "fit the output of `helm template` in its place, or take the chart from an `oci://` address; if that server \
                 is inside, pass `--ignore-image {}`",
                shell_quoted(path)
            ),
            Self::RedirectOnNodes => {
                "give the nodes what `fitout images -o containerd` or `fitout images -o mirror-sets` prints"
            }
            Self::AddMirror => {
                "mirror it, as with `--mirror '*=HOST'` or `image-mirrors`; give its mirror set with `--with`; or list its registry in `policy.allowedRegistries`"
            }
            Self::NamePullSecret => {
                "name the Secret in its own settings, or add it to the ServiceAccount of its pods and accept this \
                 with `--allow pull-secret-not-added`"
            }
            Self::UseAllowedNamespace { patterns } => &format!(
                "use a namespace that its `allowedNamespaces` matches ({}), in the Operand or with `-n`",
                patterns.join(", ")
            ),
            Self::ChooseHomeNamespace { other } => &format!(
                "say which with `--from-namespace` or the Blueprint's `homeNamespaces`, or give the others a target \
                 each, as in `--namespace-map {other}=NEW`"
            ),
            Self::ConfirmHomeNamespace { home, target } => &format!(
                "confirm it with `--from-namespace {home}`, or keep it with `--from-namespace {target}`"
            ),
            Self::MoveNamespace { from, to } => {
                &format!("to move it too, pass `--namespace-map {from}={to}`")
            }
            Self::MoveAccount { from, to } => {
                &format!("if they are the same account, pass `--namespace-map {from}={to}`")
            }
            Self::MoveMentions {
                paths,
                to,
                has_placeholder,
            } => {
                let placeholder = if *has_placeholder {
                    "write `${fitout.namespace}` there, or "
                } else {
                    ""
                };
                &format!(
                    "to make it `{to}`, {placeholder}pass `{}`",
                    flags("--namespace-path", paths)
                )
            }
            Self::ReissueCertificate { namespace } => &format!(
                "issue it again for `{namespace}`; for a Helm chart, pass `-n {namespace}` to Helm"
            ),
            Self::CreateCaSource => {
                "create it (on the command line, give it with `--with`), or mark it `optional: true`"
            }
            Self::AllowExpiredCa => {
                "if none of your servers depends on it, accept this with `--allow ca-expired`"
            }
            Self::AllowExpiredPublicRoots => {
                "`fitout certs` lists them; if none of your servers depends on one, accept this with `--allow ca-expired`"
            }
            Self::GiveClusterCa => {
                "give `kubectl get configmap kube-root-ca.crt -o yaml` with `--with`; if no Python runs there, accept this \
                 with `--allow ca-cluster-unknown`"
            }
            Self::GiveAccount => {
                "give `kubectl get serviceaccount NAME -o yaml` with `--with`; if it has none, accept this with \
                 `--allow pull-secret-not-added`"
            }
            Self::RenameBundle => "rename it, or choose another name with `--name`",
            Self::SetProxy => {
                "give one with `--proxy`, or as `httpProxy` and `httpsProxy` in the configuration"
            }
            Self::GiveClusterProxy => {
                "on the command line, give `oc get proxy cluster -o yaml` with `--with`; off OpenShift, set \
                 `httpProxy` and `httpsProxy`"
            }
            Self::AllowUnusedProxy => {
                "if the manifests are meant to have none, accept this with `--allow proxy-not-set`"
            }
            Self::SetProxyInResource => {
                "use its own settings to set HTTP_PROXY, HTTPS_PROXY and NO_PROXY, or let a PodPolicy fit its \
                 pods; then accept this with `--allow proxy-not-set`"
            }
        };
        text.into()
    }
}

/// `flag` before each of `values`.
fn flags(flag: &str, values: &[String]) -> String {
    let each = values
        .iter()
        .map(|value| format!("{flag} {}", shell_quoted(value)));
    Vec::from_iter(each).join(" ")
}
