//! The ServiceAccount that an Operand's objects are read and written as.

use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb};
use crate::diagnostic::{Code, Diagnostic};

pub(super) struct Account(ObjectRef);

impl Account {
    pub fn new(system_namespace: &str, name: &str) -> Self {
        Self(ObjectRef::new(&format!("/ServiceAccount/{system_namespace}/{name}"), "v1"))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Reads the account. The server lets a deleted account be impersonated, with all of its bindings, so Fitout checks.
    pub fn check(&self) -> ApiCall {
        ApiCall::new(0, Verb::Get, &self.0, None)
    }

    pub fn fault(&self, reply: Reply) -> Option<Diagnostic> {
        match reply {
            Reply::Object(_) => None,
            Reply::Refused(refusal) if !refusal.is_missing() => Some(refusal.diagnose("read", &self.0)),
            _ => Some(
                Diagnostic::error(Code::AccountMissing, format!("{} does not exist", self.0))
                    .help("create it, or name another in the Blueprint's `serviceAccount`"),
            ),
        }
    }

    pub fn impersonate(&self, calls: Vec<ApiCall>) -> Vec<ApiCall> {
        let user = format!("system:serviceaccount:{}:{}", self.0.namespace, self.0.name);
        calls.into_iter().map(|call| ApiCall { user: Some(user.clone()), ..call }).collect()
    }
}
