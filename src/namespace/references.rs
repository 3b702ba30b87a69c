//! Fields that are known to name a namespace, and so follow the move.

use super::Move;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{FieldPath, Object};
use crate::yaml::Node;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
enum Form {
    /// The namespace itself.
    Namespace,
    /// A mapping with `namespace` and `name`, for an object of this kind.
    Object(&'static str),
    /// An RBAC subject.
    Subject,
    /// `system:serviceaccount:NS:NAME` or `system:serviceaccounts:NS`.
    Principal,
    /// `NS/NAME`.
    Slashed,
}

const ACCOUNT: &str = "ServiceAccount";

/// The kinds (none means any), the path, and what is there.
#[rustfmt::skip]
const FIELDS: &[(&[&str], &str, Form)] = &[
    (&[], "metadata.annotations['cert-manager.io/inject-ca-from']", Form::Slashed),
    (&[], "metadata.annotations['cert-manager.io/inject-ca-from-secret']", Form::Slashed),
    (&["Namespace"], "metadata.labels['kubernetes.io/metadata.name']", Form::Namespace),
    (&["RoleBinding", "ClusterRoleBinding"], "subjects[*]", Form::Subject),
    (&["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"], "webhooks[*].clientConfig.service", Form::Object("Service")),
    (&["APIService"], "spec.service", Form::Object("Service")),
    (&["CustomResourceDefinition"], "spec.conversion.webhook.clientConfig.service", Form::Object("Service")),
    (&["ConsolePlugin"], "spec.backend.service", Form::Object("Service")),
    (&["ConsolePlugin"], "spec.proxy[*].endpoint.service", Form::Object("Service")),
    (&["HTTPRoute", "GRPCRoute"], "spec.rules[*].backendRefs[*]", Form::Object("Service")),
    (&["HTTPRoute", "GRPCRoute"], "spec.parentRefs[*]", Form::Object("Gateway")),
    (&["PersistentVolume"], "spec.claimRef", Form::Object("PersistentVolumeClaim")),
    (&["FlowSchema"], "spec.rules[*].subjects[*].serviceAccount", Form::Object(ACCOUNT)),
    (&["ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding"], "spec.paramRef.namespace", Form::Namespace),
    (&["SecurityContextConstraints"], "users[*]", Form::Principal),
    (&["SecurityContextConstraints"], "groups[*]", Form::Principal),
    (&["ServiceMonitor", "PodMonitor"], "spec.namespaceSelector.matchNames[*]", Form::Namespace),
    (&["OperatorGroup"], "spec.targetNamespaces[*]", Form::Namespace),
    (&["NetworkPolicy"], "spec.ingress[*].from[*].namespaceSelector.matchLabels['kubernetes.io/metadata.name']", Form::Namespace),
    (&["NetworkPolicy"], "spec.egress[*].to[*].namespaceSelector.matchLabels['kubernetes.io/metadata.name']", Form::Namespace),
];

static PATHS: LazyLock<Vec<FieldPath>> =
    LazyLock::new(|| FIELDS.iter().map(|(_, path, _)| path.parse().unwrap_or_default()).collect());

/// What moves, by kind and name.
#[derive(Default)]
pub(super) struct Moved {
    objects: HashSet<(String, String)>,
    kinds: BTreeSet<String>,
    /// Service accounts that had no namespace, or whose workloads had none.
    homeless_accounts: HashSet<String>,
}

impl Moved {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Object>, plan: &Move<'_>) -> Self {
        let mut moved = Self::default();
        for object in objects.filter(|object| object.namespace().is_empty() || plan.is_home(object.namespace())) {
            let account = object
                .pod_template_keys()
                .and_then(|keys| object.root.at(keys)?.str_at(&["spec", "serviceAccountName"]));
            moved.objects.extend(account.map(|name| (ACCOUNT.into(), name.into())));
            if ["Service", ACCOUNT, "Gateway", "PersistentVolumeClaim"].contains(&object.kind()) {
                moved.kinds.insert(object.kind().into());
                moved.objects.insert((object.kind().into(), object.name().into()));
            }
            let account = account.or(object.is("", ACCOUNT).then(|| object.name()));
            moved.homeless_accounts.extend(account.filter(|_| object.namespace().is_empty()).map(String::from));
        }
        moved
    }

