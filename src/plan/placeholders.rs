//! `${fitout.*}` in a Blueprint's manifests. They are filled inside parsed scalars, once, so text never becomes structure.

use super::guard;
use super::values::Values;
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::image::FieldFinder;
use crate::object::placeholder::{self, OPEN, SPLICE};
use crate::object::{Object, check_namespace};
use crate::yaml::{Entry, Node};
use std::collections::{BTreeSet, HashSet};

impl Values<'_> {
    pub fn fill(
        &self,
        object: &Object,
        finder: &FieldFinder,
        faults: &mut Vec<Diagnostic>,
    ) -> Object {
        let known_faults = faults.len();
        let (root, parameters_used) = self.fill_tree(object, finder, true, faults);
        let Some(root) = root else {
            return object.clone();
        };
        let filled = Object {
            root,
            document: object.document.clone(),
        };
        if parameters_used > 0
            && faults
                .iter()
                .skip(known_faults)
                .all(|fault| fault.code != Code::PlaceholderForbidden)
        {
            let without_parameters = || {
                let (root, _) = self.fill_tree(object, finder, false, &mut Vec::new());
                Object {
                    root: root.unwrap_or_else(|| object.root.clone()),
                    document: None,
                }
            };
            faults.extend(
                finder
                    .supplied_image(&filled, without_parameters)
                    .map(|at| forbidden("an image").at(&at)),
            );
        }
        faults.extend(check_identity(&filled, object));
        filled
    }

    /// The tree unless it stays as it is, and how many parameters it uses.
    fn fill_tree(
        &self,
        object: &Object,
        finder: &FieldFinder,
        fills_parameters: bool,
        faults: &mut Vec<Diagnostic>,
    ) -> (Option<Node>, usize) {
        let mut filler = Filler {
            values: self,
            object,
            finder,
            fills_parameters,
            keys: Vec::new(),
            supplied: Vec::new(),
            faults,
        };
        (filler.node(&object.root), filler.supplied.len())
    }
}

fn forbidden(what: &str) -> Diagnostic {
    Diagnostic::error(
        Code::PlaceholderForbidden,
        format!("a parameter may not supply {what}"),
    )
    .help(match what {
        "a service account" | "a role" | "a subject" => {
            "write it in the manifest, or name the field in the parameter's `supplies`"
        }
        _ => "write it in the manifest; an Operand chooses images through `containers`",
    })
}

/// The name in a scalar that is one placeholder and nothing else. In quotes it gives text, unless it is a splice.
fn whole_placeholder(node: &Node) -> Option<&str> {
    let name = placeholder::whole(node.as_str()?)?;
    (node.is_unquoted() || name.ends_with(SPLICE)).then_some(name)
}

struct Filler<'a> {
    values: &'a Values<'a>,
    object: &'a Object,
    finder: &'a FieldFinder,
    /// When false, each parameter is replaced by a word that cannot be part of an image.
    fills_parameters: bool,
    /// The keys that lead to the current node.
    keys: Vec<String>,
    /// For each use of a parameter so far, the guarded fields that it may supply.
    supplied: Vec<&'a BTreeSet<String>>,
    faults: &'a mut Vec<Diagnostic>,
}

