//! The sections of `explain` about what pods get: the CA bundle, the proxy and pull secrets.

use crate::output::{DIM, GOOD, escape_controls, label, styled, written};
use fitout::{PodDecision, ProxySummary};

pub fn decisions(decisions: &[PodDecision]) -> Vec<String> {
    let mut lines = Vec::new();
    for decision in decisions {
        let outcome = if decision.applied {
            styled(GOOD, "yes")
        } else {
            styled(DIM, "no ")
        };
        let text = escape_controls(format!("{}: {}", label(&decision.object), decision.reason));
        lines.push(format!("{outcome} {text}{}", written(&decision.at)));
        lines.extend(
            (!decision.names.is_empty())
                .then(|| format!("    {}", escape_controls(decision.names.join(", ")))),
        );
    }
    lines
}

pub fn proxy(proxy: &ProxySummary) -> Vec<String> {
    let mut lines = vec![escape_controls(&proxy.reason) + &written(&proxy.at)];
    for (scheme, address) in [("HTTP ", &proxy.http_proxy), ("HTTPS", &proxy.https_proxy)] {
        lines.extend(
            address
                .iter()
                .map(|address| escape_controls(format!("  {scheme} through {address}"))),
        );
    }
    if lines.len() > 1 {
        lines.push(escape_controls(format!(
            "  except for {}",
            proxy.no_proxy.join(",")
        )));
    }
    lines.extend(decisions(&proxy.workloads));
    lines
}
