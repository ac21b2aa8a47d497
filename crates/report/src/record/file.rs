//! One file that records a run.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use churten_value::{Error, ErrorKind, Notice, Result};

use crate::console::Console;

/// A file that is being written. If that fails, the run goes on with one warning.
pub(super) struct Record {
    path: PathBuf,
    file: io::Result<BufWriter<File>>,
    warned: bool,
}

impl Record {
    /// Only its owner may read a new one, since results tell more than the screen does.
    pub(super) fn create(path: &Path) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
        let file = file.map_err(|error| {
            Error::new(ErrorKind::Options, format!("Could not create {}: {error}.", path.display()))
        })?;
        Ok(Self { path: path.into(), file: Ok(BufWriter::new(file)), warned: false })
    }

    pub(super) fn write(&mut self, text: &str) {
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(text.as_bytes())) {
            self.file = Err(error);
        }
    }

    pub(super) fn flush(&mut self, console: &mut Console) {
        if let Ok(Err(error)) = self.file.as_mut().map(Write::flush) {
            self.file = Err(error);
        }
        if let (Err(error), false) = (&self.file, self.warned) {
            self.warned = true;
            console.notice(&Notice::warning(format!("{} is incomplete: {error}.", self.path.display())));
        }
    }
}
