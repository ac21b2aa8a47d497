//! HTTP for modules: with the host's trust store, and the proxy that the task's environment names.

mod client;
mod exchange;

use std::io::Write;

pub(crate) use client::Options;
pub(crate) use exchange::{Answer, Question, Redirects};

use crate::module_utils::{Call, Outcome, fail};

/// For keys and answers that are held in memory.
const LARGEST_DOCUMENT: usize = 100 << 20;

/// A URL without its user and password.
pub(crate) fn shown(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    authority.rfind('@').map_or(url.into(), |at| format!("{scheme}://{}", &rest[at + 1..]))
}

/// The last part of a URL's path.
pub(crate) fn file_name(url: &str) -> &str {
    let path = url.split(['?', '#']).next().unwrap_or_default().splitn(4, '/').nth(3).unwrap_or_default();
    path.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("index.html")
}

fn open(call: &Call<'_>, url: &str, validates: bool) -> Outcome<Answer> {
    let failed = |why: String| fail(format!("Failed to download {}: {why}", shown(url)));
    let answer = Question::get(url).ask(call, &Options::usual(validates))?.map_err(failed)?;
    if answer.status == 200 { Ok(answer) } else { Err(failed(answer.message())) }
}

pub(crate) fn download(call: &Call<'_>, url: &str, validates: bool, to: &mut impl Write) -> Outcome<()> {
    open(call, url, validates)?.copy_to(call, to, usize::MAX)
}

pub(crate) fn document(call: &Call<'_>, url: &str, validates: bool) -> Outcome<Vec<u8>> {
    open(call, url, validates)?.bytes(call)
}
