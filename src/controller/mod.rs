//! The controller's decisions: what to watch, which Operand to work on, what to write, and what to report.
//!
//! Nothing here does I/O. The host gives each [`Event`] to [`Controller::step`], and carries out the [`Action`]s that
//! come back. Two kinds of state machine sit behind that function:
//!
//! - The [`Scheduler`] knows a little about every Operand. It starts passes, and settles what concerns more than one
//!   Operand: the rollout's slots, and objects that two of them plan.
//! - A [`Pass`] is one attempt to bring one Operand up to date.
//!
//! They share no memory, and their messages to each other travel through the host. So the host can run the passes in
//! a second [`Controller`], and throw that one away when a plan exhausts its memory or time.

pub(crate) mod admission;
mod api;
mod conditions;
mod health;
mod inputs;
mod inventory;
mod keep;
mod needs;
mod order;
mod outcome;
mod owner;
mod pass;
mod pods;
mod protocol;
mod scheduler;
#[cfg(test)]
mod tests;
mod watch;

pub(crate) use needs::{Needs, needs};

use pass::Pass;
use protocol::{Action, Event, PassEvent, PassId};
use scheduler::Scheduler;
use std::collections::BTreeMap;
use watch::{Setup, watch_list};

pub(crate) struct Controller {
    setup: Setup,
    scheduler: Scheduler,
    passes: BTreeMap<PassId, Box<Pass>>,
}

impl Controller {
    pub fn new(setup: Setup) -> Self {
        Self { scheduler: Scheduler::new(setup.resync), passes: BTreeMap::new(), setup }
    }

    /// `now` is in milliseconds since 1970.
    pub fn step(&mut self, event: Event, now: i64) -> Vec<Action> {
        match event {
            Event::Scheduler(event) => self.scheduler.step(event, now),
            Event::Pass { id, event } => self.step_pass(id, event, now),
            Event::Blueprints(blueprints) => vec![Action::Watch { list: watch_list(&self.setup, &blueprints) }],
        }
    }

    /// [`Self::step`] for an event in JSON.
    pub fn step_json(&mut self, json: String, now: i64) -> Vec<Action> {
        let event = serde_json::from_str(&json);
        // The text may hold megabytes of ConfigMaps, and planning needs the room.
        drop(json);
        match event {
            Ok(event) => self.step(event, now),
            Err(error) => vec![Action::Reject { message: format!("the event is malformed: {error}") }],
        }
    }

    fn step_pass(&mut self, id: PassId, event: PassEvent, now: i64) -> Vec<Action> {
        let (pass, actions) = match (self.passes.remove(&id), event) {
            (None, PassEvent::Start(start)) => Pass::start(id, start, &self.setup, now),
            (Some(pass), event) => pass.step(event, &self.setup, now),
            (None, _) => Pass::unexpected_event(id),
        };
        if let Some(pass) = pass {
            self.passes.insert(id, pass.into());
        }
        actions
    }
}
