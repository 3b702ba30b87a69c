//! What a pass asks of its host, and how it ends.

use super::api::{ClusterCall, ClusterTarget};
use crate::rollout::ClusterPlace;
use serde::{Deserialize, Serialize};

/// The next thing for the host to do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "do", rename_all = "kebab-case")]
pub enum ClusterStep {
    /// Give the places of the Blueprint's other Operands to `admit`, and keep the place that it returns.
    Queue,
    /// Give `contest` the other Operands that plan any of these objects.
    Claim {
        ids: Vec<String>,
        namespaces: Vec<String>,
    },
    /// Make the calls, in any order, and give each answer to `answer`.
    Call {
        calls: Vec<ClusterCall>,
    },
    Finish {
        outcome: ClusterOutcome,
    },
}

/// An object that another Operand plans too.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ClusterClaim {
    pub id: String,
    /// `NAMESPACE/NAME`.
    pub operand: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum ClusterState {
    Ready,
    #[default]
    Progressing,
    Waiting,
    Blocked,
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterOutcome {
    pub state: ClusterState,
    pub place: ClusterPlace,
    pub events: Vec<ClusterEvent>,
    /// No watch will tell when it is worth trying again, so do that after a pause.
    pub retry: bool,
    /// The plan had not changed, but an object had, and was put back.
    pub repaired: bool,
    /// Why the Operand itself could not be written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// When time alone changes the plan, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recheck_at: Option<String>,
    /// When the bundle's next certificate expires, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_expiry: Option<String>,
    pub lapsed_overrides: usize,
    /// The id and resourceVersion of each object, as last seen. News of these versions calls for no other pass.
    pub seen: Vec<(String, String)>,
}

/// A Kubernetes event on the Operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ClusterEvent {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

impl ClusterEvent {
    pub(super) fn new(warning: bool, reason: &str, message: &str) -> Self {
        Self { warning, reason: reason.to_owned(), message: shorten(message) }
    }

    /// Names the first few objects. With none there is no event.
    pub(super) fn about<'a>(
        reason: &str,
        lead: &str,
        targets: impl Iterator<Item = &'a ClusterTarget>,
    ) -> Option<Self> {
        const NAMED: usize = 5;
        let targets: Vec<_> = targets.collect();
        let names: Vec<String> = targets.iter().take(NAMED).map(ToString::to_string).collect();
        let more = if targets.len() > NAMED { format!(" and {} more", targets.len() - NAMED) } else { String::new() };
        (!names.is_empty()).then(|| Self::new(false, reason, &format!("{lead} {}{more}", names.join(", "))))
    }
}

/// Messages quote the server and users, and status must stay small.
pub(super) fn shorten(message: &str) -> String {
    const LONGEST: usize = 900;
    let mut short: String = message.chars().take(LONGEST).collect();
    if short.len() < message.len() {
        short.push('…');
    }
    short
}
