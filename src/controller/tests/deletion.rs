//! Cleaning up after an Operand, at the moments and with the answers that a real cluster cannot be made to give.

use super::host::{CRD, Host, body_of, calls, operand, operand_id};
use serde_json::{Value, json};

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

fn script(host: &mut Host, answers: &[(u16, &Value)]) {
    host.scripted = Some(answers.iter().map(|(code, body)| (*code, body.to_string())).collect());
}

fn events(host: &Host) -> Vec<&str> {
    host.last("done")["report"]["events"].as_array().unwrap().iter().map(|it| it["reason"].as_str().unwrap()).collect()
}

#[test]
fn a_controller_may_stop_after_any_call_and_the_next_does_the_same() {
    type Cause = fn(&mut Host);
    let orphan: Cause = |host| host.objects.get_mut(DEPENDENT).unwrap()["metadata"]["ownerReferences"] = json!([]);
    let crd_going: Cause = |host| host.objects.get_mut(CRD).unwrap()["metadata"]["deletionTimestamp"] = json!("now");
    let cases: [(&str, Cause, bool); 6] = [
        ("before the garbage collector has acted", |_| {}, false),
        ("after the garbage collector has acted", |host| drop(host.remove(DEPENDENT)), false),
        ("orphaned", orphan, true),
        ("its CRD is being deleted", crd_going, true),
        ("its CRD has gone", |host| drop(host.remove(CRD)), true),
        ("its CRD is there again", |host| drop(host.store(CRD, json!({"metadata": {"uid": "new"}}))), true),
    ];
    for (case, cause, stays) in cases {
        for steps in 0..12 {
            let mut host = installed(MANIFEST);
            host.remove(&operand_id(KEY));
            cause(&mut host);
            let mut first = host.restarted();
            (0..steps).for_each(|_| _ = first.advance(0));
            let mut second = first.restarted();
            while second.advance(0) {}
            let exists = |id| second.objects.contains_key(id);
            assert_eq!((exists(OBJECT), exists(INVENTORY)), (stays, false), "{case}, after {steps} steps");
        }
    }
}

#[test]
fn an_install_that_stops_after_any_call_leaves_nothing_once_the_operand_is_deleted() {
    for steps in 0..20 {
        let mut host = Host::new(MANIFEST);
        host.store(&operand_id(KEY), operand(KEY));
        let mut first = host.restarted();
        (0..steps).for_each(|_| _ = first.advance(0));
        first.objects.remove(&operand_id(KEY));
        let mut second = first.restarted();
        while second.advance(0) {}
        assert!(![OBJECT, INVENTORY].iter().any(|id| second.objects.contains_key(*id)), "after {steps} steps");
    }
}

#[test]
fn nothing_is_deleted_on_the_word_of_a_watch() {
    let mut host = installed(MANIFEST);
    host.tell(json!({"operandDeleted": {"operand": KEY}}));
    host.drain();
    assert!(host.objects.contains_key(OBJECT) && host.objects.contains_key(INVENTORY));
}

#[test]
fn what_someone_removes_of_the_record_is_put_back() {
    for id in [INVENTORY, DEPENDENT] {
        let mut host = installed(MANIFEST);
        let before = host.remove(id);
        host.drain();
        assert_eq!(host.objects[id]["spec"], before["spec"]);
    }
}

#[test]
fn a_server_error_or_a_refusal_holds_up_a_deletion_for_ten_minutes() {
    for code in [503, 403] {
        let mut host = installed(MANIFEST);
        host.remove(&operand_id(KEY));
        let mut successor = operand(KEY);
        successor["metadata"]["uid"] = json!("next");
        host.put_operand(successor);
        for minutes in [0, 9] {
            host.now += minutes * 60_000;
            script(&mut host, &[(code, &json!({"message": "no"}))]);
            host.resync(KEY);
            assert_eq!(host.objects[INVENTORY]["status"]["message"], "cannot delete ConfigMap a/c: no");
            assert_eq!(host.reason(KEY), "Deleting");
        }
        host.now += 2 * 60_000;
        script(&mut host, &[(code, &json!({}))]);
        host.tell(json!({"dequeued": {"operand": KEY}}));
        assert_eq!((events(&host), host.objects.contains_key(INVENTORY)), (vec!["LeftBehind"], false));
        host.scripted = None;
        host.drain();
        assert_eq!(host.reason(KEY), "RolledOut");
    }
}

#[test]
fn an_object_that_is_marked_between_the_read_and_the_delete_is_kept() {
    let mut host = installed(MANIFEST);
    let (read, mut marked) = (host.objects[OBJECT].clone(), host.objects[OBJECT].clone());
    marked["metadata"]["annotations"]["fitout.dev/keep"] = json!("true");
    script(&mut host, &[(200, &read), (409, &json!({})), (200, &marked)]);
    host.remove(&operand_id(KEY));
    host.drain();
    let delete = calls(&host.actions).find(|call| call["verb"] == "delete").unwrap();
    assert_eq!(body_of(delete)["preconditions"]["resourceVersion"], read["metadata"]["resourceVersion"]);
    assert_eq!(events(&host), ["Kept"]);
}

#[test]
fn nothing_is_deleted_while_a_claim_has_an_owner_that_cannot_be_removed() {
    let mut host =
        installed(&format!("{MANIFEST}\n---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: d}}}}"));
    let (owner, mut claim) = (host.objects[OBJECT].clone(), host.objects["/PersistentVolumeClaim/a/d"].clone());
    claim["metadata"]["ownerReferences"] = json!([{"kind": "ConfigMap", "name": "c", "uid": OBJECT}]);
    script(&mut host, &[(200, &owner), (200, &claim), (403, &json!({}))]);
    host.remove(&operand_id(KEY));
    host.drain();
    assert!(calls(&host.actions).all(|call| call["verb"] != "delete"));
    assert_eq!(events(&host), [""; 0]);
}

#[test]
fn a_claim_that_has_gone_or_is_going_is_not_called_kept() {
    for is_gone in [true, false] {
        let mut host = installed("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}}");
        let mut claim = host.objects["/PersistentVolumeClaim/a/d"].clone();
        claim["metadata"]["deletionTimestamp"] = json!("2030-01-01T11:59:00Z");
        script(&mut host, &[(if is_gone { 404 } else { 200 }, &claim)]);
        host.remove(&operand_id(KEY));
        host.drain();
        assert_eq!((events(&host), host.objects.contains_key(INVENTORY)), (vec![], false));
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
        host.objects.retain(|id, _| ![INVENTORY, DEPENDENT].contains(&id.as_str()));
        let metadata = &mut host.objects.get_mut(&operand_id(KEY)).unwrap()["metadata"];
        (metadata["finalizers"], metadata["deletionTimestamp"]) = (finalizers.clone(), json!("2030-01-01T11:00:00Z"));
        if is_crd_going {
            host.objects.get_mut(CRD).unwrap()["metadata"]["deletionTimestamp"] = json!("2030-01-01T11:00:00Z");
        }
        let mut host = host.restarted();
        while host.advance(0) {}
        assert!(!host.objects.contains_key(DEPENDENT), "a namespace that is being deleted would refuse it");
        let left = host.remove(&operand_id(KEY))["metadata"]["finalizers"].clone();
        while host.advance(0) {}
        assert_eq!((left, host.objects.contains_key(OBJECT)), (json!(finalizers.as_array().unwrap()[1..]), stays));
    }
}
