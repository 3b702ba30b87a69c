//! The pipeline: from a request to fitted manifests, and the reasons for them.

mod blueprint_faults;
mod checks;
mod components;
mod container_names;
mod fit;
mod guard;
mod hooks;
mod namespace_step;
mod output;
mod placeholders;
mod platform;
mod prepare;
mod result;
mod run;
mod select;
mod selected;
mod system_namespace;
mod validations;
mod values;

pub(crate) use blueprint_faults::blueprint_faults;
pub(crate) use fit::FittedOperand;
pub use result::*;
pub(crate) use run::{Run, apply_strictness};

use crate::input::Inputs;
use crate::model::Request;
use crate::object::Object;
use crate::yaml::{Node, Stream};

pub(crate) fn plan_of(run: Run) -> Plan {
    let ok = run.is_ok();
    let recheck_at = run
        .operands
        .iter()
        .filter_map(|fitted| fitted.recheck_at)
        .min()
        .map(|at| at.to_string());
    let operands = run.operands.into_iter().map(|fitted| fitted.plan).collect();
    Plan {
        ok,
        diagnostics: run.diagnostics,
        operands,
        recheck_at,
    }
}

/// The fitted manifests, changed only where they had to be. With any error there are none.
pub fn render(request: &Request) -> Rendered {
    render_with(request, write_stream).0
}

/// As [`render`], for a process that ends next. It frees nothing, which saves a tenth of the time.
pub fn render_before_exit(request: &Request) -> Rendered {
    let (rendered, trees) = render_with(request, write_stream);
    std::mem::forget(trees);
    rendered
}

pub(crate) fn write_stream(objects: &[&Object]) -> String {
    let mut stream = Stream::default();
    objects
        .iter()
        .for_each(|object| stream.push(&object.text()));
    stream.finish()
}

/// As [`render`], but the text is one `List` in JSON.
pub fn render_json(request: &Request) -> Rendered {
    render_with(request, |objects| {
        let items = Node::list(objects.iter().map(|object| object.root.clone()));
        let list = Node::map([
            ("apiVersion", Node::string("v1")),
            ("kind", Node::string("List")),
            ("items", items),
        ]);
        serde_json::to_string_pretty(&list).unwrap_or_default() + "\n"
    })
    .0
}

fn render_with(
    request: &Request,
    write: impl Fn(&[&Object]) -> String,
) -> (Rendered, (Inputs, Run)) {
    let inputs = Inputs::read(request);
    let mut run = Run::for_output(&inputs, request);
    let ok = run.is_ok();
    let objects: Vec<&Object> = run
        .operands
        .iter()
        .flat_map(|fitted| &fitted.objects)
        .collect();
    let rendered = Rendered {
        ok,
        yaml: if ok { write(&objects) } else { String::new() },
        diagnostics: std::mem::take(&mut run.diagnostics),
    };
    (rendered, (inputs, run))
}
