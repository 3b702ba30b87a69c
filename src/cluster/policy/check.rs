//! The revision that a policy's present inputs make. It is worked out again only when they change.

use super::ca_secrets::{self, CaSecret};
use super::stored::{Checked, StoredPolicy};
use crate::cluster::api::Failure;
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::inputs;
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Found;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::config_maps_of;
use crate::model::{File, Request};
use crate::object::{Id, check_name, digest};
use crate::policy::{CLUSTER_INPUTS, Revision};
use crate::trust::CLUSTER_CA;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The names of the ConfigMaps that it reads in the system namespace. Only a valid one may go into a selector.
pub(super) fn config_map_names(policy: &StoredPolicy) -> BTreeSet<String> {
    let has_bundle = !policy.policy.spec.trust.sources.is_empty();
    config_maps_of(&policy.object)
        .into_iter()
        .chain(has_bundle.then(|| CLUSTER_CA.into()))
        .filter(|name| check_name(name).is_none())
        .collect()
}

/// Only checking shows which Secret the configuration names, so it may take a second round.
pub(super) async fn check(
    runtime: &Runtime,
    policy: &StoredPolicy,
) -> Result<Rc<Checked>, Failure> {
    loop {
        let secret = policy.secret.borrow().clone();
        let checked = check_with(runtime, policy, secret.as_ref()).await?;
        if *policy.secret.borrow() == secret {
            return Ok(checked);
        }
        policy.checked.take();
        runtime.review_watches();
    }
}

async fn check_with(
    runtime: &Runtime,
    policy: &StoredPolicy,
    secret: Option<&Id>,
) -> Result<Rc<Checked>, Failure> {
    let system_namespace = &runtime.setup.system_namespace;
    let config_maps = config_map_names(policy)
        .into_iter()
        .map(|name| Id::config_map(system_namespace, &name));
    let mut objects = Vec::new();
    for id in config_maps.chain(CLUSTER_INPUTS.map(|(group, kind)| Id::new(group, kind, "", "*"))) {
        let loaded = inputs::load(runtime, &id, false).await?;
        if !loaded.forbidden.is_empty() {
            return Err(format!("it may not read {}", id.label()).into());
        }
        objects.extend(loaded.objects);
    }
    let mut unreadable = Vec::new();
    if let Some(id) = secret {
        let loaded = inputs::load(runtime, id, false).await?;
        objects.extend(loaded.objects);
        unreadable.extend(loaded.forbidden.iter().map(Id::to_string));
    }
    let mut facts: String = objects
        .iter()
        .map(|(id, content)| format!("{id} {} ", content.facts))
        .collect();
    let mut ca_secrets = Vec::new();
    for id in ca_secrets::ids(policy, system_namespace)
        .iter()
        .filter(|id| Some(*id) != secret)
    {
        match runtime.store().find::<CaSecret>(id) {
            Found::Present(found) => {
                facts.push_str(&digest(&String::from_utf8_lossy(&found.0.content)));
                ca_secrets.push(found.0.clone());
            }
            Found::Absent => {}
            Found::Unknown => unreadable.push(id.to_string()),
        }
    }
    let fingerprint = format!(
        "{}@{}",
        policy.object.id(),
        digest(&format!(
            "{facts}{unreadable:?}{} {}",
            policy.uid, policy.generation
        ))
    );
    let is_current = |it: &Rc<Checked>| {
        it.fingerprint == fingerprint && it.expires_at.is_none_or(|at| runtime.now() <= at)
    };
    if let Some(checked) = policy.checked.borrow().clone().filter(is_current) {
        return Ok(checked);
    }
    if runtime.guard(fingerprint.clone()).await.is_err() {
        let fault = Diagnostic::error(
            Code::LimitExceeded,
            "checking it takes more memory or time than the leader allows",
        );
        let diagnostics = vec![
            fault.help("make its ConfigMaps smaller; if they are small, this is a bug in Fitout"),
        ];
        return Ok(Checked {
            diagnostics,
            ..Checked::default()
        }
        .into());
    }
    let (now, mut diagnostics) = (runtime.now(), Vec::new());
    let mut request = Request::new(vec![File::new(
        policy.object.id().label(),
        policy.object.root.to_json().to_string(),
    )]);
    request.context = objects
        .iter()
        .map(|(id, content)| content.file(id))
        .chain(ca_secrets)
        .collect();
    (request.options.system_namespace, request.now) =
        (Some(system_namespace.clone()), Some(format_time(now)));
    request.unreadable = unreadable;
    let revision = Revision::of_request(&request, &mut diagnostics);
    policy
        .secret
        .replace(revision.as_ref().and_then(|it| it.secret.clone()));
    let expires_at = revision
        .as_ref()
        .and_then(|it| parse_time(&it.recheck_at?.to_string()))
        .map(|at| at.max(now + 1000));
    let revision = if has_errors(&diagnostics) {
        None
    } else {
        revision.map(Rc::new)
    };
    let checked = Rc::new(Checked {
        revision,
        diagnostics,
        fingerprint,
        expires_at,
    });
    policy.checked.replace(Some(checked.clone()));
    Ok(checked)
}
