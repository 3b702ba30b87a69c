//! Answering a 401: with the password itself, or with a token that a server of the registry's choice gives for it.

use super::faults;
use super::transport::{Reply, Transport, host_of, is_same_origin, redirect};
use base64::Engine;
use docker_credential::DockerCredential;
use fitout::registry::Fault;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::{Request, StatusCode, Uri, header};

const MOST_REDIRECTS: usize = 5;

/// How a server asks its clients to log in.
#[derive(Clone)]
pub enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String>, scope: Option<String> },
}

pub enum Login {
    /// The value of the `Authorization` header.
    Granted(String),
    /// The token server's status, or 401 where a password is needed and there is none.
    Denied(StatusCode),
}

impl Challenge {
    pub fn of(reply: &Reply) -> Option<Self> {
        let headers = reply.headers().get_all(header::WWW_AUTHENTICATE).into_iter().filter_map(|it| it.to_str().ok());
        let offered: Vec<_> =
            headers.flat_map(|text| http_auth::ChallengeParser::new(text).map_while(Result::ok)).collect();
        let of_scheme = |scheme| offered.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme));
        let bearer = of_scheme("bearer").and_then(|challenge| {
            let parameter = |wanted| {
                let found = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
                found.map(|(_, value)| value.to_unescaped())
            };
            Some(Self::Bearer { realm: parameter("realm")?, service: parameter("service"), scope: parameter("scope") })
        });
        bearer.or_else(|| of_scheme("basic").map(|_| Self::Basic))
    }

    /// Logs in to pull the repository at `path`.
    pub fn answer(&self, transport: &Transport, secret: Option<&DockerCredential>, path: &str) -> Result<Login, Fault> {
        let Self::Bearer { realm, service, scope } = self else {
            return Ok(secret.and_then(basic).map_or(Login::Denied(StatusCode::UNAUTHORIZED), Login::Granted));
        };
        let scope = scope.clone().unwrap_or_else(|| format!("repository:{path}:pull"));
        let mut fields: Vec<(&str, &str)> = scope.split(' ').map(|scope| ("scope", scope)).collect();
        fields.extend(service.as_deref().map(|service| ("service", service)));
        let request = match secret {
            Some(DockerCredential::IdentityToken(token)) => {
                fields.extend([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "fitout")]);
                Request::post(realm)
                    .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(form(&fields))
            }
            _ => {
                let request =
                    Request::get(format!("{realm}{}{}", if realm.contains('?') { '&' } else { '?' }, form(&fields)));
                secret
                    .and_then(basic)
                    .into_iter()
                    .fold(request, |it, basic| it.header(header::AUTHORIZATION, basic))
                    .body(String::new())
            }
        };
        let request = request.ok().filter(|request| request.uri().scheme().is_some());
        fetch_token(transport, request.ok_or_else(|| faults::unusable("it names a token server that is no URL"))?)
    }
}

fn basic(secret: &DockerCredential) -> Option<String> {
    let DockerCredential::UsernamePassword(user, password) = secret else { return None };
    Some(format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"))))
}

fn form(fields: &[(&str, &str)]) -> String {
    let encoded = fields.iter().map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC)));
    encoded.collect::<Vec<_>>().join("&")
}

fn fetch_token(transport: &Transport, mut request: Request<String>) -> Result<Login, Fault> {
    for _ in 0..=MOST_REDIRECTS {
        let reply = transport.send(&request)?;
        let Some(next) = redirect(request.uri(), &reply) else { return read_token(request.uri(), &reply) };
        if is_same_origin(request.uri(), &next) {
            *request.uri_mut() = next;
        } else {
            // A new GET, which has neither the password's header nor the identity token's body.
            request = Request::default();
            *request.uri_mut() = next;
        }
    }
    Err(faults::unusable("its token server redirects too often"))
}

fn read_token(url: &Uri, reply: &Reply) -> Result<Login, Fault> {
    let server = format!("the token server {}", host_of(url));
    match reply.status().as_u16() {
        200 => {}
        // OAuth 2 answers 400 to a token that has expired.
        400 | 401 | 403 | 404 => return Ok(Login::Denied(reply.status())),
        _ => return Err(faults::of_status(&server, reply.status())),
    }
    let json: serde_json::Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    let mut tokens = ["token", "access_token"].into_iter().filter_map(|key| json.get(key)?.as_str());
    let token = tokens.find(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()));
    token
        .map(|token| Login::Granted(format!("Bearer {token}")))
        .ok_or_else(|| faults::unusable(format!("{server} gives no token")))
}
