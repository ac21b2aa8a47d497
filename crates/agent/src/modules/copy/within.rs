//! Copies a file or a folder that is already on the host: `remote_src`.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use churten_value::{Value, map, path};
use md5::Md5;
use rustix::fs::Access;
use sha1::Sha1;

use super::arguments::{Args, expect_folder_of, has_checksum, invalid};
use crate::files::diff::Changes;
use crate::files::paths::ends_with_slash;
use crate::files::replace::{Replacement, Writing};
use crate::files::{checksum, label, lookup, mode, tree};
use crate::module_utils::{Context, ModuleCall, ModuleResult, fail, text};

pub(super) fn copy(call: &ModuleCall<'_>, args: &Args, source: &Path) -> ModuleResult {
    let about =
        source.metadata().map_err(|error| fail(format!("Source {} not found", source.display())).because(error))?;
    rustix::fs::access(source, Access::READ_OK)
        .map_err(|_| fail(format!("Source {} not readable", source.display())))?;
    if !about.is_file() && !about.is_dir() {
        return Err(fail(format!("Cannot copy invalid source '{}': not a file", source.display())));
    }
    let sums = || io::Result::Ok((checksum::of_file::<Sha1>(source)?, checksum::of_file::<Md5>(source)?));
    let (sha1, md5) = about.is_file().then(sums).transpose().cannot("read", source)?.unzip();
    args.expect_checksum(sha1.as_deref().unwrap_or_default())?;

    let mut is_changed = ends_with_slash(&args.dest) && args.make_folders(call, &args.dest)?;
    if is_changed && call.check_mode {
        let message = format!("dest directory {} would be created", args.dest.components().as_path().display());
        return Ok(map! { "msg" => message, "changed" => true, "src" => text(source) });
    }
    let name = source.file_name().filter(|_| !ends_with_slash(source)).unwrap_or_default();
    let mut dest = if lookup::is_folder(&args.dest)? { args.dest.join(name) } else { args.dest.clone() };
    if args.follow && dest.is_symlink() && lookup::exists(&dest)? {
        dest = path::real(&dest);
    }
    if !args.force && lookup::exists(&dest)? {
        return Ok(
            map! { "msg" => "file already exists", "src" => text(source), "dest" => text(dest), "changed" => false },
        );
    }
    expect_folder_of(&dest)?;

    let mut result = map! { "dest" => text(&dest), "src" => text(source), "md5sum" => md5, "checksum" => sha1.clone() };
    let mut attributes = args.attributes(about.mode());
    if about.is_dir() {
        if args.dest.exists() && !args.dest.is_dir() {
            return Err(fail(format!("Cannot copy the folder {} over the file {}", source.display(), dest.display())));
        }
        let top = args.dest.join(name);
        if path::real(&top).starts_with(path::real(source)) && path::real(&top) != path::real(source) {
            return Err(fail(format!("Cannot copy the folder {} into itself", source.display())));
        }
        is_changed |= merge(call, args, source, &top, false, &mut Vec::new())?;
        is_changed |= take_ownership(call, args, &top)?;
        if args.directory_mode.is_some() && !call.rules().copy_ignores_directory_mode_on_the_host {
            attributes = args.folder_attributes();
        }
    } else if dest.is_symlink() || !lookup::is_file(&dest)? || !has_checksum(&dest, &sha1.unwrap_or_default())? {
        let mode = if call.rules().copy_on_the_host_keeps_attributes {
            ModeOfCopy::Replaced
        } else if lookup::entry(&dest)?.is_some() {
            ModeOfCopy::Source
        } else {
            ModeOfCopy::Usual
        };
        let backup = copy_file(call, &args.writing.with_attributes(attributes.clone()), source, &dest, mode)?;
        backup.map(|backup| result.insert("backup_file", text(backup)));
        result.insert("changed", true);
        return Ok(result);
    }
    result.insert("changed", Value::Bool(attributes.apply(call, &dest, &mut Changes::default())? | is_changed));
    Ok(result)
}

/// Where a copy gets its mode from, unless the task gives one.
enum ModeOfCopy {
    Source,
    /// The umask.
    Usual,
    /// The file that it replaces, which hands on its owner too. Without one, the umask.
    Replaced,
}

