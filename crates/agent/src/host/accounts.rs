//! Users and groups. A static program cannot load NSS modules, so this reads the files and asks `getent` for the rest.
//! Nothing is remembered, since any process may change an account.

use std::path::Path;
use std::process::{Command, Stdio};

use super::search_path;
use crate::files::lookup;
use crate::module_utils::{Context, ModuleResult, fail};

pub(crate) struct User {
    pub(crate) name: String,
    /// Usually `x`, with the hash in [`Shadow`].
    pub(crate) password: String,
    pub(crate) uid: u32,
    pub(crate) gid: u32,
    pub(crate) gecos: String,
    pub(crate) home: String,
    pub(crate) shell: String,
}

pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) gid: u32,
    pub(crate) members: Vec<String>,
}

/// Times are in days, and -1 where there is no limit.
pub(crate) struct Shadow {
    pub(crate) password: String,
    pub(crate) shortest_life: i64,
    pub(crate) longest_life: i64,
    pub(crate) warning: i64,
    pub(crate) expires: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    Name(&'a str),
    Id(u32),
}

/// The C library passes over comments, and the blanks that start a line.
fn entries(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim_start).filter(|line| !line.starts_with('#'))
}

fn row(table: &[u8], key: Key<'_>) -> Option<Vec<String>> {
    let is_wanted = |line: &&str| match key {
        Key::Name(name) => line.split(':').next() == Some(name),
        Key::Id(id) => line.split(':').nth(2).and_then(|field| field.parse().ok()) == Some(id),
    };
    Some(entries(&String::from_utf8_lossy(table)).find(is_wanted)?.split(':').map(String::from).collect())
}

fn local_table(database: &str) -> ModuleResult<Vec<u8>> {
    Ok(lookup::content(&Path::new("/etc").join(database))?.unwrap_or_default())
}

/// What `getent` prints. `None` on a host that lacks it, where the files are all that there is.
fn ask_name_service(words: &[&str]) -> ModuleResult<Option<Vec<u8>>> {
    const NO_SUCH_KEY: i32 = 2;
    let search = format!("{}:/usr/bin:/bin", std::env::var("PATH").unwrap_or_default());
    let Some(getent) = search_path::which(&search, "getent") else { return Ok(None) };
    // The name service may ask a server.
    super::probing::stop_if_probing()?;
    let ran = Command::new(&getent).args(words).stdin(Stdio::null()).output().cannot("run", &getent)?;
    if ran.status.success() || ran.status.code() == Some(NO_SUCH_KEY) {
        return Ok(Some(ran.stdout));
    }
    let complaint = String::from_utf8_lossy(&ran.stderr);
    Err(fail(format!(
        "Could not look up accounts: 'getent {}' ended with {}. {complaint}",
        words.join(" "),
        ran.status
    )))
}

fn remote_row(database: &str, key: Key<'_>) -> ModuleResult<Option<Vec<String>>> {
    let word = match key {
        // `getent` would take it for a number.
        Key::Name(name) if name.parse::<u32>().is_ok() => return Ok(None),
        Key::Name(name) => name.into(),
        Key::Id(id) => id.to_string(),
    };
    let printed = ask_name_service(&[database, "--", &word])?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&printed).lines().next().map(|line| line.split(':').map(String::from).collect()))
}

/// A file that cannot be read is an error only if the other services do not have the account either.
fn any_row(database: &str, key: Key<'_>) -> ModuleResult<Option<Vec<String>>> {
    let local = local_table(database).map(|table| row(&table, key));
    if let Ok(Some(row)) = local {
        return Ok(Some(row));
    }
    match remote_row(database, key)? {
        Some(row) => Ok(Some(row)),
        None => local,
    }
}

/// The C library takes a line whose last fields are left out.
fn user_of(row: Vec<String>) -> Option<User> {
    let field = |place: usize| row.get(place).cloned().unwrap_or_default();
    Some(User {
        name: field(0),
        password: field(1),
        uid: field(2).parse().ok()?,
        gid: field(3).parse().ok()?,
        gecos: field(4),
        home: field(5),
        shell: row.get(6..).unwrap_or_default().join(":"),
    })
}

pub(crate) fn user(key: Key<'_>) -> ModuleResult<Option<User>> {
    Ok(any_row("passwd", key)?.and_then(user_of))
}

fn group_of(row: Vec<String>) -> Option<Group> {
    let members =
        row.get(3).iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).map(Into::into).collect();
    Some(Group { gid: row.get(2)?.parse().ok()?, members, name: row.into_iter().next()? })
}

pub(crate) fn shadow(name: &str) -> ModuleResult<Option<Shadow>> {
    let Some(row) = any_row("shadow", Key::Name(name))? else { return Ok(None) };
    let days = |place: usize| row.get(place).and_then(|field| field.parse().ok()).unwrap_or(-1);
    Ok(Some(Shadow {
        password: row.get(1).cloned().unwrap_or_default(),
        shortest_life: days(3),
        longest_life: days(4),
        warning: days(5),
        expires: days(7),
    }))
}

/// Whether the files answer for a database. systemd's service adds only accounts that it manages by itself.
fn is_in_files(database: &str) -> ModuleResult<bool> {
    let switch = local_table("nsswitch.conf")?;
    let switch = String::from_utf8_lossy(&switch);
    let services = switch.lines().find_map(|line| line.trim_start().strip_prefix(database)?.strip_prefix(':'));
    Ok(services
        .unwrap_or_default()
        .split_whitespace()
        .all(|service| matches!(service, "files" | "systemd") || service.starts_with('[')))
}

pub(crate) fn all_groups() -> ModuleResult<Vec<Group>> {
    let listed = if is_in_files("group")? { None } else { ask_name_service(&["group"])? };
    let table = match listed {
        Some(table) => table,
        None => local_table("group")?,
    };
    let parse = |line: &str| group_of(line.split(':').map(String::from).collect());
    Ok(entries(&String::from_utf8_lossy(&table)).filter_map(parse).collect())
}

/// A user in `/etc/passwd` itself.
pub(crate) fn is_local_user(name: &str) -> ModuleResult<bool> {
    Ok(row(&local_table("passwd")?, Key::Name(name)).is_some())
}

pub(crate) fn group(key: Key<'_>) -> ModuleResult<Option<Group>> {
    Ok(any_row("group", key)?.and_then(group_of))
}

/// A group in `/etc/group` itself.
pub(crate) fn local_group(key: Key<'_>) -> ModuleResult<Option<Group>> {
    Ok(row(&local_table("group")?, key).and_then(group_of))
}

/// Keeps the C library from loading the host's NSS modules, which crash a static program.
///
/// The function is glibc's own: `<nss.h>` declares it, but the manual promises nothing about it. musl would need no
/// such call, but its Rust target is not part of a plain toolchain. Two things guard the call. The library is linked
/// into the agent, so a glibc without the function fails the build, and a host's glibc has no say. And
/// `tests/hosts/name_services.sh` fails if the agent opens an NSS module all the same.
pub(crate) fn confine_name_service() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const std::ffi::c_char,
                services: *const std::ffi::c_char,
            ) -> std::ffi::c_int;
        }
        for (database, services) in [(c"passwd", c"files"), (c"group", c"files"), (c"hosts", c"files dns")] {
            // SAFETY: both are constant C strings, and no other thread has started.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}
