//! Reading files, folders and the clock.

use crate::output::Failure;
use clap::ArgMatches;
use fitout::File;
use std::collections::{HashSet, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use time::format_description::well_known::Rfc3339;
use walkdir::{DirEntry, WalkDir};

/// OpenShift's catalogue has no extension. It is offered to Blueprints, and is no manifest.
const IMAGE_REFERENCES: &str = "image-references";

/// The real paths of what flags name to be read. Each has its role, so a folder that holds it does not give it another.
static NAMED_BY_FLAGS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// It asks the parser, so that no flag can be forgotten.
pub fn note_flags(command: &clap::Command, matches: &ArgMatches) {
    // These are written to. A manifest there stays part of the input, which is never overwritten.
    let is_output = |id: &str| matches!(id, "archive" | "hosts_dir");
    let flags = command.get_arguments().filter(|it| !it.is_positional());
    let ids = flags
        .map(|it| it.get_id().as_str())
        .filter(|id| !is_output(id));
    let paths = ids.filter_map(|id| matches.try_get_many::<PathBuf>(id).ok()?);
    NAMED_BY_FLAGS.get_or_init(|| paths.flatten().map(|it| real_path(it)).collect());
}

/// `path` was found in `folder`, which is one of `own`. A flag that names all of that folder, as `--with .` does, takes
/// nothing from it. Nor does one that has given `own`.
fn is_named_by_flag(path: &Path, folder: &Path, own: &[PathBuf]) -> bool {
    let named = NAMED_BY_FLAGS.get().filter(|it| !it.is_empty());
    named.is_some_and(|named| {
        let path = real_path(path);
        named.iter().any(|it| {
            path.starts_with(it)
                && !real_path(folder).starts_with(it)
                && !(own.iter().map(|it| real_path(it)))
                    .any(|own| own.starts_with(it) && path.starts_with(own))
        })
    })
}

pub fn clock() -> String {
    time::OffsetDateTime::from(std::time::SystemTime::now())
        .format(&Rfc3339)
        .unwrap_or_default()
}

/// The files named, and those in the folders named; and apart from them, the folders' `image-references`.
pub fn gather(paths: &[PathBuf]) -> Result<(Vec<File>, Vec<File>), Failure> {
    let (mut files, mut catalogues, mut spare) = (Vec::new(), Vec::new(), HashSet::new());
    let (mut seen, mut seen_folders) = (HashSet::new(), HashSet::new());
    for path in paths {
        for found in if path.is_dir() {
            in_folder(path, &mut seen_folders)?
        } else {
            vec![path.clone()]
        } {
            if !seen.insert(found.clone()) {
                continue;
            }
            let file = file(&found)?;
            if found != *path && found.ends_with(IMAGE_REFERENCES) {
                catalogues.push(file);
                continue;
            }
            if is_named_by_flag(&found, path, paths) {
                spare.insert(file.path.clone());
            }
            files.push(file);
        }
    }
    if !spare.is_empty() {
        let needed = fitout::files_of_blueprints(&files);
        files.retain(|it| !spare.contains(&it.path) || needed.contains(&it.path));
    }
    Ok((files, catalogues))
}

/// The files below `folder`, in name order. `seen_folders` has the real path of each folder that has been read.
fn in_folder(folder: &Path, seen_folders: &mut HashSet<PathBuf>) -> Result<Vec<PathBuf>, Failure> {
    // Hidden entries are other tools' settings, or the second copy that a mounted ConfigMap has of each file.
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut paths = Vec::new();
    // Links wait their turn, so that a folder is read under its own name where it has one.
    let mut roots = VecDeque::from([folder.to_owned()]);
    while let Some(root) = roots.pop_front() {
        let seen = if is_link_of_blueprint(&root, &paths) {
            &mut HashSet::new()
        } else {
            &mut *seen_folders
        };
        let mut entries = WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_visible);
        while let Some(entry) = entries.next() {
            let entry = entry
                .map_err(|error| Failure(format!("cannot read {}: {error}", folder.display())))?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            if !path.is_dir() {
                // A manifest whose link dangles is kept, so that reading it fails.
                let is_file = path.is_file() || !path.exists();
                if is_file && (fitout::is_manifest_file(&name) || name == IMAGE_REFERENCES) {
                    paths.push(path.to_owned());
                }
            } else if entry.depth() > 0 && entry.path_is_symlink() {
                roots.push_back(path.to_owned());
            } else if !seen.insert(real_path(path)) {
                entries.skip_current_dir();
            }
        }
    }
    paths.sort();
    Ok(paths)
}

/// A Blueprint names its files by their paths, so it needs its own link to a folder that has been read under another
/// name. A link that leads back to a folder above it is a loop.
fn is_link_of_blueprint(link: &Path, files: &[PathBuf]) -> bool {
    let is_blueprint = |path: &PathBuf| {
        let text = file(path)
            .ok()
            .and_then(|file| fitout::registry::text_of(&file));
        text.is_some_and(|text| text.contains("fitout.dev/") && text.contains("Blueprint"))
    };
    let target = real_path(link);
    files
        .iter()
        .filter(|path| path.parent().is_some_and(|folder| link.starts_with(folder)))
        .any(is_blueprint)
        && link
            .ancestors()
            .skip(1)
            .all(|above| !real_path(above).starts_with(&target))
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// With no file a request is about the whole cluster, which an empty folder must not be taken to ask for.
pub fn require_files(files: &[File]) -> Result<(), Failure> {
    match files {
        [] => Err(Failure("the folder holds no YAML or JSON file".into())),
        _ => Ok(()),
    }
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<File>, Failure> {
    paths.iter().map(|path| file(path)).collect()
}

/// `-` is standard input. Reading stops one byte past the limit, which is enough for the core to refuse it.
pub fn file(path: &Path) -> Result<File, Failure> {
    static IS_INPUT_TAKEN: AtomicBool = AtomicBool::new(false);
    let is_input = path == Path::new("-");
    if is_input && IS_INPUT_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Failure(
            "standard input can be read only once, and `-` is given twice".into(),
        ));
    }
    let name = if is_input {
        "<stdin>".into()
    } else {
        path.display().to_string()
    };
    let limit = File::MAX_BYTES as u64 + 1;
    let mut content = Vec::new();
    let read = if is_input {
        std::io::stdin().take(limit).read_to_end(&mut content)
    } else {
        std::fs::File::open(path).and_then(|file| {
            content.reserve(file.metadata()?.len().min(limit) as usize);
            file.take(limit).read_to_end(&mut content)
        })
    };
    read.map_err(|error| Failure(format!("cannot read {name}: {error}")))?;
    Ok(File::new(name, content))
}
