//! Kubernetes' quantities, such as `500m`, `1.5Gi` and `12e6`.

use std::cmp::Ordering;

/// The server keeps nothing smaller than a billionth.
const NANO: i32 = -9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Notation {
    Decimal,
    Binary,
    Exponent,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum QuantityError {
    #[error("the text is not a quantity, such as `500m` or `1Gi`")]
    Malformed,
    #[error("Fitout cannot compute with a quantity of more than 38 digits")]
    TooManyDigits,
}

/// `digits` times ten to the power of `exponent`. They are split as the server splits them, because its conversions
/// depend on that: `1000m` is no integer there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    digits: i128,
    exponent: i32,
    /// The server holds it in 64 bits. It converts no other quantity to an integer.
    is_compact: bool,
    pub written_in: Notation,
}

/// The notation, the power of 1,024 and the power of ten.
fn read_suffix(suffix: &str) -> Option<(Notation, u8, i64)> {
    let position = |suffixes: &str| {
        let found = suffixes.split(' ').zip(0_u8..).find(|it| it.0 == suffix);
        found.map(|(_, position)| position)
    };
    if let Some(position) = position("Ki Mi Gi Ti Pi Ei") {
        Some((Notation::Binary, position + 1, 0))
    } else if let Some(position) = position("n u m  k M G T P E") {
        Some((Notation::Decimal, 0, 3 * i64::from(position) - 9))
    } else {
        let power = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
        Some((Notation::Exponent, 0, power))
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (text.strip_suffix(rest).unwrap_or_default(), rest)
}

/// `digits` times ten to the power of `shift`, rounded away from zero.
fn shifted(digits: i128, shift: i64) -> Option<i128> {
    let power = u32::try_from(shift.unsigned_abs()).ok();
    match power.and_then(|power| 10_i128.checked_pow(power)) {
        Some(power) if shift < 0 => Some(digits / power + (digits % power).signum()),
        Some(power) => digits.checked_mul(power),
        None if shift < 0 || digits == 0 => Some(digits.signum()),
        None => None,
    }
}

impl Quantity {
    pub fn parse(text: &str) -> Result<Self, QuantityError> {
        use QuantityError::{Malformed, TooManyDigits};
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (written_in, kibi_power, power) = read_suffix(suffix).ok_or(Malformed)?;
        let exponent = power.saturating_sub(fraction.len() as i64);
        let mut exponent = i32::try_from(exponent).map_err(|_| TooManyDigits)?;
        let whole_length = whole.trim_start_matches('0').len().max(1);
        let is_compact = match written_in {
            Notation::Binary => {
                fraction.is_empty() && whole_length + 3 * usize::from(kibi_power) <= 14
            }
            _ => whole_length + fraction.len() <= 18 && exponent >= NANO,
        };
        // The server reads a suffix alone, such as `Gi`, as zero if that would be compact.
        if text.is_empty() || (whole.is_empty() && fraction.is_empty() && !is_compact) {
            return Err(Malformed);
        }
        let digits = ["0", whole, fraction].concat().parse::<i128>().ok();
        let digits = digits.and_then(|digits| digits.checked_mul(1 << (10 * kibi_power)));
        let mut digits = digits.ok_or(TooManyDigits)?;
        if !is_compact && digits != 0 {
            let nanos = shifted(digits, i64::from(exponent) - i64::from(NANO));
            let largest = i128::from(i64::MAX);
            let is_capped = written_in == Notation::Binary
                && nanos.is_none_or(|nanos| nanos > largest * 1_000_000_000);
            (digits, exponent) = if is_capped {
                (largest, 0)
            } else {
                (nanos.ok_or(TooManyDigits)?, NANO)
            };
        }
        Ok(Self {
            digits: if text.starts_with('-') {
                -digits
            } else {
                digits
            },
            exponent,
            is_compact,
            written_in,
        })
    }

    fn digits_at(self, exponent: i32) -> Option<i128> {
        shifted(self.digits, i64::from(self.exponent) - i64::from(exponent))
    }

    /// Billionths.
    pub fn nanos(self) -> Option<i128> {
        self.digits_at(NANO)
    }

    pub fn sign(self) -> i64 {
        self.digits.signum() as i64
    }

    pub fn to_integer(self) -> Option<i64> {
        if !self.is_compact || self.exponent < 0 {
            return None;
        }
        self.digits_at(0)?.try_into().ok()
    }

    /// Rounded in the same steps as on the server, whose powers of ten are made of two factors.
    pub fn to_float(self) -> f64 {
        let ten_to = |power: i32| format!("1e{power}").parse().unwrap_or(f64::NAN);
        let (coarse, fine) = (ten_to(self.exponent / 32 * 32), self.exponent % 32);
        let power = if fine < 0 {
            coarse / ten_to(-fine)
        } else {
            coarse * ten_to(fine)
        };
        self.digits as f64 * power
    }

    pub fn compare(self, other: Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.digits_at(exponent), other.digits_at(exponent)) {
            (Some(own), Some(others)) => own.cmp(&others),
            // The one that overflows is the further from zero.
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let are_compact = self.is_compact && other.is_compact;
        if are_compact && other.digits == 0 {
            return Some(self);
        }
        if are_compact && self.digits == 0 {
            return Some(other);
        }
        let exponent = self.exponent.min(other.exponent);
        let (own, others) = (self.digits_at(exponent)?, other.digits_at(exponent)?);
        let digits = own.checked_add(others)?;
        let fit = [own, others, digits].map(|it| i64::try_from(it).is_ok());
        Some(Self {
            digits,
            exponent,
            is_compact: are_compact && fit == [true; 3],
            ..self
        })
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        let digits = other.digits.checked_neg()?;
        self.plus(Self { digits, ..other })
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Self {
        Self {
            digits: number.into(),
            exponent: 0,
            is_compact: true,
            written_in: Notation::Decimal,
        }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.compare(*other).is_eq()
    }
}
