//! `--report`: gathers what the page shows. The page itself is written once, at the end, by `html`.

mod html;
mod summary;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use churten_config::Config;
use churten_events::{Answer, Event, Outcome, Task};
use churten_value::Str;
use churten_vault::secrets;
use indexmap::{IndexMap, IndexSet};

use summary::{CellStatus, Row, Summary};

use super::file::Record;
use crate::callback::interface::Callback;
use crate::console::Console;
use crate::diagnostic;
use crate::diff::DiffFormatter;
use crate::results::{self, Format};

pub(super) struct Page {
    record: Record,
    differ: DiffFormatter,
    run: Summary,
    /// The rows of the current play, by task.
    rows: HashMap<u64, usize>,
    started: HashMap<Str, Instant>,
}

impl Page {
    pub fn new(record: Record, config: &Config, check: bool) -> Self {
        let run = Summary {
            start: Instant::now(),
            date: jiff::ZonedDateTime::now().strftime("%F %T %Z").to_string(),
            check,
            playbooks: Vec::new(),
            complete: false,
            replayed: 0,
            plays: Vec::new(),
            rows: Vec::new(),
            hosts: IndexMap::new(),
            errors: Vec::new(),
            warnings: IndexSet::new(),
        };
        Self {
            record,
            differ: DiffFormatter::new(config, Format::plain(0)),
            run,
            rows: HashMap::new(),
            started: HashMap::new(),
        }
    }

    fn row(&mut self, task: &Task) -> usize {
        let Summary { rows, plays, .. } = &mut self.run;
        *self.rows.entry(task.id).or_insert_with(|| {
            rows.push(Row {
                play: plays.len().saturating_sub(1),
                name: task.name.clone(),
                path: results::task_path(task),
                items: IndexMap::new(),
                start: Instant::now(),
                time: Duration::ZERO,
                failures: IndexMap::new(),
                diffs: IndexMap::new(),
            });
            rows.len() - 1
        })
    }

    fn note(&mut self, outcome: &Outcome, is_item: bool) {
        let index = self.row(&outcome.task);
        let mark = CellStatus::of(outcome);
        self.run.warnings.extend(outcome.notices.iter().map(|notice| notice.message.clone()));
        let row = &mut self.run.rows[index];
        // A loop's failure is told by its items.
        if mark >= CellStatus::Ignored && !outcome.looped {
            row.failures.entry((mark, reason(outcome))).or_default().push(subject(outcome, is_item));
        }
        if !is_item {
            row.items.extend(include_item(outcome).map(|item| (outcome.host.clone(), item)));
            row.time = row.start.elapsed();
            self.run.replayed += usize::from(outcome.replayed);
            let host = self.run.hosts.entry(outcome.host.clone()).or_default();
            host.time += self.started.remove(&outcome.host).map_or(Duration::ZERO, |start| start.elapsed());
            host.marks.resize(host.marks.len().max(index + 1), None);
            host.marks[index] = host.marks[index].max(Some(mark));
        }
    }
}

fn include_item(outcome: &Outcome) -> Option<String> {
    let label =
        outcome.include_label.as_ref().filter(|_| !outcome.task.no_log && !outcome.result.contains_key("censored"));
    label.map(|label| secrets::mask_value(label).to_string())
}

fn subject(outcome: &Outcome, is_item: bool) -> String {
    let own_item = is_item.then(|| results::item_label(outcome));
    let items = include_item(outcome).into_iter().chain(own_item);
    items.fold(results::host_label(outcome), |text, item| format!("{text} (item={item})"))
}

/// Times are left out, so that hosts which failed alike have the same text.
fn reason(outcome: &Outcome) -> String {
    let result = results::without(
        &results::public(outcome),
        &["start", "end", "delta", "stdout_lines", "stderr_lines", "changed"],
    );
    Format::plain(0).in_yaml().result(&result, Some(2), true).trim_start_matches('\n').into()
}

impl Callback for Page {
    fn handle_event(&mut self, event: &Event<'_>, _console: &mut Console) {
        match *event {
            Event::PlaybookStart { path } => {
                self.run.playbooks.push(path.display().to_string());
                self.run.complete = false;
            }
            Event::PlayStart(play) => {
                self.run.plays.push(play.name.clone());
                self.rows.clear();
            }
            Event::HostStart { task, host } => {
                self.row(task);
                self.started.insert(host.into(), Instant::now());
            }
            Event::Item(outcome) => self.note(outcome, true),
            Event::Done(outcome) => self.note(outcome, false),
            Event::Diff(outcome) if outcome.result.is_set("changed") => {
                let index = self.row(&outcome.task);
                let diff = self.differ.diff(outcome).0;
                if !diff.is_empty() {
                    self.run.rows[index].diffs.entry(diff).or_default().push(subject(outcome, outcome.label.is_some()));
                }
            }
            Event::Answered { task, answer: Answer::Skip } => {
                self.run.warnings.insert(format!("'{}' was skipped under --confirm.", task.name));
            }
            Event::Notice(notice) => {
                self.run.warnings.insert(notice.message.clone());
            }
            Event::Error(error) => self.run.errors.push(diagnostic::error(error)),
            Event::Recap { hosts, .. } => {
                self.run.complete = true;
                hosts.iter().for_each(|(host, tally)| self.run.hosts.entry(host.clone()).or_default().tally = *tally);
            }
            _ => {}
        }
    }

    fn finish(&mut self, console: &mut Console) {
        self.record.write(&html::page(&self.run));
        self.record.flush(console);
    }
}
