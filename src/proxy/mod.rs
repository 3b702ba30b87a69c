//! Which proxy pods use, and the variables that tell them.

mod address;
mod container;
mod java;
mod login;
mod named_hosts;
mod no_proxy;
mod secret;
mod services;
mod settings;
mod workloads;

pub(crate) use container::is_proxy_part;
pub(crate) use java::{OVERFLOW as JAVA_OVERFLOW, own_java_options};
pub(crate) use login::{LOGIN_PURPOSE, is_proxy_login};
pub(crate) use services::{Service, Services};
pub(crate) use settings::{Proxy, StoredProxy};
pub(crate) use workloads::set_proxy;
