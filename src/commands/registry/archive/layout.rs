//! The OCI image layout. Once it is read, it answers as the registries did when it was written.

use super::Files;
use crate::commands::images::{Copy, digest_tag};
use crate::commands::registry::transfer::Image;
use crate::commands::registry::tree::{Tree, every_entry};
use crate::commands::registry::{
    Answer, Descriptor, Digest, Document, Fault, LONGEST_DOCUMENT, Manifest, Registries, Repository,
};
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet, HashMap};

const INDEX_FILE: &str = "index.json";
const NAME: &str = "org.opencontainers.image.ref.name";
/// `ctr images import` goes by this one.
const CONTAINERD_NAME: &str = "io.containerd.image.name";

/// The blobs of an archive, each of which has been found to match its name.
pub trait ArchiveBlobs: Sync {
    fn size(&self, blob: &Digest) -> Option<u64>;

    fn read(&self, blob: &Digest) -> Option<Vec<u8>>;
}

/// `oci-layout` and `index.json`. Each image goes by its full name at the source, with a tag.
pub fn write<'a>(images: impl Iterator<Item = (&'a Copy, &'a Image)>) -> Files {
    let mut roots = BTreeMap::new();
    for (copy, image) in images {
        let mut add = |tag: Option<&str>, root: &Document| {
            let tag = tag.map_or_else(|| digest_tag(root.digest.as_str()), String::from);
            roots.insert(format!("{}:{tag}", image.repository()), root.descriptor());
        };
        let tag = copy.name.tag().unwrap_or("latest");
        add((!copy.is_pinned()).then_some(tag), &image.tree.root);
        for attachment in &image.attachments {
            add(attachment.tag.as_deref(), &attachment.tree.root);
        }
    }
    let entries = roots.into_iter().map(|(name, mut entry)| {
        let annotations = [NAME, CONTAINERD_NAME].map(|key| (key.into(), name.clone()));
        entry.annotations = Some(annotations.into());
        entry
    });
    let index = Document::index_of(&Vec::from_iter(entries));
    Files::from([
        (
            "oci-layout".into(),
            br#"{"imageLayoutVersion":"1.0.0"}"#.into(),
        ),
        (
            INDEX_FILE.into(),
            index.map_or_else(Vec::new, |it| it.bytes.to_vec()),
        ),
    ])
}

pub struct Layout<'a> {
    blobs: &'a dyn ArchiveBlobs,
    /// By tag and by digest.
    documents: HashMap<Manifest, Document>,
    /// By their subject.
    referrers: HashMap<Manifest, Vec<Descriptor>>,
}

impl<'a> Layout<'a> {
    /// Fails unless every manifest is there, and every blob that is not `left_out`.
    pub fn read(
        files: &Files,
        blobs: &'a dyn ArchiveBlobs,
        left_out: &BTreeSet<Digest>,
    ) -> Result<Self, String> {
        let index = files
            .get(INDEX_FILE)
            .and_then(|it| Document::parse(it.as_slice()));
        let index = index.ok_or("it has no valid index.json")?;
        let mut layout = Self {
            blobs,
            documents: HashMap::new(),
            referrers: HashMap::new(),
        };
        for entry in index.children() {
            let name = entry
                .annotation(NAME)
                .and_then(|it| it.parse::<Reference>().ok());
            let name = name.ok_or("an image in index.json has no valid name")?;
            let lacks = |part: &dyn std::fmt::Display| format!("it lacks {part} of `{name}`");
            let tree = layout
                .tree(&entry.digest)
                .map_err(|_| lacks(&"a manifest"))?;
            let is_there = |blob: &&Descriptor| match blobs.size(&blob.digest) {
                Some(size) => size == blob.size,
                None => left_out.contains(&blob.digest),
            };
            if let Some(blob) = tree.blobs().find(|blob| !is_there(blob)) {
                return Err(lacks(&blob.digest));
            }
            layout.add(&name, &tree);
        }
        Ok(layout)
    }

    fn small_blob(&self, digest: &Digest) -> Option<Vec<u8>> {
        if self.blobs.size(digest)? > LONGEST_DOCUMENT as u64 {
            return None;
        }
        self.blobs.read(digest)
    }

    fn tree(&self, root: &Digest) -> Result<Tree, Fault> {
        let read = |digest: &Digest| {
            let document = self.small_blob(digest).and_then(Document::parse);
            document
                .filter(|it| it.digest == *digest)
                .ok_or(Fault::Missing)
        };
        Tree::read(read(root)?, &every_entry, &read)
    }

    fn add(&mut self, name: &Reference, tree: &Tree) {
        let repository = Repository::of(name);
        self.documents
            .insert(Manifest::pulled(name), tree.root.clone());
        for document in tree.documents() {
            self.documents
                .insert(repository.at(&document.digest), document.clone());
        }
        if let Some(subject) = tree.root.subject() {
            let referrers = self.referrers.entry(repository.at(subject)).or_default();
            referrers.push(tree.root.as_referrer());
        }
    }
}

impl Registries for Layout<'_> {
    fn digest(&self, manifest: &Manifest) -> Answer {
        Ok(self.document(manifest)?.digest.to_string())
    }

    fn document(&self, manifest: &Manifest) -> Result<Document, Fault> {
        self.documents.get(manifest).cloned().ok_or(Fault::Missing)
    }

    fn has_blob(&self, _: &Repository, blob: &Descriptor) -> Result<bool, Fault> {
        Ok(self.blobs.size(&blob.digest).is_some())
    }

    fn configuration(&self, _: &Repository, blob: &Descriptor) -> Result<Vec<u8>, Fault> {
        self.small_blob(&blob.digest).ok_or(Fault::Missing)
    }

    fn referrers(
        &self,
        repository: &Repository,
        subject: &Digest,
    ) -> Result<Option<Vec<Descriptor>>, Fault> {
        let listed = self.referrers.get(&repository.at(subject));
        Ok(Some(listed.cloned().unwrap_or_default()))
    }
}
