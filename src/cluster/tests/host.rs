//! A host for any role, with a clock that only the test moves.
//!
//! Calls, answers and each watch go on in whatever order the test picks, so a watch may lag behind all else.

use super::server::{Server, merge};
use crate::cluster::{
    Action, Answer, ApiCall, Event, Program, ProgramCondition, RoleName, Setup, Trap, Verb,
    WatchSpec, WatchState,
};
use serde_json::{Value, json};
use std::collections::VecDeque;

/// 2030-01-01T12:00:00Z.
pub const START: i64 = 1_893_499_200_000;
pub const RESYNC: i64 = 300_000;

enum Pending {
    Call(u32, Box<ApiCall>),
    Answer(u32, Answer, String),
    Guard(u32, String),
}

#[derive(Clone, Copy, Debug)]
pub enum WriteOutcome {
    Done,
    Refused,
    /// The server has made the write, and the program is told that it failed.
    AnswerLost,
}

/// `position` is `None` until it has listed.
struct OpenWatch {
    spec: WatchSpec,
    position: Option<usize>,
    is_forbidden: bool,
}

pub struct Host {
    pub server: Server,
    pub now: i64,
    /// Answers for the calls that are made as the Blueprint's account, in place of the server's own.
    pub scripted: Option<VecDeque<(u16, String)>>,
    /// Every call for an id with this beginning gets this answer.
    pub faults: Vec<(String, Answer)>,
    /// How the next writes end.
    pub write_outcomes: VecDeque<WriteOutcome>,
    /// The watches whose name has one of these are refused; those of `silent` report nothing.
    pub forbidden: Vec<&'static str>,
    pub silent: Vec<&'static str>,
    /// Guarded work traps if its fingerprint has this.
    pub trapping: Option<&'static str>,
    pub condition: ProgramCondition,
    /// All so far.
    pub calls: Vec<ApiCall>,
    pub logs: Vec<Value>,
    pub guards: Vec<String>,
    pub passes: usize,
    /// To the last review.
    pub response: Option<String>,
    setup: Setup,
    program: Program,
    pending: Vec<Pending>,
    watches: Vec<OpenWatch>,
    wakes_at: Option<i64>,
}

impl Host {
    pub fn of(role: RoleName, server: Server) -> Self {
        let setup = Setup {
            role,
            system_namespace: "sys".into(),
            watch_namespace: None,
            resync: RESYNC as u32,
            traps: Vec::new(),
        };
        Self::with(setup, server)
    }

    pub fn with(setup: Setup, server: Server) -> Self {
        let (scripted, faults, forbidden, silent, trapping, condition) = Default::default();
        let (calls, logs, guards, passes, pending, watches) = Default::default();
        let (program, now, wakes_at) = (Program::new(setup.clone()), START, Some(START));
        Self {
            server,
            now,
            scripted,
            faults,
            write_outcomes: VecDeque::new(),
            forbidden,
            silent,
            trapping,
            condition,
            calls,
            logs,
            guards,
            passes,
            response: None,
            setup,
            program,
            pending,
            watches,
            wakes_at,
        }
    }

    /// A new instance in the same cluster. What was under way is lost.
    pub fn restart(&mut self) {
        (self.program, self.wakes_at) = (Program::new(self.setup.clone()), Some(self.now));
        (self.pending, self.watches) = Default::default();
    }

    pub fn trap(&mut self, fingerprint: Option<String>) {
        self.setup.traps.push(Trap {
            fingerprint,
            error: "unreachable".into(),
            at: self.now,
        });
        self.restart();
    }

