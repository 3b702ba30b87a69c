//! The Secret that holds a proxy's addresses for pods, where one has a password.

use super::address::ADDRESS_VARIABLES;
use super::settings::Proxy;
use crate::object::{Companion, Id, PURPOSE};
use crate::yaml::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::rc::Rc;

pub(crate) const LOGIN_PURPOSE: &str = "proxy-login";
/// No Secret of a Blueprint's own has a name like it, so the controller can tell which account is to write it.
pub(super) const LOGIN_SUFFIX: &str = "fitout-proxy";

/// Whether an installation's object is the Secret for its pods, or a copy of that for hooks.
pub(crate) fn is_proxy_login(id: &Id) -> bool {
    let rest = id.name.rsplit_once(LOGIN_SUFFIX).map(|(_, rest)| rest);
    id.is("", "Secret") && rest.is_some_and(|it| it.is_empty() || it.ends_with("-hooks"))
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
            shared_name: format!("fitout-{LOGIN_PURPOSE}-{}", self.version),
            annotations: [(PURPOSE, LOGIN_PURPOSE.into())]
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
