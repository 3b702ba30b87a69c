//! `fitout images`.

use crate::args::Input;
use crate::output::{Failure, print};
use crate::{load, report};
use std::collections::BTreeSet;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fitout images examples/llama-stack
  fitout images manifests/ --mirror quay.io=registry.internal/quay")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let plan = fitout::plan(&load::request(arguments.input)?);
    if plan.ok {
        let images: BTreeSet<&str> =
            plan.operands.iter().flat_map(|operand| &operand.images).map(|image| image.to.as_str()).collect();
        print(images.into_iter().flat_map(|image| [image, "\n"]).collect::<String>().as_bytes())?;
    }
    Ok(report::conclude(&plan.diagnostics))
}
