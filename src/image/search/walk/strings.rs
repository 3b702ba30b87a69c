//! One string: as a whole, as YAML or JSON, or word by word.

use super::Walk;
use crate::image::search::cursor::Cursor;
use crate::image::search::field::{Certainty, Extent, Part, Parts, Storage};
use crate::image::search::names::{self, Naming, may_mention_image, may_mention_registry};
use crate::image::search::prefixes::{self, is_login_or_own_name, prefix_certainty};
use crate::image::search::pushes::{is_pushed, names_a_target};
use crate::image::search::surroundings::{self, is_off_limits};
use crate::image::search::words::{Word, words};
use crate::image::search::{parts, shape, shared};
use crate::object::Reference;
use crate::yaml::{Embedded, Located, Node};

/// Text inside this many strings is searched word by word, and not parsed in turn.
const MOST_EMBEDDINGS: usize = 4;

/// A name, and how strongly it says that its value is an image.
type Named<'a> = (Naming, &'a str);

impl Walk<'_> {
    pub(super) fn visit_string(&mut self, cursor: &Cursor<'_>, text: &str) {
        let declared = self.declared_at(cursor);
        let has = |mark| text.bytes().any(|byte| byte == mark);
        // A word with none of these marks counts only under a name such as `--image=`.
        let has_mark = text.bytes().any(|byte| matches!(byte, b':' | b'/' | b'@'))
            || has(b'=')
                && (!self.paths.is_empty()
                    || may_mention_image(text)
                    || may_mention_registry(text));
        let has_telling_name = || {
            may_mention_image(cursor.name())
                || has(b'.') && may_mention_registry(&prefixes::setting_name(cursor))
        };
        if !has_mark && declared.is_none() && !has_telling_name() || is_off_limits(cursor) {
            return;
        }
        let named = match self.pod_spec_strings.of(cursor) {
            Some(false) => return,
            Some(true) => (Naming::Declared, cursor.name()),
            None => match (declared, cursor.variable()) {
                (Some(path), _) => (Naming::Declared, path.text.as_str()),
                (_, Some(variable)) if self.variables.includes(variable) => {
                    (Naming::Exact, variable)
                }
                _ => cursor.naming(),
            },
        };
        if self.find_prefix(cursor, text, named).is_some() {
            return;
        }
        if let Ok(reference) = text.parse::<Reference>() {
            return self.add_whole(cursor, &reference, named);
        }
        self.find_after_variable(cursor, text, named.0);
        if cursor.embedding < MOST_EMBEDDINGS
            && let Some(embedded) = self
                .may_hold_images(text)
                .then(|| Embedded::read(&cursor.located()))
                .flatten()
        {
            let (node, origin) = (&embedded.root, &embedded.located());
            return self.visit(&Cursor {
                node,
                origin,
                embedding: cursor.embedding + 1,
                ..*cursor
            });
        }
        self.visit_words(cursor, text, named);
    }

    fn find_prefix(
        &mut self,
        cursor: &Cursor<'_>,
        text: &str,
        (naming, name): Named<'_>,
    ) -> Option<()> {
        // A declared host is no image of Docker Hub.
        let is_declared_host =
            || naming == Naming::Declared && !text.contains('/') && prefixes::is_prefix(text);
        let (certainty, range) = prefixes::in_setting(cursor, text)
            .or_else(|| is_declared_host().then_some((Certainty::Image, 0..text.len())))?;
        let prefix = text.get(range.clone())?;
        if naming == Naming::Declared || !is_login_or_own_name(cursor) {
            let storage = Storage::Text(cursor.site(Some(range)));
            let located = cursor.located().of(&Node::string(prefix));
            let mut field = surroundings::field(cursor, None, storage, located);
            field.extent = Extent::Prefix;
            field.evidence = Some(surroundings::evidence(&field, naming, name));
            self.add(
                cursor,
                field,
                certainty,
                naming.max(naming_of_prefix(certainty)),
            );
        }
        Some(())
    }

    fn add_whole(&mut self, cursor: &Cursor<'_>, image: &Reference, (naming, name): Named<'_>) {
        let is_container =
            cursor.key() == Some("image") && cursor.parent().is_some_and(Cursor::is_container);
        let graded = if is_container {
            Some((Certainty::Image, Extent::Whole))
        } else {
            grade(image, naming, cursor.name())
        };
        let Some((mut certainty, extent)) = graded else {
            return;
        };
        if matches!(certainty, Certainty::Image | Certainty::Suspect)
            && (names_a_target(cursor.name()) || is_pushed(cursor, ""))
        {
            certainty = Certainty::NamedSuspect;
        }
        let mut field = surroundings::field(
            cursor,
            None,
            Storage::Text(cursor.site(None)),
            cursor.located(),
        );
        field.extent = extent;
        if is_container && naming != Naming::Declared {
            field.evidence = Some("it belongs to something shaped like a container".into());
        } else {
            field.evidence = Some(surroundings::evidence(&field, naming, name));
        }
        self.add(cursor, field, certainty, naming);
    }

    /// `$(REGISTRY)/team/app:1`, under a name that says it is an image.
    fn find_after_variable(
        &mut self,
        cursor: &Cursor<'_>,
        text: &str,
        naming: Naming,
    ) -> Option<()> {
        text.starts_with(['-', '$']).then_some(())?;
        let (flag, value) = text
            .split_once('=')
            .filter(|_| text.starts_with('-'))
            .unzip();
        let value = value.unwrap_or(text).strip_prefix('$')?;
        let (variable, rest) = value
            .split_once('/')
            .filter(|(variable, _)| variable.ends_with([')', '}']))?;
        let image: Reference = rest.parse().ok()?;
        if flag.map_or(naming, names::naming) < Naming::Exact {
            return None;
        }
        let site = cursor.site(Some(text.len() - rest.len()..text.len()));
        let registry = variable
            .strip_prefix('(')
            .and_then(|name| shared::variable(cursor, name.strip_suffix(')')?))
            .filter(|registry| prefixes::is_prefix(&registry.text) && !image.suffix().is_empty());
        let Some(registry) = registry else {
            let located = cursor.located().of(&Node::string(rest));
            let field = surroundings::field(cursor, flag, Storage::Text(site), located);
            self.add(cursor, field, Certainty::SetElsewhere, Naming::Exact);
            return Some(());
        };
        let own = Part {
            name: flag.unwrap_or(cursor.name()).into(),
            site,
            text: rest.into(),
            is_shared: false,
        };
        let parts = Parts {
            names: vec![registry, own],
            ..Parts::default()
        };
        let evidence = format!("{} are the parts of an image", parts.listed());
        let located = cursor.located().of(&Node::string(parts.joined()));
        let mut field = surroundings::field(cursor, flag, Storage::Parts(parts.into()), located);
        field.evidence = Some(evidence);
        self.add(cursor, field, Certainty::Image, naming.max(Naming::Exact));
        Some(())
    }

    /// Parsing costs more than this look.
    fn may_hold_images(&self, text: &str) -> bool {
        !self.paths.is_empty()
            || text.contains(['/', '@'])
            || text.contains(':')
                && (parts::may_name_repository(text) || may_mention_registry(text))
    }

    fn visit_words(&mut self, cursor: &Cursor<'_>, text: &str, of_string: Named<'_>) {
        let words = words(text);
        let is_likely = |word: &Word<'_>| {
            let graded = grade_word(word, text, naming_of(word, (Naming::None, "")), cursor);
            graded.is_some_and(|(certainty, _)| {
                !matches!(certainty, Certainty::SuspectIfInUse | Certainty::Mention)
            })
        };
        // `db:5432` in a declared command is no more an image than it was before.
        let is_selective =
            of_string.0 == Naming::Declared && is_command(text) && words.iter().any(is_likely);
        let mut source = None;
        for word in &words {
            let (naming, name) = if is_selective && !is_likely(word) {
                naming_of(word, (Naming::None, ""))
            } else {
                naming_of(word, of_string)
            };
            let Some((certainty, extent)) = grade_word(word, text, (naming, name), cursor) else {
                continue;
            };
            let written = word.text.trim_end_matches('/');
            let site = cursor.site(Some(word.range.start..word.range.start + written.len()));
            let source = source.get_or_insert_with(|| cursor.located().embedded());
            let located = Located::offset(source, word.range.start).of(&Node::string(written));
            let mut field = surroundings::field(cursor, word.name, Storage::Text(site), located);
            field.extent = extent;
            field.evidence = Some(if word.is_address && naming != Naming::Declared {
                format!("{} holds an address in a registry", field.label())
            } else {
                surroundings::evidence(&field, naming, name)
            });
            let is_marked = word.is_address || extent == Extent::Prefix;
            let naming = if is_marked {
                naming.max(naming_of_prefix(certainty))
            } else {
                naming
            };
            self.add(cursor, field, certainty, naming);
        }
    }
}

