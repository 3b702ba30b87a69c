//! The inputs that the host has loaded for one pass, and the reasons why a pass may have to do without them.

use crate::controller::api::{ObjectRef, escape_for_yaml};
use crate::controller::inputs::Input;
use crate::controller::protocol::{LoadResult, LoadedObject};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{File, Request};

/// Of ConfigMaps, for one Operand. Each is copied several times on its way into the pipeline.
const MOST_MEBIBYTES: usize = 12;

/// Why an Operand cannot be planned.
pub(super) enum Obstacle {
    ConfigMapsTooLarge,
    Trapped,
    /// The API server keeps answering with this error.
    Server(String),
}

impl Obstacle {
    pub fn diagnose(&self) -> Diagnostic {
        match self {
            Self::Server(message) => {
                Diagnostic::error(Code::ApiUnavailable, format!("cannot read what the plan needs: {message}"))
            }
            Self::ConfigMapsTooLarge => {
                let message = format!("the ConfigMaps that it reads hold more than {MOST_MEBIBYTES} MiB");
                Diagnostic::error(Code::LimitExceeded, message).help("name fewer, or smaller ones")
            }
            Self::Trapped => {
                let message = "planning it takes more memory or time than the controller allows";
                let help = "make its parameters and ConfigMaps smaller; if they are small, this is a bug in Fitout";
                Diagnostic::error(Code::LimitExceeded, message).help(help)
            }
        }
    }
}

/// None of the results has an error.
#[derive(Default)]
pub(super) struct LoadedInputs(Vec<LoadResult>);

impl LoadedInputs {
    pub fn add(&mut self, result: LoadResult) {
        self.0.push(result);
    }

    pub fn has(&self, input: &Input) -> bool {
        self.0.iter().any(|result| result.id == input.target.id)
    }

    fn objects(&self) -> impl Iterator<Item = &LoadedObject> {
        self.0.iter().flat_map(|result| &result.objects)
    }

    fn forbidden(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|result| &result.forbidden)
    }

    /// The object's JSON.
    pub fn text(&self, id: &str) -> Option<&str> {
        self.objects().find(|object| object.id == id).map(|object| object.text.as_str())
    }

    /// The JSON of each of the input's objects, by id.
    pub fn texts(&self, input: &Input) -> impl Iterator<Item = &str> {
        let results = self.0.iter().filter(|result| result.id == input.target.id);
        let mut objects: Vec<&LoadedObject> = results.flat_map(|result| &result.objects).collect();
        objects.sort_by_key(|object| &object.id);
        objects.into_iter().map(|object| object.text.as_str())
    }

    pub fn is_forbidden(&self, id: &str) -> bool {
        self.forbidden().any(|forbidden| forbidden == id)
    }

    /// Whether those of `wanted` that have been loaded are already past the limit.
    pub fn are_too_large(&self, wanted: &[Input]) -> bool {
        let config_maps = wanted.iter().filter(|input| input.target.is("", "ConfigMap"));
        config_maps.filter_map(|input| self.text(&input.target.id)).map(str::len).sum::<usize>() > MOST_MEBIBYTES << 20
    }

    /// The id and resourceVersion of each object. An absent one has an empty version, as its deletion has in a watch.
    pub fn versions(&self) -> Vec<(String, String)> {
        let absent = self.0.iter().filter(|result| result.objects.is_empty() && !result.id.ends_with("//*"));
        let absent = absent.map(|result| (result.id.clone(), String::new()));
        self.objects().map(|object| (object.id.clone(), object.version.clone())).chain(absent).collect()
    }

    /// The pipeline's request, in which each object is a file that is named after it. `json` is the Operand.
    pub fn request(&self, blueprint: &ObjectRef, operand: &ObjectRef, json: &str) -> Request {
        let mut request = Request::new(Vec::new());
        for object in self.objects() {
            let file = File::new(ObjectRef::new(&object.id, "").to_string(), escape_for_yaml(&object.text));
            if object.id == blueprint.id { &mut request.files } else { &mut request.context }.push(file);
        }
        request.files.push(File::new(operand.to_string(), escape_for_yaml(json)));
        request.unreadable = self.forbidden().cloned().collect();
        request
    }
}
