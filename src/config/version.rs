//! The version of the software, which decides whether a hot-fix still applies.

use super::olm::{CSV, Csv, OLM, in_force};
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::model::{Blueprint, VersionFrom, parse_version};
use crate::object::Context;
use crate::yaml::Located;
use semver::Version;
use std::collections::BTreeMap;

/// The version that an Operand is planned with.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct SoftwareVersion {
    /// As written and as parsed.
    pub known: Option<(String, Version)>,
    /// Why `versionFrom` gives none. As an error, it blocks only what uses the version.
    remark: Option<Diagnostic>,
}

impl SoftwareVersion {
    fn read(text: &str, located: &Located) -> Self {
        let Some(version) = parse_version(text) else {
            let fault =
                Diagnostic::error(Code::VersionUnknown, format!("`{text}` is not a version"));
            let help = "write major.minor.patch, such as \"2.25.3\"";
            return Self::unknown(fault.help(help).at(located));
        };
        Self {
            known: Some((text.into(), version)),
            remark: None,
        }
    }

    fn unknown(cause: Diagnostic) -> Self {
        Self {
            known: None,
            remark: Some(cause),
        }
    }

    /// Gives the cause to each of an Operand's faults that come from using the version. With none, it is a note.
    pub fn explain(&self, faults: &mut Vec<Diagnostic>) {
        let Some(cause) = self.remark.as_ref().filter(|it| it.is_error()) else {
            return faults.extend(self.remark.clone());
        };
        let mut is_used = false;
        for fault in faults.iter_mut() {
            if fault.code == Code::VersionUnknown {
                is_used = true;
                fault.message = format!("{}: {}", fault.message, cause.message);
                (fault.code, fault.help, fault.fix) =
                    (cause.code, cause.help.clone(), cause.fix.clone());
            }
        }
        if !is_used {
            faults.push(Diagnostic {
                severity: Severity::Note,
                message: format!("the version is not known: {}", cause.message),
                ..cause.clone()
            });
        }
    }
}

/// Where the Operands of one Blueprint get their version.
pub(crate) struct VersionSource<'a> {
    /// From `--release`, or else the Blueprint's `version`.
    given: SoftwareVersion,
    package: Option<Package<'a>>,
}

/// What is in view of the package that `versionFrom` names.
struct Package<'a> {
    from: &'a VersionFrom,
    located: Located,
    originals: Vec<Csv<'a>>,
    /// By the namespace that they lie in.
    copies: BTreeMap<&'a str, Vec<Csv<'a>>>,
    unreadable: Option<Diagnostic>,
    system_namespace: &'a str,
    is_fetched: bool,
}

impl<'a> VersionSource<'a> {
    pub fn read(
        blueprint: &'a Blueprint,
        context: &'a Context,
        system_namespace: &'a str,
        release: Option<&str>,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut given = match (release, &blueprint.spec.version) {
            (Some(release), _) => SoftwareVersion::read(release, &Located::default()),
            (None, Some(own)) => SoftwareVersion::read(own, &blueprint.located.key("version")),
            (None, None) => SoftwareVersion::default(),
        };
        faults.extend(given.remark.take());
        let (None, Some(from)) = (release, &blueprint.spec.version_from) else {
            return Self {
                given,
                package: None,
            };
        };
        let mut package = Package {
            from,
            located: blueprint.located.key("versionFrom"),
            originals: Vec::new(),
            copies: BTreeMap::new(),
            unreadable: context.unreadable_of_kind(OLM, CSV).next(),
            system_namespace,
            is_fetched: context.is_fetched,
        };
        let all = (context.of_kind(OLM, CSV))
            .filter_map(|(id, object)| Csv::read(id, object, &from.cluster_service_version));
        for csv in all.filter(|it| from.namespace.as_ref().is_none_or(|home| home == it.home)) {
            match csv.is_copy {
                true => package.copies.entry(csv.namespace).or_default().push(csv),
                false => package.originals.push(csv),
            }
        }
        Self {
            given,
            package: Some(package),
        }
    }

