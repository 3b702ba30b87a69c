//! The API server's discovery documents that plans have asked for. No watch reports them, so they are read again and again.
//!
//! A failure changes nothing that is known, and is never taken for an API that is absent.

use super::api::{ApiObject, Failure, Reply};
use super::inputs::{Content, Loaded};
use super::protocol::{ApiCall, LogLevel, Verb};
use super::queue::Requeue;
use super::runtime::Runtime;
use crate::object::{Id, discovery_object};
use serde_json::json;
use std::rc::Rc;

/// In milliseconds, and [`POLL_FOR_EACH`] more for each document.
const POLL: i64 = 5000;
const POLL_FOR_EACH: i64 = 500;

/// In the queue.
pub(super) fn poll_id() -> Id {
    Id::discovery("")
}

pub(super) async fn load(runtime: &Runtime, id: &Id) -> Result<Loaded, Failure> {
    if let Some(known) = runtime.store().discovered.get(id) {
        return Ok(known.clone());
    }
    let found = read(runtime, id).await?;
    runtime.queue().add_at(&poll_id(), runtime.now() + POLL);
    // Another pass may have planned with an answer meanwhile, and only the poll tells of a change.
    let discovered = &mut runtime.store.borrow_mut().discovered;
    Ok(discovered.entry(id.clone()).or_insert(found).clone())
}

async fn read(runtime: &Runtime, id: &Id) -> Result<Loaded, Failure> {
    let answer = match runtime.call(ApiCall::new(Verb::Discover, id, "").whole()).await? {
        Reply::Unserved => return Ok(Loaded::default()),
        reply => reply.object().map_err(|failure| Failure {
            message: format!("the discovery of {} has failed: {}", id.name, failure.message),
            ..failure
        })?,
    };
    let text = discovery_object(&id.name, &answer).to_string();
    let object = ApiObject::read(text, true).map_err(|error| error.to_string())?;
    let content = Rc::new(Content::read(id, &object, &runtime.store()));
    Ok(Loaded {
        objects: vec![(id.clone(), content)],
        forbidden: Vec::new(),
    })
}

/// Forgets the documents that are no longer needed, and reads the others again.
pub(super) async fn poll(runtime: &Runtime, is_needed: impl Fn(&Id) -> bool, changed: impl Fn(&Id)) -> Requeue {
    (runtime.store.borrow_mut().discovered).retain(|id, _| is_needed(id));
    let ids = Vec::from_iter(runtime.store().discovered.keys().cloned());
    for id in &ids {
        match read(runtime, id).await {
            Ok(found) => {
                let hash = found.hash(false);
                let before = runtime.store.borrow_mut().discovered.insert(id.clone(), found);
                if before.is_none_or(|before| before.hash(false) != hash) {
                    changed(id);
                }
            }
            Err(failure) => {
                let fields = json!({"path": &*id.name, "error": failure.message});
                runtime.log(LogLevel::Warn, "cannot discover an API again", fields);
            }
        }
    }
    let pause = POLL + POLL_FOR_EACH * ids.len() as i64;
    Requeue {
        at: (!ids.is_empty()).then_some(runtime.now() + pause),
        is_gone: ids.is_empty(),
        retry: false,
    }
}
