//! Carrying a move out.

use super::destination::{Move, Rename};
use super::home::namespaces_in_use;
use super::mentions::{MentioningString, find_mentions};
use super::moved::MovedObjects;
use super::references::check_subjects;
use super::rules::{NamespaceRules, PathRule};
use super::warnings::{report_certificates, report_mentions};
use super::words::find_words;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::NamespaceMove;
use crate::object::{FieldPath, Id, Object};
use crate::yaml::Node;

/// Everything that changes in one object.
struct Changes<'a> {
    id: &'a Id,
    strings: Vec<(FieldPath, String)>,
    subjects_without_namespace: Vec<FieldPath>,
}

/// Moves the `selected` objects to their new ids, and the references to them. Objects that are `left_out` count only in that a rule
/// may be meant for them.
pub(crate) fn apply_move(
    plan: &Move<'_>,
    rules: &NamespaceRules<'_>,
    selected: &mut [(&mut Object, &Id)],
    left_out: &[&Object],
    is_plain: bool,
    faults: &mut Vec<Diagnostic>,
) -> Option<NamespaceMove> {
    // Everything is judged as it was written, so that no name is replaced twice.
    let objects: Vec<&Object> = selected.iter().map(|(object, _)| &**object).collect();
    let moved = MovedObjects::new(&objects, plan);
    let mut mentioning = Vec::new();
    let mut changes = Vec::with_capacity(objects.len());
    for (object, &(_, id)) in objects.iter().zip(selected.iter()) {
        check_placement(object, id, plan, faults);
        let subjects_without_namespace = check_subjects(object, &moved, faults);
        let mut found = find_mentions(object, &moved, &rules.paths);
        report_certificates(object, &moved, faults);
        let strings = found
            .iter_mut()
            .filter_map(|string| Some((string.path.clone(), string.replacement.take()?)));
        changes.push(Changes {
            id,
            strings: strings.collect(),
            subjects_without_namespace,
        });
        mentioning.extend(found);
    }
    report_mentions(&mentioning, &moved, is_plain, faults);
    let all = [&objects, left_out].concat();
    check_renames_used(plan, rules, &all, &mentioning, faults);
    for rule in &rules.paths {
        let is_used = mentioning
            .iter()
            .any(|string| string.rules.contains(&rule.written))
            || left_out
                .iter()
                .any(|object| !selected_nodes(rule, object).is_empty())
            || objects
                .iter()
                .any(|object| has_new_namespace(rule, object, plan));
        if !is_used {
            faults.push(unused_path(rule, &all));
        }
    }
    let report = summarize(&moved);
    for ((object, _), changes) in selected.iter_mut().zip(changes) {
        changes.write(object, plan.target);
    }
    report
}

impl NamespaceRules<'_> {
    /// For a run in which nothing moves.
    pub fn report_unused(&self, faults: &mut Vec<Diagnostic>) {
        for rule in &self.paths {
            let message = format!(
                "the namespace path `{}` has no effect, as nothing moves",
                rule.written
            );
            faults.push(
                Diagnostic::warning(Code::NamespaceRuleUnused, message)
                    .flag_help("pass `-n` or `--namespace-map`"),
            );
        }
    }
}

impl Changes<'_> {
    fn write(self, object: &mut Object, target: Option<&str>) {
        for (path, text) in self.strings {
            if let Some(node) = path.get_mut(&mut object.root) {
                node.replace(Node::string(text));
            }
        }
        for path in self.subjects_without_namespace {
            if let Some(target) = target
                && let Some(subject) = path.get_mut(&mut object.root)
            {
                subject.set_after(Some("name"), "namespace", Node::string(target));
            }
        }
        let is_renamed = object.is("", "Namespace")
            && !object.name().is_empty()
            && self.id.name != object.name();
        if self.id.namespace == object.namespace() && !is_renamed {
            return;
        }
        let Some(metadata) = object.root.get_mut("metadata") else {
            return;
        };
        match self.id.namespace.as_str() {
            "" => metadata.remove("namespace"),
            namespace => metadata.set_after(Some("name"), "namespace", Node::string(namespace)),
        }
        if is_renamed {
            metadata.set("name", Node::string(self.id.name.clone()));
        }
    }
}

