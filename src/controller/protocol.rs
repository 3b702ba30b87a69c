//! The events that a host reports, and the actions that it is asked to carry out.
//!
//! Events are tagged externally, as serde then parses them without a copy. Actions have their tag in `do`.

use super::api::{ApiAnswer, ApiCall, ObjectRef};
use super::inputs::LoadMethod;
use super::outcome::{EventTarget, OperandEvent, OperandMetrics, OperandState, PassOutcome, ResourceOutcome};
use super::watch::{ReconciledKind, WatchList};
use crate::rollout::{RolloutDemand, RolloutTurn};
use serde::{Deserialize, Serialize};

/// Unique for one scheduler.
#[cfg_attr(feature = "wasm", tsify::declare)]
pub type PassId = u32;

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
protocol_types! { (Debug, Deserialize)
    pub enum Event {
        Scheduler(SchedulerEvent),
        Pass { id: PassId, event: PassEvent },
        /// Every Blueprint, as JSON. This answers `loadBlueprints`, and with none it gives the first watches.
        Blueprints(Vec<String>),
    }

    /// An `operand` is `NAMESPACE/NAME`, and an `id` is `group/Kind/namespace/name`.
    pub enum SchedulerEvent {
        /// Every watch has ended its first list.
        Synced,
        OperandChanged(WatchedOperand),
        OperandDeleted { operand: String },
        /// `version` is the resourceVersion, and is empty for an object that has been deleted.
        InputChanged { id: String, version: String },
        /// `owner` is the object's annotation `fitout.dev/owner`. A deletion has none.
        OwnedChanged { id: String, version: String, owner: Option<String> },
        /// An Inventory or a dependent. `operand` is its annotation `fitout.dev/owner`. A deletion has none.
        InventoryChanged { id: String, operand: Option<String> },
        /// A watch has begun, been refused, or lost its kind. `selector` is its field selector.
        WatchStateChanged { kind: String, selector: Option<String> },
        /// The `clusterScoped` of the latest watch list.
        ClusterScoped(Vec<String>),
        /// The `reconciled` of the latest watch list.
        Reconciled(Vec<ReconciledKind>),
        /// A resource of a reconciled kind. `version` changes with its UID and generation, and a deletion has none.
        ResourceChanged { id: String, version: Option<String> },
        TimerFired { operand: String },
        /// A worker has taken the Operand from the queue. Exactly one `done` follows, now or later.
        Dequeued { operand: String },
        Message { pass: PassId, message: PassMessage },
        /// The pass's instance has trapped. `culprit` says that it did so in a step of this pass.
        PassTrapped { pass: PassId, culprit: bool, error: String },
        MetricsWanted,
        CacheSweepDue,
    }

    /// What the watch shows of an Operand.
    pub struct WatchedOperand {
        pub id: OperandId,
        pub generation: i64,
        /// Its `status.observedGeneration`.
        pub observed_generation: Option<i64>,
        pub deleting: bool,
        /// Its `status.rollout.holdsPlace`.
        pub holds_slot: bool,
    }

    pub enum PassEvent {
        Start(PassStart),
        /// One for each request of `load`.
        Loaded(Vec<LoadResult>),
        Answered { index: usize, answer: ApiAnswer },
        Decided(SchedulerDecision),
        /// The host could not do what the pass asked, as when the server is out of reach.
        Failed { error: String },
    }

    /// An input with no object, no forbidden id and no error is absent.
    pub struct LoadResult {
        /// The id of the request's target.
        pub id: String,
        pub objects: Vec<LoadedObject>,
        /// The ids that the controller's account may not read.
        pub forbidden: Vec<String>,
        pub error: Option<LoadError>,
    }

    pub struct LoadedObject {
        pub id: String,
        pub version: String,
        /// JSON.
        pub text: String,
    }

    pub struct LoadError {
        pub message: String,
        /// The API server answered with an error, so it can probably still store a status that says so.
        pub answered: bool,
    }
}

