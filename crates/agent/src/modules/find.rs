//! `find`: lists the files below some folders that pass every given test.
//!
//! Declined: encodings other than UTF-8, and a `limit` that is reached before the last of the `paths`.

use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use churten_value::regex::Regex;
use churten_value::{Map, Value, glob, map, path};

use super::stat::{self, Algorithm};
use crate::files::edit::pattern;
use crate::files::{mode, times};
use crate::host::accounts::{self, Key};
use crate::module_utils::{
    Context, ModuleCall, ModuleError, ModuleResult, arguments, choices, decline, default, fail, optional, required,
    text,
};

choices!(
    enum Kind {
        Any = "any",
        Directory = "directory",
        File = "file",
        Link = "link",
    }
);
choices!(
    enum FileVersion {
        Accessed = "atime",
        Changed = "ctime",
        Modified = "mtime",
    }
);

arguments! {
    struct Args {
        paths: Vec<PathBuf> = required().aliases(&["name", "path"]),
        patterns: Vec<String> = optional().aliases(&["pattern"]),
        excludes: Vec<String> = optional().aliases(&["exclude"]),
        use_regex: bool = default(false),
        file_type: Kind = default("file"),
        contains: Option<String> = optional(),
        read_whole_file: bool = default(false),
        encoding: Option<String> = optional(),
        age: Option<String> = optional(),
        age_stamp: FileVersion = default("mtime"),
        size: Option<String> = optional(),
        mode: Value = optional(),
        exact_mode: bool = default(true),
        recurse: bool = default(false),
        depth: i64 = optional(),
        hidden: bool = default(false),
        follow: bool = default(false),
        limit: Option<i64> = optional(),
        get_checksum: bool = default(false),
        checksum_algorithm: Algorithm = default("sha1").aliases(&["checksum", "checksum_algo"]),
    }
}

