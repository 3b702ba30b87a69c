//! Lists of images: what to copy, and who runs one.

use crate::cli::{Ran, fitout};
use crate::support::*;
use serde_json::json;
use std::path::Path;

/// `@A` and `@B` stand for two digests.
fn expand(text: &str) -> String {
    text.replace("@A", &format!("@sha256:{}", "a".repeat(64)))
        .replace("@B", &format!("@sha256:{}", "b".repeat(64)))
}

/// Runs `fitout images` on `files`. In `arguments` and in the output, `./` is their folder.
fn images(arguments: &str, files: &[(&str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        write(&folder.path().join(name), &expand(text));
    }
    images_in(folder.path(), arguments)
}

fn images_in(folder: &Path, arguments: &str) -> Ran {
    let prefix = format!("{}/", folder.display());
    let ran = fitout(
        &format!("images {}", expand(arguments).replace("./", &prefix)),
        "",
    );
    let shorten = |text: &str| {
        text.replace(&prefix, "./")
            .replace(&expand("@A"), "@A")
            .replace(&expand("@B"), "@B")
            .replace(&"a".repeat(64), "A")
            .replace(&"b".repeat(64), "B")
    };
    Ran {
        status: ran.status,
        stdout: shorten(&ran.stdout),
        stderr: shorten(&ran.stderr),
    }
}

fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn pairs(arguments: &str, running: &[&str], context: &str) -> Ran {
    let files = [
        ("in.yaml", &*deployment("d", running)),
        ("with.yaml", &format!("# Context\n{context}")),
    ];
    images(
        &format!("./in.yaml --with ./with.yaml -o pairs {arguments}"),
        &files,
    )
}

fn mirror_set(kind: &str, entries: &str) -> String {
    let spec = format!("spec: {{image{kind}Mirrors: [{entries}]}}");
    object(
        "config.openshift.io/v1",
        &format!("Image{kind}MirrorSet"),
        "set",
        &spec,
    )
}

#[test]
fn pairs_are_in_full_and_never_have_both_a_tag_and_a_digest() {
    let running = [
        "nginx",
        "docker.io/library/nginx:latest",
        "q.io/a:1@A",
        "q.io/b@B",
        "m.io/q/copied:1",
    ];
    let ran = pairs(
        "--mirror docker.io=m.io/hub,q.io=m.io/q --strict",
        &running,
        "",
    );
    let want = "docker.io/library/nginx:latest m.io/hub/library/nginx:latest\nq.io/a@A m.io/q/a:1\nq.io/b@B m.io/q/b:digest-B\n";
    assert_eq!(
        (ran.status, ran.stdout.as_str()),
        (0, want),
        "{}",
        ran.stderr
    );
}

#[test]
fn no_copy_takes_a_tag_from_another() {
    let copies = |running: &[&str]| pairs("--mirror q.io=m.io,r.io=m.io", running, "");
    assert_eq!(
        copies(&["q.io/a:1@A", "q.io/a:1@B"]).stdout,
        "q.io/a@A m.io/a:digest-A\nq.io/a@B m.io/a:digest-B\n"
    );
    assert_eq!(
        copies(&["q.io/a:1@A", "q.io/a:1"]).stdout,
        "q.io/a:1 m.io/a:1\nq.io/a@A m.io/a:digest-A\n"
    );
    let clash = copies(&["q.io/a:1", "r.io/a:1"]);
    assert_eq!((clash.status, clash.stdout.as_str()), (1, ""));
    assert!(
        clash
            .stderr
            .contains("several images would be copied to `m.io/a:1`: `q.io/a:1`, `r.io/a:1`")
    );
}

#[test]
fn pairs_lead_to_the_first_mirror_that_a_node_tries() {
    let sets = mirror_set(
        "Digest",
        "{source: q.io, mirrors: [one.io/q, two.io/q]}, {source: m.io, mirrors: [site.io]}",
    );
    let ran = pairs(
        "--mirror r.io=m.io/r",
        &[
            "q.io/a:1@A",
            "r.io/b@B",
            "q.io/by-tag:1",
            "one.io/q/copied:1",
        ],
        &sets,
    );
    assert_eq!(
        (ran.status, ran.stdout.as_str()),
        (0, "q.io/a@A one.io/q/a:1\nr.io/b@B site.io/r/b:digest-B\n")
    );
    assert!(
        ran.stderr
            .contains("leaves out what no mirror covers: `q.io/by-tag:1`\n"),
        "{}",
        ran.stderr
    );
}

#[test]
fn an_image_with_no_mirror_is_a_warning_and_no_mirror_at_all_an_error() {
    let running = [
        "q.io/a:1",
        "r.io/b:1",
        "image-registry.openshift-image-registry.svc:5000/team/c:1",
    ];
    let some = pairs("--mirror q.io=m.io", &running, "");
    assert_eq!(
        (some.status, some.stdout.as_str()),
        (0, "q.io/a:1 m.io/a:1\n")
    );
    assert!(
        some.stderr.contains("warning[image-list-incomplete]")
            && some.stderr.contains("covers: `r.io/b:1`\n")
    );
    for arguments in ["--mirror q.io=m.io --strict", ""] {
        let ran = pairs(arguments, &running, "");
        assert_eq!((ran.status, ran.stdout.as_str()), (1, ""), "{arguments}");
        assert!(
            ran.stderr.contains("error[image-list-incomplete]"),
            "{arguments}"
        );
    }
}

#[test]
fn an_image_set_names_a_locked_image_by_its_digest_alone() {
    let running = deployment(
        "d",
        &["q.io/a:1", "q.io/b:2@B", "registry.registry.svc/c:1"],
    );
    let lock = format!("q.io/a:1: sha256:{}", "a".repeat(64));
    let ran = images(
        "./in.yaml -o imageset --lock ./lock --mirror q.io=m.io",
        &[("in.yaml", &running), ("lock", &lock)],
    );
    assert!(
        ran.stdout
            .ends_with("  additionalImages:\n  - name: q.io/a@A\n  - name: q.io/b@B\n"),
        "{}",
        ran.stdout
    );
}

/// Under the narrow search, the argument is a suspect.
fn with_suspect() -> Case {
    blueprint(
        "imageSearch: PodSpecs",
        &(deployment("d", &["q.io/operator:1"]) + "        args: [--worker=q.io/worker:1]\n"),
        "",
    )
}

#[test]
fn a_list_that_may_be_incomplete_says_so_and_fails_when_strict() {
    let list = |options| fitout::images(&with_suspect().options(options).0, &Default::default());
    let lenient = list(json!({}));
    let warning = lenient.diagnostics.last().unwrap();
    assert_eq!(
        (lenient.images.len(), warning.code.as_str()),
        (1, "image-list-incomplete")
    );
    assert!(
        warning.message.ends_with("`q.io/worker:1`")
            && warning.severity == fitout::Severity::Warning
    );
    let strict = list(json!({"strict": true}));
    assert!(!strict.ok && strict.images.is_empty());
    assert!(list(json!({"strict": true, "allow": ["image-list-incomplete"]})).ok);
}

fn pod(name: &str, image: &str, image_id: &str) -> String {
    let status = json!({"containerStatuses": [{"name": "c", "image": image, "imageID": image_id}]});
    object(
        "v1",
        "Pod",
        name,
        &format!("spec: {{containers: [{{name: c, image: '{image}'}}]}}\nstatus: {status}"),
    )
}

fn users(arguments: &str, dump: &str) -> Ran {
    images(
        &format!("./dump.yaml --where {arguments}"),
        &[("dump.yaml", dump)],
    )
}

#[test]
fn where_finds_a_digest_in_the_status_of_pods_under_any_name() {
    let dump = deployment("a/web", &["q.io/web:1"])
        + &pod("a/web-1", "q.io/web:1", "q.io/web@A")
        + &pod("a/web-2", "q.io/web:1", "q.io/web@B")
        + &pod(
            "b/copy",
            "m.io/renamed:7",
            "docker-pullable://m.io/renamed@A",
        );
    for wanted in [
        "q.io/web@A",
        "q.io/web:1@A",
        "@A",
        &expand("@A").replace('@', ""),
    ] {
        let ran = users(wanted, &dump);
        assert_eq!(
            ran.stdout, "Pod a/web-1  c  q.io/web:1\nPod b/copy   c  m.io/renamed:7\n",
            "{wanted}"
        );
        assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "{wanted}");
    }
    assert_eq!(users("sha256:aaaa", &dump).status, 1);
}

