use super::WindowState;
use crate::diagnostic::Diagnostic;
use crate::model::RolloutPolicy;
use crate::yaml::{Source, deserialize, read_value};
use jiff::Timestamp;

fn read(text: &str) -> (RolloutPolicy, Vec<Diagnostic>) {
    let mut faults = Vec::new();
    let source = Source::decode("policy", text.as_bytes()).unwrap();
    let located = read_value(&source, &mut faults);
    let policy: RolloutPolicy = deserialize(&located, "policy.rollout", &mut faults);
    policy.check_windows(&located.key("windows"), &mut faults);
    (policy, faults)
}

/// Times are in UTC, and written without the `Z`.
fn state(windows: &str, now: &str) -> String {
    let (policy, faults) = read(&format!("windows: [{windows}]"));
    assert!(faults.is_empty(), "{faults:?}");
    let now: Timestamp = format!("{now}Z").parse().unwrap();
    let time = |ms| {
        Timestamp::from_millisecond(ms)
            .unwrap()
            .to_string()
            .replace(":00Z", "")
    };
    match policy.window_at(now.as_millisecond()) {
        WindowState::Always => "always".into(),
        WindowState::Open { closes_at } => format!("closes {}", time(closes_at)),
        WindowState::Closed { opens_at } => format!("opens {}", time(opens_at)),
    }
}

#[test]
fn the_defaults_hold_nothing_back_and_wait_for_pods() {
    assert_eq!(state("", "2027-01-01T00:00"), "always");
    assert!(read("paused: false").0.wait_for_pods);
    assert!(!read("waitForPods: false").0.wait_for_pods);
}

#[test]
fn a_window_includes_its_start_and_not_its_end() {
    let window = "{schedule: 0 2 * * 6, duration: 3h, timeZone: Europe/Berlin}";
    for (now, want) in [
        ("2027-01-02T00:59:59.999", "opens 2027-01-02T01:00"),
        ("2027-01-02T01:00", "closes 2027-01-02T04:00"),
        ("2027-01-02T03:59:59.999", "closes 2027-01-02T04:00"),
        ("2027-01-02T04:00", "opens 2027-01-09T01:00"),
        ("2090-07-01T00:00", "closes 2090-07-01T03:00"),
    ] {
        assert_eq!(state(window, now), want, "{now}");
    }
}

#[test]
fn schedules_mean_what_they_mean_in_a_cronjob() {
    // It is a Friday.
    let now = "2027-01-01T12:01";
    for (schedule, want) in [
        ("@daily", "2027-01-02T00:00"),
        ("@weekly", "2027-01-03T00:00"),
        ("5/20 * * * *", "2027-01-01T12:05"),
        ("0 9-17/4 * * mon-FRI", "2027-01-01T13:00"),
        ("0 0 ? jul wed", "2027-07-07T00:00"),
        ("0 0 */10 * *", "2027-01-11T00:00"),
        ("0 0 15 * 1", "2027-01-04T00:00"),
        ("0 0 */2 * 1", "2027-01-03T00:00"),
        ("0 0 */1 * 1", "2027-01-04T00:00"),
        ("0 0 30 2 1", "2027-02-01T00:00"),
        ("0 0 29 2 *", "2028-02-29T00:00"),
    ] {
        let window = format!("{{schedule: '{schedule}', duration: 1m}}");
        assert_eq!(state(&window, now), format!("opens {want}"), "{schedule}");
    }
}

#[test]
fn a_time_of_day_comes_once_when_the_clocks_change() {
    // Berlin skips 02:00 to 03:00 on 28 March, and repeats it on 31 October. Both happen at 01:00 UTC.
    for (schedule, now, want) in [
        ("30 2 * * *", "2027-03-28T00:59", "opens 2027-03-28T01:00"),
        ("30 2 * * *", "2027-03-28T01:00", "closes 2027-03-28T01:20"),
        ("30 2 * * *", "2027-03-28T01:19", "closes 2027-03-28T01:20"),
        ("30 2 * * *", "2027-03-28T01:20", "opens 2027-03-29T00:30"),
        ("50 1 * * *", "2027-03-28T01:05", "closes 2027-03-28T01:10"),
        ("30 2 * * *", "2027-10-31T00:35", "closes 2027-10-31T00:50"),
        ("30 2 * * *", "2027-10-31T01:35", "opens 2027-11-01T01:30"),
        ("50 2 * * *", "2027-10-31T01:05", "closes 2027-10-31T01:10"),
        ("30 * * * *", "2027-10-31T00:55", "opens 2027-10-31T01:30"),
    ] {
        let window = format!("{{schedule: '{schedule}', duration: 20m, timeZone: Europe/Berlin}}");
        assert_eq!(state(&window, now), want, "{schedule} at {now}");
    }
}

