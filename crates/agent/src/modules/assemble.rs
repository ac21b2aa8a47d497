//! `assemble`: joins the files of a folder on the host into one, in the order of their names.

use std::io::Write;
use std::path::PathBuf;

use churten_value::{literal, map};

use crate::files::checksum;
use crate::files::diff::Changes;
use crate::files::edit::pattern;
use crate::files::replace::{Replacement, Writing};
use crate::module_utils::{Call, Context, Outcome, arguments, default, fail, optional, required, shared, text};

arguments! {
    struct Args {
        src: PathBuf = required(),
        dest: PathBuf = required(),
        delimiter: String = optional(),
        regexp: String = optional(),
        ignore_hidden: bool = default(false),
        writing: Writing = shared(),
        // The controller has acted on these two.
        _remote_src: bool = default(true).named("remote_src"),
        _decrypt: bool = default(true).named("decrypt"),
    }
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let args: Args = call.arguments()?;
    if !args.src.is_dir() {
        return Err(fail(format!(
            "Source ({}) {}",
            args.src.display(),
            if args.src.exists() { "is not a directory" } else { "does not exist" }
        )));
    }
    let (wanted, delimiter) = (
        pattern("regexp", &args.regexp)?,
        literal::unescape(&args.delimiter).unwrap_or_else(|| args.delimiter.clone()),
    );
    let mut paths: Vec<_> = args
        .src
        .read_dir()
        .cannot("list", &args.src)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    paths.sort();
    let (mut content, mut between) = (Vec::new(), String::new());
    for path in paths {
        let name = text(path.file_name().unwrap_or_default());
        if wanted.is_match(&name)? && !(args.ignore_hidden && name.starts_with('.')) {
            let fragment = std::fs::read(&path).cannot("read", &path)?;
            content.extend(between.bytes().chain(fragment.iter().copied()));
            let newline = |is_needed| if is_needed { "\n" } else { "" };
            between = [
                newline(!fragment.ends_with(b"\n")),
                &delimiter,
                newline(!delimiter.is_empty() && !delimiter.ends_with('\n')),
            ]
            .concat();
        }
    }
    let (sha1, md5) = (checksum::of_bytes::<sha1::Sha1>(&content), checksum::of_bytes::<md5::Md5>(&content));
    let is_new = checksum::of_file::<sha1::Sha1>(&args.dest).ok().as_ref() != Some(&sha1);
    let mut result = map! { "src" => text(&args.src), "dest" => text(&args.dest), "checksum" => sha1, "md5sum" => md5, "msg" => "OK" };
    if is_new && !call.check_mode {
        let mut replacement = Replacement::begin(call, &args.writing, &args.dest)?;
        replacement.file.write_all(&content).cannot("write", &args.dest)?;
        replacement.validate(|ran| fail(format!("failed to validate: rc:{} error:{}", ran.rc, ran.stderr)))?;
        replacement.finish(&mut Changes::default())?.map(|backup| result.insert("backup_file", text(backup)));
    }
    result.insert("changed", is_new || args.writing.attributes.apply(call, &args.dest, &mut Changes::default())?);
    Ok(result)
}
