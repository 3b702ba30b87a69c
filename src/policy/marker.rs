//! The annotation by which a workload is restarted. Its value is a marker or, where several policies restart the
//! workload, a list such as `team=MARKER,cluster=MARKER`.

/// On a pod template: the revision that its workload was restarted for.
pub(crate) const ROLLOUT_REVISION: &str = "fitout.dev/rollout-revision";

fn own<'a>(entry: &'a str, policy: &str) -> Option<&'a str> {
    entry.strip_prefix(policy)?.strip_prefix('=')
}

/// One with no name may be another policy's, and then names no revision of this one.
pub(crate) fn marker_in<'a>(value: &'a str, policy: &str) -> Option<&'a str> {
    let named = value.split(',').find_map(|it| own(it, policy));
    named.or_else(|| value.split(',').find(|it| !it.contains('=')))
}

/// `is_shared` says that another policy selects the workload too.
pub(crate) fn with_marker(
    value: Option<&str>,
    policy: &str,
    marker: &str,
    is_shared: bool,
) -> String {
    if !is_shared && !value.is_some_and(|it| it.contains('=')) {
        return marker.into();
    }
    let others = value.into_iter().flat_map(|it| it.split(','));
    let others: String = others
        .filter(|it| own(it, policy).is_none())
        .flat_map(|it| [it, ","])
        .collect();
    format!("{others}{policy}={marker}")
}
