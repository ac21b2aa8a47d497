//! A file's modification and access times.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT, utimensat};

use super::diff::Changes;
use crate::module_utils::{Context, ModuleCall, ModuleResult, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Time {
    Preserve,
    Now,
    /// Seconds since the epoch.
    At(i64),
}

impl Time {
    pub(crate) fn parse(call: &ModuleCall<'_>, given: &str, format: &str) -> ModuleResult<Self> {
        let moment = || {
            let parts = BrokenDownTime::parse(format, given)?;
            let date = || {
                jiff::civil::Date::new(
                    parts.year().unwrap_or(1900),
                    parts.month().unwrap_or(1),
                    parts.day().unwrap_or(1),
                )
            };
            let local = parts.to_date().or_else(|_| date())?.to_datetime(parts.to_time()?);
            local.to_zoned_datetime(call.time_zone()).map(|zoned| zoned.timestamp().as_second())
        };
        match given {
            "preserve" => Ok(Self::Preserve),
            "now" => Ok(Self::Now),
            _ => moment()
                .map(Self::At)
                .context(|| format!("Error while obtaining timestamp for time {given} using format {format}")),
        }
    }

    fn to_timespec(self) -> Timespec {
        match self {
            Self::Preserve => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            Self::Now => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
            Self::At(seconds) => Timespec { tv_sec: seconds, tv_nsec: 0 },
        }
    }
}

/// A time as Python's `stat` gives it.
pub(crate) fn seconds(whole: i64, nanoseconds: i64) -> f64 {
    whole as f64 + nanoseconds as f64 * 1e-9
}

pub(crate) struct Times {
    pub(crate) modified: Time,
    pub(crate) accessed: Time,
}

impl Times {
    pub(crate) fn are_preserved(&self) -> bool {
        self.modified == Time::Preserve && self.accessed == Time::Preserve
    }

    /// Follows links, and tells whether this is a change.
    pub(crate) fn apply(&self, call: &ModuleCall<'_>, path: &Path, changes: &mut Changes) -> ModuleResult<bool> {
        if self.are_preserved() {
            return Ok(false);
        }
        let mut apply = || {
            let about = path.metadata()?;
            let mut is_changed = false;
            for (name, wanted, before) in [
                ("mtime", self.modified, seconds(about.mtime(), about.mtime_nsec())),
                ("atime", self.accessed, seconds(about.atime(), about.atime_nsec())),
            ] {
                let after = match wanted {
                    Time::Preserve => before,
                    Time::Now => Timestamp::now().as_duration().as_secs_f64(),
                    Time::At(whole) => seconds(whole, 0),
                };
                if after != before {
                    changes.note(name, before, after);
                    is_changed = true;
                }
            }
            if is_changed && !call.check_mode {
                let times = Timestamps {
                    last_access: self.accessed.to_timespec(),
                    last_modification: self.modified.to_timespec(),
                };
                utimensat(CWD, path, &times, AtFlags::empty())?;
            }
            std::io::Result::Ok(is_changed)
        };
        apply()
            .context(|| "Error while updating modification or access time".into())
            .map_err(|stop| stop.with("path", text(path)))
    }
}
