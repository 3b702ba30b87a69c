//! Points a container's variables at the bundle. What the container sets itself is kept.

use super::client::{JAVA_STORE_OPTION, value_of};
use super::names::{FALLBACK_PATH, MOUNT_PATH};
use crate::diagnostic::Code;
use crate::model::clients::{JAVA, is_trust_variable, outranked_by};
use crate::model::migrate::JAVA_TYPE_OPTION;
use crate::object::{Companion, PodEditor, is_own_reference, mentions, name_of};
use crate::yaml::Node;
use std::rc::Rc;

pub(super) const SOURCE_PURPOSE: &str = "ca-env";

/// The variables that hold a path, for a container with an `envFrom` source that may set them too.
pub(super) fn source(variables: &[&'static str], directory: &str) -> Rc<Companion> {
    let paths = variables.iter().filter(|name| **name != JAVA);
    let values: Vec<_> = paths
        .map(|name| (*name, value_of(name, directory)))
        .collect();
    Companion::of_variables(SOURCE_PURPOSE, directory, &values)
}

/// Returns those of the `variables` that point at the bundle afterwards.
pub(super) fn point_at_bundle(
    editor: &mut PodEditor<'_>,
    container: &mut Node,
    variables: &[&'static str],
    directory: &str,
) -> Vec<&'static str> {
    let mut wanted = variables.to_vec();
    wanted.retain(|name| *name != JAVA && !would_outrank(editor, container, name, directory));
    let is_unseen = editor.has_unseen_source(container, &wanted);
    let has_source = is_unseen
        && editor
            .add_source(container, &source(&wanted, directory))
            .is_some();
    if is_unseen && !has_source {
        let message = format!(
            "the CA variables of {} outrank any that its `envFrom` sets",
            editor.label(container)
        );
        let help = "set those in `env`; a PodPolicy can stand behind `envFrom` only with its own clients and the usual path";
        editor.warn(Code::CaVariableConflict, container, message, help);
    }
    wanted.retain(|name| {
        let value = value_of(name, directory);
        match editor.variable(container, name) {
            None if has_source => true,
            Some(own) if own.value.as_deref().map(str::trim) == Some(&value) => true,
            Some(own) if !own.is_empty() => {
                let label = editor.label(container);
                let message = format!("{label} sets {name} itself, and keeps its own value");
                let help = format!("remove it to use the CA bundle, or give it `{value}`");
                editor.warn(Code::CaVariableConflict, &own.entry, message, &help);
                false
            }
            _ => editor.set_variable(container, name, &value).is_some(),
        }
    });
    if variables.contains(&JAVA) && add_java_options(editor, container, directory) {
        wanted.push(JAVA);
    }
    wanted
}

/// Whether a client would stop reading a variable that the container sets itself.
fn would_outrank(editor: &PodEditor<'_>, container: &Node, name: &str, directory: &str) -> bool {
    let is_own = |other: &&str| {
        let own = editor.own_variable(container, other);
        own.is_some_and(|own| !own.value.is_some_and(|it| it.contains(directory)))
    };
    editor.own_variable(container, name).is_none() && outranked_by(name).iter().any(is_own)
}

fn add_java_options(editor: &mut PodEditor<'_>, container: &mut Node, directory: &str) -> bool {
    let ours = value_of(JAVA, directory);
    let names_another = |text: &str| text.contains(JAVA_STORE_OPTION) && !text.contains(&ours);
    let own = editor.own_variable(container, JAVA);
    let text = own
        .as_ref()
        .and_then(|own| own.value.clone())
        .unwrap_or_default();
    let mut settings = ["command", "args", "env"]
        .iter()
        .flat_map(|key| container.items_at(&[key]));
    let setting = settings.find(|setting| mentions(setting, &names_another));
    let label = editor.label(container);
    if let Some(setting) = setting.or(own
        .as_ref()
        .map(|it| &it.entry)
        .filter(|_| names_another(&text)))
    {
        let message = format!("{label} names a Java truststore itself, and keeps it");
        let help = format!("add your CAs to that truststore, or replace the option with `{ours}`");
        editor.warn(Code::CaVariableConflict, setting, message, &help);
        return false;
    }
    // Java reads PKCS#12 under either of these types.
    let mut types = text
        .split("-Djavax.net.ssl.trustStoreType=")
        .skip(1)
        .map(str::to_uppercase);
    let can_read = types.all(|it| it.starts_with("PKCS12") || it.starts_with("JKS"));
    if text.contains(&ours) || can_read && editor.add_options(container, JAVA, &ours).is_some() {
        return true;
    }
    if let Some(own) = own {
        let message = format!("{label} sets {JAVA} itself, and keeps its own value");
        let help = format!("add `{ours}` to that value");
        editor.warn(Code::CaVariableConflict, &own.entry, message, &help);
    }
    false
}

/// Makes the variables that an earlier render pointed at the directory `from` point at `to`.
pub(super) fn follow_mount(container: &mut Node, from: &str, to: &str) {
    for variable in container
        .get_mut("env")
        .map(Node::items_mut)
        .unwrap_or_default()
    {
        let (name, text) = (
            name_of(variable),
            variable.str_at(&["value"]).unwrap_or_default(),
        );
        if !is_trust_variable(name) {
            continue;
        }
        let old = value_of(name, from);
        if text == old || name == JAVA && text.contains(&old) {
            variable.set(
                "value",
                Node::string(text.replace(&old, &value_of(name, to))),
            );
        }
    }
}

/// The variable's value without the bundle's part, if it has one.
pub(super) fn without_bundle(name: &str, value: &str) -> Option<String> {
    let ours = [MOUNT_PATH, FALLBACK_PATH].map(|directory| value_of(name, directory));
    let (before, after) = (ours.iter().find_map(|ours| value.split_once(ours.as_str())))
        .filter(|_| is_trust_variable(name))?;
    let after = after.strip_prefix(JAVA_TYPE_OPTION).unwrap_or(after);
    let rest = [before.trim_end(), after].concat().trim().to_owned();
    Some(if is_own_reference(name, &rest) {
        String::new()
    } else {
        rest
    })
}
