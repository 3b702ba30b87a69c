//! What a cluster's administrator says, in the ConfigMap that a Blueprint names.

use super::window::Window;
use crate::yaml::{Located, as_written};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeSet;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub(crate) struct Configuration {
    /// The parsed text of `image-overrides`. A later layer replaces an earlier one key by key.
    pub overrides: Vec<Located>,
    /// The parsed text of `image-mirrors`.
    pub mirrors: Located,
    /// The parsed text of `image-paths`.
    pub image_paths: Located,
    /// The parsed text of `image-ignore`.
    pub image_ignore: Located,
    /// The parsed text of `image-extra`.
    pub image_extra: Located,
    /// The parsed text of `image-lock`, when that key is there.
    pub lock: Option<Located>,
    /// The parsed text of `image-pull-secrets`.
    pub pull_secrets: Located,
    /// The parsed text of `proxy`.
    pub proxy: Located,
    /// The flags that are on.
    pub feature_flags: BTreeSet<String>,
    pub policy: Policy,
    pub located_policy: Located,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Policy {
    /// `None` allows every registry.
    pub allowed_registries: Option<Vec<String>>,
    pub disconnected: bool,
    pub rollout: RolloutPolicy,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct RolloutPolicy {
    pub max_concurrent: u32,
    pub paused: bool,
    #[serde(deserialize_with = "duration")]
    pub soak: Duration,
    /// When a shared change may start. With none, it may start at any time.
    pub windows: Vec<Window>,
    pub wait_for_pods: bool,
}

impl Default for RolloutPolicy {
    fn default() -> Self {
        Self {
            max_concurrent: 10,
            paused: false,
            soak: Duration::from_secs(30),
            windows: Vec::new(),
            wait_for_pods: true,
        }
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = as_written(deserializer)?.unwrap_or_default();
    parse_duration(&text).ok_or_else(|| {
        serde::de::Error::custom(format!(
            "`{text}` is not a duration of at most a week, such as `30s` or `5m`"
        ))
    })
}

/// A duration of at most a week.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text)
        .ok()
        .filter(|duration| *duration <= Duration::from_secs(7 * 24 * 3600))
}
