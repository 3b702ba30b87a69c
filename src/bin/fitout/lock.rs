//! `fitout lock`.

use crate::flags::Input;
use crate::output::{Failure, print};
use crate::registry::RegistryFlags;
use crate::report;
use fitout::registry::Update;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
It asks each image's own registry, and its mirror if that gives no answer; with --disconnected, only the mirror. An existing lock, from --lock or the configuration, keeps its entries.

Examples:
  fitout lock manifests/ > images.lock
  fitout lock manifests/ --lock images.lock --update=quay.io/team/app > new.lock && mv new.lock images.lock
  fitout render manifests/ --lock images.lock")]
pub struct Arguments {
    /// Look up again the entries of these repositories or tags; with none, write the whole lock afresh
    #[arg(long, value_name = "IMAGE", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    update: Option<Vec<String>>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    registries: RegistryFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let update = match arguments.update {
        Some(names) if names.is_empty() => Update::All,
        names => Update::Only(names.unwrap_or_default()),
    };
    let lock = fitout::registry::lock(
        &arguments.input.request()?,
        &update,
        &arguments.registries.remote()?,
    );
    print(lock.text.as_bytes())?;
    Ok(report::conclude(&lock.diagnostics))
}
