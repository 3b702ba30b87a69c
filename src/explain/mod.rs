//! What a request decides, by the pipeline that its files call for: that of manifests, or that of PodPolicies.

mod dump;
mod policies;

pub(crate) use dump::{dumped_revisions, other_policies, without_flags};
pub(crate) use policies::PolicyRun;

use crate::input::Inputs;
use crate::model::Request;
use crate::plan::{Plan, Run, plan_of};

/// Every decision, with its reason. If plain manifests hold a PodPolicy, the others are read as a cluster's dump.
pub fn plan(request: &Request) -> Plan {
    plan_of(decide(&mut Inputs::read(request), request))
}

/// As [`Run::new`], unless plain manifests hold a PodPolicy: then the run is that of the policies.
pub(crate) fn decide(inputs: &mut Inputs, request: &Request) -> Run {
    match inputs.take_policies(&request.options).as_slice() {
        [] => Run::new(inputs, request),
        policies => PolicyRun::new(policies, inputs, &request.options, &[]).run,
    }
}
