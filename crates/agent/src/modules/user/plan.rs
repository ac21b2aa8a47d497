//! The options that `useradd`, `usermod` and `chage` need to make an account what the task asks for.

use std::collections::BTreeSet;

use super::{Args, Update};
use crate::files::label;
use crate::host::accounts::{self, Group, Key, User};
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleResult, fail, text};

const DAY: f64 = 86_400.0;

fn find_group(name: &str) -> ModuleResult<Option<Group>> {
    if let Ok(gid) = name.trim().parse()
        && let Some(group) = accounts::group(Key::Id(gid))?
    {
        return Ok(Some(group));
    }
    accounts::group(Key::Name(name))
}

fn group(name: &str) -> ModuleResult<Group> {
    find_group(name)?.ok_or_else(|| fail(format!("Group {name} does not exist")))
}

/// An item may itself be a list with commas.
fn wanted_groups(given: &[String]) -> ModuleResult<BTreeSet<String>> {
    given
        .iter()
        .flat_map(|item| item.split(','))
        .filter(|name| !name.is_empty())
        .map(|name| Ok(group(name.trim())?.name))
        .collect()
}

fn joined(names: &BTreeSet<String>) -> String {
    names.iter().map(String::as_str).collect::<Vec<_>>().join(",")
}

pub(super) fn memberships(user: &User) -> ModuleResult<Vec<Group>> {
    Ok(accounts::all_groups()?.into_iter().filter(|group| group.members.contains(&user.name)).collect())
}

/// The day of `expires` as the shadow file counts it, and as the programs take it. A negative time means never.
fn expiry(args: &Args) -> ModuleResult<Option<(i64, String)>> {
    let Some(seconds) = args.expires else { return Ok(None) };
    if seconds < 0.0 {
        return Ok(Some((-1, String::new())));
    }
    let whole = if seconds.is_nan() { i64::MAX } else { seconds as i64 };
    let moment = jiff::Timestamp::from_second(whole).context(|| format!("Invalid value for 'expires' {seconds}"))?;
    Ok(Some(((seconds / DAY) as i64, moment.strftime("%Y-%m-%d").to_string())))
}

fn password(args: &Args) -> Option<String> {
    args.password.as_ref().map(|hash| format!("{}{hash}", if args.password_lock == Some(true) { "!" } else { "" }))
}

pub(super) fn creation(args: &Args) -> ModuleResult<CommandWords> {
    args.group.as_deref().map(group).transpose()?;
    let groups = wanted_groups(args.groups.as_deref().unwrap_or_default())?;
    Ok(CommandWords::new()
        .option("-u", args.uid)
        .flag("-o", args.uid.is_some() && args.non_unique)
        .option("-Z", args.seuser.as_ref().filter(|_| label::is_enabled()))
        .option("-g", args.group.as_ref())
        .flag("-N", args.group.is_none() && find_group(&args.name)?.is_some())
        .option("-G", (!groups.is_empty()).then(|| joined(&groups)))
        .option("-c", args.comment.as_ref())
        .option("-d", args.home.as_ref().map(text))
        .option("-s", args.shell.as_ref().map(text))
        .option("-e", expiry(args)?.map(|(_, date)| date))
        .option("-f", args.password_expire_account_disable)
        .option("-p", password(args))
        .word(if args.create_home { "-m" } else { "-M" })
        .option("-k", args.skeleton.as_ref().filter(|_| args.create_home))
        .option("-K", args.umask.as_ref().filter(|_| args.create_home).map(|umask| format!("UMASK={umask}")))
        .option("-K", args.uid_min.map(|uid| format!("UID_MIN={uid}")))
        .option("-K", args.uid_max.map(|uid| format!("UID_MAX={uid}")))
        .flag("-r", args.system))
}

pub(super) fn modification(args: &Args, user: &User) -> ModuleResult<CommandWords> {
    let gid = args.group.as_deref().map(group).transpose()?.map(|group| group.gid);
    let mut groups = None;
    if let Some(given) = &args.groups {
        let wanted = wanted_groups(given)?;
        let current: BTreeSet<_> = memberships(user)?.into_iter().map(|group| group.name).collect();
        let is_right = if args.append { wanted.is_subset(&current) } else { wanted == current };
        if !is_right {
            groups = Some(wanted);
        }
    }
    let uid = args.uid.filter(|uid| *uid != i64::from(user.uid));
    let home = args.home.as_ref().map(text).filter(|home| *home != user.home);
    let sets_password = args.password.is_some() && args.update_password == Update::Always;
    let needs_shadow = sets_password || args.password_lock.is_some() || args.expires.is_some();
    let shadow = if needs_shadow { accounts::shadow(&user.name)? } else { None };
    let expires = shadow.as_ref().map_or(0, |shadow| shadow.expires);
    let hash =
        if user.password.len() > 1 { &user.password } else { shadow.as_ref().map_or("", |shadow| &shadow.password) };
    let is_other = |wanted: &String| {
        args.update_password == Update::Always && wanted.trim_start_matches('!') != hash.trim_start_matches('!')
    };
    let password = password(args).filter(is_other);
    let lock = args.password_lock.filter(|wanted| password.is_none() && *wanted != hash.starts_with('!'));
    Ok(CommandWords::new()
        .option("-u", uid)
        .flag("-o", uid.is_some() && args.non_unique)
        .option("-g", gid.filter(|gid| *gid != user.gid))
        .flag("-a", groups.is_some() && args.append)
        .option("-G", groups.as_ref().map(joined))
        .option("-c", args.comment.as_ref().filter(|comment| **comment != user.gecos))
        .flag("-m", home.is_some() && args.move_home)
        .option("-d", home)
        .option("-s", args.shell.as_ref().map(text).filter(|shell| *shell != user.shell))
        .option("-e", expiry(args)?.filter(|(day, _)| *day != expires).map(|(_, date)| date))
        // Ansible sets this every time, and so reports a change every time.
        .option("-f", args.password_expire_account_disable)
        .words(lock.map(|wanted| if wanted { "-L" } else { "-U" }))
        .option("-p", password))
}

pub(super) fn password_ageing(args: &Args) -> ModuleResult<CommandWords> {
    let wanted = [args.password_expire_min, args.password_expire_max, args.password_expire_warn];
    if wanted.iter().all(Option::is_none) {
        return Ok(CommandWords::new());
    }
    let Some(shadow) = accounts::shadow(&args.name)? else { return Ok(CommandWords::new()) };
    let current = [("-m", shadow.shortest_life), ("-M", shadow.longest_life), ("-W", shadow.warning)];
    Ok(current.into_iter().zip(wanted).fold(CommandWords::new(), |words, ((option, now), days)| {
        words.option(option, days.filter(|days| *days != now))
    }))
}
