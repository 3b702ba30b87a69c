//! Deletes the copies that no policy wants, once nothing in their namespace names them.

use super::{COPY_NAME, StoredCopy};
use crate::cluster::api::{Failure, Reply, text_at};
use crate::cluster::policy::bundles::GRACE;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::object::Id;
use crate::policy::WORKLOAD_KINDS;
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// In milliseconds.
const LONGEST_PAUSE: i64 = 10 * 60_000;
/// For one pass, which the copies that are wanted wait for.
const MOST_CHECKED: usize = 10;
const PAGE: &str = "50";

/// For each such copy, since when it is not wanted and when it is next looked at.
#[derive(Default)]
pub(super) struct Removal(RefCell<BTreeMap<Id, (i64, i64)>>);

pub(super) fn deletion(id: &Id, copy: &StoredCopy) -> ApiCall {
    let guard = json!({"preconditions": {"resourceVersion": copy.resource_version}});
    ApiCall::new(Verb::Delete, id, "v1").body(&guard)
}

impl Removal {
    /// Gives when to look again.
    pub async fn remove_unused(
        &self,
        runtime: &Runtime,
        is_wanted: &dyn Fn(&Id) -> bool,
    ) -> Option<i64> {
        let unwanted = Vec::from_iter(
            (runtime.store().all::<StoredCopy>())
                .filter(|(id, _)| !is_wanted(id))
                .map(|(id, it)| (id.clone(), it)),
        );
        let (before, now, mut checked) = (self.0.take(), runtime.now(), 0);
        for (id, copy) in unwanted {
            let (since, mut next_at) = before.get(&id).copied().unwrap_or((now, now + GRACE));
            if next_at <= now && checked < MOST_CHECKED {
                checked += 1;
                let name = copy.annotations.get(COPY_NAME).map_or("", String::as_str);
                if let Ok(false) = is_named(runtime, &id.namespace, name).await {
                    _ = runtime.call(deletion(&id, &copy)).await;
                }
                next_at = now + (now - since).min(LONGEST_PAUSE);
            }
            self.0.borrow_mut().insert(id, (since, next_at));
        }
        self.0.borrow().values().map(|(_, next_at)| *next_at).min()
    }
}

async fn is_named(runtime: &Runtime, namespace: &str, name: &str) -> Result<bool, Failure> {
    let mention = format!("\"name\":{}", json!(name));
    let users = [("", "v1", "Pod"), ("", "v1", "ServiceAccount")];
    for (group, version, kind) in users.into_iter().chain(WORKLOAD_KINDS) {
        let first = ApiCall::new(Verb::List, &Id::new(group, kind, namespace, ""), version)
            .whole()
            .query("limit", PAGE);
        let mut next = Some(first.clone());
        while let Some(call) = next.take() {
            let page = match runtime.call(call).await? {
                Reply::Unserved => break,
                other => other.object()?,
            };
            if page.text.contains(&mention) {
                return Ok(true);
            }
            let token = text_at(&page, "/metadata/continue");
            next = (!token.is_empty()).then(|| first.clone().query("continue", token));
        }
    }
    Ok(false)
}
