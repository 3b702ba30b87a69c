//! Writing to standard output.

use anstyle::{AnsiColor, Style};
use std::fmt::Display;
use std::io::{ErrorKind, Write};

pub const HEADING: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Something outside the input's content went wrong, such as a file that cannot be opened.
pub struct Failure(pub String);

impl From<fitout::live::ReadError> for Failure {
    fn from(error: fitout::live::ReadError) -> Self {
        Self(error.0)
    }
}

/// A reader that has closed the pipe has all it wants.
fn write(mut out: impl Write, bytes: &[u8]) -> Result<(), Failure> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    write(std::io::stdout().lock(), bytes)
}

/// Colour is kept only on a terminal.
pub fn print_styled(text: &str) -> Result<(), Failure> {
    write(anstream::stdout().lock(), text.as_bytes())
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|error| Failure(format!("cannot write JSON: {error}")))?;
    print((text + "\n").as_bytes())
}

/// Users' text with its control characters spelt out, so that it cannot steer a terminal or forge a line.
pub fn escape_controls(text: impl Display) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut out = String::new();
    for c in text.to_string().chars() {
        if is_control(c) {
            out.extend(c.escape_default())
        } else {
            out.push(c)
        }
    }
    out
}

/// Harmless text in a style.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", escape_controls(text))
}

/// `apps/Deployment/team-a/chat` as `Deployment team-a/chat`.
pub fn label(id: &str) -> String {
    match *id.splitn(4, '/').collect::<Vec<_>>() {
        [_, kind, "", name] => format!("{kind} {name}"),
        [_, kind, namespace, name] => format!("{kind} {namespace}/{name}"),
        _ => id.into(),
    }
}

/// Such as "1 object" or "2 objects".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Where something is written, to follow a phrase.
pub fn written(at: &fitout::Location) -> String {
    at.file
        .as_ref()
        .map(|_| format!("  {}", styled(DIM, at)))
        .unwrap_or_default()
}
