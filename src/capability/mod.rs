//! Which optional parts are installed.

mod choose;
mod cluster;
mod list;
mod payload;
mod presets;

pub(crate) use choose::EnabledCapabilities;
pub(crate) use list::List;
pub(crate) use payload::{
    Exclusion, PayloadRules, is_create_only, is_deletion, named_capabilities,
};
