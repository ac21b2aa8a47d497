//! A running command's output, put together into whole lines with secrets masked, and `--live`, which shows them.

use std::collections::HashMap;

use churten_events::Event;
use churten_value::Str;
use churten_vault::secrets;

use crate::callback::interface::Callback;
use crate::color::ColorRole;
use crate::console::Console;

/// How much of an unfinished line is kept before it is given out anyway.
const LONGEST: usize = 1 << 20;

/// The text that is not given out yet, by host and by whether it is standard error.
#[derive(Default)]
pub(crate) struct PendingOutput(HashMap<(Str, bool), String>);

pub(crate) struct OutputChunk {
    pub task: u64,
    pub host: Str,
    pub stderr: bool,
    pub text: String,
}

impl PendingOutput {
    /// What the event completes. A secret that arrives in parts is held until it is whole.
    pub fn handle_event(&mut self, event: &Event<'_>) -> Vec<OutputChunk> {
        let piece = |task, host: &str, stderr, text: &str| {
            (!text.is_empty()).then(|| OutputChunk {
                task,
                host: host.into(),
                stderr,
                text: secrets::mask(text).into_owned(),
            })
        };
        match *event {
            Event::Output { task, host, stderr, text } if !task.no_log => {
                let held = self.0.entry((host.into(), stderr)).or_default();
                held.push_str(text);
                let whole_lines =
                    if held.len() > LONGEST { held.len() } else { held.rfind('\n').map_or(0, |at| at + 1) };
                let ready = secrets::safe_cut(held, whole_lines);
                Vec::from_iter(piece(task.id, host, stderr, held.drain(..ready).as_str()))
            }
            Event::Item(outcome) | Event::Done(outcome) | Event::Retry { outcome, .. } | Event::Diff(outcome) => {
                let rest = |stderr| {
                    piece(outcome.task.id, &outcome.host, stderr, &self.0.remove(&(outcome.host.clone(), stderr))?)
                };
                [false, true].into_iter().filter_map(rest).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Live(PendingOutput);

impl Callback for Live {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        for OutputChunk { host, stderr, text, .. } in self.0.handle_event(event) {
            let (mark, tone) = if stderr { ('!', ColorRole::Changed) } else { ('|', ColorRole::Plain) };
            for line in text.lines() {
                // A progress bar redraws its line; the last drawing is what a terminal would show.
                let line = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or(line);
                console.line(tone, &format!("{host} {mark} {line}"));
            }
            console.flush();
        }
    }
}
