//! `assemble`: joins the files of a folder on the host into one, in the order of their names.

use std::path::PathBuf;

use churten_value::{literal, map};

use crate::files::diff::Changes;
use crate::files::edit::pattern;
use crate::files::replace::Writing;
use crate::files::{checksum, lookup, settings};
use crate::host::program::ProgramOutput;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, default, fail, optional, required, shared, text,
};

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

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if !lookup::is_folder(&args.src)? {
        return Err(fail(format!(
            "Source ({}) {}",
            args.src.display(),
            if args.src.exists() { "is not a directory" } else { "does not exist" }
        )));
    }
    let wanted = pattern("regexp", &args.regexp)?;
    let delimiter = literal::unescape(&args.delimiter).unwrap_or_else(|| args.delimiter.clone());
    let mut content = Vec::new();
    let mut between = String::new();
    for path in lookup::list(&args.src)? {
        let name = text(path.file_name().unwrap_or_default());
        if wanted.is_match(&name)? && !(args.ignore_hidden && name.starts_with('.')) && lookup::is_file(&path)? {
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
    let sha1 = checksum::of_bytes::<sha1::Sha1>(&content);
    let md5 = checksum::of_bytes::<md5::Md5>(&content);
    let old = lookup::if_found(checksum::of_file::<sha1::Sha1>(&args.dest), &args.dest)?;
    let is_new = old.as_ref() != Some(&sha1);
    let mut result = map! { "src" => text(&args.src), "dest" => text(&args.dest), "checksum" => sha1, "md5sum" => md5, "msg" => "OK" };
    if is_new {
        let refusal = |ran: &ProgramOutput| fail(format!("failed to validate: rc:{} error:{}", ran.rc, ran.stderr));
        if let Some(ran) = args.writing.validate(call, &args.dest, &content[..], refusal)? {
            result.insert("validation", ran.to_map());
        }
        let backup = if !call.check_mode {
            settings::replace(call, &args.writing, &args.dest, content)?
        } else if old.is_some() {
            args.writing.back_up(call, &args.dest)?
        } else {
            None
        };
        backup.map(|backup| result.insert("backup_file", text(backup)));
    }
    result.insert("changed", is_new || args.writing.attributes.apply(call, &args.dest, &mut Changes::default())?);
    Ok(result)
}
