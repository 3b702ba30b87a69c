//! The `fitout.dev/` annotations by which a workload chooses what Fitout adds to its pods.

use super::Object;
use crate::diagnostic::{Code, Diagnostic, Locate, Location, nearest};
use crate::yaml::{Located, Node};

const PREFIX: &str = "fitout.dev/";

/// The value of the annotation `key`. A pod template's own outranks its workload's.
///
/// A misspelt or misplaced annotation is reported, as it would otherwise do nothing in silence.
pub(crate) fn pod_annotation(
    workload: &Object,
    key: &str,
    faults: &mut Vec<Diagnostic>,
) -> Option<Located> {
    let template_keys = workload
        .pod_template_keys()
        .unwrap_or(&["spec", "template"]);
    let mut found = None;
    for depth in 0..=template_keys.len() {
        let Some(metadata) = template_keys
            .get(..depth)
            .and_then(|keys| workload.root.at(keys)?.get("metadata"))
        else {
            continue;
        };
        check_near_misses(workload, metadata, key, faults);
        found = metadata.at(&["annotations", key]).or(found);
    }
    let value = workload.locate(found?);
    if value.node.as_str().is_none() {
        let message = format!(
            "`{key}` of {} must be text, but is {}",
            workload.id().label(),
            value.node.describe()
        );
        faults.push(
            Diagnostic::error(Code::AnnotationInvalid, message)
                .help("put its value in quotes")
                .at(&value),
        );
        return None;
    }
    Some(value)
}

/// Where the workload says `key: "false"`, if it does.
pub(crate) fn find_opt_out(
    workload: &Object,
    key: &str,
    faults: &mut Vec<Diagnostic>,
) -> Option<Location> {
    let value = pod_annotation(workload, key, faults)?;
    match value.node.as_str()? {
        "false" => return Some(value.location()),
        "true" => {}
        other => {
            let message = format!("`{key}` of {} cannot be `{other}`", workload.id().label());
            faults.push(
                Diagnostic::error(Code::AnnotationInvalid, message)
                    .help("write \"false\" or \"true\"")
                    .at(&value),
            );
        }
    }
    None
}

fn check_near_misses(workload: &Object, metadata: &Node, key: &str, faults: &mut Vec<Diagnostic>) {
    let mut warn = |node: &Node, what: String, help: String| {
        let message = format!("{what} of {} has no effect", workload.id().label());
        faults.push(
            Diagnostic::warning(Code::AnnotationInvalid, message)
                .help(help)
                .at(&workload.locate(node)),
        );
    };
    if let Some(label) = metadata.at(&["labels", key]) {
        warn(
            label,
            format!("the label `{key}`"),
            "move it to `annotations`".into(),
        );
    }
    for entry in metadata
        .entries_at(&["annotations"])
        .iter()
        .filter(|entry| entry.key != key)
    {
        if entry
            .key
            .strip_prefix(PREFIX)
            .is_some_and(|name| nearest(name, key.strip_prefix(PREFIX)).is_some())
        {
            warn(
                &entry.value,
                format!("the annotation `{}`", entry.key),
                format!("did you mean `{key}`?"),
            );
        }
    }
}
