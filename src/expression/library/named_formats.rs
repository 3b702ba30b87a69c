//! Kubernetes' named formats, such as `format.dns1123Label()`.

use super::function::{
    Function, Outcome, STRING, charge, global, list, method, optional, value_type,
};
use super::{timestamps, urls};

const FORMAT: &str = "kubernetes.NamedFormat";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Label,
    LabelPrefix,
    Subdomain,
    SubdomainPrefix,
    LetterLabel,
    LetterLabelPrefix,
    QualifiedName,
    LabelValue,
    Uri,
    Uuid,
    Base64,
    Date,
    DateTime,
}

value_type!(Format, FORMAT, {});

pub(super) const FUNCTIONS: &[Function] = &[
    global("format.dns1123Label", &[], |_| give(Format::Label)),
    global("format.dns1123LabelPrefix", &[], |_| {
        give(Format::LabelPrefix)
    }),
    global("format.dns1123Subdomain", &[], |_| give(Format::Subdomain)),
    global("format.dns1123SubdomainPrefix", &[], |_| {
        give(Format::SubdomainPrefix)
    }),
    global("format.dns1035Label", &[], |_| give(Format::LetterLabel)),
    global("format.dns1035LabelPrefix", &[], |_| {
        give(Format::LetterLabelPrefix)
    }),
    global("format.qualifiedName", &[], |_| give(Format::QualifiedName)),
    global("format.labelValue", &[], |_| give(Format::LabelValue)),
    global("format.uri", &[], |_| give(Format::Uri)),
    global("format.uuid", &[], |_| give(Format::Uuid)),
    global("format.byte", &[], |_| give(Format::Base64)),
    global("format.date", &[], |_| give(Format::Date)),
    global("format.datetime", &[], |_| give(Format::DateTime)),
    global("format.named", &[STRING], |it| {
        let mut formats = FUNCTIONS.iter().filter(|function| function.takes_count(0));
        let found = formats.find(|format| format.name.strip_prefix("format.") == Some(it.text(0)));
        optional(found.map(|format| (format.run)(it)).transpose()?)
    }),
    // The API server's messages are missing, so an expression may only ask whether there are any.
    method("validate", &[FORMAT, STRING], |it| {
        if it.get::<Format>(0)?.accepts(it.text(1))? {
            optional(None)
        } else {
            optional(Some(list(Vec::new())?))
        }
    }),
];

fn give<'v>(format: Format) -> Outcome<'v> {
    Ok(Box::new(format))
}

impl Format {
    fn accepts(self, text: &str) -> Result<bool, String> {
        charge(text.len() as u64 / 4)?;
        let mut name = text.as_bytes().to_vec();
        // Something will follow a prefix. Kubernetes puts a letter in place of a last dash and of the byte before it.
        if matches!(
            self,
            Self::LabelPrefix | Self::SubdomainPrefix | Self::LetterLabelPrefix
        ) && let [.., before, b'-'] = name.as_mut_slice()
        {
            *before = b'a';
            name.pop();
        }
        Ok(match self {
            Self::Label | Self::LabelPrefix => name.len() <= 63 && is_label(&name),
            Self::Subdomain | Self::SubdomainPrefix => is_subdomain(&name),
            Self::LetterLabel | Self::LetterLabelPrefix => {
                name.len() <= 63
                    && is_label(&name)
                    && name.first().is_some_and(u8::is_ascii_lowercase)
            }
            Self::QualifiedName => match text.split_once('/') {
                Some((prefix, name)) => is_subdomain(prefix.as_bytes()) && is_name(name.as_bytes()),
                None => is_name(&name),
            },
            Self::LabelValue => name.is_empty() || is_name(&name),
            Self::Uri => urls::is_url(text)?,
            Self::Uuid => after_uuid(text) == Some(""),
            Self::Base64 => is_base64(text),
            Self::Date => timestamps::parse_date(text).is_some(),
            Self::DateTime => is_date_time(&text.to_ascii_lowercase()),
        })
    }
}

/// Letters and digits, with these marks between them.
fn is_word(text: &[u8], marks: &[u8]) -> bool {
    let mut ends = [text.first(), text.last()].into_iter();
    ends.all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
        && text
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || marks.contains(byte))
}

fn is_label(text: &[u8]) -> bool {
    is_word(text, b"-") && !text.iter().any(u8::is_ascii_uppercase)
}

fn is_subdomain(text: &[u8]) -> bool {
    text.len() <= 253 && text.split(|byte| *byte == b'.').all(is_label)
}

fn is_name(text: &[u8]) -> bool {
    text.len() <= 63 && is_word(text, b"-_.")
}

/// Each dash may be left out.
fn after_uuid(mut rest: &str) -> Option<&str> {
    for (dash, length) in [("", 8), ("-", 4), ("-", 4), ("-", 4), ("-", 12)] {
        let digits;
        (digits, rest) = rest
            .strip_prefix(dash)
            .unwrap_or(rest)
            .split_at_checked(length)?;
        if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
    }
    Some(rest)
}

fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    !digits.is_empty()
        && text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

/// Kubernetes takes any character before the fraction, and does not read beyond a second `t`.
fn is_date_time(text: &str) -> bool {
    let mut parts = text.split('t');
    let date = parts.next().and_then(timestamps::parse_date);
    let Some((clock, rest)) = parts.next().and_then(|time| time.split_at_checked(8)) else {
        return false;
    };
    let before_offset = || {
        let (before, offset) = rest.rsplit_once(['+', '-'])?;
        timestamps::numbers(offset, ':', [2, 2]).map(|_| before)
    };
    let is_fraction = |text: &str| {
        let mut digits = text.chars();
        digits.next().is_none_or(|mark| {
            mark != '\n' && !digits.as_str().is_empty() && digits.all(|c| c.is_ascii_digit())
        })
    };
    date.is_some()
        && matches!(
            timestamps::numbers(clock, ':', [2, 2, 2]),
            Some([..24, ..60, ..60])
        )
        && rest
            .strip_suffix('z')
            .or_else(before_offset)
            .is_some_and(is_fraction)
}
