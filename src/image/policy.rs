//! `policy.allowedRegistries`: where images may come from.

use super::prefix::{ancestors, spellings};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Configuration;
use crate::object::Reference;
use std::collections::HashSet;

pub(super) struct Policy {
    /// Normalized prefixes, and `*.host` patterns. `None` allows everything.
    allowed: Option<HashSet<String>>,
}

impl Policy {
    pub fn read(configuration: &Configuration, faults: &mut Vec<Diagnostic>) -> Self {
        let mut read = |(index, text): (usize, &String)| {
            let (wildcard, prefix) = text.strip_prefix("*.").map_or(("", text.as_str()), |host| ("*.", host));
            let found = spellings(prefix).unwrap_or_else(|problem| {
                let fault =
                    Diagnostic::error(Code::FieldInvalid, format!("`{text}` cannot be an allowed registry: {problem}"));
                let place = configuration.policy_place.key("allowedRegistries").index(index);
                faults.push(fault.help("write `quay.io`, `quay.io/team` or `*.example.com`").at(&place));
                Vec::new()
            });
            if wildcard.is_empty() { found } else { vec![text.to_lowercase()] }
        };
        let allowed = configuration.policy.allowed_registries.as_ref();
        Self { allowed: allowed.map(|list| list.iter().enumerate().flat_map(&mut read).collect()) }
    }

    pub fn restricts(&self) -> bool {
        self.allowed.is_some()
    }

    /// Whether the list names a registry or a prefix of `image`.
    pub fn lists(&self, image: &Reference) -> bool {
        let host = ancestors(image.repository()).last().unwrap_or_default();
        let wildcards = host.match_indices('.').filter_map(|(dot, _)| Some(format!("*{}", host.get(dot..)?)));
        self.allowed.as_ref().is_some_and(|allowed| {
            ancestors(image.repository()).any(|prefix| allowed.contains(prefix))
                || wildcards.into_iter().any(|pattern| allowed.contains(&pattern))
        })
    }

    /// A fault unless `image` may run.
    pub fn check(&self, image: &Reference) -> Option<Diagnostic> {
        (self.restricts() && !self.lists(image)).then(|| {
            Diagnostic::error(Code::ImageRegistryRefused, format!("`{image}` is not from an allowed registry"))
                .help("mirror it with `image-mirrors`, or add its registry to `policy.allowedRegistries`")
        })
    }
}
