//! What a cluster's administrator says, in the ConfigMap that a Blueprint names.

use super::window::{self, Window, WindowState, parse_duration};
use crate::diagnostic::Diagnostic;
use crate::yaml::{Located, as_written};
use jiff::Timestamp;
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

impl RolloutPolicy {
    /// `located` is the list of windows.
    pub fn check_windows(&self, located: &Located, faults: &mut Vec<Diagnostic>) {
        window::check(&self.windows, located, faults);
    }

    pub fn window_at(&self, now_ms: i64) -> WindowState {
        window::state_at(&self.windows, now_ms)
    }

    /// What a restart for a shared change waits for, as a phrase for a prediction.
    pub fn restart_caveat(&self, now_ms: Option<i64>) -> Option<String> {
        let has_windows = !self.windows.is_empty();
        if self.paused {
            let then = if has_windows {
                ", in a rollout window"
            } else {
                ""
            };
            return Some(format!("once `policy.rollout.paused` is unset{then}"));
        }
        if !has_windows {
            return None;
        }
        let opens_at = match now_ms.map(|now| self.window_at(now)) {
            Some(WindowState::Open { .. }) => {
                return Some("only in a rollout window, and one is open now".into());
            }
            Some(WindowState::Closed { opens_at }) => Timestamp::from_millisecond(opens_at).ok(),
            _ => None,
        };
        let when = opens_at.map(|time| format!(", which opens at {time}"));
        Some(format!(
            "in the next rollout window{}",
            when.unwrap_or_default()
        ))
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
