//! A quantity in a field, as the server stores it.

use crate::quantity::{self, Notation};
use crate::yaml::Node;

const NANOS_IN_ONE: i128 = 1_000_000_000;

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
        let quantity = quantity::Quantity::parse(text).ok()?;
        Some(Self {
            nanos: quantity.nanos()?,
            written_in: quantity.written_in,
        })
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
            ("Gi", 0, Notation::Decimal),
            ("1e-2147483648", 1, Notation::Exponent),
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
            "Ei",
            "1GB",
            "1 Gi",
            "1.2.3",
            "1e",
            "1e999999999",
            "1e-2147483649",
            "1é",
            &"9".repeat(50),
        ] {
            assert!(Quantity::parse(text).is_none(), "{text}");
        }
    }
}
