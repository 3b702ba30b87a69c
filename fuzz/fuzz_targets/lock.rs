//! Any bytes as a lock file: no panic, and the image is either refused or keeps its tag and gains a digest.

#![no_main]

use fitout::{File, Request, plan};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: 'a:1'}]}}";

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let mut request = Request::new(vec![File::new("pod.yaml", POD)]);
    request.options.lock = Some(File::new("images.lock", content));
    let planned = plan(&request);
    if planned.ok {
        let image = &planned.operands[0].images[0].to;
        assert!(image.starts_with("a:1@sha"), "{image}");
    }
});
