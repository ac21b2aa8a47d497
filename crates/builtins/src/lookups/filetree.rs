//! Everything under some folders, each entry with its owner, mode and size. Of equal paths the first folder's wins.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Map, Result, Value, check_items, map, path};
use foldhash::HashSet;
use nix::unistd::{Group, User};

use super::lookup::LookupCall;
use crate::filters::paths::split;

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    if Path::new("/sys/fs/selinux/enforce").exists() {
        return Err(Error::declined("Reading SELinux contexts"));
    }
    let exclude = query.options.text("exclude")?.filter(|pattern| !pattern.is_empty());
    let exclude = exclude.map(|pattern| Regex::new(&pattern, Flags::default())).transpose()?;
    let mut seen = HashSet::default();
    let mut items = Vec::new();
    for term in query.texts()? {
        let (parent, name) = split(&term);
        let root = locate(&query, parent)?.join(name);
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            let mut entries = Vec::new();
            for entry in entries_of(&root.join(&folder))? {
                let name = entry.file_name();
                if exclude.as_ref().map_or(Ok(false), |pattern| {
                    pattern.match_start(&name.to_string_lossy()).map(|found| found.is_some())
                })? {
                    continue;
                }
                match entry.metadata() {
                    Ok(file) if file.is_dir() || file.is_file() || file.is_symlink() => {
                        entries.push((folder.join(name), file))
                    }
                    _ => query
                        .templar
                        .warn(format!("filetree: {} is not a readable file, folder or link", entry.path().display())),
                }
            }
            entries.sort_by_cached_key(|(path, _)| !root.join(path).is_dir());
            pending.extend(entries.iter().rev().filter(|(_, file)| file.is_dir()).map(|(path, _)| path.clone()));
            items.extend(
                entries
                    .iter()
                    .filter(|(path, _)| seen.insert(path.clone()))
                    .map(|(path, file)| describe(&root, path, file).into()),
            );
            check_items(items.len())?;
        }
    }
    Ok(items)
}

/// A folder that is missing is empty, but one that is closed is an error.
fn entries_of(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    if !path::status(folder)?.is_some_and(|status| status.is_dir()) {
        return Ok(Vec::new());
    }
    let listing = fs::read_dir(folder).and_then(Iterator::collect);
    listing.map_err(|error| Error::failed(format!("Could not list {}: {error}.", folder.display())))
}

/// The folder under the role or else the playbook, in `files/` if it is there.
fn locate(query: &LookupCall<'_>, name: &str) -> Result<PathBuf> {
    let playbook = query.templar.scope().base_dir();
    let role = query.templar.variable("role_path")?.map(|role| PathBuf::from(role.to_string()));
    let own = role.as_ref().unwrap_or(&playbook);
    let mut bases = vec![own.join("files")];
    bases.extend(role.as_ref().map(|role| role.join("tasks")));
    bases.extend([own.clone(), playbook.join("files"), playbook.clone()]);
    for base in bases {
        let place = path::absolute(&base.join(path::expand(name)));
        if path::status(&place)?.is_some() {
            return Ok(place);
        }
    }
    Ok(playbook.join(name))
}

fn describe(root: &Path, path: &Path, file: &Metadata) -> Map {
    let mut entry = map! { "root" => root, "path" => path };
    let full = root.join(path);
    entry.update(&match fs::read_link(&full) {
        Ok(target) => map! { "state" => "link", "src" => target.as_path() },
        Err(_) if file.is_dir() => map! { "state" => "directory" },
        Err(_) => map! { "state" => "file", "src" => full.as_path() },
    });
    let owner =
        User::from_uid(file.uid().into()).ok().flatten().map_or(Value::from(file.uid()), |user| user.name.into());
    let group =
        Group::from_gid(file.gid().into()).ok().flatten().map_or(Value::from(file.gid()), |group| group.name.into());
    entry.update(&map! {
        "uid" => file.uid(), "gid" => file.gid(), "owner" => owner, "group" => group,
        "mode" => format!("0{:03o}", file.mode() & 0o7777), "size" => file.size(),
        "mtime" => file.mtime() as f64 + file.mtime_nsec() as f64 * 1e-9,
        "ctime" => file.ctime() as f64 + file.ctime_nsec() as f64 * 1e-9,
    });
    entry
}
