//! Fitout as a KRM function and as a post-renderer, run by real kustomize and real Helm.

use crate::cli::fitout;
use crate::kubectl;
use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    /// Standard output, or standard error after a failure. The tools see no settings and no cluster of the user's.
    fn run(&self, name: &str, arguments: &[&str]) -> Result<String, String> {
        let own = Path::new(env!("CARGO_BIN_EXE_fitout"))
            .parent()
            .unwrap()
            .to_owned();
        let path =
            std::env::join_paths([own].into_iter().chain(std::env::split_paths(env!("PATH"))))
                .unwrap();
        let mut command = Command::new(tool(name));
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.0.path());
        let output = command
            .env("FITOUT_LOG", "fitout.log")
            .env("KUBECONFIG", self.0.path().join("none"))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() {
            Ok(text(output.stdout))
        } else {
            Err(text(output.stderr))
        }
    }

    fn kustomize(&self, folder: &str) -> Result<Vec<Value>, String> {
        kubectl::read(
            self.run(
                "kustomize",
                &["build", "--enable-alpha-plugins", "--enable-exec", folder],
            )?
            .as_bytes(),
        )
    }
}

fn shipped(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &str) -> String {
    std::fs::read_to_string(shipped(path)).unwrap()
}

fn root_certificate() -> String {
    example("llama-stack").only_of_kind("ConfigMap")["data"]["ca-bundle.crt"]
        .as_str()
        .unwrap()
        .into()
}

fn image_of(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]["containers"][0]["image"]
}

fn function(spec: &str) -> String {
    format!(
        "{}spec:\n{}",
        read("integrations/kustomize/fitout.yaml")
            .split("spec:")
            .next()
            .unwrap(),
        indent(spec, 2)
    )
}

const LOCAL: &str = "  annotations: {config.kubernetes.io/local-config: 'true'}\n";

fn local(manifest: &str) -> String {
    manifest.replacen("\nmetadata:\n", &format!("\nmetadata:\n{LOCAL}"), 1)
}

#[test]
fn kustomize_applies_a_local_configuration_that_it_renamed_and_moved() {
    let [web] = &Project::new(&[])
        .kustomize(&shipped("integrations/kustomize"))
        .unwrap()[..]
    else {
        panic!()
    };
    assert_eq!(
        image_of(web),
        "registry.internal/quay/example/web:1.4.2-fix1"
    );
    assert_eq!(
        web["metadata"],
        json!({"name": "prod-web", "namespace": "shop"})
    );
}

#[test]
fn kustomize_takes_objects_that_are_moved_added_and_left_out() {
    let optional = object(
        "v1",
        "Service",
        "old/s",
        "  annotations: {capability.openshift.io/name: Insights}",
    );
    let user = deployment("old/d", &["a:1"]).replace(
        "a:1\n",
        "a:1\n        envFrom: [{configMapRef: {name: made}}]\n",
    );
    let spec = format!(
        "namespace: new\nstrict: true\nnow: '2027-01-01T00:00:00Z'\ndisable: [Insights]\ncaBundle: |\n{}",
        indent(&root_certificate(), 2)
    );
    let kustomization = "namespace: old\nresources: [all.yaml]\ntransformers: [fn.yaml]\nconfigMapGenerator: [{name: made, literals: [a=b]}]";
    let project = Project::new(&[
        ("kustomization.yaml", kustomization),
        ("all.yaml", &(user + &optional)),
        ("fn.yaml", &function(&spec)),
    ]);
    let [bundle, truststore, made, workload] = &project.kustomize(".").unwrap()[..] else {
        panic!()
    };
    assert!(
        bundle["data"]["ca-bundle.crt"]
            .as_str()
            .unwrap()
            .contains(&root_certificate())
    );
    assert!(
        [bundle, truststore, made, workload]
            .iter()
            .all(|object| object["metadata"]["namespace"] == "new")
    );
    let container = &workload["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        container["envFrom"][0]["configMapRef"]["name"],
        made["metadata"]["name"]
    );
    assert_eq!(container["env"][0]["name"], "SSL_CERT_FILE");
}