#[test]
fn where_names_the_file_of_each_row_among_several_dumps() {
    let (bad, good) = (
        deployment("a/d", &["q.io/app:1"]),
        deployment("a/d", &["q.io/app:2"]),
    );
    let dumps = [
        ("east.yaml", &*bad),
        ("north.yaml", &good),
        ("west.yaml", &bad),
    ];
    let ran = images("./ --where q.io/app:1 --strict", &dumps);
    assert_eq!(
        ran.stdout,
        "Deployment a/d  c0  q.io/app:1  ./east.yaml\nDeployment a/d  c0  q.io/app:1  ./west.yaml\n"
    );
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));

    let (bad, good) = (
        pod("a/db-0", "q.io/db:1", "q.io/db@A"),
        pod("a/db-0", "q.io/db:1", "q.io/db@B"),
    );
    let ran = images(
        "./ --where @A",
        &[("east.yaml", &good), ("west.yaml", &bad)],
    );
    assert_eq!(ran.stdout, "Pod a/db-0  c  q.io/db:1  ./west.yaml\n");
}

#[test]
fn where_finds_the_copy_in_a_mirror() {
    let set = mirror_set("Digest", "{source: q.io/team, mirrors: [site.io/t]}");
    for (running, arguments) in [
        (
            "m.io/quay/team/app:1",
            "q.io/team/app:1 --mirror q.io=m.io/quay",
        ),
        (
            "m.io/app:1",
            "q.io/team/app --mirror q.io=m.io/quay,q.io/team=m.io",
        ),
        ("site.io/t/app@A", "q.io/team/app --with ./set.yaml"),
        ("m.io/q.io/team/app:1", "q.io/team/app:1"),
        ("m.io/all/q.io-5000/app:1", "q.io:5000/app"),
        ("m.io/docker.io/library/nginx:1", "nginx:1"),
    ] {
        let files = [
            (
                "dump.yaml",
                &*deployment("d", &[running, "m.io/quay/team/app-ui:1"]),
            ),
            ("set.yaml", &set),
        ];
        let ran = images(&format!("./dump.yaml --strict --where {arguments}"), &files);
        assert_eq!(
            ran.stdout,
            format!("Deployment d  c0  {running}\n"),
            "{arguments}: {}",
            ran.stderr
        );
    }
}

