//! Which Operands to plan.

use super::accepts::Mapping;
use super::files::LoadedBlueprint;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, GROUP, Operand, Options};
use crate::object::{Context, DEFAULT_NAMESPACE, Id, Lookup, check_name, check_namespace};

/// The Operands in the context, by namespace and name. With none, each Blueprint gets one made of the flags.
pub(super) fn find_operands(
    blueprints: &mut [LoadedBlueprint],
    context: &Context,
    options: &Options,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Operand> {
    let explicit = || blueprints.iter().map(|loaded| &loaded.blueprint).filter(|blueprint| !blueprint.is_implicit);
    let mut found: Vec<(&Id, Operand)> = Vec::new();
    if explicit().next().is_some() {
        let own = context.of_kind(GROUP, "Operand").map(|(id, object)| (id, Operand::read(object, &id.namespace)));
        // A cluster dump holds the Operands of other Blueprints too.
        let is_foreign = |name: &str| {
            explicit().all(|blueprint| blueprint.name != name)
                && matches!(context.get(&Id::new(GROUP, "Blueprint", "", name)), Lookup::Found(_))
        };
        found.extend(own.filter(|(_, operand)| !is_foreign(&operand.spec.blueprint)));
    } else if let Some((id, operand)) = context.of_kind(GROUP, "Operand").next()
        && !blueprints.is_empty()
        && context.of_kind(GROUP, "Blueprint").next().is_none()
    {
        let warning =
            Diagnostic::warning(Code::ContextIgnored, format!("{} has no effect on plain manifests", id.label()));
        faults.push(warning.help("give its Blueprint as a PATH, or use flags such as `-n`").at(&operand.located()));
    }
    for LoadedBlueprint { blueprint, diagnostics, .. } in blueprints.iter_mut() {
        for (index, accepted) in blueprint.spec.accepts.iter().enumerate() {
            // A fault in a mapping is the Blueprint's own, and blocks only its Operands.
            let mapping = Mapping::read(accepted, &blueprint.located.key("accepts").index(index), diagnostics);
            let objects = context.of_kind(&accepted.group, &accepted.kind);
            found.extend(objects.map(|(id, object)| (id, mapping.operand(object, &id.namespace, &blueprint.name))));
        }
    }
    found.sort_by_key(|(id, _)| (&id.namespace, &id.name));
    if let Some(wanted) = options.operand.as_ref().filter(|_| !blueprints.is_empty()) {
        found = only(found, wanted, faults);
    } else if found.is_empty() {
        return blueprints.iter().map(|loaded| with_flags(implicit(&loaded.blueprint), options)).collect();
    }
    let checked = found.into_iter().map(|(id, mut operand)| {
        operand.limit_size();
        context.read(id, &mut operand.diagnostics);
        let invalid = check_name(&id.name).into_iter().chain(check_namespace(&id.namespace));
        operand.diagnostics.extend(invalid.map(|fault| fault.at(&operand.located)));
        with_flags(operand, options)
    });
    checked.collect()
}

/// `wanted` is `NAME`, `NAMESPACE/NAME` or `KIND/NAMESPACE/NAME`, where the kind may be followed by its group.
fn only<'a>(found: Vec<(&'a Id, Operand)>, wanted: &str, faults: &mut Vec<Diagnostic>) -> Vec<(&'a Id, Operand)> {
    let has_group = wanted.split('/').next().is_some_and(|kind| kind.contains('.'));
    let name_of = |id: &Id| match wanted.matches('/').count() {
        0 => id.name.to_string(),
        1 => format!("{}/{}", id.namespace, id.name),
        _ if has_group => format!("{}.{}/{}/{}", id.kind, id.group, id.namespace, id.name),
        _ => format!("{}/{}/{}", id.kind, id.namespace, id.name),
    };
    let (chosen, others): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(id, _)| name_of(id).eq_ignore_ascii_case(wanted));
    match chosen.as_slice() {
        [_] => return chosen,
        [] => {
            let names: Vec<String> = others.iter().map(|(id, _)| name_of(id)).collect();
            let fault = Diagnostic::error(Code::OperandMissing, format!("there is no Operand `{wanted}`"));
            faults.push(fault.help("give its file with `--with`").suggest(wanted, names.iter().map(String::as_str)));
        }
        several @ [(first, _), ..] => {
            let names = several.iter().take(8).map(|(id, _)| id.label()).collect::<Vec<_>>().join(", ");
            let fault =
                Diagnostic::error(Code::OperandMissing, format!("several Operands are named `{wanted}`: {names}"));
            let Id { kind, namespace, name, .. } = first;
            if several.iter().filter(|(id, _)| id.namespace == *namespace).count() > 1 {
                faults.push(fault.help(format!("write `KIND/NAMESPACE/NAME`, such as `{kind}/{namespace}/{name}`")));
            } else {
                faults.push(fault.help("write `NAMESPACE/NAME`"));
            }
        }
    }
    Vec::new()
}

fn implicit(blueprint: &Blueprint) -> Operand {
    let namespace = (!blueprint.is_implicit).then(|| DEFAULT_NAMESPACE.into());
    let mut operand = Operand { name: blueprint.name.clone(), namespace, ..Operand::default() };
    operand.spec.blueprint = blueprint.name.clone();
    operand
}

fn with_flags(mut operand: Operand, options: &Options) -> Operand {
    operand.name = options.name.clone().unwrap_or(operand.name);
    operand.namespace = options.namespace.clone().or(operand.namespace);
    operand.spec.platform = options.platform.clone().or(operand.spec.platform);
    operand
}
