//! A fix is a flag on the command line, and never one in a cluster.

use crate::cli::fitout;
use crate::layers::sources;
use crate::support::*;
use regex_lite::Regex;

#[test]
fn each_host_words_a_fix_for_its_users() {
    let pod = deployment("web", &["web:1"]);
    let restarts = pod.replace(
        "  name: web\n",
        "  name: web\n  annotations: {fitout.dev/restart-on: absent}\n",
    );
    for (case, code, on_command_line, in_cluster) in [
        (
            blueprint("allowedNamespaces: [other]", &pod, ""),
            "namespace-not-allowed",
            "use a namespace that its `allowedNamespaces` matches (other), in the Operand or with `-n`",
            Some("use a namespace that the Blueprint's `allowedNamespaces` matches"),
        ),
        (
            blueprint("", &restarts, ""),
            "restart-source-missing",
            "create it; on the command line, give it with `--with`",
            Some("create it"),
        ),
        (
            blueprint("", "a: b", ""),
            "object-invalid",
            "a manifest has `apiVersion`, `kind` and `metadata.name`; give a catalogue with `--images`",
            Some("a manifest has `apiVersion`, `kind` and `metadata.name`"),
        ),
        (
            blueprint("", &object("example.com/v1", "Widget", "one", ""), ""),
            "scope-guessed",
            "give its CRD with `--with`",
            None,
        ),
        (
            blueprint("trust: {volume: A}", &pod, ""),
            "field-invalid",
            "use lower-case letters, digits and `-`",
            Some("use lower-case letters, digits and `-`"),
        ),
    ] {
        let fault = case.diagnostic(code);
        assert_eq!(
            (fault.help.as_deref(), fault.help_in_cluster().as_deref()),
            (Some(on_command_line), in_cluster)
        );
    }
}

/// A cluster is shown nothing that these say.
const ONLY_FOR_THE_COMMAND_LINE: [&str; 4] = [
    "src/bin",
    "src/commands",
    "src/diff",
    "src/diagnostic/fix/command_line.rs",
];

/// Messages and reasons that tell of a flag which was given. They are no help.
const ABOUT_A_GIVEN_FLAG: [&str; 8] = [
    "`--overrides` does not read",
    "bound by `--bind`",
    "from `--proxy`",
    r#""--proxy""#,
    r#""--no-proxy""#,
    "`--trust-skip {skip}` names it",
    "`--trust-skip {skip}` names nothing",
    "`--trust-skip {skip}` is not KIND/NAME",
];

#[test]
fn no_help_that_a_cluster_can_show_names_a_flag() {
    let usage = fitout("render --help", "").stdout;
    let flags = Regex::new("--[a-z][a-z-]+").unwrap();
    let flags: Vec<&str> = flags.find_iter(&usage).map(|flag| flag.as_str()).collect();
    assert!(flags.contains(&"--with"), "{usage}");
    let names_flag = Regex::new(&format!(r#"`-n[ `]|[`" ]({})[`" ]"#, flags.join("|"))).unwrap();
    let flag_help = Regex::new(r#"\.flag_help\(\s*(format!\(\s*)?"(?s:[^"\\]|\\.)*""#).unwrap();

    let mut found = Vec::new();
    for file in sources().filter(|file| {
        !ONLY_FOR_THE_COMMAND_LINE
            .iter()
            .any(|path| file.starts_with(path))
    }) {
        let text = std::fs::read_to_string(&file).unwrap();
        let code =
            flag_help.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "");
        for line in code
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("//"))
        {
            if names_flag.is_match(line)
                && !ABOUT_A_GIVEN_FLAG.iter().any(|known| line.contains(known))
            {
                found.push(format!("{}: {line}", file.display()));
            }
        }
    }
    assert_eq!(found, NONE, "give each as a `Fix`, or with `flag_help`");
}
