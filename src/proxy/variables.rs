//! Sets the proxy's variables in every container, in both letter cases, as clients differ in which they read.

use super::address::Address;
use super::no_proxy;
use super::settings::Proxy;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::{PodDecision, ProxySummary};
use crate::object::{
    Object, PodEditor, ReferencedObjects, TEMPLATE_CONTAINER_LISTS, digest, find_opt_out, mentions,
};
use crate::yaml::Node;
use std::collections::BTreeSet;

const OPT_OUT: &str = "fitout.dev/proxy";
/// In the order of [`Proxy::addresses`].
const ADDRESS_VARIABLES: [[&str; 2]; 2] =
    [["HTTP_PROXY", "http_proxy"], ["HTTPS_PROXY", "https_proxy"]];
const NO_PROXY_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// `indirect_workloads` are the positions of the objects whose pods another controller makes.
pub(crate) fn set_proxy(
    proxy: &Proxy,
    objects: &mut [Object],
    indirect_workloads: &[usize],
    faults: &mut Vec<Diagnostic>,
) -> ProxySummary {
    if proxy.addresses.iter().all(Option::is_none) {
        return proxy.summary(Vec::new());
    }
    let referenced = &ReferencedObjects::new(objects);
    let services: Vec<&Object> = objects
        .iter()
        .filter(|object| object.is("", "Service"))
        .collect();
    let (mut decisions, mut edited) = (Vec::new(), Vec::new());
    for (position, workload) in objects.iter().enumerate() {
        let is_indirect = indirect_workloads.contains(&position);
        if !is_indirect && workload.pod_template_keys().is_none() {
            continue;
        }
        if let Some(decision) = opted_out(workload, faults) {
            decisions.push(decision);
        } else if is_indirect {
            decisions.push(advise(workload, faults));
        } else {
            let nearby = no_proxy::short_service_names(&services, workload.namespace());
            let (root, decision) = proxy.set_in(workload, referenced, &nearby, faults);
            edited.extend(root.map(|root| (position, root)));
            decisions.push(decision);
        }
    }
    if decisions.is_empty() {
        let warning = Diagnostic::warning(
            Code::ProxyNotSet,
            "a proxy is given, and there is no workload to use it",
        );
        faults.push(warning.fix(Fix::AllowUnusedProxy));
    }
    for (position, root) in edited {
        if let Some(object) = objects.get_mut(position) {
            object.root = root;
        }
    }
    proxy.summary(decisions)
}

impl Proxy {
    /// `services` are the names of those in the pod's namespace.
    pub fn set_in_pod(
        &self,
        pod: &mut Object,
        services: &BTreeSet<String>,
        faults: &mut Vec<Diagnostic>,
    ) -> PodDecision {
        if let Some(decision) = opted_out(pod, faults) {
            return decision;
        }
        let nearby = services
            .iter()
            .flat_map(|name| [name.clone(), format!("{name}.{}", pod.namespace())])
            .collect();
        let (root, decision) = self.set_in(pod, &ReferencedObjects::new(&[]), &nearby, faults);
        pod.root = root.unwrap_or_else(|| pod.root.clone());
        decision
    }

    /// It changes when the variables would, apart from the names of Services. `None` when there is no address.
    pub fn fingerprint(&self) -> Option<String> {
        let addresses = self
            .addresses
            .each_ref()
            .map(|address| address.as_ref().map(Address::as_variable));
        addresses
            .iter()
            .any(Option::is_some)
            .then(|| digest(&serde_json::json!([addresses, self.no_proxy]).to_string()))
    }

    /// Gives the workload's new tree.
    fn set_in(
        &self,
        workload: &Object,
        referenced: &ReferencedObjects<'_>,
        nearby: &BTreeSet<String>,
        faults: &mut Vec<Diagnostic>,
    ) -> (Option<Node>, PodDecision) {
        let direct = self
            .no_proxy
            .iter()
            .chain(nearby)
            .map(String::as_str)
            .collect();
        let editor = PodEditor {
            workload,
            referenced,
            addition: "the proxy",
            faults,
        };
        let mut setter = Setter {
            editor,
            proxy: self,
            direct,
            names: Vec::new(),
        };
        let root = setter.edit_workload();
        (
            root,
            decision(
                workload,
                setter.names,
                &Vec::from_iter(nearby.iter().map(String::as_str)),
            ),
        )
    }
}

fn opted_out(workload: &Object, faults: &mut Vec<Diagnostic>) -> Option<PodDecision> {
    let at = find_opt_out(workload, OPT_OUT, faults)?;
    Some(PodDecision::skipped(
        workload.id().to_string(),
        "it says `fitout.dev/proxy: \"false\"`",
        at,
    ))
}

