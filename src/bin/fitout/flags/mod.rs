//! The paths and flags that several commands share, and the request that they make.

mod capabilities;
mod images;
mod installation;
mod trust;

use crate::load;
use crate::output::Failure;
use clap::Args;
use fitout::{File, Request};
use std::path::PathBuf;

#[derive(Args)]
pub struct Input {
    /// Manifests, or a Blueprint with its files: a file, a folder, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args, Clone)]
pub struct Flags {
    /// Context that is read and not rendered: configuration, CA ConfigMaps, Operands, mirror sets, a cluster dump
    #[arg(long, value_name = "PATH")]
    pub with: Vec<PathBuf>,
    /// Treat the PATHs as plain manifests, even if they hold a Blueprint
    #[arg(long)]
    pub plain: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Accept a warning, image-override-unused or image-not-lockable, by its code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<String>,

    #[command(flatten)]
    installation: installation::InstallationFlags,
    #[command(flatten)]
    images: images::ImageFlags,
    #[command(flatten)]
    capabilities: capabilities::CapabilityFlags,
    #[command(flatten)]
    trust: trust::TrustFlags,
}

impl Input {
    pub fn request(self) -> Result<Request, Failure> {
        let (files, catalogues) = load::gather(&self.paths)?;
        let mut request = self.flags.request(files)?;
        request.context.extend(catalogues);
        Ok(request)
    }
}

impl Flags {
    pub fn request(self, files: Vec<File>) -> Result<Request, Failure> {
        let mut request = Request::new(files);
        let (context, catalogues) = load::gather(&self.with)?;
        request.context = context.into_iter().chain(catalogues).collect();
        request.now = Some(self.trust.now.clone().unwrap_or_else(load::clock));
        let options = &mut request.options;
        (options.plain, options.strict, options.allow) = (self.plain, self.strict, self.allow);
        self.installation.apply(options);
        self.images.apply(options)?;
        self.capabilities.apply(options);
        self.trust.apply(options)?;
        Ok(request)
    }
}
