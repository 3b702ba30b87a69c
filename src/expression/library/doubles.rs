//! A double as text, with the digits that Go gives it.

/// The fewest digits that read back as this finite number, as in `1.25`, and their power of ten.
fn scientific(number: f64) -> (String, i32) {
    let split = |text: String| {
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        (digits.to_owned(), exponent.parse().unwrap_or_default())
    };
    let shortest = split(format!("{number:e}"));
    // Of two that are equally near, Rust takes the larger and Go the even one, as Rust does for a given precision.
    let even = format!("{number:.*e}", decimals(&shortest.0));
    if even.parse() == Ok(number) {
        split(even)
    } else {
        shortest
    }
}

fn decimals(digits: &str) -> usize {
    digits.split_once('.').map_or(0, |(_, after)| after.len())
}

/// A finite number below 2^53, with no exponent.
pub(super) fn plain(number: f64) -> String {
    let (digits, exponent) = scientific(number);
    let precision = decimals(&digits).saturating_add_signed(-exponent as isize);
    format!("{number:.precision$}")
}

/// As `%g`, which has an exponent from a million up and below 0.0001.
pub(super) fn general(number: f64) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    if number.is_infinite() {
        return if number < 0.0 { "-Inf" } else { "+Inf" }.into();
    }
    match scientific(number) {
        (_, -4..6) => plain(number),
        (digits, exponent) => format!("{digits}e{exponent:+03}"),
    }
}

/// Kubernetes writes `%f` as in American English, with commas between thousands.
pub(super) fn fixed(number: f64, precision: usize) -> String {
    let plain = format!("{:.precision$}", number.abs());
    let whole_length = plain.find('.').unwrap_or(plain.len());
    let mut written = String::from(if number < 0.0 { "-" } else { "" });
    for (at, c) in plain.char_indices() {
        if at > 0 && at < whole_length && (whole_length - at).is_multiple_of(3) {
            written.push(',');
        }
        written.push(c);
    }
    written
}
