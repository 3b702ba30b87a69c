//! The digest of one manifest: redirects, logging in, and HEAD before GET.

use super::credentials::{Credentials, Lookup};
use super::exchange::Reply;
use super::faults;
use super::login::{Challenge, Login};
use super::transport::{Transport, host_of};
use fitout::registry::{Answer, Fault, Manifest};
use reqwest::header::{self, HeaderName};
use reqwest::{Method, StatusCode};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use url::{Origin, Url};

/// Without the first two, a registry would answer for one architecture in place of the index.
const MEDIA_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const DIGEST_HEADER: HeaderName = HeaderName::from_static("docker-content-digest");
/// Redirects and logins together.
const MOST_HOPS: usize = 10;
/// A password that has only ever been turned down is not tried more often, as a registry may lock the account.
const MOST_REJECTIONS: usize = 8;

pub struct Client {
    transport: Transport,
    credentials: Credentials,
    logins: Mutex<Logins>,
}

#[derive(Default)]
struct Logins {
    /// By server and the image's repository: the `Authorization` header that is in use.
    headers: HashMap<(Origin, String), String>,
    /// By where a credential is stored: how often it was turned down, or `None` once it has been accepted.
    rejections: HashMap<String, Option<usize>>,
}

impl Client {
    pub(super) fn new(transport: Transport, credentials: Credentials) -> Self {
        Self {
            transport,
            credentials,
            logins: Mutex::default(),
        }
    }

    pub(super) fn digest(&self, manifest: &Manifest) -> Answer {
        // Docker Hub counts each GET as a pull, and no HEAD.
        let head = self.ask(Method::HEAD, manifest)?;
        let digest = match (head.status.as_u16(), stated_digest(&head)) {
            (200, Some(digest)) => digest,
            // The header is optional, and some servers know no HEAD.
            (200 | 400 | 405 | 501, _) => digest_of_body(&self.ask(Method::GET, manifest)?)?,
            _ => return Err(fault_of(head.status)),
        };
        match manifest.version.split_once(':') {
            Some(("sha256", _)) if digest != manifest.version => Err(faults::unusable(
                "it answers with another manifest than was asked for",
            )),
            Some(_) => Ok(manifest.version.clone()),
            None => Ok(digest),
        }
    }

