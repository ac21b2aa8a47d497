//! `script`: sends a local file with the words that follow its name.

use churten_value::{Result, shell};

use super::{Plan, check_names, copy, given, request};
use crate::task::Call;

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    check_names(call, &["_raw_params", "chdir", "cmd", "creates", "executable", "removes"])?;
    let line = match (given(call, "_raw_params"), given(call, "cmd")) {
        (Some(line), None) | (None, Some(line)) => line.to_string(),
        (None, None) => return Err(super::complaint("one of the following is required: _raw_params, cmd")),
        (Some(_), Some(_)) => return Err(super::complaint("parameters are mutually exclusive: _raw_params|cmd")),
    };
    let line = line.trim();
    let name = shell::split(line)?.into_iter().next().ok_or_else(|| super::complaint("script needs a file's name."))?;
    // The rest goes to the host's shell as it was written.
    let mut ends = line.match_indices(char::is_whitespace).map(|(at, _)| at);
    let end =
        ends.find(|at| shell::split(&line[..*at]).is_ok_and(|words| words == [name.as_str()])).unwrap_or(line.len());
    let mut args = call.args.clone();
    args.remove("_raw_params");
    args.insert("cmd", line[end..].trim_start());
    request(call, "script", args, vec![copy::file(call, &copy::find(call, "files", &name)?, true)?])
}
