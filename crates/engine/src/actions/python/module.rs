//! Packs a module that is not native into a request, with the interpreter that is to run it.

use churten_config::settings;
use churten_playbook::Keyword;
use churten_protocol::{Attachment, Content, Request};
use churten_python::CallError;
use churten_value::{Error, Map, Result, Value, map};
use churten_vault::secrets;

use crate::actions::context::ActionContext;
use crate::actions::interpreters::fallback_interpreters;

pub(super) fn explain_missing_python(module: &str, error: CallError) -> Error {
    match error {
        CallError::NoPython(reason) => reason.context(format!("The module '{module}' is not native")),
        other => other.into(),
    }
}

/// Fills in a request that has the task's keywords.
pub(super) fn attach_module(
    context: &ActionContext<'_>,
    module: &str,
    mut args: Map,
    request: Request,
) -> Result<Request> {
    let run = context.run();
    let package =
        run.python.package(module, &context.collections()).map_err(|error| explain_missing_python(module, error))?;
    let secrets = secrets::found_in(&args);
    let is_tasks_own = context.rendered.action.name == module;
    let shell = context.templar().variable("ansible_shell_executable")?;
    args.update(&map! {
        "_ansible_check_mode" => request.check_mode,
        "_ansible_diff" => request.diff,
        "_ansible_no_log" => request.syslog_facility.is_none(),
        "_ansible_debug" => false,
        "_ansible_verbosity" => request.verbosity,
        "_ansible_version" => &package.version,
        "_ansible_module_name" => if is_tasks_own { context.task().written.action.as_str() } else { module },
        "_ansible_syslog_facility" => request.syslog_facility.as_deref().unwrap_or("LOG_USER"),
        "_ansible_selinux_special_fs" => run.config.list(settings::DEFAULT_SELINUX_SPECIAL_FS),
        "_ansible_socket" => Value::None,
        "_ansible_shell_executable" => shell.unwrap_or_else(|| "/bin/sh".into()),
        "_ansible_keep_remote_files" => false,
        "_ansible_tmpdir" => Value::None,
        "_ansible_remote_tmp" => context.vars.setting(settings::SH_REMOTE_TMP)?,
    });
    // A module refuses the arguments that its release does not know.
    if request.returns_invocation && !package.rules().python_modules_always_return_invocation {
        args.insert("_ansible_inject_invocation", true);
    }
    if let Some(prefix) = &request.log_prefix
        && !package.rules().python_modules_lack_target_log_info
    {
        args.insert("_ansible_target_log_info", prefix.as_str());
    }
    let mut fields = map! {
        "style" => &package.style,
        "import_name" => &package.import_name,
        "checksum" => &package.checksum,
        "args" => args,
    };
    let names_no_interpreter = package.style == "bundle" && package.interpreter.is_empty();
    fields.update(&interpreter(context, if names_no_interpreter { "/usr/bin/python" } else { &package.interpreter })?);
    let content = Content::Kept { bytes: package.content.clone(), checksum: package.checksum.to_string() };
    Ok(Request {
        args: fields,
        secrets,
        attachments: vec![Attachment { name: package.file.to_string(), mode: 0o700, content }],
        ..request
    })
}

/// A module's first line gives way to the host's `ansible_NAME_interpreter`.
fn interpreter(context: &ActionContext<'_>, first_line: &str) -> Result<Map> {
    let (program, options) = first_line.split_at(first_line.find(' ').unwrap_or(first_line.len()));
    let name = program.rsplit('/').next().unwrap_or(program);
    let chosen = match name {
        "python" => Some(context.vars.setting(settings::INTERPRETER_PYTHON)?),
        _ => context.vars.target_scope().templar().variable(&format!("ansible_{name}_interpreter"))?,
    };
    let chosen = chosen.filter(Value::is_truthy).map(|chosen| chosen.to_string().trim().to_owned());
    if name != "python" || chosen.as_ref().is_some_and(|chosen| !chosen.starts_with("auto")) {
        return Ok(map! { "interpreter" => format!("{}{options}", chosen.as_deref().unwrap_or(program)) });
    }
    let keeps_facts =
        context.task().context.written(Keyword::DelegateTo).next().is_none() || context.rendered.delegate_facts;
    let is_known = context.target_host().variables.has_fact(context.run(), "discovered_interpreter_python");
    let candidates = fallback_interpreters(context)?;
    Ok(map! { "interpreter" => options, "discover" => candidates, "announce" => keeps_facts && !is_known })
}
