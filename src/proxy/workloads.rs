//! Goes through workloads, or one pod, and gives each the proxy.

use super::container::{HASH_ANNOTATION, OPT_OUT, Setter};
use super::java;
use super::named_hosts::named_hosts;
use super::services::{Nearby, Services};
use super::settings::Proxy;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::clients::{Clients, JAVA};
use crate::model::{PodDecision, ProxySummary};
use crate::object::{
    Neighbours, Object, PodEditor, Setting, TEMPLATE_CONTAINER_LISTS, find_opt_out, mentions,
};
use crate::yaml::Node;

/// How many Services a reason names.
const MOST_NAMED: usize = 12;

/// `indirect_workloads` are the positions of the objects whose pods another controller makes.
pub(crate) fn set_proxy(
    proxy: &Proxy,
    clients: &Clients,
    objects: &mut [Object],
    indirect_workloads: &[usize],
    setting: Setting<'_>,
    faults: &mut Vec<Diagnostic>,
) -> ProxySummary {
    if proxy.fingerprint().is_none() {
        return proxy.summary(Vec::new());
    }
    let (neighbours, mut services) = (Neighbours::new(objects, setting), Services::default());
    let given = setting
        .given
        .iter()
        .flat_map(|context| context.of_kind("", "Service"));
    for service in objects
        .iter()
        .filter(|it| it.is("", "Service"))
        .chain(given.map(|(_, it)| it))
    {
        services.add_object(service.namespace(), service);
    }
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
            let nearby = services.near(workload.namespace(), &named_hosts(workload, &neighbours));
            let mut outcome =
                proxy.set_in(workload, position, clients, &neighbours, &nearby, faults);
            let keys = [
                workload.pod_template_keys().unwrap_or_default(),
                &["metadata", "annotations"],
            ]
            .concat();
            if outcome.is_indirect
                && let Some(annotations) = outcome.root.ensure(&keys)
            {
                annotations.set(HASH_ANNOTATION, Node::string(&proxy.version));
            }
            edited.push((position, outcome.root));
            decisions.push(outcome.decision);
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

struct Outcome {
    /// The workload's new tree.
    root: Node,
    decision: PodDecision,
    is_indirect: bool,
    lacks_login: bool,
}

impl Proxy {
    /// Also gives whether the pod goes without, as its namespace lacks the Secret.
    pub fn set_in_pod(
        &self,
        pod: &mut Object,
        clients: &Clients,
        neighbours: &Neighbours<'_>,
        services: &Services,
        faults: &mut Vec<Diagnostic>,
    ) -> (PodDecision, bool) {
        if let Some(decision) = opted_out(pod, faults) {
            return (decision, false);
        }
        if pod.annotation(HASH_ANNOTATION).is_some() {
            let reason = "its manifest has a proxy from Fitout already";
            return (
                PodDecision::skipped(pod.id().to_string(), reason, pod.located().location()),
                false,
            );
        }
        let hosts = named_hosts(pod, neighbours);
        // A pod that has the proxy already is not changed for the Services alone, as those come and go.
        let nearby = Services::default().near(pod.namespace(), &hosts);
        let mut outcome = self.set_in(pod, 0, clients, neighbours, &nearby, faults);
        if !is_same_but_for_java(&outcome.root, &pod.root) {
            let nearby = services.near(pod.namespace(), &hosts);
            outcome = self.set_in(pod, 0, clients, neighbours, &nearby, &mut Vec::new());
            pod.root = outcome.root;
        }
        (outcome.decision, outcome.lacks_login)
    }

    fn set_in(
        &self,
        workload: &Object,
        position: usize,
        clients: &Clients,
        neighbours: &Neighbours<'_>,
        nearby: &Nearby,
        faults: &mut Vec<Diagnostic>,
    ) -> Outcome {
        if nearby.is_cut {
            let message = "a namespace has too many Services for `NO_PROXY`, which lists only those that a workload names";
            faults.push(
                Diagnostic::note(Code::ProxyNotSet, message)
                    .help("reach the others by a name that ends in `.svc`"),
            );
        }
        let own_clients = Clients::of_workload(workload, faults);
        let mut setter = Setter {
            editor: PodEditor::new(workload, neighbours, "the proxy", faults),
            proxy: self,
            default_clients: clients,
            clients: own_clients.as_ref().unwrap_or(clients),
            services: &nearby.entries,
            names: Vec::new(),
            is_indirect: false,
            lacks_login: false,
        };
        let mut root = workload.root.clone();
        if let Some(spec) = workload
            .pod_template_in(&mut root)
            .and_then(|it| it.get_mut("spec"))
        {
            for list in TEMPLATE_CONTAINER_LISTS {
                for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
                    setter.set_in(container);
                }
            }
        }
        setter.editor.keep_companions(position);
        if setter.clients.proxy_variables.contains(&JAVA) && !setter.names.is_empty() {
            setter.editor.faults.extend(java::unusable(&self.addresses));
        }
        Outcome {
            root,
            decision: decision(workload, &setter),
            is_indirect: setter.is_indirect,
            lacks_login: setter.lacks_login,
        }
    }
}

/// Java's list is written afresh each time, and so shows whatever Services were known.
fn is_same_but_for_java(one: &Node, other: &Node) -> bool {
    let texts = |root: &Node| {
        let mut found = Vec::new();
        root.visit_strings(&mut |_, _, text| found.push(java::without_proxy(text)));
        found
    };
    texts(one) == texts(other)
}

fn opted_out(workload: &Object, faults: &mut Vec<Diagnostic>) -> Option<PodDecision> {
    let at = find_opt_out(workload, OPT_OUT, faults)?;
    Some(PodDecision::skipped(
        workload.id().to_string(),
        "it says `fitout.dev/proxy: \"false\"`",
        at,
    ))
}

fn decision(workload: &Object, setter: &Setter<'_>) -> PodDecision {
    let (id, at) = (workload.id().to_string(), workload.located().location());
    let services = super::no_proxy::unique(setter.services.iter().map(String::as_str));
    let reason = match services.split_at(services.len().min(MOST_NAMED)) {
        _ if setter.lacks_login => {
            return PodDecision::skipped(id, "its namespace lacks the proxy's Secret", at);
        }
        _ if setter.names.is_empty() => {
            return PodDecision::skipped(id, "its containers set a proxy themselves", at);
        }
        ([], _) => "uses the proxy".into(),
        (named, []) => format!(
            "uses the proxy, except for the Services {}",
            named.join(", ")
        ),
        (named, rest) => format!(
            "uses the proxy, except for the Services {} and {} more",
            named.join(", "),
            rest.len()
        ),
    };
    PodDecision::applied(
        id,
        setter.names.iter().map(ToString::to_string).collect(),
        reason,
        at,
    )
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
