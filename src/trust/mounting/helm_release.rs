//! Helm keeps a release in one Secret of 1 MiB. The public roots take an eighth of that, and Java's truststore as much
//! again, for each namespace and each group of hooks. Keys and signatures do not compress, so only fewer copies help.

use super::config_map::TRUSTSTORE_SUFFIX;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{BUNDLE_SUFFIX, Companions, Object, is_companion, is_post_rendered};
use crate::trust::certificates::Bundle;
use flate2::{Compression, write::GzEncoder};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

const SECRET_BYTES: usize = 1 << 20;
/// For the chart's own files, which a post-renderer does not see. kube-prometheus-stack's take about this much.
const CHART_BYTES: usize = 350 << 10;

/// Has hooks and other workloads share their ConfigMaps, as far as the release needs that. Returns whether it then has
/// room for Java's truststore.
pub(super) fn make_room(
    objects: &[Object],
    bundle: &Bundle,
    companions: &Companions,
    faults: &mut Vec<Diagnostic>,
) -> bool {
    let mut groups: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for workload in objects {
        if workload.pod_template_keys().is_some() && is_post_rendered(workload) {
            let group = companions.hooks_of(workload).map(|it| it.suffix());
            groups
                .entry(workload.namespace())
                .or_default()
                .insert(group);
        }
    }
    if groups.is_empty() {
        return true;
    }
    let copies: usize = groups.values().map(BTreeSet::len).sum();
    // A shared ConfigMap is created ahead of the release's objects, so its namespace cannot be one of those.
    let is_in_release =
        |name| (objects.iter()).any(|it| it.is("", "Namespace") && it.name() == name);
    groups.retain(|namespace, groups| groups.len() > 1 && !is_in_release(*namespace));
    let saved: usize = groups.values().map(|it| it.len() - 1).sum();

    let room = room_for_copies(objects, bundle);
    let choices: [&[&str]; 3] = [
        &[],
        &[TRUSTSTORE_SUFFIX],
        &[TRUSTSTORE_SUFFIX, BUNDLE_SUFFIX],
    ];
    let fits = |shared: &&[&str]| 2 * copies - saved * shared.len() <= room;
    let chosen = choices.into_iter().find(fits);
    let without_java: &[&str] = if copies > room && saved > 0 {
        &[BUNDLE_SUFFIX]
    } else {
        &[]
    };
    let shared = chosen.unwrap_or(without_java);
    if chosen.is_none() {
        let message = "the workloads get no Java truststore, as the release would be too large for Helm to store";
        let warning = Diagnostic::warning(Code::CaBundleLarge, message)
            .help("annotate those that run Java with `fitout.dev/trust-clients: openssl,java`, or let a PodPolicy fit the pods");
        faults.push(
            warning.flag_help("if none runs Java, accept this with `--allow ca-bundle-large`"),
        );
    }
    for namespace in groups.keys() {
        for suffix in shared {
            companions.share_with_hooks(namespace, suffix);
        }
    }
    if !shared.is_empty() {
        let message = "the workloads mount their CAs from a hook, so that the release is small enough for Helm to store";
        faults.push(
            Diagnostic::note(Code::CaBundleLarge, message).help("do not pass `--no-hooks` to Helm"),
        );
    }
    chosen.is_some()
}

/// The bundle and the truststore are about the same size, once they are compressed and then in base64.
fn room_for_copies(objects: &[Object], bundle: &Bundle) -> usize {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    // Those of an earlier render are replaced.
    for object in objects.iter().filter(|it| !is_companion(it)) {
        _ = encoder.write_all(object.text().as_bytes());
    }
    let manifests = encoder.finish().map_or(0, |bytes| bytes.len() / 3 * 4);
    (SECRET_BYTES - CHART_BYTES).saturating_sub(manifests) / (bundle.pem.len() / 6 * 5).max(1)
}
