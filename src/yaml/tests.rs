use super::*;
use crate::diagnostic::{Code, Diagnostic, Locate};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

fn read(text: &str) -> (Vec<Document>, Vec<Diagnostic>) {
    let mut faults = Vec::new();
    (
        read_documents(&Source::new("in.yaml", text), Keys::AsKubectl, &mut faults),
        faults,
    )
}

fn only(text: &str) -> Document {
    let (mut documents, faults) = read(text);
    assert_eq!((documents.len(), faults), (1, vec![]), "{text}");
    documents.remove(0)
}

fn edited(text: &str, edit: impl Fn(&mut Node)) -> String {
    let document = only(text);
    let mut root = document.root.clone();
    edit(&mut root);
    let out = document.text_for(&root).into_owned();
    assert_eq!(only(&out).root, root, "{out}");
    out
}

#[test]
fn setting_a_value_changes_only_its_bytes() {
    for (before, value, after) in [
        (
            "a:   old  # why\nb: 0644\n",
            json!("new"),
            "a:   new  # why\nb: 0644\n",
        ),
        ("a: 'old'\n", json!("it's"), "a: 'it''s'\n"),
        ("a: \"old\"\n", json!("new"), "a: \"new\"\n"),
        ("a: old\n", json!("no"), "a: \"no\"\n"),
        ("a: # why\nb: 1\n", json!("new"), "a: new # why\nb: 1\n"),
        ("a:\nb: 1\n", json!({"c": [1]}), "a:\n  c:\n  - 1\nb: 1\n"),
        (
            "a: {} # why\nb: 1\n",
            json!({"c": 1}),
            "a: # why\n  c: 1\nb: 1\n",
        ),
        (
            "a: >-\n  old\n\n# next\nb: 1\n",
            json!("new"),
            "a: >-\n  new\n\n# next\nb: 1\n",
        ),
        ("a: old\nb: 1\n", json!("x\ny\n"), "a: |\n  x\n  y\nb: 1\n"),
        (
            "b: 1 # why\n\n# end\n",
            json!("new"),
            "b: 1 # why\na: new\n\n# end\n",
        ),
        ("b: 1", json!("new"), "b: 1\na: new\n"),
        ("b: 1\r\n", json!({"c": 1}), "b: 1\r\na:\r\n  c: 1\r\n"),
        (
            "b: |\n  text\n# end\n",
            json!(1),
            "b: |\n  text\na: 1\n# end\n",
        ),
        ("b:\n  c:\n# end\n", json!(1), "b:\n  c:\na: 1\n# end\n"),
        ("{b: 1}\n", json!("new"), "{b: 1, \"a\": \"new\"}\n"),
        (
            "{\n\t\"b\": 1\n}\n",
            json!("new"),
            "{\n\t\"b\": 1,\n\t\"a\": \"new\"\n}\n",
        ),
        (
            "a:\n    - x # one\nb: 1\n",
            json!(["x", {"z": 1}]),
            "a:\n    - x # one\n    - z: 1\nb: 1\n",
        ),
        ("a: [x]\n", json!(["x", "z"]), "a: [x, \"z\"]\n"),
        (
            "a:\n  x: 1\n  # why\n  z: 2\n",
            json!({"z": 2}),
            "a:\n  # why\n  z: 2\n",
        ),
        ("a:\n- x: 1\n  z: 2\n", json!([{"z": 2}]), "a:\n- z: 2\n"),
        ("a: {w: 0, x: 1, z: 2}\n", json!({"x": 1}), "a: {x: 1}\n"),
        ("a: first\na: last\n", json!("new"), "a: first\na: new\n"),
        (
            "b: &b old # why\na: *b\n",
            json!("new"),
            "b: &b old # why\na: \"new\"\n",
        ),
        (
            "a: &a old\nb: *a\nc: 0644\n",
            json!("new"),
            "a: new\nb: old\nc: 0644\n",
        ),
    ] {
        assert_eq!(
            edited(before, |root| root.set("a", Node::from(&value))),
            after,
            "{before}"
        );
    }
}

#[test]
fn documents_that_nobody_edits_are_joined_as_they_were() {
    let text = "# head\n---\n---\na: '${FLAG}' # keep\n--- # note\nb: |\n  ---\n  text\n...\n---\n# tail\n";
    let mut stream = Stream::default();
    read(text)
        .0
        .iter()
        .for_each(|document| stream.push(&document.text_for(&document.root)));
    assert_eq!(stream.finish(), text);
}

