//! Failures in the user's words. None quotes a URL or a reply's body, as either may hold a credential.

use super::exchange::ExchangeError;
use fitout::registry::Fault;
use reqwest::StatusCode;
use rustls::CertificateError;
use std::time::Duration;

pub fn unreachable(reason: impl Into<String>, help: impl Into<String>) -> Fault {
    Fault::Unreachable {
        reason: reason.into(),
        help: help.into(),
    }
}

pub fn refused(reason: impl Into<String>, help: impl Into<String>) -> Fault {
    Fault::Refused {
        reason: reason.into(),
        help: help.into(),
    }
}

/// The server does not keep to the protocol.
pub fn unusable(reason: impl Into<String>) -> Fault {
    unreachable(
        reason,
        "check that the host is a container registry, and that no gateway answers in its place",
    )
}

pub fn of_status(host: &str, status: StatusCode) -> Fault {
    let reason = format!("{host} answers {status}");
    match status {
        StatusCode::TOO_MANY_REQUESTS => unreachable(
            reason,
            "try again later; a registry allows more after a login",
        ),
        _ if status.is_server_error() => unreachable(reason, "try again later"),
        _ => unusable(reason),
    }
}

pub fn needs_plain_http(host: &str) -> Fault {
    unreachable(
        format!("it leads on to {host} by plain HTTP"),
        format!("allow that with `--insecure-registry {host}`"),
    )
}

pub fn of_error(host: &str, error: &ExchangeError, timeout: Duration, is_proxied: bool) -> Fault {
    let (route, help) = if is_proxied {
        (
            " through the proxy",
            "check the proxy, or add the host to `NO_PROXY`",
        )
    } else {
        (
            "",
            "check the host and the network; behind a proxy, set `HTTPS_PROXY`",
        )
    };
    let reason = match error {
        ExchangeError::Tls(error) => return of_tls_error(host, error),
        ExchangeError::TimedOut => {
            let reason = format!(
                "{host} did not answer{route} within {} s",
                timeout.as_secs()
            );
            return unreachable(
                reason,
                format!("{help}; `--registry-timeout` allows longer"),
            );
        }
        ExchangeError::NoAddress => format!("no address is known for reaching {host}{route}"),
        ExchangeError::Connection(error) => {
            format!(
                "the connection to {host}{route} failed: {}",
                error.to_string().to_lowercase()
            )
        }
        ExchangeError::ProxyWantsLogin => {
            format!("the proxy does not connect to {host}: proxy server responded 407/407")
        }
        ExchangeError::ProxyRefused => {
            format!("the proxy does not connect to {host}: proxy server refused")
        }
        ExchangeError::ProxyHungUp => {
            format!("the proxy does not connect to {host}: proxy server did not respond")
        }
        ExchangeError::TooLong => return unusable(format!("the reply of {host} is too long")),
        ExchangeError::NotHttp => {
            return unusable(format!("the exchange with {host} is not valid HTTP"));
        }
    };
    unreachable(reason, help)
}

fn of_tls_error(host: &str, error: &rustls::Error) -> Fault {
    match error {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => unreachable(
            format!("the certificate of {host} is from an unknown authority"),
            "give its CA with `--registry-ca`",
        ),
        rustls::Error::InvalidCertificate(why) => unreachable(
            format!("the certificate of {host} is not valid: {why}"),
            "give the registry a server certificate for that name, and its CA with `--registry-ca`",
        ),
        rustls::Error::InvalidMessage(_) => unreachable(
            format!("{host} does not speak TLS"),
            format!("if it serves plain HTTP, pass `--insecure-registry {host}`"),
        ),
        other => unusable(format!("TLS with {host} failed: {other}")),
    }
}
