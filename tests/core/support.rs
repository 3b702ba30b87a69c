//! Building requests, and looking into answers.

use fitout::{Diagnostic, File, Plan, Request, Severity};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const DIGEST: &str = "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

pub struct Case(pub Request);

/// Plain manifests.
pub fn plain(text: &str) -> Case {
    files(&[("in.yaml", text)])
}

pub fn files(files: &[(&str, &str)]) -> Case {
    of(files
        .iter()
        .map(|(path, text)| File::new(*path, *text))
        .collect())
}

pub fn folder(path: impl AsRef<Path>) -> Case {
    of(read_files(path.as_ref()))
}

pub fn example(name: &str) -> Case {
    folder(Path::new("examples").join(name))
}

pub fn of(files: Vec<File>) -> Case {
    let mut request = Request::new(files);
    request.now = Some("2027-01-01T00:00:00Z".into());
    Case(request)
}

/// A Blueprint `app` with one component of `manifests`, and its Operand `team/one`. The others are lines of a `spec`.
pub fn blueprint(spec: &str, manifests: &str, operand_spec: &str) -> Case {
    let mut spec = spec.to_owned();
    for (key, default) in [
        ("components", "[{name: main, manifests: [main.yaml]}]"),
        ("allowedNamespaces", "[team, other]"),
    ] {
        if !spec.contains(key) {
            spec += &format!("\n{key}: {default}");
        }
    }
    let blueprint = format!(
        "apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {{name: app}}\nspec:\n{}",
        indent(&spec, 2)
    );
    files(&[
        ("blueprint.yaml", &blueprint),
        ("main.yaml", manifests),
        ("operand.yaml", &operand("team", "one", operand_spec)),
    ])
}

pub fn operand(namespace: &str, name: &str, spec: &str) -> String {
    let head = format!(
        "apiVersion: fitout.dev/v1alpha1\nkind: Operand\nmetadata: {{name: {name}, namespace: {namespace}}}"
    );
    format!("{head}\nspec:\n  blueprint: app\n{}", indent(spec, 2))
}

pub fn indent(text: &str, by: usize) -> String {
    text.lines()
        .map(|line| format!("{}{line}\n", " ".repeat(by)))
        .collect()
}

/// `place` is `name` or `namespace/name`; `body` is the rest of the document.
pub fn object(api_version: &str, kind: &str, place: &str, body: &str) -> String {
    let (namespace, name) = place
        .split_once('/')
        .map_or((String::new(), place), |(ns, name)| {
            (format!("  namespace: {ns}\n"), name)
        });
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n{namespace}{body}\n"
    )
}

pub fn config_map(place: &str, data: &[(&str, &str)]) -> String {
    let data: String = data
        .iter()
        .map(|(key, text)| format!("  {key}: |\n{}", indent(text, 4)))
        .collect();
    object("v1", "ConfigMap", place, &format!("data:\n{data}"))
}

/// Its containers are `c0`, `c1` and so on.
pub fn deployment(place: &str, images: &[&str]) -> String {
    let containers: String = images
        .iter()
        .enumerate()
        .map(|(n, image)| format!("      - name: c{n}\n        image: {image}\n"))
        .collect();
    object(
        "apps/v1",
        "Deployment",
        place,
        &format!("spec:\n  template:\n    spec:\n      containers:\n{containers}"),
    )
}

pub fn read_files(path: &Path) -> Vec<File> {
    let entries = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let paths = entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    let wanted =
        paths.filter(|found| found == path || fitout::is_manifest_file(found.to_str().unwrap()));
    wanted
        .map(|path| File::new(path.to_str().unwrap(), std::fs::read(&path).unwrap()))
        .collect()
}

pub fn corpus(path: &str) -> PathBuf {
    Path::new(&std::env::var("FITOUT_CORPUS").unwrap()).join(path)
}

/// The pinned tool that `npm test` installs, or else the one on PATH.
pub fn tool(name: &str) -> PathBuf {
    Some(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(".tools/env/bin")
            .join(name),
    )
    .filter(|path| path.exists())
    .unwrap_or(name.into())
}

