//! A policy with everything that it reads, checked.

use super::snapshot;
use crate::config::{find_misplaced, read_configuration};
use crate::diagnostic::{Code, Diagnostic, Fix, has_errors};
use crate::fit::Fitter;
use crate::image;
use crate::input::Inputs;
use crate::model::{CertificateReport, File, Options, PodPolicy, Purpose, Request, RolloutPolicy};
use crate::object::{Id, Lookup, Object};
use crate::trust::{BundleInputs, PodBundle, Timestamp, TrustCache};
use std::collections::BTreeSet;

pub(crate) struct Revision {
    /// A hash of what decides a pod's content. Comments and the pace of rollouts are no part of it.
    pub id: String,
    pub policy: PodPolicy,
    pub bundle: Option<PodBundle>,
    pub pace: RolloutPolicy,
    pub certificates: Vec<CertificateReport>,
    /// When the verdict on a certificate next changes.
    pub recheck_at: Option<Timestamp>,
    pub(super) fitter: Fitter,
    /// The objects that it can be made from again.
    pub(super) sources: Vec<Object>,
}

/// A revision's `images` and `proxy` are those that it fits pods with.
impl std::ops::Deref for Revision {
    type Target = Fitter;

    fn deref(&self) -> &Fitter {
        &self.fitter
    }
}

impl Revision {
    /// It must not be used if `faults` gains an error.
    pub fn new(
        object: &Object,
        inputs: &Inputs,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let Inputs {
            context,
            system_namespace,
            now,
            ..
        } = inputs;
        let policy = PodPolicy::read(object, faults);
        let config_id = Id::config_map(system_namespace, &policy.config_map());
        let configuration =
            read_configuration(&config_id, &BTreeSet::new(), context, options, faults);
        let is_absent = matches!(context.get(&config_id), Lookup::Absent);
        let images = image::Rules::new(
            image::Defaults::default(),
            Purpose::Install,
            &configuration,
            context,
            options,
            faults,
        );
        let mut fitter = Fitter::new(
            images,
            Purpose::Install,
            &configuration,
            context,
            options,
            faults,
        );
        // OpenShift's Proxy object may name no proxy.
        fitter.proxy = fitter.proxy.filter(|proxy| proxy.fingerprint().is_some());
        let trust = BundleInputs::of_policy(&policy, options, context, system_namespace, *now);
        let (bundle, outcome) = TrustCache::for_pods(&trust, &policy.spec.trust.containers, faults);
        faults.extend(find_misplaced(&config_id, context));
        let has_flags =
            !options.mirror.is_empty() || !options.overrides.is_empty() || options.proxy.is_some();
        if is_absent && !has_flags && (policy.spec.config_map.is_some() || !trust.has_sources()) {
            let message = format!(
                "{}, the configuration of the PodPolicy, does not exist",
                config_id.label()
            );
            faults.push(
                Diagnostic::error(Code::PolicyEmpty, message)
                    .fix(Fix::CreateObject)
                    .at(&policy.located.key("configMap")),
            );
        }
        let sources = snapshot::sources(
            object,
            bundle.as_ref(),
            context,
            &config_id,
            fitter.proxy.is_some(),
        );
        Self {
            id: snapshot::id(
                &sources,
                &configuration,
                options,
                bundle.as_ref(),
                fitter.proxy.as_ref(),
            ),
            pace: configuration.policy.rollout,
            certificates: outcome.certificates,
            recheck_at: outcome.recheck_at,
            policy,
            bundle,
            fitter,
            sources,
        }
    }

    /// The first PodPolicy among the request's files.
    pub fn of_request(request: &Request, faults: &mut Vec<Diagnostic>) -> Option<Self> {
        let mut inputs = Inputs::read(request);
        let policies = inputs.take_policies(&request.options);
        faults.append(&mut inputs.diagnostics);
        Some(Self::new(
            policies.first()?,
            &inputs,
            &request.options,
            faults,
        ))
    }

    /// A `List` in JSON, which [`Self::restore`] reads.
    pub fn snapshot(&self) -> String {
        let items: Vec<_> = self
            .sources
            .iter()
            .map(|object| object.root.to_json())
            .collect();
        serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
    }

    /// It keeps the `id` that it was stored under, whatever a later release would call it.
    pub fn restore(id: &str, snapshot: &str, system_namespace: &str) -> Option<Self> {
        let mut request = Request::new(vec![File::new("snapshot.json", snapshot)]);
        request.options.system_namespace = Some(system_namespace.into());
        let mut faults = Vec::new();
        let revision = Self::of_request(&request, &mut faults)?;
        (!has_errors(&faults)).then(|| Self {
            id: id.into(),
            certificates: Vec::new(),
            sources: Vec::new(),
            ..revision
        })
    }
}
