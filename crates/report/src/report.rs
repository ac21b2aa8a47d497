//! The sink of a process: it hands each event to the callbacks in turn, under one lock.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use churten_config::Config;
use churten_events::{Event, Sink};
use churten_value::{Error, Notice, Notices, Result};
use parking_lot::Mutex;

use crate::callback::{self, Callback};
use crate::color::Tone;
use crate::console::{Console, Stream, Streams};
use crate::live::Live;
use crate::progress::Progress;

/// How often buffered text is shown, and the progress area drawn.
const TICK: Duration = Duration::from_millis(100);

/// What a run's command line asks of the report.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub verbosity: u8,
    pub check: bool,
    /// It is drawn only on a terminal.
    pub progress: bool,
    pub live: bool,
    pub events: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub page: Option<PathBuf>,
}

pub struct Report(Mutex<State>);

struct State {
    console: Console,
    callbacks: Vec<Box<dyn Callback>>,
    progress: Option<Progress>,
}

impl Report {
    /// One that shows messages, warnings and errors, before any setting is known.
    pub fn new(streams: Streams) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { console: Console::new(streams), callbacks: Vec::new(), progress: None })))
    }

    /// Applies the settings for colour, warnings and the log.
    pub fn configure(&self, config: &Config, verbosity: u8) -> Result<()> {
        self.0.lock().console.configure(config, verbosity)
    }

    /// Starts the callbacks. Files of record are created now, so that a bad path stops a run before its first task.
    pub fn begin_run(self: &Arc<Self>, config: &Config, options: &Options) -> Result<()> {
        let state = &mut *self.0.lock();
        if options.live {
            state.callbacks.push(Box::new(Live::default()));
        }
        state.callbacks.extend(callback::select(config, options, &mut state.console)?);
        state.progress = (options.progress && state.console.can_redraw()).then(Progress::new);
        let report = Arc::downgrade(self);
        let ticker = thread::Builder::new().name("report".into()).spawn(move || tick(&report));
        ticker.map(drop).map_err(|error| Error::failed(format!("Could not start a thread: {error}.")))
    }

    /// A line for standard output.
    pub fn print(&self, text: &str) {
        self.0.lock().console.line(Tone::Plain, text);
    }

    /// A line for standard error.
    pub fn print_aside(&self, text: &str) {
        self.0.lock().console.line_to(Stream::Err, Tone::Plain, text);
    }

    /// JSON or YAML whose values the caller has masked.
    pub fn print_document(&self, text: &str) {
        self.0.lock().console.document(text);
    }

    /// Shows all that is buffered and clears the progress area, since a person is about to be asked something.
    pub fn yield_terminal(&self) {
        let state = &mut *self.0.lock();
        state.progress.iter_mut().for_each(Progress::hide);
        state.console.set_footer(&[]);
    }

    /// Completes the files of record, and shows what is left. It fails if standard output could not be written.
    pub fn finish(&self) -> Result<()> {
        let state = &mut *self.0.lock();
        state.progress = None;
        state.callbacks.drain(..).for_each(|mut callback| callback.finish(&mut state.console));
        state.console.set_footer(&[]);
        let failure = state.console.failure.take();
        failure.map_or(Ok(()), |error| Err(Error::failed(format!("Could not write the output: {error}."))))
    }
}

fn tick(report: &Weak<Report>) {
    loop {
        thread::sleep(TICK);
        let Some(report) = report.upgrade() else { return };
        let state = &mut *report.0.lock();
        state.console.set_footer(&state.progress.as_ref().map(Progress::lines).unwrap_or_default());
    }
}

impl Sink for Report {
    fn emit(&self, event: &Event<'_>) {
        let State { console, callbacks, progress } = &mut *self.0.lock();
        match event {
            Event::Message { verbosity, host, text } => console.verbose(*verbosity, *host, text),
            Event::Notice(notice) => console.notice(notice),
            Event::Error(error) => console.error(Stream::Err, error),
            _ => {}
        }
        callbacks.iter_mut().for_each(|callback| callback.hear(event, console));
        progress.iter_mut().for_each(|progress| progress.hear(event));
    }

    fn flush(&self) {
        self.0.lock().console.flush();
    }
}

impl Notices for Report {
    fn notice(&self, notice: Notice) {
        self.emit(&Event::Notice(&notice));
    }
}
