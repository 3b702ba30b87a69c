//! Cleaning up after an Operand, at the moments and with the answers that a real cluster cannot be made to give.

use super::fixtures::{CRD, operand, operand_id};
use super::host::{Host, body_of};
use crate::cluster::Verb;
use serde_json::json;

const KEY: &str = "a/one";
const OBJECT: &str = "/ConfigMap/a/c";
const INVENTORY: &str = "fitout.dev/Inventory/sys/a-one";
const DEPENDENT: &str = "apps/ControllerRevision/a/fitout-a-one";
const MANIFEST: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}";

fn installed(manifest: &str) -> Host {
    let mut host = Host::new(manifest);
    host.install(&[KEY]);
    host
}

/// The reasons of the events since the install.
fn events(host: &Host) -> Vec<String> {
    host.events("a")[2..]
        .iter()
        .map(|event| event["reason"].as_str().unwrap().to_owned())
        .collect()
}

/// Stops the controller after so many steps, and returns whether it had more to do.
fn stop_after(host: &mut Host, steps: usize) -> bool {
    host.restart();
    let has_more = (0..steps).all(|_| host.advance(0));
    host.restart();
    has_more
}

#[test]
fn a_controller_may_stop_after_any_call_and_the_next_does_the_same() {
    type Cause = fn(&mut Host);
    let orphan: Cause = |host| host.patch(DEPENDENT, json!({"metadata": {"ownerReferences": []}}));
    let crd_going: Cause =
        |host| host.patch(CRD, json!({"metadata": {"deletionTimestamp": "now"}}));
    let cases: [(&str, Cause, bool); 6] = [
        ("before the garbage collector has acted", |_| {}, false),
        (
            "after the garbage collector has acted",
            |host| drop(host.server.remove(DEPENDENT)),
            false,
        ),
        ("orphaned", orphan, true),
        ("its CRD is being deleted", crd_going, true),
        (
            "its CRD has gone",
            |host| drop(host.server.remove(CRD)),
            true,
        ),
        (
            "its CRD is there again",
            |host| host.patch(CRD, json!({"metadata": {"uid": "new"}})),
            true,
        ),
    ];
    for (case, cause, stays) in cases {
        for steps in 0.. {
            let mut host = installed(MANIFEST);
            host.server.remove(&operand_id(KEY));
            cause(&mut host);
            let has_more = stop_after(&mut host, steps);
            host.settle();
            assert_eq!(
                (host.has(OBJECT), host.has(INVENTORY)),
                (stays, false),
                "{case}, after {steps} steps"
            );
            assert!(
                case != "orphaned" || !host.has(DEPENDENT),
                "after {steps} steps"
            );
            if !has_more {
                break;
            }
        }
    }
}

#[test]
fn an_install_that_stops_after_any_call_leaves_nothing_once_the_operand_is_deleted() {
    for steps in 0.. {
        let mut host = Host::new(MANIFEST);
        host.server.put(&operand_id(KEY), operand(KEY));
        let has_more = stop_after(&mut host, steps);
        host.server.remove(&operand_id(KEY));
        host.settle();
        assert!(
            !host.has(OBJECT) && !host.has(INVENTORY),
            "after {steps} steps"
        );
        if !has_more {
            break;
        }
    }
}

#[test]
fn a_forged_dependent_touches_no_other_tenant() {
    for owner in [KEY, "b/other"] {
        let mut host = installed(MANIFEST);
        let mut forged = host.get(DEPENDENT).clone();
        forged["metadata"]["ownerReferences"] = json!([]);
        forged["metadata"]["annotations"][crate::model::OWNER] = json!(owner);
        let calls = host.calls_of(|host| {
            host.server
                .put("apps/ControllerRevision/b/fitout-a-one", forged)
        });
        assert!(calls.iter().all(|call| call.verb == Verb::Get), "{calls:?}");
    }
}

#[test]
fn nothing_is_deleted_on_the_word_of_a_watch() {
    let mut host = installed(MANIFEST);
    let operand = host.server.remove(&operand_id(KEY));
    host.server.objects.insert(operand_id(KEY), operand);
    host.wait(10_000);
    assert!(host.has(OBJECT) && host.has(INVENTORY));
}

#[test]
fn what_someone_removes_of_the_record_is_put_back() {
    for id in [INVENTORY, DEPENDENT] {
        let mut host = installed(MANIFEST);
        let before = host.server.remove(id);
        host.settle();
        assert_eq!(host.get(id)["spec"], before["spec"]);
    }
}

