//! The API server's discovery documents, as objects of a plan's context. So they are loaded, stored and paced as any input is.
//!
//! Each is named after its path, and has what the server said under `answer`. A path that is not served has no object.

use super::Id;
use crate::yaml::list_at;
use serde_json::{Value, json};

/// Its group, version and kind. No server has it.
pub(crate) const DISCOVERY: (&str, &str, &str) = ("discovery.fitout.dev", "v1", "Discovery");

impl Id {
    pub fn discovery(path: &str) -> Self {
        Self::new(DISCOVERY.0, DISCOVERY.2, "", path)
    }

    pub fn is_discovery(&self) -> bool {
        self.is(DISCOVERY.0, DISCOVERY.2)
    }
}

/// It keeps only what a plan reads, in a fixed order, so that it changes only when that does.
pub(crate) fn discovery_object(path: &str, answer: &Value) -> Value {
    let resources = list_at(answer, "/resources").iter();
    let whole = resources.filter(|it| it["name"].as_str().is_some_and(|it| !it.contains('/')));
    let versions = (list_at(answer, "/groups").iter()).flat_map(|it| list_at(it, "/versions"));
    let sorted = |found: Vec<&Value>, key: &str| {
        let texts: std::collections::BTreeSet<&str> =
            found.iter().filter_map(|it| it[key].as_str()).collect();
        Vec::from_iter(texts.into_iter().map(|text| json!({key: text})))
    };
    json!({
        "apiVersion": format!("{}/{}", DISCOVERY.0, DISCOVERY.1),
        "kind": DISCOVERY.2,
        "metadata": {"name": path},
        "answer": {
            "gitVersion": answer["gitVersion"],
            "resources": sorted(whole.collect(), "kind"),
            "groups": [{"versions": sorted(versions.collect(), "groupVersion")}],
        },
    })
}
