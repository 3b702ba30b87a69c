//! Reading files, folders and the clock.

use crate::output::Failure;
use fitout::File;
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use time::format_description::well_known::Rfc3339;

/// OpenShift's catalogue has no extension. It is offered to Blueprints, and is no manifest.
const IMAGE_REFERENCES: &str = "image-references";

pub fn clock() -> String {
    time::OffsetDateTime::from(std::time::SystemTime::now()).format(&Rfc3339).unwrap_or_default()
}

/// The files named, and those in the folders named; and apart from them, the folders' `image-references`.
pub fn gather(paths: &[PathBuf]) -> Result<(Vec<File>, Vec<File>), Failure> {
    let (mut files, mut catalogues) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for path in paths {
        for found in if path.is_dir() { in_folder(path)? } else { vec![path.clone()] } {
            let is_catalogue = found != *path && found.ends_with(IMAGE_REFERENCES);
            if seen.insert(found.clone()) {
                if is_catalogue { &mut catalogues } else { &mut files }.push(file(&found)?);
            }
        }
    }
    Ok((files, catalogues))
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    // Hidden entries are other tools' settings, or the second copy that a mounted ConfigMap has of each file.
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut paths = Vec::new();
    for entry in
        walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = entry.map_err(|error| Failure(format!("cannot read {}: {error}", folder.display())))?;
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_file() && (fitout::is_manifest_file(&name) || name == IMAGE_REFERENCES) {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<File>, Failure> {
    paths.iter().map(|path| file(path)).collect()
}

/// `-` is standard input. Reading stops one byte past the limit, which is enough for the core to refuse it.
pub fn file(path: &Path) -> Result<File, Failure> {
    static IS_INPUT_TAKEN: AtomicBool = AtomicBool::new(false);
    let is_input = path == Path::new("-");
    if is_input && IS_INPUT_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Failure("standard input can be read only once, and `-` is given twice".into()));
    }
    let name = if is_input { "<stdin>".into() } else { path.display().to_string() };
    let limit = File::MAX_BYTES as u64 + 1;
    let mut content = Vec::new();
    let read = if is_input {
        std::io::stdin().take(limit).read_to_end(&mut content)
    } else {
        std::fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut content))
    };
    read.map_err(|error| Failure(format!("cannot read {name}: {error}")))?;
    Ok(File::new(name, content))
}
