//! Finding the other Operands that plan an object which one Operand is about to create.

use super::record::Record;
use crate::controller::api::ObjectRef;
use crate::controller::protocol::{PassId, RivalClaim};
use std::collections::{BTreeMap, BTreeSet};

/// The search for one pass. Candidates are planned one after another, so that their plans never fill memory together.
pub(super) struct RivalSearch {
    /// The pass that waits for the result.
    pub asker: PassId,
    /// The keys of the Operands that are still to be compared, the next one last.
    pub candidates: Vec<String>,
    pub found: Vec<RivalClaim>,
    ids: BTreeSet<String>,
}

impl RivalSearch {
    /// An Operand can plan only objects in its own namespace, unless its Blueprint is one of `cluster_scoped`.
    pub fn new(
        asker: PassId,
        own_key: &str,
        ids: Vec<String>,
        operands: &BTreeMap<String, Record>,
        cluster_scoped: &[String],
    ) -> Self {
        let namespaces: BTreeSet<String> = ids.iter().map(|id| ObjectRef::new(id, "").namespace).collect();
        let candidates = operands.iter().rev().filter(|(key, Record { id, .. })| {
            *key != own_key && (namespaces.contains(&id.namespace) || cluster_scoped.contains(&id.blueprint))
        });
        let candidates = candidates.map(|(key, _)| key.clone()).collect();
        Self { asker, candidates, found: Vec::new(), ids: ids.into_iter().collect() }
    }

    pub fn compare(&mut self, operand: &str, claims: &[String]) {
        let contested = claims.iter().filter(|id| self.ids.contains(*id));
        self.found.extend(contested.map(|id| RivalClaim { id: id.clone(), operand: operand.to_owned() }));
    }
}
