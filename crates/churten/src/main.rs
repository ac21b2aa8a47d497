//! The `churten` command: it reads the arguments, wires the crates together and gives the exit status.
//! Called through a link with the name of an Ansible command, it is that command.

mod agent;
mod callbacks;
mod cli;
mod commands;
mod differences;
mod extra_vars;
mod followed_release;
mod line_editor;
mod passwords;
mod run;
mod session;
mod signals;
mod ssh_agent;
mod terminal;
mod terminal_modes;
mod version;

use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use churten_config::Config;
use churten_events::{Event, Sink};
use churten_report::{Report, Streams};
use churten_value::{ErrorKind, Result};

use cli::{Command, Invocation, Request};
use followed_release::FollowedRelease;
use session::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Templates, includes and values are walked by recursion, each within its own limit of depth.
const STACK: usize = 64 << 20;

/// Ansible's status for a fault of its own.
const FAULT: u8 = 250;

fn main() -> ExitCode {
    let main = thread::Builder::new().name("main".into()).stack_size(STACK).spawn(start);
    ExitCode::from(main.ok().and_then(|main| main.join().ok()).unwrap_or(FAULT))
}

fn start() -> u8 {
    let invocation = match Invocation::parse(std::env::args_os().collect()) {
        Ok(invocation) => invocation,
        Err(answer) => {
            // Help that nobody reads is no failure.
            let _ = answer.print();
            return if answer.use_stderr() { 2 } else { 0 };
        }
    };
    let report = Report::new(Streams::standard(stop_unheard));
    let outcome = signals::watch(&report).and_then(|()| dispatch(&invocation, &report));
    let outcome = outcome.inspect_err(|error| report.emit(&Event::Error(error)));
    let finished = report.finish().inspect_err(|error| report.emit(&Event::Error(error)));
    match outcome.and_then(|status| finished.map(|()| status)).map_err(|error| error.kind()) {
        Ok(status) => status,
        Err(ErrorKind::Parse) => 4,
        Err(ErrorKind::Options) => 5,
        Err(_) => 1,
    }
}

/// Ends the process as a closed pipe ends any other. Each host finishes the item that it is at.
#[expect(clippy::exit, reason = "any thread may find that the output is closed")]
fn stop_unheard() {
    std::process::exit(128 + rustix::process::Signal::PIPE.as_raw());
}

fn dispatch(invocation: &Invocation, report: &Arc<Report>) -> Result<u8> {
    let command = match &invocation.request {
        Request::Version => {
            let config = Config::load(&**report)?;
            let followed = FollowedRelease::choose(&config, &**report)?;
            report.print(&version::describe(invocation.alias, &config, &followed));
            return Ok(0);
        }
        Request::Run(command) => &**command,
    };
    let alias = invocation.alias;
    match command {
        Command::Playbook(arguments) => run::playbook(Session::for_playbook(arguments, alias, report)?, arguments),
        Command::Adhoc(arguments) => run::adhoc(Session::for_adhoc(arguments, alias, report)?, arguments),
        Command::Inventory(arguments) => {
            commands::inventory::show(&Session::for_inventory(arguments, alias, report)?, arguments)
        }
        Command::Check(arguments) => commands::check::run(arguments, report),
        Command::Explain(arguments) => commands::explain::run(arguments, report),
        Command::Vault(arguments) => commands::vault::run(arguments, alias, report),
        Command::Pull(arguments) => commands::pull::run(arguments, alias, report),
        Command::Config(arguments) => commands::config::run(arguments, report),
        Command::Galaxy(arguments) => commands::hand_over::run("galaxy", arguments, report),
        Command::Doc(arguments) => commands::hand_over::run("doc", arguments, report),
        Command::Console(arguments) => commands::hand_over::run("console", arguments, report),
        Command::Link { folder } => commands::link::make(folder, report),
        Command::Completions { shell } => commands::manual::completions(*shell),
        Command::Manual { folder } => commands::manual::pages(folder.as_deref()),
    }
}
