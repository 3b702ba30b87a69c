//! The account and the least roles with which the controller can apply a Blueprint.

mod choices;
mod grants;

use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::{Inputs, LoadedBlueprint};
use crate::model::{BlueprintScope, DEFAULT_ACCOUNT, GROUP, Request};
use crate::object::{HelmHook, Object, Resources, Scope, Scopes, placeholder};
use crate::plan::{Rendered, apply_strictness};
use crate::yaml::{Node, Stream};
use grants::Grants;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

type Verbs = &'static [&'static str];

const RBAC: &str = "rbac.authorization.k8s.io";
const CONTROLLER_ACCOUNT: &str = "fitout-controller";
const APPLY: &[&str] = &["get", "create", "patch"];
const APPLY_AND_PRUNE: &[&str] = &["get", "create", "patch", "delete"];

/// Covers every component, as any Operand may select any of them.
pub fn rbac(request: &Request) -> Rendered {
    let Inputs {
        blueprints,
        mut diagnostics,
        context,
        system_namespace,
        ..
    } = Inputs::read(request);
    let known: Vec<&Object> = context
        .of_kind("apiextensions.k8s.io", "CustomResourceDefinition")
        .map(|(_, crd)| crd)
        .collect();
    let mut stream = Stream::default();
    for loaded in &blueprints {
        if loaded.object.is_none() {
            let help = "give the folder that holds a `kind: Blueprint` and the files that it names";
            diagnostics.push(
                Diagnostic::error(
                    Code::BlueprintMissing,
                    "there is no Blueprint to grant roles for",
                )
                .help(help),
            );
            continue;
        }
        diagnostics.extend_from_slice(&loaded.diagnostics);
        let needs = Needs::of(loaded, &known, &mut diagnostics);
        for manifest in manifests(loaded, needs, &system_namespace) {
            stream.push(&Object::generated(Node::from(&manifest)).text());
        }
    }
    let diagnostics = apply_strictness(diagnostics, &request.options);
    let ok = !has_errors(&diagnostics);
    Rendered {
        ok,
        yaml: if ok { stream.finish() } else { String::new() },
        diagnostics,
    }
}

#[derive(Default)]
struct Rules {
    /// The names that each group, resource and verbs are needed for. `None` stands for any name.
    needed: BTreeMap<(String, String, Verbs), BTreeSet<Option<String>>>,
    /// What it takes to create the Blueprint's roles and bindings.
    granted: Vec<Value>,
}

impl Rules {
    fn add(&mut self, group: &str, resource: &str, verbs: Verbs, name: Option<&str>) {
        let fixed = name
            .filter(|name| !name.contains(placeholder::OPEN))
            .map(str::to_owned);
        self.needed
            .entry((group.to_owned(), resource.to_owned(), verbs))
            .or_default()
            .insert(fixed);
    }

    fn grant(&mut self, rule: Value) {
        if !self.granted.contains(&rule) {
            self.granted.push(rule);
        }
    }

    fn to_json(&self) -> Value {
        let rules = self.needed.iter().map(|((group, resource, verbs), names)| match names.contains(&None) {
            true => json!({"apiGroups": [group], "resources": [resource], "verbs": verbs}),
            false => json!({"apiGroups": [group], "resources": [resource], "resourceNames": names, "verbs": verbs}),
        });
        rules.chain(self.granted.iter().cloned()).collect()
    }
}

#[derive(Default)]
struct Needs {
    namespaced: Rules,
    cluster_wide: Rules,
    /// The controller's own, for the kinds that it reconciles.
    controller: Rules,
}

