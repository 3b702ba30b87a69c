//! Tags locked to digests. Real registries are in `tests/registry`.

use crate::cli::fitout;
use crate::support::*;
use fitout::registry::{
    Answer, Descriptor, Digest, Document, Fault, LockFile, Manifest, Presence, Registries,
    Repository, Update, check_images, lock,
};
use fitout::{Diagnostic, File, ImageRule};
use serde_json::json;
use std::sync::Mutex;

fn document(letter: char) -> Document {
    let config = json!({"digest": Digest::of(letter.to_string().as_bytes()), "size": 1});
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": []});
    Document::parse(manifest.to_string().into_bytes()).unwrap()
}

fn digest(letter: char) -> String {
    document(letter).digest.to_string()
}

/// `#a` and `#b` stand for two digests.
fn expand(text: &str) -> String {
    text.replace("#a", &digest('a')).replace("#b", &digest('b'))
}

fn locked(mut case: Case, text: &str) -> Case {
    case.0.options.lock = Some(File::new("images.lock", expand(text)));
    case
}

fn running(images: &[&str]) -> Case {
    plain(&expand(&deployment("d", images)))
}

/// Answers each `REPOSITORY TAG-OR-DIGEST` by a function, and remembers the questions.
struct Table<F>(F, Mutex<Vec<String>>);

fn table<F: Fn(&str) -> Answer>(answer: F) -> Table<F> {
    Table(answer, Mutex::default())
}

impl<F> Table<F> {
    fn questions(&self) -> Vec<String> {
        self.1.lock().unwrap().clone()
    }
}

impl<F: Fn(&str) -> Answer + Sync> Registries for Table<F> {
    fn digest(&self, manifest: &Manifest) -> Answer {
        let question = format!("{} {}", manifest.repository, manifest.version);
        let question = question.replace(&digest('a'), "#a");
        self.1.lock().unwrap().push(question.clone());
        self.0(&question)
    }

    fn document(&self, manifest: &Manifest) -> Result<Document, Fault> {
        let is_a = self.digest(manifest)? == digest('a');
        Ok(document(if is_a { 'a' } else { 'b' }))
    }

    fn has_blob(&self, _: &Repository, _: &Descriptor) -> Result<bool, Fault> {
        Ok(true)
    }

    fn configuration(&self, _: &Repository, _: &Descriptor) -> Result<Vec<u8>, Fault> {
        Err(Fault::Missing)
    }

    fn referrers(&self, _: &Repository, _: &Digest) -> Result<Option<Vec<Descriptor>>, Fault> {
        Ok(None)
    }
}

fn entries(file: &LockFile) -> Vec<String> {
    file.text
        .lines()
        .skip(1)
        .map(|line| line.replace(&digest('a'), "#a").replace(&digest('b'), "#b"))
        .collect()
}

fn summary(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics
        .iter()
        .map(|it| format!("{:?} {}", it.severity, it.code))
        .filter(|it| !it.starts_with("Note"))
        .collect()
}

const KEEP: Update = Update::Only(Vec::new());

#[test]
fn the_lock_comes_after_overrides_and_before_mirrors_and_policy() {
    let set = "spec: {imageDigestMirrors: [{source: r.io, mirrors: [site.io]}]}";
    let case = running(&["q.io/app:1", "r.io/db:1"])
        .overrides("q.io/app: q.io/app:2")
        .with(&object(
            "config.openshift.io/v1",
            "ImageDigestMirrorSet",
            "set",
            set,
        ))
        .options(json!({"mirror": ["q.io=m.io"], "disconnected": true}));
    assert_eq!(case.errors(), ["image-not-mirrored"]);
    let case = locked(case, "r.io/db:1: #b\nq.io/app:2: #a");
    assert_eq!(case.images(), ["m.io/app:2@#a", "r.io/db:1@#b"].map(expand));
    let steps = &case.plan().operands[0].images[0].steps;
    let rules: Vec<ImageRule> = steps.iter().map(|step| step.rule).collect();
    assert_eq!(
        rules,
        [
            ImageRule::Manifest,
            ImageRule::Override,
            ImageRule::Lock,
            ImageRule::Mirror
        ]
    );
    assert_eq!(steps[2].at.to_string(), "images.lock:2");
}

