//! Flags that choose the certificate authorities.

use crate::load;
use crate::output::Failure;
use fitout::Options;
use std::path::PathBuf;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Trust")]
pub struct TrustFlags {
    /// Certificates to trust; a fault in them is an error
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    ca_bundle: Vec<PathBuf>,
    /// Certificates to trust; a fault in them is a warning
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    optional_ca_bundle: Vec<PathBuf>,
    /// Whose variables to set: openssl (the default), go, python, node, curl, git, aws, java
    #[arg(long, value_name = "CLIENT", value_delimiter = ',')]
    trust_clients: Vec<String>,
    /// The bundle is meant to hold no public root
    #[arg(long)]
    private_only: bool,
    /// The time to judge certificates at, in RFC 3339 [default: the clock]
    #[arg(long, value_name = "TIME")]
    pub now: Option<String>,
}

impl TrustFlags {
    pub fn apply(self, options: &mut Options) -> Result<(), Failure> {
        options.trust_clients = self.trust_clients;
        options.private_only = self.private_only;
        options.ca_bundle = load::files(&self.ca_bundle)?;
        options.optional_ca_bundle = load::files(&self.optional_ca_bundle)?;
        Ok(())
    }
}
