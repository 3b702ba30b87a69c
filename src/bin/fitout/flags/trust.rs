//! Flags for what pods are given: certificate authorities, a proxy and pull secrets.

use crate::load;
use crate::output::Failure;
use fitout::Options;
use std::path::PathBuf;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Trust and proxy")]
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
    /// A workload that does not get the bundle; NAME may be *
    #[arg(long, value_name = "KIND/NAME", value_delimiter = ',')]
    trust_skip: Vec<String>,
    /// The proxy for HTTP and HTTPS, in place of the configuration's
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// Hosts, domains and address ranges to reach without the proxy, beside the cluster's own
    #[arg(long, value_name = "LIST")]
    no_proxy: Vec<String>,
    /// A Secret to add to each pod that runs a mirrored image
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Images")]
    pull_secret: Vec<String>,
    /// The time to judge certificates at, in RFC 3339 [default: the clock]
    #[arg(long, value_name = "TIME")]
    pub now: Option<String>,
}

impl TrustFlags {
    pub fn apply(self, options: &mut Options) -> Result<(), Failure> {
        options.trust_clients = self.trust_clients;
        options.private_only = self.private_only;
        (options.trust_skip, options.proxy, options.no_proxy) = (self.trust_skip, self.proxy, self.no_proxy);
        options.pull_secret = self.pull_secret;
        options.ca_bundle = load::files(&self.ca_bundle)?;
        options.optional_ca_bundle = load::files(&self.optional_ca_bundle)?;
        Ok(())
    }
}
