//! `-o mirror-sets` and `-o containerd`.

use crate::output::{Failure, print};
use crate::registry::RegistryFlags;
use clap::error::ErrorKind;
use fitout::registry::{MirrorAccess, NodeFormat};
use fitout::{Diagnostic, Request};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct NodeFlags {
    /// With -o containerd: write the files into this folder, which a node has as /etc/containerd/certs.d
    #[arg(long, value_name = "FOLDER")]
    hosts_dir: Option<PathBuf>,
}

impl NodeFlags {
    /// Ends the program if the flag is given to no purpose.
    pub fn need(&self, is_for_containerd: bool) {
        if self.hosts_dir.is_some() && !is_for_containerd {
            let message = "'--hosts-dir' needs '-o containerd'\n";
            clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
        }
    }
}

pub fn print_files(
    request: &Request,
    format: NodeFormat,
    flags: &NodeFlags,
    registries: &RegistryFlags,
) -> Result<Vec<Diagnostic>, Failure> {
    let access = MirrorAccess {
        plain_http: registries.insecure_registry.clone(),
        authorities: registries.authorities()?,
    };
    let made = fitout::registry::node_mirrors(request, format, &access);
    let Some(folder) = &flags.hosts_dir else {
        return print(made.text().as_bytes()).map(|()| made.diagnostics);
    };
    for (name, text) in &made.files {
        let path = folder.join(name);
        let created = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = created.and_then(|()| match std::fs::read_to_string(&path) {
            Ok(earlier) => match made.over(name, &earlier) {
                Some(merged) => std::fs::write(&path, merged),
                None => Err(std::io::Error::other(
                    "Fitout did not write the file that is there",
                )),
            },
            Err(_) => std::fs::write(&path, text),
        });
        written.map_err(|error| Failure(format!("cannot write {}: {error}", path.display())))?;
        print(format!("{}\n", path.display()).as_bytes())?;
    }
    Ok(made.diagnostics)
}
