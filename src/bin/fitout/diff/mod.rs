//! `fitout diff`.

mod markdown;
mod summary;
mod text;

use crate::cluster::{ANY_FLAG, ClusterFlags};
use crate::flags::Flags;
use crate::output::{Failure, print, print_json, print_styled};
use crate::{load, report};
use clap::error::ErrorKind;
use fitout::{Code, DiffRequest, Request};
use std::path::PathBuf;
use std::process::ExitCode;

const DIFFERS: u8 = 3;

#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("change").required(true).multiple(true).args([
        "new", "to_release", "old_with", "new_with", "new_overrides", "new_images", "new_lock", "new_ca_bundle",
        "cluster", "context", "kubeconfig",
    ])),
    override_usage = "fitout diff [OPTIONS] <OLD> [NEW]\n       fitout diff --cluster [OPTIONS] [EDIT]",
    after_help = "\
The old side counts as installed. Flags that name no side apply to both.
With --cluster and one PATH alone, the old side is the cluster, and the PATH is what you would apply to it.

Examples:
  fitout diff examples/llama-stack --to-release 2.26.0
  fitout diff examples/llama-stack --new-with edited-config.yaml
  fitout diff main/deploy branch/deploy -o markdown
  fitout diff --cluster edited-config.yaml

Exit status: 0 done, 1 faults in the input, 2 wrong usage, 3 a difference under --exit-code."
)]
pub struct Arguments {
    /// What runs: manifests, or a Blueprint with its files, as a file, a folder or -
    #[arg(required_unless_present = ANY_FLAG)]
    old: Option<PathBuf>,
    /// What replaces it [default: OLD]
    new: Option<PathBuf>,
    /// The format; json gives the Diff, and markdown suits a pull request
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Print the summary alone, without the lines that differ
    #[arg(long)]
    summary: bool,
    /// Exit with 3 when any object differs
    #[arg(long)]
    exit_code: bool,

    /// The version of the software on the new side, to forecast an upgrade
    #[arg(long, value_name = "VERSION", help_heading = "One side")]
    to_release: Option<String>,
    /// Context for the new side only, such as an edited ConfigMap or Operand; it replaces the object with its id
    #[arg(long, value_name = "PATH", help_heading = "One side")]
    new_with: Vec<PathBuf>,
    /// Context for the old side only, such as a cluster dump
    #[arg(long, value_name = "PATH", help_heading = "One side")]
    old_with: Vec<PathBuf>,
    /// In place of --overrides, on the new side
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    new_overrides: Option<PathBuf>,
    /// In place of --images, on the new side
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    new_images: Option<PathBuf>,
    /// In place of --lock, on the new side
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    new_lock: Option<PathBuf>,
    /// In place of --ca-bundle, on the new side
    #[arg(
        long,
        value_name = "FILE",
        value_delimiter = ',',
        help_heading = "One side"
    )]
    new_ca_bundle: Vec<PathBuf>,

    #[command(flatten, next_help_heading = None)]
    flags: Flags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Arguments {
    /// Whether NEW or a flag says how the sides differ. If not, the only path is an edit to the cluster.
    fn has_two_sides(&self) -> bool {
        let files = [
            &self.new,
            &self.new_overrides,
            &self.new_images,
            &self.new_lock,
        ];
        let lists = [&self.new_with, &self.old_with, &self.new_ca_bundle];
        self.to_release.is_some()
            || files.iter().any(|file| file.is_some())
            || lists.iter().any(|list| !list.is_empty())
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    if arguments.old.is_none() && !arguments.has_two_sides() {
        let message = "name the edit to try on the cluster, as in 'fitout diff --cluster FILE'\n";
        clap::Error::raw(ErrorKind::MissingRequiredArgument, message).exit();
    }
    let request = request(&arguments)?;
    let mut diff = match arguments.cluster.connect()? {
        Some(mut cluster) => cluster.diff(&request)?,
        None => fitout::diff(&request),
    };
    if arguments.summary {
        diff.contents.clear();
        diff.changed
            .iter_mut()
            .for_each(|object| object.diff.clear());
    }
    // First, so that the closing line is the last on a terminal.
    let status = report::conclude(&diff.diagnostics);
    match arguments.output {
        Format::Text => print_styled(&text::write(&diff))?,
        Format::Json => print_json(&diff)?,
        Format::Markdown => print(markdown::write(&diff).as_bytes())?,
    }
    Ok(if diff.ok && arguments.exit_code && diff.differs() {
        DIFFERS.into()
    } else {
        status
    })
}

/// Every path is read once, so that any of them may be a pipe.
fn request(arguments: &Arguments) -> Result<DiffRequest, Failure> {
    let shared = arguments.flags.clone().request(Vec::new())?;
    let side = |path: &PathBuf| -> Result<Request, Failure> {
        let (files, catalogues) = load::gather(std::slice::from_ref(path))?;
        if arguments.cluster.is_given() {
            load::require_files(&files)?;
        }
        let mut request = shared.clone();
        request.files = files;
        request.context.extend(catalogues);
        Ok(request)
    };
    let mut old = (arguments.old.as_ref()).map_or_else(|| Ok(shared.clone()), side)?;
    if !arguments.has_two_sides() {
        return Ok(DiffRequest {
            old: shared,
            new: old,
        });
    }
    let mut new = arguments
        .new
        .as_ref()
        .map_or_else(|| Ok(old.clone()), side)?;
    add_context(&mut old, &arguments.old_with)?;
    add_context(&mut new, &arguments.new_with)?;
    let options = &mut new.options;
    options.release = arguments.to_release.clone().or(options.release.take());
    if let Some(path) = &arguments.new_overrides {
        options.overrides = vec![load::file(path)?];
    }
    options.images = arguments
        .new_images
        .as_deref()
        .map(load::file)
        .transpose()?
        .or(options.images.take());
    options.lock = arguments
        .new_lock
        .as_deref()
        .map(load::file)
        .transpose()?
        .or(options.lock.take());
    if !arguments.new_ca_bundle.is_empty() {
        options.ca_bundle = load::files(&arguments.new_ca_bundle)?;
    }
    Ok(DiffRequest { old, new })
}

fn add_context(request: &mut Request, paths: &[PathBuf]) -> Result<(), Failure> {
    let (files, catalogues) = load::gather(paths)?;
    request.context.extend(files.into_iter().chain(catalogues));
    // Replacing is what these files are for.
    if !paths.is_empty() {
        request
            .options
            .allow
            .push(Code::ContextReplaced.to_string());
    }
    Ok(())
}
