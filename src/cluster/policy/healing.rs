//! Mends the pods that cannot start, because they have missed the webhook or mount a bundle that is not there.

use super::bundles;
use super::copies::Copies;
use super::pods::read_one;
use super::stable::{revisions_for, selecting};
use super::stored::tree_of;
use super::writes::{Outbox, Write};
use crate::cluster::api::{Failure, list_at, text_at};
use crate::cluster::events::{InvolvedObject, ObjectEvent};
use crate::cluster::pod_health::containers;
use crate::cluster::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::fit::AllowedSecrets;
use crate::object::{Id, Object, TEMPLATE_CONTAINER_LISTS};
use crate::policy::{FittedPod, Pod, PodFault, Population, Record, Revision, Surroundings};
use crate::proxy::Services;
use crate::yaml::Node;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// For one pass.
const MOST_READ: usize = 20;
/// In milliseconds. The pause between two looks at a pod doubles up to this.
const LONGEST_PAUSE: i64 = 5 * 60_000;
/// Before this, a node may yet pull the corrected image, and a watch may yet report the bundle.
const PATIENCE: i64 = 15_000;

#[derive(Default)]
pub(super) struct Healing {
    /// When each ailing pod is next looked at, and what its policies are to say of it.
    patients: RefCell<BTreeMap<Id, Patient>>,
}

struct Patient {
    /// The pod's, which tells it from another of its name.
    seen_at: i64,
    since: i64,
    next_at: i64,
    report: Option<(Vec<String>, Diagnostic)>,
}

/// One pod, as it is now, with what a new pod would get.
struct Case<'a> {
    id: &'a Id,
    pod: &'a Pod,
    live: Value,
    object: Object,
    revisions: Vec<Rc<Revision>>,
    is_overdue: bool,
}

impl Healing {
    /// `revisions` are those that the pods have been compared with. Gives when to look again.
    pub async fn heal(
        &self,
        runtime: &Runtime,
        population: &Population,
        revisions: &[Rc<Revision>],
        copies: &Copies,
        outbox: &Outbox,
    ) -> Result<Option<i64>, Failure> {
        let ailing = population
            .pods
            .iter()
            .filter(|(id, pod)| is_ailing(runtime, id, pod, revisions, copies));
        let (mut before, mut read) = (self.patients.take(), 0);
        for (id, pod) in Vec::from_iter(ailing) {
            let mut patient = before
                .remove(id)
                .filter(|it| it.seen_at == pod.seen_at)
                .unwrap_or(Patient {
                    seen_at: pod.seen_at,
                    since: runtime.now(),
                    next_at: runtime.now(),
                    report: None,
                });
            if patient.next_at <= runtime.now() && read < MOST_READ {
                read += 1;
                let age = runtime.now() - patient.since;
                let live = read_one(runtime, id, "v1").await?;
                let case = live.and_then(|live| Case::new(runtime, id, pod, live, age >= PATIENCE));
                patient.report = case
                    .and_then(|it| it.treat(copies.lacks_login(&id.namespace), runtime, outbox));
                patient.next_at = runtime.now() + age.clamp(1000, LONGEST_PAUSE);
            }
            self.patients.borrow_mut().insert(id.clone(), patient);
        }
        Ok(self.patients.borrow().values().map(|it| it.next_at).min())
    }

    pub fn findings(&self, policy: &str) -> Vec<Diagnostic> {
        let patients = self.patients.borrow();
        let reports = patients.values().filter_map(|it| it.report.as_ref());
        let own = reports.filter(|(policies, _)| policies.iter().any(|it| it == policy));
        own.map(|(_, it)| it.clone()).collect()
    }
}

fn is_ailing(
    runtime: &Runtime,
    id: &Id,
    pod: &Pod,
    revisions: &[Rc<Revision>],
    copies: &Copies,
) -> bool {
    let Some(shape) = pod.shape.as_ref().filter(|_| !pod.is_terminating) else {
        return false;
    };
    let may_have_missed = |revision: &Rc<Revision>| {
        let state = shape
            .has_state(revision)
            .then(|| shape.state(revision))
            .flatten();
        revision.policy.is_enforced() && state.is_some_and(|it| it.is_unfitted)
    };
    match pod.health.fault {
        Some(PodFault::CannotPull) => {
            revisions.iter().any(may_have_missed)
                || pod.has_new_images && copies.lacks_login(&id.namespace)
        }
        Some(PodFault::NotStarted) => missing_companion(runtime, id, pod).is_some(),
        _ => false,
    }
}

