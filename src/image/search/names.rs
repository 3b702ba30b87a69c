//! What the name of a key, variable or flag says about its value.

/// How strongly a name says that its value is an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    None,
    /// It has the word somewhere, as `--shell-image-win` does, or belongs to something named like an image.
    Loose,
    /// It ends with the word, as `workerImage` and `OPERATOR_IMAGE_NAME` do.
    Exact,
    /// The user has said so.
    Declared,
}

/// The words of `camelCase`, `SNAKE_CASE`, `--kebab-case` and `dotted.names`.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_end = |(a, b): (u8, u8)| {
            !b.is_ascii_alphanumeric() || b.is_ascii_uppercase() && !a.is_ascii_uppercase()
        };
        let end = rest
            .bytes()
            .zip(rest.bytes().skip(1))
            .position(is_end)
            .map_or(rest.len(), |last| last + 1);
        let (word, after) = rest.split_at_checked(end)?;
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

/// `list` has spaces between its words. Case does not count.
pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn has_word(name: &str, list: &str) -> bool {
    words(name).any(|word| is_one_of(word, list))
}

pub(super) fn ends_with_word(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|word| is_one_of(word, list))
}

/// A quick test that most names and texts fail.
pub(super) fn may_mention_image(text: &str) -> bool {
    text.as_bytes().windows(3).any(is_of_image)
}

#[inline]
pub(super) fn is_of_image(letters: &[u8]) -> bool {
    matches!(letters, b"mag" | b"MAG" | b"img" | b"Img" | b"IMG")
}

fn is_image_word(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word == "img"
        || ["image", "images", "imagename"]
            .iter()
            .any(|end| word.ends_with(end))
}

pub(super) fn naming(name: &str) -> Naming {
    const SAME_THING: &str = "name names ref reference uri url spec override";
    const SOMETHING_ELSE: &str = "pull policy secret secrets tag version digest stream streams format size type dir \
        path id family endpoint address addr host port server timeout";
    if !may_mention_image(name) {
        return Naming::None;
    }
    let words: Vec<&str> = words(name).collect();
    match words
        .iter()
        .rposition(|word| is_image_word(word))
        .and_then(|position| words.get(position + 1..))
    {
        None => Naming::None,
        Some(after) if after.iter().all(|word| is_one_of(word, SAME_THING)) => Naming::Exact,
        Some([.., last]) if is_one_of(last, SOMETHING_ELSE) => Naming::None,
        Some(_) => Naming::Loose,
    }
}

/// A quick test that most names and texts fail.
pub(super) fn may_mention_registry(text: &str) -> bool {
    text.as_bytes().windows(3).any(|letters| {
        matches!(
            letters,
            b"gis" | b"GIS" | b"hub" | b"Hub" | b"HUB" | b"epo" | b"EPO" | b"fix" | b"FIX"
        )
    })
}

/// Whether everything under this key selects or describes images, as a policy's `pattern` does.
pub(super) fn holds_mentions(key: &str) -> bool {
    const LAST: &str = "pattern patterns selector labels annotations deny allow allowlist denylist whitelist \
        blacklist match exclude preconditions conditions validate validations mirrors rego";
    const FIRST: &str = "allowed denied blocked exempt exclude excluded ignore ignored skip forbidden disallowed \
        banned trusted verify";
    let is_filter = words(key)
        .next()
        .is_some_and(|first| is_one_of(first, FIRST))
        && has_word(key, "images registries repos repositories references");
    // Policy engines put the key of a condition in brackets.
    let is_condition = key.ends_with(')') && !key.starts_with('+');
    is_filter
        || is_condition
        || key == "_example"
        || key.ends_with(".example")
        || ends_with_word(key, LAST)
}

/// Whether a string of this name is a query, a label or prose.
pub(super) fn is_mention(name: &str) -> bool {
    const LAST: &str = "expr expression query regex regexp glob filter condition description message summary label \
        taint taints toleration tolerations";
    ends_with_word(name, LAST) || holds_mentions(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_word_by_word_in_any_convention() {
        for (want, names) in [
            (
                Naming::Exact,
                "image imageName --worker-image CSI_ATTACHER_IMAGE OPERATOR_IMAGE_NAME --img OCIImage",
            ),
            (
                Naming::Exact,
                "docker_image baseimage KAFKA_IMAGES sidecar.istio.io/proxyImage /spec/containers/0/image",
            ),
            (
                Naming::Loose,
                "-shell-image-win RELATED_IMAGE_AGENT images.json",
            ),
            (
                Naming::None,
                "imagePullPolicy imageTag IMAGE_PULL_SECRETS imageStreamTag magic imagine --config",
            ),
        ] {
            names
                .split(' ')
                .for_each(|name| assert_eq!(naming(name), want, "{name}"));
        }
    }
}
