//! Ansible's usual output: a banner for each play and task, a line for each host and item, and the recap.

use churten_config::{Config, settings};
use churten_events::{AsyncStage, Event, IncludedItem, Outcome, Status, Tally, Task};
use churten_release::Rules;
use churten_value::{Map, Str, Value};
use churten_vault::secrets;

use super::interface::{Callback, explain};
use crate::color::ColorRole;
use crate::console::{Console, Stream};
use crate::diff::DiffFormatter;
use crate::results::{self, Format, host_label, item_label};

pub(crate) struct DefaultCallback {
    format: Format,
    rules: &'static Rules,
    differ: DiffFormatter,
    show_ok: bool,
    show_skipped: bool,
    show_included: bool,
    show_starts: bool,
    show_arguments: bool,
    show_failed_path: bool,
    show_custom_stats: bool,
    mark_check_mode: bool,
    /// Whether the whole run is in check mode.
    dry_run: bool,
    failures: Stream,
    lockstep: bool,
    /// The task whose banner is the latest.
    announced: Option<u64>,
}

impl DefaultCallback {
    pub fn new(config: &Config, format: Format, dry_run: bool) -> Self {
        Self {
            format,
            rules: config.rules(),
            differ: DiffFormatter::new(config, format),
            show_ok: config.flag(settings::DEFAULT_DISPLAY_OK_HOSTS),
            show_skipped: config.flag(settings::DEFAULT_DISPLAY_SKIPPED_HOSTS),
            show_included: config.flag(settings::DEFAULT_DISPLAY_INCLUDED_HOSTS),
            show_starts: config.flag(settings::DEFAULT_SHOW_PER_HOST_START),
            show_arguments: config.flag(settings::DISPLAY_ARGS_TO_STDOUT),
            show_failed_path: config.flag(settings::DEFAULT_SHOW_TASK_PATH_ON_FAILURE),
            show_custom_stats: config.flag(settings::DEFAULT_SHOW_CUSTOM_STATS),
            mark_check_mode: config.flag(settings::DEFAULT_CHECK_MODE_MARKERS),
            dry_run,
            failures: if config.flag(settings::DEFAULT_DISPLAY_FAILED_STDERR) { Stream::Err } else { Stream::Out },
            lockstep: true,
            announced: None,
        }
    }

