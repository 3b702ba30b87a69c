//! Which Operand gets a pass, and when.

use super::fixtures::{APPLIED, BLUEPRINT, blueprint, deployment_id, operand, operand_id};
use super::host::Host;
use crate::cluster::{Action, Answer, Event, Verb};
use serde_json::json;

const SHARED: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}";

/// The Operands that have been planned since the guard at this position, in order.
fn planned(host: &Host, since: usize) -> Vec<&str> {
    host.guards[since..]
        .iter()
        .filter_map(|it| Some(it.strip_prefix(&operand_id(""))?.split_once('@')?.0))
        .collect()
}

#[test]
fn a_shared_change_moves_on_as_slots_are_given_back() {
    let keys = ["a/one", "a/two", "b/one", "c/one", "d/one"];
    let mut host = Host::fleet(&keys);
    host.override_image("web:2");
    host.wait(10_000);
    assert_eq!(
        (host.running(&keys, "web:2"), host.reason("a/two")),
        (vec!["a/one", "b/one"], "Waiting")
    );
    let cause = |key| host.message(key).split_once(": ").unwrap().1;
    assert_eq!(
        cause("a/two"),
        "another Operand in this namespace has yet to roll out: a/one"
    );
    assert_eq!(
        cause("d/one"),
        "2 other Operands have yet to roll out, and `policy.rollout.maxConcurrent` is 2"
    );
    assert_eq!(
        host.logged("Operands wait for slots").unwrap()["holders"],
        json!(["a/one", "b/one"])
    );
    host.roll_out("b/one");
    assert_eq!(host.running(&keys, "web:2"), ["a/one", "b/one", "c/one"]);
    host.wait(6000);
    assert_eq!(
        host.logged("Operands wait for slots").unwrap()["holders"],
        json!(["a/one", "c/one"])
    );

    // A fix goes to the holders before the others, and to nobody else.
    let since = host.guards.len();
    host.override_image("web:3");
    host.settle();
    assert_eq!(planned(&host, since)[..2], ["a/one", "c/one"]);
    assert_eq!(host.running(&keys, "web:3"), ["a/one", "c/one"]);

    host.server.remove(&operand_id("a/one"));
    host.settle();
    assert_eq!(host.running(&keys[1..], "web:3"), ["a/two", "c/one"]);
}

#[test]
fn after_a_restart_the_holders_come_first_and_keep_their_slots() {
    let keys = ["a/one", "b/one", "c/one", "d/one"];
    let mut host = Host::fleet(&keys);
    host.override_image("web:2");
    host.settle();
    keys[..2].iter().for_each(|key| host.roll_out(key));
    host.override_image("web:3");
    host.restart();
    let since = host.guards.len();
    host.settle();
    assert_eq!(planned(&host, since)[..2], ["c/one", "d/one"]);
    assert_eq!(host.running(&keys, "web:3"), ["c/one", "d/one"]);
}

#[test]
fn an_operand_whose_pass_fails_keeps_no_slot_from_the_next_for_good() {
    let keys = ["a/one", "b/one", "c/one", "d/one"];
    let mut host = Host::fleet(&keys);
    host.patch(
        &operand_id("c/one"),
        json!({"spec": {"trust": {"sources": [{"configMap": "ca", "optional": true}]}}}),
    );
    host.settle();
    host.override_image("web:2");
    host.settle();
    host.faults
        .push(("/ConfigMap/c/ca".into(), Answer::Unreachable));
    host.roll_out("a/one");
    assert_eq!(host.running(&keys, "web:2"), ["a/one", "b/one", "d/one"]);
}

#[test]
fn a_pass_does_not_start_another_by_its_own_writes() {
    let mut host = Host::fleet(&["a/one"]);
    let before = host.passes;
    host.install(&["b/one"]);
    assert_eq!(host.passes, before + 1);

    host.server.remove(&deployment_id("b/one"));
    host.settle();
    assert_eq!(host.image("b/one"), "web:1");
}

#[test]
fn five_quick_repairs_make_the_next_ones_wait_for_a_timer_until_a_quiet_minute() {
    let (mut host, id) = (Host::new(SHARED), "/ConfigMap/a/shared");
    host.install(&["a/one"]);
    let mut is_repaired_at_once = |pause| {
        host.wait(pause);
        host.patch(id, json!({"metadata": {"managedFields": []}}));
        let at_once = !host.calls_of(|_| {}).is_empty();
        host.wait(15_000);
        assert_ne!(host.get(id)["metadata"]["managedFields"], json!([]));
        at_once
    };
    let repairs =
        [44_000, 44_000, 44_000, 44_000, 44_000, 1000, 60_000].map(&mut is_repaired_at_once);
    assert_eq!(repairs, [true, true, true, true, true, false, true]);
    assert!(host.logged("so repairs slow down").is_some());
}

#[test]
fn only_operands_that_can_reach_the_namespace_conflict() {
    let (mut host, keys) = (Host::new(SHARED), ["a/one", "a/two", "b/one"]);
    host.install(&keys);
    assert_eq!(
        keys.map(|key| host.reason(key)),
        ["ObjectContested", "ObjectContested", "RolledOut"]
    );

    // What was planned before a change is not trusted after it.
    host.server.put(
        BLUEPRINT,
        blueprint(&SHARED.replace("shared", "'${fitout.name}'")),
    );
    host.wait(60_000);
    assert_eq!(keys.map(|key| host.reason(key)), ["RolledOut"; 3]);
}

#[test]
fn a_watch_that_changes_state_gives_a_pass_to_those_that_need_it() {
    for (watch, is_due) in [
        ("name=app-config", true),
        ("ImageDigestMirrorSet", true),
        ("FeatureGate", false),
        (APPLIED, false),
    ] {
        let mut host = Host::fleet(&["a/one"]);
        let before = host.passes;
        host.forbidden.push(watch);
        host.settle();
        assert_eq!(host.passes - before, usize::from(is_due), "{watch}");
    }
}

#[test]
fn a_resync_does_not_keep_an_edit_waiting_and_edits_do_not_starve_it() {
    let keys: Vec<String> = (0..40).map(|index| format!("n{index}/one")).collect();
    let mut host = Host::new(SHARED);
    host.install(&keys.iter().map(String::as_str).collect::<Vec<_>>());
    let since = host.guards.len();
    host.now += super::host::RESYNC;
    keys[20..]
        .iter()
        .for_each(|key| host.patch(&operand_id(key), json!({"spec": {"platform": "AWS"}})));
    host.settle();
    let edited = planned(&host, since)[4..20]
        .iter()
        .filter(|key| keys[20..].iter().any(|it| it == *key))
        .count();
    assert!((11..=13).contains(&edited), "{:?}", planned(&host, since));
}

#[test]
fn an_operand_that_is_replaced_starts_with_a_clean_record() {
    let mut host = Host::fleet(&["a/one"]);
    let mut replacement = operand("a/one");
    replacement["metadata"]["uid"] = json!("new");
    host.step(Event::Stopping, "");
    host.server.put(&operand_id("a/one"), replacement);
    assert!(
        host.calls_of(|_| {})
            .iter()
            .all(|call| call.verb == Verb::Get)
            && host.condition.has_stopped
    );
    let Action::Gauges { samples } = host.step(Event::Scraped, "").remove(0) else {
        panic!()
    };
    assert_eq!(
        samples
            .iter()
            .map(|it| (&*it.gauge, it.value))
            .filter(|it| it.1 > 0.0)
            .collect::<Vec<_>>(),
        [("fitout_queue_depth", 1.0)]
    );
}