fn missing_companion<'a>(runtime: &Runtime, id: &Id, pod: &'a Pod) -> Option<&'a String> {
    (pod.companions.iter()).find(|name| !bundles::has_copy(&runtime.store(), &id.namespace, name))
}

impl<'a> Case<'a> {
    fn new(
        runtime: &Runtime,
        id: &'a Id,
        pod: &'a Pod,
        live: Value,
        is_overdue: bool,
    ) -> Option<Self> {
        let (store, object, owner) = (
            runtime.store(),
            tree_of(id, &live),
            pod.workload.to_string(),
        );
        let policies = selecting(&store, &object, "");
        let mut owners = policies
            .iter()
            .flat_map(|it| &it.status.owners_keeping_images);
        let is_futile = pod.health.fault == Some(PodFault::CannotPull)
            && owners.any(|it| it.id == owner && it.undoes_healing);
        let revisions = revisions_for(
            &store,
            &policies,
            &object,
            Surroundings::with(&Services::default()),
        )
        .ok()?;
        (!is_futile).then_some(Self {
            id,
            pod,
            live,
            object,
            revisions,
            is_overdue,
        })
    }

    /// Gives what is left for a person to do, with the policies that are to say so.
    fn treat(
        &self,
        lacks_login: bool,
        runtime: &Runtime,
        outbox: &Outbox,
    ) -> Option<(Vec<String>, Diagnostic)> {
        let (services, first) = (Services::default(), self.revisions.first()?);
        let mut circumstances = self.pod.shape.as_ref()?.circumstances();
        // A pod that cannot pull has nothing to lose, even if its owner may replace it.
        circumstances.keeps_images = false;
        let surroundings = circumstances.surroundings(&services);
        let (_, fitted) = first.fit(&self.object, &self.revisions, surroundings);
        let report = match missing_companion(runtime, self.id, self.pod) {
            Some(name) if self.pod.health.fault == Some(PodFault::NotStarted) => {
                self.supply(name, &fitted, runtime, outbox)
            }
            // The mirror will not let it in, and its own registry may.
            _ if lacks_login => {
                let nothing =
                    AllowedSecrets::of_existing_pod(&Object::generated(Node::default()), None);
                let surroundings = Surroundings {
                    allowed_secrets: Some(&nothing),
                    ..surroundings
                };
                self.set_images(&self.waiting(), surroundings, runtime, outbox)
            }
            _ => self.correct_images(&fitted, surroundings, runtime, outbox),
        };
        Some((fitted.policies, report?))
    }

    /// Another image would restart any other container.
    fn waiting(&self) -> Vec<&str> {
        let waiting = containers(&self.live).filter(|it| it.pointer("/state/waiting").is_some());
        waiting.map(|it| text_at(it, "/name")).collect()
    }

    fn correct_images(
        &self,
        fitted: &FittedPod,
        surroundings: Surroundings<'_>,
        runtime: &Runtime,
        outbox: &Outbox,
    ) -> Option<Diagnostic> {
        let record = Record::of(&self.object).unwrap_or_default();
        let missed = fitted.missed(&self.object, &record);
        let missed = Vec::from_iter(missed.filter(|it| self.waiting().contains(it)));
        if missed.is_empty() {
            let own = list_at(&self.live, "/spec/imagePullSecrets");
            let lacking = (fitted.record.pull_secrets.iter())
                .find(|name| own.iter().all(|it| it["name"] != **name))?;
            let why = format!("cannot pull, and lacks the pull secret `{lacking}`");
            return (fitted.needs_pull_secrets)
                .then(|| self.replace(Code::PullSecretNotAdded, &why, true, runtime, outbox))?;
        }
        self.set_images(&missed, surroundings, runtime, outbox)
    }

