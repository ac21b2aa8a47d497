//! `churten check`: shows what the engine finds when it reads some playbooks without running them.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use churten_builtins::Difference;
use churten_engine::{CheckReport, Concern, Finding, Options, Playbook, Usage, describe_position};
use churten_events::{Event, Sink};
use churten_release::Release;
use churten_report::Report;
use churten_value::{Level, Origin, Result, Value, map};
use parking_lot::Mutex;

use super::{origin_as_json, print_json};
use crate::cli;
use crate::followed_release::FollowedRelease;
use crate::session::{Session, configure};

/// Each concern with its name in JSON and its heading.
const CONCERNS: [(Concern, &str, &str); 10] = [
    (Concern::Error, "error", "Cannot start"),
    (Concern::Unsupported, "unsupported", "Unsupported"),
    (Concern::Missing, "unsupported", "Is not installed, or does not exist"),
    (Concern::Fault, "fault", "Fails if it is reached, as under Ansible"),
    (Concern::Changed, "changed_in_2_19", "Changed its meaning in Ansible 2.19"),
    (Concern::Upgrade, "changes_with_release", "Means something else under the other release"),
    (Concern::HandedOver, "handed_to_python", "Runs through Python because of an argument"),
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
    let config = configure(None, report, |config| {
        arguments.sources.apply(config);
        arguments.against.into_iter().for_each(|release| config.compare_with(release));
    })?;
    let followed = FollowedRelease::choose(&config, &**report)?;
    let session = Session::open(config.clone(), &arguments.sources, &arguments.playbooks, report)?;
    let is_verbose = session.verbosity > 0;
    let keyring = session.loader.keyring().clone();
    let runtime = session.runtime.clone();
    let mut checked = check(session, arguments)?;
    if let Some(release) = arguments.against {
        let mut other_config = config;
        other_config.follow(release.into());
        let other = Session::open_with_keys(other_config, keyring, &arguments.sources, &arguments.playbooks, report)?;
        add_changes(&mut checked, release, check(other, arguments)?, runtime.differences());
    }
    checked.findings.sort_by_cached_key(|finding| {
        (finding.concern, finding.origin.as_ref().map(|origin| (origin.file.clone(), origin.line)))
    });
    let can_run = checked.findings.iter().all(|finding| finding.concern > Concern::Missing);
    if arguments.json {
        let mut document = as_json(&checked, can_run);
        let rules = map! { "release" => followed.version.release.to_string(), "reason" => followed.reason };
        document.insert("rules", rules);
        print_json(report, document)?;
    } else {
        report.print(&format!("{}\n\n{}", followed.sentence(), as_text(&checked, can_run, is_verbose)));
    }
    Ok(u8::from(!can_run))
}

fn check(session: Session, arguments: &cli::Check) -> Result<CheckReport> {
    let warnings = Arc::new(Warnings::default());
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
    Ok(checked)
}

/// Adds what only the other release finds fault with, and then the places whose values differ.
fn add_changes(checked: &mut CheckReport, release: Release, other: CheckReport, differences: Vec<Difference>) {
    let faults = other.findings.into_iter().filter(|finding| finding.concern <= Concern::Changed);
    let as_change = |finding: Finding| Finding {
        concern: Concern::Upgrade,
        message: match finding.concern {
            Concern::Changed => finding.message,
            _ => format!("It fails under {release}. {}", finding.message),
        },
        ..finding
    };
    let mut changes: Vec<Finding> =
        faults.filter(|finding| !checked.findings.contains(finding)).map(as_change).collect();
    let line = |origin: &Origin| (origin.file.clone(), origin.line);
    let listed: HashSet<_> = changes.iter().filter_map(|finding| finding.origin.as_ref()).map(line).collect();
    for Difference { origin, message, mend } in differences {
        if !listed.contains(&line(&origin)) {
            changes.push(Finding { concern: Concern::Upgrade, origin: Some(origin), message, help: Some(mend.into()) });
        }
    }
    checked.findings.extend(changes);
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
