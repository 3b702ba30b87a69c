//! How an Operand stands, as conditions and events.

use super::api::ClusterTarget;
use super::health::Health;
use super::step::{ClusterEvent, ClusterState, shorten};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::model::{OperandStatus, StatusCondition, StatusDiagnostic};
use crate::rollout::Turn;

const MOST_DIAGNOSTICS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub state: ClusterState,
    reason: String,
    message: String,
}

impl Verdict {
    fn new(state: ClusterState, reason: &str, message: &str) -> Self {
        Self { state, reason: reason.to_owned(), message: shorten(message) }
    }

    pub fn applying() -> Self {
        Self::new(ClusterState::Progressing, "Applying", "the objects are being applied")
    }

    pub fn of_faults(diagnostics: &[Diagnostic]) -> Option<Self> {
        let errors: Vec<_> = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).collect();
        let Some(lasting) = errors.iter().find(|error| error.code != Code::ApiUnavailable) else {
            return errors.first().map(|passing| Self::new(ClusterState::Progressing, "Retrying", &passing.message));
        };
        let source = lasting.at.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default();
        let more = if errors.len() > 1 { format!(" (and {} more)", errors.len() - 1) } else { String::new() };
        let message = format!("{source}{}{more}", lasting.message);
        Some(Self::new(ClusterState::Blocked, &pascal_case(lasting.code.as_str()), &message))
    }

    pub fn of_turn(turn: Turn) -> Option<Self> {
        let (reason, cause) = match turn {
            Turn::Go { .. } => return None,
            Turn::Paused => ("Paused", "`policy.rollout.paused` is set"),
            Turn::Full => ("Waiting", "as many Operands as `policy.rollout.maxConcurrent` allows have yet to roll out"),
            Turn::NamespaceBusy => ("Waiting", "another Operand in this namespace has yet to roll out"),
        };
        Some(Self::new(ClusterState::Waiting, reason, &format!("a change is held back: {cause}")))
    }

    pub fn of_health(worst: Option<&(Health, &ClusterTarget)>) -> Self {
        let (state, reason, cause, target) = match worst {
            None | Some((Health::Ready, _)) => return Self::new(ClusterState::Ready, "RolledOut", "all is rolled out"),
            Some((Health::Pending(cause), target)) => (ClusterState::Progressing, "Pending", cause, target),
            Some((Health::Progressing(cause), target)) => (ClusterState::Progressing, "RollingOut", cause, target),
            Some((Health::Failed(cause), target)) => (ClusterState::Blocked, "RolloutFailed", cause, target),
        };
        Self::new(state, reason, &format!("{target}: {cause}"))
    }

    /// Exactly one of the three conditions is true. All carry the reason, so that any of them explains itself.
    pub fn write(&self, status: &mut OperandStatus, generation: i64, now: &str) {
        let holds = match self.state {
            ClusterState::Ready => "Ready",
            ClusterState::Blocked => "Stalled",
            _ => "Reconciling",
        };
        let conditions = ["Ready", "Reconciling", "Stalled"].map(|kind| {
            let value = if kind == holds { "True" } else { "False" };
            let unchanged = status.conditions.iter().find(|old| old.kind == kind && old.status == value);
            StatusCondition {
                kind: kind.to_owned(),
                status: value.to_owned(),
                reason: self.reason.clone(),
                message: self.message.clone(),
                observed_generation: generation,
                last_transition_time: unchanged.map_or(now, |old| &old.last_transition_time).to_owned(),
            }
        });
        (status.conditions, status.observed_generation) = (conditions.into(), Some(generation));
    }

    /// What is news, against the status that was stored before.
    pub fn events(&self, before: &OperandStatus, after: &OperandStatus) -> Vec<ClusterEvent> {
        let blocked = self.state == ClusterState::Blocked;
        let known = |old: &StatusCondition| old.reason == self.reason && (!blocked || old.message == self.message);
        let notable = self.state != ClusterState::Progressing && !before.conditions.iter().any(known);
        after
            .diagnostics
            .iter()
            .filter(|new| new.severity == "warning" && !before.diagnostics.contains(new))
            .map(|warning| ClusterEvent::new(true, &pascal_case(&warning.code), &warning.message))
            .chain(notable.then(|| ClusterEvent::new(blocked, &self.reason, &self.message)))
            .collect()
    }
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
        help: diagnostic.help.as_deref().map(shorten),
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
