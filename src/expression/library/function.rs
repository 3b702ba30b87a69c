//! What a function is made of: its signature, its operands, its result and its cost.

use crate::expression::meter;
use cel::common::types::{CelBool, CelBytes, CelDouble, CelInt, CelList, CelOptional, CelString};
use cel::common::value::{CowVal, FromVal, Val};
use std::fmt;

// The names of types, as `type(...)` gives them.
pub(super) const ANY: &str = "dyn";
pub(super) const BOOL: &str = "bool";
pub(super) const BYTES: &str = "bytes";
pub(super) const DOUBLE: &str = "double";
pub(super) const INT: &str = "int";
pub(super) const LIST: &str = "list";
pub(super) const MAP: &str = "map";
pub(super) const STRING: &str = "string";

pub(super) type Item<'v> = Box<dyn Val + 'v>;
/// The error is the cause, without the function's name.
pub(super) type Outcome<'v> = Result<Item<'v>, String>;
type Run = for<'a, 'v> fn(Operands<'a, 'v>) -> Outcome<'v>;

/// Its operands are paid for by their size before it runs. It must charge for any work or result that is larger.
pub(super) struct Function {
    pub name: &'static str,
    pub is_method: bool,
    /// A method's target comes first.
    takes: &'static [&'static str],
    is_last_optional: bool,
    pub run: Run,
}

pub(super) const fn global(
    name: &'static str,
    takes: &'static [&'static str],
    run: Run,
) -> Function {
    Function {
        name,
        is_method: false,
        takes,
        is_last_optional: false,
        run,
    }
}

pub(super) const fn method(
    name: &'static str,
    takes: &'static [&'static str],
    run: Run,
) -> Function {
    Function {
        is_method: true,
        ..global(name, takes, run)
    }
}

impl Function {
    pub const fn last_optional(self) -> Self {
        Self {
            is_last_optional: true,
            ..self
        }
    }

    pub fn takes_count(&self, count: usize) -> bool {
        self.takes.len() == count || (self.is_last_optional && self.takes.len() == count + 1)
    }

    pub fn applies_to(&self, operands: &[CowVal<'_, '_>]) -> bool {
        let mut pairs = operands.iter().zip(self.takes);
        self.takes_count(operands.len())
            && pairs.all(|(given, &taken)| taken == ANY || taken == given.get_type().name())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut takes = self.takes;
        if self.is_method
            && let Some((target, rest)) = takes.split_first()
        {
            write!(f, "<{target}>.")?;
            takes = rest;
        }
        let mark = if self.is_last_optional { "?" } else { "" };
        write!(f, "{}({}{mark})", self.name, takes.join(", "))
    }
}

/// They have the types of the signature. One that is left out reads as empty, zero or false.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a, 'v>(pub &'a [CowVal<'a, 'v>]);

impl<'a, 'v> Operands<'a, 'v> {
    pub fn any(self, at: usize) -> Result<&'a (dyn Val + 'v), String> {
        let operand = self.0.get(at).map(AsRef::as_ref);
        operand.ok_or_else(|| "an argument is missing".into())
    }

    fn find<T: FromVal<'a, 'v>>(self, at: usize) -> Option<&'a T> {
        self.0.get(at)?.downcast_ref()
    }

    pub fn get<T: FromVal<'a, 'v>>(self, at: usize) -> Result<&'a T, String> {
        self.find(at)
            .ok_or_else(|| "an argument has the wrong type".into())
    }

    pub fn text(self, at: usize) -> &'a str {
        self.find::<CelString>(at).map_or("", CelString::inner)
    }

    /// Text is taken as UTF-8.
    pub fn bytes(self, at: usize) -> &'a [u8] {
        self.find::<CelBytes>(at)
            .map_or(self.text(at).as_bytes(), CelBytes::inner)
    }

    pub fn list(self, at: usize) -> &'a [Item<'v>] {
        self.find::<CelList>(at).map_or(&[], |list| list.inner())
    }

    pub fn flag(self, at: usize) -> bool {
        self.find::<CelBool>(at).is_some_and(|flag| *flag.inner())
    }

    pub fn optional_int(self, at: usize) -> Option<i64> {
        self.find::<CelInt>(at).map(|number| *number.inner())
    }

    pub fn int(self, at: usize) -> i64 {
        self.optional_int(at).unwrap_or_default()
    }

    /// The most results that are wanted. There is no limit if it is negative or left out.
    pub fn limit(self, at: usize) -> usize {
        let limit = self.optional_int(at).map(usize::try_from);
        limit.and_then(Result::ok).unwrap_or(usize::MAX)
    }

    /// A position from zero up to and including `last`.
    pub fn position(self, at: usize, last: usize) -> Result<usize, String> {
        match usize::try_from(self.int(at)) {
            Ok(position) if position <= last => Ok(position),
            _ => Err(format!("the index {} is out of range", self.int(at))),
        }
    }
}

pub(super) fn boolean<'v>(value: bool) -> Outcome<'v> {
    Ok(Box::new(CelBool::from(value)))
}

pub(super) fn int<'v>(value: i64) -> Outcome<'v> {
    Ok(Box::new(CelInt::from(value)))
}

/// The position, or -1.
pub(super) fn index<'v>(position: Option<usize>) -> Outcome<'v> {
    int(position.map_or(-1, |position| position as i64))
}

pub(super) fn double<'v>(value: f64) -> Outcome<'v> {
    Ok(Box::new(CelDouble::from(value)))
}

pub(super) fn string<'v>(value: impl Into<String>) -> Outcome<'v> {
    Ok(Box::new(CelString::from(value.into())))
}

pub(super) fn list(items: Vec<Item<'_>>) -> Outcome<'_> {
    Ok(Box::new(CelList::from(items)))
}

/// Each is paid for before it is made.
pub(super) fn strings<'v>(texts: &mut dyn Iterator<Item = &str>) -> Outcome<'v> {
    let mut items = Vec::new();
    for text in texts {
        charge(1)?;
        items.push(string(text)?);
    }
    list(items)
}

pub(super) fn optional(value: Option<Item<'_>>) -> Outcome<'_> {
    Ok(Box::new(CelOptional::from(value)))
}

pub(super) fn charge(units: u64) -> Result<(), String> {
    meter::charge(units).map_err(|error| error.to_string())
}

/// Pays for `count` texts of `length` bytes.
pub(super) fn charge_text(count: usize, length: usize) -> Result<(), String> {
    charge((count as u64).saturating_mul(length as u64) / meter::BYTES_PER_UNIT)
}

/// Makes a Rust type a value of CEL's. The methods in braces give it operators.
macro_rules! value_type {
    ($type:ty, $name:expr, { $($operators:tt)* }) => {
        impl cel::common::value::StaticVal for $type {}

        impl cel::common::value::Val for $type {
            fn get_type(&self) -> &cel::common::types::Type {
                Self::cel_type()
            }

            fn cel_type() -> &'static cel::common::types::Type {
                use cel::common::types::{Kind, Type};
                static TYPE: Type = Type::simple_type(Kind::Opaque, $name);
                &TYPE
            }

            fn equals(&self, other: &dyn cel::common::value::Val) -> bool {
                other.downcast_ref::<Self>() == Some(self)
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }

            $($operators)*
        }
    };
}
pub(super) use value_type;
