//! Gets files to a host. Small ones travel with the request; the rest are offered by checksum and streamed on demand.

use std::collections::{HashMap, VecDeque};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churten_protocol::{Attachment, CHUNK, CHUNKS_IN_FLIGHT, Content, Request, ToAgent};
use digest_io::IoWrapper;
use sha1::{Digest, Sha1};

use crate::LinkError;
use crate::mutex::lock;

/// Above the size of the largest file that a diff shows.
const SMALL_FILE: u64 = 128 << 10;

const INLINE_PER_REQUEST: u64 = 1 << 20;

pub(crate) enum Source {
    Bytes(Arc<[u8]>),
    File(PathBuf),
}

/// Device, inode, size and change time.
type Version = (u64, u64, u64, i64, i64);

/// A large file is read once for all the hosts that it goes to.
#[derive(Default)]
pub(crate) struct Checksums(Mutex<HashMap<Version, Arc<Mutex<Option<String>>>>>);

impl Checksums {
    fn of(&self, path: &Path, about: &Metadata) -> io::Result<String> {
        let version = (about.dev(), about.ino(), about.len(), about.ctime(), about.ctime_nsec());
        // A file's times are coarse, so a fresh one could change again and keep them.
        let is_settled = about.modified()?.elapsed().is_ok_and(|age| age > Duration::from_secs(2));
        let entry = if is_settled { lock(&self.0).entry(version).or_default().clone() } else { Arc::default() };
        let mut known = lock(&entry);
        if let Some(checksum) = &*known {
            return Ok(checksum.clone());
        }
        let mut hash = IoWrapper(Sha1::new());
        io::copy(&mut io::BufReader::with_capacity(CHUNK, File::open(path)?), &mut hash)?;
        Ok(known.insert(hex::encode(hash.0.finalize())).clone())
    }
}

/// Leaves only content that can be sent, and gives the source of each attachment that is merely offered.
pub(crate) fn prepare(request: &mut Request, checksums: &Checksums) -> Result<Vec<Option<Source>>, LinkError> {
    // The agent makes a diff only of content that comes with the request.
    let diff_size = if request.diff { request.largest_diff.unwrap_or(u64::MAX).min(Request::LARGEST_DIFF) } else { 0 };
    let mut room = INLINE_PER_REQUEST.max(diff_size);
    let mut fits = |size: u64| room.checked_sub(size).map(|left| room = left).is_some();
    let mut prepare_one = |content: &mut Content| -> io::Result<Option<Source>> {
        let (size, checksum, source) = match &*content {
            Content::File(path) => {
                let about = path.metadata()?;
                if about.len() <= SMALL_FILE.max(diff_size) && fits(about.len()) {
                    *content = Content::Bytes(std::fs::read(path)?.into());
                    return Ok(None);
                }
                (about.len(), checksums.of(path, &about)?, Source::File(path.clone()))
            }
            Content::Bytes(bytes) if !fits(bytes.len() as u64) => {
                (bytes.len() as u64, hex::encode(Sha1::digest(bytes)), Source::Bytes(bytes.clone()))
            }
            Content::Kept { bytes, checksum } => (bytes.len() as u64, checksum.clone(), Source::Bytes(bytes.clone())),
            _ => return Ok(None),
        };
        *content = Content::Offered { size, checksum };
        Ok(Some(source))
    };
    let each = request.attachments.iter_mut().map(|Attachment { name, content, .. }| {
        prepare_one(content).map_err(|error| LinkError::Failed(format!("Could not read the source '{name}': {error}")))
    });
    each.collect()
}

/// The attachments that an agent has asked for, on their way.
pub(crate) struct Transfer {
    number: u32,
    wanted: VecDeque<u32>,
    reading: Option<Box<dyn Read>>,
    /// The weights of the chunks that have not been taken yet.
    in_flight: VecDeque<usize>,
    weight: usize,
}

impl Transfer {
    pub(crate) fn new(number: u32, wanted: Vec<u32>) -> Self {
        Self { number, wanted: wanted.into(), reading: None, in_flight: VecDeque::new(), weight: 0 }
    }

    pub(crate) fn taken(&mut self, number: u32) {
        if number == self.number {
            self.weight -= self.in_flight.pop_front().unwrap_or(0);
        }
    }

    /// The next chunk, if there is room for it. A file that cannot be read ends early, and so fails its checksum.
    pub(crate) fn next(&mut self, channel: u32, sources: &[Option<Source>]) -> Option<ToAgent> {
        if self.weight >= CHUNKS_IN_FLIGHT * CHUNK {
            return None;
        }
        if self.reading.is_none() {
            self.reading = Some(match sources.get(self.wanted.pop_front()? as usize) {
                Some(Some(Source::Bytes(bytes))) => Box::new(io::Cursor::new(bytes.clone())),
                Some(Some(Source::File(path))) => match File::open(path) {
                    Ok(file) => Box::new(file),
                    Err(_) => Box::new(io::empty()),
                },
                _ => Box::new(io::empty()),
            });
        }
        let mut bytes = Vec::with_capacity(CHUNK);
        if !matches!(self.reading.as_mut()?.take(CHUNK as u64).read_to_end(&mut bytes), Ok(1..)) {
            bytes.clear();
            self.reading = None;
        } else {
            self.in_flight.push_back(bytes.len() + 256);
            self.weight += bytes.len() + 256;
        }
        Some(ToAgent::Data { channel, transfer: self.number, bytes: bytes.into() })
    }
}
