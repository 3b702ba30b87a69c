//! Writing blobs and manifests to a registry.
//!
//! A blob goes in one request, which every registry takes. If that fails, it goes in chunks. Those get past a gateway's
//! limit on size or time, and outlast a token, as each can be sent again.

use super::client::{Access, Call, Client};
use super::exchange::{Load, Pieces, Reply};
use super::reading::{DIGEST_HEADER, Remote};
use super::{faults, transport};
use crate::progress::Progress;
use bytes::{Bytes, BytesMut};
use fitout::registry::{
    Delivery, Descriptor, Digest, Document, Fault, Manifest, Repository, SendFault, Sender,
};
use reqwest::header::{self, HeaderName};
use reqwest::{Method, StatusCode};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use url::Url;

/// The least that ECR and other registries on S3 take.
const CHUNK: usize = 5 << 20;
/// Half of what nginx takes by default.
const SMALL_CHUNK: usize = 512 << 10;
/// A chunk is held in memory.
const LARGEST_CHUNK: usize = 64 << 20;
const LEAST_CHUNK_HEADER: HeaderName = HeaderName::from_static("oci-chunk-min-length");
const BYTES: &str = "application/octet-stream";
/// The size of the chunks in each attempt. Some registries take no chunks, so one mishap does not decide for them.
const ATTEMPTS: [Option<usize>; 6] = [
    None,
    None,
    Some(CHUNK),
    Some(SMALL_CHUNK),
    None,
    Some(CHUNK),
];

/// Where blobs are read: the registries that publish them, or an archive.
pub trait BlobSource: Sync {
    fn has(&self, blob: &Digest) -> bool;

    fn open<'a>(&'a self, blob: &'a Descriptor, from: &'a Repository) -> Box<dyn Pieces + 'a>;
}

impl BlobSource for Remote {
    fn has(&self, _: &Digest) -> bool {
        true
    }

    fn open<'a>(&'a self, blob: &'a Descriptor, from: &'a Repository) -> Box<dyn Pieces + 'a> {
        Box::new(self.download(blob, from))
    }
}

pub struct Uploader<'a> {
    remote: &'a Remote,
    source: &'a dyn BlobSource,
    /// By registry: the attempt that has worked there when whole blobs did not.
    first_attempts: Mutex<HashMap<String, usize>>,
}

/// An upload that the registry has opened.
struct Session<'a> {
    client: &'a Client,
    access: Access,
    url: Url,
    least_chunk: usize,
}

enum Setback {
    /// Another attempt may do better.
    Passing(Fault),
    TooLarge(Fault),
    Lasting(SendFault),
}

impl From<Fault> for Setback {
    /// The transport has tried again already.
    fn from(fault: Fault) -> Self {
        Self::Lasting(SendFault::Destination(fault))
    }
}

fn at_source(fault: Fault) -> Setback {
    Setback::Lasting(SendFault::Source(fault))
}

impl<'a> Uploader<'a> {
    pub fn new(remote: &'a Remote, source: &'a dyn BlobSource) -> Self {
        Self {
            remote,
            source,
            first_attempts: Mutex::default(),
        }
    }

    fn first_attempts(&self) -> MutexGuard<'_, HashMap<String, usize>> {
        (self.first_attempts.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the blob has been mounted.
    fn begin(
        &self,
        blob: &Descriptor,
        to: &Repository,
        holder: Option<&Repository>,
    ) -> Result<Option<Session<'a>>, Fault> {
        let (client, access) = (&self.remote.client, Access::push(to, holder));
        let mut url = client.url_of(to, "blobs/uploads/")?;
        if let Some(holder) = holder {
            let fields = [("mount", blob.digest.as_str()), ("from", &holder.path)];
            url.query_pairs_mut().extend_pairs(fields);
        }
        let call = Call::new(Method::POST, url, &access).body(Bytes::new(), Load::Download);
        let reply = match client.ask(&call) {
            Ok(reply) if reply.status == StatusCode::ACCEPTED => reply,
            Ok(reply) if holder.is_some() && reply.status == StatusCode::CREATED => {
                return Ok(None);
            }
            // A registry should open an upload in place of a mount that it cannot make, and some refuse.
            Ok(_) | Err(Fault::Refused { .. }) if holder.is_some() => {
                return self.begin(blob, to, None);
            }
            answer => return Err(faults::of_write("an upload", &answer?)),
        };
        let least_chunk = reply
            .header(LEAST_CHUNK_HEADER)
            .and_then(|it| it.parse().ok());
        Ok(Some(Session {
            client,
            access,
            url: location_in(&reply)?,
            least_chunk: least_chunk.unwrap_or(0).min(LARGEST_CHUNK),
        }))
    }
}

