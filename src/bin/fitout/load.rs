//! Reading files, folders and the clock.

use crate::output::Failure;
use fitout::File;
use std::collections::{HashSet, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use time::format_description::well_known::Rfc3339;
use walkdir::{DirEntry, WalkDir};

/// OpenShift's catalogue has no extension. It is offered to Blueprints, and is no manifest.
const IMAGE_REFERENCES: &str = "image-references";

pub fn clock() -> String {
    time::OffsetDateTime::from(std::time::SystemTime::now())
        .format(&Rfc3339)
        .unwrap_or_default()
}

/// The files named, and those in the folders named; and apart from them, the folders' `image-references`.
pub fn gather(paths: &[PathBuf]) -> Result<(Vec<File>, Vec<File>), Failure> {
    let (mut files, mut catalogues) = (Vec::new(), Vec::new());
    let (mut seen, mut seen_folders) = (HashSet::new(), HashSet::new());
    for path in paths {
        for found in if path.is_dir() {
            in_folder(path, &mut seen_folders)?
        } else {
            vec![path.clone()]
        } {
            let is_catalogue = found != *path && found.ends_with(IMAGE_REFERENCES);
            if seen.insert(found.clone()) {
                if is_catalogue {
                    &mut catalogues
                } else {
                    &mut files
                }
                .push(file(&found)?);
            }
        }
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
