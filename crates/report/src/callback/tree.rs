//! The `tree` callback: a folder with a file for each host, which holds its last result as JSON.

use std::fs;
use std::path::PathBuf;

use churten_config::{Config, settings};
use churten_events::{Event, Status};
use churten_value::Notice;

use super::interface::Callback;
use crate::console::Console;
use crate::results::{self, Format};

pub(crate) struct Tree(PathBuf);

impl Tree {
    pub fn new(config: &Config) -> Self {
        Self(config.text(settings::TREE_DIRECTORY).unwrap_or_default().into())
    }
}

impl Callback for Tree {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        let Event::Done(outcome) = event else { return };
        if outcome.status == Status::Skipped {
            return;
        }
        // A host's name is no path: it stays inside the folder.
        let file = self.0.join(outcome.host.replace('/', "%2F"));
        let text = Format::plain(console.verbosity).result(&results::public(outcome), None, outcome.always_shown);
        if let Err(error) = fs::create_dir_all(&self.0).and_then(|()| fs::write(&file, text)) {
            console.notice(&Notice::warning(format!("Could not write {}: {error}.", file.display())));
        }
    }
}
