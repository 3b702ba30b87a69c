//! A bound on an expression's work. The library has none, so each operand is passed through a function that charges
//! for its size before anything is done with it.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, IdedExpr};
use std::cell::Cell;

/// A unit is about one item of a list, or 16 bytes of text.
pub(super) const BUDGET: u64 = 1_000_000;
const PER_OPERAND: u64 = 4;
/// In bytes. With arguments no longer than this, a quadratic function is linear in its target.
const SHORT: u64 = 16;
/// The time of these functions, or the size of their result, is the product of their operands' sizes.
const QUADRATIC: &[&str] = &["indexOf", "join", "lastIndexOf", "matches", "replace"];
/// The parameters without those that are null, so that `has(parameters.port)` says whether it has a value.
pub(super) const GIVEN_PARAMETERS: &str = "@given";
// No expression can spell these names.
const LINEAR: &str = "@linear";
const SQUARED: &str = "@squared";
const SCALED: &str = "@scaled";
const RANGE: &str = "@range";

thread_local! {
    /// The library's functions are plain pointers, and can be given no state.
    static LEFT: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn value_variable(name: &str) -> String {
    format!("@values.{name}")
}

/// Gives the result, and what is left of the budget.
pub(super) fn run<T>(budget: u64, evaluate: impl FnOnce() -> T) -> (T, u64) {
    LEFT.set(budget);
    (evaluate(), LEFT.get())
}

pub(super) fn charge(cost: u64) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().saturating_sub(cost));
    if LEFT.get() == 0 {
        Err(ExecutionError::function_error("", "the budget is spent"))
    } else {
        Ok(())
    }
}

fn size(value: &dyn Val) -> u64 {
    let inner = if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| size(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner()
            .iter()
            .map(|(key, item)| size(key.inner()) + size(item.as_ref()))
            .sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(0, size)
    } else {
        let text = value
            .downcast_ref::<CelString>()
            .map(|text| text.inner().len());
        text.or(value
            .downcast_ref::<CelBytes>()
            .map(|bytes| bytes.inner().len()))
            .unwrap_or(0) as u64
            / 16
    };
    1 + inner
}

fn pay<'b, 'v>(
    mut operands: Vec<CowVal<'b, 'v>>,
    price: fn(u64) -> u64,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let operand = operands
        .pop()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    charge(PER_OPERAND)?;
    charge(price(size(operand.as_ref())))?;
    Ok(operand)
}

/// A map's keys are visited in sorted order. The library's order changes from run to run, and would restart pods.
fn range<'b, 'v>(operands: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let operand = pay(operands, |size| size)?;
    let Some(map) = operand.downcast_ref::<CelMap>() else {
        return Ok(operand);
    };
    let mut keys: Vec<_> = map.inner().keys().collect();
    keys.sort();
    Ok(CowVal::owned(CelList::from(
        keys.into_iter()
            .map(|key| key.inner().clone_as_boxed())
            .collect::<Vec<_>>(),
    )))
}

pub(super) fn declare(env: &mut Env) {
    let _ = env.add_overload(LINEAR, LINEAR, vec![DYN_TYPE], |operands| {
        pay(operands, |size| size)
    });
    let _ = env.add_overload(SQUARED, SQUARED, vec![DYN_TYPE], |operands| {
        pay(operands, |size| size.saturating_mul(size))
    });
    let _ = env.add_overload(SCALED, SCALED, vec![DYN_TYPE], |operands| {
        pay(operands, |size| size * SHORT)
    });
    let _ = env.add_overload(RANGE, RANGE, vec![DYN_TYPE], range);
}

/// Rewrites a program so that it pays for its work, and for its result.
pub(super) fn install(program: &mut IdedExpr) {
    wrap(program, LINEAR);
}

fn wrap(node: &mut IdedExpr, meter: &str) {
    descend(node);
    // The library appends to a macro's result in place only if it sees `@result + [item]` as it wrote it. The items of
    // a list have been paid for.
    let is_free = match &node.expr {
        Expr::Ident(name) => name == "@result" || name == "optional",
        Expr::List(_) | Expr::Literal(_) => {
            meter == LINEAR && !matches!(&node.expr, Expr::Literal(LiteralValue::String(_)))
        }
        _ => false,
    };
    if !is_free {
        let operand = std::mem::take(node);
        node.expr = Expr::Call(CallExpr {
            func_name: meter.into(),
            target: None,
            args: vec![operand],
        });
    }
}

fn is_short(argument: &IdedExpr) -> bool {
    match &argument.expr {
        Expr::Literal(LiteralValue::String(text)) => text.inner().len() as u64 <= SHORT,
        other => matches!(other, Expr::Literal(LiteralValue::Int(_))),
    }
}

fn is_name(node: &IdedExpr, name: &str) -> bool {
    matches!(&node.expr, Expr::Ident(own) if own == name)
}

fn descend(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Select(select) if is_name(&select.operand, "values") && !select.test => {
            node.expr = Expr::Ident(value_variable(&select.field));
        }
        Expr::Select(select) if is_name(&select.operand, "parameters") && select.test => {
            select.operand.expr = Expr::Ident(GIVEN_PARAMETERS.into());
        }
        Expr::Select(select) => descend(&mut select.operand),
        Expr::Call(call) => {
            let meter = if QUADRATIC.contains(&call.func_name.as_str()) {
                SQUARED
            } else {
                LINEAR
            };
            let of_target = if meter == SQUARED && call.args.iter().all(is_short) {
                SCALED
            } else {
                meter
            };
            call.target
                .iter_mut()
                .for_each(|target| wrap(target, of_target));
            for (position, operand) in call.args.iter_mut().enumerate() {
                match (call.func_name.as_str(), position) {
                    (operators::OPT_SELECT | operators::OPT_INDEX, 0)
                        if is_name(operand, "parameters") =>
                    {
                        operand.expr = Expr::Ident(GIVEN_PARAMETERS.into())
                    }
                    // Whoever uses the result pays for it.
                    (operators::CONDITIONAL, 1 | 2) | (operators::INDEX, 0) => descend(operand),
                    _ => wrap(operand, meter),
                }
            }
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|item| wrap(item, LINEAR)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value]
                        .into_iter()
                        .for_each(|part| wrap(part, LINEAR));
                }
            }
        }
        Expr::Comprehension(each) => {
            wrap(&mut each.iter_range, RANGE);
            [&mut each.accu_init, &mut each.loop_step, &mut each.result]
                .into_iter()
                .for_each(descend);
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}
