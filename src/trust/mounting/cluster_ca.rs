//! Keeps the way to the API server open. With `REQUESTS_CA_BUNDLE` or `CURL_CA_BUNDLE`, Python's requests ignores the
//! CA that a session was given. So a pod that calls the API server gets them only if the bundle has the cluster's CA.

use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::clients::{CURL, Clients, REQUESTS};
use crate::object::{Neighbours, Object};
use crate::trust::certificates::Bundle;

pub(in crate::trust) fn needs_cluster_ca(
    workload: &Object,
    clients: &Clients,
    neighbours: &Neighbours<'_>,
) -> bool {
    clients.overrides_sessions()
        && (workload.pod_spec())
            .is_some_and(|it| neighbours.may_call_api_server(workload.namespace(), it))
}

/// The variables for one workload. Whoever names the clients gets all that they ask for.
pub(super) fn safe_variables(
    workload: &Object,
    clients: &Clients,
    bundle: &Bundle,
    neighbours: &Neighbours<'_>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<&'static str> {
    let mut variables = clients.trust_variables.clone();
    if clients.is_default
        && !bundle.has_cluster_ca
        && needs_cluster_ca(workload, clients, neighbours)
    {
        variables.retain(|name| ![REQUESTS, CURL].contains(name));
        let message = format!(
            "{} may call the API server, and the cluster's CA is not known, so Python's requests and boto3 there do not \
             get the CA bundle",
            workload.id().label()
        );
        let warning = Diagnostic::warning(Code::CaClusterUnknown, message).fix(Fix::GiveClusterCa);
        faults.push(warning.at(&workload.located().location()));
    }
    variables
}
