//! What users say about the search: the paths that hold images, and what to ignore.

use crate::diagnostic::{Code, Diagnostic, Fix, nearest};
use crate::model::{Configuration, Options};
use crate::object::{FieldPath, KindPath, Object, Reference};
use crate::yaml::Located;
use std::cell::Cell;

const PATH_HELP: &str =
    "write `KIND:PATH`, such as `Database:spec.backup.runner` or `ConfigMap/NAME:data.helper`";

/// The keys of a mapping that make an image, from `{registry}/{name}:{tag}@{digest}`.
pub(super) struct Template {
    pub names: Vec<String>,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

pub(super) struct DeclaredPath {
    pub target: KindPath,
    pub template: Option<Template>,
    /// From `KIND:PATH=TEXT`: only this, of all that the path leads to.
    pub only: Option<String>,
    pub text: String,
    located: Located,
    pub is_used: Cell<bool>,
}

#[derive(Default)]
pub(in crate::image) struct Declared {
    pub(super) paths: Vec<DeclaredPath>,
    pub(super) ignored_paths: Vec<KindPath>,
    /// From `KIND:PATH=TEXT`.
    pub(super) ignored_words: Vec<(KindPath, String)>,
    ignored_images: Vec<Reference>,
}

impl Declared {
    /// The Blueprint's, the configuration's and the flags' lists add up.
    pub fn read(
        own_paths: &Located,
        own_ignored: &Located,
        configuration: &Configuration,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut declared = Self::default();
        for (text, located) in entries(
            own_paths,
            &configuration.image_paths,
            &options.image_path,
            faults,
        ) {
            let (path, only) = split_word(&text);
            let only = only.map(String::from);
            match read_path(path) {
                Ok((target, template)) => {
                    declared.paths.push(DeclaredPath {
                        target,
                        template,
                        only,
                        text,
                        located,
                        is_used: Cell::new(false),
                    });
                }
                Err(fault) => faults.push(fault.at(&located)),
            }
        }
        for (text, located) in entries(
            own_ignored,
            &configuration.image_ignore,
            &options.ignore_image,
            faults,
        ) {
            // A kind starts with a capital, and a repository never does.
            let problem = if text.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') {
                let (path, only) = split_word(&text);
                path.parse()
                    .map(|path| match only {
                        Some(word) => declared.ignored_words.push((path, word.into())),
                        None => declared.ignored_paths.push(path),
                    })
                    .err()
                    .map(|error| error.to_string())
            } else {
                text.parse()
                    .map(|image| declared.ignored_images.push(image))
                    .err()
                    .map(|error| error.to_string())
            };
            faults.extend(problem.map(|problem| {
                Diagnostic::error(
                    Code::ImagePathInvalid,
                    format!("`{text}` cannot be ignored: {problem}"),
                )
                .help("write a reference, or `KIND:PATH` with the kind's capital letter")
                .at(&located)
            }));
        }
        declared
    }

    /// An entry with no tag or digest ignores its whole repository.
    pub(super) fn ignores(&self, text: &str) -> bool {
        !self.ignored_images.is_empty()
            && text.parse().is_ok_and(|image| {
                self.ignored_images
                    .iter()
                    .any(|ignored| ignored.covers(&image))
            })
    }

    /// Whether a path that is to be ignored leads to `path`, or to something above it.
    pub fn ignores_path(&self, object: &Object, path: &FieldPath) -> bool {
        let mut ignored = self.ignored_paths.iter().filter(|it| it.applies_to(object));
        ignored.any(|ignored| {
            let found = ignored.path.find_all(&object.root);
            found
                .iter()
                .any(|(above, _)| path.segments().starts_with(above.segments()))
        })
    }

