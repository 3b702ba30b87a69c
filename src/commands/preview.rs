//! What the preview and the console plugin ask of the pipeline, beyond a plan.

use crate::diagnostic::{Code, Diagnostic};
use crate::diff::{DiffRequest, ObjectDiff, object_diff};
use crate::model::Request;
use crate::object::Object;
use crate::plan::Run;
use crate::plan::{Plan, plan_of, write_stream};
use serde::Serialize;
use std::collections::HashSet;
use tsify::Tsify;

/// A plan and its manifests.
#[derive(Serialize, Tsify)]
pub struct Preview {
    pub plan: Plan,
    /// Empty unless the plan is `ok`.
    pub yaml: String,
}

/// `plan` and `render` in one run, as it is made for every keystroke.
pub fn preview(request: &Request) -> Preview {
    let run = Run::of(request);
    let objects: Vec<&Object> = run.operands.iter().flat_map(|fitted| &fitted.objects).collect();
    let yaml = if run.is_ok() { write_stream(&objects) } else { String::new() };
    Preview { plan: plan_of(run), yaml }
}

/// What Fitout did to the manifests.
#[derive(Default, Serialize, Tsify)]
pub struct Edits {
    /// Each object that is not as it was written, or was not written at all.
    pub objects: Vec<ObjectDiff>,
}

pub fn edits(request: &Request) -> Edits {
    let run = Run::of(request);
    let edit = |object: &Object| {
        let written = object.document.as_ref().map(|document| Object::generated(document.root.clone()));
        let differs = written.as_ref().is_none_or(|written| written.root != object.root);
        differs.then(|| ObjectDiff { id: object.id().to_string(), diff: object_diff(written.as_ref(), Some(object)) })
    };
    Edits { objects: run.operands.iter().flat_map(|fitted| &fitted.objects).filter_map(edit).collect() }
}

/// What an edit of the configuration means, beyond the objects that it changes.
#[derive(Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Those of the edited plan.
    pub diagnostics: Vec<Diagnostic>,
    /// The errors among them that the running plan lacks.
    pub introduced: Vec<Diagnostic>,
    /// `policy.rollout.paused`, before the edit.
    pub was_paused: bool,
    pub is_paused: bool,
}

pub fn review(request: &DiffRequest) -> Review {
    let (old, new) = (Run::of(&request.old), Run::of(&request.new));
    // An edit moves lines, so errors are compared without their positions.
    let errors = old.diagnostics.iter().filter(|fault| fault.is_error());
    let known: HashSet<_> = errors.map(|fault| (fault.code, &fault.message, fault.operand.as_ref())).collect();
    let is_known = |fault: &Diagnostic| {
        [fault.operand.as_ref(), None].into_iter().any(|operand| known.contains(&(fault.code, &fault.message, operand)))
    };
    // The controller may be able to read what the user cannot, so that error does not count.
    let is_new = |fault: &&Diagnostic| fault.is_error() && fault.code != Code::ObjectUnreadable && !is_known(fault);
    let paused = |side: &Run| side.operands.iter().any(|fitted| fitted.configuration.policy.rollout.paused);
    Review {
        introduced: new.diagnostics.iter().filter(is_new).cloned().collect(),
        was_paused: paused(&old),
        is_paused: paused(&new),
        diagnostics: new.diagnostics,
    }
}
