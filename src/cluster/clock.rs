//! Between the host's time, in milliseconds since 1970, and the RFC 3339 of the API server.

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// In whole seconds.
pub(crate) fn format_time(now: i64) -> String {
    let time = OffsetDateTime::from_unix_timestamp(now / 1000).ok();
    time.and_then(|time| time.format(&Rfc3339).ok())
        .unwrap_or_default()
}

pub(crate) fn parse_time(text: &str) -> Option<i64> {
    Some(OffsetDateTime::parse(text, &Rfc3339).ok()?.unix_timestamp() * 1000)
}
