//! A playbook with its imports expanded and its plays loaded. That is all that can be read before a host is contacted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_playbook::{Entry, Inherited, Play, PlaybookImport};
use churten_value::{Error, ErrorKind, Result, Value, path};

use super::loaded_play::LoadedPlay;
use super::run::Run;
use crate::plan::Task;
use crate::vars::{PlayContext, Scope, Viewpoint};

/// How deep `import_playbook` may nest.
const MAX_IMPORT_DEPTH: usize = 100;

pub struct Playbook {
    pub(super) run: Arc<Run>,
    /// As the user named it.
    pub(super) path: PathBuf,
    pub(crate) plays: Vec<LoadedPlay>,
}

impl Playbook {
    /// The file that a name on the command line means.
    pub fn locate(run: &Run, name: &Path) -> Result<PathBuf> {
        let project = &run.context.project;
        let file = name.to_str().and_then(|name| project.collection_playbook(name)).unwrap_or_else(|| name.to_owned());
        if !file.exists() || file.is_dir() {
            let problem = if file.is_dir() { "does not appear to be a file" } else { "could not be found" };
            return Err(Error::new(ErrorKind::NotFound, format!("the playbook: {} {problem}", name.display())));
        }
        project.add_playbook_folder(&folder_of(&file));
        Ok(file)
    }

    pub fn load(run: &Arc<Run>, file: &Path) -> Result<Self> {
        let mut playbook = Self { run: run.clone(), path: file.to_owned(), plays: Vec::new() };
        playbook.add_file(&path::absolute(file), &Inherited::default(), 0)?;
        Ok(playbook)
    }

    /// One play that is in no file. Its relative paths start at `base`.
    pub fn of_play(run: &Arc<Run>, play: &Value, base: &Path) -> Result<Self> {
        let project = &run.context.project;
        let mut playbook = Self { run: run.clone(), path: "__adhoc_playbook__".into(), plays: Vec::new() };
        let file = path::absolute(base).join(&playbook.path);
        project.add_playbook_folder(&folder_of(&file));
        playbook.add_entry(project.entry(play)?, &file, &Inherited::default(), 0)?;
        Ok(playbook)
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.plays.iter().flat_map(LoadedPlay::tasks)
    }

    /// `imported` has the `vars`, `when` and `tags` of the imports that led here.
    fn add_file(&mut self, file: &Path, imported: &Inherited, depth: usize) -> Result<()> {
        let project = &self.run.context.project;
        project.add_playbook_folder(&folder_of(file));
        for entry in project.playbook(file)? {
            self.add_entry(entry, file, imported, depth)?;
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: Entry, file: &Path, imported: &Inherited, depth: usize) -> Result<()> {
        match entry {
            Entry::Play(mut play) => {
                play.keywords.vars.update(&imported.vars);
                play.keywords.tags.extend_from_slice(&imported.tags);
                self.plays.push(LoadedPlay::load(self.play_context(*play, file), file, &imported.when)?);
                Ok(())
            }
            Entry::Import(import) => {
                self.add_import(&import, file, imported, depth).map_err(|error| error.at(import.target.origin()))
            }
        }
    }

    fn add_import(&mut self, import: &PlaybookImport, file: &Path, imported: &Inherited, depth: usize) -> Result<()> {
        let mut passed = Inherited::default();
        passed.when = [&imported.when[..], &import.keywords.when].concat();
        passed.tags = [&imported.tags[..], &import.keywords.tags].concat();
        passed.vars = import.keywords.vars.clone();
        passed.vars.update(&imported.vars);
        let mut outside_any_play = Play::default();
        outside_any_play.keywords.vars = passed.vars.clone();
        let templar = Scope::new(&self.play_context(outside_any_play, file), Viewpoint::default())?.templar();
        let name = templar.render(&import.target)?.unwrap_or_default().to_text();
        if depth == MAX_IMPORT_DEPTH {
            let message = format!("Playbooks import each other deeper than the limit of {MAX_IMPORT_DEPTH}.");
            return Err(Error::parse(message));
        }
        let in_collection = self.run.context.project.collection_playbook(&name);
        let target = in_collection.unwrap_or_else(|| folder_of(file).join(path::expand_user(name.trim())));
        self.add_file(&path::normalize(&target), &passed, depth + 1)
    }

    fn play_context(&self, play: Play, file: &Path) -> Arc<PlayContext> {
        self.run.play_context(play, &folder_of(file), self.run.context.project.collection_of(file))
    }
}

pub(super) fn folder_of(file: &Path) -> PathBuf {
    path::absolute(file).parent().map(Path::to_owned).unwrap_or_default()
}