// To the host.
protocol_types! { (Debug, Serialize)
    #[serde(tag = "do")]
    pub enum Action {
        /// Keep exactly these watches open, and report `clusterScoped` and `reconciled` to the scheduler.
        Watch { list: WatchList },
        /// Read every Blueprint, and answer with `blueprints`.
        LoadBlueprints,
        /// Add the Operand to the work queue.
        Enqueue { operand: String, lane: Lane },
        /// Replace the Operand's timer. The host shortens `after` by a random part. Both are in milliseconds.
        SetTimer { operand: String, after: u32, latest: Option<u32> },
        ClearTimer { operand: String },
        /// Give the pass this event.
        StartPass { pass: PassId, start: PassStart },
        ResumePass { pass: PassId, decision: SchedulerDecision },
        /// Give the scheduler this message.
        TellScheduler { pass: PassId, message: PassMessage },
        /// Answer with one `loaded`.
        Load { pass: PassId, requests: Vec<LoadRequest> },
        /// Make the calls, in any order, and answer each with `answered`.
        Call { pass: PassId, calls: Vec<ApiCall> },
        /// The pass takes no more events.
        EndPass { pass: PassId },
        /// The worker that took the Operand is free. There is no report if the Operand needed no pass.
        Done { operand: String, report: Option<PassReport> },
        RecordEvents { target: EventTarget, events: Vec<OperandEvent> },
        Warn { operand: String, message: String, error: Option<String> },
        /// Others wait for the slots of these Operands. Only an administrator may read their names.
        LogHolders { blueprint: String, holders: Vec<String> },
        Metrics { operands: Vec<OperandSample> },
        /// Drop every cached input but these. The name `*` stands for a whole kind.
        KeepCached { ids: Vec<String> },
        /// The event was not understood, and has changed nothing.
        Reject { message: String },
    }

    /// The urgent lane goes first, but never starves the routine one.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Lane {
        Urgent,
        Routine,
    }

    pub struct LoadRequest {
        pub target: ObjectRef,
        pub method: LoadMethod,
    }

    /// What to log, count and record after a pass.
    pub struct PassReport {
        pub operand: OperandId,
        pub state: OperandState,
        pub failure: Option<String>,
        pub events: Vec<OperandEvent>,
    }

    pub struct OperandSample {
        pub operand: String,
        pub blueprint: String,
        /// Null until its first pass has ended.
        pub metrics: Option<OperandMetrics>,
    }
}

// Between the scheduler and the passes. The host carries these without looking at them.
protocol_types! { (Clone, Debug, Serialize, Deserialize)
    /// None of these changes while an Operand exists.
    pub struct OperandId {
        pub namespace: String,
        pub name: String,
        pub uid: String,
        pub blueprint: String,
    }

    pub struct PassStart {
        /// `NAMESPACE/NAME`.
        pub operand: String,
        pub purpose: PassPurpose,
        /// The ids of the inputs that the last plan needed. Loading them first usually saves planning twice.
        pub expected: Vec<String>,
        /// The watches show the Operand's Inventory and its dependent.
        pub has_inventory: bool,
    }

    #[derive(PartialEq, Eq)]
    pub enum PassPurpose {
        /// `failures` is the number of passes in a row that have had to be retried.
        Reconcile { failures: u32 },
        /// Only find out which objects the Operand plans.
        ListClaims,
        /// Planning has just trapped. Report that in status, without planning.
        ReportTrap,
        /// Clean up after the Operand with this UID, which has gone.
        Delete { uid: String },
        /// Keep an Operand for a resource. `operand` is the resource's id, and `expected` has its Blueprint's name.
        Accept,
    }

    pub enum PassMessage {
        /// The ids of the inputs that the plan has looked up so far.
        Needs(Vec<String>),
        /// The id and resourceVersion of each input, and the ids of the planned objects.
        Planned { inputs: Vec<(String, String)>, claims: Vec<String> },
        /// The scheduler answers with `turn`. `change` is equal for Operands that take the same shared change.
        AskTurn { demand: RolloutDemand, change: String },
        /// The pass is about to create these objects. The scheduler answers with `rivals`.
        AskRivals(Vec<String>),
        Ended(PassEnding),
    }

    pub enum PassEnding {
        Finished(Box<PassOutcome>),
        /// The ids of the planned objects, which is all that `listClaims` is for.
        Claims(Vec<String>),
        Accepted(Box<ResourceOutcome>),
        OperandGone,
        Failed(String),
    }

    pub enum SchedulerDecision {
        Turn(RolloutTurn),
        Rivals(Vec<RivalClaim>),
    }

    /// An object that another Operand plans too.
    pub struct RivalClaim {
        pub id: String,
        /// `NAMESPACE/NAME`.
        pub operand: String,
    }
}

impl OperandId {
    /// `NAMESPACE/NAME`.
    pub(super) fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}
