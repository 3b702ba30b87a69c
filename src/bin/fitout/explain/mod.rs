//! A Plan, for reading in a terminal.

mod images;
mod logic;
mod pods;

use crate::output::{
    BAD, DOUBTFUL, GOOD, HEADING, counted, escape_controls, label, styled, written,
};
use fitout::{Capabilities, OperandPlan, Plan};

pub fn text(plan: &Plan) -> String {
    plan.operands
        .iter()
        .map(|operand| lines(operand).join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

fn lines(operand: &OperandPlan) -> Vec<String> {
    let (kind, slash) = (
        operand.kind.as_deref().unwrap_or("Operand"),
        if is_policy(operand) { "" } else { "/" },
    );
    let heading = escape_controls(format!(
        "{kind} {}{slash}{}",
        operand.namespace, operand.name
    ));
    let mut lines = vec![styled(HEADING, heading), format!("  {}", summary(operand))];
    let workloads = operand.policy.iter().flat_map(|policy| &policy.workloads);
    let excluded = operand.excluded.iter().map(|left| {
        format!(
            "{}: {}{}",
            escape_controls(label(&left.id)),
            escape_controls(&left.reason),
            written(&left.at)
        )
    });
    let deletions = operand
        .deletions
        .iter()
        .map(|object| escape_controls(label(&object.id)) + &written(&object.at));
    let settings = operand.settings.iter().map(|setting| {
        let source = if setting.source == setting.object {
            "its manifest".into()
        } else {
            label(&setting.source)
        };
        escape_controls(format!(
            "{}, key {}: from {source}",
            label(&setting.object),
            setting.key
        )) + &written(&setting.at)
    });
    let values = operand.values.iter().map(|value| {
        let shown = value
            .value
            .as_deref()
            .unwrap_or("(withheld, as it may be a Secret's)");
        escape_controls(format!("{}: {shown}", value.name)) + &written(&value.at)
    });
    let components = operand.components.iter().map(|component| {
        let state = if component.selected {
            styled(GOOD, "in")
        } else {
            styled(DOUBTFUL, "out")
        };
        format!(
            "{} is {state}: {}{}",
            escape_controls(&component.name),
            escape_controls(&component.reason),
            written(&component.at)
        )
    });
    let sections: Vec<(&str, Vec<String>)> = vec![
        (
            "Workloads",
            workloads
                .map(|it| escape_controls(format!("{}: {}", label(&it.id), it.reason)))
                .collect(),
        ),
        ("The cluster", logic::cluster(operand)),
        ("Values", values.collect()),
        ("Validations", logic::validations(operand)),
        ("Components with a condition", components.collect()),
        ("Order", logic::order(operand)),
        ("Generated values", logic::generated(operand)),
        (
            "Images",
            operand.images.iter().flat_map(images::image).collect(),
        ),
        (
            "Registries and repositories that the software completes",
            operand.prefixes.iter().map(images::prefix).collect(),
        ),
        (
            "Strings that look like images, left as they are",
            operand.suspects.iter().map(images::suspect).collect(),
        ),
        ("Capabilities", capabilities(&operand.capabilities)),
        ("Left out", excluded.collect()),
        ("To be deleted", deletions.collect()),
        ("Settings", settings.collect()),
        ("Certificates", crate::certs::explained(operand)),
        (
            "Pods that get the CA bundle",
            pods::decisions(&operand.trust),
        ),
        (
            "Proxy",
            operand.proxy.iter().flat_map(pods::proxy).collect(),
        ),
        (
            "Pods that get pull secrets",
            pods::decisions(&operand.pull_secrets),
        ),
    ];
    for (heading, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        lines.extend([String::new(), format!("  {}", styled(HEADING, heading))]);
        lines.extend(body.into_iter().map(|line| format!("    {line}")));
    }
    lines
}

fn is_policy(operand: &OperandPlan) -> bool {
    operand.kind.as_deref() == Some("PodPolicy") && operand.blueprint.is_empty()
}

fn summary(operand: &OperandPlan) -> String {
    if let Some(policy) = &operand.policy {
        let mode = if policy.enforced { "Enforce" } else { "Audit" };
        let outdated = policy
            .workloads
            .iter()
            .filter(|workload| !workload.causes.is_empty())
            .count();
        let selected = counted(policy.workloads.len(), "workload");
        return format!(
            "{mode}, revision {}: {selected}, {outdated} out of date",
            policy.revision
        );
    }
    if is_policy(operand) {
        return styled(BAD, "blocked, so pods keep getting its last good revision");
    }
    let version = operand
        .version
        .as_ref()
        .map(|version| format!(" {version}"))
        .unwrap_or_default();
    let platform = operand
        .platform
        .as_ref()
        .map(|platform| format!(" on {platform}"))
        .unwrap_or_default();
    let moved = operand
        .moved
        .as_ref()
        .filter(|moved| !moved.from.is_empty());
    let moved = moved
        .map(|moved| format!(", moved from {} to {}", moved.from.join(", "), moved.to))
        .unwrap_or_default();
    let outcome = match operand.blocked {
        true => styled(BAD, "blocked, so what runs stays as it is"),
        false => escape_controls(counted(operand.objects.len(), "object") + &moved),
    };
    format!(
        "{}: {outcome}",
        escape_controls(format!(
            "Blueprint {}{version}{platform}",
            operand.blueprint
        ))
    )
}

/// One line for each reason, as a preset gives a dozen names the same one.
fn capabilities(capabilities: &Capabilities) -> Vec<String> {
    let mut groups = std::collections::BTreeMap::<_, Vec<&str>>::new();
    // Plain manifests have OpenShift's list whether or not they use it.
    let is_relevant = capabilities
        .known
        .iter()
        .any(|state| !state.enabled || !state.objects.is_empty());
    for state in capabilities.known.iter().filter(|_| is_relevant) {
        groups
            .entry((!state.enabled, &state.reason))
            .or_default()
            .push(&state.name);
    }
    let lines = groups.into_iter().flat_map(|((is_off, reason), names)| {
        let state = if is_off {
            styled(DOUBTFUL, "off")
        } else {
            styled(GOOD, "on")
        };
        let rows = names
            .chunks(5)
            .map(|row| format!("  {}", escape_controls(row.join("  "))))
            .collect::<Vec<_>>();
        std::iter::once(format!("{state}, {}", escape_controls(reason))).chain(rows)
    });
    lines.collect()
}
