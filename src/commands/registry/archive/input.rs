//! The files and flags that `save` was given, as the archive keeps them for `load`.

use super::Files;
use crate::commands::images::{Listing, listed};
use crate::commands::registry::transfer::Cargo;
use crate::commands::registry::{Digest, Platform};
use crate::diagnostic::{Code, Diagnostic, mask_passwords};
use crate::input::Inputs;
use crate::model::{File, ImagePlace, Options, Request};
use crate::object::Id;
use crate::yaml::{Document, Keys, Node, Source, read_documents};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

const RECORD: &str = "fitout/archive.json";
const LOCK: &str = "fitout/images.lock";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    format: u32,
    /// The flags that were given, as the npm package names them.
    options: Map<String, Value>,
    files: Vec<Input>,
    /// `--proxy` had a password, so it is not among the options.
    needs_proxy: bool,
    pub platforms: Vec<Platform>,
    /// The blobs that `--since` has left out.
    pub left_out: BTreeSet<Digest>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    role: Role,
    /// Only a name for messages, and for Blueprints that refer to it. Nothing is written there.
    path: String,
    stored_as: String,
}

/// The flag that named a file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Path,
    With,
    Images,
    Overrides,
    CaBundle,
    OptionalCaBundle,
}

fn files_of(request: &Request) -> impl Iterator<Item = (Role, &File)> {
    let options = &request.options;
    let lists = [
        (Role::Path, request.files.as_slice()),
        (Role::With, &request.context),
        (Role::Images, options.images.as_slice()),
        (Role::Overrides, &options.overrides),
        (Role::CaBundle, &options.ca_bundle),
        (Role::OptionalCaBundle, &options.optional_ca_bundle),
    ];
    let lists = lists.into_iter();
    lists.flat_map(|(role, files)| files.iter().map(move |file| (role, file)))
}

/// Every file that the request was read from.
pub fn input_files(request: &Request) -> impl Iterator<Item = &File> {
    files_of(request)
        .map(|(_, file)| file)
        .chain(&request.options.lock)
}

fn documents_of(file: &File) -> Vec<Document> {
    let source = Source::decode(&file.path, &file.content);
    source.map_or_else(
        |_| Vec::new(),
        |it| read_documents(&it, Keys::AsKubectl, &mut Vec::new()),
    )
}

/// The files that have an effect. A folder of context may hold others, such as a chart's values or a registry's login.
pub fn files_in_use(request: &Request) -> Vec<(Role, &File)> {
    let diagnostics = Inputs::read(request).diagnostics;
    let ignored = diagnostics
        .iter()
        .filter(|it| it.code == Code::ContextIgnored);
    let ignored = BTreeSet::from_iter(ignored.filter_map(|it| it.at.file.as_ref()));
    let is_in_use = |(role, file): &(Role, &File)| {
        !matches!(role, Role::Path | Role::With)
            || !ignored.contains(&file.path)
            || documents_of(file)
                .iter()
                .any(|it| it.root.get("kind").is_some())
    };
    files_of(request).filter(is_in_use).collect()
}

/// Adds those at any depth, as a List or a Template holds them.
fn find_secrets(node: &Node, names: &mut Vec<String>) {
    let has_values = || node.get("data").or(node.get("stringData")).is_some();
    if node.str_at(&["kind"]) == Some("Secret") && has_values() {
        names.push(format!(
            "Secret {}",
            node.str_at(&["metadata", "name"]).unwrap_or_default()
        ));
    }
    let children = node
        .entries()
        .iter()
        .map(|it| &it.value)
        .chain(node.items());
    children.for_each(|child| find_secrets(child, names));
}

/// The flags that differ from their defaults.
fn given_flags(options: &Options) -> Map<String, Value> {
    let [given, defaults] = [options, &Options::default()].map(serde_json::to_value);
    let (Ok(Value::Object(mut given)), Ok(defaults)) = (given, defaults) else {
        return Map::new();
    };
    given.retain(|key, value| defaults.get(key) != Some(value));
    given
}

fn has_proxy_password(options: &Options) -> bool {
    (options.proxy.iter()).any(|url| mask_passwords(url.clone()) != *url)
}

/// What the user should know before the archive leaves their hands.
pub fn warn_of_secrets(inputs: &[(Role, &File)], listing: &Listing) -> Vec<Diagnostic> {
    let mut holders = Vec::new();
    for (_, file) in inputs {
        let known = holders.len();
        documents_of(file)
            .iter()
            .for_each(|it| find_secrets(&it.root, &mut holders));
        let has_key = memchr::memmem::find(&file.content, b"PRIVATE KEY-----").is_some();
        if has_key && holders.len() == known {
            holders.push(file.path.clone());
        }
    }
    // A packed Blueprint has its own inside it.
    let planned = listing.operands().iter().flat_map(|it| &it.plan.objects);
    let ids = planned.filter_map(|object| Id::parse(&object.id));
    holders.extend(
        ids.filter(|id| id.is("", "Secret"))
            .map(|id| format!("Secret {}", id.name)),
    );
    let mut warnings = Vec::new();
    if !holders.is_empty() {
        let holders = listed(holders.iter().map(String::as_str));
        let message = format!("the archive holds the input, with its Secrets and keys: {holders}");
        warnings.push(Diagnostic::warning(Code::ArchiveHoldsSecrets, message).help(
            "keep the archive as safe as those; or take them out of the input, and create them in the cluster",
        ));
    }
    warnings
}

