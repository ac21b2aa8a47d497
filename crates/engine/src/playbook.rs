//! A playbook with its imports expanded and its plays bound, and the run of those plays in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_events::{Event, Tally};
use churten_playbook::{Entry, Inherited, Play, Resolved};
use churten_value::{Error, ErrorKind, Map, Notice, Result, Value, path};

use crate::play::{Aftermath, BoundPlay};
use crate::run::Run;
use crate::scope::{Scope, View};
use crate::stage::Stage;

pub struct Playbook {
    pub(crate) run: Arc<Run>,
    /// As the user named it.
    pub(crate) path: PathBuf,
    pub(crate) plays: Vec<BoundPlay>,
}

impl Playbook {
    /// The file that a name on the command line means.
    pub fn locate(run: &Run, name: &Path) -> Result<PathBuf> {
        let file =
            name.to_str().and_then(|name| run.project.collection_playbook(name)).unwrap_or_else(|| name.to_owned());
        if !file.exists() || file.is_dir() {
            let problem = if file.is_dir() { "does not appear to be a file" } else { "could not be found" };
            return Err(Error::new(ErrorKind::NotFound, format!("the playbook: {} {problem}", name.display())));
        }
        run.project.add_playbook_folder(&folder_of(&file));
        Ok(file)
    }

    /// Reads all that can be read before a host is contacted.
    pub fn load(run: &Arc<Run>, file: &Path) -> Result<Self> {
        let mut playbook = Self { run: run.clone(), path: file.to_owned(), plays: Vec::new() };
        playbook.add_file(&path::absolute(file), &Inherited::default(), 0)?;
        Ok(playbook)
    }

    /// One play that is in no file. Its relative paths start at `base`.
    pub fn of_play(run: &Arc<Run>, play: &Value, base: &Path) -> Result<Self> {
        let mut playbook = Self { run: run.clone(), path: "__adhoc_playbook__".into(), plays: Vec::new() };
        let file = path::absolute(base).join(&playbook.path);
        run.project.add_playbook_folder(&folder_of(&file));
        playbook.add_entry(run.project.entry(play)?, &file, &Inherited::default(), 0)?;
        Ok(playbook)
    }

    fn add_file(&mut self, file: &Path, imported: &Inherited, depth: usize) -> Result<()> {
        self.run.project.add_playbook_folder(&folder_of(file));
        self.run.project.playbook(file)?.into_iter().try_for_each(|entry| self.add_entry(entry, file, imported, depth))
    }

    fn add_entry(&mut self, entry: Entry, file: &Path, imported: &Inherited, depth: usize) -> Result<()> {
        let run = self.run.clone();
        let stage = |play: Play| Stage::new(run.clone(), play, folder_of(file).into(), run.project.collection_of(file));
        let import = match entry {
            Entry::Play(mut play) => {
                play.keywords.vars.update(&imported.vars);
                play.keywords.tags.extend_from_slice(&imported.tags);
                self.plays.push(BoundPlay::bind(stage(*play), file, &imported.when)?);
                return Ok(());
            }
            Entry::Import(import) => import,
        };
        let mut passed = Inherited::default();
        (passed.when, passed.tags) = (
            [&imported.when[..], &import.keywords.when].concat(),
            [&imported.tags[..], &import.keywords.tags].concat(),
        );
        passed.vars = import.keywords.vars.clone();
        passed.vars.update(&imported.vars);
        let mut outside = Play::default();
        outside.keywords.vars = passed.vars.clone();
        let at_import = |error: Error| error.at(import.target.origin());
        let name = Scope::new(&stage(outside), View::default())?
            .templar()
            .render(&import.target)
            .map_err(at_import)?
            .unwrap_or_default()
            .to_text();
        if depth == 100 {
            return Err(at_import(Error::parse("Playbooks import each other deeper than the limit of 100.")));
        }
        let target = run
            .project
            .collection_playbook(&name)
            .unwrap_or_else(|| folder_of(file).join(path::expand_user(name.trim())));
        self.add_file(&path::normalize(&target), &passed, depth + 1).map_err(at_import)
    }

