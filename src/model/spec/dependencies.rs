//! `dependsOn`: which components wait for which.

use super::blueprint_spec::Component;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Located;
use std::collections::HashMap;

const MOST_DEPENDENCIES: usize = 10_000;
/// Each compares one name with all.
const MOST_SUGGESTIONS: usize = 50;

/// Components are known by their positions in the Blueprint.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dependencies {
    direct: Vec<Vec<usize>>,
    /// For each component, the length of the longest chain that it waits for.
    levels: Vec<usize>,
}

impl Dependencies {
    pub(super) fn read(
        components: &[Component],
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let count: usize = components.iter().map(|it| it.depends_on.len()).sum();
        if count > MOST_DEPENDENCIES {
            let message = format!(
                "`dependsOn` has {count} entries in all, and the limit is {MOST_DEPENDENCIES}"
            );
            let fault = Diagnostic::error(Code::LimitExceeded, message)
                .help("leave out those that follow from others");
            faults.push(fault.at(located));
            return Self::default();
        }
        let names = || components.iter().map(|it| it.name.as_str());
        let positions: HashMap<&str, usize> = names().zip(0..).collect();
        let mut direct = Vec::new();
        for (index, component) in components.iter().enumerate() {
            let mut known = Vec::new();
            for (item, name) in component.depends_on.iter().enumerate() {
                match positions.get(name.as_str()) {
                    Some(position) => known.push(*position),
                    None => {
                        let message = format!("there is no component `{name}` to depend on");
                        let fault = Diagnostic::error(Code::FieldInvalid, message)
                            .suggest(
                                name,
                                names().take_while(|_| faults.len() < MOST_SUGGESTIONS),
                            )
                            .at(&located.index(index).key("dependsOn").index(item));
                        faults.push(fault);
                    }
                }
            }
            direct.push(known);
        }
        match levels(&direct) {
            Ok(levels) => Self { direct, levels },
            Err(cycle) => {
                let members = cycle.iter().chain(cycle.first());
                let members = members.filter_map(|it| components.get(*it));
                let shown = Vec::from_iter(members.map(|it| format!("`{}`", it.name)));
                let message = format!("`dependsOn` has a cycle: {}", shown.join(" -> "));
                let first = cycle.first().copied().unwrap_or_default();
                let fault = Diagnostic::error(Code::DependencyCycle, message)
                    .help("remove one of these dependencies")
                    .at(&located.index(first).key("dependsOn"));
                faults.push(fault);
                Self::default()
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.direct.iter().all(Vec::is_empty)
    }

    pub fn of(&self, component: usize) -> &[usize] {
        self.direct.get(component).map_or(&[], Vec::as_slice)
    }

    /// Each component has a higher level than all that it depends on.
    pub fn level(&self, component: usize) -> usize {
        self.levels.get(component).copied().unwrap_or_default()
    }

    /// Those that depend on others, each after all of those.
    pub fn in_order(&self) -> Vec<usize> {
        let mut all = Vec::from_iter((0..self.levels.len()).filter(|it| self.level(*it) > 0));
        all.sort_by_key(|it| self.level(*it));
        all
    }
}

/// A search in depth with a stack of its own, as a chain may be long. The error is a cycle.
fn levels(direct: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut levels: HashMap<usize, Option<usize>> = HashMap::new();
    let of = |component: usize| direct.get(component).into_iter().flatten();
    for start in 0..direct.len() {
        if levels.contains_key(&start) {
            continue;
        }
        levels.insert(start, None);
        let mut path = vec![(start, of(start))];
        while let Some((component, unvisited)) = path.last_mut() {
            let Some(&next) = unvisited.next() else {
                let below = of(*component).filter_map(|it| *levels.get(it)?);
                levels.insert(*component, Some(below.max().map_or(0, |it| it + 1)));
                path.pop();
                continue;
            };
            match levels.get(&next) {
                Some(Some(_)) => {}
                Some(None) => {
                    let members = path.iter().map(|(it, _)| *it);
                    return Err(members.skip_while(|it| *it != next).collect());
                }
                None => {
                    levels.insert(next, None);
                    path.push((next, of(next)));
                }
            }
        }
    }
    let level = |it| levels.get(&it).copied().flatten().unwrap_or_default();
    Ok((0..direct.len()).map(level).collect())
}