#[test]
fn kustomize_renders_a_local_blueprint_and_shows_why_it_failed() {
    let packed = local(&fitout("pack examples/llama-stack", "").stdout);
    let all = format!(
        "{packed}---\n{}{}",
        local(&read("examples/llama-stack/operand.yaml")),
        object("v1", "Service", "other", "")
    );
    let build = |spec: &str| {
        let kustomization = "resources: [all.yaml]\ntransformers: [fn.yaml]";
        Project::new(&[
            ("kustomization.yaml", kustomization),
            ("all.yaml", &all),
            ("fn.yaml", &function(spec)),
        ])
        .kustomize(".")
    };
    let objects = build("overrides: 'starter: quay.io/x/s:1'").unwrap();
    assert_eq!(
        objects
            .iter()
            .map(|object| &object["metadata"]["name"])
            .collect::<Vec<_>>(),
        ["chat-ca-bundle", "chat", "other", "chat"]
    );
    assert_eq!(image_of(&objects[3]), "quay.io/x/s:1");
    assert!(
        build("overrides: 'stater: quay.io/x/s:1'")
            .unwrap_err()
            .contains("did you mean `starter`?")
    );
    // kustomize hands this over as 2.3.
    assert!(
        build("release: 2.30")
            .unwrap_err()
            .contains("put it in quotes")
    );
}

fn resource_list(items: &str, config: &str) -> String {
    format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}functionConfig: {config}\n"
    )
}

const ITEM: &str = "\
- apiVersion: v1
  kind: Pod
  metadata:
    name: p # kept
    annotations: {internal.config.kubernetes.io/path: app/pod.yaml, internal.config.kubernetes.io/index: '2'}
  spec:
    containers:
    - {name: c, image: 'q.io/a:1'}
";

#[test]
fn the_function_changes_only_what_it_must_and_reads_a_config_map_of_strings() {
    let input = resource_list(
        ITEM,
        "{apiVersion: v1, kind: ConfigMap, data: {mirror: 'q.io=m.io,r.io=m.io/r', disconnected: 'true'}}",
    );
    let ran = fitout("fn", &input);
    assert_eq!(
        (ran.status, ran.stdout),
        (
            0,
            resource_list(&ITEM.replace("q.io", "m.io"), "").replace("functionConfig: \n", "")
        )
    );
}

#[test]
fn the_function_gives_diagnostics_as_results_and_its_items_back() {
    let answer = |input: &str| {
        let ran = fitout("fn", input);
        assert_eq!(ran.status, 1);
        serde_yaml::from_str::<Value>(&ran.stdout).unwrap()
    };
    let list = answer(&resource_list(ITEM, "{spec: {disconnected: true}}"));
    let result = &list["results"][0];
    assert_eq!(list["items"], serde_yaml::from_str::<Value>(ITEM).unwrap());
    assert_eq!(
        (&result["severity"], &result["tags"]["code"]),
        (&json!("error"), &json!("image-not-mirrored"))
    );
    assert_eq!(
        result["resourceRef"],
        json!({"apiVersion": "v1", "kind": "Pod", "name": "p"})
    );
    assert_eq!(result["file"], json!({"path": "app/pod.yaml", "index": 2}));
    for (input, code) in [
        (
            resource_list(ITEM, "{spec: {namespaec: a}}"),
            "field-unknown",
        ),
        (resource_list(ITEM, "{namespace: a}"), "field-unknown"),
        (
            resource_list(ITEM, "{spec: {overrides: {a: b}}}"),
            "field-type",
        ),
        (deployment("d", &["a:1"]), "request-invalid"),
        (String::new(), "request-invalid"),
    ] {
        assert_eq!(
            answer(&input)["results"][0]["tags"]["code"],
            code,
            "{input}"
        );
    }
}

