//! One result from the run for PodPolicies and the run for Operands.

use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::diff::{CertificateChange, Diff};
use crate::model::Options;
use crate::plan::{Plan, apply_strictness};
use std::collections::HashSet;

pub(super) fn plans(plans: Vec<Plan>, remarks: Vec<Diagnostic>, options: &Options) -> Plan {
    let (mut diagnostics, mut operands, mut rechecks) =
        (apply_strictness(remarks, options), Vec::new(), Vec::new());
    for plan in plans {
        diagnostics.extend(plan.diagnostics);
        operands.extend(plan.operands);
        rechecks.extend(plan.recheck_at);
    }
    reword(&mut diagnostics);
    Plan {
        ok: !has_errors(&diagnostics),
        diagnostics,
        operands,
        recheck_at: rechecks.into_iter().min(),
    }
}

pub(super) fn diffs(diffs: Vec<Diff>, remarks: Vec<Diagnostic>, options: &Options) -> Diff {
    let mut all = Diff {
        diagnostics: apply_strictness(remarks, options),
        ..Diff::default()
    };
    for diff in diffs {
        // Every field is named, so that a new one cannot be forgotten here.
        let Diff {
            ok: _,
            diagnostics,
            added,
            removed,
            spared,
            changed,
            labels,
            contents,
            restarts,
            pending,
            hooks,
            blocked,
            images,
            overrides,
            capabilities,
            certificates,
        } = diff;
        all.diagnostics.extend(diagnostics);
        all.added.extend(added);
        all.removed.extend(removed);
        all.spared.extend(spared);
        all.changed.extend(changed);
        labels.into_iter().for_each(|it| all.add_label(it));
        all.contents.extend(contents);
        all.restarts.extend(restarts);
        all.pending.extend(pending);
        all.hooks.extend(hooks);
        all.blocked.extend(blocked);
        all.images.extend(images);
        all.overrides.extend(overrides);
        all.capabilities.extend(capabilities);
        add_certificates(&mut all.certificates.gained, certificates.gained);
        add_certificates(&mut all.certificates.lost, certificates.lost);
    }
    all.restarts.sort_by(|a, b| a.id.cmp(&b.id));
    // A policy leaves an Operand's workload to the controller, which may be restarting it.
    let restarted: HashSet<&String> = all.restarts.iter().map(|it| &it.id).collect();
    all.pending.retain(|it| !restarted.contains(&it.id));
    all.pending.sort_by(|a, b| a.id.cmp(&b.id));
    reword(&mut all.diagnostics);
    all.ok = !has_errors(&all.diagnostics);
    all
}

fn add_certificates(all: &mut Vec<CertificateChange>, more: Vec<CertificateChange>) {
    for change in more {
        match all.iter_mut().find(|it| it.sha256 == change.sha256) {
            Some(known) => known.operands.extend(change.operands),
            None => all.push(change),
        }
    }
}

/// Drops repeats, and the advice to make a dump.
pub(super) fn reword(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    diagnostics.retain(|it| seen.insert(it.clone()));
    for fault in diagnostics {
        if fault.code == Code::PolicySelectsNothing {
            fault.message = fault
                .message
                .replace("the dump lacks", "you may not read")
                .replace("of the dump", "that was read");
            *fault = fault
                .clone()
                .help("check its selectors against the labels of the namespaces and pods");
        } else if fault
            .help
            .as_ref()
            .is_some_and(|it| it.starts_with("dump the "))
        {
            (fault.help, fault.fix) = (None, None);
        }
    }
}
