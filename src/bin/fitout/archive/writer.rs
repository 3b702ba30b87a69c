//! Writing an archive. It grows as `FILE.partial`, and takes the place of `FILE` only when it is whole.

use super::slots::{Slot, lay_out, write_header};
use super::{BLOCK, END, Extent, SharedFile};
use crate::output::Failure;
use crate::registry::{PIECE, Pieces, Remote};
use fitout::registry::{ArchiveWriter, Blob, Digest, Fault, Summary};
use indicatif::HumanBytes;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;

/// A run that is stopped loses at most this much of each blob on its way.
const BETWEEN_MARKS: u64 = 8 << 20;
const BETWEEN_SYNCS: Duration = Duration::from_millis(200);

pub struct TarWriter<'a> {
    remote: &'a Remote,
    path: PathBuf,
    partial: PathBuf,
    /// From the first blob on.
    opened: Option<Opened>,
}

struct Opened {
    file: SharedFile,
    /// A second handle, so that waiting for the disk holds up no writer.
    handle: File,
    /// Each blob's name and place, in the order of the file.
    slots: Vec<(String, Extent)>,
}

impl<'a> TarWriter<'a> {
    /// Nothing is written yet.
    pub fn new(path: &Path, remote: &'a Remote) -> Result<Self, Failure> {
        let refuse = |why| Err(Failure(format!("cannot write {}: {why}", path.display())));
        if path == Path::new("-") || path.exists() && !path.is_file() {
            return refuse("an archive must be an ordinary file");
        }
        if (path.parent()).is_some_and(|it| it != Path::new("") && !it.is_dir()) {
            return refuse("its folder does not exist");
        }
        let path = if path.is_symlink() {
            path.canonicalize().unwrap_or_else(|_| path.into())
        } else {
            path.into()
        };
        Ok(Self {
            remote,
            partial: path.with_added_extension("partial"),
            path,
            opened: None,
        })
    }

