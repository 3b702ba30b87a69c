//! Charts that the cluster fetches from a web server. No mirror of images serves those.

use super::Rules;
use super::suspects::object_selector;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::Blueprint;
use crate::object::{FieldPath, Object, Reference};
use crate::yaml::Located;

impl Rules {
    /// Only when disconnected.
    pub(super) fn check_web_charts(
        &self,
        objects: &[&Object],
        blueprint: &Blueprint,
        faults: &mut Vec<Diagnostic>,
    ) {
        for object in objects.iter().filter(|it| it.group().contains('.')) {
            for (path, located) in chart_servers(object) {
                let Some(host) = located.node.as_str().and_then(host_of) else {
                    continue;
                };
                if self.is_inside(host) || self.declared.ignores_path(object, &path) {
                    continue;
                }
                let message = format!(
                    "{} takes charts from `{host}`, which may be out of the cluster's reach",
                    object.id().label()
                );
                let path = format!("{}:{path}", object_selector(object, blueprint));
                let fault = Diagnostic::error(Code::ChartNotMirrored, message);
                faults.push(fault.fix(Fix::MoveChart { path }).at(&located));
            }
        }
    }

    fn is_inside(&self, host: &str) -> bool {
        let name = host.split(':').next().unwrap_or_default();
        let is_known = |probe: Reference| {
            probe.is_in_cluster() || self.mirrors.has_host(host) || self.policy.lists(&probe)
        };
        !name.contains('.') || format!("{host}/charts/x").parse().is_ok_and(is_known)
    }
}

/// The fields of Flux, Argo CD and k3s that name a repository of charts.
fn chart_servers(object: &Object) -> Vec<(FieldPath, Located)> {
    let (path, spec) = (
        FieldPath::default().keys(&["spec"]),
        object.located().key("spec"),
    );
    if object.kind() == "HelmRepository" {
        return vec![(path.keys(&["url"]), spec.key("url"))];
    }
    let sources = spec.key("sources");
    let listed = (0..sources.node.items().len()).map(|at| {
        (
            path.keys(&["sources"]),
            sources.index(at).key("repoURL"),
            sources.index(at),
        )
    });
    let source = spec.key("source");
    let single = [
        (
            path.keys(&["source", "repoURL"]),
            source.key("repoURL"),
            source,
        ),
        (path.keys(&["repo"]), spec.key("repo"), spec.clone()),
    ];
    let with_chart = listed
        .chain(single)
        .filter(|(_, _, holder)| holder.node.get("chart").is_some());
    with_chart.map(|(path, server, _)| (path, server)).collect()
}

fn host_of(url: &str) -> Option<&str> {
    let rest = url
        .strip_prefix("https://")
        .or(url.strip_prefix("http://"))?;
    rest.split(['/', '?', '#']).next()?.rsplit('@').next()
}
