//! Images in Secrets are fitted like others, and nothing else of a Secret is shown or changed.

use crate::disconnected::{offered, sealed};
use crate::search::mirrored;
use crate::support::*;
use base64::Engine;
use serde_json::{Value, json};

const VALUES: &str = "\
# hunter2
users:
  hunter2:
  - {name: hunter2, image: q.io/shop/lab:1, args: [--hunter2-image=q.io/shop/tool:1]}
agent: {image: {name: q.io/shop/agent, tag: v3}, token: hunter2}
";

/// The same data as text, and in base64.
fn secrets(data: &[(&str, &str)]) -> [String; 2] {
    let encode = |text: &str| base64::engine::general_purpose::STANDARD.encode(text);
    ["stringData", "data"].map(|section| {
        let value = |text: &str| {
            if section == "data" {
                encode(text)
            } else {
                text.into()
            }
        };
        let entries = Value::from_iter(data.iter().map(|(key, text)| (*key, value(text))));
        object(
            "v1",
            "Secret",
            "s",
            &format!("{section}: {entries:#}").replace('\n', "\n  "),
        )
    })
}

#[test]
fn images_in_a_secret_are_mirrored_in_place() {
    let data = |host: &str| {
        let (values, name) = (VALUES.replace("q.io", host), format!("{host}/shop/job"));
        secrets(&[
            ("values.yaml", &values),
            ("backupImage", &format!("{host}/shop/backup:1\n")),
            ("JOB_IMAGE_REPOSITORY", &name),
            ("JOB_IMAGE_TAG", "v2"),
        ])
    };
    for (before, after) in data("q.io").iter().zip(data("m.example/q.io")) {
        let case = mirrored(before);
        assert_eq!((case.yaml(), case.images().len()), (after, 5));
        assert!(!format!("{:?}", case.plan()).contains("hunter2"));
        let unmirrored = sealed(before, json!({"mirror": []}));
        assert_eq!(unmirrored.errors(), ["image-not-mirrored"; 5]);
        let diagnostics = unmirrored.plan().diagnostics;
        assert!(
            diagnostics
                .iter()
                .all(|it| it.source_line.is_none() && it.at.line > Some(5))
        );
    }
}

#[test]
fn a_login_is_not_taken_for_an_image() {
    let logins = [
        ("IMAGE_REGISTRY_AUTH", "admin:hunter2"),
        ("imagePullToken", "robot/ci:hunter2"),
        ("dsn", "db.example.com/app:hunter2"),
        ("password", "quay.io/a/hunter2:1.0"),
        ("registry", "quay.io"),
    ];
    let typed = secrets(&[("image", "q.io/hunter2:1")])
        .map(|text| text + "type: kubernetes.io/basic-auth\n");
    for text in secrets(&logins).into_iter().chain(typed) {
        let case = mirrored(&text);
        assert_eq!(case.yaml(), text);
        assert!(!format!("{:?}", case.plan()).contains("hunter2"));
    }
}

#[test]
fn a_suspect_in_a_secret_is_settled_without_naming_its_other_keys() {
    for text in secrets(&[(
        "a.yaml",
        "hunter2: {image: shop/lab}\nb: {image: q.io/b:1}\n",
    )]) {
        let case = mirrored(&text);
        assert_eq!(case.errors(), ["image-suspect"]);
        assert!(!format!("{:?}", case.plan()).contains("hunter2"));
        let settled = |key: &str, flag| sealed(&text, json!({key: offered(&case, flag)})).images();
        assert_eq!(
            settled("ignoreImage", "--ignore-image"),
            ["m.example/q.io/b:1"]
        );
        assert_eq!(
            settled("imagePath", "--image-path"),
            ["m.example/docker.io/shop/lab", "m.example/q.io/b:1"]
        );
    }
}

#[test]
fn a_diff_shows_only_the_image_of_a_secret() {
    let [old, new] = ["lab:1", "lab:2"]
        .map(|image| plain(&secrets(&[("v", &VALUES.replace("lab:1", image))])[0]));
    let diff = fitout::diff(&fitout::DiffRequest {
        old: old.0,
        new: new.0,
    });
    assert_eq!(diff.images[0].to, "q.io/shop/lab:2");
    assert!(!format!("{diff:?}").contains("hunter2"));
}
