//! Fields that are known to name a namespace.

use super::destination::Rename;
use super::moved::{ACCOUNT, MovedObjects};
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{FieldPath, Object};
use crate::yaml::Node;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
enum Form {
    /// The namespace itself.
    Namespace,
    /// A mapping with `namespace` and `name`, for an object of this kind unless it has a `kind` of its own.
    Object(&'static str),
    /// An RBAC subject.
    Subject,
    /// `system:serviceaccount:NS:NAME` or `system:serviceaccounts:NS`.
    Principal,
    /// `NS/NAME`.
    NamespacedName,
    /// A mapping with `namespace` and `kind`, for all objects of that kind.
    Objects,
    /// An RBAC rule, whose `resourceNames` may be namespaces.
    Rule,
}

const BINDINGS: &[&str] = &["RoleBinding", "ClusterRoleBinding"];
const ROUTES: &[&str] = &["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"];

/// The kinds (none means any), the path, and what is there.
#[rustfmt::skip]
const FIELDS: &[(&[&str], &str, Form)] = &[
    (&[], "metadata.annotations['cert-manager.io/inject-ca-from']", Form::NamespacedName),
    (&[], "metadata.annotations['cert-manager.io/inject-ca-from-secret']", Form::NamespacedName),
    (&["Namespace"], "metadata.labels['kubernetes.io/metadata.name']", Form::Namespace),
    (BINDINGS, "subjects[*]", Form::Subject),
    (&["Role", "ClusterRole"], "rules[*]", Form::Rule),
    (&["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"], "webhooks[*].clientConfig.service", Form::Object("Service")),
    (&["APIService"], "spec.service", Form::Object("Service")),
    (&["CustomResourceDefinition"], "spec.conversion.webhook.clientConfig.service", Form::Object("Service")),
    (&["ConsolePlugin"], "spec.backend.service", Form::Object("Service")),
    (&["ConsolePlugin"], "spec.proxy[*].endpoint.service", Form::Object("Service")),
    (ROUTES, "spec.rules[*].backendRefs[*]", Form::Object("Service")),
    (ROUTES, "spec.parentRefs[*]", Form::Object("Gateway")),
    (&["Gateway", "ListenerSet"], "spec.listeners[*].tls.certificateRefs[*]", Form::Object("Secret")),
    (&["ReferenceGrant"], "spec.from[*]", Form::Objects),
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

static PATHS: LazyLock<Vec<FieldPath>> = LazyLock::new(|| {
    FIELDS
        .iter()
        .map(|(_, path, _)| path.parse().unwrap_or_default())
        .collect()
});

/// A string that names an old namespace for certain.
pub(super) struct Reference<'a> {
    pub path: FieldPath,
    /// Where the namespace starts in the string.
    pub offset: usize,
    pub rename: &'a Rename,
    /// What it names there has moved.
    pub follows: bool,
}

pub(super) fn find_references<'a>(object: &Object, moved: &MovedObjects<'a>) -> Vec<Reference<'a>> {
    let mut found = Vec::new();
    for ((kinds, _, form), pattern) in FIELDS.iter().zip(&*PATHS) {
        if kinds.is_empty() || kinds.contains(&object.kind()) {
            for (path, node) in pattern.find_all(&object.root) {
                read(path, node, *form, moved, &mut found);
            }
        }
    }
    found
}

