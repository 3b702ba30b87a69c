//! An Operand's or a PodPolicy's state, as conditions and events.

use super::clock::format_time;
use super::events::{ObjectEvent, shorten};
use super::health::Health;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::model::{OperandStatus, StatusCondition, StatusDiagnostic};
use crate::object::Id;

const MOST_DIAGNOSTICS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    #[default]
    Progressing,
    Waiting,
    Blocked,
    Removed,
}

impl State {
    /// In logs and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Progressing => "progressing",
            Self::Waiting => "waiting",
            Self::Blocked => "blocked",
            Self::Removed => "removed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Readiness {
    pub state: State,
    reason: String,
    pub message: String,
    has_event: bool,
}

impl Readiness {
    pub fn new(state: State, reason: &str, message: &str) -> Self {
        Self {
            state,
            reason: reason.to_owned(),
            message: shorten(message),
            has_event: state != State::Progressing,
        }
    }

    pub fn without_event(self) -> Self {
        Self {
            has_event: false,
            ..self
        }
    }

    /// A configuration is asked for by name, so this is the only sign of one that is misnamed.
    pub fn lacking_configuration(&self, id: &Id) -> Self {
        self.and(&format!(
            "it has no configuration, as {} does not exist",
            id.label()
        ))
    }

    pub fn and(&self, more: &str) -> Self {
        Self {
            message: shorten(&format!("{}; {more}", self.message)),
            ..self.clone()
        }
    }

    pub fn applying() -> Self {
        Self::new(
            State::Progressing,
            "Applying",
            "the objects are being applied",
        )
    }

    pub fn deleting(obstacle: &str) -> Self {
        let lead = "the objects of an earlier Operand of this name are being deleted";
        Self::new(
            State::Progressing,
            "Deleting",
            &format!("{lead}: {obstacle}; this is tried for ten minutes"),
        )
    }

    pub fn of_faults(diagnostics: &[Diagnostic]) -> Option<Self> {
        let errors: Vec<_> = diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .collect();
        let Some(lasting) = errors
            .iter()
            .find(|error| error.code != Code::ApiUnavailable)
        else {
            return errors
                .first()
                .map(|passing| Self::new(State::Progressing, "Retrying", &passing.message));
        };
        let source = lasting
            .at
            .file
            .as_ref()
            .map(|file| format!("{file}: "))
            .unwrap_or_default();
        let more = if errors.len() > 1 {
            format!(" (and {} more)", errors.len() - 1)
        } else {
            String::new()
        };
        let message = format!("{source}{}{more}", lasting.message);
        Some(Self::new(
            State::Blocked,
            &pascal_case(lasting.code.as_str()),
            &message,
        ))
    }

    pub fn of_health(worst: Option<&(Health, &Id)>) -> Self {
        let (state, reason, cause, target) = match worst {
            None | Some((Health::Ready, _)) => {
                return Self::new(State::Ready, "RolledOut", "all is rolled out");
            }
            Some((Health::Pending(cause), target)) => {
                (State::Progressing, "Pending", cause, target)
            }
            Some((Health::Progressing(cause), target)) => {
                (State::Progressing, "RollingOut", cause, target)
            }
            Some((Health::Failed(cause), target)) => {
                (State::Blocked, "RolloutFailed", cause, target)
            }
        };
        Self::new(state, reason, &format!("{}: {cause}", target.label()))
    }

    pub fn write(&self, status: &mut OperandStatus, generation: i64, now: i64) {
        status.conditions = self.conditions(&status.conditions, generation, now);
        status.observed_generation = Some(generation);
    }

    /// Exactly one of the three conditions is true. All carry the reason, so that any of them explains itself.
    pub fn conditions(
        &self,
        before: &[StatusCondition],
        generation: i64,
        now: i64,
    ) -> Vec<StatusCondition> {
        let true_one = match self.state {
            State::Ready => "Ready",
            State::Blocked => "Stalled",
            _ => "Reconciling",
        };
        let conditions = ["Ready", "Reconciling", "Stalled"].map(|kind| {
            let value = if kind == true_one { "True" } else { "False" };
            let unchanged = before
                .iter()
                .find(|old| old.kind == kind && old.status == value);
            StatusCondition {
                kind: kind.to_owned(),
                status: value.to_owned(),
                reason: self.reason.clone(),
                message: self.message.clone(),
                observed_generation: generation,
                last_transition_time: unchanged
                    .map_or_else(|| format_time(now), |old| old.last_transition_time.clone()),
            }
        });
        conditions.into()
    }

    /// An event for each new warning, and one for the state if it has changed.
    pub fn events(&self, before: &OperandStatus, after: &OperandStatus) -> Vec<ObjectEvent> {
        let blocked = self.state == State::Blocked;
        let known = |old: &StatusCondition| {
            old.reason == self.reason && (!blocked || old.message == self.message)
        };
        let notable = self.has_event && !before.conditions.iter().any(known);
        after
            .diagnostics
            .iter()
            .filter(|new| new.severity == "warning" && !before.diagnostics.contains(new))
            .map(|warning| ObjectEvent::new(true, &pascal_case(&warning.code), &warning.message))
            .chain(notable.then(|| {
                let help = after
                    .diagnostics
                    .iter()
                    .find(|it| blocked && it.severity == "error")
                    .and_then(|it| it.help.as_deref());
                ObjectEvent::new(blocked, &self.reason, &with_help(&self.message, help))
            }))
            .collect()
    }
}

pub(super) fn with_help(message: &str, help: Option<&str>) -> String {
    help.map_or_else(
        || message.to_owned(),
        |help| format!("{message} (help: {help})"),
    )
}

pub(super) fn fault_event(fault: &Diagnostic) -> ObjectEvent {
    ObjectEvent::new(
        true,
        &pascal_case(fault.code.as_str()),
        &with_help(&fault.message, fault.help_in_cluster().as_deref()),
    )
}

pub(super) fn summarise(diagnostics: &[Diagnostic]) -> Vec<StatusDiagnostic> {
    let mut sorted: Vec<_> = diagnostics.iter().collect();
    sorted.sort_by_key(|diagnostic| diagnostic.severity);
    let summary = |diagnostic: &Diagnostic| StatusDiagnostic {
        code: diagnostic.code.to_string(),
        severity: String::from(match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }),
        message: shorten(&diagnostic.message),
        help: diagnostic.help_in_cluster().as_deref().map(shorten),
        source: diagnostic.at.file.clone(),
    };
    sorted
        .into_iter()
        .take(MOST_DIAGNOSTICS)
        .map(summary)
        .collect()
}

fn pascal_case(code: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .map(|first| first.to_ascii_uppercase())
            .into_iter()
            .chain(letters)
            .collect::<String>()
    };
    code.split('-').map(capitalise).collect()
}
