//! Runs playbooks and ad hoc tasks: it gives the engine a session, the agent and the terminal.

use std::path::PathBuf;
use std::sync::Arc;

use churten_config::{PluginName, settings};
use churten_engine::{Completions, Console, JournalOptions, Listing, Options, Pause, Playbook, Run, Setup};
use churten_events::{Event, Sink};
use churten_report::Report;
use churten_transport::Links;
use churten_value::{Error, ErrorKind, Map, Notice, Notices, Result, Str, json, map, yaml};

use crate::callbacks::PythonCallbackSink;
use crate::differences::DifferenceList;
use crate::session::Session;
use crate::{agent, cli, line_editor, signals, terminal};

struct Terminal(Arc<Report>);

impl Console for Terminal {
    fn is_interactive(&self) -> bool {
        terminal::is_interactive()
    }

    fn ask(&self, prompt: &str, private: bool) -> Result<Option<String>> {
        self.0.yield_terminal();
        terminal::ask(prompt, private)
    }

    fn pause(&self, prompt: &str, pause: Pause) -> Result<String> {
        self.0.yield_terminal();
        terminal::pause(prompt, pause)
    }

    fn read_command(&self, prompt: &str, completions: &Completions<'_>) -> Result<Option<String>> {
        self.0.yield_terminal();
        line_editor::read_line(prompt, completions)
    }

    fn answer_command(&self, text: &str) {
        self.0.yield_terminal();
        line_editor::show(text);
    }

    fn quit(&self) {
        signals::interrupt();
    }
}

pub fn start(session: Session, options: Options) -> Result<Arc<Run>> {
    let event_sink: Arc<dyn Sink> = match &session.python_callbacks {
        Some(python_callbacks) => python_callbacks.clone(),
        None => session.sink.clone(),
    };
    start_with_sink(event_sink, session, options)
}

pub fn start_with_sink(event_sink: Arc<dyn Sink>, session: Session, options: Options) -> Result<Arc<Run>> {
    let Session {
        config,
        loader,
        runtime,
        python,
        inventory,
        extra_vars,
        sink,
        verbosity,
        connection_password,
        become_password,
        ssh_agent,
        ..
    } = session;
    let options = Options { extra_vars, verbosity, connection_password, become_password, ..options };
    let links = Links::new(agent::IMAGE, ssh_agent);
    let console = Arc::new(Terminal(sink.clone()));
    Run::new(Setup { config, loader, runtime, python, inventory, links, sink: event_sink, console, options })
}

fn options(flags: &cli::Running) -> Options {
    Options {
        check: flags.check,
        confirm: flags.confirm,
        flush_cache: flags.sources.flush_cache,
        live: flags.watching.live,
        ..Options::default()
    }
}

fn journal_options(arguments: &cli::Playbook) -> Option<JournalOptions> {
    if arguments.only_lists() {
        return None;
    }
    Some(JournalOptions {
        file: arguments.journal.clone().or(arguments.resume.clone())?,
        resumed: arguments.resume.clone(),
        reruns_unanswered: arguments.rerun_unanswered,
        playbooks: arguments.playbooks.clone(),
    })
}

/// Does the work of a run, which a signal may wind up early.
fn run_until_done_or_interrupted(
    run: &Arc<Run>,
    python_callbacks: Option<&PythonCallbackSink>,
    differences: &DifferenceList,
    work: impl FnOnce() -> Result<u8>,
) -> Result<u8> {
    let _interrupt_guard = signals::on_interrupt({
        let run = run.clone();
        move || run.interrupt()
    });
    let status = work();
    let concluded = run.conclude(matches!(status, Ok(0)) && !run.is_interrupted());
    python_callbacks.into_iter().for_each(PythonCallbackSink::close);
    run.close();
    differences.print();
    status.and_then(|status| concluded.map(|()| status))
}

