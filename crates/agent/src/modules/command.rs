//! `command`: runs a program, unless `creates` or `removes` says that its work is done.

use std::path::{Path, PathBuf};

use churten_value::{Value, glob, map, shell};
use jiff::Timestamp;
use jiff::civil::DateTime;

use crate::files::lookup;
use crate::host::program::Program;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail, optional, text};

arguments! {
    struct Args {
        free_form: Option<String> = optional().named("_raw_params"),
        uses_shell: bool = default(false).named("_uses_shell"),
        cmd: Option<String> = optional(),
        argv: Vec<String> = optional(),
        chdir: Option<PathBuf> = optional(),
        executable: String = optional(),
        expand_argument_vars: bool = default(true),
        creates: Option<PathBuf> = optional(),
        removes: Option<PathBuf> = optional(),
        stdin: String = optional(),
        stdin_add_newline: bool = default(true),
        strip_empty_ends: bool = default(true),
    }
    exclusive(&["_raw_params", "cmd", "argv"]);
    one_of(&["_raw_params", "cmd", "argv"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let folder = args.chdir.as_deref().filter(|folder| !folder.as_os_str().is_empty());
    let (shown, program) = prepare(call, &args)?;
    let none = || Value::None;
    let mut result = map! {
        "changed" => false, "stdout" => "", "stderr" => "", "rc" => none(), "cmd" => shown,
        "start" => none(), "end" => none(), "delta" => none(), "msg" => "",
    };
    if let Some(folder) = folder
        && let Err(error) = folder.join(".").metadata()
    {
        return Err(fail("Unable to change directory before execution.")
            .because(format!("{}: {error}", folder.display()))
            .over(&result));
    }
    if let Some((pattern, state)) = reason_to_skip(&args, folder)? {
        // A probe runs in check mode, but answers for a real run.
        let tense = if call.check_mode && !call.is_probe { "Would" } else { "Did" };
        result.update(&map! {
            "rc" => 0,
            "msg" => format!("{tense} not run command since '{pattern}' {state}"),
            "stdout" => format!("skipped, since {pattern} {state}"),
        });
        return Ok(result);
    }
    if call.check_mode {
        let is_guarded = args.creates.is_some() || args.removes.is_some();
        result.update(
            &map! { "rc" => 0, "msg" => "Command would have run if not in check mode", "changed" => is_guarded },
        );
        if !is_guarded {
            result.insert("skipped", true);
        }
        return Ok(result);
    }

    let newline = if args.stdin_add_newline && !args.stdin.is_empty() { "\n" } else { "" };
    let zone = call.time_zone();
    let start = zone.to_datetime(Timestamp::now());
    let ran = program.folder(folder).input([&args.stdin, newline].concat().into()).streamed().run()?;
    let end = zone.to_datetime(Timestamp::now());
    let ends: &[char] = if args.strip_empty_ends { &['\r', '\n'] } else { &[] };
    result.update(&map! {
        "changed" => true, "stdout" => ran.stdout.trim_end_matches(ends), "stderr" => ran.stderr.trim_end_matches(ends),
        "rc" => ran.rc, "start" => moment(start), "end" => moment(end), "delta" => span(start, end),
    });
    if ran.succeeded() {
        Ok(result)
    } else if call.rules().command_message_is_short {
        Err(fail("non-zero return code").over(&result))
    } else {
        Err(fail("The command exited with a non-zero return code.").over(&result))
    }
}

/// The command as the result shows it, and as it runs.
fn prepare<'a>(call: &'a ModuleCall<'_>, args: &Args) -> ModuleResult<(Value, Program<'a>)> {
    let line = args.free_form.iter().chain(&args.cmd).find(|line| !line.is_empty());
    if args.uses_shell {
        let joined = || args.argv.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ");
        let script = line
            .cloned()
            .or_else(|| (!args.argv.is_empty()).then(joined))
            .ok_or_else(|| fail("no command given").with("rc", 257))?;
        let shown = line.map_or_else(|| args.argv.clone().into(), |line| line.as_str().into());
        let usual = call.shell_executable.as_deref().unwrap_or("/bin/sh");
        let executable = if args.executable.is_empty() { usual } else { &args.executable };
        return Ok((shown, call.program(executable).args(["-c", &script])));
    }
    if !args.executable.is_empty() {
        call.warn(format!(
            "'executable' is no longer supported by the command module, so '{}' is ignored. Use the shell module.",
            args.executable
        ));
    }
    let words = line.map_or_else(|| Ok(args.argv.clone()), |line| shell::split(line))?;
    let mut expanded =
        words.iter().map(|word| if args.expand_argument_vars { call.expand(word) } else { word.clone() });
    let program = call.program(expanded.next().ok_or_else(|| fail("no command given").with("rc", 257))?).args(expanded);
    Ok((words.into(), program))
}

fn reason_to_skip(args: &Args, folder: Option<&Path>) -> ModuleResult<Option<(String, &'static str)>> {
    let escape = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.into() };
    let base = PathBuf::from(folder.map(text).unwrap_or_default().chars().map(escape).collect::<String>());
    let guards = [(&args.creates, true, "exists"), (&args.removes, false, "does not exist")];
    for (pattern, skip_if_found, state) in guards {
        let Some(pattern) = pattern else { continue };
        if pattern.as_os_str().is_empty() {
            continue;
        }
        let is_found = !glob::paths(&text(base.join(pattern))).is_empty();
        if !is_found {
            // The search passes over errors, so a failing disk or a stale mount shows only when it is asked directly.
            lookup::is_visible(&folder.unwrap_or(Path::new("")).join(pattern))?;
        }
        if is_found == skip_if_found {
            return Ok(Some((text(pattern), state)));
        }
    }
    Ok(None)
}

fn moment(time: DateTime) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S.%6f").to_string()
}

fn span(start: DateTime, end: DateTime) -> String {
    Value::object(churten_value::date::TimeDelta(end.duration_since(start))).to_string()
}
