//! The words of a text that could be references, each with the name that the text gives it.

use super::field::Extent;
use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    /// `NAME` in `NAME=word`, `NAME: word` or `--NAME word`.
    pub name: Option<&'a str>,
    /// Less than whole where the rest is filled in later, as in `quay.io/team/app:${TAG}`.
    pub extent: Extent,
    /// It follows `oci://` or `docker://`.
    pub is_address: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'/' | b':' | b'@')
}

/// Comment lines, web addresses, keys, and words that are the tail of a variable or part of a pattern are left out.
pub(super) fn words(text: &str) -> Vec<Word<'_>> {
    let (mut found, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if !["#", "//"]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark))
        {
            add_line(line, start, &mut found);
        }
        start += line.len();
    }
    found
}

fn add_line<'a>(line: &'a str, line_start: usize, found: &mut Vec<Word<'a>>) -> Option<()> {
    let (mut previous, mut name, mut end) = ("", None, 0);
    loop {
        let mut start = end + line.get(end..)?.bytes().position(is_word_byte)?;
        let gap = line.get(end..start)?;
        end = start
            + line
                .get(start..)?
                .bytes()
                .take_while(|byte| is_word_byte(*byte))
                .count();
        // The letter of an escape such as `\n` is no part of what follows it.
        let is_after_escape = gap.ends_with('\\') && line.get(start..)?.starts_with(['n', 't']);
        start += usize::from(is_after_escape);
        let run = line.get(start..end)?;
        name = name_after(previous, gap, name);
        previous = run;
        let (scheme, run) = split_scheme(run).unwrap_or(("", run));
        let is_address = matches!(scheme, "oci" | "docker");
        if !is_address && previous.len() > run.len() {
            end += line
                .get(end..)?
                .bytes()
                .take_while(|byte| !b" \t\n\"',".contains(byte))
                .count();
            continue;
        }
        let rest = line.get(end..)?;
        let is_tail = !is_after_escape
            && gap.ends_with(|c: char| "$})%*+~^\\".contains(c) || c.is_alphabetic());
        if is_tail
            || rest.starts_with(['*', '?', '+', '[', '(', '='])
            || name.is_none() && !is_address && !run.contains(['/', ':'])
        {
            continue;
        }
        // A label or a shell's default may stand before a reference: `web:quay.io/a:1`, `${WEB:-quay.io/a:1}`.
        let (name, text) = match run.split_once(':') {
            Some((label, after))
                if !label.contains('/') && after.split_once('/').is_some_and(is_registry_first) =>
            {
                (Some(label), after.trim_start_matches('-'))
            }
            _ => (name, run),
        };
        let start = line_start + end - text.len();
        let (text, extent) = match text.trim_end_matches(['.', ':']) {
            _ if rest.starts_with(['$', '{', '%', '<']) => known_start(text),
            // The library that reads these refuses a name with both a tag and a digest.
            whole if scheme == "docker" => (whole, Extent::TagOnly),
            whole => (whole, Extent::Whole),
        };
        if !text.is_empty() {
            found.push(Word {
                text,
                range: start..start + text.len(),
                name,
                extent,
                is_address,
            });
        }
    }
}

fn split_scheme(run: &str) -> Option<(&str, &str)> {
    let end = run.as_bytes().windows(3).position(|it| it == b"://")?;
    Some((run.get(..end)?, run.get(end + 3..)?))
}

fn is_registry_first((first, _): (&str, &str)) -> bool {
    first.contains('.')
}

/// What is sure of a word that a placeholder goes on with.
fn known_start(text: &str) -> (&str, Extent) {
    let last_part = text.rfind('/').unwrap_or_default();
    let (end, extent) = match text.get(last_part..).and_then(|part| part.find([':', '@'])) {
        Some(tag) => (last_part + tag, Extent::Repository),
        None => (last_part, Extent::Prefix),
    };
    (text.get(..end).unwrap_or_default(), extent)
}

/// The name of the word that follows `previous` and `gap`. `last_name` is that of `previous`.
fn name_after<'a>(previous: &'a str, gap: &str, last_name: Option<&'a str>) -> Option<&'a str> {
    match gap.trim_matches([' ', '\t', '"', '\'', '\\', '[']) {
        // In `"image": "x"`, the colon is a run of its own.
        "" | "=" if previous == ":" => last_name,
        "=" => Some(previous),
        "" if previous.starts_with('-')
            || previous.ends_with(':')
            || matches!(gap, "\"" | "'" | "\\\"") =>
        {
            Some(previous.trim_end_matches(':'))
        }
        "," if previous.starts_with('-') => Some(previous),
        "," => last_name,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_found_with_their_names() {
        for (text, want) in [
            ("--image=a:1,b:2 c:3", "--image=a:1 --image=b:2 c:3"),
            ("run -shell-image q.io/a:1.", "-shell-image=q.io/a:1"),
            ("  image = \"a:1\"\n# image = \"b:1\"", "image=a:1"),
            ("{{ if x }}\"image\": \"a:1\"", "image=a:1"),
            ("pull oci://q.io/a:1 q.io/b/c-${X}", "q.io/a:1 q.io/b..."),
            ("${WEB:-q.io/a:1} x\\nq.io/b:1", "WEB=q.io/a:1 q.io/b:1"),
            (
                "https://h.io/a:1?image=q.io/a:1 $HOST/a:1 q.io/a:1.* q.io/b:v${TAG}",
                "q.io/b...",
            ),
        ] {
            let shown = |word: &super::Word<'_>| {
                assert_eq!(text.get(word.range.clone()), Some(word.text));
                let name = word.name.map(|name| format!("{name}=")).unwrap_or_default();
                format!(
                    "{name}{}{}",
                    word.text,
                    if word.extent == super::Extent::Whole {
                        ""
                    } else {
                        "..."
                    }
                )
            };
            assert_eq!(
                super::words(text)
                    .iter()
                    .map(shown)
                    .collect::<Vec<_>>()
                    .join(" "),
                want,
                "{text}"
            );
        }
    }
}