#[test]
fn an_item_of_a_list_keeps_its_comments() {
    let document = only("items:\n  - a: 1 # why\n    b:\n      c: |\n        text\n  - d: 2\n");
    let item = document.part(&document.root.items_at(&["items"])[0]);
    assert_eq!(
        item.text_for(&item.root),
        "a: 1 # why\nb:\n  c: |\n    text\n"
    );
}

#[test]
fn positions_in_an_embedded_text_lead_back_to_the_file() {
    for header in ["|", ">", "|- # a comment"] {
        let located = only(&format!(
            "data: {header}\n  {{\n\n    \"a\": 1,\n    \"b\": 2\n  }}\n"
        ))
        .located()
        .key("data");
        let inner = read_value(&located.embedded(), &mut Vec::new())
            .key("b")
            .location();
        assert_eq!((inner.line, inner.column), (Some(5), Some(10)), "{header}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = format!("a: {}{}", "[".repeat(220), "]".repeat(220));
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let deep_bomb = format!("a0: &a0 x\n{}", (1..20).map(level).collect::<String>());
    let wide_bomb = format!("a: &a {}\nb: [{}]", "x".repeat(50_000), "*a, ".repeat(1000));
    let tower = format!(
        "a0: &a0 x\n{}",
        (1..300)
            .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
            .collect::<String>()
    );
    for text in [nested, deep_bomb, wide_bomb, tower] {
        assert_eq!(
            read(&text)
                .1
                .iter()
                .map(|fault| fault.code)
                .collect::<Vec<_>>(),
            [Code::LimitExceeded]
        );
    }
}

#[test]
fn a_file_with_too_many_values_is_refused_by_both_readers() {
    for text in ["a: [1, 2]", "a:\n- 1\n- 2", "a: &a [1, 2]"] {
        let source = Source::new("", text);
        let mut reader = parse::Reader::new(&source, Keys::AsKubectl);
        reader.stacks.count = quick::MAX_VALUES - 3;
        assert!(reader.document(0..text.len()).is_ok());
        assert_eq!(
            reader.document(0..text.len()).err().map(|fault| fault.code),
            Some(Code::LimitExceeded)
        );
    }
}

#[test]
fn lines_that_may_be_secret_are_never_quoted() {
    for (text, is_quoted) in [
        ("kind: ConfigMap\ndata: a: b\n", true),
        (
            "kind: Secret\n---\nkind: Pod\nimagePullSecrets: a: b\n",
            true,
        ),
        ("data: hunter2: b\nkind: \"Secret\"\n", false),
        ("a: |\n  -----BEGIN PRIVATE KEY-----\n MIIE: : b\n", false),
        (
            "a: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JSUV2UUlCQURBTkJn: b\n",
            false,
        ),
    ] {
        assert_eq!(read(text).1[0].source_line.is_some(), is_quoted, "{text}");
    }
}

fn tricky_string() -> impl Strategy<Value = String> {
    let words = [
        "no", "~", "0644", "1e3", "a: b", "a #b", "", " ", "-", "- a", "---", "<<", "a\nb\n",
        "a\n\n", "é", "'", "\"", "a,b", "\u{85}",
    ];
    prop_oneof![
        "[a-c]{1,2}",
        proptest::sample::select(words.to_vec()).prop_map(String::from),
        "[ -~\n\t]{0,8}"
    ]
}

fn value() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        tricky_string().prop_map(Json::from)
    ];
    leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            mapping_of(inner, 0)
        ]
    })
}

fn mapping_of(inner: impl Strategy<Value = Json>, least: usize) -> impl Strategy<Value = Json> {
    prop::collection::vec((tricky_string(), inner), least..4)
        .prop_map(|entries| entries.into_iter().collect())
}

/// Follows `turns` down the tree, and there replaces, adds or removes something.
fn mutate(node: &mut Node, turns: &[usize], key: &str, with: Node) {
    let (turn, rest) = turns
        .split_first()
        .map_or((0, turns), |(turn, rest)| (*turn, rest));
    match (node.entries().len(), node.items().len()) {
        (0, 0) if node.is_map() => node.set(key, with),
        (0, 0) => node.replace(with),
        (0, _) if rest.is_empty() => node.push(with),
        (0, items) => mutate(&mut node.items_mut()[turn % items], rest, key, with),
        (entries, _) if !rest.is_empty() => mutate(
            &mut node.entries_mut()[turn % entries].value,
            rest,
            key,
            with,
        ),
        (entries, _) => {
            let existing = node.entries()[turn % entries].key.clone();
            match turn % 3 {
                0 => node.remove(&existing),
                1 => node.set(&existing, with),
                _ => node.set_after(Some(&existing), key, with),
            }
        }
    }
}

