//! Paths to fields, as users write them: `spec.containers[name=web].image`, `data["config.yaml"]`, `spec.*.image`.

use super::Object;
use crate::yaml::{Node, Step};
use arcstr::Substr;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(Substr),
    Index(usize),
    /// `[name=NAME]`: the items of a list that have this `name`.
    Named(Substr),
    /// `*` or `[*]`: every value of a mapping, or every item of a list.
    Any,
}

impl Segment {
    /// `[name=NAME]` in place of a position, where the item has a name.
    pub fn named(segment: Self, child: &Node) -> Self {
        let name = if matches!(segment, Self::Index(_)) {
            child.str_at(&["name"])
        } else {
            None
        };
        name.filter(|name| !name.contains(']'))
            .map_or(segment, |name| Self::Named(name.into()))
    }

    /// Whether it selects `child`, which its parent has at `step`.
    pub fn selects(&self, step: Step<'_>, child: &Node) -> bool {
        match (self, step) {
            (Self::Any, _) => true,
            (Self::Key(wanted), Step::Key(key)) => wanted == key,
            (Self::Index(wanted), Step::Index(index)) => *wanted == index,
            (Self::Named(wanted), Step::Index(_)) => child.str_at(&["name"]) == Some(wanted),
            _ => false,
        }
    }
}

impl From<Step<'_>> for Segment {
    fn from(step: Step<'_>) -> Self {
        match step {
            Step::Key(key) => Self::Key(key.into()),
            Step::Index(index) => Self::Index(index),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldPath(Vec<Segment>);

impl FieldPath {
    pub fn of_steps(steps: &[Step<'_>]) -> Self {
        steps.iter().copied().map(Segment::from).collect()
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// This path, continued by `keys`.
    pub fn keys(&self, keys: &[&str]) -> Self {
        self.0
            .iter()
            .cloned()
            .chain(keys.iter().map(|key| Segment::Key((*key).into())))
            .collect()
    }

    /// This path, continued by the item at `index`.
    pub fn index(&self, index: usize) -> Self {
        self.0
            .iter()
            .cloned()
            .chain([Segment::Index(index)])
            .collect()
    }

    /// This path, continued by the name of `item`, or else by its position.
    pub fn item(&self, index: usize, item: &Node) -> Self {
        self.0
            .iter()
            .cloned()
            .chain([Segment::named(Segment::Index(index), item)])
            .collect()
    }

    /// Whether it selects the node at the end of `trail`, or one on the way there.
    pub fn leads_along(&self, trail: &[(Step<'_>, &Node)]) -> bool {
        self.0.len() <= trail.len()
            && self
                .0
                .iter()
                .zip(trail)
                .all(|(segment, (step, node))| segment.selects(*step, node))
    }

    /// The one field that it names. A path with `*` names none.
    pub fn get<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.0.iter().try_fold(root, child)
    }

    pub fn get_mut<'a>(&self, root: &'a mut Node) -> Option<&'a mut Node> {
        self.0.iter().try_fold(root, |node, segment| match segment {
            Segment::Key(key) => node.get_mut(key),
            _ => position(node, segment).and_then(|index| node.items_mut().get_mut(index)),
        })
    }

    /// The same path, with `[name=NAME]` for each item that has a name. It then survives a reordering of the list.
    pub fn with_names(&self, root: &Node) -> Self {
        let mut node = Some(root);
        let named = self.0.iter().map(|segment| {
            node = node.and_then(|parent| child(parent, segment));
            node.map_or_else(
                || segment.clone(),
                |node| Segment::named(segment.clone(), node),
            )
        });
        named.collect()
    }

    pub fn has_position(&self) -> bool {
        self.0.iter().any(|it| matches!(it, Segment::Index(_)))
    }

    /// The same path, with `[*]` for each position.
    pub fn without_positions(&self) -> Self {
        let general = self.0.iter().map(|segment| match segment {
            Segment::Index(_) => Segment::Any,
            other => other.clone(),
        });
        general.collect()
    }

    /// Every field that it selects, each with a path of keys and positions alone.
    pub fn find_all<'a>(&self, root: &'a Node) -> Vec<(FieldPath, &'a Node)> {
        let mut found = Vec::new();
        collect(root, &self.0, &mut Vec::new(), &mut found);
        found
    }
}

fn child<'a>(parent: &'a Node, segment: &Segment) -> Option<&'a Node> {
    match segment {
        Segment::Key(key) => parent.get(key),
        _ => parent.items().get(position(parent, segment)?),
    }
}

