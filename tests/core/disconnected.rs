//! `--disconnected` settles what it can, fails on the rest, and says how to go on.

use crate::search::{assert_rewrites, container, mirrored, resource};
use crate::support::*;
use fitout::{ImageList, ImagePlace, ImageQuery, ImageRule, Severity};
use regex_lite::Regex;
use serde_json::{Value, json};

/// Disconnected, with a mirror for everything, and with `options` too.
pub fn sealed(text: &str, options: Value) -> Case {
    let mut all = json!({"mirror": ["*=m.example"], "disconnected": true});
    all.as_object_mut()
        .unwrap()
        .extend(options.as_object().unwrap().clone());
    plain(text).options(all)
}

pub fn list(case: &Case) -> ImageList {
    fitout::images(
        &case.0,
        &ImageQuery {
            with_pairs: true,
            ..Default::default()
        },
    )
}

#[track_caller]
pub fn pairs(case: &Case) -> Vec<String> {
    let list = list(case);
    assert!(list.ok, "{:#?}", list.diagnostics);
    list.pairs
        .iter()
        .map(|(from, to)| format!("{from} {to}"))
        .collect()
}

/// The value of each `flag` that the help of a list's errors offers.
pub fn offered(case: &Case, flag: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("{flag} (?:'([^']+)'|([^ `]+))")).unwrap();
    let diagnostics = list(case).diagnostics;
    let errors = diagnostics
        .iter()
        .filter(|it| it.severity == Severity::Error);
    let found = errors.flat_map(|it| pattern.captures_iter(it.help.as_ref().unwrap()));
    found
        .map(|it| it.get(1).or(it.get(2)).unwrap().as_str().into())
        .collect()
}

#[test]
fn a_suspect_fails_until_its_help_is_followed_either_way() {
    let script = "db=db:5432; chown app:app /data; run --executor=acme/exec:v3.1 --helper-image=m.example/a:1";
    for (text, image) in [
        (resource("imagePrefix: acme/"), "acme"),
        (resource("imageRegistry: https://q.io/shop"), "q.io/shop"),
        (
            resource("output: {image: q.io/acme/built:1}"),
            "q.io/acme/built",
        ),
        (resource("image: acme/plain"), "acme/plain"),
        (
            resource("registry: images.example.com"),
            "images.example.com",
        ),
        (container("args: [--executor=acme/exec:v3.1]"), "acme/exec"),
        (
            config_map("c", &[("app.yaml", "a: 1\nrunner: acme/run:1.2")]),
            "acme/run",
        ),
        (config_map("c", &[("run.sh", script)]), "acme/exec"),
        (
            resource("imageRegistry: m.example\nagent: {image: acme/agent:1}"),
            "acme/agent",
        ),
    ] {
        assert_eq!(plain(&text).warnings(), NONE, "no rule would apply");
        let case = mirrored(&text);
        assert_eq!(case.errors(), ["image-suspect"], "{text}");
        let host = if image.starts_with("acme") {
            "docker.io/"
        } else {
            ""
        };
        assert_eq!(
            sealed(&text, json!({"imagePath": offered(&case, "--image-path")})).yaml(),
            text.replace(image, &format!("m.example/{host}{image}"))
        );
        let ignored = sealed(
            &text,
            json!({"ignoreImage": offered(&case, "--ignore-image"), "strict": true}),
        );
        assert_eq!(ignored.yaml(), text);
    }
    let configured = config_map("fitout-config", &[("policy", "disconnected: true")]);
    assert_eq!(
        plain(&resource("image: acme/plain"))
            .with(&configured)
            .errors(),
        ["image-suspect"]
    );
    assert_eq!(
        mirrored(&resource("output: {image: m.example/built:1}")).errors(),
        NONE
    );
}

#[test]
fn a_suspect_is_an_image_if_its_repository_is_in_use_and_nothing_pushes_it() {
    let user = deployment("d", &["«docker.io/»shop/db:1.0"]);
    for spec in [
        "runner: «docker.io/»shop/db:2.0",
        "repository: «docker.io/»shop/db\nversion: 2.0.1",
    ] {
        assert_rewrites(&(resource(spec) + &user));
        let alone = resource(&spec.replace("«docker.io/»", ""));
        assert_eq!(
            mirrored(&alone).diagnostic("image-suspect").severity,
            Severity::Error
        );
    }
    let pushed = resource("script: docker push shop/db:2.0") + &deployment("d", &["shop/db:1.0"]);
    assert_eq!(mirrored(&pushed).errors(), ["image-suspect"]);
}

