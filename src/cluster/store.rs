//! What the watches have reported, trimmed to what is used, with what has been parsed from it. It is the only cache.
//!
//! The answers to calls go in too, so a pass always sees its own writes. A watch that has yet to catch up with such an
//! answer cannot undo it, as an object is only ever replaced by a later version, or by a new list.

use super::api::ApiObject;
use super::memory::Memory;
use super::protocol::{WatchSpec, WatchState};
use super::watch::Watch;
use crate::object::Id;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What is kept of an object. Each watch fills the store with one such type.
pub(super) trait Trimmed: Any + Sized {
    /// `None` for an object that is of no use, which then counts as absent.
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self>;
}

type Kept = Rc<dyn Any>;

/// One watch, and the objects that it has reported.
pub(super) struct Table {
    pub watch: Watch,
    pub state: WatchState,
    holds: TypeId,
    trim: fn(&Id, &ApiObject, &Store) -> Option<Kept>,
    objects: BTreeMap<Id, Entry>,
    /// How many lists have begun.
    lists: u32,
    /// The resourceVersion that the watch has come to.
    position: u64,
}

struct Entry {
    kept: Kept,
    version: u64,
    /// The table's `lists` when it was stored.
    list: u32,
}

impl Table {
    pub fn of<T: Trimmed>(watch: Watch) -> Self {
        let trim = |id: &Id, object: &ApiObject, store: &Store| {
            Some(Rc::new(T::trim(id, object, store)?) as Kept)
        };
        let (holds, state) = (TypeId::of::<T>(), WatchState::Starting);
        Self {
            watch,
            state,
            holds,
            trim,
            objects: BTreeMap::new(),
            lists: 0,
            position: 0,
        }
    }

    pub fn is_of<T: Trimmed>(&self) -> bool {
        self.holds == TypeId::of::<T>()
    }

    fn is_same(&self, other: &Self) -> bool {
        self.watch == other.watch && self.holds == other.holds
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.objects.keys()
    }
}

/// An object that has come, changed or gone.
pub(super) struct Change {
    pub id: Id,
    before: Option<Kept>,
    after: Option<Kept>,
}

impl Change {
    /// What was kept before and what is now, if the change is in a table of this type.
    pub fn of<T: Trimmed>(&self) -> Option<[Option<&T>; 2]> {
        let both = [&self.before, &self.after].map(|kept| kept.as_ref()?.downcast_ref());
        both.iter().any(Option::is_some).then_some(both)
    }
}

pub(super) enum Found<T> {
    Present(Rc<T>),
    Absent,
    /// No live watch can tell, so the API server has to.
    Unknown,
}

#[derive(Default)]
pub(super) struct Store {
    pub system_namespace: String,
    /// In milliseconds since 1970.
    pub now: i64,
    pub memory: Memory,
    /// The discovery documents that plans have asked for, which no watch reports.
    pub unwatched: BTreeMap<Id, Kept>,
    /// Those that the program has yet to hear of.
    pub changes: Vec<Change>,
    tables: BTreeMap<u32, Table>,
    last_index: u32,
}

impl Store {
    pub fn find<T: Trimmed>(&self, id: &Id) -> Found<T> {
        let mut found = Found::Unknown;
        for table in self
            .tables_for::<T>(id)
            .filter(|table| table.state == WatchState::Live)
        {
            let kept = table
                .objects
                .get(id)
                .and_then(|entry| entry.kept.clone().downcast().ok());
            match (kept, table.watch.proves_absence()) {
                (kept, true) => return kept.map_or(Found::Absent, Found::Present),
                (Some(kept), false) => found = Found::Present(kept),
                (None, false) => {}
            }
        }
        found
    }

    /// What was last reported of the object, even if its watch is no longer live.
    pub fn get<T: Trimmed>(&self, id: &Id) -> Option<Rc<T>> {
        self.tables_for::<T>(id)
            .find_map(|table| table.objects.get(id)?.kept.clone().downcast().ok())
    }

    pub fn all<T: Trimmed>(&self) -> impl Iterator<Item = (&Id, Rc<T>)> {
        let tables = self.tables.values().filter(|table| table.is_of::<T>());
        tables
            .flat_map(|table| &table.objects)
            .filter_map(|(id, entry)| Some((id, entry.kept.clone().downcast().ok()?)))
    }

    /// The objects of the same kind and namespace as `id`.
    pub fn beside<'a>(&'a self, id: &'a Id) -> impl Iterator<Item = &'a Id> {
        let tables = self.tables.values().filter(|table| table.watch.reaches(id));
        let from = move || Id {
            name: Default::default(),
            ..id.clone()
        };
        tables.flat_map(move |table| {
            table
                .objects
                .range(from()..)
                .map(|(it, _)| it)
                .take_while(|it| it.namespace == id.namespace)
        })
    }

    pub fn tables_for<T: Trimmed>(&self, id: &Id) -> impl Iterator<Item = &Table> {
        self.tables
            .values()
            .filter(|table| table.is_of::<T>() && table.watch.reaches(id))
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.values()
    }

    /// A watch that the work cannot go on without, and that is not live.
    pub fn lacking(&self) -> Option<&Table> {
        let lacking = self
            .tables()
            .filter(|table| !table.watch.works_in(table.state));
        lacking.max_by_key(|table| !table.state.is_unlisted())
    }

