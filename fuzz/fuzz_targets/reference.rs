//! Any text as an image, an override's key and a mirror rule: no panic, and whatever comes out is a valid reference.

#![no_main]

use fitout::{File, Request, plan};
use serde_json::json;

fn running(image: &str) -> Request {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": image}]}});
    Request::new(vec![File::new("pod.json", pod.to_string())])
}

fn resolved(request: &Request) -> Option<String> {
    Some(plan(request).operands.pop()?.images.pop()?.to)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.lines();
    let image = lines.next().unwrap_or_default();
    let mut request = running(image);
    request.options.release = Some("2.25.3".into());
    request.options.mirror = lines
        .next()
        .into_iter()
        .filter(|rule| !rule.is_empty())
        .map(String::from)
        .collect();
    request.options.overrides = vec![File::new(
        "overrides.yaml",
        lines.collect::<Vec<_>>().join("\n"),
    )];
    if let Some(result) = resolved(&request) {
        assert_eq!(resolved(&running(&result)), Some(result));
    }
});
