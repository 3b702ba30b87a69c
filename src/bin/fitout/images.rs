//! `fitout images`.

use crate::flags::ClusterInput;
use crate::node_mirrors::{self, NodeFlags};
use crate::output::{
    BAD, DOUBTFUL, Failure, GOOD, escape_controls, label, print, print_json, print_styled, styled,
};
use crate::registry::{PlatformFlags, RegistryFlags};
use crate::report;
use clap::error::ErrorKind;
use fitout::registry::{CheckedImage, NodeFormat, Presence};
use fitout::{ImageDecision, ImageList, ImageQuery, ImageRule};
use serde_json::json;
use std::collections::BTreeSet;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fitout images examples/llama-stack
  fitout images examples/llama-stack --release 2.26.0 -o imageset > imageset.yaml
  fitout images manifests/ --lock images.lock --mirror '*=registry.internal' -o pairs
  fitout images manifests/ --lock images.lock --mirror '*=registry.internal' --check
  fitout images manifests/ --extra-image quay.io/team/agent:1 --mirror '*=registry.internal' -o containerd
  fitout images --cluster
  fitout images --cluster --where quay.io/team/app
  kubectl get deploy,sts,ds,cronjob,pod -A -o yaml | fitout images - --where quay.io/team/app")]
pub struct Arguments {
    /// The format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Say who runs this repository, this tag of it, or this digest
    #[arg(long = "where", value_name = "IMAGE")]
    repository: Option<String>,
    /// Ask the registry that a node would pull from whether all of each image is there
    #[arg(long, conflicts_with = "repository")]
    check: bool,
    #[command(flatten)]
    nodes: NodeFlags,
    #[command(flatten)]
    input: ClusterInput,
    #[command(flatten)]
    platforms: PlatformFlags,
    #[command(flatten)]
    registries: RegistryFlags,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// One image a line
    #[default]
    Text,
    /// Each place, with its reasons
    Json,
    /// A configuration for oc-mirror v2
    Imageset,
    /// SOURCE DESTINATION on each line, for skopeo or crane
    Pairs,
    /// OpenShift's mirror sets, for images that cannot be rewritten
    MirrorSets,
    /// containerd's hosts.toml files, for the same
    Containerd,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    arguments.nodes.need(arguments.output == Format::Containerd);
    if !arguments.check && !arguments.platforms.arch.is_empty() {
        clap::Error::raw(
            ErrorKind::MissingRequiredArgument,
            "'--arch' needs '--check'\n",
        )
        .exit();
    }
    match arguments.output {
        _ if arguments.check => check(arguments),
        Format::MirrorSets => for_nodes(arguments, NodeFormat::MirrorSets),
        Format::Containerd => for_nodes(arguments, NodeFormat::Containerd),
        _ => list(arguments),
    }
}

fn for_nodes(arguments: Arguments, format: NodeFormat) -> Result<ExitCode, Failure> {
    if arguments.repository.is_some() {
        let message = "'--where' does not go with this format\n";
        clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
    }
    let request = arguments.input.request()?;
    let diagnostics =
        node_mirrors::print_files(&request, format, &arguments.nodes, &arguments.registries)?;
    Ok(report::conclude(&diagnostics))
}

fn list(arguments: Arguments) -> Result<ExitCode, Failure> {
    let query = ImageQuery {
        repository: arguments.repository,
        for_mirroring: matches!(arguments.output, Format::Imageset | Format::Pairs),
        with_pairs: arguments.output == Format::Pairs,
    };
    let names_users = query.repository.is_some() || arguments.input.paths.is_empty();
    let list = match arguments.input.read()? {
        (request, Some(mut cluster)) => cluster.images(&request, &query)?,
        (request, None) => fitout::images(&request, &query),
    };
    match arguments.output {
        Format::Json => print_json(&list)?,
        _ if !list.ok => {}
        Format::Imageset => print(image_set(&list)?.as_bytes())?,
        Format::Pairs => print(
            list.pairs
                .iter()
                .map(|(from, to)| format!("{from} {to}\n"))
                .collect::<String>()
                .as_bytes(),
        )?,
        _ if names_users => print(users(&list).as_bytes())?,
        _ => {
            let images: BTreeSet<&str> =
                list.images.iter().map(|image| image.to.as_str()).collect();
            print(
                images
                    .into_iter()
                    .flat_map(|image| [image, "\n"])
                    .collect::<String>()
                    .as_bytes(),
            )?;
        }
    }
    Ok(report::conclude(&list.diagnostics))
}

fn check(arguments: Arguments) -> Result<ExitCode, Failure> {
    if !matches!(arguments.output, Format::Text | Format::Json) {
        clap::Error::raw(
            ErrorKind::ArgumentConflict,
            "'--check' prints only text or json\n",
        )
        .exit();
    }
    let check = fitout::registry::check_images(
        &arguments.input.request()?,
        &arguments.platforms.arch,
        &arguments.registries.remote()?,
    );
    match arguments.output {
        Format::Json => print_json(&check)?,
        _ => print_styled(&check.images.iter().map(checked).collect::<String>())?,
    }
    Ok(report::conclude(&check.diagnostics))
}

fn checked(image: &CheckedImage) -> String {
    let (style, word) = match image.status {
        Presence::Present => (GOOD, "present"),
        Presence::Missing => (BAD, "missing"),
        Presence::Incomplete => (BAD, "incomplete"),
        Presence::Differs => (BAD, "differs"),
        Presence::Refused => (BAD, "refused"),
        Presence::Unreachable => (BAD, "unreachable"),
        Presence::Skipped => (DOUBTFUL, "skipped"),
    };
    format!(
        "{}  {}\n",
        styled(style, format!("{word:<11}")),
        escape_controls(&image.place)
    )
}

fn image_set(list: &ImageList) -> Result<String, Failure> {
    let images: Vec<_> = list
        .upstream()
        .into_iter()
        .map(|name| json!({"name": name}))
        .collect();
    let set = json!({
        "apiVersion": "mirror.openshift.io/v2alpha1",
        "kind": "ImageSetConfiguration",
        "mirror": {"additionalImages": images},
    });
    serde_yaml::to_string(&set).map_err(|error| Failure(format!("cannot write YAML: {error}")))
}

/// Object, container and image in columns, and then the file when there are several.
fn users(list: &ImageList) -> String {
    let row = |image: &ImageDecision| {
        let written = image
            .steps
            .iter()
            .find(|step| step.rule == ImageRule::Manifest);
        let file = if list.has_several_dumps {
            written.and_then(|step| step.at.file.clone())
        } else {
            None
        };
        [
            file.unwrap_or_default(),
            label(&image.object),
            holder(image),
            image.to.clone(),
        ]
        .map(escape_controls)
    };
    let rows: BTreeSet<[String; 4]> = list.images.iter().map(row).collect();
    let [_, objects, holders, images] = [0, 1, 2, 3].map(|column| {
        // Wider than any valid name; a formatter panics at 65,536.
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(String::len)
            .max()
            .unwrap_or_default()
            .min(400)
    });
    let line = |[file, object, holder, image]: &[String; 4]| {
        format!("{object:objects$}  {holder:holders$}  {image:images$}  {file}")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

/// The container and its variable or flag; outside a container, the field.
fn holder(image: &ImageDecision) -> String {
    match &image.variable {
        _ if image.container.is_empty() => image.path.clone(),
        Some(flag) if flag.starts_with('-') => format!("{} {flag}", image.container),
        Some(variable) => format!("{} ${variable}", image.container),
        None => image.container.clone(),
    }
}