fn naming_of_prefix(certainty: Certainty) -> Naming {
    if certainty == Certainty::Image {
        Naming::Exact
    } else {
        Naming::None
    }
}

fn naming_of<'a>(word: &Word<'a>, of_string: Named<'a>) -> Named<'a> {
    match (
        of_string.0,
        word.name.map(|name| (names::naming(name), name)),
    ) {
        (Naming::Declared, _) => of_string,
        (_, Some(own)) if own.0 != Naming::None => own,
        (Naming::Exact, _) => of_string,
        _ => (Naming::None, ""),
    }
}

/// `name` is that of the key, variable or flag.
fn grade(image: &Reference, naming: Naming, name: &str) -> Option<(Certainty, Extent)> {
    if naming == Naming::Loose && image.suffix().is_empty() && prefixes::is_for_something_else(name)
    {
        return None;
    }
    let Some(certainty) = shape::certainty(image, naming) else {
        let may_be_repository = names::naming(name) == Naming::Loose
            && names::ends_with_word(name, "name repository repo base")
            && image.suffix().is_empty();
        return may_be_repository.then_some((Certainty::SuspectIfInUse, Extent::Repository));
    };
    let is_repository = match naming {
        Naming::Declared => image.suffix().is_empty() && prefixes::names_a_repository(name),
        _ => prefixes::is_repository(name, naming, image),
    };
    Some(if is_repository && prefixes::is_account(image) {
        (Certainty::Image, Extent::Prefix)
    } else if is_repository {
        (Certainty::Image, Extent::Repository)
    } else {
        (certainty, Extent::Whole)
    })
}

