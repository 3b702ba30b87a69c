//! Maintenance windows: the times at which a shared change may start.

mod read;
mod schedule;
#[cfg(test)]
mod tests;

pub(super) use read::{check, parse_duration};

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

/// A window is open from its start until just before its end.
pub(super) fn state_at(all: &[Window], now_ms: i64) -> WindowState {
    if all.is_empty() {
        return WindowState::Always;
    }
    let windows = || all.iter().filter_map(|it| it.times.as_ref());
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