#[test]
fn keys_match_in_any_spelling_and_a_second_pass_changes_nothing() {
    let text = "nginx: #a\nindex.docker.io/team/app:1: #b\nQ.IO/app:1: #a\ndocker.io/library/nginx:latest: #a";
    let own = "image-registry.openshift-image-registry.svc:5000/team/built:1";
    let case = locked(
        running(&[
            "library/nginx",
            "team/app:1",
            "q.io/app:1",
            "q.io/app:1@#b",
            own,
        ]),
        text,
    );
    assert_eq!(
        case.images(),
        [
            "library/nginx:latest@#a",
            "team/app:1@#b",
            "q.io/app:1@#a",
            "q.io/app:1@#b",
            own
        ]
        .map(expand)
    );
    assert_eq!(locked(plain(&case.yaml()), text).yaml(), case.yaml());
}

#[test]
fn a_lock_reads_alike_however_it_is_saved() {
    let (yaml, want) = (
        expand("# A lock\r\nq.io/app:1: #a\r\n"),
        [expand("q.io/app:1@#a")],
    );
    let utf16: Vec<u8> = format!("\u{feff}{yaml}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        format!("\u{feff}{yaml}").into_bytes(),
        utf16,
        expand(r##"{"q.io/app:1": "#a"}"##).into_bytes(),
    ] {
        let mut case = running(&["q.io/app:1"]);
        case.0.options.lock = Some(File::new("images.lock", bytes));
        assert_eq!(case.images(), want);
    }
    let configured =
        running(&["q.io/app:1"]).with(&config_map("fitout-config", &[("image-lock", &yaml)]));
    assert_eq!(configured.images(), want);
    assert_eq!(
        locked(configured, "q.io/app:1: #b").images(),
        [expand("q.io/app:1@#b")]
    );
}

#[test]
fn a_tag_that_the_lock_lacks_is_an_error() {
    for text in ["q.io/app:2: #a", "{}", "# Nothing yet"] {
        assert!(
            locked(running(&["q.io/app:1"]), text)
                .fix_for("image-not-locked")
                .contains("fitout lock"),
            "{text}"
        );
    }
    let emptied =
        running(&["q.io/app:1"]).with(&config_map("fitout-config", &[("image-lock", "")]));
    assert_eq!(emptied.errors(), ["image-not-locked"]);
}

#[test]
fn a_broken_lock_gives_one_error_that_says_why() {
    for (text, want) in [
        (" \n", "the lock is blank"),
        ("- q.io/app:1", "must be a mapping"),
        ("q.io/app:1@#a", "must be a mapping"),
        ("q.io/App:1: #a", "capital letters"),
        ("q.io/app:1@#a: #a", "a lock's keys are tags"),
        ("q.io/app:1: sha256:abc", "64 lowercase hex digits"),
        ("q.io/app:1: q.io/app@#a", "is not valid"),
        ("q.io/app:1:", "for a digest"),
        (
            "nginx:1: #a\nlibrary/nginx:1: #b",
            "another spelling, in images.lock:1",
        ),
        ("apiVersion: v1\nkind: ConfigMap", "a Kubernetes object"),
    ] {
        let case = locked(running(&["q.io/app:1", "q.io/db:1"]), text);
        assert_eq!(case.errors(), ["image-lock-invalid"], "{text}");
        let fault = case.diagnostic("image-lock-invalid");
        assert!(
            fault.message.contains(want) && fault.at.file.as_deref() == Some("images.lock"),
            "{fault:?}"
        );
    }
}

#[test]
fn explain_shows_the_lock_and_diff_a_digest_that_moved() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ['a', 'b'].map(|letter| {
        let path = folder.path().join(format!("{letter}.lock"));
        std::fs::write(&path, format!("q.io/app:1: {}", digest(letter))).unwrap();
        path.display().to_string()
    });
    let input = deployment("d", &["q.io/app:1"]);
    assert!(
        fitout(&format!("explain - --lock {old}"), &input)
            .stdout
            .contains(&expand("lock   q.io/app:1@#a"))
    );
    let diff = fitout(
        &format!("diff - --lock {old} --new-lock {new} -o json"),
        &input,
    )
    .stdout;
    let diff: serde_json::Value = serde_json::from_str(&diff).unwrap();
    let change = &diff["images"][0];
    assert_eq!(
        [&change["from"], &change["to"]],
        [&expand("q.io/app:1@#a"), &expand("q.io/app:1@#b")]
    );
    assert!(
        change["reason"].as_str().unwrap().ends_with("the lock") && diff["restarts"][0].is_object()
    );
}

