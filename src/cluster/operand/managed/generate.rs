//! Giving a Secret its random values.
//!
//! They are written apart from the apply, and so by another field manager. No later apply can then change or remove them.

use super::{ManagedObject, Owner};
use crate::cluster::api::{Failure, Reply, list_at, version_guard};
use crate::cluster::operand::owner::is_ours;
use crate::cluster::protocol::Verb;
use crate::cluster::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OWNER;
use crate::yaml::set_json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Map, Value, json};

/// Letters and digits, which need no escape in a URL or a shell. They hold 190 bits.
const LENGTH: usize = 32;

#[derive(Default)]
pub(crate) struct Generated {
    pub keys: Vec<String>,
    /// The keys that the cluster's Secret does not have.
    pub(super) lacking: Vec<String>,
    /// What an earlier manifest gave for the keys. An apply that left these out would remove them.
    pub(super) applied: Map<String, Value>,
    has_data: bool,
}

impl Generated {
    pub fn lacks_values(&self) -> bool {
        !self.lacking.is_empty()
    }

    /// `live` is null if there is no Secret.
    pub(super) fn read(&mut self, live: &Value) {
        if self.keys.is_empty() {
            return;
        }
        let (data, managers) = (&live["data"], list_at(live, "/metadata/managedFields"));
        let ours = managers.iter().find(|it| is_ours(it));
        let ours = ours.and_then(|it| it.pointer("/fieldsV1/f:data"));
        let is_applied =
            |key: &&String| ours.is_some_and(|it| it.get(format!("f:{key}")).is_some());
        let keys = || self.keys.iter();
        self.lacking = keys()
            .filter(|it| data.get(it).is_none())
            .cloned()
            .collect();
        self.applied = (keys().filter(is_applied))
            .filter_map(|key| Some((key.clone(), data.get(key)?.clone())))
            .collect();
        self.has_data = data.is_object();
    }
}

impl ManagedObject {
    pub(super) async fn generate(
        &mut self,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<(), Failure> {
        let mut values = Map::new();
        for key in &self.generated.lacking {
            let text = runtime.random_text(LENGTH).await?;
            values.insert(key.clone(), BASE64.encode(text).into());
        }
        let call = match self.version() {
            Some(version) => self.call(Verb::Patch).body(&self.addition(version, values)),
            None => self.call(Verb::Create).body(&self.creation(values)),
        };
        match owner.account.call(runtime, call).await? {
            Reply::Object(live) => {
                self.set_whole(&live);
                (self.entry.uid, self.written) = (Some(live.metadata.uid.clone()), true);
                self.generated.lacking.clear();
            }
            reply => self.answer(reply, owner, runtime.now()),
        }
        Ok(())
    }

    fn addition(&self, version: &str, values: Map<String, Value>) -> Value {
        let add = |path: String, value| json!({"op": "add", "path": path, "value": value});
        let mut patch = vec![version_guard(version)];
        if !self.generated.has_data {
            patch.push(add("/data".into(), json!({})));
        }
        patch.extend(
            values
                .into_iter()
                .map(|(key, it)| add(format!("/data/{key}"), it)),
        );
        patch.into()
    }

    /// The manifest's own keys are left to the apply, which can remove only what it alone has written.
    fn creation(&self, values: Map<String, Value>) -> Value {
        let mut secret = self.body(Verb::Create);
        if secret.get("immutable") != Some(&Value::Bool(true)) {
            set_json(&mut secret, &["data"], json!({}));
        }
        for (key, value) in values {
            set_json(&mut secret, &["data", &key], value);
        }
        secret
    }

    /// New values would lock the workloads out of whatever has stored the old ones.
    pub(super) fn refuse_lost_secret(&mut self, owner: &Owner) -> bool {
        if self.generated.keys.is_empty() || self.entry.uid.is_none() {
            return false;
        }
        let message = format!(
            "{} has been deleted, and what runs may depend on its generated values",
            self.id.label()
        );
        let help = format!(
            "restore it; or, to get new values, create it empty with the annotation `{OWNER}: {}`",
            owner.id.namespaced_name()
        );
        self.fail(Diagnostic::error(Code::SecretLost, message).help(help));
        true
    }
}
