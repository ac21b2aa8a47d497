//! One host's stay in the debugger at one task: it reads commands, answers them, and keeps the changes for a `redo`.

use std::sync::Arc;

use churten_builtins::{Scope as _, Templar};
use churten_events::Outcome;
use churten_value::{Error, ErrorKind, Map, Notice, Result, Str, Value, map};

use super::command::{self, Command};
use super::completion::complete;
use super::printing::pretty;
use crate::plan::{Nodes, Task, roles_in};
use crate::render::{HostTask, RenderedTask, task_keywords};
use crate::vars::{Definition, Sources, describe_definitions, describe_value};

#[derive(PartialEq, Eq)]
pub(crate) enum Decision {
    Redo,
    /// The result stands.
    Continue,
}

pub(crate) struct Debugger<'a> {
    original: HostTask<'a>,
    plan: &'a Nodes,
    /// With the person's changes to its arguments.
    task: Arc<Task>,
    variables: Map,
    /// What `task.args` shows.
    shown_args: Map,
}

impl<'a> Debugger<'a> {
    pub fn new(original: HostTask<'a>, plan: &'a Nodes) -> Self {
        Self { original, plan, task: original.task.clone(), variables: Map::new(), shown_args: Map::new() }
    }

    /// The task as a `redo` runs it.
    pub fn host_task(&self) -> HostTask<'_> {
        HostTask { task: &self.task, debugger_vars: Some(&self.variables), ..self.original }
    }

    pub fn stop_at(&mut self, outcome: &Outcome) -> Result<Decision> {
        let run = self.original.run();
        if !run.console.is_interactive() {
            let message = "The task debugger does not stop here, because standard input is not a terminal.";
            run.notice(Notice::warning(message).at(self.task.origin()));
            return Ok(Decision::Continue);
        }
        let _turn = run.progress.terminal_turn.lock();
        self.show_args(&outcome.args, outcome.result.contains_key("censored"));
        let prompt = format!("[{}] {} (debug)> ", self.original.host.name, self.title());
        while !run.stop.is_raised() {
            run.sink.flush();
            let templar = self.templar(outcome)?;
            let line = run.console.read_command(&prompt, &|before_cursor| complete(templar.scope(), before_cursor))?;
            let answer = match line.as_deref().map_or(Ok(Command::Quit), Command::parse) {
                Ok(Command::Redo) => return Ok(Decision::Redo),
                Ok(Command::Continue) => break,
                Ok(Command::Quit) => {
                    run.console.quit();
                    break;
                }
                Ok(command) => self.obey(&command, &templar, outcome),
                Err(error) => Err(error),
            };
            match answer {
                Ok(None) => {}
                Ok(Some(text)) => run.console.answer_command(&text),
                Err(error) => {
                    let help = error.chain().find_map(Error::help).unwrap_or_default();
                    run.console.answer_command(&format!("*** {error}\n{help}"));
                }
            }
        }
        Ok(Decision::Continue)
    }

    /// Gives what is to be shown.
    fn obey(&mut self, command: &Command<'_>, templar: &Templar, outcome: &Outcome) -> Result<Option<String>> {
        match *command {
            Command::Help => return Ok(Some(command::HELP.into())),
            Command::Print("task") => return Ok(Some(self.title())),
            Command::Print("host") => return Ok(Some(self.original.host.name.to_string())),
            Command::Print("result") => return Ok(Some(pretty(&outcome.result.clone().into()))),
            Command::Print("task_vars") => return Ok(Some(pretty(&self.host_task().scope()?.all_variables()?.into()))),
            Command::Print("task.args") => return Ok(Some(pretty(&self.shown_args.clone().into()))),
            Command::Print(expression) => return Ok(Some(pretty(&evaluate(expression, templar)?))),
            Command::Explain(name) => return self.explain(name).map(Some),
            Command::SetVariable { name, expression } => {
                self.variables.insert(name, assigned_value(expression, templar)?);
            }
            Command::SetArgument { name, expression } => {
                let value = assigned_value(expression, templar)?;
                self.shown_args.insert(name, value.clone());
                self.set_argument(name, value);
            }
            Command::RemoveArgument(name) => {
                if self.shown_args.remove(name).is_none() && !self.task.written.args.contains_key(name) {
                    return Err(Error::failed(format!("The task has no argument '{name}'.")));
                }
                // That also hides the argument if it comes from `module_defaults` or `args`.
                self.set_argument(name, Str::from("{{ omit }}").with_trust(true).into());
            }
            Command::UpdateTask => self.update_task()?,
            Command::Nothing | Command::Redo | Command::Continue | Command::Quit => {}
        }
        Ok(None)
    }

    fn title(&self) -> String {
        format!("{}: {}", if self.task.is_handler { "HANDLER" } else { "TASK" }, self.original.shown.name)
    }

    /// A loop, or a task that was skipped or could not be rendered, has only its arguments as they are written.
    fn show_args(&mut self, rendered: &Map, is_hidden: bool) {
        self.shown_args = if is_hidden {
            Map::new()
        } else if rendered.is_empty() {
            self.task.written.args.clone()
        } else {
            rendered.clone()
        };
    }

    fn set_argument(&mut self, name: &str, value: Value) {
        let mut written = churten_playbook::Task::clone(&self.task.written);
        written.args.insert(name, value);
        self.task = Arc::new(Task { written: Arc::new(written), ..self.task.duplicate() });
    }

    fn update_task(&mut self) -> Result<()> {
        self.task = self.original.task.clone();
        let templar = self.host_task().scope()?.templar();
        let mut rendered = RenderedTask::for_reporting(self.host_task(), &templar);
        let completed =
            if self.task.written.source.is_some() { Ok(()) } else { rendered.complete(self.host_task(), &templar) };
        self.show_args(&rendered.args, rendered.no_log);
        completed
    }

    /// It has the debugger's own names on top of the task's variables.
    fn templar(&self, outcome: &Outcome) -> Result<Templar> {
        let scope = self.host_task().scope()?;
        let task_vars = scope.variable("vars")?;
        let mut task = task_keywords(self.original.run(), &self.task);
        task.update(&map! {
            "action" => &self.task.written.action, "args" => self.shown_args.clone(), "name" => self.original.name(),
        });
        let name = &self.original.host.name;
        let host_vars = match scope.variable("hostvars")? {
            Some(Value::Object(hostvars)) => hostvars.get(&name.into())?,
            _ => None,
        };
        let host = map! { "name" => name, "groups" => scope.variable("group_names")?, "vars" => host_vars };
        let mut result = outcome.result.clone();
        result.insert("_result", outcome.result.clone());
        Ok(scope
            .templar()
            .with_variables(map! { "task" => task, "task_vars" => task_vars, "host" => host, "result" => result }))
    }

    fn explain(&self, name: &str) -> Result<String> {
        let run = self.original.run();
        let scope = self.host_task().scope()?;
        let Some(written) = scope.variable(name)? else {
            let names = scope.variable_names();
            return Err(
                Error::failed(format!("'{name}' is not defined.")).suggesting(name, names.iter().map(Str::as_str))
            );
        };
        let sources = Sources {
            play: self.original.play,
            roles: &roles_in(self.plan),
            host: self.original.host,
            extra: std::slice::from_ref(&run.options.extra_vars),
            is_running: true,
        };
        let mut definitions = sources.definitions(name, Some(&self.task.context), &scope)?;
        if let Some(value) = self.variables.get(name) {
            definitions.push(Definition { level: "the debugger".into(), origin: None, written: Some(value.clone()) });
        }
        definitions.reverse();
        let is_merged = run.merges_hashes() && written.as_map().is_some();
        let counting = if is_merged { definitions.len() } else { 1 };
        let value = if definitions.iter().take(counting).any(|definition| definition.written.is_none()) {
            ": vaulted, so it is not shown".into()
        } else {
            match scope.templar().render(&written) {
                Ok(Some(value)) => format!(" = {}", describe_value(&value)),
                Ok(None) => ": omit".into(),
                Err(error) => format!(": fails: {error}"),
            }
        };
        let places = if definitions.is_empty() {
            "  provided by Churten".into()
        } else {
            describe_definitions(&definitions, is_merged)
        };
        Ok(format!("{name}{value}\n{places}"))
    }
}

fn evaluate(expression: &str, templar: &Templar) -> Result<Value> {
    let trusted = |text: &str| Str::from(text).with_trust(true);
    let value = if expression.starts_with("{{") || expression.starts_with("{%") {
        templar.render(&trusted(expression).into()).map(Option::unwrap_or_default)
    } else {
        // In parentheses, `a, b` gives both values. Ansible's templates give such a tuple as a list.
        templar.evaluate(&trusted(&format!("({expression})")))
    };
    value.map_err(|error| {
        if error.kind() == ErrorKind::Undefined || error.chain().any(|cause| cause.help().is_some()) {
            return error;
        }
        error.with_help("The debugger evaluates Jinja, not Python. `help` lists its commands.")
    })
}

/// Text that the person typed may be a template, as text in a playbook may. Text that came from a host stays text.
fn assigned_value(expression: &str, templar: &Templar) -> Result<Value> {
    match command::text_of_literal(expression).map(|text| Str::from(text).with_trust(true)) {
        Some(text) if text.is_template() => Ok(text.into()),
        _ => evaluate(expression, templar),
    }
}
