//! The Operand that is kept for a resource.

use super::{Acceptance, whole};
use crate::controller::api::{ApiCall, MUST_BE_NEW, ObjectRef, Verb, list_at, text_at, version_guard};
use crate::controller::inputs::Input;
use crate::controller::owner::controller_of;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::{Mapping, missing_namespace};
use crate::model::Blueprint;
use crate::object::Object;
use crate::yaml::Node;
use serde_json::{Value, json};

/// On the Operand. Pacing takes this for the Operand's generation, as a changed mapping edits every Operand at once.
pub(in crate::controller::pass) const RESOURCE_GENERATION: &str = "fitout.dev/resource-generation";

/// It was made for a resource that has since been deleted with `--cascade=orphan`. The next of that name adopts it.
fn is_orphan(operand: &Value) -> bool {
    let was_made = operand.pointer("/metadata/annotations").is_some_and(|it| it.get(RESOURCE_GENERATION).is_some());
    was_made && controller_of(list_at(operand, "/metadata/ownerReferences")).is_none()
}

/// The reference to the resource that an Operand is kept for. Anyone can write an owner reference, so it counts only if it
/// names a resource that would have this very Operand.
pub(in crate::controller::pass) fn controlling_resource<'a>(
    references: &'a [Value],
    name: &str,
    blueprint: &Blueprint,
) -> Option<&'a Value> {
    let owner = controller_of(references).filter(|owner| owner["name"] == name)?;
    let group = text_at(owner, "/apiVersion").rsplit_once('/').map_or("", |(group, _)| group);
    let is_reconciled =
        blueprint.spec.accepts.iter().any(|it| it.reconcile && it.group == group && owner["kind"] == *it.kind);
    is_reconciled.then_some(owner)
}

impl Acceptance {
    pub(super) fn operand_target(&self) -> Option<ObjectRef> {
        let own = Some(&self.target.namespace).filter(|namespace| !namespace.is_empty());
        let namespace = own.or(self.blueprint.spec.accepts.get(self.position)?.namespace.as_ref())?;
        Some(Input::operand(&format!("{namespace}/{}", self.target.name)).target)
    }

    pub(super) fn write_operand(&mut self) -> Option<ApiCall> {
        let Some(target) = self.operand_target() else {
            self.faults.push(missing_namespace(&self.target.kind));
            return None;
        };
        let owner = self.operand.as_ref().and_then(|it| controller_of(list_at(it, "/metadata/ownerReferences")));
        let owner = owner.filter(|owner| owner["kind"] == *self.target.kind && owner["name"] == *self.target.name);
        let uid = self.resource.as_ref().map(|resource| text_at(resource, "/metadata/uid"));
        let is_going = |object: &Option<Value>| {
            object.as_ref().is_some_and(|it| it.pointer("/metadata/deletionTimestamp").is_some())
        };
        if is_going(&self.resource) {
            self.is_over = true;
            return None;
        }
        match (&self.operand, owner) {
            // Its deletion starts another pass.
            (Some(_), Some(_)) if is_going(&self.operand) => return None,
            // The garbage collector would do this too, but is slow to learn of a new kind.
            (Some(operand), Some(owner)) if owner["uid"].as_str() != uid => {
                let options =
                    json!({"preconditions": {"resourceVersion": text_at(operand, "/metadata/resourceVersion")}});
                self.resource = None;
                return Some(ApiCall::new(0, Verb::Delete, &target, Some(&options)));
            }
            (Some(operand), owner)
                if (owner.is_none() && !is_orphan(operand))
                    || operand.pointer("/spec/blueprint") != Some(&json!(self.blueprint.name)) =>
            {
                let fault = Diagnostic::error(
                    Code::OperandConflict,
                    format!("{target} exists, and was not made for this {} and Blueprint", self.target.kind),
                );
                self.faults.push(fault.help("delete that Operand, or give this resource another name"));
                self.operand = None;
                return None;
            }
            _ => {}
        }
        let spec = self.mapped_spec(&target.namespace)?;
        let resource = self.resource.as_ref()?;
        let generation = resource.pointer("/metadata/generation").map(Value::to_string).unwrap_or_default();
        let owner = json!({
            "apiVersion": self.target.api_version(), "kind": self.target.kind, "name": self.target.name,
            "uid": text_at(resource, "/metadata/uid"), "controller": true,
        });
        let Some(operand) = &self.operand else {
            let metadata = json!({
                "name": target.name, "namespace": target.namespace, "resourceVersion": MUST_BE_NEW,
                "annotations": {RESOURCE_GENERATION: generation}, "ownerReferences": [owner],
            });
            let body =
                json!({"apiVersion": target.api_version(), "kind": "Operand", "metadata": metadata, "spec": spec});
            return Some(whole(0, Verb::Apply, &target, Some(&body)));
        };
        let mut annotations =
            operand.pointer("/metadata/annotations").and_then(Value::as_object).cloned().unwrap_or_default();
        let is_edited = annotations.insert(RESOURCE_GENERATION.into(), json!(generation)) != Some(json!(generation));
        let mut owners = list_at(operand, "/metadata/ownerReferences").to_vec();
        owners.extend(is_orphan(operand).then_some(owner));
        let patch = json!([
            version_guard(text_at(operand, "/metadata/resourceVersion")),
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
            {"op": "add", "path": "/metadata/ownerReferences", "value": owners},
            {"op": "add", "path": "/spec", "value": spec},
        ]);
        (operand["spec"] != spec || is_edited || is_orphan(operand))
            .then(|| whole(0, Verb::Patch, &target, Some(&patch)))
    }

    fn mapped_spec(&mut self, namespace: &str) -> Option<Value> {
        let (resource, accepted) = (self.resource.as_ref()?, self.blueprint.spec.accepts.get(self.position)?);
        let mapping =
            Mapping::read(accepted, &self.blueprint.located.key("accepts").index(self.position), &mut self.faults);
        let operand = mapping.operand(&Object::generated(Node::from(resource)), namespace, &self.blueprint.name);
        self.faults.extend(operand.diagnostics);
        (!has_errors(&self.faults)).then(|| operand.located.node.to_json())
    }
}
