//! The first state of a pass: loading the Operand, and whatever its plan looks up.
//!
//! Only planning shows which inputs a plan needs, and one input can lead to another. So the pass loads what the last
//! plan needed, plans, and goes round again if the plan looked up anything else. Usually it plans once.

use super::desired::Desired;
use super::loaded::{LoadedInputs, Obstacle};
use super::migration::Migration;
use super::operand::{LiveOperand, UnreadableStatus};
use crate::controller::inputs::{Input, LoadMethod};
use crate::controller::protocol::{
    LoadError, LoadRequest, LoadResult, PassEnding, PassMessage, PassPurpose, PassStart,
};
use crate::controller::watch::Setup;
use crate::model::OperandStatus;
use crate::rollout::clock::format_time;

/// The size of the inputs is checked after this many are read by name, so that too many large ones are never all read.
const READS_AT_ONCE: usize = 8;
/// A server error stays out of status until this many passes in a row have failed.
const QUIET_FAILURES: u32 = 3;

pub(super) struct Loading {
    purpose: PassPurpose,
    operand: Input,
    has_inventory: bool,
    /// The Operand's JSON, from the first answer on.
    json: Option<String>,
    wanted: Wanted,
    /// The inputs that the host is loading.
    requested: Vec<Input>,
    loaded: LoadedInputs,
}

enum Wanted {
    /// What the last plan needed. It may be just what has since been removed, so a fault in it counts for nothing.
    Expected(Vec<Input>),
    /// What this plan has looked up.
    Needed(Vec<Input>),
}

pub(super) enum Progress {
    Load(Box<Loading>, Vec<LoadRequest>),
    Ready(Box<LiveOperand>, Box<Task>),
    Ended(PassEnding),
}

/// What the rest of the pass has to do.
pub(super) enum Task {
    Install { status: OperandStatus, desired: Box<Desired>, has_inventory: bool },
    Migrate(OperandStatus),
    Stall(UnreadableStatus),
}

impl Wanted {
    fn inputs(&self) -> &[Input] {
        let (Self::Expected(inputs) | Self::Needed(inputs)) = self;
        inputs
    }
}

impl Loading {
    pub fn start(start: PassStart) -> (Self, Vec<LoadRequest>) {
        let mut loading = Self {
            purpose: start.purpose,
            operand: Input::operand(&start.operand),
            has_inventory: start.has_inventory,
            json: None,
            wanted: Wanted::Expected(start.expected.iter().filter_map(|id| Input::with_id(id)).collect()),
            requested: Vec::new(),
            loaded: LoadedInputs::default(),
        };
        let requests = loading.request_missing();
        (loading, requests)
    }

    /// Takes the host's answer. Gives the messages for the scheduler, and what comes next.
    pub fn step(
        mut self: Box<Self>,
        results: Vec<LoadResult>,
        setup: &Setup,
        now: i64,
    ) -> (Vec<PassMessage>, Progress) {
        let obstacle = match self.accept(results) {
            Ok(obstacle) => obstacle,
            Err(ending) => return (Vec::new(), Progress::Ended(ending)),
        };
        if obstacle.is_none() && !self.is_complete() {
            return (Vec::new(), self.load_missing());
        }
        let json = self.json.as_deref().unwrap_or_default();
        let (operand, status) = match LiveOperand::read(json) {
            Ok(read) => read,
            Err(error) => {
                return (Vec::new(), Progress::Ended(PassEnding::Failed(format!("cannot read the Operand: {error}"))));
            }
        };
        let blueprint = Input::blueprint(&operand.blueprint);
        let install = |status, desired: Desired| Task::Install {
            status,
            desired: desired.into(),
            has_inventory: self.has_inventory,
        };
        let task = match (status, &obstacle) {
            (status, _) if Migration::is_needed(&operand) && (status.is_ok() || operand.deleted_at.is_some()) => {
                Task::Migrate(status.unwrap_or_default())
            }
            // Its objects are dealt with once it has gone.
            _ if operand.deleted_at.is_some() => return (Vec::new(), Progress::Ended(PassEnding::OperandGone)),
            (Err(status), _) => Task::Stall(status),
            (Ok(status), Some(obstacle)) => install(status, Desired::blocked(setup, &operand, obstacle)),
            (Ok(status), None) => install(status, Desired::new(setup, &operand, json, &self.loaded, &format_time(now))),
        };
        let mut messages = Vec::new();
        if obstacle.is_none() {
            let needs = if let Task::Install { desired, .. } = &task { desired.needs.clone() } else { vec![blueprint] };
            // The scheduler hears of an input before it is read, so that no change to it falls in between.
            messages.push(PassMessage::Needs(needs.iter().map(|need| need.target.id.clone()).collect()));
            self.wanted = Wanted::Needed(needs);
            if !self.is_complete() {
                return (messages, self.load_missing());
            }
        }
        let progress = self.ready(operand, task, &mut messages);
        (messages, progress)
    }