pub fn playbook(session: Session, arguments: &cli::Playbook) -> Result<u8> {
    let report = session.sink.clone();
    let python_callbacks = session.python_callbacks.clone();
    let differences = DifferenceList::of(&session);
    let run = start(
        session,
        Options {
            step: arguments.step,
            start_at_task: arguments.start_at_task.clone(),
            journal: journal_options(arguments),
            ..options(&arguments.running)
        },
    )?;
    let files = arguments.playbooks.iter().map(|name| Playbook::locate(&run, name)).collect::<Result<Vec<_>>>()?;
    if arguments.only_lists() {
        let listing =
            Listing { hosts: arguments.running.list_hosts, tasks: arguments.list_tasks, tags: arguments.list_tags };
        for file in &files {
            let playbook = Playbook::load(&run, file)?;
            report.print(playbook.list(listing)?.trim_end_matches('\n'));
        }
        return Ok(0);
    }
    run_until_done_or_interrupted(&run, python_callbacks.as_deref(), &differences, || {
        for file in &files {
            let playbook = Playbook::load(&run, file)?;
            python_callbacks.iter().for_each(|python_callbacks| python_callbacks.load_found());
            let status = playbook.run()?;
            if status != 0 || run.is_interrupted() {
                return Ok(status);
            }
        }
        if let Some(name) = run.missed_start() {
            let message =
                format!("No matching task \"{name}\" found. Note: --start-at-task can only follow static includes.");
            report.emit(&Event::Error(&Error::failed(message)));
        }
        Ok(0)
    })
}

pub fn adhoc(session: Session, arguments: &cli::Adhoc) -> Result<u8> {
    let report = session.sink.clone();
    let config = session.config.clone();
    let hosts = match session.targets(&arguments.pattern) {
        Err(error) if error.kind() == ErrorKind::Failed && arguments.running.sources.limit.is_none() => {
            report.notice(Notice::warning("No hosts matched, nothing to do"));
            Vec::new()
        }
        hosts => hosts?,
    };
    if arguments.running.list_hosts {
        report.print(
            &hosts.iter().fold(format!("  hosts ({}):", hosts.len()), |text, host| format!("{text}\n    {host}")),
        );
        return Ok(0);
    }
    let module = config.text(settings::DEFAULT_MODULE_NAME).unwrap_or("command");
    let words = config.text(settings::DEFAULT_MODULE_ARGS).unwrap_or_default();
    let mut task = adhoc_task(module, words, &arguments.pattern)?;
    if arguments.background > 0 {
        task.update(&map! { "async" => arguments.background, "poll" => config.get(settings::DEFAULT_POLL_INTERVAL) });
    }
    let play = map! { "name" => "Ansible Ad-Hoc", "hosts" => arguments.pattern.as_str(), "gather_facts" => false, "tasks" => vec![task] };
    let base = config.text(settings::PLAYBOOK_DIR).map_or_else(|| PathBuf::from("."), PathBuf::from);
    let python_callbacks = session.python_callbacks.clone().inspect(|python_callbacks| python_callbacks.load_found());
    let differences = DifferenceList::of(&session);
    let run = start(session, options(&arguments.running))?;
    run_until_done_or_interrupted(&run, python_callbacks.as_deref(), &differences, || {
        Playbook::of_play(&run, &play.into(), &base)?.run()
    })
}

fn adhoc_task(module: &str, words: &str, pattern: &str) -> Result<Map> {
    let short = PluginName::shortest(module);
    if words.is_empty() && ["command", "shell", "raw", "script"].contains(&short) {
        let hint = if pattern.ends_with(".yml") { " (did you mean to run a playbook?)" } else { "" };
        return Err(Error::new(ErrorKind::Options, format!("No argument passed to {module} module{hint}")));
    }
    if short == "import_playbook" {
        return Err(Error::new(ErrorKind::Options, format!("'{module}' is not a valid action for ad-hoc commands")));
    }
    let written = if words.starts_with('{') && json::parse(words).is_ok() {
        yaml::load(words, &yaml::Source { trusted: true, ..yaml::Source::default() })?
    } else {
        Str::from(words).with_trust(true).into()
    };
    Ok(map! { module => written })
}
