//! `fitout rbac`.

use crate::output::{Failure, print};
use crate::{load, report};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
The roles go to the Blueprint's `serviceAccount`. Give it one, or they go to the account that all others share.

Examples:
  fitout rbac examples/llama-stack | kubectl apply --server-side -f -")]
pub struct Arguments {
    /// A Blueprint with its files: a file, a folder, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// CRDs of kinds that it uses and does not define
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// The controller's namespace [default: fitout-system]
    #[arg(long, value_name = "NAME")]
    system_namespace: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut request = fitout::Request::default();
    (request.files, request.context) = load::gather(&arguments.paths)?;
    let (files, context) = load::gather(&arguments.with)?;
    request.context.extend(files.into_iter().chain(context));
    request.options.system_namespace = arguments.system_namespace;
    let roles = fitout::rbac(&request);
    print(roles.yaml.as_bytes())?;
    Ok(report::conclude(&roles.diagnostics))
}
