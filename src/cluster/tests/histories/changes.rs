//! Shared changes. Each has a name that says what it does to pods, so it can be recognised wherever it arrives.

use serde_json::Value;
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    #[default]
    Good,
    /// Such an image cannot be pulled, and with such a setting a container exits at once.
    Broken,
    /// A container is ready for a few seconds, and then crashes for good.
    Crashing,
}

/// The default is what the fleet begins with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Change {
    pub quality: Quality,
    pub number: usize,
}

impl Change {
    pub fn is_bad(self) -> bool {
        self.quality != Quality::Good
    }

    fn parse(name: &str) -> Self {
        let (quality, number) = name.split_once('-').unwrap();
        let quality = match quality {
            "good" => Quality::Good,
            "broken" => Quality::Broken,
            "crashing" => Quality::Crashing,
            _ => panic!("no change is named {name}"),
        };
        Self {
            quality,
            number: number.parse().unwrap(),
        }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quality = format!("{:?}", self.quality).to_lowercase();
        write!(out, "{quality}-{}", self.number)
    }
}

/// The shared inputs, or what a pod or a template has of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    pub image: Change,
    /// An argument in the Blueprint, or the host of a policy's proxy.
    pub setting: Change,
}

impl Inputs {
    pub fn of(pod_spec: &Value) -> Self {
        let container = &pod_spec["containers"][0];
        let (_, tag) = container["image"]
            .as_str()
            .unwrap()
            .split_once(':')
            .unwrap();
        let proxy = variable(pod_spec, "HTTPS_PROXY")
            .and_then(|url| url.strip_prefix("http://")?.split('.').next());
        let setting = container["args"][0].as_str().or(proxy);
        Self {
            image: Change::parse(tag),
            setting: setting.map(Change::parse).unwrap_or_default(),
        }
    }

    pub fn is_bad(self) -> bool {
        self.image.is_bad() || self.setting.is_bad()
    }

    /// A setting does no harm to a pod that cannot start.
    pub fn suffers_from(self, change: Change) -> bool {
        self.image == change || self.setting == change && self.image.quality != Quality::Broken
    }
}

pub fn variable<'a>(pod_spec: &'a Value, name: &str) -> Option<&'a str> {
    let variables = pod_spec["containers"][0]["env"].as_array()?;
    variables.iter().find(|it| it["name"] == name)?["value"].as_str()
}
