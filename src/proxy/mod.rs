//! Which proxy pods use, and the variables that tell them.

mod address;
mod no_proxy;
mod settings;
mod variables;

pub(crate) use settings::Proxy;
pub(crate) use variables::set_proxy;
