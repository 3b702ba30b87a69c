//! Calls to the API server, and their answers.

use super::protocol::{Answer, ApiCall, ObjectRef, Verb};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Labels;
use crate::object::Id;
pub(super) use crate::yaml::list_at;
use crate::yaml::set_json;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// No object has this resourceVersion, and the server ignores it on creation: the apply creates, or fails.
pub(super) const MUST_BE_NEW: &str = "1";
/// How often one pass reads an object again after a write has met a newer version.
pub(super) const MOST_CONFLICTS: u8 = 8;

impl ApiCall {
    /// Its answer has only metadata, unless it is made [`whole`](Self::whole).
    pub(super) fn new(verb: Verb, id: &Id, api_version: &str) -> Self {
        let target = ObjectRef::new(id, api_version);
        Self {
            verb,
            target,
            user: None,
            metadata_only: true,
            body: None,
            query: Vec::new(),
            time_limit: None,
        }
    }

    /// Of an immutable ConfigMap or Secret.
    pub(super) fn creation(id: &Id, mut content: Value) -> Self {
        set_json(&mut content, &["immutable"], true.into());
        set_json(&mut content, &["metadata", "name"], json!(&*id.name));
        Self::new(Verb::Create, id, "v1").body(&content)
    }

    /// It needs no right beside those for a watch.
    pub(super) fn list_of_one(id: &Id, api_version: &str) -> Self {
        Self::new(Verb::List, id, api_version)
            .query("fieldSelector", &format!("metadata.name={}", id.name))
    }

    pub(super) fn until(self, deadline: i64, now: i64) -> Self {
        Self {
            time_limit: u32::try_from((deadline - now).max(1)).ok(),
            ..self
        }
    }

    pub(super) fn whole(self) -> Self {
        Self {
            metadata_only: false,
            ..self
        }
    }

    pub(super) fn body(self, body: &Value) -> Self {
        Self {
            body: Some(escape_for_yaml(&body.to_string())),
            ..self
        }
    }

    pub(super) fn query(mut self, key: &str, value: &str) -> Self {
        self.query.push((key.into(), value.into()));
        self
    }
}

/// Escapes the characters that JSON may hold bare, and that YAML refuses or folds. The server reads an apply as YAML.
pub(super) fn escape_for_yaml(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                safe.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// An object as the server has sent it. It derefs to its JSON, which is parsed only then, and is null if too deep.
#[derive(Default)]
pub(super) struct ApiObject {
    pub metadata: Metadata,
    pub text: String,
    /// Otherwise it has only its metadata.
    pub is_whole: bool,
    json: OnceCell<Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<String>,
    pub deletion_timestamp: Option<String>,
    pub finalizers: Vec<String>,
    pub labels: Labels,
    pub annotations: Labels,
    pub owner_references: Vec<Value>,
}

impl ApiObject {
    pub fn read(text: String, is_whole: bool) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct Head {
            #[serde(default)]
            metadata: Metadata,
        }
        let Head { metadata } = serde_json::from_str(&text)?;
        Ok(Self {
            metadata,
            text,
            is_whole,
            json: OnceCell::new(),
        })
    }

    pub fn is_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Its top-level fields, unparsed, so that they may have any depth.
    pub fn fields(&self) -> BTreeMap<String, &RawValue> {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// Its text without `managedFields`, which are often half of it.
    pub fn without_managers(&self) -> Option<String> {
        let mut fields = self.fields();
        let mut metadata: BTreeMap<String, &RawValue> =
            serde_json::from_str(fields.get("metadata")?.get()).ok()?;
        metadata.remove("managedFields");
        let metadata = serde_json::value::to_raw_value(&metadata).ok()?;
        fields.insert("metadata".into(), &metadata);
        serde_json::to_string(&fields).ok()
    }
}

impl std::ops::Deref for ApiObject {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.json
            .get_or_init(|| serde_json::from_str(&self.text).unwrap_or_default())
    }
}

pub(super) enum Reply {
    Object(Box<ApiObject>),
    Unserved,
    WrongScope,
    Refused(Refusal),
}

/// What ends a pass early. The pass is tried again after a pause.
#[derive(Debug)]
pub(super) struct Failure {
    pub message: String,
    /// The API server answered with an error, so it can probably still store a status that says so.
    pub is_answered: bool,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self {
            message,
            is_answered: false,
        }
    }
}

