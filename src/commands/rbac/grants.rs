//! What an account needs in order to create a Blueprint's roles and bindings.
//!
//! Kubernetes lets nobody grant a right that they lack, so the account gets the rights that the roles grant. The other
//! way is `escalate`, or `bind` on every role, and with either the account could give itself any right.

use super::RBAC;
use super::choices::Choices;
use crate::diagnostic::{Code, Diagnostic};
use crate::input::LoadedBlueprint;
use crate::object::{Object, placeholder};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

const LEAVE_OUT: &str = "have an administrator create this role, and let the Blueprint bind it by its name; \
                         if it is installed already, annotate it `fitout.dev/keep=true` first";
const LIMIT: &str = "write it in the manifest, or limit the parameters behind it with `enum`";

pub(super) struct Grants<'a> {
    objects: Vec<&'a Object>,
    choices: Choices,
    /// The namespaces that may move to the Operand's, which renames them in rules too.
    homes: BTreeSet<&'a str>,
}

/// The fields of an RBAC rule. An empty `names` stands for any name.
#[derive(Default)]
struct Rule {
    groups: BTreeSet<String>,
    resources: BTreeSet<String>,
    names: BTreeSet<String>,
    urls: BTreeSet<String>,
    verbs: BTreeSet<String>,
    /// The manifest limits it to names that are not known here.
    is_widened: bool,
}

impl<'a> Grants<'a> {
    pub fn new(loaded: &'a LoadedBlueprint) -> Self {
        let objects: Vec<&Object> = loaded.components.iter().flatten().collect();
        let homes = match loaded.blueprint.spec.home_namespaces.as_slice() {
            [] => objects
                .iter()
                .map(|it| {
                    if it.is("", "Namespace") {
                        it.name()
                    } else {
                        it.namespace()
                    }
                })
                .collect(),
            stated => stated.iter().map(String::as_str).collect(),
        };
        Self {
            objects,
            homes,
            choices: Choices::of(&loaded.blueprint),
        }
    }

    /// The rules that it takes to apply `object`, beyond the right to write its kind.
    pub fn for_object(&self, object: &Object, faults: &mut Vec<Diagnostic>) -> Vec<Value> {
        let rules = match (object.group(), object.kind()) {
            (RBAC, "Role" | "ClusterRole") => self.for_role(object),
            (RBAC, "RoleBinding" | "ClusterRoleBinding") => self.for_binding(object),
            _ => return Vec::new(),
        };
        let rules = rules
            .map_err(|fault| faults.push(*fault))
            .unwrap_or_default();
        if rules.iter().any(|rule| rule.is_widened) {
            let message = format!(
                "the `resourceNames` of {} differ for each Operand, so the account gets those rights for every name",
                object.id().label()
            );
            faults.push(
                Diagnostic::note(Code::RoleUnbounded, message).at(&object.located().key("rules")),
            );
        }
        // Leaving the role to an administrator would gain nothing, as the account could then bind it to itself.
        if let Some(way) = rules.iter().find_map(Rule::way_to_any_right) {
            let message = format!(
                "{} grants {way}, so the account that applies it can get any right",
                object.id().label()
            );
            let fault = Diagnostic::warning(Code::RoleUnbounded, message)
                .help("list the resources and verbs that it needs");
            faults.push(fault.at(&object.located().key("rules")));
        }
        rules.iter().map(Rule::to_json).collect()
    }

    fn for_role(&self, role: &Object) -> Result<Vec<Rule>, Box<Diagnostic>> {
        if role
            .root
            .get("aggregationRule")
            .is_some_and(|rule| !rule.is_null())
        {
            let problem =
                "is aggregated, and only an account with `escalate` or every right may create it";
            return Err(refuse(role, "aggregationRule", problem, LEAVE_OUT));
        }
        let unlimited = || {
            refuse(
                role,
                "rules",
                "has a placeholder that may stand for any right",
                LIMIT,
            )
        };
        let written = self
            .choices
            .items(&role.located().key("rules").node.to_json())
            .ok_or_else(unlimited)?;
        let rules = written
            .iter()
            .filter(|rule| !rule.is_null())
            .map(|rule| self.read_rule(rule));
        let mut rules: Vec<Rule> = rules.collect::<Option<_>>().ok_or_else(unlimited)?;
        rules.retain(Rule::grants_anything);
        match rules
            .iter()
            .filter(|rule| rule.is_widened)
            .find_map(Rule::way_to_any_right)
        {
            Some(way) => Err(refuse(
                role,
                "rules",
                &format!("grants {way}, which leads to any right"),
                LEAVE_OUT,
            )),
            None => Ok(rules),
        }
    }

    fn read_rule(&self, written: &Value) -> Option<Rule> {
        if written
            .as_object()?
            .keys()
            .any(|key| key.contains(placeholder::OPEN))
        {
            return None;
        }
        let field = |key| self.texts(written.get(key).unwrap_or(&Value::Null));
        let mut rule = Rule {
            groups: field("apiGroups")?,
            resources: field("resources")?,
            urls: field("nonResourceURLs")?,
            verbs: field("verbs")?,
            ..Rule::default()
        };
        if let Some(names) = written.get("resourceNames") {
            let are_namespaces = rule
                .resources
                .iter()
                .any(|it| it.split('/').next() == Some("namespaces"));
            match self.names(names, are_namespaces) {
                Some(names) => rule.names = names,
                None => rule.is_widened = true,
            }
        }
        Some(rule)
    }

