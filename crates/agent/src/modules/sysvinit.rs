//! `sysvinit`: starts, stops and enables a service through its init script.

use std::path::Path;
use std::time::Duration;

use churten_value::{Map, Value, map, shell};

use super::systemd::State;
use crate::files::lookup;
use crate::host::program::ProgramOutput;
use crate::host::sysv;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail, optional, required};

arguments! {
    struct Args {
        name: String = required().aliases(&["service"]),
        state: Option<State> = optional(),
        enabled: Option<bool> = optional(),
        sleep: i64 = default(1),
        pattern: String = optional(),
        arguments: String = optional().aliases(&["args"]),
        runlevels: Vec<String> = optional(),
        daemonize: bool = default(false),
    }
    one_of(&["state", "enabled"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if !lookup::exists(&sysv::script(&args.name))? {
        return Err(sysv::not_found(&args.name, ""));
    }
    let extra = shell::split(&args.arguments)?;
    let is_running = args.state.is_some() && is_running(call, &args)?;
    let levels: Vec<_> = if args.runlevels.is_empty() {
        vec![None]
    } else {
        args.runlevels.iter().map(|level| Some(&**level)).collect()
    };
    let mut switch = None;
    if let Some(wanted) = args.enabled {
        for level in levels {
            if sysv::is_linked('S', &args.name, level)? != wanted {
                switch = Some(wanted);
            }
        }
    }
    let switched = switch.filter(|_| !call.check_mode).map(|wanted| enable(call, &args, wanted)).transpose()?;
    let mut enabling = report(switch.is_some(), switched.as_ref());
    if !args.runlevels.is_empty() {
        enabling.insert("runlevels", args.runlevels.clone());
    }
    let actions: &[&str] = match (args.state, is_running) {
        (Some(State::Restarted), _) => &["stop", "start"],
        (Some(State::Started), false) => &["start"],
        (Some(State::Stopped), true) => &["stop"],
        (Some(State::Reloaded), _) => &["reload"],
        _ => &[],
    };
    let mut last = None;
    for action in actions.iter().filter(|_| !call.check_mode) {
        let script = call.tool(sysv::script(&args.name)).arg(action).args(&extra);
        let ran = script.folder(args.daemonize.then_some(Path::new("/"))).run()?;
        if !ran.succeeded() {
            return Err(ran.failure(format!(
                "Failed to {} service: {}",
                if actions.len() > 1 { "restart" } else { action },
                args.name
            )));
        }
        if actions.len() > 1 {
            call.sleep(Duration::from_secs(args.sleep.try_into().unwrap_or(0)))?;
        }
        last = Some(ran);
    }
    Ok(map! {
        "name" => &args.name,
        "changed" => switch.is_some() || !actions.is_empty(),
        "status" => map! { "enabled" => enabling, args.state.map_or("null", State::name) => report(!actions.is_empty(), last.as_ref()) },
    })
}

fn report(is_changed: bool, ran: Option<&ProgramOutput>) -> Map {
    let mut report =
        map! { "changed" => is_changed, "rc" => Value::None, "stdout" => Value::None, "stderr" => Value::None };
    ran.inspect(|ran| report.update(&ran.to_map()));
    report
}

fn is_running(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<bool> {
    if !args.pattern.is_empty() {
        return Ok(sysv::processes(call)?.contains(&args.pattern));
    }
    let script = call
        .which("service")
        .map_or_else(|| call.tool(sysv::script(&args.name)), |service| call.tool(service).arg(&args.name));
    let ran = script.arg("status").run()?;
    let line = sysv::status_line(&ran, &args.name);
    let says = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    if args.name == "iptables" && ran.stdout.contains("ACCEPT") {
        Ok(true)
    } else if says(&["stop", "is dead ", "dead but ", "could not access pid file", "inactive"]) {
        Ok(false)
    } else if says(&["run", "start", "active"]) && !says(&["not "]) {
        Ok(true)
    } else if ran.succeeded() || sysv::STOPPED.contains(&ran.rc) {
        Ok(ran.succeeded())
    } else {
        call.warn(format!(
            "The script's status is unclear, so the list of processes was searched for '{}'.",
            args.name
        ));
        Ok(sysv::processes(call)?.contains(&args.name))
    }
}

fn enable(call: &ModuleCall<'_>, args: &Args, wanted: bool) -> ModuleResult<ProgramOutput> {
    let program = match (call.which("update-rc.d"), call.which("chkconfig")) {
        (Some(update), _) => {
            let verb = if !wanted {
                "disable"
            } else if args.runlevels.is_empty() {
                "defaults"
            } else {
                "enable"
            };
            call.tool(update).args([&args.name, verb]).args(&args.runlevels)
        }
        (None, Some(chkconfig)) => {
            let levels = (!args.runlevels.is_empty()).then(|| ["--level".into(), args.runlevels.concat()]);
            call.tool(chkconfig)
                .args(levels.iter().flatten())
                .args([args.name.as_str(), if wanted { "on" } else { "off" }])
        }
        (None, None) => {
            return Err(fail(
                "Neither update-rc.d nor chkconfig is installed, so the service cannot be enabled or disabled.",
            ));
        }
    };
    let ran = program.run()?;
    if ran.stderr.contains("illegal runlevel specified") {
        return Err(ran.failure(format!("Illegal runlevel specified for enable operation on service {}", args.name)));
    }
    if !ran.succeeded() {
        let action = if wanted { "enable" } else { "disable" };
        return Err(ran.failure(format!("Failed to {action} service {}: {}", args.name, ran.stderr.trim_end())));
    }
    Ok(ran)
}
