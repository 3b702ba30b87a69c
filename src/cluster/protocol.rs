//! The events that a host reports, and the actions that it is asked to carry out.
//!
//! What the API server has sent travels beside its event, as the `body`. It stays text, so that no number is rounded.

use crate::object::Id;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Gives each type these derives, and its TypeScript.
macro_rules! protocol_types {
    ($derives:tt $($item:item)+) => {$(
        #[derive $derives]
        #[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
        #[serde(rename_all = "camelCase")]
        $item
    )+};
}

// From the host.
protocol_types! { (Clone, Debug, PartialEq, Deserialize)
    pub struct Setup {
        pub role: RoleName,
        pub system_namespace: String,
        /// The one namespace whose Operands are reconciled, if not all.
        #[serde(default)]
        pub watch_namespace: Option<String>,
        /// How long a pass is good for when no watch reports a change, in milliseconds.
        pub resync: u32,
        /// What has ended earlier instances, the latest last.
        pub traps: Vec<Trap>,
    }

    /// `fitout-admission` runs a reviewer in every replica, and a leader in the one with the Lease.
    pub enum RoleName {
        Controller,
        Leader,
        Reviewer,
    }

    /// An instance ran out of memory, stack or time.
    pub struct Trap {
        /// Of the `guard` that it was in, if any.
        pub fingerprint: Option<String>,
        pub error: String,
        /// In milliseconds since 1970.
        pub at: i64,
    }

    pub enum Event {
        /// The first event, and the answer to `wake`.
        Woken,
        /// The body is one page of a list.
        Listed { watch: u32, first: bool, last: bool },
        /// The body is one line of a watch.
        Watched { watch: u32 },
        WatchChanged { watch: u32, state: WatchState },
        /// The body is the response's, or says why there is none.
        Answered { call: u32, answer: Answer },
        /// Where the API server reaches the webhook, in the form of a `clientConfig`, as the body.
        Addressed,
        /// The body is an AdmissionReview. This step or a later one gives `respond`, with the same number.
        Review { review: u32, policy: String },
        /// The step gives `gauges`.
        Scraped,
        /// Start no more passes.
        Stopping,
    }

    #[derive(Copy)]
    pub enum WatchState {
        Starting,
        /// Its first list has failed, and is being tried again.
        Failing,
        Live,
        Unserved,
        Forbidden,
    }

    #[derive(Copy)]
    pub enum Answer {
        Status(u16),
        /// The server does not know the kind, so nothing was sent.
        Unserved,
        /// The kind is cluster-scoped and the target has a namespace, or the reverse, so nothing was sent.
        WrongScope,
        Unreachable,
    }
}

// To the host.
protocol_types! { (Clone, Debug, PartialEq, Serialize)
    #[serde(tag = "do")]
    pub enum Action {
        /// Keep exactly these watches open.
        Watch { watches: Vec<WatchSpec> },
        Call { call: u32, request: ApiCall },
        /// Answer this call at once, with any status. That step reads users' input. If that is new, give it a time limit.
        Guard { call: u32, fingerprint: String, new: bool },
        /// Answer this call with so many bytes from a secure source, in base64.
        Random { call: u32, bytes: u32 },
        /// Replace the one timer. `after` is in milliseconds.
        Wake { after: u32 },
        Log {
            level: LogLevel,
            message: String,
            #[cfg_attr(feature = "wasm", tsify(type = "Record<string, unknown>"))]
            fields: Value,
        },
        /// Count a pass over an Operand.
        Passed { result: String, seconds: f64 },
        /// `response` is absent if the review cannot be read, and `policy` is empty if there is no such policy. `result` is
        /// `fitted`, `skipped`, `fault` or `probe`.
        Respond { review: u32, response: Option<String>, policy: String, result: String },
        Gauges { samples: Vec<Sample> },
        Report { condition: ProgramCondition },
    }

    #[derive(Default)]
    pub struct ProgramCondition {
        /// The first lists have ended.
        pub has_listed: bool,
        /// They have, and the watches that nothing works without are live.
        pub is_ready: bool,
        /// Why the leader cannot finish a pass.
        pub obstacle: Option<String>,
        /// The `caBundle` that the API server is known to trust the webhook by.
        pub registered: Option<String>,
        /// The API server calls this reviewer, which has not heard from it for some time.
        pub is_cut_off: bool,
        /// After `stopping`, the last pass has ended.
        pub has_stopped: bool,
    }

    pub struct WatchSpec {
        /// Events name the watch by this.
        pub index: u32,
        /// Says what is watched, in logs and metrics.
        pub name: String,
        pub group: String,
        /// Empty when any served version will do.
        pub version: String,
        pub kind: String,
        /// Each of these three is empty if it selects everything.
        pub namespace: String,
        pub field_selector: String,
        pub label_selector: String,
        pub metadata_only: bool,
    }

    pub struct ApiCall {
        pub verb: Verb,
        pub target: ObjectRef,
        /// The user to impersonate. Without one, the program asks as itself.
        pub user: Option<String>,
        /// The answer needs to hold no more than the object's metadata.
        pub metadata_only: bool,
        /// JSON.
        pub body: Option<String>,
        pub query: Vec<(String, String)>,
        /// In milliseconds, in place of the host's own.
        pub time_limit: Option<u32>,
    }

    #[derive(Copy)]
    pub enum Verb {
        Get,
        List,
        Create,
        /// A forced server-side apply.
        Apply,
        /// A forced server-side apply that the server checks and does not store.
        DryRun,
        Delete,
        /// A JSON patch.
        Patch,
        /// A JSON patch of the `status` subresource.
        PatchStatus,
        MergePatch,
        /// Read the discovery document whose path is the target's name. `unserved` only if the server proves it absent.
        Discover,
    }

    /// An [`Id`], spelt out for a host.
    pub struct ObjectRef {
        /// `group/Kind/namespace/name`.
        pub id: String,
        pub group: String,
        /// Empty when any served version will do.
        pub version: String,
        pub kind: String,
        /// Empty for a cluster-scoped object.
        pub namespace: String,
        pub name: String,
    }

    #[derive(Copy)]
    pub enum LogLevel {
        Debug,
        Info,
        Warn,
    }

    /// One value of a gauge. The host knows the gauge's labels by name, in this order.
    pub struct Sample {
        pub gauge: String,
        pub labels: Vec<String>,
        pub value: f64,
    }
}

impl WatchState {
    pub(crate) fn is_unlisted(self) -> bool {
        matches!(self, Self::Starting | Self::Failing)
    }
}

impl ObjectRef {
    pub(crate) fn new(id: &Id, api_version: &str) -> Self {
        let [group, kind, namespace, name] =
            [&id.group, &id.kind, &id.namespace, &id.name].map(ToString::to_string);
        let version = api_version
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned();
        Self {
            id: id.to_string(),
            group,
            version,
            kind,
            namespace,
            name,
        }
    }
}

impl Sample {
    pub(crate) fn new(gauge: &str, labels: &[&str], value: f64) -> Self {
        Self {
            gauge: gauge.into(),
            labels: labels.iter().map(ToString::to_string).collect(),
            value,
        }
    }
}
