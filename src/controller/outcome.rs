//! How a pass ends: the Operand's state, and the events to record on it.

use super::api::ObjectRef;
use crate::diagnostic::mask_passwords;
use crate::rollout::RolloutSlot;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum OperandState {
    Ready,
    #[default]
    Progressing,
    Waiting,
    Blocked,
    Removed,
}

/// What the scheduler learns from a pass that ran to its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PassOutcome {
    pub metrics: OperandMetrics,
    pub slot: RolloutSlot,
    pub events: Vec<OperandEvent>,
    /// No watch will report that the cause of a fault has gone, so the Operand must be tried again after a pause.
    pub retry: bool,
    /// The plan had not changed, but an object had, and was put back.
    pub repaired: bool,
    /// Why the Operand itself could not be written.
    pub failure: Option<String>,
    /// When time alone changes the plan, in RFC 3339.
    pub recheck_at: Option<String>,
    /// After how many milliseconds something that no watch reports may have changed.
    pub look_again_after: Option<u32>,
    /// A shared change, and whether it has just passed its soak or has just begun to crash.
    pub verdict: Option<(String, bool)>,
    /// The id and resourceVersion of each applied object, as the pass last saw it.
    pub seen: Vec<(String, String)>,
}

/// What `/metrics` says of one Operand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct OperandMetrics {
    pub state: OperandState,
    /// When the bundle's next certificate expires, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_expiry: Option<String>,
    pub lapsed_overrides: usize,
}

impl From<OperandState> for OperandMetrics {
    fn from(state: OperandState) -> Self {
        Self { state, ..Self::default() }
    }
}

/// A Kubernetes event on the Operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct OperandEvent {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

impl OperandEvent {
    pub(super) fn new(warning: bool, reason: &str, message: &str) -> Self {
        Self { warning, reason: reason.to_owned(), message: shorten(message) }
    }

    /// Names the first few objects. With none there is no event.
    pub(super) fn about<'a>(reason: &str, lead: &str, targets: impl Iterator<Item = &'a ObjectRef>) -> Option<Self> {
        const NAMED: usize = 5;
        let targets: Vec<_> = targets.collect();
        let names: Vec<String> = targets.iter().take(NAMED).map(ToString::to_string).collect();
        let more = if targets.len() > NAMED { format!(" and {} more", targets.len() - NAMED) } else { String::new() };
        (!names.is_empty()).then(|| Self::new(false, reason, &format!("{lead} {}{more}", names.join(", "))))
    }
}

/// Every message passes here on its way to a status or an event. Messages quote the server, nodes and users, so they
/// may be long and may hold a password.
pub(super) fn shorten(message: &str) -> String {
    const LONGEST: usize = 900;
    let message = mask_passwords(message.to_owned());
    let mut short: String = message.chars().take(LONGEST).collect();
    if short.len() < message.len() {
        short.push('…');
    }
    short
}

/// What the scheduler learns from the pass of a resource of a reconciled kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ResourceOutcome {
    /// The resource, if it exists.
    pub target: Option<EventTarget>,
    pub events: Vec<OperandEvent>,
    pub retry: bool,
    pub failure: Option<String>,
}

/// An event's `involvedObject`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct EventTarget {
    pub api_version: String,
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
    pub uid: String,
}
