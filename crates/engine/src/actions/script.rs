//! `script`: sends a local file with the words that follow its name.

use churten_value::{Result, shell};

use super::context::{ActionContext, argument_error};
use super::host_plan::HostPlan;
use super::request::plan_request;
use super::source_files;

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    context.check_argument_names(&["_raw_params", "chdir", "cmd", "creates", "executable", "removes"])?;
    let line = match (context.argument("_raw_params"), context.argument("cmd")) {
        (Some(line), None) | (None, Some(line)) => line.to_string(),
        (None, None) => return Err(argument_error("one of the following is required: _raw_params, cmd")),
        (Some(_), Some(_)) => return Err(argument_error("parameters are mutually exclusive: _raw_params|cmd")),
    };
    let line = line.trim();
    let name = shell::split(line)?.into_iter().next().ok_or_else(|| argument_error("script needs a file's name."))?;
    // The rest goes to the host's shell as it was written.
    let mut ends = line.match_indices(char::is_whitespace).map(|(at, _)| at);
    let end =
        ends.find(|at| shell::split(&line[..*at]).is_ok_and(|words| words == [name.as_str()])).unwrap_or(line.len());
    let mut args = context.args().clone();
    args.remove("_raw_params");
    args.insert("cmd", line[end..].trim_start());
    plan_request(
        context,
        "script",
        args,
        vec![source_files::attach(context, &source_files::find(context, "files", &name)?, true)?],
    )
}
