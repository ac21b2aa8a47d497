//! `user`: adds, changes and removes an account with the shadow suite's programs, then reads it back.
//!
//! Declined: `local`, Alpine and Buildroot.

mod home;
mod key;
mod plan;
mod refusal;

use std::path::{Path, PathBuf};

use churten_value::{Map, map};

use refusal::refusal;

use super::group::require_shadow_suite;
use crate::files::paths::folder_of;
use crate::files::{label, lookup};
use crate::host::accounts::{self, Key, User};
use crate::host::program::ProgramOutput;
use crate::host::words::CommandWords;
use crate::module_utils::{
    ModuleCall, ModuleError, ModuleResult, arguments, choices, decline, default, fail, optional, required, shared,
};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

choices!(
    enum Update {
        Always = "always",
        OnCreate = "on_create",
    }
);

arguments! {
    struct Args {
        name: String = required().aliases(&["user"]),
        state: State = default("present"),
        uid: Option<i64> = optional(),
        uid_min: Option<i64> = optional(),
        uid_max: Option<i64> = optional(),
        non_unique: bool = default(false),
        system: bool = default(false),
        group: Option<String> = optional(),
        groups: Option<Vec<String>> = optional(),
        append: bool = default(false),
        comment: Option<String> = optional(),
        shell: Option<PathBuf> = optional(),
        seuser: Option<String> = optional(),
        home: Option<PathBuf> = optional(),
        create_home: bool = default(true).aliases(&["createhome"]),
        move_home: bool = default(false),
        skeleton: Option<String> = optional(),
        umask: Option<String> = optional(),
        password: Option<String> = optional().secret(),
        update_password: Update = default("always"),
        password_lock: Option<bool> = optional(),
        password_expire_min: Option<i64> = optional(),
        password_expire_max: Option<i64> = optional(),
        password_expire_warn: Option<i64> = optional(),
        password_expire_account_disable: Option<i64> = optional(),
        expires: Option<f64> = optional(),
        force: bool = default(false),
        remove: bool = default(false),
        local: bool = optional(),
        key: key::Args = shared(),
        // These mean something only on macOS, the BSDs and Solaris.
        _hidden: bool = optional().named("hidden"),
        _login_class: String = optional().named("login_class"),
        _profile: String = optional().named("profile"),
        _authorization: String = optional().named("authorization"),
        _role: String = optional().named("role"),
    }
    required_if_unless("append", true, &["groups"], |rules| rules.user_appends_without_groups);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if args.password.as_deref().is_some_and(|password| !looks_hashed(password)) {
        call.warn("The input password appears not to have been hashed. The 'password' argument must be encrypted for this module to work properly.");
    }
    if args.append && args.groups.is_none() {
        call.warn("'append' has no effect, since no 'groups' are given.");
    }
    if args.seuser.is_some() && !label::is_enabled() {
        call.warn("'seuser' is ignored, since SELinux is not enabled on this host.");
    }
    if args.local && (args.state == State::Present || accounts::is_local_user(&args.name)?) {
        return Err(decline("'local', which needs libuser,"));
    }
    let user = accounts::user(Key::Name(&args.name))?.filter(|_| !args.local);
    let is_present = args.state == State::Present;
    if call.check_mode && user.is_some() != is_present {
        return Ok(map! { "changed" => true });
    }
    let mut result =
        map! { "name" => &args.name, "state" => if is_present { "present" } else { "absent" }, "changed" => false };
    if is_present || user.is_some() {
        require_shadow_suite(call)?;
    }
    match user {
        None if !is_present => return Ok(result),
        Some(_) if !is_present => {
            change(
                call,
                &args,
                "userdel",
                CommandWords::new().flag("-f", args.force).flag("-r", args.remove),
                &mut result,
            )?;
            result.update(&map! { "force" => args.force, "remove" => args.remove });
            return Ok(result);
        }
        None => create(call, &args, &mut result)?,
        Some(user) => {
            let words = plan::modification(&args, &user)?;
            if !words.is_empty() {
                change(call, &args, "usermod", words, &mut result).map_err(|stop| noting_loss(stop, &args))?;
            }
            result.update(&map! { "append" => args.append, "move_home" => args.move_home });
        }
    }
    let user = accounts::user(Key::Name(&args.name))?.ok_or_else(|| fail(lost(&args)).over(&result))?;
    complete(call, &args, &user, &mut result).map_err(|stop| noting_loss(stop, &args))?;
    Ok(result)
}

