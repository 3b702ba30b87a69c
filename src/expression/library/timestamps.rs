//! Timestamps, such as `timestamp('2026-01-31T12:00:00Z')`. None of them comes from a clock.

use super::durations::{Duration, SECOND, mismatch, within_range};
use super::function::{
    Function, INT, Operands, STRING, charge, global, int, method, string, value_type,
};
use cel::ExecutionError;
use cel::common::traits::{Adder, Comparer, Subtractor, Zeroer};
use cel::common::value::{CowVal, Val};
use jiff::tz::TimeZoneDatabase;
use std::cmp::Ordering;
use std::fmt;
use time::{Date, OffsetDateTime};

pub(super) const TIMESTAMP: &str = "google.protobuf.Timestamp";
/// The first second of the year 1, and the last of 9999.
const FIRST: i64 = -62_135_596_800;
const LAST: i64 = 253_402_300_799;
/// The first use of a zone parses its rules.
const READING_A_ZONE: u64 = 200;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timestamp {
    /// Since 1970.
    seconds: i64,
    nanos: i64,
    /// The seconds east of UTC that it was written with. Only its text shows them.
    offset: i64,
}

pub(super) const FUNCTIONS: &[Function] = &[
    global("timestamp", &[STRING], |it| {
        let cause = "the text is not a time such as `2026-01-31T12:00:00Z`";
        Ok(Box::new(parse(it.text(0)).ok_or(cause)?))
    }),
    global("timestamp", &[INT], |it| {
        let timestamp = Timestamp::new(it.int(0), 0, 0);
        Ok(Box::new(timestamp.ok_or("the time is out of range")?))
    }),
    global("timestamp", &[TIMESTAMP], |it| {
        Ok(it.any(0)?.clone_as_boxed())
    }),
    global("string", &[TIMESTAMP], |it| {
        string(it.get::<Timestamp>(0)?.to_string())
    }),
    global("int", &[TIMESTAMP], |it| {
        int(it.get::<Timestamp>(0)?.seconds)
    }),
    method("getFullYear", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.year().into())
    })
    .last_optional(),
    method("getMonth", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.month() as i64 - 1)
    })
    .last_optional(),
    method("getDate", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.day().into())
    })
    .last_optional(),
    method("getDayOfMonth", &[TIMESTAMP, STRING], |it| {
        int(i64::from(local(it)?.day()) - 1)
    })
    .last_optional(),
    method("getDayOfYear", &[TIMESTAMP, STRING], |it| {
        int(i64::from(local(it)?.ordinal()) - 1)
    })
    .last_optional(),
    method("getDayOfWeek", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.weekday().number_days_from_sunday().into())
    })
    .last_optional(),
    method("getHours", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.hour().into())
    })
    .last_optional(),
    method("getMinutes", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.minute().into())
    })
    .last_optional(),
    method("getSeconds", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.second().into())
    })
    .last_optional(),
    method("getMilliseconds", &[TIMESTAMP, STRING], |it| {
        int(local(it)?.millisecond().into())
    })
    .last_optional(),
];

/// The time on the clocks of the zone that is given, or in UTC.
fn local(it: Operands<'_, '_>) -> Result<OffsetDateTime, String> {
    let timestamp = it.get::<Timestamp>(0)?;
    let offset = match it.text(1) {
        "" => Some(0),
        zone if zone.contains(':') => zone_offset(zone),
        zone => {
            charge(READING_A_ZONE)?;
            named_zone_offset(zone, timestamp.seconds)
        }
    };
    let offset = offset.ok_or(
        "the time zone is neither a name such as `Europe/Berlin` nor an offset such as `+01:00`",
    )?;
    Ok(timestamp
        .at_offset(offset)
        .ok_or("the time is out of range")?)
}

fn zone_offset(zone: &str) -> Option<i64> {
    let (hours, minutes) = zone.split_once(':')?;
    let [hours, minutes] = [hours, minutes].map(|it| it.parse::<i16>().ok().map(i64::from));
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    Some(hours? * 3600 + sign * minutes? * 60)
}

fn named_zone_offset(name: &str, seconds: i64) -> Option<i64> {
    let zone = TimeZoneDatabase::bundled().get(name).ok()?;
    // `jiff` ends a day before the year 9999 does.
    let time = jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX);
    (!zone.is_unknown()).then(|| zone.to_offset(time).seconds().into())
}

