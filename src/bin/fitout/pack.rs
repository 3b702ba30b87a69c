//! `fitout pack`.

use crate::output::{Failure, print};
use crate::{load, report};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
Operands and configuration are not packed: apply them apart.

Examples:
  fitout pack examples/llama-stack | kubectl apply --server-side -f -")]
pub struct Arguments {
    /// A Blueprint with its files: a file, a folder, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Accept a warning by its code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut request = fitout::Request::default();
    (request.files, request.context) = load::gather(&arguments.paths)?;
    (request.options.strict, request.options.allow) = (arguments.strict, arguments.allow);
    let packed = fitout::pack(&request);
    print(packed.yaml.as_bytes())?;
    Ok(report::conclude(&packed.diagnostics))
}
