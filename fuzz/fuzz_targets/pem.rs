//! Any bytes as a CA source: no panic, one-line messages, and a bundle that is clean and reads back as itself.

#![no_main]

use fitout::{Code, File, InspectRequest, Inspection, inspect_certificates};

fn inspect(content: &[u8]) -> Inspection {
    let mut request = InspectRequest::new(vec![File::new("ca.pem", content)]);
    request.optional = true;
    request.now = Some("2030-06-01T00:00:00Z".into());
    inspect_certificates(&request)
}

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let found = inspect(content);
    assert!(
        found
            .diagnostics
            .iter()
            .all(|diagnostic| !diagnostic.message.contains(char::is_control))
    );
    let Some(bundle) = &found.bundle else {
        return assert!(!found.ok);
    };
    assert_eq!(
        found
            .certificates
            .iter()
            .filter(|report| report.included)
            .count(),
        bundle.count
    );

    let again = inspect(found.pem.as_bytes());
    assert_eq!(again.pem, found.pem);
    assert!(
        again
            .diagnostics
            .iter()
            .all(|diagnostic| ![Code::CaRepaired, Code::CaBlockInvalid].contains(&diagnostic.code))
    );
});