#[test]
fn a_server_error_or_a_refusal_holds_up_a_deletion_for_ten_minutes() {
    for code in [503, 403] {
        let mut host = installed(MANIFEST);
        host.server.remove(&operand_id(KEY));
        let mut successor = operand(KEY);
        successor["metadata"]["uid"] = json!("next");
        successor["status"] = json!({});
        host.server.put(&operand_id(KEY), successor);
        host.faults
            .push((OBJECT.into(), crate::cluster::Answer::Status(code)));
        for minutes in [0, 9] {
            host.wait(minutes * 60_000);
            assert_eq!(
                host.get(INVENTORY)["status"]["message"],
                "cannot delete ConfigMap a/c: no"
            );
            assert_eq!(host.reason(KEY), "Deleting");
        }
        host.wait(2 * 60_000);
        assert_eq!(
            (&*events(&host)[0], host.has(INVENTORY)),
            ("LeftBehind", false)
        );
        host.faults.clear();
        host.resync();
        assert_eq!(host.reason(KEY), "RolledOut");
    }
}

#[test]
fn an_object_that_is_marked_between_the_read_and_the_delete_is_kept() {
    let mut host = installed(MANIFEST);
    let (read, mut marked) = (host.get(OBJECT).clone(), host.get(OBJECT).clone());
    marked["metadata"]["annotations"]["fitout.dev/keep"] = json!("true");
    host.script(&[(200, &read), (409, &json!({})), (200, &marked)]);
    host.server.remove(&operand_id(KEY));
    host.settle();
    let delete = host
        .calls
        .iter()
        .find(|call| call.verb == Verb::Delete)
        .unwrap();
    assert_eq!(
        body_of(delete)["preconditions"]["resourceVersion"],
        read["metadata"]["resourceVersion"]
    );
    assert_eq!(events(&host), ["Kept"]);
}

#[test]
fn nothing_is_deleted_while_a_claim_has_an_owner_that_cannot_be_removed() {
    let mut host = installed(&format!(
        "{MANIFEST}\n---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: d}}}}"
    ));
    let (owner, mut claim) = (
        host.get(OBJECT).clone(),
        host.get("/PersistentVolumeClaim/a/d").clone(),
    );
    claim["metadata"]["ownerReferences"] =
        json!([{"kind": "ConfigMap", "name": "c", "uid": OBJECT}]);
    host.script(&[(200, &owner), (200, &claim), (403, &json!({}))]);
    host.server.remove(&operand_id(KEY));
    host.settle();
    assert!(host.calls.iter().all(|call| call.verb != Verb::Delete));
    assert_eq!(events(&host), [""; 0]);
}

#[test]
fn a_claim_that_has_gone_or_is_going_is_not_called_kept() {
    for is_gone in [true, false] {
        let mut host =
            installed("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}}");
        let mut claim = host.get("/PersistentVolumeClaim/a/d").clone();
        claim["metadata"]["deletionTimestamp"] = json!("2030-01-01T11:59:00Z");
        host.script(&[(if is_gone { 404 } else { 200 }, &claim)]);
        host.server.remove(&operand_id(KEY));
        host.settle();
        assert_eq!((events(&host), host.has(INVENTORY)), (vec![], false));
    }
}

#[test]
fn an_operand_that_a_release_left_terminating_goes_as_it_was_deleted() {
    for (finalizers, is_crd_going, stays) in [
        (json!(["fitout.dev/cleanup"]), false, false),
        (json!(["fitout.dev/cleanup", "orphan"]), false, true),
        (json!(["fitout.dev/cleanup"]), true, true),
    ] {
        let mut host = installed(MANIFEST);
        [INVENTORY, DEPENDENT]
            .iter()
            .for_each(|id| drop(host.server.remove(id)));
        host.patch(
            &operand_id(KEY),
            json!({"metadata": {"finalizers": finalizers, "deletionTimestamp": "2030-01-01T11:00:00Z"}}),
        );
        if is_crd_going {
            host.patch(
                CRD,
                json!({"metadata": {"deletionTimestamp": "2030-01-01T11:00:00Z"}}),
            );
        }
        host.restart();
        host.settle();
        assert!(
            !host.has(DEPENDENT),
            "a namespace that is being deleted would refuse it"
        );
        let left = host.server.remove(&operand_id(KEY))["metadata"]["finalizers"].clone();
        host.settle();
        assert_eq!(
            (left, host.has(OBJECT)),
            (json!(finalizers.as_array().unwrap()[1..]), stays)
        );
    }
}
