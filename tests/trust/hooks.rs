//! The bundle exists whenever Helm or Argo CD starts a workload. `tests/cluster/helm.test.js` runs the real Helm.

use crate::manifests::{Output, annotated, plain, with_ca, workload};
use crate::pki::Pki;
use crate::{NOW, documents};
use fitout::{File, Request, render};
use serde_json::{Value, json};

const FROM_HELM: &str = "postrenderer.helm.sh/postrender-filename";

fn mounted<'a>(output: &'a Output, workload: &str) -> &'a str {
    output.pod(workload)["volumes"][0]["configMap"]["name"]
        .as_str()
        .unwrap()
}

/// The annotations of the ConfigMap that a workload mounts, without the hash.
fn ordering(output: &Output, workload: &str) -> Value {
    let mut annotations = output.get(mounted(output, workload))["metadata"]["annotations"].clone();
    annotations
        .as_object_mut()
        .unwrap()
        .remove("fitout.dev/ca-bundle")
        .unwrap();
    annotations
}

fn named(mut request: Request) -> Request {
    request.options.name = Some("fitout".into());
    request
}

fn rendered(objects: &[Value]) -> Output {
    let output = Output::of(&named(with_ca(plain(objects), &Pki::new().root("a"))));
    assert_eq!(output.codes, [""; 0]);
    output
}

#[test]
fn helms_early_and_late_hooks_share_a_copy_that_comes_first_and_is_deleted() {
    let output = rendered(&[
        annotated("Deployment", "web", json!({})),
        annotated(
            "Job",
            "prune",
            json!({"helm.sh/hook": "post-delete", "helm.sh/hook-weight": "3", FROM_HELM: "a.yaml"}),
        ),
        annotated(
            "Job",
            "migrate",
            json!({"helm.sh/hook": "post-install, Pre-Upgrade", "helm.sh/hook-weight": -5}),
        ),
        annotated(
            "Job",
            "check",
            json!({"helm.sh/hook": "post-install,post-upgrade,test", "helm.sh/hook-weight": "-9"}),
        ),
    ]);
    assert_eq!(
        output.config_maps(),
        ["shop/fitout-ca-bundle", "shop/fitout-ca-bundle-helm-hooks"]
    );
    assert_eq!(mounted(&output, "prune"), mounted(&output, "migrate"));
    assert_eq!(
        ordering(&output, "migrate"),
        json!({
            "helm.sh/hook": "post-install,pre-upgrade,post-delete",
            "helm.sh/hook-weight": "-6",
            "helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded,hook-failed",
        })
    );
    assert_eq!(
        (mounted(&output, "check"), ordering(&output, "check")),
        ("fitout-ca-bundle", json!({}))
    );
    assert_eq!(
        output.get("fitout-ca-bundle-helm-hooks")["data"],
        output.get("fitout-ca-bundle")["data"]
    );
}

#[test]
fn argo_cds_hooks_get_a_copy_in_an_earlier_wave() {
    let (hook, wave) = ("argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave");
    for phase in ["PreSync", "SyncFail", "PreDelete", "PostDelete"] {
        let output = rendered(&[annotated("Job", "job", json!({hook: phase, wave: "-2"}))]);
        assert_eq!(output.config_maps().len(), 1);
        let policy = "BeforeHookCreation,HookSucceeded,HookFailed";
        assert_eq!(
            ordering(&output, "job"),
            json!({hook: phase, wave: "-3", "argocd.argoproj.io/hook-delete-policy": policy})
        );
    }
    for (annotations, want) in [
        (json!({wave: "-1"}), json!({wave: "-2"})),
        (json!({hook: "Sync", wave: "-4"}), json!({wave: "-5"})),
        (json!({wave: "2"}), json!({})),
        (json!({hook: "PostSync", wave: "-1"}), json!({})),
        (json!({hook: "Skip"}), json!({})),
    ] {
        let output = rendered(&[annotated("Job", "job", annotations)]);
        assert_eq!(
            (mounted(&output, "job"), ordering(&output, "job")),
            ("fitout-ca-bundle", want)
        );
    }
}

#[test]
fn a_delete_phase_has_a_copy_whose_annotation_is_that_phase_alone() {
    for (key, phases) in [
        (
            "argocd.argoproj.io/hook",
            ["PreSync", "PreDelete", "PostDelete"],
        ),
        ("helm.sh/hook", ["pre-install", "pre-delete", "post-delete"]),
    ] {
        let output = rendered(
            &phases.map(|phase| annotated("Job", &phase.to_lowercase(), json!({key: phase}))),
        );
        assert_eq!(
            phases.map(|phase| ordering(&output, &phase.to_lowercase())[key].clone()),
            phases
        );
    }
}

