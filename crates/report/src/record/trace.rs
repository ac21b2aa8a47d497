//! `--trace`: a timeline in the Trace Event format, which Perfetto opens. Plays have a track, and so has each host.

use std::collections::HashMap;
use std::time::Instant;

use churten_events::{Event, Outcome};
use churten_value::{Map, Str, map};
use churten_vault::secrets::mask;

use super::file::Record;
use crate::callback::interface::Callback;
use crate::console::Console;
use crate::results;

const PLAYS: u64 = 0;

/// Times are microseconds since the run began.
pub(super) struct Trace {
    record: Record,
    start: Instant,
    play: Option<(String, u64)>,
    tracks: HashMap<Str, HostTimeline>,
}

struct HostTimeline {
    number: u64,
    /// The name of the task that the host is at, and when it began.
    task: Option<(String, u64)>,
    /// Items overlap on their way to the host, so each is drawn from the end of the one before it.
    last_item: u64,
}

impl Trace {
    pub fn new(mut record: Record) -> Self {
        record.write("[\n{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", \"args\": {\"name\": \"churten\"}}");
        let mut trace = Self { record, start: Instant::now(), play: None, tracks: HashMap::new() };
        trace.name_track(PLAYS, "plays");
        trace
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_micros() as u64
    }

    fn write(&mut self, track: u64, mut entry: Map) {
        entry.update(&map! { "pid" => 1, "tid" => track });
        self.record.write(&format!(",\n{}", results::to_json(&entry.into(), None, false)));
    }

    fn name_track(&mut self, track: u64, name: &str) {
        self.write(track, map! { "ph" => "M", "name" => "thread_name", "args" => map! { "name" => mask(name) } });
    }

    fn span(&mut self, track: u64, kind: &str, name: &str, [from, to]: [u64; 2], details: Map) {
        self.write(track, map! { "ph" => "X", "cat" => kind, "name" => mask(name), "ts" => from, "dur" => to - from, "args" => details });
    }

    fn end_play(&mut self, now: u64) {
        if let Some((name, since)) = self.play.take() {
            self.span(PLAYS, "play", &name, [since, now], Map::new());
        }
    }

    fn end(&mut self, outcome: &Outcome, is_item: bool, now: u64) -> Option<()> {
        let track = self.tracks.get_mut(&outcome.host)?;
        let (kind, name, since) = if is_item {
            ("item", results::item_label(outcome), std::mem::replace(&mut track.last_item, now))
        } else {
            ("task", outcome.task.name.clone(), track.task.take()?.1)
        };
        let details = map! {
            "status" => outcome.status.word(),
            "action" => &outcome.task.action,
            "path" => mask(&results::task_path(&outcome.task)),
        };
        let number = track.number;
        self.span(number, kind, &name, [since, now], details);
        Some(())
    }
}

impl Callback for Trace {
    fn handle_event(&mut self, event: &Event<'_>, _console: &mut Console) {
        let now = self.now();
        match *event {
            Event::PlayStart(play) => {
                self.end_play(now);
                self.play = Some((play.name.clone(), now));
            }
            Event::HostStart { task, host } => {
                let number = self.tracks.get(host).map(|track| track.number).unwrap_or_else(|| {
                    let number = self.tracks.len() as u64 + 1;
                    self.name_track(number, host);
                    number
                });
                self.tracks
                    .insert(host.into(), HostTimeline { number, task: Some((task.name.clone(), now)), last_item: now });
            }
            Event::Item(outcome) => {
                self.end(outcome, true, now);
            }
            Event::Done(outcome) => {
                self.end(outcome, false, now);
            }
            Event::Recap { .. } => self.end_play(now),
            _ => {}
        }
    }

    fn finish(&mut self, console: &mut Console) {
        let now = self.now();
        self.end_play(now);
        for HostTimeline { number, task, .. } in std::mem::take(&mut self.tracks).into_values() {
            if let Some((name, since)) = task {
                self.span(number, "task", &name, [since, now], map! { "status" => "unfinished" });
            }
        }
        self.record.write("\n]\n");
        self.record.flush(console);
    }
}
