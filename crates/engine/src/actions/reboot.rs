//! `reboot` and `wait_for_connection`: the actions that wait for a host to answer again.

use std::time::{Duration, Instant};

use churten_playbook::as_items;
use churten_protocol::Reply;
use churten_transport::{LinkError, Target};
use churten_value::{Error, Map, Result, Value, map, shell};

use super::context::ActionContext;
use super::host_plan::ActionError;
use super::request::foreground_request;
use crate::connection::HostConnection;
use crate::result::ActionResult;

fn seconds(context: &ActionContext<'_>, name: &str, usual: i64) -> Result<Duration> {
    Ok(Duration::from_secs(context.integer_argument(name)?.unwrap_or(usual).clamp(0, 1 << 32).unsigned_abs()))
}

/// Logs in afresh for each attempt, until one succeeds or the time is up. Gives the last failure.
fn retry(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    limit: Duration,
    pause: Duration,
    attempt: impl Fn() -> Result<Option<String>>,
) -> Result<Option<String>> {
    let started = Instant::now();
    let target = &connection.spec()?.target;
    let limit = limit.min(context.rendered.timeout.unwrap_or(limit));
    loop {
        connection.reset(target);
        let failure = attempt()?;
        if failure.is_none() || started.elapsed() + pause >= limit {
            return Ok(failure);
        }
        context.run().sleep(pause)?;
    }
}

pub(super) fn wait_for_connection(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
) -> Result<ActionResult, ActionError> {
    context.check_argument_names(&["connect_timeout", "delay", "sleep", "timeout"])?;
    if context.rendered.check_mode {
        return Ok(context.skipped_in_check_mode("`wait_for_connection` did not execute due to check mode"));
    }
    let started = Instant::now();
    context.run().sleep(seconds(context, "delay", 0)?)?;
    let ping = || {
        Ok(match connection.exchange(connection.spec()?, foreground_request(context, "ping", Map::new())?) {
            Ok(Reply::Done(result)) if result.is_set("failed") => {
                Some(result.get_str("msg").unwrap_or("it failed").into())
            }
            // A host that cannot run the agent has still run a shell to find that out.
            Ok(Reply::Done(_)) | Err(LinkError::NoAgent(_)) => None,
            Ok(_) => Some("the host did not answer".into()),
            Err(error) => Some(error.to_string()),
        })
    };
    let failure = retry(context, connection, seconds(context, "timeout", 600)?, seconds(context, "sleep", 1)?, ping)?;
    let mut result = failure.map_or_else(
        || ActionResult::of(Map::new()),
        |why| ActionResult::failure(format!("timed out waiting for ping module test: {why}")),
    );
    result.data.insert("elapsed", started.elapsed().as_secs());
    Ok(result)
}

/// How a command on the host ended.
enum CommandEnd {
    Printed(String),
    Failed(String),
    Lost(String),
}

/// Without the agent, which a host that is going down may not be able to start.
fn run(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    command: &str,
    limit: Duration,
) -> Result<CommandEnd> {
    let mut spec = connection.spec()?.clone();
    let connect_timeout = seconds(context, "connect_timeout", 0)?;
    if let Target::Ssh(ssh) = &mut spec.target
        && !connect_timeout.is_zero()
    {
        ssh.timeout = connect_timeout.as_secs();
    }
    let printed = |result: &Map, stream| result.get_str(stream).unwrap_or_default().trim().to_owned();
    Ok(match connection.run_raw(&spec, command, Some("/bin/sh"), Some(limit)) {
        Ok(Reply::Done(result)) if result.is_set("rc") => {
            CommandEnd::Failed(format!("{}, {}", printed(&result, "stdout"), printed(&result, "stderr")))
        }
        Ok(Reply::Done(result)) => CommandEnd::Printed(printed(&result, "stdout")),
        Ok(_) => CommandEnd::Lost("the command did not end".into()),
        Err(LinkError::Unreachable(why)) => CommandEnd::Lost(why),
        Err(error) => CommandEnd::Failed(error.to_string()),
    })
}

