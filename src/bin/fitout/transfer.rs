//! `fitout copy`, `fitout save` and `fitout load`.

use crate::archive::{OpenError, TarReader, TarWriter};
use crate::flags::{Flags, Input};
use crate::node_mirrors::{self, NodeFlags};
use crate::output::{Failure, counted, print};
use crate::registry::{PlatformFlags, RegistryFlags, Uploader};
use crate::{load, report};
use fitout::registry::{self, Archive, NodeFormat, Summary, Transfer};
use indicatif::HumanBytes;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

#[derive(clap::Args)]
#[command(after_help = "\
It prints the lock. If it is stopped, run it again: it goes on where it was.

Examples:
  fitout copy manifests/ --mirror '*=registry.internal' --disconnected > images.lock
  fitout render manifests/ --mirror '*=registry.internal' --disconnected --lock images.lock")]
pub struct CopyArguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    platforms: PlatformFlags,
    #[command(flatten)]
    registries: RegistryFlags,
}

#[derive(clap::Args)]
#[command(after_help = "\
It judges the input as --disconnected does, and prints the lock. If it is stopped, run it again: it goes on where it was.

Examples:
  fitout save manifests/ --archive app.tar > app.lock
  fitout save manifests/ --archive update.tar --since app.lock > update.lock
  helm template chart/ | fitout save - --archive app.tar --arch linux/amd64 > app.lock")]
pub struct SaveArguments {
    /// The archive to write: an OCI image layout in a tar file
    #[arg(long, value_name = "FILE")]
    archive: PathBuf,
    /// Leave out the layers of the images in this lock, which an earlier transfer has printed
    #[arg(long, value_name = "LOCK")]
    since: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    platforms: PlatformFlags,
    #[command(flatten)]
    registries: RegistryFlags,
}

#[derive(clap::Args)]
#[command(after_help = "\
The files and flags that `fitout save` was given still count, and these add to them. A second run sends nothing again.

Examples:
  fitout load app.tar --mirror '*=registry.internal' > fitted.yaml
  fitout load app.tar --mirror '*=registry.internal' -o containerd --hosts-dir certs.d")]
pub struct LoadArguments {
    /// An archive from `fitout save`
    #[arg(value_name = "FILE")]
    archive: PathBuf,
    /// What to print
    #[arg(short, long, value_enum, default_value_t)]
    output: LoadFormat,
    #[command(flatten)]
    nodes: NodeFlags,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    platforms: PlatformFlags,
    #[command(flatten)]
    registries: RegistryFlags,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum LoadFormat {
    /// The fitted manifests
    #[default]
    Yaml,
    /// The same, as one List
    Json,
    /// The lock
    Lock,
    /// OpenShift's mirror sets, for images that cannot be rewritten
    MirrorSets,
    /// containerd's hosts.toml files, for the same
    Containerd,
}

pub fn copy(arguments: CopyArguments) -> Result<ExitCode, Failure> {
    let start = Instant::now();
    let (request, remote) = (arguments.input.request()?, arguments.registries.remote()?);
    let uploader = Uploader::new(&remote, &remote);
    let transfer = registry::copy(&request, &arguments.platforms.arch, &remote, &uploader);
    print(transfer.lock.as_bytes())?;
    Ok(conclude(&transfer, "Copied", "sent", start))
}

pub fn save(arguments: SaveArguments) -> Result<ExitCode, Failure> {
    let start = Instant::now();
    let (request, remote) = (arguments.input.request()?, arguments.registries.remote()?);
    let since = arguments.since.as_deref().map(load::file).transpose()?;
    let mut inputs = registry::input_files(&request).chain(&since);
    if let Ok(archive) = arguments.archive.canonicalize()
        && inputs.any(|it| {
            Path::new(&it.path)
                .canonicalize()
                .is_ok_and(|it| it == archive)
        })
    {
        return Err(Failure(format!(
            "cannot write {}: it is part of the input",
            arguments.archive.display()
        )));
    }
    let mut writer = TarWriter::new(&arguments.archive, &remote)?;
    let platforms = &arguments.platforms.arch;
    let transfer = registry::save(&request, platforms, since.as_ref(), &remote, &mut writer)?;
    print(transfer.lock.as_bytes())?;
    Ok(conclude(&transfer, "Saved", "fetched", start))
}

pub fn load(arguments: LoadArguments) -> Result<ExitCode, Failure> {
    let start = Instant::now();
    arguments
        .nodes
        .need(arguments.output == LoadFormat::Containerd);
    let (own, remote) = (
        arguments.flags.request(Vec::new())?,
        arguments.registries.remote()?,
    );
    let name = arguments.archive.display().to_string();
    let (tar, files) = match TarReader::open(&arguments.archive, &remote.progress) {
        Ok(opened) => opened,
        Err(OpenError::Invalid(why)) => {
            return Ok(report::conclude(&[*Archive::invalid(&name, &why)]));
        }
        Err(OpenError::Unreadable(error)) => {
            return Err(Failure(format!("cannot read {name}: {error}")));
        }
    };
    let archive = match Archive::open(&name, files, &tar, &own) {
        Ok(archive) => archive,
        Err(refusal) => return Ok(report::conclude(&[*refusal])),
    };
    let uploader = Uploader::new(&remote, &tar);
    let (mut transfer, request) =
        registry::load(archive, &arguments.platforms.arch, &remote, &uploader);
    if transfer.is_done() {
        let print_rendered = |rendered: fitout::Rendered| {
            print(rendered.yaml.as_bytes()).map(|()| rendered.diagnostics)
        };
        let print_for_nodes = |format| {
            node_mirrors::print_files(&request, format, &arguments.nodes, &arguments.registries)
        };
        let mut more = match arguments.output {
            LoadFormat::Yaml => print_rendered(fitout::render(&request))?,
            LoadFormat::Json => print_rendered(fitout::render_json(&request))?,
            LoadFormat::Lock => print(transfer.lock.as_bytes()).map(|()| Vec::new())?,
            LoadFormat::MirrorSets => print_for_nodes(NodeFormat::MirrorSets)?,
            LoadFormat::Containerd => print_for_nodes(NodeFormat::Containerd)?,
        };
        more.retain(|new| {
            transfer
                .diagnostics
                .iter()
                .all(|it| it.message != new.message)
        });
        transfer.diagnostics.extend(more);
    }
    Ok(conclude(&transfer, "Loaded", "sent", start))
}

fn conclude(transfer: &Transfer, done: &str, moved: &str, start: Instant) -> ExitCode {
    let status = report::conclude(&transfer.diagnostics);
    if transfer.is_done() {
        let Summary {
            images,
            attachments,
            blobs,
            bytes,
            skipped_blobs,
        } = transfer.summary;
        let attached = match attachments {
            0 => String::new(),
            1 => " and 1 signature or attestation".into(),
            many => format!(" and {many} signatures or attestations"),
        };
        report::line(&format!(
            "{done} {}{attached} in {:.1} s: {} {moved} ({}), {skipped_blobs} already there.",
            counted(images, "image"),
            start.elapsed().as_secs_f32(),
            counted(blobs, "blob"),
            HumanBytes(bytes),
        ));
    }
    status
}
