//! A plan that is made for the sake of its images.

use super::names::listed;
use super::policies;
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::image::KnownMirrors;
use crate::input::Inputs;
use crate::model::{
    ImageDecision, ImagePrefix, ImageRule, ImageStep, Options, Outcome, Purpose, Request, Suspect,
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
    /// `options` stand in for the request's. With a PodPolicy, the images are those that it would give pods.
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
        // A dump that is searched may hold the cluster's policies, and the question is about all that it runs.
        let mut manifests = inputs
            .blueprints
            .iter()
            .flat_map(|it| it.components.iter().flatten());
        let pod_policies =
            if purpose == Purpose::Search && manifests.any(|it| it.pod_spec().is_some()) {
                Vec::new()
            } else {
                inputs.take_policies(&settings.options)
            };
        let mut run = if pod_policies.is_empty() {
            Run::new(&inputs, &settings)
        } else {
            policies::run(&pod_policies, &inputs, request, &settings.options, purpose)
        };
        // What is never pulled is neither listed, locked nor copied. It does run, so a search finds it.
        if purpose != Purpose::Search {
            for fitted in &mut run.operands {
                fitted.plan.images.retain(|image| !image.local);
            }
        }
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

    pub fn prefixes(&self) -> impl Iterator<Item = &ImagePrefix> {
        self.operands()
            .iter()
            .flat_map(|fitted| &fitted.plan.prefixes)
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

    /// Says what may lead to images that are in no list: suspects, unknown tags, empty prefixes and charts.
    pub fn warn_of_suspects(&self) -> Option<Diagnostic> {
        let gaps = Vec::from_iter(self.operands().iter().flat_map(|fitted| &fitted.image_gaps));
        let suspects = Vec::from_iter(self.suspects());
        let at = gaps
            .first()
            .map(|gap| &gap.at)
            .or(suspects.first().map(|it| &it.at))?;
        let mut lacks = Vec::new();
        for (code, what) in [
            (Code::ImageTagUnknown, "the tag is unknown for"),
            (Code::ImagePrefixEmpty, "no image is known under"),
            (Code::ImageUnnamed, "no image is known for"),
        ] {
            let names = listed(
                gaps.iter()
                    .filter(|gap| gap.code == code)
                    .map(|gap| gap.name.as_str()),
            );
            lacks.extend((!names.is_empty()).then(|| format!("{what} {names}")));
        }
        if !suspects.is_empty() {
            let images = listed(suspects.iter().map(|suspect| suspect.image.as_str()));
            lacks.push(format!(
                "it leaves out what only looks like an image: {images}"
            ));
        }
        let unique =
            |texts: Vec<&String>| Vec::from_iter(BTreeSet::from_iter(texts).into_iter().cloned());
        let selectors = gaps.iter().map(|gap| &gap.selector);
        let declarable = suspects.iter().filter(|it| it.declarable);
        let fix = Fix::CompleteList {
            examples: unique(gaps.iter().map(|gap| &gap.example).collect()),
            declarable: unique(declarable.map(|it| &it.selector).collect()),
            ignorable: unique(
                selectors
                    .chain(suspects.iter().map(|it| &it.selector))
                    .collect(),
            ),
        };
        // A suspect that is out of reach has failed the plan, so those that are left name a mirror.
        let must_be_complete = |fitted: &FittedOperand| {
            !fitted.image_gaps.is_empty()
                && (self.options.disconnected || fitted.configuration.policy.disconnected)
        };
        let severity = if self.operands().iter().any(must_be_complete) {
            Severity::Error
        } else {
            Severity::Warning
        };
        let message = format!("the list may be incomplete, as {}", lacks.join(", and "));
        Some(
            Diagnostic::new(severity, Code::ImageListIncomplete, message)
                .fix(fix)
                .at(at),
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
