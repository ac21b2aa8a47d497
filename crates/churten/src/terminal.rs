//! Asks a person for one line. Input is read a byte at a time, so that what follows is left for the next reader.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use churten_engine::Pause;
use churten_value::{Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::getpgrp;
use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios};

const CONTROL_C: u8 = 3;

/// How often a wait for input looks whether a signal has ended the run, so that the terminal is left as it was found.
const SIGNAL_CHECK: Duration = Duration::from_millis(200);

/// Whether standard input is a terminal that this process has in the foreground.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp())
}

/// `None` at the end of input.
/// A private question goes to the process's own terminal if it has one, wherever the streams lead.
pub fn ask(prompt: &str, private: bool) -> Result<Option<String>> {
    let terminal = private.then(|| File::options().read(true).write(true).open("/dev/tty").ok()).flatten();
    let stdin = io::stdin();
    let line = match &terminal {
        Some(terminal) => converse(terminal.as_fd(), &mut &*terminal, prompt, private),
        None if private => converse(stdin.as_fd(), &mut io::stderr(), prompt, private),
        None => converse(stdin.as_fd(), &mut io::stdout(), prompt, private),
    };
    let Some(line) = line.map_err(unreadable)? else {
        return Ok(None);
    };
    if line.ends_with(&[CONTROL_C]) {
        crate::signals::interrupt();
        return Err(Error::failed("User interrupted execution"));
    }
    text_of(line).map(Some)
}

/// Waits on standard input, which is a terminal.
pub fn pause(prompt: &str, pause: Pause) -> Result<String> {
    let stdin = io::stdin();
    let usual = termios::tcgetattr(&stdin).map_err(unreadable)?;
    let line = wait(stdin.as_fd(), usual.clone(), prompt, pause);
    termios::tcsetattr(&stdin, OptionalActions::Now, &usual).map_err(unreadable)?;
    if crate::signals::is_winding_up() {
        return Err(Error::failed("The run was interrupted."));
    }
    match line.map_err(unreadable)? {
        Some(line) => text_of(line),
        None => Err(Error::failed("user requested abort!")),
    }
}

/// `None` if the person chooses to abort.
fn wait(input: BorrowedFd<'_>, mut modes: Termios, prompt: &str, pause: Pause) -> io::Result<Option<Vec<u8>>> {
    modes.local_modes.remove(LocalModes::ISIG | LocalModes::ECHOCTL);
    modes.local_modes.set(LocalModes::ECHO, pause.echo);
    modes.local_modes.set(LocalModes::ICANON, pause.ends_with_a_line);
    modes.special_codes[SpecialCodeIndex::VEOL] = CONTROL_C;
    termios::tcsetattr(input, OptionalActions::Now, &modes)?;
    show(&mut io::stdout(), prompt)?;
    let endings: &[u8] = if pause.ends_with_a_line { &[b'\n', CONTROL_C] } else { &[CONTROL_C] };
    let typed = read_until(input, endings, pause.limit)?.unwrap_or_default();
    if !typed.ends_with(&[CONTROL_C]) {
        if !pause.ends_with_a_line {
            termios::tcflush(input, QueueSelector::IFlush)?;
            return Ok(Some(Vec::new()));
        }
        return Ok(Some(typed));
    }
    modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
    termios::tcsetattr(input, OptionalActions::Now, &modes)?;
    show(&mut io::stdout(), "Press 'C' to continue the play or 'A' to abort\n")?;
    let keys = read_until(input, &[b'a', b'A', b'c', b'C', CONTROL_C], None)?.unwrap_or_default();
    Ok(if matches!(keys.last(), Some(b'c' | b'C')) { Some(Vec::new()) } else { None })
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("Could not read an answer: {error}."))
}

fn text_of(line: Vec<u8>) -> Result<String> {
    let line = String::from_utf8(line).map_err(|_| Error::failed("The answer is not UTF-8 text."))?;
    Ok(line.trim_end_matches(['\r', '\n']).into())
}

fn show(output: &mut dyn Write, prompt: &str) -> io::Result<()> {
    output.write_all(churten_report::displayable(prompt).as_bytes())?;
    output.flush()
}

fn converse(input: BorrowedFd<'_>, output: &mut dyn Write, prompt: &str, private: bool) -> io::Result<Option<Vec<u8>>> {
    let usual = termios::tcgetattr(input).ok().filter(|_| private);
    if let Some(mut hidden) = usual.clone() {
        // Ctrl-C ends the line instead of the process, so that the echo is back before the signal is raised.
        hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
        hidden.special_codes[SpecialCodeIndex::VEOL] = CONTROL_C;
        termios::tcsetattr(input, OptionalActions::Now, &hidden)?;
    }
    let line = show(output, prompt).and_then(|()| read_until(input, &[b'\n', CONTROL_C], None));
    if let Some(usual) = usual {
        termios::tcsetattr(input, OptionalActions::Now, &usual)?;
    }
    if private {
        output.write_all(b"\n")?;
    }
    line
}

/// `None` if nothing is left to read, the time is over or the run is ending.
fn read_until(input: BorrowedFd<'_>, endings: &[u8], limit: Option<Duration>) -> io::Result<Option<Vec<u8>>> {
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let mut line = Vec::new();
    let mut byte = [0];
    while !line.last().is_some_and(|last| endings.contains(last)) {
        let left = deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        if left.is_zero() || crate::signals::is_winding_up() {
            return Ok(None);
        }
        let turn = Timespec::try_from(left.min(SIGNAL_CHECK)).ok();
        let read = match poll(&mut [PollFd::new(&input, PollFlags::IN)], turn.as_ref()) {
            Ok(0) => continue,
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
