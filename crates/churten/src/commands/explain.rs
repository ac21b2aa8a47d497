//! `churten explain`: shows where one host's variable gets its value.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use churten_config::settings;
use churten_engine::{
    Definition, Explanation, Options, Playbook, Setting, describe_definitions, describe_position, describe_value,
};
use churten_report::Report;
use churten_value::{Error, ErrorKind, Map, Origin, Result, Value, map};

use super::{origin_as_json, print_json};
use crate::session::{Session, configure};
use crate::{cli, extra_vars};

pub fn run(arguments: &cli::Explain, report: &Arc<Report>) -> Result<u8> {
    let name = &arguments.variable;
    if let Some((whole, _)) = name.split_once(['.', '[']) {
        let error = Error::new(
            ErrorKind::Options,
            format!("'{name}' is a part of a variable, and only a whole one is defined."),
        );
        return Err(error.with_help(format!("Ask for '{whole}'.")));
    }
    let config = configure(None, report, |config| arguments.sources.apply(config))?;
    let session = Session::open(config, &arguments.sources, arguments.playbook.as_slice(), report)?;
    let each =
        arguments.sources.extra_vars.chunks(1).map(|given| extra_vars::read(given, &session.config, &session.loader));
    let extra = each.collect::<Result<Vec<_>>>()?;
    let base = session.config.text(settings::PLAYBOOK_DIR).map_or_else(|| PathBuf::from("."), PathBuf::from);
    let run = crate::run::start(session, Options { allows_missing_collections: true, ..Options::default() })?;
    let playbook =
        arguments.playbook.as_ref().map(|name| Playbook::load(&run, &Playbook::locate(&run, name)?)).transpose();
    let plays = playbook
        .and_then(|playbook| churten_engine::explain(&run, name, &arguments.host, playbook.as_ref(), &base, &extra));
    run.close();
    let plays = plays?;
    if arguments.json {
        let plays: Value = plays.iter().map(as_json).collect();
        print_json(report, map! { "variable" => name.as_str(), "host" => arguments.host.as_str(), "plays" => plays })?;
    } else {
        report.print(&plays.iter().map(|play| as_text(name, play)).collect::<Vec<_>>().join("\n"));
    }
    let is_known =
        |play: &Explanation| !play.later.is_empty() || play.settings.iter().any(|setting| setting.value.is_some());
    Ok(u8::from(!plays.iter().any(is_known)))
}

fn at(origin: Option<&Origin>) -> String {
    origin.map(|origin| format!(" ({})", describe_position(origin))).unwrap_or_default()
}

fn as_text(name: &str, play: &Explanation) -> String {
    let mut text =
        play.play.as_ref().map(|(name, origin)| format!("Play '{name}'{}\n", at(origin.as_ref()))).unwrap_or_default();
    for setting in &play.settings {
        text.extend(
            setting.task.as_ref().map(|(name, origin)| format!("\nBut at the task '{name}'{}\n", at(origin.as_ref()))),
        );
        let _ = match &setting.value {
            Some(Ok(value)) => writeln!(text, "{name} = {}", describe_value(value)),
            Some(Err(reason)) => writeln!(text, "{name}: {reason}"),
            None => writeln!(text, "{name} is not defined."),
        };
        if setting.reads_hostvars {
            text.push_str("  it reads hostvars, to which facts and tasks add during a run\n");
        }
        if setting.value.is_some() && setting.definitions.is_empty() {
            text.push_str("  provided by Churten\n");
        }
        text += &describe_definitions(&setting.definitions, setting.is_merged);
    }
    text.extend(play.near.as_ref().map(|near| format!("Did you mean '{near}'?\n")));
    text.push_str(if play.later.is_empty() { "" } else { "\nDuring a run, it may be set by\n" });
    text.extend(play.later.iter().map(|later| format!("  {}{}\n", later.by, at(later.origin.as_ref()))));
    text
}

fn as_json(play: &Explanation) -> Map {
    let named =
        |name: &str, origin: &Option<Origin>| map! { "name" => name, "origin" => origin_as_json(origin.as_ref()) };
    let definition = |each: &Definition| {
        map! {
            "level" => each.level.as_str(),
            "origin" => origin_as_json(each.origin.as_ref()),
            "written" => each.written.clone(),
            "vaulted" => each.written.is_none(),
        }
    };
    let setting = |setting: &Setting| {
        map! {
            "task" => setting.task.as_ref().map(|(name, origin)| named(name, origin)),
            "defined" => setting.value.is_some(),
            "value" => setting.value.clone().and_then(Result::ok),
            "not_shown" => setting.value.clone().and_then(Result::err),
            "reads_hostvars" => setting.reads_hostvars,
            "merged" => setting.is_merged,
            "definitions" => setting.definitions.iter().map(definition).collect::<Value>(),
        }
    };
    map! {
        "play" => play.play.as_ref().map(|(name, origin)| named(name, origin)),
        "settings" => play.settings.iter().map(setting).collect::<Value>(),
        "at_run_time" => play.later.iter().map(|later| named(later.by, &later.origin)).collect::<Value>(),
    }
}