    fn marker(&self, check_mode: bool) -> &'static str {
        if check_mode && self.mark_check_mode { " [CHECK MODE]" } else { "" }
    }

    /// Prints the task's banner, unless it is the latest one already.
    pub fn print_banner_once(&mut self, task: &Task, console: &mut Console) {
        if self.announced.replace(task.id) == Some(task.id) {
            return;
        }
        let kind = if task.handler { "RUNNING HANDLER" } else { "TASK" };
        let arguments = (self.show_arguments && !task.no_log).then(|| format!(" {}", results::task_arguments(task)));
        let name = task.name.trim();
        let marker = self.marker(task.check_mode);
        console.banner(&format!("{kind} [{name}{}]{marker}", arguments.unwrap_or_default()));
        if console.verbosity > 1 {
            show_path(task, console);
        }
    }

    /// The result as text, if it is shown at this verbosity.
    fn detail(&self, outcome: &Outcome, result: impl FnOnce() -> Map, verbose: bool) -> Option<String> {
        let hushed = results::gathers_facts(&outcome.task) && outcome.status != Status::Skipped;
        ((verbose || outcome.always_shown) && !hushed)
            .then(|| self.format.result(&result(), None, outcome.always_shown))
    }

    fn is_shown_as_single_task(&self, outcome: &Outcome) -> bool {
        self.rules.hidden_loops_print_as_single_tasks && outcome.result.contains_key("censored")
    }

    fn is_shown_as_loop(&self, outcome: &Outcome) -> bool {
        outcome.looped && !self.is_shown_as_single_task(outcome)
    }

    fn item_label(&self, outcome: &Outcome) -> String {
        if self.is_shown_as_single_task(outcome) { "None".into() } else { item_label(outcome) }
    }

    fn shown_result(&self, outcome: &Outcome) -> Map {
        let shown = results::result_for_display(outcome);
        if self.rules.debug_hides_less && outcome.task.resolved_action == "debug" && !shown.contains_key("msg") {
            return results::without(&results::public(outcome), &["changed", "invocation", "skip_reason"]);
        }
        shown
    }

    fn outcome(&mut self, outcome: &Outcome, is_item: bool, console: &mut Console) {
        let (word, tone, shown) = match outcome.status {
            Status::Failed | Status::Unreachable => return self.failure(outcome, is_item, console),
            Status::Skipped => ("skipping", ColorRole::Skip, self.show_skipped),
            _ if results::is_include(&outcome.task) => {
                if !is_item {
                    self.print_banner_once(&outcome.task, console);
                }
                return explain(outcome, self.failures, console);
            }
            Status::Changed => ("changed", ColorRole::Changed, true),
            Status::Ok => ("ok", ColorRole::Ok, self.show_ok),
        };
        if !shown {
            return;
        }
        self.print_banner_once(&outcome.task, console);
        explain(outcome, self.failures, console);
        let skipped = outcome.status == Status::Skipped;
        if self.is_shown_as_loop(outcome) && !skipped {
            return;
        }
        let mut line = format!("{word}: [{}]", if skipped { outcome.host.to_string() } else { host_label(outcome) });
        line += replay_marker(outcome);
        if is_item {
            line.extend([" => (item=", &self.item_label(outcome), if skipped { ") " } else { ")" }]);
        }
        let is_loop = self.is_shown_as_loop(outcome) || outcome.result.contains_key("skipped_reason");
        let result = || results::without(&self.shown_result(outcome), if is_loop { &["results"] } else { &[] });
        if let Some(detail) = self.detail(outcome, result, console.verbosity > 0) {
            line.extend([" => ", &detail]);
        }
        console.line(tone, &line);
    }

    fn failure(&mut self, outcome: &Outcome, is_item: bool, console: &mut Console) {
        self.print_banner_once(&outcome.task, console);
        explain(outcome, self.failures, console);
        let host = format!("[{}]{}", host_label(outcome), replay_marker(outcome));
        let dump = |result: Map| self.format.result(&result, None, outcome.always_shown);
        if is_item {
            let line =
                format!("failed: {host} (item={}) => {}", self.item_label(outcome), dump(self.shown_result(outcome)));
            return console.line_to(self.failures, ColorRole::Error, &line);
        }
        if outcome.status == Status::Unreachable {
            let line = format!("fatal: {host}: UNREACHABLE! => {}", dump(results::public(outcome)));
            console.line_to(self.failures, ColorRole::Unreachable, &line);
        } else if self.is_shown_as_loop(outcome) && outcome.task.resolved_action == "debug" {
            self.show_path_of_failure(&outcome.task, console);
            // Ansible strips a `debug` result down to its message, and then no longer sees that it was a loop.
            let brief = results::without(&self.shown_result(outcome), &["results"]);
            console.line_to(self.failures, ColorRole::Error, &format!("fatal: {host}: FAILED! => {}", dump(brief)));
        } else if !self.is_shown_as_loop(outcome) {
            self.show_path_of_failure(&outcome.task, console);
            let line = format!("fatal: {host}: FAILED! => {}", dump(self.shown_result(outcome)));
            console.line_to(self.failures, ColorRole::Error, &line);
        }
        if outcome.ignored {
            console.line(ColorRole::Skip, "...ignoring");
        }
    }

    /// From `-vv` on, the banner has shown it.
    fn show_path_of_failure(&self, task: &Task, console: &mut Console) {
        if self.show_failed_path && console.verbosity < 2 {
            show_path(task, console);
        }
    }

    fn recap(&self, hosts: &[(Str, Tally)], custom: &Map, console: &mut Console) {
        console.banner("PLAY RECAP");
        let mut hosts: Vec<_> = hosts.iter().collect();
        hosts.sort_by_key(|(host, _)| host);
        hosts.into_iter().for_each(|(host, tally)| show_tally(host, tally, console));
        console.line(ColorRole::Plain, "");
        if self.show_custom_stats && !custom.is_empty() {
            console.banner("CUSTOM STATS: ");
            let mut entries: Vec<_> = custom.iter().map(|(name, stats)| (name.to_text(), stats)).collect();
            entries.sort_by_key(|(name, _)| (*name == "_run", name.clone()));
            for (name, stats) in entries {
                let stats = stats.as_map().map(secrets::mask_map).unwrap_or_default();
                let stats = self.format.result(&stats, Some(1), false).replace('\n', "");
                let line = if name == "_run" { format!("\n\tRUN: {stats}") } else { format!("\t{name}: {stats}") };
                console.line(ColorRole::Plain, &line);
            }
            console.line(ColorRole::Plain, "");
        }
    }

    fn mark_dry_run(&self, console: &mut Console) {
        if self.dry_run && self.mark_check_mode {
            console.banner("DRY RUN");
        }
    }
}

