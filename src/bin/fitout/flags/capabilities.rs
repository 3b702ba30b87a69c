//! Flags that choose the optional parts.

use fitout::Options;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Capabilities")]
pub struct CapabilityFlags {
    /// The capability set to start from, such as None or v4.14
    #[arg(long, value_name = "SET")]
    baseline: Option<String>,
    /// Capabilities to add
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    enable: Vec<String>,
    /// Capabilities to leave out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    disable: Vec<String>,
    /// Apply every rule of OpenShift's release payload, for this cluster profile
    #[arg(long)]
    profile: Option<String>,
    /// The cluster's feature set [default under a profile: Default]
    #[arg(long, value_name = "SET")]
    feature_set: Option<String>,
    /// The feature gates that are on
    #[arg(long, value_name = "GATE", value_delimiter = ',')]
    feature_gate: Vec<String>,
    /// OpenShift's major version [default under a profile: 4]
    #[arg(long, value_name = "N")]
    major_version: Option<u32>,
    /// Leave out objects annotated exclude.release.openshift.io/IDENTIFIER
    #[arg(long, value_name = "IDENTIFIER")]
    exclude_identifier: Option<String>,
}

impl CapabilityFlags {
    pub fn apply(self, options: &mut Options) {
        options.baseline = self.baseline;
        options.enable = self.enable;
        options.disable = self.disable;
        options.profile = self.profile;
        options.feature_set = self.feature_set;
        options.feature_gate = self.feature_gate;
        options.major_version = self.major_version;
        options.exclude_identifier = self.exclude_identifier;
    }
}
