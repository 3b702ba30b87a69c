//! Diagnostics, on standard error.

use crate::output::{BAD, DIM, Failure, counted, escape_controls, styled};
use fitout::{Diagnostic, Severity};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents};
use miette::{Report, SourceCode, SourceSpan, SpanContents};
use std::io::Write;
use std::process::ExitCode;

/// Past this, more warnings or notes bury the ones before. Errors are all shown.
const MOST_REMARKS: usize = 50;

/// Prints the diagnostics, errors last where the eye ends, and gives the exit status.
pub fn conclude(diagnostics: &[Diagnostic]) -> ExitCode {
    let mut text = String::new();
    let of = |severity| diagnostics.iter().filter(move |diagnostic| diagnostic.severity == severity);
    for (severity, noun) in [(Severity::Note, "more note"), (Severity::Warning, "more warning")] {
        text.extend(of(severity).take(MOST_REMARKS).map(describe));
        if let Some(rest) = of(severity).count().checked_sub(MOST_REMARKS).filter(|rest| *rest > 0) {
            text += &(styled(DIM, format!("{}: `fitout explain -o json` lists them all", counted(rest, noun))) + "\n");
        }
    }
    text.extend(of(Severity::Error).map(describe));
    let errors = of(Severity::Error).count();
    if errors > 0 {
        text += &(styled(BAD, counted(errors, "error")) + "\n");
    }
    print(&text);
    if errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub fn failure(failure: &Failure) {
    print(&format!("{} {}\n", styled(BAD, "error:"), escape_controls(&failure.0)));
}

/// There is nowhere left to report a failure to write here.
fn print(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn describe(diagnostic: &Diagnostic) -> String {
    let Diagnostic { code, at, .. } = diagnostic;
    let kind = diagnostic.operand_kind.as_deref().unwrap_or("Operand");
    let operand = diagnostic.operand.as_ref().map(|operand| format!(" ({kind} {operand})")).unwrap_or_default();
    let message = escape_controls(format!("{}{operand}", diagnostic.message));
    let location = at.file.as_ref().map(|_| format!("{}: ", escape_controls(at))).unwrap_or_default();
    let (word, severity) = match diagnostic.severity {
        Severity::Note => return format!("{} {location}{message}\n", styled(DIM, format!("note[{code}]"))),
        Severity::Warning => ("warning", miette::Severity::Warning),
        Severity::Error => ("error", miette::Severity::Error),
    };
    let excerpt = Excerpt::of(diagnostic);
    let message = if excerpt.is_some() { message } else { location + &message };
    let mut shown = MietteDiagnostic::new(message).with_code(format!("{word}[{code}]")).with_severity(severity);
    shown.help = diagnostic.help.as_ref().map(escape_controls);
    let report = match excerpt {
        Some(excerpt) => {
            Report::new(shown.with_label(LabeledSpan::underline(excerpt.marked()))).with_source_code(excerpt)
        }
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
        let mut rest = self.text.char_indices().skip(self.column.min(self.text.chars().count()).saturating_sub(1));
        let start = rest.next().map_or(0, |(offset, _)| offset);
        start..rest.find(|(_, c)| c.is_whitespace() || ",}]".contains(*c)).map_or(self.text.len(), |(offset, _)| offset)
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (whole, line, column) =
            ((0..self.text.len()).into(), self.line.saturating_sub(1), self.column.saturating_sub(1));
        Ok(Box::new(MietteSpanContents::new_named(self.file.clone(), self.text.as_bytes(), whole, line, column, 1)))
    }
}
