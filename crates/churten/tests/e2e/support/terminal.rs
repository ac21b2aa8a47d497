//! Runs a command on a pseudo-terminal, as a person at a keyboard would.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{PATIENCE, Project, Ran, wait_until};

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    /// How much of the screen's text has been matched.
    seen: usize,
}

impl Terminal {
    /// The line is one command, which gets the terminal as its own.
    pub fn start(project: &Project, line: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        tcsetwinsize(&keyboard, Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let device = File::from(ioctl_tiocgptpeer(&keyboard, flags).unwrap());
        let stream = || device.try_clone().unwrap();
        let mut command = project.command(&format!("exec setsid --ctty --wait env {line}"));
        let child = command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap();
        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let mut output = keyboard.try_clone().unwrap();
        let shown = screen.clone();
        let reader = thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut chunk) {
                shown.lock().unwrap().extend(&chunk[..count]);
            }
        });
        Self { child, keyboard, screen, reader, seen: 0 }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    /// Waits for the text to appear after what was last waited for.
    #[track_caller]
    pub fn expect(mut self, wanted: &str) -> Self {
        let start = Instant::now();
        loop {
            let ended = self.reader.is_finished();
            let text = self.text();
            if let Some(at) = text[self.seen..].find(wanted) {
                self.seen += at + wanted.len();
                return self;
            }
            assert!(!ended && start.elapsed() < PATIENCE, "expected {wanted:?} on the terminal:\n{text}");
            thread::sleep(std::time::Duration::from_millis(10));
        }
    }

    pub fn press(mut self, keys: &str) -> Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// All that the terminal was sent is the result's `stdout`.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        wait_until("the terminal is closed", || self.reader.is_finished());
        Ran { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout: self.text(), stderr: String::new() }
    }
}
