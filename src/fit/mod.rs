//! Gives pod specs their images, pull secrets, proxy and bundle, in that order: in an Operand's manifests, or in one
//! pod as it is admitted.

mod allowed_secrets;
mod indirect_workloads;
mod pod;
mod pull_secrets;
mod workloads;

pub(crate) use allowed_secrets::{AllowedSecrets, ENFORCE_MOUNTABLE};
pub(crate) use pod::{PodChanges, PodFitter, Surroundings, Variables};

use crate::diagnostic::Diagnostic;
use crate::image;
use crate::input::Inputs;
use crate::model::clients::Clients;
use crate::model::{Configuration, Options, Purpose};
use crate::proxy::Proxy;
use crate::yaml::Located;
use pull_secrets::PullSecrets;

/// What every pod of one Blueprint or one PodPolicy gets. The bundle is apart, as each Operand may add to it.
pub(crate) struct Fitter {
    pub images: image::Rules,
    pub proxy: Option<Proxy>,
    pub clients: Clients,
    pull_secrets: PullSecrets,
}

impl Fitter {
    /// `trust` is the spec's field of that name, and `clients` are those that it lists.
    pub fn new(
        images: image::Rules,
        (clients, trust): (&[String], Located),
        purpose: Purpose,
        configuration: &Configuration,
        inputs: &Inputs,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let pull_secrets =
            PullSecrets::read(&configuration.pull_secrets, &options.pull_secret, faults);
        // Listing images must not need OpenShift's Proxy object.
        let is_install = purpose == Purpose::Install;
        let proxy = if is_install {
            Proxy::read(
                &configuration.proxy,
                options,
                &inputs.context,
                &inputs.system_namespace,
                faults,
            )
        } else {
            None
        };
        let clients = match options.trust_clients.as_slice() {
            [] => Clients::read(clients, &trust.key("clients"), faults),
            flags => Clients::read(flags, &Located::default(), faults),
        };
        Self {
            clients,
            images,
            proxy,
            pull_secrets,
        }
    }
}
