//! Any bytes as manifests, with edits of every sort asked for: no panic, the edited text reads back as the edited
//! tree, and the quick reader agrees with the full parser.

#![no_main]

use fitout::{File, Request, render, render_json};

fn request(content: &[u8]) -> Request {
    let mut request = Request::new(vec![File::new("in.yaml", content)]);
    request.now = Some("2030-06-01T00:00:00Z".into());
    request
}

/// With its keys sorted, as their order means nothing.
fn objects(request: &Request) -> Option<serde_json::Value> {
    serde_json::from_str(&render_json(request).yaml).ok()
}

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let mut edited = request(content);
    edited.options.namespace = Some("no".into());
    edited.options.mirror = vec!["docker.io=m.example/hub".into()];
    let (rendered, expected) = (render(&edited), objects(&edited));
    if rendered.ok {
        assert_eq!(
            objects(&request(rendered.yaml.as_bytes())),
            expected,
            "{}",
            rendered.yaml
        );
    }

    // Only the full parser takes a tab, even in a comment.
    if content.starts_with(b"apiVersion") {
        assert_eq!(
            objects(&request(&[b"#\t\n", content].concat())),
            objects(&request(content))
        );
    }
});
