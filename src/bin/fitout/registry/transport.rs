//! One HTTP exchange, with its time-out and retries. It follows no redirect: the caller decides who gets a credential.

use super::faults;
use super::proxy::{self, NoProxy};
use super::tls::TlsConnector;
use crate::output::Failure;
use fitout::registry::Fault;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use ureq::http::{HeaderName, Request, Response, StatusCode, Uri, header};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use ureq::{Agent, Error, Proxy};

const MOST_ATTEMPTS: u32 = 4;
/// Each time-out has already cost the whole wait.
const MOST_TIMED_OUT_ATTEMPTS: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);
/// After this many requests in a row that a host did not answer or asked to put off, the rest fail without being sent.
const MOST_FAILURES_IN_A_ROW: usize = 8;
/// What the distribution specification asks registries to accept as a manifest.
const LONGEST_BODY: u64 = 4 << 20;

pub type Reply = Response<Vec<u8>>;

pub struct Transport {
    direct: Agent,
    https_proxy: Option<Agent>,
    http_proxy: Option<Agent>,
    no_proxy: NoProxy,
    insecure_hosts: Vec<String>,
    timeout: Duration,
    hosts: Mutex<HashMap<String, HostState>>,
}

#[derive(Default)]
struct HostState {
    /// From `Retry-After`. It holds back every request to the host.
    not_before: Option<Instant>,
    failures_in_a_row: usize,
    last_fault: Option<Fault>,
}

/// The host, with its port.
pub fn host_of(url: &Uri) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    url.host().unwrap_or_default().to_ascii_lowercase() + &port
}

pub fn header_of(reply: &Reply, name: HeaderName) -> Option<&str> {
    reply.headers().get(name)?.to_str().ok().map(str::trim)
}

impl Transport {
    pub fn new(ca_files: &[PathBuf], insecure_hosts: Vec<String>, timeout: Duration) -> Result<Self, Failure> {
        let tls = TlsConnector::new(ca_files)?;
        let agent = |proxy: Option<Proxy>| {
            let config = Agent::config_builder()
                .user_agent(concat!("fitout/", env!("CARGO_PKG_VERSION")))
                .http_status_as_error(false)
                .max_redirects(0)
                .max_idle_connections(64)
                .max_idle_connections_per_host(16)
                .timeout_global(Some(timeout))
                .proxy(proxy);
            let connector = ConnectProxyConnector::default().chain(TcpConnector::default()).chain(tls.clone());
            Agent::with_parts(config.build(), connector, DefaultResolver::default())
        };
        let http_proxy = if insecure_hosts.is_empty() { None } else { proxy::from_variable("HTTP_PROXY")? };
        Ok(Self {
            direct: agent(None),
            https_proxy: proxy::from_variable("HTTPS_PROXY")?.map(|proxy| agent(Some(proxy))),
            http_proxy: http_proxy.map(|proxy| agent(Some(proxy))),
            no_proxy: NoProxy::from_environment(),
            insecure_hosts,
            timeout,
            hosts: Mutex::default(),
        })
    }

    pub fn is_insecure(&self, host: &str) -> bool {
        self.insecure_hosts.iter().any(|insecure| insecure == host)
    }

    /// The reply, whatever its status, once retrying is of no more use.
    pub fn send(&self, request: &Request<String>) -> Result<Reply, Fault> {
        let (url, host) = (request.uri(), host_of(request.uri()));
        let is_plain = url.scheme_str() != Some("https");
        if is_plain && !self.is_insecure(&host) {
            return Err(faults::needs_plain_http(&host));
        }
        if let Some(fault) = self.with_host(&host, HostState::lasting_fault) {
            return Err(fault);
        }
        let proxy = if is_plain { &self.http_proxy } else { &self.https_proxy };
        let proxy = if self.no_proxy.covers(url) { None } else { proxy.as_ref() };
        let result = match self.send_with_retries(proxy.unwrap_or(&self.direct), request, &host) {
            Ok(reply) if reply.status() == StatusCode::TOO_MANY_REQUESTS => {
                Err(faults::of_status(&host, reply.status()))
            }
            Ok(reply) => Ok(reply),
            Err(error) => Err(faults::of_error(&host, &error, self.timeout, proxy.is_some())),
        };
        self.with_host(&host, |state| state.record(result.as_ref().err()));
        result
    }

    fn send_with_retries(&self, agent: &Agent, request: &Request<String>, host: &str) -> Result<Reply, Error> {
        let mut attempts = 0;
        loop {
            if let Some(moment) = self.with_host(host, |state| state.not_before) {
                std::thread::sleep(moment.saturating_duration_since(Instant::now()));
            }
            let result = exchange(agent, request);
            attempts += 1;
            let asked_wait = result.as_ref().ok().and_then(retry_after);
            if attempts >= allowed_attempts(&result) || asked_wait.is_some_and(|wait| wait > LONGEST_RETRY_AFTER) {
                return result;
            }
            match asked_wait {
                Some(wait) => {
                    self.with_host(host, |state| state.not_before = state.not_before.max(Some(Instant::now() + wait)))
                }
                None => std::thread::sleep(FIRST_BACKOFF * 2_u32.pow(attempts - 1)),
            }
        }
    }

    fn with_host<T>(&self, host: &str, use_state: impl FnOnce(&mut HostState) -> T) -> T {
        use_state(self.hosts.lock().unwrap_or_else(PoisonError::into_inner).entry(host.into()).or_default())
    }
}

impl HostState {
    fn record(&mut self, fault: Option<&Fault>) {
        self.failures_in_a_row = if fault.is_some() { self.failures_in_a_row + 1 } else { 0 };
        self.last_fault = fault.cloned();
    }

    fn lasting_fault(&mut self) -> Option<Fault> {
        if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW { self.last_fault.clone() } else { None }
    }
}

fn exchange(agent: &Agent, request: &Request<String>) -> Result<Reply, Error> {
    let response =
        if request.body().is_empty() { agent.run(request.clone().map(|_| ()))? } else { agent.run(request.clone())? };
    let (head, mut body) = response.into_parts();
    Ok(Response::from_parts(head, body.with_config().limit(LONGEST_BODY).read_to_vec()?))
}

fn allowed_attempts(result: &Result<Reply, Error>) -> u32 {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match result {
        Ok(reply) if matches!(reply.status().as_u16(), 408 | 429 | 500 | 502..=504) => MOST_ATTEMPTS,
        Err(Error::Io(error))
            if matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof) =>
        {
            MOST_ATTEMPTS
        }
        Err(Error::Timeout(_)) => MOST_TIMED_OUT_ATTEMPTS,
        _ => 1,
    }
}

/// It is a number of seconds, or a date.
fn retry_after(reply: &Reply) -> Option<Duration> {
    let text = header_of(reply, header::RETRY_AFTER)?;
    let until_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// Where a redirect leads.
pub fn redirect(from: &Uri, reply: &Reply) -> Option<Uri> {
    if !matches!(reply.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let (location, scheme, host) = (header_of(reply, header::LOCATION)?, from.scheme_str()?, host_of(from));
    let url = if location.starts_with("https://") || location.starts_with("http://") {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{host}{location}")
    } else {
        format!("{scheme}://{host}{}/{location}", from.path().rsplit_once('/')?.0)
    };
    url.parse().ok()
}

/// A credential for the one may go to the other.
pub fn is_same_origin(one: &Uri, other: &Uri) -> bool {
    one.scheme() == other.scheme() && host_of(one) == host_of(other)
}
