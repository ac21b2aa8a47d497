//! `file`: makes, removes and links files and folders, and sets their attributes.

use std::collections::HashSet;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use churten_value::{map, path};

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::kind::Kind;
use crate::files::times::{Time, Times};
use crate::files::{lookup, tree};
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleError, ModuleResult, arguments, choices, default, fail, optional, required, shared, text,
};

choices!(
    enum State {
        Absent = "absent",
        Directory = "directory",
        File = "file",
        Hard = "hard",
        Link = "link",
        Touch = "touch",
    }
);

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["dest", "name"]),
        state: Option<State> = optional(),
        src: Option<PathBuf> = optional(),
        recurse: bool = default(false),
        force: bool = default(false),
        follow: bool = default(true),
        modification_time: Option<String> = optional(),
        modification_time_format: String = default("%Y%m%d%H%M.%S"),
        access_time: Option<String> = optional(),
        access_time_format: String = default("%Y%m%d%H%M.%S"),
        attributes: Attributes = shared(),
        // Action plugins pass these two.
        diff_peek: Option<bool> = optional().named("_diff_peek"),
        original_basename: String = optional().named("_original_basename"),
    }
}

/// One path on its way to a state.
struct PathChange<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    times: Times,
    path: PathBuf,
    found: Kind,
    changes: Changes,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let source = args.src.as_deref().filter(|source| !source.as_os_str().is_empty());
    let mut path = args.path.clone();
    let name_in_folder = if args.original_basename.is_empty() {
        source.and_then(Path::file_name)
    } else {
        Some(args.original_basename.as_ref())
    };
    if let Some(name) = name_in_folder
        && !matches!(args.state, Some(State::Link | State::Absent))
        && path.is_dir()
    {
        path.push(name);
    }
    let mut found = kind(call, &path)?;
    let state = args.state.unwrap_or(match found {
        Kind::Absent if args.recurse => State::Directory,
        Kind::Absent | Kind::File => State::File,
        Kind::Directory => State::Directory,
        Kind::Hard => State::Hard,
        Kind::Link => State::Link,
    });
    if args.recurse && state != State::Directory {
        return Err(fail("recurse option requires state to be 'directory'").with("path", text(path)));
    }
    if source.is_some() && !matches!(state, State::Link | State::Hard) {
        return Err(fail("src option requires state to be 'link' or 'hard'").with("path", text(path)));
    }
    if call.check_mode && state != State::Absent {
        args.attributes.warn_of_unknown_accounts(call)?;
    }
    if args.diff_peek.is_some() {
        return Ok(map! { "path" => text(&path), "changed" => false, "appears_binary" => appears_binary(&path) });
    }
    if args.follow && found == Kind::Link && matches!(state, State::File | State::Directory) {
        path = path::real(&path);
        found = kind(call, &path)?;
    }
    let time = |given: &Option<String>, format| match (given, state) {
        (None, State::Touch) => Ok(Time::Now),
        (None, _) | (_, State::Absent) => Ok(Time::Preserve),
        (Some(given), _) => Time::parse(call, given, format),
    };
    let times = Times {
        modified: time(&args.modification_time, &args.modification_time_format)?,
        accessed: time(&args.access_time, &args.access_time_format)?,
    };
    let mut work = PathChange { call, args: &args, times, path, found, changes: Changes::default() };
    work.changes.note("path", text(&work.path), text(&work.path));
    if found.name() != state.name() {
        work.changes.note("state", found.name(), state.name());
    }

    let shown = text(&work.path);
    let mut result = match state {
        State::Absent => map! { "path" => shown, "changed" => work.remove()?, "state" => "absent" },
        State::Directory => map! { "path" => shown, "changed" => work.directory()? },
        State::File => map! { "path" => shown, "changed" => work.existing_file()? },
        State::Touch => map! { "dest" => shown, "changed" => work.touch()? },
        State::Hard => map! { "dest" => shown, "src" => args.src.as_ref().map(text), "changed" => work.hard_link()? },
        State::Link => {
            let source =
                args.src.clone().or_else(|| work.path.read_link().ok().filter(|_| args.follow && work.path.exists()));
            map! { "dest" => shown, "src" => source.as_ref().map(text), "changed" => work.symbolic_link(source.as_deref())? }
        }
    };
    let returns_diff = call.diff || call.rules().file_always_returns_diff;
    if returns_diff && !(found == Kind::Absent && (state == State::Absent || state == State::Touch && call.check_mode))
    {
        result.insert("diff", work.changes.into_map());
    }
    Ok(result)
}