#[test]
fn windows_that_overlap_or_touch_are_one() {
    let windows = "{schedule: 0 5 * * *, duration: 1h}, {schedule: 0 1 * * *, duration: 2h}, {schedule: 0 2 * * *, duration: 3h}";
    assert_eq!(
        state(windows, "2027-01-01T01:30"),
        "closes 2027-01-01T06:00"
    );
    assert_eq!(state(windows, "2027-01-01T06:00"), "opens 2027-01-02T01:00");
    let endless = "{schedule: '* * * * *', duration: 7d}";
    assert_eq!(
        state(endless, "2027-01-01T00:00"),
        "closes 2027-02-26T00:00"
    );
}

#[test]
fn a_broken_window_or_clock_opens_nothing() {
    let never = WindowState::Closed { opens_at: i64::MAX };
    assert_eq!(read("windows: [{duration: 1h}]").0.window_at(0), never);
    let (policy, _) = read("windows: [{schedule: '@daily', duration: 1h}]");
    assert_eq!(policy.window_at(i64::MAX), never);
    assert_eq!(policy.window_at(i64::MIN), never);
}

#[test]
fn mistakes_are_reported_at_their_line() {
    let good = [
        ("schedule", "@daily"),
        ("duration", "1h"),
        ("timeZone", "UTC"),
    ];
    let duration = "is not a duration above zero and of at most a week";
    let zone = "is not a known time zone";
    #[rustfmt::skip]
    let cases = [
        (0, "0 0 2 * * 6", "needs 5 fields, but has 6", "give the minute"),
        (0, "CRON_TZ=UTC 0 2 * * 6", "names a time zone", "give the zone in `timeZone`"),
        (0, "@every 1h", "is not a known schedule", "give five fields"),
        (0, "0 0 30 2 *", "names a day that never comes", "give a day"),
        (0, "0 0 L * *", "has `L`, which a CronJob does not accept", "give the minute"),
        (0, "0 0 * * 6#2", "has `6#2`, which a CronJob does not accept", "give the minute"),
        (0, "0 0 * * sam", "is not valid: it has an unknown name or character", "give the minute"),
        (0, "0 0 * * é", "is not valid: it has an unknown name or character", "give the minute"),
        (0, "0 24 * * *", "is not valid: ", "give the minute"),
        (0, "*/0 * * * *", "is not valid: ", "give the minute"),
        (1, "0s", duration, "give one"),
        (1, "8d", duration, "give one"),
        (1, "3", duration, "give one"),
        (2, "Europe/Berln", zone, "did you mean `Europe/Berlin`?"),
        (2, "New York", zone, "did you mean `America/New_York`?"),
        (2, "GMT+2:00", zone, "give a name"),
        (2, "GMT+2", zone, "give a name"),
        (2, "Local", zone, "give a name"),
    ];
    for (index, text, problem, help) in cases {
        let mut fields = good;
        fields[index].1 = text;
        let lines = fields.map(|(key, value)| format!("  {key}: '{value}'\n"));
        let (_, faults) = read(&format!("windows:\n-\n{}", lines.concat()));
        let [fault] = &faults[..] else {
            panic!("{text}: {faults:?}")
        };
        let key = fields[index].0;
        let message = format!("`policy.rollout.windows[0].{key}` is `{text}`, which {problem}");
        assert!(fault.message.starts_with(&message), "{fault:?}");
        let fault = serde_json::to_value(fault).unwrap();
        assert!(fault["help"].as_str().unwrap().starts_with(help), "{fault}");
        assert_eq!(fault["line"], index + 3, "{fault}");
    }
}

#[test]
fn keys_and_the_number_of_windows_are_checked() {
    let messages = |windows: &str| -> Vec<_> {
        let (_, faults) = read(&format!("windows: [{windows}]"));
        faults.into_iter().map(|fault| fault.message).collect()
    };
    assert_eq!(
        messages("{timezone: UTC}"),
        [
            "`policy.rollout.windows[0]` has no field `timezone`",
            "`policy.rollout.windows[0]` has no `schedule`",
            "`policy.rollout.windows[0]` has no `duration`",
        ]
    );
    let window = "{schedule: '@daily', duration: 1h},";
    assert!(messages(&window.repeat(20)).is_empty());
    assert_eq!(
        messages(&window.repeat(21)),
        ["`policy.rollout.windows` has 21 windows, and the limit is 20"]
    );
}

#[test]
fn the_caveat_says_what_a_restart_waits_for() {
    let windows = "windows: [{schedule: 0 2 * * *, duration: 1h}]";
    let both = format!("{windows}\npaused: true");
    #[rustfmt::skip]
    let cases = [
        ("paused: false", Some(0), None),
        ("paused: true", Some(0), Some("once `policy.rollout.paused` is unset")),
        (&both, Some(0), Some("once `policy.rollout.paused` is unset, in a rollout window")),
        (windows, None, Some("in the next rollout window")),
        (windows, Some(0), Some("in the next rollout window, which opens at 1970-01-01T02:00:00Z")),
        (windows, Some(7_200_000), Some("only in a rollout window, and one is open now")),
    ];
    for (text, now, want) in cases {
        assert_eq!(read(text).0.restart_caveat(now).as_deref(), want, "{text}");
    }
}
