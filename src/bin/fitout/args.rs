//! Commands and flags.

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// Fits Kubernetes manifests out for one cluster, and says why: which image each container runs, which optional parts
/// are installed, and which certificate authorities are trusted.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  fitout render examples/llama-stack
  fitout render manifests/ -n team-a --overrides hotfix.yaml | kubectl apply -f -
  fitout explain examples/cloud-controller --platform Azure

Exit status: 0 done, 1 faults in the input, 2 wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the fitted manifests
    #[command(after_help = "\
Examples:
  fitout render examples/llama-stack --release 2.26.0
  fitout render operator.yaml -n operators --mirror quay.io=registry.internal/quay
  helm template chart/ | fitout render - --with fitout-config.yaml")]
    Render {
        /// The format; json gives one List
        #[arg(short, long, value_enum, default_value_t)]
        output: RenderFormat,
        #[command(flatten)]
        input: Input,
    },
    /// Print each decision and its reason
    #[command(after_help = "\
Examples:
  fitout explain examples/llama-stack
  fitout explain payload/ --profile self-managed-high-availability --disable Console
  fitout explain examples/llama-stack -o json")]
    Explain {
        /// The format; json gives the Plan
        #[arg(short, long, value_enum, default_value_t)]
        output: ExplainFormat,
        #[command(flatten)]
        input: Input,
    },
    /// Print what a change adds, removes and restarts, or forecast an upgrade
    Diff(crate::diff::Arguments),
    /// Print the resolved images, one a line
    Images(crate::images::Arguments),
    /// Print a verdict for each certificate, or check a server against them
    Certs(crate::certs::Arguments),
    /// Print a Blueprint with its files inside, for use in a cluster
    Pack(crate::pack::Arguments),
    /// Run as a KRM function, for kustomize and kpt: a ResourceList in, a ResourceList out
    #[command(after_help = "\
Options come from the functionConfig, under `spec` or a ConfigMap's `data`: the flags of `render` in camelCase.
Objects annotated config.kubernetes.io/local-config are context.

Examples:
  kustomize build --enable-alpha-plugins --enable-exec integrations/kustomize")]
    Fn,
    /// Print a JSON Schema, for an editor
    #[command(after_help = "Examples:\n  fitout schema blueprint > blueprint.schema.json")]
    Schema { kind: Kind },
    /// Print a completion script for a shell
    #[command(
        after_help = "Examples:\n  source <(fitout completions bash)\n  fitout completions zsh > ~/.zfunc/_fitout"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the CustomResourceDefinitions of Blueprint and Operand
    #[command(after_help = "Example:\n  fitout crds | kubectl apply --server-side -f -")]
    Crds,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum RenderFormat {
    #[default]
    Yaml,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ExplainFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Blueprint,
    Operand,
}

#[derive(Args)]
pub struct Input {
    /// Manifests, or a Blueprint with its files: a file, a folder, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args, Clone)]
pub struct Flags {
    /// Context that is read and not rendered: configuration, CA ConfigMaps, Operands, mirror sets, a cluster dump
    #[arg(long, value_name = "PATH")]
    pub with: Vec<PathBuf>,
    /// Treat the PATHs as plain manifests, even if they hold a Blueprint
    #[arg(long)]
    pub plain: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Accept a warning, or image-override-unused, by its code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<String>,

    /// The namespace to move to
    #[arg(short, long, help_heading = "Installation")]
    pub namespace: Option<String>,
    /// The namespaces to move from [default: the one that holds the workloads]
    #[arg(long, value_name = "NAMESPACE", value_delimiter = ',', help_heading = "Installation")]
    pub from_namespace: Vec<String>,
    /// The Operand's name
    #[arg(long, help_heading = "Installation")]
    pub name: Option<String>,
    /// Plan only this Operand
    #[arg(long, value_name = "[NS/]NAME", help_heading = "Installation")]
    pub operand: Option<String>,
    /// Where the configuration lives [default: fitout-system]
    #[arg(long, value_name = "NAMESPACE", help_heading = "Installation")]
    pub system_namespace: Option<String>,
    /// The version of the software, which decides whether a scoped override applies
    #[arg(long, value_name = "VERSION", help_heading = "Installation")]
    pub release: Option<String>,
    /// The platform, such as AWS [default: the Infrastructure object's]
    #[arg(long, help_heading = "Installation")]
    pub platform: Option<String>,

    /// A catalogue: a map of names to images, a ConfigMap holding images.json, or image-references
    #[arg(long, value_name = "FILE", help_heading = "Images")]
    pub images: Option<PathBuf>,
    /// Have a container run a catalogue entry
    #[arg(long, value_name = "CONTAINER=NAME", value_delimiter = ',', value_parser = pair, help_heading = "Images")]
    pub bind: Vec<String>,
    /// Variables that hold images, beside RELATED_IMAGE_*
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', help_heading = "Images")]
    pub image_env: Vec<String>,
    /// Hot-fixes: the text of image-overrides, or a ConfigMap holding it
    #[arg(long, value_name = "FILE", help_heading = "Images")]
    pub overrides: Option<PathBuf>,
    /// Rewrite images under a prefix
    #[arg(long, value_name = "SOURCE=MIRROR", value_delimiter = ',', value_parser = pair, help_heading = "Images")]
    pub mirror: Vec<String>,
    /// Fail on any image that no mirror or allowed registry covers
    #[arg(long, help_heading = "Images")]
    pub disconnected: bool,

    /// The capability set to start from, such as None or v4.14
    #[arg(long, value_name = "SET", help_heading = "Capabilities")]
    pub baseline: Option<String>,
    /// Capabilities to add
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Capabilities")]
    pub enable: Vec<String>,
    /// Capabilities to leave out
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Capabilities")]
    pub disable: Vec<String>,
    /// Apply every rule of OpenShift's release payload, for this cluster profile
    #[arg(long, help_heading = "Capabilities")]
    pub profile: Option<String>,
    /// The cluster's feature set [default under a profile: Default]
    #[arg(long, value_name = "SET", help_heading = "Capabilities")]
    pub feature_set: Option<String>,
    /// The feature gates that are on
    #[arg(long, value_name = "GATE", value_delimiter = ',', help_heading = "Capabilities")]
    pub feature_gate: Vec<String>,
    /// OpenShift's major version [default under a profile: 4]
    #[arg(long, value_name = "N", help_heading = "Capabilities")]
    pub major_version: Option<u32>,
    /// Leave out objects annotated exclude.release.openshift.io/IDENTIFIER
    #[arg(long, value_name = "IDENTIFIER", help_heading = "Capabilities")]
    pub exclude_identifier: Option<String>,

    /// Certificates to trust; a fault in them is an error
    #[arg(long, value_name = "FILE", value_delimiter = ',', help_heading = "Trust")]
    pub ca_bundle: Vec<PathBuf>,
    /// Certificates to trust; a fault in them is a warning
    #[arg(long, value_name = "FILE", value_delimiter = ',', help_heading = "Trust")]
    pub optional_ca_bundle: Vec<PathBuf>,
    /// Whose variables to set: openssl (the default), go, python, node, curl, git, aws, java
    #[arg(long, value_name = "CLIENT", value_delimiter = ',', help_heading = "Trust")]
    pub trust_clients: Vec<String>,
    /// The bundle is meant to hold no public root
    #[arg(long, help_heading = "Trust")]
    pub private_only: bool,
    /// The time to judge certificates at, in RFC 3339 [default: the clock]
    #[arg(long, value_name = "TIME", help_heading = "Trust")]
    pub now: Option<String>,
}

fn pair(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Ok(text.into()) } else { Err("it has no `=`") }
}
