//! Whether a valid reference is an image. `db:5432` and `example.com/role:worker` are valid references too.

use super::field::Certainty;
use super::names::{Naming, is_one_of};
use crate::object::Reference;

#[rustfmt::skip]
pub(in crate::image) const PUBLIC_REGISTRIES: [&str; 10] = [
    "docker.io", "quay.io", "ghcr.io", "gcr.io", "nvcr.io", "cgr.dev", "pkg.dev", "azurecr.io", "ecr.aws", "mcr.microsoft.com",
];

/// Whether `host` is a DNS name, an address, or has a port. The grammar also takes any word with a capital.
pub(super) fn is_host(host: &str) -> bool {
    const CODE_HOSTS: &str = "github.com gitlab.com bitbucket.org";
    let is_name = host
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.bytes().all(|byte| byte.is_ascii_alphabetic()));
    (is_name || host == "localhost" || host.contains(':') || host.matches('.').count() == 3)
        && !is_one_of(host, CODE_HOSTS)
}

/// Whether the host's name alone says that it serves images.
pub(super) fn is_known_registry(host: &str) -> bool {
    let has_label = |list| host.split('.').any(|label| is_one_of(label, list));
    is_public_registry(host)
        || has_label("registry docker cr ecr harbor")
            && !has_label("npmjs npmmirror yarnpkg terraform opentofu download www docs")
}

pub(super) fn is_public_registry(host: &str) -> bool {
    let is_under = |domain: &&str| {
        host.strip_suffix(domain)
            .is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    };
    PUBLIC_REGISTRIES.iter().any(is_under) || host == "registry.k8s.io"
}

/// `registry.yaml` and `logo.png` have the form of a host's name.
pub(super) fn is_file_name(text: &str) -> bool {
    const ENDINGS: &str = "yaml yml json toml conf ini xml txt db properties png svg jpg jpeg gif ico iso img qcow2 tar gz";
    text.rsplit_once('.')
        .is_some_and(|(_, ending)| is_one_of(ending, ENDINGS))
}

pub(super) fn has_registry(reference: &Reference) -> bool {
    !reference.is_short() && is_host(reference.registry())
}

pub(super) fn has_version(reference: &Reference) -> bool {
    reference.digest().is_some() || reference.tag().is_some_and(is_version)
}

fn is_version(tag: &str) -> bool {
    tag == "latest"
        || tag
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
            && tag.contains('.')
        || tag
            .strip_prefix('v')
            .is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_address(reference: &Reference) -> bool {
    let has_port = reference
        .tag()
        .is_some_and(|tag| tag.parse::<u16>().is_ok());
    has_port && !reference.name().contains('/') && is_host(reference.name())
}

/// A label, taint or resource with its value, such as `node.kubernetes.io/role:NoSchedule`.
fn is_label(reference: &Reference) -> bool {
    let is_kubernetes_key =
        reference.registry().ends_with("kubernetes.io") || reference.name().ends_with(".com/gpu");
    let is_setting = |tag| is_one_of(tag, "NoSchedule NoExecute PreferNoSchedule true false");
    is_kubernetes_key || reference.tag().is_some_and(is_setting)
}

/// `None` for what is plainly something else.
pub(super) fn certainty(reference: &Reference, naming: Naming) -> Option<Certainty> {
    let (name, tag) = (reference.name(), reference.tag().unwrap_or_default());
    let has_path = name.contains('/');
    let has_registry = has_registry(reference);
    if naming == Naming::Declared {
        return Some(Certainty::Image);
    }
    if is_address(reference)
        || is_label(reference)
        || !reference.is_short() && !has_registry
        || !name.bytes().any(|byte| byte.is_ascii_alphabetic())
    {
        return None;
    }
    if reference.suffix().is_empty() {
        return match naming {
            _ if is_file_name(name) => None,
            Naming::Exact if is_one_of(name, "auto true false none null default latest image") => {
                None
            }
            Naming::Exact => Some(Certainty::NamedSuspect),
            Naming::Loose if has_path => Some(Certainty::NamedSuspect),
            _ if has_registry && is_known_registry(reference.registry()) => {
                Some(Certainty::Suspect)
            }
            _ => has_path.then_some(Certainty::SuspectIfInUse),
        };
    }
    let has_version = has_version(reference);
    // `example.com/tier:gold` may as well be a label.
    let may_be_label = name.matches('/').count() == 1
        && !has_version
        && !tag.bytes().any(|byte| byte.is_ascii_digit())
        && !is_known_registry(reference.registry());
    let may_be_port = tag.parse::<u16>().is_ok_and(|number| number >= 80);
    Some(match naming {
        Naming::Exact => Certainty::Image,
        Naming::Loose if has_path || has_version || !may_be_port => Certainty::Image,
        _ if has_registry && !may_be_label => Certainty::Image,
        _ if has_registry || reference.digest().is_some() || has_path && has_version => {
            Certainty::Suspect
        }
        _ => Certainty::SuspectIfInUse,
    })
}
