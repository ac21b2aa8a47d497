//! The journal on disk: a header, then one entry on each line, in JSON or encrypted. Lines are only ever added.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use churten_value::{Error, Origin, Result, path};
use churten_vault::{Keyring, RecordCipher};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::entries::Entry;

const FORMAT: u32 = 1;

/// The last line after a run in which nothing failed. It is never encrypted.
const COMPLETE: &str = "\"complete\"";

#[derive(Serialize, Deserialize)]
struct Header {
    churten_journal: u32,
    /// In hexadecimal, if the entries are encrypted.
    vault_salt: Option<String>,
}

pub(super) struct JournalFile {
    path: PathBuf,
    cipher: Option<RecordCipher>,
    state: Mutex<State>,
}

struct State {
    /// Lines that are not written yet. A resumed run that is refused leaves the file as it was.
    waiting: String,
    file: Option<Arc<File>>,
    /// The files that no other run may use meanwhile.
    _locked: Vec<File>,
    /// After half a line, nothing more may be added.
    failure: Option<Error>,
}

/// A journal that was read, and stays locked.
pub(super) struct EarlierFile {
    pub entries: Vec<Entry>,
    path: PathBuf,
    lock: File,
}

impl EarlierFile {
    pub fn read(file: &Path, keyring: &Keyring) -> Result<Self> {
        let (lock, text) = lock_and_read(file)?;
        let mut lines = text.split_inclusive('\n').zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let header = lines.next().and_then(|(line, _)| header_of(line));
        let header = header.ok_or_else(|| Error::failed(format!("{} is not a journal.", file.display())))?;
        if header.churten_journal != FORMAT {
            let found = header.churten_journal;
            let message = format!("{} has format {found}, and this Churten reads format {FORMAT}.", file.display());
            return Err(Error::failed(message));
        }
        let salt = header.vault_salt.map(|salt| hex::decode(salt).unwrap_or_default());
        let cipher = salt.as_deref().map(|salt| RecordCipher::new(keyring, salt)).transpose()?;
        let mut entries = Vec::new();
        for (line, number) in lines.filter(|(line, _)| line.trim() != COMPLETE) {
            match decode(line.trim(), cipher.as_ref()) {
                Some(entry) => entries.push(entry),
                None if cipher.is_some() && entries.is_empty() => {
                    return Err(Error::failed(format!("The journal {} cannot be decrypted.", file.display()))
                        .with_help("Give the same vault passwords as to the run that wrote it."));
                }
                // The run was killed as it wrote this line.
                None if !line.ends_with('\n') => {}
                None => {
                    let message = format!("The journal is damaged at {}.", Origin::new(file, number, 0));
                    return Err(Error::failed(message));
                }
            }
        }
        Ok(Self { entries, path: path::real(&path::absolute(file)), lock })
    }
}

fn header_of(line: &str) -> Option<Header> {
    serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()
}

fn decode(line: &str, cipher: Option<&RecordCipher>) -> Option<Entry> {
    match cipher {
        Some(cipher) => serde_json::from_slice(&cipher.open(&BASE64_STANDARD.decode(line).ok()?)?).ok(),
        None => serde_json::from_str(line).ok(),
    }
}

fn lock_and_read(file: &Path) -> Result<(File, String)> {
    let unreadable = |error| Error::failed(format!("Could not read the journal {}: {error}.", file.display()));
    if !fs::metadata(file).map_err(unreadable)?.is_file() {
        return Err(Error::failed(format!("The journal {} is not a regular file.", file.display())));
    }
    let mut opened = File::open(file).map_err(unreadable)?;
    if matches!(opened.try_lock(), Err(fs::TryLockError::WouldBlock)) {
        return Err(Error::failed(format!("Another run is using the journal {}.", file.display())));
    }
    let mut bytes = Vec::new();
    opened.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok((opened, String::from_utf8_lossy(&bytes).into_owned()))
}