const TIMES: [(char, i64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
const SIZES: [(char, i64); 5] = [('b', 1), ('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];

/// At least this much, or if it is negative, at most.
#[derive(Clone, Copy)]
struct Threshold(f64);

impl Threshold {
    fn parse(name: &str, given: &str, units: [(char, i64); 5]) -> ModuleResult<Self> {
        let lower = given.to_lowercase();
        let (number, unit) =
            units.iter().find_map(|(letter, unit)| Some((lower.strip_suffix(*letter)?, *unit))).unwrap_or((&lower, 1));
        let number = number.parse::<i64>().map_err(|_| fail(format!("failed to process {name}")).with(name, given))?;
        Ok(Self(number as f64 * unit as f64))
    }

    fn allows(self, amount: f64) -> bool {
        if self.0 >= 0.0 { amount >= self.0 } else { amount <= -self.0 }
    }
}

struct Search<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    now: f64,
    age: Option<Threshold>,
    size: Option<Threshold>,
    mode: Option<u32>,
    contains: Option<Regex>,
    files: Vec<Map>,
    examined: usize,
    skipped: Map,
    is_incomplete: bool,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if args.mode.is_truthy() && args.mode.as_str().is_none() {
        return Err(fail(format!(
            "argument 'mode' is not a string and conversion is not allowed, value is of type {}",
            args.mode.type_name()
        )));
    }
    if let Some(limit) = args.limit.filter(|limit| *limit <= 0) {
        return Err(fail(format!("limit cannot be {limit} (use None for unlimited)")));
    }
    if let Some(encoding) = args
        .encoding
        .as_ref()
        .filter(|name| args.contains.is_some() && !["utf-8", "utf8"].contains(&&*name.to_lowercase()))
    {
        return Err(decline(format!("The encoding '{encoding}'")));
    }
    let mode = args.mode.is_truthy().then(|| mode::resolve(&args.mode, 0, false, mode::umask())).transpose();
    let mut search = Search {
        call,
        args: &args,
        now: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
        age: args.age.as_ref().map(|age| Threshold::parse("age", age, TIMES)).transpose()?,
        size: args.size.as_ref().map(|size| Threshold::parse("size", size, SIZES)).transpose()?,
        mode: mode.context(|| "mode must be in octal or symbolic form".into())?,
        contains: args.contains.as_ref().map(|contains| pattern("contains", contains)).transpose()?,
        files: Vec::new(),
        examined: 0,
        skipped: Map::new(),
        is_incomplete: false,
    };
    for top in &args.paths {
        // Whether Ansible stops here or forgets the limit depends on the next name that it meets.
        if search.is_full() {
            return Err(decline("A limit that is reached before the last of the paths"));
        }
        match search.walk(top) {
            Err(ModuleError::Failed(failure)) => search.skip(top, failure.get_str("msg").unwrap_or_default()),
            outcome => outcome?,
        }
    }
    let message = if search.is_incomplete {
        "Not all paths examined, check warnings for details"
    } else if search.is_full() {
        "Limit of matches reached"
    } else {
        "All paths examined"
    };
    Ok(map! {
        "changed" => false,
        "msg" => message,
        "matched" => search.files.len(),
        "examined" => search.examined,
        "files" => search.files,
        "skipped_paths" => search.skipped,
    })
}

impl Search<'_> {
    fn is_full(&self) -> bool {
        self.args.limit.is_some_and(|limit| self.files.len() as i64 >= limit)
    }

    fn skip(&mut self, path: &Path, reason: &str) {
        self.call.warn(format!("Skipped '{}' path due to this access issue: {reason}", path.display()));
        self.skipped.insert(path, reason);
        self.is_incomplete = true;
    }

    /// Within a folder, its files come before its folders. A hidden folder is searched even when it is not listed.
    fn walk(&mut self, top: &Path) -> ModuleResult<()> {
        if !top.is_dir() {
            return Err(fail(format!("'{}' is not a directory", top.display())));
        }
        let mut waiting = vec![(top.to_path_buf(), 1)];
        while let Some((folder, level)) = waiting.pop().filter(|_| !self.is_full()) {
            self.call.check()?;
            let entries = match folder.read_dir() {
                Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::NotFound) => {
                    self.skipped.insert(folder.as_path(), error.to_string());
                    continue;
                }
                entries => entries.and_then(Iterator::collect::<std::io::Result<Vec<_>>>).cannot("list", &folder)?,
            };
            let is_folder = |entry: &std::fs::DirEntry| {
                entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir())
            };
            let (folders, files): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_folder);
            self.examined += folders.len() + files.len();
            if self.args.depth != 0 && level > self.args.depth {
                continue;
            }
            files.iter().chain(&folders).try_for_each(|entry| self.consider(&entry.path()))?;
            let below = folders
                .iter()
                .rev()
                .map(|entry| entry.path())
                .filter(|path| self.args.recurse && (self.args.follow || !path.is_symlink()));
            waiting.extend(below.map(|path| (path, level + 1)));
        }
        Ok(())
    }

    fn is_named(&self, name: &str) -> ModuleResult<bool> {
        let any = |argument, patterns: &[String]| {
            let matches = |one: &String| {
                Ok(if self.args.use_regex {
                    pattern(argument, one)?.match_start(name)?.is_some()
                } else {
                    glob::matches(one, name)
                })
            };
            patterns.iter().try_fold(false, |is_found, one| -> ModuleResult<bool> {
                if is_found { Ok(true) } else { matches(one) }
            })
        };
        Ok((self.args.hidden || !name.starts_with('.'))
            && (self.args.patterns.is_empty() || any("patterns", &self.args.patterns)?)
            && !any("excludes", &self.args.excludes)?)
    }

    fn consider(&mut self, path: &Path) -> ModuleResult<()> {
        if self.is_full() || !self.is_named(&text(path.file_name().unwrap_or_default()))? {
            return Ok(());
        }
        let about = match path.symlink_metadata() {
            Ok(about) => about,
            Err(error) => {
                self.skip(path, &error.to_string());
                return Ok(());
            }
        };
        if !self.fits(&about) || self.args.file_type == Kind::File && !self.has_content(path)? {
            return Ok(());
        }
        let mut facts = stat::basic_file_facts(&path::normalize(path), &about);
        for name in ["exists", "block_size", "device_type"] {
            facts.remove(name);
        }
        if self.call.rules().stat_lacks_disk_usage {
            facts.remove("blocks");
            facts.remove("disk_usage_bytes");
        }
        facts.insert("pw_name", accounts::user(Key::Id(about.uid()))?.map(|user| user.name).unwrap_or_default());
        facts.insert("gr_name", accounts::group(Key::Id(about.gid()))?.map(|group| group.name).unwrap_or_default());
        if self.args.get_checksum && about.is_file() {
            facts.insert("checksum", stat::digest(path, self.args.checksum_algorithm).cannot("read", path)?);
        }
        self.files.push(facts);
        Ok(())
    }

    fn fits(&self, about: &Metadata) -> bool {
        let is_of_kind = match self.args.file_type {
            Kind::Any => true,
            Kind::Directory => about.is_dir(),
            Kind::File => about.is_file(),
            Kind::Link => about.is_symlink(),
        };
        let stamp = match self.args.age_stamp {
            FileVersion::Accessed => times::seconds(about.atime(), about.atime_nsec()),
            FileVersion::Changed => times::seconds(about.ctime(), about.ctime_nsec()),
            FileVersion::Modified => times::seconds(about.mtime(), about.mtime_nsec()),
        };
        let bits = about.mode() & mode::PERMISSIONS;
        is_of_kind
            && self.age.is_none_or(|age| age.allows(self.now - stamp))
            && self.size.is_none_or(|size| !about.is_file() || size.allows(about.len() as f64))
            && self.mode.is_none_or(|mode| if self.args.exact_mode { bits == mode } else { bits & mode != 0 })
    }

    /// A file that cannot be read does not match. One that is not text ends the search of its path, as under Ansible.
    fn has_content(&self, path: &Path) -> ModuleResult<bool> {
        let Some(regex) = &self.contains else { return Ok(true) };
        let mut file = match File::open(path) {
            Ok(file) => BufReader::new(file),
            Err(error) => {
                self.call.warn(format!("Skipped '{}', which could not be searched: {error}", path.display()));
                return Ok(false);
            }
        };
        loop {
            let mut part = String::new();
            let read =
                if self.args.read_whole_file { file.read_to_string(&mut part) } else { file.read_line(&mut part) };
            if read.is_err() && self.call.rules().find_passes_over_binary_files {
                return Ok(false);
            }
            let count = read.context(|| format!("Failed to decode the file '{}' as UTF-8", path.display()))?;
            let part = part.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            if self.args.read_whole_file {
                return Ok(regex.is_match(&part)?);
            }
            if count == 0 || regex.match_start(&part)?.is_some() {
                return Ok(count > 0);
            }
        }
    }
}
