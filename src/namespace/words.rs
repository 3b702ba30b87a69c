//! Whether a word in a string means the namespace that it spells. Software is often named like its namespace, so most
//! such words are paths, programs, images or API groups.

use super::destination::Rename;
use super::field::{Field, names_a_namespace};
use super::moved::{ACCOUNT, MovedObjects};

/// How many bytes around a word are looked at, which keeps the search linear.
const REACH: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// The namespace, of something that moved.
    Follows,
    /// The namespace, but only the user knows whether it should change.
    Doubtful,
    Unrelated,
}

use Meaning::{Doubtful, Follows, Unrelated};

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_in_word(c)).next().unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c| !is_in_word(c)).next().unwrap_or_default()
}

/// Whether `text` starts with `separator` and a word.
fn continues_with(text: &str, separator: char) -> bool {
    text.strip_prefix(separator)
        .is_some_and(|rest| rest.starts_with(is_in_word))
}

fn ends_with_any(label: &str, endings: &[&str]) -> bool {
    let label = label.to_ascii_lowercase();
    endings.iter().any(|ending| {
        label
            .trim_end_matches('s')
            .ends_with(ending.trim_end_matches('s'))
    })
}

/// A place where a string has a namespace's name as a whole word.
pub(super) struct Word<'a> {
    pub offset: usize,
    before: &'a str,
    after: &'a str,
}

pub(super) fn find_words<'a>(text: &'a str, name: &str) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    for (offset, _) in text.match_indices(name) {
        let end = offset + name.len();
        let before = text
            .get(text.ceil_char_boundary(offset.saturating_sub(REACH))..offset)
            .unwrap_or_default();
        let after = text
            .get(end..text.floor_char_boundary(end + REACH))
            .unwrap_or_default();
        // The dash of a shell's `${NAME:-default}` is no part of the word.
        if (!before.ends_with(is_in_word) || before.ends_with(":-"))
            && !after.starts_with(is_in_word)
        {
            words.push(Word {
                offset,
                before,
                after,
            });
        }
    }
    words
}

impl<'a> Word<'a> {
    pub fn meaning(&self, field: &Field<'a>, rename: &Rename, moved: &MovedObjects<'_>) -> Meaning {
        let meaning = self.meaning_in_use(field, rename, moved);
        let line = self
            .before
            .rsplit_once('\n')
            .map_or(self.before, |(_, line)| line)
            .trim_start();
        let is_comment = field.text.contains('\n') && line.starts_with('#');
        if meaning == Doubtful && is_comment {
            Unrelated
        } else {
            meaning
        }
    }

    fn meaning_in_use(
        &self,
        field: &Field<'a>,
        rename: &Rename,
        moved: &MovedObjects<'_>,
    ) -> Meaning {
        let Self { before, after, .. } = *self;
        if before.ends_with('.') || after.starts_with(".svc") {
            return self.as_host(field, rename, moved);
        }
        if let Some(account) = self.account() {
            return if moved.has(ACCOUNT, account, rename) {
                Follows
            } else {
                Doubtful
            };
        }
        if let Some(path) = before.strip_suffix('/') {
            let is_api_path = matches!(last_word(path), "namespaces" | "namespace" | "ns");
            return if is_api_path { Doubtful } else { Unrelated };
        }
        if continues_with(after, '.') {
            return Unrelated;
        }
        match after.strip_prefix('/') {
            Some(rest) => self.as_namespaced_name(rest, field, rename, moved),
            None => self.as_value(field, rename, moved),
        }
    }

    /// `SERVICE.NS.svc` and `SERVICE.NS`.
    fn as_host(&self, field: &Field<'a>, rename: &Rename, moved: &MovedObjects<'_>) -> Meaning {
        // A regular expression has a backslash before each dot.
        let start = self
            .before
            .strip_suffix('.')
            .unwrap_or_default()
            .trim_end_matches('\\');
        let domain = self.after.trim_start_matches('\\').strip_prefix('.');
        let service = last_word(start);
        let has_moved = || moved.has("Service", service, rename);
        if field.is_label_or_name() {
            return Unrelated;
        }
        if let Some(domain) = domain.filter(|domain| domain.starts_with(is_in_word)) {
            let is_file = domain
                .strip_prefix("svc.")
                .is_some_and(|end| matches!(first_word(end), "crt" | "key" | "pem"));
            return match first_word(domain) {
                "svc" if is_file => Unrelated,
                "svc" if has_moved() => Follows,
                // The last two are in Linkerd's identities.
                "svc" | "pod" | "serviceaccount" | "cluster" => Doubtful,
                _ => Unrelated,
            };
        }
        // The short form may be a public host or a file, as in `web.shop` and `config.test`.
        let head = start.trim_end_matches(|c| is_in_word(c) || c == '.');
        let has_port = self
            .after
            .strip_prefix(':')
            .is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
        let is_in_url = head.ends_with("://") || head.ends_with('@');
        if head.ends_with('/') && !head.ends_with("//") || field.key(0) == "image" {
            return Unrelated;
        }
        // `POD.SERVICE`, where a StatefulSet's Service is named like its namespace.
        let is_pod = service.is_empty()
            || service
                .rsplit_once('-')
                .is_some_and(|(_, it)| it.parse::<u32>().is_ok());
        if is_pod && !has_moved() && moved.has("Service", &rename.from, rename) {
            return Unrelated;
        }
        let label = label_in(head).map_or_else(|| field.label(), |(label, _)| label);
        let is_host = ends_with_any(
            label,
            &[
                "host", "hostname", "server", "addr", "address", "endpoint", "dnsname",
            ],
        );
        match has_moved() {
            true if has_port || field.is_listed_with(&format!("{}.svc", field.text)) => Follows,
            true => Doubtful,
            false if has_port || is_in_url || is_host => Doubtful,
            false => Unrelated,
        }
    }

