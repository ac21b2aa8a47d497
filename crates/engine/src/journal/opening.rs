//! Starts a journal. For a resumed run, it checks the options and tells the user what will run again.

use churten_config::settings;
use churten_value::{Error, Level, Notice, Result};
use churten_vault::RecordCipher;
use indexmap::IndexMap;

use super::entries::{Entry, RunRecord};
use super::file::{EarlierFile, JournalFile};
use super::history::{History, HostHistory};
use crate::context::{JournalOptions, RunContext, list_hosts};

pub(super) fn open(options: &JournalOptions, run: &RunContext) -> Result<(JournalFile, RunRecord, History)> {
    let keyring = run.loader.keyring();
    let present_options = deciding_options(options, run);
    let Some(resumed) = &options.resumed else {
        let salt = hex::encode(RecordCipher::new_salt()?);
        let record = RunRecord { options: present_options, salt, order_seed: fastrand::u64(..) };
        let file = JournalFile::new(&options.file, keyring, None)?;
        file.append(&Entry::Run(record.clone()))?;
        return Ok((file, record, History::default()));
    };
    let earlier = EarlierFile::read(resumed, keyring)?;
    let history = History::of(&earlier.entries);
    let record = history.run.clone().ok_or_else(|| Error::failed(format!("{} has no run.", resumed.display())))?;
    for ((name, before), (_, now)) in record.options.iter().zip(&present_options) {
        if before != now {
            return Err(refusal(format!("{name} was '{before}' and is now '{now}'.")));
        }
    }
    let file = JournalFile::new(&options.file, keyring, Some(earlier))?;
    file.queue(&Entry::Resumed)?;
    announce(&history, run);
    ask_about_unanswered(&history, options, run)?;
    Ok((file, record, history))
}

pub(super) fn refusal(reason: String) -> Error {
    Error::failed(format!("The run cannot be resumed: {reason}"))
        .with_help("Undo that change, or run the playbook from its start.")
}

fn deciding_options(options: &JournalOptions, run: &RunContext) -> Vec<(String, String)> {
    let names = options.playbooks.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy());
    let sorted = |mut tags: Vec<String>| {
        tags.sort();
        tags.join(",")
    };
    let all = [
        ("the playbook", names.collect::<Vec<_>>().join(" ")),
        ("--check", if run.options.check { "on" } else { "off" }.into()),
        ("--tags", sorted(run.wanted_tags())),
        ("--skip-tags", sorted(run.config.list(settings::TAGS_SKIP))),
        ("--start-at-task", run.options.start_at_task.clone().unwrap_or_default()),
    ];
    all.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// Each task that `titles_of` gives for some host, as `'Restart' on web1, web2`.
fn list_tasks<'h>(history: &'h History, titles_of: impl Fn(&'h HostHistory) -> Vec<&'h String>) -> Option<String> {
    let mut hosts_by_title = IndexMap::<&String, Vec<&str>>::new();
    for (name, host) in &history.hosts {
        for title in titles_of(host) {
            hosts_by_title.entry(title).or_default().push(name);
        }
    }
    let entries = hosts_by_title.into_iter().map(|(title, hosts)| format!("'{title}' on {}", list_hosts(hosts)));
    if entries.len() == 0 { None } else { Some(entries.collect::<Vec<_>>().join("; ")) }
}

fn announce(history: &History, run: &RunContext) {
    if let Some(tasks) = list_tasks(history, |host| host.stopped_at.iter().map(|task| &task.title).collect()) {
        run.notice(Notice::new(Level::Info, format!("The run goes on at {tasks}.")));
    }
    if let Some(tasks) = list_tasks(history, |host| host.ran_after.iter().map(|task| &task.title).collect()) {
        let message =
            format!("These tasks ran after that. They are not undone, and run again if they are reached: {tasks}.");
        run.notice(Notice::warning(message));
    }
    let withheld = list_tasks(history, |host| {
        let steps = host.finished.iter().chain(&host.unfinished);
        steps.filter(|step| step.must_run_again()).map(|step| &step.task.title).collect()
    });
    if let Some(tasks) = withheld {
        let message = format!(
            "These tasks run again, because their results are secret and the journal had no vault key: {tasks}."
        );
        run.notice(Notice::warning(message));
    }
}

fn ask_about_unanswered(history: &History, options: &JournalOptions, run: &RunContext) -> Result<()> {
    let unanswered = list_tasks(history, |host| {
        host.unfinished.iter().filter(|step| !step.unanswered.is_empty()).map(|step| &step.task.title).collect()
    });
    let Some(tasks) = unanswered else { return Ok(()) };
    let message = format!("These tasks were sent and never answered, so they may have run: {tasks}.");
    if !options.reruns_unanswered && !run.console.is_interactive() {
        return Err(Error::failed(message).with_help("Look at the hosts. To run these again, add --rerun-unanswered."));
    }
    if options.reruns_unanswered {
        run.notice(Notice::warning(message));
        return Ok(());
    }
    let answer = run.console.ask(&format!("{message}\nRun them again? (y/N) "), false)?.unwrap_or_default();
    if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        Ok(())
    } else {
        Err(Error::failed("The run was not resumed, and the journal is as it was."))
    }
}
