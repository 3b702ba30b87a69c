//! Giving way to another controller that keeps changing a pod template. Each repair would restart the pods.

use super::fields::Field;
use crate::cluster::clock::{format_time, parse_time};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Repairs;
use crate::object::{Id, digest};
use std::collections::BTreeSet;

/// How often the same change is put back.
const MOST_REPAIRS: i64 = 2;
/// A change that comes later than this after its repair, in milliseconds, is a new one.
const WINDOW: i64 = 30 * 60_000;

/// Counts one more change of these fields. With none, a field was removed, and the server does not say by whom.
pub(super) fn count(earlier: Option<&Repairs>, lost: &[Field], now: i64) -> Repairs {
    let cause = digest(
        &lost
            .iter()
            .map(|field| format!("{} {}\n", field.manager, field.label))
            .collect::<String>(),
    );
    match earlier.filter(|earlier| earlier.cause == cause) {
        Some(earlier) if is_given_up(earlier) => earlier.clone(),
        Some(earlier) if is_recent(earlier, now) => Repairs {
            count: earlier.count + 1,
            last: format_time(now),
            cause,
        },
        _ => Repairs {
            count: 1,
            last: format_time(now),
            cause,
        },
    }
}

pub(super) fn is_given_up(repairs: &Repairs) -> bool {
    repairs.count > MOST_REPAIRS
}

pub(super) fn is_recent(repairs: &Repairs, now: i64) -> bool {
    parse_time(&repairs.last).is_some_and(|last| now - last < WINDOW)
}

/// `gives_way` says that the fields are no longer put back.
pub(super) fn diagnose(id: &Id, lost: &[Field], gives_way: bool) -> Diagnostic {
    let quoted = |names: BTreeSet<&String>| {
        Vec::from_iter(names.iter().take(3).map(|name| format!("`{name}`"))).join(", ")
    };
    let (managers, labels) = (
        lost.iter().map(|it| &it.manager).collect(),
        lost.iter().map(|it| &it.label).collect(),
    );
    let id = id.label();
    let what = match lost {
        [] => format!("something keeps removing a field of {id}"),
        _ => format!(
            "{} keeps changing {} of {id}",
            quoted(managers),
            quoted(labels)
        ),
    };
    if !gives_way {
        let help = "stop it, or take the field out of the manifest";
        return Diagnostic::warning(
            Code::FieldContested,
            format!("{what}, which is put back each time"),
        )
        .help(help);
    }
    let help = "have both agree on the value; or stop the other one, and then make any edit to the Operand's spec";
    Diagnostic::error(
        Code::FieldContested,
        format!("{what}, so Fitout no longer puts it back"),
    )
    .help(help)
}
