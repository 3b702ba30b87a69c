//! Sees to it that a pod refers only to what its namespace has, as it would never start otherwise.
//!
//! The leader hands out the bundles. A reviewer creates what is not there yet: in a namespace that is only a moment old,
//! or for the first pod that several policies select together.

use crate::cluster::api::{Reply, list_at, text_at};
use crate::cluster::policy::bundles::{self, Logins};
use crate::cluster::protocol::ApiCall;
use crate::cluster::runtime::Runtime;
use crate::object::{Companion, Id};
use crate::policy::FittedPod;
use futures_channel::oneshot;
use futures_util::future::join_all;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// In milliseconds. It is far shorter than the time for which the leader keeps what nothing uses.
const REMEMBERED: i64 = 3000;

enum Attempt {
    /// With the other reviews that wait for it.
    UnderWay(Vec<oneshot::Sender<bool>>),
    Ended {
        exists: bool,
        at: i64,
    },
}

#[derive(Default)]
pub(super) struct Provision {
    attempts: RefCell<BTreeMap<Id, Attempt>>,
}

impl Provision {
    /// Gives a companion that the namespace is not known to have, even now.
    pub async fn provide(
        &self,
        runtime: &Runtime,
        namespace: &str,
        fitted: &FittedPod,
        is_fresh: bool,
        deadline: i64,
    ) -> Option<Rc<Companion>> {
        let is_known =
            |it: &Companion| is_fresh && bundles::is_settled(&runtime.store(), namespace, it);
        let attempts = fitted
            .companions
            .iter()
            .filter(|it| !is_known(it))
            .map(async |companion| {
                let id = Id::config_map(namespace, &companion.shared_name);
                let exists = self
                    .once(runtime, &id, create(runtime, &id, companion, deadline))
                    .await;
                (!exists).then(|| companion.clone())
            });
        join_all(attempts).await.into_iter().flatten().next()
    }

    async fn once(&self, runtime: &Runtime, id: &Id, attempt: impl Future<Output = bool>) -> bool {
        let is_old = |it: &Attempt| matches!(it, Attempt::Ended { at, .. } if runtime.now() - at > REMEMBERED);
        self.attempts.borrow_mut().retain(|_, it| !is_old(it));
        let (sender, receiver) = oneshot::channel();
        let is_first = match self.attempts.borrow_mut().get_mut(id) {
            Some(Attempt::Ended { exists, .. }) => return *exists,
            Some(Attempt::UnderWay(waiting)) => {
                waiting.push(sender);
                false
            }
            None => true,
        };
        if !is_first {
            return receiver.await.unwrap_or(false);
        }
        self.attempts
            .borrow_mut()
            .insert(id.clone(), Attempt::UnderWay(Vec::new()));
        let (exists, at) = (attempt.await, runtime.now());
        let before = self
            .attempts
            .borrow_mut()
            .insert(id.clone(), Attempt::Ended { exists, at });
        if let Some(Attempt::UnderWay(waiting)) = before {
            waiting.into_iter().for_each(|it| _ = it.send(exists));
        }
        exists
    }
}

/// Returns whether it exists now.
async fn create(runtime: &Runtime, id: &Id, companion: &Companion, deadline: i64) -> bool {
    let call = async |call: ApiCall| runtime.call(call.until(deadline, runtime.now())).await.ok();
    let find = async || {
        let list = call(ApiCall::list_of_one(id, "v1")).await?.object().ok()?;
        Some(
            list_at(&list, "/items")
                .first()
                .map(|it| text_at(it, "/metadata/uid").to_owned()),
        )
    };
    // A quota counts even a creation that fails, and refuses one of what exists.
    let uid = match find().await {
        Some(None) => match call(ApiCall::creation(id, bundles::config_map_of(companion))).await {
            Some(Reply::Object(created)) => Some(created.metadata.uid),
            _ => find().await.flatten(),
        },
        found => found.flatten(),
    };
    let Some(uid) = uid.as_ref().filter(|_| companion.kind == "Secret") else {
        return uid.is_some();
    };
    let Some(Reply::Object(login)) = call(Logins::reading(runtime, &id.name)).await else {
        return false;
    };
    let secret = Id::new("", "Secret", &id.namespace, &id.name);
    match call(ApiCall::creation(
        &secret,
        bundles::secret_of(&id.name, uid, login.get("data")),
    ))
    .await
    {
        Some(Reply::Object(_)) => true,
        Some(Reply::Refused(refusal)) => refusal.is_existing(),
        _ => false,
    }
}