    fn open(&self) -> io::Result<File> {
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .open(&self.partial)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other("another run is writing it")),
            // Some network file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
        }
    }

    fn failure(&self, error: &io::Error, size: u64) -> Failure {
        let (path, size) = (self.path.display(), HumanBytes(size));
        let cause = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full",
            ErrorKind::FileTooLarge => "the file system takes no file that large",
            _ => return Failure(format!("cannot write {path}: {error}")),
        };
        _ = fs::remove_file(&self.partial);
        let earlier = if self.path.exists() {
            ", beside the earlier archive, which is as it was"
        } else {
            ""
        };
        Failure(format!(
            "cannot write {path}: {cause}; it needs {size}{earlier}"
        ))
    }

    fn fill_all(
        &self,
        opened: &Opened,
        slots: &[Slot<'_>],
        summary: &mut Summary,
    ) -> io::Result<HashMap<Digest, Fault>> {
        let (outcomes, broken) = (Mutex::new(Vec::new()), OnceLock::new());
        // The largest go first, so that the run does not end with one of them alone.
        let mut slots = Vec::from_iter(slots);
        slots.sort_by_key(|slot| Reverse(slot.extent.size));
        let fill_one = |number: usize| {
            let Some(slot) = slots.get(number).filter(|_| broken.get().is_none()) else {
                return;
            };
            match self.fill(&opened.file, slot, slot.filled, &|| broken.get().is_some()) {
                Ok(outcome) => {
                    (outcomes.lock().unwrap_or_else(PoisonError::into_inner)).push((*slot, outcome))
                }
                Err(error) => _ = broken.set(error),
            }
        };
        let progress = &self.remote.progress;
        progress.expect(slots.iter().map(|it| it.extent.size - it.filled).sum());
        std::thread::scope(|scope| {
            let (working, finished) = mpsc::channel::<()>();
            // The disk works while the network does, and not after it.
            scope.spawn(|| {
                let finished = finished;
                while finished.recv_timeout(BETWEEN_SYNCS) == Err(mpsc::RecvTimeoutError::Timeout) {
                    _ = opened.handle.sync_data().map_err(|error| broken.set(error));
                }
            });
            progress.run_each("Saving", slots.len(), &fill_one);
            drop(working);
        });
        let mut faults = HashMap::new();
        for (slot, outcome) in outcomes
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
        {
            match outcome {
                Ok(0) if slot.filled > 0 => summary.skipped_blobs += 1,
                Ok(bytes) => {
                    (summary.blobs, summary.bytes) = (summary.blobs + 1, summary.bytes + bytes)
                }
                Err(fault) => _ = faults.insert(slot.blob.descriptor.digest.clone(), fault),
            }
        }
        broken.into_inner().map_or(Ok(faults), Err)
    }

    /// Trusts the first `filled` bytes until the digest says otherwise. Gives the number of bytes that were fetched.
    fn fill(
        &self,
        file: &SharedFile,
        slot: &Slot<'_>,
        filled: u64,
        is_called_off: &dyn Fn() -> bool,
    ) -> io::Result<Result<u64, Fault>> {
        let mut download = self.remote.download(slot.blob.descriptor, &slot.blob.from);
        let start = slot.extent.start;
        for part in (Extent {
            start,
            size: filled,
        })
        .parts(PIECE)
        {
            download.take_over(&file.read(part)?);
        }
        let mark = |filled| write_header(file, &slot.name(), slot.extent, filled);
        let (mut position, mut marked) = (filled, filled);
        while !is_called_off() {
            let piece = match download.next_piece() {
                Ok(Some(piece)) => piece,
                Ok(None) => break,
                Err(_) if download.is_damaged() && filled > 0 => {
                    mark(0)?;
                    return self.fill(file, slot, 0, is_called_off);
                }
                Err(fault) => {
                    mark(if download.is_damaged() { 0 } else { position })?;
                    return Ok(Err(fault));
                }
            };
            file.write(start + position, &piece)?;
            position += piece.len() as u64;
            self.remote.progress.advance(piece.len() as u64);
            if position - marked >= BETWEEN_MARKS || position == slot.extent.size {
                mark(position)?;
                marked = position;
            }
        }
        Ok(Ok(position - filled))
    }

    fn close(&self, opened: &Opened, files: &[fitout::File], is_private: bool) -> io::Result<()> {
        #[cfg(unix)]
        if is_private {
            // A memory stick may know no permissions.
            _ = (opened.handle)
                .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        }
        let mut end = end_of(&opened.slots);
        for fitout::File { path, content } in files {
            let extent = Extent {
                start: end + BLOCK,
                size: content.len() as u64,
            };
            write_header(&opened.file, path, extent, 0)?;
            opened.file.write(extent.start, content)?;
            end = extent.end();
        }
        opened.file.write(end, &END)?;
        for (name, extent) in &opened.slots {
            write_header(&opened.file, name, *extent, 0)?;
        }
        opened.handle.sync_all()?;
        fs::rename(&self.partial, &self.path)
    }
}

impl ArchiveWriter for TarWriter<'_> {
    type Error = Failure;

    fn write_blobs(
        &mut self,
        blobs: &[Blob<'_>],
        is_final: bool,
        summary: &mut Summary,
    ) -> Result<HashMap<Digest, Fault>, Failure> {
        if blobs.is_empty() && !is_final {
            return Ok(HashMap::new());
        }
        let mut write = || {
            let handle = self.open()?;
            let file = SharedFile(Mutex::new(handle.try_clone()?));
            let slots = lay_out(blobs, is_final, &file, &handle)?;
            let opened = Opened {
                slots: slots.iter().map(|it| (it.name(), it.extent)).collect(),
                file,
                handle,
            };
            Ok((self.fill_all(&opened, &slots, summary)?, opened))
        };
        let size = blobs.iter().map(|blob| blob.descriptor.size).sum();
        let (faults, opened) = write().map_err(|error| self.failure(&error, size))?;
        self.opened = Some(opened);
        Ok(faults)
    }

    fn finish(&mut self, files: &[fitout::File], is_private: bool) -> Result<(), Failure> {
        let Some(opened) = self.opened.take() else {
            return Err(Failure("the archive has not been begun".into()));
        };
        let size =
            end_of(&opened.slots) + files.iter().map(|it| it.content.len() as u64).sum::<u64>();
        let closed = self.close(&opened, files, is_private);
        closed.map_err(|error| self.failure(&error, size))
    }
}

fn end_of(slots: &[(String, Extent)]) -> u64 {
    slots.last().map_or(0, |(_, extent)| extent.end())
}
