//! Reading a blob from a registry. It is verified on the way, and goes on from where a connection broke.

use super::client::{Access, Call, Client};
use super::exchange::{Load, Pieces};
use super::{faults, transport};
use bytes::{Buf, Bytes};
use fitout::registry::{Descriptor, Digest, Fault, Repository};
use reqwest::{Method, Response, header};
use sha2::{Digest as _, Sha256};

/// Connections in a row that may break before they bring a new byte.
const MOST_BREAKS: u32 = 4;

pub struct Download<'a> {
    client: &'a Client,
    blob: &'a Descriptor,
    repository: &'a Repository,
    /// Of the first `position` bytes.
    hasher: Sha256,
    position: u64,
    /// With the place in the blob that it has reached, which lags if the server knows no ranges.
    connection: Option<(Response, u64)>,
}

impl<'a> Download<'a> {
    pub(super) fn new(
        client: &'a Client,
        blob: &'a Descriptor,
        repository: &'a Repository,
    ) -> Self {
        Self {
            client,
            blob,
            repository,
            hasher: Sha256::new(),
            position: 0,
            connection: None,
        }
    }

    /// Takes the next bytes from an earlier run, and not from the registry.
    pub fn take_over(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.position += bytes.len() as u64;
    }

    /// Whether it has reached its size, and is not what its digest says.
    pub fn is_damaged(&self) -> bool {
        self.position > self.blob.size
            || self.position == self.blob.size
                && Digest::finish(self.hasher.clone()) != self.blob.digest
    }

    /// It asks the registry each time, as a link into storage expires.
    fn connect(&self) -> Result<(Response, u64), Fault> {
        let (client, digest) = (self.client, &self.blob.digest);
        let url = client.url_of(self.repository, &format!("blobs/{digest}"))?;
        let access = Access::pull(self.repository);
        let mut call = Call::new(Method::GET, url, &access);
        call.load = Load::Download;
        if self.position > 0 {
            call = call.header(header::RANGE, format!("bytes={}-", self.position));
        }
        let reply = client.ask(&call)?;
        match (reply.status.as_u16(), reply.download) {
            (200, Some(response)) => Ok((response, 0)),
            (206, Some(response)) => Ok((response, self.position)),
            _ => Err(faults::of_answer(reply.status).of_part(digest)),
        }
    }

    fn receive(&mut self) -> Result<Bytes, Fault> {
        let mut breaks = 0;
        loop {
            let (response, reached) = self.connection.take().map_or_else(|| self.connect(), Ok)?;
            let (transport, url) = (&self.client.transport, response.url().clone());
            let fault = match transport.http.next_piece(response) {
                Ok((piece, _)) if piece.is_empty() => self.damaged(),
                Ok((mut piece, response)) => {
                    self.connection = Some((response, reached + piece.len() as u64));
                    let known = usize::try_from(self.position.saturating_sub(reached));
                    piece.advance(known.unwrap_or(usize::MAX).min(piece.len()));
                    if piece.is_empty() {
                        continue;
                    }
                    return Ok(piece);
                }
                Err(error) => transport.fault_of(&url, &error),
            };
            breaks += 1;
            if breaks == MOST_BREAKS {
                return Err(fault);
            }
            transport::back_off(breaks);
        }
    }

    fn damaged(&self) -> Fault {
        faults::unreachable(
            format!("what it sends for {} has another digest", self.blob.digest),
            "try again; if that fails too, the registry's copy is damaged, or a proxy changes it",
        )
    }
}

impl Pieces for Download<'_> {
    /// The last piece is given only if the whole blob is right.
    fn next_piece(&mut self) -> Result<Option<Bytes>, Fault> {
        let piece = (self.position < self.blob.size).then(|| self.receive());
        let piece = piece.transpose()?;
        self.take_over(piece.as_deref().unwrap_or_default());
        if self.is_damaged() {
            return Err(self.damaged());
        }
        Ok(piece)
    }
}
