//! A Diff, as a comment on a pull request. Users' text never becomes markup, a link or a mention.

use super::summary::{Entry, closing_line, patches, sections};
use crate::output::{counted, escape_controls};
use fitout::{Diagnostic, Diff, Severity};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
/// With fifteen lists at most, this leaves room for all of them.
const MOST_LIST_BYTES: usize = 3_500;

pub fn write(diff: &Diff) -> String {
    let mut out = format!("**{}**\n", closing_line(diff));
    let of = |severity| {
        diff.diagnostics
            .iter()
            .filter(move |diagnostic| diagnostic.severity == severity)
    };
    let faults: Vec<Entry> = of(Severity::Error)
        .chain(of(Severity::Warning))
        .map(fault)
        .collect();
    let faults = (!faults.is_empty()).then_some(("Errors and warnings", faults));
    for (heading, entries) in faults.into_iter().chain(sections(diff)) {
        let (list, left_out) = fitting(entries.iter().map(item), MOST_LIST_BYTES);
        out += &format!("\n### {heading}\n\n{list}");
        out.extend((left_out > 0).then(|| format!("- and {left_out} more\n")));
    }
    let folded = patches(diff)
        .into_iter()
        .map(|(word, object, patch)| folded(word, &object, patch));
    let (patches, left_out) = fitting(folded, MOST_BYTES.saturating_sub(out.len()));
    out += &patches;
    let rest = format!(
        "\nToo long for a comment: {}. `-o text` shows all.\n",
        counted(left_out, "more diff")
    );
    out.extend((left_out > 0).then_some(rest));
    out
}

/// The pieces that fit in `room`, and how many do not.
fn fitting(pieces: impl Iterator<Item = String>, room: usize) -> (String, usize) {
    let (mut text, mut left_out) = (String::new(), 0);
    for piece in pieces {
        if text.len() + piece.len() <= room {
            text += &piece
        } else {
            left_out += 1
        }
    }
    (text, left_out)
}

fn fault(diagnostic: &Diagnostic) -> Entry {
    let word = if diagnostic.severity == Severity::Error {
        "error"
    } else {
        "warning"
    };
    let written = diagnostic
        .at
        .file
        .as_ref()
        .map(|_| format!("at `{}`", diagnostic.at));
    let operand = diagnostic
        .operand
        .as_ref()
        .map(|operand| format!("for `{operand}`"));
    let details = [Some(diagnostic.message.clone()), operand, written]
        .into_iter()
        .flatten()
        .collect();
    Entry {
        subject: format!("{word}[{}]", diagnostic.code),
        details,
    }
}

fn item(Entry { subject, details }: &Entry) -> String {
    let colon = if details.is_empty() { "" } else { ": " };
    format!(
        "- {}{colon}{}\n",
        code(subject),
        details
            .iter()
            .map(|detail| phrase(detail))
            .collect::<Vec<_>>()
            .join("; ")
    )
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or_default()
            .max(least),
    )
}

fn code(text: &str) -> String {
    let (fence, space) = (
        fence(text, 1),
        if text.contains('`') || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{fence}{space}{}{space}{fence}", escape_controls(text))
}

/// Names in backticks stay code, and so does any word that Markdown or GitHub might act on.
fn phrase(text: &str) -> String {
    let is_plain = |word: &str| {
        word.trim_end_matches(':')
            .chars()
            .all(|c| c.is_alphanumeric() || "-,;()'.".contains(c))
            && !word.contains("www.")
    };
    let words = |text: &str| {
        text.split(' ')
            .map(|word| {
                if is_plain(word) {
                    word.into()
                } else {
                    code(word)
                }
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut out = String::new();
    for (index, part) in text.split('`').enumerate() {
        let piece = if index % 2 == 1 {
            code(part)
        } else {
            words(part)
        };
        // Two spans that touch would read as one longer fence.
        out.extend((out.ends_with('`') && piece.starts_with('`')).then_some(' '));
        out += &piece;
    }
    out
}

fn folded(word: &str, object: &str, patch: &str) -> String {
    let name = escape_controls(object)
        .replace('&', "&amp;")
        .replace('<', "&lt;");
    let (fence, body) = (
        fence(patch, 3),
        patch
            .lines()
            .map(|line| escape_controls(line) + "\n")
            .collect::<String>(),
    );
    format!(
        "\n<details><summary><code>{name}</code> ({word})</summary>\n\n{fence}diff\n{body}{fence}\n\n</details>\n"
    )
}
