//! Quantities, such as `quantity('1Gi')`.

use super::function::{
    Function, INT, Operands, Outcome, STRING, boolean, double, global, int, method, value_type,
};
use crate::quantity::{Quantity, QuantityError};
use std::cmp::Ordering;

const QUANTITY: &str = "kubernetes.Quantity";

value_type!(Quantity, QUANTITY, {});

pub(super) const FUNCTIONS: &[Function] = &[
    global("quantity", &[STRING], |it| {
        give(Quantity::parse(it.text(0)))
    }),
    global("isQuantity", &[STRING], |it| {
        boolean(Quantity::parse(it.text(0)) != Err(QuantityError::Malformed))
    }),
    // Kubernetes has the first, and documents the second.
    global("sign", &[QUANTITY], |it| int(operand(it, 0)?.sign())),
    method("sign", &[QUANTITY], |it| int(operand(it, 0)?.sign())),
    method("isInteger", &[QUANTITY], |it| {
        boolean(operand(it, 0)?.to_integer().is_some())
    }),
    method("asInteger", &[QUANTITY], |it| {
        let number = operand(it, 0)?.to_integer();
        int(number
            .ok_or("Kubernetes holds this quantity as no integer; use `asApproximateFloat`")?)
    }),
    method("asApproximateFloat", &[QUANTITY], |it| {
        double(operand(it, 0)?.to_float())
    }),
    method("isLessThan", &[QUANTITY, QUANTITY], |it| {
        boolean(compare(it)?.is_lt())
    }),
    method("isGreaterThan", &[QUANTITY, QUANTITY], |it| {
        boolean(compare(it)?.is_gt())
    }),
    method("compareTo", &[QUANTITY, QUANTITY], |it| {
        int(compare(it)? as i64)
    }),
    method("add", &[QUANTITY, QUANTITY], add),
    method("add", &[QUANTITY, INT], add),
    method("sub", &[QUANTITY, QUANTITY], subtract),
    method("sub", &[QUANTITY, INT], subtract),
];

fn give<'v>(quantity: Result<Quantity, QuantityError>) -> Outcome<'v> {
    Ok(Box::new(quantity.map_err(|error| error.to_string())?))
}

fn operand(it: Operands<'_, '_>, at: usize) -> Result<Quantity, String> {
    match it.optional_int(at) {
        Some(number) => Ok(number.into()),
        None => it.get(at).copied(),
    }
}

fn compare(it: Operands<'_, '_>) -> Result<Ordering, String> {
    Ok(operand(it, 0)?.compare(operand(it, 1)?))
}

fn add<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let sum = operand(it, 0)?.plus(operand(it, 1)?);
    give(sum.ok_or(QuantityError::TooManyDigits))
}

fn subtract<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let difference = operand(it, 0)?.minus(operand(it, 1)?);
    give(difference.ok_or(QuantityError::TooManyDigits))
}
