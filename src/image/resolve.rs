//! Choosing the image for each field, and writing it.

use super::binding::Bindings;
use super::candidates::Candidates;
use super::gaps::{Gap, KnownImages, Partial, joined_prefix};
use super::local::ImageStreams;
use super::search::{Certainty, Found, ImageField, Storage, add_released_charts, write};
use super::suspects::{Suspects, holder_of, selector_of};
use super::triggers::{check_not_undone, trigger_of};
use super::usage::RuleUsage;
use super::{ComponentObject, Rules, invalid_reference};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::model::{Blueprint, ImageDecision, ImagePlace, ImagePrefix, Operand, Purpose, Suspect};
use crate::object::{Object, Reference};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Resolution {
    pub images: Vec<ImageDecision>,
    pub prefixes: Vec<ImagePrefix>,
    pub suspects: Vec<Suspect>,
    pub gaps: Vec<Gap>,
    /// When locking: the images that could come into use.
    pub choices: Vec<Reference>,
}

/// What is gathered while the objects of one Operand get their images.
struct Resolver<'a> {
    rules: &'a Rules,
    blueprint: &'a Blueprint,
    bindings: Bindings<'a>,
    streams: ImageStreams,
    usage: RuleUsage<'a>,
    suspects: Suspects<'a>,
    /// Those that the mirrors' rules were tried on.
    repositories: BTreeSet<String>,
    /// One for each of the result's prefixes.
    partials: Vec<Partial<'a>>,
    /// With the id of the object that leads to each.
    unwritten: Vec<(&'a ImageField, String)>,
    result: Resolution,
}

