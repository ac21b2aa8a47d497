//! Callback plugins, which one worker keeps for a whole run. What they print comes back, for the caller to show.

use std::collections::{HashMap, HashSet};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;

use churten_config::settings;
use churten_events::{Event, PlayDetails, TaskDetails};
use churten_value::{Error, Map, Result, Value, map};

use crate::callback_fields::{fields, method};
use crate::parent::ParentProcess;
use crate::values::SharedMappings;
use crate::worker::Worker;
use crate::{CallError, Python, PythonCall, with_time_limit};

pub struct Callbacks {
    python: Arc<Python>,
    worker: Worker,
    /// The methods that some plugin has.
    methods: HashSet<String>,
    printed: Vec<Printed>,
    /// They last for the run, since a callback may keep `hostvars` from one event to the next.
    handles: SharedMappings,
    scopes: Scopes,
}

/// The running play and its tasks so far, whose variables a callback may ask for.
#[derive(Default)]
struct Scopes {
    play: Option<Arc<dyn PlayDetails>>,
    tasks: HashMap<u64, Arc<dyn TaskDetails>>,
}

/// What callbacks need to know to lay out their own text.
#[derive(Clone, Copy)]
pub struct Screen {
    pub has_color: bool,
    pub columns: usize,
}

impl Scopes {
    fn note(&mut self, event: &Event<'_>) {
        match event {
            Event::PlayStart(play) => *self = Self { play: Some(play.details.clone()), tasks: HashMap::new() },
            Event::TaskStart(task) => {
                self.tasks.insert(task.id, task.details.clone());
            }
            _ => {}
        }
    }

    /// A task that has not started has the play's.
    fn variables(&self, request: &Map) -> Result<Map> {
        let host = request.get_str("host");
        let task = request.get("task").and_then(Value::as_i64).and_then(|id| self.tasks.get(&id.unsigned_abs()));
        match (task, &self.play) {
            (Some(task), _) => task.variables(host),
            (None, Some(play)) => play.variables(host),
            (None, None) => Ok(Map::new()),
        }
    }
}

pub enum Printed {
    /// `color` is a name as the `[colors]` settings take it.
    Text { text: String, color: Option<String>, stderr: bool },
    /// The place at which a callback asks for the error of the event's result, if it has one.
    Error { stderr: bool },
}

/// Why a callback is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadReason {
    Stdout,
    Enabled,
    /// It lies in one of the user's folders, and runs unless it has to be named.
    Found,
}

impl Python {
    /// The files in the user's folders of callbacks.
    pub fn callback_files(&self) -> Vec<PathBuf> {
        self.folders.files(&self.config, "callback", settings::DEFAULT_CALLBACK_PLUGIN_PATH)
    }
}

impl Callbacks {
    /// `flags` are the command line's, under the names that plugins know them by.
    pub fn start(python: &Arc<Python>, flags: Map, extra_vars: &Map, screen: Screen) -> Result<Self, CallError> {
        let (ours, theirs) =
            UnixStream::pair().map_err(|error| Error::failed(format!("Could not start a Python process: {error}")))?;
        let worker = python.fork(Some(&theirs))?;
        *python.callback_parent.lock() = Some(ParentProcess { socket: ours.into(), prepared: Default::default() });
        let mut callbacks = Self {
            python: python.clone(),
            worker,
            methods: HashSet::new(),
            printed: Vec::new(),
            handles: SharedMappings::default(),
            scopes: Scopes::default(),
        };
        let arguments = map! {
            "flags" => flags, "extra_vars" => extra_vars.clone(), "has_color" => screen.has_color, "columns" => screen.columns,
        };
        callbacks.call("callbacks.prepare", arguments)??;
        Ok(callbacks)
    }

    /// After the outer error, the process is gone.
    fn call(&mut self, function: &str, arguments: Map) -> Result<Result<Map>> {
        let serve = |what: &str, request: &Map| match what {
            "loaded_files" => Ok(self.python.loader.loaded_files().iter().map(PathBuf::as_path).collect()),
            _ => Ok(self.scopes.variables(request)?.into()),
        };
        let call = PythonCall { function, arguments, serve: Some(&serve), ..PythonCall::default() };
        // A task's `timeout` is not for those who only watch it.
        let answer =
            with_time_limit(None, || self.python.exchange_messages(&mut self.worker, &call, &mut self.handles))?;
        let answer = answer.map(|answer| answer.as_map().cloned().unwrap_or_default()).map_err(Error::from);
        let pieces =
            answer.iter().filter_map(|answer| answer.get("printed")?.as_list()).flatten().filter_map(Value::as_list);
        self.printed.extend(pieces.filter_map(|piece| match &piece[..] {
            [Value::None, _, stderr] => Some(Printed::Error { stderr: stderr.is_truthy() }),
            [text, color, stderr] => Some(Printed::Text {
                text: text.to_string(),
                color: color.as_str().map(String::from),
                stderr: stderr.is_truthy(),
            }),
            _ => None,
        }));
        self.printed.push(Printed::Text { text: self.worker.printed(), color: None, stderr: false });
        Ok(answer)
    }

    pub fn load(&mut self, name: &str, reason: LoadReason) -> Result<()> {
        let reason = match reason {
            LoadReason::Stdout => "stdout",
            LoadReason::Enabled => "enabled",
            LoadReason::Found => "found",
        };
        let answer = self.call("callbacks.load", map! { "name" => name, "reason" => reason })??;
        self.methods.extend(answer.get("methods").and_then(Value::as_list).into_iter().flatten().map(Value::to_string));
        Ok(())
    }

    /// False for the events that no callback ever hears.
    pub fn have_method_for(event: &Event<'_>) -> bool {
        method(event).is_some()
    }

    /// Whether a result or a variable that the callbacks got has held an escape character.
    pub fn has_been_sent_escapes(&self) -> bool {
        self.worker.has_been_sent_escapes
    }

    /// After an error, no callback can hear any more. One that merely raises gets a warning.
    pub fn handle_event(&mut self, event: &Event<'_>) -> Result<()> {
        self.scopes.note(event);
        let is_wanted = |method: &&str| {
            self.methods.contains(*method) || (matches!(event, Event::PlayStart(_)) && !self.methods.is_empty())
        };
        let Some(method) = method(event).filter(is_wanted) else { return Ok(()) };
        self.call("callbacks.handle_event", map! { "method" => method, "fields" => fields(event) })?.map(drop)
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.call("callbacks.close", Map::new())?.map(drop)
    }

    /// What has been printed since this was last asked.
    pub fn printed(&mut self) -> Vec<Printed> {
        self.printed.drain(..).filter(|piece| !matches!(piece, Printed::Text { text, .. } if text.is_empty())).collect()
    }
}
