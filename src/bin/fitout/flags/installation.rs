//! Flags that say what is installed, and where.

use fitout::Options;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Installation")]
pub struct InstallationFlags {
    /// The namespace to move to
    #[arg(short, long)]
    namespace: Option<String>,
    /// The namespaces to move from [default: the one that holds the workloads]
    #[arg(long, value_name = "NAMESPACE", value_delimiter = ',')]
    from_namespace: Vec<String>,
    /// Move this namespace to a target of its own
    #[arg(long, value_name = "OLD=NEW", value_delimiter = ',')]
    namespace_map: Vec<String>,
    /// Replace the old namespace in these fields too
    #[arg(long, value_name = "KIND:PATH")]
    namespace_path: Vec<String>,
    /// The Operand's name
    #[arg(long)]
    name: Option<String>,
    /// Plan only this Operand
    #[arg(long, value_name = "[[KIND/]NS/]NAME")]
    operand: Option<String>,
    /// Where the configuration lives [default: fitout-system]
    #[arg(long, value_name = "NAMESPACE")]
    system_namespace: Option<String>,
    /// The version of the software, which decides whether a scoped override applies
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,
    /// The platform, such as AWS [default: the Infrastructure object's]
    #[arg(long)]
    platform: Option<String>,
}

impl InstallationFlags {
    pub fn apply(self, options: &mut Options) {
        options.namespace = self.namespace;
        options.from_namespace = self.from_namespace;
        options.namespace_map = self.namespace_map;
        options.namespace_path = self.namespace_path;
        options.name = self.name;
        options.operand = self.operand;
        options.system_namespace = self.system_namespace;
        options.release = self.release;
        options.platform = self.platform;
    }
}
