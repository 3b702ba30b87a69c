//! Finding the context, as kubectl does.

use crate::output::Failure;
use kube::config::{Config, Kubeconfig, KubeconfigError};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

pub fn read(path: Option<&Path>, context: Option<&str>) -> Result<Config, Failure> {
    let mut kubeconfig = Kubeconfig::default();
    for path in path.map_or_else(default_paths, |it| Ok(vec![it.into()]))? {
        let merged = Kubeconfig::read_from(&path).and_then(|next| kubeconfig.merge(next));
        kubeconfig = merged.map_err(|error| unreadable(&path, &error))?;
    }
    let current = kubeconfig
        .current_context
        .clone()
        .filter(|it| !it.is_empty());
    let name = context.map(String::from).or(current);
    let chosen = kubeconfig
        .contexts
        .iter()
        .find(|it| Some(&it.name) == name.as_ref());
    let Some(chosen) = chosen.cloned() else {
        return Err(no_context(&kubeconfig, name));
    };
    let cluster = (kubeconfig.clusters.iter()).find(|it| {
        chosen
            .context
            .as_ref()
            .is_some_and(|context| context.cluster == it.name)
    });
    let proxy = cluster.and_then(|it| it.cluster.as_ref()?.proxy_url.clone());
    kubeconfig.current_context = name;
    let mut config = Config::try_from(kubeconfig)
        .map_err(|error| Failure(format!("cannot use the context `{}`: {error}", chosen.name)))?;
    // For kubectl, NO_PROXY does not undo a `proxy-url`, and HTTPS_PROXY is not for this machine.
    match proxy.filter(|url| !url.is_empty()) {
        Some(url) => config.proxy_url = url.parse().ok(),
        None if config.cluster_url.host().is_some_and(is_loopback) => config.proxy_url = None,
        None => {}
    }
    Ok(config)
}

/// Those of KUBECONFIG, or else the user's own. A missing one is passed over.
fn default_paths() -> Result<Vec<PathBuf>, Failure> {
    let paths: Vec<PathBuf> = match std::env::var_os("KUBECONFIG").filter(|it| !it.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config"))),
    };
    let (found, missing): (Vec<_>, Vec<_>) = paths.into_iter().partition(|it| it.exists());
    if found.is_empty() {
        let places =
            Vec::from_iter(missing.iter().map(|it| format!(" at {}", it.display()))).join(" or");
        return Err(Failure(format!(
            "there is no kubeconfig{places}; name one with `--kubeconfig`"
        )));
    }
    Ok(found)
}

fn unreadable(path: &Path, error: &KubeconfigError) -> Failure {
    let cause = match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        // The parser's message quotes lines, which may hold a token.
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(at) => format!("it is malformed at line {}", at.line()),
            None => "it is malformed".into(),
        },
        other => other.to_string(),
    };
    Failure(format!(
        "cannot read the kubeconfig {}: {cause}",
        path.display()
    ))
}

fn no_context(kubeconfig: &Kubeconfig, name: Option<String>) -> Failure {
    let lacks = name.map_or("current context".into(), |name| format!("context `{name}`"));
    let names = Vec::from_iter(kubeconfig.contexts.iter().map(|it| it.name.as_str())).join(", ");
    Failure(match names.as_str() {
        "" => format!("the kubeconfig has no {lacks}, and no other"),
        _ => format!("the kubeconfig has no {lacks}; with `--context`, name one of: {names}"),
    })
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|it| it.is_loopback())
}
