//! What could go wrong only on wasm32, with its 32-bit sizes, its 1 MiB stack and no clock or randomness.

#![cfg(feature = "wasm")]

use fitout::{Code, File, Rendered, Request, render};
use wasm_bindgen_test::wasm_bindgen_test;

const HEAD: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\n";

fn render_in_team_a(text: &str) -> Rendered {
    let mut request = Request::new(vec![File::new("widget.yaml", text)]);
    request.options.namespace = Some("team-a".into());
    render(&request)
}

fn codes(rendered: &Rendered) -> Vec<Code> {
    rendered
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code)
        .collect()
}

/// The object itself and the innermost scalar are levels too.
fn nested(levels: usize) -> String {
    let depth = levels - 2;
    format!(
        "{HEAD}spec: {}1{}\n",
        "{a: ".repeat(depth),
        "}".repeat(depth)
    )
}

#[wasm_bindgen_test]
fn a_move_adds_one_line_and_keeps_the_rest() {
    let spec = "spec: {mode: 0644, answer: \"yes\"} # as typed\n";
    assert_eq!(
        render_in_team_a(&format!("{HEAD}{spec}")).yaml,
        format!("{HEAD}  namespace: team-a\n{spec}")
    );
}

#[wasm_bindgen_test]
fn integers_wider_than_a_pointer_survive_a_rewrite() {
    // The namespace cannot be added in place through an alias, so the numbers are written from the tree.
    let text = "apiVersion: example.com/v1\nkind: Widget\nspec:\n  owner: &meta {name: w}\n  \
                sizes: [4294967297, 9007199254740993, -9223372036854775808]\nmetadata: *meta\n";
    let yaml = render_in_team_a(text).yaml;
    assert!(yaml.contains("namespace: team-a"), "{yaml}");
    for number in ["4294967297", "9007199254740993", "-9223372036854775808"] {
        assert!(yaml.contains(number), "{number} is not in {yaml}");
    }
}

#[wasm_bindgen_test]
fn the_deepest_accepted_nesting_fits_the_stack() {
    assert!(render_in_team_a(&nested(200)).ok);
    assert_eq!(
        codes(&render_in_team_a(&nested(201))),
        [Code::LimitExceeded]
    );
}

#[wasm_bindgen_test]
fn nesting_far_past_the_limit_is_named_as_that() {
    for opener in ["[", "{a: ", "- "] {
        let rendered = render_in_team_a(&format!("{HEAD}spec:\n  {}", opener.repeat(100_000)));
        assert_eq!(codes(&rendered), [Code::LimitExceeded], "{opener}");
    }
}

#[wasm_bindgen_test]
fn aliases_that_expand_past_32_bits_are_refused() {
    let levels: String = (1..=40)
        .map(|n| format!("  l{n}: &l{n} [*l{0}, *l{0}]\n", n - 1))
        .collect();
    let rendered = render_in_team_a(&format!("{HEAD}spec:\n  l0: &l0 [x]\n{levels}"));
    assert_eq!(codes(&rendered), [Code::LimitExceeded]);
}
