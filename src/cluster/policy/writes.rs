//! The writes of the leader's pass, and why the latest ones were refused.

use crate::cluster::api::{Failure, Reply, version_guard};
use crate::cluster::events::{InvolvedObject, ObjectEvent, shorten};
use crate::cluster::protocol::{ApiCall, LogLevel, Verb};
use crate::cluster::runtime::{Runtime, each};
use crate::object::Id;
use crate::yaml::set_json;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// In milliseconds: before a write that has failed is made again, and before one that was refused is.
const PAUSE: i64 = 5000;
const PAUSE_AFTER_REFUSAL: i64 = 15_000;
const PAUSE_AFTER_CONFLICTS: i64 = 1000;
/// A refusal that is not repeated is forgotten.
const REMEMBERED: i64 = 45_000;

pub(super) struct Write {
    /// What it does, for the log.
    action: &'static str,
    id: Id,
    call: ApiCall,
    /// Is given the time once the object exists, for a kind that is not watched.
    seen_at: Option<Rc<Cell<Option<i64>>>>,
    /// Is recorded once it is made.
    event: Option<Box<(ObjectEvent, InvolvedObject)>>,
}

impl Write {
    pub fn new(action: &'static str, verb: Verb, id: &Id, api_version: &str, body: &Value) -> Self {
        Self {
            action,
            id: id.clone(),
            call: ApiCall::new(verb, id, api_version).body(body),
            seen_at: None,
            event: None,
        }
    }

    pub fn whole(self) -> Self {
        Self {
            call: self.call.whole(),
            ..self
        }
    }

    pub fn noting(self, seen_at: Rc<Cell<Option<i64>>>) -> Self {
        Self {
            seen_at: Some(seen_at),
            ..self
        }
    }

    pub fn recording(self, involved: InvolvedObject, event: ObjectEvent) -> Self {
        Self {
            event: Some(Box::new((event, involved))),
            ..self
        }
    }

    pub fn create(id: &Id, content: Value) -> Self {
        Self {
            call: ApiCall::creation(id, content),
            ..Self::new("create", Verb::Create, id, "v1", &Value::Null)
        }
    }

    pub fn delete(id: &Id) -> Self {
        Self::new("delete", Verb::Delete, id, "v1", &json!({}))
    }

    pub fn delete_version(id: &Id, version: &str) -> Self {
        let guard = json!({"preconditions": {"resourceVersion": version}});
        Self::new("delete", Verb::Delete, id, "v1", &guard)
    }

    pub fn heal(pod: &Id, version: &str, mut operations: Vec<Value>) -> Self {
        operations.insert(0, version_guard(version));
        Self::new("heal", Verb::Patch, pod, "v1", &operations.into()).whole()
    }

    /// It is refused if the object is no longer at `version`, so nothing is decided from a stale view.
    pub fn merge(action: &'static str, id: &Id, version: &str, mut patch: Value) -> Self {
        set_json(&mut patch, &["metadata", "resourceVersion"], version.into());
        Self::new(action, Verb::MergePatch, id, "v1", &patch).whole()
    }

    pub fn restart(
        workload: InvolvedObject,
        version: &str,
        mut patch: Value,
        event: ObjectEvent,
    ) -> Self {
        set_json(&mut patch, &["metadata", "resourceVersion"], version.into());
        let write = Self::new(
            "restart",
            Verb::MergePatch,
            &workload.id,
            &workload.api_version,
            &patch,
        );
        write.whole().recording(workload, event)
    }
}

/// The last write to an object, if the store does not show that it has had its effect.
struct Attempt {
    next_at: i64,
    refusal: Option<String>,
}

#[derive(Default)]
pub(super) struct Outbox {
    attempts: RefCell<BTreeMap<Id, Attempt>>,
    writes: RefCell<Vec<Write>>,
}

impl Outbox {
    pub fn is_due(&self, id: &Id, now: i64) -> bool {
        self.attempts
            .borrow()
            .get(id)
            .is_none_or(|last| last.next_at <= now)
    }

    pub fn send(&self, write: Write, now: i64) {
        if self.is_due(&write.id, now) {
            self.writes.borrow_mut().push(write);
        }
    }

    pub fn refusal(&self, id: &Id) -> Option<String> {
        self.attempts.borrow().get(id)?.refusal.clone()
    }

    pub fn count(&self) -> usize {
        self.writes.borrow().len()
    }

    /// Whether a write may have to be made again.
    pub fn is_unsettled(&self) -> bool {
        !self.attempts.borrow().is_empty()
    }

    /// A conflict, a missing object or a failing server is no refusal: the write is simply made again.
    pub async fn flush(&self, runtime: &Runtime) {
        let remembered = |attempt: &Attempt| {
            if attempt.refusal.is_some() {
                REMEMBERED
            } else {
                PAUSE
            }
        };
        self.attempts
            .borrow_mut()
            .retain(|_, attempt| runtime.now() < attempt.next_at + remembered(attempt));
        let make = async |Write {
                              action,
                              id,
                              call,
                              seen_at,
                              event,
                          }| {
            let (what, is_deletion) = (
                format!("{action} {}", id.label()),
                call.verb == Verb::Delete,
            );
            let reply = runtime.call(call).await;
            let exists = match &reply {
                Ok(Reply::Refused(it)) => it.is_existing(),
                other => other.is_ok(),
            };
            if let Some(seen_at) = seen_at.filter(|_| exists) {
                seen_at.set(Some(runtime.now()));
                self.attempts.borrow_mut().remove(&id);
                return Ok(());
            }
            let (pause, refusal) = match reply {
                Ok(Reply::Object(_)) => {
                    runtime.log(
                        if event.is_some() {
                            LogLevel::Info
                        } else {
                            LogLevel::Debug
                        },
                        &what,
                        json!({}),
                    );
                    self.attempts.borrow_mut().remove(&id);
                    if let Some((event, involved)) = event.as_deref() {
                        event.record(runtime, involved).await;
                    }
                    if !is_deletion {
                        return Ok(());
                    }
                    (PAUSE, None)
                }
                Ok(Reply::Refused(it))
                    if matches!(it.status, 400 | 403 | 413 | 422) || it.is_existing() =>
                {
                    runtime.log(
                        LogLevel::Warn,
                        &format!("cannot {what}"),
                        json!({"status": it.status, "error": it.message}),
                    );
                    (PAUSE_AFTER_REFUSAL, Some(shorten(&it.message)))
                }
                // The watch is about to report the newer version. If it conflicts again, the watch may have stalled.
                Ok(Reply::Refused(it)) if it.is_conflict() => (
                    if self.attempts.borrow().contains_key(&id) {
                        PAUSE_AFTER_CONFLICTS
                    } else {
                        0
                    },
                    self.refusal(&id),
                ),
                other => {
                    let error = other
                        .and_then(Reply::object)
                        .err()
                        .map(|failure| failure.message);
                    runtime.log(
                        LogLevel::Warn,
                        &format!("cannot {what}"),
                        json!({"error": error}),
                    );
                    (PAUSE, self.refusal(&id))
                }
            };
            self.attempts.borrow_mut().insert(
                id,
                Attempt {
                    next_at: runtime.now() + pause,
                    refusal,
                },
            );
            Ok::<_, Failure>(())
        };
        _ = each(self.writes.take(), make).await;
    }
}
