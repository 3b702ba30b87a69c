//! How a placeholder is written in a Blueprint's manifests.

pub(crate) const OPEN: &str = "${fitout.";
/// After a name, it asks for a list's items in place of the list.
pub(crate) const SPLICE: &str = "...";

/// The name, with its dots if it is a splice, in a text that is one placeholder and nothing else.
pub(crate) fn whole(text: &str) -> Option<&str> {
    text.strip_prefix(OPEN)?
        .strip_suffix('}')
        .filter(|name| !name.contains('}'))
}
