//! Regular expressions. Kubernetes has Go's syntax, which is rewritten where `regex_lite` would read it differently.

use super::function::{
    Function, INT, Operands, Outcome, STRING, boolean, charge, global, list, method, string,
};
use regex_lite::{Regex, RegexBuilder};

const LARGEST_PROGRAM: usize = 64 << 10;
/// About as many as fit in the largest program.
const MOST_STATES: u64 = 2000;
/// One step takes one state over one byte.
const STEPS_PER_UNIT: u64 = 40;
/// A short pattern such as `a{999}` compiles to a long program.
const COMPILING: u64 = 1000;
/// Go's `\s` has no vertical tab.
const SPACE: &str = r"\t\n\f\r ";
const NOT_SPACE: &str = r"\x00-\x08\x0B\x0E-\x1F!-\x{10FFFF}";

pub(super) const FUNCTIONS: &[Function] = &[
    global("matches", &[STRING, STRING], matches),
    method("matches", &[STRING, STRING], matches),
    method("find", &[STRING, STRING], |it| {
        let found = compile(it)?.0.find(it.text(0));
        string(found.map_or("", |found| found.as_str()))
    }),
    method("findAll", &[STRING, STRING, INT], find_all).last_optional(),
];

fn matches<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    boolean(compile(it)?.0.is_match(it.text(0)))
}

fn find_all<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (text, (regex, pattern)) = (it.text(0), compile(it)?);
    let mut items = Vec::new();
    for found in regex.find_iter(text).take(it.limit(2)) {
        // The next search reads again what this one has read beyond its match.
        let rest = (text.len() - found.end()) as u64;
        pattern.charge_search(if pattern.may_read_far {
            rest
        } else {
            rest.min(4 * pattern.states)
        })?;
        items.push(string(found.as_str())?);
    }
    list(items)
}

/// Pays for one search of the whole text too.
fn compile(it: Operands<'_, '_>) -> Result<(Regex, Pattern), String> {
    let (text, source) = (it.text(0), it.text(1));
    charge(COMPILING + source.len() as u64)?;
    let pattern = Pattern::read(source);
    // The engine sets room aside for each group in each state.
    charge(pattern.groups * pattern.states / STEPS_PER_UNIT)?;
    pattern.charge_search(text.len() as u64)?;
    if pattern.ignores_case && needs_unicode_case(source, text) {
        return Err("`(?i)` is missing for letters outside ASCII".into());
    }
    let mut builder = RegexBuilder::new(&pattern.rewritten);
    let regex = builder.size_limit(LARGEST_PROGRAM).build();
    Ok((regex.map_err(|error| error.to_string())?, pattern))
}

fn needs_unicode_case(source: &str, text: &str) -> bool {
    // The Kelvin sign and the long s are other cases of `k` and `s`.
    let folds_to_ascii = |text: &str| text.contains(['\u{212A}', '\u{17F}']);
    let has_case = |c: char| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase());
    let may_name_letters = !source.is_ascii() || source.contains(r"\x");
    folds_to_ascii(text) || folds_to_ascii(source) || (may_name_letters && text.contains(has_case))
}

#[derive(Default)]
struct Pattern {
    rewritten: String,
    /// No fewer than the program has.
    states: u64,
    groups: u64,
    /// A search may go on to the end of the text before it settles for a short match, as with `a.*b|a`.
    may_read_far: bool,
    ignores_case: bool,
}

impl Pattern {
    fn charge_search(&self, bytes: u64) -> Result<(), String> {
        charge(1 + bytes * self.states / STEPS_PER_UNIT)
    }

    fn read(source: &str) -> Self {
        let mut pattern = Self::default();
        let (mut rest, mut copies, mut previous) = (source, 1_u64, ' ');
        while let Some(c) = take(&mut rest) {
            let mut is_unbounded = matches!(c, '*' | '+');
            match c {
                '\\' => pattern.escape(&mut rest, false),
                '[' => pattern.class(&mut rest),
                '{' => match counts(rest) {
                    Some(counts) => {
                        let most = counts.split(',').filter_map(|it| it.parse().ok()).max();
                        copies = copies.saturating_mul(most.unwrap_or(u64::MAX).max(1));
                        is_unbounded = counts.ends_with(',');
                        pattern.rewritten.extend(["{", counts, "}"]);
                        rest = rest.get(counts.len() + 1..).unwrap_or_default();
                    }
                    None => pattern.literal(c),
                },
                '(' => {
                    pattern.groups += 1;
                    let flags = rest.strip_prefix('?').unwrap_or_default().chars();
                    let mut flags = flags.take_while(char::is_ascii_alphabetic);
                    pattern.ignores_case |= flags.any(|flag| flag == 'i');
                    pattern.rewritten.push(c);
                }
                _ => pattern.rewritten.push(c),
            }
            // What repeats one character at the very end reads only what it matches.
            pattern.may_read_far |= is_unbounded && (previous == ')' || !rest.is_empty());
            previous = c;
        }
        let states = copies.saturating_mul(2 * source.len() as u64 + 4);
        pattern.states = states.min(MOST_STATES);
        pattern
    }

    fn literal(&mut self, c: char) {
        self.rewritten += &regex_lite::escape(c.encode_utf8(&mut [0; 4]));
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, rest: &mut &str, is_in_class: bool) {
        match take(rest) {
            Some(c @ ('s' | 'S')) => {
                let set = if c == 's' { SPACE } else { NOT_SPACE };
                let (open, close) = if is_in_class { ("", "") } else { ("[", "]") };
                self.rewritten.extend([open, set, close]);
                // A dash after a set does not make a range.
                if is_in_class && let Some(after) = rest.strip_prefix('-') {
                    self.literal('-');
                    *rest = after;
                }
            }
            Some('Q') if !is_in_class => {
                let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
                self.rewritten += &regex_lite::escape(quoted);
                *rest = after;
            }
            Some(c @ ('x' | 'p' | 'P')) if rest.starts_with('{') => {
                let (name, after) = rest.split_once('}').unwrap_or((rest, ""));
                self.rewritten += &format!("\\{c}{name}}}");
                *rest = after;
            }
            // `\<` and `\>` would be the ends of a word.
            Some(c) if c.is_ascii_punctuation() => self.literal(c),
            other => self.rewritten.extend(['\\'].into_iter().chain(other)),
        }
    }

    /// Reads what follows `[`.
    fn class(&mut self, rest: &mut &str) {
        self.rewritten.push('[');
        if let Some(after) = rest.strip_prefix('^') {
            self.rewritten.push('^');
            *rest = after;
        }
        let mut is_first = true;
        while let Some(c) = take(rest) {
            match c {
                ']' if !is_first => return self.rewritten.push(c),
                '\\' => self.escape(rest, true),
                '[' if rest.starts_with(':') => {
                    let (name, after) = rest.split_once(']').unwrap_or((rest, ""));
                    self.rewritten.extend(["[", name, "]"]);
                    *rest = after;
                }
                '-' if !is_first => self.rewritten.push(c),
                _ => self.literal(c),
            }
            is_first = false;
        }
    }
}

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next();
    *rest = chars.as_str();
    first
}

/// The `2`, `2,` or `2,5` that follows a brace. Any other brace stands for itself.
fn counts(rest: &str) -> Option<&str> {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let counts = rest.strip_suffix(after)?;
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    let is_plain = |count: &str| !count.contains(',') && (count == "0" || !count.starts_with('0'));
    (after.starts_with('}') && !least.is_empty() && is_plain(least) && is_plain(most))
        .then_some(counts)
}
