//! Which histories are run, and how those that fail are reported.

use super::fleet::Kind;
use super::history::{Beginnings, History};
use super::rules::Rule;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

const THREADS: usize = 2;
const MOST_SEEDS_SHOWN: usize = 12;

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&seed.to_le_bytes());
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &bytes))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap())
}

pub fn is_allowed(ingredient: impl Debug) -> bool {
    static LEFT_OUT: LazyLock<String> =
        LazyLock::new(|| std::env::var("FITOUT_WITHOUT").unwrap_or_default());
    LEFT_OUT
        .split_terminator(',')
        .all(|name| name != format!("{ingredient:?}"))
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
