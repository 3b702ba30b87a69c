//! What a diff says of restarts that wait for a window, or for the end of a pause.

use crate::diff::good_diff;
use crate::support::*;

const WINDOW: &str =
    "rollout: {windows: [{schedule: 0 2 * * 6, duration: 3h, timeZone: Europe/Berlin}]}";
const NEXT: &str = "in the next rollout window, which opens at 2027-01-02T01:00:00Z";
const FIX: &str = "a: quay.io/x/a:1-fix";
const OWN: &str = "containers: {c1: {image: 'quay.io/x/b:2'}}";

fn app(policy: &str, overrides: &str, operand_spec: &str, settings: &str) -> Case {
    let spec = "images: {a: 'quay.io/x/a:1', b: 'quay.io/x/b:1'}\n\
        components: [{name: m, manifests: [main.yaml], containers: {c0: {name: a}, c1: {name: b, pinnable: true}}}]";
    let manifests = "apiVersion: apps/v1\nkind: Deployment\n\
        metadata: {name: web, annotations: {fitout.dev/restart-on: settings}}\n\
        spec: {template: {spec: {containers: [{name: c0, image: a}, {name: c1, image: b}]}}}\n";
    let data = [("policy", policy), ("image-overrides", overrides)];
    blueprint(spec, manifests, operand_spec)
        .with(&config_map("fitout-system/app-config", &data))
        .with(&config_map("team/settings", &[("size", settings)]))
}

fn caveats(old: Case, new: Case) -> Vec<String> {
    let restarts = good_diff(old, new).restarts.into_iter();
    restarts.map(|it| it.caveat.unwrap_or_default()).collect()
}

#[test]
fn a_shared_change_waits_and_an_own_edit_does_not() {
    let paused = "rollout: {paused: true}";
    let twice = format!("at once for the Operand's own edit, and again {NEXT}");
    for (policy, overrides, spec, settings, want) in [
        ("rollout: {waitForPods: false}", FIX, "", "1", ""),
        (WINDOW, FIX, "", "1", NEXT),
        (
            paused,
            FIX,
            "",
            "1",
            "once `policy.rollout.paused` is unset",
        ),
        (WINDOW, "", OWN, "1", ""),
        (paused, "", OWN, "1", ""),
        (WINDOW, "", "", "2", ""),
        (WINDOW, FIX, OWN, "1", &twice),
        (WINDOW, FIX, "", "2", &twice),
    ] {
        let (old, new) = (app("", "", "", "1"), app(policy, overrides, spec, settings));
        assert_eq!(
            caveats(old, new),
            [want],
            "{policy} {overrides} {spec} {settings}"
        );
    }
}

#[test]
fn a_new_operand_does_not_hide_that_a_change_is_shared() {
    let new = app(WINDOW, FIX, "", "1")
        .with(&operand("other", "two", ""))
        .with(&config_map("other/settings", &[("size", "1")]));
    assert_eq!(caveats(app(WINDOW, "", "", "1"), new), [NEXT]);
}

#[test]
fn the_caveat_follows_the_time_of_the_request() {
    for (now, want) in [
        (None, "in the next rollout window"),
        (
            Some("2027-01-02T02:00:00Z"),
            "only in a rollout window, and one is open now",
        ),
    ] {
        let mut new = app(WINDOW, FIX, "", "1");
        new.0.now = now.map(String::from);
        assert_eq!(caveats(app(WINDOW, "", "", "1"), new), [want]);
    }
}

#[test]
fn plain_manifests_are_not_paced() {
    let side = |mirrors| {
        let data = [("policy", WINDOW), ("image-mirrors", mirrors)];
        plain(&deployment("team/web", &["quay.io/x/a:1"]))
            .with(&config_map("fitout-system/fitout-config", &data))
    };
    assert_eq!(caveats(side(""), side("quay.io: m.example")), [""]);
}

#[test]
fn a_mistake_in_a_window_blocks_and_points_into_the_config_map() {
    let case = app(&WINDOW.replace("Berlin", "Berln"), "", "", "1");
    assert_eq!(
        case.fix_for("field-invalid"),
        "did you mean `Europe/Berlin`?"
    );
    let line = case.diagnostic("field-invalid").source_line.unwrap();
    assert!(line.contains("Europe/Berln"), "{line}");
    for (given, want) in [
        ("window: []", "windows"),
        ("waitForPod: true", "waitForPods"),
    ] {
        let case = app(&format!("rollout: {{{given}}}"), "", "", "1");
        assert_eq!(
            case.fix_for("field-unknown"),
            format!("did you mean `{want}`?")
        );
    }
}
