//! The whole run: every Operand, and which of them are blocked.

use super::fit::FittedOperand;
use super::prepare::PreparedBlueprint;
use crate::config::{Unread, VersionSource};
use crate::diagnostic::{Code, Diagnostic, Fix, Severity, has_errors};
use crate::input::Inputs;
use crate::model::{Blueprint, GROUP, InstallationId, OWNER, Operand, Options, Request};
use crate::object::{Id, Lookup};
use crate::trust::check_skips;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(crate) struct Run {
    pub diagnostics: Vec<Diagnostic>,
    /// One for each of the inputs' Operands, in their order.
    pub operands: Vec<FittedOperand>,
}

impl Run {
    #[cfg(feature = "wasm")]
    pub fn of(request: &Request) -> Self {
        Self::new(&Inputs::read(request), request)
    }

    pub fn new(inputs: &Inputs, request: &Request) -> Self {
        let options = &request.options;
        let mut diagnostics = apply_strictness(inputs.diagnostics.clone(), options);
        let is_all_blocked = has_errors(&diagnostics);
        // For each Blueprint in use, where its version comes from.
        let mut sources = HashMap::new();
        // For each of its versions: what the Operands share, and whether that is faulty.
        let mut shared = HashMap::new();
        let mut chosen = HashMap::<&str, BTreeSet<_>>::new();
        for operand in &inputs.operands {
            let namespaces = chosen.entry(&operand.spec.blueprint).or_default();
            namespaces.insert(chosen_namespace(operand, options));
        }
        for loaded in &inputs.blueprints {
            let (blueprint, mut faults) = (&loaded.blueprint, loaded.diagnostics.clone());
            let name = blueprint.name.as_str();
            let Some(namespaces) = chosen.get(name) else {
                diagnostics.extend(apply_strictness(faults, options));
                continue;
            };
            let (system, release) = (&inputs.system_namespace, options.release.as_deref());
            let source =
                VersionSource::read(blueprint, &inputs.context, system, release, &mut faults);
            let mut seen = HashSet::new();
            let versions = namespaces.iter().map(|it| source.version_in(*it));
            for version in versions.filter(|it| seen.insert(it.clone())) {
                let mut faults = faults.clone();
                let prepared =
                    PreparedBlueprint::new(loaded, inputs, options, &version, &mut faults);
                let faults = apply_strictness(faults, options);
                shared.insert((name, version), (prepared, has_errors(&faults)));
                diagnostics.extend(faults);
            }
            sources.insert(name, source);
        }
        let fit = |operand: &Operand| {
            let (name, version) = (sources.get_key_value(operand.spec.blueprint.as_str()))
                .map(|(name, source)| {
                    (*name, source.version_in(chosen_namespace(operand, options)))
                })
                .unwrap_or_default();
            let found = shared.get(&(name, version.clone()));
            let mut fitted = found.map_or_else(
                || without_blueprint(operand, inputs),
                |(prepared, _)| prepared.fit(operand),
            );
            version.explain(&mut fitted.diagnostics);
            fitted.diagnostics = apply_strictness(std::mem::take(&mut fitted.diagnostics), options);
            if is_all_blocked
                || found.is_none_or(|(_, is_faulty)| *is_faulty)
                || has_errors(&fitted.diagnostics)
            {
                fitted.block();
            }
            fitted
        };
        let mut operands: Vec<FittedOperand> = inputs.operands.iter().map(fit).collect();
        let blueprints = inputs.blueprints.iter().map(|it| &it.blueprint);
        let in_use = Vec::from_iter(blueprints.filter(|it| sources.contains_key(it.name.as_str())));
        diagnostics.extend(check_configurations(
            &in_use,
            &mut operands,
            inputs,
            options,
        ));
        settle_conflicts(&mut operands, inputs);
        let is_plain = inputs
            .blueprints
            .iter()
            .any(|loaded| loaded.blueprint.is_implicit);
        diagnostics.extend(gather(&operands, is_plain));
        // A blocked Operand has no objects, so it is not known what a skip would have named there.
        if !options.trust_skip.is_empty() && operands.iter().all(|fitted| !fitted.plan.blocked) {
            let objects: Vec<_> = operands.iter().flat_map(|fitted| &fitted.objects).collect();
            diagnostics.extend(apply_strictness(
                check_skips(&options.trust_skip, &objects),
                options,
            ));
        }
        Self {
            diagnostics: unique(diagnostics),
            operands,
        }
    }

