//! A Diff, for reading in a terminal. The summary comes last, so that it stays on the screen.

use super::summary::{Entry, closing_line, patches, sections};
use crate::output::{DIM, GOOD, HEADING, escape_controls, styled};
use anstyle::AnsiColor;
use fitout::Diff;

pub fn write(diff: &Diff) -> String {
    let mut lines = Vec::new();
    for (word, object, patch) in patches(diff) {
        lines.push(styled(HEADING, format!("{object} ({word})")));
        lines.extend(patch.lines().map(patch_line));
        lines.push(String::new());
    }
    for (heading, entries) in sections(diff) {
        lines.push(styled(HEADING, heading));
        lines.extend(entries.iter().flat_map(entry_lines));
        lines.push(String::new());
    }
    lines.push(styled(HEADING, closing_line(diff)));
    lines.join("\n") + "\n"
}

fn patch_line(line: &str) -> String {
    match line.chars().next() {
        Some('+') => styled(GOOD, line),
        Some('-') => styled(AnsiColor::Red.on_default(), line),
        Some('@') => styled(DIM, line),
        _ => escape_controls(line),
    }
}

fn entry_lines(Entry { subject, details }: &Entry) -> Vec<String> {
    let lines = match details.as_slice() {
        [only] => vec![format!("  {subject}: {only}")],
        _ => [format!("  {subject}")]
            .into_iter()
            .chain(details.iter().map(|detail| format!("    {detail}")))
            .collect(),
    };
    lines.into_iter().map(escape_controls).collect()
}