#[test]
fn settling_one_word_of_a_script_leaves_the_others_alone() {
    let text = config_map(
        "c",
        &[("run.sh", "run q.io/acme/a:1 --with=acme/b:1.0 --db=db:5432")],
    );
    let ignored = sealed(
        &text,
        json!({"ignoreImage": offered(&mirrored(&text), "--ignore-image")}),
    );
    assert_eq!(ignored.images(), ["m.example/q.io/acme/a:1"]);
    let whole_script = sealed(&text, json!({"imagePath": ["ConfigMap:data[\"run.sh\"]"]}));
    assert_eq!(
        whole_script.images(),
        ["m.example/q.io/acme/a:1", "m.example/docker.io/acme/b:1.0"]
    );
}

#[test]
fn the_start_of_an_image_is_mirrored_and_a_list_fails_until_it_is_completed() {
    let (tag, prefix) = ("image-tag-unknown", "image-prefix-empty");
    for (text, written, code) in [
        (resource("baseImage: q.io/shop/db"), "q.io/shop/db", tag),
        (
            resource("image: {repository: q.io/shop/db, tag: ''}"),
            "q.io/shop/db",
            tag,
        ),
        (
            resource("image: {repository: q.io/shop/db, tag: '>=1'}"),
            "q.io/shop/db",
            tag,
        ),
        (
            resource("image: {repository: q.io/shop/db, tag: v1, suffix: -ubi}"),
            "q.io/shop/db",
            tag,
        ),
        (
            container("args: ['--run=quay.io/shop/job:${TAG}']"),
            "quay.io/shop/job",
            tag,
        ),
        (
            container("env: [{name: DB_REPOSITORY, value: ghcr.io/shop/db}]"),
            "ghcr.io/shop/db",
            tag,
        ),
        (
            config_map("c", &[("a.py", "use('ghcr.io/shop/lab', TAG)")]),
            "ghcr.io/shop/lab",
            tag,
        ),
        (
            resource("imageRegistry: {host: pics.example}"),
            "pics.example",
            prefix,
        ),
        (resource("hub: docker.io/shop"), "docker.io/shop", prefix),
        (resource("defaultRegistry: gcr.io/"), "gcr.io", prefix),
        (
            resource("imageRepository: registry.k8s.io"),
            "registry.k8s.io",
            prefix,
        ),
        (
            resource("image: q.io/shop/job-${KIND}:1"),
            "q.io/shop",
            prefix,
        ),
        (
            container("args: [--image-prefix, pics.example/shop]"),
            "pics.example/shop",
            prefix,
        ),
        (
            container("env: [{name: DOCKER_REGISTRY, value: pics.example}]"),
            "pics.example",
            prefix,
        ),
        (
            config_map(
                "c",
                &[("a.toml", "[x]\ncontainer-registry = \"pics.example\"")],
            ),
            "pics.example",
            prefix,
        ),
    ] {
        let (case, after) = (
            mirrored(&text),
            text.replace(written, &format!("m.example/{written}")),
        );
        assert_eq!((case.yaml(), case.warnings()), (after.clone(), vec![code]));
        assert_eq!(
            (mirrored(&after).yaml(), mirrored(&after).warnings()),
            (after, vec![])
        );
        assert_eq!(
            plain(&text)
                .options(json!({"disconnected": true, "mirror": ["x.io=m.example"]}))
                .errors(),
            ["image-not-mirrored"]
        );
        assert!(!list(&case).ok, "{text}");

        let extra = offered(&case, "--extra-image")
            .remove(0)
            .replace("NAME", "a")
            .replace("TAG", "7");
        let completed = sealed(&text, json!({"extraImage": [extra], "strict": true}));
        assert_eq!(pairs(&completed), [format!("{extra} m.example/{extra}")]);
        let ignored = sealed(
            &text,
            json!({"ignoreImage": offered(&case, "--ignore-image"), "strict": true}),
        );
        assert!(list(&ignored).ok && ignored.yaml() == text, "{text}");
    }
}

#[test]
fn the_operators_own_image_does_not_say_what_is_under_its_registry() {
    let text = deployment(
        "d",
        &["q.io/shop/operator:1\n        args: [--container-registry=q.io]"],
    );
    assert_eq!(mirrored(&text).warnings(), ["image-prefix-empty"]);
}