/// The numbers of a text such as `12:30`, each with so many digits.
pub(super) fn numbers<const N: usize>(
    text: &str,
    separator: char,
    widths: [usize; N],
) -> Option<[u16; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        let part = parts.next()?;
        if part.len() != width || part.starts_with('+') {
            return None;
        }
        *number = part.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

pub(super) fn parse_date(text: &str) -> Option<Date> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    Date::from_calendar_date(year.into(), (month as u8).try_into().ok()?, day as u8).ok()
}

/// RFC 3339, with what Go allows besides: an hour of one digit, a comma before the fraction and an offset of 24 hours.
fn parse(text: &str) -> Option<Timestamp> {
    let (date, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at_checked(rest.find(['Z', '+', '-'])?)?;
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let [hour, minute, second] =
        numbers(clock, ':', [2, 2, 2]).or_else(|| numbers(clock, ':', [1, 2, 2]))?;
    let time = parse_date(date)?.with_hms(hour as u8, minute as u8, second as u8);
    if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let nanos = format!("{fraction:0<9.9}").parse().ok()?;
    let offset = if zone == "Z" {
        0
    } else {
        match numbers(zone.strip_prefix(['+', '-'])?, ':', [2, 2])? {
            [..=24, ..=60] => zone_offset(zone)?,
            _ => return None,
        }
    };
    Timestamp::new(
        time.ok()?.assume_utc().unix_timestamp() - offset,
        nanos,
        offset,
    )
}

impl Timestamp {
    fn new(seconds: i64, nanos: i64, offset: i64) -> Option<Self> {
        let timestamp = Self {
            seconds: seconds.checked_add(nanos.div_euclid(SECOND))?,
            nanos: nanos.rem_euclid(SECOND),
            offset,
        };
        let is_in_range = (FIRST..=LAST).contains(&timestamp.seconds);
        (is_in_range && timestamp.at_offset(offset).is_some()).then_some(timestamp)
    }

    fn at_offset(self, offset: i64) -> Option<OffsetDateTime> {
        let time = OffsetDateTime::from_unix_timestamp(self.seconds + offset).ok()?;
        time.replace_nanosecond(self.nanos as u32).ok()
    }

    fn moved(self, by: Duration, sign: i64) -> Option<Self> {
        let (seconds, nanos) = (sign * (by.0 / SECOND), sign * (by.0 % SECOND));
        Self::new(self.seconds + seconds, self.nanos + nanos, self.offset)
    }

    fn since(self, other: Self) -> Option<Duration> {
        let whole = (self.seconds - other.seconds).checked_mul(SECOND)?;
        whole.checked_add(self.nanos - other.nanos).map(Duration)
    }
}

impl PartialEq for Timestamp {
    fn eq(&self, other: &Self) -> bool {
        (self.seconds, self.nanos) == (other.seconds, other.nanos)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self
            .at_offset(self.offset)
            .unwrap_or(OffsetDateTime::UNIX_EPOCH);
        let (year, month, day) = (time.year(), u8::from(time.month()), time.day());
        let (hour, minute, second) = time.to_hms();
        let fraction = format!(".{:09}", self.nanos);
        let fraction = fraction.trim_end_matches(['0', '.']);
        write!(
            f,
            "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}"
        )?;
        let (sign, minutes) = (
            if self.offset < 0 { '-' } else { '+' },
            self.offset.abs() / 60,
        );
        match minutes {
            0 => write!(f, "Z"),
            _ => write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

value_type!(Timestamp, TIMESTAMP, {
    fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)> {
        Some(self)
    }

    fn as_subtractor<'b, 'v>(&'b self) -> Option<&'b (dyn Subtractor + 'v)> {
        Some(self)
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        Some(self)
    }
});

impl Adder for Timestamp {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        match other.downcast_ref::<Duration>() {
            Some(duration) => within_range(self.moved(*duration, 1)),
            None => Err(mismatch("+", self, other)),
        }
    }
}

impl Subtractor for Timestamp {
    fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        match (
            other.downcast_ref::<Duration>(),
            other.downcast_ref::<Self>(),
        ) {
            (Some(duration), _) => within_range(self.moved(*duration, -1)),
            (_, Some(earlier)) => within_range(self.since(*earlier)),
            _ => Err(mismatch("-", self, other)),
        }
    }
}

impl Comparer for Timestamp {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        match other.downcast_ref::<Self>() {
            Some(other) => Ok((self.seconds, self.nanos).cmp(&(other.seconds, other.nanos))),
            None => Err(mismatch("<", self, other)),
        }
    }
}

impl Zeroer for Timestamp {
    fn is_zero_value(&self) -> bool {
        (self.seconds, self.nanos) == (FIRST, 0)
    }
}
