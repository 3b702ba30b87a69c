//! Points a container's variables at the bundle. What the container sets itself is kept.

use super::client::{JAVA, JAVA_STORE_OPTION, JAVA_TYPE_OPTION, is_client_variable, value_of};
use super::names::{FALLBACK_PATH, MOUNT_PATH, TRUSTSTORE_KEY};
use crate::diagnostic::Code;
use crate::object::{OwnVariable, PodEditor, mentions, name_of};
use crate::yaml::Node;

/// Returns whether the variable points at the bundle afterwards.
pub(super) fn point_at_bundle(
    editor: &mut PodEditor<'_>,
    container: &mut Node,
    name: &str,
    directory: &str,
) -> bool {
    let value = value_of(name, directory);
    let own = editor.own_variable(container, name);
    if name == JAVA {
        return add_java_options(editor, container, own, &value, directory);
    }
    match own {
        None => editor.set_variable(container, name, &value).is_some(),
        Some(own) if own.value.as_deref().map(str::trim) == Some(&value) => true,
        Some(own) => {
            let message = format!(
                "{} sets {name} itself, and keeps its own value",
                editor.label(container)
            );
            let help = format!("remove it to use the CA bundle, or give it `{value}`");
            editor.warn(Code::CaVariableConflict, &own.entry, message, &help);
            false
        }
    }
}

fn add_java_options(
    editor: &mut PodEditor<'_>,
    container: &mut Node,
    own: Option<OwnVariable>,
    options: &str,
    directory: &str,
) -> bool {
    let ours = [JAVA_STORE_OPTION, directory, "/", TRUSTSTORE_KEY].concat();
    // The command line outranks our truststore and would still get our type, which Java 8 cannot read a JKS file as.
    let names_another = |text: &str| text.contains(JAVA_STORE_OPTION) && !text.contains(&ours);
    let mut settings = ["command", "args", "env"]
        .iter()
        .flat_map(|key| container.items_at(&[key]));
    if let Some(setting) = settings.find(|setting| mentions(setting, &names_another)) {
        let message = format!(
            "{} names a Java truststore itself, and keeps it",
            editor.label(container)
        );
        let help =
            format!("add your CAs to that truststore, or replace the option with `{options}`");
        editor.warn(Code::CaVariableConflict, setting, message, &help);
        return false;
    }
    let Some(own) = own else {
        return editor.set_variable(container, JAVA, options).is_some();
    };
    let has_another_type = |text: &str| {
        text.contains("-Djavax.net.ssl.trustStoreType=") && !text.contains(JAVA_TYPE_OPTION)
    };
    match own.value.as_deref() {
        Some(text) if text.contains(&ours) => true,
        Some(text) if !names_another(text) && !has_another_type(text) => {
            let before = if own.is_imported {
                "$(JAVA_TOOL_OPTIONS)"
            } else {
                text.trim_end()
            };
            editor
                .set_variable(
                    container,
                    JAVA,
                    [before, " ", options].concat().trim_start(),
                )
                .is_some()
        }
        _ => {
            let message = format!(
                "{} sets {JAVA} itself, and keeps its own value",
                editor.label(container)
            );
            editor.warn(
                Code::CaVariableConflict,
                &own.entry,
                message,
                &format!("add `{options}` to that value"),
            );
            false
        }
    }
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
        let (old, new) = match name {
            JAVA => (
                [JAVA_STORE_OPTION, from, "/"].concat(),
                [JAVA_STORE_OPTION, to, "/"].concat(),
            ),
            _ if is_client_variable(name) && text == value_of(name, from) => {
                (text.to_owned(), value_of(name, to))
            }
            _ => continue,
        };
        if text.contains(&old) {
            variable.set("value", Node::string(text.replace(&old, &new)));
        }
    }
}

/// The variable's value without the bundle's part, if it has one.
pub(super) fn without_bundle(name: &str, value: &str) -> Option<String> {
    let ours = [MOUNT_PATH, FALLBACK_PATH].map(|directory| value_of(name, directory));
    let (before, after) = ours
        .iter()
        .find_map(|ours| value.split_once(ours.as_str()))?;
    is_client_variable(name).then(|| [before.trim_end(), after].concat().trim().to_owned())
}
