//! Values as text: `format`, and `string` for a double.

use super::doubles;
use super::durations::Duration;
use super::function::{
    DOUBLE, Function, LIST, Operands, Outcome, STRING, charge, charge_text, global, method, string,
};
use super::timestamps::Timestamp;
use cel::common::types::{
    CelBool, CelBytes, CelDouble, CelInt, CelNull, CelString, CelType, CelUInt, Kind,
};
use cel::common::value::Val;

const DEFAULT_PRECISION: usize = 6;
const HIGHEST_PRECISION: usize = 100;
const DISPUTED: &str = "is missing, as Kubernetes and CEL's specification write it differently";

pub(super) const FUNCTIONS: &[Function] = &[
    method("format", &[STRING, LIST], format),
    global("string", &[DOUBLE], |it| {
        string(doubles::general(*it.get::<CelDouble>(0)?.inner()))
    }),
];

fn format<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (mut rest, mut values) = (it.text(0), it.list(1).iter());
    let mut written = String::new();
    while let Some((plain, clause)) = rest.split_once('%') {
        charge(1)?;
        written += plain;
        if let Some(after) = clause.strip_prefix('%') {
            written.push('%');
            rest = after;
            continue;
        }
        let (precision, clause) = read_precision(clause)?;
        let mut after = clause.chars();
        let letter = after.next().ok_or("the text ends within a clause")?;
        let value = values.next().ok_or("there are more clauses than values")?;
        written += &write_clause(letter, precision, value.as_ref())?;
        rest = after.as_str();
    }
    string(written + rest)
}

fn read_precision(clause: &str) -> Result<(usize, &str), String> {
    let Some(clause) = clause.strip_prefix('.') else {
        return Ok((DEFAULT_PRECISION, clause));
    };
    let rest = clause.trim_start_matches(|c: char| c.is_ascii_digit());
    match clause.strip_suffix(rest).unwrap_or_default().parse() {
        Ok(precision) if precision <= HIGHEST_PRECISION => Ok((precision, rest)),
        _ => Err(format!("a precision must be from 0 to {HIGHEST_PRECISION}")),
    }
}

/// The sign and the magnitude.
fn integer(value: &dyn Val) -> Option<(&'static str, u64)> {
    match value.downcast_ref::<CelInt>().map(|it| *it.inner()) {
        Some(number) => Some((if number < 0 { "-" } else { "" }, number.unsigned_abs())),
        None => Some(("", *value.downcast_ref::<CelUInt>()?.inner())),
    }
}

fn write_clause(letter: char, precision: usize, value: &dyn Val) -> Result<String, String> {
    let double = value.downcast_ref::<CelDouble>().map(|it| *it.inner());
    let flag = value.downcast_ref::<CelBool>().map(|it| *it.inner());
    let text = value.downcast_ref::<CelString>().map(CelString::inner);
    let bytes = value.downcast_ref::<CelBytes>().map(CelBytes::inner);
    let bytes = bytes.or(text.map(str::as_bytes));
    if double.is_some_and(|number| !number.is_finite()) {
        return Err(format!("the form of an infinity or NaN {DISPUTED}"));
    }
    let written = match (letter, integer(value)) {
        ('s' | 'd', Some((sign, number))) => Some(format!("{sign}{number}")),
        ('b', Some((sign, number))) => Some(format!("{sign}{number:b}")),
        ('o', Some((sign, number))) => Some(format!("{sign}{number:o}")),
        ('x' | 'X', Some((sign, number))) => Some(format!("{sign}{number:x}")),
        ('b', None) => flag.map(|flag| u8::from(flag).to_string()),
        ('x' | 'X', None) => {
            charge_text(2, bytes.map_or(0, <[u8]>::len))?;
            bytes.map(base16ct::lower::encode_string)
        }
        ('f', _) => {
            // Exact digits are slow to find, and a double has up to 309 before its point.
            charge(100 + precision as u64)?;
            double.map(|number| doubles::fixed(number, precision))
        }
        ('e', _) => return Err(format!("`%e` {DISPUTED}")),
        ('s', None) if matches!(value.get_type().kind(), Kind::List | Kind::Map) => {
            return Err(format!(
                "`%s` of a list or a map {DISPUTED}; use `join` or `json.encode`"
            ));
        }
        ('s', None) => match bytes {
            Some(bytes) => Some(
                str::from_utf8(bytes)
                    .or(Err("the bytes are not UTF-8"))?
                    .into(),
            ),
            None => double
                .map(doubles::general)
                .or(flag.map(|flag| flag.to_string()))
                .or_else(|| other_as_text(value)),
        },
        _ => None,
    };
    match written {
        Some(written) if letter == 'X' => Ok(written.to_ascii_uppercase()),
        Some(written) => Ok(written),
        None => Err(format!(
            "`%{letter}` does not apply to the type {}",
            value.get_type().name()
        )),
    }
}

fn other_as_text(value: &dyn Val) -> Option<String> {
    if let Some(duration) = value.downcast_ref::<Duration>() {
        Some(duration.to_string())
    } else if let Some(timestamp) = value.downcast_ref::<Timestamp>() {
        Some(timestamp.to_string())
    } else if let Some(of_type) = value.downcast_ref::<CelType>() {
        Some(of_type.name().into())
    } else {
        value.downcast_ref::<CelNull>().map(|_| "null".into())
    }
}
