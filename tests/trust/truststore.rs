//! Java's truststore, as other programs read it. `tests/clients` has real clients connect with it.

use crate::inspect;
use crate::pki::{Pki, ROOT, Spec, system_roots};

#[test]
fn keytool_and_openssl_read_every_certificate_of_the_truststore() {
    let pki = Pki::new();
    let namesakes = pki.root("a")
        + &pki.issue(
            "b",
            Spec {
                common_name: Some("a"),
                ..ROOT
            },
        );
    let roots = system_roots() + &namesakes;
    pki.write("roots.pem", &roots);
    let truststore = pki.run("fitout certs roots.pem -o pkcs12");
    let bundle = inspect(namesakes + &roots);
    assert_eq!(
        truststore,
        bundle.pkcs12(),
        "its bytes depend only on the certificates"
    );
    pki.write("roots.p12", truststore);
    for command in [
        "keytool -list -rfc -keystore roots.p12 -storepass changeit",
        "openssl pkcs12 -in roots.p12 -passin pass:",
    ] {
        assert_eq!(inspect(pki.run(command)).pem, bundle.pem, "{command}");
    }
}