    /// Does one of the things that are due, as `choice` picks. Returns false when nothing is.
    pub fn advance(&mut self, choice: usize) -> bool {
        if self.wakes_at.take_if(|at| *at <= self.now).is_some() {
            self.step(Event::Woken, "");
            if self.setup.role == RoleName::Leader
                && self.watches.iter().all(|watch| watch.position.is_none())
            {
                self.step(
                    Event::Addressed,
                    r#"{"url": "https://webhook.example", "caBundle": "Y2E="}"#,
                );
            }
            return true;
        }
        let due: Vec<usize> = (0..self.watches.len())
            .filter(|at| self.has_news(*at))
            .collect();
        match choice.checked_rem(due.len() + self.pending.len()) {
            None => return false,
            Some(at) if at < due.len() => self.report(due[at]),
            Some(at) => match self.pending.remove(at - due.len()) {
                Pending::Call(call, request) => {
                    let (answer, body) = self.make(&request);
                    self.calls.push(*request);
                    self.pending.push(Pending::Answer(call, answer, body));
                }
                Pending::Answer(call, answer, body) => {
                    drop(self.step(Event::Answered { call, answer }, &body))
                }
                Pending::Guard(_, it) if self.trapping.is_some_and(|word| it.contains(word)) => {
                    self.trap(Some(it))
                }
                Pending::Guard(call, fingerprint) => {
                    self.guards.push(fingerprint);
                    self.step(
                        Event::Answered {
                            call,
                            answer: Answer::Status(200),
                        },
                        "",
                    );
                }
            },
        }
        true
    }

    /// Does all that is due without any time passing.
    pub fn settle(&mut self) {
        assert!(
            (0..100_000).any(|_| !self.advance(0)),
            "it never comes to rest: {:?}",
            self.calls.last()
        );
    }

    pub fn wait(&mut self, milliseconds: i64) {
        let end = self.now + milliseconds;
        self.settle();
        while self.now < end {
            self.now = self.wakes_at.unwrap_or(end).min(end);
            self.settle();
        }
    }

    /// When its timer ends.
    pub fn wakes_at(&self) -> Option<i64> {
        self.wakes_at
    }

    /// Makes the calls that are due, while its watches stay as they are.
    pub fn make_calls(&mut self) {
        let silent = std::mem::replace(&mut self.silent, vec![""]);
        self.settle();
        self.silent = silent;
    }

    /// Gives the calls that `act` leads to, but for probes.
    pub fn calls_of(&mut self, act: impl FnOnce(&mut Self)) -> Vec<ApiCall> {
        let since = self.calls.len();
        act(self);
        self.settle();
        let is_probe = |it: &&ApiCall| it.query.iter().any(|(key, _)| key == "dryRun");
        Vec::from_iter(
            self.calls[since..]
                .iter()
                .filter(|it| !is_probe(it))
                .cloned(),
        )
    }

    /// Lets so much time pass at once that every timer ends.
    pub fn resync(&mut self) -> Vec<ApiCall> {
        self.calls_of(|host| host.now += RESYNC)
    }

    pub fn get(&self, id: &str) -> &Value {
        self.server
            .objects
            .get(id)
            .unwrap_or_else(|| panic!("there is no {id}"))
    }

    pub fn has(&self, id: &str) -> bool {
        self.server.objects.contains_key(id)
    }

    pub fn edit(&mut self, id: &str, change: impl FnOnce(&mut Value)) {
        let mut object = self.get(id).clone();
        change(&mut object);
        self.server.put(id, object);
    }

    pub fn patch(&mut self, id: &str, patch: Value) {
        self.edit(id, |object| merge(object, &patch));
    }