impl Sender for Uploader<'_> {
    fn has(&self, blob: &Digest) -> bool {
        self.source.has(blob)
    }

    fn expect(&self, bytes: u64) {
        self.remote.progress.expect(bytes)
    }

    fn send_blob(
        &self,
        blob: &Descriptor,
        from: &Repository,
        to: &Repository,
        holder: Option<&Repository>,
    ) -> Result<Delivery, SendFault> {
        let is_small = blob.size <= SMALL_CHUNK as u64;
        let known = self.first_attempts().get(&to.registry).copied();
        let mut attempt = known.filter(|_| !is_small).unwrap_or(0);
        loop {
            let begun = self.begin(blob, to, holder);
            let Some(session) = begun.map_err(SendFault::Destination)? else {
                self.remote.progress.advance(blob.size);
                return Ok(Delivery::Mounted);
            };
            // What an archive leaves out is read from the mirror's other repository.
            let pieces = match holder {
                Some(holder) if !self.has(&blob.digest) => self.remote.open(blob, holder),
                _ => self.source.open(blob, from),
            };
            let mut pieces = Counted {
                pieces,
                progress: &self.remote.progress,
                bytes: 0,
            };
            let chunk = ATTEMPTS.get(attempt).copied().flatten();
            let result = match chunk {
                Some(chunk) => session.send_in_chunks(blob, &mut pieces, chunk),
                None => session.send_whole(blob, &mut pieces),
            };
            let (fault, next) = match result {
                Ok(()) => {
                    if chunk.is_some() && !is_small {
                        self.first_attempts().insert(to.registry.clone(), attempt);
                    }
                    return Ok(Delivery::Uploaded);
                }
                Err(Setback::Lasting(fault)) => return Err(fault),
                Err(Setback::TooLarge(fault)) if chunk == Some(SMALL_CHUNK) => {
                    (fault, ATTEMPTS.len())
                }
                Err(Setback::TooLarge(fault)) => (fault, (attempt + 1).max(2)),
                Err(Setback::Passing(fault)) => (fault, attempt + 1),
            };
            if next >= ATTEMPTS.len() {
                return Err(SendFault::Destination(fault));
            }
            self.remote.progress.take_back(pieces.bytes);
            transport::back_off(attempt as u32);
            attempt = next;
        }
    }

    fn send_document(&self, document: &Document, to: &Manifest) -> Result<(), Fault> {
        let (client, access) = (&self.remote.client, Access::push(&to.repository, None));
        let url = client.url_of(&to.repository, &format!("manifests/{}", to.version))?;
        let call = Call::new(Method::PUT, url, &access)
            .header(header::CONTENT_TYPE, document.media_type())
            .body(Bytes::from_owner(document.bytes.clone()), Load::Upload(0));
        let reply = client.ask(&call)?;
        let stated = reply
            .header(DIGEST_HEADER)
            .and_then(|it| it.parse::<Digest>().ok());
        if !reply.status.is_success() {
            let what = format!("a manifest of the type {}", document.media_type());
            Err(faults::of_write(&what, &reply))
        } else if stated.is_some_and(|stated| stated != document.digest) {
            Err(Fault::unusable(
                "it has changed a manifest, and so its digest",
            ))
        } else {
            Ok(())
        }
    }
}

