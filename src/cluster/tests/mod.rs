//! Both programs, driven through `step` against a simulated cluster.

mod accepted;
mod admission;
mod corrections;
mod cost;
mod deletion;
mod fixtures;
mod host;
mod leaks;
mod loading;
mod operand_pacing;
mod passes;
mod policy_pacing;
mod promise;
mod scheduling;
mod server;
mod status;
mod watches;
