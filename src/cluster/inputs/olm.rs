//! The watches on ClusterServiceVersions, which keep only those of the packages that Blueprints name.

use super::{CLUSTER_SERVICE_VERSION, Input};
use crate::cluster::api::Failure;
use crate::cluster::protocol::Setup;
use crate::cluster::runtime::Runtime;
use crate::cluster::watch::Watch;
use crate::config::{CSV, OLM, ORIGINALS};
use crate::model::VersionFrom;
use crate::object::{Id, check_namespace};
use std::collections::BTreeSet;

/// Copies are watched in at most two namespaces, and only where the original may be out of sight.
pub(in crate::cluster) fn package_watches(setup: &Setup, wanted: &[&VersionFrom]) -> Vec<Watch> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let packages = BTreeSet::from_iter(wanted.iter().map(|it| &it.cluster_service_version));
    let mut watch = Watch::of(CLUSTER_SERVICE_VERSION);
    watch.packages = packages.into_iter().cloned().collect();
    let Some(tenants) = setup.watch_namespace.as_deref() else {
        return vec![watch.labelled(ORIGINALS)];
    };
    let own = BTreeSet::from([tenants, &setup.system_namespace]);
    let homes = wanted.iter().filter_map(|it| it.namespace.as_deref());
    let homes = BTreeSet::from_iter(homes.filter(|it| check_namespace(it).is_none()));
    let within = |namespace: &&str| watch.clone().in_namespace(Some(namespace));
    let originals = (homes.difference(&own)).map(|home| within(home).labelled(ORIGINALS));
    own.iter().map(within).chain(originals).collect()
}

/// Just after a Blueprint has named a package, the open watches still drop it, and it would seem not to be installed.
pub(in crate::cluster) fn check_package_is_watched(
    runtime: &Runtime,
    input: &Id,
    from: Option<&VersionFrom>,
) -> Result<(), Failure> {
    let Some(from) = from.filter(|_| input.is(OLM, CSV)) else {
        return Ok(());
    };
    let store = runtime.store();
    let is_open =
        |wanted: &Watch| (store.tables_for::<Input>(input)).any(|it| it.watch.includes(wanted));
    if package_watches(&runtime.setup, &[from]).iter().all(is_open) {
        return Ok(());
    }
    Err(format!("the first list of kind {CSV} has not ended").into())
}
