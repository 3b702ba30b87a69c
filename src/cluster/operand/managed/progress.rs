//! How far a planned object has rolled out, and what its pods say of that.

use super::live::{Live, Sighting};
use super::{ManagedObject, SyncState};
use crate::cluster::health::Health;
use crate::cluster::store::Store;

/// How long a new custom resource's own controller has to give it a status, in milliseconds.
const FIRST_STATUS: i64 = 15_000;

impl ManagedObject {
    /// It counts as ready, as it says nothing. But a database's operator may just not have seen it yet.
    pub fn may_report_soon(&self, now: i64) -> bool {
        let since = self.live.as_ref().and_then(|live| live.silent_since);
        since.is_some_and(|since| now - since < FIRST_STATUS)
    }

    pub fn health(&self) -> Health {
        match (&self.live, self.state) {
            (_, SyncState::Unserved) => {
                Health::Progressing("its CustomResourceDefinition is not served yet".into())
            }
            (Some(_), _) if self.gives_way() => {
                Health::Pending("another controller keeps changing it".into())
            }
            (Some(live), _) => live.health.clone(),
            (None, _) => self.entry.failure.as_ref().map_or(Health::Ready, |cause| {
                Health::Failed(format!(
                    "{cause}; it has been removed, and runs again when its manifest changes"
                ))
            }),
        }
    }

    pub fn is_unready(&self) -> bool {
        matches!(self.health(), Health::Progressing(_) | Health::Failed(_))
    }

    /// Takes its progress from the store. Returns false if more than that has changed, which takes another pass.
    pub fn catch_up(&mut self, store: &Store) -> bool {
        let Some(seen) = self.sighting().filter(|seen| seen.is_behind(store)) else {
            return true;
        };
        // A Job's failure is recorded as it is read.
        let is_progress = |latest: &std::rc::Rc<Live>| {
            latest.identity == seen.1.identity && !self.id.is("batch", "Job")
        };
        let Some(latest) = store.get::<Live>(&self.id).filter(is_progress) else {
            return false;
        };
        self.set_live(latest);
        true
    }

    pub fn sighting(&self) -> Option<Sighting> {
        Some(Sighting(self.id.clone(), self.live.clone()?))
    }

    /// Its health, if a pod shows why it is not ready.
    pub fn explained_health(&self) -> Option<Health> {
        let explanation = self.pods.as_ref()?.explanation()?;
        match self.health() {
            Health::Progressing(_) => Some(Health::Progressing(explanation)),
            Health::Failed(cause) => Some(Health::Failed(format!(
                "{}; {explanation}",
                cause.trim_end_matches('.')
            ))),
            Health::Ready | Health::Pending(_) => None,
        }
    }

    pub fn workload_generation(&self) -> Option<String> {
        let live = self.live.as_ref().filter(|live| live.pods.is_some())?;
        Some(format!("{}@{}", live.identity.uid, live.generation))
    }

    /// When it last came back from a dip, which no pass need have seen.
    pub fn recovered_at(&self) -> Option<i64> {
        self.pods
            .as_ref()
            .and_then(|pods| pods.restarted_at)
            .max(self.live.as_ref()?.available_since)
    }

    /// The image that a container has in place of the planned one, and why.
    pub fn other_live_image(&self, container: &str, planned: &str) -> Option<(&str, String)> {
        let other = self
            .other_images
            .iter()
            .find(|it| it.container == container && it.planned == planned)?;
        let why = other
            .manager
            .as_ref()
            .map_or("the cluster's object has it".into(), |name| {
                format!("`{name}` has set it")
            });
        Some((&other.live, why))
    }
}