    pub fn is_ok(&self) -> bool {
        !has_errors(&self.diagnostics)
    }
}

/// `None` if neither an Operand nor a flag has named one.
fn chosen_namespace<'a>(operand: &'a Operand, options: &Options) -> Option<&'a str> {
    if operand.is_made_up && options.namespace.is_none() {
        return None;
    }
    operand.namespace.as_deref()
}

fn unique(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    let is_first: Vec<bool> = diagnostics
        .iter()
        .map(|diagnostic| seen.insert(diagnostic))
        .collect();
    diagnostics
        .into_iter()
        .zip(is_first)
        .filter_map(|(diagnostic, is_first)| is_first.then_some(diagnostic))
        .collect()
}

/// Applies `--allow` and `--strict`. Only three errors can be allowed, as the output is still usable after them.
pub(crate) fn apply_strictness(diagnostics: Vec<Diagnostic>, options: &Options) -> Vec<Diagnostic> {
    let adjust = |diagnostic: Diagnostic| {
        let is_allowed = options
            .allow
            .iter()
            .any(|code| code == diagnostic.code.as_str());
        let severity = match diagnostic.severity {
            Severity::Error
                if !matches!(
                    diagnostic.code,
                    Code::ImageOverrideUnused | Code::ImageNotLockable | Code::ImagePlatformMissing
                ) =>
            {
                Severity::Error
            }
            _ if is_allowed => Severity::Note,
            Severity::Warning if options.strict => Severity::Error,
            own => own,
        };
        Diagnostic {
            severity,
            ..diagnostic
        }
    };
    unique(diagnostics.into_iter().map(adjust).collect())
}

/// Blocks a Blueprint's Operands if what was meant as their configuration has not been read.
fn check_configurations(
    blueprints: &[&Blueprint],
    operands: &mut [FittedOperand],
    inputs: &Inputs,
    options: &Options,
) -> Vec<Diagnostic> {
    let id_of = |it: &&Blueprint| Id::config_map(&inputs.system_namespace, &it.config_map());
    let wanted = Vec::from_iter(blueprints.iter().map(id_of));
    let unread = Unread::new(&wanted, &inputs.context);
    let (mut all, mut blocked) = (Vec::new(), HashSet::new());
    for (blueprint, id) in blueprints.iter().zip(&wanted) {
        let faults = apply_strictness(unread.misplaced(id), options);
        blocked.extend(has_errors(&faults).then_some(blueprint.name.as_str()));
        all.extend(faults);
    }
    operands
        .iter_mut()
        .filter(|fitted| blocked.contains(fitted.plan.blueprint.as_str()))
        .for_each(FittedOperand::block);
    all
}

fn without_blueprint(operand: &Operand, inputs: &Inputs) -> FittedOperand {
    let mut fitted = FittedOperand::new(operand);
    let name = &operand.spec.blueprint;
    if let Lookup::Unreadable(fault) = inputs.context.get(&Id::new(GROUP, "Blueprint", "", name)) {
        let at = operand.located.key("blueprint");
        fitted.diagnostics.push(fault.at(&at));
    } else if !name.is_empty() {
        let fault = Diagnostic::error(
            Code::BlueprintMissing,
            format!("there is no Blueprint `{name}`"),
        );
        let known = inputs
            .blueprints
            .iter()
            .map(|loaded| loaded.blueprint.name.as_str());
        fitted.diagnostics.push(
            fault
                .suggest(name, known)
                .at(&operand.located.key("blueprint")),
        );
    }
    fitted
}