impl Needs {
    fn of(loaded: &LoadedBlueprint, known: &[&Object], faults: &mut Vec<Diagnostic>) -> Self {
        let objects = || loaded.components.iter().flatten();
        let (mut scopes, mut needs) = (Scopes::default(), Self::default());
        scopes.learn(known.iter().copied().chain(objects()));
        let resources = Resources::new(known.iter().copied().chain(objects()));
        let (grants, mut guessed) = (Grants::new(loaded), BTreeSet::new());
        // Any Operand may ask for a CA bundle.
        needs
            .namespaced
            .add("", "configmaps", APPLY_AND_PRUNE, None);
        let is_left_out = |object: &Object| {
            HelmHook::of(object).is_some_and(|it| it.phases.is_empty())
                && HelmHook::written(object).all(|it| !it.contains(placeholder::OPEN))
        };
        for object in objects().filter(|it| !is_left_out(it)) {
            let (group, resource) = (object.group(), resources.of(object.group(), object.kind()));
            if scopes.known(object).is_none() && guessed.insert((group, object.kind())) {
                faults.push(guess(object.kind(), &resource).at(&object.located()));
            }
            // A Namespace takes the name of the Operand's.
            let (rules, name) = match scopes.of(object) {
                Scope::Cluster => (
                    &mut needs.cluster_wide,
                    if object.is("", "Namespace") {
                        None
                    } else {
                        Some(object.name())
                    },
                ),
                Scope::Namespaced => (&mut needs.namespaced, None),
            };
            // Storage is never deleted either, but OpenShift asks for `delete` to remove its owner references.
            rules.add(
                group,
                &resource,
                if object.id().holds_objects() {
                    APPLY
                } else {
                    APPLY_AND_PRUNE
                },
                name,
            );
            if object.is("route.openshift.io", "Route") {
                rules.add(group, "routes/custom-host", &["create", "update"], None);
            }
            grants
                .for_object(object, faults)
                .into_iter()
                .for_each(|rule| rules.grant(rule));
        }
        for accepted in loaded
            .blueprint
            .spec
            .accepts
            .iter()
            .filter(|accepted| accepted.reconcile)
        {
            let resource = resources.of(&accepted.group, &accepted.kind);
            if !resources.has_crd(&accepted.group, &accepted.kind) {
                faults.push(
                    guess(&accepted.kind, &resource).at(&loaded.blueprint.located.key("accepts")),
                );
            }
            needs
                .controller
                .add(&accepted.group, &resource, &["get", "list", "watch"], None);
            needs.controller.add(
                &accepted.group,
                &format!("{resource}/status"),
                &["patch"],
                None,
            );
            needs
                .controller
                .add(GROUP, "operands", &["create", "delete"], None);
        }
        needs
    }
}

fn guess(kind: &str, resource: &str) -> Diagnostic {
    let message = format!("the resource of the kind {kind} was taken to be `{resource}`");
    Diagnostic::note(Code::ScopeGuessed, message).help("give its CRD with `--with`")
}

fn manifests(loaded: &LoadedBlueprint, needs: Needs, system: &str) -> Vec<Value> {
    let spec = &loaded.blueprint.spec;
    let account = spec.service_account.as_deref().unwrap_or(DEFAULT_ACCOUNT);
    let name = format!("fitout:{}", loaded.blueprint.name);
    let object = |kind: &str, name: &str, namespace: Option<&str>, fields: Value| {
        let api_version = if kind == "ServiceAccount" {
            "v1".to_owned()
        } else {
            format!("{RBAC}/v1")
        };
        let metadata = namespace.map_or(
            json!({"name": name}),
            |namespace| json!({"name": name, "namespace": namespace}),
        );
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        object
            .as_object_mut()
            .zip(fields.as_object())
            .into_iter()
            .for_each(|(object, fields)| object.extend(fields.clone()));
        object
    };
    let binding = |role_kind: &str, name: &str, namespace: Option<&str>, account: &str| {
        let fields = json!({
            "roleRef": {"apiGroup": RBAC, "kind": role_kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": system}],
        });
        object(
            if namespace.is_some() {
                "RoleBinding"
            } else {
                "ClusterRoleBinding"
            },
            name,
            namespace,
            fields,
        )
    };
    let mut impersonation = Rules::default();
    impersonation.add("", "serviceaccounts", &["impersonate"], Some(account));
    let impersonate = format!("{name}:impersonate");
    let mut all = vec![
        object(
            "ServiceAccount",
            account,
            Some(system),
            json!({"automountServiceAccountToken": false}),
        ),
        object(
            "Role",
            &impersonate,
            Some(system),
            json!({"rules": impersonation.to_json()}),
        ),
        binding("Role", &impersonate, Some(system), CONTROLLER_ACCOUNT),
        object(
            "ClusterRole",
            &name,
            None,
            json!({"rules": needs.namespaced.to_json()}),
        ),
    ];
    // RBAC has no patterns, so a Blueprint that has one is bound everywhere.
    if spec.scope == BlueprintScope::Cluster
        || spec
            .allowed_namespaces
            .iter()
            .any(|it| it.contains(['*', '?']))
    {
        all.push(binding("ClusterRole", &name, None, account));
    } else {
        all.extend(
            spec.allowed_namespaces
                .iter()
                .map(|namespace| binding("ClusterRole", &name, Some(namespace), account)),
        );
    }
    if spec.scope == BlueprintScope::Cluster && !needs.cluster_wide.needed.is_empty() {
        let name = format!("{name}:cluster");
        all.push(object(
            "ClusterRole",
            &name,
            None,
            json!({"rules": needs.cluster_wide.to_json()}),
        ));
        all.push(binding("ClusterRole", &name, None, account));
    }
    if !needs.controller.needed.is_empty() {
        let name = format!("{name}:controller");
        all.push(object(
            "ClusterRole",
            &name,
            None,
            json!({"rules": needs.controller.to_json()}),
        ));
        all.push(binding("ClusterRole", &name, None, CONTROLLER_ACCOUNT));
    }
    all
}
