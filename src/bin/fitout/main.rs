//! The command line. It loads files, asks the library, and prints.

mod archive;
mod args;
mod certs;
mod cluster;
mod diff;
mod explain;
mod flags;
mod images;
mod load;
mod lock;
mod node_mirrors;
mod output;
mod pack;
mod progress;
mod proxy;
mod rbac;
mod registry;
mod report;
mod transfer;

use args::{Cli, Command, ExplainFormat, Kind, RenderFormat};
use clap::{CommandFactory, FromArgMatches};
use output::{Failure, print, print_json};
use std::process::ExitCode;

/// A run makes many small nodes and walks them several times. Kept close together, they miss the cache less.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut parser = Cli::command();
    let matches = parser.get_matches_mut();
    if let Some((name, own)) = matches.subcommand()
        && let Some(command) = parser.find_subcommand(name)
    {
        load::note_flags(command, own);
    }
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    run(cli.command).unwrap_or_else(|failure| {
        report::failure(&failure);
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Render { input, output } => {
            let request = input.request()?;
            let rendered = match output {
                RenderFormat::Yaml => fitout::render_before_exit(&request),
                RenderFormat::Json => fitout::render_json(&request),
            };
            print(rendered.yaml.as_bytes())?;
            Ok(report::conclude(&rendered.diagnostics))
        }
        Command::Explain { input, output } => {
            let plan = match input.read()? {
                (request, Some(mut cluster)) => cluster.plan(&request)?,
                (request, None) => fitout::plan(&request),
            };
            match output {
                ExplainFormat::Text => output::print_styled(&explain::text(&plan))?,
                ExplainFormat::Json => print_json(&plan)?,
            }
            Ok(report::conclude(&plan.diagnostics))
        }
        Command::Diff(arguments) => diff::run(arguments),
        Command::Pack(arguments) => pack::run(arguments),
        Command::Rbac(arguments) => rbac::run(arguments),
        Command::Fn => {
            let output = fitout::run_function(&load::file("-".as_ref())?, &load::clock());
            print(output.resource_list.as_bytes())?;
            // kustomize shows standard error, and drops `results`.
            Ok(report::conclude(&output.diagnostics))
        }
        Command::Images(arguments) => images::run(arguments),
        Command::Lock(arguments) => lock::run(arguments),
        Command::Copy(arguments) => transfer::copy(arguments),
        Command::Save(arguments) => transfer::save(arguments),
        Command::Load(arguments) => transfer::load(arguments),
        Command::Certs(arguments) => certs::run(arguments),
        Command::Crds => print(fitout::crds().as_bytes()).map(|()| ExitCode::SUCCESS),
        Command::Schema { kind } => {
            let schema = match kind {
                Kind::Blueprint => fitout::blueprint_schema(),
                Kind::Operand => fitout::operand_schema(),
                Kind::PodPolicy => fitout::pod_policy_schema(),
            };
            print_json(&schema).map(|()| ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fitout", &mut script);
            print(&script).map(|()| ExitCode::SUCCESS)
        }
    }
}
