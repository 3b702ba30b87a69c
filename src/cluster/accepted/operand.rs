//! The Operand that is kept for a resource.

use super::pass::Pass;
use crate::cluster::api::{ApiObject, MUST_BE_NEW, text_at, version_guard};
use crate::cluster::operand::{RESOURCE_GENERATION, controller_of};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::Mapping;
use crate::model::{API_VERSION, GROUP};
use crate::object::{Id, Object};
use crate::yaml::Node;
use serde_json::{Value, json};

/// It was made for a resource that has since been deleted with `--cascade=orphan`. The next of that name adopts it.
fn is_orphan(ApiObject { metadata, .. }: &ApiObject) -> bool {
    metadata.annotations.contains_key(RESOURCE_GENERATION)
        && controller_of(&metadata.owner_references).is_none()
}

impl Pass<'_> {
    pub(super) fn operand_id(&self) -> Option<Id> {
        let own = Some(&*self.id.namespace).filter(|namespace| !namespace.is_empty());
        let namespace = own.or(self
            .blueprint()
            .spec
            .accepts
            .get(self.position)?
            .namespace
            .as_deref())?;
        Some(Id::new(GROUP, "Operand", namespace, &self.id.name))
    }

    pub(super) fn write_operand(&mut self, id: &Id) -> Option<ApiCall> {
        let call = |verb, body: Value| ApiCall::new(verb, id, API_VERSION).whole().body(&body);
        let owner = self
            .operand
            .as_ref()
            .and_then(|it| controller_of(&it.metadata.owner_references));
        let owner =
            owner.filter(|owner| owner["kind"] == *self.id.kind && owner["name"] == *self.id.name);
        match (&self.operand, owner) {
            // Its deletion starts another pass.
            (Some(operand), Some(_)) if operand.is_deleted() => return None,
            // The garbage collector would do this too, but is slow to learn of a new kind.
            (Some(operand), Some(owner))
                if self
                    .resource
                    .as_ref()
                    .is_none_or(|it| owner["uid"] != *it.metadata.uid) =>
            {
                self.resource = None;
                return Some(call(
                    Verb::Delete,
                    json!({"preconditions": {"resourceVersion": operand.metadata.resource_version}}),
                ));
            }
            (Some(operand), owner)
                if (owner.is_none() && !is_orphan(operand))
                    || text_at(operand, "/spec/blueprint") != self.blueprint().name =>
            {
                let message = format!(
                    "{} exists, and was not made for this {} and Blueprint",
                    id.label(),
                    self.id.kind
                );
                let help = "delete that Operand, or give this resource another name";
                self.faults
                    .push(Diagnostic::error(Code::OperandConflict, message).help(help));
                self.operand = None;
                return None;
            }
            _ => {}
        }
        let spec = self.mapped_spec(&id.namespace)?;
        let resource = self.resource.as_ref()?;
        let generation = resource.metadata.generation.to_string();
        let owner = json!({
            "apiVersion": text_at(resource, "/apiVersion"), "kind": &*self.id.kind, "name": &*self.id.name,
            "uid": resource.metadata.uid, "controller": true,
        });
        let Some(operand) = &self.operand else {
            let metadata = json!({
                "name": &*id.name, "namespace": &*id.namespace, "resourceVersion": MUST_BE_NEW,
                "annotations": {RESOURCE_GENERATION: generation}, "ownerReferences": [owner],
            });
            return Some(call(
                Verb::Apply,
                json!({"apiVersion": API_VERSION, "kind": "Operand", "metadata": metadata, "spec": spec}),
            ));
        };
        let mut metadata = operand.metadata.clone();
        let is_edited = metadata
            .annotations
            .insert(RESOURCE_GENERATION.into(), generation.clone())
            != Some(generation);
        metadata
            .owner_references
            .extend(is_orphan(operand).then_some(owner));
        let patch = json!([
            version_guard(&metadata.resource_version),
            {"op": "add", "path": "/metadata/annotations", "value": metadata.annotations},
            {"op": "add", "path": "/metadata/ownerReferences", "value": metadata.owner_references},
            {"op": "add", "path": "/spec", "value": spec},
        ]);
        (operand.get("spec") != Some(&spec) || is_edited || is_orphan(operand))
            .then(|| call(Verb::Patch, patch))
    }

    fn mapped_spec(&mut self, namespace: &str) -> Option<Value> {
        let (resource, blueprint, mut faults) =
            (self.resource.as_ref()?, self.blueprint(), Vec::new());
        let located = blueprint.located.key("accepts").index(self.position);
        let mapping = Mapping::read(
            blueprint.spec.accepts.get(self.position)?,
            &located,
            &mut faults,
        );
        let operand = mapping.operand(
            &Object::generated(Node::from(&**resource)),
            namespace,
            &blueprint.name,
        );
        self.faults
            .extend(faults.into_iter().chain(operand.diagnostics));
        (!has_errors(&self.faults)).then(|| operand.located.node.to_json())
    }
}