    /// The account in `system:serviceaccount:NS:NAME` or a SPIFFE id, or `*` for the group of all accounts.
    fn account(&self) -> Option<&'a str> {
        let rest = match self.before {
            before if before.ends_with("system:serviceaccounts:") => return Some("*"),
            before if before.ends_with("system:serviceaccount:") => {
                self.after.strip_prefix(':').unwrap_or_default()
            }
            before if before.ends_with("/ns/") => self.after.strip_prefix("/sa/")?,
            _ => return None,
        };
        Some(if rest.starts_with('*') {
            "*"
        } else {
            dotted_word(rest)
        })
    }

    /// `NS/NAME`, which an image or a relative path resembles.
    fn as_namespaced_name(
        &self,
        rest: &str,
        field: &Field<'a>,
        rename: &Rename,
        moved: &MovedObjects<'_>,
    ) -> Meaning {
        let name = dotted_word(rest);
        let after_name = rest.get(name.len()..).unwrap_or_default();
        let label = label_in(self.before).map_or_else(|| field.label(), |(label, _)| label);
        let is_image_or_path = label.to_ascii_lowercase().contains("image")
            || ends_with_any(
                label,
                &["repo", "repository", "path", "dir", "file", "chart"],
            )
            || after_name.starts_with(['/', '@']);
        #[rustfmt::skip]
        let names_an_object = names_a_namespace(label) || ends_with_any(label, &[
            "service", "svc", "secret", "secretname", "configmap", "config", "gateway", "certificate", "cert", "issuer",
            "account", "lease", "lock", "ref", "from", "host", "network",
        ]);
        let is_object =
            names_an_object || !continues_with(after_name, ':') && moved.has("", name, rename);
        if is_object && !is_image_or_path {
            Doubtful
        } else {
            Unrelated
        }
    }

    /// The name by itself.
    fn as_value(&self, field: &Field<'a>, rename: &Rename, moved: &MovedObjects<'_>) -> Meaning {
        if field.text == rename.from {
            if field.is_beside_moved_name(rename, moved) || field.selects_by_name(rename, moved) {
                return Follows;
            }
            if let Some(key) = field.selected_namespace_label() {
                // A label that the manifests put on their Namespace stays on it.
                let still_matches = !names_a_namespace(key)
                    && moved.namespace_label(rename, key) == Some(field.text);
                return if still_matches { Unrelated } else { Doubtful };
            }
        }
        let (label, is_assigned) = label_in(self.before).unwrap_or_else(|| (field.label(), true));
        if names_a_namespace(label) {
            return Doubtful;
        }
        // A name that nothing but the namespace has needs no other sign, when it is a setting's whole value.
        let is_whole_value =
            is_assigned && matches!(self.after.chars().next(), None | Some(',' | '|'));
        #[rustfmt::skip]
        let is_other_name = field.is_label_or_name() || field.is_program() || ends_with_any(label, &[
            "name", "id", "key", "label", "app", "job", "group", "categories", "class", "user", "db", "database", "prefix",
            "tag", "folder", "image", "account", "description", "environment", "env",
        ]);
        if is_whole_value
            && !is_other_name
            && !rename.is_shared()
            && !moved.is_software_name(rename)
        {
            Doubtful
        } else {
            Unrelated
        }
    }
}

/// The name that `text` starts with. It may hold dots.
fn dotted_word(text: &str) -> &str {
    text.split(|c| !is_in_word(c) && c != '.')
        .next()
        .unwrap_or_default()
        .trim_end_matches('.')
}

/// The key, flag or word in `before` that what comes next belongs to, and whether that is its value.
/// It looks past the earlier items of a list, as in `namespaces: [a, b, ` and `namespace=~"a|`.
fn label_in(before: &str) -> Option<(&str, bool)> {
    let mut rest = before;
    loop {
        let (word, gap) = pop_word(&mut rest)?;
        if word.starts_with('-') {
            return Some((word, true));
        }
        if gap.contains([':', '=']) {
            if !matches!(
                word,
                "value" | "values" | "names" | "matchNames" | "regex" | "replacement"
            ) {
                return Some((word, true));
            }
            // These say nothing themselves. What they belong to is named just above them.
            let mut above = std::iter::from_fn(|| pop_word(&mut rest))
                .map(|(word, _)| word)
                .take(4);
            return Some((
                above.find(|word| names_a_namespace(word)).unwrap_or(word),
                true,
            ));
        }
        let is_list_item = gap.contains([',', '|']) || gap.contains('\n') && gap.contains('-');
        if !is_list_item && !matches!(word, "in" | "notin") {
            return Some((word, false));
        }
    }
}

/// Takes the last word off `text`, and gives it with what came after it.
fn pop_word<'a>(text: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let (through_word, gap) = text.split_at(text.rfind(|c: char| c.is_ascii_alphanumeric())? + 1);
    *text = through_word.trim_end_matches(|c| is_in_word(c) || c == '.' || c == '/');
    Some((through_word.get(text.len()..)?, gap))
}
