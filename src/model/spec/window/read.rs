//! Reading a window, and saying what is wrong with one.

use super::{Times, Window, schedule};
use crate::diagnostic::{Code, Diagnostic, nearest};
use crate::yaml::{Located, as_written};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::Deserialize;
use std::time::Duration;

const MOST_WINDOWS: usize = 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Written {
    #[serde(deserialize_with = "as_written")]
    schedule: Option<String>,
    #[serde(deserialize_with = "as_written")]
    duration: Option<String>,
    #[serde(deserialize_with = "as_written")]
    time_zone: Option<String>,
}

impl From<Written> for Window {
    fn from(written: Written) -> Self {
        let times = written.times();
        Self { written, times }
    }
}

impl Written {
    fn times(&self) -> Option<Times> {
        Some(Times {
            schedule: schedule::parse(self.schedule.as_ref()?).ok()?,
            duration_ms: duration_ms(self.duration.as_ref()?)?,
            zone: self
                .time_zone
                .as_ref()
                .map_or(Some(TimeZone::UTC), |name| zone(name))?,
        })
    }

    fn check(&self, name: &str, located: &Located, faults: &mut Vec<Diagnostic>) {
        let missing = |key: &str, example: &str| {
            Diagnostic::error(Code::FieldMissing, format!("`{name}` has no `{key}`"))
                .help(format!("add one, such as `{key}: {example}`"))
                .at(located)
        };
        let invalid = |key: &str, text: &str, problem: &str, help: &str| {
            let message = format!("`{name}.{key}` is `{text}`, which {problem}");
            Diagnostic::error(Code::FieldInvalid, message)
                .help(help)
                .at(&located.key(key))
        };
        match &self.schedule {
            None => faults.push(missing("schedule", "\"0 2 * * 6\"")),
            Some(text) => {
                if let Err(error) = schedule::parse(text) {
                    faults.push(invalid("schedule", text, &error.to_string(), &error.help()));
                }
            }
        }
        match &self.duration {
            None => faults.push(missing("duration", "3h")),
            Some(text) if duration_ms(text).is_none() => {
                let problem = "is not a duration above zero and of at most a week";
                let help = "give one such as `90m` or `3h`";
                faults.push(invalid("duration", text, problem, help));
            }
            Some(_) => {}
        }
        if let Some(text) = &self.time_zone
            && zone(text).is_none()
        {
            let problem = "is not a known time zone";
            faults.push(invalid("timeZone", text, problem, &zone_help(text)));
        }
    }
}

pub(crate) fn check(windows: &[Window], located: &Located, faults: &mut Vec<Diagnostic>) {
    if windows.len() > MOST_WINDOWS {
        let message = format!(
            "`policy.rollout.windows` has {} windows, and the limit is {MOST_WINDOWS}",
            windows.len()
        );
        faults.push(
            Diagnostic::error(Code::LimitExceeded, message)
                .help("one schedule can name several days or hours, such as \"0 2 * * 2,4,6\"")
                .at(&located.index(MOST_WINDOWS)),
        );
    }
    for (index, window) in windows.iter().enumerate().take(MOST_WINDOWS) {
        if window.times.is_none() {
            let name = format!("policy.rollout.windows[{index}]");
            window.written.check(&name, &located.index(index), faults);
        }
    }
}

/// A duration of at most a week.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text)
        .ok()
        .filter(|duration| *duration <= Duration::from_secs(7 * 24 * 3600))
}

fn duration_ms(text: &str) -> Option<i64> {
    let ms = i64::try_from(parse_duration(text)?.as_millis()).ok()?;
    (ms > 0).then_some(ms)
}

fn zone(name: &str) -> Option<TimeZone> {
    let found = TimeZoneDatabase::bundled().get(name).ok();
    found.filter(|zone| !zone.is_unknown())
}

fn zone_help(given: &str) -> String {
    let zones = TimeZoneDatabase::bundled();
    let names: Vec<_> = zones.available().map(|name| name.to_string()).collect();
    let names = || names.iter().map(String::as_str);
    let city = format!("/{}", given.replace(' ', "_").to_lowercase());
    let near = names()
        .find(|name| name.to_lowercase().ends_with(&city))
        .or_else(|| nearest(given, names()));
    // `GMT+2` is near `Etc/GMT+2`, which is two hours behind.
    let is_offset = given.contains(|c: char| c.is_ascii_digit());
    match near {
        Some(name) if !is_offset => format!("did you mean `{name}`?"),
        _ => "give a name from the IANA database, such as `Europe/Berlin`".into(),
    }
}
