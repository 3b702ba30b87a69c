//! Maps, and what the macros with two variables are made of.

use super::function::{Function, LIST, MAP, Operands, Outcome, global, int, list, method};
use crate::expression::meter;
use cel::common::types::CelMap;
use std::collections::HashMap;

pub(super) const FUNCTIONS: &[Function] = &[
    // Fitout's own. The later map wins.
    method("merge", &[MAP, MAP], |it| {
        let mut merged = it.get::<CelMap>(0)?.clone().into_inner();
        merged.extend(it.get::<CelMap>(1)?.clone().into_inner());
        Ok(Box::new(CelMap::from(merged)))
    }),
    global("@entries", &[LIST], |it| {
        let mut pairs = Vec::new();
        for (position, item) in (0..).zip(it.list(0)) {
            pairs.push(list(vec![int(position)?, item.clone()])?);
        }
        list(pairs)
    }),
    global("@entries", &[MAP], |it| {
        let mut pairs = Vec::new();
        for (key, item) in meter::sorted_entries(it.get(0)?) {
            pairs.push(list(vec![
                key.inner().clone_as_boxed(),
                item.clone_as_boxed(),
            ])?);
        }
        list(pairs)
    }),
    global("@transformMapEntry", &[LIST], combine),
];

fn combine<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let mut combined = HashMap::new();
    for item in it.list(0) {
        let map = item.downcast_ref::<CelMap>();
        for (key, value) in map.ok_or("each step must give a map")?.inner() {
            if combined.insert(key.clone(), value.clone()).is_some() {
                return Err("two steps give the same key".into());
            }
        }
    }
    Ok(Box::new(CelMap::from(combined)))
}