/// It only chooses how a diff is shown, so a file that cannot be read passes for text.
fn appears_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(8192).read_to_end(&mut start));
    read.is_ok() && start.contains(&0)
}

fn kind(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Kind> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Kind::Absent),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            call.warn(format!("Insufficient permissions to access {}. Treating as absent", path.display()));
            Ok(Kind::Absent)
        }
        about => Ok(Kind::of(&about.cannot("read", path)?)),
    }
}

impl PathChange<'_> {
    fn refuse(&self, message: impl Into<String>) -> ModuleError {
        fail(message).with("path", text(&self.path))
    }

    /// Sets the attributes and times of the path, or of what it points to if links are followed.
    fn apply_attributes_and_times(&mut self) -> ModuleResult<bool> {
        let path = if self.args.follow && self.path.is_symlink() { path::real(&self.path) } else { self.path.clone() };
        Ok(self.args.attributes.apply(self.call, &path, &mut self.changes)?
            | self.times.apply(self.call, &path, &mut self.changes)?)
    }

    fn remove(&mut self) -> ModuleResult<bool> {
        if self.found == Kind::Directory && self.call.diff {
            let mut folders = Vec::new();
            let mut files = Vec::new();
            tree::walk(self.call, &self.path, &mut |path| {
                if path.is_dir() { &mut folders } else { &mut files }.push(text(path));
                Ok(())
            })?;
            self.changes.before.insert("path_content", map! { "directories" => folders, "files" => files });
        }
        match self.found {
            Kind::Absent => return Ok(false),
            _ if self.call.check_mode => {}
            // With a final slash, a link would be followed and its target emptied.
            Kind::Directory if self.path.components().as_path().is_symlink() => {
                return Err(self.refuse("rmtree failed: the path is a symbolic link. Leave out its final slash."));
            }
            Kind::Directory => std::fs::remove_dir_all(&self.path).context(|| "rmtree failed".into())?,
            _ => match std::fs::remove_file(&self.path) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(self.refuse("Unlinking failed.").because(error));
                }
                _ => {}
            },
        }
        Ok(true)
    }

    fn existing_file(&mut self) -> ModuleResult<bool> {
        if !matches!(self.found, Kind::File | Kind::Hard) {
            let found = self.found.name();
            return Err(self
                .refuse(format!("file ({}) is {found}, cannot continue", self.path.display()))
                .with("state", found));
        }
        self.apply_attributes_and_times()
    }

    fn touch(&mut self) -> ModuleResult<bool> {
        if self.found != Kind::Absent {
            return self.apply_attributes_and_times();
        }
        if !self.call.check_mode {
            let created = std::fs::File::options().append(true).create(true).open(&self.path);
            created.map_err(|error| self.refuse("Error, could not touch target.").because(error))?;
            self.apply_attributes_and_times().inspect_err(|_| _ = std::fs::remove_file(&self.path))?;
        }
        Ok(true)
    }

    fn directory(&mut self) -> ModuleResult<bool> {
        match self.found {
            Kind::Absent if self.call.check_mode => Ok(true),
            Kind::Absent if self.path.as_os_str().is_empty() => {
                Err(self.refuse("There was an issue creating  as requested: the path is empty"))
            }
            Kind::Absent => {
                for folder in tree::missing_folders(&self.path) {
                    let made = tree::make_folder(&folder);
                    if made.map_err(|error| {
                        self.refuse(format!("There was an issue creating {} as requested: {error}", folder.display()))
                    })? {
                        self.args.attributes.apply(self.call, &folder, &mut self.changes)?;
                    }
                }
                self.times.apply(self.call, &self.path, &mut self.changes).map(|_| true)
            }
            Kind::Directory => Ok(self.apply_attributes_and_times()? | (self.args.recurse && self.settle_below()?)),
            other => Err(self.refuse(format!("{} already exists as a {}", self.path.display(), other.name()))),
        }
    }

    fn settle_below(&self) -> ModuleResult<bool> {
        if self.args.attributes.is_empty() && self.times.are_preserved() {
            return Ok(false);
        }
        let mut is_changed = false;
        let mut settle = |path: &Path| {
            is_changed |= self.args.attributes.apply(self.call, path, &mut Changes::default())?;
            is_changed |= !self.times.are_preserved()
                && lookup::exists(path)?
                && self.times.apply(self.call, path, &mut Changes::default())?;
            Ok(())
        };
        let mut folders = vec![self.path.clone()];
        let mut followed = HashSet::from([path::real(&self.path)]);
        while let Some(folder) = folders.pop() {
            tree::walk(self.call, &folder, &mut |path| {
                settle(path)?;
                if !self.args.follow || !path.is_symlink() {
                    return Ok(());
                }
                let target = lookup::if_found(path.canonicalize(), path)?;
                let Some(target) = target.filter(|target| followed.insert(target.clone())) else { return Ok(()) };
                if lookup::is_folder(&target)? {
                    folders.push(target.clone());
                }
                settle(&target)
            })?;
        }
        Ok(is_changed)
    }

    fn symbolic_link(&mut self, source: Option<&Path>) -> ModuleResult<bool> {
        let path = &self.path;
        let found = self.found;
        let force = self.args.force;
        let base = if found == Kind::Directory { path } else { path.parent().unwrap_or(path) };
        if let Some(source) = source.filter(|source| !force && !base.join(source).exists()) {
            let message = format!(
                "src file does not exist, use 'force=yes' if you really want to create the link: {}",
                base.join(source).display()
            );
            return Err(self.refuse(message).with("src", text(source)));
        }
        if !force && !matches!(found, Kind::Absent | Kind::Link) {
            return Err(self.refuse(format!(
                "refusing to convert from {} to symlink for {}",
                found.name(),
                path.display()
            )));
        }
        if found == Kind::Directory && path.read_dir().cannot("read", path)?.next().is_some() {
            return Err(self.refuse(format!("the directory {} is not empty, refusing to convert it", path.display())));
        }
        let old = path.read_link().ok();
        let new = match (source, &old) {
            (None, None) => return Err(fail("src is required for creating new symlinks")),
            (source, old) => {
                source.filter(|source| old.as_ref().is_none_or(|old| old.as_os_str() != source.as_os_str()))
            }
        };
        if let Some(new) = new {
            old.inspect(|old| self.changes.note("src", text(old), text(new)));
            if !self.call.check_mode {
                let cleared = if found == Kind::Directory { std::fs::remove_dir(path) } else { Ok(()) };
                cleared
                    .and_then(|()| tree::swap_in(path, |name| symlink(new, name)))
                    .map_err(|error| self.refuse(format!("Error while linking: {error}")))?;
            }
        }
        // A user may link to what they cannot see, as long as nothing has to be set on it.
        let has_settings = !self.args.attributes.is_empty() || !self.times.are_preserved();
        let has_target =
            if has_settings && self.args.follow { lookup::exists(path)? } else { lookup::is_visible(path)? };
        if !has_target && (self.call.check_mode || self.args.follow) {
            crate::host::probing::stop_if_probing()?;
            if !self.call.check_mode {
                self.call.warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.");
            }
            return Ok(new.is_some());
        }
        Ok(self.apply_attributes_and_times()? | new.is_some())
    }

    fn hard_link(&mut self) -> ModuleResult<bool> {
        let Some(source) = &self.args.src else {
            return if self.found == Kind::Hard {
                self.apply_attributes_and_times()
            } else {
                Err(fail("src is required for creating new hardlinks"))
            };
        };
        let refuse = |message: &str| fail(message).with("dest", text(&self.path)).with("src", text(source));
        let about = lookup::target(source)?.ok_or_else(|| refuse("src does not exist"))?;
        let is_same = self.path.metadata().is_ok_and(|other| (other.dev(), other.ino()) == (about.dev(), about.ino()));
        let is_changed = match self.found {
            Kind::Absent => true,
            Kind::Link => {
                let old = self.path.read_link().cannot("read", &self.path)?;
                (old != *source).then(|| self.changes.note("src", text(old), text(source))).is_some()
            }
            Kind::Hard | Kind::Directory if is_same => false,
            _ if self.args.force => true,
            Kind::File => return Err(refuse("Cannot link, file exists at destination")),
            _ => return Err(refuse("Cannot link, different hard link exists at destination")),
        };
        if is_changed && !self.call.check_mode {
            let follows = self.args.follow && !self.call.rules().file_hard_links_to_symbolic_links;
            let source = if follows { path::real(source) } else { source.clone() };
            tree::swap_in(&self.path, |name| std::fs::hard_link(&source, name))
                .map_err(|error| self.refuse(format!("Error while linking: {error}")))?;
        }
        Ok((lookup::is_visible(&self.path)? && self.apply_attributes_and_times()?) | is_changed)
    }
}