/// Each method gives `None` for a node that stays as it is.
impl Filler<'_> {
    fn node(&mut self, node: &Node) -> Option<Node> {
        let used = self.supplied.len();
        let mut filled = match node.as_str() {
            Some(text) => self.scalar(node, text)?,
            None if node.is_map() => self.mapping(node)?,
            None => self.list(node)?,
        };
        filled.span = node.span;
        // Whether a variable holds an image depends on its name, so the whole entry is checked.
        let needs_check =
            node.text().is_some() || guard::is_image_variable(&self.keys, &filled, self.finder);
        if self.supplied.len() > used && needs_check {
            self.refuse_if_guarded(&filled, node, used);
        }
        Some(filled)
    }

    fn refuse_if_guarded(&mut self, supplied: &Node, at: &Node, since: usize) {
        let allowed = self
            .supplied
            .iter()
            .skip(since)
            .map(|it| (*it).clone())
            .reduce(|all, own| &all & &own);
        if let Some(what) = guard::forbidden(
            &mut self.keys,
            supplied,
            self.finder,
            &allowed.unwrap_or_default(),
        ) {
            self.faults
                .push(forbidden(what).at(&self.object.locate(at)));
        }
    }

    fn list(&mut self, list: &Node) -> Option<Node> {
        let filled: Vec<Option<Node>> = list.items().iter().map(|item| self.node(item)).collect();
        filled.iter().find(|item| item.is_some())?;
        let mut items = Vec::with_capacity(filled.len());
        for (new, old) in filled.into_iter().zip(list.items()) {
            let Some(new) = new else {
                items.push(old.clone());
                continue;
            };
            match whole_placeholder(old) {
                _ if new.is_null() => {}
                Some(name) if name.ends_with(SPLICE) && new.is_list() => {
                    items.extend(new.items().iter().filter(|item| !item.is_null()).cloned());
                }
                Some(name) if name.ends_with(SPLICE) => {
                    self.invalid(
                        format!(
                            "`{OPEN}{name}}}` gives {}, and only a list can be spliced",
                            new.describe()
                        ),
                        "remove the `...`",
                        old,
                    );
                }
                Some(name) if new.is_list() => {
                    self.report_nesting(name, old);
                    items.push(new);
                }
                _ => items.push(new),
            }
        }
        Some(Node::list(items))
    }

    /// No built-in kind has a list of lists.
    fn report_nesting(&mut self, name: &str, at: &Node) {
        let is_custom =
            self.object.group().contains('.') && !self.object.group().ends_with(".k8s.io");
        let severity = if is_custom {
            Severity::Warning
        } else {
            Severity::Error
        };
        let fault = Diagnostic::new(
            severity,
            Code::PlaceholderNestsList,
            format!("`{OPEN}{name}}}` gives a list, which becomes one item of this list"),
        );
        self.faults.push(
            fault
                .help(format!(
                    "to put its items in the list, write `{OPEN}{name}{SPLICE}}}`"
                ))
                .at(&self.object.locate(at)),
        );
    }

    fn mapping(&mut self, mapping: &Node) -> Option<Node> {
        let filled: Vec<Option<Entry>> = mapping
            .entries()
            .iter()
            .map(|entry| self.entry(entry))
            .collect();
        filled.iter().find(|entry| entry.is_some())?;
        let entries =
            filled
                .into_iter()
                .zip(mapping.entries())
                .filter_map(|(new, old)| match new {
                    Some(new) => (!new.value.is_null() || old.value.is_null()).then_some(new),
                    None => Some(old.clone()),
                });
        let entries: Vec<Entry> = entries.collect();
        let mut seen = HashSet::new();
        if let Some(repeated) = entries.iter().find(|entry| !seen.insert(&entry.key)) {
            self.invalid(
                format!(
                    "with its placeholders filled, the mapping has the key `{}` twice",
                    repeated.key
                ),
                "use another value",
                mapping,
            );
        }
        Some(Node::from_entries(entries))
    }

    fn entry(&mut self, entry: &Entry) -> Option<Entry> {
        let used = self.supplied.len();
        let key = self.text(&entry.key, &entry.value);
        let is_key_supplied = self.supplied.len() > used;
        self.keys
            .push(key.clone().unwrap_or_else(|| entry.key.to_string()));
        if let Some(name) = whole_placeholder(&entry.value).filter(|name| name.ends_with(SPLICE)) {
            self.invalid(
                format!("`{OPEN}{name}}}` is not an item of a list"),
                "remove the `...`",
                &entry.value,
            );
        }
        let value = self.node(&entry.value);
        if is_key_supplied {
            self.refuse_if_guarded(value.as_ref().unwrap_or(&entry.value), &entry.value, used);
        }
        self.keys.pop();
        (key.is_some() || value.is_some()).then(|| Entry {
            key: key.map_or_else(|| entry.key.clone(), Into::into),
            key_span: entry.key_span,
            value: value.unwrap_or_else(|| entry.value.clone()),
        })
    }

    fn scalar(&mut self, node: &Node, text: &str) -> Option<Node> {
        match whole_placeholder(node) {
            Some(name) => self
                .value(name.trim_end_matches(SPLICE), node)
                .inspect(|value| self.check_type(value, node)),
            None => self.text(text, node).map(Node::string),
        }
    }

    fn check_type(&mut self, value: &Node, at: &Node) {
        let keys: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        let takes_text = matches!(
            keys.as_slice(),
            [.., "env", "value"]
                | [.., "containers", "args" | "command"]
                | [.., "metadata", "labels" | "annotations", _]
                | ["data" | "stringData", _]
        );
        if takes_text && value.text().is_some() && value.as_str().is_none() && !value.is_null() {
            let warning = Diagnostic::warning(
                Code::PlaceholderNotText,
                format!(
                    "this placeholder gives {}, where Kubernetes takes only text",
                    value.describe()
                ),
            );
            self.faults
                .push(warning.help("put it in quotes").at(&self.object.locate(at)));
        }
    }

    fn text(&mut self, text: &str, at: &Node) -> Option<String> {
        let (before, rest) = text.split_once(OPEN)?;
        let mut filled = before.to_owned();
        for piece in rest.split(OPEN) {
            let Some((name, after)) = piece.split_once('}') else {
                self.invalid("a placeholder is not closed".into(), "end it with `}`", at);
                return None;
            };
            let value = self.value(name, at)?;
            if value.is_null() {
                self.invalid(
                    format!("`{OPEN}{name}}}` has no value, and stands inside a text"),
                    "give it a value, or a default",
                    at,
                );
            }
            filled.push_str(
                &value
                    .text()
                    .map_or_else(|| value.to_json().to_string(), String::from),
            );
            filled.push_str(after);
        }
        Some(filled)
    }

    fn value(&mut self, name: &str, at: &Node) -> Option<Node> {
        let found = self.values.by_name.get(name);
        self.supplied
            .extend(found.and_then(|value| value.supplies.as_ref()));
        match found {
            Some(value) if name == "version" && value.node.is_null() => {
                let fault = Diagnostic::error(
                    Code::VersionUnknown,
                    "`${fitout.version}` is used, and the version is not known",
                );
                self.faults
                    .push(fault.fix(Fix::SetVersion).at(&self.object.locate(at)));
            }
            Some(value) if value.supplies.is_some() && !self.fills_parameters => {
                return Some(Node::string("$X"));
            }
            Some(value) => return Some(value.node.clone()),
            None => {
                let fault = Diagnostic::error(
                    Code::PlaceholderInvalid,
                    format!("there is no placeholder `{OPEN}{name}}}`"),
                );
                self.faults.push(
                    fault
                        .suggest(name, self.values.by_name.keys().map(String::as_str))
                        .at(&self.object.locate(at)),
                );
            }
        }
        None
    }

    fn invalid(&mut self, message: String, help: &str, at: &Node) {
        self.faults.push(
            Diagnostic::error(Code::PlaceholderInvalid, message)
                .help(help)
                .at(&self.object.locate(at)),
        );
    }
}

/// A name or namespace that a placeholder made must still be one: it becomes part of an id, and of a URL.
fn check_identity(filled: &Object, original: &Object) -> Option<Diagnostic> {
    let is_changed =
        |key| filled.root.at(&["metadata", key]) != original.root.at(&["metadata", key]);
    let is_bad = |name: &str| {
        matches!(name, "" | "." | "..")
            || name.contains(|c: char| "/%".contains(c) || c.is_control() || c.is_whitespace())
    };
    let (key, fault) = if is_changed("name") && is_bad(filled.name()) {
        let fault = Diagnostic::error(
            Code::NameInvalid,
            format!(
                "with its placeholders filled, the name is `{}`",
                filled.name()
            ),
        );
        (
            "name",
            fault.help("a name is a string that is not empty, with no `/`, `%` or space"),
        )
    } else if is_changed("namespace") {
        let namespace = filled.root.at(&["metadata", "namespace"])?;
        (
            "namespace",
            check_namespace(namespace.as_str().unwrap_or_default())?,
        )
    } else {
        return None;
    };
    Some(fault.at(&original.located().keys(&["metadata", key])))
}