#[test]
fn a_hook_gets_copies_of_all_that_it_refers_to() {
    let container = json!({"envFrom": [{"secretRef": {"name": "unseen"}}]});
    let job = workload(
        "Job",
        "job",
        json!({"helm.sh/hook": "pre-install"}),
        container,
        json!({}),
    );
    let mut request = with_ca(plain(&[job]), &Pki::new().root("a"));
    (request.options.private_only, request.options.proxy) =
        (false, Some("http://me:pw@proxy.example".into()));
    let mut objects = Output::of(&request).objects;
    let job = objects.pop().unwrap().to_string();
    assert_eq!(objects.len(), 6);
    for object in objects {
        assert_eq!(
            object["metadata"]["annotations"]["helm.sh/hook-weight"],
            "-1"
        );
        assert!(job.contains(&object["metadata"]["name"].to_string()));
    }
}

#[test]
fn hooks_for_different_tools_never_share_a_copy() {
    let (hook, wave) = ("argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave");
    let output = rendered(&[
        annotated(
            "Job",
            "helm",
            json!({"helm.sh/hook": "pre-install", wave: "-7"}),
        ),
        annotated("Job", "argo", json!({hook: "PreSync"})),
        annotated(
            "Job",
            "both",
            json!({"helm.sh/hook": "post-install", hook: "PreSync"}),
        ),
    ]);
    let [helm, argo, both] = ["helm", "argo", "both"].map(|name| ordering(&output, name));
    assert_eq!(
        (&helm[hook], &helm[wave]),
        (&Value::Null, &json!("-8")),
        "Argo CD would ignore Helm's phases"
    );
    assert_eq!(
        argo["helm.sh/hook"],
        Value::Null,
        "Helm installs this Job as an ordinary one"
    );
    assert_eq!(
        (&both["helm.sh/hook"], &both[hook]),
        (&json!("post-install"), &json!("PreSync"))
    );
}

#[test]
fn a_hook_that_keeps_running_keeps_its_copy() {
    let output = rendered(&[annotated(
        "StatefulSet",
        "db",
        json!({"helm.sh/hook": "pre-install"}),
    )]);
    assert_eq!(
        ordering(&output, "db")["helm.sh/hook-delete-policy"],
        "before-hook-creation"
    );
}

#[test]
fn a_charts_config_maps_cannot_meet_in_the_release_namespace() {
    let ca = Pki::new().root("a");
    let stated = annotated("Deployment", "stated", json!({}));
    let unstated = |annotations| {
        let mut workload = annotated("Deployment", "unstated", annotations);
        workload["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("namespace");
        workload
    };
    let from_helm_4 =
        unstated(json!({"postrenderer.helm.sh/postrender-filename": "c/templates/a.yaml"}));
    let by_hand = plain(&[unstated(json!({})), stated.clone()]);
    let mut from_helm_3 = by_hand.clone();
    from_helm_3.files[0]
        .content
        .splice(..0, *b"---\n# Source: c/templates/a.yaml\n");
    for (request, want) in [
        (
            plain(&[from_helm_4.clone(), stated]),
            "fitout-ca-bundle-release",
        ),
        (from_helm_3, "fitout-ca-bundle-release"),
        (plain(&[from_helm_4]), "fitout-ca-bundle"),
        (by_hand, "fitout-ca-bundle"),
    ] {
        let output = Output::of(&named(with_ca(request, &ca)));
        assert_eq!(
            (mounted(&output, "unstated"), output.config_maps().remove(0)),
            (want, format!("/{want}"))
        );
    }
}

#[test]
fn a_job_that_the_controller_has_installed_keeps_its_config_map() {
    let ca = Pki::new().root("a");
    let job = annotated("Job", "job", json!({"helm.sh/hook": "pre-install"}));
    for config_map in ["a-ca-bundle", "a-ca-bundle-helm-hooks"] {
        let blueprint = json!({
            "apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {"name": "app"},
            "spec": {"allowedNamespaces": ["*"], "components": [{"name": "app", "manifests": ["job.json"]}]},
        });
        let operand = json!({
            "apiVersion": "fitout.dev/v1alpha1", "kind": "Operand", "metadata": {"name": "a", "namespace": "shop"},
            "spec": {"blueprint": "app"},
            "status": {"inventory": [{"id": "batch/Job/shop/job"}, {"id": format!("/ConfigMap/shop/{config_map}")}]},
        });
        let files = [
            ("blueprint.json", &blueprint),
            ("operand.json", &operand),
            ("job.json", &job),
        ];
        let mut request = Request::new(
            files
                .map(|(path, object)| File::new(path, object.to_string()))
                .into(),
        );
        request.now = Some(NOW.into());
        let output = Output {
            objects: documents(&render(&with_ca(request, &ca)).yaml),
            codes: Vec::new(),
        };
        assert_eq!(mounted(&output, "job"), config_map);
    }
}

#[test]
fn a_namespace_that_is_a_hook_must_come_before_the_copy() {
    let warned = &["warning ca-not-mounted"][..];
    for (weight, codes) in [("0", warned), ("-1", warned), ("-2", &[])] {
        let annotations = json!({"helm.sh/hook": "pre-install", "helm.sh/hook-weight": weight});
        let metadata = json!({"name": "shop", "annotations": annotations});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let job = annotated("Job", "migrate", json!({"helm.sh/hook": "pre-install"}));
        assert_eq!(
            Output::of(&with_ca(plain(&[namespace, job]), &Pki::new().root("a"))).codes,
            codes,
            "{weight}"
        );
    }
}