#[test]
fn an_unknown_tag_is_never_taken_for_latest() {
    let lock = json!({"path": "lock", "content": format!("q.io/shop/job:latest: {DIGEST}")});
    for spec in ["image: q.io/shop/job:${TAG}", "baseImage: q.io/shop/job"] {
        for paths in [vec![], vec!["Widget:spec.image", "Widget:spec.baseImage"]] {
            let case = plain(&resource(spec)).options(json!({"lock": lock, "imagePath": paths}));
            assert_eq!((case.yaml(), case.images()), (resource(spec), vec![]));
            assert!(
                !case
                    .diagnostic("image-tag-unknown")
                    .help
                    .unwrap()
                    .contains("--image-path")
            );
        }
    }
}

#[test]
fn parts_are_joined_as_the_software_joins_them() {
    for (spec, images) in [
        (
            "global: {hub: «»q.io/mesh, tag: v1}\nhub: ''\nimage: pilot",
            "q.io/mesh/pilot:v1",
        ),
        (
            "meshVersion: v3\ndebug: {image: {name: «»q.io/mesh/debug, version: ''}}",
            "q.io/mesh/debug:v3",
        ),
        (
            "DB_REPO_URL: «»q.io/shop\nDB_IMAGE: db\nDB_VERSION: v4",
            "q.io/shop/db:v4",
        ),
        (
            "hub: «»q.io/mesh\ntag: 1.4.0\nvariant: lean\nproxy: {image: proxy}",
            "q.io/mesh/proxy:1.4.0-lean",
        ),
        (
            "global: {hub: «»q.io/mesh, tag: 1-lean, variant: lean}\npilot: {image: pilot, tag: ''}",
            "q.io/mesh/pilot:1-lean",
        ),
        (
            "image: {repository: «»q.io/a, tag: v1, tagSuffix: -ubi}",
            "q.io/a:v1-ubi",
        ),
        (
            "version: v8.1.0\npd: {baseImage: «docker.io/»shop/pd}",
            "docker.io/shop/pd:v8.1.0",
        ),
        (
            "global: {imageRegistry: «»q.io}\nweb: {image: {repository: shop/web, tag: v1}}",
            "q.io/shop/web:v1",
        ),
        (
            "defaults: {registry: «»docker.io}\nimages: {log: {repository: shop, name: logger, tag: v2}}",
            "docker.io/shop/logger:v2",
        ),
        (
            "DB_IMAGE: «docker.io/library/»postgres:16\nDB_IMAGE_DEFAULT_NAME: «docker.io/library/»postgres",
            "docker.io/library/postgres:16",
        ),
    ] {
        assert_rewrites(&resource(spec));
        let written = Regex::new("«[^»]*»").unwrap().replace_all(spec, "");
        assert_eq!(
            mirrored(&resource(&written)).images(),
            [format!("m.example/{images}")]
        );
    }
    assert_rewrites(&container(
        "env: [{name: REG, value: «»q.io}, {name: SIDE_IMAGE, value: $(REG)/shop/side:1}]",
    ));

    let hub = resource(
        "imageRegistry: docker.io\na: {image: {repository: nginx, tag: v1}}\nb: {image: {repository: shop/b, tag: v1}}",
    );
    let expected = hub
        .replace("docker.io", "m.example/docker.io")
        .replace("nginx", "library/nginx");
    assert_eq!(mirrored(&hub).yaml(), expected);

    let local = resource("registry: depot:5000\nweb: {image: {repository: shop/web, tag: v1}}");
    assert_eq!(
        mirrored(&local).yaml(),
        local.replace("depot:5000", "m.example/depot-5000")
    );

    let varied = resource("image: {repository: q.io/a, tag: v1, variant: lean}");
    assert_eq!(
        plain(&varied).overrides("q.io/a: q.io/a:v2-lean").yaml(),
        varied.replace("v1,", "v2,")
    );
    assert_eq!(
        plain(&varied).overrides("q.io/a: q.io/a:v2").errors(),
        ["image-unwritable"]
    );
}

#[test]
fn a_schemas_default_is_an_image_and_its_example_is_not() {
    let schema = "{properties: {image: {default: «»q.io/shop/db:1, example: q.io/shop/db:2, description: q.io/shop/db:3}}}";
    let spec = format!("spec: {{versions: [{{schema: {{openAPIV3Schema: {schema}}}}}]}}");
    assert_rewrites(&object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "c",
        &spec,
    ));
}