impl Case {
    pub fn options(mut self, options: Value) -> Self {
        let overrides = self.0.options.overrides;
        self.0.options = serde_json::from_value(options).unwrap();
        if self.0.options.overrides.is_empty() {
            self.0.options.overrides = overrides;
        }
        self
    }

    pub fn namespace(self, namespace: &str) -> Self {
        self.options(json!({"namespace": namespace}))
    }

    pub fn overrides(mut self, text: &str) -> Self {
        self.0.options.overrides = vec![File::new("overrides.yaml", text)];
        self
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.0.files.retain(|file| file.path != path);
        self.0.files.push(File::new(path, text));
        self
    }

    pub fn with(mut self, text: &str) -> Self {
        self.0.context.push(File::new(
            format!("context{}.yaml", self.0.context.len()),
            text,
        ));
        self
    }

    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.0.context.extend(read_files(path.as_ref()));
        self
    }

    pub fn unreadable(mut self, id: &str) -> Self {
        self.0.unreadable.push(id.into());
        self
    }

    pub fn plan(&self) -> Plan {
        fitout::plan(&self.0)
    }

    #[track_caller]
    pub fn good_plan(&self) -> Plan {
        let plan = self.plan();
        assert!(plan.ok, "{:#?}", plan.diagnostics);
        plan
    }

    #[track_caller]
    pub fn yaml(&self) -> String {
        let rendered = fitout::render(&self.0);
        assert!(rendered.ok, "{:#?}", rendered.diagnostics);
        rendered.yaml
    }

    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        let rendered = fitout::render_json(&self.0);
        assert!(rendered.ok, "{:#?}", rendered.diagnostics);
        serde_json::from_value(
            serde_json::from_str::<Value>(&rendered.yaml).unwrap()["items"].take(),
        )
        .unwrap()
    }

    #[track_caller]
    pub fn only_of_kind(&self, kind: &str) -> Value {
        let mut found: Vec<Value> = self
            .objects()
            .into_iter()
            .filter(|object| object["kind"] == kind)
            .collect();
        assert_eq!(found.len(), 1, "{kind}");
        found.remove(0)
    }

    /// The text under `key` in the one ConfigMap that has it.
    #[track_caller]
    pub fn data(&self, key: &str) -> String {
        let objects = self.objects();
        let found = Vec::from_iter(objects.iter().filter_map(|it| it["data"][key].as_str()));
        assert_eq!(found.len(), 1, "{key}");
        found[0].into()
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<String> {
        self.good_plan()
            .operands
            .into_iter()
            .flat_map(|operand| operand.objects)
            .map(|object| object.id)
            .collect()
    }

    #[track_caller]
    pub fn images(&self) -> Vec<String> {
        self.good_plan()
            .operands
            .into_iter()
            .flat_map(|operand| operand.images)
            .map(|image| image.to)
            .collect()
    }

    pub fn codes(&self, severity: Severity) -> Vec<&'static str> {
        self.plan()
            .diagnostics
            .iter()
            .filter(|found| found.severity == severity)
            .map(|found| found.code.as_str())
            .collect()
    }

    /// Also checks that an error leaves no manifests.
    pub fn errors(&self) -> Vec<&'static str> {
        let (errors, rendered) = (self.codes(Severity::Error), fitout::render(&self.0));
        assert_eq!(rendered.ok, errors.is_empty());
        assert!(rendered.ok || rendered.yaml.is_empty());
        errors
    }

    #[track_caller]
    pub fn warnings(&self) -> Vec<&'static str> {
        self.good_plan();
        self.codes(Severity::Warning)
    }

    #[track_caller]
    pub fn diagnostic(&self, code: &str) -> Diagnostic {
        let diagnostics = self.plan().diagnostics;
        diagnostics
            .iter()
            .find(|found| found.code.as_str() == code)
            .unwrap_or_else(|| panic!("no {code} in {diagnostics:#?}"))
            .clone()
    }

    /// The help of the one error, which has this code.
    #[track_caller]
    pub fn fix_for(&self, code: &str) -> String {
        assert_eq!(self.errors(), [code]);
        self.diagnostic(code).help.unwrap()
    }
}

pub const NONE: [&str; 0] = [];
