//! The Secrets that a pod may refer to, where that is limited.

use crate::object::{Object, name_of};

pub(crate) const ENFORCE_MOUNTABLE: &str = "kubernetes.io/enforce-mountable-secrets";

#[derive(PartialEq)]
pub(crate) struct AllowedSecrets {
    /// The ServiceAccount that sets the limit. Without one, the pod exists and can gain no pull secret.
    account: Option<String>,
    pull_secrets: Vec<String>,
    /// Those for variables, if they are limited too.
    others: Option<Vec<String>>,
}

fn names_at(object: &Object, keys: &[&str]) -> Vec<String> {
    Vec::from_iter(
        object
            .root
            .items_at(keys)
            .iter()
            .map(|it| name_of(it).into()),
    )
}

impl AllowedSecrets {
    /// The API server refuses a pod that names a Secret which such an account does not list.
    pub fn of_account(account: &Object) -> Option<Self> {
        let value = account.annotation(ENFORCE_MOUNTABLE)?;
        ["1", "t", "T", "true", "TRUE", "True"]
            .contains(&value)
            .then(|| Self {
                account: Some(account.name().into()),
                pull_secrets: names_at(account, &["imagePullSecrets"]),
                others: Some(names_at(account, &["secrets"])),
            })
    }

    pub fn of_existing_pod(pod: &Object, account: Option<&Self>) -> Self {
        Self {
            account: None,
            pull_secrets: names_at(pod, &["spec", "imagePullSecrets"]),
            others: account.and_then(|it| it.others.clone()),
        }
    }

    pub(super) fn allows_pulling_with(&self, name: &str) -> bool {
        self.pull_secrets.iter().any(|it| it == name)
    }

    pub(super) fn allows_reading(&self, name: &str) -> bool {
        (self.others.as_ref()).is_none_or(|names| names.iter().any(|it| it == name))
    }

    /// Why the Secret is not allowed, and what to do. `field` is that of the account.
    pub(super) fn refusal(&self, name: &str, field: &str) -> String {
        match &self.account {
            Some(account) => format!(
                "its ServiceAccount `{account}` enforces mountable secrets, and must list `{name}` under `{field}`"
            ),
            None => format!("it cannot gain the Secret `{name}`, so create it again"),
        }
    }
}
