//! What the real kubectl reads from a text.

use crate::support::tool;
use serde_json::{Value, json};
use std::process::Command;

/// The objects, or kubectl's complaint.
pub fn read(text: &[u8]) -> Result<Vec<Value>, String> {
    // `--local` contacts nothing. The kubeconfig names a port of our own so that no slip can reach a real cluster.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": format!("http://{}", server.local_addr().unwrap())}}],
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
    std::fs::write(folder.path().join("in.yaml"), text).unwrap();
    let arguments =
        "--kubeconfig kubeconfig patch --local -f in.yaml --type merge -p {} -o json".split(' ');
    let output = Command::new(tool("kubectl"))
        .args(arguments)
        .current_dir(&folder)
        .output()
        .expect("`npm test` installs kubectl");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect())
}
