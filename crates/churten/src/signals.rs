//! What Ctrl-C and a request to terminate do: a run winds up, the output is completed, and the process ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use churten_events::{Event, Sink};
use churten_report::Report;
use churten_value::{Error, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Ansible's status after Ctrl-C.
const INTERRUPTED: i32 = 99;

/// How long a run has to wind up and show its recap.
const GRACE: Duration = Duration::from_millis(1700);

static HELD: Mutex<()> = Mutex::new(());
static WORK: Mutex<RunState> = Mutex::new(RunState::None);
static IS_WINDING: AtomicBool = AtomicBool::new(false);
static WOUND_UP: Condvar = Condvar::new();

enum RunState {
    None,
    /// With the way to interrupt it.
    Running(Box<dyn Fn() + Send>),
    Interrupted,
}

/// Marks the end of the work when it is dropped.
pub struct InterruptGuard;

/// A signal calls `interrupt`, and gives the work a moment to end.
pub fn on_interrupt(interrupt: impl Fn() + Send + 'static) -> InterruptGuard {
    *WORK.lock() = RunState::Running(Box::new(interrupt));
    InterruptGuard
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        let was = std::mem::replace(&mut *WORK.lock(), RunState::None);
        WOUND_UP.notify_all();
        // The thread that took the signal gives the exit status.
        if matches!(was, RunState::Interrupted) {
            loop {
                thread::park();
            }
        }
    }
}

/// While this lives, Ctrl-C belongs to a program on the terminal, and the other signals wait.
pub fn hold() -> MutexGuard<'static, ()> {
    HELD.lock()
}

/// Whether a signal has asked the run to end.
pub fn is_winding_up() -> bool {
    IS_WINDING.load(Ordering::Acquire)
}

/// Does what Ctrl-C does, for a prompt that took the key itself. It returns only to a run that has to wind up.
pub fn interrupt() {
    if signal_hook::low_level::raise(SIGINT).is_ok() {
        while !matches!(*WORK.lock(), RunState::Interrupted) {
            thread::sleep(Duration::from_millis(1));
        }
        while !is_winding_up() {
            thread::park();
        }
    }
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
    let mut work = WORK.lock();
    if let RunState::Running(interrupt) = std::mem::replace(&mut *work, RunState::Interrupted) {
        IS_WINDING.store(true, Ordering::Release);
        interrupt();
        WOUND_UP.wait_while_for(&mut work, |work| matches!(work, RunState::Interrupted), GRACE);
    }
    crate::terminal_modes::restore();
    if signal == SIGINT {
        report.emit(&Event::Error(&Error::failed("User interrupted execution")));
    }
    // Nothing more can be done about output that fails now.
    let _ = report.finish();
    std::process::exit(if signal == SIGINT { INTERRUPTED } else { 128 + signal });
}