impl Rules {
    pub fn resolve(
        &self,
        members: &mut [ComponentObject<'_>],
        blueprint: &Blueprint,
        operand: &Operand,
        faults: &mut Vec<Diagnostic>,
    ) -> Resolution {
        let found = self.find_all(members);
        let mut resolver = Resolver {
            rules: self,
            blueprint,
            bindings: Bindings::new(self, blueprint, operand, faults),
            streams: ImageStreams::of(kept_objects(members).into_iter()),
            usage: RuleUsage::new(self, blueprint),
            suspects: Suspects::new(self, blueprint),
            repositories: BTreeSet::new(),
            partials: Vec::new(),
            unwritten: Vec::new(),
            result: Resolution::default(),
        };
        for (member, found) in members.iter_mut().zip(&found) {
            if !found.images.is_empty() {
                resolver.resolve_object(member, &found.images, faults);
            }
        }
        resolver.add_unwritten(members, &found, faults);
        resolver.finish(members, &found, faults)
    }

    /// What each object holds, by itself and in the light of the others.
    fn find_all(&self, members: &[ComponentObject<'_>]) -> Vec<Found> {
        let find = |member: &ComponentObject<'_>| {
            let finder = self.finder(member.component);
            finder
                .map(|finder| finder.find(member.object))
                .unwrap_or_default()
        };
        let mut found: Vec<Found> = members.iter().map(find).collect();
        add_released_charts(&all_objects(members), &mut found, &self.declared);
        if found.iter().flat_map(|it| &it.doubts).any(|it| {
            matches!(
                it.certainty,
                Certainty::Suspect | Certainty::ImageIfHostInUse
            )
        }) {
            let images = found
                .iter()
                .flat_map(|it| &it.images)
                .filter_map(ImageField::reference);
            let in_use = images
                .flat_map(|image| [image.repository(), image.registry()].map(String::from))
                .collect();
            for (member, found) in members.iter().zip(&mut found) {
                if let Some(finder) = self.finder(member.component) {
                    finder.accept_suspects(found, &in_use);
                }
            }
        }
        found
    }
}

fn all_objects<'a>(members: &'a [ComponentObject<'_>]) -> Vec<&'a Object> {
    members.iter().map(|member| &*member.object).collect()
}

fn kept_objects<'a>(members: &'a [ComponentObject<'_>]) -> Vec<&'a Object> {
    let kept = members.iter().filter(|member| member.is_kept);
    kept.map(|member| &*member.object).collect()
}

impl<'a> Resolver<'a> {
    fn resolve_object(
        &mut self,
        member: &mut ComponentObject<'_>,
        fields: &'a [ImageField],
        faults: &mut Vec<Diagnostic>,
    ) {
        let (rules, object) = (self.rules, &*member.object);
        let (id, triggers) = (object.id().to_string(), object.image_triggers());
        let mut results = Vec::with_capacity(fields.len());
        for field in fields {
            if !field.is_whole() || matches!(field.storage, Storage::Nowhere) {
                if member.is_kept {
                    results.extend(
                        self.resolve_incomplete(field, object, faults)
                            .map(|text| (field, text)),
                    );
                }
                continue;
            }
            let written = field.text().parse().ok();
            let bound = self
                .bindings
                .bind(field, member.component, written.as_ref());
            let candidates = rules.candidates(field, written, bound);
            self.usage.record(&candidates, member.component, field);
            let trigger = trigger_of(field, &triggers);
            if !member.is_kept || is_filled_in_later(&candidates, trigger.is_some()) {
                continue;
            }
            let names_stream = |image: &Reference| {
                field.is_container()
                    && [&self.streams, &rules.streams]
                        .iter()
                        .any(|it| it.resolve(image, object))
            };
            if let Some((decision, [chosen, image])) =
                rules.decide(&candidates, &id, &names_stream, faults)
            {
                faults.extend(trigger.and_then(|trigger| check_not_undone(field, &image, trigger)));
                if !decision.local {
                    self.suspects.record(candidates.written.as_ref(), &image);
                }
                if rules.mirrors.has_rules() {
                    let spellings = chosen.on_docker_hub().into_iter().chain([chosen]);
                    self.repositories
                        .extend(spellings.map(|it| it.repository().to_owned()));
                }
                self.result.images.push(decision);
                results.push((field, image.to_string()));
            } else if candidates.bound.name.is_none() {
                // A binding to a broken entry has been reported.
                faults.push(rules.no_image(field, object, self.blueprint));
            }
            self.usage.check_binding(&candidates, faults);
        }
        write(member.object, &results, faults);
    }

    /// For the start of an image, or one that no field holds. Gives the text to write.
    fn resolve_incomplete(
        &mut self,
        field: &'a ImageField,
        object: &Object,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        let id = object.id().to_string();
        self.repositories
            .insert(field.reference()?.repository().into());
        if field.is_whole() {
            self.unwritten.push((field, id));
            return None;
        }
        let prefix = self.rules.decide_partial(field, &id, faults)?;
        let (holder, text) = (holder_of(field, object), prefix.to.clone());
        self.suspects
            .check_overrides_of_repository(field, &holder, faults);
        let selector = selector_of(field, object, self.blueprint);
        self.partials.push(Partial {
            field,
            holder,
            selector,
        });
        self.result.prefixes.push(prefix);
        Some(text)
    }

    /// Adds the charts and the extra images, and finds what is still unknown after them.
    fn add_unwritten(
        &mut self,
        members: &[ComponentObject<'_>],
        found: &[Found],
        faults: &mut Vec<Diagnostic>,
    ) {
        let (
            rules,
            Resolution {
                images,
                prefixes,
                gaps,
                ..
            },
        ) = (self.rules, &mut self.result);
        let charts = self
            .unwritten
            .iter()
            .map(|(field, id)| (*field, id.as_str()));
        let mut unwritten = Vec::new();
        for (field, id) in charts.chain(rules.extras.iter().map(|field| (field, ""))) {
            self.repositories
                .extend(field.reference().map(|it| it.repository().into()));
            unwritten.extend(rules.decide_unwritten(field, id, prefixes, faults));
        }
        // Most manifests have no prefix, and need not pay for this.
        let compared = if prefixes.is_empty() { 0 } else { usize::MAX };
        let all = images.iter().chain(&unwritten).take(compared);
        let references = all.filter_map(|it| it.from.parse::<Reference>().ok());
        let known = KnownImages {
            repositories: references.map(|it| it.repository().into()).collect(),
            written: images,
            unwritten: &unwritten,
            joined_prefixes: found
                .iter()
                .flat_map(|it| &it.images)
                .filter_map(joined_prefix)
                .collect(),
        };
        for (partial, prefix) in self.partials.iter().zip(prefixes.iter()) {
            gaps.extend(rules.find_gap(partial, prefix, &known, faults));
        }
        if rules.policy.is_disconnected() {
            rules.check_web_charts(&kept_objects(members), self.blueprint, faults);
            gaps.extend(rules.check_unnamed(
                &kept_objects(members),
                self.blueprint,
                (&known, prefixes),
                faults,
            ));
        }
        images.append(&mut unwritten);
    }

    fn finish(
        mut self,
        members: &[ComponentObject<'_>],
        found: &[Found],
        faults: &mut Vec<Diagnostic>,
    ) -> Resolution {
        let (rules, mut remarks) = (self.rules, Vec::new());
        for (member, found) in members
            .iter()
            .zip(found)
            .filter(|(member, _)| member.is_kept)
        {
            for doubt in &found.doubts {
                self.suspects.review(doubt, member.object, &mut remarks);
            }
        }
        self.bindings
            .check_used(&self.usage.manifests.containers, faults);
        self.usage.report(&self.suspects.named_by_overrides, faults);
        rules.declared.report_unused(&all_objects(members), faults);
        rules.mirrors.report_near_misses(&self.repositories, faults);
        faults.extend(remarks);
        if self.blueprint.purpose == Purpose::Locking {
            self.result.choices = rules.choices();
        }
        Resolution {
            suspects: self.suspects.found,
            ..self.result
        }
    }
}

impl Rules {
    /// The manifest's text is no reference, and nothing replaces it.
    fn no_image(&self, field: &ImageField, object: &Object, blueprint: &Blueprint) -> Diagnostic {
        let (located, value) = (&field.located, &field.located.node);
        let text = if value.is_null() {
            ""
        } else {
            value.text().unwrap_or_default()
        };
        let (fault, is_excusable) = match text.parse::<Reference>() {
            // Plain manifests may be patches.
            _ if value.text().is_some() && text.trim().is_empty() => (
                Diagnostic::error(
                    Code::ImageMissing,
                    format!("{} of {} has no image", field.label(), object.id().label()),
                )
                .help("give it one, or bind it to a catalogue entry"),
                blueprint.is_implicit || object.kind() == "DeploymentConfig",
            ),
            // A later step may fill in a variable.
            Err(error) if value.as_str().is_some() => (
                invalid_reference(text, error),
                (field.place == ImagePlace::Variable
                    || ["$", "{{"].iter().any(|mark| text.contains(mark)))
                    && !self.policy.restricts(),
            ),
            _ => (
                invalid_reference(text, format!("it is {}", value.describe())),
                false,
            ),
        };
        let is_excusable = is_excusable || blueprint.purpose == Purpose::Search;
        Diagnostic {
            severity: if is_excusable {
                Severity::Warning
            } else {
                Severity::Error
            },
            ..fault.at(located)
        }
    }
}

/// Whether the text only holds the place for an image that OpenShift's trigger or Istio's injector will write.
fn is_filled_in_later(candidates: &Candidates<'_>, has_trigger: bool) -> bool {
    let Candidates { field, bound, .. } = candidates;
    let is_placeholder = has_trigger && field.text().trim().is_empty()
        || field.is_container() && field.text() == "auto";
    is_placeholder && bound.pin.is_none() && (bound.name.is_none() || bound.is_inferred)
}
