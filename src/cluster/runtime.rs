//! What a reconciler works with: the store, the queue, the time, and calls that the host makes for it.
//!
//! A pass is an `async` function. Each `await` hands an action to the host, and goes on in the step that answers it.

use super::api::{Failure, Reply};
use super::protocol::{
    Action, Answer, ApiCall, Event, LogLevel, ProgramCondition, Sample, Setup, Verb,
};
use super::queue::{Lane, Queue, Requeue};
use super::store::{Change, Store, Table};
use super::watch::Watch;
use crate::object::Id;
use futures_channel::oneshot;
use futures_util::future::LocalBoxFuture;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

const CALLS_AT_ONCE: usize = 8;
/// In milliseconds, and twice as long after each repeat. Not for ever, as a busy machine may have been the cause.
const TRAP_REMEMBERED: i64 = 10 * 60_000;

/// All that tells one program from another.
pub(super) trait Role {
    /// What to watch. It is asked again when a watch changes state, and after [`Runtime::review_watches`].
    fn tables(&self) -> Vec<Table>;

    /// Queues those that the change concerns.
    fn changed(&self, _change: &Change) {}

    fn watch_changed(&self, _watch: &Watch) {}

    /// Whether the object's pass may run before the first lists have ended, as it decides what else is watched.
    fn comes_first(&self, _id: &Id) -> bool {
        false
    }

    fn reconcile(self: Rc<Self>, _id: Id) -> LocalBoxFuture<'static, Requeue> {
        Box::pin(async { Requeue::default() })
    }

    /// Takes an event that only this role knows.
    fn handle(self: Rc<Self>, _event: Event, _body: String) -> LocalBoxFuture<'static, ()> {
        Box::pin(async {})
    }

    fn gauges(&self) -> Vec<Sample> {
        Vec::new()
    }
}

/// The same work has ended an earlier instance, and is not tried again.
pub(super) struct Trapped;

pub(super) struct Runtime {
    pub setup: Setup,
    pub condition: RefCell<ProgramCondition>,
    /// The first lists have ended.
    pub is_synced: Cell<bool>,
    pub is_stopping: Cell<bool>,
    pub must_review_watches: Cell<bool>,
    pub actions: RefCell<Vec<Action>>,
    pub store: RefCell<Store>,
    queue: RefCell<Queue>,
    unanswered: RefCell<BTreeMap<u32, oneshot::Sender<(Answer, String)>>>,
    last_call: Cell<u32>,
}

impl Runtime {
    pub fn new(setup: Setup) -> Self {
        let mut store = Store::default();
        store.system_namespace.clone_from(&setup.system_namespace);
        let (condition, is_synced, is_stopping, actions, queue, unanswered, last_call) =
            Default::default();
        let (store, must_review_watches) = (store.into(), true.into());
        Self {
            setup,
            condition,
            is_synced,
            is_stopping,
            must_review_watches,
            actions,
            store,
            queue,
            unanswered,
            last_call,
        }
    }