/// Whether the quick reader takes `text`. If so, the full parser must give the same tree, positions included.
fn is_read_quickly(text: &str) -> bool {
    let Some(quick) = quick::read(&text.into(), 0..text.len(), &mut Default::default()) else {
        return false;
    };
    let source = Source::new("", text);
    let full = parse::Reader::new(&source, Keys::AsKubectl).document_in_full(0..text.len());
    let full = full
        .unwrap_or_else(|fault| panic!("{text:?}: {fault:?}"))
        .unwrap();
    let (quick, tree) = (format!("{quick:?}"), format!("{:?}", full.root));
    assert_eq!(
        quick
            .split("Node")
            .zip(tree.split("Node"))
            .find(|(a, b)| a != b),
        None,
        "{text:?}"
    );
    assert!(!full.edits_need_check && full.quirks.is_empty(), "{text:?}");
    true
}

const EVERYDAY: [&str; 4] = [
    "# why\na: b:c # why\n\n'd''e': \"f\\n\"\ng:\n- --h\n-   i: 0644\n    j: [k, {l: m}, 'n']\no:\n  p:\n    - q#r\n  s: {}\n",
    "a: |\n  b\n\n    # c\n\nd:\n  - |-\n    e\n  # why\n  - f: |\n     g\n    h: x1\n",
    "{\n  \"a\": [1, true, null],\n  \"b\":{\"c\":\"d\"}\n}\n",
    "a:\n  b: |\n    c\n",
];

#[test]
fn everyday_documents_are_read_quickly() {
    for text in EVERYDAY {
        assert!(is_read_quickly(&text.replace('x', "xé")), "{text}");
    }
}

#[test]
fn the_quick_reader_agrees_with_the_parser_after_any_small_change() {
    let insertions =
        "| |  |\n|\n |\n  |- |-|:|: |#| #|,|[|]|{|}|'|\"|\\|? |?|&|*|!|>|%|@|`|.|...\n|<<: |y|\t|a: b\n|\u{a0}"
            .split('|')
            .chain(["|"]);
    let mut taken = 0;
    for (text, inserted) in insertions.flat_map(|inserted| EVERYDAY.map(|text| (text, inserted))) {
        for (start, removed) in
            (0..=text.len()).flat_map(|start| [(start, 0), (start, 1), (start, 2)])
        {
            let (before, after) = text.split_at(start);
            taken += usize::from(is_read_quickly(
                &[before, inserted, after.get(removed..).unwrap_or_default()].concat(),
            ));
        }
    }
    assert!(taken > 1000, "{taken}");
}

#[test]
#[ignore = "needs FITOUT_CORPUS"]
fn the_quick_reader_agrees_with_the_parser_on_real_manifests() {
    let folder = std::path::Path::new(&std::env::var("FITOUT_CORPUS").unwrap()).join("payload");
    let texts = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let taken = |text: String| {
        split::split(&text)
            .into_iter()
            .filter(|part| is_read_quickly(text.get(part.body.clone()).unwrap()))
            .count()
    };
    assert!(texts.map(taken).sum::<usize>() > 200);
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn written_values_read_back(value in mapping_of(value(), 1)) {
        prop_assert_eq!(only(&to_yaml(&Node::from(&value))).root.to_json(), value);
    }

    #[test]
    fn edited_text_parses_to_the_edited_tree(
        value in mapping_of(value(), 1),
        layout in 0..5,
        edits in prop::collection::vec((prop::collection::vec(0..12usize, 1..4), tricky_string(), value()), 1..4),
    ) {
        let node = Node::from(&value);
        let text = match layout {
            0 => to_yaml(&node),
            1 => to_yaml(&node).replace('\n', "\r\n"),
            2 => format!("# head\n{}# tail", to_yaml(&node)),
            3 => to_yaml(&node).trim_end_matches('\n').into(),
            _ => emit::inline(&node),
        };
        is_read_quickly(&text);
        edited(&text, |root| edits.iter().for_each(|(turns, key, with)| mutate(root, turns, key, with.into())));
    }
}
