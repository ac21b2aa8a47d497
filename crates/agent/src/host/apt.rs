//! What the modules that use apt share: running its programs, and refreshing its lists.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use super::program::{Program, ProgramOutput};
use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail};

pub(crate) const LISTS: &str = "/var/lib/apt/lists";

impl ModuleCall<'_> {
    /// One of apt's or dpkg's programs, which asks no questions and is left to finish.
    pub(crate) fn packaging(&self, name: &str) -> ModuleResult<Program<'_>> {
        let program = self.tool(self.require(name)?).untranslated().protected();
        Ok(program.env("DEBIAN_FRONTEND", "noninteractive").env("DEBIAN_PRIORITY", "critical"))
    }
}

/// When the lists were last refreshed. Lists whose age cannot be told count as too old.
pub(crate) fn refreshed() -> SystemTime {
    let time = |path| std::fs::metadata(path).and_then(|about| about.modified()).ok();
    time("/var/lib/apt/periodic/update-success-stamp").or_else(|| time(LISTS)).unwrap_or(SystemTime::UNIX_EPOCH)
}

static WAS_REFRESHED: AtomicBool = AtomicBool::new(false);

pub(crate) fn was_refreshed_by_this_agent() -> bool {
    WAS_REFRESHED.load(Ordering::Relaxed)
}

/// One run of `apt-get update`.
pub(crate) fn update(call: &ModuleCall<'_>) -> ModuleResult<ProgramOutput> {
    let ran = call.packaging("apt-get")?.args(["update", "-q"]).streamed().run()?;
    WAS_REFRESHED.fetch_or(ran.succeeded(), Ordering::Relaxed);
    Ok(ran)
}

arguments! {
    pub(crate) struct Retries {
        count: i64 = default(5).named("update_cache_retries"),
        longest_delay: i64 = default(12).named("update_cache_retry_max_delay"),
    }
}

/// `apt-get update`, for which a source that cannot be reached is a failure, though the program only warns of it.
pub(crate) fn refresh(call: &ModuleCall<'_>, retries: &Retries, lock_timeout: Duration) -> ModuleResult<()> {
    let started = Instant::now();
    let mut failures = 0;
    loop {
        let ran = update(call)?;
        if ran.succeeded() && !ran.stderr.contains("Some index files failed to download") {
            return Ok(());
        }
        let complaints: Vec<_> = ran.stderr.lines().filter(|line| line.starts_with(['E', 'W'])).collect();
        let complaints = complaints.join(", ");
        if complaints.contains("Unable to lock") {
            if complaints.contains("Permission denied") || started.elapsed() >= lock_timeout {
                return Err(fail(format!("Failed to lock apt for exclusive operation: {complaints}")));
            }
            call.sleep(Duration::from_millis(500))?;
            continue;
        }
        failures += 1;
        if failures >= retries.count {
            return Err(fail(format!("Failed to update apt cache after {failures} retries: {complaints}")));
        }
        call.warn(format!("Failed to update cache after {failures} retries due to {complaints}, retrying"));
        let seconds = (1_i64 << (failures - 1).min(30)).min(retries.longest_delay).max(0).unsigned_abs();
        // The clock's low digits keep a fleet from coming back to the mirror all at once.
        call.sleep(Duration::new(seconds, started.elapsed().subsec_nanos() % 1000 * 1_000_000))?;
    }
}
