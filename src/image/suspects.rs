//! Strings that may be images, and that Fitout leaves as they are. No rule passes one by in silence.

use super::Rules;
use super::overrides::Override;
use super::search::{Certainty, Doubt};
use super::versions::Applicability;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::{Blueprint, Suspect};
use crate::object::{Object, Reference};
use std::collections::{HashMap, HashSet};

pub(super) struct Suspects<'a> {
    rules: &'a Rules,
    blueprint: &'a Blueprint,
    /// Normalized images that are in use, and their repositories.
    in_use: HashSet<String>,
    /// Normalized images that were replaced, and by what.
    replaced: HashMap<String, String>,
    /// For the position of each override that names a suspect: where that is, and how to settle it.
    pub named_by_overrides: HashMap<usize, (String, Fix)>,
    pub found: Vec<Suspect>,
}

impl<'a> Suspects<'a> {
    pub fn new(rules: &'a Rules, blueprint: &'a Blueprint) -> Self {
        let (in_use, replaced, named_by_overrides, found) = Default::default();
        let mut suspects = Self {
            rules,
            blueprint,
            in_use,
            replaced,
            named_by_overrides,
            found,
        };
        rules
            .catalogue
            .images()
            .for_each(|image| suspects.learn(image));
        suspects
    }

    fn learn(&mut self, image: &Reference) {
        if !self.in_use.contains(image.normalized()) {
            self.in_use
                .extend([image.normalized().into(), image.repository().into()]);
        }
    }

    pub fn record(&mut self, from: Option<&Reference>, to: &Reference) {
        self.learn(to);
        if let Some(from) =
            from.filter(|from| *from != to && !self.replaced.contains_key(from.normalized()))
        {
            self.learn(from);
            self.replaced
                .insert(from.normalized().into(), to.as_str().into());
        }
    }

    /// `db:5432` parses as an image too, so a short name counts only when it is exactly one in use.
    fn is_in_use(&self, image: &Reference) -> bool {
        self.in_use.contains(if image.is_short() {
            image.normalized()
        } else {
            image.repository()
        })
    }

    /// To be called once every image has been recorded.
    pub fn review(&mut self, doubt: &Doubt, object: &Object, faults: &mut Vec<Diagnostic>) {
        let Ok(image) = doubt.field.text().parse::<Reference>() else {
            return;
        };
        if matches!(
            doubt.certainty,
            Certainty::SuspectIfInUse | Certainty::SwitchedOff
        ) && !self.is_in_use(&image)
        {
            return;
        }
        let holder = format!("{} of {}", doubt.field.label(), object.id().label());
        let fix = self.fix(doubt, object);
        if doubt.certainty == Certainty::Mention {
            if self.replaced.contains_key(image.normalized()) {
                let message = format!(
                    "`{image}` is replaced, but stays in {holder}, which only matches or describes it"
                );
                faults
                    .push(Diagnostic::note(Code::ImageSurvives, message).at(&doubt.field.located));
            }
            return;
        }
        let mut overrides = self.rules.overrides.matching(None, Some(&image));
        overrides.retain(|(_, found)| {
            found.applicability == Applicability::Current && found.covers(&doubt.field.container)
        });
        for (position, _) in &overrides {
            self.named_by_overrides
                .entry(*position)
                .or_insert_with(|| (holder.clone(), fix.clone()));
        }
        let remark = self.remark(&image, &holder, overrides.first().map(|(_, found)| *found));
        faults.push(remark.fix(fix).at(&doubt.field.located));
        self.found.push(Suspect {
            object: object.id().to_string(),
            path: doubt.field.path.to_string(),
            variable: doubt.field.variable.as_ref().map(ToString::to_string),
            image: image.as_str().into(),
            at: doubt.field.located.location(),
        });
    }

    /// A note, or a warning when a rule would have changed or refused the image.
    fn remark(&self, image: &Reference, holder: &str, hot_fix: Option<&Override>) -> Diagnostic {
        let Rules {
            mirrors,
            policy,
            lock,
            ..
        } = self.rules;
        if let Some(new) = self.replaced.get(image.normalized()) {
            let message = format!("`{image}` is replaced by `{new}`, but is still in {holder}");
            return Diagnostic::warning(Code::ImageSurvives, message);
        }
        let message = format!("`{image}` in {holder} may be an image, and is left as it is");
        if let Some(found) = hot_fix.filter(|found| found.result_for(Some(image)) != *image) {
            return Diagnostic::warning(
                Code::ImageSurvives,
                format!("{message}, although {} names it", found.label()),
            );
        }
        let consequence = if mirrors.rewrite(image).is_some() {
            ", unmirrored"
        } else if policy.check(image, mirrors.hold(image)).1.is_some() {
            ", against the policy"
        } else if lock.is_some() && image.digest().is_none() {
            ", unlocked"
        } else {
            return Diagnostic::note(Code::ImageSuspect, message);
        };
        Diagnostic::warning(Code::ImageSuspect, message + consequence)
    }

    fn fix(&self, doubt: &Doubt, object: &Object) -> Fix {
        // In a Blueprint, an object's name may differ from one Operand to the next.
        let has_name = self.blueprint.is_implicit && !object.name().is_empty();
        let name = if has_name {
            format!("/{}", object.name())
        } else {
            String::new()
        };
        let path = format!("{}{name}:{}", object.kind(), doubt.field.path);
        let is_set_elsewhere = doubt.certainty == Certainty::SetElsewhere;
        if self.blueprint.is_implicit {
            return if is_set_elsewhere {
                Fix::SetRegistryByHand { path }
            } else {
                Fix::DeclareImage { path }
            };
        }
        let wider = if doubt.certainty == Certainty::Image {
            ", or say `imageSearch: Everywhere` there"
        } else {
            ""
        };
        Fix::Advice(if is_set_elsewhere {
            format!(
                "set its registry by hand in the variable, the chart's `global.imageRegistry` or the kustomization's \
                 `newName`; then add `{path}` to the Blueprint's `imageIgnore`"
            )
        } else {
            format!(
                "if it is an image, add `{path}` to the Blueprint's `imagePaths`{wider}; if not, to its `imageIgnore`"
            )
        })
    }
}
