//! Fitting both sides, the new one as an update of the old.

use crate::diagnostic::{Code, Diagnostic};
use crate::input::Inputs;
use crate::model::{GROUP, InstallationId, Request};
use crate::plan::FittedOperand;
use crate::plan::Run;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The old side. A page keeps it, so that each key plans only the new one.
pub(crate) struct Baseline {
    pub(super) request: Request,
    fitted: OnceCell<(Inputs, Run)>,
}

impl Baseline {
    pub fn new(request: &Request) -> Self {
        let mut request = request.clone();
        // It is installed already.
        request.options.strict = false;
        Self {
            request,
            fitted: OnceCell::new(),
        }
    }

    fn fitted(&self) -> &(Inputs, Run) {
        self.fitted.get_or_init(|| {
            let inputs = Inputs::read(&self.request);
            let run = Run::new(&inputs, &self.request);
            (inputs, run)
        })
    }

    pub(super) fn mark_installed(&self, new: &mut Inputs) {
        let (old_inputs, old) = self.fitted();
        let running = old
            .operands
            .iter()
            .zip(&old_inputs.operands)
            .filter(|(fitted, _)| !fitted.plan.blocked);
        let running: HashMap<_, _> = running
            .map(|(fitted, operand)| (&fitted.id, (fitted, operand)))
            .collect();
        for operand in &mut new.operands {
            let Some((fitted, before)) = running.get(&operand.id()) else {
                continue;
            };
            if before.spec.blueprint != operand.spec.blueprint {
                let message = format!(
                    "the Blueprint cannot change from `{}` after installation",
                    before.spec.blueprint
                );
                let warning = Diagnostic::warning(Code::ChangeImmutable, message)
                    .help("in a cluster, delete the Operand and create it again")
                    .at(&operand.located.key("blueprint"));
                if operand.located.node.is_map() && before.located.node.is_map() {
                    operand.diagnostics.push(warning);
                }
                continue;
            }
            let installed = &mut operand.installed;
            installed
                .capabilities
                .get_or_insert_default()
                .extend_from_slice(&fitted.plan.capabilities.enabled);
            installed
                .objects
                .extend(fitted.plan.objects.iter().map(|object| object.id.clone()));
            installed.choice = Some(before.spec.capabilities.with_options(&self.request.options));
        }
    }
}

pub(super) struct Sides<'a> {
    pub old: &'a Run,
    pub new: Run,
    pub old_inputs: &'a Inputs,
    pub new_inputs: Inputs,
    /// The installations that cannot be compared.
    pub blocked: BTreeSet<InstallationId>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Sides<'a> {
    pub fn fit(baseline: &'a Baseline, mut new_inputs: Inputs, request: &Request) -> Self {
        let (old_inputs, old) = baseline.fitted();
        new_inputs
            .diagnostics
            .extend(check_kinds(old_inputs, &new_inputs, request));
        let new = Run::new(&new_inputs, request);
        let blocked = blocked_by(old, &new).chain(blocked_by(&new, old)).collect();
        let known: HashSet<&Diagnostic> = new.diagnostics.iter().collect();
        let old_errors = old
            .diagnostics
            .iter()
            .filter(|fault| fault.is_error() && !known.contains(fault));
        let old_errors = old_errors.map(|fault| Diagnostic {
            message: format!("on the old side, {}", fault.message),
            ..fault.clone()
        });
        let diagnostics = old_errors.chain(new.diagnostics.iter().cloned()).collect();
        Self {
            old,
            new,
            old_inputs,
            new_inputs,
            blocked,
            diagnostics,
        }
    }

    pub fn comparable<'b>(&self, side: &'b Run) -> Vec<&'b FittedOperand> {
        side.operands
            .iter()
            .filter(|fitted| !self.blocked.contains(&fitted.id))
            .collect()
    }
}

/// A configuration given as a side is a plain manifest, and comparing it would say that nothing restarts.
fn check_kinds(old: &Inputs, new: &Inputs, request: &Request) -> Option<Diagnostic> {
    let is_plain = |inputs: &Inputs| {
        inputs
            .blueprints
            .iter()
            .any(|loaded| loaded.blueprint.is_implicit)
    };
    let has_unused_blueprint = new.context.of_kind(GROUP, "Blueprint").next().is_some();
    (is_plain(new) && !request.options.plain && (!is_plain(old) || has_unused_blueprint)).then(|| {
        Diagnostic::warning(Code::ContextIgnored, "the new side holds no Blueprint, so it is read as plain manifests")
            .help("to try an edited ConfigMap or Operand, run `fitout diff BLUEPRINT --new-with FILE`")
    })
}

/// Those that `side` blocks, and those of `other` that it may lack only because of a fault.
fn blocked_by<'a>(side: &'a Run, other: &'a Run) -> impl Iterator<Item = InstallationId> + 'a {
    let keys = |run: &Run| {
        run.operands
            .iter()
            .map(|fitted| fitted.id.clone())
            .collect::<HashSet<_>>()
    };
    let (own, others) = (keys(side), keys(other));
    let blocked = || {
        side.operands
            .iter()
            .filter(|fitted| fitted.plan.blocked)
            .map(|fitted| fitted.id.clone())
    };
    let may_lack_operands = side
        .diagnostics
        .iter()
        .any(|fault| fault.is_error() && fault.operand.is_none())
        || blocked().any(|key| !others.contains(&key));
    blocked().chain(
        others
            .into_iter()
            .filter(move |key| may_lack_operands && !own.contains(key)),
    )
}
