//! The command line, as a process.

use crate::support::*;
use std::io::Write;
use std::process::{Command, Stdio};

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

fn start(arguments: &str) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fitout"));
    command
        .args(arguments.split_whitespace())
        .env_remove("CLICOLOR_FORCE")
        .env("COLUMNS", "100");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn fitout(arguments: &str, input: &str) -> Ran {
    let mut child = start(arguments);
    // It may have ended without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

#[test]
fn bad_input_exits_1_with_every_cause_and_no_manifests() {
    let input = deployment("d", &["App:1"]) + "---\na: b: c\n";
    for command in ["render", "render -o json", "images"] {
        let ran = fitout(&format!("{command} -"), &input);
        assert_eq!((ran.status, ran.stdout.as_str()), (1, ""), "{command}");
        for part in [
            "error[yaml-syntax]",
            "<stdin>:14",
            "a: b: c",
            "error[image-invalid]",
            "<stdin>:11:16",
            "image: App:1",
            "help: write `registry/",
            "2 errors",
        ] {
            assert!(ran.stderr.contains(part), "{part} in {}", ran.stderr);
        }
    }
    let explained = fitout("explain - -o json", &input);
    assert_eq!(
        (
            explained.status,
            &serde_json::from_str::<serde_json::Value>(&explained.stdout).unwrap()["ok"]
        ),
        (1, &false.into())
    );
    assert_eq!(fitout("render no-such-file", "").status, 1);
}

#[test]
fn wrong_usage_exits_2() {
    for arguments in [
        "",
        "render",
        "render - --no-such-flag",
        "render - -o xml",
        "render - --mirror quay.io",
    ] {
        assert_eq!(fitout(arguments, "").status, 2, "{arguments}");
    }
}

#[test]
fn list_flags_repeat_and_take_commas() {
    let ran = fitout(
        "images - --mirror a.example=m.example/a,b.example=m.example/b --mirror c.example=m.example/c",
        &deployment(
            "d",
            &["c.example/x", "b.example/x", "a.example/x", "a.example/x"],
        ),
    );
    assert_eq!(ran.stdout, "m.example/a/x\nm.example/b/x\nm.example/c/x\n");
}

#[test]
fn explain_says_what_won_what_lost_and_where() {
    insta::assert_snapshot!("explain", fitout("explain examples/llama-stack", "").stdout);
    assert!(
        fitout("explain examples/hosted-cluster", "")
            .stdout
            .contains("Secret clusters/edge-cluster-image-registry-operator: it needs the capability `ImageRegistry`")
    );
}

#[test]
fn a_pipe_gets_no_colour_and_no_control_characters_from_the_input() {
    let input = deployment("\"a\\e]0;title\\a\"", &["app:1"]).repeat(2) + "# \u{1b}[2J\n";
    for input in [input.replace("# \u{1b}[2J\n", ""), input] {
        let ran = fitout("explain -", &input);
        assert!(
            ran.stderr.contains('[') && !(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{7}'])
        );
    }
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let mut child = start("render -");
    drop(child.stdout.take());
    child
        .stdin
        .take()
        .unwrap()
        .write_all(config_map("c", &[]).as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn a_folder_gives_its_visible_manifests_and_offers_its_image_references() {
    let folder = tempfile::tempdir().unwrap();
    let case = blueprint(
        "imagesFrom: [image-references]",
        &deployment("d", &["app:1"]),
        "",
    );
    let references = "{kind: ImageStream, apiVersion: image.openshift.io/v1, spec: {tags: [{name: app, from: {kind: DockerImage, name: 'app:2'}}]}}";
    for file in case
        .file("image-references", references)
        .file("README.md", "a: [")
        .file(".ci.yaml", "a: [")
        .0
        .files
    {
        std::fs::write(folder.path().join(file.path), file.content).unwrap();
    }
    assert_eq!(
        fitout(&format!("images {}", folder.path().display()), "").stdout,
        "app:2\n"
    );
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let help = fitout("--help", "").stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.contains(&"render"));
    for command in commands {
        assert!(
            fitout(&format!("{command} --help"), "")
                .stdout
                .contains("Example"),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            fitout(&format!("completions {shell}"), "")
                .stdout
                .contains("from-namespace"),
            "{shell}"
        );
    }
}

/// The help comes from the comments of `Options`, and its order from two structs.
#[test]
fn help_lists_each_shared_flag_under_its_heading() {
    insta::assert_snapshot!("render_help", fitout("render --help", "").stdout);
}

#[test]
fn repeats_of_one_cause_are_shown_together() {
    let input = deployment("d", &["q.io/a:1", "q.io/b:1", "q.io/a:1", "q.io/a:1"]);
    let stderr = fitout("render - --disconnected", &input).stderr;
    assert_eq!(
        (
            stderr.matches("help:").count(),
            stderr.matches("`q.io/a:1`").count()
        ),
        (1, 1),
        "{stderr}"
    );
    for part in [
        "also <stdin>:13: a node cannot pull `q.io/b:1`",
        "also in 2 more places",
        "4 errors",
    ] {
        assert!(stderr.contains(part), "{part} in {stderr}");
    }
}

#[test]
fn the_flags_of_the_image_search_reach_the_core() {
    let input = object(
        "x.io/v1",
        "Widget",
        "w",
        "spec: {image: 'q.io/a:1', runner: b}",
    );
    let images = |flags: &str| fitout(&format!("images - {flags}"), &input).stdout;
    assert_eq!(images("--image-path Widget:spec.runner"), "b\nq.io/a:1\n");
    assert_eq!(
        [
            images("--image-search pod-specs"),
            images("--ignore-image q.io/a")
        ],
        ["", ""]
    );
}

#[test]
fn a_file_that_a_flag_names_is_not_read_again_through_its_folder() {
    let config = config_map("fitout-config", &[("image-overrides", "app: app:2")]);
    let blueprint = |manifests| {
        let spec = format!(
            "spec: {{allowedNamespaces: [default], components: [{{name: m, manifests: [{manifests}]}}]}}"
        );
        object("fitout.dev/v1alpha1", "Blueprint", "fitout", &spec)
    };
    let run = |arguments: &str, files: &[(&str, &str)]| {
        let folder = tempfile::tempdir().unwrap();
        let workload = deployment("d", &["app:1"]);
        for (path, text) in [("app/d.yaml", workload.as_str())].iter().chain(files) {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let arguments = arguments.replace("DIR", folder.path().to_str().unwrap());
        let ran = fitout(&arguments, "");
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.stderr);
        ran.stdout
    };
    let fix = ("app/fix.yaml", "app: app:2");
    let (whole, listed) = (blueprint("app"), blueprint("app/d.yaml"));
    for (arguments, files) in [
        ("DIR --overrides DIR/app/fix.yaml", &[fix][..]),
        ("DIR/app --overrides DIR/app/../app/fix.yaml", &[fix]),
        (
            "DIR --overrides DIR/app/fix.yaml",
            &[fix, ("b.yaml", &whole)],
        ),
        ("DIR --with DIR/c.yaml", &[("c.yaml", &config)]),
        (
            "DIR/app --with DIR/all --with DIR/all/prod",
            &[("all/prod/c.yaml", &config)],
        ),
        ("DIR --with DIR/context", &[("context/c.yaml", &config)]),
        ("DIR/app --with DIR", &[("c.yaml", &config)]),
        (
            "DIR --with DIR/app/../app/d.yaml",
            &[("b.yaml", &listed), ("c.yaml", &config)],
        ),
    ] {
        let yaml = run(&format!("render {arguments}"), files);
        assert!(yaml.contains("app:2"), "{arguments}: {yaml}");
        assert!(!yaml.contains("ConfigMap"), "{arguments}: {yaml}");
    }
    let login = [("auth.json", r#"{"auths": {}}"#)];
    assert_eq!(
        run("images DIR --authfile DIR/auth.json", &login),
        "app:1\n"
    );
    for (flag, text) in [("--new-overrides", fix.1), ("--new-with", &config)] {
        let diff = run(
            &format!("diff DIR {flag} DIR/new.yaml"),
            &[("new.yaml", text)],
        );
        assert!(diff.contains("0 added, 1 changed, 0 removed"), "{diff}");
    }
}
