//! `images -o mirror-sets` and `-o containerd`. A real node reads the second in `tests/node`.

use crate::cli::fitout;
use crate::support::*;
use serde_json::json;

#[test]
fn the_printed_mirror_sets_send_a_node_where_the_copies_go() {
    let pinned = format!("q.io/team/db@sha256:{}", "a".repeat(64));
    let input = deployment("d", &["nginx:1", "q.io/team/web:1", &pinned]);
    let mirrors = "--mirror q.io/team=m.io/other --mirror *=m.io/all";
    let sets = fitout(&format!("images - {mirrors} -o mirror-sets"), &input);
    assert_eq!(sets.status, 0, "{}", sets.stderr);
    let case = plain(&input).with(&sets.stdout);
    let plan = case.options(json!({"disconnected": true})).plan();
    let first_tried = plan.operands[0].images.iter().map(|it| &it.pull_order[0]);
    let rewritten = fitout(&format!("images - {mirrors}"), &input).stdout;
    let mut first_tried = Vec::from_iter(first_tried);
    first_tried.sort();
    assert_eq!(first_tried, Vec::from_iter(rewritten.lines()));

    let name_in = |sets: &str| sets.lines().next().unwrap().to_owned();
    let other = deployment("d", &["q.io/team/other:1"]);
    let other = fitout(&format!("images - {mirrors} -o mirror-sets"), &other);
    assert_ne!(name_in(&sets.stdout), name_in(&other.stdout));
}

#[test]
fn hosts_files_keep_earlier_mirrors_and_nobody_elses_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let write = |mirror: &str, image: &str| {
        let flags = format!(
            "--hosts-dir {} --insecure-registry plain.io",
            folder.path().display()
        );
        let command = format!("images - -o containerd {flags} --mirror {mirror}");
        fitout(&command, &deployment("d", &[image]))
    };
    for mirror in ["*=m.io", "docker.io=plain.io", "*=m.io"] {
        assert_eq!(write(mirror, "nginx:1").status, 0);
    }
    let path = folder.path().join("docker.io/hosts.toml");
    let settings = "capabilities = [\"pull\", \"resolve\"]\noverride_path = true\n";
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        format!(
            "# Written by Fitout.\n\n[host.\"https://m.io/v2/docker.io\"]\n{settings}\n[host.\"http://plain.io/v2\"]\n{settings}"
        )
    );

    std::fs::write(&path, "server = \"https://own.io\"\n").unwrap();
    let refused = write("*=m.io", "nginx:1");
    assert!(refused.status == 1 && refused.stderr.contains("Fitout did not write"));
    assert!(std::fs::read_to_string(&path).unwrap().contains("own.io"));

    let moved = write("q.io/team=m.io/other", "q.io/team/web:1");
    assert!(moved.status == 1 && moved.stderr.contains("changes the path"));
}
