//! What a history is made of: chance, and the ingredients that are not left out.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fmt::Debug;
use std::sync::LazyLock;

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

pub fn is_allowed(ingredient: impl Debug) -> bool {
    static LEFT_OUT: LazyLock<String> =
        LazyLock::new(|| std::env::var("FITOUT_WITHOUT").unwrap_or_default());
    LEFT_OUT
        .split_terminator(',')
        .all(|name| name != format!("{ingredient:?}"))
}
