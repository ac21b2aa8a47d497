//! `git`: keeps a working copy at a branch, a tag or a commit, with the host's own git.
//!
//! Declined: `bare`, `archive`, `separate_git_dir`, `track_submodules` and `verify_commit`.

mod copy;

use std::path::PathBuf;

use churten_value::{Map, Value, map, path, shell};

use self::copy::Copy;
use crate::files::lookup;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, decline, default, fail, optional, required, text};

arguments! {
    struct Args {
        repo: String = required().aliases(&["name"]),
        dest: Option<PathBuf> = optional(),
        version: String = default("HEAD"),
        remote: String = default("origin"),
        refspec: Option<String> = optional(),
        reference: Option<String> = optional(),
        depth: i64 = optional(),
        single_branch: bool = default(false),
        force: bool = default(false),
        clone: bool = default(true),
        update: bool = default(true),
        recursive: bool = default(true),
        accept_hostkey: bool = default(false),
        accept_newhostkey: bool = default(false),
        key_file: PathBuf = optional(),
        ssh_opts: String = optional(),
        executable: PathBuf = optional(),
        umask: Value = optional(),
        bare: bool = default(false),
        track_submodules: bool = default(false),
        verify_commit: bool = default(false),
        archive: String = optional(),
        separate_git_dir: String = optional(),
        // These only qualify some of the above.
        _gpg_allowlist: Vec<String> = optional().named("gpg_allowlist"),
        _gpg_whitelist: Vec<String> = optional().named("gpg_whitelist").only_under(|rules| rules.git_has_gpg_whitelist),
        _archive_prefix: String = optional().named("archive_prefix"),
    }
    exclusive(&["accept_hostkey", "accept_newhostkey"]);
    required_by("archive_prefix", "archive");
}

/// The command by which git reaches a server, which never asks a question.
fn ssh_command(call: &ModuleCall<'_>, args: &Args) -> String {
    let program = call.variable("GIT_SSH").or_else(|| call.variable("GIT_SSH_COMMAND")).unwrap_or_else(|| "ssh".into());
    let mut line =
        format!("{program} {} {} -o BatchMode=yes", call.variable("GIT_SSH_OPTS").unwrap_or_default(), args.ssh_opts);
    if args.accept_hostkey || args.accept_newhostkey {
        line +=
            if args.accept_hostkey { " -o StrictHostKeyChecking=no" } else { " -o StrictHostKeyChecking=accept-new" };
    }
    if !args.key_file.as_os_str().is_empty() {
        line += &format!(" -i {} -o IdentitiesOnly=yes", shell::quote(&text(&args.key_file)));
    }
    line
}

fn prepare<'a>(call: &'a ModuleCall<'a>, args: &'a Args) -> ModuleResult<Copy<'a>> {
    let uncovered = [
        ("bare", args.bare),
        ("track_submodules", args.track_submodules),
        ("verify_commit", args.verify_commit),
        ("archive", !args.archive.is_empty()),
        ("separate_git_dir", !args.separate_git_dir.is_empty()),
    ];
    uncovered.iter().find(|(_, is_given)| *is_given).map_or(Ok(()), |(name, _)| Err(decline(format!("'{name}'"))))?;
    if let Some(word) =
        [&args.repo, &args.version, &args.remote].into_iter().chain(&args.refspec).find(|word| word.starts_with('-'))
    {
        return Err(fail(format!("'{word}' starts with a hyphen, so git would take it for an option.")));
    }
    if args.dest.is_none() && args.clone {
        return Err(fail("the destination directory must be specified unless clone=no"));
    }
    let octal = |umask: &Value| {
        umask
            .as_str()
            .and_then(|digits| u32::from_str_radix(digits, 8).ok())
            .ok_or_else(|| fail("umask must be defined as a quoted octal integer"))
    };
    Ok(Copy {
        call,
        args,
        git: if args.executable.as_os_str().is_empty() { call.require("git")? } else { args.executable.clone() },
        url: if args.repo.starts_with(['/', '~']) {
            format!("file://{}", call.expand(&args.repo))
        } else {
            call.expand(&args.repo)
        },
        folder: args.dest.as_deref().map(path::absolute).unwrap_or_default(),
        ssh: ssh_command(call, args),
        umask: (!args.umask.is_none()).then(|| octal(&args.umask)).transpose()?,
    })
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let mut args: Args = call.arguments()?;
    args.dest.take_if(|dest| dest.as_os_str().is_empty());
    args.refspec.take_if(|refspec| refspec.is_empty());
    args.reference.take_if(|reference| reference.is_empty());
    let copy = prepare(call, &args)?;
    let dot_git = copy.folder.join(".git");
    let is_cloned = args.dest.is_some() && (lookup::is_file(&dot_git)? || lookup::exists(&dot_git.join("config"))?);
    let before = if is_cloned { Some(copy.head()?) } else { None };
    let mut result = map! { "changed" => false, "before" => before.as_ref() };
    let mut is_changed = false;
    match &before {
        Some(head) if !args.update => return Ok(map! { "changed" => false, "before" => head, "after" => head }),
        Some(_) => is_changed = update(&copy, &mut result)?,
        None if args.clone && !call.check_mode => copy.clone_it()?,
        None => {}
    }
    let after = if call.check_mode || before.is_none() && !args.clone {
        copy.remote_head(before.is_some())?
    } else {
        copy.switch()?;
        if args.recursive && copy.update_submodules()? {
            result.insert("submodules_changed", true);
            is_changed = true;
        }
        copy.head()?
    };
    match &before {
        None if call.diff => result.insert("diff", map! { "prepared" => format!(">> Newly checked out {after}") }),
        Some(before) if call.diff && *before != after => {
            result.insert("diff", map! { "prepared" => copy.difference(before, &after)? })
        }
        _ => None,
    };
    result.update(&map! { "changed" => is_changed || before.as_ref() != Some(&after), "after" => after });
    Ok(result)
}

/// Drops local changes if that is allowed, points the remote at `repo`, and fetches. Tells whether that is a change.
fn update(copy: &Copy<'_>, result: &mut Map) -> ModuleResult<bool> {
    let Copy { call, args, .. } = copy;
    let place = copy.folder.display();
    let is_modified = copy.git(&["status", "--porcelain"])?.lines().any(|line| !line.starts_with("??"));
    if is_modified && !args.force {
        return Err(fail(format!("Local modifications exist in the destination: {place} (force=no).")).over(result));
    }
    let known = copy.git(&["ls-remote", "--get-url", &args.remote])?;
    let is_moved = path::normalize(known.trim_end().as_ref()) != path::normalize(copy.url.as_ref());
    result.insert("remote_url_changed", is_moved);
    if call.check_mode {
        return Ok(is_moved);
    }
    if is_modified {
        copy.git(&["reset", "--hard", "HEAD"])?;
        result.insert("msg", format!("Local modifications exist in the destination: {place}"));
    }
    if is_moved {
        copy.git(&["remote", "set-url", &args.remote, &copy.url])?;
    }
    copy.fetch(&args.version).map(|()| is_modified || is_moved)
}
