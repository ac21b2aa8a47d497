//! Starts a request as a module or as an `async` job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self};

use churten_protocol::{Reply, Request};
use churten_value::map;

use super::job;
use super::request_link::RequestLink;
use crate::modules;

pub(super) fn module_thread() -> thread::Builder {
    thread::Builder::new().stack_size(16 << 20)
}

pub(super) fn dispatch(request: &Request, request_link: &RequestLink<'_>) -> Reply {
    let run = || match &request.background {
        Some(background) => job::start(request, background, request_link).map_or_else(Reply::from, Reply::Done),
        None => modules::run(request, request_link),
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Reply::Done(map! { "failed" => true, "msg" => format!("The {} module crashed. This is a fault in Churten.", request.module) })
    })
}
