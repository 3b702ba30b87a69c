//! Answers the API server's question about one pod, from the store. The answer is always yes.

use super::api::{ApiObject, list_at, text_at};
use super::events::shorten;
use super::policy::{
    NAMESPACES, Namespace, POLICIES, StoredPolicy, namespace_id, revision_for, revisions,
};
use super::protocol::{Action, Event};
use super::runtime::{Role, Runtime};
use super::store::{Change, Store, Table, Trimmed};
use super::watch::Watch;
use crate::diagnostic::Severity;
use crate::model::{GROUP, POD_POLICY};
use crate::object::{Id, Object};
use crate::policy::{POLICY, REVISION, Record, Revision, Surroundings, is_skipped, labels_of};
use crate::proxy::{Service, Services};
use crate::yaml::{Node, set_json};
use base64::Engine;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

const MOST_WARNINGS: usize = 5;

#[derive(Default)]
struct Answer {
    patch: Vec<Value>,
    warnings: Vec<String>,
    is_fitted: bool,
    is_faulty: bool,
}

struct StoredService(Rc<Service>);

impl Trimmed for StoredService {
    fn trim(_: &Id, object: &ApiObject, _: &Store) -> Option<Self> {
        Some(Self(Service::read(&Node::from(object.get("spec")?)).into()))
    }
}

pub(super) struct Reviewer {
    runtime: Rc<Runtime>,
    /// The store's, until one of them changes.
    services: RefCell<Option<Rc<Services>>>,
}

impl Reviewer {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        Self {
            runtime,
            services: RefCell::default(),
        }
    }

    fn services(&self, store: &Store) -> Rc<Services> {
        let index = || {
            let mut services = Services::default();
            (store.all::<StoredService>())
                .for_each(|(id, it)| services.add(&id.namespace, &id.name, it.0.clone()));
            Rc::new(services)
        };
        self.services.borrow_mut().get_or_insert_with(index).clone()
    }
}

impl Role for Reviewer {
    fn tables(&self) -> Vec<Table> {
        vec![
            Table::of::<StoredPolicy>(Watch::of(POLICIES).whole()),
            revisions::table(&self.runtime.setup.system_namespace),
            Table::of::<Namespace>(Watch::of(NAMESPACES)),
            Table::of::<StoredService>(Watch::of(("", "v1", "Service")).whole()),
        ]
    }

    fn changed(&self, change: &Change) {
        if change.of::<StoredService>().is_some() {
            self.services.take();
        }
    }

    fn handle(&self, event: Event, body: &str) {
        if let (Event::Review { policy }, Ok(review)) = (event, serde_json::from_str::<Value>(body))
        {
            let (store, request) = (
                self.runtime.store(),
                review.get("request").unwrap_or(&Value::Null),
            );
            self.runtime
                .act(respond(&store, &self.services(&store), &policy, request));
        }
    }
}

fn respond(store: &Store, services: &Services, name: &str, request: &Value) -> Action {
    let policy = store.get::<StoredPolicy>(&Id::new(GROUP, POD_POLICY, "", name));
    let Answer {
        patch,
        warnings,
        is_fitted,
        is_faulty,
    } = answer(store, services, policy.as_deref(), request).unwrap_or_else(|problem| Answer {
        warnings: vec![format!("the pod is not fitted: {problem}")],
        is_faulty: true,
        ..Answer::default()
    });
    let warnings = warnings
        .iter()
        .take(MOST_WARNINGS)
        .map(|text| shorten(&format!("PodPolicy {name}: {text}")));
    let mut response = json!({"uid": request.get("uid"), "allowed": true, "warnings": warnings.collect::<Vec<_>>()});
    if !patch.is_empty() {
        set_json(&mut response, &["patchType"], "JSONPatch".into());
        set_json(
            &mut response,
            &["patch"],
            base64::engine::general_purpose::STANDARD
                .encode(Value::from(patch).to_string())
                .into(),
        );
    }
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    let result = match (is_faulty, is_fitted) {
        (true, _) => "fault",
        (_, true) => "fitted",
        _ => "skipped",
    };
    // A name from the request's path could take any number of values.
    let policy = policy.map(|_| name.to_owned()).unwrap_or_default();
    Action::Respond {
        response: review.to_string(),
        policy,
        result: result.into(),
    }
}

fn answer(
    store: &Store,
    services: &Services,
    policy: Option<&StoredPolicy>,
    request: &Value,
) -> Result<Answer, &'static str> {
    let object = request
        .get("object")
        .filter(|it| it.pointer("/spec/containers").is_some())
        .ok_or("it is no pod")?;
    let (mut pod, namespace) = (
        Object::generated(Node::from(object)),
        text_at(request, "/namespace"),
    );
    pod.root
        .ensure(&["metadata"])
        .ok_or("it has no metadata")?
        .set("namespace", Node::string(namespace));
    // The webhook of a policy that was just deleted may still be registered.
    let Some(StoredPolicy { policy, status, .. }) = policy else {
        return Ok(Answer::default());
    };
    if namespace == store.system_namespace
        || is_skipped(&pod)
        || is_taken(store, services, &pod, &policy.name)
    {
        return Ok(Answer::default());
    }
    let is_in = |namespaces: &[String]| namespaces.iter().any(|name| name == namespace);
    let surroundings = Surroundings {
        services,
        lacks_bundle: is_in(&status.namespaces_without_bundle),
        lacks_variables: is_in(&status.namespaces_without_variables),
    };
    let Some(revision) = revision_for(store, &policy.name, status, &pod, surroundings)? else {
        return Ok(Answer::default());
    };
    Ok(match text_at(request, "/subResource") {
        "ephemeralcontainers" => {
            let known = list_at(request, "/oldObject/spec/ephemeralContainers").len();
            fit_ephemeral(&revision, &pod, known, surroundings)
        }
        _ => fit_new(&revision, &pod, surroundings),
    })
}