    /// Where the manifests define objects of a kind, one that they do not define is someone else's, and stays.
    fn includes(&self, kind: &str, name: &str) -> bool {
        !self.kinds.contains(kind) || self.has(kind, name)
    }

    fn has(&self, kind: &str, name: &str) -> bool {
        kind == ACCOUNT && matches!(name, "default" | "*") || self.objects.contains(&(kind.into(), name.into()))
    }
}

pub(super) fn follow(object: &mut Object, plan: &Move<'_>, moved: &Moved, faults: &mut Vec<Diagnostic>) {
    let mut edits = Vec::new();
    let kind = object.kind();
    for ((_, _, form), pattern) in
        FIELDS.iter().zip(&*PATHS).filter(|((kinds, ..), _)| kinds.is_empty() || kinds.contains(&kind))
    {
        for (path, node) in pattern.find_all(&object.root) {
            edits.extend(rewritten(node, *form, plan, moved, kind).map(|new| (path, new)));
            faults.extend(doubtful_subject(node, *form, plan, moved).map(|warning| warning.at(&object.locate(node))));
        }
    }
    for (path, new) in edits {
        path.get_mut(&mut object.root).into_iter().for_each(|node| node.replace(new.clone()));
    }
}

fn rewritten(node: &Node, form: Form, plan: &Move<'_>, moved: &Moved, holder: &str) -> Option<Node> {
    let with = |key, value| {
        let mut changed = node.clone();
        changed.set_after(Some("name"), key, value);
        changed
    };
    let target = plan.target;
    match form {
        Form::Namespace => plan.is_home(node.as_str()?).then(|| Node::string(target)),
        Form::Slashed => node
            .as_str()?
            .split_once('/')
            .filter(|(home, _)| plan.is_home(home))
            .map(|(_, name)| Node::string(format!("{target}/{name}"))),
        Form::Object(kind) => {
            let name = node.str_at(&["name"])?;
            let follows = match node.str_at(&["namespace"]).filter(|namespace| !namespace.is_empty()) {
                Some(namespace) => plan.is_home(namespace) && moved.includes(kind, name),
                // Only a RoleBinding's subject may go without a namespace.
                None => holder == "ClusterRoleBinding" && moved.homeless_accounts.contains(name),
            };
            follows.then(|| with("namespace", Node::string(target)))
        }
        Form::Subject => match node.str_at(&["kind"])? {
            ACCOUNT => rewritten(node, Form::Object(ACCOUNT), plan, moved, holder),
            _ => rewritten(node.get("name")?, Form::Principal, plan, moved, holder).map(|name| with("name", name)),
        },
        Form::Principal => match *node.as_str()?.split(':').collect::<Vec<_>>() {
            ["system", "serviceaccounts", home] if plan.is_home(home) => {
                Some(format!("system:serviceaccounts:{target}"))
            }
            ["system", "serviceaccount", home, name] if plan.is_home(home) && moved.includes(ACCOUNT, name) => {
                Some(format!("system:serviceaccount:{target}:{name}"))
            }
            _ => None,
        }
        .map(Node::string),
    }
}

fn doubtful_subject(node: &Node, form: Form, plan: &Move<'_>, moved: &Moved) -> Option<Diagnostic> {
    let (name, namespace, target) = (node.str_at(&["name"])?, node.str_at(&["namespace"])?, plan.target);
    if !matches!(form, Form::Subject) || node.str_at(&["kind"]) != Some(ACCOUNT) || ["", target].contains(&namespace) {
        return None;
    }
    if plan.is_home(namespace) {
        return (moved.includes(ACCOUNT, name) && !moved.has(ACCOUNT, name)).then(|| {
            let message =
                format!("this grant moves to `{target}/{name}`, an account that the manifests neither define nor use");
            Diagnostic::warning(Code::NamespaceSubjectAssumed, message).help("check that the account moves too")
        });
    }
    // Manifests written for kustomize often bind an account that has no namespace under a stand-in such as `system`.
    moved.homeless_accounts.contains(name).then(|| {
        let message = format!("this subject stays in `{namespace}`, but the account `{name}` goes to `{target}`");
        Diagnostic::warning(Code::NamespaceMention, message)
            .help(format!("if they are the same account, pass `--from-namespace {namespace}`"))
    })
}
