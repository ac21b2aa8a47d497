//! `--events`: every event as one line of JSON. The format is described in `docs/extensions.md`.

use churten_events::{AsyncStage, Event, IncludedItem, Outcome, Proposal, Task};
use churten_value::{Error, Level, Map, Notice, Origin, Value, map};
use churten_vault::secrets::{mask, mask_map, mask_value};
use jiff::Timestamp;

use super::file::Record;
use crate::callback::counts;
use crate::callback::interface::Callback;
use crate::console::Console;
use crate::live::PendingOutput;
use crate::results;

/// It goes up when a field is removed or changes its meaning.
const FORMAT: i64 = 1;

pub(super) struct EventsFile {
    record: Record,
    streamed: PendingOutput,
}

impl EventsFile {
    pub fn new(record: Record, check: bool) -> Self {
        let mut lines = Self { record, streamed: PendingOutput::default() };
        lines.write(
            "run_start",
            &map! { "format" => FORMAT, "churten" => env!("CARGO_PKG_VERSION"), "check_mode" => check },
        );
        lines
    }

    fn write(&mut self, name: &str, fields: &Map) {
        let mut line = map! { "event" => name, "time" => format!("{:.6}", Timestamp::now()) };
        line.update(fields);
        self.record.write(&(results::to_json(&line.into(), None, false) + "\n"));
    }
}

impl Callback for EventsFile {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        for piece in self.streamed.handle_event(event) {
            let stream = if piece.stderr { "stderr" } else { "stdout" };
            self.write(
                "output",
                &map! { "task" => piece.task, "host" => mask(&piece.host), "stream" => stream, "text" => piece.text },
            );
        }
        if let Some((name, fields)) = describe(event, console.verbosity) {
            self.write(name, &fields);
        }
    }

    fn flush(&mut self, console: &mut Console) {
        self.record.flush(console);
    }

    fn finish(&mut self, console: &mut Console) {
        self.write("run_end", &Map::new());
        self.record.flush(console);
    }
}

/// Each field is masked by itself, so that a short secret cannot spoil a field's name or a number.
fn describe(event: &Event<'_>, verbosity: u8) -> Option<(&'static str, Map)> {
    let with = |mut fields: Map, name: &str, value: Value| {
        fields.insert(name, value);
        fields
    };
    Some(match *event {
        Event::VarsPrompt(_) | Event::ImplicitTask { .. } => return None,
        Event::PlaybookStart { path } => ("playbook_start", map! { "path" => mask(&path.to_string_lossy()) }),
        Event::PlayStart(play) => {
            let fields = map! {
                "play" => play.id,
                "name" => mask(&play.name),
                "pattern" => mask(&play.pattern),
                "hosts" => mask_value(&play.hosts.clone().into()),
                "check_mode" => play.check_mode,
                "origin" => place(play.origin.as_ref()),
            };
            ("play_start", fields)
        }
        Event::NoHostsMatched => ("no_hosts_matched", Map::new()),
        Event::NoHostsRemaining => ("no_hosts_remaining", Map::new()),
        Event::TaskStart(task) => ("task_start", task_fields(task)),
        Event::HostStart { task, host } => ("host_start", map! { "task" => task.id, "host" => mask(host) }),
        Event::Proposed { task, proposals } => (
            "proposed",
            map! { "task" => task.id, "changes" => proposals.iter().map(proposal_fields).collect::<Value>() },
        ),
        Event::Answered { task, answer } => ("answered", map! { "task" => task.id, "answer" => answer.word() }),
        Event::Item(outcome) => ("item", with(outcome_fields(outcome), "label", results::item_label(outcome).into())),
        Event::Done(outcome) => ("result", outcome_fields(outcome)),
        Event::Retry { outcome, left } => ("retry", with(outcome_fields(outcome), "retries_left", left.into())),
        Event::Diff(outcome) => {
            let diff = outcome.result.get("diff").map(mask_value);
            ("diff", map! { "task" => outcome.task.id, "host" => mask(&outcome.host), "diff" => diff })
        }
        Event::Async { outcome, stage } => {
            let stage = match stage {
                AsyncStage::Poll => "poll",
                AsyncStage::Ok => "ok",
                AsyncStage::Failed => "failed",
            };
            ("async", with(outcome_fields(outcome), "stage", stage.into()))
        }
        Event::Included { task, name, hosts, item } => {
            let item = if let (IncludedItem::Same(item), false) = (item, task.no_log) {
                mask_value(item)
            } else {
                Value::None
            };
            (
                "included",
                map! { "task" => task.id, "name" => mask(name), "hosts" => mask_value(&hosts.to_vec().into()), "item" => item },
            )
        }
        Event::Notified { handler, host } => ("notified", map! { "handler" => mask(handler), "host" => mask(host) }),
        Event::Message { verbosity: level, host, text } if level <= verbosity => {
            ("message", map! { "verbosity" => i64::from(level), "host" => host.map(mask), "text" => mask(text) })
        }
        Event::Message { .. } | Event::Banner(_) | Event::Output { .. } => return None,
        Event::Notice(notice) => ("notice", notice_fields(notice)),
        Event::Error(error) => ("error", error_fields(error)),
        Event::Recap { hosts, custom } => {
            let hosts: Map = hosts.iter().map(|(host, tally)| (mask(host), counts(tally))).collect();
            ("recap", map! { "hosts" => hosts, "custom" => mask_map(custom) })
        }
    })
}

fn place(origin: Option<&Origin>) -> Option<Map> {
    let origin = origin?;
    Some(
        map! { "file" => mask(&origin.file.to_string_lossy()), "line" => i64::from(origin.line), "column" => i64::from(origin.column) },
    )
}

fn task_fields(task: &Task) -> Map {
    map! {
        "task" => task.id,
        "name" => mask(&task.name),
        "action" => &task.action,
        "role" => task.role.as_deref().map(mask),
        "handler" => task.handler,
        "check_mode" => task.check_mode,
        "no_log" => task.no_log,
        "origin" => place(task.origin.as_ref()),
    }
}

fn outcome_fields(outcome: &Outcome) -> Map {
    map! {
        "task" => outcome.task.id,
        "host" => mask(&outcome.host),
        "delegate" => outcome.delegate.as_deref().map(mask),
        "status" => outcome.status.word(),
        "ignored" => outcome.ignored,
        "replayed" => outcome.replayed,
        "result" => results::public(outcome),
        "error" => outcome.error.as_ref().map(error_fields),
        "notices" => outcome.notices.iter().map(notice_fields).collect::<Value>(),
    }
}

fn proposal_fields(Proposal { outcome, is_predicted }: &Proposal) -> Map {
    map! {
        "host" => mask(&outcome.host),
        "delegate" => outcome.delegate.as_deref().map(mask),
        "label" => outcome.label.as_ref().map(|_| results::item_label(outcome)),
        "predicted" => *is_predicted,
        "args" => mask_map(&outcome.args),
        "diff" => outcome.result.get("diff").map(mask_value),
    }
}

fn notice_fields(notice: &Notice) -> Map {
    let level = match notice.level {
        Level::Info => "info",
        Level::Warning => "warning",
        Level::Deprecation => "deprecation",
    };
    map! { "level" => level, "message" => mask(&notice.message), "origin" => place(notice.origin.as_ref()) }
}

fn error_fields(error: &Error) -> Map {
    map! { "message" => mask(&error.to_string()), "origin" => place(error.chain().filter_map(Error::origin).last()) }
}
