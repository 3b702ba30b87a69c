//! The Secrets of a proxy: the one that its addresses may come from, and the one that holds them for pods.

use super::container::ADDRESS_VARIABLES;
use super::settings::Proxy;
use crate::object::{Companion, Id, Object, PURPOSE};
use crate::yaml::{Node, decode_text_lossy};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::rc::Rc;

pub(crate) const LOGIN_SUFFIX: &str = "proxy-login";

/// Whether an installation's object is the Secret for its pods, or a copy of that for hooks.
pub(crate) fn is_proxy_login(id: &Id) -> bool {
    let rest = id.name.rsplit_once(LOGIN_SUFFIX).map(|(_, rest)| rest);
    id.is("", "Secret") && rest.is_some_and(|it| it.is_empty() || it.ends_with("-hooks"))
}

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

impl Proxy {
    /// The Secret for pods, if an address has a login. It has no data if the addresses come from a stored revision.
    pub(super) fn login(&self) -> Option<Rc<Companion>> {
        self.addresses.iter().flatten().find(|it| it.has_login())?;
        let pairs = ADDRESS_VARIABLES.iter().zip(&self.addresses);
        let pairs = pairs.filter_map(|(names, address)| Some((names, address.as_ref()?)));
        let data = pairs.flat_map(|(names, it)| {
            names.map(|name| (name, Node::string(STANDARD.encode(it.url()))))
        });
        // Status holds a hash of each object, which this keeps from giving the password away.
        let salt = (!self.salt.is_empty()).then(|| ("fitout.dev/source-uid", self.salt.clone()));
        Some(Rc::new(Companion {
            kind: "Secret",
            suffix: LOGIN_SUFFIX.into(),
            shared_name: format!("fitout-{LOGIN_SUFFIX}-{}", self.version),
            annotations: [(PURPOSE, LOGIN_SUFFIX.into())]
                .into_iter()
                .chain(salt)
                .collect(),
            data: if self.is_restored {
                Node::null()
            } else {
                Node::map(data)
            },
            ..Companion::default()
        }))
    }
}
