//! Faults and remarks, as data. Every layer reports through these types.

mod code;
mod fix;
mod mask;

pub use code::Code;
pub(crate) use fix::Fix;
pub(crate) use mask::mask_passwords;
use serde::Serialize;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Blocks the Operand that it concerns, or all of them.
    Error,
    /// The result stands, but may not be what was meant.
    Warning,
    /// Something that Fitout assumed or left alone.
    Note,
}

/// Where something is written. All parts are absent for a flag or a built-in rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Location {
    /// The path, as the request gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Counted from 1, in characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

impl Location {
    pub(crate) fn of_file(path: &str) -> Self {
        Self {
            file: Some(path.into()),
            ..Self::default()
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{file}:{line}"),
            (Some(file), None) => out.write_str(file),
            (None, _) => out.write_str("the options"),
        }
    }
}

/// One fault or remark.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Diagnostic {
    /// Stable: match on this, as the wording may change.
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// How to fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// What `help` is worded from.
    #[serde(skip)]
    pub(crate) fix: Option<Fix>,
    #[serde(flatten)]
    pub at: Location,
    /// The line within the value, counted from 1, when it is in the text under a key of the configuration.
    #[serde(default, rename = "valueLine", skip_serializing_if = "Option::is_none")]
    pub value_line: Option<u32>,
    /// `NAMESPACE/NAME` of the Operand, when it concerns just one. For an accepted kind, `KIND/NAMESPACE/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operand: Option<String>,
    /// The source line, unless it may hold a key, a password or a Secret's value.
    #[serde(skip)]
    pub source_line: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        let (message, at) = (mask_passwords(message.into()), Location::default());
        let (help, fix, value_line, operand, source_line) = Default::default();
        Self {
            code,
            severity,
            message,
            help,
            fix,
            at,
            value_line,
            operand,
            source_line,
        }
    }

    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub(crate) fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    /// Plain advice, which must name no flag.
    pub(crate) fn help(self, advice: impl Into<String>) -> Self {
        self.fix(Fix::Advice(mask_passwords(advice.into())))
    }

    /// Adds to the advice, if there is any, what only a command line can follow.
    pub(crate) fn flag_help(self, text: impl Into<String>) -> Self {
        let advice = self.help.clone();
        self.fix(Fix::Flag {
            advice,
            text: text.into(),
        })
    }

    pub(crate) fn fix(self, fix: Fix) -> Self {
        Self {
            help: Some(mask_passwords(fix.on_command_line())),
            fix: Some(fix),
            ..self
        }
    }

    /// The help for someone who reads a status or the console, and has no command line to give a flag to.
    pub fn help_in_cluster(&self) -> Option<String> {
        Some(mask_passwords(self.fix.as_ref()?.in_cluster()?))
    }

    pub(crate) fn at(mut self, located: &impl Locate) -> Self {
        self.at = located.location();
        self.source_line = located
            .source_line()
            .filter(|line| !mask::may_hold_password(line));
        let in_value = located.value_line();
        self.value_line = in_value.as_ref().map(|line| line.number);
        if let Some(ValueLine {
            key,
            number,
            is_escaped: true,
        }) = in_value
        {
            self.message += &format!(" (line {number} of `{key}`)");
        }
        self
    }

    pub(crate) fn did_you_mean(self, name: &str) -> Self {
        self.fix(Fix::DidYouMean(format!("`{name}`")))
    }

    /// Whether it has found a name that is near the one that was written.
    #[cfg(feature = "wasm")]
    pub(crate) fn is_about_typo(&self) -> bool {
        matches!(
            self.fix,
            Some(Fix::DidYouMean(_) | Fix::MatchPodImage { near: Some(_) })
        )
    }

    /// Suggests the nearest of `known`, or lists them when none is near.
    pub(crate) fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 24;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(given, known.iter().copied()) {
            Some(name) => self.did_you_mean(name),
            None if known.is_empty() || known.len() > LISTED => self,
            None => self.help(format!("expected one of: {}", known.join(", "))),
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Something that a diagnostic can point at. A bare [`Location`] is never quoted.
pub(crate) trait Locate {
    fn location(&self) -> Location;

    fn source_line(&self) -> Option<String> {
        None
    }

    fn value_line(&self) -> Option<ValueLine<'_>> {
        None
    }
}

/// A line of the text under a key of a ConfigMap.
pub(crate) struct ValueLine<'a> {
    pub key: &'a str,
    pub number: u32,
    /// The file has the text in quotes, as in `"a\nb"`, so the file's line does not say which line is meant.
    pub is_escaped: bool,
}

impl Locate for Location {
    fn location(&self) -> Location {
        self.clone()
    }
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// Whether the file `path` has added so many to the `known` faults that reading on is pointless. If so, says that.
pub(crate) fn has_enough_faults(faults: &mut Vec<Diagnostic>, known: usize, path: &str) -> bool {
    const MOST: usize = 1000;
    let is_enough = faults.len() >= known + MOST;
    if is_enough {
        let fault = Diagnostic::error(
            Code::LimitExceeded,
            format!("reading stopped after {MOST} faults"),
        );
        faults.push(
            fault
                .help("is this the right file?")
                .at(&Location::of_file(path)),
        );
    }
    is_enough
}

/// `text` as one word of a POSIX shell, for a help that can be pasted.
pub(crate) fn shell_quoted(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./:=@".contains(c);
    if !text.is_empty() && text.chars().all(is_safe) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The name that `given` is most likely a slip for.
pub(crate) fn nearest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_NAME: usize = 300;
    let fold = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let given = fold(given);
    let tolerance = (given.len() / 3).clamp(1, 4);
    known
        .into_iter()
        .map(|name| (fold(name), name))
        .filter(|(folded, _)| {
            given.len() <= LONGEST_NAME && folded.len().abs_diff(given.len()) <= tolerance
        })
        .map(|(folded, name)| (strsim::osa_distance(&given, &folded), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, name)| name)
}