#[test]
fn locking_asks_once_for_each_tag_where_it_is_published() {
    let images = [
        "q.io/b:1",
        "nginx",
        "docker.io/library/nginx:latest",
        "q.io/c:1@#b",
        "r.ns.svc/d:1",
        "'[::1]:5000/e:1'",
    ];
    let case = running(&images).options(json!({"mirror": ["q.io=m.io"]}));
    let registries = table(|_| Ok(digest('a')));
    let file = lock(&case.0, &KEEP, &registries);
    assert_eq!(
        registries.questions(),
        [
            "[::1]:5000/e 1",
            "docker.io/library/nginx latest",
            "q.io/b 1"
        ]
    );
    assert_eq!(
        entries(&file),
        [
            "\"[::1]:5000/e:1\": #a",
            "docker.io/library/nginx:latest: #a",
            "q.io/b:1: #a"
        ]
    );
    assert_eq!(locked(case, &file.text).errors(), NONE);
}

#[test]
fn the_lock_of_a_blueprint_covers_every_choice() {
    let file = lock(
        &example("llama-stack").0,
        &KEEP,
        &table(|_| Ok(digest('a'))),
    );
    assert_eq!(entries(&file).len(), 6, "{}", file.text);
    for options in [
        json!({"release": "2.26.0"}),
        json!({"bind": ["llama-stack=rh-dev"]}),
        json!({}),
    ] {
        assert!(
            locked(example("llama-stack").options(options), &file.text).images()[0]
                .ends_with(&digest('a'))
        );
    }
}

#[test]
fn entries_stay_unless_they_are_to_be_updated() {
    let case = locked(
        running(&["q.io/a:1", "q.io/a:2", "q.io/new:1"]),
        "q.io/a:1: #a\nq.io/a:2: #a\nunused:1: #a",
    );
    let after = |update: Update| lock(&case.0, &update, &table(|_| Ok(digest('b'))));
    let only = |name: &str| Update::Only(vec![name.into()]);
    let (unused, new) = ("docker.io/library/unused:1: #a", "q.io/new:1: #b");
    assert_eq!(
        entries(&after(KEEP)),
        [unused, "q.io/a:1: #a", "q.io/a:2: #a", new]
    );
    assert_eq!(
        entries(&after(only("q.io/a:2"))),
        [unused, "q.io/a:1: #a", "q.io/a:2: #b", new]
    );
    assert_eq!(
        entries(&after(only("q.io/a"))),
        [unused, "q.io/a:1: #b", "q.io/a:2: #b", new]
    );
    assert_eq!(
        entries(&after(Update::All)),
        ["q.io/a:1: #b", "q.io/a:2: #b", new]
    );
    let typo = after(only("q.io/nwe"));
    assert_eq!(
        (typo.text.as_str(), typo.diagnostics[0].help.as_deref()),
        ("", Some("did you mean `q.io/new`?"))
    );
}

#[test]
fn a_mirror_answers_for_a_source_that_is_out_of_reach() {
    let case = || running(&["q.io/app:1"]).options(json!({"mirror": ["q.io=m.io/q"]}));
    let disconnected = case().options(json!({"mirror": ["q.io=m.io/q"], "disconnected": true}));
    let from_mirror = vec!["q.io/app:1: #b"];
    for (case, source, asked, want, faults) in [
        (
            disconnected,
            Ok(digest('a')),
            "m.io/q/app 1",
            from_mirror.clone(),
            "",
        ),
        (
            case(),
            Ok(digest('a')),
            "q.io/app 1",
            vec!["q.io/app:1: #a"],
            "",
        ),
        (
            case(),
            Err(down()),
            "q.io/app 1, m.io/q/app 1",
            from_mirror,
            "Warning registry-unreachable",
        ),
        (
            case(),
            Err(Fault::Missing),
            "q.io/app 1",
            vec![],
            "Error registry-image-missing",
        ),
    ] {
        let registries = table(|question| match question {
            "q.io/app 1" => source.clone(),
            _ => Ok(digest('b')),
        });
        let file = lock(&case.0, &KEEP, &registries);
        assert_eq!(registries.questions().join(", "), asked);
        assert_eq!(entries(&file), want);
        assert_eq!(summary(&file.diagnostics).concat(), faults);
    }
}

