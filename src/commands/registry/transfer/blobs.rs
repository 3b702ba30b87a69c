//! Getting every blob into each repository that needs it. A blob travels once to a registry, and is mounted from there.

use super::{Delivery, Push, SendFault, Sender, Summary};
use crate::commands::images::listed;
use crate::commands::registry::answer::{Fault, Registries, Repository, for_each};
use crate::commands::registry::oci::{Descriptor, Digest};
use crate::diagnostic::{Code, Diagnostic};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A blob that one repository of a mirror needs.
struct Need<'a> {
    blob: &'a Descriptor,
    from: Repository,
    to: &'a Repository,
}

/// A blob in a registry.
type Key<'a> = (&'a str, &'a Digest);

impl<'a> Need<'a> {
    fn key(&self) -> Key<'a> {
        (&self.to.registry, &self.blob.digest)
    }
}

#[derive(Default)]
pub struct Sent<'a> {
    pub summary: Summary,
    failed: HashMap<(&'a Repository, &'a Digest), SendFault>,
    /// A repository that is known to have the blob.
    holders: HashMap<Key<'a>, Repository>,
}

impl<'a> Sent<'a> {
    pub fn outcome_of(&self, push: &'a Push<'a>) -> Result<(), SendFault> {
        let mut blobs = push.image.blobs();
        let fault = blobs.find_map(|blob| self.failed.get(&(&push.to, &blob.digest)));
        fault.cloned().map_or(Ok(()), Err)
    }

    fn send_all(&mut self, needs: &[Need<'a>], title: &str, mirror: Mirror<'_>) {
        let outcomes = for_each(mirror.registries, title, needs, |need| {
            // Within one registry, the source itself can lend the blob.
            let source = Some(&need.from).filter(|from| from.registry == need.to.registry);
            let holder = self.holders.get(&need.key()).or(source);
            mirror
                .sender
                .send_blob(need.blob, &need.from, need.to, holder)
        });
        for (need, outcome) in needs.iter().zip(outcomes) {
            match outcome {
                Ok(delivery) => {
                    self.holders.insert(need.key(), need.to.clone());
                    if delivery == Delivery::Uploaded {
                        self.summary.blobs += 1;
                        self.summary.bytes += need.blob.size;
                    }
                }
                Err(fault) => _ = self.failed.insert((need.to, &need.blob.digest), fault),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Mirror<'a> {
    registries: &'a dyn Registries,
    sender: &'a dyn Sender,
}

/// Sends nothing if a blob is neither to be read nor in the mirror.
pub fn send<'a>(
    pushes: &'a [Push<'a>],
    registries: &dyn Registries,
    sender: &dyn Sender,
) -> Result<Sent<'a>, Vec<Diagnostic>> {
    let mirror = Mirror { registries, sender };
    let mut sent = Sent::default();
    let mut open = still_needed(pushes, registries, &mut sent);
    sent.summary.skipped_blobs = sent.holders.len();
    find_left_out(pushes, &open, mirror, &mut sent)?;
    // The largest go first, so that the run does not end with one of them alone.
    open.sort_by_key(|need| Reverse(need.blob.size));
    let mut on_the_way = BTreeSet::new();
    let (uploads, mut mounts): (Vec<_>, Vec<_>) = open
        .into_iter()
        .partition(|need| !sent.holders.contains_key(&need.key()) && on_the_way.insert(need.key()));
    sender.expect(uploads.iter().map(|need| need.blob.size).sum());
    sent.send_all(&uploads, "Sending", mirror);
    // A blob that could not be read is not tried again for each repository.
    let mut unreadable = HashMap::new();
    for need in &uploads {
        if let Some(fault @ SendFault::Source(_)) = sent.failed.get(&(need.to, &need.blob.digest)) {
            unreadable.insert((&need.from, &need.blob.digest), fault.clone());
        }
    }
    mounts.retain(|need| {
        let fault = unreadable.get(&(&need.from, &need.blob.digest));
        sent.failed
            .extend(fault.map(|it| ((need.to, &need.blob.digest), it.clone())));
        fault.is_none()
    });
    sent.send_all(&mounts, "Sharing layers", mirror);
    Ok(sent)
}

fn still_needed<'a>(
    pushes: &'a [Push<'a>],
    registries: &dyn Registries,
    sent: &mut Sent<'a>,
) -> Vec<Need<'a>> {
    let mut needs = BTreeMap::new();
    for Push { image, to, .. } in pushes {
        for blob in image.blobs() {
            let from = image.repository();
            needs.insert((to, &blob.digest), Need { blob, from, to });
        }
    }
    let needs = Vec::from_iter(needs.into_values());
    let answers = for_each(registries, "Asking the mirror", &needs, |need| {
        has_blob(registries, need.to, need.blob)
    });
    let mut open = Vec::new();
    for (need, answer) in needs.into_iter().zip(answers) {
        match answer {
            Ok(true) => _ = sent.holders.insert(need.key(), need.to.clone()),
            Ok(false) => open.push(need),
            Err(fault) => {
                let fault = SendFault::Destination(fault);
                sent.failed.insert((need.to, &need.blob.digest), fault);
            }
        }
    }
    open
}

/// Docker Hub, Quay and Harbor refuse questions about a repository that does not exist yet. If the refusal has another
/// cause, the upload meets it again.
fn has_blob(
    registries: &dyn Registries,
    repository: &Repository,
    blob: &Descriptor,
) -> Result<bool, Fault> {
    match registries.has_blob(repository, blob) {
        Err(Fault::Refused { .. }) => Ok(false),
        answer => answer,
    }
}

/// Looks in the mirror's other repositories for each blob that an earlier transfer carried.
fn find_left_out<'a>(
    pushes: &'a [Push<'a>],
    open: &[Need<'a>],
    Mirror { registries, sender }: Mirror<'_>,
    sent: &mut Sent<'a>,
) -> Result<(), Vec<Diagnostic>> {
    let is_unfound = |need: &&Need<'a>| {
        !sender.has(&need.blob.digest) && !sent.holders.contains_key(&need.key())
    };
    let unfound = BTreeMap::from_iter(open.iter().filter(is_unfound).map(|it| (it.key(), it)));
    let unfound = Vec::from_iter(unfound.into_values());
    let repositories = BTreeSet::from_iter(pushes.iter().map(|push| &push.to));
    let holders = for_each(registries, "Asking the mirror", &unfound, |need| {
        let mut near = repositories
            .iter()
            .filter(|it| it.registry == need.to.registry);
        near.find(|it| has_blob(registries, it, need.blob) == Ok(true))
    });
    let mut absent = BTreeSet::new();
    for (need, holder) in unfound.iter().zip(holders) {
        match holder {
            Some(&holder) => _ = sent.holders.insert(need.key(), holder.clone()),
            None => _ = absent.insert(need.key()),
        }
    }
    let lacks_part = |push: &&Push<'_>| {
        let mut blobs = push.image.blobs();
        blobs.any(|blob| absent.contains(&(push.to.registry.as_str(), &blob.digest)))
    };
    let refuse = |push: &Push<'_>| {
        let image = listed([push.copy.target.normalized()]);
        let message = format!("the mirror lacks layers of {image}, which the archive leaves out");
        Diagnostic::error(Code::TransferIncomplete, message).help(
            "load the earlier archive into this mirror first, or save again without `--since`; nothing has been pushed",
        )
    };
    let refusal = Vec::from_iter(pushes.iter().filter(lacks_part).map(refuse));
    if refusal.is_empty() {
        Ok(())
    } else {
        Err(refusal)
    }
}
