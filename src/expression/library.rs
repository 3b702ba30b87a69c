//! The functions that an expression may call.

use super::meter;
use cel::common::types::{CelBool, CelMap, CelString, MAP_TYPE, STRING_TYPE};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};
use std::sync::Arc;

/// CEL's own, those of its optional values, and those of its strings extension, as Kubernetes has them, and
/// `merge`, as CEL has no other way to add a key to a map.
pub(super) const FUNCTIONS: &[&str] = &[
    "bool",
    "bytes",
    "charAt",
    "contains",
    "double",
    "dyn",
    "endsWith",
    "hasValue",
    "indexOf",
    "int",
    "join",
    "lastIndexOf",
    "lowerAscii",
    "matches",
    "merge",
    "none",
    "of",
    "ofNonZeroValue",
    "or",
    "orValue",
    "replace",
    "size",
    "split",
    "startsWith",
    "string",
    "substring",
    "trim",
    "type",
    "uint",
    "upperAscii",
    "value",
];

pub(super) fn environment() -> Arc<Env> {
    thread_local! {
        static ENVIRONMENT: Arc<Env> = Arc::new(declare());
    }
    ENVIRONMENT.with(Arc::clone)
}

/// Declaring fails only for a name that is taken, and a test calls each function.
fn declare() -> Env {
    let mut env = Env::stdlib();
    let _ = env.add_extension(cel::extensions::strings);
    // The library's own `matches` would bring a second engine for regular expressions.
    let _ = env.add_member_overload(
        "matches",
        "matches_string",
        STRING_TYPE,
        vec![STRING_TYPE],
        matches,
    );
    let _ = env.add_overload(
        "matches",
        "matches",
        vec![STRING_TYPE, STRING_TYPE],
        matches,
    );
    let _ = env.add_member_overload("merge", "map_merge_map", MAP_TYPE, vec![MAP_TYPE], merge);
    meter::declare(&mut env);
    env
}

fn matches<'b, 'v>(operands: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let text = |at: usize| {
        operands
            .get(at)
            .and_then(|it| it.downcast_ref::<CelString>())
            .map_or("", |it| it.inner())
    };
    let pattern = regex_lite::RegexBuilder::new(text(1))
        .size_limit(64 << 10)
        .build();
    let pattern = pattern.map_err(|error| ExecutionError::function_error("matches", error))?;
    // A short pattern such as `a{999}` compiles to a long program.
    meter::charge(1000 + 50 * text(0).len() as u64)?;
    Ok(CowVal::owned(CelBool::from(pattern.is_match(text(0)))))
}

/// The later map wins.
fn merge<'b, 'v>(operands: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let maps = operands
        .iter()
        .filter_map(|operand| operand.downcast_ref::<CelMap>());
    let entries = maps
        .flat_map(|map| map.inner())
        .map(|(key, value)| (key.clone(), value.clone_as_boxed()));
    Ok(CowVal::owned(CelMap::from(
        entries.collect::<std::collections::HashMap<_, _>>(),
    )))
}