    fn is_complete(&self) -> bool {
        self.wanted.inputs().iter().all(|input| self.loaded.has(input))
    }

    fn load_missing(mut self: Box<Self>) -> Progress {
        let requests = self.request_missing();
        Progress::Load(self, requests)
    }

    fn request_missing(&mut self) -> Vec<LoadRequest> {
        let missing = self.wanted.inputs().iter().filter(|input| !self.loaded.has(input));
        let is_listed = |input: &&Input| input.kind.load == Some(LoadMethod::FromWatch);
        let named = missing.clone().filter(|input| !is_listed(input)).take(READS_AT_ONCE);
        let operand = self.json.is_none().then_some(&self.operand);
        self.requested = operand.into_iter().chain(named).chain(missing.filter(is_listed)).cloned().collect();
        let request = |input: &Input| Some(LoadRequest { target: input.target.clone(), method: input.kind.load? });
        self.requested.iter().filter_map(request).collect()
    }

    /// Stores the results. Gives the reason why the Operand cannot be planned, if there is one by now.
    fn accept(&mut self, mut results: Vec<LoadResult>) -> Result<Option<Obstacle>, PassEnding> {
        for input in std::mem::take(&mut self.requested) {
            let Some(position) = results.iter().position(|result| result.id == input.target.id) else {
                return Err(PassEnding::Failed(format!("the host gave no result for {}", input.target)));
            };
            let mut result = results.swap_remove(position);
            if input.target == self.operand.target {
                self.json = Some(operand_json(result)?);
                continue;
            }
            match (result.error.take(), &mut self.wanted) {
                (None, _) => self.loaded.add(result),
                (Some(_), Wanted::Expected(inputs)) => inputs.retain(|other| other.target != input.target),
                (Some(error), Wanted::Needed(_)) => return self.obstacle_of(error).map(Some),
            }
        }
        if self.loaded.are_too_large(self.wanted.inputs()) {
            let Wanted::Expected(_) = self.wanted else { return Ok(Some(Obstacle::ConfigMapsTooLarge)) };
            (self.wanted, self.loaded) = (Wanted::Expected(Vec::new()), LoadedInputs::default());
        }
        Ok((self.purpose == PassPurpose::ReportTrap).then_some(Obstacle::Trapped))
    }

    fn obstacle_of(&self, error: LoadError) -> Result<Obstacle, PassEnding> {
        match self.purpose {
            PassPurpose::Reconcile { failures: QUIET_FAILURES.. } if error.answered => {
                Ok(Obstacle::Server(error.message))
            }
            _ => Err(PassEnding::Failed(error.message)),
        }
    }

    fn ready(&self, operand: LiveOperand, task: Task, messages: &mut Vec<PassMessage>) -> Progress {
        let claims = match &task {
            Task::Install { desired, .. } => desired.objects.iter().map(|object| object.target.id.clone()).collect(),
            Task::Migrate(_) | Task::Stall(_) => Vec::new(),
        };
        if self.purpose == PassPurpose::ListClaims {
            return Progress::Ended(PassEnding::Claims(claims));
        }
        messages.push(PassMessage::Planned { inputs: self.loaded.versions(), claims });
        Progress::Ready(operand.into(), task.into())
    }
}

fn operand_json(mut result: LoadResult) -> Result<String, PassEnding> {
    if let Some(error) = result.error {
        return Err(PassEnding::Failed(error.message));
    }
    if !result.forbidden.is_empty() {
        return Err(PassEnding::Failed("the controller's account may not read this Operand".into()));
    }
    result.objects.pop().map(|object| object.text).ok_or(PassEnding::OperandGone)
}
