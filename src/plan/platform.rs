//! The platform that components are chosen by.

use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::{Blueprint, Operand};
use crate::object::{Context, Id, Lookup};
use std::collections::BTreeSet;

/// The types that OpenShift's Infrastructure object can report.
#[rustfmt::skip]
const PLATFORMS: [&str; 16] = [
    "AWS", "AlibabaCloud", "Azure", "BareMetal", "EquinixMetal", "External", "GCP", "IBMCloud", "KubeVirt", "Libvirt",
    "None", "Nutanix", "OpenStack", "PowerVS", "VSphere", "oVirt",
];

/// Whether OpenShift or the Blueprint has this platform. An Operand may state any text if no component asks.
pub(super) fn is_listed(platform: &str, blueprint: &Blueprint) -> bool {
    PLATFORMS.contains(&platform)
        || blueprint
            .conditions()
            .any(|(condition, _)| condition.platforms.iter().any(|name| name == platform))
}

/// The Operand's, else the Infrastructure object's. Not knowing is a fault only when a component depends on it.
pub(super) fn find_platform(
    blueprint: &Blueprint,
    operand: &Operand,
    context: &Context,
    faults: &mut Vec<Diagnostic>,
) -> Option<String> {
    let named: BTreeSet<&str> = blueprint
        .conditions()
        .flat_map(|(condition, _)| &condition.platforms)
        .map(String::as_str)
        .collect();
    let (platform, located) = match (
        &operand.spec.platform,
        context.get(&Id::new(
            "config.openshift.io",
            "Infrastructure",
            "",
            "cluster",
        )),
    ) {
        (Some(stated), _) => (Some(stated.as_str()), operand.located.key("platform")),
        (None, Lookup::Found(infrastructure)) => {
            let paths: [&[&str]; 3] = [
                &["status", "platformStatus", "type"],
                &["status", "platform"],
                &["spec", "platformSpec", "type"],
            ];
            let found = paths.iter().find_map(|keys| {
                infrastructure
                    .root
                    .str_at(keys)
                    .filter(|name| !name.is_empty())
            });
            (found, infrastructure.located())
        }
        (None, Lookup::Unreadable(fault)) => {
            faults.extend((!named.is_empty()).then_some(*fault));
            return None;
        }
        (None, Lookup::Absent) => (None, operand.located.clone()),
    };
    let listed = || named.iter().copied().collect::<Vec<_>>().join(", ");
    // A platform written as `aws` would leave the component for `AWS` out in silence.
    let is_typo = |platform: &str| {
        named.iter().any(|name| name.eq_ignore_ascii_case(platform))
            || operand.spec.platform.is_some() && !PLATFORMS.contains(&platform)
    };
    match platform {
        _ if named.is_empty() => {}
        None => faults.push(
            Diagnostic::error(
                Code::PlatformUnknown,
                "components depend on the platform, which is not known",
            )
            .fix(Fix::SetPlatform { known: listed() })
            .at(&located),
        ),
        Some(platform) if !named.contains(platform) && is_typo(platform) => faults.push(
            Diagnostic::error(
                Code::PlatformUnknown,
                format!("no component knows the platform `{platform}`"),
            )
            .suggest(platform, named.iter().copied())
            .at(&located),
        ),
        Some(_) => {}
    }
    platform.map(String::from)
}
