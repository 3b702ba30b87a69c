//! The supplied files, and which of them a Blueprint claims.

use crate::diagnostic::{
    Code, Diagnostic, Locate, Severity, has_enough_faults, has_errors, nearest,
};
use crate::model::{Blueprint, File, GROUP};
use crate::object::{Object, Strictness, objects_of};
use crate::yaml::{Document, Keys, Located, Node, Source, read_documents};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// A path as its parts, so that sorting gives name order folder by folder.
pub(super) type Parts = Vec<String>;

pub(super) fn parts(path: &str) -> Parts {
    let mut parts = Parts::new();
    for part in path
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
    {
        if part == ".." && parts.last().is_some_and(|last| last != "..") {
            parts.pop();
        } else {
            parts.push(part.into());
        }
    }
    parts
}

/// Whether a folder's file with this name is read as manifests.
pub fn is_manifest_file(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// The paths of those among `files` that a Blueprint among them takes objects or a catalogue from.
#[cfg(feature = "cli")]
pub fn files_of_blueprints(files: &[File]) -> BTreeSet<String> {
    let files = Vec::from_iter(files.iter().map(ParsedFile::read));
    let mut supplied = SuppliedFiles::new(&files);
    let blueprints = files.iter().flat_map(ParsedFile::blueprints);
    let catalogues = blueprints.flat_map(|it| supplied.load(it).catalogues);
    let mut paths = BTreeSet::from_iter(catalogues.map(|it| it.path.clone()));
    let manifests = (files.iter()).filter(|it| supplied.is_claimed(it) && it.holds_only_objects());
    paths.extend(manifests.map(|it| it.path.clone()));
    paths
}

pub(super) struct ParsedFile {
    pub path: String,
    /// `None` when the bytes are not text, or are part of a Helm chart.
    pub source: Option<Rc<Source>>,
    documents: Vec<Document>,
    faults: Vec<Diagnostic>,
}

fn is_blueprint(root: &Node) -> bool {
    root.str_at(&["kind"]) == Some("Blueprint")
        && root
            .str_at(&["apiVersion"])
            .is_some_and(|version| version.split('/').next() == Some(GROUP))
}

impl ParsedFile {
    pub fn read(file: &File) -> Self {
        match Source::decode(&file.path, &file.content) {
            Ok(source) => Self::of_source(source),
            Err(fault) => Self {
                path: file.path.clone(),
                source: None,
                documents: Vec::new(),
                faults: vec![*fault],
            },
        }
    }

    fn of_source(source: Rc<Source>) -> Self {
        let mut faults = Vec::new();
        let documents = read_documents(&source, Keys::AsKubectl, &mut faults);
        Self {
            path: source.path.clone(),
            source: Some(source),
            documents,
            faults,
        }
    }

    pub fn objects(&self, strictness: Strictness, faults: &mut Vec<Diagnostic>) -> Vec<Object> {
        let mut objects = Vec::with_capacity(self.documents.len());
        faults.extend_from_slice(&self.faults);
        if let Some(blank) = self
            .source
            .as_ref()
            .and_then(|source| source.check_not_blank())
        {
            // A blank file of context may have been the configuration, and a hot-fix would be lost with it.
            let severity = if strictness == Strictness::Context {
                Severity::Error
            } else {
                Severity::Warning
            };
            faults.push(Diagnostic { severity, ..blank });
        }
        let known_faults = faults.len();
        for document in &self.documents {
            if has_enough_faults(faults, known_faults, &self.path) {
                break;
            }
            objects_of(document.clone(), strictness, &mut objects, faults);
        }
        objects
    }

    /// Whether it holds objects, and nothing that is not one.
    pub fn holds_only_objects(&self) -> bool {
        let mut faults = Vec::new();
        !self.objects(Strictness::Manifest, &mut faults).is_empty() && !has_errors(&faults)
    }

    /// Drops its content, so that reading it gives only `fault`.
    pub fn replace_with(&mut self, fault: Option<Diagnostic>) {
        (self.source, self.documents, self.faults) = (None, Vec::new(), Vec::from_iter(fault));
    }

    pub fn blueprints(&self) -> Vec<Object> {
        let has_one = |document: &Document| {
            is_blueprint(&document.root)
                || document.root.items_at(&["items"]).iter().any(is_blueprint)
        };
        let objects = if self.documents.iter().any(has_one) {
            self.objects(Strictness::Context, &mut Vec::new())
        } else {
            Vec::new()
        };
        objects
            .into_iter()
            .filter(|object| is_blueprint(&object.root))
            .collect()
    }

    /// The faults of a file that seems to hold a Blueprint which cannot be read.
    pub fn broken_blueprint(&self) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        if self.source.as_ref().is_some_and(|source| {
            source.text.contains("kind: Blueprint") && source.text.contains(GROUP)
        }) {
            self.objects(Strictness::Context, &mut faults);
        }
        faults.retain(Diagnostic::is_error);
        faults
    }
}

/// A Blueprint, with everything that it names.
#[derive(Clone)]
pub(crate) struct LoadedBlueprint {
    pub blueprint: Blueprint,
    /// As it was given. Plain manifests have none.
    pub object: Option<Object>,
    /// The objects of each component.
    pub components: Vec<Vec<Object>>,
    pub catalogues: Vec<Rc<Source>>,
    /// Every file that it names, by its path from the Blueprint's folder.
    pub files: BTreeMap<String, Rc<Source>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Files by path.
pub(super) struct SuppliedFiles<'a> {
    files: BTreeMap<Parts, &'a ParsedFile>,
    claimed: BTreeSet<&'a str>,
}