fn lost(args: &Args) -> String {
    format!("failed to look up user name: {}", args.name)
}

/// A failure keeps its own message, and says beside it that the account is gone.
fn noting_loss(stop: ModuleError, args: &Args) -> ModuleError {
    if matches!(accounts::user(Key::Name(&args.name)), Ok(None)) { stop.with("notice", lost(args)) } else { stop }
}

fn change(
    call: &ModuleCall<'_>,
    args: &Args,
    program: &str,
    words: CommandWords,
    result: &mut Map,
) -> ModuleResult<()> {
    let mut program = call.program(call.require(program)?).protected();
    let mut is_hash = false;
    for word in words.operands(&[&args.name]) {
        // Ansible expands variables in a password's hash too, which spoils one whose salt is a variable's name.
        program = program.arg(if is_hash { word.clone() } else { call.expand(&word) });
        is_hash = word == "-p";
    }
    let ran = if call.check_mode { ProgramOutput::default() } else { program.run()? };
    result.insert("changed", true);
    result.update(&ran.printed());
    if ran.succeeded() { Ok(()) } else { Err(refusal(args, &ran)) }
}

fn create(call: &ModuleCall<'_>, args: &Args, result: &mut Map) -> ModuleResult<()> {
    let words = plan::creation(args)?;
    // Older versions of `useradd` make only the last folder of a path.
    let mut deep_home = None;
    if let Some(path) = &args.home
        && args.create_home
        && path.is_absolute()
        && !lookup::is_folder(folder_of(path))?
    {
        home::make(call, args, path)?;
        deep_home = Some(path);
    }
    change(call, args, "useradd", words, result).map_err(|stop| noting_loss(stop, args))?;
    if let Some(path) = deep_home
        && let Some(user) = accounts::user(Key::Name(&args.name))?
    {
        home::change_owner(call, path, &user)?;
    }
    result.update(&map! { "system" => args.system, "create_home" => args.create_home });
    Ok(())
}

/// Describes the account, and sees to its home, its key and the life of its password.
fn complete(call: &ModuleCall<'_>, args: &Args, user: &User, result: &mut Map) -> ModuleResult<()> {
    let others = plan::memberships(user)?.into_iter().filter(|group| group.gid != user.gid);
    result.update(&map! {
        "uid" => user.uid,
        "group" => user.gid,
        "groups" => others.map(|group| group.name).collect::<Vec<_>>().join(","),
        "comment" => &user.gecos,
        "home" => &user.home,
        "shell" => &user.shell,
    });
    if call.rules().user_returns_given_groups {
        match &args.groups {
            Some(groups) => result.insert("groups", groups.join(",")),
            None => result.remove("groups"),
        };
    }
    if args.password.is_some() {
        result.insert("password", "NOT_LOGGING_PASSWORD");
    }
    let path = args.home.as_deref().unwrap_or(Path::new(&user.home));
    let is_placeholder = ["/nonexistent", "/dev/null", "/var/empty"].iter().any(|known| path.as_os_str() == *known);
    let may_be_made = !is_placeholder || call.rules().user_creates_placeholder_homes;
    if args.create_home && may_be_made && !lookup::exists(path)? {
        if !call.check_mode {
            home::make(call, args, path).and_then(|()| home::change_owner(call, path, user))?;
        }
        result.insert("changed", true);
    }
    result.update(&key::ensure(call, args, user)?);
    let password_ageing = plan::password_ageing(args)?;
    if !password_ageing.is_empty() {
        change(call, args, "chage", password_ageing, result)?;
    }
    Ok(())
}

fn looks_hashed(password: &str) -> bool {
    let fields: Vec<_> = password.split('$').collect();
    let [_, scheme, .., hash] = fields[..] else { return ["", "*", "!", "*************"].contains(&password) };
    let length = [("1", 22), ("5", 43), ("y", 43), ("6", 86)].into_iter().find(|(known, _)| *known == scheme);
    !password.contains([':', '*', '!'])
        && hash.chars().all(|letter| letter.is_ascii_alphanumeric() || "./=".contains(letter))
        && length.is_none_or(|(_, length)| hash.len() == length)
}