    /// It must not be held across an `await`.
    pub fn store(&self) -> Ref<'_, Store> {
        self.store.borrow()
    }

    pub fn queue(&self) -> RefMut<'_, Queue> {
        self.queue.borrow_mut()
    }

    pub fn enqueue(&self, id: &Id) {
        self.queue().add(id, Lane::Urgent);
    }

    /// In milliseconds since 1970.
    pub fn now(&self) -> i64 {
        self.store().now
    }

    pub fn review_watches(&self) {
        self.must_review_watches.set(true);
    }

    pub fn act(&self, action: Action) {
        self.actions.borrow_mut().push(action);
    }

    pub fn log(&self, level: LogLevel, message: &str, mut fields: Value) {
        fields
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.act(Action::Log {
            level,
            message: message.into(),
            fields,
        });
    }

    /// An object in the answer goes into the store.
    pub async fn call(&self, request: ApiCall) -> Result<Reply, Failure> {
        let is_stored = !matches!(
            request.verb,
            Verb::List | Verb::DryRun | Verb::Delete | Verb::Discover
        ) && request.query.iter().all(|(key, _)| key != "dryRun");
        let (target, is_whole) = (&request.target, !request.metadata_only);
        let id = Id::new(&target.group, &target.kind, &target.namespace, &target.name);
        let (answer, body) = self.ask(|call| Action::Call { call, request }).await;
        let reply = Reply::read(answer, body, is_whole)?;
        if let Reply::Object(object) = &reply
            && is_stored
        {
            self.store.borrow_mut().answered(&id, object);
        }
        Ok(reply)
    }

    /// Letters and digits, each as likely as any other.
    pub async fn random_text(&self, length: usize) -> Result<String, Failure> {
        let bytes = 3 * length as u32;
        let (answer, base64) = self.ask(|call| Action::Random { call, bytes }).await;
        let usable = base64.chars().filter(char::is_ascii_alphanumeric);
        let text: String = usable.take(length).collect();
        if answer != Answer::Status(200) || text.len() < length {
            return Err("the host has no random bytes to give".to_owned().into());
        }
        Ok(text)
    }

    /// Must come before work on users' input, which may take any memory or time. `fingerprint` stands for that input.
    pub async fn guard(&self, fingerprint: String) -> Result<(), Trapped> {
        self.guard_if_new(fingerprint, true).await
    }

    /// A time limit costs the host a thread, so work that has ended in time before goes without.
    pub async fn guard_if_new(&self, fingerprint: String, new: bool) -> Result<(), Trapped> {
        let traps = self
            .setup
            .traps
            .iter()
            .filter(|trap| trap.fingerprint.as_ref() == Some(&fingerprint));
        if let Some((repeats, trap)) = traps.enumerate().last()
            && self.now() - trap.at < TRAP_REMEMBERED << repeats.min(7)
        {
            let fields = json!({"input": fingerprint, "error": "the same input has stopped the core before"});
            self.log(LogLevel::Warn, "a plan went past a limit", fields);
            return Err(Trapped);
        }
        self.ask(|call| Action::Guard {
            call,
            fingerprint,
            new,
        })
        .await;
        Ok(())
    }

    /// Waits for news of the object, or until then. Returns false at once if its pass should end instead.
    pub async fn sleep(&self, id: &Id, until: i64) -> bool {
        if until <= self.now() || self.is_stopping.get() || self.queue().is_queued(id) {
            return false;
        }
        let Some(woken) = self.queue().sleep(id, until) else {
            return false;
        };
        _ = woken.await;
        true
    }

    async fn ask(&self, action: impl FnOnce(u32) -> Action) -> (Answer, String) {
        let (call, (sender, receiver)) = (self.last_call.get().wrapping_add(1), oneshot::channel());
        self.last_call.set(call);
        self.unanswered.borrow_mut().insert(call, sender);
        self.act(action(call));
        receiver
            .await
            .unwrap_or((Answer::Unreachable, String::new()))
    }

    pub fn answer(&self, call: u32, answer: Answer, body: String) {
        if let Some(sender) = self.unanswered.borrow_mut().remove(&call) {
            _ = sender.send((answer, body));
        }
    }
}

/// Does `work` for each item, a few at a time. After a failure it starts no more, and waits for those that have
/// started, so that no call overlaps the next pass.
pub(super) async fn each<T>(
    items: impl IntoIterator<Item = T>,
    work: impl AsyncFn(T) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let failure = RefCell::new(None);
    let attempt = async |item| {
        if failure.borrow().is_none()
            && let Err(cause) = work(item).await
        {
            failure.replace(Some(cause));
        }
    };
    stream::iter(items)
        .for_each_concurrent(CALLS_AT_ONCE, attempt)
        .await;
    failure.take().map_or(Ok(()), Err)
}