impl Reply {
    pub fn read(answer: Answer, body: String, is_whole: bool) -> Result<Self, Failure> {
        Ok(match answer {
            Answer::Unserved => Self::Unserved,
            Answer::WrongScope => Self::WrongScope,
            Answer::Unreachable => return Err(body.into()),
            Answer::Status(..300) => match ApiObject::read(body, is_whole) {
                Ok(object) => Self::Object(object.into()),
                Err(error) => {
                    return Err(format!("the API server's answer cannot be read: {error}").into());
                }
            },
            Answer::Status(status) => {
                let unreadable = |_| json!({"message": format!("HTTP status {status}")});
                let failure = serde_json::from_str(&body).unwrap_or_else(unreadable);
                let [message, reason] =
                    ["/message", "/reason"].map(|at| text_at(&failure, at).to_owned());
                Self::Refused(Refusal {
                    status,
                    message,
                    reason,
                })
            }
        })
    }

    /// The object, or `None` if the server says that there is none. No other refusal is taken for that.
    pub fn found(self) -> Result<Option<ApiObject>, Failure> {
        match self {
            Self::Refused(refusal) if refusal.is_missing() => Ok(None),
            other => other.object().map(Some),
        }
    }

    pub fn object(self) -> Result<ApiObject, Failure> {
        match self {
            Self::Object(object) => Ok(*object),
            Self::Refused(Refusal {
                status, message, ..
            }) => Err(Failure {
                message: format!("the API server answered {status}: {message}"),
                is_answered: true,
            }),
            Self::Unserved | Self::WrongScope => {
                Err("the API server does not serve the kind".to_owned().into())
            }
        }
    }
}

/// An answer with an error status.
pub(super) struct Refusal {
    pub status: u16,
    pub message: String,
    /// Such as `AlreadyExists`.
    pub reason: String,
}

impl Refusal {
    pub fn is_missing(&self) -> bool {
        self.status == 404
    }

    pub fn is_existing(&self) -> bool {
        self.reason == "AlreadyExists"
    }

    pub fn is_conflict(&self) -> bool {
        self.status == 409
    }

    /// The manifest itself is at fault. A field that the schema lacks is answered with 500.
    pub fn is_invalid(&self) -> bool {
        matches!(self.status, 400 | 413 | 422)
            || self.message.contains("failed to create typed patch object")
    }

    pub fn is_immutable(&self) -> bool {
        const PHRASES: [&str; 10] = [
            " is immutable",
            " are immutable",
            "immutable field",
            "updates to statefulset spec",
            " are forbidden.",
            "cannot change roleRef",
            "may not change",
            "may not be changed",
            "cannot be changed",
            "can not be less",
        ];
        // The server quotes names and values, and those may say anything.
        let unescaped = self.message.replace("\\\\", "").replace("\\\"", "");
        let own_words = || unescaped.split('"').step_by(2);
        self.status == 422
            && PHRASES
                .iter()
                .any(|phrase| own_words().any(|words| words.contains(phrase)))
    }

    pub fn diagnose(&self, action: &str, id: &Id) -> Diagnostic {
        // The server quotes the values that it rejects, and so may a webhook or an admission policy, with any status.
        let cause = match id.is("", "Secret") {
            true if self.message.contains(" denied ") => "an admission webhook or policy denies it",
            true if self.is_invalid() => "the API server finds it invalid",
            _ => &self.message,
        };
        let fault =
            |code| Diagnostic::error(code, format!("cannot {action} {}: {cause}", id.label()));
        match self.status {
            _ if self.is_immutable() => fault(Code::FieldImmutable)
                .help("undo the change, or delete the object so that the controller creates it afresh"),
            403 if crate::proxy::is_proxy_login(id) => fault(Code::ApplyForbidden)
                .help("apply the roles in `deploy`, which let the account `fitout-proxy` write this Secret"),
            403 => fault(Code::ApplyForbidden)
                .help("grant this to the Blueprint's service account; `fitout rbac` prints the roles that it needs"),
            404 | 405 => fault(Code::ApplyRejected),
            _ if self.is_invalid() => fault(Code::ApplyRejected).help("correct the manifest, or the parameter in it"),
            _ => fault(Code::ApiUnavailable),
        }
    }
}

/// The operation that makes a JSON patch fail with a conflict unless the object still has this version.
pub(super) fn version_guard(resource_version: &str) -> Value {
    json!({"op": "replace", "path": "/metadata/resourceVersion", "value": resource_version})
}

/// The string at a JSON pointer, or nothing.
pub(super) fn text_at<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}