fn read<'a>(
    path: FieldPath,
    node: &Node,
    form: Form,
    moved: &MovedObjects<'a>,
    found: &mut Vec<Reference<'a>>,
) -> Option<()> {
    let plan = moved.plan;
    let reference = match form {
        Form::Namespace => {
            let rename = plan.rename_of(node.as_str()?)?;
            Reference {
                path,
                offset: 0,
                rename,
                follows: !plan.is_implied(rename),
            }
        }
        Form::NamespacedName => {
            let (namespace, name) = node.as_str()?.split_once('/')?;
            let rename = plan.rename_of(namespace)?;
            Reference {
                path,
                offset: 0,
                rename,
                follows: !plan.is_implied(rename) || moved.has("", name, rename),
            }
        }
        Form::Object(usual_kind) => {
            let rename = plan.rename_of(node.str_at(&["namespace"])?)?;
            let kind = node.str_at(&["kind"]).unwrap_or(usual_kind);
            let follows = moved.has_or_expects(kind, node.str_at(&["name"])?, rename);
            Reference {
                path: path.keys(&["namespace"]),
                offset: 0,
                rename,
                follows,
            }
        }
        Form::Objects => {
            let rename = plan.rename_of(node.str_at(&["namespace"])?)?;
            let is_own = !rename.is_shared() || moved.has_kind(node.str_at(&["kind"])?);
            Reference {
                path: path.keys(&["namespace"]),
                offset: 0,
                rename,
                follows: is_own && !plan.is_implied(rename),
            }
        }
        Form::Subject if node.str_at(&["kind"])? == ACCOUNT => {
            return read(path, node, Form::Object(ACCOUNT), moved, found);
        }
        Form::Subject => {
            return read(
                path.keys(&["name"]),
                node.get("name")?,
                Form::Principal,
                moved,
                found,
            );
        }
        Form::Principal => {
            let (prefix, namespace, name) = match *node.as_str()?.split(':').collect::<Vec<_>>() {
                ["system", "serviceaccounts", namespace] => {
                    ("system:serviceaccounts:", namespace, "*")
                }
                ["system", "serviceaccount", namespace, name] => {
                    ("system:serviceaccount:", namespace, name)
                }
                _ => return None,
            };
            let rename = plan.rename_of(namespace)?;
            Reference {
                path,
                offset: prefix.len(),
                rename,
                follows: moved.has_or_expects(ACCOUNT, name, rename),
            }
        }
        Form::Rule => {
            read_rule(&path, node, moved, found);
            return Some(());
        }
    };
    found.push(reference);
    Some(())
}

fn read_rule<'a>(
    path: &FieldPath,
    rule: &Node,
    moved: &MovedObjects<'a>,
    found: &mut Vec<Reference<'a>>,
) {
    let is_namespaces = |resource: &Node| {
        resource.as_str().and_then(|name| name.split('/').next()) == Some("namespaces")
    };
    let resources = rule.items_at(&["resources"]);
    if !resources.iter().any(is_namespaces) {
        return;
    }
    for (index, name) in rule.items_at(&["resourceNames"]).iter().enumerate() {
        if let Some(rename) = name.as_str().and_then(|name| moved.plan.rename_of(name)) {
            // With other resources in the rule, the name may be theirs too.
            let follows = resources.iter().all(is_namespaces)
                && !rename.is_shared()
                && !moved.plan.is_implied(rename);
            found.push(Reference {
                path: path.keys(&["resourceNames"]).index(index),
                offset: 0,
                rename,
                follows,
            });
        }
    }
}

/// Warns of grants that may part from their accounts. Returns the subjects that need the target as their namespace.
pub(super) fn check_subjects(
    object: &Object,
    moved: &MovedObjects<'_>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<FieldPath> {
    let mut incomplete = Vec::new();
    if !BINDINGS.contains(&object.kind()) {
        return incomplete;
    }
    for (index, subject) in object.root.items_at(&["subjects"]).iter().enumerate() {
        let (Some(ACCOUNT), Some(name)) = (subject.str_at(&["kind"]), subject.str_at(&["name"]))
        else {
            continue;
        };
        match subject.str_at(&["namespace"]).unwrap_or_default() {
            // Only a RoleBinding's subject may go without a namespace.
            "" if object.kind() == "ClusterRoleBinding"
                && moved.has_account_without_namespace(name) =>
            {
                incomplete.push(FieldPath::default().keys(&["subjects"]).index(index));
            }
            "" => {}
            namespace => faults.extend(
                doubt(name, namespace, moved).map(|fault| fault.at(&object.locate(subject))),
            ),
        }
    }
    incomplete
}

fn doubt(name: &str, namespace: &str, moved: &MovedObjects<'_>) -> Option<Diagnostic> {
    if let Some(rename) = moved.plan.rename_of(namespace) {
        if moved.has(ACCOUNT, name, rename) || !moved.has_or_expects(ACCOUNT, name, rename) {
            return None;
        }
        let message = format!(
            "this grant moves to `{}/{name}`, an account that the manifests neither define nor use",
            rename.to
        );
        return Some(
            Diagnostic::warning(Code::NamespaceSubjectAssumed, message)
                .help("check that the account moves too"),
        );
    }
    let target = moved.plan.target?;
    if moved.plan.is_destination(namespace) || !moved.has_account_without_namespace(name) {
        return None;
    }
    let message =
        format!("this subject stays in `{namespace}`, but the account `{name}` goes to `{target}`");
    let fix = Fix::MoveAccount {
        from: namespace.into(),
        to: target.into(),
    };
    Some(Diagnostic::warning(Code::NamespaceMention, message).fix(fix))
}
