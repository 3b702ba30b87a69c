//! What a request is about: what its files name, or else all of the cluster's PodPolicies and Operands.

use super::edits::Given;
use super::store::{Seen, whole_kind};
use super::{Cluster, ReadError};
use crate::diagnostic::{Diagnostic, Severity};
use crate::input::Inputs;
use crate::model::{GROUP, OperandChoice, POD_POLICY, Request, Subjects};
use crate::object::{Id, Scopes};
use std::collections::BTreeSet;

/// The subjects of each run, PodPolicies first, and remarks on the choice.
pub(super) type Runs = (Vec<Subjects>, Vec<Diagnostic>);

impl Cluster {
    pub(super) fn subjects_of(&mut self, sides: &[&Request]) -> Result<Runs, ReadError> {
        let Some(request) = sides.first().filter(|it| !it.files.is_empty()) else {
            return self.everything(sides);
        };
        if request.options.plain {
            return Ok((vec![Subjects::Manifests], Vec::new()));
        }
        let mut named = Given::default();
        for side in sides {
            named
                .objects
                .extend(self.given_in(side, &side.files).objects);
        }
        let (mut runs, mut remarks) = (Vec::new(), Vec::new());
        let policies = named.names_of(GROUP, POD_POLICY);
        if !policies.is_empty() {
            remarks.extend(self.list_own(POD_POLICY, Severity::Warning)?);
            runs.push(Subjects::Policies(policies));
        }
        let blueprints = named.names_of(GROUP, "Blueprint");
        if !blueprints.is_empty() {
            remarks.extend(self.list_own("Operand", Severity::Warning)?);
            runs.push(Subjects::Operands(OperandChoice {
                blueprints: Some(blueprints),
                may_make_up: true,
                ..self.all_operands()
            }));
        } else if let names = self.operands_among(&named, sides)?
            && !names.is_empty()
        {
            let names = Some(names);
            runs.push(Subjects::Operands(OperandChoice {
                names,
                ..OperandChoice::default()
            }));
        }
        if runs.is_empty() {
            runs.push(Subjects::Manifests);
        }
        Ok((runs, remarks))
    }

    fn everything(&mut self, sides: &[&Request]) -> Result<Runs, ReadError> {
        let mut remarks = Vec::from_iter(self.list_own("Operand", Severity::Warning)?);
        self.store.list(GROUP, "Blueprint")?;
        let mut runs = vec![Subjects::Operands(self.all_operands())];
        if sides.iter().all(|it| it.options.operand.is_none()) {
            remarks.extend(self.list_own(POD_POLICY, Severity::Warning)?);
            let names = self.known(POD_POLICY, sides);
            if !names.is_empty() {
                runs.insert(0, Subjects::Policies(names));
            }
        }
        let has_operands = |side: &&Request| {
            let request = self.attach(side, &Subjects::Operands(self.all_operands()));
            !Inputs::read(&request).operands.is_empty()
        };
        // Only a cluster that was seen whole is said to be empty.
        let is_whole = remarks.is_empty() && sides.iter().all(|it| it.options.operand.is_none());
        if is_whole && runs.len() == 1 && !sides.iter().any(has_operands) {
            remarks.push(self.nothing_there());
        }
        let is_hidden = |kind| self.store.seen(&whole_kind(GROUP, kind)) == Some(Seen::Nothing);
        if is_hidden("Operand") && is_hidden(POD_POLICY) {
            remarks
                .iter_mut()
                .for_each(|it| it.severity = Severity::Error);
        }
        Ok((runs, remarks))
    }

    pub(super) fn all_operands(&self) -> OperandChoice {
        OperandChoice {
            namespace: self.store.is_narrowed.then(|| self.store.home.clone()),
            ..OperandChoice::default()
        }
    }

    /// Lists one of Fitout's kinds, and says what is missing. `severity` is for a list that is wholly forbidden.
    pub(super) fn list_own(
        &mut self,
        kind: &str,
        severity: Severity,
    ) -> Result<Option<Diagnostic>, ReadError> {
        Ok(match self.store.list(GROUP, kind)? {
            Seen::All => None,
            Seen::OnlyHome => Some(self.only_home(&[kind])),
            Seen::Nothing => Some(self.not_listed(&[kind], severity)),
        })
    }

    /// The names of the PodPolicies or Blueprints, in the cluster and in the files.
    pub(super) fn known(&self, kind: &str, sides: &[&Request]) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for side in sides {
            let inputs = Inputs::read(&self.attach(side, &Subjects::Policies(BTreeSet::new())));
            names.extend(
                inputs
                    .context
                    .of_kind(GROUP, kind)
                    .map(|(id, _)| id.name.to_string()),
            );
        }
        names
    }

    /// `NAMESPACE/NAME` of each Operand, and of each resource that a Blueprint accepts in place of one.
    pub(super) fn operands_among(
        &mut self,
        given: &Given,
        sides: &[&Request],
    ) -> Result<BTreeSet<String>, ReadError> {
        let ids = given.objects.iter().map(|(id, _)| id);
        let mut names = BTreeSet::from_iter(
            ids.filter(|id| id.is(GROUP, "Operand"))
                .map(|id| id.namespaced_name()),
        );
        let scopes = Scopes::default();
        let custom = Vec::from_iter(
            given
                .objects
                .iter()
                .filter(|(_, it)| scopes.known(it).is_none()),
        );
        if custom.is_empty() {
            return Ok(names);
        }
        self.store.list(GROUP, "Blueprint")?;
        for side in sides {
            let request = self.attach(side, &Subjects::Operands(OperandChoice::default()));
            for found in Inputs::read(&request).operands.iter().map(|it| it.id()) {
                let is_given = custom.iter().any(|(id, object)| {
                    id.is(&found.group, &found.kind)
                        && id.name == found.name
                        && (id.namespace == found.namespace || object.namespace().is_empty())
                });
                if is_given {
                    // The Operand that the controller keeps for it says what is installed.
                    self.store.fetch([&Id::new(
                        GROUP,
                        "Operand",
                        &found.namespace,
                        &found.name,
                    )])?;
                    names.insert(found.namespaced_name());
                }
            }
        }
        Ok(names)
    }
}