    /// Warns of paths that led nowhere. One list may serve many applications, so an absent kind is only noted.
    pub fn report_unused(&self, objects: &[&Object], faults: &mut Vec<Diagnostic>) {
        for path in self.paths.iter().filter(|path| !path.is_used.take()) {
            let message = format!("the image path `{}` matches nothing", path.text);
            let of_kind = objects
                .iter()
                .filter(|object| path.target.applies_to_kind(object));
            let fault = if of_kind.clone().any(|object| path.target.applies_to(object)) {
                Diagnostic::warning(Code::ImagePathUnused, message)
                    .help("check the path against the manifest")
            } else if let Some(near) = path
                .target
                .name()
                .and_then(|name| nearest(name, of_kind.map(|it| it.name())))
            {
                Diagnostic::warning(Code::ImagePathUnused, message)
                    .fix(Fix::DidYouMean(format!("the name `{near}`")))
            } else {
                let kinds = objects
                    .iter()
                    .filter(|it| !path.target.applies_to_kind(it))
                    .map(|it| it.kind());
                match nearest(path.target.kind(), kinds) {
                    Some(near) => Diagnostic::warning(Code::ImagePathUnused, message)
                        .fix(Fix::DidYouMean(format!("the kind `{near}`"))),
                    None => Diagnostic::note(
                        Code::ImagePathUnused,
                        message + ", as there is no such object",
                    ),
                }
            };
            faults.push(fault.at(&path.located));
        }
    }
}

/// `KIND:PATH=TEXT`. A path has an `=` only in brackets, and a template starts with a brace.
fn split_word(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('=') {
        Some((path, word)) if !word.is_empty() && !word.contains([']', '{']) => (path, Some(word)),
        _ => (text, None),
    }
}

pub(in crate::image) fn entries(
    own: &Located,
    configured: &Located,
    flags: &[String],
    faults: &mut Vec<Diagnostic>,
) -> Vec<(String, Located)> {
    // The Blueprint's list has been checked with the rest of its fields.
    let is_list_of_text = configured.node.is_list()
        && configured
            .node
            .items()
            .iter()
            .all(|it| it.as_str().is_some());
    if !is_list_of_text && !configured.node.is_null() {
        let fault = Diagnostic::error(
            Code::FieldType,
            "`image-paths`, `image-ignore` and `image-extra` must be lists of strings",
        );
        faults.push(
            fault
                .help("start each line with `- `, and put no space after the kind's colon")
                .at(configured),
        );
    }
    let written = [own, configured].into_iter().flat_map(|list| {
        list.node
            .items()
            .iter()
            .filter_map(|item| Some((item.as_str()?.to_owned(), list.of(item))))
    });
    written
        .chain(flags.iter().map(|flag| (flag.clone(), Located::default())))
        .collect()
}

fn read_path(text: &str) -> Result<(KindPath, Option<Template>), Box<Diagnostic>> {
    let invalid = |problem: &dyn std::fmt::Display, help: &str| {
        Diagnostic::error(
            Code::ImagePathInvalid,
            format!("`{text}` is not an image path: {problem}"),
        )
        .help(help)
    };
    let (path, template) = text
        .find("={")
        .and_then(|at| text.split_at_checked(at))
        .unwrap_or((text, ""));
    let target = path.parse().map_err(|error| invalid(&error, PATH_HELP))?;
    let Some(template) = template.strip_prefix('=') else {
        return Ok((target, None));
    };
    let help = "name the keys of the mapping as in `KIND:PATH={registry}/{name}:{tag}@{digest}`";
    Ok((
        target,
        Some(read_template(template).ok_or_else(|| invalid(&"its parts are malformed", help))?),
    ))
}

fn read_template(text: &str) -> Option<Template> {
    let mut template = Template {
        names: Vec::new(),
        tag: None,
        digest: None,
    };
    for piece in ["/", text].concat().split_inclusive('}') {
        let (separator, key) = piece.strip_suffix('}')?.split_once('{')?;
        match (separator, &template.tag, &template.digest) {
            ("/", None, None) => template.names.push(key.into()),
            (":", None, None) => template.tag = Some(key.into()),
            ("@", _, None) => template.digest = Some(key.into()),
            _ => return None,
        }
    }
    Some(template)
}