/// Locks a file that a new journal is to replace. Only one that has nothing left to resume may be replaced.
fn claim(file: &Path) -> Result<Option<File>> {
    if path::status(file)?.is_none() {
        return Ok(None);
    }
    let (lock, text) = lock_and_read(file)?;
    let name = file.display();
    match text.lines().next().map(header_of) {
        Some(None) => Err(Error::failed(format!("{name} exists and is not a journal, so it is not replaced."))),
        Some(Some(_)) if !text.trim_end().ends_with(COMPLETE) => {
            Err(Error::failed(format!("{name} is the journal of a run that did not finish."))
                .with_help("Give it to --resume to go on with that run, or remove it to start again."))
        }
        _ => Ok(Some(lock)),
    }
}

impl JournalFile {
    /// It starts with the entries of `earlier`, and is encrypted if there is a key.
    pub fn new(file: &Path, keyring: &Keyring, earlier: Option<EarlierFile>) -> Result<Self> {
        let real_path = path::real(&path::absolute(file));
        let is_continued = earlier.as_ref().is_some_and(|earlier| earlier.path == real_path);
        let mut locked = Vec::from_iter(if is_continued { None } else { claim(file)? });
        let salt = if keyring.keys.is_empty() { None } else { Some(RecordCipher::new_salt()?) };
        let cipher = salt.map(|salt| RecordCipher::new(keyring, &salt)).transpose()?;
        let header = Header { churten_journal: FORMAT, vault_salt: salt.map(hex::encode) };
        let mut waiting = to_json(&header)? + "\n";
        if let Some(earlier) = earlier {
            for entry in &earlier.entries {
                waiting += &encode(entry, cipher.as_ref())?;
            }
            locked.push(earlier.lock);
        }
        let state = State { waiting, file: None, _locked: locked, failure: None };
        Ok(Self { path: real_path, cipher, state: Mutex::new(state) })
    }

    pub fn is_encrypted(&self) -> bool {
        self.cipher.is_some()
    }

    /// The entry is written with the next one that is appended.
    pub fn queue(&self, entry: &Entry) -> Result<()> {
        let line = encode(entry, self.cipher.as_ref())?;
        self.state.lock().waiting += &line;
        Ok(())
    }

    /// The entry outlives the process.
    pub fn append(&self, entry: &Entry) -> Result<()> {
        self.write(&encode(entry, self.cipher.as_ref())?).map(drop)
    }

    /// The entry, and all before it, outlive a loss of power too.
    pub fn append_durably(&self, entry: &Entry) -> Result<()> {
        self.write(&encode(entry, self.cipher.as_ref())?)?.sync_data().map_err(|error| self.unwritable(&error))
    }

    pub fn close(&self, is_complete: bool) -> Result<()> {
        let file =
            if is_complete { Some(self.write(&format!("{COMPLETE}\n"))?) } else { self.state.lock().file.clone() };
        file.map_or(Ok(()), |file| file.sync_data()).map_err(|error| self.unwritable(&error))
    }

    fn write(&self, line: &str) -> Result<Arc<File>> {
        let mut state = self.state.lock();
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }
        let text = std::mem::take(&mut state.waiting) + line;
        let written = match state.file.clone() {
            Some(file) => (&*file).write_all(text.as_bytes()).map(|()| file),
            None => self.create(&text).map(Arc::new),
        };
        match written {
            Ok(file) => Ok(state.file.insert(file).clone()),
            Err(error) => Err(state.failure.insert(self.unwritable(&error)).clone()),
        }
    }

    /// Only its owner may read the new file, and it takes the old one's place whole or not at all.
    fn create(&self, text: &str) -> io::Result<File> {
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        // A file system without locks still keeps a journal.
        let _ = new.as_file().try_lock();
        new.write_all(text.as_bytes())?;
        new.as_file().sync_all()?;
        let file = new.persist(&self.path)?;
        File::open(folder)?.sync_all()?;
        Ok(file)
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::failed(format!("Could not write the journal {}: {error}.", self.path.display()))
    }
}

fn to_json(item: &impl Serialize) -> Result<String> {
    serde_json::to_string(item)
        .map_err(|error| Error::failed(format!("Could not make a line of the journal: {error}.")))
}

fn encode(entry: &Entry, cipher: Option<&RecordCipher>) -> Result<String> {
    let json = to_json(entry)?;
    let line = match cipher {
        Some(cipher) => BASE64_STANDARD.encode(cipher.seal(json.as_bytes())?),
        None => json,
    };
    Ok(line + "\n")
}
