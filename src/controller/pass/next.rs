//! What a pass's work needs before it can go on.

use crate::controller::api::ApiCall;
use crate::controller::outcome::{PassOutcome, ResourceOutcome};
use crate::controller::protocol::PassMessage;

pub(super) enum Next {
    /// Never empty.
    Call(Vec<ApiCall>),
    /// A question for the scheduler.
    Ask(PassMessage),
    Finish(PassOutcome),
    FinishResource(ResourceOutcome),
}

impl Next {
    /// `None` when there is no call to make.
    pub fn calls(calls: Vec<ApiCall>) -> Option<Self> {
        (!calls.is_empty()).then_some(Self::Call(calls))
    }
}
