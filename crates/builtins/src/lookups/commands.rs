//! Lookups that run a shell command on the controller, in the playbook's folder.

use std::io::Read;
use std::process::{Command, Stdio};

use churten_jinja::access;
use churten_jinja::methods::text::is_space;
use churten_value::{Error, MAX_TEXT, Result, Value, check_size, stray_bytes};

use super::lookup::LookupCall;

fn output(query: &LookupCall<'_>, term: &Value) -> Result<String> {
    let line = access::text(term)?;
    let broken = |error| Error::failed(format!("Cannot run `{line}`: {error}"));
    let mut command = Command::new("/bin/sh");
    command
        .arg("-c")
        .arg(&*line)
        .current_dir(query.templar.scope().base_dir())
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut child = command.spawn().map_err(broken)?;
    let mut data = Vec::new();
    let read = child.stdout.take().map(|out| out.take(MAX_TEXT as u64 + 1).read_to_end(&mut data));
    let status = child.wait().map_err(broken)?;
    read.transpose().map_err(broken)?;
    check_size(data.len())?;
    match status.code() {
        Some(0) => Ok(stray_bytes::decode(&data)),
        Some(code) => Err(Error::failed(format!("`{line}` returned {code}"))),
        None => Err(Error::failed(format!("`{line}` ended with {status}"))),
    }
}

/// Lines end at LF, CR or both.
pub(super) fn split_lines(text: &str) -> Vec<Value> {
    text.replace("\r\n", "\n").split_terminator(['\n', '\r']).map(Value::from).collect()
}

pub(super) fn pipe(query: LookupCall<'_>) -> Result<Vec<Value>> {
    query.terms.iter().map(|term| Ok(output(&query, term)?.trim_end_matches(is_space).into())).collect()
}

pub(super) fn lines(query: LookupCall<'_>) -> Result<Vec<Value>> {
    Ok(query.terms.iter().map(|term| Ok(split_lines(&output(&query, term)?))).collect::<Result<Vec<_>>>()?.concat())
}