    /// For an Operand in this namespace. With none, everything in view counts.
    pub fn version_in(&self, namespace: Option<&str>) -> SoftwareVersion {
        let Some(package) = &self.package else {
            return self.given.clone();
        };
        let own = package.serving(namespace);
        // A copy speaks for its original. Anything else may be contradicted by what cannot be read.
        if let Some(fault) = &package.unreadable
            && !own.iter().any(|it| it.is_copy)
        {
            return SoftwareVersion::unknown(fault.clone().at(&package.located));
        }
        if !own.is_empty() {
            package.version_of(&own)
        } else if self.given.known.is_some() {
            SoftwareVersion {
                remark: package.passed_over(),
                ..self.given.clone()
            }
        } else if !package.originals.is_empty() {
            // An operator that watches only its own namespace may still ship what Fitout installs elsewhere.
            package.version_of(&Vec::from_iter(&package.originals))
        } else {
            package.not_found()
        }
    }
}

impl<'a> Package<'a> {
    /// A tenant may have made what is in another's namespace, or what serves only that, so neither counts here.
    fn serving(&self, namespace: Option<&str>) -> Vec<&Csv<'a>> {
        let Some(namespace) = namespace else {
            return match self.originals.is_empty() {
                true => self.copies.values().flatten().collect(),
                false => self.originals.iter().collect(),
            };
        };
        // A new one has no targets until OLM has seen it, so an installation counts as a whole.
        let elsewhere = Vec::from_iter(self.originals.iter().filter(|it| !it.serves(namespace)));
        let is_served = |csv: &&Csv<'a>| {
            self.from.namespace.is_some() || elsewhere.iter().all(|it| it.home != csv.home)
        };
        let originals = Vec::from_iter(self.originals.iter().filter(is_served));
        if !originals.is_empty() {
            return originals;
        }
        let copies = (self.copies.get(self.system_namespace)).or(self.copies.get(namespace));
        copies.into_iter().flatten().collect()
    }

    fn version_of(&self, all: &[&Csv<'a>]) -> SoftwareVersion {
        let (package, in_force) = (&self.from.cluster_service_version, in_force(all));
        let Some(first) = in_force.first() else {
            let message = format!("the {CSV} of the package `{package}` is being deleted");
            return self.unknown(message, Fix::AwaitUpgrade);
        };
        if in_force.iter().all(|it| it.version() == first.version()) {
            // In a cluster the place would be shown to every tenant, and it may be in the namespace of another.
            let located = match self.is_fetched {
                true => self.located.clone(),
                false => first.object.located().keys(&["spec", "version"]),
            };
            return SoftwareVersion::read(first.version(), &located);
        }
        let names = match self.is_fetched {
            true => format!("{} in all", in_force.len()),
            false => {
                let name = |it: &&Csv<'a>| format!("`{}/{}`", it.namespace, it.object.name());
                Vec::from_iter(in_force.iter().map(name)).join(", ")
            }
        };
        let fix = match in_force.iter().all(|it| it.home == first.home) {
            true => Fix::AwaitUpgrade,
            false => NAME_NAMESPACE.into(),
        };
        let message = format!("the package `{package}` is installed at several versions ({names})");
        self.unknown(message, fix)
    }

    fn not_found(&self) -> SoftwareVersion {
        let package = &self.from.cluster_service_version;
        let place = match &self.from.namespace {
            _ if !self.copies.is_empty() => ", except for copies in other namespaces".into(),
            Some(home) => format!(" in `{home}`"),
            None => String::new(),
        };
        let message = format!("no {CSV} of the package `{package}` was found{place}");
        self.unknown(message, Fix::GivePackage)
    }

    /// A warning if the fallback is taken although the package is in view.
    fn passed_over(&self) -> Option<Diagnostic> {
        let fix = match (self.originals.is_empty(), self.copies.is_empty()) {
            (false, _) => NAME_NAMESPACE.into(),
            (true, false) => Fix::GivePackage,
            (true, true) => return None,
        };
        let message = format!(
            "the package `{}` was found only for other namespaces, so the Blueprint's `version` is used",
            self.from.cluster_service_version
        );
        let warning = Diagnostic::warning(Code::ContextIgnored, message);
        Some(warning.fix(fix).at(&self.located))
    }

    fn unknown(&self, message: String, fix: Fix) -> SoftwareVersion {
        let fault = Diagnostic::error(Code::VersionUnknown, message);
        SoftwareVersion::unknown(fault.fix(fix).at(&self.located))
    }
}

const NAME_NAMESPACE: &str = "to choose an installation, set `versionFrom.namespace`";