fn position(list: &Node, segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Index(index) => Some(*index),
        Segment::Named(name) => list
            .items()
            .iter()
            .position(|item| item.str_at(&["name"]) == Some(name)),
        Segment::Key(_) | Segment::Any => None,
    }
}

fn collect<'a>(
    node: &'a Node,
    rest: &[Segment],
    steps: &mut Vec<Step<'a>>,
    found: &mut Vec<(FieldPath, &'a Node)>,
) {
    let Some((segment, rest)) = rest.split_first() else {
        return found.push((FieldPath::of_steps(steps), node));
    };
    for (step, child) in node
        .children()
        .filter(|(step, child)| segment.selects(*step, child))
    {
        steps.push(step);
        collect(child, rest, steps, found);
        steps.pop();
    }
}

impl FromIterator<Segment> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PathError {
    #[error("a key in it is empty")]
    EmptyKey,
    #[error("a `[` in it is not closed")]
    Unclosed,
    #[error("brackets hold a position, `*`, `name=NAME` or a key in quotes")]
    Brackets,
    #[error("a `]` is followed by neither `.` nor `[`")]
    AfterBrackets,
    #[error("it does not start with a kind and a colon")]
    NoKind,
}

impl FromStr for FieldPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let mut segments = Vec::new();
        let mut rest = text;
        while segments.is_empty() || !rest.is_empty() {
            let (segment, after) = match (rest.strip_prefix('['), rest.strip_prefix('.')) {
                (Some(inside), _) => read_brackets(inside)?,
                (_, Some(key)) => read_key(key)?,
                _ if segments.is_empty() => read_key(rest)?,
                _ => return Err(PathError::AfterBrackets),
            };
            segments.push(segment);
            rest = after;
        }
        Ok(Self(segments))
    }
}

fn read_key(text: &str) -> Result<(Segment, &str), PathError> {
    match text.split_at(text.find(['.', '[']).unwrap_or(text.len())) {
        ("", _) => Err(PathError::EmptyKey),
        ("*", rest) => Ok((Segment::Any, rest)),
        (key, rest) => Ok((Segment::Key(key.into()), rest)),
    }
}

/// `text` starts after the opening bracket. Double quotes take JSON's escapes, and single quotes none.
fn read_brackets(text: &str) -> Result<(Segment, &str), PathError> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings
            .next()
            .and_then(Result::ok)
            .ok_or(PathError::Unclosed)?;
        let rest = text
            .get(strings.byte_offset()..)
            .and_then(|rest| rest.strip_prefix(']'));
        return Ok((Segment::Key(key.into()), rest.ok_or(PathError::Unclosed)?));
    }
    if let Some(quoted) = text.strip_prefix('\'') {
        let (key, rest) = quoted.split_once("']").ok_or(PathError::Unclosed)?;
        return Ok((Segment::Key(key.into()), rest));
    }
    let (inside, rest) = text.split_once(']').ok_or(PathError::Unclosed)?;
    let segment = match (inside, inside.strip_prefix("name=")) {
        ("*" | "", _) => Segment::Any,
        (_, Some(name)) => Segment::Named(name.into()),
        _ => Segment::Index(inside.parse().map_err(|_| PathError::Brackets)?),
    };
    Ok((segment, rest))
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key)
                    if matches!(key.as_str(), "" | "*")
                        || key.bytes().any(|it| matches!(it, b'.' | b'[' | b':')) =>
                {
                    write!(out, "[{}]", serde_json::Value::from(key.as_str()))?;
                }
                Segment::Key(key) if position == 0 => out.write_str(key)?,
                Segment::Key(key) => out.write_str(".").and_then(|()| out.write_str(key))?,
                Segment::Index(index) => write!(out, "[{index}]")?,
                Segment::Named(name) => write!(out, "[name={name}]")?,
                Segment::Any => out.write_str("[*]")?,
            }
        }
        Ok(())
    }
}

