//! The sink of a process: it hands each event to the callbacks in turn, under one lock.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use churten_config::{Config, settings};
use churten_events::{Event, Sink};
use churten_value::{Error, Notice, Notices, Result};
use parking_lot::Mutex;

use crate::callback::interface::Callback;
use crate::callback::{self};
use crate::color::ColorRole;
use crate::console::{Console, Stream, Streams};
use crate::diff::DiffFormatter;
use crate::live::Live;
use crate::options::Options;
use crate::progress::Progress;
use crate::results::Format;
use crate::runner::{self, Runner};
use crate::sequences::Sequences;
use crate::{proposals, record};

/// How often buffered text is shown, and the progress area drawn.
const TICK: Duration = Duration::from_millis(100);

pub struct Report(Mutex<State>);

struct State {
    console: Console,
    /// In the order in which they hear an event.
    live: Option<Live>,
    output: Option<Box<dyn Callback>>,
    /// Whether a callback in Python stands in for `output`.
    python_owns_stdout: bool,
    added: Vec<Box<dyn Callback>>,
    progress: Option<Progress>,
    runner: Option<Runner>,
    /// For what `--confirm` shows, whichever callback has the output.
    differ: Option<DiffFormatter>,
}

impl State {
    fn finish(&mut self) {
        self.progress = None;
        self.added.drain(..).for_each(|mut callback| callback.finish(&mut self.console));
        self.console.set_footer(&[]);
    }
}

impl Report {
    /// One that shows messages, warnings and errors, before any setting is known.
    pub fn new(streams: Streams) -> Arc<Self> {
        let console = Console::new(streams);
        Arc::new(Self(Mutex::new(State {
            console,
            live: None,
            output: None,
            python_owns_stdout: false,
            added: Vec::new(),
            progress: None,
            runner: None,
            differ: None,
        })))
    }

    fn with<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let state = &mut *self.0.lock();
        let answer = act(state);
        if let Some(stop) = state.console.closed {
            state.finish();
            stop();
        }
        answer
    }

    /// Applies the settings for colour, warnings and the log.
    pub fn configure(&self, config: &Config, verbosity: u8) -> Result<()> {
        self.with(|state| state.console.configure(config, verbosity))
    }

    /// Starts the callbacks. Files of record are created now, so that a bad path stops a run before its first task.
    pub fn begin_run(self: &Arc<Self>, config: &Config, options: &Options) -> Result<()> {
        self.with(|state| {
            let mut name = config.text(settings::DEFAULT_STDOUT_CALLBACK).unwrap_or_default().to_owned();
            state.python_owns_stdout = options.python_callbacks.contains(&name);
            if state.python_owns_stdout {
                name.clear();
            } else if name == runner::NAME {
                state.runner = Some(Runner::new(config)?);
                name = runner::inner_callback();
            }
            state.output = callback::for_output(&name, config, options, &mut state.console)?;
            state.added = callback::added(config, options, &mut state.console)?;
            state.added.extend(record::select(config, options)?);
            state.differ = Some(DiffFormatter::new(config, Format::plain(0)));
            state.live = options.live.then(Live::default);
            state.progress =
                (options.progress && !state.python_owns_stdout && state.runner.is_none() && state.console.can_redraw())
                    .then(Progress::new);
            Ok::<_, Error>(())
        })?;
        let report = Arc::downgrade(self);
        let ticker = thread::Builder::new().name("report".into()).spawn(move || tick(&report));
        ticker.map(drop).map_err(|error| Error::failed(format!("Could not start a thread: {error}.")))
    }

    /// A line for standard output.
    pub fn print(&self, text: &str) {
        self.with(|state| state.console.line(ColorRole::Plain, text));
    }

    /// A line for standard error.
    pub fn print_aside(&self, text: &str) {
        self.with(|state| state.console.line_to(Stream::Err, ColorRole::Plain, text));
    }

    /// What a callback in Python printed, which need not end a line.
    pub fn print_for_plugin(&self, text: &str, color: Option<&str>, stderr: bool, allowed: Sequences) {
        let stream = if stderr { Stream::Err } else { Stream::Out };
        self.with(|state| state.console.print_plugin_text(stream, color, text, allowed));
    }

    /// A result's error, at the place where a callback in Python asks for it.
    pub fn print_error_for_plugin(&self, error: &Error, stderr: bool) {
        self.with(|state| state.console.error(if stderr { Stream::Err } else { Stream::Out }, error));
    }

    pub fn has_color(&self) -> bool {
        self.with(|state| state.console.palette.is_on())
    }

    /// How far banners reach.
    pub fn columns(&self) -> usize {
        self.with(|state| state.console.columns())
    }

    /// Takes standard output back from a callback in Python that has stopped.
    pub fn reclaim_output(&self) {
        self.with(|state| state.python_owns_stdout = false);
    }

    /// JSON or YAML whose values the caller has masked.
    pub fn print_document(&self, text: &str) {
        self.with(|state| state.console.document(text));
    }

    /// Shows all that is buffered and clears the progress area, since a person is about to be asked something.
    pub fn yield_terminal(&self) {
        self.with(|state| {
            state.progress.iter_mut().for_each(Progress::hide);
            state.console.set_footer(&[]);
        });
    }

    /// Completes the files of record, and shows what is left. It fails if standard output could not be written.
    pub fn finish(&self) -> Result<()> {
        let failure = self.with(|state| {
            state.finish();
            state.console.failure.take()
        });
        failure.map_or(Ok(()), |error| Err(Error::failed(format!("Could not write the output: {error}."))))
    }
}

fn tick(report: &Weak<Report>) {
    loop {
        thread::sleep(TICK);
        let Some(report) = report.upgrade() else { return };
        report.with(|State { console, added, progress, .. }| {
            added.iter_mut().for_each(|callback| callback.flush(console));
            console.set_footer(&progress.as_ref().map(Progress::lines).unwrap_or_default());
        });
    }
}

impl Sink for Report {
    fn emit(&self, event: &Event<'_>) {
        self.with(|State { console, live, output, python_owns_stdout, added, progress, runner, differ }| {
            live.iter_mut().for_each(|live| live.handle_event(event, console));
            let mut show = |console: &mut Console| match event {
                Event::Message { verbosity, host, text } => console.verbose(*verbosity, *host, text),
                Event::Banner(title) => console.banner(title),
                Event::Notice(notice) => console.notice(notice),
                Event::Error(error) => console.error(Stream::Err, error),
                Event::Proposed { proposals, .. } => {
                    differ.iter().for_each(|differ| proposals::show(proposals, *differ, console));
                }
                Event::Item(outcome) | Event::Done(outcome) if *python_owns_stdout => {
                    outcome.notices.iter().for_each(|notice| console.notice(notice));
                }
                _ if *python_owns_stdout => {}
                _ => output.iter_mut().for_each(|output| output.handle_event(event, console)),
            };
            match runner {
                Some(runner) => runner.frame(event, console, show),
                None => show(console),
            }
            added.iter_mut().for_each(|callback| callback.handle_event(event, console));
            progress.iter_mut().for_each(|progress| progress.handle_event(event));
        });
    }

    fn flush(&self) {
        self.with(|state| state.console.flush());
    }
}

impl Notices for Report {
    fn notice(&self, notice: Notice) {
        self.emit(&Event::Notice(&notice));
    }
}
