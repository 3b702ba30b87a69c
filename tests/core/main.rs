//! The core and the command line, through their public interfaces. One binary, so that it links once.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

mod blueprints;
mod capabilities;
mod cli;
mod configuration;
mod corpus;
mod examples;
mod images;
mod kubectl;
mod namespaces;
mod properties;
mod support;
mod yaml;
