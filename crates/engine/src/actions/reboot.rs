//! `reboot` and `wait_for_connection`: the actions that wait for a host to answer again.

use std::time::{Duration, Instant};

use churten_playbook::as_items;
use churten_protocol::Reply;
use churten_transport::{LinkError, Target};
use churten_value::{Error, Map, Result, Value, map, shell};

use super::{check_names, given, hand_over, integer};
use crate::task::{Call, Verdict};

fn seconds(call: &Call<'_>, name: &str, usual: i64) -> Result<Duration> {
    Ok(Duration::from_secs(integer(call, name)?.unwrap_or(usual).clamp(0, 1 << 32).unsigned_abs()))
}

/// Logs in afresh for each attempt, until one succeeds or the time is up. Gives the last complaint.
fn retry(
    call: &Call<'_>,
    limit: Duration,
    pause: Duration,
    attempt: impl Fn() -> Result<Option<String>>,
) -> Result<Option<String>> {
    let (started, target) = (Instant::now(), call.route()?.target);
    let limit = if call.timeout > 0 { limit.min(Duration::from_secs(call.timeout)) } else { limit };
    loop {
        call.run().links.reset(&target);
        let complaint = attempt()?;
        if complaint.is_none() || started.elapsed() + pause >= limit {
            return Ok(complaint);
        }
        call.run().sleep(pause)?;
    }
}

pub(super) fn wait_for_connection(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["connect_timeout", "delay", "sleep", "timeout"])?;
    if call.check_mode {
        return Ok(Verdict::of(
            map! { "changed" => false, "skipped" => true, "msg" => "`wait_for_connection` did not execute due to check mode" },
        ));
    }
    let started = Instant::now();
    call.run().sleep(seconds(call, "delay", 0)?)?;
    let ping = || {
        Ok(match call.exchange(&call.route()?, call.request("ping", Map::new())?) {
            Ok(Reply::Done(result)) if result.is_set("failed") => {
                Some(result.get_str("msg").unwrap_or("it failed").into())
            }
            // A host that cannot run the agent has still run a shell to find that out.
            Ok(Reply::Done(_)) | Err(LinkError::NoAgent(_)) => None,
            Ok(_) => Some("the host did not answer".into()),
            Err(error) => Some(error.to_string()),
        })
    };
    let complaint = retry(call, seconds(call, "timeout", 600)?, seconds(call, "sleep", 1)?, ping)?;
    let mut verdict = complaint.map_or_else(
        || Verdict::of(Map::new()),
        |why| Verdict::failure(format!("timed out waiting for ping module test: {why}")),
    );
    verdict.data.insert("elapsed", started.elapsed().as_secs());
    Ok(verdict)
}

/// How a command on the host ended.
enum Ran {
    Printed(String),
    Failed(String),
    Lost(String),
}

/// Without the agent, which a host that is going down may not be able to start.
fn run(call: &Call<'_>, command: &str, limit: Duration) -> Result<Ran> {
    let mut route = call.route()?;
    let connect_timeout = seconds(call, "connect_timeout", 0)?;
    if let Target::Ssh(ssh) = &mut route.target
        && !connect_timeout.is_zero()
    {
        ssh.timeout = connect_timeout.as_secs();
    }
    call.run().sink.flush();
    let printed = |result: &Map, stream| result.get_str(stream).unwrap_or_default().trim().to_owned();
    Ok(match call.run().links.raw(&route.target, route.become_.as_ref(), command, Some("/bin/sh"), Some(limit)) {
        Ok(Reply::Done(result)) if result.is_set("rc") => {
            Ran::Failed(format!("{}, {}", printed(&result, "stdout"), printed(&result, "stderr")))
        }
        Ok(Reply::Done(result)) => Ran::Printed(printed(&result, "stdout")),
        Ok(_) => Ran::Lost("the command did not end".into()),
        Err(LinkError::Unreachable(why)) => Ran::Lost(why),
        Err(error) => Ran::Failed(error.to_string()),
    })
}

