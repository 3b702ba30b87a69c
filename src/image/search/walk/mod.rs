//! The search through one object, for images outside the fields of pod specs.

mod findings;
mod splits;
mod strings;

pub(super) use findings::Finding;

use super::cursor::Cursor;
use super::declared::{Declared, DeclaredPath};
use super::pod_specs::{ImageVariables, PodSpecStrings};
use super::secrets;
use super::surroundings::is_off_limits;
use crate::object::{FieldPath, Object};

pub(super) struct Walk<'a> {
    object: &'a Object,
    declared: &'a Declared,
    /// Those of the declared and the ignored paths that are for this object.
    paths: Vec<&'a DeclaredPath>,
    ignored: Vec<&'a FieldPath>,
    variables: &'a ImageVariables,
    pod_spec_strings: &'a PodSpecStrings,
    is_in_secret: bool,
    findings: Vec<Finding>,
}

impl<'a> Walk<'a> {
    pub fn run(
        object: &'a Object,
        declared: &'a Declared,
        variables: &'a ImageVariables,
        pod_spec_strings: &'a PodSpecStrings,
    ) -> Vec<Finding> {
        let paths = declared
            .paths
            .iter()
            .filter(|path| path.target.applies_to(object))
            .collect();
        let ignored = declared
            .ignored_paths
            .iter()
            .filter(|it| it.applies_to(object))
            .map(|it| &it.path)
            .collect();
        let mut walk = Self {
            object,
            declared,
            paths,
            ignored,
            variables,
            pod_spec_strings,
            is_in_secret: false,
            findings: Vec::new(),
        };
        walk.visit(&Cursor {
            node: &object.root,
            from: None,
            origin: &object.located(),
            embedding: 0,
        });
        findings::settle(walk.findings)
    }

    fn visit(&mut self, cursor: &Cursor<'_>) {
        if let Some(text) = cursor.node.as_str() {
            return self.visit_string(cursor, text);
        }
        if cursor.node.text().is_some() || is_off_limits(cursor) {
            return;
        }
        match cursor.node.str_at(&["kind"]) {
            Some("Secret") if !self.is_in_secret => self.visit_secret(cursor),
            Some("CustomResourceDefinition") => self.visit_defaults(cursor),
            _ => {
                self.find_parts(cursor);
                cursor.children().for_each(|child| self.visit(&child));
            }
        }
    }

    fn visit_secret(&mut self, secret: &Cursor<'_>) {
        if !secrets::may_hold_settings(secret.node) {
            return;
        }
        for section in secret.children().filter(|it| it.node.is_map()) {
            let node = &match section.key() {
                Some("data") => secrets::decoded(section.node),
                Some("stringData") => section.node.clone(),
                _ => continue,
            };
            let earlier = self.findings.len();
            self.is_in_secret = true;
            self.visit(&Cursor { node, ..section });
            self.is_in_secret = false;
            let mut found = self.findings.split_off(earlier);
            found.retain_mut(|it| secrets::conceal(&mut it.doubt.field, &section).is_some());
            self.findings.append(&mut found);
        }
    }

    /// The API server writes a schema's defaults into resources. Its other strings are documentation.
    fn visit_defaults(&mut self, schema: &Cursor<'_>) {
        for child in schema.children() {
            let is_property = schema.parent().and_then(Cursor::key) == Some("properties");
            if child.key() == Some("default") && is_property {
                self.visit(&child);
            } else if child.node.text().is_none() {
                self.visit_defaults(&child);
            }
        }
    }

    /// The declared path that leads to `cursor`, or to the list that it is in.
    fn declared_at(&self, cursor: &Cursor<'_>) -> Option<&'a DeclaredPath> {
        if self.paths.is_empty() {
            return None;
        }
        let trail = cursor.trail();
        let least = trail
            .len()
            .saturating_sub(usize::from(cursor.key().is_none()));
        let mut matching = self.paths.iter().copied().filter(|declared| {
            let path = &declared.target.path;
            declared.only.is_none() && path.segments().len() >= least && path.leads_along(&trail)
        });
        let first = matching.next()?;
        matching
            .chain([first])
            .for_each(|declared| declared.is_used.set(true));
        Some(first)
    }
}