impl Callback for DefaultCallback {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        match event {
            Event::PlaybookStart { path } => {
                if console.verbosity > 1 {
                    console.banner(&format!("PLAYBOOK: {}", path.file_name().unwrap_or_default().display()));
                }
                self.mark_dry_run(console);
            }
            Event::PlayStart(play) => {
                self.lockstep = play.lockstep;
                self.announced = None;
                match (play.name.trim(), self.marker(play.check_mode)) {
                    ("", marker) => console.banner(&format!("PLAY{marker}")),
                    (name, marker) => console.banner(&format!("PLAY [{name}]{marker}")),
                }
            }
            Event::NoHostsMatched => console.line(ColorRole::Skip, "skipping: no hosts matched"),
            Event::NoHostsRemaining => console.banner("NO MORE HOSTS LEFT"),
            Event::TaskStart(task) if self.lockstep => {
                self.announced = None;
                if self.show_ok && self.show_skipped {
                    self.print_banner_once(task, console);
                }
            }
            Event::HostStart { task, host } if self.show_starts => {
                let kind = if task.handler { "HANDLER" } else { "TASK" };
                console.line(ColorRole::Ok, &format!(" [started {kind}: {} on {host}]", task.name));
            }
            Event::Item(outcome) => self.outcome(outcome, true, console),
            Event::Done(outcome) => self.outcome(outcome, false, console),
            Event::Retry { outcome, left } => {
                let host = host_label(outcome);
                let name = &outcome.task.name;
                let detail = self.detail(outcome, || results::public(outcome), console.verbosity > 2);
                let detail = detail.map(|detail| format!("Result was: {detail}")).unwrap_or_default();
                console.line(
                    ColorRole::Debug,
                    &format!("FAILED - RETRYING: [{host}]: {name} ({left} retries left).{detail}"),
                );
            }
            Event::Diff(outcome) if outcome.result.is_set("changed") => {
                let diff = self.differ.diff(outcome);
                if !diff.0.is_empty() {
                    self.print_banner_once(&outcome.task, console);
                    diff.show(console);
                }
            }
            Event::Async { outcome, stage } => console.line(ColorRole::Debug, &async_line(outcome, *stage)),
            Event::Included { task, name, hosts, item } if self.show_included => {
                let label = match item {
                    IncludedItem::Same(_) | IncludedItem::Various if task.no_log => "(censored due to no_log)".into(),
                    IncludedItem::Same(item) if item.is_truthy() => secrets::mask_value(item).to_string(),
                    IncludedItem::Various => VARIOUS_ITEMS.into(),
                    _ => String::new(),
                };
                let label = if label.is_empty() { label } else { format!(" => (item={label})") };
                console.line(ColorRole::Included, &format!("included: {name} for {}{label}", hosts.join(", ")));
            }
            Event::Notified { handler, host } if console.verbosity > 1 => {
                console.line(ColorRole::Verbose, &format!("NOTIFIED HANDLER {handler} for {host}"));
            }
            Event::Recap { hosts, custom } => {
                self.recap(hosts, custom, console);
                self.mark_dry_run(console);
            }
            _ => {}
        }
    }
}

/// Stands for the item when hosts with different items share an include.
const VARIOUS_ITEMS: &str = "<various>";

fn replay_marker(outcome: &Outcome) -> &'static str {
    if outcome.replayed { " (replayed)" } else { "" }
}

fn show_path(task: &Task, console: &mut Console) {
    if task.origin.is_some() {
        console.line(ColorRole::Debug, &format!("task path: {}", results::task_path(task)));
    }
}

fn async_line(outcome: &Outcome, stage: AsyncStage) -> String {
    let inner = outcome.result.get("async_result").and_then(Value::as_map);
    let field = |name: &str| outcome.result.get(name).or_else(|| inner?.get(name)).cloned().unwrap_or_default();
    let job = format!("on {}: jid={}", outcome.host, field("ansible_job_id"));
    match stage {
        AsyncStage::Poll => format!("ASYNC POLL {job} started={} finished={}", field("started"), field("finished")),
        AsyncStage::Ok => format!("ASYNC OK {job}"),
        AsyncStage::Failed => format!("ASYNC FAILED {job}"),
    }
}

fn show_tally(host: &str, tally: &Tally, console: &mut Console) {
    let tone = match tally {
        Tally { failed: 0, unreachable: 0, changed: 0, .. } => ColorRole::Ok,
        Tally { failed: 0, unreachable: 0, .. } => ColorRole::Changed,
        _ => ColorRole::Error,
    };
    let padding = " ".repeat(26_usize.saturating_sub(host.chars().count()));
    let mut spans = vec![(tone, host.to_owned()), (ColorRole::Plain, padding + " :")];
    for (name, count, tone) in [
        ("ok", tally.ok, ColorRole::Ok),
        ("changed", tally.changed, ColorRole::Changed),
        ("unreachable", tally.unreachable, ColorRole::Unreachable),
        ("failed", tally.failed, ColorRole::Error),
        ("skipped", tally.skipped, ColorRole::Skip),
        ("rescued", tally.rescued, ColorRole::Ok),
        ("ignored", tally.ignored, ColorRole::Warning),
    ] {
        spans.push((ColorRole::Plain, " ".into()));
        spans.push((if count == 0 { ColorRole::Plain } else { tone }, format!("{name}={count:<4}")));
    }
    let plain: String = spans.iter().map(|(_, text)| text.as_str()).collect();
    console.spans(spans.iter().map(|(tone, text)| (*tone, text.as_str())), &plain);
}
