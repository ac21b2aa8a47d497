//! The one way to the screen and the log. Whatever passes is masked, and cannot steer a terminal.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use churten_config::{Config, settings};
use churten_events::Event;
use churten_value::stray_bytes;
use churten_value::{Error, Level, Notice, Result};
use churten_vault::secrets;
use unicode_width::UnicodeWidthChar;

use crate::color::{ColorRole, Palette};
use crate::diagnostic;
use crate::log::Log;
use crate::sequences::{self, Sequences};

const BUFFER: usize = 64 << 10;

/// Where text goes.
pub struct Streams {
    pub out: Box<dyn Write + Send>,
    pub err: Box<dyn Write + Send>,
    /// The terminal's width, if `out` is one.
    pub columns: Option<usize>,
    /// Whether that terminal knows colours and cursor movement.
    pub capable: bool,
    /// Called when nobody reads `out` any more, once the files of record are complete.
    pub on_closed: fn(),
}

impl Streams {
    pub fn standard(on_closed: fn()) -> Self {
        let columns = io::stdout().is_terminal().then(|| terminal_columns().unwrap_or(80));
        let capable = columns.is_some() && std::env::var("TERM").is_ok_and(|name| !matches!(&*name, "" | "dumb"));
        Self { out: Box::new(io::stdout()), err: Box::new(io::stderr()), columns, capable, on_closed }
    }
}

