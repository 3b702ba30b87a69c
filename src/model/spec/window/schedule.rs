//! A schedule as a Kubernetes CronJob reads it. The library reads more, which is refused here.

use croner::parser::{CronParser, FixedTimeRule};
use croner::{Cron, CronError, YEAR_UPPER_LIMIT};
use jiff::tz::TimeZone;

const NICKNAMES: [&str; 7] = [
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
];

#[derive(Debug, thiserror::Error)]
pub(super) enum ScheduleError {
    #[error("names a time zone")]
    TimeZone,
    #[error("is not a known schedule")]
    Nickname,
    #[error("needs 5 fields, but has {0}")]
    Fields(usize),
    #[error("has `{0}`, which a CronJob does not accept")]
    Extension(String),
    #[error("is not valid: {0}")]
    Invalid(String),
    #[error("names a day that never comes")]
    Never,
}

impl ScheduleError {
    pub fn help(&self) -> String {
        match self {
            Self::TimeZone => "give the zone in `timeZone`".into(),
            Self::Nickname => format!("give five fields, or one of {}", NICKNAMES.join(", ")),
            Self::Never => "give a day that the month has".into(),
            _ => "give the minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-6), such as \"0 2 * * 6\"".into(),
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Cron, ScheduleError> {
    let text = text.trim();
    let pattern = if text.contains("TZ=") {
        return Err(ScheduleError::TimeZone);
    } else if NICKNAMES.contains(&text) {
        text.into()
    } else if text.starts_with('@') {
        return Err(ScheduleError::Nickname);
    } else {
        let fields: Vec<_> = text.split_whitespace().collect();
        if fields.len() != 5 {
            return Err(ScheduleError::Fields(fields.len()));
        }
        let fields: Result<Vec<_>, _> = fields.into_iter().map(plain_field).collect();
        fields?.join(" ")
    };
    let parser = CronParser::builder()
        // For `5/15`.
        .sloppy_ranges(true)
        // A time of day comes once on each day, also when the clocks skip it or repeat it.
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    let schedule = parser.parse(&pattern).map_err(invalid)?;
    if !ever_fires(&schedule) {
        return Err(ScheduleError::Never);
    }
    Ok(schedule)
}

/// If both the day and the weekday are restricted, either may match. So what restricts nothing must be spelt `*`.
fn plain_field(field: &str) -> Result<String, ScheduleError> {
    // `L`, `W`, `#` and `+`. Months and weekdays have three letters.
    let mut words = field.split(|c: char| !c.is_ascii_alphabetic());
    if field.contains(['#', '+']) || words.any(|word| !matches!(word.len(), 0 | 3)) {
        return Err(ScheduleError::Extension(field.into()));
    }
    let field = field.replace('?', "*");
    let is_any = field.split(',').any(|part| matches!(part, "*" | "*/1"));
    Ok(if is_any { "*".into() } else { field })
}

fn invalid(error: CronError) -> ScheduleError {
    let reason = match error {
        CronError::InvalidPattern(reason) | CronError::ComponentError(reason) => {
            reason.trim_end_matches('.').to_lowercase()
        }
        _ => "it has an unknown name or character".into(),
    };
    ScheduleError::Invalid(reason)
}

/// The library searches until its last year, so this starts shortly before that. Ten years hold a leap day.
fn ever_fires(schedule: &Cron) -> bool {
    let start = jiff::civil::Date::new((YEAR_UPPER_LIMIT - 10) as i16, 1, 1)
        .and_then(|date| date.to_zoned_datetime(TimeZone::UTC));
    start.is_ok_and(|start| schedule.find_next_occurrence(&start, true).is_ok())
}
