//! Starts a request as a module or as an `async` job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self};

use churten_protocol::{Reply, Request};
use churten_value::map;

use super::job;
use super::request_link::RequestLink;
use crate::host::probing;
use crate::modules;

pub(super) fn module_thread() -> thread::Builder {
    thread::Builder::new().stack_size(16 << 20)
}

pub(super) fn dispatch(request: &Request, request_link: &RequestLink<'_>) -> Reply {
    let run = || match &request.background {
        Some(background) => job::start(request, background, request_link).map_or_else(Reply::from, Reply::Done),
        None if request.is_probe => probe(request, request_link),
        None => modules::run(request, request_link),
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Reply::Done(map! { "failed" => true, "msg" => format!("The {} module crashed. This is a fault in Churten.", request.module) })
    })
}

fn probe(request: &Request, request_link: &RequestLink<'_>) -> Reply {
    let quiet = Request { check_mode: true, syslog_facility: None, ..request.clone() };
    match probing::as_probe(|| modules::run(&quiet, request_link)) {
        None | Some(Reply::Declined(_)) => Reply::Dropped,
        Some(reply) => reply,
    }
}