#[test]
fn helm_runs_the_plugin_over_resources_and_hooks() {
    let hook = deployment("migrate", &["quay.io/x/app:1"])
        .replace("apps/v1\nkind: Deployment", "batch/v1\nkind: Job")
        .replace(
            "migrate\n",
            "migrate\n  annotations: {helm.sh/hook: post-upgrade, helm.sh/hook-weight: '5'}\n",
        );
    let project = Project::new(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: app, version: 1.0.0}",
        ),
        (
            "chart/templates/web.yaml",
            &deployment("{{ .Release.Name }}", &["quay.io/x/app:1"]),
        ),
        ("chart/templates/hook.yaml", &hook),
        ("fix.yaml", "quay.io/x/app: quay.io/x/app:1-fix"),
        ("ca.pem", &root_certificate()),
    ]);
    let template = |renderer: &str, flags: &[&str]| {
        let flags: Vec<String> = flags
            .iter()
            .map(|flag| format!("--post-renderer-args={flag}"))
            .collect();
        let command = ["template", "web", "chart", "--post-renderer", renderer].into_iter();
        project.run(
            "helm",
            &command
                .chain(flags.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        )
    };
    assert!(
        template(env!("CARGO_BIN_EXE_fitout"), &[])
            .unwrap_err()
            .contains("not found")
    );
    project
        .run(
            "helm",
            &["plugin", "install", &shipped("integrations/helm")],
        )
        .unwrap();

    let text = template("fitout", &["--overrides=fix.yaml", "--ca-bundle=ca.pem"]).unwrap();
    let [bundle, _truststore, web, hook] = &kubectl::read(text.as_bytes()).unwrap()[..] else {
        panic!("{text}")
    };
    assert_eq!([image_of(web), image_of(hook)], ["quay.io/x/app:1-fix"; 2]);
    assert_eq!(bundle["metadata"]["name"], "web-ca-bundle");
    assert_eq!(
        hook["metadata"]["annotations"],
        json!({"helm.sh/hook": "post-upgrade", "helm.sh/hook-weight": "5"})
    );
    // Helm knows each object's file only from the annotation that it sent through the plugin.
    assert!(
        text.contains("# Source: app/templates/web.yaml")
            && text.contains("# Source: app/templates/hook.yaml")
    );
    assert!(template("fitout", &["--disconnected"]).is_err());
    assert!(
        std::fs::read_to_string(project.0.path().join("fitout.log"))
            .unwrap()
            .contains("error[image-not-mirrored]")
    );
}

#[test]
fn the_function_returns_other_tools_files_as_they_came() {
    let others = "\
- apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization # kept
  resources: [pod.yaml]
- apiVersion: kpt.dev/v1
  kind: Kptfile
  metadata: {name: app}
- apiVersion: kind.x-k8s.io/v1alpha4
  kind: Cluster
";
    let ran = fitout(
        "fn",
        &resource_list(
            &format!("{others}{ITEM}"),
            "{spec: {namespace: shop, strict: true}}",
        ),
    );
    let moved = ITEM.replace("# kept\n", "# kept\n    namespace: shop\n");
    assert_eq!(
        (ran.status, ran.stdout),
        (
            0,
            resource_list(&format!("{others}{moved}"), "").replace("functionConfig: \n", "")
        )
    );

    let nameless = format!("{others}- {{apiVersion: v1, kind: Pod}}\n");
    let failed = fitout("fn", &resource_list(&nameless, "{}"));
    assert!(
        failed.status == 1 && failed.stdout.contains(&nameless),
        "{}",
        failed.stdout
    );
}

#[test]
fn what_helm_prints_as_it_pulls_a_chart_is_passed_over() {
    let manifests = deployment("d", &["a:1"]);
    let case = plain(&format!(
        "Pulled: localhost:5000/charts/a:1.0.0\nDigest: {DIGEST}\n{manifests}"
    ));
    assert_eq!((case.yaml(), case.warnings()), (manifests, vec![]));
    assert_eq!(case.codes(fitout::Severity::Note), ["context-ignored"]);
}

#[test]
fn a_chart_gets_one_error_whose_help_works() {
    let project = Project::new(&[]);
    project.run("helm", &["create", "web"]).unwrap();
    project
        .run("helm", &["create", "web/charts/inner"])
        .unwrap();
    let chart = project.0.path().join("web");
    let help = format!(
        "render it first: `helm template NAME {} | fitout render -`",
        chart.display()
    );
    for given in [
        chart.clone(),
        chart.join("templates"),
        chart.join("templates/service.yaml"),
    ] {
        assert_eq!(folder(given).fix_for("object-invalid"), help);
    }
    assert_eq!(
        plain(&project.run("helm", &["template", "name", "web"]).unwrap()).errors(),
        NONE
    );
    let alert = config_map("c", &[("summary", "{{ .Values.a }}")]);
    assert_eq!(files(&[("templates/c.yaml", &alert)]).errors(), NONE);
}
