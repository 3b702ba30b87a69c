//! Helm charts that were given in place of what Helm renders from them.

use super::files::{ParsedFile, Parts, parts};
use crate::diagnostic::{Code, Diagnostic, Location, shell_quoted};

/// Gives each chart one fault, in place of the many that its templates and values would have.
pub(super) fn refuse_charts(files: &mut [ParsedFile]) {
    let mut charts: Vec<(Parts, String)> = files.iter().filter_map(chart_of).collect();
    // A chart comes before its subcharts, which are part of it.
    charts.sort();
    charts.dedup_by(|(later, _), (earlier, _)| later.starts_with(earlier));
    for (folder, shown) in charts {
        let is_inside = |file: &&mut ParsedFile| {
            parts(&file.path).starts_with(&folder) && !file.holds_only_objects()
        };
        let help = format!(
            "render it first: `helm template NAME {} | fitout render -`",
            shell_quoted(&shown)
        );
        let mut fault = Some(Diagnostic::error(
            Code::ObjectInvalid,
            format!("`{shown}` is a Helm chart, not manifests"),
        ));
        for file in files.iter_mut().filter(is_inside) {
            let at = Location::of_file(&file.path);
            file.replace_with(fault.take().map(|fault| fault.help(&help).at(&at)));
        }
    }
}

/// The folder of the chart that this file shows there to be, as its parts and as the user wrote it.
fn chart_of(file: &ParsedFile) -> Option<(Parts, String)> {
    let path = file.path.replace('\\', "/");
    let names: Vec<&str> = path.split('/').collect();
    let depth = match names.split_last()? {
        (&"Chart.yaml", folders) => folders.len(),
        (_, folders) => folders
            .iter()
            .rposition(|name| *name == "templates")
            .filter(|_| has_helm_action(file))?,
    };
    if file.holds_only_objects() {
        return None;
    }
    let folder = names.get(..depth)?.join("/");
    Some((
        parts(&folder),
        if folder.is_empty() {
            ".".into()
        } else {
            folder
        },
    ))
}

fn has_helm_action(file: &ParsedFile) -> bool {
    let text = file.source.as_ref().map_or("", |source| &source.text);
    text.contains("{{")
        && [".Values", ".Release", ".Chart", "include \""]
            .iter()
            .any(|sign| text.contains(sign))
}
