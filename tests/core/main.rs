//! The core and the command line, through their public interfaces. One binary, so that it links once.
#![cfg(test)]
#![cfg(feature = "cli")]

mod artifacts;
mod blueprints;
mod capabilities;
mod cli;
mod configuration;
mod corpus;
mod diff;
mod disconnected;
mod dumps;
mod examples;
mod expression_libraries;
mod expressions;
mod fixes;
mod forecasts;
mod gitops;
mod image_lists;
mod images;
mod installations;
mod kubectl;
mod layers;
mod leaks;
mod lock;
mod mirror_sets;
mod mirrors;
mod misplaced;
mod namespaces;
mod node_mirrors;
mod operators;
mod pacing;
mod pack;
mod policies;
mod policy_images;
mod properties;
mod rbac;
mod restarts;
mod search;
mod secret_images;
mod support;
mod unpulled;
mod versions;
mod yaml;