/// Whether a policy with an earlier name selects the pod.
fn is_taken(store: &Store, services: &Services, pod: &Object, policy: &str) -> bool {
    let earlier = store
        .all::<StoredPolicy>()
        .take_while(|(id, _)| &*id.name < policy);
    // Until the pod's turn has come there, it stays with the policy that has it.
    let gives_revision = |(id, it): &(&Id, Rc<StoredPolicy>)| {
        let surroundings = Surroundings::with(services);
        !matches!(
            revision_for(store, &id.name, &it.status, pod, surroundings),
            Ok(None)
        )
    };
    earlier
        .filter(gives_revision)
        .filter_map(|(id, it)| revisions::get(store, &id.name, it.status.revision.as_deref()))
        .any(|revision| {
            let other = &revision.policy;
            // The watch may not have shown a new namespace yet, but the other webhook has been called by now.
            let has_namespace = store
                .get::<Namespace>(&namespace_id(pod.namespace()))
                .map_or_else(
                    || pod.annotation(POLICY) == Some(&other.name),
                    |namespace| {
                        other.selects_namespace(
                            pod.namespace(),
                            &namespace.0,
                            &store.system_namespace,
                        )
                    },
                );
            other.is_enforced() && has_namespace && other.spec.pod_selector.matches(&labels_of(pod))
        })
}

/// Gives the fitted pod, and an answer that has no patch yet.
fn fit(revision: &Revision, pod: &Object, surroundings: Surroundings<'_>) -> (Object, Answer) {
    let fitted = revision.fit(pod, surroundings);
    let warnings = fitted
        .diagnostics
        .into_iter()
        .filter(|it| it.severity == Severity::Warning)
        .map(|it| it.message);
    let answer = Answer {
        warnings: warnings.collect(),
        is_fitted: true,
        is_faulty: fitted.record.partial,
        patch: Vec::new(),
    };
    (fitted.pod, answer)
}

fn fit_new(revision: &Revision, pod: &Object, surroundings: Surroundings<'_>) -> Answer {
    let (fitted, answer) = fit(revision, pod, surroundings);
    // Asked again after another webhook, which may have added to the lists. Their order is left alone.
    let same = |key| pod.annotation(key) == fitted.annotation(key);
    if same(POLICY)
        && same(REVISION)
        && Record::of(pod) == Record::of(&fitted)
        && images_of(pod).eq(images_of(&fitted))
    {
        return answer;
    }
    let fields = [
        ["metadata", "annotations"],
        ["spec", "initContainers"],
        ["spec", "containers"],
        ["spec", "volumes"],
        ["spec", "imagePullSecrets"],
    ];
    let changed = fields
        .iter()
        .filter(|keys| pod.root.at(*keys) != fitted.root.at(*keys));
    let operation = |keys: &[&str; 2]| match (format!("/{}", keys.join("/")), fitted.root.at(keys))
    {
        (path, Some(value)) => json!({"op": "add", "path": path, "value": value}),
        (path, None) => json!({"op": "remove", "path": path}),
    };
    Answer {
        patch: changed.map(operation).collect(),
        ..answer
    }
}

fn images_of(pod: &Object) -> impl Iterator<Item = Option<&Node>> {
    let containers = ["initContainers", "containers"]
        .into_iter()
        .flat_map(|list| pod.root.items_at(&["spec", list]));
    containers.map(|container| container.get("image"))
}

/// Only the containers after the `known` ones may change. The pod cannot gain a volume.
fn fit_ephemeral(
    revision: &Revision,
    pod: &Object,
    known: usize,
    surroundings: Surroundings<'_>,
) -> Answer {
    let added = pod
        .root
        .items_at(&["spec", "ephemeralContainers"])
        .get(known..)
        .unwrap_or_default();
    let mut alone = pod.clone();
    alone.root.set(
        "spec",
        Node::map([("containers", Node::list(added.iter().cloned()))]),
    );
    if let Some(annotations) = alone.root.ensure(&["metadata", "annotations"]) {
        annotations.retain_entries(|entry| {
            [
                "fitout.dev/proxy",
                "fitout.dev/trust",
                "fitout.dev/trust-clients",
            ]
            .contains(&entry.key.as_str())
        });
        match Record::of(pod).and_then(|record| record.bundle) {
            None => annotations.set("fitout.dev/trust", Node::string("false")),
            // The bundle of an earlier revision may lack the files for Java and wget.
            Some(name) if revision.bundle.as_ref().is_some_and(|it| it.name() != name) => {
                annotations.set(
                    "fitout.dev/trust-clients",
                    Node::string("openssl,curl,node"),
                )
            }
            Some(_) => {}
        }
    }
    let (fitted, answer) = fit(
        revision,
        &alone,
        Surroundings {
            lacks_bundle: false,
            ..surroundings
        },
    );
    let containers = fitted
        .root
        .items_at(&["spec", "containers"])
        .iter()
        .zip(known..);
    let replace = |(container, index)| json!({"op": "replace", "path": format!("/spec/ephemeralContainers/{index}"), "value": container});
    Answer {
        patch: containers.map(replace).collect(),
        ..answer
    }
}