fn terminal_columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| usize::from(size.ws_col)).filter(|width| *width > 0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

pub(crate) struct Console {
    streams: Streams,
    pending: String,
    pub palette: Palette,
    pub verbosity: u8,
    log: Option<Log>,
    verbose_stream: Stream,
    deprecations: bool,
    /// Warnings and errors are shown once.
    said: HashSet<String>,
    /// How many lines of the progress area are on the screen.
    footer: usize,
    /// Why standard output could not be written, other than that it was closed.
    pub failure: Option<io::Error>,
    /// What to call, once standard output has been found closed.
    pub closed: Option<fn()>,
}

impl Console {
    pub fn new(streams: Streams) -> Self {
        Self {
            streams,
            pending: String::new(),
            palette: Palette::default(),
            verbosity: 0,
            log: None,
            verbose_stream: Stream::Out,
            deprecations: true,
            said: HashSet::new(),
            footer: 0,
            failure: None,
            closed: None,
        }
    }

    pub fn configure(&mut self, config: &Config, verbosity: u8) -> Result<()> {
        self.verbosity = verbosity;
        self.palette = Palette::new(config, self.streams.capable)?;
        self.deprecations = config.flag(settings::DEPRECATION_WARNINGS);
        self.verbose_stream = if config.flag(settings::VERBOSE_TO_STDERR) { Stream::Err } else { Stream::Out };
        match Log::open(config) {
            Ok(log) => self.log = log,
            Err(error) => self.notice(&Notice::warning(error.to_string())),
        }
        Ok(())
    }

    pub fn can_redraw(&self) -> bool {
        self.streams.capable
    }

    /// How far banners reach.
    pub fn columns(&self) -> usize {
        self.streams.columns.unwrap_or(0).saturating_sub(1).max(79)
    }

    pub fn line(&mut self, tone: ColorRole, text: &str) {
        self.line_to(Stream::Out, tone, text);
    }

    /// Adds a line end unless the text has one.
    pub fn line_to(&mut self, stream: Stream, tone: ColorRole, text: &str) {
        let text = displayable(text);
        let text = text.strip_suffix('\n').unwrap_or(&text);
        self.record(tone, text);
        if stream == Stream::Out {
            self.palette.paint(tone, text, &mut self.pending);
            return self.raw("\n");
        }
        let mut painted = String::new();
        self.palette.paint(tone, text, &mut painted);
        self.raw_aside(&(painted + "\n"));
    }

    /// Text that holds a secret loses its escape sequences, since one may stand in the middle of the secret.
    pub fn print_plugin_text(&mut self, stream: Stream, color: Option<&str>, text: &str, allowed: Sequences) {
        let text = secrets::mask(text);
        let (body, end) = text.strip_suffix('\n').map_or((&*text, ""), |body| (body, "\n"));
        let body = body.replace('\r', "");
        let pieces = sequences::pieces(&body);
        let plain: String = pieces.iter().filter(|(_, is_sequence)| !is_sequence).map(|(piece, _)| *piece).collect();
        let masked = displayable(&plain);
        self.record(ColorRole::Plain, &masked);
        let mut shown = String::new();
        if secrets::mask(&plain) == plain {
            for (piece, is_sequence) in pieces {
                if !is_sequence {
                    shown.push_str(&printable(piece));
                } else if allowed.allows(piece) {
                    shown.push_str(piece);
                }
            }
        } else {
            shown.push_str(&masked);
        }
        let painted = self.palette.paint_named(color, &shown) + end;
        if stream == Stream::Out { self.raw(&painted) } else { self.raw_aside(&painted) }
    }

    fn raw_aside(&mut self, painted: &str) {
        self.set_footer(&[]);
        // There is nowhere left to say that standard error failed.
        let _ = self.streams.err.write_all(painted.as_bytes());
    }

    /// One line in several colours. `logged` is the log's form of it.
    pub fn spans<'a>(&mut self, spans: impl IntoIterator<Item = (ColorRole, &'a str)>, logged: &str) {
        for (tone, text) in spans {
            self.palette.paint(tone, &displayable(text), &mut self.pending);
        }
        self.record(ColorRole::Plain, &displayable(logged));
        self.raw("\n");
    }

    /// Text that a program will parse, and whose values are masked already: masking it whole could break its syntax.
    pub fn document(&mut self, text: &str) {
        let text = printable(text);
        self.record(ColorRole::Plain, &text);
        self.raw(&text);
        if !text.ends_with('\n') {
            self.raw("\n");
        }
    }

    /// For standard output, as it is.
    pub fn raw(&mut self, text: &str) {
        self.pending.push_str(text);
        if self.pending.len() > BUFFER {
            self.flush();
        }
    }

    pub fn banner(&mut self, title: &str) {
        let title = displayable(title.trim());
        let stars = self.columns().saturating_sub(title.chars().filter_map(char::width).sum()).max(3);
        self.document(&format!("\n{title} {}", "*".repeat(stars)));
    }

    pub fn verbose(&mut self, level: u8, host: Option<&str>, text: &str) {
        let text = host.map_or(Cow::Borrowed(text), |host| format!("<{host}> {text}").into());
        if level == 0 {
            self.line(ColorRole::Plain, &text);
        } else if level <= self.verbosity {
            self.line_to(self.verbose_stream, ColorRole::Verbose, &text);
        } else if self.log.as_ref().is_some_and(|log| level <= log.verbosity) {
            self.record(ColorRole::Verbose, &displayable(&text));
        }
    }

    pub fn notice(&mut self, notice: &Notice) {
        let tone = match notice.level {
            Level::Info => ColorRole::Verbose,
            Level::Warning => ColorRole::Warning,
            Level::Deprecation if self.deprecations => {
                self.notice(&Notice::warning("To hide deprecation warnings, set deprecation_warnings=False."));
                ColorRole::Deprecation
            }
            Level::Deprecation => return,
        };
        self.say_once(Stream::Err, tone, diagnostic::notice(notice));
    }

    pub fn error(&mut self, stream: Stream, error: &Error) {
        self.say_once(stream, ColorRole::Error, diagnostic::error(error));
    }

    /// False for a message that is above the verbosity, turned off, or said already.
    pub fn is_worth_showing(&self, event: &Event<'_>) -> bool {
        match event {
            Event::Message { verbosity, .. } => *verbosity <= self.verbosity,
            Event::Notice(notice) if notice.level == Level::Deprecation && !self.deprecations => false,
            Event::Notice(notice) => !self.said.contains(&diagnostic::notice(notice)),
            Event::Error(error) => !self.said.contains(&diagnostic::error(error)),
            _ => true,
        }
    }

    fn say_once(&mut self, stream: Stream, tone: ColorRole, text: String) {
        if !self.said.contains(&text) {
            self.line_to(stream, tone, &text);
            self.said.insert(text);
        }
    }

    fn record(&mut self, tone: ColorRole, text: &str) {
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.write(tone, text)) {
            self.log = None;
            self.notice(&Notice::warning(format!("The log could not be written, and stops here: {error}.")));
        }
    }

    /// Shows what is buffered. That takes the progress area away until it is next set.
    pub fn flush(&mut self) {
        if !self.pending.is_empty() {
            self.set_footer(&[]);
        }
    }

    /// Shows what is buffered, and under it these lines in place of the last such lines.
    pub fn set_footer(&mut self, lines: &[String]) {
        let mut text = std::mem::take(&mut self.pending);
        if self.footer > 0 {
            text.insert_str(0, &format!("\x1b[{}F\x1b[J", self.footer));
        }
        self.footer = lines.len();
        for line in lines {
            // Wrapping is off while a line is written, so that each takes one row at any width.
            let _ = writeln!(text, "\x1b[?7l\x1b[2m{}\x1b[0m\x1b[?7h", displayable(line).replace(['\n', '\t'], " "));
        }
        match self.streams.out.write_all(text.as_bytes()).and_then(|()| self.streams.out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.closed = Some(self.streams.on_closed),
            Err(error) => self.failure = Some(error),
            Ok(()) => {}
        }
    }
}

/// Masked, then made printable.
pub fn displayable(text: &str) -> Cow<'_, str> {
    match secrets::mask(text) {
        Cow::Borrowed(text) => printable(text),
        Cow::Owned(masked) => printable(&masked).into_owned().into(),
    }
}

/// CRLF becomes LF. Other control characters but tab and LF are spelt as JSON would, so JSON stays what it was.
/// A byte that is not UTF-8 is shown as `?`.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let is_stray = |c: char| stray_bytes::byte_of(c).is_some();
    if !text.contains(|c| is_unsafe(c) || is_stray(c)) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else if is_stray(c) {
            safe.push('?');
        } else {
            safe.push(c);
        }
    }
    safe.into()
}
