//! Which Operands to plan.

use super::accepts::{Mapping, missing_namespace};
use super::files::LoadedBlueprint;
use super::rivals::settle_rivals;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, GROUP, Operand, Options};
use crate::object::{
    Context, DEFAULT_NAMESPACE, Id, Lookup, Object, Scope, Scopes, check_name, check_namespace,
};

/// The Operands in the context, by namespace and name. With none, each Blueprint gets one made of the flags.
pub(super) fn find_operands(
    blueprints: &mut [LoadedBlueprint],
    context: &Context,
    options: &Options,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Operand> {
    let explicit = || {
        blueprints
            .iter()
            .map(|loaded| &loaded.blueprint)
            .filter(|blueprint| !blueprint.is_implicit)
    };
    let mut found: Vec<(&Id, Operand)> = Vec::new();
    if explicit().next().is_some() {
        let own = context
            .of_kind(GROUP, "Operand")
            .map(|(id, object)| (id, Operand::read(object, &id.namespace)));
        // A cluster dump holds the Operands of other Blueprints too.
        let is_foreign = |name: &str| {
            explicit().all(|blueprint| blueprint.name != name)
                && matches!(
                    context.get(&Id::new(GROUP, "Blueprint", "", name)),
                    Lookup::Found(_)
                )
        };
        found.extend(own.filter(|(_, operand)| !is_foreign(&operand.spec.blueprint)));
    } else if let Some((id, operand)) = context.of_kind(GROUP, "Operand").next()
        && !blueprints.is_empty()
        && context.of_kind(GROUP, "Blueprint").next().is_none()
    {
        let warning = Diagnostic::warning(
            Code::ContextIgnored,
            format!("{} has no effect on plain manifests", id.label()),
        );
        faults.push(
            warning
                .flag_help("give its Blueprint as a PATH, or use flags such as `-n`")
                .at(&operand.located()),
        );
    }
    add_accepted(blueprints, context, options, &mut found);
    found.sort_by_key(|(id, _)| (&id.namespace, &id.name));
    if let Some(wanted) = &options.operand
        && !blueprints.is_empty()
    {
        found = only(found, wanted, faults);
    } else if found.is_empty() {
        return blueprints
            .iter()
            .map(|loaded| with_flags(implicit(&loaded.blueprint), options))
            .collect();
    }
    checked(found, context, options)
}

/// Adds the resources of the kinds that the Blueprints accept.
pub(super) fn add_accepted<'a>(
    blueprints: &mut [LoadedBlueprint],
    context: &'a Context,
    options: &Options,
    found: &mut Vec<(&'a Id, Operand)>,
) {
    let refused = settle_rivals(blueprints);
    for (position, loaded) in blueprints.iter_mut().enumerate() {
        let (blueprint, diagnostics) = (&loaded.blueprint, &mut loaded.diagnostics);
        let accepts = blueprint.spec.accepts.iter().enumerate();
        for (index, accepted) in accepts.filter(|(index, _)| !refused.contains(&(position, *index)))
        {
            // A fault in a mapping is the Blueprint's own, and blocks only its Operands.
            let mapping = Mapping::read(
                accepted,
                &blueprint.located.key("accepts").index(index),
                diagnostics,
            );
            for (id, object) in context.of_kind(&accepted.group, &accepted.kind) {
                let given = if object.namespace().is_empty() {
                    accepted.namespace.as_deref()
                } else {
                    None
                };
                let mut operand =
                    mapping.operand(object, given.unwrap_or(&id.namespace), &blueprint.name);
                let has_no_home =
                    given.is_none() && object.namespace().is_empty() && options.namespace.is_none();
                if has_no_home
                    && (accepted.reconcile || !blueprint.allows(&id.namespace))
                    && is_cluster_scoped(object, context)
                {
                    operand.diagnostics.push(
                        missing_namespace(&accepted.kind)
                            .at(&blueprint.located.key("accepts").index(index)),
                    );
                    operand.namespace = blueprint
                        .spec
                        .allowed_namespaces
                        .first()
                        .map(|it| it.replace(['*', '?'], "x"));
                }
                // A cluster dump also holds the Operand that the controller keeps for the resource.
                if let Some(position) = found
                    .iter()
                    .position(|(other, _)| is_kept_for(other, &operand, context))
                {
                    operand.installed = found.swap_remove(position).1.installed;
                }
                found.push((id, operand));
            }
        }
    }
}

pub(super) fn checked(
    found: Vec<(&Id, Operand)>,
    context: &Context,
    options: &Options,
) -> Vec<Operand> {
    let checked = found.into_iter().map(|(id, mut operand)| {
        operand.limit_size();
        context.read(id, &mut operand.diagnostics);
        let invalid = check_name(&id.name)
            .into_iter()
            .chain(check_namespace(&id.namespace));
        operand
            .diagnostics
            .extend(invalid.map(|fault| fault.at(&operand.located)));
        with_flags(operand, options)
    });
    checked.collect()
}

fn is_cluster_scoped(object: &Object, context: &Context) -> bool {
    let mut scopes = Scopes::default();
    scopes.learn(
        context
            .of_kind("apiextensions.k8s.io", "CustomResourceDefinition")
            .map(|(_, crd)| crd),
    );
    scopes.of(object) == Scope::Cluster
}

fn is_kept_for(id: &Id, resource: &Operand, context: &Context) -> bool {
    let is_namesake = id.name == resource.name
        && id.group == GROUP
        && resource.namespace.as_deref() == Some(&id.namespace);
    let Some(Lookup::Found(operand)) = is_namesake.then(|| context.get(id)) else {
        return false;
    };
    let kind = resource
        .accepted_kind
        .as_ref()
        .map(|(_, kind)| kind.as_str());
    operand
        .root
        .items_at(&["metadata", "ownerReferences"])
        .iter()
        .any(|owner| owner.str_at(&["kind"]) == kind)
}

/// `wanted` is `NAME`, `NAMESPACE/NAME` or `KIND/NAMESPACE/NAME`, where the kind may be followed by its group.
pub(super) fn only<'a>(
    found: Vec<(&'a Id, Operand)>,
    wanted: &str,
    faults: &mut Vec<Diagnostic>,
) -> Vec<(&'a Id, Operand)> {
    let has_group = wanted
        .split('/')
        .next()
        .is_some_and(|kind| kind.contains('.'));
    let name_of = |id: &Id| match wanted.matches('/').count() {
        0 => id.name.to_string(),
        1 => format!("{}/{}", id.namespace, id.name),
        _ if has_group => format!("{}.{}/{}/{}", id.kind, id.group, id.namespace, id.name),
        _ => format!("{}/{}/{}", id.kind, id.namespace, id.name),
    };
    let (chosen, others): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|(id, _)| name_of(id).eq_ignore_ascii_case(wanted));
    match chosen.as_slice() {
        [_] => return chosen,
        [] => {
            let names: Vec<String> = others.iter().map(|(id, _)| name_of(id)).collect();
            let fault = Diagnostic::error(
                Code::OperandMissing,
                format!("there is no Operand `{wanted}`"),
            );
            faults.push(
                fault
                    .flag_help("give its file with `--with`")
                    .suggest(wanted, names.iter().map(String::as_str)),
            );
        }
        several @ [(first, _), ..] => {
            let names = several
                .iter()
                .take(8)
                .map(|(id, _)| id.label())
                .collect::<Vec<_>>()
                .join(", ");
            let fault = Diagnostic::error(
                Code::OperandMissing,
                format!("several Operands are named `{wanted}`: {names}"),
            );
            let Id {
                kind,
                namespace,
                name,
                ..
            } = first;
            if several
                .iter()
                .filter(|(id, _)| id.namespace == *namespace)
                .count()
                > 1
            {
                faults.push(fault.help(format!(
                    "write `KIND/NAMESPACE/NAME`, such as `{kind}/{namespace}/{name}`"
                )));
            } else {
                faults.push(fault.help("write `NAMESPACE/NAME`"));
            }
        }
    }
    Vec::new()
}

pub(super) fn implicit(blueprint: &Blueprint) -> Operand {
    let namespace = (!blueprint.is_implicit).then(|| DEFAULT_NAMESPACE.into());
    let mut operand = Operand {
        name: blueprint.name.clone(),
        namespace,
        is_made_up: true,
        ..Operand::default()
    };
    operand.spec.blueprint = blueprint.name.clone();
    operand
}

pub(super) fn with_flags(mut operand: Operand, options: &Options) -> Operand {
    operand.name = options.name.clone().unwrap_or(operand.name);
    operand.namespace = options.namespace.clone().or(operand.namespace);
    operand.spec.platform = options.platform.clone().or(operand.spec.platform);
    operand
}
