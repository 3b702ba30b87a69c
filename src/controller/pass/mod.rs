//! One attempt to bring an Operand's objects and status up to date.
//!
//! ```text
//! Loading ─┬─> Installing   the Operand exists
//!          ├─> Migrating    it has the finalizer of an earlier release
//!          └─> Stalling     its status cannot be read
//! Deleting                  it has gone, and its Inventory has not
//! ```
//!
//! Guarantees:
//! - A plan is acted on only if everything that it looked up was loaded, or is known to be absent or forbidden.
//! - A pass may be dropped between any two events. The next one needs only what the cluster stores.
//!
//! Assumptions:
//! - At most one pass writes for an Operand at a time. The work queue and the Lease see to that.
//! - The host answers every request once, or sends `Failed`.

mod accepted;
mod account;
mod deletion;
mod desired;
mod install;
mod loaded;
mod loading;
mod managed;
mod migration;
mod next;
mod operand;
mod prune;
mod recorder;
mod sources;
mod stall;
mod summary;

use super::api::{ApiAnswer, Reply};
use super::protocol::{Action, PassEnding, PassEvent, PassId, PassMessage, PassPurpose, PassStart, SchedulerDecision};
use super::watch::Setup;
use accepted::Acceptance;
use deletion::Deletion;
use install::Install;
use loading::{Loading, Progress, Task};
use migration::Migration;
use next::Next;
use stall::Stall;

pub(super) struct Pass {
    id: PassId,
    state: State,
}

enum State {
    Loading(Box<Loading>),
    /// For the resource with this id.
    LoadingBlueprint(String),
    /// `unanswered` counts the calls in flight. With none, the pass is waiting for the scheduler.
    Working {
        work: Work,
        unanswered: usize,
    },
}

enum Work {
    Installing(Box<Install>),
    Deleting(Box<Deletion>),
    Migrating(Box<Migration>),
    Stalling(Box<Stall>),
    Accepting(Box<Acceptance>),
}

/// The pass, unless it has ended, and what the host must do.
type Stepped = (Option<Pass>, Vec<Action>);

impl Pass {
    pub fn start(id: PassId, start: PassStart, setup: &Setup, now: i64) -> Stepped {
        if let PassPurpose::Delete { uid } = start.purpose {
            let deletion = Deletion::new(start.operand, uid, &setup.system_namespace, now);
            return advance(id, Work::Deleting(deletion.into()), Vec::new());
        }
        if start.purpose == PassPurpose::Accept {
            let requests = start.expected.iter().map(|name| accepted::load_request(name)).collect();
            return (
                Some(Self { id, state: State::LoadingBlueprint(start.operand) }),
                vec![Action::Load { pass: id, requests }],
            );
        }
        let (loading, requests) = Loading::start(start);
        (Some(Self { id, state: State::Loading(loading.into()) }), vec![Action::Load { pass: id, requests }])
    }

    pub fn step(self, event: PassEvent, setup: &Setup, now: i64) -> Stepped {
        let id = self.id;
        match (self.state, event) {
            (_, PassEvent::Failed { error }) => end(id, PassEnding::Failed(error), Vec::new()),
            (State::LoadingBlueprint(resource), PassEvent::Loaded(results)) => {
                match Acceptance::new(&resource, &results, &setup.system_namespace, now) {
                    Ok(acceptance) => advance(id, Work::Accepting(acceptance.into()), Vec::new()),
                    Err(ending) => end(id, ending, Vec::new()),
                }
            }
            (State::Loading(loading), PassEvent::Loaded(results)) => {
                let (messages, progress) = loading.step(results, setup, now);
                let actions = messages.into_iter().map(|message| Action::TellScheduler { pass: id, message });
                after_loading(id, progress, actions.collect(), setup, now)
            }
            (State::Working { mut work, unanswered: unanswered @ 1.. }, PassEvent::Answered { index, answer }) => {
                work.answer(index, answer);
                if unanswered > 1 {
                    return (Some(Self { id, state: State::Working { work, unanswered: unanswered - 1 } }), Vec::new());
                }
                advance(id, work, Vec::new())
            }
            (State::Working { work: Work::Installing(mut install), unanswered: 0 }, PassEvent::Decided(decision)) => {
                match decision {
                    SchedulerDecision::Turn(turn) => install.set_turn(turn),
                    SchedulerDecision::Rivals(claims) => install.refuse_contested(&claims),
                }
                advance(id, Work::Installing(install), Vec::new())
            }
            _ => Self::unexpected_event(id),
        }
    }

    pub fn unexpected_event(id: PassId) -> Stepped {
        end(id, PassEnding::Failed("the pass got an event that it had not asked for".into()), Vec::new())
    }
}

impl Work {
    fn next(&mut self) -> Next {
        match self {
            Self::Installing(install) => install.next(),
            Self::Deleting(deletion) => deletion.next(),
            Self::Migrating(migration) => migration.next(),
            Self::Stalling(stall) => stall.next(),
            Self::Accepting(acceptance) => acceptance.next(),
        }
    }

    fn answer(&mut self, index: usize, answer: ApiAnswer) {
        let reply = Reply::from(answer);
        match self {
            Self::Installing(install) => install.answer(index, reply),
            Self::Deleting(deletion) => deletion.answer(index, reply),
            Self::Migrating(migration) => migration.answer(index, reply),
            Self::Stalling(stall) => stall.answer(reply),
            Self::Accepting(acceptance) => acceptance.answer(reply),
        }
    }
}

fn after_loading(id: PassId, progress: Progress, mut actions: Vec<Action>, setup: &Setup, now: i64) -> Stepped {
    let (operand, task) = match progress {
        Progress::Load(loading, requests) => {
            actions.push(Action::Load { pass: id, requests });
            return (Some(Pass { id, state: State::Loading(loading) }), actions);
        }
        Progress::Ended(ending) => return end(id, ending, actions),
        Progress::Ready(operand, task) => (*operand, *task),
    };
    let work = match task {
        Task::Install { status, desired, has_inventory } => {
            Work::Installing(Install::new(operand, status, *desired, has_inventory, setup, now).into())
        }
        Task::Migrate(status) => Work::Migrating(Migration::new(operand, status, &setup.system_namespace, now).into()),
        Task::Stall(status) => Work::Stalling(Stall::new(operand, &status, now).into()),
    };
    advance(id, work, actions)
}

/// Asks for whatever the work needs next.
fn advance(id: PassId, mut work: Work, mut actions: Vec<Action>) -> Stepped {
    let (unanswered, action) = match work.next() {
        Next::Call(calls) => (calls.len(), Action::Call { pass: id, calls }),
        Next::Ask(message) => (0, Action::TellScheduler { pass: id, message }),
        Next::Finish(outcome) => return end(id, PassEnding::Finished(outcome.into()), actions),
        Next::FinishResource(outcome) => return end(id, PassEnding::Accepted(outcome.into()), actions),
    };
    actions.push(action);
    (Some(Pass { id, state: State::Working { work, unanswered } }), actions)
}

fn end(pass: PassId, ending: PassEnding, mut actions: Vec<Action>) -> Stepped {
    actions.extend([Action::EndPass { pass }, Action::TellScheduler { pass, message: PassMessage::Ended(ending) }]);
    (None, actions)
}
