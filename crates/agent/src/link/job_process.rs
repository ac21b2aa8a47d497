//! The process of an `async` job, which runs the module and records its result.

use std::io::{self};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use churten_protocol::{AsyncSettings, Reply, Request};
use churten_value::map;

use super::RequestLink;
use super::dispatch::{dispatch, module_thread};
use super::job::record;
use crate::python;

/// The job's own process. Its request names the result's file in place of the folder.
pub(crate) fn run() -> io::Result<()> {
    let mut request: Request = churten_protocol::read(&mut io::stdin().lock())?;
    let AsyncSettings { limit, dir: file, .. } = request.background.take().ok_or(io::ErrorKind::InvalidInput)?;
    let (sender, finished) = mpsc::channel();
    let module =
        module_thread().spawn(move || sender.send(dispatch(&request, &RequestLink::detached(Some(limit)))).ok())?;
    let result = match finished.recv_timeout(limit.saturating_add(Duration::from_secs(1))) {
        Ok(Reply::Done(result)) => result,
        Ok(Reply::Declined(reason)) => {
            let message = format!("{reason}. That needs ansible-core on the controller, and Python on the host.");
            map! { "failed" => true, "msg" => message }
        }
        _ => map! { "msg" => "Timeout exceeded", "failed" => true, "child_pid" => std::process::id() },
    };
    // A job whose file is never written would seem to run for good.
    record(Path::new(&file), &result).or_else(|error| {
        let message = format!("The task ran, but its result cannot be stored: {error}");
        record(Path::new(&file), &map! { "failed" => true, "msg" => message })
    })?;
    // A package manager that has outrun the limit still needs its output read.
    module.join().ok();
    python::stop_idle_interpreters();
    Ok(())
}