/// Takes out a proxy whose address has a password, and says so.
pub fn withhold_proxy(options: &mut Options) -> Option<Diagnostic> {
    has_proxy_password(options).then(|| {
        options.proxy = None;
        let message = "`--proxy` has a password, so it is not saved: give it to `fitout load`";
        Diagnostic::note(Code::ArchiveHoldsSecrets, message)
    })
}

pub fn store(
    options: &Options,
    inputs: &[(Role, &File)],
    cargo: &Cargo,
    platforms: &[Platform],
    left_out: BTreeSet<Digest>,
) -> Files {
    let mut options = options.clone();
    // A warning that only the far side can give must not make the archive useless.
    options.strict = false;
    // The site's configuration may take the place of one that lists these.
    let extras = cargo
        .listing
        .decisions()
        .filter(|it| it.place == ImagePlace::Extra);
    options.extra_image = Vec::from_iter(BTreeSet::from_iter(extras.map(|it| it.from.clone())));
    let mut record = Record {
        format: FORMAT,
        needs_proxy: withhold_proxy(&mut options).is_some(),
        options: given_flags(&options),
        files: Vec::new(),
        platforms: platforms.into(),
        left_out,
    };
    let mut files = Files::from([(LOCK.into(), cargo.lock.clone().into())]);
    for &(role, file) in inputs {
        let name = file.path.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_plain = |it: &char| it.is_ascii_alphanumeric() || matches!(it, '.' | '-' | '_');
        let name = String::from_iter(name.chars().filter(is_plain).take(64));
        let stored_as = format!("fitout/input/{}-{name}", record.files.len() + 1);
        files.insert(stored_as.clone(), file.content.clone());
        record.files.push(Input {
            role,
            path: file.path.clone(),
            stored_as,
        });
    }
    let text = serde_json::to_vec_pretty(&record).unwrap_or_default();
    files.insert(RECORD.into(), text);
    files
}

impl Record {
    pub fn read(files: &Files) -> Result<Self, String> {
        let text = files.get(RECORD).map_or(&[][..], Vec::as_slice);
        let json: Value = serde_json::from_slice(text).unwrap_or_default();
        if json.get("format").and_then(Value::as_u64) > Some(FORMAT.into()) {
            return Err("a later release of Fitout wrote it".into());
        }
        Self::deserialize(json).map_err(|_| format!("{RECORD} is not valid"))
    }

    pub fn lacks_proxy(&self, options: &Options) -> bool {
        self.needs_proxy && options.proxy.is_none()
    }

    /// The saved request, with that of `load` laid over it. Lists add up, but for the mirrors.
    pub fn request(&self, mut files: Files, own: &Request) -> Result<Request, String> {
        let mut flags = self.options.clone();
        for (key, value) in given_flags(&own.options) {
            match (flags.get_mut(&key), value) {
                (Some(Value::Array(saved)), Value::Array(mut more)) if key != "mirror" => {
                    more.retain(|item| !saved.contains(item));
                    saved.extend(more);
                }
                (_, value) => _ = flags.insert(key, value),
            }
        }
        let mut options = Options::deserialize(Value::Object(flags))
            .map_err(|_| "it was saved with a flag that this release of Fitout does not have")?;
        let mut take = |stored_as: &str, path: &str| {
            let content = files
                .remove(stored_as)
                .ok_or("a file of its input is missing")?;
            Ok::<_, String>(File::new(path, content))
        };
        let lock = take(LOCK, LOCK)?;
        let saved = self
            .files
            .iter()
            .map(|it| Ok((it.role, take(&it.stored_as, &it.path)?)));
        let saved: Vec<(Role, File)> = saved.collect::<Result<_, String>>()?;
        let both = |role: Role, own: &[File]| {
            let saved = saved
                .iter()
                .filter(|(it, file)| *it == role && !own.contains(file));
            Vec::from_iter(saved.map(|(_, file)| file).chain(own).cloned())
        };
        let given = &own.options;
        options.lock = Some(given.lock.clone().unwrap_or(lock));
        options.images = both(Role::Images, given.images.as_slice()).pop();
        options.overrides = both(Role::Overrides, &given.overrides);
        options.ca_bundle = both(Role::CaBundle, &given.ca_bundle);
        options.optional_ca_bundle = both(Role::OptionalCaBundle, &given.optional_ca_bundle);
        Ok(Request {
            files: both(Role::Path, &[]),
            context: both(Role::With, &own.context),
            options,
            ..own.clone()
        })
    }
}
