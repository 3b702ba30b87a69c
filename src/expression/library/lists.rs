//! Lists, and lists as sets.

use super::durations::DURATION;
use super::function::{
    ANY, Function, INT, Item, LIST, Operands, Outcome, boolean, charge, global, index, int, list,
    method,
};
use crate::expression::meter;
use cel::common::types::{CelList, Kind};
use cel::common::value::Val;
use std::cmp::Ordering;

/// Comparing two items takes less time than copying one.
const COMPARISONS_PER_UNIT: u64 = 4;

pub(super) const FUNCTIONS: &[Function] = &[
    method("indexOf", &[LIST, ANY], |it| {
        let wanted = it.any(1)?;
        index(it.list(0).iter().position(|item| item.equals(wanted)))
    }),
    method("lastIndexOf", &[LIST, ANY], |it| {
        let wanted = it.any(1)?;
        index(it.list(0).iter().rposition(|item| item.equals(wanted)))
    }),
    method("isSorted", &[LIST], is_sorted),
    method("min", &[LIST], |it| extreme(it.list(0), Ordering::Less)),
    method("max", &[LIST], |it| extreme(it.list(0), Ordering::Greater)),
    method("sum", &[LIST], sum),
    method("slice", &[LIST, INT, INT], |it| {
        let items = it.list(0);
        let part = items.get(it.position(1, items.len())?..it.position(2, items.len())?);
        list(part.ok_or("the start is after the end")?.to_vec())
    }),
    method("flatten", &[LIST, INT], flatten).last_optional(),
    method("reverse", &[LIST], |it| {
        list(it.list(0).iter().rev().cloned().collect())
    }),
    method("distinct", &[LIST], distinct),
    method("sort", &[LIST], |it| sort(it.list(0), it.list(0))),
    global("@sortBy", &[LIST, LIST], |it| sort(it.list(0), it.list(1))),
    global("lists.range", &[INT], |it| {
        charge(it.int(0).try_into().unwrap_or(0))?;
        list((0..it.int(0)).map(int).collect::<Result<_, _>>()?)
    }),
    global("sets.contains", &[LIST, LIST], |it| {
        boolean(count_found(it, 1, 0)? == it.list(1).len())
    }),
    global("sets.equivalent", &[LIST, LIST], |it| {
        let found = count_found(it, 0, 1)? + count_found(it, 1, 0)?;
        boolean(found == it.list(0).len() + it.list(1).len())
    }),
    global("sets.intersects", &[LIST, LIST], |it| {
        boolean(count_found(it, 0, 1)? > 0)
    }),
];

fn compare(left: &dyn Val, right: &dyn Val) -> Result<Ordering, String> {
    let order = left.as_comparer().and_then(|it| it.compare(right).ok());
    order.ok_or_else(|| {
        let [left, right] = [left, right].map(|it| it.get_type().name());
        format!("there is no order between this {left} and this {right}")
    })
}

fn is_sorted<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let items = it.list(0);
    // The first item is compared with itself, so that it is checked too.
    for (before, item) in items.iter().take(1).chain(items).zip(items) {
        if compare(before.as_ref(), item.as_ref())?.is_gt() {
            return boolean(false);
        }
    }
    boolean(true)
}

fn extreme<'v>(items: &[Item<'v>], wanted: Ordering) -> Outcome<'v> {
    let mut best = items.first().ok_or("the list is empty")?;
    for item in items {
        if compare(item.as_ref(), best.as_ref())? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

fn sum<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let Some((first, rest)) = it.list(0).split_first() else {
        return int(0);
    };
    let is_number = matches!(
        first.get_type().kind(),
        Kind::Int | Kind::UInt | Kind::Double
    );
    let is_summable = is_number || first.get_type().name() == DURATION;
    if !is_summable || rest.iter().any(|item| item.get_type() != first.get_type()) {
        return Err("the items must be numbers of one type, or durations".into());
    }
    let mut total = first.clone();
    for item in rest {
        let next = total.as_adder().and_then(|it| it.add(item.as_ref()).ok());
        total = next.ok_or("the sum is out of range")?.into_owned();
    }
    Ok(total)
}

fn flatten<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    fn append<'v>(flat: &mut Vec<Item<'v>>, items: &[Item<'v>], depth: i64) {
        for item in items {
            match item.downcast_ref::<CelList>() {
                Some(inner) if depth > 0 => append(flat, inner.inner(), depth - 1),
                _ => flat.push(item.clone()),
            }
        }
    }
    let depth = it.optional_int(1).unwrap_or(1);
    if depth < 0 {
        return Err("the depth is negative".into());
    }
    let mut flat = Vec::new();
    append(&mut flat, it.list(0), depth);
    list(flat)
}

fn contains<'v>(items: &[Item<'v>], wanted: &Item<'v>) -> Result<bool, String> {
    let steps = meter::size(wanted.as_ref()).saturating_mul(items.len() as u64);
    charge(steps / COMPARISONS_PER_UNIT)?;
    Ok(items.contains(wanted))
}

fn distinct<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let mut kept = Vec::new();
    for item in it.list(0) {
        if !contains(&kept, item)? {
            kept.push(item.clone());
        }
    }
    list(kept)
}

/// How many items of the operand `of` are in the operand `within`.
fn count_found(it: Operands<'_, '_>, of: usize, within: usize) -> Result<usize, String> {
    let mut count = 0;
    for item in it.list(of) {
        count += usize::from(contains(it.list(within), item)?);
    }
    Ok(count)
}

/// Items with equal keys keep their order.
fn sort<'v>(items: &[Item<'v>], keys: &[Item<'v>]) -> Outcome<'v> {
    let rounds = u64::from(keys.len().max(1).ilog2());
    for (key, first) in keys.iter().zip(keys.iter().take(1).cycle()) {
        charge(meter::size(key.as_ref()) * rounds / COMPARISONS_PER_UNIT)?;
        // Sorting needs a total order, which NaN and mixed numbers do not have.
        compare(key.as_ref(), first.as_ref())?;
        if key.get_type() != first.get_type() {
            return Err("the items must have one type".into());
        }
    }
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|a, b| compare(a.0.as_ref(), b.0.as_ref()).unwrap_or(Ordering::Equal));
    list(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}
