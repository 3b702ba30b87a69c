//! Answers the API server's question about one pod. The answer is always yes.
//!
//! It comes from the store. Only where that does not show that the pod could start is the API server asked.

mod answer;
mod freshness;
mod patch;
mod provision;

use super::api::{ApiObject, text_at};
use super::policy::{
    NAMESPACES, Namespace, POLICIES, StoredPolicy, accounts, bundles, probe, revisions,
};
use super::protocol::{Action, Event};
use super::queue::Requeue;
use super::runtime::{Role, Runtime};
use super::store::{Change, Store, Table, Trimmed};
use super::watch::Watch;
use crate::model::{GROUP, POD_POLICY};
use crate::object::Id;
use crate::policy::Surroundings;
use crate::proxy::{Service, Services};
use crate::yaml::Node;
use answer::{Answer, Question};
use freshness::Freshness;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use provision::Provision;
use serde_json::Value;
use std::cell::RefCell;
use std::rc::Rc;

/// In milliseconds, for all the calls of one review. The API server waits five seconds for it.
const TIME_FOR_CALLS: i64 = 3000;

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
    freshness: Freshness,
    provision: Provision,
}

impl Reviewer {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        Self {
            runtime,
            services: RefCell::default(),
            freshness: Freshness::default(),
            provision: Provision::default(),
        }
    }

    fn services(&self) -> Rc<Services> {
        let index = || {
            let mut services = Services::default();
            (self.runtime.store().all::<StoredService>())
                .for_each(|(id, it)| services.add(&id.namespace, &id.name, it.0.clone()));
            Rc::new(services)
        };
        self.services.borrow_mut().get_or_insert_with(index).clone()
    }

    async fn answer(&self, policy: &str, request: &Value) -> Result<Answer, &'static str> {
        let (runtime, services) = (&self.runtime, self.services());
        let (is_fresh, deadline) = (
            self.freshness.note_review(runtime),
            runtime.now() + TIME_FOR_CALLS,
        );
        let question = Question::read(request)?;
        if text_at(request, "/namespace") == runtime.setup.system_namespace {
            return Ok(Answer::of_probe(probe::answer(&question.pod)));
        }
        let policies = question.policies(&runtime.store(), policy);
        let allowed = match policies.is_empty() {
            true => None,
            false => accounts::limit_of(runtime, &question.pod, deadline).await,
        };
        let mut surroundings = Surroundings {
            allowed_secrets: allowed.as_deref(),
            ..question.surroundings(&policies, &services)
        };
        let stand_in = || {
            question
                .policy_with_bundle(&runtime.store(), &policies)
                .filter(|_| is_fresh)
        };
        if surroundings.lacks_bundle {
            surroundings.only_bundle = stand_in();
            surroundings.lacks_bundle = surroundings.only_bundle.is_none();
        }
        loop {
            let (answer, fitted) = question.answer(&runtime.store(), &policies, surroundings)?;
            if request.get("dryRun") == Some(&Value::Bool(true)) {
                return Ok(answer);
            }
            let namespace = question.pod.namespace();
            let lacking = (self
                .provision
                .provide(runtime, namespace, &fitted, is_fresh, deadline))
            .await;
            match lacking {
                None => return Ok(answer),
                Some(it) if it.is_bundle() && !surroundings.lacks_bundle => {
                    surroundings.only_bundle =
                        stand_in().filter(|_| surroundings.only_bundle.is_none());
                    surroundings.lacks_bundle = surroundings.only_bundle.is_none();
                }
                Some(_) if !surroundings.lacks_variables => surroundings.lacks_variables = true,
                Some(_) => return Err("its namespace lacks what it would need"),
            }
        }
    }
}

impl Role for Reviewer {
    fn tables(&self) -> Vec<Table> {
        let mut tables = vec![
            Table::of::<StoredPolicy>(Watch::of(POLICIES).whole()),
            revisions::table(&self.runtime.setup.system_namespace),
            Table::of::<Namespace>(Watch::of(NAMESPACES)),
            Table::of::<StoredService>(Watch::of(("", "v1", "Service")).whole()),
            bundles::table(),
        ];
        tables.extend(accounts::table(&self.runtime.store()));
        tables
    }

    fn changed(&self, change: &Change) {
        if change.of::<StoredService>().is_some() {
            self.services.take();
        } else if change.of::<revisions::StoredRevision>().is_some() {
            self.runtime.review_watches();
        } else if let Some([None, _]) = change.of::<StoredPolicy>() {
            self.runtime.enqueue(&Id::new(GROUP, POD_POLICY, "", ""));
        }
    }

    fn reconcile(self: Rc<Self>, id: Id) -> LocalBoxFuture<'static, Requeue> {
        async move { self.freshness.check(&self.runtime, &id).await }.boxed_local()
    }

    fn handle(self: Rc<Self>, event: Event, body: String) -> LocalBoxFuture<'static, ()> {
        let review = async move {
            let Event::Review { review, policy } = event else {
                return;
            };
            let body = serde_json::from_str::<Value>(&body).unwrap_or_default();
            let request = body.get("request").unwrap_or(&Value::Null);
            let answer = self
                .answer(&policy, request)
                .await
                .unwrap_or_else(|problem| Answer::of_fault(&policy, problem));
            // A name from the request's path could take any number of values.
            let is_known = self
                .runtime
                .store()
                .get::<StoredPolicy>(&Id::new(GROUP, POD_POLICY, "", &policy));
            self.runtime.act(Action::Respond {
                review,
                response: (!body.is_null()).then(|| answer.to_review(request)),
                policy: is_known.map(|_| policy).unwrap_or_default(),
                result: answer.result.into(),
            });
        };
        review.boxed_local()
    }
}