pub(super) fn reboot(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
) -> Result<ActionResult, ActionError> {
    let names = [
        "boot_time_command",
        "connect_timeout",
        "msg",
        "post_reboot_delay",
        "pre_reboot_delay",
        "reboot_command",
        "reboot_timeout",
        "search_paths",
        "test_command",
    ];
    context.check_argument_names(&names)?;
    let ended = |failure: Option<String>, is_rebooted: bool, time: Duration| {
        let mut result = failure.map_or_else(|| ActionResult::of(map! { "changed" => true }), ActionResult::failure);
        result.data.update(&map! { "rebooted" => is_rebooted, "elapsed" => time.as_secs() });
        Ok(result)
    };
    if matches!(connection.spec()?.target, Target::Local) {
        return ended(
            Some("Running reboot with local connection would reboot the control node.".into()),
            false,
            Duration::ZERO,
        );
    }
    if context.rendered.check_mode {
        return ended(None, true, Duration::ZERO);
    }
    let text = |name, usual: &str| {
        context.argument(name).filter(|value| value.is_truthy()).map_or(usual.into(), Value::to_string)
    };
    let limit = seconds(context, "reboot_timeout", 600)?;
    let patience = seconds(context, "connect_timeout", 0)? + Duration::from_secs(30);
    let settling = seconds(context, "post_reboot_delay", 0)?;
    let boot_command = text("boot_time_command", "cat /proc/sys/kernel/random/boot_id");
    match run(
        context,
        connection,
        "uname -s; test ! -e /etc/alpine-release && ! grep -qs '^ID=.\\?void' /etc/os-release",
        patience,
    )? {
        CommandEnd::Printed(system) if system.ends_with("Linux") => {}
        CommandEnd::Lost(why) => return Ok(ActionResult::unreachable(&why)),
        _ => {
            let reason = "Rebooting a host that has no usual Linux `shutdown` is not covered natively";
            return Err(ActionError::Declined(reason.into()));
        }
    }
    let usual = format!(
        "shutdown -r {} {}",
        seconds(context, "pre_reboot_delay", 0)?.as_secs() / 60,
        shell::quote(&text("msg", "Reboot initiated by Ansible"))
    );
    let command = locate_program(context, connection, &text("reboot_command", &usual), patience)?;
    let last_boot = match run(context, connection, &boot_command, patience)? {
        CommandEnd::Printed(boot) => boot,
        CommandEnd::Failed(why) | CommandEnd::Lost(why) => {
            return ended(Some(format!("reboot: failed to get host boot time info: {why}")), false, Duration::ZERO);
        }
    };
    if let CommandEnd::Failed(why) = run(context, connection, &command, limit.max(patience))? {
        return ended(Some(format!("Reboot command failed. Error was: '{why}'")), false, Duration::ZERO);
    }
    let started = Instant::now();
    context.run().sleep(settling)?;
    let stages = [
        ("last boot time check", boot_command, patience, Some(last_boot)),
        ("post-reboot test command", text("test_command", "whoami"), limit, None),
    ];
    for (stage, command, patience, stale) in stages {
        let is_stale = |printed: &str| stale.as_ref().is_some_and(|stale| printed.is_empty() || printed == stale);
        let attempt = || {
            Ok(match run(context, connection, &command, patience)? {
                CommandEnd::Printed(printed) => is_stale(&printed).then(|| "boot time has not changed".into()),
                CommandEnd::Failed(why) | CommandEnd::Lost(why) => Some(why),
            })
        };
        if let Some(why) = retry(context, connection, limit, Duration::from_secs(2), attempt)? {
            return ended(
                Some(format!("Timed out waiting for {stage} (timeout={}): {why}", limit.as_secs())),
                true,
                started.elapsed(),
            );
        }
    }
    ended(None, true, started.elapsed())
}

/// The command, with its program found in `search_paths`.
fn locate_program(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    command: &str,
    patience: Duration,
) -> Result<String> {
    let (program, rest) = command.split_once(' ').unwrap_or((command, ""));
    if program.starts_with('/') {
        return Ok(command.into());
    }
    let folders = context
        .argument("search_paths")
        .map_or_else(|| vec!["/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin".into()], |given| as_items(given).to_vec());
    let folders = folders.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    let paths: Vec<_> =
        folders.split(',').map(|folder| shell::quote(&format!("{folder}/{program}")).into_owned()).collect();
    match run(
        context,
        connection,
        &format!("for path in {}; do test -e \"$path\" && echo \"$path\" && exit; done", paths.join(" ")),
        patience,
    )? {
        CommandEnd::Printed(path) => Ok(format!("{} {rest}", shell::quote(path.lines().last().unwrap_or_default()))),
        _ => Err(Error::failed(format!("Unable to find command \"{program}\" in search paths: {folders}"))),
    }
}
