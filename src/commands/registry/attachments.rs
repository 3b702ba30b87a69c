//! Signatures and attestations: referrers, and the tags that cosign names after a digest.

use super::answer::{Fault, if_present};
use super::oci::{Descriptor, Digest, Document};
use super::tree::{Reader, Tree};
use std::collections::{HashSet, VecDeque};

const COSIGN_SUFFIXES: [&str; 3] = ["sig", "att", "sbom"];
const MOST_ATTACHMENTS: usize = 10_000;

#[derive(Clone, Debug)]
pub(super) struct Attachment {
    /// cosign's tag. A referrer has none.
    pub tag: Option<String>,
    pub tree: Tree,
}

/// Where a registry with no referrers API keeps the list of them.
pub(super) fn referrers_tag(subject: &Digest) -> String {
    format!("sha256-{}", subject.hex())
}

impl Reader<'_> {
    /// Those of each manifest of `tree`, and those of the attachments themselves.
    pub fn attachments(self, tree: &Tree) -> Result<Vec<Attachment>, Fault> {
        let mut open: VecDeque<Digest> = tree.documents().map(|it| it.digest.clone()).collect();
        let mut seen: HashSet<Digest> = open.iter().cloned().collect();
        let mut attachments = Vec::new();
        while let Some(subject) = open.pop_front() {
            for (tag, root) in self.attached_to(&subject)? {
                if attachments.len() == MOST_ATTACHMENTS {
                    return Err(too_many());
                }
                if seen.insert(root.digest.clone()) {
                    open.push_back(root.digest.clone());
                } else if tag.is_none() {
                    continue;
                }
                let tree = self.tree(root)?;
                attachments.push(Attachment { tag, tree });
            }
        }
        Ok(attachments)
    }

    pub fn attached_to(self, subject: &Digest) -> Result<Vec<(Option<String>, Document)>, Fault> {
        let referrers = self.referrers(subject)?;
        if referrers.len() > MOST_ATTACHMENTS {
            return Err(too_many());
        }
        let mut found = Vec::new();
        for referrer in referrers {
            // A list under a tag is not updated when a referrer is deleted.
            found.extend(if_present(self.document(&referrer.digest))?.map(|it| (None, it)));
        }
        for suffix in COSIGN_SUFFIXES {
            let tag = format!("{}.{suffix}", referrers_tag(subject));
            found.extend(self.under_tag(&tag)?.map(|it| (Some(tag), it)));
        }
        Ok(found)
    }

    fn referrers(self, subject: &Digest) -> Result<Vec<Descriptor>, Fault> {
        if let Some(listed) = self.registries.referrers(self.repository, subject)? {
            return Ok(listed);
        }
        let index = self.under_tag(&referrers_tag(subject))?;
        Ok(index.map_or_else(Vec::new, |index| index.children().to_vec()))
    }

    /// Most such tags do not exist, and Docker Hub does not count asking for a digest as a pull.
    pub fn under_tag(self, tag: &str) -> Result<Option<Document>, Fault> {
        match self.digest_under(tag)? {
            Some(digest) => if_present(self.document(digest)),
            None => Ok(None),
        }
    }
}

fn too_many() -> Fault {
    Fault::unusable(format!(
        "the image has more than {MOST_ATTACHMENTS} signatures and attestations"
    ))
}