fn grade_word(
    word: &Word<'_>,
    text: &str,
    (naming, _): Named<'_>,
    cursor: &Cursor<'_>,
) -> Option<(Certainty, Extent)> {
    let written = word.text.trim_end_matches('/');
    let name = word.name.unwrap_or(cursor.name());
    let (certainty, extent) = if word.is_address {
        let is_chart_repository =
            cursor.parent().and_then(|it| it.property("type")?.as_str()) == Some("oci");
        match prefixes::address_extent(written, word.extent)? {
            Extent::Repository | Extent::Prefix if is_login_or_own_name(cursor) => return None,
            Extent::Repository if is_chart_repository => (Certainty::Image, Extent::Prefix),
            extent => (Certainty::Image, extent),
        }
    } else if word.extent == Extent::Prefix {
        let is_known = written
            .split('/')
            .next()
            .is_some_and(shape::is_known_registry);
        let certainty = match naming {
            _ if !prefixes::is_prefix(written) => return None,
            Naming::None if !is_known => return None,
            Naming::None => Certainty::Suspect,
            _ => Certainty::Image,
        };
        (certainty, Extent::Prefix)
    } else if let Some(certainty) = word.name.and_then(|name| prefix_certainty(name, written)) {
        (certainty, Extent::Prefix)
    } else {
        let image: Reference = word.text.parse().ok()?;
        let is_bare = image.suffix().is_empty() && !word.text.contains('/');
        let ends_line = || text.get(word.range.end..).is_some_and(is_end_of_line);
        let is_named = || {
            word.name
                .is_some_and(|name| names::naming(name) == Naming::Exact)
        };
        match word.extent {
            Extent::Repository if is_bare && !is_named() && naming < Naming::Exact => return None,
            // A tag follows, so it is judged as if it had one.
            Extent::Repository => {
                let tagged = format!("{image}:tag1").parse().ok()?;
                (shape::certainty(&tagged, naming)?, Extent::Repository)
            }
            _ if is_bare && !(is_named() && ends_line()) => return None,
            _ => grade(&image, naming, name)?,
        }
    };
    let is_target = || {
        word.name.is_some_and(names_a_target)
            || is_pushed(cursor, text.get(..word.range.start).unwrap_or_default())
    };
    let certainty = match certainty {
        _ if word.name.is_some_and(names::is_mention) => Certainty::Mention,
        Certainty::Image | Certainty::Suspect if is_target() => Certainty::NamedSuspect,
        certainty => certainty,
    };
    Some((certainty, extent))
}

/// As opposed to a list of images.
fn is_command(text: &str) -> bool {
    let mut tokens = text.split_whitespace();
    tokens.clone().nth(1).is_some()
        && tokens.any(|it| it.starts_with("--") || !it.contains([':', '/', '@']))
}

fn is_end_of_line(rest: &str) -> bool {
    rest.trim_start_matches([' ', '"', '\'', ',', '\r'])
        .chars()
        .next()
        .is_none_or(|next| next == '\n')
}
