//! Secrets whose values the controller generates.

use super::Object;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) const GENERATE: &str = "fitout.dev/generate";
const MOST_KEYS: usize = 64;

impl Object {
    /// The keys that get random values. Empty for any other object.
    pub fn generated_keys(&self) -> Vec<&str> {
        let list = self.annotation(GENERATE).unwrap_or_default();
        let keys = list.split(',').map(str::trim);
        keys.filter(|key| !key.is_empty()).collect()
    }

    pub fn check_generated_keys(&self) -> Option<Diagnostic> {
        let path = ["metadata", "annotations", GENERATE];
        self.root.at(&path)?;
        let keys = self.generated_keys();
        let is_key_character = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let is_invalid = |key: &&&str| {
            key.len() > 253
                || **key == "."
                || key.starts_with("..")
                || !key.chars().all(is_key_character)
        };
        let is_given = |key: &&&str| {
            let mut fields = ["data", "stringData"].into_iter();
            fields.any(|field| self.root.at(&[field, key]).is_some())
        };
        let (message, help) = if !self.is("", "Secret") {
            (
                format!("`{GENERATE}` is on a {}", self.kind()),
                "put it on a Secret",
            )
        } else if keys.is_empty() || keys.len() > MOST_KEYS {
            (
                format!("`{GENERATE}` must list from 1 to {MOST_KEYS} keys"),
                "write text with commas between the keys, such as `password,token`",
            )
        } else if let Some(key) = keys.iter().find(is_invalid) {
            (
                format!("`{key}` cannot be a key of a Secret"),
                "use letters, digits, `-`, `_` and `.`, with commas between the keys",
            )
        } else {
            let key = keys.iter().find(is_given)?;
            (
                format!("the key `{key}` is generated, and has a value in the manifest too"),
                "remove the value",
            )
        };
        let fault = Diagnostic::error(Code::FieldInvalid, message).help(help);
        Some(fault.at(&self.located().keys(&path)))
    }
}
