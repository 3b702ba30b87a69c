//! The tar file of an archive. Nothing in it is ever unpacked: each entry is read and written in its place.

mod reader;
mod slots;
mod writer;

pub use reader::{OpenError, TarReader};
pub use writer::TarWriter;

use fitout::registry::{BLOB_FOLDER, Digest};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

const BLOCK: u64 = 512;
/// Two empty blocks end a tar file.
const END: [u8; 1024] = [0; 1024];

/// Where an entry's content is.
#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    size: u64,
}

impl Extent {
    /// Where the next header is.
    fn end(self) -> u64 {
        let end = self.start.saturating_add(self.size);
        end.checked_next_multiple_of(BLOCK).unwrap_or(u64::MAX)
    }

    /// Its parts of at most `most` bytes.
    fn parts(self, most: usize) -> impl Iterator<Item = Self> {
        (0..self.size).step_by(most).map(move |offset| Self {
            start: self.start + offset,
            size: (self.size - offset).min(most as u64),
        })
    }
}

fn digest_in(path: &str) -> Option<Digest> {
    format!("sha256:{}", path.strip_prefix(BLOB_FOLDER)?)
        .parse()
        .ok()
}

/// A file that several threads use, each at a place of its own.
struct SharedFile(Mutex<File>);

impl SharedFile {
    fn at<T>(&self, start: u64, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        work(&mut file)
    }

    fn read(&self, Extent { start, size }: Extent) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(size).map_err(io::Error::other)?];
        self.at(start, |file| file.read_exact(&mut bytes))?;
        Ok(bytes)
    }

    fn write(&self, start: u64, bytes: &[u8]) -> io::Result<()> {
        self.at(start, |file| file.write_all(bytes))
    }
}
