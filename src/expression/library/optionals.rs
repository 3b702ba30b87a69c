//! Optional values, beyond what the `cel` crate has.

use super::function::{
    ANY, Function, LIST, Operands, Outcome, boolean, global, list, method, optional,
};
use cel::common::types::{CelNull, CelOptional};

pub(super) const FUNCTIONS: &[Function] = &[
    method("first", &[LIST], |it| optional(it.list(0).first().cloned())),
    method("last", &[LIST], |it| optional(it.list(0).last().cloned())),
    global("optional.unwrap", &[LIST], unwrap),
    method("unwrapOpt", &[LIST], unwrap),
    // Whether `or` and `orValue` need their argument.
    global("@or", &[ANY], is_empty),
    global("@orValue", &[ANY], is_empty),
    // In Kubernetes, `orValue` gives back a target that is not optional.
    global("@content", &[ANY], |it| {
        let content = it.get::<CelOptional>(0).ok().and_then(CelOptional::inner);
        Ok(content.unwrap_or(it.any(0)?).clone_as_boxed())
    }),
];

fn is_empty<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    // Giving null back would hide that the default is never used.
    if it.get::<CelNull>(0).is_ok() {
        return Err("null is not an optional value; select the field with `.?`".into());
    }
    boolean(
        it.get::<CelOptional>(0)
            .is_ok_and(|it| it.inner().is_none()),
    )
}

fn unwrap<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let mut present = Vec::new();
    for item in it.list(0) {
        let item = item.downcast_ref::<CelOptional>();
        let content = item.ok_or("each item must be optional")?.inner();
        present.extend(content.map(|content| content.clone_as_boxed()));
    }
    list(present)
}
