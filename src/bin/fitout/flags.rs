//! The paths and flags that several commands share, and the request that they make.

use crate::cluster::{ANY_FLAG, ClusterFlags};
use crate::load;
use crate::output::Failure;
use clap::Args;
use fitout::live::Cluster;
use fitout::{File, Options, Request};
use std::path::PathBuf;

#[derive(Args)]
pub struct Input {
    /// Manifests, or a Blueprint with its files: a file, a folder, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

/// For the commands that can read a cluster, which then need no path.
#[derive(Args)]
pub struct ClusterInput {
    /// Manifests, or a Blueprint with its files: a file, a folder, or - for standard input; optional with --cluster
    #[arg(required_unless_present = ANY_FLAG, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

// `Options`, with the flags that need a file or the clock. `display_order` puts a flag at the top of its heading.
#[derive(Args, Clone)]
pub struct Flags {
    /// Context that is read and not rendered: configuration, CA ConfigMaps, Operands, mirror sets, a cluster dump
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// A catalogue: a map of names to images, a ConfigMap holding images.json, or image-references
    #[arg(long, value_name = "FILE", help_heading = "Images", display_order = 0)]
    images: Option<PathBuf>,
    /// Hot-fixes: the text of image-overrides, or a ConfigMap holding it; later files win, key by key
    #[arg(long, value_name = "FILE", help_heading = "Images")]
    overrides: Vec<PathBuf>,
    /// Write each tag with the digest that this file, from `fitout lock`, has for it
    #[arg(long, value_name = "FILE", help_heading = "Images")]
    lock: Option<PathBuf>,
    /// Certificates to trust; a fault in them is an error
    #[arg(
        long,
        value_name = "FILE",
        value_delimiter = ',',
        help_heading = "Trust and proxy",
        display_order = 0
    )]
    ca_bundle: Vec<PathBuf>,
    /// Certificates to trust; a fault in them is a warning
    #[arg(
        long,
        value_name = "FILE",
        value_delimiter = ',',
        help_heading = "Trust and proxy",
        display_order = 1
    )]
    optional_ca_bundle: Vec<PathBuf>,
    /// The time to judge certificates at, in RFC 3339 [default: the clock]
    #[arg(long, value_name = "TIME", help_heading = "Trust and proxy")]
    now: Option<String>,
}

impl Input {
    pub fn request(self) -> Result<Request, Failure> {
        let (files, catalogues) = load::gather(&self.paths)?;
        let mut request = self.flags.request(files)?;
        request.context.extend(catalogues);
        Ok(request)
    }
}

impl ClusterInput {
    /// The request, and the cluster if a flag asks for one.
    pub fn read(self) -> Result<(Request, Option<Cluster>), Failure> {
        let (paths, flags) = (self.paths, self.flags);
        let has_paths = !paths.is_empty();
        let request = Input { paths, flags }.request()?;
        let cluster = self.cluster.connect()?;
        if cluster.is_some() && has_paths {
            load::require_files(&request.files)?;
        }
        Ok((request, cluster))
    }

    /// The request, with all that it needs of the cluster.
    pub fn request(self) -> Result<Request, Failure> {
        match self.read()? {
            (request, Some(mut cluster)) => Ok(cluster.complete(&request)?),
            (request, None) => Ok(request),
        }
    }
}

impl Flags {
    pub fn request(self, files: Vec<File>) -> Result<Request, Failure> {
        let mut request = Request::new(files);
        let (context, catalogues) = load::gather(&self.with)?;
        request.context = context.into_iter().chain(catalogues).collect();
        request.now = Some(self.now.unwrap_or_else(load::clock));
        request.options = Options {
            images: self.images.as_deref().map(load::file).transpose()?,
            overrides: load::files(&self.overrides)?,
            lock: self.lock.as_deref().map(load::file).transpose()?,
            ca_bundle: load::files(&self.ca_bundle)?,
            optional_ca_bundle: load::files(&self.optional_ca_bundle)?,
            ..self.options
        };
        Ok(request)
    }
}