    /// Runs every play and shows the recap. The result is Ansible's exit status.
    pub fn run(&self) -> Result<u8> {
        let run = &self.run;
        run.emit(&Event::PlaybookStart { path: &self.path });
        run.say(2, || format!("{} plays in {}", self.plays.len(), self.path.display()));
        if run.options.flush_cache {
            let names = run.inventory.read().hosts();
            names
                .iter()
                .map(|name| name.as_str())
                .chain(["localhost"])
                .try_for_each(|name| run.host(name).clear_facts(run))?;
        }
        self.warn_of_missing_python();
        let mut status = 0;
        for play in &self.plays {
            let Aftermath { status: latest, ends_playbook } = play.run()?;
            status = latest.unwrap_or(status);
            if ends_playbook || run.is_stopping() {
                break;
            }
        }
        let mut hosts = run.known_hosts();
        hosts.sort_by(|a, b| a.name.cmp(&b.name));
        let is_lost = |host: &&Arc<crate::host::Host>| {
            Some(host.standing.lock()).is_some_and(|standing| standing.struck || standing.unreachable)
        };
        self.write_retry_file(&hosts.iter().filter(is_lost).map(|host| format!("{}\n", host.name)).collect::<String>());
        let tallies = hosts.iter().map(|host| (host.name.clone(), host.standing.lock().tally));
        let custom: Map = run.custom_stats.lock().clone();
        run.emit(&Event::Recap {
            hosts: &tallies.filter(|(_, tally)| *tally != Tally::default()).collect::<Vec<_>>(),
            custom: &custom,
        });
        run.sink.flush();
        Ok(status)
    }

    /// A run fails only a task that it reaches with such a module, but a syntax check is there to find them all.
    pub fn require_collections(&self) -> Result<()> {
        let is_missing = |action: &Resolved| {
            action.file.is_none() && action.builtin().is_none() && !crate::actions::is_native(&action.name)
        };
        let missing =
            self.tasks().find_map(|task| Some((task, task.action.as_ref().filter(|action| is_missing(action))?)));
        let Some((task, action)) = missing.filter(|_| self.run.python.seems_installed()) else { return Ok(()) };
        Err(Error::parse(format!("couldn't resolve module/action '{}'. Its collection is not installed.", action.name))
            .at(task.origin()))
    }

    fn tasks(&self) -> impl Iterator<Item = &Arc<crate::plan::Task>> {
        self.plays.iter().flat_map(|play| {
            play.sections
                .iter()
                .flat_map(|section| crate::plan::tasks_in(section))
                .chain(play.handlers.iter().flatten())
        })
    }

    fn warn_of_missing_python(&self) {
        let names = self.tasks().filter_map(|task| task.action.as_ref()).map(|action| action.name.as_str());
        let names: std::collections::BTreeSet<&str> = names.filter(|name| !crate::actions::is_native(name)).collect();
        if !names.is_empty() && !self.run.python.seems_installed() {
            self.run.notice(Notice::warning(format!(
                "No Python with ansible-core was found, so a task that reaches one of these will fail: {}. \
                 Install it with `pip install ansible-core`.",
                Vec::from_iter(names).join(", ")
            )));
        }
    }

    fn write_retry_file(&self, hosts: &str) {
        let config = &self.run.config;
        if hosts.is_empty() || !config.flag("RETRY_FILES_ENABLED") || !self.path.exists() {
            return;
        }
        let folder = config.text("RETRY_FILES_SAVE_PATH").map_or_else(|| folder_of(&self.path), PathBuf::from);
        let file = folder.join(self.path.with_extension("retry").file_name().unwrap_or_default());
        match std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&file, hosts)) {
            Ok(()) => self.run.say(0, || format!("\tto retry, use: --limit @{}", file.display())),
            Err(error) => {
                self.run.notice(Notice::warning(format!("Could not create retry file '{}': {error}", file.display())))
            }
        }
    }
}

fn folder_of(file: &Path) -> PathBuf {
    path::absolute(file).parent().map(Path::to_owned).unwrap_or_default()
}
