//! `--arch`: the platforms of nodes, and those that images are built for.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Those of Go, whose names images use.
const ARCHITECTURES: [&str; 14] = [
    "386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc64",
    "ppc64le", "riscv64", "s390x", "wasm",
];
const SYSTEMS: [&str; 4] = ["linux", "windows", "freebsd", "darwin"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Platform {
    os: String,
    architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
    /// Of Windows.
    #[serde(rename = "os.version", skip_serializing_if = "Option::is_none")]
    os_version: Option<String>,
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let mut parts = text.split('/').peekable();
        let os = parts.next_if(|os| SYSTEMS.contains(os)).unwrap_or("linux");
        let architecture = usual_name(parts.next().unwrap_or_default());
        let platform = Self {
            os: os.into(),
            architecture: architecture.into(),
            variant: parts.next().map(String::from),
            os_version: None,
        };
        let is_valid = ARCHITECTURES.contains(&architecture)
            && platform.variant.is_some() == platform.level().is_some()
            && parts.next().is_none();
        if is_valid {
            Ok(platform)
        } else {
            Err("write a platform such as linux/amd64, linux/arm64 or linux/arm/v7".into())
        }
    }
}

fn usual_name(architecture: &str) -> &str {
    match architecture {
        "x86_64" | "x86-64" => "amd64",
        "aarch64" => "arm64",
        "i386" => "386",
        other => other,
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.os, self.architecture)?;
        self.variant.iter().try_for_each(|it| write!(out, "/{it}"))
    }
}

impl Platform {
    /// Attestations and Wasm modules have a platform too, and no node is of it.
    pub(super) fn is_of_nodes(&self) -> bool {
        SYSTEMS.contains(&self.os.as_str()) && self.architecture != "wasm"
    }

    /// The 7 of `v7`.
    fn level(&self) -> Option<u8> {
        let number = self.variant.as_ref()?.strip_prefix('v')?;
        number.split('.').next()?.parse().ok()
    }

    /// Whether a node of this platform can run `image`. It runs older variants too.
    pub(super) fn runs(&self, image: &Self) -> bool {
        self.os == image.os
            && self.architecture == usual_name(&image.architecture)
            && (self.level().is_none() || image.level() <= self.level())
    }
}

/// The platforms that an image is not built for.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lacking {
    pub wanted: Vec<Platform>,
    pub offered: Vec<Platform>,
}

impl Lacking {
    pub fn find(mut offered: Vec<Platform>, platforms: &[Platform]) -> Option<Self> {
        offered.retain(Platform::is_of_nodes);
        offered.dedup();
        let is_lacking = |platform: &&Platform| !offered.iter().any(|it| platform.runs(it));
        let wanted: Vec<Platform> = platforms.iter().filter(is_lacking).cloned().collect();
        (!wanted.is_empty() && !offered.is_empty()).then_some(Self { wanted, offered })
    }
}

impl fmt::Display for Lacking {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |all: &[Platform]| Vec::from_iter(all.iter().map(Platform::to_string));
        let (wanted, offered) = (names(&self.wanted), names(&self.offered));
        write!(
            out,
            "for {}, and not {}",
            offered.join(", "),
            wanted.join(" or ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Platform;

    #[test]
    fn a_node_runs_its_own_architecture_and_older_variants() {
        for (node, image, want) in [
            ("amd64", "linux/amd64", true),
            ("Linux/x86_64", "linux/amd64", true),
            ("linux/amd64", "windows/amd64", false),
            ("linux/arm64", "linux/arm64/v8", true),
            ("linux/arm64/v8", "linux/arm64", true),
            ("linux/arm64", "linux/arm/v7", false),
            ("arm/v7", "linux/arm/v6", true),
            ("linux/arm/v6", "linux/arm/v7", false),
        ] {
            let [node, image] = [node, image].map(|it| it.parse::<Platform>().unwrap());
            assert_eq!(node.runs(&image), want, "{node} {image}");
        }
        for text in [
            "",
            "linux",
            "linux/amd46",
            "linx/amd64",
            "linux/arm/7",
            "linux/arm/v7/x",
        ] {
            assert!(text.parse::<Platform>().is_err(), "{text}");
        }
    }
}