#[test]
fn where_reports_what_a_live_object_runs_whatever_the_overrides_say() {
    let files = [
        ("dump.yaml", &*pod("a/p", "q.io/app:1", "")),
        ("fix.yaml", "q.io/app: q.io/app:2"),
    ];
    let rows = |wanted: &str| {
        images(
            &format!("./dump.yaml --overrides ./fix.yaml --where {wanted}"),
            &files,
        )
        .stdout
    };
    assert_eq!(
        [rows("q.io/app:1"), rows("q.io/app:2")],
        ["Pod a/p  c  q.io/app:1\n", ""]
    );
}

#[test]
fn where_warns_of_all_that_it_cannot_rule_out() {
    let running = |image| deployment("d", &[image]);
    for (dump, wanted, want) in [
        (
            running("m.io/quay/team/app:1"),
            "q.io/team/app:1",
            "may be `q.io/team/app:1`: it has a similar name",
        ),
        (
            running("m.io/flat/app:1"),
            "q.io/team/app",
            "it has a similar name",
        ),
        (running("q.io/team/app:1"), "app", "it has a similar name"),
        (running("q.io/team/app:1"), "q.io", "it has a similar name"),
        (
            running("bitnami/redis:1"),
            "bitnami",
            "it has a similar name",
        ),
        (
            running("q.io/app:1"),
            "q.io/app@A",
            "its digest is not known",
        ),
        (
            pod("p", "q.io/app:1", &expand("@A").replace('@', "")),
            "q.io/app@A",
            "its digest is not known",
        ),
        (running("q.io/app:1"), "@A", "the input has no digest"),
        (
            running("q.io/app@A"),
            "q.io/app:1",
            "it is named by digest alone",
        ),
        (
            config_map("c", &[("a", "b")]),
            "q.io/app",
            "the input has no image",
        ),
    ] {
        let ran = users(wanted, &dump);
        assert_eq!((ran.status, ran.stdout.as_str()), (0, ""), "{wanted}");
        assert!(
            ran.stderr.contains("warning[image-use-uncertain]") && ran.stderr.contains(want),
            "{}",
            ran.stderr
        );
        assert_eq!(
            users(&format!("{wanted} --strict"), &dump).status,
            1,
            "{wanted}"
        );
    }
    let failed = "{apiVersion: v1, kind: List, items: []}";
    let ran = images(
        "./ --where q.io/app",
        &[
            ("east.yaml", &running("q.io/other:1")),
            ("west.yaml", failed),
        ],
    );
    assert!(
        ran.stderr.contains("./west.yaml: the file holds no object"),
        "{}",
        ran.stderr
    );

    let query = fitout::ImageQuery {
        repository: Some("q.io/worker".into()),
        ..Default::default()
    };
    let list = fitout::images(&with_suspect().0, &query);
    assert!(
        list.images.is_empty()
            && list
                .diagnostics
                .iter()
                .any(|it| it.code.as_str() == "image-use-uncertain")
    );
}