/// `KIND:PATH`, or `KIND/NAME:PATH` for one object. The kind may be `*`, or have its group after a dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KindPath {
    kind: String,
    group: Option<String>,
    name: Option<String>,
    pub path: FieldPath,
}

impl KindPath {
    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn applies_to_kind(&self, object: &Object) -> bool {
        (self.kind == "*" || self.kind.eq_ignore_ascii_case(object.kind()))
            && self
                .group
                .as_ref()
                .is_none_or(|group| group == object.group())
    }

    pub fn applies_to(&self, object: &Object) -> bool {
        self.applies_to_kind(object) && self.name.as_ref().is_none_or(|name| name == object.name())
    }
}

impl FromStr for KindPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        // The names of roles and bindings may hold colons, so the path starts after the last one outside brackets.
        let before_brackets = text.split('[').next().unwrap_or_default();
        let has_name = text
            .split(':')
            .next()
            .is_some_and(|object| object.contains('/'));
        let colon = if has_name {
            before_brackets.rfind(':')
        } else {
            text.find(':')
        };
        let (object, path) = text.split_at(colon.ok_or(PathError::NoKind)?);
        let path = path.strip_prefix(':').unwrap_or(path);
        let (kind, name) = object
            .split_once('/')
            .map_or((object, None), |(kind, name)| (kind, Some(name.into())));
        let (kind, group) = kind
            .split_once('.')
            .map_or((kind, None), |(kind, group)| (kind, Some(group.into())));
        if kind != "*"
            && (kind.is_empty() || !kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Err(PathError::NoKind);
        }
        Ok(Self {
            kind: kind.into(),
            group,
            name,
            path: path.trim_start().parse()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_print_in_one_spelling_and_read_back() {
        for (written, printed) in [
            ("spec.containers[0].image", "spec.containers[0].image"),
            (".spec.steps[].image", "spec.steps[*].image"),
            ("spec.*.env[name=A.b].value", "spec[*].env[name=A.b].value"),
            ("data['config.yaml'].image", r#"data["config.yaml"].image"#),
            (r#"["a\"]."]["*"]"#, r#"["a\"]."]["*"]"#),
        ] {
            let path: FieldPath = written.parse().unwrap();
            assert_eq!(path.to_string(), printed);
            assert_eq!(printed.parse(), Ok(path));
        }
    }

    #[test]
    fn malformed_paths_say_what_is_wrong() {
        for (text, want) in [
            ("A:", PathError::EmptyKey),
            ("A:spec..image", PathError::EmptyKey),
            ("A:spec[0", PathError::Unclosed),
            ("A:spec[\"a]", PathError::Unclosed),
            ("A:spec[first]", PathError::Brackets),
            ("A:spec[0]image", PathError::AfterBrackets),
            ("spec.image", PathError::NoKind),
            (":spec.image", PathError::NoKind),
        ] {
            assert_eq!(text.parse::<KindPath>(), Err(want), "{text}");
        }
    }

    #[test]
    fn a_name_may_hold_colons() {
        let parsed: KindPath = "Role/system:a:subjects[name=b:c][\"d:e\"]".parse().unwrap();
        assert_eq!(parsed.name.as_deref(), Some("system:a"));
        assert_eq!(parsed.path.to_string(), "subjects[name=b:c][\"d:e\"]");
    }

    #[test]
    fn a_pattern_finds_each_field_with_its_own_path() {
        let root =
            Node::from(&serde_json::json!({"a": [{"name": "x", "v": 1}, {"name": "y", "v": 2}]}));
        let found = |text: &str| {
            let all = text.parse::<FieldPath>().unwrap().find_all(&root);
            all.iter()
                .map(|(path, _)| path.to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(found("*[*].v"), ["a[0].v", "a[1].v"]);
        assert_eq!(found("a[name=y].v"), ["a[1].v"]);
        assert_eq!(
            "a[name=y].v"
                .parse::<FieldPath>()
                .unwrap()
                .get(&root)
                .and_then(Node::as_i64),
            Some(2)
        );
    }
}
