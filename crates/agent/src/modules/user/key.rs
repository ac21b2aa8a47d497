//! `generate_ssh_key`: a key pair of the user's own.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, lchown};
use std::path::{Path, PathBuf};

use churten_value::{Map, map};

use super::refusal::refusal;
use crate::files::paths::{folder_of, sync};
use crate::files::{lookup, temporary};
use crate::host::accounts::User;
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, default, fail, optional, text};

arguments! {
    pub(super) struct Args {
        is_wanted: bool = optional().named("generate_ssh_key"),
        bits: i64 = default(0).named("ssh_key_bits"),
        kind: String = default("rsa").named("ssh_key_type"),
        file: Option<PathBuf> = optional().named("ssh_key_file"),
        comment: Option<String> = optional().named("ssh_key_comment"),
        passphrase: Option<String> = optional().named("ssh_key_passphrase").secret(),
    }
}

pub(super) fn ensure(call: &ModuleCall<'_>, args: &super::Args, user: &User) -> ModuleResult {
    if !args.key.is_wanted {
        return Ok(Map::new());
    }
    let file = args.key.file.clone().unwrap_or_else(|| format!(".ssh/id_{}", args.key.kind).into());
    if file.is_relative() && !lookup::exists(Path::new(&user.home))? && !call.check_mode {
        return Err(fail(format!("User {} home directory does not exist", user.name))
            .with("name", &user.name)
            .with("rc", 1));
    }
    let private = Path::new(&user.home).join(file);
    let public = private.with_added_extension("pub");
    let mut result = Map::new();
    let old_private = lookup::entry(&private)?;
    let existing = if old_private.is_some() {
        Some(format!("existing ssh key private file \"{}\"", private.display()))
    } else if lookup::entry(&public)?.is_some() {
        Some(format!("existing ssh key public file \"{}\"", public.display()))
    } else {
        None
    };
    // When it is given a passphrase, Ansible never overwrites a private key, and a key that is in use must not be lost.
    let is_kept = args.key.passphrase.is_some() && old_private.is_some_and(|about| !about.is_symlink());
    match existing {
        Some(existing) if !args.force => {
            call.warn(format!("Found {existing}, no force, so skipping ssh-keygen generation"));
        }
        Some(existing) if is_kept => {
            call.warn(format!("Found {existing}, which force does not overwrite when ssh_key_passphrase is given"));
        }
        existing => {
            if let Some(existing) = existing {
                call.warn(format!("Overwriting {existing}"));
            }
            if !call.check_mode {
                generate(call, args, user, &private, &public)?;
            }
            result.insert("changed", true);
        }
    }
    let mut fingerprint = String::new();
    if lookup::exists(&private)? {
        let ran = call.program(call.require("ssh-keygen")?).args(["-l", "-f"]).arg(&private).run()?;
        fingerprint = if ran.succeeded() { ran.stdout } else { ran.stderr };
    }
    let content = lookup::if_found(std::fs::read_to_string(&public), &public)?;
    result.update(&map! { "ssh_fingerprint" => fingerprint.trim(), "ssh_key_file" => text(&private), "ssh_public_key" => content.as_deref().map(str::trim) });
    Ok(result)
}

/// The pair is made aside and renamed into place: a failure leaves the old one, and a link at either name is replaced
/// instead of followed.
fn generate(call: &ModuleCall<'_>, args: &super::Args, user: &User, private: &Path, public: &Path) -> ModuleResult<()> {
    let key = &args.key;
    let folder = folder_of(private);
    let change_owner = |path: &Path| lchown(path, Some(user.uid), Some(user.gid));
    if !folder.exists() {
        DirBuilder::new().mode(0o700).create(folder).and_then(|()| change_owner(folder)).cannot("create", folder)?;
    }
    let aside = temporary::names_in(folder).tempdir_in(folder).cannot("write in", folder)?;
    let made = aside.path().join("key");
    let usual_comment = || format!("ansible-generated on {}", rustix::system::uname().nodename().to_string_lossy());
    let words = CommandWords::new().word("-t").word(&key.kind).option("-b", (key.bits > 0).then_some(key.bits));
    let comment = key.comment.clone().unwrap_or_else(usual_comment);
    let comment = if key.passphrase.is_some() { comment } else { call.expand(&comment) };
    let words = words.word("-C").word(comment).word("-f").word(text(&made));
    // With no terminal, `ssh-keygen` reads the passphrase from its input, where other users cannot see it.
    let answers = format!("{0}\n{0}\n", key.passphrase.as_deref().unwrap_or_default());
    let ran = call
        .program(call.require("ssh-keygen")?)
        .args(words)
        .env("SSH_ASKPASS_REQUIRE", "never")
        .input(answers.into())
        .run()?;
    if !ran.succeeded() {
        return Err(refusal(args, &ran));
    }
    for (from, to) in [(made.with_added_extension("pub"), public), (made, private)] {
        if lookup::entry(to)?.is_some() {
            File::open(&from).and_then(|file| sync(&file)).cannot("write", to)?;
        }
        change_owner(&from).and_then(|()| std::fs::rename(&from, to)).cannot("write", to)?;
    }
    Ok(())
}