    pub fn watch_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .watches
            .iter()
            .map(|watch| watch.spec.name.as_str())
            .collect();
        names.sort();
        names
    }

    /// As after a 410.
    pub fn relist(&mut self) {
        self.watches
            .iter_mut()
            .for_each(|watch| watch.position = None);
    }

    /// Each watch sends its latest event again.
    pub fn repeat_events(&mut self) {
        for OpenWatch { spec, position, .. } in &mut self.watches {
            let latest = (0..position.unwrap_or(0)).rfind(|at| self.server.concerns(spec, *at));
            *position = latest.or(*position);
        }
    }

    pub fn step(&mut self, event: Event, body: &str) -> Vec<Action> {
        let actions = self.program.step(event, body.into(), self.now);
        for action in actions.clone() {
            match action {
                Action::Call { call, request } => {
                    self.pending.push(Pending::Call(call, request.into()))
                }
                Action::Guard {
                    call, fingerprint, ..
                } => self.pending.push(Pending::Guard(call, fingerprint)),
                Action::Random { call, bytes } => {
                    let text = format!("{call:x>9}{}", self.now).repeat(bytes as usize);
                    self.pending
                        .push(Pending::Answer(call, Answer::Status(200), text));
                }
                Action::Wake { after } => self.wakes_at = Some(self.now + i64::from(after)),
                Action::Log {
                    message,
                    mut fields,
                    ..
                } => {
                    fields["message"] = json!(message);
                    self.logs.push(fields);
                }
                Action::Passed { .. } => self.passes += 1,
                Action::Report { condition } => self.condition = condition,
                Action::Watch { watches } => {
                    self.watches.retain(|open| watches.contains(&open.spec));
                    let new = watches
                        .into_iter()
                        .filter(|spec| self.watches.iter().all(|open| open.spec != *spec));
                    let new: Vec<_> = new
                        .map(|spec| OpenWatch {
                            spec,
                            position: None,
                            is_forbidden: false,
                        })
                        .collect();
                    self.watches.extend(new);
                }
                Action::Respond { response, .. } => self.response = response,
                Action::Gauges { .. } => {}
            }
        }
        actions
    }

    /// Moves the watch past the writes that do not concern it.
    fn has_news(&mut self, at: usize) -> bool {
        let OpenWatch {
            spec,
            position,
            is_forbidden,
        } = &mut self.watches[at];
        let is_among = |words: &[&str]| words.iter().any(|word| spec.name.contains(word));
        if is_among(&self.silent) || *is_forbidden || is_among(&self.forbidden) {
            return *is_forbidden != is_among(&self.forbidden);
        }
        let Some(position) = position else {
            return true;
        };
        while *position < self.server.history.len() && !self.server.concerns(spec, *position) {
            *position += 1;
        }
        *position < self.server.history.len()
    }

    fn report(&mut self, at: usize) {
        let open = &mut self.watches[at];
        let watch = open.spec.index;
        open.is_forbidden = self
            .forbidden
            .iter()
            .any(|word| open.spec.name.contains(word));
        if open.is_forbidden {
            open.position = None;
            self.step(
                Event::WatchChanged {
                    watch,
                    state: WatchState::Forbidden,
                },
                "",
            );
        } else if let Some(position) = open.position {
            open.position = Some(position + 1);
            let line = self.server.line(&open.spec, position).unwrap();
            self.step(Event::Watched { watch }, &line);
        } else {
            open.position = Some(self.server.history.len());
            let page = self.server.list(&open.spec);
            self.step(
                Event::Listed {
                    watch,
                    first: true,
                    last: true,
                },
                &page,
            );
            self.step(
                Event::WatchChanged {
                    watch,
                    state: WatchState::Live,
                },
                "",
            );
        }
    }

    fn make(&mut self, call: &ApiCall) -> (Answer, String) {
        if let Some((_, answer)) = self
            .faults
            .iter()
            .find(|(start, _)| call.target.id.starts_with(start))
        {
            return (*answer, json!({"message": "no"}).to_string());
        }
        if call.verb == Verb::Discover {
            return match self.server.objects.get(&call.target.id) {
                Some(document) => (Answer::Status(200), document.to_string()),
                None => (Answer::Unserved, String::new()),
            };
        }
        if !matches!(call.verb, Verb::Get | Verb::List | Verb::DryRun) {
            match self.write_outcomes.pop_front() {
                Some(WriteOutcome::Refused) => {
                    return (Answer::Status(500), json!({"message": "no"}).to_string());
                }
                Some(WriteOutcome::AnswerLost) => {
                    self.server.call(call, self.now);
                    return (Answer::Unreachable, "the connection was reset".into());
                }
                Some(WriteOutcome::Done) | None => {}
            }
        }
        let (status, body) = match &mut self.scripted {
            Some(answers) if call.user.is_some() => answers
                .pop_front()
                .unwrap_or_else(|| panic!("no answer is left for {call:?}")),
            _ => self.server.call(call, self.now),
        };
        (Answer::Status(status), body)
    }
}

pub fn body_of(call: &ApiCall) -> Value {
    serde_json::from_str(call.body.as_deref().unwrap_or("null")).unwrap()
}
