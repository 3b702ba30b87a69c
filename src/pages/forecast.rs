//! What an edit in the console would do. It is `fitout diff --cluster`, with the faults sorted for an editor.

use super::edited::{Edit, EditedFile, Texts};
use super::known::Known;
use super::relay::{Reading, Relayed};
use crate::commands::live::{Cluster, ReadError};
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::diff::{Diff, DiffRequest};
use crate::model::{POD_POLICY, Request};
use crate::object::Id;
use serde::Serialize;
use std::collections::HashSet;
use tsify::Tsify;

#[derive(Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// Those in the edited object. Each has a key as its `file`, and counts lines within that key's text.
    pub faults: Vec<Diagnostic>,
    /// It has an error or a typo, and must not be saved.
    pub is_refused: bool,
    /// The errors that it brings about elsewhere, such as an image of a Blueprint that a new policy refuses.
    pub blocks: Vec<Diagnostic>,
    /// The warnings that it brings about.
    pub warnings: Vec<Diagnostic>,
    /// One for each image that a pin keeps from a hot-fix.
    pub missed: Vec<Diagnostic>,
    /// They say what the user may not read.
    pub gaps: Vec<Diagnostic>,
    /// Its diagnostics are only the reasons for `blocked` that are in no other list.
    pub diff: Diff,
    /// What to store as the object's `data`, or as its `spec`, in JSON.
    pub value: String,
}

/// The diff, and each of its faults with whether it is in the edited object.
fn compare(
    cluster: &mut Cluster,
    relayed: &Relayed,
    edited: &EditedFile,
) -> Result<(Diff, Vec<(Diagnostic, bool)>), ReadError> {
    let mut old = Request::default();
    old.options.system_namespace = Some(relayed.system_namespace.clone());
    old.now = Some(relayed.now.clone());
    let new = Request {
        context: vec![edited.file.clone()],
        ..old.clone()
    };
    let mut diff = cluster.diff(&DiffRequest { old, new })?;
    super::reword_for_cluster(&mut diff.diagnostics);
    diff.overrides
        .iter_mut()
        .for_each(|it| edited.place(&mut it.at));
    let (mut faults, mut seen) = (Vec::new(), HashSet::new());
    for mut fault in std::mem::take(&mut diff.diagnostics) {
        let is_own = edited.holds(&fault.at);
        edited.place_fault(&mut fault);
        // Each Operand repeats a fault in what they share.
        fault.operand.take_if(|_| is_own);
        // These are about a file that kubectl is to apply.
        let is_moot = is_own && matches!(fault.code, Code::ChangeIgnored | Code::ContextIgnored);
        if !is_moot && seen.insert(fault.clone()) {
            faults.push((fault, is_own));
        }
    }
    Ok((diff, faults))
}

pub fn forecast(
    reading: &mut Reading,
    relayed: &Relayed,
    edit: &Edit,
) -> Result<Forecast, ReadError> {
    let Reading { cluster, known, .. } = reading;
    let (diff, faults) = compare(cluster, relayed, &edit.file(&edit.texts))?;
    let known = match known.take().filter(|it| it.source == edit.source.id) {
        Some(kept) => known.insert(kept),
        None => {
            let stored = match edit.texts.is_empty() {
                true => faults.clone(),
                false => compare(cluster, relayed, &edit.file(&Texts::new()))?.1,
            };
            known.insert(Known::new(
                &edit.source.id,
                stored.iter().map(|(fault, _)| fault),
            ))
        }
    };
    let name = Id::parse(&edit.source.id)
        .map(|it| it.name)
        .unwrap_or_default();
    let [blueprints, policies] =
        ["Blueprint", POD_POLICY].map(|it| cluster.count_configured_by(it, &name));
    let mut forecast = Forecast {
        value: edit.value().to_string(),
        diff,
        ..Forecast::default()
    };
    for (mut fault, is_own) in faults {
        let (is_new, is_override) = (!known.has(&fault), fault.code == Code::ImageOverrideUnused);
        // A Blueprint refuses an override that it cannot use, so one that only a policy cannot use is the Blueprint's.
        if blueprints > 0 && matches!(fault.fix, Some(Fix::MatchPodImage { .. })) {
            continue;
        }
        // What looks like a typo to one reader may be meant for another. An override is checked against all.
        let is_certain = is_override || blueprints + policies < 2;
        // A controller only warns, as it must go on with the rest. Someone who is typing can correct it.
        if is_own && is_new && is_certain && fault.is_about_typo() {
            fault.severity = Severity::Error;
        }
        forecast.add(is_new, is_own, fault);
    }
    Ok(forecast)
}

impl Forecast {
    fn add(&mut self, is_new: bool, is_own: bool, fault: Diagnostic) {
        if is_own {
            self.is_refused |= fault.is_error();
            self.faults.push(fault.clone());
        }
        let list = match (fault.code, fault.severity) {
            (Code::ClusterPartlyRead | Code::ObjectUnreadable, _) => &mut self.gaps,
            (Code::ImageOverrideHidden, _) => &mut self.missed,
            (_, Severity::Error) if is_own => return,
            (_, Severity::Error) if is_new => &mut self.blocks,
            (_, Severity::Warning) if is_new => &mut self.warnings,
            (Code::ChangeIgnored, _) | (_, Severity::Error) => &mut self.diff.diagnostics,
            _ => return,
        };
        list.push(fault);
    }
}
