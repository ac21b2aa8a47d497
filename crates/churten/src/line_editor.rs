//! Reads the debugger's commands with line editing, a history and completion. It talks to the process's own terminal,
//! wherever standard output leads.

use std::fs::File;
use std::io::{self, Write};

use churten_engine::Completions;
use churten_report::displayable;
use churten_value::{Error, Result};
use parking_lot::Mutex;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{Behavior, CompletionType, Config, Context, Editor};

use crate::terminal_modes;

/// It is never written to a file, since a command may hold a secret.
static HISTORY: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Helper<'a>(&'a Completions<'a>);

impl Completer for Helper<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let (start, mut words) = self.0(line.get(..cursor).unwrap_or(line));
        // A host chooses the keys of its facts and results.
        words.retain(|word| displayable(word) == *word && !word.contains('\n'));
        Ok((start, words))
    }
}

impl rustyline::hint::Hinter for Helper<'_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Helper<'_> {}
impl rustyline::validate::Validator for Helper<'_> {}
impl rustyline::Helper for Helper<'_> {}

/// `None` after Ctrl-C or at the end of input.
pub fn read_line(prompt: &str, completions: &Completions<'_>) -> Result<Option<String>> {
    let _usual_modes = terminal_modes::remember();
    match edit_line(prompt, completions) {
        Ok(line) => {
            HISTORY.lock().push(line.clone());
            Ok(Some(line))
        }
        Err(ReadlineError::Eof | ReadlineError::Interrupted) => Ok(None),
        Err(error) => Err(Error::failed(format!("Could not read the debugger's command: {error}."))),
    }
}

fn edit_line(prompt: &str, completions: &Completions<'_>) -> rustyline::Result<String> {
    let config =
        Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List).bracketed_paste(false);
    let mut editor = Editor::with_history(config.build(), MemHistory::new())?;
    editor.set_helper(Some(Helper(completions)));
    for line in HISTORY.lock().iter() {
        editor.add_history_entry(line)?;
    }
    editor.readline(&*displayable(prompt))
}

pub fn show(text: &str) {
    let line = format!("{}\n", displayable(text.trim_end()));
    // If the terminal has gone, the next prompt says so.
    let _ = match File::options().write(true).open("/dev/tty") {
        Ok(mut terminal) => terminal.write_all(line.as_bytes()),
        Err(_) => io::stdout().write_all(line.as_bytes()),
    };
}
