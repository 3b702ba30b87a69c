//! The API server, as data: the calls that a host is asked to make, and their answers.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::Id;
pub(super) use crate::object::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// No object has this resourceVersion, and the server ignores it on creation: the apply creates, or fails.
pub(super) const MUST_BE_NEW: &str = "1";
/// How often one pass reads an object again after a write has met a newer version.
pub(super) const MOST_CONFLICTS: u8 = 8;

/// An object in a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    /// `group/Kind/namespace/name`.
    pub id: String,
    pub group: String,
    /// Empty when any served version will do.
    pub version: String,
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
}

impl ObjectRef {
    pub fn new(id: &str, api_version: &str) -> Self {
        let mut parts = id.splitn(4, '/').map(str::to_owned);
        let mut next = || parts.next().unwrap_or_default();
        let version = api_version.rsplit('/').next().unwrap_or_default().to_owned();
        Self { id: id.to_owned(), group: next(), version, kind: next(), namespace: next(), name: next() }
    }

    pub(super) fn namespace(name: &str) -> Self {
        Self::new(&format!("/Namespace//{name}"), "v1")
    }

    pub(super) fn to_id(&self) -> Id {
        Id::new(&self.group, &self.kind, &self.namespace, &self.name)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }
}

impl std::fmt::Display for ObjectRef {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.namespace.as_str() {
            "" => write!(out, "{} {}", self.kind, self.name),
            namespace => write!(out, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Get,
    /// The first objects of the target's kind and namespace that the call's `list` selects.
    List,
    /// A forced server-side apply.
    Apply,
    /// A forced server-side apply that the server checks and does not store.
    DryRun,
    Delete,
    /// A JSON patch.
    Patch,
    /// A JSON patch of the `status` subresource.
    PatchStatus,
}

/// One request to make.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ApiCall {
    /// Tells the calls of one batch apart. The host gives it back with the answer.
    pub index: usize,
    pub verb: Verb,
    pub target: ObjectRef,
    /// The user to impersonate. Without one, the controller asks as itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The answer needs to hold no more than the object's metadata.
    pub metadata_only: bool,
    /// JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list: Option<ListQuery>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ListQuery {
    pub label_selector: String,
    pub field_selector: String,
    pub limit: u32,
}

impl ApiCall {
    pub fn new(index: usize, verb: Verb, target: &ObjectRef, body: Option<&Value>) -> Self {
        let body = body.map(|body| escape_for_yaml(&body.to_string()));
        Self { index, verb, target: target.clone(), user: None, metadata_only: true, body, list: None }
    }
}

/// Escapes the characters that JSON may hold bare, and that YAML refuses or folds. The server reads an apply as YAML.
pub(super) fn escape_for_yaml(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                safe.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// The API server's answer to a call.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum ApiAnswer {
    Response {
        status: u16,
        text: String,
    },
    /// The server does not know the kind, so nothing was sent.
    Unserved,
    /// The kind is cluster-scoped and the target has a namespace, or the reverse, so nothing was sent.
    WrongScope,
}

/// An [`ApiAnswer`] with its body parsed.
pub(super) enum Reply {
    Object(Value),
    Unserved,
    WrongScope,
    Refused(Refusal),
}

impl From<ApiAnswer> for Reply {
    fn from(answer: ApiAnswer) -> Self {
        match answer {
            ApiAnswer::Unserved => Reply::Unserved,
            ApiAnswer::WrongScope => Reply::WrongScope,
            ApiAnswer::Response { status, text } => match serde_json::from_str::<Value>(&text) {
                Ok(object) if status < 300 => Reply::Object(object),
                Ok(failure) => Reply::Refused(Refusal { status, message: text_at(&failure, "/message").to_owned() }),
                Err(_) => Reply::Refused(Refusal { status, message: format!("HTTP status {status}") }),
            },
        }
    }
}

/// An answer with an error status.
pub(super) struct Refusal {
    pub status: u16,
    pub message: String,
}

impl Refusal {
    pub fn is_missing(&self) -> bool {
        self.status == 404
    }

    pub fn is_conflict(&self) -> bool {
        self.status == 409
    }

    /// The manifest itself is at fault. A field that the schema lacks is answered with 500.
    pub fn is_invalid(&self) -> bool {
        matches!(self.status, 400 | 413 | 422) || self.message.contains("failed to create typed patch object")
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
        self.status == 422 && PHRASES.iter().any(|phrase| own_words().any(|words| words.contains(phrase)))
    }

    pub fn diagnose(&self, action: &str, target: &ObjectRef) -> Diagnostic {
        // The server quotes the values that it rejects, and so may a webhook or an admission policy, with any status.
        let cause = match target.is("", "Secret") {
            true if self.message.contains(" denied ") => "an admission webhook or policy denies it",
            true if self.is_invalid() => "the API server finds it invalid",
            _ => &self.message,
        };
        let fault = |code| Diagnostic::error(code, format!("cannot {action} {target}: {cause}"));
        match self.status {
            _ if self.is_immutable() => fault(Code::FieldImmutable)
                .help("undo the change, or delete the object so that the controller creates it afresh"),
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
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub(super) fn list_at<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
