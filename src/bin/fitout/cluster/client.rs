//! GET requests to the API server. No other method is ever sent.

use crate::output::Failure;
use fitout::File;
use fitout::live::{Answer, ApiServer, ReadError};
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, Limited};
use hyper::header::{ACCEPT, RETRY_AFTER, USER_AGENT};
use kube::client::{AuthError, Body};
use std::error::Error;
use std::time::Duration;
use tokio::runtime::Runtime;

const AT_ONCE: usize = 8;
/// After an answer that says that the server is busy.
const RETRIES: usize = 3;
const LONGEST_PAUSE_SECONDS: u64 = 10;

type AnyError = Box<dyn Error + Send + Sync>;

pub struct Client {
    client: kube::Client,
    runtime: Runtime,
    /// For messages, so without any login.
    address: String,
    timeout: Duration,
}

impl Client {
    /// This runs a credential plugin, which may wait for the user, so it has no time limit.
    pub fn new(mut config: kube::Config, timeout: Duration) -> Result<Self, Failure> {
        let mut address = host_of(&config.cluster_url);
        address.extend(
            (config.proxy_url.as_ref()).map(|it| format!(" through the proxy {}", host_of(it))),
        );
        // kube's own retries go on for minutes.
        (config.default_retry, config.connect_timeout) = (false, None);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime =
            runtime.map_err(|error| Failure(format!("cannot start the client: {error}")))?;
        let client = runtime
            .block_on(async { kube::Client::try_from(config) })
            .map_err(|error| {
                Failure(format!(
                    "cannot log in to the cluster at {address}: {}",
                    cause_of(&error)
                ))
            })?;
        Ok(Self {
            client,
            runtime,
            address,
            timeout,
        })
    }

    async fn get_with_retries(&self, path: &str) -> Result<Answer, ReadError> {
        let (address, mut retries) = (&self.address, 0);
        loop {
            let (answer, pause) = match tokio::time::timeout(self.timeout, self.get_once(path))
                .await
            {
                Ok(Ok(answered)) => answered,
                Ok(Err(error)) => {
                    return Err(ReadError(format!(
                        "cannot reach the cluster at {address}: {}",
                        cause_of(&*error)
                    )));
                }
                Err(_) => {
                    return Err(ReadError(format!(
                        "the cluster at {address} did not answer within {} s; `--cluster-timeout` allows longer",
                        self.timeout.as_secs()
                    )));
                }
            };
            if !matches!(answer.status, 429 | 502..=504) || retries == RETRIES {
                return Ok(answer);
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    /// Also gives how long to wait before another try.
    async fn get_once(&self, path: &str) -> Result<(Answer, Duration), AnyError> {
        let request = hyper::Request::get(path)
            .header(ACCEPT, "application/json")
            .header(USER_AGENT, concat!("fitout/", env!("CARGO_PKG_VERSION")))
            .body(Body::empty())?;
        let (head, body) = self.client.send(request).await?.into_parts();
        let body = Limited::new(body, File::MAX_BYTES)
            .collect()
            .await?
            .to_bytes()
            .into();
        let seconds = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|it| it.to_str().ok()?.parse().ok());
        let pause = Duration::from_secs(seconds.unwrap_or(1).min(LONGEST_PAUSE_SECONDS));
        Ok((
            Answer {
                status: head.status.as_u16(),
                body,
            },
            pause,
        ))
    }
}

impl ApiServer for Client {
    fn get(&self, paths: &[String]) -> Result<Vec<Answer>, ReadError> {
        let answers = stream::iter(paths).map(|path| self.get_with_retries(path));
        self.runtime
            .block_on(answers.buffered(AT_ONCE).try_collect())
    }
}

fn host_of(url: &hyper::Uri) -> String {
    let authority = url.authority().map_or("", |it| it.as_str());
    authority.rsplit('@').next().unwrap_or_default().into()
}

/// The innermost cause. kube's own words for some would show a plugin's output or a proxy's password.
fn cause_of(error: &(dyn Error + 'static)) -> String {
    match (error.downcast_ref(), error.downcast_ref(), error.source()) {
        (Some(AuthError::AuthExecRun { cmd, out }), ..) => {
            let said = String::from_utf8_lossy(&out.stderr);
            let text = format!(
                "the credential plugin `{cmd}` failed ({}): {}",
                out.status,
                said.trim()
            );
            text.trim_end_matches([':', ' ']).into()
        }
        (Some(AuthError::AuthExecStart(cause)), ..) => {
            format!("the credential plugin does not start: {cause}")
        }
        (Some(AuthError::AuthExecParse(_)), ..) => {
            "the credential plugin printed no ExecCredential".into()
        }
        (Some(AuthError::Oidc(cause)), ..) => format!("the OIDC login failed: {cause}"),
        (Some(other), ..) => other.to_string(),
        (_, Some(kube::Error::ProxyProtocolUnsupported { .. }), _) => {
            "a proxy's scheme must be http, https or socks5".into()
        }
        (.., Some(source)) => cause_of(source),
        _ => error.to_string(),
    }
}
