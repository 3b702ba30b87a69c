//! Containers whose name is a placeholder. While images are chosen, each has the name that its binding has, so that an
//! Operand cannot lose a hot-fix, or get another container's choices, by renaming it.

use super::selected::SelectedObject;
use crate::input::LoadedBlueprint;
use crate::model::ImageDecision;
use crate::object::{Object, placeholder};
use crate::yaml::Node;
use std::collections::BTreeSet;

const LISTS: [&str; 2] = ["initContainers", "containers"];

/// A container that has its binding's name for now.
pub(super) struct Alias {
    item: usize,
    list: &'static str,
    position: usize,
    own: Node,
    bound: String,
}

fn containers<'a>(object: &'a Object, list: &str) -> &'a [Node] {
    let template = object
        .pod_template_keys()
        .and_then(|keys| object.root.at(keys));
    template.map_or(&[], |template| template.items_at(&["spec", list]))
}

fn container_mut<'a>(object: &'a mut Object, list: &str, position: usize) -> Option<&'a mut Node> {
    let keys = [object.pod_template_keys()?, &["spec", list]].concat();
    object.root.ensure(&keys)?.items_mut().get_mut(position)
}

/// The key in `containers` that is the placeholder itself or its parameter's default, or else the only one left over.
fn binding_of<'a>(
    loaded: &'a LoadedBlueprint,
    component: usize,
    written: &str,
) -> Option<&'a String> {
    let keys = || {
        loaded
            .blueprint
            .spec
            .components
            .get(component)
            .into_iter()
            .flat_map(|it| it.containers.keys())
    };
    let parameter = written
        .strip_prefix("${fitout.parameters.")
        .and_then(|rest| rest.strip_suffix('}'));
    let default = parameter.and_then(|name| {
        loaded
            .blueprint
            .spec
            .parameters
            .get(name)?
            .default
            .as_ref()?
            .as_str()
    });
    keys()
        .find(|key| *key == written || Some(key.as_str()) == default)
        .or_else(|| {
            let all = loaded
                .components
                .get(component)?
                .iter()
                .flat_map(|it| LISTS.iter().flat_map(|list| containers(it, list)));
            let names: BTreeSet<&str> = all
                .filter_map(|container| container.str_at(&["name"]))
                .collect();
            let mut left = keys().filter(|key| !names.contains(key.as_str()));
            let is_only = names
                .iter()
                .filter(|name| name.contains(placeholder::OPEN))
                .count()
                == 1;
            match (left.next(), left.next()) {
                (Some(key), None) if is_only => Some(key),
                _ => None,
            }
        })
}

/// `items` are the Blueprint's objects, in its order.
pub(super) fn use_bound_names(
    loaded: &LoadedBlueprint,
    items: &mut [SelectedObject],
) -> Vec<Alias> {
    if loaded.blueprint.is_implicit {
        return Vec::new();
    }
    let mut aliases = Vec::new();
    for (index, (original, item)) in loaded.components.iter().flatten().zip(items).enumerate() {
        for (list, container) in LISTS
            .into_iter()
            .flat_map(|list| containers(original, list).iter().map(move |it| (list, it)))
        {
            let written = container
                .str_at(&["name"])
                .filter(|name| name.contains(placeholder::OPEN));
            let Some(bound) =
                written.and_then(|written| binding_of(loaded, item.component, written))
            else {
                continue;
            };
            // A splice may have moved it, and filling keeps where it is written.
            let Some(position) = containers(&item.object, list)
                .iter()
                .position(|it| it.span == container.span)
            else {
                continue;
            };
            if let Some(name) =
                container_mut(&mut item.object, list, position).and_then(|it| it.get_mut("name"))
            {
                let own = std::mem::replace(name, Node::string(bound));
                aliases.push(Alias {
                    item: index,
                    list,
                    position,
                    own,
                    bound: bound.clone(),
                });
            }
        }
    }
    aliases
}

pub(super) fn restore_names(
    aliases: Vec<Alias>,
    items: &mut [SelectedObject],
    images: &mut [ImageDecision],
) {
    for Alias {
        item,
        list,
        position,
        own,
        bound,
    } in aliases
    {
        let Some(SelectedObject { object, .. }) = items.get_mut(item) else {
            continue;
        };
        let id = object.id().to_string();
        for image in images
            .iter_mut()
            .filter(|image| image.object == id && image.container == bound)
        {
            own.text()
                .unwrap_or_default()
                .clone_into(&mut image.container);
            image.path = image.path.replace(
                &format!("[name={bound}]"),
                &format!("[name={}]", image.container),
            );
        }
        container_mut(object, list, position)
            .into_iter()
            .for_each(|container| container.set("name", own.clone()));
    }
}
