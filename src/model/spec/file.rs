//! A file that a host has loaded.

use base64::Engine;
use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};

/// A path and its bytes. The core never opens the path: it names the file in results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct File {
    pub path: String,
    /// In JSON: the text, or `{"base64": "..."}`.
    #[serde(deserialize_with = "text_or_base64")]
    #[cfg_attr(feature = "wasm", tsify(type = "string | Uint8Array"))]
    pub content: Vec<u8>,
}

impl File {
    /// A larger file is refused, so a host need read only one byte more.
    pub const MAX_BYTES: usize = crate::yaml::MAX_FILE_BYTES;

    pub fn new(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            content: content.into(),
        }
    }
}

fn text_or_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    struct Content;

    impl<'de> Visitor<'de> for Content {
        type Value = Vec<u8>;

        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("a file's content, as a string or a Uint8Array")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Vec<u8>, E> {
            Ok(text.into())
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<u8>, A::Error> {
            match map.next_entry::<String, String>()? {
                Some((key, encoded)) if key == "base64" => {
                    base64::engine::general_purpose::STANDARD
                        .decode(encoded)
                        .map_err(Error::custom)
                }
                _ => Err(Error::invalid_type(serde::de::Unexpected::Map, &self)),
            }
        }
    }

    deserializer.deserialize_any(Content)
}
