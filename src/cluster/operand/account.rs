//! The ServiceAccount that an Operand's objects are read and written as.

use crate::cluster::api::{Failure, Reply};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Exists, Found};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::Id;
use crate::proxy::is_proxy_login;

/// It writes the Secret with the proxy's password, so that no Blueprint's account needs a right to Secrets for that.
const PROXY_ACCOUNT: &str = "fitout-proxy";

#[derive(Clone)]
pub(crate) struct Account(Id);

impl Account {
    pub fn new(system_namespace: &str, name: &str) -> Self {
        Self(Id::new("", "ServiceAccount", system_namespace, name))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The server lets a deleted account be impersonated, with all of its bindings, so Fitout checks.
    pub async fn check(&self, runtime: &Runtime) -> Result<Option<Diagnostic>, Failure> {
        if matches!(runtime.store().find::<Exists>(&self.0), Found::Present(_)) {
            return Ok(None);
        }
        Ok(
            match runtime.call(ApiCall::new(Verb::Get, &self.0, "v1")).await? {
                Reply::Object(_) => None,
                Reply::Refused(refusal) if !refusal.is_missing() => {
                    Some(refusal.diagnose("read", &self.0))
                }
                _ => Some(
                    Diagnostic::error(
                        Code::AccountMissing,
                        format!("{} does not exist", self.0.label()),
                    )
                    .help("create it, or name another in the Blueprint's `serviceAccount`"),
                ),
            },
        )
    }

    pub async fn call(&self, runtime: &Runtime, call: ApiCall) -> Result<Reply, Failure> {
        let target = &call.target;
        let is_login = is_proxy_login(&Id::new(&target.group, &target.kind, "", &target.name));
        let name = if is_login { PROXY_ACCOUNT } else { self.name() };
        let user = format!("system:serviceaccount:{}:{name}", self.0.namespace);
        runtime
            .call(ApiCall {
                user: Some(user),
                ..call
            })
            .await
    }
}
