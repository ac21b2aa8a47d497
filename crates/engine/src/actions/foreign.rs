//! Runs a task through Python: a module in a warm interpreter on the host, or an action plugin in the controller's helper.

use churten_playbook::Keyword;
use churten_protocol::{Attachment, Content, Foreign, Request};
use churten_value::{Error, Level, Map, Notice, Result, Value, map};

use super::{Plan, plugin};
use crate::run::Defaults;
use crate::task::{Call, Verdict};

/// Whether the settings send a native action to Python.
pub(super) fn is_preferred(call: &Call<'_>) -> bool {
    prefers_python(&call.run().defaults, call.name(), &call.job.task.written.action)
}

/// `name` is the action's full name, and `written` the task's word for it.
pub(crate) fn prefers_python(defaults: &Defaults, name: &str, written: &str) -> bool {
    // These two have nothing to gain: one needs no Python, and the other reads the jobs of both kinds.
    let is_plumbing = matches!(name, "ansible.builtin.raw" | "ansible.builtin.async_status");
    let is_listed = |listed: &String| {
        let short = name.rsplit('.').next().unwrap_or(name);
        [name, short, written].contains(&listed.as_str()) || short == "gather_facts" && listed.ends_with("setup")
    };
    !is_plumbing && (!defaults.native_modules || defaults.python_modules.iter().any(is_listed))
}

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    let (mut name, mut args) = (call.name(), call.args.clone());
    if name == "ansible.builtin.shell" {
        args.insert("_uses_shell", true);
    }
    if matches!(name, "ansible.builtin.command" | "ansible.builtin.shell") {
        name = "ansible.legacy.command";
    } else if call.run().python.has_action(name, &plugin::collections(call)).map_err(|error| unrunnable(name, error))? {
        return Ok(Plan::Talk(plugin::run_linked));
    }
    Ok(Plan::Request(Box::new(request(call, name, args, call.request(Foreign::MODULE, Map::new())?)?)))
}

pub(super) fn unrunnable(name: &str, error: Error) -> Error {
    match error.kind() {
        churten_value::ErrorKind::Unsupported => error.context(format!("The module '{name}' is not native")),
        _ => error,
    }
}

/// The native module has changed nothing, for the `reason` given.
pub(crate) fn hand_over(call: &Call<'_>, reason: &str) -> Result<Verdict> {
    call.run().say(1, || format!("[{}] '{}' runs through Python: {reason}.", call.job.host.name, call.name()));
    let explain = |error: Error| error.context(format!("This use of '{}' is not native ({reason})", call.name()));
    call.run().python.has_action(call.name(), &plugin::collections(call)).map_err(explain)?;
    match plan(call)? {
        Plan::Request(request) => call.perform(*request),
        Plan::Here(act) | Plan::Talk(act) => act(call),
    }
}

/// Whether there is an ansible-core on the controller that has the task's module.
pub(crate) fn has_python_module(call: &Call<'_>) -> bool {
    call.run().python.package(call.name(), &plugin::collections(call)).is_ok()
}

pub(crate) fn go_without_agent(call: &Call<'_>, reason: &str) -> Result<Verdict> {
    note_agentless(call, reason)?;
    plugin::run_unlinked(call).map_err(|error| error.context(reason))
}

pub(super) fn note_agentless(call: &Call<'_>, reason: &str) -> Result<()> {
    if call.run().agentless.write().insert(call.route()?, reason.into()).is_none() {
        let host = &call.delegate().unwrap_or(call.job.host).name;
        call.run().notice(Notice::new(
            Level::Info,
            format!("The tasks of {host} run through Python, which is slower. {reason}"),
        ));
    }
    Ok(())
}

/// Fills in a request that has the task's keywords.
pub(super) fn request(call: &Call<'_>, name: &str, mut args: Map, request: Request) -> Result<Request> {
    let run = call.run();
    let package = run.python.package(name, &plugin::collections(call)).map_err(|error| unrunnable(name, error))?;
    args.update(&map! {
        "_ansible_check_mode" => request.check_mode,
        "_ansible_diff" => request.diff,
        "_ansible_no_log" => request.syslog_facility.is_none(),
        "_ansible_debug" => false,
        "_ansible_verbosity" => request.verbosity,
        "_ansible_version" => &package.version,
        "_ansible_module_name" => if name == call.name() { call.job.task.written.action.as_str() } else { name },
        "_ansible_syslog_facility" => request.syslog_facility.as_deref().unwrap_or("LOG_USER"),
        "_ansible_selinux_special_fs" => run.config.list("DEFAULT_SELINUX_SPECIAL_FS"),
        "_ansible_socket" => Value::None,
        "_ansible_shell_executable" => call.templar.variable("ansible_shell_executable")?.unwrap_or_else(|| "/bin/sh".into()),
        "_ansible_keep_remote_files" => false,
        "_ansible_tmpdir" => Value::None,
        "_ansible_remote_tmp" => call.setting("sh.remote_tmp")?,
    });
    if package.version.starts_with("2.16") {
        args.remove("_ansible_ignore_unknown_opts");
    }
    let mut fields = map! { "style" => &package.style, "import_name" => &package.import_name, "checksum" => &package.checksum, "args" => args };
    let usual = if package.style == "bundle" && package.interpreter.is_empty() {
        "/usr/bin/python"
    } else {
        &package.interpreter
    };
    fields.update(&interpreter(call, usual)?);
    let content = Content::Kept { bytes: package.content.clone(), checksum: package.checksum.to_string() };
    Ok(Request {
        args: fields,
        attachments: vec![Attachment { name: package.file.to_string(), mode: 0o700, content }],
        ..request
    })
}

/// A module's first line gives way to the host's `ansible_NAME_interpreter`.
fn interpreter(call: &Call<'_>, line: &str) -> Result<Map> {
    let (program, options) = line.split_at(line.find(' ').unwrap_or(line.len()));
    let name = program.rsplit('/').next().unwrap_or(program);
    let chosen = match name {
        "python" => Some(call.setting("INTERPRETER_PYTHON")?),
        _ => call.target_scope().templar().variable(&format!("ansible_{name}_interpreter"))?,
    };
    let chosen = chosen.filter(Value::is_truthy).map(|chosen| chosen.to_string().trim().to_owned());
    if name != "python" || chosen.as_ref().is_some_and(|chosen| !chosen.starts_with("auto")) {
        return Ok(map! { "interpreter" => format!("{}{options}", chosen.as_deref().unwrap_or(program)) });
    }
    let is_own = call.job.task.place.written(Keyword::DelegateTo).next().is_none() || call.delegate_facts;
    let is_known = call.delegate().unwrap_or(call.job.host).has_fact(call.run(), "discovered_interpreter_python");
    let candidates = churten_playbook::as_items(&call.setting("INTERPRETER_PYTHON_FALLBACK")?);
    Ok(map! { "interpreter" => options, "discover" => candidates, "announce" => is_own && !is_known })
}
