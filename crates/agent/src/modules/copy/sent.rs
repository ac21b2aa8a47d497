//! Copies what the controller sent: one file, or a folder's whole tree.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use churten_protocol::{Attachment, Content, Source};
use churten_value::{Map, Value, map, path};
use md5::{Digest, Md5};
use sha1::Sha1;

use super::arguments::{Args, expect_folder_of, has_checksum, invalid};
use crate::files::description::UNDESCRIBED;
use crate::files::diff::{self, Changes};
use crate::files::paths::{ends_with_slash, folder_of};
use crate::files::replace::Replacement;
use crate::files::{checksum, lookup, mode, tree};
use crate::module_utils::{AttachmentReader, Context, ModuleCall, ModuleResult, fail, text};

#[derive(PartialEq, Eq)]
enum NeededChange {
    /// It exists, and `force` is off.
    Nothing,
    Attributes,
    Content,
}

struct PlannedFile<'a> {
    attachment: &'a Attachment,
    path: PathBuf,
    /// The path before any link was followed.
    named: PathBuf,
    /// Where it is on the controller.
    origin: String,
    checksum: String,
    need: NeededChange,
}

fn plan<'a>(
    args: &Args,
    attachment: &'a Attachment,
    mut path: PathBuf,
    origin: String,
    follow: bool,
) -> ModuleResult<PlannedFile<'a>> {
    let (size, checksum) = match &attachment.content {
        Content::Bytes(bytes) => (bytes.len() as u64, checksum::of_bytes::<Sha1>(bytes)),
        Content::Offered { size, checksum } => (*size, checksum.clone()),
        _ => return Err(fail(format!("The source '{}' is not a file.", attachment.name))),
    };
    let named = path.clone();
    if follow && path.is_symlink() && lookup::exists(&path)? {
        path = path::real(&path);
    }
    let need = match lookup::entry(&path)? {
        Some(_) if !args.force => NeededChange::Nothing,
        Some(about) if about.is_dir() => return Err(fail(format!("Destination {} is a directory", path.display()))),
        Some(about) if about.is_file() && about.len() == size && has_checksum(&path, &checksum)? => {
            NeededChange::Attributes
        }
        _ => NeededChange::Content,
    };
    Ok(PlannedFile { attachment, path, named, origin, checksum, need })
}

pub(super) fn file(call: &ModuleCall<'_>, args: &Args, attachment: &Attachment) -> ModuleResult {
    let is_into_folder = ends_with_slash(&args.dest) || lookup::is_folder(&args.dest)?;
    if is_into_folder && attachment.name.is_empty() {
        return Err(fail("can not use content with a dir as dest"));
    }
    let path = if is_into_folder { args.dest.join(&attachment.name) } else { args.dest.clone() };
    let origin = match &call.source {
        Source::File(origin) => origin.clone(),
        _ => text(&path),
    };
    let planned = plan(args, attachment, path, origin, args.follow)?;
    if planned.need == NeededChange::Nothing {
        return Ok(
            map! { "dest" => text(&args.dest), "src" => planned.origin, "changed" => false, UNDESCRIBED => true },
        );
    }
    let is_wanted = planned.need == NeededChange::Content && !call.check_mode;
    if is_wanted && !is_into_folder {
        expect_folder_of(&planned.path).map_err(|stop| stop.over(&planned.basic_file_facts()))?;
    }
    planned.carry_out(call, args, &mut call.fetch(if is_wanted { &[0] } else { &[] })?)
}