    fn names(&self, written: &Value, are_namespaces: bool) -> Option<BTreeSet<String>> {
        let is_fixed = |item: &Value| {
            item.as_str()
                .is_some_and(|text| placeholder::whole(text).is_none())
        };
        let has_fixed_item = written
            .as_array()
            .is_some_and(|items| items.iter().any(is_fixed));
        // A rule that is left with no names covers them all.
        if !has_fixed_item && self.choices.items(written)?.contains(&Value::Null) {
            return Some(BTreeSet::new());
        }
        let mut names = self.texts(written)?;
        if are_namespaces && names.iter().any(|name| self.homes.contains(name.as_str())) {
            names.extend(self.texts(&json!("${fitout.namespace}"))?);
        }
        Some(names)
    }

    fn texts(&self, written: &Value) -> Option<BTreeSet<String>> {
        Some(
            self.choices
                .items(written)?
                .iter()
                .filter_map(Value::as_str)
                .map(String::from)
                .collect(),
        )
    }

    /// The rules of a role outside the Blueprint are not known, so the account may bind that one role.
    fn for_binding(&self, binding: &Object) -> Result<Vec<Rule>, Box<Diagnostic>> {
        let unlimited = || {
            refuse(
                binding,
                "roleRef",
                "has a placeholder that may stand for any role",
                LIMIT,
            )
        };
        let written = self
            .choices
            .items(&binding.located().key("roleRef").node.to_json())
            .ok_or_else(unlimited)?;
        let mut rules = Vec::new();
        for reference in &written {
            let [kind, name] =
                ["kind", "name"].map(|key| reference.get(key).unwrap_or(&Value::Null));
            for kind in self.texts(kind).ok_or_else(unlimited)? {
                if name
                    .as_str()
                    .is_some_and(|name| self.has_role(&kind, name, binding))
                {
                    continue;
                }
                let mut names = self.texts(name).ok_or_else(unlimited)?;
                names.retain(|name| !self.has_role(&kind, name, binding));
                let resource = if kind == "Role" {
                    "roles"
                } else {
                    "clusterroles"
                };
                let [groups, resources, verbs] =
                    [RBAC, resource, "bind"].map(|text| [text.to_owned()].into());
                if !names.is_empty() {
                    rules.push(Rule {
                        groups,
                        resources,
                        names,
                        verbs,
                        ..Rule::default()
                    });
                }
            }
        }
        Ok(rules)
    }

    fn has_role(&self, kind: &str, name: &str, binding: &Object) -> bool {
        // An object with no namespace goes where those of the home namespace do.
        let is_beside = |role: &Object| match (role.namespace(), binding.namespace()) {
            ("", other) | (other, "") => !other.starts_with("kube-"),
            (own, other) => own == other,
        };
        self.objects.iter().any(|role| {
            role.is(RBAC, kind) && role.name() == name && (kind != "Role" || is_beside(role))
        })
    }
}

impl Rule {
    fn grants_anything(&self) -> bool {
        !self.verbs.is_empty()
            && (!self.urls.is_empty() || !(self.groups.is_empty() || self.resources.is_empty()))
    }

    fn way_to_any_right(&self) -> Option<&'static str> {
        let covers = |set: &BTreeSet<String>, wanted: &[&str]| {
            set.iter().any(|it| it == "*" || wanted.contains(&&**it))
        };
        let is_on_roles =
            covers(&self.groups, &[RBAC]) && covers(&self.resources, &["roles", "clusterroles"]);
        let is_on_users = covers(&self.groups, &[""])
            && covers(&self.resources, &["users", "groups", "serviceaccounts"]);
        if is_on_roles && covers(&self.verbs, &["escalate"]) {
            Some("`escalate`")
        } else if is_on_roles && covers(&self.verbs, &["bind"]) && self.names.is_empty() {
            Some("`bind` on roles that have no fixed name")
        } else if is_on_users && covers(&self.verbs, &["impersonate"]) && self.is_widened {
            Some("`impersonate` for a name that is not fixed")
        } else {
            None
        }
    }

    fn to_json(&self) -> Value {
        let fields = [
            ("apiGroups", &self.groups),
            ("resources", &self.resources),
            ("resourceNames", &self.names),
            ("nonResourceURLs", &self.urls),
            ("verbs", &self.verbs),
        ];
        let given = fields.into_iter().filter(|(_, items)| !items.is_empty());
        Value::Object(
            given
                .map(|(key, items)| (key.to_owned(), json!(items)))
                .collect::<Map<_, _>>(),
        )
    }
}

fn refuse(object: &Object, key: &str, problem: &str, help: &str) -> Box<Diagnostic> {
    let fault = Diagnostic::error(
        Code::RoleUnbounded,
        format!("{} {problem}", object.id().label()),
    );
    fault.help(help).at(&object.located().key(key)).into()
}
