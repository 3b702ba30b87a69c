//! The objects that inform a plan and are not part of its output.

use super::{DEFAULT_NAMESPACE, Id, Object};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// Absent means defaults. Unreadable must never be taken for absent.
pub(crate) enum Lookup<'a> {
    Found(&'a Object),
    Absent,
    /// With an error that says so.
    Unreadable(Box<Diagnostic>),
}

impl<'a> Lookup<'a> {
    /// The object if it is there; an unreadable one is reported.
    pub fn or_report(self, diagnostics: &mut Vec<Diagnostic>) -> Option<&'a Object> {
        match self {
            Lookup::Found(object) => return Some(object),
            Lookup::Absent => {}
            Lookup::Unreadable(fault) => diagnostics.push(*fault),
        }
        None
    }
}

#[derive(Default)]
pub(crate) struct Context {
    /// In the order given, each with whether it was given as context or found in a Blueprint's folder.
    objects: Vec<(Object, bool)>,
    /// Positions in `objects`. Of several with one id, the last counts.
    by_id: BTreeMap<Id, Vec<usize>>,
    /// The name `*` stands for every object of a kind.
    unreadable: BTreeSet<Id>,
    /// Every id that a decision has asked for, found or not. It tells a controller what to load.
    pub looked_up: RefCell<BTreeSet<Id>>,
    /// The ConfigMaps that configure the Blueprints at hand.
    pub configurations: Vec<Id>,
    /// A controller loaded the objects with its own rights, and the Operand's author may not be allowed to see them.
    pub is_fetched: bool,
}

impl Context {
    /// `id` differs from the object's own when the object has no namespace and one is assumed.
    pub fn add(&mut self, id: Id, object: Object, is_explicit: bool) {
        self.by_id.entry(id).or_default().push(self.objects.len());
        self.objects.push((object, is_explicit));
    }

    /// Gives the objects, to be added to `next` under other ids. What is unreadable stays so there.
    pub fn into_objects(self, next: &mut Self) -> Vec<Object> {
        next.unreadable.extend(self.unreadable);
        self.objects.into_iter().map(|(object, _)| object).collect()
    }

    pub fn add_unreadable(&mut self, id: Id) {
        self.unreadable.insert(id);
    }

    pub fn get(&self, id: &Id) -> Lookup<'_> {
        self.looked_up.borrow_mut().insert(id.clone());
        let whole_kind = |namespace| Id::new(&id.group, &id.kind, namespace, "*");
        if !self.unreadable.is_empty()
            && [id, &whole_kind(&id.namespace), &whole_kind("")]
                .iter()
                .any(|id| self.unreadable.contains(id))
        {
            return Lookup::Unreadable(unreadable(id).into());
        }
        self.by_id
            .get(id)
            .and_then(|positions| self.last(positions))
            .map_or(Lookup::Absent, Lookup::Found)
    }

    /// As [`Context::get`]. Where the id has no namespace, the only object of that kind and name counts.
    pub fn get_near(&self, id: &Id) -> Lookup<'_> {
        if !id.namespace.is_empty() {
            return self.get(id);
        }
        self.looked_up.borrow_mut().insert(id.clone());
        let namesakes = self
            .all_of(&id.group, &id.kind)
            .filter(|(it, _)| it.name == id.name);
        match namesakes.collect::<Vec<_>>().as_slice() {
            [(_, only)] => Lookup::Found(only),
            _ => Lookup::Absent,
        }
    }

    /// The object if it is there. Reports it when it is unreadable, or replaces a different one with its id.
    pub fn read(&self, id: &Id, diagnostics: &mut Vec<Diagnostic>) -> Option<&Object> {
        let found = self.get(id).or_report(diagnostics)?;
        diagnostics.extend(self.replacement(id));
        Some(found)
    }

    /// A warning when an object has a wanted name but no namespace, so that it counts as being in `default`.
    pub fn passed_over(&self, wanted: &[Id]) -> Option<Diagnostic> {
        let last = wanted
            .last()
            .filter(|last| !self.by_id.contains_key(last))?;
        let id = last.in_namespace(DEFAULT_NAMESPACE);
        let object = self
            .last(self.by_id.get(&id)?)
            .filter(|object| object.namespace().is_empty() && !wanted.contains(&id))?;
        let message = format!(
            "{} has no namespace, so it counts as in `{DEFAULT_NAMESPACE}` and not in `{}`",
            object.id().label(),
            last.namespace
        );
        Some(
            Diagnostic::warning(Code::ContextIgnored, message)
                .flag_help("give it a namespace, or pass `-n`")
                .at(&object.located().location()),
        )
    }

    fn replacement(&self, id: &Id) -> Option<Diagnostic> {
        let [.., earlier, later] = *self.by_id.get(id)?.as_slice() else {
            return None;
        };
        let ((earlier, was_explicit), (later, is_explicit)) =
            (self.objects.get(earlier)?, self.objects.get(later)?);
        // Giving `--with` to replace what a Blueprint's folder holds is the way to ask "what if".
        let severity = if was_explicit == is_explicit {
            Severity::Warning
        } else {
            Severity::Note
        };
        let message = || {
            format!(
                "this {} replaces the one at {}",
                id.label(),
                earlier.located().location()
            )
        };
        (earlier.root != later.root).then(|| {
            Diagnostic::new(severity, Code::ContextReplaced, message())
                .at(&later.located().location())
        })
    }

    fn last(&self, positions: &[usize]) -> Option<&Object> {
        self.objects
            .get(*positions.last()?)
            .map(|(object, _)| object)
    }

    /// Every object of one kind, by namespace and name, with the id that it counts under.
    pub fn of_kind<'a>(
        &'a self,
        group: &str,
        kind: &str,
    ) -> impl Iterator<Item = (&'a Id, &'a Object)> {
        self.looked_up
            .borrow_mut()
            .insert(Id::new(group, kind, "", "*"));
        self.all_of(group, kind)
    }

    fn all_of<'a>(&'a self, group: &str, kind: &str) -> impl Iterator<Item = (&'a Id, &'a Object)> {
        (self.by_id.range(Id::new(group, kind, "", "")..))
            .take_while(move |(id, _)| id.group == group && id.kind == kind)
            .filter_map(|(id, positions)| Some((id, self.last(positions)?)))
    }

    /// The objects that a person gave, whether or not a decision reads them. This is no look-up.
    pub fn given(&self) -> impl Iterator<Item = (&Id, &Object)> {
        let by_id = (!self.is_fetched).then_some(&self.by_id);
        by_id
            .into_iter()
            .flatten()
            .filter_map(|(id, positions)| Some((id, self.last(positions)?)))
    }

    pub fn given_of_kind(&self, group: &str, kind: &str) -> impl Iterator<Item = &Object> {
        let given = (!self.is_fetched).then(|| self.all_of(group, kind));
        given.into_iter().flatten().map(|(_, object)| object)
    }

    /// An error for each unreadable id of one kind, for a decision that needs all of them.
    pub fn unreadable_of_kind<'a>(
        &'a self,
        group: &'a str,
        kind: &'a str,
    ) -> impl Iterator<Item = Diagnostic> + 'a {
        self.looked_up
            .borrow_mut()
            .insert(Id::new(group, kind, "", "*"));
        self.unreadable
            .iter()
            .filter(move |id| id.group == group && id.kind == kind)
            .map(unreadable)
    }
}

fn unreadable(id: &Id) -> Diagnostic {
    Diagnostic::error(
        Code::ObjectUnreadable,
        format!(
            "{} could not be read, and the result depends on it",
            id.label()
        ),
    )
    .help("grant access to it; until then, what runs stays as it is")
}
