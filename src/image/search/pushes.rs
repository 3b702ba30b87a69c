//! Whether a command writes to an image, rather than pulls it. A mirror must not take the place of a build's target.

use super::cursor::Cursor;
use super::names::{has_word, is_one_of};

/// How many words of a command are looked at, which keeps the search linear.
const REACH: usize = 24;
const TOOLS: &str = "docker podman buildah nerdctl crane gcrane skopeo oras regctl cosign";

/// `before` is the string's own text in front of the image. Earlier items of its list are part of the command too.
pub(super) fn is_pushed(cursor: &Cursor<'_>, before: &str) -> bool {
    let earlier = cursor
        .from
        .and_then(|(list, _, position)| list.node.items().get(..position))
        .unwrap_or_default();
    let texts = std::iter::once(before).chain(earlier.iter().rev().map_while(|item| item.as_str()));
    let mut words = Vec::new();
    for text in texts.take(REACH) {
        let near = text
            .get(text.ceil_char_boundary(text.len().saturating_sub(40 * REACH))..)
            .unwrap_or_default();
        let joined = near.replace("\\\n", " ");
        let command = joined
            .rsplit(['\n', ';', '&', '|'])
            .next()
            .unwrap_or_default();
        words.extend(
            command
                .rsplit([' ', '\t', '=', '"', '\''])
                .filter(|word| !word.is_empty())
                .map(String::from),
        );
        if command.len() < joined.len() {
            break;
        }
    }
    let is_tool = |word: &String| is_one_of(word.rsplit('/').next().unwrap_or_default(), TOOLS);
    let Some(arguments) = words
        .iter()
        .position(is_tool)
        .and_then(|tool| words.get(..tool))
    else {
        return false;
    };
    let has = |list| arguments.iter().any(|word| is_one_of(word, list));
    let has_source = arguments
        .iter()
        .any(|word| word.contains(['/', ':']) && word != "docker://");
    has("push")
        || has("build bud")
            && arguments
                .first()
                .is_some_and(|flag| is_one_of(flag, "-t --tag"))
        || has("copy cp tag") && has_source
}

/// Such as `--destination` and `output-image`.
pub(super) fn names_a_target(name: &str) -> bool {
    name == "--destination"
        || has_word(name, "image") && has_word(name, "output destination dest push")
}
