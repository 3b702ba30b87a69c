//! Checks a certificate against the grammar of RFC 5280, section 4.1.
//!
//! x509-parser passes over wrong tags, stray bytes and broken names. OpenSSL does not, and when it cannot parse one
//! certificate of a file it loads none. So one mistyped character would otherwise cost every root in the bundle.

use super::der::{BMP_STRING, CONTEXT_0, INTEGER, OCTET_STRING, OID, SEQUENCE, SET, Value};
use Shape::{Each, Fields, Leaf, Optional};

const BOOLEAN: u8 = 0x01;
const BIT_STRING: u8 = 0x03;
const NULL: u8 = 0x05;
const UTF8_STRING: u8 = 0x0C;
const UNIVERSAL_STRING: u8 = 0x1C;
const ISSUER_ID: u8 = 0x81;
const SUBJECT_ID: u8 = 0x82;
const CONTEXT_3: u8 = 0xA3;

enum Shape {
    /// A value with one of these tags.
    Leaf(&'static [u8]),
    Fields(u8, &'static [Shape]),
    Each(u8, &'static Shape),
    Optional(&'static Shape),
}

/// After the named ones: numeric, printable, teletex and IA5 strings.
const TEXT: Shape = Leaf(&[
    UTF8_STRING,
    BMP_STRING,
    UNIVERSAL_STRING,
    BIT_STRING,
    0x12,
    0x13,
    0x14,
    0x16,
]);
/// UTCTime or GeneralizedTime.
const TIME: Shape = Leaf(&[0x17, 0x18]);
const NAME: Shape = Each(
    SEQUENCE,
    &Each(SET, &Fields(SEQUENCE, &[Leaf(&[OID]), TEXT])),
);
const ALGORITHM: Shape = Fields(
    SEQUENCE,
    &[Leaf(&[OID]), Optional(&Leaf(&[NULL, OID, SEQUENCE]))],
);
const EXTENSION: Shape = Fields(
    SEQUENCE,
    &[
        Leaf(&[OID]),
        Optional(&Leaf(&[BOOLEAN])),
        Leaf(&[OCTET_STRING]),
    ],
);
const SIGNED_PART: Shape = Fields(
    SEQUENCE,
    &[
        Optional(&Fields(CONTEXT_0, &[Leaf(&[INTEGER])])),
        Leaf(&[INTEGER]),
        ALGORITHM,
        NAME,
        Fields(SEQUENCE, &[TIME, TIME]),
        NAME,
        Fields(SEQUENCE, &[ALGORITHM, Leaf(&[BIT_STRING])]),
        Optional(&Leaf(&[ISSUER_ID])),
        Optional(&Leaf(&[SUBJECT_ID])),
        Optional(&Fields(CONTEXT_3, &[Each(SEQUENCE, &EXTENSION)])),
    ],
);
const CERTIFICATE: Shape = Fields(SEQUENCE, &[SIGNED_PART, ALGORITHM, Leaf(&[BIT_STRING])]);

pub(super) fn is_certificate(der: &[u8]) -> bool {
    CERTIFICATE.skip(der).is_some_and(<[u8]>::is_empty)
}

impl Shape {
    /// What follows a value of this shape.
    fn skip<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        if let Optional(shape) = self {
            return shape.skip(bytes).or(Some(bytes));
        }
        let (value, rest) = Value::read(bytes)?;
        let fits = match self {
            Leaf(tags) => tags.contains(&value.tag) && is_well_encoded(value),
            Fields(tag, fields) if value.tag == *tag => fields
                .iter()
                .try_fold(value.content, |left, field| field.skip(left))?
                .is_empty(),
            Each(tag, item) if value.tag == *tag => {
                std::iter::successors(Some(value.content), |left| item.skip(left))
                    .any(<[u8]>::is_empty)
            }
            _ => false,
        };
        fits.then_some(rest)
    }
}

fn is_well_encoded(Value { tag, content, .. }: Value<'_>) -> bool {
    let is_text = |width: usize| {
        let number = |unit: &[u8]| {
            unit.iter()
                .fold(0, |number, byte| number << 8 | u32::from(*byte))
        };
        content
            .chunks(width)
            .all(|unit| unit.len() == width && char::from_u32(number(unit)).is_some())
    };
    match tag {
        BOOLEAN => content.len() == 1,
        NULL => content.is_empty(),
        INTEGER => !matches!(content, [] | [0x00, 0..0x80, ..] | [0xFF, 0x80..=0xFF, ..]),
        BIT_STRING | ISSUER_ID | SUBJECT_ID => matches!(content, [0..=7, ..]),
        OID => {
            matches!(content, [.., 0..0x80])
                && content
                    .split_inclusive(|byte| *byte < 0x80)
                    .all(|arc| arc.first() != Some(&0x80))
        }
        UTF8_STRING => str::from_utf8(content).is_ok(),
        BMP_STRING => is_text(2),
        UNIVERSAL_STRING => is_text(4),
        _ => true,
    }
}
