//! Which histories are run, and how those that fail are reported.

use super::fleet::Kind;
use super::history::{Beginnings, History};
use super::rules::Rule;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

const THREADS: usize = 2;
const MOST_SEEDS_SHOWN: usize = 12;

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap())
}

/// The histories that break one rule. Only the shortest is told in full.
#[derive(Default)]
struct Failures {
    seeds: Vec<u64>,
    /// The length of its trace, its seed and its report.
    shortest: Option<(usize, u64, String)>,
}

impl Failures {
    fn add(&mut self, seed: u64, length: usize, report: String) {
        self.seeds.push(seed);
        self.shortest = self
            .shortest
            .take()
            .into_iter()
            .chain([(length, seed, report)])
            .min();
    }
}

pub fn for_seeds(kind: Kind) {
    let only_seed = number_in("FITOUT_SEED");
    let seeds: Range<u64> = match only_seed {
        Some(seed) => seed..seed + 1,
        None => {
            let first = number_in("FITOUT_FIRST_SEED").unwrap_or(0);
            first..first + number_in("FITOUT_SIMULATIONS").unwrap_or(40)
        }
    };
    let failures = Mutex::new(BTreeMap::<Rule, Failures>::new());
    let run_share = |thread: usize| {
        let mut beginnings = Beginnings::default();
        for seed in seeds.clone().skip(thread).step_by(THREADS) {
            let mut history = History::new(kind, seed, &mut beginnings, only_seed.is_some());
            if let Err(violation) = history.run() {
                let report = format!("{}\n{}", violation.detail, history.report());
                let mut failures = failures.lock().unwrap();
                failures
                    .entry(violation.rule)
                    .or_default()
                    .add(seed, history.trace.len(), report);
            }
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || run_share(thread));
        }
    });

    let mut summary = String::new();
    for (
        rule,
        Failures {
            mut seeds,
            shortest,
        },
    ) in failures.into_inner().unwrap()
    {
        let (count, (_, _, report)) = (seeds.len(), shortest.unwrap());
        seeds.sort();
        seeds.truncate(MOST_SEEDS_SHOWN);
        eprintln!("{rule:?}: {report}\n");
        summary +=
            &format!("\n{kind:?}: {count} histories break the rule {rule:?}, such as {seeds:?}");
    }
    assert!(
        summary.is_empty(),
        "FITOUT_SEED runs one history again{summary}"
    );
}
