//! Kubernetes events, and the length of what a status or an event may say.

use super::protocol::{ApiCall, LogLevel, RoleName, Verb};
use super::runtime::Runtime;
use crate::diagnostic::mask_passwords;
use crate::object::{Id, digest};
use serde_json::json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ObjectEvent {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

/// What an event is about.
#[derive(Clone)]
pub(super) struct InvolvedObject {
    pub id: Id,
    pub api_version: String,
    pub uid: String,
}

impl ObjectEvent {
    pub fn new(warning: bool, reason: &str, message: &str) -> Self {
        Self {
            warning,
            reason: reason.to_owned(),
            message: shorten(message),
        }
    }

    /// Names the first few objects. With none there is no event.
    pub fn about<'a>(reason: &str, lead: &str, ids: impl Iterator<Item = &'a Id>) -> Option<Self> {
        const NAMED: usize = 5;
        let ids: Vec<_> = ids.collect();
        let names: Vec<String> = ids.iter().take(NAMED).map(|id| id.label()).collect();
        let more = if ids.len() > NAMED {
            format!(" and {} more", ids.len() - NAMED)
        } else {
            String::new()
        };
        (!names.is_empty())
            .then(|| Self::new(false, reason, &format!("{lead} {}{more}", names.join(", "))))
    }

    /// An event that cannot be recorded, as in a closing namespace, is dropped with a warning.
    pub async fn record(
        &self,
        runtime: &Runtime,
        InvolvedObject {
            id,
            api_version,
            uid,
        }: &InvolvedObject,
    ) {
        let (
            now,
            Self {
                warning,
                reason,
                message,
            },
        ) = (super::clock::format_time(runtime.now()), self);
        // kubectl sorts by name. The API server keeps the events of cluster-scoped objects in `default`.
        let name = format!(
            "fitout.{:x}.{}",
            runtime.now(),
            digest(&format!("{id} {reason} {message}"))
        );
        let event = Id::new(
            "",
            "Event",
            if id.namespace.is_empty() {
                "default"
            } else {
                &id.namespace
            },
            &name,
        );
        let component = match runtime.setup.role {
            RoleName::Controller => "fitout-controller",
            RoleName::Leader | RoleName::Reviewer => "fitout-admission",
        };
        let body = json!({
            "metadata": {"name": name},
            "involvedObject":
                {"apiVersion": api_version, "kind": &*id.kind, "namespace": &*id.namespace, "name": &*id.name, "uid": uid},
            "type": if *warning { "Warning" } else { "Normal" },
            "reason": reason,
            "message": message,
            "source": {"component": component},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let reply = runtime
            .call(ApiCall::new(Verb::Create, &event, "v1").body(&body))
            .await;
        if let Err(failure) = reply.and_then(|reply| reply.object()) {
            let fields = json!({"operand": id.namespaced_name(), "error": failure.message});
            runtime.log(LogLevel::Warn, "cannot record an event", fields);
        }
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
