//! `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. ureq's own reading takes one proxy for both schemes, and knows no
//! subdomains, ports or address ranges in `NO_PROXY`; skopeo and container runtimes know them all.

use crate::output::Failure;
use std::net::IpAddr;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// The variable `name`, or else its spelling in lower case.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}

pub fn from_variable(name: &str) -> Result<Option<Proxy>, Failure> {
    let Some(url) = variable(name) else { return Ok(None) };
    match Proxy::new(url.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => Ok(Some(proxy)),
        // The value is not shown, as it may hold a password.
        _ => Err(Failure(format!("{name} is not the URL of an HTTP proxy, such as http://proxy.example:3128"))),
    }
}

pub struct NoProxy(String);

impl NoProxy {
    pub fn from_environment() -> Self {
        Self(variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase())
    }

    pub fn covers(&self, url: &Uri) -> bool {
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
        let port = url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 });
        self.0.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| matches(entry, &host, port))
    }
}

fn matches(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        return is_in_range(host, network, bits).unwrap_or(false);
    }
    let is_address = entry.parse::<IpAddr>().is_ok();
    let name = if is_address { entry } else { entry.strip_suffix(&format!(":{port}")).unwrap_or(entry) };
    let domain = name.trim_matches(['[', ']']).trim_start_matches(['*', '.']);
    name == "*" || host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn is_in_range(host: &str, network: &str, bits: &str) -> Option<bool> {
    let shared_bits = match (host.parse().ok()?, network.parse().ok()?) {
        (IpAddr::V4(host), IpAddr::V4(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        (IpAddr::V6(host), IpAddr::V6(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_takes_domains_ports_and_ranges() {
        for (list, url, want) in [
            ("", "https://reg.example", false),
            ("*", "https://reg.example", true),
            ("a.test, reg.example", "https://REG.example", true),
            ("example", "https://reg.example", true),
            (".example", "https://reg.example:5000", true),
            ("*.example", "https://reg.example", true),
            ("eg.example", "https://reg.example", false),
            ("reg.example:5000", "https://reg.example:5000", true),
            ("reg.example:5000", "https://reg.example", false),
            ("reg.example:443", "https://reg.example", true),
            ("10.0.0.0/8", "https://10.1.2.3:5000", true),
            ("10.0.0.0/16", "https://10.1.2.3", false),
            ("10.0.0.0/8", "https://reg.example", false),
            ("::1", "https://[::1]:1", true),
            ("[::1]:5000", "https://[::1]:5000", true),
            ("fd00::/8", "https://[fd12::1]", true),
        ] {
            assert_eq!(super::NoProxy(list.into()).covers(&url.parse().unwrap()), want, "{list} {url}");
        }
    }
}
