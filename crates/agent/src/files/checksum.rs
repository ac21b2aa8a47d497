//! Checksums, in hexadecimal.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use sha1::Digest;

fn hexadecimal(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

pub(crate) fn of_bytes<D: Digest>(bytes: &[u8]) -> String {
    hexadecimal(&D::digest(bytes))
}

pub(crate) fn of_file<D: Digest + Write>(path: &Path) -> io::Result<String> {
    let mut hash = D::new();
    io::copy(&mut BufReader::with_capacity(64 << 10, File::open(path)?), &mut hash)?;
    Ok(hexadecimal(&hash.finalize()))
}
