//! Whether the API server reaches the webhook. The leader sends it a pod as a dry run, and looks at what comes back.
//!
//! The pod has an entry of its own in the webhook configuration, which selects it by the hash of the other entries. So
//! an answer also shows that the API server has loaded those.

use crate::cluster::api::Reply;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::object::{Id, Object};
use serde_json::{Value, json};
use std::cell::RefCell;

pub(super) const PROBE_LABEL: &str = "fitout.dev/probe";
pub(super) const PROBE_ENTRY: &str = "probe.fitout.dev";
const SEEN: &str = "fitout.dev/probe-seen";
/// It asks to be refused, so that no later admission rule has a say.
const REFUSE: &str = "fitout.dev/probe-refuse";
const REFUSED: &str = "this is the expected answer to a probe";
/// In milliseconds.
const PERIOD: i64 = 15_000;
const SHORTEST_RETRY: i64 = 100;
const LONGEST_RETRY: i64 = 3000;
/// A Service takes a few seconds to lead to a new replica.
const PATIENCE: i64 = 10_000;

pub(crate) enum Echo {
    Patch(Value),
    Refusal(&'static str),
}

/// What a reviewer answers, if the pod is a probe.
pub(crate) fn answer(pod: &Object) -> Option<Echo> {
    pod.root.at(&["metadata", "labels", PROBE_LABEL])?;
    Some(match pod.annotation(REFUSE) {
        Some(_) => Echo::Refusal(REFUSED),
        None => Echo::Patch(
            json!({"op": "add", "path": format!("/metadata/labels/{}", SEEN.replace('/', "~1")), "value": "true"}),
        ),
    })
}

pub(super) fn probe_id() -> Id {
    Id::new("", "Pod", "", PROBE_LABEL)
}

#[derive(Clone, PartialEq)]
pub(super) enum Reach {
    Reached,
    /// It was reached, and has failed for too short a time to report.
    Doubtful,
    /// With why the webhooks are not known to be in place.
    Pending(String),
    Failed(String),
}

#[derive(Default)]
struct Record {
    /// Of the entries that were last probed.
    digest: String,
    was_reached: bool,
    /// Since when, and the last cause.
    failure: Option<(i64, String)>,
    /// Something else refuses the pod.
    asks_for_refusal: bool,
}

#[derive(Default)]
pub(super) struct Probe(RefCell<Record>);

impl Probe {
    pub fn is_first(&self) -> bool {
        self.0.borrow().digest.is_empty()
    }

    pub fn forget(&self) {
        self.0.take();
    }

    pub fn has_tried(&self, digest: &str) -> bool {
        self.0.borrow().digest == digest
    }

    pub fn reach(&self, digest: &str, now: i64) -> Reach {
        let record = self.0.borrow();
        match &record.failure {
            Some((since, why)) if now - since >= PATIENCE => Reach::Failed(why.clone()),
            None if record.digest == digest => Reach::Reached,
            Some(_) if record.digest == digest && record.was_reached => Reach::Doubtful,
            _ => Reach::Pending("the API server has yet to reach the webhook".into()),
        }
    }

    /// Gives when the next is due.
    pub async fn send(&self, runtime: &Runtime, digest: &str) -> i64 {
        let mut asks_for_refusal = self.0.borrow().asks_for_refusal;
        let mut outcome = send_pod(runtime, digest, asks_for_refusal).await;
        if !asks_for_refusal && matches!(outcome, Err((true, _))) {
            outcome = send_pod(runtime, digest, true).await;
            asks_for_refusal = outcome.is_ok();
        }
        let (mut record, now) = (self.0.borrow_mut(), runtime.now());
        let since = record.failure.as_ref().map_or(now, |(since, _)| *since);
        *record = Record {
            was_reached: outcome.is_ok() || record.was_reached && record.digest == digest,
            digest: digest.into(),
            // Its words name ports that change with each attempt, and status should not.
            failure: outcome.err().map(|(_, why)| match record.failure.take() {
                Some(reported)
                    if now - since > PATIENCE + PERIOD
                        && same_but_for_digits(&reported.1, &why) =>
                {
                    reported
                }
                _ => (since, why),
            }),
            asks_for_refusal,
        };
        now + (record.failure.as_ref()).map_or(PERIOD, |_| {
            (now - since).clamp(SHORTEST_RETRY, LONGEST_RETRY)
        })
    }
}

fn same_but_for_digits(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|it| it.chars().filter(|it| !it.is_ascii_digit()));
    a.eq(b)
}

fn trial_pod(digest: &str, asks_for_refusal: bool, is_mirror: bool) -> Value {
    let restricted = json!({
        "allowPrivilegeEscalation": false, "runAsNonRoot": true,
        "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
    });
    let marks = [
        (REFUSE, asks_for_refusal),
        ("kubernetes.io/config.mirror", is_mirror),
    ];
    let annotations = Value::from_iter(
        marks
            .iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(key, _)| (*key, "true")),
    );
    json!({
        "metadata": {"generateName": "fitout-probe-", "labels": {PROBE_LABEL: digest}, "annotations": annotations},
        "spec": {
            "automountServiceAccountToken": false,
            "nodeName": is_mirror.then_some("fitout-probe"),
            "containers": [{"name": "probe", "image": "fitout.invalid/probe:never-run", "securityContext": restricted}],
        },
    })
}

/// A failure says whether something else has refused the pod, and gives the cause.
async fn send_pod(
    runtime: &Runtime,
    digest: &str,
    asks_for_refusal: bool,
) -> Result<(), (bool, String)> {
    match create(runtime, &trial_pod(digest, asks_for_refusal, false)).await {
        // The namespace has no `default` account, and only a mirror pod needs none.
        Err((true, why)) if why.contains("error looking up service account") => {
            create(runtime, &trial_pod(digest, asks_for_refusal, true)).await
        }
        outcome => outcome,
    }
}

async fn create(runtime: &Runtime, pod: &Value) -> Result<(), (bool, String)> {
    let id = Id::new("", "Pod", &runtime.setup.system_namespace, "");
    let call = ApiCall::new(Verb::Create, &id, "v1")
        .body(pod)
        .query("dryRun", "All");
    let unsent = |why: &str| format!("a trial pod cannot be sent to the webhook: {why}");
    match runtime
        .call(call.until(runtime.now() + PERIOD, runtime.now()))
        .await
    {
        Ok(Reply::Object(pod)) if pod.metadata.labels.contains_key(SEEN) => Ok(()),
        Ok(Reply::Object(_)) => Err((false, "the API server does not call the webhook".into())),
        Ok(Reply::Refused(it)) if it.message.contains(REFUSED) => Ok(()),
        Ok(Reply::Refused(it)) => match it.message.split_once(&format!("\"{PROBE_ENTRY}\": ")) {
            Some((_, cause)) => {
                let cause = cause.trim_start_matches("failed to call webhook: ");
                Err((
                    false,
                    format!("the API server cannot reach the webhook: {cause}"),
                ))
            }
            None => Err((true, unsent(&it.message))),
        },
        Ok(Reply::Unserved | Reply::WrongScope) => {
            Err((false, unsent("the API server does not serve pods")))
        }
        Err(failure) => Err((false, unsent(&failure.message))),
    }
}