fn copy_file(
    call: &ModuleCall<'_>,
    writing: &Writing,
    source: &Path,
    dest: &Path,
    mode: ModeOfCopy,
) -> ModuleResult<Option<PathBuf>> {
    if call.check_mode {
        return Ok(None);
    }
    let mut replacement = Replacement::begin(call, writing, dest)?;
    File::open(source).and_then(|mut file| io::copy(&mut file, &mut replacement.file)).cannot("copy", source)?;
    replacement.validate(invalid)?;
    match mode {
        ModeOfCopy::Source => replacement.finish_like(source, true),
        ModeOfCopy::Usual => replacement.finish_like(source, false),
        ModeOfCopy::Replaced => replacement.finish_with_times_of(source),
    }
}

/// Within a folder, a file that exists keeps its owner, ACL and hard links, and a link to one stays a link.
fn overwrite(call: &ModuleCall<'_>, writing: &Writing, source: &Path, dest: &Path) -> ModuleResult<()> {
    let dest = path::real(dest);
    let mut replacement = Replacement::begin_rewrite(call, writing, &dest)?;
    File::open(source).and_then(|mut file| io::copy(&mut file, &mut replacement.file)).cannot("copy", source)?;
    replacement.finish(&mut Changes::default()).map(drop)
}

/// Makes `dest` hold all that `source` does, and tells whether it lacked anything. `above` guards against loops of links.
/// A folder that is new is copied with its SELinux labels. A file that is added to an old one gets the kernel's choice.
fn merge(
    call: &ModuleCall<'_>,
    args: &Args,
    source: &Path,
    dest: &Path,
    is_in_new_folder: bool,
    above: &mut Vec<(u64, u64)>,
) -> ModuleResult<bool> {
    call.check()?;
    let is_followed = above.is_empty() || args.local_follow && lookup::exists(source)?;
    let about = if is_followed { source.metadata() } else { source.symlink_metadata() }.cannot("read", source)?;
    if about.is_symlink() {
        let target = source.read_link().cannot("read", source)?;
        let is_changed = !dest.read_link().is_ok_and(|old| old == target);
        if is_changed && !call.check_mode {
            tree::swap_in(dest, |name| symlink(&target, name)).cannot("make the link", dest)?;
            if is_in_new_folder {
                label::copy(call, source, dest)?;
            }
        }
        return Ok(is_changed);
    }
    if about.is_file() {
        let is_same = lookup::target(dest)?.is_some_and(|old| old.is_file() && old.len() == about.len())
            && has_checksum(dest, &checksum::of_file::<Sha1>(source).cannot("read", source)?)?;
        let ownership = args.writing.attributes.ownership();
        if is_same || call.check_mode {
        } else if lookup::is_file(dest)? || label::is_enabled() && !is_in_new_folder {
            overwrite(
                call,
                &Writing::plain(ownership.with_mode(Some(mode::show(about.mode() & mode::PERMISSIONS).into()))),
                source,
                dest,
            )?
        } else {
            copy_file(call, &Writing::plain(ownership), source, dest, ModeOfCopy::Source)?;
            label::copy(call, &path::real(source), dest)?;
        }
        return Ok(!is_same);
    }
    if !about.is_dir() || above.contains(&(about.dev(), about.ino())) {
        return Err(fail(format!(
            "Cannot copy '{}': it is a special file, or a link to a folder that holds it",
            source.display()
        )));
    }
    let is_new = !lookup::is_folder(dest)?;
    if is_new && call.check_mode {
        return Ok(true);
    }
    std::fs::create_dir_all(dest).cannot("create", dest)?;
    above.push((about.dev(), about.ino()));
    let mut is_changed = is_new;
    for entry in source.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).cannot("read", source)? {
        is_changed |= merge(call, args, &entry.path(), &dest.join(entry.file_name()), is_new, above)?;
    }
    above.pop();
    if is_new {
        std::fs::set_permissions(dest, about.permissions()).cannot("set the permissions of", dest)?;
        label::copy(call, &path::real(source), dest)?;
    }
    Ok(is_changed)
}

fn take_ownership(call: &ModuleCall<'_>, args: &Args, top: &Path) -> ModuleResult<bool> {
    let ownership = args.writing.attributes.ownership();
    if ownership.is_empty() {
        return Ok(false);
    }
    let mut is_changed = ownership.apply(call, top, &mut Changes::default())?;
    tree::walk(call, top, &mut |path| {
        ownership.apply(call, path, &mut Changes::default()).map(|changed| is_changed |= changed)
    })?;
    Ok(is_changed)
}