    /// Keeps exactly these tables. Gives the host's list, if that has changed.
    pub fn set_tables(&mut self, wanted: Vec<Table>) -> Option<Vec<WatchSpec>> {
        let before = (self.tables.len(), self.last_index);
        self.tables
            .retain(|_, open| wanted.iter().any(|table| table.is_same(open)));
        for table in wanted {
            if self.tables.values().all(|open| !open.is_same(&table)) {
                self.last_index += 1;
                self.tables.insert(self.last_index, table);
            }
        }
        let specs = self
            .tables
            .iter()
            .map(|(index, table)| table.watch.spec(*index));
        (before != (self.tables.len(), self.last_index)).then(|| specs.collect())
    }

    /// Losing access says nothing of the objects, and losing the kind does.
    pub fn set_state(&mut self, index: u32, state: WatchState) -> Option<Watch> {
        let table = self.tables.get_mut(&index)?;
        (table.state, table.lists) = (
            state,
            table.lists + u32::from(state == WatchState::Unserved),
        );
        let watch = table.watch.clone();
        if state == WatchState::Unserved {
            self.drop_unlisted(index);
        }
        Some(watch)
    }

    pub fn listed(
        &mut self,
        index: u32,
        page: &str,
        first: bool,
        last: bool,
    ) -> Result<(), serde_json::Error> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: super::api::Metadata,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let Page { metadata, items } = serde_json::from_str(page)?;
        let Some(table) = self.tables.get_mut(&index) else {
            return Ok(());
        };
        (table.lists, table.position) = (
            table.lists + u32::from(first),
            number_of(&metadata.resource_version),
        );
        let is_whole = table.watch.is_whole;
        for item in items.into_iter().flatten() {
            self.put(index, &ApiObject::read(item.get().into(), is_whole)?, false);
        }
        if last {
            self.drop_unlisted(index);
        }
        Ok(())
    }

    pub fn watched(&mut self, index: u32, line: &str) -> Result<(), serde_json::Error> {
        #[derive(Deserialize)]
        struct Line<'a> {
            r#type: &'a str,
            object: &'a RawValue,
        }
        let line: Line = serde_json::from_str(line)?;
        let Some(table) = self.tables.get_mut(&index) else {
            return Ok(());
        };
        let object = ApiObject::read(line.object.get().into(), table.watch.is_whole)?;
        table.position = number_of(&object.metadata.resource_version);
        self.put(index, &object, line.r#type == "DELETED");
        Ok(())
    }

    /// Takes an object from the answer to a call, unless a watch has since reported a later version or its deletion.
    pub fn answered(&mut self, id: &Id, object: &ApiObject) {
        let is_ahead = |table: &Table| {
            (table.state == WatchState::Live || table.state.is_unlisted())
                && table.watch.reaches(id)
                && (object.is_whole || !table.watch.is_whole)
                && (table.position < number_of(&object.metadata.resource_version)
                    || table.objects.contains_key(id))
        };
        for index in Vec::from_iter(
            self.tables
                .iter()
                .filter(|(_, table)| is_ahead(table))
                .map(|(index, _)| *index),
        ) {
            self.put(index, object, false);
        }
    }

    /// For an object that the server has deleted, and whose name nothing else will take.
    pub fn forget(&mut self, id: &Id) {
        let gone = self
            .tables
            .values_mut()
            .filter_map(|table| table.objects.remove(id));
        self.changes.extend(gone.map(|entry| Change {
            id: id.clone(),
            before: Some(entry.kept),
            after: None,
        }));
    }

    fn put(&mut self, index: u32, object: &ApiObject, is_deleted: bool) -> Option<()> {
        let table = self.tables.get_mut(&index)?;
        let (id, list) = (table.watch.id_of(&object.metadata), table.lists);
        let version = number_of(&object.metadata.resource_version);
        if let Some(entry) = table.objects.get_mut(&id) {
            // After etcd has been restored, a new list has lower versions.
            let is_behind = entry.version > version && entry.list == list;
            if is_behind || entry.version == version && !is_deleted {
                entry.list = list;
                return None;
            }
        }
        let (trim, is_present) = (
            table.trim,
            !is_deleted && table.watch.selects(&object.metadata),
        );
        let after = if is_present {
            trim(&id, object, self)
        } else {
            None
        };
        let objects = &mut self.tables.get_mut(&index)?.objects;
        let before = match after.clone() {
            Some(kept) => objects.insert(
                id.clone(),
                Entry {
                    kept,
                    version,
                    list,
                },
            ),
            None => Some(objects.remove(&id)?),
        };
        self.changes.push(Change {
            id,
            before: before.map(|entry| entry.kept),
            after,
        });
        Some(())
    }

    fn drop_unlisted(&mut self, index: u32) {
        let Some(Table { objects, lists, .. }) = self.tables.get_mut(&index) else {
            return;
        };
        let gone = objects.extract_if(.., |_, entry| entry.list != *lists);
        self.changes.extend(gone.map(|(id, entry)| Change {
            id,
            before: Some(entry.kept),
            after: None,
        }));
    }
}

/// Kubernetes promises that the versions of one kind are integers that grow.
pub(super) fn number_of(resource_version: &str) -> u64 {
    resource_version.parse().unwrap_or_default()
}

/// An object of which only its existence counts.
pub(super) struct Exists;

impl Trimmed for Exists {
    fn trim(_: &Id, _: &ApiObject, _: &Store) -> Option<Self> {
        Some(Self)
    }
}
