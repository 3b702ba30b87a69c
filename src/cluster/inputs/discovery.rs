//! The API server's discovery documents that plans have asked for. No watch reports them, so they are read again and again.
//!
//! A failure changes nothing that is known, and is never taken for an API that is absent.

use super::{Content, Loaded};
use crate::cluster::api::{ApiObject, Failure, Reply};
use crate::cluster::protocol::{ApiCall, LogLevel, Verb};
use crate::cluster::queue::Requeue;
use crate::cluster::runtime::Runtime;
use crate::object::{Id, discovery_object};
use serde_json::json;
use std::rc::Rc;

/// In milliseconds, and [`POLL_FOR_EACH`] more for each document.
const POLL: i64 = 5000;
const POLL_FOR_EACH: i64 = 500;

/// In the queue.
pub(crate) fn poll_id() -> Id {
    Id::discovery("")
}

pub(super) async fn load(runtime: &Runtime, id: &Id) -> Result<Loaded, Failure> {
    if let Some(known) = known(runtime, id) {
        return Ok(known);
    }
    let found = read(runtime, id).await?;
    runtime.queue().add_at(&poll_id(), runtime.now() + POLL);
    // Another pass may have planned with an answer meanwhile, and only the poll tells of a change.
    Ok(known(runtime, id).unwrap_or_else(|| keep(runtime, id, found)))
}

fn known(runtime: &Runtime, id: &Id) -> Option<Loaded> {
    runtime.store().unwatched.get(id)?.downcast_ref().cloned()
}

fn keep(runtime: &Runtime, id: &Id, found: Loaded) -> Loaded {
    let unwatched = &mut runtime.store.borrow_mut().unwatched;
    unwatched.insert(id.clone(), Rc::new(found.clone()));
    found
}

async fn read(runtime: &Runtime, id: &Id) -> Result<Loaded, Failure> {
    let answer = match runtime
        .call(ApiCall::new(Verb::Discover, id, "").whole())
        .await?
    {
        Reply::Unserved => return Ok(Loaded::default()),
        reply => reply.object().map_err(|failure| Failure {
            message: format!(
                "the discovery of {} has failed: {}",
                id.name, failure.message
            ),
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
pub(crate) async fn poll(
    runtime: &Runtime,
    is_needed: impl Fn(&Id) -> bool,
    changed: impl Fn(&Id),
) -> Requeue {
    (runtime.store.borrow_mut().unwatched).retain(|id, _| is_needed(id));
    let ids = Vec::from_iter(runtime.store().unwatched.keys().cloned());
    for id in &ids {
        match read(runtime, id).await {
            Ok(found) => {
                let before = known(runtime, id).map(|it| it.hash(false));
                if before != Some(keep(runtime, id, found).hash(false)) {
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