    /// The reply after redirects and logging in.
    fn ask(&self, method: Method, manifest: &Manifest) -> Result<Reply, Fault> {
        let Manifest { registry, path, .. } = manifest;
        let registry_url = self.url_of(manifest)?;
        let mut url = registry_url.clone();
        // The credential of the login that was made at `url`, once there has been one.
        let mut tried: Option<Lookup> = None;
        for _ in 0..MOST_HOPS {
            // Each host has its own header, so none follows a redirect.
            let key = (url.origin(), format!("{registry}/{path}"));
            let mut request = self
                .transport
                .request(method.clone(), url.clone())
                .header(header::ACCEPT, MEDIA_TYPES);
            if let Some(authorization) = self.logins().headers.get(&key) {
                request = request.header(header::AUTHORIZATION, authorization);
            }
            let request = request
                .build()
                .map_err(|_| faults::unusable("the request cannot be written"))?;
            let reply = self.transport.send(&request)?;
            if let Some(next) = reply.redirect() {
                (url, tried) = (next, None);
                continue;
            }
            let status = reply.status;
            if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
                if let Some(Ok(credential)) = &tried {
                    self.logins()
                        .rejections
                        .insert(credential.origin.clone(), None);
                }
                return Ok(reply);
            }
            let challenge = Challenge::of(&reply);
            let (Some(challenge), None, StatusCode::UNAUTHORIZED) = (&challenge, &tried, status)
            else {
                self.logins().headers.remove(&key);
                // A token that lacks one repository says nothing about the password.
                if matches!(challenge, Some(Challenge::Basic)) {
                    self.count_rejection(tried.as_ref(), status);
                }
                return Err(refusal(registry, tried.as_ref(), status));
            };
            let credential = if url.origin() == registry_url.origin() {
                self.credentials.find(registry, path)
            } else {
                Err(format!(
                    "it redirects to {}, and credentials follow no redirect",
                    host_of(&url)
                ))
            };
            let authorization = self.log_in(challenge, &credential, manifest)?;
            self.logins().headers.insert(key, authorization);
            tried = Some(credential);
        }
        Err(faults::unusable("it redirects too often"))
    }

    fn url_of(
        &self,
        Manifest {
            registry,
            path,
            version,
        }: &Manifest,
    ) -> Result<Url, Fault> {
        let scheme = if self.transport.is_insecure(registry) {
            "http"
        } else {
            "https"
        };
        let host = if registry == "docker.io" {
            "registry-1.docker.io"
        } else {
            registry
        };
        Url::parse(&format!("{scheme}://{host}/v2/{path}/manifests/{version}"))
            .map_err(|_| faults::unusable("it is no valid host and port"))
    }

    /// The `Authorization` header that answers `challenge`.
    fn log_in(
        &self,
        challenge: &Challenge,
        credential: &Lookup,
        manifest: &Manifest,
    ) -> Result<String, Fault> {
        let found = credential.as_ref().ok();
        let rejections = found.and_then(|found| *self.logins().rejections.get(&found.origin)?);
        if rejections.is_some_and(|count| count >= MOST_REJECTIONS) {
            return Err(refusal(
                &manifest.registry,
                Some(credential),
                StatusCode::UNAUTHORIZED,
            ));
        }
        match challenge.answer(
            &self.transport,
            found.map(|found| &found.secret),
            &manifest.path,
        )? {
            Login::Granted(authorization) => Ok(authorization),
            Login::Denied(status) => {
                self.count_rejection(Some(credential), status);
                Err(refusal(&manifest.registry, Some(credential), status))
            }
        }
    }

    fn count_rejection(&self, tried: Option<&Lookup>, status: StatusCode) {
        if let (Some(Ok(credential)), StatusCode::UNAUTHORIZED) = (tried, status)
            && let Some(count) = self
                .logins()
                .rejections
                .entry(credential.origin.clone())
                .or_insert(Some(0))
        {
            *count += 1;
        }
    }

    fn logins(&self) -> MutexGuard<'_, Logins> {
        self.logins.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn refusal(registry: &str, tried: Option<&Lookup>, status: StatusCode) -> Fault {
    let reason = match tried {
        Some(Ok(credential)) => format!(
            "it answers {status} to the credentials for {}",
            credential.origin
        ),
        Some(Err(why_not)) => format!("it answers {status}, and {why_not}"),
        None => format!("it answers {status}"),
    };
    let help = format!(
        "run `podman login {registry}` or `docker login {registry}`, or pass `--authfile`; \
         many registries also answer this way for a repository that does not exist"
    );
    faults::refused(reason, help)
}

fn fault_of(status: StatusCode) -> Fault {
    if status == StatusCode::NOT_FOUND {
        Fault::Missing
    } else {
        faults::of_status("it", status)
    }
}

fn stated_digest(reply: &Reply) -> Option<String> {
    let digest = reply.header(DIGEST_HEADER)?;
    let hex = digest.strip_prefix("sha256:")?;
    (hex.len() == 64
        && hex
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')))
    .then(|| digest.into())
}

fn digest_of_body(reply: &Reply) -> Answer {
    if reply.status != StatusCode::OK {
        return Err(fault_of(reply.status));
    }
    // A gateway's login page has the status 200 too. Schema 1 is not hashed whole, and no runtime pulls it any more.
    let json: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if json
        .get("schemaVersion")
        .and_then(serde_json::Value::as_u64)
        != Some(2)
    {
        return Err(faults::unusable(
            "its reply has no digest, and is no image manifest",
        ));
    }
    Ok(format!(
        "sha256:{}",
        base16ct::lower::encode_string(&Sha256::digest(&reply.body))
    ))
}
