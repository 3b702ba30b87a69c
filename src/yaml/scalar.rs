//! What an unquoted scalar means to kubectl, which follows neither YAML 1.1 nor 1.2 exactly.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    Bool,
    Integer,
    Float,
    String,
}

/// `None` for infinity and NaN, which JSON cannot carry.
pub(super) fn resolve(text: &str) -> Option<Kind> {
    Some(match text.as_bytes().first() {
        None => Kind::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => match text {
            ".nan" | ".NaN" | ".NAN" => return None,
            _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => return None,
            _ if integer(text).is_some() => Kind::Integer,
            _ if float(text).is_some() => Kind::Float,
            _ => Kind::String,
        },
        _ if text.len() > "false".len() => Kind::String,
        _ if matches!(text, "~" | "null" | "Null" | "NULL") => Kind::Null,
        _ if boolean(text).is_some() => Kind::Bool,
        _ => Kind::String,
    })
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(false)
        }
        _ => None,
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

/// Anything that fits `i64` or `u64`, with Go's prefixes: a leading zero means octal.
pub(super) fn integer(text: &str) -> Option<i128> {
    let text = without_underscores(text);
    let digits = unsigned(&text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, digits.get(2..)?),
        [b'0', b'o' | b'O', ..] => (8, digits.get(2..)?),
        [b'0', b'b' | b'B', ..] => (2, digits.get(2..)?),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    (i64::try_from(value).is_ok() || !text.starts_with(['+', '-'])).then_some(value)
}

pub(super) fn float(text: &str) -> Option<f64> {
    if text.starts_with("._")
        || !text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"+-._eE".contains(&byte))
    {
        return None;
    }
    without_underscores(text)
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// The JSON text of a scalar that is not a string.
pub(super) fn canonical(kind: Kind, text: &str) -> Cow<'_, str> {
    match kind {
        Kind::Null => "null".into(),
        Kind::Bool => if boolean(text) == Some(true) {
            "true"
        } else {
            "false"
        }
        .into(),
        Kind::Integer => integer(text).unwrap_or_default().to_string().into(),
        Kind::Float => match float(text).unwrap_or_default() {
            // Go writes `1e3` as 1000, which then passes for an integer.
            value if value == 0.0 || (1e-6..1e21).contains(&value.abs()) => {
                value.to_string().into()
            }
            value => format!("{value:e}").into(),
        },
        Kind::String => text.into(),
    }
}

/// The string that a key of another kind becomes on its way to JSON.
pub(super) fn key_text(kind: Kind, text: &str) -> Cow<'_, str> {
    if kind != Kind::Float {
        return canonical(kind, text);
    }
    // Go's `%g`, at single precision.
    let value = float(text).unwrap_or_default() as f32;
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .map(|(digits, exponent)| (digits, exponent.parse::<i32>().unwrap_or_default()))
    {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}").into()
        }
        _ => value.to_string().into(),
    }
}

/// Whether a string can go unquoted in block context and stay the same string, for kubectl and for other readers.
pub(super) fn is_safe_unquoted(text: &str) -> bool {
    let Some(first) = text.bytes().next() else {
        return false;
    };
    let is_flag = first == b'-'
        && text
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_alphabetic());
    // Dates and `12:30` are strings to kubectl, but not to every reader.
    let looks_numeric = first.is_ascii_digit()
        && text
            .bytes()
            .all(|b| b.is_ascii_hexdigit() || b"xXoOtTZ_:.+- ".contains(&b));
    (first.is_ascii_alphanumeric() || b"/_$".contains(&first) || is_flag)
        && !looks_numeric
        && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && !text.ends_with([' ', ':'])
        && !text
            .as_bytes()
            .windows(2)
            .any(|pair| matches!(pair, b": " | b" #"))
        && resolve(text) == Some(Kind::String)
}

/// Whether a character may stand in a quoted or block scalar without an escape.
pub(super) fn is_printable(c: char) -> bool {
    !c.is_control()
        && !matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}
