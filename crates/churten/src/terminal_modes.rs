//! Lets a signal leave the terminal as it was found, while a line editor has changed its modes.

use std::io;

use parking_lot::Mutex;
use rustix::termios::{self, OptionalActions, Termios};

static USUAL: Mutex<Option<Termios>> = Mutex::new(None);

/// The modes are forgotten when this is dropped.
pub struct Remembered;

pub fn remember() -> Remembered {
    *USUAL.lock() = termios::tcgetattr(io::stdin()).ok();
    Remembered
}

impl Drop for Remembered {
    fn drop(&mut self) {
        *USUAL.lock() = None;
    }
}

pub fn restore() {
    if let Some(usual) = &*USUAL.lock() {
        // After a hang-up there is no terminal to restore.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, usual);
    }
}
