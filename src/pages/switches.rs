//! What each capability brings, takes away and changes, found by planning with its switch the other way.

use crate::input::Inputs;
use crate::model::{CapabilityState, Request};
use crate::object::{Id, Object};
use crate::plan::{FittedOperand, Run};
use serde::Serialize;
use std::collections::BTreeMap;
use tsify::Tsify;

/// The ids of the objects that differ between a capability's being off and on.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct SwitchEffect {
    pub name: String,
    pub only_on: Vec<String>,
    pub only_off: Vec<String>,
    pub changed: Vec<String>,
}

/// For the installation at `index` of the plan, as if it were not installed yet.
pub fn switch_effects(request: &Request, index: usize) -> Vec<SwitchEffect> {
    let mut inputs = Inputs::read(request);
    inputs.operands = inputs.operands.into_iter().skip(index).take(1).collect();
    inputs
        .operands
        .iter_mut()
        .for_each(|operand| operand.installed = Default::default());
    let fit = |request: &Request| Run::new(&inputs, request).operands.pop();
    let Some(present) = fit(request) else {
        return Vec::new();
    };
    let effect = |state: &CapabilityState| {
        let mut options = request.options.clone();
        let (to, from) = match state.enabled {
            true => (&mut options.disable, &mut options.enable),
            false => (&mut options.enable, &mut options.disable),
        };
        to.push(state.name.clone());
        from.retain(|name| *name != state.name);
        match fit(&Request {
            options,
            now: request.now.clone(),
            ..Request::default()
        }) {
            Some(other) if other.plan.blocked || present.plan.blocked => as_declared(state),
            Some(other) if state.enabled => compare(&state.name, &present, &other),
            Some(other) => compare(&state.name, &other, &present),
            None => as_declared(state),
        }
    };
    present.plan.capabilities.known.iter().map(effect).collect()
}

/// One that cannot be switched alone still names the objects that need it.
fn as_declared(state: &CapabilityState) -> SwitchEffect {
    SwitchEffect {
        name: state.name.clone(),
        only_on: state.objects.clone(),
        only_off: Vec::new(),
        changed: Vec::new(),
    }
}

fn compare(name: &str, on: &FittedOperand, off: &FittedOperand) -> SwitchEffect {
    let [on, off] =
        [on, off].map(|fitted| BTreeMap::from_iter(fitted.objects.iter().map(|it| (it.id(), it))));
    let only = |own: &BTreeMap<Id, &Object>, other: &BTreeMap<Id, &Object>| {
        own.keys()
            .filter(|id| !other.contains_key(id))
            .map(Id::to_string)
            .collect()
    };
    let changed = on
        .iter()
        .filter(|(id, object)| off.get(id).is_some_and(|other| other.root != object.root));
    SwitchEffect {
        name: name.into(),
        only_on: only(&on, &off),
        only_off: only(&off, &on),
        changed: changed.map(|(id, _)| id.to_string()).collect(),
    }
}
