//! A status in an old form is stored again in the present one, also by a pass that applies nothing.

use super::host::{BLUEPRINT, Host, blueprint, calls, operand_id};
use serde_json::json;

const KEY: &str = "a/one";

#[test]
fn a_blocked_operand_keeps_the_name_of_its_next_ca() {
    let mut host = Host::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
    host.install(&[KEY]);
    host.put_input(BLUEPRINT, blueprint("{broken"));
    host.drain();
    let mut want = host.status(KEY).clone();
    assert_eq!(want["diagnostics"][0]["severity"], "error");

    let end = "2030-01-01T00:00:00Z";
    want["bundle"] = json!({"sha256": "ab", "certificates": 1, "expired": 0, "nextExpiry": end});
    let mut old = want.clone();
    old["bundle"]["nextExpirySubject"] = json!("CN=Corp");
    want["bundle"]["upcoming"] = json!([{"subject": "CN=Corp", "notAfter": end}]);
    host.objects.get_mut(&operand_id(KEY)).unwrap()["status"] = old;

    assert_eq!(calls(&host.resync(KEY)).count(), 1);
    assert_eq!(host.status(KEY), &want);
    assert_eq!(calls(&host.resync(KEY)).count(), 0);
}
