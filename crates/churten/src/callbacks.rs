//! Decides which callbacks run in Python, and passes them each event after the report has had it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::{Config, settings};
use churten_events::{Event, Sink};
use churten_python::{CallError, Callbacks, LoadReason, Printed, Python, Screen};
use churten_report::{Report, Sequences, is_native_callback};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Interruption, Map, Notice, Notices, Result};
use parking_lot::Mutex;

pub struct PythonCallbackSink {
    report: Arc<Report>,
    python: Arc<Python>,
    /// What a callback can read of the command line.
    flags: Map,
    extra_vars: Map,
    /// Whether callbacks other than the one for standard output run at all.
    takes_added: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    callbacks: Option<Callbacks>,
    considered: HashSet<PathBuf>,
}

impl PythonCallbackSink {
    pub fn new(
        report: &Arc<Report>,
        python: &Arc<Python>,
        flags: Map,
        extra_vars: Map,
        takes_added: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            report: report.clone(),
            python: python.clone(),
            flags,
            extra_vars,
            takes_added,
            state: Mutex::default(),
        })
    }

    /// Loads the callbacks that the settings name and that are not native, and gives the names that it has dealt with.
    /// A callback only watches, so with no Python the run goes on without it.
    pub fn load_named(&self, config: &Config) -> Result<Vec<String>> {
        let files = self.files();
        let is_python =
            |name: &str| !name.is_empty() && (!is_native_callback(name) || files.iter().any(|file| stem(file) == name));
        let mut taken = Vec::new();
        if let Some(name) = config.text(settings::DEFAULT_STDOUT_CALLBACK).filter(|name| is_python(name)) {
            match self.load(name, LoadReason::Stdout) {
                Ok(()) => taken.push(name.to_owned()),
                Err(CallError::NoPython(_)) => {}
                Err(error) => {
                    return Err(Error::from(error).context(format!("Could not load '{name}' callback plugin.")));
                }
            }
        }
        for name in config.list(settings::CALLBACKS_ENABLED).into_iter().filter(|name| is_python(name)) {
            match self.load(&name, LoadReason::Enabled) {
                Err(CallError::NoPython(_)) if is_native_callback(&name) => continue,
                Err(error) => self.skip(&name, &error.into()),
                Ok(()) => {}
            }
            taken.push(name);
        }
        Ok(taken)
    }

    /// Loads those in the folders of playbooks and roles that run without being named.
    pub fn load_found(&self) {
        for file in self
            .files()
            .into_iter()
            .filter(|file| self.takes_added && self.state.lock().considered.insert(file.clone()))
        {
            if may_run_unnamed(&file)
                && let Err(error) = self.load(&stem(&file), LoadReason::Found)
            {
                self.skip(&stem(&file), &error.into());
            }
        }
    }

    pub fn close(&self) {
        let state = &mut *self.state.lock();
        self.tell(state, None, Callbacks::close);
        state.callbacks = None;
    }

    /// ansible-runner's own is native.
    fn files(&self) -> Vec<PathBuf> {
        self.python.callback_files().into_iter().filter(|file| stem(file) != "awx_display").collect()
    }

    fn skip(&self, name: &str, reason: &Error) {
        self.report.notice(Notice::warning(format!("Skipping callback plugin '{name}', unable to load: {reason}")));
    }

    fn load(&self, name: &str, reason: LoadReason) -> Result<(), CallError> {
        let callbacks = match &mut self.state.lock().callbacks {
            Some(callbacks) => return Ok(self.show(callbacks, None, |callbacks| callbacks.load(name, reason))?),
            None => {
                let screen = Screen { has_color: self.report.has_color(), columns: self.report.columns() };
                Callbacks::start(&self.python, self.flags.clone(), &self.extra_vars, screen)?
            }
        };
        Ok(self.show(self.state.lock().callbacks.insert(callbacks), None, |callbacks| callbacks.load(name, reason))?)
    }

    /// `failure` is the error of the result that the callbacks are given.
    fn show(
        &self,
        callbacks: &mut Callbacks,
        failure: Option<&Error>,
        act: impl FnOnce(&mut Callbacks) -> Result<()>,
    ) -> Result<()> {
        let done = act(callbacks);
        // Once the callbacks have been handed an escape character, their own sequences cannot be told from a host's.
        let allowed = if callbacks.has_been_sent_escapes() { Sequences::Colors } else { Sequences::All };
        for piece in callbacks.printed() {
            match (piece, failure) {
                (Printed::Text { text, color, stderr }, _) => {
                    self.report.print_for_plugin(&text, color.as_deref(), stderr, allowed);
                }
                (Printed::Error { stderr }, Some(error)) => self.report.print_error_for_plugin(error, stderr),
                (Printed::Error { .. }, None) => {}
            }
        }
        done
    }

    fn tell(&self, state: &mut State, failure: Option<&Error>, act: impl FnOnce(&mut Callbacks) -> Result<()>) {
        if let Some(Err(error)) = state.callbacks.as_mut().map(|callbacks| self.show(callbacks, failure, act)) {
            state.callbacks = None;
            if error.interruption() != Some(Interruption::Cancelled) {
                self.report.notice(Notice::warning(format!("The callback plugins have stopped: {error}")));
            }
            self.report.reclaim_output();
        }
    }
}

impl Sink for PythonCallbackSink {
    fn emit(&self, event: &Event<'_>) {
        // A variable that a callback reads may give a warning, while this thread holds the lock.
        if !Callbacks::have_method_for(event) {
            return self.report.emit(event);
        }
        let state = &mut *self.state.lock();
        self.report.emit(event);
        let failure = match event {
            Event::Item(outcome) | Event::Done(outcome) => outcome.error.as_ref(),
            _ => None,
        };
        self.tell(state, failure, |callbacks| callbacks.handle_event(event));
    }

    fn flush(&self) {
        self.report.flush();
    }
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// False if the source plainly says that it must be named, which spares starting Python to find that out.
fn may_run_unnamed(file: &Path) -> bool {
    let named = r#"(?m)^\s+CALLBACK_(NEEDS_(ENABLED|WHITELIST) *= *True|TYPE *= *['"]stdout['"])"#;
    let source = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    !Regex::new(named, Flags::default()).and_then(|named| named.is_match(&source)).unwrap_or(false)
}
