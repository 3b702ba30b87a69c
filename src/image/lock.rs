//! `image-lock`: the digest that each tag had when it was locked.

use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{Blueprint, Configuration, ImageRule, ImageStep, Options, Outcome, Purpose};
use crate::object::Reference;
use crate::yaml::{Located, Source, read_value};
use std::collections::HashMap;

pub(super) struct Lock {
    /// By normalized `REPOSITORY:TAG`.
    digests: HashMap<String, Located>,
    /// Whether a tag that it lacks is an error.
    is_enforced: bool,
}

impl Lock {
    /// `None` when there is no lock.
    pub fn read(
        blueprint: &Blueprint,
        configuration: &Configuration,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let text = match &options.lock {
            Some(file) => {
                let source = Source::decode(&file.path, &file.content).map_err(|fault| faults.push(*fault)).ok()?;
                read_value(&source, faults)
            }
            None => configuration.lock.clone()?,
        };
        let digests = text.node.entries().iter().map(|entry| (entry.key.to_string(), text.of_key(entry))).collect();
        Some(Self { digests, is_enforced: blueprint.purpose != Purpose::Locking })
    }

    /// `image` with its digest, and the step that says so. `written` is where the image was chosen.
    pub fn apply(
        &self,
        image: &Reference,
        written: &Located,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(Reference, ImageStep)> {
        if image.digest().is_some() {
            return None;
        }
        let tag = image.tag().unwrap_or("latest");
        let Some(entry) = self.digests.get(&format!("{}:{tag}", image.repository())) else {
            let fault = Diagnostic::error(Code::ImageNotLocked, format!("the lock has no digest for `{image}`"));
            faults.extend(self.is_enforced.then(|| fault.help("add it with `fitout lock`").at(written)));
            return None;
        };
        let locked: Reference = format!("{}:{tag}@{}", image.name(), entry.node.as_str()?).parse().ok()?;
        let step = ImageStep {
            rule: ImageRule::Lock,
            outcome: Outcome::Applied,
            image: locked.as_str().into(),
            reason: "the lock".into(),
            at: entry.location(),
        };
        Some((locked, step))
    }
}
