//! A bound on an expression's work. The library has none, so each operand is passed through a function that charges
//! for its size before anything is done with it.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{CelList, CelMap, CelMapKey, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, IdedExpr};
use std::cell::Cell;

/// A unit is about one item of a list, or 16 bytes of text.
pub(super) const BUDGET: u64 = 1_000_000;
const PER_OPERAND: u64 = 4;
pub(super) const BYTES_PER_UNIT: u64 = 16;
/// The parameters without those that are null, so that `has(parameters.port)` says whether it has a value.
pub(super) const GIVEN_PARAMETERS: &str = "@given";
// No expression can spell these names.
const LINEAR: &str = "@linear";
const RANGE: &str = "@range";
/// A call of a function of Fitout's libraries, which pays for its own operands.
pub(super) const LIBRARY_CALL: &str = "@call";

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

pub(super) fn size(value: &dyn Val) -> u64 {
    let inner = if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| size(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner()
            .iter()
            .map(|(key, item)| size(key.inner()) + size(item.as_ref()))
            .sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(0, size)
    } else if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() as u64 / BYTES_PER_UNIT
    } else {
        // Bytes, a URL or a version.
        let length = value.as_sizer().map_or(0, |it| *it.size().inner());
        length.unsigned_abs() / BYTES_PER_UNIT
    };
    1 + inner
}

pub(super) fn charge_operand(operand: &dyn Val) -> Result<(), ExecutionError> {
    // Once the budget is spent, nothing is even measured.
    charge(PER_OPERAND)?;
    charge(size(operand))
}

fn pay<'b, 'v>(mut operands: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let operand = operands
        .pop()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    charge_operand(operand.as_ref())?;
    Ok(operand)
}

/// The library's order changes from run to run, and would restart pods.
pub(super) fn sorted_entries<'a, 'v>(
    map: &'a CelMap<'v>,
) -> Vec<(&'a CelMapKey<'v>, &'a (dyn Val + 'v))> {
    let entries = map.inner().iter();
    let mut entries: Vec<_> = entries.map(|(key, item)| (key, item.as_ref())).collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

/// A map's keys are visited in sorted order.
fn range<'b, 'v>(operands: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let operand = pay(operands)?;
    let Some(map) = operand.downcast_ref::<CelMap>() else {
        return Ok(operand);
    };
    let keys = sorted_entries(map).into_iter();
    let keys: Vec<_> = keys.map(|(key, _)| key.inner().clone_as_boxed()).collect();
    Ok(CowVal::owned(CelList::from(keys)))
}

pub(super) fn declare(env: &mut Env) {
    let _ = env.add_overload(LINEAR, LINEAR, vec![DYN_TYPE], pay);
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
        Expr::Literal(LiteralValue::String(_) | LiteralValue::Bytes(_)) => false,
        Expr::List(_) | Expr::Literal(_) => meter == LINEAR,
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
        Expr::Call(call) if call.func_name == LIBRARY_CALL => {
            call.args.iter_mut().for_each(descend)
        }
        Expr::Call(call) => {
            call.target
                .iter_mut()
                .for_each(|target| wrap(target, LINEAR));
            for (position, operand) in call.args.iter_mut().enumerate() {
                match (call.func_name.as_str(), position) {
                    (operators::OPT_SELECT | operators::OPT_INDEX, 0)
                        if is_name(operand, "parameters") =>
                    {
                        operand.expr = Expr::Ident(GIVEN_PARAMETERS.into())
                    }
                    // Whoever uses the result pays for it.
                    (operators::CONDITIONAL, 1 | 2) | (operators::INDEX, 0) => descend(operand),
                    _ => wrap(operand, LINEAR),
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
            wrap(&mut each.accu_init, LINEAR);
            descend(&mut each.loop_step);
            descend(&mut each.result);
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}
