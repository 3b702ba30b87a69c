//! A resource's status, from its Operand's.

use super::pass::Pass;
use crate::cluster::api::{list_at, text_at};
use crate::cluster::clock::format_time;
use crate::cluster::conditions::{fault_event, with_help};
use crate::cluster::events::shorten;
use crate::expression::{Evaluator, Expression};
use crate::model::STATUS_VARIABLES;
use crate::yaml::set_json;
use serde_json::{Map, Value, json};

/// The Operand's state, in the terms that expressions see.
struct State {
    ready: bool,
    stalled: bool,
    reason: String,
    message: String,
}

impl Pass<'_> {
    pub(super) fn status_expressions(&self) -> impl Iterator<Item = (&String, &Expression)> {
        self.blueprint()
            .logic
            .status
            .get(self.position)
            .into_iter()
            .flatten()
    }

    fn state(&self) -> State {
        if let Some(event) = self
            .faults
            .iter()
            .find(|fault| fault.is_error())
            .map(fault_event)
        {
            return State {
                ready: false,
                stalled: true,
                reason: event.reason,
                message: event.message,
            };
        }
        let operand = self.operand.as_deref().unwrap_or(&Value::Null);
        let is_current = operand.pointer("/status/observedGeneration")
            == operand.pointer("/metadata/generation");
        let Some(condition) = list_at(operand, "/status/conditions")
            .iter()
            .find(|it| it["status"] == "True" && is_current)
        else {
            return State {
                ready: false,
                stalled: false,
                reason: "Applying".into(),
                message: "the objects are being applied".into(),
            };
        };
        let (ready, stalled) = (condition["type"] == "Ready", condition["type"] == "Stalled");
        let cause = list_at(operand, "/status/diagnostics")
            .iter()
            .find(|it| it["severity"] == "error" || text_at(it, "/code").starts_with("pod-"));
        // Its users know nothing of the Operand, which has the resource's name.
        let key = format!(
            "Operand {}/{}: ",
            text_at(operand, "/metadata/namespace"),
            self.id.name
        );
        let message = with_help(
            text_at(condition, "/message").trim_start_matches(&key),
            cause.and_then(|it| it["help"].as_str()),
        );
        State {
            ready,
            stalled,
            reason: text_at(condition, "/reason").to_owned(),
            message: shorten(&message),
        }
    }

    /// What others have written there is kept.
    pub(super) fn new_status(&mut self) -> Value {
        let (state, resource) = (
            self.state(),
            self.resource.as_deref().unwrap_or(&Value::Null),
        );
        let before = &resource["status"];
        let mut status = Value::Object(before.as_object().cloned().unwrap_or_default());
        if self
            .blueprint()
            .spec
            .accepts
            .get(self.position)
            .is_some_and(|accepted| accepted.status.is_empty())
        {
            let condition = json!({
                "type": "Ready", "status": if state.ready { "True" } else { "False" }, "reason": state.reason,
                "message": state.message, "observedGeneration": resource.pointer("/metadata/generation"),
            });
            let mut conditions = list_at(before, "/conditions").to_vec();
            conditions.retain(|other| other["type"] != "Ready");
            conditions.push(condition);
            set_json(&mut status, &["conditions"], conditions.into());
        }
        let (mut evaluator, mut faults) = (self.evaluator(state, resource), Vec::new());
        for (path, expression) in self.status_expressions() {
            let keys: Vec<&str> = path.split('.').collect();
            let is_known = |name| self.values.as_ref().is_some_and(|it| it.contains_key(name));
            let has_values = expression.uses.values.iter().all(is_known);
            // The field keeps what it has until a plan has been applied. Conditions cannot wait for that.
            if !has_values && (self.values.is_none() || path != "conditions") {
                continue;
            }
            match evaluator.evaluate(expression, &format!("`status.{path}`")) {
                Ok(own @ (Value::Null | Value::Array(_))) if path == "conditions" => {
                    let all = self.with_other_conditions(own, before, expression);
                    match all.is_empty() {
                        true => remove(&mut status, &keys),
                        false => set_json(&mut status, &keys, all.into()),
                    }
                }
                Ok(Value::Null) => remove(&mut status, &keys),
                Ok(value) => set_json(&mut status, &keys, value),
                Err(fault) if has_values => faults.push(*fault),
                // The Operand is blocked, and says why.
                Err(_) => {}
            }
        }
        for condition in status
            .get_mut("conditions")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let is_same = |old: &&Value| {
                ["type", "status"]
                    .iter()
                    .all(|key| old.get(key) == condition.get(key))
            };
            let since = list_at(before, "/conditions")
                .iter()
                .find(is_same)
                .and_then(|old| old.get("lastTransitionTime"));
            let since = since
                .cloned()
                .unwrap_or_else(|| format_time(self.runtime.now()).into());
            condition
                .as_object_mut()
                .map(|fields| fields.entry("lastTransitionTime").or_insert(since));
        }
        self.faults.extend(faults);
        status
    }

    /// A type that the Blueprint names is its own, even while the expression leaves that condition out.
    fn with_other_conditions(
        &self,
        own: Value,
        before: &Value,
        expression: &Expression,
    ) -> Vec<Value> {
        let own = own.as_array().cloned().unwrap_or_default();
        let values = self.blueprint().logic.values.iter();
        let used = values.filter(|(name, _)| expression.uses.values.contains(name));
        let text: String = used
            .map(|(_, it)| it.text())
            .chain([expression.text()])
            .collect();
        let is_foreign = |old: &&Value| {
            let kind = text_at(old, "/type");
            own.iter().all(|new| text_at(new, "/type") != kind)
                && !text.contains(&format!("'{kind}'"))
                && !text.contains(&format!("\"{kind}\""))
        };
        let others = list_at(before, "/conditions").iter().filter(is_foreign);
        own.iter().chain(others).cloned().collect()
    }

    fn evaluator(&self, state: State, resource: &Value) -> Evaluator {
        let operand = self.operand.as_deref().unwrap_or(&Value::Null);
        let parameters = self
            .blueprint()
            .spec
            .parameters
            .iter()
            .map(|(name, declared)| {
                let given = operand
                    .pointer("/spec/parameters")
                    .and_then(|given| given.get(name))
                    .filter(|it| !it.is_null());
                (
                    name,
                    given
                        .or(declared.default.as_ref())
                        .cloned()
                        .unwrap_or_default(),
                )
            });
        let without_managers = |object: &Value| {
            let mut object = object.clone();
            remove(&mut object, &["metadata", "managedFields"]);
            object
        };
        let mut objects = Value::Object(Map::new());
        for object in &self.objects {
            set_json(
                &mut objects,
                &[text_at(object, "/kind"), text_at(object, "/metadata/name")],
                without_managers(object),
            );
        }
        let mut evaluator = Evaluator::new();
        for (name, value) in [
            ("parameters", parameters.collect()),
            ("name", json!(&*self.id.name)),
            (
                "namespace",
                json!(self.operand_id().map(|id| id.namespace.to_string())),
            ),
            ("ready", json!(state.ready)),
            ("stalled", json!(state.stalled)),
            ("reason", json!(state.reason)),
            ("message", json!(state.message)),
            (
                "status",
                operand.get("status").cloned().unwrap_or_else(|| json!({})),
            ),
            ("objects", objects),
            ("resource", without_managers(resource)),
        ] {
            evaluator.set(name, &value);
        }
        for name in self.blueprint().logic.values_in_status() {
            let known = self.values.as_ref().and_then(|it| it.get(name));
            let value = known.unwrap_or(&Value::Null);
            evaluator.set_value(name, value);
            if !STATUS_VARIABLES.contains(&name.as_str()) && name != "parameters" {
                evaluator.set(name, value);
            }
        }
        evaluator
    }
}

fn remove(object: &mut Value, keys: &[&str]) {
    let Some((last, parents)) = keys.split_last() else {
        return;
    };
    let parent = parents
        .iter()
        .try_fold(object, |node, key| node.get_mut(key));
    parent
        .and_then(Value::as_object_mut)
        .map(|fields| fields.remove(*last));
}
