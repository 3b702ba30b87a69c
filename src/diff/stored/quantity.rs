//! Kubernetes' quantities, such as `500m`, `1.5Gi` and `12e6`.

use crate::yaml::Node;

const NANOS_IN_ONE: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::diff) enum Notation {
    Decimal,
    Binary,
    Exponent,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::diff) struct Quantity {
    /// Billionths, rounded away from zero as the server does.
    pub nanos: i128,
    written_in: Notation,
}

impl Quantity {
    /// `None` when it is no quantity, or has too many digits to compute with.
    pub fn of(node: &Node) -> Option<Self> {
        match node.as_str() {
            Some(text) => Self::parse(text.trim()),
            None if node.is_null() => Self::parse("0"),
            None => Self::parse(&node.to_json().to_string()),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let end = text
            .find(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(text.len());
        let (number, suffix) = text.split_at_checked(end)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = [whole, fraction].concat().parse().ok()?;
        let position = |suffixes: &str| {
            suffixes
                .split(' ')
                .zip(0_u8..)
                .find(|(it, _)| *it == suffix)
                .map(|(_, n)| n)
        };
        let (written_in, factor, exponent) = if let Some(position) = position("Ki Mi Gi Ti Pi Ei") {
            (Notation::Binary, 1024 << (10 * position), 0)
        } else if let Some(position) = position("n u m  k M G T P E") {
            (Notation::Decimal, 1, 3 * i32::from(position) - 9)
        } else {
            (
                Notation::Exponent,
                1,
                suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
            )
        };
        let shift = exponent
            .checked_add(9)?
            .checked_sub(fraction.len().try_into().ok()?)?;
        let (value, power) = (
            digits.checked_mul(factor)?,
            10_i128.checked_pow(shift.unsigned_abs())?,
        );
        let nanos = if shift < 0 {
            divide_away_from_zero(value, power)
        } else {
            value.checked_mul(power)?
        };
        Some(Self { nanos, written_in })
    }

    pub fn rounded_to_milli(self) -> Self {
        Self {
            nanos: divide_away_from_zero(self.nanos, 1_000_000).saturating_mul(1_000_000),
            ..self
        }
    }

    /// The one that the server writes it in: the same, unless the value then has no suffix.
    pub fn notation(self) -> Notation {
        let is_multiple_of = |units| self.nanos % (units * NANOS_IN_ONE) == 0;
        match self.written_in {
            _ if self.nanos == 0 => Notation::Decimal,
            Notation::Binary if !is_multiple_of(1024) => Notation::Decimal,
            Notation::Exponent if is_multiple_of(1) && !is_multiple_of(1000) => Notation::Decimal,
            notation => notation,
        }
    }
}

fn divide_away_from_zero(value: i128, divisor: i128) -> i128 {
    value / divisor + (value % divisor).signum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_have_the_value_and_notation_that_the_server_gives_them() {
        for (text, nanos, notation) in [
            ("500m", 500_000_000, Notation::Decimal),
            ("+.5", 500_000_000, Notation::Decimal),
            ("-2.k", -2000 * NANOS_IN_ONE, Notation::Decimal),
            ("1.5Gi", (3 << 29) * NANOS_IN_ONE, Notation::Binary),
            ("0.5Ki", 512 * NANOS_IN_ONE, Notation::Decimal),
            ("1E", NANOS_IN_ONE.pow(3), Notation::Decimal),
            ("1E3", 1000 * NANOS_IN_ONE, Notation::Exponent),
            ("1e2", 100 * NANOS_IN_ONE, Notation::Decimal),
            ("0.1n", 1, Notation::Decimal),
            ("0Gi", 0, Notation::Decimal),
        ] {
            let quantity = Quantity::parse(text).unwrap();
            assert_eq!(
                (quantity.nanos, quantity.notation()),
                (nanos, notation),
                "{text}"
            );
        }
        for text in [
            "",
            "Gi",
            "1GB",
            "1 Gi",
            "1.2.3",
            "1e",
            "1e999999999",
            "1e-2147483648",
            "1é",
            &"9".repeat(50),
        ] {
            assert!(Quantity::parse(text).is_none(), "{text}");
        }
    }
}
