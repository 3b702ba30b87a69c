//! A plan that is made for the sake of its images.

use crate::diagnostic::{Code, Diagnostic};
use crate::image::KnownMirrors;
use crate::input::Inputs;
use crate::model::{
    ImageDecision, ImageRule, ImageStep, Options, Outcome, Purpose, Request, Suspect,
};
use crate::plan::{FittedOperand, Run, apply_strictness};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

pub(crate) struct Listing {
    inputs: Inputs,
    run: Run,
    pub options: Options,
}

impl Listing {
    /// `options` stand in for the request's.
    pub fn new(request: &Request, options: Options, purpose: Purpose) -> Self {
        let mut inputs = Inputs::read(request);
        inputs
            .blueprints
            .iter_mut()
            .for_each(|loaded| loaded.blueprint.purpose = purpose);
        let settings = Request {
            options,
            ..Request::default()
        };
        let run = Run::new(&inputs, &settings);
        Self {
            inputs,
            run,
            options: settings.options,
        }
    }

    pub fn is_ok(&self) -> bool {
        self.run.is_ok()
    }

    pub fn is_plain(&self) -> bool {
        self.inputs
            .blueprints
            .iter()
            .any(|loaded| loaded.blueprint.is_implicit)
    }

    /// After an error there are none, as half a list would pass for a whole one.
    pub fn operands(&self) -> &[FittedOperand] {
        if self.is_ok() {
            &self.run.operands
        } else {
            &[]
        }
    }

    pub fn decisions(&self) -> impl Iterator<Item = &ImageDecision> {
        self.operands()
            .iter()
            .flat_map(|fitted| &fitted.plan.images)
    }

    pub fn suspects(&self) -> impl Iterator<Item = &Suspect> {
        self.operands()
            .iter()
            .flat_map(|fitted| &fitted.plan.suspects)
    }

    /// One Operand for each configuration in use.
    pub fn one_per_configuration(&self) -> impl Iterator<Item = &FittedOperand> {
        let mut seen = HashSet::new();
        self.operands()
            .iter()
            .filter(move |fitted| seen.insert(Rc::as_ptr(&fitted.configuration)))
    }

    /// Those of each configuration in use.
    pub fn mirrors(&self) -> Vec<KnownMirrors> {
        let read = |fitted: &FittedOperand| {
            KnownMirrors::read(&fitted.configuration, &self.inputs.context, &self.options)
        };
        self.one_per_configuration().map(read).collect()
    }

    /// A suspect may be an image, and is in no list.
    pub fn warn_of_suspects(&self) -> Option<Diagnostic> {
        let first = self.suspects().next()?;
        let images = listed(self.suspects().map(|suspect| suspect.image.as_str()));
        let message = format!(
            "the list may be incomplete, as it leaves out what only looks like an image: {images}"
        );
        let mut help =
            "declare each image's field with `--image-path KIND:PATH`, and pass the rest to `--ignore-image`"
                .to_owned();
        if !self.is_plain() {
            help += "; a Blueprint finds more with `imageSearch: Everywhere`";
        }
        Some(
            Diagnostic::warning(Code::ImageListIncomplete, message)
                .help(help)
                .at(&first.at),
        )
    }

    /// The plan's diagnostics, and then the command's own under `--strict` and `--allow`.
    pub fn conclude(self, remarks: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut diagnostics = self.run.diagnostics;
        diagnostics.extend(apply_strictness(remarks, &self.options));
        diagnostics
    }
}

pub(super) fn winning_step(decision: &ImageDecision) -> Option<&ImageStep> {
    decision
        .steps
        .iter()
        .find(|step| step.outcome == Outcome::Won)
}

/// The last step before the mirror: the lock, or else the winner.
pub(crate) fn chosen_step(decision: &ImageDecision) -> Option<&ImageStep> {
    decision
        .steps
        .iter()
        .find(|step| step.rule == ImageRule::Lock)
        .or_else(|| winning_step(decision))
}

/// The first few different names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    let names: BTreeSet<&str> = names.into_iter().collect();
    let shown = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}
