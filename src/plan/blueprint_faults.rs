//! The faults that a Blueprint has whatever its Operands and its cluster are.

use super::values::placeholder_names;
use crate::diagnostic::{Code, Diagnostic};
use crate::image::{self, Catalogue};
use crate::input::LoadedBlueprint;
use crate::model::parse_version;
use crate::object::placeholder::{OPEN, SPLICE};

pub(crate) fn blueprint_faults(loaded: &LoadedBlueprint) -> Vec<Diagnostic> {
    let (blueprint, mut faults) = (&loaded.blueprint, loaded.diagnostics.clone());
    let located = blueprint.located.key("images");
    let catalogue = Catalogue::read(&loaded.catalogues, &located, None, &mut faults);
    let version = blueprint.spec.version.as_deref().and_then(parse_version);
    image::Defaults::of(blueprint, catalogue, version.as_ref(), &mut faults);
    let known = placeholder_names(blueprint);
    for object in loaded.components.iter().flatten() {
        let mut texts = Vec::new();
        (object.root).visit_strings(&mut |_, _, text| texts.push(text));
        let pieces = texts.iter().flat_map(|text| text.split(OPEN).skip(1));
        let names = pieces.filter_map(|it| Some(it.split_once('}')?.0.trim_end_matches(SPLICE)));
        if let Some(name) = names.into_iter().find(|name| !known.contains(*name)) {
            let message = format!("there is no placeholder `{OPEN}{name}}}`");
            let fault = Diagnostic::error(Code::PlaceholderInvalid, message)
                .suggest(name, known.iter().map(String::as_str));
            faults.push(fault.at(&object.located()));
        }
        // With a placeholder, only a plan tells what the annotation is.
        if !object.generated_keys().concat().contains(OPEN) {
            faults.extend(object.check_generated_keys());
        }
    }
    faults
}
