//! The files that record a run: every event as JSON, a timeline, and a page.

mod events;
mod file;
mod page;
mod trace;

use churten_config::Config;
use churten_value::Result;

use file::Record;

use crate::Options;
use crate::callback::interface::Callback;

pub(crate) fn select(config: &Config, options: &Options) -> Result<Vec<Box<dyn Callback>>> {
    let mut records: Vec<Box<dyn Callback>> = Vec::new();
    if let Some(path) = &options.events {
        records.push(Box::new(events::EventsFile::new(Record::create(path)?, options.check)));
    }
    if let Some(path) = &options.trace {
        records.push(Box::new(trace::Trace::new(Record::create(path)?)));
    }
    if let Some(path) = &options.page {
        records.push(Box::new(page::Page::new(Record::create(path)?, config, options.check)));
    }
    Ok(records)
}
