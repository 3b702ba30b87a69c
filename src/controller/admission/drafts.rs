//! The revision that a policy's present inputs make. It is worked out again only when they change.

use super::cluster::{Cluster, LivePolicy};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::input::config_maps_of;
use crate::model::{File, Request};
use crate::policy::Revision;
use crate::rollout::clock::{format_time, parse_time};
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) struct Draft {
    /// Absent after an error.
    pub revision: Option<Rc<Revision>>,
    pub diagnostics: Vec<Diagnostic>,
    versions: Vec<String>,
    expires_at: Option<i64>,
}

#[derive(Default)]
pub(super) struct Drafts(BTreeMap<String, Rc<Draft>>);

impl Drafts {
    pub fn of(&mut self, policy: &LivePolicy, cluster: &Cluster, now: i64) -> Rc<Draft> {
        self.0.retain(|name, _| cluster.policies.contains_key(name));
        let names = config_maps_of(&policy.object);
        let inputs = cluster
            .inputs
            .iter()
            .filter(|(id, _)| id.kind != "ConfigMap" || names.iter().any(|it| *it == id.name.as_str()));
        let own = format!("{} {}", policy.uid, policy.generation);
        let versions: Vec<String> =
            inputs.clone().map(|(id, input)| format!("{id} {}", input.version)).chain([own]).collect();
        let is_current = |draft: &&Rc<Draft>| draft.versions == versions && draft.expires_at.is_none_or(|at| now <= at);
        if let Some(draft) = self.0.get(policy.object.name()).filter(is_current) {
            return draft.clone();
        }
        let file = File::new(policy.object.id().label(), policy.object.root.to_json().to_string());
        let mut request = Request::new(vec![file]);
        request.context = inputs.map(|(id, input)| File::new(id.label(), input.json.as_str())).collect();
        (request.options.system_namespace, request.now) =
            (Some(cluster.system_namespace.clone()), Some(format_time(now)));
        let mut diagnostics = Vec::new();
        let revision = Revision::of_request(&request, &mut diagnostics);
        let expires_at =
            revision.as_ref().and_then(|it| parse_time(&it.recheck_at?.to_string())).map(|at| at.max(now + 1000));
        let revision = revision.filter(|_| !has_errors(&diagnostics)).map(Rc::new);
        let draft = Rc::new(Draft { revision, diagnostics, versions, expires_at });
        self.0.insert(policy.object.name().into(), draft.clone());
        draft
    }
}
