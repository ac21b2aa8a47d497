//! Runs a playbook's plays in order, and ends with the recap.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use churten_config::settings;
use churten_events::{Event, Tally};
use churten_value::{Notice, Result};

use super::loaded_playbook::{Playbook, folder_of};
use super::run_play::run_play;
use crate::executor::{Executor, TaskExecutor};
use crate::host::Host;

impl Playbook {
    /// The result is Ansible's exit status.
    pub fn run(&self) -> Result<u8> {
        self.run_with(&TaskExecutor { connections: &self.run.connections, journal: self.run.journal.as_ref() })
    }

    pub(crate) fn run_with(&self, executor: &dyn Executor) -> Result<u8> {
        let run = &self.run.context;
        run.emit(&Event::PlaybookStart { path: &self.path });
        run.say(2, || format!("{} plays in {}", self.plays.len(), self.path.display()));
        if run.options.flush_cache {
            self.flush_fact_cache()?;
        }
        self.warn_of_missing_python();
        let mut exit_status = 0;
        for loaded in &self.plays {
            self.run.connections.links.set_local_folder(&loaded.play.playbook_dir);
            let play_end = run_play(loaded, executor)?;
            exit_status = play_end.exit_status.unwrap_or(exit_status);
            if play_end.ends_playbook || run.stop.is_raised() {
                break;
            }
        }
        let mut hosts = self.run.hosts.all();
        hosts.sort_by(|a, b| a.name.cmp(&b.name));
        self.write_retry_file(&hosts);
        self.announce_recap(&hosts);
        Ok(exit_status)
    }

    fn flush_fact_cache(&self) -> Result<()> {
        let names = self.run.context.inventory.read().hosts();
        for name in names.iter().map(|name| name.as_str()).chain(["localhost"]) {
            self.run.hosts.named(name).variables.clear_facts(&self.run.context)?;
        }
        Ok(())
    }

    fn warn_of_missing_python(&self) {
        let actions =
            self.tasks().map(|task| &task.action).filter(|action| !action.is_native() && !action.is_template());
        let names: BTreeSet<&str> = actions.map(|action| action.name.as_str()).collect();
        if !names.is_empty() && !self.run.context.python.seems_installed() {
            self.run.context.notice(Notice::warning(format!(
                "No Python with ansible-core was found, so a task that reaches one of these will fail: {}. \
                 Install it with `pipx install ansible-core`.",
                Vec::from_iter(names).join(", ")
            )));
        }
    }

    fn write_retry_file(&self, hosts: &[Arc<Host>]) {
        let run = &self.run.context;
        if !run.config.flag(settings::RETRY_FILES_ENABLED) || !self.path.exists() {
            return;
        }
        let lost = hosts.iter().filter(|host| self.run.hosts.is_lost(host));
        let lines: String = lost.map(|host| format!("{}\n", host.name)).collect();
        if lines.is_empty() {
            return;
        }
        let folder =
            run.config.text(settings::RETRY_FILES_SAVE_PATH).map_or_else(|| folder_of(&self.path), PathBuf::from);
        let file = folder.join(self.path.with_extension("retry").file_name().unwrap_or_default());
        match fs::create_dir_all(&folder).and_then(|()| fs::write(&file, lines)) {
            Ok(()) => run.say(0, || format!("\tto retry, use: --limit @{}", file.display())),
            Err(error) => {
                run.notice(Notice::warning(format!("Could not create retry file '{}': {error}", file.display())))
            }
        }
    }

    fn announce_recap(&self, hosts: &[Arc<Host>]) {
        let run = &self.run.context;
        let tallies = hosts.iter().map(|host| (host.name.clone(), host.progress.lock().tally));
        let tallies: Vec<_> = tallies.filter(|(_, tally)| *tally != Tally::default()).collect();
        let custom = run.progress.custom_stats.lock().clone();
        run.emit(&Event::Recap { hosts: &tallies, custom: &custom });
        run.sink.flush();
    }
}
