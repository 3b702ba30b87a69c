//! `cluster.apis` and `cluster.version`: from the API server's discovery, or else from the options.
//!
//! Only what the expressions ask about is looked up, so an API that they do not name cannot change or block a plan.

use super::built_in_apis::BUILT_IN;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, ClusterFact, Options, parse_version, split_api};
use crate::object::{Context, Id, Lookup, Object};
use crate::yaml::Located;
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct ClusterFacts {
    /// What expressions see as `cluster`.
    pub variable: Value,
    pub report: Vec<ClusterFact>,
}

/// What a Blueprint's expressions ask, and where the first of them does.
#[derive(Default)]
struct Questions<'a> {
    apis: BTreeSet<&'a str>,
    wants_all_apis: bool,
    apis_at: Option<&'a Located>,
    version_at: Option<&'a Located>,
}

impl<'a> Questions<'a> {
    fn of(blueprint: &'a Blueprint) -> Self {
        let mut asked = Self::default();
        for expression in blueprint.logic.planning() {
            let uses = &expression.uses.cluster;
            asked.apis.extend(uses.apis.iter().map(String::as_str));
            asked.wants_all_apis |= uses.all_apis;
            if uses.all_apis || !uses.apis.is_empty() {
                asked.apis_at.get_or_insert(&expression.located);
            }
            if uses.version {
                asked.version_at.get_or_insert(&expression.located);
            }
        }
        asked
    }
}

impl ClusterFacts {
    pub fn find(
        blueprint: &Blueprint,
        context: &Context,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let (asked, mut report) = (Questions::of(blueprint), Vec::new());
        let mut tell = |name: &str, value: String, source: &str| {
            report.push(ClusterFact {
                name: name.into(),
                value,
                source: source.into(),
            });
        };
        let mut apis = BTreeSet::new();
        if let Some(located) = asked.apis_at {
            let given = given_apis(options);
            // Every API server has this path, so it tells a cluster from none.
            let source = if matches!(context.get(&Id::discovery("/api")), Lookup::Absent) {
                apis = built_in_apis();
                faults.extend(check_given(&asked, &apis, &given, options).map(|it| it.at(located)));
                "Kubernetes' own APIs"
            } else {
                apis = discovered_apis(&asked, context, faults);
                "the cluster"
            };
            apis.extend(given.iter().cloned());
            for api in &asked.apis {
                let verdict = if apis.contains(*api) { "" } else { "not " };
                let is_given = given.contains(*api);
                let source = if is_given { "the options" } else { source };
                tell(api, format!("{verdict}served"), source);
            }
            if asked.wants_all_apis {
                tell("cluster.apis", format!("{} entries", apis.len()), source);
            }
        }
        let version = (asked.version_at).and_then(|at| find_version(context, options, at, faults));
        if let Some((version, source)) = &version {
            tell("cluster.version", version.clone(), source);
        }
        Self {
            variable: json!({"apis": apis, "version": version.map(|(it, _)| it)}),
            report,
        }
    }
}

fn find_version(
    context: &Context,
    options: &Options,
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) -> Option<(String, &'static str)> {
    let (text, source) = match &options.kube_version {
        Some(given) => (given.as_str(), "the options"),
        None => match context.get(&Id::discovery("/version")) {
            Lookup::Found(found) => {
                let text = found.root.str_at(&["answer", "gitVersion"]);
                (text.unwrap_or_default(), "the cluster")
            }
            Lookup::Unreadable(fault) => {
                faults.push(*fault);
                return None;
            }
            Lookup::Absent => ("", ""),
        },
    };
    let version = parse_version(text).map(|it| (it.to_string(), source));
    if version.is_none() {
        let message = "`cluster.version` is used, and the version of Kubernetes is not known";
        let fault = Diagnostic::error(Code::ClusterFactUnknown, message);
        faults.push(fault.flag_help("give it with `--kube-version`").at(located));
    }
    version
}

fn discovered_apis(
    asked: &Questions<'_>,
    context: &Context,
    faults: &mut Vec<Diagnostic>,
) -> BTreeSet<String> {
    let mut read = |path: &str| context.get(&Id::discovery(path)).or_report(faults);
    let named = asked.apis.iter().filter_map(|api| split_api(api));
    let mut versions: BTreeSet<&str> = named.map(|(version, _)| version).collect();
    if asked.wants_all_apis {
        let groups = read("/apis").map(|it| it.root.items_at(&["answer", "groups"]));
        let listed = (groups.into_iter().flatten()).flat_map(|it| it.items_at(&["versions"]));
        versions.extend(listed.filter_map(|it| it.str_at(&["groupVersion"])));
        versions.insert("v1");
    }
    let mut apis = BTreeSet::new();
    for version in versions {
        let root = if version.contains('/') { "apis" } else { "api" };
        if let Some(found) = read(&format!("/{root}/{version}")) {
            apis.insert(version.to_owned());
            apis.extend(kinds_of(found).map(|kind| format!("{version}/{kind}")));
        }
    }
    apis
}

/// A name with a slash is that of a subresource.
fn kinds_of(found: &Object) -> impl Iterator<Item = &str> {
    let resources = found.root.items_at(&["answer", "resources"]).iter();
    resources
        .filter(|it| it.str_at(&["name"]).is_none_or(|name| !name.contains('/')))
        .filter_map(|it| it.str_at(&["kind"]))
}

fn built_in_apis() -> BTreeSet<String> {
    let mut apis = BTreeSet::new();
    for (version, kinds) in BUILT_IN {
        apis.insert((*version).to_owned());
        apis.extend(kinds.split(' ').map(|kind| format!("{version}/{kind}")));
    }
    apis
}

/// A kind brings its group's version along.
fn given_apis(options: &Options) -> BTreeSet<String> {
    let given = options.api_versions.iter().map(|it| it.trim());
    let both = given.filter_map(|api| Some([api, split_api(api)?.0]));
    both.flatten().map(String::from).collect()
}

/// A warning if an API is taken for absent, and the options do not show that the user means that.
fn check_given(
    asked: &Questions<'_>,
    built_in: &BTreeSet<String>,
    given: &BTreeSet<String>,
    options: &Options,
) -> Option<Diagnostic> {
    let has_no_kinds = |version: &str| {
        let prefix = format!("{version}/");
        given.contains(version) && given.iter().all(|it| !it.starts_with(&prefix))
    };
    let is_unsettled = |api: &&&str| {
        !built_in.contains(**api)
            && !given.contains(**api)
            && (options.api_versions.is_empty()
                || split_api(api).is_some_and(|(version, _)| has_no_kinds(version)))
    };
    let (message, api) = match asked.apis.iter().find(is_unsettled) {
        Some(api) => (format!("the cluster is taken to lack `{api}`"), *api),
        None if asked.wants_all_apis && options.api_versions.is_empty() => (
            "the cluster is taken to have only Kubernetes' own APIs".to_owned(),
            "GROUP/VERSION/KIND",
        ),
        None => return None,
    };
    let warning = Diagnostic::warning(Code::ClusterFactUnknown, message);
    Some(warning.flag_help(format!(
        "if it has more, pass `--api-versions {api}`; if it has not, pass `--api-versions v1`"
    )))
}
