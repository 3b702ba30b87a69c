//! Settings that send a node to the mirror, for images whose names cannot be rewritten.

use crate::commands::images::{Copy, Listing, copies, listed};
use crate::commands::registry::Digest;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::{Purpose, Request};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "# Written by Fitout.\n";
const HOST_TABLE: &str = "\n[host.";
const AUTHORITIES_FILE: &str = "mirror-ca.crt";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeFormat {
    MirrorSets,
    Containerd,
}

/// How the mirrors are reached.
#[derive(Clone, Debug, Default)]
pub struct MirrorAccess {
    pub plain_http: Vec<String>,
    /// As PEM.
    pub authorities: String,
}

#[derive(Clone, Debug, Default)]
pub struct NodeMirrors {
    /// By path. After an error there are none.
    pub files: BTreeMap<String, String>,
    pub diagnostics: Vec<Diagnostic>,
}

impl NodeMirrors {
    /// All files, each after a comment with its path.
    pub fn text(&self) -> String {
        let files = self
            .files
            .iter()
            .map(|(path, text)| format!("# {path}\n{text}"));
        Vec::from_iter(files).join("\n")
    }

    /// The file at `path`, with the hosts or certificates that another product's run has put in `earlier`. `None` if
    /// that is someone else's file.
    pub fn over(&self, path: &str, earlier: &str) -> Option<String> {
        let ours = self.files.get(path)?;
        if path.ends_with(AUTHORITIES_FILE) {
            let more = if earlier.contains(ours) { "" } else { ours };
            return Some([earlier, more].concat());
        }
        let tables = earlier.strip_prefix(HEADER)?.split(HOST_TABLE).skip(1);
        let is_replaced = |table: &&str| table.lines().next().is_some_and(|it| ours.contains(it));
        let kept = tables.filter(|table| !is_replaced(table));
        Some(kept.fold(ours.clone(), |text, table| text + HOST_TABLE + table))
    }
}

pub fn node_mirrors(request: &Request, format: NodeFormat, access: &MirrorAccess) -> NodeMirrors {
    let listing = Listing::new(request, request.options.clone(), Purpose::Mirroring);
    let mut remarks = Vec::from_iter(listing.warn_of_suspects());
    let copies = copies(listing.decisions(), &listing.mirrors(), &mut remarks);
    let mut files = match format {
        NodeFormat::MirrorSets => mirror_sets(&copies),
        NodeFormat::Containerd => hosts_files(&copies, access, &mut remarks),
    };
    let diagnostics = listing.conclude(remarks);
    if has_errors(&diagnostics) {
        files.clear();
    }
    NodeMirrors { files, diagnostics }
}

/// Only the longest matching source counts on a node. So each repository has an entry of its own, which hides no other
/// repository's mirror, and has it in both kinds.
fn mirror_sets(copies: &[Copy]) -> BTreeMap<String, String> {
    let mut mirrors: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for copy in copies {
        let of_source = mirrors.entry(copy.source.repository()).or_default();
        of_source.insert(copy.destination.repository());
    }
    if mirrors.is_empty() {
        return BTreeMap::new();
    }
    let entry = |(source, mirrors)| json!({"source": source, "mirrors": mirrors});
    let entries = json!(Vec::from_iter(mirrors.iter().map(entry)));
    // Another product's sets, or a later version's, must not take the place of these.
    let name = format!(
        "fitout-{:.10}",
        Digest::of(entries.to_string().as_bytes()).hex()
    );
    let sets = ["Digest", "Tag"].map(|way| {
        let set = json!({
            "apiVersion": "config.openshift.io/v1",
            "kind": format!("Image{way}MirrorSet"),
            "metadata": {"name": name},
            "spec": {format!("image{way}Mirrors"): entries},
        });
        serde_yaml::to_string(&set).unwrap_or_default()
    });
    BTreeMap::from([(format!("{name}.yaml"), sets.join("---\n"))])
}

/// containerd puts one prefix before the whole path of an image. This gives the host, and that prefix.
fn prefix_of(copy: &Copy) -> Option<(&str, &str)> {
    let path = copy
        .source
        .repository()
        .strip_prefix(copy.source.registry())?;
    let host = copy.destination.registry();
    let prefix = copy.destination.repository().strip_suffix(path)?;
    Some((host, prefix.strip_prefix(host)?))
}

fn hosts_files(
    copies: &[Copy],
    access: &MirrorAccess,
    faults: &mut Vec<Diagnostic>,
) -> BTreeMap<String, String> {
    let mut hosts: BTreeMap<&str, BTreeSet<(&str, &str)>> = BTreeMap::new();
    let mut unserved = Vec::new();
    for copy in copies {
        match prefix_of(copy) {
            Some(prefix) => {
                _ = hosts
                    .entry(copy.source.registry())
                    .or_default()
                    .insert(prefix)
            }
            None => unserved.push(copy),
        }
    }
    if !unserved.is_empty() {
        // The others are rewritten in the manifests.
        let is_needed = hosts.is_empty() || unserved.iter().any(|copy| copy.is_extra);
        let severity = if is_needed {
            Severity::Error
        } else {
            Severity::Warning
        };
        let names = listed(unserved.iter().map(|copy| copy.name.normalized()));
        let message = format!(
            "containerd cannot be sent to the mirror for {names}, as that changes the path"
        );
        let help =
            "mirror whole registries, as `--mirror '*=HOST'` and `--mirror quay.io=HOST/quay` do";
        faults.push(Diagnostic::new(severity, Code::ImageMirrorInvalid, message).help(help));
    }
    let mut files = BTreeMap::new();
    for (registry, mirrors) in hosts {
        let mut text = HEADER.to_owned();
        for (host, prefix) in mirrors {
            let is_plain = access.plain_http.iter().any(|it| it == host);
            let scheme = if is_plain { "http" } else { "https" };
            text += &format!("{HOST_TABLE}\"{scheme}://{host}/v2{prefix}\"]\n");
            text += "capabilities = [\"pull\", \"resolve\"]\noverride_path = true\n";
            // containerd does not look in the mirror's own folder for this.
            if !is_plain && !access.authorities.is_empty() {
                text += &format!("ca = \"{AUTHORITIES_FILE}\"\n");
                files.insert(
                    format!("{registry}/{AUTHORITIES_FILE}"),
                    access.authorities.clone(),
                );
            }
        }
        files.insert(format!("{registry}/hosts.toml"), text);
    }
    files
}
