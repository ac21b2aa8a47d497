//! Checksums, in hexadecimal.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use digest_io::IoWrapper;
use sha1::digest::{Digest, Update};

pub(crate) fn of_bytes<D: Digest>(bytes: &[u8]) -> String {
    hex::encode(D::digest(bytes))
}

pub(crate) fn of_file<D: Digest + Update>(path: &Path) -> io::Result<String> {
    let mut hash = IoWrapper(D::new());
    io::copy(&mut BufReader::with_capacity(64 << 10, File::open(path)?), &mut hash)?;
    Ok(hex::encode(hash.0.finalize()))
}
