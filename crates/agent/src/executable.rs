//! Finds the agent's own executable.

use std::io::{self};
use std::path::Path;

/// The running executable, even if its file has been removed.
pub(crate) fn own_executable() -> io::Result<std::path::PathBuf> {
    let running = Path::new("/proc/self/exe");
    if running.exists() {
        Ok(running.into())
    } else {
        std::env::args_os().next().map(Into::into).ok_or(io::ErrorKind::NotFound.into())
    }
}
