//! The Secret that `proxy.secret` names.

use crate::object::Object;
use crate::yaml::{Node, decode_text_lossy};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// The settings in a Secret, under the configuration's keys. `HTTP_PROXY` and `http_proxy` stand for `httpProxy`.
pub(super) fn settings_in(secret: &Object, keys: &[&'static str]) -> Node {
    let read = |wanted: &&'static str| {
        let find = |field| {
            let mut entries = secret.root.entries_at(&[field]).iter();
            entries
                .find(|it| it.key.replace('_', "").eq_ignore_ascii_case(wanted))?
                .value
                .text()
        };
        let decode = |text: &str| {
            let bytes = STANDARD.decode(text.split_whitespace().collect::<String>());
            bytes.map_or_else(|_| text.to_owned(), |it| decode_text_lossy(&it).into())
        };
        let text = find("stringData")
            .map(String::from)
            .or_else(|| find("data").map(decode))?;
        Some((*wanted, Node::string(text.trim())))
    };
    Node::map(keys.iter().filter_map(read))
}
