//! The functions that an expression may call: CEL's own, Kubernetes' libraries as of 1.34, and a few of Fitout's.
//! Where Kubernetes and CEL's specification give different results, the function fails and says so.

mod addresses;
mod doubles;
mod durations;
mod encodings;
mod format;
mod function;
mod lists;
mod maps;
mod named_formats;
mod optionals;
mod patterns;
mod quantities;
mod text;
mod timestamps;
mod urls;
mod versions;

use super::meter;
use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::common::types::{DYN_TYPE, Kind, Type};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError, IdedExpr};
use function::{Function, Operands};
use std::sync::Arc;

/// The functions that the `cel` crate supplies.
const BUILT_IN: [&str; 17] = [
    "bool",
    "bytes",
    "contains",
    "double",
    "dyn",
    "endsWith",
    "hasValue",
    "int",
    "optional.none",
    "optional.of",
    "optional.ofNonZeroValue",
    "size",
    "startsWith",
    "string",
    "type",
    "uint",
    "value",
];
const LIBRARIES: [&[Function]; 14] = [
    addresses::FUNCTIONS,
    durations::FUNCTIONS,
    encodings::FUNCTIONS,
    format::FUNCTIONS,
    lists::FUNCTIONS,
    maps::FUNCTIONS,
    named_formats::FUNCTIONS,
    optionals::FUNCTIONS,
    patterns::FUNCTIONS,
    quantities::FUNCTIONS,
    text::FUNCTIONS,
    timestamps::FUNCTIONS,
    urls::FUNCTIONS,
    versions::FUNCTIONS,
];
/// The types that Kubernetes lets an expression name, beside CEL's own.
pub(super) const TYPES: [&str; 4] = [
    addresses::IP,
    addresses::CIDR,
    durations::DURATION,
    timestamps::TIMESTAMP,
];
const MOST_OPERANDS: usize = 4;

fn functions() -> impl Iterator<Item = &'static Function> {
    LIBRARIES.into_iter().flatten()
}

/// Those that an expression can spell. A name may come several times.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let own = functions().map(|function| function.name);
    BUILT_IN
        .into_iter()
        .chain(own.filter(|name| !name.starts_with('@')))
}

/// `sets.contains(a, b)` is parsed as a method of `sets`. This gives the whole name of such a call.
pub(super) fn qualified_name(call: &CallExpr) -> Option<String> {
    let Expr::Ident(prefix) = &call.target.as_ref()?.expr else {
        return None;
    };
    Some(format!("{prefix}.{}", call.func_name))
}

/// The name of the function that is called, and its target if it is a method.
pub(super) fn callee(call: &CallExpr) -> (String, Option<&IdedExpr>) {
    match qualified_name(call) {
        Some(name) if names().any(|known| known == name) => (name, None),
        _ => (call.func_name.clone(), call.target.as_deref()),
    }
}

/// Each way to call the function, if this call has none of those shapes.
pub(super) fn expected_forms(call: &CallExpr) -> Option<String> {
    let (name, target) = callee(call);
    let count = call.args.len() + usize::from(target.is_some());
    let mut forms = Vec::new();
    for function in functions().filter(|function| function.name == name) {
        if function.is_method == target.is_some() && function.takes_count(count) {
            return None;
        }
        forms.push(format!("`{function}`"));
    }
    (!forms.is_empty()).then(|| forms.join(" or "))
}

/// Sends a call of one of these libraries' functions through `dispatch`. The crate's own table would need a wrapper for
/// each function, and cannot replace a conversion.
pub(super) fn link(call: &mut CallExpr) {
    let (name, target) = callee(call);
    let is_method = target.is_some();
    let first = functions().position(|it| it.name == name && it.is_method == is_method);
    let Some(first) = first else { return };
    let position = IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::Int((first as i64).into())),
    };
    if let Some(target) = call.target.take()
        && is_method
    {
        call.args.insert(0, *target);
    }
    call.args.insert(0, position);
    call.func_name = meter::LIBRARY_CALL.into();
}

/// The first operand is the position of the first function that has the called name.
fn dispatch<'b, 'v>(all: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let candidates = functions().skip(Operands(&all).limit(0));
    let mut candidates = candidates.peekable();
    let (Some(&first), Some(operands)) = (candidates.peek(), all.get(1..)) else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    for operand in operands {
        meter::charge_operand(operand.as_ref())?;
    }
    let found = candidates.find(|function| {
        (function.name, function.is_method) == (first.name, first.is_method)
            && function.applies_to(operands)
    });
    let name = first.name.trim_start_matches('@');
    let result = match found {
        Some(function) => (function.run)(Operands(operands)),
        None => match environment().find_overload(name, operands) {
            Some(built_in) => return built_in(all.into_iter().skip(1).collect()),
            None => {
                let types = operands.iter().map(|operand| operand.get_type().name());
                let types = types.collect::<Vec<_>>().join(", ");
                Err(format!("it does not apply to ({types})"))
            }
        },
    };
    result
        .map(CowVal::Owned)
        .map_err(|cause| ExecutionError::function_error(name, cause))
}

pub(super) fn environment() -> Arc<Env> {
    thread_local! {
        static ENVIRONMENT: Arc<Env> = Arc::new(declare());
    }
    ENVIRONMENT.with(Arc::clone)
}

/// Declaring fails only for a name that is taken.
fn declare() -> Env {
    let mut env = Env::stdlib();
    for count in 0..=MOST_OPERANDS {
        let operands = (0..=count).map(|_| DYN_TYPE).collect();
        let _ = env.add_overload(meter::LIBRARY_CALL, &count.to_string(), operands, dispatch);
    }
    for name in TYPES {
        let _ = env.add_type(Type::simple_type(Kind::Opaque, name));
    }
    meter::declare(&mut env);
    env
}
