//! One order from several lists of mirrors for one source, as OpenShift's machine config operator merges them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Each list says that a mirror comes before the next, and its last before the source. Ties and cycles go by bytes.
/// The source is part of the result only where a list puts it ahead of a mirror.
pub(super) fn merge<'a>(source: &'a str, lists: &[Vec<&'a str>]) -> Vec<&'a str> {
    let mut followers: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    // For each name that is not placed yet, how many must come before it.
    let mut waiting: BTreeMap<&str, usize> = BTreeMap::new();
    for list in lists {
        let names: Vec<&str> = list
            .iter()
            .copied()
            .chain((!list.contains(&source)).then_some(source))
            .collect();
        for (first, second) in names.iter().zip(names.iter().skip(1)) {
            waiting.entry(first).or_default();
            *waiting.entry(second).or_default() +=
                usize::from(followers.entry(first).or_default().insert(second));
        }
    }
    let mut ready: VecDeque<&str> = waiting
        .iter()
        .filter(|(_, count)| **count == 0)
        .map(|(name, _)| *name)
        .collect();
    let mut order = Vec::new();
    while let Some(name) = ready.pop_front().or_else(|| waiting.keys().next().copied()) {
        waiting.remove(name);
        order.push(name);
        for follower in followers.get(name).into_iter().flatten() {
            if let Some(count) = waiting.get_mut(follower) {
                *count -= 1;
                ready.extend((*count == 0).then_some(follower));
            }
        }
    }
    order.pop_if(|last| *last == source);
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_merge_alike_in_any_order() {
        for (lists, want) in [
            ("b a", "b a"),
            ("a b c, c d e", "a b c d e"),
            ("z, y", "y z"),
            ("a x, b c", "a b x c"),
            ("a b, b a", "a b"),
            ("a a", "a"),
            ("a source", "a"),
            ("source a", "source a"),
            ("a source b, c", "a c source b"),
        ] {
            let mut parsed: Vec<Vec<&str>> = lists
                .split(", ")
                .map(|list| list.split(' ').collect())
                .collect();
            assert_eq!(super::merge("source", &parsed).join(" "), want, "{lists}");
            parsed.reverse();
            assert_eq!(
                super::merge("source", &parsed).join(" "),
                want,
                "{lists}, reversed"
            );
        }
    }
}
