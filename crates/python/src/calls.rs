//! One call of a function in the helper, with all that it asks and tells the controller until it returns.

use std::cell::Cell;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use churten_events::Event;
use churten_value::{Error, ErrorKind, Level, Map, Notice, Result, Value};
use churten_vault::secrets;

use crate::values::{self, SharedMappings};
use crate::worker::Worker;
use crate::{CallError, Python, Session};

/// Answers what a function asks, other than variables. `Unreachable` and `Failed` are raised in the function,
/// which may catch them. Any other error ends the call.
type RequestHandler<'a> = &'a dyn Fn(&str, &Map) -> Result<Value, CallError>;

#[derive(Default)]
pub struct PythonCall<'a> {
    /// `file.name`, within the helper's package.
    pub function: &'a str,
    pub arguments: Map,
    /// The playbook's folder.
    pub base: Option<&'a Path>,
    pub serve: Option<RequestHandler<'a>>,
    pub session: Option<&'a Session>,
}

thread_local! {
    static LIMIT: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

/// Any call that `work` makes on this thread fails once `limit` has passed.
pub fn with_time_limit<T>(limit: Option<Duration>, work: impl FnOnce() -> T) -> T {
    let outer = LIMIT.replace(limit.map(|limit| (Instant::now(), limit)));
    let done = work();
    LIMIT.set(outer);
    done
}

impl Python {
    pub(crate) fn remembered(&self, function: &'static str, arguments: Map) -> Result<Value, CallError> {
        let key = (function, arguments.clone().into(), self.folders.count());
        let mut answers = self.answers.lock();
        if let Some(known) = answers.get(&key) {
            return Ok(known.clone());
        }
        let answer = self.call(PythonCall { function, arguments, ..PythonCall::default() })?;
        Ok(answers.entry(key).or_insert(answer).clone())
    }

    pub fn call(&self, call: PythonCall<'_>) -> Result<Value, CallError> {
        let mut worker = self.take_worker(call.session)?;
        let outcome = match self.exchange_messages(&mut worker, &call, &mut SharedMappings::default()) {
            Ok(outcome) => outcome,
            Err(error) => {
                worker.kill();
                return Err(error);
            }
        };
        let printed = worker.printed();
        if !printed.trim().is_empty() {
            self.sink
                .emit(&Event::Notice(&Notice::warning(format!("A Python plugin printed: {}", printed.trim_end()))));
        }
        self.keep_worker(worker, call.session);
        outcome
    }

    pub(crate) fn fork(&self, fork_requests: Option<&UnixStream>) -> Result<Worker, CallError> {
        if let Ok(worker) = Worker::fork(&*self.parent().map_err(CallError::NoPython)?, fork_requests) {
            return Ok(worker);
        }
        self.parent.lock().take();
        Worker::fork(&*self.parent().map_err(CallError::NoPython)?, fork_requests)
            .map_err(|error| Error::failed(format!("Could not start a Python process: {error}")).into())
    }

    /// After the outer error, the worker is of no more use.
    pub(crate) fn exchange_messages(
        &self,
        worker: &mut Worker,
        call: &PythonCall<'_>,
        handles: &mut SharedMappings,
    ) -> Result<Result<Value, CallError>, CallError> {
        let arguments = match handles.encode(&call.arguments.clone().into()) {
            Ok(arguments) => arguments,
            Err(unsendable) => return Ok(Err(unsendable.into())),
        };
        let folders = self.folders.all();
        let base = call.base.or(folders.first().map(AsRef::as_ref)).unwrap_or(Path::new("."));
        let folders: Value = folders.iter().map(|folder| folder.as_path()).collect();
        worker.send(&vec![call.function.into(), folders, base.into(), arguments].into())?;
        self.sink.flush();
        loop {
            let message = worker.receive(&|| self.may_wait())?;
            let parts = message.as_list().cloned().unwrap_or_default();
            let part = |index| parts.get(index).cloned().unwrap_or_default();
            let what = part(1).to_text();
            let fields = part(2);
            match part(0).as_str() {
                Some("ok") => return Ok(values::decode(&part(1)).map_err(CallError::from)),
                Some("tell") if what == "has_template_plugins" => worker.has_template_plugins = true,
                Some("tell") => self.handle_notification(&what, &fields.as_map().cloned().unwrap_or_default()),
                Some("ask") => {
                    let fields = values::decode(&fields)?.as_map().cloned().unwrap_or_default();
                    let answer = match call.serve {
                        _ if what == "persistent_socket" => Ok(self.sockets.find(&fields)),
                        Some(serve) if !matches!(what.as_str(), "keys" | "get") => serve(&what, &fields),
                        _ => handles.serve(&what, &fields).map_err(CallError::from),
                    };
                    let answer: Vec<Value> = match answer.and_then(|answer| Ok(handles.encode(&answer)?)) {
                        Ok(answer) => vec!["ok".into(), answer],
                        Err(CallError::Unreachable(reason)) => {
                            vec!["error".into(), "unreachable".into(), reason.into()]
                        }
                        Err(CallError::Failed(error)) if error.interruption().is_none() => {
                            let word = if error.kind() == ErrorKind::Undefined { "undefined" } else { "failed" };
                            vec!["error".into(), word.into(), error.to_string().into()]
                        }
                        Err(error) => return Err(error),
                    };
                    worker.send(&answer.into())?;
                }
                _ => {
                    return Ok(Err(match what.as_str() {
                        "unreachable" => CallError::Unreachable(fields.to_string()),
                        "undefined" => CallError::Failed(Error::new(ErrorKind::Undefined, fields.to_string())),
                        _ => CallError::Failed(Error::failed(fields.to_string())),
                    }));
                }
            }
        }
    }

    fn may_wait(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(CallError::Cancelled.into());
        }
        match LIMIT.get() {
            Some((start, limit)) if start.elapsed() > limit => Err(CallError::TimedOut(limit).into()),
            _ => Ok(()),
        }
    }

    fn handle_notification(&self, what: &str, fields: &Map) {
        let text = fields.get_str("text").unwrap_or_default();
        let notice = |level| self.sink.emit(&Event::Notice(&Notice::new(level, text)));
        match what {
            "secret" => secrets::register(text),
            "persistent_socket" => self.sockets.add(fields),
            "persistent_socket_of_play" => self.sockets.end_with_play(fields),
            "deprecation" => notice(Level::Deprecation),
            "message" if !fields.is_set("stderr") => {
                let verbosity = fields.get("verbosity").and_then(Value::as_i64).unwrap_or(0) as u8;
                self.sink.emit(&Event::Message { verbosity, host: None, text });
            }
            _ => notice(Level::Warning),
        }
    }
}