    fn set_images(
        &self,
        containers: &[&str],
        surroundings: Surroundings<'_>,
        runtime: &Runtime,
        outbox: &Outbox,
    ) -> Option<Diagnostic> {
        let (healed, fitted) = (self.revisions.first()?).fit_images(
            &self.object,
            containers,
            &self.revisions,
            surroundings,
        );
        let mut patch = vec![
            json!({"op": "add", "path": "/metadata/annotations", "value": healed.root.at(&["metadata", "annotations"])}),
        ];
        let mut changes = Vec::new();
        for list in TEMPLATE_CONTAINER_LISTS {
            let [before, after] = [&self.object, &healed].map(|it| {
                it.root
                    .items_at(&["spec", list])
                    .iter()
                    .map(|it| it.str_at(&["image"]))
            });
            for (position, (from, to)) in before
                .zip(after)
                .enumerate()
                .filter(|(_, (from, to))| from != to)
            {
                patch.push(json!({"op": "replace", "path": format!("/spec/{list}/{position}/image"), "value": to}));
                changes.push(format!("{} -> {}", from?, to?));
            }
        }
        changes.first()?;
        let message = format!(
            "PodPolicy {} corrects it, as it cannot pull: {}",
            fitted.policies.join(", "),
            changes.join(", ")
        );
        let write = Write::heal(
            self.id,
            text_at(&self.live, "/metadata/resourceVersion"),
            patch,
        );
        outbox.send(
            write.recording(self.involved(), ObjectEvent::new(false, "Healed", &message)),
            runtime.now(),
        );
        let message = format!(
            "{} cannot pull, and cannot be corrected: {}",
            self.id.label(),
            outbox.refusal(self.id)?
        );
        Some(
            Diagnostic::warning(Code::PodFailing, message)
                .help("delete the pod, so that a fitted one takes its place"),
        )
    }

    /// The pod may have been admitted just as its bundle was removed.
    fn supply(
        &self,
        name: &str,
        fitted: &FittedPod,
        runtime: &Runtime,
        outbox: &Outbox,
    ) -> Option<Diagnostic> {
        let copy = Id::config_map(&self.id.namespace, name);
        let companion = fitted.companions.iter().find(|it| it.shared_name == name);
        if let Some(companion) = companion.filter(|_| outbox.refusal(&copy).is_none()) {
            outbox.send(
                Write::create(&copy, bundles::config_map_of(companion)),
                runtime.now(),
            );
            return None;
        }
        let why = format!("needs the ConfigMap `{name}`, which its namespace lacks");
        let may_replace = self.revisions.iter().any(|it| it.policy.spec.restart);
        self.replace(Code::CaNotMounted, &why, may_replace, runtime, outbox)
    }

    /// Only a pending pod in which nothing runs is deleted, and only if that is sure to bring another.
    fn replace(
        &self,
        code: Code,
        why: &str,
        may_replace: bool,
        runtime: &Runtime,
        outbox: &Outbox,
    ) -> Option<Diagnostic> {
        self.is_overdue.then_some(())?;
        let runs = containers(&self.live).any(|it| it.pointer("/state/running").is_some());
        let is_replaced =
            self.pod.workload.group == "apps" && text_at(&self.live, "/status/phase") == "Pending";
        if may_replace && is_replaced && !runs && outbox.refusal(self.id).is_none() {
            let message = format!("Fitout deletes it, as it {why}");
            let write =
                Write::delete_version(self.id, text_at(&self.live, "/metadata/resourceVersion"));
            outbox.send(
                write.recording(self.involved(), ObjectEvent::new(false, "Healed", &message)),
                runtime.now(),
            );
            return None;
        }
        let message = format!("{} {why}", self.id.label());
        Some(
            Diagnostic::warning(code, message)
                .help("delete the pod, and create it again if nothing else does"),
        )
    }

    fn involved(&self) -> InvolvedObject {
        InvolvedObject {
            id: self.id.clone(),
            api_version: "v1".into(),
            uid: text_at(&self.live, "/metadata/uid").into(),
        }
    }
}
