//! The pipeline: from a request to fitted manifests, and the reasons for them.

mod accepts;
mod certificates;
mod checks;
#[cfg(any(target_arch = "wasm32", feature = "cli", test))]
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports, reason = "only the Wasm runs a controller"))]
pub(crate) mod cluster;
mod diff;
mod files;
mod fit;
mod fitting;
mod function;
mod guard;
mod images;
mod inputs;
mod operands;
mod pack;
mod placeholders;
mod platform;
mod prepare;
#[cfg(target_arch = "wasm32")]
pub(crate) mod preview;
mod result;
mod select;

pub use certificates::inspect_certificates;
#[cfg(feature = "cli")]
pub use cluster::crds;
pub use diff::*;
pub use files::is_manifest_file;
pub use function::{FunctionOutput, run_function};
pub use images::{ImageList, ImageQuery, images};
pub use pack::pack;
pub use result::*;

use crate::model::Request;
use crate::object::Object;
use crate::yaml::{Node, Stream};
use fitting::Fitting;

/// Every decision, with its reason.
pub fn plan(request: &Request) -> Plan {
    plan_of(Fitting::of(request))
}

fn plan_of(fitting: Fitting) -> Plan {
    let ok = fitting.is_ok();
    let recheck_at = fitting.operands.iter().filter_map(|fitted| fitted.recheck_at).min().map(|at| at.to_string());
    let operands = fitting.operands.into_iter().map(|fitted| fitted.plan).collect();
    Plan { ok, diagnostics: fitting.diagnostics, operands, recheck_at }
}

/// The fitted manifests, changed only where they had to be. With any error there are none.
pub fn render(request: &Request) -> Rendered {
    render_with(request, write_stream)
}

fn write_stream(objects: &[&Object]) -> String {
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