impl Session<'_> {
    fn closing_call(&self, blob: &Descriptor) -> Call<'_> {
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .append_pair("digest", blob.digest.as_str());
        Call::new(Method::PUT, url, &self.access).header(header::CONTENT_TYPE, BYTES)
    }

    fn send_whole(self, blob: &Descriptor, pieces: &mut dyn Pieces) -> Result<(), Setback> {
        let call = self
            .closing_call(blob)
            .header(header::CONTENT_LENGTH, blob.size);
        let reply = self
            .client
            .stream(&call, blob.size, pieces)
            .map_err(at_source)?;
        accepted(reply.map_err(Setback::Passing)?).map(drop)
    }

    fn send_in_chunks(
        mut self,
        blob: &Descriptor,
        pieces: &mut dyn Pieces,
        size: usize,
    ) -> Result<(), Setback> {
        let (size, load) = (size.max(self.least_chunk), Load::Upload(blob.size));
        let (mut position, mut rest) = (0, Bytes::new());
        loop {
            let mut chunk = BytesMut::with_capacity(size);
            while chunk.len() < size {
                if rest.is_empty() {
                    let Some(piece) = pieces.next_piece().map_err(at_source)? else {
                        break;
                    };
                    rest = piece;
                }
                chunk.extend_from_slice(&rest.split_to(rest.len().min(size - chunk.len())));
            }
            if chunk.is_empty() {
                let call = self.closing_call(blob).body(Bytes::new(), load);
                return self.send(&call).map(drop);
            }
            let end = position + chunk.len() as u64;
            let call = Call::new(Method::PATCH, self.url.clone(), &self.access)
                .header(header::CONTENT_TYPE, BYTES)
                .header(header::CONTENT_RANGE, format!("{position}-{}", end - 1))
                .body(chunk.freeze(), load);
            let reply = self.send(&call)?;
            (self.url, position) = (location_in(&reply).unwrap_or(reply.url), end);
        }
    }

    fn send(&self, call: &Call<'_>) -> Result<Reply, Setback> {
        match self.client.ask(call) {
            // A gateway that takes no more of a request may hang up before its answer is read.
            Err(fault @ Fault::Unreachable { .. }) => Err(Setback::Passing(fault)),
            answer => accepted(answer?),
        }
    }
}

fn accepted(reply: Reply) -> Result<Reply, Setback> {
    let fault = faults::of_write("a blob", &reply);
    match reply.status.as_u16() {
        200..=299 => Ok(reply),
        413 => Err(Setback::TooLarge(fault)),
        // A login has expired or a redirect has come, or the registry has lost its place in the upload.
        300..=401 | 403 | 404 | 416 => Err(Setback::Passing(fault)),
        _ if transport::is_passing(reply.status) => Err(Setback::Passing(fault)),
        _ => Err(fault.into()),
    }
}

fn location_in(reply: &Reply) -> Result<Url, Fault> {
    let url = reply
        .header(header::LOCATION)
        .and_then(|it| reply.url.join(it).ok());
    let mut url = url.ok_or_else(|| Fault::unusable("it does not say where to upload"))?;
    // A registry behind a gateway that ends TLS may not know that it is reached by HTTPS.
    if reply.url.scheme() == "https"
        && url.scheme() == "http"
        && url.authority() == reply.url.authority()
    {
        _ = url.set_scheme("https");
    }
    Ok(url)
}

/// A blob whose pieces count as progress.
struct Counted<'a> {
    pieces: Box<dyn Pieces + 'a>,
    progress: &'a Progress,
    bytes: u64,
}

impl Pieces for Counted<'_> {
    fn next_piece(&mut self) -> Result<Option<Bytes>, Fault> {
        let piece = self.pieces.next_piece()?;
        let length = piece.as_ref().map_or(0, Bytes::len) as u64;
        self.bytes += length;
        self.progress.advance(length);
        Ok(piece)
    }
}
