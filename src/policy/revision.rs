//! A policy with everything that it reads, checked.

use super::snapshot;
use crate::config::{find_misplaced, read_configuration};
use crate::diagnostic::{Code, Diagnostic, Fix, has_errors};
use crate::fit::Fitter;
use crate::image;
use crate::input::Inputs;
use crate::model::migrate::update_snapshot;
use crate::model::{CertificateReport, File, Options, PodPolicy, Purpose, Request, RolloutPolicy};
use crate::object::{Companion, Id, Lookup, Object};
use crate::proxy::{Proxy, StoredProxy};
use crate::trust::{BundleInputs, PodBundle, Timestamp, TrustCache};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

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
    /// What a namespace needs beside the bundle.
    pub sources: Vec<Rc<Companion>>,
    /// The Secret that its configuration names for the proxy.
    pub secret: Option<Id>,
    /// Its configuration, if that does not exist.
    pub absent_configuration: Option<Id>,
    /// Otherwise it leaves a pod to a policy with an earlier name.
    pub(super) combines: bool,
    /// Some of those that it is in.
    pub(super) unions: RefCell<Vec<Rc<Union>>>,
    /// The objects that it can be made from again.
    objects: Vec<Object>,
}

/// What pods need in their namespace, where several policies give them a bundle or a proxy.
pub(super) struct Union {
    /// The ids of the revisions.
    pub key: String,
    /// Absent unless several have one, and they fit in one ConfigMap.
    pub bundle: Option<PodBundle>,
    pub sources: Vec<Rc<Companion>>,
}

/// A revision's `images` and `proxy` are those that it fits pods with.
impl std::ops::Deref for Revision {
    type Target = Fitter;

    fn deref(&self) -> &Fitter {
        &self.fitter
    }
}

/// What a snapshot holds beside its objects.
#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    /// Those that were added to the bundle. A later release has others.
    public_roots: Option<String>,
    proxy: Option<StoredProxy>,
    /// It was stored when only one policy applied to a pod. Its pods gain the rest through the next revision, which is paced.
    #[serde(default)]
    yields: bool,
}

impl Revision {
    /// It must not be used if `faults` gains an error.
    pub fn new(
        object: &Object,
        inputs: &Inputs,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        Self::with_stored(object, inputs, options, Stored::default(), faults)
    }

    fn with_stored(
        object: &Object,
        inputs: &Inputs,
        options: &Options,
        stored: Stored,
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
        let clients = (
            policy.spec.trust.clients.as_slice(),
            policy.located.key("trust"),
        );
        let mut fitter = Fitter::new(
            images,
            clients,
            Purpose::Install,
            &configuration,
            inputs,
            options,
            faults,
        );
        fitter.proxy = stored.proxy.map(Proxy::from).or(fitter.proxy);
        // OpenShift's Proxy object may name no proxy.
        fitter.proxy = fitter.proxy.filter(|proxy| proxy.fingerprint().is_some());
        let mut trust = BundleInputs::of_policy(
            &policy,
            &fitter.clients,
            options,
            context,
            system_namespace,
            *now,
        );
        trust.stored_roots = stored.public_roots.as_deref();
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
        let cluster_ca = bundle
            .as_ref()
            .filter(|it| it.has_cluster_ca())
            .and_then(|_| trust.cluster_ca());
        let objects = snapshot::objects(object, bundle.as_ref(), cluster_ca, context, &config_id);
        Self {
            secret: Proxy::secret_of(&configuration.proxy, system_namespace),
            sources: fitter.sources(bundle.as_ref()),
            id: snapshot::id(
                &objects,
                &configuration,
                options,
                bundle.as_ref(),
                fitter.proxy.as_ref(),
            ),
            absent_configuration: is_absent.then_some(config_id),
            combines: !stored.yields,
            unions: RefCell::default(),
            pace: configuration.policy.rollout,
            certificates: outcome.certificates,
            recheck_at: outcome.recheck_at,
            policy,
            bundle,
            fitter,
            objects,
        }
    }

    /// The first PodPolicy among the request's files.
    pub fn of_request(request: &Request, faults: &mut Vec<Diagnostic>) -> Option<Self> {
        Self::read(request, Stored::default(), faults)
    }

    fn read(request: &Request, stored: Stored, faults: &mut Vec<Diagnostic>) -> Option<Self> {
        let mut inputs = Inputs::read(request);
        let policies = inputs.take_policies(&request.options);
        faults.append(&mut inputs.diagnostics);
        Some(Self::with_stored(
            policies.first()?,
            &inputs,
            &request.options,
            stored,
            faults,
        ))
    }

    /// A `List` in JSON, which [`Self::restore`] reads.
    pub fn snapshot(&self) -> String {
        let items: Vec<_> = self.objects.iter().map(|it| it.root.to_json()).collect();
        let roots = self
            .bundle
            .as_ref()
            .map(PodBundle::added_roots)
            .unwrap_or_default();
        let proxy = self.fitter.proxy.as_ref().map(Proxy::stored);
        json!({"apiVersion": "v1", "kind": "List", "items": items, "publicRoots": roots, "proxy": proxy, "yields": false}).to_string()
    }

    /// It keeps the `id` that it was stored under, whatever a later release would call it.
    pub fn restore(id: &str, snapshot: &str, system_namespace: &str) -> Option<Self> {
        let mut snapshot: Value = serde_json::from_str(snapshot).ok()?;
        update_snapshot(&mut snapshot);
        let list = json!({"apiVersion": "v1", "kind": "List", "items": snapshot.get("items")});
        let mut request = Request::new(vec![File::new("snapshot.json", list.to_string())]);
        request.options.system_namespace = Some(system_namespace.into());
        let mut faults = Vec::new();
        let revision = Self::read(
            &request,
            serde_json::from_value(snapshot).ok()?,
            &mut faults,
        )?;
        (!has_errors(&faults)).then(|| Self {
            id: id.into(),
            certificates: Vec::new(),
            objects: Vec::new(),
            ..revision
        })
    }
}
