//! Whole passes, for the answers that a real server cannot be made to give on request.

use super::fixtures::{APPLIED, operand_id};
use super::host::{Host, body_of};
use crate::cluster::{ApiCall, Verb};
use serde_json::{Value, json};

const OURS: &str = r#"{"metadata": {"uid": "u", "resourceVersion": "7", "annotations": {"fitout.dev/owner": "a/one"}}}"#;
const MISSING: (u16, &str) = (404, "{}");

struct Run {
    /// The calls that were made as the Blueprint's account.
    calls: Vec<ApiCall>,
    /// As it was first stored, and as it was last.
    intent: Value,
    status: Value,
    events: Vec<Value>,
    is_retried: bool,
}

impl Run {
    fn bodies(&self, verb: Verb) -> Vec<Value> {
        let calls = self.calls.iter().filter(|call| call.verb == verb);
        calls.map(body_of).collect()
    }

    fn reason(&self) -> &str {
        self.status["conditions"][0]["reason"].as_str().unwrap()
    }
}

fn operand(metadata: Value, status: &Value) -> Value {
    let mut operand =
        json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Operand", "metadata": metadata});
    (
        operand["metadata"]["name"],
        operand["metadata"]["namespace"],
    ) = (json!("one"), json!("a"));
    operand["metadata"]["uid"] = json!("a-one");
    (operand["spec"], operand["status"]) = (json!({"blueprint": "app"}), status.clone());
    operand
}

/// `answers` are for the calls made as the account, in order, and must all be used.
fn run(manifest: &str, operand: &Value, answers: &[(u16, &str)]) -> Run {
    let mut host = Host::new(manifest);
    host.forbidden.push(APPLIED);
    host.scripted = Some(
        answers
            .iter()
            .map(|(code, text)| (*code, text.to_string()))
            .collect(),
    );
    host.server.put(&operand_id("a/one"), operand.clone());
    host.settle();
    let calls: Vec<ApiCall> = host
        .calls
        .iter()
        .filter(|call| call.user.is_some())
        .cloned()
        .collect();
    assert_eq!(host.scripted.take().unwrap().front(), None, "{calls:?}");
    let mut written = host
        .calls
        .iter()
        .filter(|call| call.verb == Verb::PatchStatus)
        .map(|call| body_of(call)[1]["value"].clone());
    let (intent, status, events) = (
        written.next().unwrap_or_default(),
        host.status("a/one").clone(),
        host.events("a"),
    );
    host.wait(250);
    Run {
        calls,
        intent,
        status,
        events,
        is_retried: host.passes > 1,
    }
}

fn install(manifest: &str, answers: &[(u16, &str)]) -> Run {
    run(manifest, &operand(json!({}), &json!({})), answers)
}

#[test]
fn an_object_that_appears_between_the_read_and_the_write_is_not_taken_over() {
    let manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}";
    let raced = install(
        manifest,
        &[
            MISSING,
            (409, "{}"),
            (200, r#"{"metadata": {"uid": "theirs"}}"#),
        ],
    );
    assert_eq!(
        raced.bodies(Verb::Apply)[0]["metadata"]["resourceVersion"],
        "1"
    );
    assert_eq!(
        (raced.reason(), raced.status["inventory"][0].get("uid")),
        ("ObjectForeign", None)
    );
}

#[test]
fn replicas_that_are_scaled_between_the_read_and_the_write_are_not_taken_back() {
    let manifest =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 1}}";
    let managers =
        r#""8", "managedFields": [{"manager": "hpa", "fieldsV1": {"f:spec": {"f:replicas": {}}}}]"#;
    let scaled = OURS.replace(r#""7""#, managers);
    let raced = install(
        manifest,
        &[
            (200, OURS),
            (200, OURS),
            (409, "{}"),
            (200, &scaled),
            (200, &scaled),
        ],
    );
    let sent = raced.bodies(Verb::Apply);
    assert_eq!(
        (&sent[0]["metadata"]["resourceVersion"], &sent[0]["spec"]),
        (&json!("7"), &json!({"replicas": 1}))
    );
    assert_eq!(
        (&sent[1]["metadata"]["resourceVersion"], &sent[1]["spec"]),
        (&json!("8"), &json!({}))
    );
}

