//! The ServiceAccounts that enforce mountable secrets. They are watched only while a revision gives pods a Secret.

use super::revisions::StoredRevision;
use super::stored::tree_of;
use crate::cluster::api::{ApiObject, Reply, list_at};
use crate::cluster::inputs::SERVICE_ACCOUNT;
use crate::cluster::protocol::ApiCall;
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::fit::{AllowedSecrets, ENFORCE_MOUNTABLE};
use crate::object::{Id, Object, account_of, check_name};
use crate::policy::Revision;
use std::collections::BTreeMap;
use std::rc::Rc;

struct Account(Option<Rc<AllowedSecrets>>);

impl Trimmed for Account {
    fn trim(id: &Id, live: &ApiObject, _: &Store) -> Option<Self> {
        let annotated = live.metadata.annotations.get(ENFORCE_MOUNTABLE);
        Some(Self(annotated.and_then(|_| {
            AllowedSecrets::of_account(&tree_of(id, live)).map(Rc::new)
        })))
    }
}

pub(crate) fn table(store: &Store) -> Option<Table> {
    let gives_secret = |it: &Revision| {
        !it.pull_secrets().is_empty() || it.sources.iter().any(|it| it.kind == "Secret")
    };
    let is_needed = store
        .all::<StoredRevision>()
        .any(|(_, it)| it.0.as_deref().is_some_and(gives_secret));
    is_needed.then(|| Table::of::<Account>(Watch::of(SERVICE_ACCOUNT).whole().optional()))
}

pub(super) fn limits(store: &Store) -> BTreeMap<Id, Rc<AllowedSecrets>> {
    let all = store.all::<Account>();
    all.filter_map(|(id, it)| Some((id.clone(), it.0.clone()?)))
        .collect()
}

/// An account is often created a moment before its pod, so one that the watch has not reported is read.
pub(crate) async fn limit_of(
    runtime: &Runtime,
    pod: &Object,
    deadline: i64,
) -> Option<Rc<AllowedSecrets>> {
    let name = account_of(pod.root.get("spec")?);
    let id = Id::new("", "ServiceAccount", pod.namespace(), name);
    runtime.store().tables_for::<Account>(&id).next()?;
    if let Some(account) = runtime.store().get::<Account>(&id) {
        return account.0.clone();
    }
    check_name(name).is_none().then_some(())?;
    let call = ApiCall::list_of_one(&id, "v1")
        .whole()
        .until(deadline, runtime.now());
    let Ok(Reply::Object(list)) = runtime.call(call).await else {
        return None;
    };
    AllowedSecrets::of_account(&tree_of(&id, list_at(&list, "/items").first()?)).map(Rc::new)
}
