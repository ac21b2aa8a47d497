//! `--live`: a running command's output, line by line, marked by host.

use std::collections::HashMap;

use churten_events::Event;
use churten_value::Str;
use churten_vault::secrets;

use crate::callback::Callback;
use crate::color::Tone;
use crate::console::Console;

/// How much of an unfinished line is kept before it is shown anyway.
const LONGEST: usize = 1 << 20;

/// The text that is not shown yet, by host and by whether it is standard error.
#[derive(Default)]
pub(crate) struct Live(HashMap<(Str, bool), String>);

impl Callback for Live {
    fn hear(&mut self, event: &Event<'_>, console: &mut Console) {
        match event {
            Event::Output { task, host, stderr, text } if !task.no_log => {
                let held = self.0.entry(((*host).into(), *stderr)).or_default();
                held.push_str(text);
                let whole_lines =
                    if held.len() > LONGEST { held.len() } else { held.rfind('\n').map_or(0, |at| at + 1) };
                let ready = secrets::safe_cut(held, whole_lines);
                show(host, *stderr, held.drain(..ready).as_str(), console);
                console.flush();
            }
            Event::Item(outcome) | Event::Done(outcome) | Event::Retry { outcome, .. } | Event::Diff(outcome) => {
                for stderr in [false, true] {
                    if let Some(rest) = self.0.remove(&(outcome.host.clone(), stderr)) {
                        show(&outcome.host, stderr, &rest, console);
                    }
                }
            }
            _ => {}
        }
    }
}

fn show(host: &str, stderr: bool, text: &str, console: &mut Console) {
    let (mark, tone) = if stderr { ('!', Tone::Changed) } else { ('|', Tone::Plain) };
    for line in secrets::mask(text).lines() {
        // A progress bar redraws its line; the last drawing is what a terminal would show.
        let line = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or(line);
        console.line(tone, &format!("{host} {mark} {line}"));
    }
}
