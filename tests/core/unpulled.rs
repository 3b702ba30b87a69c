//! Images that no registry outside is asked for keep their names.

use crate::disconnected::{list, sealed};
use crate::search::{mirrored, resource};
use crate::support::*;
use fitout::ImageQuery;
use serde_json::json;

const NEVER: &str = "q.io/shop/web:1\n        imagePullPolicy: Never";

fn stream(place: &str, is_local: bool) -> String {
    object(
        "image.openshift.io/v1",
        "ImageStream",
        place,
        &format!("spec: {{lookupPolicy: {{local: {is_local}}}}}"),
    )
}

#[test]
fn they_are_not_mirrored_locked_or_listed() {
    let annotation = "  annotations: {alpha.image.policy.openshift.io/resolve-names: '*'}\nspec:";
    let user = deployment("shop/d", &["cart:stable"]);
    for (text, context) in [
        (deployment("d", &[NEVER]), None),
        (
            resource("image: {repository: q.io/shop/web, tag: v1, pullPolicy: Never}"),
            None,
        ),
        (
            resource("image: q.io/shop/web:1\nimagePullPolicy: Never"),
            None,
        ),
        (stream("shop/cart", true) + &user, None),
        (
            stream("shop/cart", false) + &user.replacen("spec:", annotation, 1),
            None,
        ),
        (user.clone(), Some(stream("shop/cart", true))),
    ] {
        let lock = json!({"path": "lock", "content": format!("q.io/other:1: {DIGEST}")});
        let case = context.iter().fold(
            sealed(&text, json!({"lock": lock, "strict": true})),
            |case, it| case.with(it),
        );
        assert_eq!(case.yaml(), text);
        assert!(list(&case).ok && list(&case).images.is_empty(), "{text}");
    }
    for stream in [
        stream("shop/cart", false),
        stream("other/cart", true),
        stream("shop/till", true),
    ] {
        assert_eq!(
            mirrored(&(stream + &user)).images(),
            ["m.example/docker.io/library/cart:stable"]
        );
    }
}

#[test]
fn an_image_that_is_never_pulled_still_runs() {
    let text = deployment(
        "d",
        &[&format!(
            "{NEVER}\n        env: [{{name: JOB_IMAGE, value: q.io/shop/job:1}}]"
        )],
    );
    let fixed = mirrored(&text).overrides("q.io/shop/web: q.io/shop/web:2");
    assert_eq!(
        fixed.images(),
        ["q.io/shop/web:2", "m.example/q.io/shop/job:1"]
    );
    let query = ImageQuery {
        repository: Some("q.io/shop/web".into()),
        ..Default::default()
    };
    assert_eq!(fitout::images(&plain(&text).0, &query).images.len(), 1);
    let policy = config_map(
        "fitout-config",
        &[("policy", "allowedRegistries: [m.example]")],
    );
    assert_eq!(
        mirrored(&text).with(&policy).errors(),
        ["image-registry-refused"]
    );
}