pub(super) fn reboot(call: &Call<'_>) -> Result<Verdict> {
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
    check_names(call, &names)?;
    let ended = |failure: Option<String>, is_rebooted: bool, time: Duration| {
        let mut verdict = failure.map_or_else(|| Verdict::of(map! { "changed" => true }), Verdict::failure);
        verdict.data.update(&map! { "rebooted" => is_rebooted, "elapsed" => time.as_secs() });
        Ok(verdict)
    };
    if matches!(call.route()?.target, Target::Local) {
        return ended(
            Some("Running reboot with local connection would reboot the control node.".into()),
            false,
            Duration::ZERO,
        );
    }
    if call.check_mode {
        return ended(None, true, Duration::ZERO);
    }
    let text =
        |name, usual: &str| given(call, name).filter(|value| value.is_truthy()).map_or(usual.into(), Value::to_string);
    let (limit, patience) =
        (seconds(call, "reboot_timeout", 600)?, seconds(call, "connect_timeout", 0)? + Duration::from_secs(30));
    let (settling, boot_command) =
        (seconds(call, "post_reboot_delay", 0)?, text("boot_time_command", "cat /proc/sys/kernel/random/boot_id"));
    match run(call, "uname -s; test ! -e /etc/alpine-release && ! grep -qs '^ID=.\\?void' /etc/os-release", patience)? {
        Ran::Printed(system) if system.ends_with("Linux") => {}
        Ran::Lost(why) => return Ok(Verdict::unreachable(&why, call.job.task)),
        _ => return hand_over(call, "Rebooting a host that has no usual Linux `shutdown` is not covered natively"),
    }
    let usual = format!(
        "shutdown -r {} {}",
        seconds(call, "pre_reboot_delay", 0)?.as_secs() / 60,
        shell::quote(&text("msg", "Reboot initiated by Ansible"))
    );
    let command = located(call, &text("reboot_command", &usual), patience)?;
    let last_boot = match run(call, &boot_command, patience)? {
        Ran::Printed(boot) => boot,
        Ran::Failed(why) | Ran::Lost(why) => {
            return ended(Some(format!("reboot: failed to get host boot time info: {why}")), false, Duration::ZERO);
        }
    };
    if let Ran::Failed(why) = run(call, &command, limit.max(patience))? {
        return ended(Some(format!("Reboot command failed. Error was: '{why}'")), false, Duration::ZERO);
    }
    let started = Instant::now();
    call.run().sleep(settling)?;
    let stages = [
        ("last boot time check", boot_command, patience, Some(last_boot)),
        ("post-reboot test command", text("test_command", "whoami"), limit, None),
    ];
    for (stage, command, patience, stale) in stages {
        let is_stale = |printed: &str| stale.as_ref().is_some_and(|stale| printed.is_empty() || printed == stale);
        let attempt = || {
            Ok(match run(call, &command, patience)? {
                Ran::Printed(printed) => is_stale(&printed).then(|| "boot time has not changed".into()),
                Ran::Failed(why) | Ran::Lost(why) => Some(why),
            })
        };
        if let Some(why) = retry(call, limit, Duration::from_secs(2), attempt)? {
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
fn located(call: &Call<'_>, command: &str, patience: Duration) -> Result<String> {
    let (program, rest) = command.split_once(' ').unwrap_or((command, ""));
    if program.starts_with('/') {
        return Ok(command.into());
    }
    let folders = given(call, "search_paths")
        .map_or_else(|| vec!["/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin".into()], |given| as_items(given).to_vec());
    let folders = folders.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    let paths: Vec<_> =
        folders.split(',').map(|folder| shell::quote(&format!("{folder}/{program}")).into_owned()).collect();
    match run(
        call,
        &format!("for path in {}; do test -e \"$path\" && echo \"$path\" && exit; done", paths.join(" ")),
        patience,
    )? {
        Ran::Printed(path) => Ok(format!("{} {rest}", shell::quote(path.lines().last().unwrap_or_default()))),
        _ => Err(Error::failed(format!("Unable to find command \"{program}\" in search paths: {folders}"))),
    }
}
