//! The one maintenance window that histories use.

use super::HOUR;

pub const WINDOWS: &str = "[{schedule: '0 2 * * *', duration: 3h, timeZone: UTC}]";
pub const LENGTH: i64 = 3 * HOUR;
const OPENS_AT: i64 = 2 * HOUR;
const DAY: i64 = 24 * HOUR;

pub fn next_opening(now: i64) -> i64 {
    now + DAY - (now - OPENS_AT) % DAY
}

/// Whether it is open at any time between the two.
pub fn is_open_between(from: i64, to: i64) -> bool {
    (from - OPENS_AT) % DAY < LENGTH || next_opening(from) <= to
}
