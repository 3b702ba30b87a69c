//! One request and its whole reply, or what went wrong.

use reqwest::StatusCode;
use reqwest::blocking::{Client, Request};
use reqwest::header::{HeaderMap, HeaderName, LOCATION};
use std::error::Error;
use std::io::{self, ErrorKind, Read};
use std::time::Duration;
use url::Url;

/// What the distribution specification asks registries to accept as a manifest.
const LONGEST_BODY: usize = 4 << 20;

pub struct Reply {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// Where it leads, if it is a redirect.
    pub fn redirect(&self) -> Option<Url> {
        let next = self.url.join(self.header(LOCATION)?).ok()?;
        let is_redirect = matches!(self.status.as_u16(), 301..=303 | 307 | 308);
        (is_redirect && matches!(next.scheme(), "http" | "https")).then_some(next)
    }
}

pub enum ExchangeError {
    TimedOut,
    NoAddress,
    Tls(rustls::Error),
    Connection(io::Error),
    ProxyWantsLogin,
    ProxyRefused,
    ProxyHungUp,
    TooLong,
    NotHttp,
}

pub fn exchange(
    client: &Client,
    request: &Request,
    timeout: Duration,
) -> Result<Reply, ExchangeError> {
    // Only a body that is a stream cannot be cloned.
    let mut request = request.try_clone().ok_or(ExchangeError::NotHttp)?;
    // The client's own time-out would start again with each piece of the body.
    *request.timeout_mut() = Some(timeout);
    let url = request.url().clone();
    let response = client.execute(request).map_err(|error| classify(&error))?;
    let mut reply = Reply {
        url,
        status: response.status(),
        headers: response.headers().clone(),
        body: Vec::new(),
    };
    let length = response
        .take(LONGEST_BODY as u64 + 1)
        .read_to_end(&mut reply.body)
        .map_err(|error| classify(&error))?;
    if length > LONGEST_BODY {
        Err(ExchangeError::TooLong)
    } else {
        Ok(reply)
    }
}

fn classify(error: &(dyn Error + 'static)) -> ExchangeError {
    // An `io::Error` leaves the error that it wraps out of its sources.
    let causes = std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => Some(error.get_ref()?),
            None => error.source(),
        }
    });
    let mut found = ExchangeError::NotHttp;
    for cause in causes {
        if let Some(error) = cause.downcast_ref::<reqwest::Error>() {
            if error.is_timeout() {
                return ExchangeError::TimedOut;
            } else if error.is_dns() {
                return ExchangeError::NoAddress;
            }
        } else if let Some(error) = cause.downcast_ref::<rustls::Error>() {
            return ExchangeError::Tls(error.clone());
        } else if let Some(error) = cause.downcast_ref::<io::Error>() {
            found = match error.kind() {
                ErrorKind::InvalidData | ErrorKind::InvalidInput => ExchangeError::NotHttp,
                kind => ExchangeError::Connection(io::Error::new(kind, error.to_string())),
            };
        } else if let Some(error) = cause.downcast_ref::<hyper::Error>() {
            let is_cut_off = error.is_incomplete_message() || error.is_canceled();
            let cut_off = || io::Error::new(ErrorKind::UnexpectedEof, "peer disconnected");
            found = if is_cut_off {
                ExchangeError::Connection(cut_off())
            } else {
                ExchangeError::NotHttp
            };
        } else if let Some(why) = cause.to_string().strip_prefix("tunnel error: ") {
            // hyper-util does not export this error's type, and keeps no other status than 407.
            found = match why {
                "proxy authorization required" => ExchangeError::ProxyWantsLogin,
                "unexpected end of file" => ExchangeError::ProxyHungUp,
                _ => ExchangeError::ProxyRefused,
            };
        }
    }
    found
}
