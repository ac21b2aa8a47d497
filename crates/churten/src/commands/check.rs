//! `churten check`: shows what the engine finds when it reads some playbooks without running them.

use std::fmt::Write;
use std::sync::Arc;

use churten_engine::{CheckReport, Concern, Finding, Options, Playbook, Usage, describe_position};
use churten_events::{Event, Sink};
use churten_report::Report;
use churten_value::{Level, Result, Value, map};
use parking_lot::Mutex;

use super::{origin_as_json, print_json};
use crate::cli;
use crate::session::{Session, configure};

/// Each concern with its name in JSON and its heading.
const CONCERNS: [(Concern, &str, &str); 8] = [
    (Concern::Error, "error", "Cannot start"),
    (Concern::Unsupported, "unsupported", "Unsupported"),
    (Concern::Missing, "unsupported", "Is not installed, or does not exist"),
    (Concern::Fault, "fault", "Fails if it is reached, as under Ansible"),
    (Concern::Changed, "changed_in_2_19", "Changed its meaning in Ansible 2.19"),
    (Concern::Difference, "difference", "Differs from Ansible"),
    (Concern::Warning, "warning", "Warnings"),
    (Concern::Unchecked, "unchecked", "Not checked"),
];

/// Without `-v`, a finding lists this many of its places.
const PLACES: usize = 5;

const WIDTH: usize = 100;

/// Keeps what a run would have warned of.
#[derive(Default)]
struct Warnings(Mutex<Vec<Finding>>);

impl Sink for Warnings {
    fn emit(&self, event: &Event<'_>) {
        if let Event::Notice(notice) = event {
            let concern = if notice.level == Level::Info { Concern::Difference } else { Concern::Warning };
            self.0.lock().push(Finding {
                concern,
                origin: notice.origin.clone(),
                message: notice.message.clone(),
                help: None,
            });
        }
    }
}

pub fn run(arguments: &cli::Check, report: &Arc<Report>) -> Result<u8> {
    let config = configure(None, report, |config| arguments.sources.apply(config))?;
    let session = Session::open(config, &arguments.sources, &arguments.playbooks, report)?;
    let warnings = Arc::new(Warnings::default());
    let is_verbose = session.verbosity > 0;
    let options = Options { allows_missing_collections: true, ..Options::default() };
    let run = crate::run::start_with_sink(warnings.clone(), session, options)?;
    let mut playbooks = Vec::new();
    let mut errors = Vec::new();
    for name in &arguments.playbooks {
        match Playbook::locate(&run, name).and_then(|file| Playbook::load(&run, &file)) {
            Ok(playbook) => playbooks.push(playbook),
            Err(error) => errors.push(Finding::of_error(Concern::Error, &error)),
        }
    }
    let mut checked = churten_engine::check(&run, &playbooks);
    run.close();
    checked.findings.extend(errors.into_iter().chain(warnings.0.lock().drain(..)));
    checked.findings.sort_by_cached_key(|finding| {
        (finding.concern, finding.origin.as_ref().map(|origin| (origin.file.clone(), origin.line)))
    });
    let can_run = checked.findings.iter().all(|finding| finding.concern > Concern::Missing);
    if arguments.json {
        print_json(report, as_json(&checked, can_run))?;
    } else {
        report.print(&as_text(&checked, can_run, is_verbose));
    }
    Ok(u8::from(!can_run))
}

fn as_json(checked: &CheckReport, can_run: bool) -> churten_value::Map {
    let usage = |usage: &Usage| -> Value {
        let places = |places: Vec<_>| places.into_iter().map(origin_as_json).collect::<Value>();
        usage.iter().map(|((kind, name), at)| map! { "kind" => *kind, "name" => name.as_str(), "origins" => places(at.iter().map(Option::as_ref).collect()) }).collect()
    };
    let finding = |finding: &Finding| {
        map! {
            "kind" => CONCERNS.iter().find(|(concern, ..)| *concern == finding.concern).map(|(_, name, _)| *name),
            "message" => finding.message.as_str(),
            "help" => finding.help.as_deref(),
            "origin" => origin_as_json(finding.origin.as_ref()),
        }
    };
    map! {
        "supported" => can_run,
        "native" => usage(&checked.native),
        "python" => usage(&checked.python),
        "findings" => checked.findings.iter().map(finding).collect::<Value>(),
    }
}

fn as_text(checked: &CheckReport, can_run: bool, is_verbose: bool) -> String {
    let mut text =
        usage_as_text("Runs natively", &checked.native) + &usage_as_text("Runs through Python", &checked.python);
    for (concern, _, heading) in CONCERNS {
        let mut rest: Vec<&Finding> = checked.findings.iter().filter(|finding| finding.concern == concern).collect();
        if !rest.is_empty() {
            let _ = writeln!(text, "{heading}");
        }
        while let Some(first) = rest.first().copied() {
            let alike = rest.extract_if(.., |other| other.message == first.message && other.help == first.help);
            let places: Vec<String> =
                alike.filter_map(|finding| finding.origin.as_ref()).map(describe_position).collect();
            let lines = first.message.lines().chain(first.help.as_deref());
            text.extend(lines.map(|line| format!("  {line}\n")));
            let shown = if is_verbose { places.len() } else { PLACES };
            text.extend(places.iter().take(shown).map(|place| format!("    {place}\n")));
            if places.len() > shown {
                let _ = writeln!(text, "    and {} more, which -v lists", places.len() - shown);
            }
            text.push('\n');
        }
    }
    text + if can_run { "Nothing unsupported was found." } else { "Some of this cannot run as it is." }
}

/// A paragraph of names for each kind of plugin.
fn usage_as_text(heading: &str, usage: &Usage) -> String {
    let mut text = String::new();
    for kind in ["module", "filter", "test", "lookup", "connection", "become method"] {
        let names: Vec<&str> = usage.keys().filter(|(own, _)| *own == kind).map(|(_, name)| name.as_str()).collect();
        let mut line = format!("  {kind}s:");
        for name in &names {
            if line.len() + name.len() + 2 > WIDTH {
                text += &(std::mem::replace(&mut line, "   ".into()) + "\n");
            }
            let _ = write!(line, " {name},");
        }
        text.extend(line.strip_suffix(',').map(|line| format!("{line}\n")));
    }
    if text.is_empty() { text } else { format!("{heading}\n{text}\n") }
}
