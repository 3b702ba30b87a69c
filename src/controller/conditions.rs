//! An Operand's state, as conditions and events.

use super::health::Health;

use crate::controller::api::ObjectRef;
use crate::controller::outcome::{OperandEvent, OperandState, shorten};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::model::{OperandStatus, StatusCondition, StatusDiagnostic};
use crate::rollout::RolloutTurn;
use crate::rollout::clock::format_time;

const MOST_DIAGNOSTICS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Readiness {
    pub state: OperandState,
    reason: String,
    message: String,
}

impl Readiness {
    pub fn new(state: OperandState, reason: &str, message: &str) -> Self {
        Self { state, reason: reason.to_owned(), message: shorten(message) }
    }

    pub fn applying() -> Self {
        Self::new(OperandState::Progressing, "Applying", "the objects are being applied")
    }

    pub fn deleting(obstacle: &str) -> Self {
        let lead = "the objects of an earlier Operand of this name are being deleted";
        Self::new(OperandState::Progressing, "Deleting", &format!("{lead}: {obstacle}; this is tried for ten minutes"))
    }

    pub fn of_faults(diagnostics: &[Diagnostic]) -> Option<Self> {
        let errors: Vec<_> = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).collect();
        let Some(lasting) = errors.iter().find(|error| error.code != Code::ApiUnavailable) else {
            return errors.first().map(|passing| Self::new(OperandState::Progressing, "Retrying", &passing.message));
        };
        let source = lasting.at.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default();
        let more = if errors.len() > 1 { format!(" (and {} more)", errors.len() - 1) } else { String::new() };
        let message = format!("{source}{}{more}", lasting.message);
        Some(Self::new(OperandState::Blocked, &pascal_case(lasting.code.as_str()), &message))
    }

    pub fn of_turn(turn: &RolloutTurn) -> Option<Self> {
        let (reason, cause) = match turn {
            RolloutTurn::Go(_) => return None,
            RolloutTurn::Paused => ("Paused", "`policy.rollout.paused` is set".to_owned()),
            RolloutTurn::Wait { limit, holders: None, .. } => {
                ("Waiting", format!("it is in a long line for the {limit} slots of `policy.rollout.maxConcurrent`"))
            }
            RolloutTurn::Wait { neighbour: Some(neighbour), .. } => {
                ("Waiting", format!("another Operand in this namespace has yet to roll out: {neighbour}"))
            }
            RolloutTurn::Wait { limit, holders: Some(holders), .. } => {
                let subject = if *holders == 1 { "Operand has" } else { "Operands have" };
                let rule = format!("`policy.rollout.maxConcurrent` is {limit}");
                ("Waiting", format!("{holders} other {subject} yet to roll out, and {rule}"))
            }
        };
        Some(Self::new(OperandState::Waiting, reason, &format!("a change is held back: {cause}")))
    }

    pub fn of_health(worst: Option<&(Health, &ObjectRef)>) -> Self {
        let (state, reason, cause, target) = match worst {
            None | Some((Health::Ready, _)) => return Self::new(OperandState::Ready, "RolledOut", "all is rolled out"),
            Some((Health::Pending(cause), target)) => (OperandState::Progressing, "Pending", cause, target),
            Some((Health::Progressing(cause), target)) => (OperandState::Progressing, "RollingOut", cause, target),
            Some((Health::Failed(cause), target)) => (OperandState::Blocked, "RolloutFailed", cause, target),
        };
        Self::new(state, reason, &format!("{target}: {cause}"))
    }

    pub fn write(&self, status: &mut OperandStatus, generation: i64, now: i64) {
        status.conditions = self.conditions(&status.conditions, generation, now);
        status.observed_generation = Some(generation);
    }

    /// Exactly one of the three conditions is true. All carry the reason, so that any of them explains itself.
    pub fn conditions(&self, before: &[StatusCondition], generation: i64, now: i64) -> Vec<StatusCondition> {
        let true_one = match self.state {
            OperandState::Ready => "Ready",
            OperandState::Blocked => "Stalled",
            _ => "Reconciling",
        };
        let conditions = ["Ready", "Reconciling", "Stalled"].map(|kind| {
            let value = if kind == true_one { "True" } else { "False" };
            let unchanged = before.iter().find(|old| old.kind == kind && old.status == value);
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
    pub fn events(&self, before: &OperandStatus, after: &OperandStatus) -> Vec<OperandEvent> {
        let blocked = self.state == OperandState::Blocked;
        let known = |old: &StatusCondition| old.reason == self.reason && (!blocked || old.message == self.message);
        let notable = self.state != OperandState::Progressing && !before.conditions.iter().any(known);
        after
            .diagnostics
            .iter()
            .filter(|new| new.severity == "warning" && !before.diagnostics.contains(new))
            .map(|warning| OperandEvent::new(true, &pascal_case(&warning.code), &warning.message))
            .chain(notable.then(|| {
                let help = after
                    .diagnostics
                    .iter()
                    .find(|it| blocked && it.severity == "error")
                    .and_then(|it| it.help.as_deref());
                OperandEvent::new(blocked, &self.reason, &with_help(&self.message, help))
            }))
            .collect()
    }
}

pub(super) fn with_help(message: &str, help: Option<&str>) -> String {
    help.map_or_else(|| message.to_owned(), |help| format!("{message} (help: {help})"))
}

pub(super) fn fault_event(fault: &Diagnostic) -> OperandEvent {
    OperandEvent::new(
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
    sorted.into_iter().take(MOST_DIAGNOSTICS).map(summary).collect()
}

fn pascal_case(code: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect::<String>()
    };
    code.split('-').map(capitalise).collect()
}
