//! An input as a revision stores it.

use super::{Content, Loaded, row_of};
use crate::cluster::api::{escape_for_yaml, list_at, text_at};
use crate::cluster::store::Store;
use crate::diagnostic::mask_passwords;
use crate::object::{Id, digest};
use crate::yaml::{Source, read_value, set_json};
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::rc::Rc;

impl Content {
    fn fields(&self) -> Value {
        serde_json::from_str((*self.rest).as_ref()).unwrap_or_default()
    }

    /// The pace of rollouts is no part of a revision, so that changing it does not start the proof afresh.
    fn hash_as_configuration(&self) -> String {
        let mut fields = self.fields();
        let text = text_at(&fields, "/data/policy");
        let policy = read_value(&Source::new("policy", text), &mut Vec::new());
        let Value::Object(mut policy) = policy.node.to_json() else {
            return digest(&fields.to_string());
        };
        policy.remove("rollout");
        match fields.get_mut("data").and_then(Value::as_object_mut) {
            Some(data) if policy.is_empty() => _ = data.remove("policy"),
            Some(data) => _ = data.insert("policy".into(), policy.into()),
            None => {}
        }
        digest(&fields.to_string())
    }

    /// The same ConfigMap under another id.
    pub fn moved_to(&self, id: &Id) -> Self {
        let mut metadata: Value = serde_json::from_str(&self.metadata).unwrap_or_default();
        set_json(&mut metadata, &["name"], json!(&*id.name));
        set_json(&mut metadata, &["namespace"], json!(&*id.namespace));
        Self {
            facts: self.facts.clone(),
            hash: self.hash.clone(),
            hash_without_pace: self.hash_without_pace.clone(),
            metadata: metadata.to_string(),
            rest: self.rest.clone(),
        }
    }
}

impl Loaded {
    /// Empty if it is absent.
    pub fn hash(&self, is_configuration: bool) -> String {
        let forbidden = String::from_iter(self.forbidden.iter().map(|id| format!("{id} ")));
        match self.objects.as_slice() {
            [] if forbidden.is_empty() => String::new(),
            [(_, it)] if is_configuration => (it
                .hash_without_pace
                .get_or_init(|| it.hash_as_configuration()))
            .clone(),
            [(id, it)] if id.kind == "ConfigMap" => it.hash.clone(),
            // A restored one has the hash of all.
            [(_, first), ..] if first.hash != first.facts => first.hash.clone(),
            all => {
                let facts = all.iter().map(|(id, it)| format!("{id}={} ", it.facts));
                digest(&String::from_iter(facts.chain([forbidden])))
            }
        }
    }

    /// Only the parts that a plan may depend on.
    pub fn stored(&self) -> Value {
        let stored = |(id, content): &(Id, Rc<Content>)| {
            let (all, mut fields) = (content.fields(), json!({}));
            for pointer in row_of(id).into_iter().flat_map(|(_, pointers)| pointers) {
                let keys: Vec<&str> = pointer.split('/').skip(1).collect();
                (all.pointer(pointer).into_iter())
                    .for_each(|it| set_json(&mut fields, &keys, it.clone()));
            }
            let mut metadata: Value = serde_json::from_str(&content.metadata).unwrap_or_default();
            // It repeats the whole object.
            (metadata
                .get_mut("annotations")
                .and_then(Value::as_object_mut))
            .map(|it| it.remove("kubectl.kubernetes.io/last-applied-configuration"));
            json!({"id": id.to_string(), "facts": content.facts, "metadata": metadata, "fields": fields})
        };
        let mut all = json!({"objects": Vec::from_iter(self.objects.iter().map(stored))});
        // A plan that did not need it may be made again after an edit that does.
        if !self.forbidden.is_empty() {
            let ids = self.forbidden.iter().map(Id::to_string);
            set_json(&mut all, &["forbidden"], ids.collect());
        }
        all
    }

    pub fn may_hold_password(&self) -> bool {
        self.objects.iter().any(|(id, content)| {
            let text = (*content.rest).as_ref();
            // kubectl files a proxy's settings there if they were saved as UTF-16.
            let is_encoded = || content.fields().pointer("/binaryData/proxy").is_some();
            id.kind == "Secret" || mask_passwords(text.into()) != text || is_encoded()
        })
    }

    /// It keeps the hash that it was stored under.
    pub fn restore(stored: &Value, hash: &str, store: &Store) -> Option<Self> {
        let restore = |object: &Value| {
            let text = |key| Some(escape_for_yaml(&object.get(key)?.to_string()));
            let content = Content {
                facts: text_at(object, "/facts").into(),
                hash: hash.into(),
                hash_without_pace: OnceCell::from(hash.to_owned()),
                metadata: text("metadata")?,
                rest: store.memory.text(text("fields")?).into(),
            };
            Some((Id::parse(text_at(object, "/id"))?, Rc::new(content)))
        };
        Some(Self {
            objects: (list_at(stored, "/objects").iter().map(restore)).collect::<Option<_>>()?,
            forbidden: (list_at(stored, "/forbidden").iter())
                .map(|id| Id::parse(id.as_str()?))
                .collect::<Option<_>>()?,
        })
    }
}
