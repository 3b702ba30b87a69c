//! `fitout load`.

use super::input::Record;
use super::layout::{ArchiveBlobs, Layout};
use super::unseal;
use crate::commands::registry::transfer::{Cargo, Reach, deliver};
use crate::commands::registry::{Platform, Registries, Sender, Transfer};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{File, Request};

/// An archive whose own parts agree with each other.
pub struct Archive<'a> {
    layout: Layout<'a>,
    request: Request,
    platforms: Vec<Platform>,
}

impl<'a> Archive<'a> {
    /// `files` are those that are no blobs, and `own` has the flags of `load`.
    pub fn open(
        path: &str,
        files: Vec<File>,
        blobs: &'a dyn ArchiveBlobs,
        own: &Request,
    ) -> Result<Self, Box<Diagnostic>> {
        let refuse = |why: String| Self::invalid(path, &why);
        let files = unseal(files).map_err(refuse)?;
        let record = Record::read(&files).map_err(refuse)?;
        if record.lacks_proxy(&own.options) {
            let message =
                "the archive was saved with a `--proxy` that has a password, and does not hold it";
            let fault = Diagnostic::error(Code::RequestInvalid, message);
            return Err(fault
                .help("pass the same `--proxy` to `fitout load`")
                .into());
        }
        let layout = Layout::read(&files, blobs, &record.left_out).map_err(refuse)?;
        let mut request = record.request(files, own).map_err(refuse)?;
        request.options.disconnected = true;
        Ok(Self {
            layout,
            request,
            platforms: record.platforms,
        })
    }

    pub fn invalid(path: &str, why: &str) -> Box<Diagnostic> {
        Diagnostic::error(Code::ArchiveInvalid, format!("cannot load {path}: {why}"))
        .help("copy the archive across again, or write it anew with `fitout save`; nothing has been pushed").into()
    }
}

/// Pushes the images and checks the mirror. The request that comes back renders what can then be pulled.
pub fn load(
    archive: Archive<'_>,
    platforms: &[Platform],
    registries: &dyn Registries,
    sender: &dyn Sender,
) -> (Transfer, Request) {
    let mut request = archive.request;
    let platforms = if platforms.is_empty() {
        &archive.platforms
    } else {
        platforms
    };
    let reach = Reach::Mirrors {
        archive: &archive.layout,
        registries,
    };
    let transfer = match Cargo::gather(&request, request.options.clone(), platforms, reach) {
        Ok(cargo) => deliver(cargo, platforms, registries, sender),
        Err(refusal) => Transfer::refused(refusal),
    };
    request.options.lock = Some(File::new("images.lock", transfer.lock.clone()));
    request
        .options
        .allow
        .push(Code::ImageNotLockable.to_string());
    (transfer, request)
}
