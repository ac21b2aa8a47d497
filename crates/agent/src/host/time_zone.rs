//! The local time zone. It is read afresh, since a task's `TZ` or an earlier task may have changed it.

use std::path::PathBuf;

use jiff::tz::TimeZone;

/// `name` is the value of `TZ`, and `locate` gives the place of one of the host's files. A zone that cannot be read is
/// UTC, as it is for the C library.
pub(crate) fn read(name: Option<&str>, locate: impl Fn(&str) -> PathBuf) -> TimeZone {
    let from_file = |path: &str| TimeZone::tzif("Local", &std::fs::read(locate(path)).ok()?).ok();
    let zone = match name.map(|name| name.trim_start_matches(':')) {
        Some(path) if path.starts_with('/') => from_file(path),
        Some(name) => from_file(&format!("/usr/share/zoneinfo/{name}")).or_else(|| TimeZone::posix(name).ok()),
        None => from_file("/etc/localtime"),
    };
    zone.unwrap_or(TimeZone::UTC)
}
