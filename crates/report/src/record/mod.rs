//! The files that record a run: every event as JSON, a timeline, and a page.

mod events;
mod page;
mod trace;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use churten_config::Config;
use churten_value::{Error, ErrorKind, Notice, Result};

use crate::Options;
use crate::callback::Callback;
use crate::console::Console;

pub(crate) fn select(config: &Config, options: &Options) -> Result<Vec<Box<dyn Callback>>> {
    let mut records: Vec<Box<dyn Callback>> = Vec::new();
    if let Some(path) = &options.events {
        records.push(Box::new(events::Lines::new(Record::create(path)?, options.check)));
    }
    if let Some(path) = &options.trace {
        records.push(Box::new(trace::Trace::new(Record::create(path)?)));
    }
    if let Some(path) = &options.page {
        records.push(Box::new(page::Page::new(Record::create(path)?, config, options.check)));
    }
    Ok(records)
}

/// A file that is being written. If that fails, the run goes on with one warning.
struct Record {
    path: PathBuf,
    file: io::Result<BufWriter<File>>,
    warned: bool,
}

impl Record {
    /// Only its owner may read a new one, since results tell more than the screen does.
    fn create(path: &Path) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
        let file = file.map_err(|error| {
            Error::new(ErrorKind::Options, format!("Could not create {}: {error}.", path.display()))
        })?;
        Ok(Self { path: path.into(), file: Ok(BufWriter::new(file)), warned: false })
    }

    fn write(&mut self, text: &str) {
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(text.as_bytes())) {
            self.file = Err(error);
        }
    }

    fn flush(&mut self, console: &mut Console) {
        if let Ok(Err(error)) = self.file.as_mut().map(Write::flush) {
            self.file = Err(error);
        }
        if let (Err(error), false) = (&self.file, self.warned) {
            self.warned = true;
            console.notice(&Notice::warning(format!("{} is incomplete: {error}.", self.path.display())));
        }
    }
}
