//! Fitting both sides, the new one as an update of the old.

use super::DiffRequest;
use crate::diagnostic::{Code, Diagnostic};
use crate::input::Inputs;
use crate::model::{GROUP, InstallationId, Request};
use crate::plan::FittedOperand;
use crate::plan::Run;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

pub(super) struct Sides {
    pub old: Run,
    pub new: Run,
    /// The installations that cannot be compared.
    pub blocked: BTreeSet<InstallationId>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Sides {
    pub fn fit(request: &DiffRequest, mut new_inputs: Inputs) -> Self {
        // Ignore `--strict` on the old side, as it is already installed.
        let mut running = Cow::Borrowed(&request.old);
        if running.options.strict {
            running.to_mut().options.strict = false;
        }
        let old_inputs = Inputs::read(&running);
        let old = Run::new(&old_inputs, &running);
        mark_installed(&mut new_inputs, &old_inputs, &old, &running);
        new_inputs.diagnostics.extend(check_kinds(&old_inputs, &new_inputs, &request.new));
        let new = Run::new(&new_inputs, &request.new);
        let blocked = blocked_by(&old, &new).chain(blocked_by(&new, &old)).collect();
        let known: HashSet<&Diagnostic> = new.diagnostics.iter().collect();
        let old_errors = old.diagnostics.iter().filter(|fault| fault.is_error() && !known.contains(fault));
        let old_errors = old_errors
            .map(|fault| Diagnostic { message: format!("on the old side, {}", fault.message), ..fault.clone() });
        let diagnostics = old_errors.chain(new.diagnostics.iter().cloned()).collect();
        Self { old, new, blocked, diagnostics }
    }

    pub fn comparable<'a>(&self, side: &'a Run) -> Vec<&'a FittedOperand> {
        side.operands.iter().filter(|fitted| !self.blocked.contains(&fitted.id)).collect()
    }
}

fn mark_installed(new: &mut Inputs, old_inputs: &Inputs, old: &Run, old_request: &Request) {
    let running = old.operands.iter().zip(&old_inputs.operands).filter(|(fitted, _)| !fitted.plan.blocked);
    let running: HashMap<_, _> = running.map(|(fitted, operand)| (&fitted.id, (fitted, operand))).collect();
    for operand in &mut new.operands {
        let Some((fitted, before)) = running.get(&operand.id()) else { continue };
        if before.spec.blueprint != operand.spec.blueprint {
            let message = format!("the Blueprint cannot change from `{}` after installation", before.spec.blueprint);
            let warning = Diagnostic::warning(Code::ChangeImmutable, message)
                .help("in a cluster, delete the Operand and create it again")
                .at(&operand.located.key("blueprint"));
            if operand.located.node.is_map() && before.located.node.is_map() {
                operand.diagnostics.push(warning);
            }
            continue;
        }
        let installed = &mut operand.installed;
        installed.capabilities.get_or_insert_default().extend_from_slice(&fitted.plan.capabilities.enabled);
        installed.objects.extend(fitted.plan.objects.iter().map(|object| object.id.clone()));
        installed.choice = Some(before.spec.capabilities.with_options(&old_request.options));
    }
}

/// A configuration given as a side is a plain manifest, and comparing it would say that nothing restarts.
fn check_kinds(old: &Inputs, new: &Inputs, request: &Request) -> Option<Diagnostic> {
    let is_plain = |inputs: &Inputs| inputs.blueprints.iter().any(|loaded| loaded.blueprint.is_implicit);
    let has_unused_blueprint = new.context.of_kind(GROUP, "Blueprint").next().is_some();
    (is_plain(new) && !request.options.plain && (!is_plain(old) || has_unused_blueprint)).then(|| {
        Diagnostic::warning(Code::ContextIgnored, "the new side holds no Blueprint, so it is read as plain manifests")
            .help("to try an edited ConfigMap or Operand, run `fitout diff BLUEPRINT --new-with FILE`")
    })
}

/// Those that `side` blocks, and those of `other` that it may lack only because of a fault.
fn blocked_by<'a>(side: &'a Run, other: &'a Run) -> impl Iterator<Item = InstallationId> + 'a {
    let keys = |run: &Run| run.operands.iter().map(|fitted| fitted.id.clone()).collect::<HashSet<_>>();
    let (own, others) = (keys(side), keys(other));
    let blocked = || side.operands.iter().filter(|fitted| fitted.plan.blocked).map(|fitted| fitted.id.clone());
    let may_lack_operands = side.diagnostics.iter().any(|fault| fault.is_error() && fault.operand.is_none())
        || blocked().any(|key| !others.contains(&key));
    blocked().chain(others.into_iter().filter(move |key| may_lack_operands && !own.contains(key)))
}
