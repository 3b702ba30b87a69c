//! OpenShift's image triggers, which write an image stream's current image into a container.

use super::Object;
use serde_json::Value;

const ANNOTATION: &str = "image.openshift.io/triggers";

pub(crate) struct ImageTrigger {
    pub container: String,
    /// The image stream tag that it follows.
    pub stream: String,
    /// It is neither paused nor manual.
    pub is_active: bool,
    /// What to write to stop it.
    pub how_to_pause: &'static str,
}

impl Object {
    pub fn image_triggers(&self) -> Vec<ImageTrigger> {
        let mut triggers = Vec::new();
        let own = if self.kind() == "DeploymentConfig" {
            self.root.items_at(&["spec", "triggers"])
        } else {
            &[]
        };
        for change in own
            .iter()
            .filter_map(|trigger| trigger.get("imageChangeParams"))
        {
            let containers = change
                .items_at(&["containerNames"])
                .iter()
                .filter_map(|name| name.as_str());
            triggers.extend(containers.map(|container| {
                ImageTrigger {
                    container: container.into(),
                    stream: change.str_at(&["from", "name"]).unwrap_or_default().into(),
                    is_active: change
                        .get("automatic")
                        .and_then(|automatic| automatic.as_bool())
                        == Some(true),
                    how_to_pause: "set `automatic: false` in its `imageChangeParams`",
                }
            }));
        }
        let annotated: Option<Value> = self
            .annotation(ANNOTATION)
            .and_then(|text| serde_json::from_str(text).ok());
        for trigger in annotated
            .as_ref()
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            let text = |pointer| {
                trigger
                    .pointer(pointer)
                    .and_then(Value::as_str)
                    .unwrap_or_default()
            };
            triggers.extend(self.container_at(text("/fieldPath")).map(|container| ImageTrigger {
                container,
                stream: text("/from/name").into(),
                is_active: trigger.get("paused").and_then(Value::as_bool) != Some(true),
                how_to_pause: "add `\"paused\": true` to its entry in the annotation `image.openshift.io/triggers`",
            }));
        }
        triggers
    }

    /// The container that a trigger names, as `containers[?(@.name=="web")].image` or `containers[0].image`.
    fn container_at(&self, field_path: &str) -> Option<String> {
        if let Some((_, name)) = field_path.split_once("@.name==\"") {
            return name.split('"').next().map(String::from);
        }
        let path: super::FieldPath = field_path.strip_suffix(".image")?.parse().ok()?;
        path.get(&self.root)?.str_at(&["name"]).map(String::from)
    }
}
