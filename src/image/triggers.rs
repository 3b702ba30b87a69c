//! Containers whose image one of OpenShift's triggers writes.

use super::search::ImageField;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{ImageTrigger, Reference};

pub(super) fn trigger_of<'a>(
    field: &ImageField,
    triggers: &'a [ImageTrigger],
) -> Option<&'a ImageTrigger> {
    triggers
        .iter()
        .find(|trigger| field.is_container() && trigger.container == field.container)
}

/// A warning when a rule changes an image that the trigger will change back.
pub(super) fn check_not_undone(
    field: &ImageField,
    image: &Reference,
    trigger: &ImageTrigger,
) -> Option<Diagnostic> {
    if !trigger.is_active || field.text() == image.as_str() {
        return None;
    }
    let ImageTrigger {
        stream,
        how_to_pause,
        ..
    } = trigger;
    let message = format!(
        "{} gets `{image}`, but its image trigger will put the image of `{stream}` back",
        field.label()
    );
    let help = format!(
        "tag the image into that stream with `oc tag`, or pause the trigger: {how_to_pause}"
    );
    Some(
        Diagnostic::warning(Code::ImageTriggered, message)
            .help(help)
            .at(&field.located),
    )
}