#[test]
fn an_empty_answer_says_what_was_searched() {
    let ran = users(
        "q.io/team/app:1 --strict",
        &deployment("d", &["q.io/team/app:2", "m.io/team/app:2", "nginx:1"]),
    );
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
    assert_eq!(
        ran.stderr,
        "note[image-not-in-use] `q.io/team/app:1` is not among the images of `./dump.yaml` (3 in all)\n"
    );
}

#[cfg(unix)]
mod links {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_dangling_link_fails_a_folder_only_if_it_is_named_like_a_manifest() {
        let folder = tempfile::tempdir().unwrap();
        write(
            &folder.path().join("app.yaml"),
            &deployment("d", &["q.io/app:1"]),
        );
        symlink("gone", folder.path().join("README.md")).unwrap();
        symlink("itself", folder.path().join("itself")).unwrap();
        assert_eq!(images_in(folder.path(), "./").stdout, "q.io/app:1\n");
        symlink("gone", folder.path().join("more.yaml")).unwrap();
        let ran = images_in(folder.path(), "./");
        assert!(
            ran.status == 1 && ran.stderr.contains("cannot read ./more.yaml"),
            "{}",
            ran.stderr
        );
    }

    #[test]
    fn a_folder_that_is_reached_twice_is_read_once_under_its_own_name() {
        let folder = tempfile::tempdir().unwrap();
        write(
            &folder.path().join("in/v1/app.yaml"),
            &deployment("d", &["q.io/app:1"]),
        );
        write(
            &folder.path().join("outside/db.yaml"),
            &deployment("db", &["q.io/app:2"]),
        );
        for (link, target) in [
            ("current", "v1"),
            ("v1/up", ".."),
            ("a", "../outside"),
            ("b", "../outside"),
        ] {
            symlink(target, folder.path().join("in").join(link)).unwrap();
        }
        let ran = images_in(folder.path(), "./in ./outside --strict");
        assert_eq!(
            (ran.stdout.as_str(), ran.stderr.as_str()),
            ("q.io/app:1\nq.io/app:2\n", "")
        );
        let rows = "Deployment db  c0  q.io/app:2  ./in/a/db.yaml\nDeployment d   c0  q.io/app:1  ./in/v1/app.yaml\n";
        assert_eq!(
            images_in(folder.path(), "./in --where q.io/app").stdout,
            rows
        );
    }

    #[test]
    fn two_blueprints_may_each_link_to_one_folder() {
        let folder = tempfile::tempdir().unwrap();
        write(
            &folder.path().join("common/app.yaml"),
            &deployment("${fitout.name}", &["q.io/app:1"]),
        );
        for name in ["one", "two"] {
            let spec =
                "spec: {allowedNamespaces: ['*'], components: [{name: main, manifests: [common]}]}";
            let own = folder.path().join("apps").join(name);
            write(
                &own.join("blueprint.yaml"),
                &object("fitout.dev/v1alpha1", "Blueprint", name, spec),
            );
            symlink("../../common", own.join("common")).unwrap();
            symlink(".", own.join("loop")).unwrap();
        }
        let ran = images_in(folder.path(), "./apps --where q.io/app");
        assert_eq!(ran.stdout.lines().count(), 2, "{}", ran.stderr);
    }
}