/// Two Operands that render one id conflict: its present owner keeps it, and with no owner both are blocked.
fn settle_conflicts(operands: &mut [FittedOperand], inputs: &Inputs) {
    if operands.len() < 2 {
        return;
    }
    let mut claims: BTreeMap<Id, Vec<usize>> = BTreeMap::new();
    for (index, fitted) in operands.iter().enumerate() {
        let named = fitted
            .objects
            .iter()
            .chain(&fitted.deletions)
            .filter(|object| !object.name().is_empty());
        named.for_each(|object| claims.entry(object.id()).or_default().push(index));
    }
    let ids: Vec<InstallationId> = operands.iter().map(|fitted| fitted.id.clone()).collect();
    for (id, claimants) in claims.iter().filter(|(_, claimants)| claimants.len() > 1) {
        let owner = owner_of(id, claimants, &ids, inputs);
        for index in claimants.iter().filter(|index| Some(**index) != owner) {
            let other = owner
                .or_else(|| claimants.iter().copied().find(|other| other != index))
                .and_then(|other| ids.get(other));
            let (Some(other), Some(fitted), Some(operand)) =
                (other, operands.get_mut(*index), inputs.operands.get(*index))
            else {
                continue;
            };
            let verb = if owner.is_some() {
                "belongs to"
            } else {
                "is also rendered by"
            };
            let fault = Diagnostic::error(
                Code::OperandConflict,
                format!("{} {verb} the {}", id.label(), other.label()),
            );
            fitted
                .diagnostics
                .push(fault.fix(Fix::RenameObject).at(&operand.located));
            fitted.block();
        }
    }
}

/// The owner that the live object's annotation names. Without one, the only claimant whose status lists the object.
fn owner_of(
    id: &Id,
    claimants: &[usize],
    ids: &[InstallationId],
    inputs: &Inputs,
) -> Option<usize> {
    let in_context = [
        id.clone(),
        id.in_namespace(crate::object::DEFAULT_NAMESPACE),
    ]
    .into_iter()
    .find_map(|id| match inputs.context.get(&id) {
        Lookup::Found(object) => object.annotation(OWNER),
        _ => None,
    });
    let is_owner = |index: &&usize| match in_context {
        Some(marker) => ids
            .get(**index)
            .is_some_and(|id| id.namespaced_name() == marker),
        None => inputs
            .operands
            .get(**index)
            .is_some_and(|operand| operand.installed.objects.contains(&id.to_string())),
    };
    match *claimants.iter().filter(is_owner).collect::<Vec<_>>() {
        [only] => Some(*only),
        _ => None,
    }
}

/// The Operands' diagnostics. One that every Operand of a Blueprint has, such as a lapsed override, is given once.
fn gather(operands: &[FittedOperand], is_plain: bool) -> Vec<Diagnostic> {
    let mut siblings: HashMap<&str, usize> = HashMap::new();
    let mut counts: HashMap<(&str, &Diagnostic), usize> = HashMap::new();
    for fitted in operands.iter() {
        *siblings.entry(&fitted.plan.blueprint).or_default() += 1;
        fitted.diagnostics.iter().for_each(|diagnostic| {
            *counts
                .entry((&fitted.plan.blueprint, diagnostic))
                .or_default() += 1
        });
    }
    let tagged = operands.iter().flat_map(|fitted| {
        fitted
            .diagnostics
            .iter()
            .map(move |diagnostic| (fitted, diagnostic))
    });
    let gathered = tagged.map(|(fitted, diagnostic)| {
        let blueprint = fitted.plan.blueprint.as_str();
        let is_shared = counts
            .get(&(blueprint, diagnostic))
            .is_some_and(|count| *count > 1 && Some(count) == siblings.get(blueprint));
        if is_plain || is_shared {
            return diagnostic.clone();
        }
        let name = fitted.id.namespaced_name();
        let operand = if fitted.id.is_operand() {
            name
        } else {
            format!("{}/{name}", fitted.id.kind)
        };
        Diagnostic {
            operand: Some(operand),
            ..diagnostic.clone()
        }
    });
    gathered.collect()
}
