//! Asks a person for one line. Input is read a byte at a time, so that what follows is left for the next reader.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use churten_value::{Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::getpgrp;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex};

const CONTROL_C: u8 = 3;

/// Whether standard input is a terminal that this process has in the foreground.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp())
}

/// `None` at the end of input, or once `limit` has passed.
/// A private question goes to the process's own terminal if it has one, wherever the streams lead.
pub fn ask(prompt: &str, private: bool, limit: Option<Duration>) -> Result<Option<String>> {
    let terminal = private.then(|| File::options().read(true).write(true).open("/dev/tty").ok()).flatten();
    let stdin = io::stdin();
    let line = match &terminal {
        Some(terminal) => converse(terminal.as_fd(), &mut &*terminal, prompt, private, limit),
        None if private => converse(stdin.as_fd(), &mut io::stderr(), prompt, private, limit),
        None => converse(stdin.as_fd(), &mut io::stdout(), prompt, private, limit),
    };
    let Some(line) = line.map_err(|error| Error::failed(format!("Could not read an answer: {error}.")))? else {
        return Ok(None);
    };
    if line.ends_with(&[CONTROL_C]) {
        crate::signals::interrupt();
        return Err(Error::failed("User interrupted execution"));
    }
    let line = String::from_utf8(line).map_err(|_| Error::failed("The answer is not UTF-8 text."))?;
    Ok(Some(line.trim_end_matches(['\r', '\n']).into()))
}

fn converse(
    input: BorrowedFd<'_>,
    output: &mut dyn Write,
    prompt: &str,
    private: bool,
    limit: Option<Duration>,
) -> io::Result<Option<Vec<u8>>> {
    let usual = termios::tcgetattr(input).ok().filter(|_| private);
    if let Some(mut hidden) = usual.clone() {
        // Ctrl-C ends the line instead of the process, so that the echo is back before the signal is raised.
        hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
        hidden.special_codes[SpecialCodeIndex::VEOL] = CONTROL_C;
        termios::tcsetattr(input, OptionalActions::Now, &hidden)?;
    }
    let prompt = churten_report::displayable(prompt);
    let line = output.write_all(prompt.as_bytes()).and_then(|()| output.flush()).and_then(|()| read_line(input, limit));
    if let Some(usual) = usual {
        termios::tcsetattr(input, OptionalActions::Now, &usual)?;
    }
    if private {
        output.write_all(b"\n")?;
    }
    line
}

fn read_line(input: BorrowedFd<'_>, limit: Option<Duration>) -> io::Result<Option<Vec<u8>>> {
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let mut line = Vec::new();
    let mut byte = [0];
    while !matches!(line.last(), Some(&(b'\n' | CONTROL_C))) {
        let left = deadline.and_then(|end| Timespec::try_from(end.saturating_duration_since(Instant::now())).ok());
        let read = match poll(&mut [PollFd::new(&input, PollFlags::IN)], left.as_ref()) {
            Ok(0) => return Ok(None),
            ready => ready.and_then(|_| rustix::io::read(input, &mut byte)),
        };
        match read {
            Ok(0) => break,
            Ok(_) => line.extend(byte),
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if line.is_empty() { Ok(None) } else { Ok(Some(line)) }
}
