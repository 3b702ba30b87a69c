//! A shared source as an editor shows it, one text for each key, and the file that those texts make together.

use super::sources::{SPEC, SharedSource, SourceRole};
use crate::diagnostic::{Diagnostic, Location};
use crate::model::File;
use crate::object::Id;
use crate::yaml::{Node, Source, decode_text, read_value, to_yaml};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use tsify::Tsify;

pub type Texts = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct Edit {
    pub source: SharedSource,
    /// As it is stored. If it does not exist, it has only a type and a name.
    object: Value,
    /// The keys that the user has changed. One that is emptied is removed.
    #[serde(default)]
    pub texts: Texts,
}

#[derive(Default, Serialize, Tsify)]
pub struct SourceContent {
    #[tsify(type = "Record<string, string>")]
    texts: Texts,
    /// The keys that hold something, such as a certificate in DER, that an editor can neither show nor add to.
    binary: Vec<String>,
}

impl Edit {
    fn field(&self, key: &str) -> &Value {
        self.object.get(key).unwrap_or(&Value::Null)
    }

    fn is_secret(&self) -> bool {
        self.field("kind") == "Secret"
    }

    /// With `edits` laid over what is stored.
    fn data(&self, edits: &Texts) -> Map<String, Value> {
        let mut data = self.field("data").as_object().cloned().unwrap_or_default();
        for (key, text) in edits {
            let text = ended(text);
            match text.trim() {
                "" => data.remove(key),
                _ if self.is_secret() => data.insert(key.clone(), BASE64.encode(text).into()),
                _ => data.insert(key.clone(), text.into()),
            };
        }
        data
    }

    pub fn content(&self) -> SourceContent {
        let (texts, data) = (self.texts(&Texts::new()), self.data(&Texts::new()));
        let others = self
            .field("binaryData")
            .as_object()
            .into_iter()
            .flat_map(Map::keys);
        let unread =
            (data.keys()).filter(|it| self.source.keys.contains(it) && !texts.contains_key(*it));
        SourceContent {
            binary: unread.chain(others).cloned().collect(),
            texts,
        }
    }

    fn texts(&self, edits: &Texts) -> Texts {
        if self.source.role == SourceRole::Spec {
            let stored = || to_yaml(&Node::from(self.field(SPEC)));
            return [(
                SPEC.into(),
                edits.get(SPEC).map_or_else(stored, |it| ended(it)),
            )]
            .into();
        }
        let read = |(key, value): (String, Value)| {
            let text = match value.as_str()? {
                text if !self.is_secret() => text.into(),
                _ if !self.source.keys.contains(&key) => return None,
                encoded => decode_text(&BASE64.decode(encoded).ok()?).ok()?.into(),
            };
            Some((key, text))
        };
        self.data(edits).into_iter().filter_map(read).collect()
    }

    /// What to store as its `data`, or as its `spec`.
    pub fn value(&self) -> Value {
        if self.source.role == SourceRole::Spec {
            let text = self.texts.get(SPEC);
            let read = |text: &String| {
                read_value(&Source::new(SPEC, text), &mut Vec::new())
                    .node
                    .to_json()
            };
            return text.map_or_else(|| self.field(SPEC).clone(), read);
        }
        self.data(&self.texts).into()
    }

    /// With `edits` laid over what is stored. Each text keeps its lines, so that a fault can be placed in it.
    pub fn file(&self, edits: &Texts) -> EditedFile {
        let (texts, mut others) = (self.texts(edits), self.data(edits));
        let mut rest = self.object.as_object().cloned().unwrap_or_default();
        rest.retain(|key, _| key != SPEC && key != "data");
        others.retain(|key, _| !texts.contains_key(key));
        rest.extend(self.is_secret().then(|| ("data".into(), others.into())));
        let (mut content, mut keys) = (to_yaml(&Node::from(&Value::Object(rest))), Vec::new());
        match self.source.role {
            SourceRole::Spec => {}
            _ if self.is_secret() => content += "stringData:\n",
            _ => content += "data:\n",
        }
        for (key, text) in texts {
            keys.push((content.lines().count() as u32 + 1, key.clone()));
            let indented = |indent| {
                String::from_iter(text.split_inclusive('\n').flat_map(|line| [indent, line]))
            };
            let is_literal = text
                .chars()
                .all(|it| matches!(it, '\n' | '\t') || !it.is_control());
            content += &match text.strip_suffix('\n') {
                _ if self.source.role == SourceRole::Spec => format!("{SPEC}:\n{}", indented("  ")),
                _ if !is_literal => format!("  {}: {}\n", json!(key), json!(text)),
                Some(_) => format!("  {}: |2+\n{}", json!(key), indented("    ")),
                None => format!("  {}: |2-\n{}\n", json!(key), indented("    ")),
            };
        }
        let label = Id::parse(&self.source.id)
            .map(|it| it.label())
            .unwrap_or_default();
        EditedFile {
            file: File::new(format!("the edited {label}"), content),
            keys,
        }
    }
}

fn ended(text: &str) -> String {
    format!("{}\n", text.strip_suffix('\n').unwrap_or(text))
}

pub struct EditedFile {
    pub file: File,
    /// Each with its line, in order. Its text starts on the next.
    keys: Vec<(u32, String)>,
}

impl EditedFile {
    pub fn holds(&self, at: &Location) -> bool {
        at.file.as_ref() == Some(&self.file.path)
    }

    fn key_at(&self, line: u32) -> Option<(&str, u32)> {
        let (start, key) = self.keys.iter().rfind(|(start, _)| *start <= line)?;
        Some((key, (line - start).max(1)))
    }

    /// A place in the file becomes one whose `file` is a key.
    pub fn place(&self, at: &mut Location) {
        if self.holds(at) {
            let (key, line) = at.line.and_then(|it| self.key_at(it)).unzip();
            (at.file, at.line, at.column) = (key.map(String::from), line, None);
        }
    }

    /// Also for a place that its message names.
    pub fn place_fault(&self, fault: &mut Diagnostic) {
        if self.holds(&fault.at) {
            self.place(&mut fault.at);
            fault.at.line = fault.value_line.or(fault.at.line);
        }
        let prefix = format!("{}:", self.file.path);
        if let Some((before, place)) = fault.message.split_once(&prefix) {
            let after = place.trim_start_matches(|it: char| it.is_ascii_digit());
            let line = place.strip_suffix(after).and_then(|it| it.parse().ok());
            if let Some((key, line)) = line.and_then(|it| self.key_at(it)) {
                let column = after
                    .strip_prefix(':')
                    .filter(|it| it.starts_with(char::is_numeric));
                let after = column.map_or(after, |it| it.trim_start_matches(char::is_numeric));
                fault.message = format!("{before}line {line} of `{key}`{after}");
            }
        }
    }
}
