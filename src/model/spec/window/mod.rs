//! Maintenance windows: the times at which a shared change may start.

mod read;
mod schedule;
#[cfg(test)]
mod tests;

use super::RolloutPolicy;
use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::Deserialize;

/// Windows may overlap for ever, as those of `* * * * *` do.
const MOST_OVERLAPS_FOLLOWED: usize = 8;

/// Times are in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum WindowState {
    /// There are no windows.
    #[default]
    Always,
    /// Windows that overlap or touch count as one. After a long chain of them, it may still be open at `closes_at`.
    Open { closes_at: i64 },
    /// `opens_at` is `i64::MAX` if no window will open.
    Closed { opens_at: i64 },
}

/// One that has a mistake never opens.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "read::Written")]
pub(crate) struct Window {
    written: read::Written,
    times: Option<Times>,
}

#[derive(Clone, Debug)]
struct Times {
    schedule: Cron,
    duration_ms: i64,
    zone: TimeZone,
}

impl Times {
    /// Schedules know only whole seconds.
    fn local(&self, ms: i64) -> Option<ZonedDateTime> {
        let time = Timestamp::from_second(ms.div_euclid(1000)).ok()?;
        Some(time.to_zoned_datetime(self.zone.clone()))
    }

    /// When the window that is open at `ms` closes. The latest start gives the latest end.
    fn end(&self, ms: i64) -> Option<i64> {
        let local = self.local(ms)?;
        let start = self.schedule.find_previous_occurrence(&local, true).ok()?;
        let end = start.timestamp().as_millisecond() + self.duration_ms;
        (end > ms).then_some(end)
    }

    fn next_start(&self, ms: i64) -> Option<i64> {
        let local = self.local(ms)?;
        let start = self.schedule.find_next_occurrence(&local, false).ok()?;
        Some(start.timestamp().as_millisecond())
    }
}

impl RolloutPolicy {
    /// A window is open from its start until just before its end.
    pub fn window_at(&self, now_ms: i64) -> WindowState {
        if self.windows.is_empty() {
            return WindowState::Always;
        }
        let windows = || self.windows.iter().filter_map(|it| it.times.as_ref());
        let end_after = |ms: &i64| windows().filter_map(|times| times.end(*ms)).max();
        let ends = std::iter::successors(end_after(&now_ms), end_after);
        if let Some(closes_at) = ends.take(MOST_OVERLAPS_FOLLOWED).last() {
            return WindowState::Open { closes_at };
        }
        let starts = windows().filter_map(|times| times.next_start(now_ms));
        WindowState::Closed {
            opens_at: starts.min().unwrap_or(i64::MAX),
        }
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
