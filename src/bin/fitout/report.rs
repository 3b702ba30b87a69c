//! Diagnostics, on standard error.

use crate::output::{BAD, DIM, Failure, counted, escape_controls, styled};
use fitout::{Diagnostic, Severity};
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError,
    MietteSpanContents,
};
use miette::{Report, SourceCode, SourceSpan, SpanContents};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::process::ExitCode;

/// Past this, more warnings or notes bury the ones before. Errors are all shown.
const MOST_REMARKS: usize = 50;
/// Of the warnings or notes that repeat one cause.
const MOST_REPEATS: usize = 5;
const ALL_LISTED: &str = "`fitout explain -o json` lists them all";

/// Prints the diagnostics, errors last where the eye ends, and gives the exit status.
pub fn conclude(diagnostics: &[Diagnostic]) -> ExitCode {
    let mut text = String::new();
    let of = |severity| {
        diagnostics
            .iter()
            .filter(move |diagnostic| diagnostic.severity == severity)
    };
    for (severity, noun) in [
        (Severity::Note, "more note"),
        (Severity::Warning, "more warning"),
    ] {
        let causes = by_cause(of(severity));
        text.extend(
            causes
                .iter()
                .take(MOST_REMARKS)
                .map(|repeats| describe_repeats(repeats, MOST_REPEATS)),
        );
        if let rest @ 1.. = causes.iter().skip(MOST_REMARKS).map(Vec::len).sum() {
            text += &(styled(DIM, format!("{}: {ALL_LISTED}", counted(rest, noun))) + "\n");
        }
    }
    text.extend(
        by_cause(of(Severity::Error))
            .iter()
            .map(|repeats| describe_repeats(repeats, usize::MAX)),
    );
    let errors = of(Severity::Error).count();
    if errors > 0 {
        text += &(styled(BAD, counted(errors, "error")) + "\n");
    }
    print(&text);
    if errors > 0 {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

/// Diagnostics with one code and one help have one cause. Each cause comes where its first diagnostic was.
fn by_cause<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Vec<Vec<&'a Diagnostic>> {
    let mut causes: HashMap<_, (usize, Vec<&Diagnostic>)> = HashMap::new();
    for (position, diagnostic) in diagnostics.enumerate() {
        causes
            .entry((diagnostic.code, &diagnostic.help))
            .or_insert((position, Vec::new()))
            .1
            .push(diagnostic);
    }
    causes
        .into_values()
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}

/// The first in full, then one line for each of at most `most` other messages.
fn describe_repeats(repeats: &[&Diagnostic], most: usize) -> String {
    let Some((first, others)) = repeats.split_first() else {
        return String::new();
    };
    let mut text = describe(first);
    if others.is_empty() {
        return text;
    }
    let mut seen = HashSet::from([(&first.message, &first.operand)]);
    let distinct = others
        .iter()
        .filter(|other| seen.insert((&other.message, &other.operand)));
    let mut lines: Vec<String> = distinct
        .take(most)
        .map(|other| location(other) + &message(other))
        .collect();
    if let rest @ 1.. = others.len() - lines.len() {
        lines.push(styled(
            DIM,
            format!("in {}: {ALL_LISTED}", counted(rest, "more place")),
        ));
    }
    let gap = text.split_off(text.trim_end_matches('\n').len() + 1);
    text.extend(
        lines
            .iter()
            .map(|line| format!("  {} {line}\n", styled(DIM, "also"))),
    );
    text + &gap
}

fn message(diagnostic: &Diagnostic) -> String {
    let operand = diagnostic
        .operand
        .as_deref()
        .map_or_else(String::new, |operand| match operand.split_once('/') {
            Some((kind, name)) if name.contains('/') => format!(" ({kind} {name})"),
            _ => format!(" (Operand {operand})"),
        });
    escape_controls(format!("{}{operand}", diagnostic.message))
}

fn location(Diagnostic { at, .. }: &Diagnostic) -> String {
    at.file
        .as_ref()
        .map(|_| format!("{}: ", escape_controls(at)))
        .unwrap_or_default()
}

pub fn failure(failure: &Failure) {
    print(&format!(
        "{} {}\n",
        styled(BAD, "error:"),
        escape_controls(&failure.0)
    ));
}

/// Progress, or a summary.
pub fn line(text: &str) {
    print(&format!("{text}\n"));
}

/// There is nowhere left to report a failure to write here.
fn print(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn describe(diagnostic: &Diagnostic) -> String {
    let (code, message, location) = (diagnostic.code, message(diagnostic), location(diagnostic));
    let (word, severity) = match diagnostic.severity {
        Severity::Note => {
            return format!(
                "{} {location}{message}\n",
                styled(DIM, format!("note[{code}]"))
            );
        }
        Severity::Warning => ("warning", miette::Severity::Warning),
        Severity::Error => ("error", miette::Severity::Error),
    };
    let excerpt = Excerpt::of(diagnostic);
    let message = if excerpt.is_some() {
        message
    } else {
        location + &message
    };
    let mut shown = MietteDiagnostic::new(message)
        .with_code(format!("{word}[{code}]"))
        .with_severity(severity);
    shown.help = diagnostic.help.as_ref().map(escape_controls);
    let report = match excerpt {
        Some(excerpt) => Report::new(shown.with_label(LabeledSpan::underline(excerpt.marked())))
            .with_source_code(excerpt),
        None => Report::new(shown),
    };
    // Unwrapped lines can be searched for in a log.
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_wrap_lines(false)
        .with_links(false)
        .with_context_lines(0);
    let mut text = String::new();
    let _ = handler.render_report(&mut text, report.as_ref());
    text.replacen("\n\n", "\n", 1) + "\n"
}

/// The one source line that the core allows to be shown.
struct Excerpt {
    file: String,
    line: usize,
    column: usize,
    text: String,
}

impl Excerpt {
    fn of(diagnostic: &Diagnostic) -> Option<Self> {
        let at = &diagnostic.at;
        // One character for one, so that the column still holds.
        let text = diagnostic
            .source_line
            .as_ref()
            .filter(|line| !line.is_empty())?
            .replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        Some(Self {
            file: escape_controls(at.file.as_ref()?),
            line: at.line? as usize,
            column: at.column? as usize,
            text,
        })
    }

    /// The word at the column.
    fn marked(&self) -> std::ops::Range<usize> {
        let mut rest = self
            .text
            .char_indices()
            .skip(self.column.min(self.text.chars().count()).saturating_sub(1));
        let start = rest.next().map_or(0, |(offset, _)| offset);
        start
            ..rest
                .find(|(_, c)| c.is_whitespace() || ",}]".contains(*c))
                .map_or(self.text.len(), |(offset, _)| offset)
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (whole, line, column) = (
            (0..self.text.len()).into(),
            self.line.saturating_sub(1),
            self.column.saturating_sub(1),
        );
        Ok(Box::new(MietteSpanContents::new_named(
            self.file.clone(),
            self.text.as_bytes(),
            whole,
            line,
            column,
            1,
        )))
    }
}