#[test]
fn a_lock_reaches_an_image_in_parts_or_at_least_its_copy() {
    let locked = |spec: &str| {
        let lock = json!({"path": "lock", "content": format!("q.io/a:v1: {DIGEST}")});
        sealed(
            &resource(spec),
            json!({"lock": lock, "allow": ["image-not-lockable"]}),
        )
    };
    for digest in ["''", &DIGEST.replace('9', "1")] {
        let case = locked(&format!(
            "repository: q.io/a\ntag: v1\ndigest: {digest}\nuseDigest: false"
        ));
        let expected = json!({"repository": "m.example/q.io/a", "tag": "v1", "digest": DIGEST, "useDigest": true});
        assert_eq!(case.only_of_kind("Widget")["spec"], expected);
    }
    let no_field = locked("repository: q.io/a\ntag: v1");
    assert_eq!(no_field.images(), ["m.example/q.io/a:v1"]);
    assert_eq!(
        pairs(&no_field),
        [format!("q.io/a@{DIGEST} m.example/q.io/a:v1")]
    );

    let pinned = resource(&format!(
        "repository: q.io/a\ntag: v1\ndigest: {DIGEST}\nuseDigest: true"
    ));
    let fixed = plain(&pinned)
        .overrides("q.io/a: q.io/a:v2")
        .only_of_kind("Widget");
    assert_eq!(
        fixed["spec"],
        json!({"repository": "q.io/a", "tag": "v2", "digest": "", "useDigest": false})
    );
}

#[test]
fn extra_images_are_locked_and_mirrored_and_written_nowhere() {
    let text = object("v1", "Service", "s", "");
    let lock =
        json!({"path": "lock", "content": format!("q.io/a:1: {DIGEST}\nq.io/b:1: {DIGEST}")});
    let case = sealed(
        &text,
        json!({"extraImage": ["q.io/b:1"], "lock": lock, "strict": true}),
    )
    .with(&config_map(
        "fitout-config",
        &[("image-extra", "- q.io/a:1\n- q.io/b:1")],
    ));
    assert_eq!(case.yaml(), text);
    assert_eq!(
        pairs(&case),
        ["a", "b"].map(|name| format!("q.io/{name}@{DIGEST} m.example/q.io/{name}:1"))
    );
    let decision = list(&case).images.remove(0);
    assert_eq!(
        (
            decision.place,
            decision.steps.iter().map(|step| step.rule).collect()
        ),
        (
            ImagePlace::Extra,
            vec![ImageRule::Manifest, ImageRule::Lock, ImageRule::Mirror]
        )
    );
    assert!(
        case.diagnostic("image-not-rewritten")
            .help
            .unwrap()
            .contains("-o containerd")
    );
    assert_eq!(
        sealed(&text, json!({"extraImage": ["Q/A B"]})).errors(),
        ["image-invalid"]
    );
    assert_eq!(
        sealed(&text, json!({"extraImage": ["q.io/a:1"], "mirror": []})).errors(),
        ["image-not-mirrored"]
    );
}

#[test]
fn an_extra_image_is_copied_to_where_its_prefix_leads() {
    let hub = sealed(
        &resource("imageRegistry: docker.io"),
        json!({"extraImage": ["nginx:1"]}),
    );
    assert_eq!(
        hub.images(),
        [
            "m.example/docker.io/library/nginx:1",
            "m.example/docker.io/nginx:1"
        ]
    );
    let options = json!({"extraImage": ["q.io/shop/db:1"], "mirror": ["q.io=m.example", "q.io/shop=other.example"]});
    let split = sealed(&resource("imageRegistry: q.io"), options);
    assert_eq!(
        pairs(&split),
        [
            "q.io/shop/db:1 m.example/shop/db:1",
            "q.io/shop/db:1 other.example/db:1"
        ]
    );
}

