//! `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. reqwest's own reading knows no ports or `*.` in `NO_PROXY`, as skopeo
//! and container runtimes do, and ignores a proxy that is no URL.

use crate::output::Failure;
use ipnet::IpNet;
use std::net::IpAddr;
use url::Url;

#[derive(Clone)]
pub struct Proxies {
    https: Option<Url>,
    http: Option<Url>,
    no_proxy: String,
}

impl Proxies {
    pub fn from_environment(allows_plain_http: bool) -> Result<Self, Failure> {
        Ok(Self {
            http: if allows_plain_http {
                proxy_in("HTTP_PROXY")?
            } else {
                None
            },
            https: proxy_in("HTTPS_PROXY")?,
            no_proxy: variable("NO_PROXY")
                .unwrap_or_default()
                .to_ascii_lowercase(),
        })
    }

    pub fn for_url(&self, url: &Url) -> Option<Url> {
        let proxy = if url.scheme() == "https" {
            &self.https
        } else {
            &self.http
        };
        if is_exempt(&self.no_proxy, url) {
            None
        } else {
            proxy.clone()
        }
    }
}

/// The variable `name`, or else its spelling in lower case.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.is_empty())
}

fn proxy_in(name: &str) -> Result<Option<Url>, Failure> {
    let Some(value) = variable(name) else {
        return Ok(None);
    };
    let default_scheme = if value.contains("://") { "" } else { "http://" };
    // reqwest would connect directly in place of a proxy whose URL hyper cannot read.
    let is_usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.as_str().parse::<hyper::Uri>().is_ok()
    };
    match Url::parse(&format!("{default_scheme}{}", value.trim())) {
        Ok(url) if is_usable(&url) => Ok(Some(url)),
        // The value is not shown, as it may hold a password.
        _ => Err(Failure(format!(
            "{name} is not the URL of an HTTP proxy, such as http://proxy.example:3128"
        ))),
    }
}

fn is_exempt(no_proxy: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let port = url.port_or_known_default().unwrap_or_default();
    no_proxy
        .split([',', ' '])
        .any(|entry| !entry.is_empty() && matches(entry, host, port))
}

fn matches(entry: &str, host: &str, port: u16) -> bool {
    if let Ok(range) = entry.parse::<IpNet>() {
        return host
            .parse()
            .is_ok_and(|address: IpAddr| range.contains(&address));
    }
    let is_address = entry.parse::<IpAddr>().is_ok();
    let name = if is_address {
        entry
    } else {
        entry.strip_suffix(&format!(":{port}")).unwrap_or(entry)
    };
    let domain = name.trim_matches(['[', ']']).trim_start_matches(['*', '.']);
    name == "*"
        || host
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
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
            assert_eq!(
                super::is_exempt(list, &url.parse().unwrap()),
                want,
                "{list} {url}"
            );
        }
    }
}
