//! Any lines as the three kinds of `KIND:PATH`: no panic, and the edited text reads back as the edited tree.

#![no_main]

use fitout::{File, Request, render, render_json};

const MANIFEST: &str = r#"apiVersion: example.com/v1
kind: A
metadata: {name: a, namespace: old}
spec:
  a: quay.io/a/b:1
  b: [{name: a, a: "busybox"}, {name: "b]", a: [a/b, old]}]
  c: {h: quay.io, r: a/b, t: "1", d: ""}
  a.b: |
    a: {b: a/b:2, c: old}
"#;

fn objects(request: &Request) -> Option<serde_json::Value> {
    serde_json::from_str(&render_json(request).yaml).ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut request = Request::new(vec![File::new("in.yaml", MANIFEST)]);
    let options = &mut request.options;
    options.namespace = Some("new".into());
    options.mirror = vec!["*=m.example".into()];
    let lists = [
        &mut options.image_path,
        &mut options.ignore_image,
        &mut options.namespace_path,
    ];
    for (list, line) in lists
        .into_iter()
        .zip(text.lines())
        .filter(|(_, line)| !line.is_empty())
    {
        list.push(line.into());
    }
    let rendered = render(&request);
    if rendered.ok {
        let reread = Request::new(vec![File::new("out.yaml", rendered.yaml.as_str())]);
        assert_eq!(objects(&reread), objects(&request), "{}", rendered.yaml);
    }
});