pub(super) fn folder(call: &ModuleCall<'_>, args: &Args, origin: &Path) -> ModuleResult {
    let escapes =
        |entry: &&Attachment| !Path::new(&entry.name).components().all(|part| matches!(part, Component::Normal(_)));
    if let Some(entry) = call.attachments.iter().find(escapes) {
        return Err(fail(format!("The name '{}' leads outside the destination.", entry.name)));
    }
    let follow = args.follow && !call.attachments.iter().any(|entry| entry.content == Content::Folder);
    let mut files = Vec::new();
    let mut wanted = Vec::new();
    for (place, entry) in call
        .attachments
        .iter()
        .enumerate()
        .filter(|(_, entry)| !matches!(entry.content, Content::Folder | Content::Link(_)))
    {
        call.check()?;
        let planned = plan(args, entry, args.dest.join(&entry.name), text(origin.join(&entry.name)), follow)?;
        if planned.need == NeededChange::Content && !call.check_mode {
            wanted.push(place);
        }
        files.push(planned);
    }

    let mut fetch = call.fetch(&wanted)?;
    let mut is_changed = false;
    let mut last = None;
    let mut holding = HashSet::new();
    for planned in files.iter().filter(|planned| planned.need != NeededChange::Nothing) {
        let result = planned.carry_out(call, args, &mut fetch)?;
        is_changed |= result.get("changed").is_some_and(Value::is_truthy);
        holding.extend(Path::new(&planned.attachment.name).ancestors());
        last = Some(result);
    }
    for entry in &call.attachments {
        let path = args.dest.join(&entry.name);
        is_changed |= match &entry.content {
            // Ansible sets the attributes of a folder that holds files only when it makes it.
            Content::Folder if !holding.contains(Path::new(&entry.name)) => {
                args.make_folders(call, &path)?
                    | args.folder_attributes().apply(call, &path::real(&path), &mut Changes::default())?
            }
            Content::Link(target) => link(call, args, &path, target)?,
            _ => false,
        };
    }
    let summary = || map! { "dest" => text(args.dest.join("")), "src" => text(origin), UNDESCRIBED => true };
    let mut result = last.filter(|_| files.len() == 1).unwrap_or_else(summary);
    result.insert("changed", is_changed);
    Ok(result)
}

fn link(call: &ModuleCall<'_>, args: &Args, path: &Path, target: &Path) -> ModuleResult<bool> {
    let is_changed = !path.read_link().is_ok_and(|old| old.as_os_str() == target.as_os_str());
    if is_changed && !call.check_mode {
        args.make_folders(call, folder_of(path))?;
        tree::swap_in(path, |name| symlink(target, name)).cannot("make the link", path)?;
    }
    Ok(args.writing.attributes.with_mode(None).apply(call, path, &mut Changes::default())? | is_changed)
}

impl PlannedFile<'_> {
    fn basic_file_facts(&self) -> Map {
        map! { "diff" => Vec::<Value>::new(), "checksum" => &self.checksum }
    }

    fn carry_out(&self, call: &ModuleCall<'_>, args: &Args, fetch: &mut AttachmentReader<'_>) -> ModuleResult {
        let mut result = self.basic_file_facts();
        let path = &self.path;
        if self.need == NeededChange::Attributes {
            let mut changes = Changes::default();
            changes.note("path", text(path), text(path));
            let is_changed = args
                .attributes(self.attachment.mode)
                .apply(call, path, &mut changes)
                .map_err(|stop| stop.over(&result))?;
            result.update(&map! { "path" => text(path), "dest" => text(path), "changed" => is_changed });
            call.diff.then(|| result.insert("diff", changes.into_map()));
            return Ok(result);
        }
        if call.diff {
            let content = if let Content::Bytes(bytes) = &self.attachment.content { Some(&bytes[..]) } else { None };
            result.insert("diff", vec![diff::replacement(&self.named, content, &self.origin, call.largest_diff)]);
        }
        if call.check_mode {
            result.remove("checksum");
        } else {
            let written = self.write(call, args, fetch).map_err(|stop| stop.over(&result))?;
            result.update(&written);
        }
        result.insert("changed", true);
        Ok(result)
    }

    fn write(&self, call: &ModuleCall<'_>, args: &Args, fetch: &mut AttachmentReader<'_>) -> ModuleResult {
        args.expect_checksum(&self.checksum)?;
        args.make_folders(call, folder_of(&self.path))?;
        let writing = args.writing.with_attributes(args.attributes(self.attachment.mode));
        let mut replacement = Replacement::begin(call, &writing, &self.path)?;
        // Ansible's upload has the source's mode, and may be run by its owner.
        replacement.mode_under_new_owner = self.attachment.mode & 0o777 & !mode::umask() | 0o100;
        let mut output = ChecksummingWriter { file: &replacement.file, md5: Md5::new() };
        fetch.take(self.attachment, &mut output, &self.path)?;
        let mut result =
            map! { "dest" => text(&self.path), "src" => &self.origin, "md5sum" => hex::encode(output.md5.finalize()) };
        replacement.validate(invalid)?;
        let backup = if self.path.is_symlink() {
            replacement.finish_as_new()?
        } else {
            replacement.finish(&mut Changes::default())?
        };
        backup.map(|backup| result.insert("backup_file", text(backup)));
        Ok(result)
    }
}

struct ChecksummingWriter<'a> {
    file: &'a std::fs::File,
    md5: Md5,
}

impl Write for ChecksummingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|count| self.md5.update(&bytes[..*count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
