//! An executor that contacts no host. It writes down each `command` task, and ends it as a script says.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use churten_builtins::Runtime;
use churten_config::{Config, settings};
use churten_events::{Event, Sink, Status, Tally};
use churten_inventory::{Context, Inventory};
use churten_python::Python;
use churten_transport::{AgentImage, Links};
use churten_value::{Notice, Result, Str, Value};
use churten_vault::Loader;
use parking_lot::{Condvar, Mutex};

use crate::executor::{Executor, TaskExecutor};
use crate::plan::Builtin;
use crate::render::HostTask;
use crate::result::TaskResult;
use crate::{Console, Options, Playbook, Run, Setup};

/// What a call does in place of succeeding with a change.
#[derive(Clone, Copy)]
pub enum Script {
    Fail,
    Unreachable,
    Panic,
    /// It succeeds once this other call has been made, and fails if that takes too long.
    WaitFor(&'static str),
}

/// A project with the hosts `a`, `b` and `c`. A call is named `HOST:TEXT`, from the task `command: TEXT`.
#[derive(Default)]
pub struct Scenario {
    files: Vec<(&'static str, String)>,
    scripts: Vec<(&'static str, Script)>,
    forks: i64,
}

pub struct Finished {
    /// The calls in their order, with spaces between them.
    pub calls: String,
    pub exit_status: u8,
    recap: Vec<(Str, Tally)>,
}

impl Finished {
    pub fn tally(&self, host: &str) -> Tally {
        self.recap.iter().find(|(name, _)| *name == host).map(|(_, tally)| *tally).unwrap_or_default()
    }
}

impl Scenario {
    /// Each play is the keywords of a YAML flow mapping, without `hosts`.
    pub fn plays(plays: &[&str]) -> Self {
        let playbook = plays.iter().map(|play| format!("- {{hosts: all, gather_facts: false, {play}}}\n")).collect();
        Self { files: vec![("play.yml", playbook)], forks: 1, ..Self::default() }
    }

    pub fn file(mut self, name: &'static str, content: &str) -> Self {
        self.files.push((name, content.into()));
        self
    }

    pub fn script(mut self, call: &'static str, script: Script) -> Self {
        self.scripts.push((call, script));
        self
    }

    pub fn forks(self, forks: i64) -> Self {
        Self { forks, ..self }
    }

    pub fn run(self) -> Finished {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in &self.files {
            fs::write(folder.path().join(name), content).unwrap();
        }
        let sink = Arc::new(RecapSink::default());
        let run = new_run(self.forks, sink.clone());
        let executor = ScriptedExecutor {
            scripts: self.scripts,
            calls: Mutex::default(),
            call_made: Condvar::new(),
            real: TaskExecutor { connections: &run.connections, journal: None },
        };
        let exit_status = Playbook::load(&run, &folder.path().join("play.yml")).unwrap().run_with(&executor).unwrap();
        Finished { calls: executor.calls.into_inner().join(" "), exit_status, recap: sink.0.lock().clone() }
    }
}

fn new_run(forks: i64, sink: Arc<RecapSink>) -> Arc<Run> {
    let mut config = Config::default();
    config.set(settings::DEFAULT_FORKS, forks.into());
    config.set(settings::CHURTEN_PYTHON, "none".into());
    let config = Arc::new(config);
    let loader = Arc::new(Loader::default());
    let context = Context::new(config.clone(), loader.clone(), Arc::new(|_: Notice| {}));
    let setup = Setup {
        runtime: Runtime::new(config.clone(), loader.clone(), None),
        python: Python::new(config.clone(), loader.clone(), sink.clone()),
        inventory: Inventory::load(&["a,b,c".into()], context).unwrap(),
        links: Links::new(AgentImage { key: "", builds: &[] }, None),
        console: Arc::new(NoConsole),
        options: Options::default(),
        config,
        loader,
        sink,
    };
    Run::new(setup).unwrap()
}

struct ScriptedExecutor<'a> {
    scripts: Vec<(&'static str, Script)>,
    calls: Mutex<Vec<String>>,
    call_made: Condvar,
    /// For includes, which need no host.
    real: TaskExecutor<'a>,
}

impl Executor for ScriptedExecutor<'_> {
    fn execute(&self, host_task: HostTask<'_>) -> Result<TaskResult> {
        let task = host_task.task;
        if !task.is(Builtin::Command) {
            return self.real.execute(host_task);
        }
        let text = host_task.scope()?.templar().render(task.written.args.get("_raw_params").unwrap())?.unwrap();
        let call = format!("{}:{text}", host_task.host.name);
        let script = self.scripts.iter().find(|(scripted, _)| *scripted == call).map(|(_, script)| *script);
        let mut calls = self.calls.lock();
        let mut status = Status::Changed;
        if let Some(Script::WaitFor(other)) = script {
            let is_missing = |calls: &mut Vec<String>| !calls.iter().any(|made| made == other);
            if self.call_made.wait_while_for(&mut calls, is_missing, Duration::from_secs(30)).timed_out() {
                status = Status::Failed;
            }
        }
        calls.push(call);
        self.call_made.notify_all();
        let mut result = TaskResult::new(match script {
            Some(Script::Fail) => Status::Failed,
            Some(Script::Unreachable) => Status::Unreachable,
            Some(Script::Panic) => panic!("as scripted"),
            Some(Script::WaitFor(_)) | None => status,
        });
        result.notify = task.context.written(churten_playbook::Keyword::Notify).map(Value::to_text).collect();
        Ok(result)
    }

    fn predict(&self, host_task: HostTask<'_>) -> Result<Vec<churten_events::Proposal>> {
        self.real.predict(host_task)
    }

    fn reset_connection(&self, host_task: HostTask<'_>) -> Result<()> {
        self.calls.lock().push(format!("{}:reset", host_task.host.name));
        Ok(())
    }
}

#[derive(Default)]
struct RecapSink(Mutex<Vec<(Str, Tally)>>);

impl Sink for RecapSink {
    fn emit(&self, event: &Event<'_>) {
        if let Event::Recap { hosts, .. } = event {
            *self.0.lock() = hosts.to_vec();
        }
    }
}

struct NoConsole;

impl Console for NoConsole {
    fn is_interactive(&self) -> bool {
        false
    }

    fn ask(&self, _prompt: &str, _private: bool) -> Result<Option<String>> {
        Ok(None)
    }

    fn pause(&self, _prompt: &str, _pause: crate::Pause) -> Result<String> {
        Ok(String::new())
    }

    fn read_command(&self, _prompt: &str, _completions: &crate::Completions<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    fn answer_command(&self, _text: &str) {}

    fn quit(&self) {}
}
