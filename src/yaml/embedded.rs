//! YAML or JSON that a string holds, such as a ConfigMap's value.

use super::document::{Document, read_documents};
use super::located::Located;
use super::node::Node;
use super::parse::Keys;
use super::source::Source;
use std::rc::Rc;

pub(crate) struct Embedded {
    source: Rc<Source>,
    documents: Vec<Document>,
    /// The one document, or a list of them.
    pub root: Node,
}

impl Embedded {
    /// `None` unless the whole string is mappings or lists. That is no fault: most strings are something else.
    pub fn read(string: &Located) -> Option<Self> {
        let text = string.node.as_str()?;
        if !text.trim_start().starts_with(['{', '[']) && !text.trim().contains('\n') {
            return None;
        }
        let (source, mut faults) = (string.embedded(), Vec::new());
        let documents = read_documents(&source, Keys::AsWritten, &mut faults);
        // Aliases can make a short text stand for a huge tree.
        let mut budget = text.len().saturating_mul(4);
        let is_data =
            |document: &Document| is_data(&document.root) && fits(&document.root, &mut budget);
        if !faults.is_empty() || !documents.iter().all(is_data) {
            return None;
        }
        let root = match documents.as_slice() {
            [] => return None,
            [only] => only.root.clone(),
            several => Node::list(several.iter().map(|document| document.root.clone())),
        };
        Some(Self {
            source,
            documents,
            root,
        })
    }

    pub fn located(&self) -> Located {
        Located::new(&self.source, &self.root)
    }

    /// The text, changed only where `edited` differs from `root`. `None` when that cannot be done in place: written
    /// afresh, it would lose its comments and might stop being JSON.
    pub fn text_for(&self, edited: &Node) -> Option<String> {
        let roots = if self.documents.len() == 1 {
            std::slice::from_ref(edited)
        } else {
            edited.items()
        };
        let (mut text, mut done) = (String::new(), 0);
        for (document, root) in self
            .documents
            .iter()
            .zip(roots)
            .filter(|(old, new)| !old.root.shares(new))
        {
            text += self.source.text.get(done..document.body.start)?;
            text += &document.patched(root, Keys::AsWritten)?;
            done = document.body.end;
        }
        Some(text + self.source.text.get(done..)?)
    }
}

/// A script with a colon in it may parse too, with a command for a key.
fn is_data(root: &Node) -> bool {
    let is_command = |key: &str| key.contains([' ', '=']) && key.contains(['/', ':']);
    root.is_list() || root.is_map() && !root.entries().iter().any(|entry| is_command(&entry.key))
}

/// Takes the tree's size from `budget`, and says whether that was enough.
fn fits(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1 + node.text().map_or(0, str::len));
    *budget > 0 && node.children().all(|(_, child)| fits(child, budget))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::to_yaml;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    const OLD: &str = "old.example/marker";

    fn noise() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            "[a-c '\"\\\\:#,é\n-]{0,12}".prop_map(Value::from),
            any::<i16>().prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::btree_map("[a-c]{1,3}", inner, 0..3).prop_map(|map| json!(map)),
            ]
        })
    }

    fn in_form(value: &Value, form: usize) -> String {
        match form {
            0 => format!("# a comment\n{}", to_yaml(&Node::from(value))),
            1 => value.to_string(),
            _ => format!("{value:#}\n"),
        }
    }

    /// A document whose `data` is `text`: as Fitout writes it, or in double quotes that are folded at each space.
    fn holding(text: &str, is_folded: bool) -> String {
        if is_folded {
            return format!(
                "data: {}\n",
                json!(text).to_string().replace(' ', "\\\n  \\ ")
            );
        }
        to_yaml(&Node::map([("data", Node::string(text))]))
    }

    fn read(text: &str) -> (Document, Embedded) {
        let document =
            read_documents(&Source::new("", text), Keys::AsKubectl, &mut Vec::new()).remove(0);
        let embedded = Embedded::read(&document.located().key("data")).unwrap();
        (document, embedded)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_edit_reads_back_and_leaves_other_bytes_alone(
            (before, after) in (noise(), noise()),
            (form, is_folded) in (0..3usize, any::<bool>()),
            new in "m\\.example/[a-z]{1,5}:[0-9.]{1,4}|1\\.10|no|007",
        ) {
            let text = holding(&in_form(&json!({"a": before, "image": OLD, "z": after}), form), is_folded);
            let (document, embedded) = read(&text);
            let (mut inner, mut outer) = (embedded.root.clone(), document.root.clone());
            inner.set("image", Node::string(&new));
            outer.set("data", Node::string(embedded.text_for(&inner).unwrap()));
            let written = document.text_for(&outer);
            prop_assert_eq!(read(&written).1.root, inner);
            let (head, tail) = text.split_once(OLD).unwrap();
            let middle = written.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
            prop_assert_eq!(middle.map(|middle| middle.trim_matches(['"', '\\'])), Some(new.as_str()), "{}", written);
        }
    }
}
