//! Strings that look like images in places where Fitout changes nothing: arguments, settings, unknown kinds.

use super::Rules;
use super::fields::ImageField;
use super::versions::Applicability;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::Suspect;
use crate::object::{FieldPath, Object, Reference};
use crate::yaml::{Node, Step};
use std::collections::{HashMap, HashSet};

pub(super) struct Suspects<'a> {
    rules: &'a Rules,
    /// Normalized images that are in use, and their repositories.
    known: HashSet<String>,
    /// Normalized images that were replaced, and by what.
    replaced: HashMap<String, String>,
}

impl<'a> Suspects<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let mut suspects = Self { rules, known: HashSet::new(), replaced: HashMap::new() };
        rules.catalogue.images().for_each(|image| suspects.learn(image));
        suspects
    }

    fn learn(&mut self, image: &Reference) {
        if !self.known.contains(image.normalized()) {
            self.known.extend([image.normalized().into(), image.repository().into()]);
        }
    }

    pub fn record(&mut self, from: Option<&Reference>, to: &Reference) {
        self.learn(to);
        if let Some(from) = from.filter(|from| *from != to && !self.replaced.contains_key(from.normalized())) {
            self.learn(from);
            self.replaced.insert(from.normalized().into(), to.as_str().into());
        }
    }

    pub fn find(&self, object: &Object, fields: &[ImageField], faults: &mut Vec<Diagnostic>) -> Vec<Suspect> {
        let mut found = Vec::new();
        // A Secret's values are never shown, and a CRD's strings are documentation.
        if matches!(object.kind(), "Secret" | "CustomResourceDefinition") {
            return found;
        }
        let managed = fields.iter().filter_map(|field| field.holder.get(&object.root)?.get(field.key));
        let managed: HashSet<*const Node> = managed.map(std::ptr::from_ref).collect();
        object.root.visit_strings(&mut |path, node, text| {
            let key = match path.last() {
                Some(Step::Key(key)) => key,
                _ => "",
            };
            let is_named_image = key.ends_with("image") || key.ends_with("Image");
            if !is_named_image && memchr::memchr3(b':', b'/', b'@', text.as_bytes()).is_none()
                || key == "apiVersion"
                || key.ends_with("last-applied-configuration")
                || path.first() == Some(&Step::Key("status"))
                || managed.contains(&std::ptr::from_ref(node))
            {
                return;
            }
            for image in self.images_in(text, is_named_image) {
                let (located, path) = (object.locate(node), FieldPath::of_steps(path).to_string());
                faults.push(self.remark(&image, &path, is_named_image, object).at(&located));
                found.push(Suspect {
                    object: object.id().to_string(),
                    path,
                    image: image.as_str().into(),
                    at: located.location(),
                });
            }
        });
        found
    }

    fn images_in(&self, text: &str, is_named_image: bool) -> Vec<Reference> {
        if let Some(whole) = is_named_image.then(|| text.parse().ok()).flatten() {
            return vec![whole];
        }
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-/:@".contains(c));
        let candidates =
            words.filter(|word| word.contains([':', '/', '@']) && !word.starts_with('/') && !word.contains("://"));
        let mut seen = HashSet::new();
        let images = candidates.filter_map(|word| word.trim_end_matches(['.', ':']).parse::<Reference>().ok());
        images.filter(|image| self.is_likely(image) && seen.insert(image.normalized().to_owned())).collect()
    }

    /// `db:5432` parses as an image too, so a short name counts only when it is exactly one in use.
    fn is_likely(&self, image: &Reference) -> bool {
        let is_bare_word = image.suffix().is_empty() && !image.name().contains('/');
        match image.is_short() {
            _ if image.digest().is_some() => true,
            true => !is_bare_word && self.known.contains(image.normalized()),
            false => image.tag().is_some() || self.known.contains(image.repository()),
        }
    }

    /// A note, or a warning when a rule would have changed or refused the image in a pod spec.
    fn remark(&self, image: &Reference, path: &str, is_named_image: bool, object: &Object) -> Diagnostic {
        let Rules { overrides, mirrors, policy, .. } = self.rules;
        let holder = format!("`{path}` of {}", object.id().label());
        let current = overrides
            .matching(None, Some(image))
            .into_iter()
            .filter(|(_, found)| found.applicability == Applicability::Current);
        let fix = current.map(|(_, found)| found.result_for(Some(image))).find(|fix| fix != image);
        let help = "change it in the manifest; if it is a variable, declare it with `imageEnv` or `--image-env`";
        if let Some(new) =
            self.replaced.get(image.normalized()).map(String::as_str).or(fix.as_ref().map(Reference::as_str))
        {
            return Diagnostic::warning(
                Code::ImageSurvives,
                format!("`{image}` is replaced by `{new}`, but is still in {holder}"),
            )
            .help(help);
        }
        let message = format!("`{image}` in {holder} looks like an image, and is left as it is");
        match policy.check(image, mirrors.hold(image)) {
            _ if is_named_image && mirrors.rewrite(image).is_some() => {
                Diagnostic::warning(Code::ImageSuspect, message + ", unmirrored").help(help)
            }
            (_, Some(_)) if is_named_image => {
                Diagnostic::warning(Code::ImageSuspect, message + ", against the policy").help(help)
            }
            _ => Diagnostic::note(Code::ImageSuspect, message),
        }
    }
}
