//! The pipeline: from a request to fitted manifests, and the reasons for them.

mod checks;
mod fit;
mod fitting;
mod guard;
mod placeholders;
mod platform;
mod prepare;
mod result;
mod select;

pub(crate) use fit::Fitted;
pub(crate) use fitting::{Fitting, judged};
pub use result::*;

use crate::model::Request;
use crate::object::Object;
use crate::yaml::{Node, Stream};

/// Every decision, with its reason.
pub fn plan(request: &Request) -> Plan {
    plan_of(Fitting::of(request))
}

pub(crate) fn plan_of(fitting: Fitting) -> Plan {
    let ok = fitting.is_ok();
    let recheck_at = fitting.operands.iter().filter_map(|fitted| fitted.recheck_at).min().map(|at| at.to_string());
    let operands = fitting.operands.into_iter().map(|fitted| fitted.plan).collect();
    Plan { ok, diagnostics: fitting.diagnostics, operands, recheck_at }
}

/// The fitted manifests, changed only where they had to be. With any error there are none.
pub fn render(request: &Request) -> Rendered {
    render_with(request, write_stream)
}

pub(crate) fn write_stream(objects: &[&Object]) -> String {
    let mut stream = Stream::default();
    objects.iter().for_each(|object| stream.push(&object.text()));
    stream.finish()
}

/// As [`render`], but the text is one `List` in JSON.
pub fn render_json(request: &Request) -> Rendered {
    render_with(request, |objects| {
        let items = Node::list(objects.iter().map(|object| object.root.clone()));
        let list = Node::map([("apiVersion", Node::string("v1")), ("kind", Node::string("List")), ("items", items)]);
        serde_json::to_string_pretty(&list).unwrap_or_default() + "\n"
    })
}

fn render_with(request: &Request, write: impl Fn(&[&Object]) -> String) -> Rendered {
    let fitting = Fitting::of(request);
    let ok = fitting.is_ok();
    let objects: Vec<&Object> = fitting.operands.iter().flat_map(|fitted| &fitted.objects).collect();
    Rendered { ok, yaml: if ok { write(&objects) } else { String::new() }, diagnostics: fitting.diagnostics }
}
