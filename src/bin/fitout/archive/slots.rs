//! Where the blobs go in an archive that is being written.
//!
//! Every blob's size is known beforehand, so each has its place from the start, and they arrive side by side. Until
//! the end, the time in a blob's header says how many of its bytes are there. The next run goes on from those.

use super::{BLOCK, Extent, SharedFile, digest_in};
use crate::registry::PIECE;
use fitout::registry::{BLOB_FOLDER, Blob, Digest};
use std::collections::HashMap;
use std::fs::File;
use std::io;

/// A blob's place, and how much of it an earlier run has filled.
pub struct Slot<'a> {
    pub blob: &'a Blob<'a>,
    pub extent: Extent,
    pub filled: u64,
}

impl Slot<'_> {
    pub fn name(&self) -> String {
        [BLOB_FOLDER, self.blob.descriptor.digest.hex()].concat()
    }
}

/// What an earlier run has placed at `start`: the blob, its place, and how much of it is filled.
fn earlier_slot(file: &SharedFile, start: u64) -> Option<(Digest, Extent, u64)> {
    let bytes = file.read(Extent { start, size: BLOCK }).ok()?;
    let header = tar::Header::from_byte_slice(&bytes);
    let digest = digest_in(str::from_utf8(&header.path_bytes()).ok()?)?;
    let (start, size) = (start + BLOCK, header.size().ok()?);
    Some((
        digest,
        Extent { start, size },
        header.mtime().ok()?.min(size),
    ))
}

/// Keeps the blobs of an earlier run, and adds the others. If the list `is_final`, those that are not in it give way.
pub fn lay_out<'a>(
    blobs: &'a [Blob<'a>],
    is_final: bool,
    file: &SharedFile,
    handle: &File,
) -> io::Result<Vec<Slot<'a>>> {
    let mut unplaced: HashMap<&Digest, &Blob<'_>> =
        blobs.iter().map(|it| (&it.descriptor.digest, it)).collect();
    let place = |blob: &'a Blob<'a>, end: &mut u64, filled: u64| {
        let (start, size) = (*end + BLOCK, blob.descriptor.size);
        let extent = Extent { start, size };
        *end = extent.end();
        Slot {
            blob,
            extent,
            filled: filled.min(size),
        }
    };
    let (mut slots, mut next, mut end) = (Vec::new(), 0, 0);
    let length = handle.metadata()?.len();
    while let Some((digest, earlier, filled)) = earlier_slot(file, next) {
        next = earlier.end();
        match unplaced
            .get(&digest)
            .filter(|it| it.descriptor.size == earlier.size)
        {
            Some(&blob) => {
                unplaced.remove(&digest);
                // After a power cut, the file may be shorter than its headers say.
                let slot = place(blob, &mut end, filled.min(length - earlier.start));
                if slot.extent.start != earlier.start {
                    move_down(file, earlier.start, &slot)?;
                }
                slots.push(slot);
            }
            None if is_final => {}
            None => end = next,
        }
    }
    handle.set_len(end)?;
    for blob in blobs
        .iter()
        .filter(|it| unplaced.contains_key(&it.descriptor.digest))
    {
        let slot = place(blob, &mut end, 0);
        write_header(file, &slot.name(), slot.extent, 0)?;
        slots.push(slot);
    }
    Ok(slots)
}

fn move_down(file: &SharedFile, start: u64, slot: &Slot<'_>) -> io::Result<()> {
    for part in (Extent {
        start,
        size: slot.filled,
    })
    .parts(PIECE)
    {
        file.write(slot.extent.start + (part.start - start), &file.read(part)?)?;
    }
    write_header(file, &slot.name(), slot.extent, slot.filled)
}

pub fn write_header(file: &SharedFile, path: &str, extent: Extent, time: u64) -> io::Result<()> {
    let mut header = tar::Header::new_ustar();
    header.set_path(path)?;
    header.set_size(extent.size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(time);
    header.set_cksum();
    file.write(extent.start - BLOCK, header.as_bytes())
}
