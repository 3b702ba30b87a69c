//! Asking registries for digests. Nothing else in Fitout opens a connection.
//!
//! This is the one call of the OCI distribution protocol that Fitout needs. `oci-client` has it too, but hides the
//! `Retry-After` of a failed request.

mod client;
mod credentials;
mod exchange;
mod faults;
mod login;
mod proxy;
mod tls;
mod transport;

use crate::output::Failure;
use client::Client;
use fitout::registry::{Answer, Manifest, Registries};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// Few enough that no registry takes it for an attack.
const PARALLEL_REQUESTS: usize = 8;

#[derive(clap::Args)]
#[command(next_help_heading = "Registries")]
pub struct RegistryFlags {
    /// Credentials, in Docker's or Podman's format [default: the files that `docker login` and `podman login` write]
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// Trust these certificates for registries, beside the system's
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    registry_ca: Vec<PathBuf>,
    /// Use plain HTTP with this registry
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',', value_parser = host)]
    insecure_registry: Vec<String>,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    registry_timeout: u16,
}

fn host(text: &str) -> Result<String, &'static str> {
    let is_host = !text.contains('@') && text.parse::<hyper::http::uri::Authority>().is_ok();
    if is_host {
        Ok(text.to_ascii_lowercase())
    } else {
        Err("write the host as the images do, with no scheme or path")
    }
}

impl RegistryFlags {
    /// Reads the files that the flags name. Nothing is contacted yet.
    pub fn client(self) -> Result<Client, Failure> {
        let timeout = Duration::from_secs(self.registry_timeout.into());
        let transport =
            transport::Transport::new(&self.registry_ca, self.insecure_registry, timeout)?;
        Ok(Client::new(
            transport,
            credentials::Credentials::read(self.authfile)?,
        ))
    }
}

impl Registries for Client {
    fn digests(&self, manifests: &[Manifest]) -> Vec<Answer> {
        // It draws only when standard error is a terminal.
        let progress = ProgressBar::new(manifests.len() as u64);
        if let Ok(style) =
            ProgressStyle::with_template("Asking registries {bar:40} {pos}/{len} {elapsed}")
        {
            progress.set_style(style);
        }
        progress.enable_steady_tick(Duration::from_millis(250));
        let slots: Vec<(&Manifest, OnceLock<Answer>)> =
            manifests.iter().map(|it| (it, OnceLock::new())).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some((manifest, slot)) = slots.get(next.fetch_add(1, Ordering::Relaxed)) {
                slot.get_or_init(|| self.digest(manifest));
                progress.inc(1);
            }
        };
        std::thread::scope(|scope| {
            (0..PARALLEL_REQUESTS.min(slots.len())).for_each(|_| _ = scope.spawn(work))
        });
        progress.finish_and_clear();
        slots
            .into_iter()
            .filter_map(|(_, slot)| slot.into_inner())
            .collect()
    }
}
