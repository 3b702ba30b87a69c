//! What the preview and the console plugin ask of the pipeline, beyond a plan.

use super::diff::object_diff;
use super::fitting::Fitting;
use super::{ObjectDiff, Plan, plan_of, write_stream};
use crate::model::Request;
use crate::object::Object;
use serde::Serialize;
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
    let fitting = Fitting::of(request);
    let objects: Vec<&Object> = fitting.operands.iter().flat_map(|fitted| &fitted.objects).collect();
    let yaml = if fitting.is_ok() { write_stream(&objects) } else { String::new() };
    Preview { plan: plan_of(fitting), yaml }
}

/// What Fitout did to the manifests.
#[derive(Default, Serialize, Tsify)]
pub struct Edits {
    /// Each object that is not as it was written, or was not written at all.
    pub objects: Vec<ObjectDiff>,
}

pub fn edits(request: &Request) -> Edits {
    let fitting = Fitting::of(request);
    let edit = |object: &Object| {
        let written = object.document.as_ref().map(|document| Object::generated(document.root.clone()));
        let differs = written.as_ref().is_none_or(|written| written.root != object.root);
        differs.then(|| ObjectDiff { id: object.id().to_string(), diff: object_diff(written.as_ref(), Some(object)) })
    };
    Edits { objects: fitting.operands.iter().flat_map(|fitted| &fitted.objects).filter_map(edit).collect() }
}
