//! HTTP for modules: `churten_http`, with the task's environment and a module's ways to fail and decline.

mod options;
mod resolver;
mod transfer;

pub(crate) use options::{Options, login};
pub(crate) use transfer::{document, download, file_name, read_body, save_body, send, suggested_name};