impl<'a> SuppliedFiles<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a ParsedFile>) -> Self {
        Self {
            files: files
                .into_iter()
                .map(|file| (parts(&file.path), file))
                .collect(),
            claimed: BTreeSet::new(),
        }
    }

    pub fn is_claimed(&self, file: &ParsedFile) -> bool {
        self.claimed.contains(file.path.as_str())
    }

    pub fn load(&mut self, object: Object) -> LoadedBlueprint {
        let mut diagnostics = Vec::new();
        let blueprint = Blueprint::read(&object, &mut diagnostics);
        let own_path = object.located().location().file.unwrap_or_default();
        let packed: Vec<ParsedFile> = blueprint
            .spec
            .files
            .iter()
            .map(|(path, text)| ParsedFile::of_source(Source::new(path, text)))
            .collect();
        let mut loaded = LoadedBlueprint {
            blueprint,
            object: Some(object),
            components: Vec::new(),
            catalogues: Vec::new(),
            files: BTreeMap::new(),
            diagnostics,
        };
        // A packed Blueprint means the same wherever its file lies.
        if packed.is_empty() {
            self.fill(&mut loaded, &own_path)
        } else {
            SuppliedFiles::new(&packed).fill(&mut loaded, "")
        }
        loaded
    }

    fn fill(&mut self, loaded: &mut LoadedBlueprint, own_path: &str) {
        let blueprint = &loaded.blueprint;
        let (mut files, mut faults) = (BTreeMap::new(), Vec::new());
        let mut claim = |names: &[String], located: Located, faults: &mut Vec<Diagnostic>| {
            let found = names
                .iter()
                .enumerate()
                .flat_map(|(index, name)| self.find(own_path, name, &located.index(index), faults));
            let found: Vec<(String, &ParsedFile)> = found.collect();
            files.extend(
                found
                    .iter()
                    .filter_map(|(path, file)| Some((path.clone(), file.source.clone()?))),
            );
            self.claimed
                .extend(found.iter().map(|(_, file)| file.path.as_str()));
            found.into_iter().map(|(_, file)| file).collect::<Vec<_>>()
        };
        let catalogues = claim(
            &blueprint.spec.images_from,
            blueprint.located.key("imagesFrom"),
            &mut faults,
        );
        faults.extend(
            catalogues
                .iter()
                .filter(|file| file.source.is_none())
                .flat_map(|file| file.faults.clone()),
        );
        loaded.catalogues = catalogues
            .iter()
            .filter_map(|file| file.source.clone())
            .collect();
        for (index, component) in blueprint.spec.components.iter().enumerate() {
            let claimed = claim(
                &component.manifests,
                blueprint.locate_component(index).key("manifests"),
                &mut faults,
            );
            // A catalogue in a folder of manifests is rendered only if it is an object too.
            let is_bare_catalogue = |file: &&ParsedFile| {
                catalogues
                    .iter()
                    .any(|catalogue| catalogue.path == file.path)
                    && file
                        .documents
                        .iter()
                        .all(|document| document.root.get("metadata").is_none())
            };
            let manifests = claimed.into_iter().filter(|file| !is_bare_catalogue(file));
            loaded.components.push(
                manifests
                    .flat_map(|file| file.objects(Strictness::Manifest, &mut faults))
                    .collect(),
            );
        }
        loaded.files = files;
        loaded.diagnostics.extend(faults);
    }

    /// The file `name`, or the manifests in the folder `name`, each with its path from the Blueprint's folder.
    fn find(
        &self,
        own_path: &str,
        name: &str,
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<(String, &'a ParsedFile)> {
        let folder = if own_path.is_empty() {
            String::new()
        } else {
            format!("{own_path}/..")
        };
        let wanted = parts(&format!("{folder}/{name}"));
        let below = self
            .files
            .range(wanted.clone()..)
            .take_while(|(path, _)| path.starts_with(&wanted));
        let below =
            below.filter(|(path, _)| path.get(wanted.len()).is_none_or(|next| next != ".."));
        let chosen = below.filter(|(path, file)| {
            file.path != own_path && (**path == wanted || is_manifest_file(&file.path))
        });
        let relative = |path: &Parts| {
            parts(name)
                .into_iter()
                .chain(path.iter().skip(wanted.len()).cloned())
                .collect::<Vec<_>>()
                .join("/")
        };
        let found: Vec<_> = chosen.map(|(path, file)| (relative(path), *file)).collect();
        if found.is_empty() {
            let depth = parts(&folder).len();
            let known = self
                .files
                .keys()
                .filter_map(|path| Some(path.get(depth..wanted.len())?.join("/")))
                .collect::<Vec<_>>();
            let help = match nearest(name, known.iter().map(String::as_str).filter(|known| *known != name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "give the Blueprint's whole folder, or put the files inside it with `fitout pack`".into(),
            };
            faults.push(
                Diagnostic::error(
                    Code::FileMissing,
                    format!("`{name}` is not among the supplied files"),
                )
                .help(help)
                .at(located),
            );
        }
        found
    }
}