#[test]
fn refusals_are_told_apart_and_never_quote_a_secret() {
    let manifest =
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}";
    for (code, message, reason, stalled) in [
        (422, "Invalid value: hunter2", "ApplyRejected", "True"),
        (
            422,
            "Invalid value: hunter2: field is immutable",
            "FieldImmutable",
            "True",
        ),
        (
            422,
            r#"Secret "immutable" is invalid: Invalid value: "a \" is immutable""#,
            "ApplyRejected",
            "True",
        ),
        (
            500,
            "failed to create typed patch object: got hunter2",
            "ApplyRejected",
            "True",
        ),
        (403, "no", "ApplyForbidden", "True"),
        (500, "failed calling webhook", "Retrying", "False"),
    ] {
        let refused = install(
            manifest,
            &[MISSING, (code, &json!({"message": message}).to_string())],
        );
        assert_eq!(
            (
                refused.reason(),
                &refused.status["conditions"][2]["status"],
                refused.is_retried
            ),
            (reason, &json!(stalled), true)
        );
        assert!(
            !format!("{} {:?}", refused.status, refused.events).contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn a_job_that_was_cleaned_up_runs_again_only_when_it_changes() {
    let job = |ttl| {
        format!("{{apiVersion: batch/v1, kind: Job, metadata: {{name: j}}, spec: {{{ttl}}}}}")
    };
    let installed = operand(
        json!({}),
        &install(&job("ttlSecondsAfterFinished: 1"), &[MISSING, (201, OURS)]).status,
    );
    assert_eq!(
        run(&job("ttlSecondsAfterFinished: 1"), &installed, &[MISSING]).reason(),
        "RolledOut"
    );
    let changed = run(
        &job("ttlSecondsAfterFinished: 2"),
        &installed,
        &[MISSING, (201, OURS)],
    );
    assert_eq!(changed.bodies(Verb::Apply).len(), 1);
}

#[test]
fn a_job_that_failed_is_still_failed_once_it_is_cleaned_up() {
    let job = |ttl| {
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: j}}, spec: {{ttlSecondsAfterFinished: {ttl}}}}}"
        )
    };
    let failed = OURS.replacen(
        '{',
        r#"{"status": {"conditions": [{"type": "Failed", "status": "True"}]}, "#,
        1,
    );
    let going = failed.replace(
        r#""uid""#,
        r#""deletionTimestamp": "2030-01-01T11:59:00Z", "uid""#,
    );
    let mut last = install(&job(1), &[MISSING, (201, OURS)]);
    for answer in [(200, failed.as_str()), (200, &going), MISSING] {
        last = run(&job(1), &operand(json!({}), &last.status), &[answer]);
    }
    assert_eq!(last.reason(), "RolloutFailed");
    let changed = run(
        &job(2),
        &operand(json!({}), &last.status),
        &[MISSING, (201, OURS)],
    );
    assert_eq!(
        (
            changed.reason(),
            changed.status["inventory"][0].get("failure")
        ),
        ("RollingOut", None)
    );
}

#[test]
fn a_finalizer_holds_up_the_earlier_stages_for_ten_minutes() {
    let entry = |id, version| json!({"id": id, "apiVersion": version});
    let status = json!({"inventory": [entry("apps/Deployment/a/d", "apps/v1"), entry("x.io/Widget/a/w", "x.io/v1")]});
    for (since, count) in [("11:51", 3), ("11:49", 4)] {
        let metadata = json!({"deletionTimestamp": format!("2030-01-01T{since}:00Z"), "finalizers": ["x.io/drain"]});
        let terminating = json!({"metadata": metadata}).to_string();
        let answers = &[(200, OURS), (200, OURS), (200, &terminating), (200, "{}")][..count];
        let pruned = run("", &operand(json!({}), &status), answers);
        assert_eq!(
            (pruned.status.get("inventory").is_none(), pruned.is_retried),
            (count == 4, count == 3),
            "{since}"
        );
    }
}

#[test]
fn what_could_not_be_tracked_is_refused_before_any_call() {
    assert_eq!(
        install(
            "{apiVersion: v1, kind: Pod, metadata: {generateName: p-}}",
            &[]
        )
        .reason(),
        "ApplyRejected"
    );
    let many = (0..=2000)
        .map(|index| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{index}}}}}"));
    assert_eq!(
        install(&many.collect::<Vec<_>>().join("\n---\n"), &[]).reason(),
        "LimitExceeded"
    );
}

#[test]
fn a_delete_that_fails_stays_in_the_inventory() {
    let status = json!({"inventory": [{"id": "/Service/a/old", "apiVersion": "v1", "uid": "u"}]});
    let (manifest, new) = (
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}",
        OURS.replace(r#""u""#, r#""v""#),
    );
    let failed = run(
        manifest,
        &operand(json!({}), &status),
        &[MISSING, (201, &new), (200, OURS), (403, "{}")],
    );
    assert_eq!(failed.bodies(Verb::Delete)[0]["preconditions"]["uid"], "u");
    assert_eq!(
        (failed.reason(), &failed.status["inventory"][1]),
        ("ApplyForbidden", &status["inventory"][0])
    );
}

#[test]
fn a_change_that_is_undone_after_a_crash_is_applied_again() {
    let manifest = |value| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c}}, data: {{a: {value}}}}}")
    };
    // Two applies within one second leave the same `managedFields`.
    let live = OURS.replace(
        r#""7""#,
        r#""7", "managedFields": [{"manager": "fitout", "operation": "Apply"}]"#,
    );
    let installed = operand(
        json!({}),
        &install(&manifest("old"), &[MISSING, (201, &live)]).status,
    );
    assert_eq!(
        run(&manifest("old"), &installed, &[(200, &live)])
            .bodies(Verb::Apply)
            .len(),
        0
    );

    let crashed = operand(
        json!({}),
        &run(&manifest("new"), &installed, &[(200, live.as_str()); 3]).intent,
    );
    let undone = run(&manifest("old"), &crashed, &[(200, live.as_str()); 3]);
    assert_eq!(undone.bodies(Verb::Apply)[0]["data"]["a"], "old");
}

#[test]
fn an_operand_of_any_depth_is_reported_on() {
    let deep = |mut operand: Value| {
        operand["spec"]["parameters"]["a"] =
            (0..300).fold(json!(0), |inner, _| Value::Array(vec![inner]));
        operand
    };
    assert_eq!(
        run("", &deep(operand(json!({}), &json!({}))), &[]).status["conditions"][2]["status"],
        "True"
    );
}
