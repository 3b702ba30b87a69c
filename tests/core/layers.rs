//! Imports point down the layers that `docs/architecture.md` lists.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The rows of the page's table of layers, from the top.
fn layers() -> Vec<Vec<String>> {
    let page = std::fs::read_to_string("docs/architecture.md").unwrap();
    let table = page
        .split("## Layers")
        .nth(1)
        .unwrap()
        .split("\n## ")
        .next()
        .unwrap();
    let rows = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|row| row.split('|').nth(1).unwrap());
    rows.map(|cell| {
        cell.split('`')
            .skip(1)
            .step_by(2)
            .map(String::from)
            .collect()
    })
    .collect()
}

pub fn sources() -> impl Iterator<Item = PathBuf> {
    let paths = walkdir::WalkDir::new("src")
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

/// The first name of each path that starts with `prefix`, outside the file's tests.
fn names_after(prefix: &str, file: &Path) -> BTreeSet<String> {
    let text = std::fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let first_name = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let paths = code
        .split(prefix)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    paths.map(first_name).collect()
}

#[test]
fn a_module_imports_only_from_the_layers_below_it() {
    let layers = layers();
    let layer_of = |module: &str| {
        layers
            .iter()
            .position(|row| row.iter().any(|name| name == module))
    };
    let mut upward = Vec::new();
    for file in sources().filter(|file| !file.starts_with("src/bin") && !file.ends_with("lib.rs")) {
        let module = Path::new(file.iter().nth(1).unwrap())
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap();
        let own = layer_of(module)
            .unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"));
        for name in names_after("crate::", &file)
            .iter()
            .filter(|name| *name != module)
        {
            // What is no module is one of the crate's exports, which only the top layer may use.
            if layer_of(name).map_or(own > 0, |other| other <= own) {
                upward.push(format!("{} uses crate::{name}", file.display()));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

/// For each file or folder of a folder, the others that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn sibling_imports(folder: &Path) -> Imports {
    let root = if folder.starts_with("src/bin") {
        "src/bin/fitout"
    } else {
        "src"
    };
    let modules = folder
        .strip_prefix(root)
        .unwrap()
        .iter()
        .map(|name| format!("{}::", name.display()));
    let absolute = String::from("crate::") + &modules.collect::<String>();
    let mut imports = Imports::new();
    for file in sources()
        .filter(|file| file.starts_with(folder) && (root != "src" || !file.starts_with("src/bin")))
    {
        let inside = file.strip_prefix(folder).unwrap();
        let own = Path::new(inside.iter().next().unwrap())
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let mut names = names_after(&absolute, &file);
        if inside.iter().count() == 1 || inside == Path::new(&own).join("mod.rs") {
            names.extend(names_after("super::", &file));
        }
        names.remove(&own);
        imports.entry(own).or_default().extend(names);
    }
    imports
}

/// What is left of `imports` without the modules that lead to no circle.
fn in_circles(mut imports: Imports) -> Imports {
    let is_leaf = |imports: &Imports, name: &String| {
        imports[name]
            .iter()
            .all(|other| !imports.contains_key(other))
    };
    while let Some(leaf) = imports.keys().find(|name| is_leaf(&imports, name)).cloned() {
        imports.remove(&leaf);
    }
    imports
}

#[test]
fn the_modules_of_a_folder_import_in_no_circle() {
    assert!(sibling_imports(Path::new("src/yaml"))["document"].contains("parse"));
    let folders: BTreeSet<PathBuf> = sources()
        .map(|file| file.parent().unwrap().to_owned())
        .collect();
    let circles = folders
        .iter()
        .map(|folder| (folder, in_circles(sibling_imports(folder))));
    assert_eq!(
        circles
            .filter(|(_, circle)| !circle.is_empty())
            .collect::<Vec<_>>(),
        []
    );
}
