//! Both programs, driven through `step` against a simulated cluster.

mod accepted;
mod admission;
mod corrections;
mod cost;
mod deletion;
mod dependencies;
mod discovery;
mod fixtures;
mod histories;
mod hooks;
mod host;
mod leaks;
mod loading;
mod passes;
mod promise;
mod restarts;
mod revisions;
mod scheduling;
mod server;
mod status;
mod versions;
mod watches;
