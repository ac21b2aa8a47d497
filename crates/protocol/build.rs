//! Names the protocol by a hash of its source, so that a controller takes no agent which speaks another.

use std::{fs, io};

use sha1::{Digest, Sha1};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut files = fs::read_dir("src")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    let mut hash = Sha1::new();
    for file in files {
        hash.update(fs::read(file)?);
    }
    println!("cargo::rustc-env=PROTOCOL_HASH={:.16}", hex::encode(hash.finalize()));
    Ok(())
}
