//! One request and its reply, or what went wrong.
//!
//! Callers block, and the client is the asynchronous one all the same: only that can give up on a large body because
//! it has stalled, and not because it is slow.

use bytes::{Bytes, BytesMut};
use fitout::registry::{Fault, LONGEST_DOCUMENT};
use futures_util::future::{Either, select};
use reqwest::header::{HeaderMap, HeaderName, LOCATION};
use reqwest::{Body, Client, Request, Response, StatusCode};
use std::error::Error;
use std::io::{self, ErrorKind};
use std::pin::pin;
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use url::Url;

/// How much of a blob is handled at a time.
pub const PIECE: usize = 256 << 10;
const TLS_RECORD: usize = 16 << 10;
/// A registry may fetch or scan a blob before it sends any of it, so a blob gets this many time-outs to move on.
const BLOB_PATIENCE: u32 = 4;
/// After an upload, a registry may move the blob within its storage at no more than this many bytes a second.
const SLOWEST_COMMIT: u64 = 10 << 20;

/// A blob, piece by piece.
pub trait Pieces {
    /// `None` at the end.
    fn next_piece(&mut self) -> Result<Option<Bytes>, Fault>;
}

pub struct Reply {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// In place of `body`, after a download has begun.
    pub download: Option<Response>,
    /// It has come only after a wait, in which a token may have expired.
    pub was_retried: bool,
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
    TimedOut(Duration),
    NoAddress,
    Tls(rustls::Error),
    Connection(io::Error),
    ProxyWantsLogin,
    ProxyRefused,
    ProxyHungUp,
    TooLong,
    NotHttp,
}

/// What a request carries, which decides how long it may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Small,
    Download,
    /// A part of a blob of this size, or the end of its upload.
    Upload(u64),
}

pub struct Http {
    pub client: Client,
    pub runtime: Runtime,
    pub timeout: Duration,
}

impl Http {
    pub fn exchange(&self, request: &Request, load: Load) -> Result<Reply, ExchangeError> {
        // Only a body that is a stream cannot be cloned.
        let request = request.try_clone().ok_or(ExchangeError::NotHttp)?;
        let sent = send(self.client.clone(), request, load);
        self.within(self.limit(load), sent)
    }

    /// Sends `pieces` as the body. The outer fault is theirs.
    pub fn upload(
        &self,
        mut request: Request,
        size: u64,
        pieces: &mut dyn Pieces,
    ) -> Result<Result<Reply, ExchangeError>, Fault> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel::<io::Result<Bytes>>(2);
        let stream = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
        *request.body_mut() = Some(Body::wrap_stream(stream));
        let sent = send(self.client.clone(), request, Load::Upload(size));
        let mut reply = self.runtime.spawn(sent);
        let finished = |reply: Result<_, _>| reply.unwrap_or(Err(ExchangeError::NotHttp));
        // The body ends with `sender`. Cut short of its stated length, it ends the request too.
        while let Some(piece) = pieces.next_piece()? {
            let early_reply = self.within(self.limit(Load::Download), async {
                match select(&mut reply, pin!(sender.send(Ok(piece)))).await {
                    Either::Left((reply, _)) => finished(reply).map(Some),
                    Either::Right((Err(_), reply)) => finished(reply.await).map(Some),
                    Either::Right((Ok(()), _)) => Ok(None),
                }
            });
            if let Some(result) = early_reply.transpose() {
                reply.abort();
                return Ok(result);
            }
        }
        drop(sender);
        let limit = self.limit(Load::Upload(size));
        Ok(self.within(limit, async { finished(reply.await) }))
    }

    /// Empty at the end. What came before a failure is given first, and the next call fails or ends.
    pub fn next_piece(&self, mut download: Response) -> Result<(Bytes, Response), ExchangeError> {
        let patience = self.limit(Load::Download);
        // As a task beside its connection, it wakes this thread once for a piece, and not for each TLS record.
        let task = self.runtime.spawn(async move {
            let mut piece = BytesMut::new();
            while piece.len() + TLS_RECORD <= PIECE {
                match timeout(patience, download.chunk()).await {
                    Ok(Ok(Some(chunk))) if piece.is_empty() && chunk.len() >= PIECE / 2 => {
                        return Ok((chunk, download));
                    }
                    Ok(Ok(Some(chunk))) => {
                        piece.reserve(PIECE - piece.len());
                        piece.extend_from_slice(&chunk);
                    }
                    Ok(Err(error)) if piece.is_empty() => return Err(classify(&error)),
                    Err(_) if piece.is_empty() => return Err(ExchangeError::TimedOut(patience)),
                    _ => break,
                }
            }
            Ok((piece.freeze(), download))
        });
        (self.runtime.block_on(task)).unwrap_or(Err(ExchangeError::NotHttp))
    }

    fn limit(&self, load: Load) -> Duration {
        match load {
            Load::Small => self.timeout,
            Load::Download => self.timeout * BLOB_PATIENCE,
            Load::Upload(size) => {
                self.timeout * BLOB_PATIENCE + Duration::from_secs(size / SLOWEST_COMMIT)
            }
        }
    }

    fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, ExchangeError>>,
    ) -> Result<T, ExchangeError> {
        let result = self.runtime.block_on(async { timeout(limit, work).await });
        result.unwrap_or(Err(ExchangeError::TimedOut(limit)))
    }
}

async fn send(client: Client, request: Request, load: Load) -> Result<Reply, ExchangeError> {
    let url = request.url().clone();
    let mut response = client.execute(request).await.map_err(|it| classify(&it))?;
    let mut reply = Reply {
        url,
        status: response.status(),
        headers: response.headers().clone(),
        body: Vec::new(),
        download: None,
        was_retried: false,
    };
    if load == Load::Download && reply.status.is_success() {
        reply.download = Some(response);
        return Ok(reply);
    }
    while let Some(chunk) = response.chunk().await.map_err(|it| classify(&it))? {
        reply.body.extend_from_slice(&chunk);
        if reply.body.len() > LONGEST_DOCUMENT {
            return Err(ExchangeError::TooLong);
        }
    }
    Ok(reply)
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
            if error.is_dns() {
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
