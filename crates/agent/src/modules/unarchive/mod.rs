//! `unarchive`: unpacks an archive with the host's `tar` or `unzip`, unless what is there already matches it.
//!
//! Declined: a `tar` that is not GNU's, and FTP.

mod archive;
mod tar;
mod zip;

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use churten_protocol::Source;
use churten_value::{map, path};

use archive::{Archive, ArchiveComparison, GZIP_MAGIC};

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::lookup;
use crate::host::web;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, default, fail, optional, required, shared, text,
};

arguments! {
    struct Args {
        src: PathBuf = required(),
        dest: PathBuf = required(),
        // The controller has acted on this one.
        _remote_src: bool = default(false).named("remote_src"),
        creates: PathBuf = optional(),
        list_files: bool = default(false),
        keep_newer: bool = default(false),
        exclude: Vec<String> = optional(),
        include: Vec<String> = optional(),
        extra_opts: Vec<String> = optional(),
        validate_certs: bool = default(true),
        attributes: Attributes = shared(),
        _io_buffer_size: i64 = optional().named("io_buffer_size"),
    }
    exclusive(&["include", "exclude"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if lookup::is_visible(&args.creates)? {
        return Ok(
            map! { "changed" => false, "skipped" => true, "msg" => format!("skipped, since {} exists", args.creates.display()) },
        );
    }
    if !lookup::is_folder(&args.dest)? {
        return Err(fail(format!("dest '{}' must be an existing dir", args.dest.display())));
    }
    let (path, _folder) = source(call, &args)?;
    let dest = path::absolute(&args.dest);
    if args.dest.is_relative() {
        call.warn(format!(
            "The relative dest '{}' stands for the absolute path '{}'.",
            args.dest.display(),
            dest.display()
        ));
    }
    let mut magic = [0; 2];
    std::fs::File::open(&path)
        .and_then(|mut file| file.read_exact(&mut magic))
        .context(|| format!("Invalid archive '{}'", args.src.display()))?;
    let archive = Archive { call, args: &args, path: &path, dest: &dest };
    let is_zip = zip::is_one(&archive, magic)?;
    if call.check_mode && !is_zip {
        return Ok(
            map! { "changed" => false, "skipped" => true, "msg" => "remote module (ansible.legacy.unarchive) does not support check mode when using gtar" },
        );
    }
    let ArchiveComparison { files, command, details: mut result } = if is_zip {
        zip::compare_with_destination(&archive)?
    } else {
        tar::compare_with_destination(&archive, magic == GZIP_MAGIC)?
    };
    result.update(&map! { "changed" => command.is_some(), "dest" => text(&args.dest), "src" => text(&path) });
    if let Some(command) = command.filter(|_| !call.check_mode) {
        let ran = archive.run(&command)?;
        result.insert(
            "extract_results",
            map! { "cmd" => command.0, "rc" => ran.rc, "out" => &ran.stdout, "err" => &ran.stderr },
        );
        if !ran.succeeded() {
            return Err(fail(format!(
                "failed to unpack {} to {}",
                churten_http::mask_url(&text(&args.src)),
                dest.display()
            ))
            .because(ran.stderr)
            .over(&result));
        }
    }
    // An archive need not list its top folders, and none of its names may lead out of the destination.
    let tops: std::collections::BTreeSet<_> =
        files.iter().filter_map(|name| name.split_once('/')).map(|(top, _)| top).collect();
    let is_inside =
        |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    for name in files.iter().map(String::as_str).chain(tops).filter(is_inside).filter(|_| !call.check_mode) {
        let file: PathBuf = dest.join(name).components().collect();
        if !args.attributes.is_empty()
            && lookup::entry(&file)?.is_some()
            && args.attributes.apply(call, &file, &mut Changes::default())?
        {
            result.insert("changed", true);
        }
    }
    args.list_files.then(|| result.insert("files", files));
    Ok(result)
}

/// The archive's path, and the folder that holds it if it had to be brought here.
fn source(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<(PathBuf, Option<::tempfile::TempDir>)> {
    let named = text(&args.src);
    if let Source::Missing(reason) = &call.source {
        return Err(fail(reason));
    }
    match call.attachments.first() {
        None if args.src.exists() => return Ok((path::absolute(&args.src), None)),
        None if !named.contains("://") => return Err(fail(format!("Source '{named}' does not exist"))),
        _ => {}
    }
    let folder = crate::files::temporary::folder().context(|| "Could not make a folder for the archive".into())?;
    let path = folder.path().join("source");
    let mut file = std::fs::File::create(&path).cannot("write", &path)?;
    match call.attachments.first() {
        Some(attachment) => call.fetch(&[0])?.take(attachment, &mut file, &path)?,
        None => web::download(call, &named, args.validate_certs, &mut file)?,
    }
    Ok((path, Some(folder)))
}