fn down() -> Fault {
    Fault::Unreachable {
        reason: "it is down".into(),
        help: "wait".into(),
    }
}

#[test]
fn every_failure_is_reported_and_leaves_no_lock() {
    let case = running(&["q.io/good:1", "q.io/gone:1", "down.io/a:1", "down.io/b:1"]);
    let registries = table(|question| match question {
        "q.io/good 1" => Ok(digest('a')),
        "q.io/gone 1" => Err(Fault::Missing),
        _ => Err(down()),
    });
    let file = lock(&case.0, &KEEP, &registries);
    let messages: Vec<&str> = file
        .diagnostics
        .iter()
        .map(|it| it.message.as_str())
        .collect();
    let want = [
        "`down.io` gives no answer about `down.io/a:1`, `down.io/b:1`: it is down",
        "`q.io` does not have `q.io/gone:1`",
    ];
    assert_eq!((file.text.as_str(), messages), ("", want.into()));

    let registries = table(|_| Ok(digest('a')));
    assert_eq!(
        lock(&running(&["q.io/good:1", "Bad"]).0, &KEEP, &registries).text,
        ""
    );
    assert_eq!(registries.questions(), NONE);
}

#[test]
fn a_locked_image_is_there_if_its_digest_is() {
    let case = locked(
        running(&["q.io/app:1"]).options(json!({"mirror": ["q.io=m.io"]})),
        "q.io/app:1: #a",
    );
    let (a, b, missing) = (Ok(digest('a')), Ok(digest('b')), Err(Fault::Missing));
    for (by_tag, by_digest, status, want) in [
        (&a, &a, Presence::Present, vec![]),
        (&missing, &a, Presence::Present, vec![]),
        (
            &b,
            &a,
            Presence::Present,
            vec!["Warning registry-digest-differs"],
        ),
        (
            &b,
            &missing,
            Presence::Differs,
            vec!["Error registry-digest-differs"],
        ),
        (
            &missing,
            &missing,
            Presence::Missing,
            vec!["Error registry-image-missing"],
        ),
        (
            &a,
            &Err(down()),
            Presence::Unreachable,
            vec!["Error registry-unreachable"],
        ),
    ] {
        let registries = table(|question| match question {
            "m.io/app 1" => by_tag.clone(),
            "m.io/app #a" => by_digest.clone(),
            _ => Err(Fault::Missing),
        });
        let check = check_images(&case.0, &[], &registries);
        assert_eq!(
            (check.images[0].status, check.ok),
            (status, status == Presence::Present),
            "{want:?}"
        );
        assert_eq!(summary(&check.diagnostics), want);
    }
}

#[test]
fn the_check_tries_what_a_node_would_and_no_source_when_disconnected() {
    let set = "spec: {imageTagMirrors: [{source: q.io, mirrors: [one.io, two.io]}]}";
    let set = object("config.openshift.io/v1", "ImageTagMirrorSet", "set", set);
    let (warning, error) = (
        "Warning registry-image-missing",
        "Error registry-image-missing",
    );
    for (holder, disconnected, asked, want) in [
        ("one.io", true, "one.io", vec![]),
        ("two.io", true, "one.io two.io", vec![warning]),
        ("q.io", false, "one.io two.io q.io", vec![warning, warning]),
        ("q.io", true, "one.io two.io", vec![error, error]),
    ] {
        let case = running(&["q.io/app:1"])
            .with(&set)
            .options(json!({"disconnected": disconnected}));
        let registries = table(|question| {
            if question.starts_with(holder) {
                Ok(digest('a'))
            } else {
                Err(Fault::Missing)
            }
        });
        let check = check_images(&case.0, &[], &registries);
        assert_eq!(
            registries.questions().join(" ").replace("/app 1", ""),
            asked
        );
        assert_eq!(summary(&check.diagnostics), want, "{holder}");
    }
}

#[test]
fn the_clusters_own_registry_is_not_asked() {
    let check = check_images(
        &running(&["r.ns.svc:5000/app:1"]).0,
        &[],
        &table(|question| panic!("{question}")),
    );
    assert_eq!(check.images[0].status, Presence::Skipped);
    assert_eq!(
        summary(&check.diagnostics),
        ["Warning registry-unreachable"]
    );
}
