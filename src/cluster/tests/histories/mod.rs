//! The promise of pacing, under seeded histories of changes and faults, for Operands and for PodPolicies.
//!
//! The rules look only at the cluster's objects, and never at what the programs keep in a status.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `FITOUT_SIMULATIONS` | How many histories each kind runs. |
//! | `FITOUT_FIRST_SEED` | The seed that they begin with. |
//! | `FITOUT_SEED` | Runs that history alone, and adds the programs' writes and the pods' states to its trace. |
//! | `FITOUT_WITHOUT` | The names of each `Disturbance` and `Feature` to leave out, with commas between them. |

mod budgets;
mod changes;
mod choices;
mod cluster;
mod cron_jobs;
mod deployments;
mod disturbances;
mod ending;
mod fleet;
mod history;
mod pods;
mod rules;
mod seeds;
mod windows;

use fleet::Kind;

/// A long run spends a quarter of its time in the system's allocator.
#[cfg(all(feature = "cli", not(debug_assertions)))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

#[test]
fn operands_keep_the_promise() {
    seeds::for_seeds(Kind::Operands);
}

#[test]
fn pod_policies_keep_the_promise() {
    seeds::for_seeds(Kind::Policy);
}