fn decision(workload: &Object, names: Vec<String>, services: &[&str]) -> PodDecision {
    let (id, at) = (workload.id().to_string(), workload.located().location());
    match services {
        _ if names.is_empty() => {
            PodDecision::skipped(id, "its containers set a proxy themselves", at)
        }
        [] => PodDecision::applied(id, names, "uses the proxy".into(), at),
        _ => PodDecision::applied(
            id,
            names,
            format!(
                "uses the proxy, except for the Services {}",
                services.join(", ")
            ),
            at,
        ),
    }
}

/// For an object whose pods Fitout cannot edit.
fn advise(object: &Object, faults: &mut Vec<Diagnostic>) -> PodDecision {
    let (id, at) = (object.id(), object.located().location());
    let names_proxy = |text: &str| {
        ["https_proxy", "httpsProxy"]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(text))
    };
    if mentions(&object.root, &names_proxy) {
        return PodDecision::skipped(id.to_string(), "it sets a proxy itself", at);
    }
    let message = format!(
        "the pods that {} describes do not get the proxy's variables",
        id.label()
    );
    faults.push(
        Diagnostic::warning(Code::ProxyNotSet, message)
            .fix(Fix::SetProxyInResource)
            .at(&at),
    );
    PodDecision::skipped(id.to_string(), "another controller makes its pods", at)
}

struct Setter<'a> {
    editor: PodEditor<'a>,
    proxy: &'a Proxy,
    /// What this workload reaches without the proxy.
    direct: Vec<&'a str>,
    /// The variables that were set in any container.
    names: Vec<String>,
}

impl Setter<'_> {
    /// Returns the workload's new tree.
    fn edit_workload(&mut self) -> Option<Node> {
        let mut root = self.editor.workload.root.clone();
        let keys = self.editor.workload.pod_template_keys()?;
        let spec = keys
            .iter()
            .chain(&["spec"])
            .try_fold(&mut root, |node, key| node.get_mut(key))?;
        for list in TEMPLATE_CONTAINER_LISTS {
            for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
                let mut uses_proxy = false;
                for (names, address) in ADDRESS_VARIABLES.into_iter().zip(&self.proxy.addresses) {
                    if let Some(address) = address {
                        uses_proxy |= self.set_address(container, names, &address.as_variable());
                    }
                }
                if uses_proxy {
                    self.set_no_proxy(container);
                }
            }
        }
        Some(root)
    }

    /// If the container has another value under either name it gets neither, as ours would win in some clients.
    fn set_address(&mut self, container: &mut Node, names: [&str; 2], url: &str) -> bool {
        for name in names {
            if let Some(own) = self
                .editor
                .own_variable(container, name)
                .filter(|own| own.value.as_deref() != Some(url))
            {
                let message = format!(
                    "{} sets {name} itself, and keeps its own value",
                    self.editor.label(container)
                );
                let help =
                    format!("remove it to use the proxy, or opt out with `{OPT_OUT}: \"false\"`");
                self.editor
                    .warn(Code::ProxyVariableConflict, &own.entry, message, &help);
                return false;
            }
        }
        names.iter().for_each(|name| self.set(container, name, url));
        true
    }

    /// The container's own entries come first, under both names.
    fn set_no_proxy(&mut self, container: &mut Node) {
        let (mut own_lists, mut names) = (Vec::new(), Vec::new());
        for name in NO_PROXY_VARIABLES {
            let Some(own) = self.editor.own_variable(container, name) else {
                names.push(name);
                continue;
            };
            if own.value.is_none() && !own.is_imported {
                let message = format!(
                    "{} takes {name} from `valueFrom`, so nothing is added to it",
                    self.editor.label(container)
                );
                let help = format!(
                    "make that value cover {}, and the API server's address",
                    self.literal_entries()
                );
                self.editor
                    .warn(Code::ProxyVariableConflict, &own.entry, message, &help);
            } else {
                names.push(name);
            }
            own_lists.push(
                if own.is_imported { None } else { own.value }
                    .unwrap_or_else(|| format!("$({name})")),
            );
        }
        let own = own_lists.iter().flat_map(|list| no_proxy::split(list));
        let value = no_proxy::join(&own.chain(self.direct.iter().copied()).collect::<Vec<_>>());
        names
            .into_iter()
            .for_each(|name| self.set(container, name, &value));
    }

    /// The kubelet expands nothing in a value that comes from `valueFrom`.
    fn literal_entries(&self) -> String {
        no_proxy::join(
            &self
                .direct
                .iter()
                .copied()
                .filter(|entry| !entry.starts_with('$'))
                .collect::<Vec<_>>(),
        )
    }

    fn set(&mut self, container: &mut Node, name: &str, value: &str) {
        if self.editor.set_variable(container, name, value).is_some()
            && !self.names.iter().any(|known| known == name)
        {
            self.names.push(name.into());
        }
    }
}
