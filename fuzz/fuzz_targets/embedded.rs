//! Any text in a ConfigMap, searched for images: no panic, and no change unless an image was replaced.

#![no_main]

use fitout::{File, Request, plan, render, render_json};
use serde_json::{Value, json};

fn request(manifest: &str) -> Request {
    Request::new(vec![File::new("in.yaml", manifest)])
}

fn objects(request: &Request) -> Option<Value> {
    serde_json::from_str(&render_json(request).yaml).ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"a.yaml": text}});
    let untouched = request(&manifest.to_string());
    let mut mirrored = untouched.clone();
    mirrored.options.mirror = vec![
        "docker.io=m.example/hub".into(),
        "quay.io=m.example/quay".into(),
    ];
    let rendered = render(&mirrored);
    if !rendered.ok {
        return;
    }
    let edited = objects(&mirrored);
    assert_eq!(
        objects(&request(&rendered.yaml)),
        edited,
        "{}",
        rendered.yaml
    );
    let is_replaced = plan(&mirrored)
        .operands
        .iter()
        .flat_map(|operand| &operand.images)
        .any(|it| it.from != it.to);
    assert_eq!(
        edited != objects(&untouched),
        is_replaced,
        "{}",
        rendered.yaml
    );
});