#[test]
fn a_resource_that_runs_pods_and_names_no_image_fails() {
    let fields = "{properties: {spec: {properties: {image: {type: string}}}}}";
    let spec = format!(
        "spec: {{group: example.com, names: {{kind: Widget}}, versions: [{{schema: {{openAPIV3Schema: {fields}}}}}]}}"
    );
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "c",
        &spec,
    );
    for text in [
        resource("replicas: 3\ntemplate: {spec: {version: v8.5.2}}"),
        resource("instances: 3\nstorage: {class: fast}"),
        resource("colour: red") + &crd,
    ] {
        let case = mirrored(&text);
        assert_eq!(
            (plain(&text).errors(), case.errors()),
            (vec![], vec!["image-unnamed"])
        );
        assert_eq!(
            sealed(&text, json!({"extraImage": ["q.io/shop/db:v8.5.2"]})).errors(),
            NONE
        );
        assert_eq!(
            sealed(
                &text,
                json!({"ignoreImage": offered(&case, "--ignore-image")})
            )
            .errors(),
            NONE
        );
        let operator = container("env: [{name: DB_IMAGE, value: q.io/shop/db:8.5.2}]");
        assert_eq!(mirrored(&(text + &operator)).errors(), NONE);
    }
    assert_eq!(
        mirrored(&resource("replicas: 3\npartitions: 12")).errors(),
        NONE
    );
}

#[test]
fn where_knows_docker_hub_by_each_of_its_hosts_and_doubts_a_prefix() {
    let hosts = [
        "",
        "docker.io/",
        "index.docker.io/",
        "registry-1.docker.io/",
        "registry.hub.docker.com/",
    ];
    let images = hosts.map(|host| format!("{host}redis:7"));
    let text =
        deployment("d", &images.each_ref().map(String::as_str)) + &resource("hub: q.io/shop");
    let find = |name: &str| {
        fitout::images(
            &plain(&text).0,
            &ImageQuery {
                repository: Some(name.into()),
                ..Default::default()
            },
        )
    };
    for name in &images {
        assert_eq!(
            (find(name).images.len(), find(name).diagnostics),
            (hosts.len(), vec![]),
            "{name}"
        );
    }
    assert_eq!(
        find("q.io/shop/db").diagnostics[0].code.as_str(),
        "image-use-uncertain"
    );
}

#[test]
fn another_tag_of_a_repository_does_not_say_which_one_is_pulled() {
    for spec in [
        "image: quay.io/acme/op",
        "jobImage: 'quay.io/acme/op:${TAG}'",
        "url: oci://quay.io/acme/op\nref: {semver: '>=2'}",
    ] {
        let text = deployment("d", &["quay.io/acme/op:1"]) + &resource(spec);
        assert!(!list(&sealed(&text, json!({}))).ok, "{spec}");
        assert!(
            list(&sealed(&text, json!({"extraImage": ["quay.io/acme/op:2"]}))).ok,
            "{spec}"
        );
    }
}

#[test]
fn a_setting_that_only_looks_like_the_start_of_an_image_is_not_rewritten() {
    let render = |key, value, own: &str| {
        let text = deployment("d", &[own]) + &config_map("c", &[(key, value)]);
        let case = plain(&text).options(json!({"mirror": ["*=m.example"]}));
        fitout::render(&case.0)
            .yaml
            .contains(&format!("m.example/{value}"))
    };
    for (key, value) in [
        ("IMAGE_BASE_URL", "static.shop.example/img"),
        ("IMAGE_URL", "pictures.shop.example/logo/large"),
        ("IMAGE_PREFIX", "cdn.shop.example/images"),
        ("IMAGE_BUCKET", "s3.amazonaws.com/pictures"),
        ("imageProxy", "thumbs.shop.example/insecure"),
        ("IMAGE_LABEL_PREFIX", "org.opencontainers.image"),
        ("IMAGE_ANNOTATION", "shop.example/image"),
        ("registry", "eureka.shop.example/eureka"),
        ("hub", "selenium.shop.example/wd/hub"),
        ("image", "www.googleapis.com/compute/v1/images/debian-12"),
        ("blockedRegistry", "docker.io"),
        ("trustedRegistry", "gcr.io/shop"),
    ] {
        assert!(!render(key, value, "q.io/app:1"), "{key}");
    }
    assert!(!render("hub", "own.example/mesh", "q.io/app:1"));
    assert!(render("hub", "own.example/mesh", "own.example/app:1"));
}

#[test]
fn a_secrets_login_or_link_is_not_quoted_under_a_name_that_speaks_of_images() {
    let data =
        "stringData: {REGISTRY_AUTH_IMAGE: 'robot:hunter', IMAGE_URL: files.example/t/hunter}";
    let plan = sealed(&object("v1", "Secret", "s", data), json!({})).plan();
    assert!(plan.ok && !format!("{plan:?}").contains("hunter"));
}
