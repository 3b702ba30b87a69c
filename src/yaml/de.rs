//! From the tree to Rust types. Where serde would stop at the first fault, this reports it, supplies an empty value
//! and goes on, so that one run shows them all. Types therefore default every field and check what is required later.

use super::located::Located;
use super::node::{Entry, Node};
use crate::diagnostic::{Code, Diagnostic};
use serde::de::value::{Error, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use serde_json::Value as Json;

/// Reads a `T`. `name` is what messages call it, such as `spec`.
pub(crate) fn deserialize<T: DeserializeOwned + Default>(
    located: &Located,
    name: &str,
    faults: &mut Vec<Diagnostic>,
) -> T {
    T::deserialize(Reading {
        located: located.clone(),
        name: name.into(),
        faults,
    })
    .unwrap_or_else(|error| {
        faults.push(
            Diagnostic::error(
                Code::FieldInvalid,
                format!("`{name}` is not valid: {error}"),
            )
            .at(located),
        );
        T::default()
    })
}

/// For `deserialize_with`: any scalar as its text, so that the version `2.30` is not `2.3`.
pub(crate) fn as_written<'de, D: de::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    struct Text;

    impl Visitor<'_> for Text {
        type Value = Option<String>;

        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("a string")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(Some(text.into()))
        }
    }

    deserializer.deserialize_identifier(Text)
}

struct Reading<'a> {
    located: Located,
    name: String,
    faults: &'a mut Vec<Diagnostic>,
}

impl<'a> Reading<'a> {
    fn expect(&mut self, is_right: bool, expected: &str) {
        if !is_right {
            let node = &self.located.node;
            let message = format!(
                "`{}` must be {expected}, but is {}",
                self.name,
                node.describe()
            );
            let help = match (expected, node.text()) {
                ("a string", Some(_)) if !node.is_null() => "put it in quotes".into(),
                ("a list", _) => "write it as `[item]`, or with a dash before each item".into(),
                ("true or false" | "a whole number" | "a number", Some(_))
                    if !node.is_unquoted() =>
                {
                    "remove the quotes".into()
                }
                _ => format!("give {expected} here"),
            };
            self.faults.push(
                Diagnostic::error(Code::FieldType, message)
                    .help(help)
                    .at(&self.located),
            );
        }
    }

    /// `fields` are the keys that a struct knows; a map takes any.
    fn entries(mut self, fields: Option<&[&str]>) -> Entries<'a> {
        self.expect(
            self.located.node.is_map() || self.located.node.is_null(),
            "a mapping",
        );
        let mut entries = Vec::new();
        for entry in self.located.node.entries() {
            match fields {
                Some(fields) if !fields.contains(&entry.key.as_str()) => {
                    let fault = Diagnostic::error(
                        Code::FieldUnknown,
                        format!("`{}` has no field `{}`", self.name, entry.key),
                    );
                    self.faults.push(
                        fault
                            .suggest(&entry.key, fields.iter().copied())
                            .at(&self.located.of_key(entry)),
                    );
                }
                // As in Kubernetes, a field that is empty is not set.
                Some(_) if entry.value.is_null() => {}
                _ => entries.push(entry.clone()),
            }
        }
        entries.reverse();
        Entries {
            parent: self,
            entries,
        }
    }
}

impl<'de> de::Deserializer<'de> for Reading<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self
            .located
            .node
            .text()
            .map(|_| self.located.node.to_json())
        {
            None if self.located.node.is_map() => self.deserialize_map(visitor),
            None => self.deserialize_seq(visitor),
            Some(Json::Bool(value)) => visitor.visit_bool(value),
            Some(Json::String(text)) => visitor.visit_string(text),
            Some(Json::Number(number)) => match (number.as_i64(), number.as_u64()) {
                (Some(value), _) => visitor.visit_i64(value),
                (_, Some(value)) => visitor.visit_u64(value),
                _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Some(_) => visitor.visit_unit(),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let value = self.located.node.as_bool();
        self.expect(value.is_some(), "true or false");
        visitor.visit_bool(value.unwrap_or_default())
    }

    fn deserialize_u32<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let value = self
            .located
            .node
            .as_i64()
            .and_then(|value| u32::try_from(value).ok());
        self.expect(
            value.is_some(),
            if self.located.node.describe() == "a number" {
                "a whole number from 0"
            } else {
                "a whole number"
            },
        );
        visitor.visit_u32(value.unwrap_or(1))
    }

    fn deserialize_f64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let value = self.located.node.to_json().as_f64();
        self.expect(value.is_some(), "a number");
        visitor.visit_f64(value.unwrap_or(f64::NAN))
    }

    fn deserialize_string<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        self.expect(self.located.node.as_str().is_some(), "a string");
        visitor.visit_str(self.located.node.text().unwrap_or_default())
    }

    fn deserialize_identifier<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        self.expect(self.located.node.text().is_some(), "a string");
        visitor.visit_str(self.located.node.text().unwrap_or_default())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.located.node.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        self.expect(
            self.located.node.is_list() || self.located.node.is_null(),
            "a list",
        );
        visitor.visit_seq(Items {
            parent: self,
            next: 0,
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries(None))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries(Some(fields)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let given = self
            .located
            .node
            .text()
            .unwrap_or(self.located.node.describe());
        let found = variants.iter().find(|variant| **variant == given);
        if found.is_none() {
            let fault = Diagnostic::error(
                Code::FieldInvalid,
                format!("`{}` cannot be `{given}`", self.name),
            );
            self.faults.push(
                fault
                    .suggest(given, variants.iter().copied())
                    .at(&self.located),
            );
        }
        visitor.visit_enum(StrDeserializer::new(
            found.or(variants.first()).copied().unwrap_or_default(),
        ))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct ignored_any
    }
}

struct Items<'a> {
    parent: Reading<'a>,
    next: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Reading {
            located,
            name,
            faults,
        } = &mut self.parent;
        let Some(item) = located.node.items().get(self.next) else {
            return Ok(None);
        };
        let name = format!("{name}[{}]", self.next);
        self.next += 1;
        seed.deserialize(Reading {
            located: located.of(item),
            name,
            faults,
        })
        .map(Some)
    }
}

struct Entries<'a> {
    parent: Reading<'a>,
    /// The next one is last.
    entries: Vec<Entry>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.entries
            .last()
            .map(|entry| seed.deserialize(StrDeserializer::new(&entry.key)))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let Reading {
            located,
            name,
            faults,
        } = &mut self.parent;
        let entry = self
            .entries
            .pop()
            .unwrap_or_else(|| Entry::new("", Node::null()));
        let located = if entry.value.text().is_some() {
            located.of(&entry.value)
        } else {
            located.of_key(&entry)
        };
        seed.deserialize(Reading {
            located,
            name: format!("{name}.{}", entry.key),
            faults,
        })
    }
}
