//! What Ctrl-C and a request to terminate do: the output is completed, and the process ends.

use std::sync::Arc;
use std::thread;

use churten_events::{Event, Sink};
use churten_report::Report;
use churten_value::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Ansible's status after Ctrl-C.
const INTERRUPTED: i32 = 99;

static HELD: Mutex<()> = Mutex::new(());

/// While this lives, Ctrl-C belongs to a program on the terminal, and the other signals wait.
pub fn hold() -> MutexGuard<'static, ()> {
    HELD.lock()
}

pub fn watch(report: &Arc<Report>) -> Result<()> {
    let report = report.clone();
    let watcher = Signals::new([SIGINT, SIGTERM, SIGHUP]).and_then(|mut signals| {
        thread::Builder::new().name("signals".into()).spawn(move || {
            if let Some(signal) = signals.forever().find(|signal| *signal != SIGINT || !HELD.is_locked()) {
                stop(signal, &report);
            }
        })
    });
    watcher.map(drop).map_err(|error| Error::failed(format!("Could not watch for signals: {error}.")))
}

#[expect(clippy::exit, reason = "the other threads may be waiting for hosts")]
fn stop(signal: i32, report: &Report) {
    let _held = hold();
    if signal == SIGINT {
        report.emit(&Event::Error(&Error::failed("User interrupted execution")));
    }
    // Nothing more can be done about output that fails now.
    let _ = report.finish();
    std::process::exit(if signal == SIGINT { INTERRUPTED } else { 128 + signal });
}
