//! An object of a Blueprint, with what was decided about it for one Operand.

use crate::capability::Exclusion;
use crate::object::Object;

pub(super) enum Selection {
    Kept,
    Deleted,
    Excluded(Exclusion),
}

pub(super) struct SelectedObject {
    pub object: Object,
    pub component: usize,
    pub selection: Selection,
    /// What keeps its component out, unless that is a capability.
    pub obstacle: Option<String>,
    /// The ConfigMap of the system namespace that it may take its data from.
    pub shared_source: Option<String>,
    /// The Operand's author has a say in its name or namespace.
    pub has_chosen_id: bool,
}

impl SelectedObject {
    pub fn is_kept(&self) -> bool {
        matches!(self.selection, Selection::Kept)
    }

    pub fn is_excluded(&self) -> bool {
        matches!(self.selection, Selection::Excluded(_))
    }
}
