//! Time, to the second, as certificates count it.

use crate::diagnostic::{Code, Diagnostic};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timestamp(i64);

impl Timestamp {
    /// A request's `now`.
    pub fn read(text: Option<&str>, faults: &mut Vec<Diagnostic>) -> Option<Self> {
        let text = text?;
        let time = OffsetDateTime::parse(text, &Rfc3339).ok();
        if time.is_none() {
            let fault = Diagnostic::error(
                Code::RequestInvalid,
                format!("`{text}` is not an RFC 3339 time"),
            );
            faults
                .push(fault.help("write a date, a time and a zone, such as 2030-01-31T00:00:00Z"));
        }
        time.map(|time| Self(time.unix_timestamp()))
    }

    pub fn from_unix(seconds: i64) -> Self {
        Self(seconds)
    }

    pub fn unix(self) -> i64 {
        self.0
    }

    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds))
    }

    /// `YYYY-MM-DD`, in UTC.
    pub fn day(self) -> String {
        self.to_string()
            .chars()
            .take_while(|character| *character != 'T')
            .collect()
    }
}

/// RFC 3339, in UTC.
impl std::fmt::Display for Timestamp {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = OffsetDateTime::from_unix_timestamp(self.0)
            .ok()
            .and_then(|time| time.format(&Rfc3339).ok());
        // One second past the "never expires" date of RFC 5280 has no four-digit year.
        out.write_str(text.as_deref().unwrap_or("9999-12-31T23:59:59Z"))
    }
}