fn check_placement(object: &Object, after: &Id, plan: &Move<'_>, faults: &mut Vec<Diagnostic>) {
    if plan.target.is_some() && object.namespace().is_empty() && plan.scopes.known(object).is_none()
    {
        let guess = if after.namespace.is_empty() {
            "cluster-scoped"
        } else {
            "namespaced"
        };
        let message = format!(
            "the kind `{}` is not known, and was taken to be {guess}",
            after.kind
        );
        let warning = Diagnostic::warning(Code::ScopeGuessed, message)
            .flag_help("give its CRD with `--with`");
        faults.push(warning.at(&object.located().key("kind")));
    }
    if !after.namespace.is_empty() && !plan.is_destination(&after.namespace) {
        let message = format!("{} is outside the home namespace, and stays", after.label());
        let fix = Fix::MoveNamespace {
            from: after.namespace.to_string(),
            to: plan.target.unwrap_or("NEW").into(),
        };
        let note = Diagnostic::note(Code::NamespaceKept, message).fix(fix);
        faults.push(note.at(&object.located().keys(&["metadata", "namespace"])));
    }
}

/// Warns of a namespace that the user asked to move, and that the manifests neither use nor mention.
fn check_renames_used(
    plan: &Move<'_>,
    rules: &NamespaceRules<'_>,
    objects: &[&Object],
    mentioning: &[MentioningString<'_>],
    faults: &mut Vec<Diagnostic>,
) {
    let used = namespaces_in_use(objects, plan.scopes);
    for Rename { from, to } in plan.leaving() {
        let mut mentions = mentioning.iter().flat_map(|string| &string.mentions);
        // Output that is fed back in has only the new namespace left. Another mapping's does not prove that.
        let is_done =
            used.contains_key(to.as_str()) && plan.leaving().all(|other| other.from != *to);
        if used.contains_key(from.as_str())
            || is_done
            || mentions.any(|mention| mention.rename.from == *from)
        {
            continue;
        }
        let warning = if rules.map.iter().any(|mapping| mapping.from == *from) {
            let message = format!(
                "the mapping `{from}={to}` has no effect, as nothing is in `{from}` or refers to it"
            );
            Diagnostic::warning(Code::NamespaceRuleUnused, message)
        } else {
            Diagnostic::warning(
                Code::NamespaceAmbiguous,
                format!("no object is in `{from}`, the namespace to move from"),
            )
        };
        faults.push(
            warning
                .help("check its spelling, or leave it out")
                .suggest(from, used.keys().copied()),
        );
    }
}

fn selected_nodes<'a>(rule: &PathRule<'_>, object: &'a Object) -> Vec<(FieldPath, &'a Node)> {
    if rule.fields.applies_to(object) {
        rule.fields.path.find_all(&object.root)
    } else {
        Vec::new()
    }
}

/// Whether the rule's work is done already, as in output that is fed back in.
fn has_new_namespace(rule: &PathRule<'_>, object: &Object, plan: &Move<'_>) -> bool {
    let destinations = || {
        plan.target
            .into_iter()
            .chain(plan.leaving().map(|rename| rename.to.as_str()))
    };
    let mut is_found = false;
    for (_, node) in selected_nodes(rule, object) {
        node.visit_strings(&mut |_, _, text| {
            is_found |= destinations().any(|name| !find_words(text, name).is_empty())
        });
    }
    is_found
}

fn unused_path(rule: &PathRule<'_>, objects: &[&Object]) -> Diagnostic {
    let help = if !objects.iter().any(|object| rule.fields.applies_to(object)) {
        "no object has that kind and name"
    } else if objects
        .iter()
        .all(|object| selected_nodes(rule, object).is_empty())
    {
        "no such object has that field"
    } else {
        "nothing there reads as the old namespace; to replace any word that spells it, name one string with no `*`"
    };
    Diagnostic::warning(
        Code::NamespaceRuleUnused,
        format!("the namespace path `{}` matches nothing", rule.written),
    )
    .help(help)
}

/// The move to the target first, and then the others.
fn summarize(moved: &MovedObjects<'_>) -> Option<NamespaceMove> {
    let empty = |to: &str| NamespaceMove {
        from: Vec::new(),
        to: to.into(),
        others: Vec::new(),
    };
    let mut moves = Vec::from_iter(moved.plan.target.map(empty));
    for rename in moved
        .plan
        .searched()
        .filter(|rename| moved.is_vacated(rename))
    {
        match moves.iter_mut().find(|known| known.to == rename.to) {
            Some(known) => known.from.push(rename.from.clone()),
            None => moves.push(NamespaceMove {
                from: vec![rename.from.clone()],
                ..empty(&rename.to)
            }),
        }
    }
    let mut moves = moves.into_iter();
    let first = moves.next()?;
    Some(NamespaceMove {
        others: moves.collect(),
        ..first
    })
}
