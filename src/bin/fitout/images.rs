//! `fitout images`.

use crate::flags::Input;
use crate::output::{Failure, escape_controls, label, print, print_json};
use crate::report;
use fitout::{ImageDecision, ImageList, ImageQuery};
use serde_json::json;
use std::collections::BTreeSet;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fitout images examples/llama-stack
  fitout images examples/llama-stack --release 2.26.0 -o imageset > imageset.yaml
  kubectl get deploy,sts,ds,cronjob -A -o yaml | fitout images - --where quay.io/team/app")]
pub struct Arguments {
    /// The format; json gives each place with its reasons, and imageset a configuration for oc-mirror v2
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Say who runs this repository, or this tag or digest of it
    #[arg(long = "where", value_name = "REPO")]
    repository: Option<String>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Imageset,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut query = ImageQuery::default();
    (query.repository, query.for_mirroring) = (arguments.repository, arguments.output == Format::Imageset);
    let list = fitout::images(&arguments.input.request()?, &query);
    match arguments.output {
        Format::Json => print_json(&list)?,
        _ if !list.ok => {}
        Format::Imageset => print(image_set(&list)?.as_bytes())?,
        Format::Text if query.repository.is_some() => print(users(&list.images).as_bytes())?,
        Format::Text => {
            let images: BTreeSet<&str> = list.images.iter().map(|image| image.to.as_str()).collect();
            print(images.into_iter().flat_map(|image| [image, "\n"]).collect::<String>().as_bytes())?;
        }
    }
    Ok(report::conclude(&list.diagnostics))
}

fn image_set(list: &ImageList) -> Result<String, Failure> {
    let images: Vec<_> = list.upstream().into_iter().map(|name| json!({"name": name})).collect();
    let set = json!({
        "apiVersion": "mirror.openshift.io/v2alpha1",
        "kind": "ImageSetConfiguration",
        "mirror": {"additionalImages": images},
    });
    serde_yaml::to_string(&set).map_err(|error| Failure(format!("cannot write YAML: {error}")))
}

/// Object, container and image, in columns.
fn users(images: &[ImageDecision]) -> String {
    let row = |image: &ImageDecision| {
        let variable = image.variable.as_ref().map(|name| format!(" ${name}")).unwrap_or_default();
        [label(&image.object), format!("{}{variable}", image.container), image.to.clone()].map(escape_controls)
    };
    let rows: BTreeSet<[String; 3]> = images.iter().map(row).collect();
    let first = rows.iter().map(|[object, ..]| object.len()).max().unwrap_or_default();
    let second = rows.iter().map(|[_, container, _]| container.len()).max().unwrap_or_default();
    // Wider than any valid name; a formatter panics at 65,536.
    let [first, second] = [first, second].map(|width| width.min(400));
    rows.iter().map(|[object, container, image]| format!("{object:first$}  {container:second$}  {image}\n")).collect()
}
