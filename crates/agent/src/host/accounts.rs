//! Users and groups. A static program cannot load NSS modules, so this reads the files and asks `getent` for the rest.
//! Nothing is remembered, since any process may change an account.

use std::process::{Command, Stdio};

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

fn local_row(database: &str, key: Key<'_>) -> Option<Vec<String>> {
    row(&std::fs::read(format!("/etc/{database}")).ok()?, key)
}

fn any_row(database: &str, key: Key<'_>) -> Option<Vec<String>> {
    local_row(database, key).or_else(|| {
        let word = match key {
            // `getent` would take it for a number.
            Key::Name(name) if name.parse::<u32>().is_ok() => return None,
            Key::Name(name) => name.into(),
            Key::Id(id) => id.to_string(),
        };
        let found = Command::new("getent").args([database, "--", &word]).stdin(Stdio::null()).output().ok()?.stdout;
        Some(String::from_utf8_lossy(&found).lines().next()?.split(':').map(String::from).collect())
    })
}

pub(crate) fn user(key: Key<'_>) -> Option<User> {
    let [name, password, uid, gid, gecos, home, shell] = any_row("passwd", key)?.try_into().ok()?;
    Some(User { name, password, uid: uid.parse().ok()?, gid: gid.parse().ok()?, gecos, home, shell })
}

fn group_of(row: Vec<String>) -> Option<Group> {
    let members =
        row.get(3).iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).map(Into::into).collect();
    Some(Group { gid: row.get(2)?.parse().ok()?, members, name: row.into_iter().next()? })
}

/// `None` also for a user who may not read it.
pub(crate) fn shadow(name: &str) -> Option<Shadow> {
    let row = any_row("shadow", Key::Name(name))?;
    let days = |place: usize| row.get(place).and_then(|field| field.parse().ok()).unwrap_or(-1);
    Some(Shadow {
        password: row.get(1)?.clone(),
        shortest_life: days(3),
        longest_life: days(4),
        warning: days(5),
        expires: days(7),
    })
}

/// Whether the files answer for a database. systemd's service adds only accounts that it manages by itself.
fn is_in_files(database: &str) -> bool {
    let switch = std::fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default();
    let services = switch.lines().find_map(|line| line.trim_start().strip_prefix(database)?.strip_prefix(':'));
    services
        .unwrap_or_default()
        .split_whitespace()
        .all(|service| matches!(service, "files" | "systemd") || service.starts_with('['))
}

pub(crate) fn all_groups() -> Vec<Group> {
    let listed = || Some(Command::new("getent").arg("group").stdin(Stdio::null()).output().ok()?.stdout);
    let table = (!is_in_files("group")).then(listed).flatten().or_else(|| std::fs::read("/etc/group").ok());
    let parse = |line: &str| group_of(line.split(':').map(String::from).collect());
    entries(&String::from_utf8_lossy(&table.unwrap_or_default())).filter_map(parse).collect()
}

/// A user in `/etc/passwd` itself.
pub(crate) fn is_local_user(name: &str) -> bool {
    local_row("passwd", Key::Name(name)).is_some()
}

pub(crate) fn group(key: Key<'_>) -> Option<Group> {
    group_of(any_row("group", key)?)
}

/// A group in `/etc/group` itself.
pub(crate) fn local_group(key: Key<'_>) -> Option<Group> {
    group_of(local_row("group", key)?)
}

/// Keeps the C library from loading the host's NSS modules, which crash a static program.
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
