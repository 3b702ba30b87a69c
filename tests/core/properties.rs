//! What holds for any input.

use crate::support::*;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

const IMAGES: [&str; 5] = [
    "nginx:1",
    "quay.io/team/app:1",
    "quay.io/team/db",
    "reg.example:5000/job:2",
    "quay.io/other/app:1",
];

fn manifest() -> impl Strategy<Value = String> {
    let binding = "subjects:\n- {kind: ServiceAccount, name: web, namespace: old}\n- kind: Group # all\n  name: 'system:serviceaccounts:old'";
    let others = vec![
        object("v1", "ConfigMap", "NAME", "data:\n  a: |+\n    text\n"),
        object("v1", "ConfigMap", "kube-system/NAME", "data: &d {a: 'no'}\nbinaryData: *d"),
        object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "NAME", binding),
        "---\n{\"apiVersion\": \"v1\", \"kind\": \"Service\", \"metadata\": {\"name\": \"NAME\"}}\n".into(),
        "---\napiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {name: NAME}\n".into(),
        "---\n# nothing\n".into(),
    ];
    let workload = (
        select(vec!["NAME", "old/NAME"]),
        subsequence(IMAGES.to_vec(), 1..3),
    )
        .prop_map(|(place, images)| deployment(place, &images));
    prop_oneof![select(others), workload]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn rendering_plain_output_again_changes_nothing(
        manifests in prop::collection::vec(manifest(), 0..6),
        newline in select(vec!["\n", "\r\n"]),
        namespace in select(vec![None, Some("new"), Some("old"), Some("123")]),
        overrides in subsequence(vec!["nginx: nginx:2", "quay.io/team/app:1: reg.example/fix:1", "db: quay.io/team/db:3", "reg.example:5000/job: reg.example/job"], 0..4),
        mirrors in subsequence(vec!["quay.io=reg.example/quay", "quay.io/team=m.example", "reg.example=reg.example/m", "docker.io=m.example/hub"], 0..4),
    ) {
        let numbered = manifests.iter().enumerate().map(|(n, text)| text.replace("NAME", &format!("o{n}")));
        let input = numbered.chain([deployment("old/all", &IMAGES)]).collect::<String>().replace('\n', newline);
        let options = json!({"namespace": namespace, "mirror": mirrors, "images": {"path": "c", "content": "db: quay.io/team/db:2"}});
        let fitted = |text: &str| plain(text).options(options.clone()).overrides(&format!("# There may be none.\n{}", overrides.join("\n")));
        let once = fitted(&input).yaml();
        prop_assert_eq!(plain(&once).objects(), fitted(&input).objects());
        prop_assert_eq!(fitted(&once).yaml(), once);
    }

    #[test]
    fn a_damaged_file_gives_an_answer_and_a_good_answer_reads_back(
        name in select(vec!["autoscaler", "cloud-controller", "hosted-cluster", "llama-stack"]),
        (file, start, length) in (any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..30usize),
        inserted in select(vec!["", ": ", "\n", "[", "- ", "&a ", "*a", "\"", "${fitout.", "null", "\u{feff}", "é", "\n---\n", "? "]),
    ) {
        let mut case = example(name);
        let content = &mut file.get_mut(&mut case.0.files).content;
        let start = start.index(content.len());
        content.splice(start..content.len().min(start + length), inserted.bytes());
        if case.errors().is_empty() {
            prop_assert_eq!(plain(&case.yaml()).objects().len(), case.objects().len());
        }
    }
}
