//! Durations, such as `duration('1h30m')`.

use super::doubles;
use super::function::{
    Function, Operands, Outcome, STRING, global, int, method, string, value_type,
};
use cel::ExecutionError;
use cel::common::traits::{Adder, Comparer, Subtractor, Zeroer};
use cel::common::value::{CowVal, Val};
use std::cmp::Ordering;
use std::fmt;

pub(super) const DURATION: &str = "google.protobuf.Duration";
pub(super) const SECOND: i64 = 1_000_000_000;
const MILLISECOND: i64 = SECOND / 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// In nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Duration(pub i64);

pub(super) const FUNCTIONS: &[Function] = &[
    global("duration", &[STRING], |it| {
        let nanos = parse(it.text(0));
        let cause = "the text is not a duration such as `1h30m`, within 292 years";
        Ok(Box::new(Duration(nanos.ok_or(cause)?)))
    }),
    global("duration", &[DURATION], |it| {
        Ok(it.any(0)?.clone_as_boxed())
    }),
    global("string", &[DURATION], |it| {
        string(it.get::<Duration>(0)?.to_string())
    }),
    global("int", &[DURATION], |it| count(it, 1)),
    method("getHours", &[DURATION], |it| count(it, HOUR)),
    method("getMinutes", &[DURATION], |it| count(it, MINUTE)),
    method("getSeconds", &[DURATION], |it| count(it, SECOND)),
    method("getMilliseconds", &[DURATION], |it| {
        if it.get::<Duration>(0)?.0 / SECOND != 0 {
            return Err(
                "it is missing from a second up, as Kubernetes and CEL's specification differ; \
                        use `int(duration) / 1000000`"
                    .into(),
            );
        }
        count(it, MILLISECOND)
    }),
];

fn count<'v>(it: Operands<'_, 'v>, unit: i64) -> Outcome<'v> {
    int(it.get::<Duration>(0)?.0 / unit)
}

fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_i128;
    loop {
        let (number, after) = rest.split_at_checked(rest.find(|c| !is_numeric(c))?)?;
        let (unit, after) =
            after.split_at_checked(after.find(is_numeric).unwrap_or(after.len()))?;
        total = total.checked_add(nanos_of(number, unit)?)?;
        rest = after;
        if rest.is_empty() {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return (sign * total).try_into().ok();
        }
    }
}

fn nanos_of(number: &str, unit: &str) -> Option<i128> {
    let unit = match unit {
        "ns" => 1,
        "us" | "\u{B5}s" | "\u{3BC}s" => 1000,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if matches!(number, "" | ".") || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    // As in Go, the digits that fit in 63 bits are scaled as doubles.
    let (mut digits, mut scale) = (0_i64, 1.0);
    for digit in fraction.bytes().map(|digit| i64::from(digit - b'0')) {
        match digits.checked_mul(10).and_then(|it| it.checked_add(digit)) {
            Some(more) => (digits, scale) = (more, scale * 10.0),
            None => break,
        }
    }
    let part = digits as f64 * (unit as f64 / scale);
    Some(i128::from(whole) * i128::from(unit) + i128::from(part as i64))
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = (self.0 / SECOND) as f64 + (self.0 % SECOND) as f64 / SECOND as f64;
        write!(f, "{}s", doubles::plain(seconds))
    }
}

/// The result of an operator on durations or timestamps.
pub(super) fn within_range<'b, 'v>(
    result: Option<impl Val + 'v>,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let result = result.map(CowVal::owned);
    result.ok_or_else(|| ExecutionError::function_error("", "a time is out of range"))
}

pub(super) fn mismatch(operator: &str, left: &dyn Val, right: &dyn Val) -> ExecutionError {
    let [left, right] = [left, right].map(|it| it.get_type().name());
    ExecutionError::function_error(operator, format!("it does not apply to ({left}, {right})"))
}

value_type!(Duration, DURATION, {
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

impl Adder for Duration {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        match (other.downcast_ref::<Self>(), other.as_adder()) {
            (Some(other), _) => within_range(self.0.checked_add(other.0).map(Self)),
            // Beside a duration, only a timestamp is both opaque and can be added to.
            (None, Some(adder)) if other.get_type().kind() == self.get_type().kind() => {
                Ok(CowVal::Owned(adder.add(self)?.into_owned()))
            }
            _ => Err(mismatch("+", self, other)),
        }
    }
}

impl Subtractor for Duration {
    fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        match other.downcast_ref::<Self>() {
            Some(other) => within_range(self.0.checked_sub(other.0).map(Self)),
            None => Err(mismatch("-", self, other)),
        }
    }
}

impl Comparer for Duration {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        match other.downcast_ref::<Self>() {
            Some(other) => Ok(self.0.cmp(&other.0)),
            None => Err(mismatch("<", self, other)),
        }
    }
}

impl Zeroer for Duration {
    fn is_zero_value(&self) -> bool {
        self.0 == 0
    }
}
