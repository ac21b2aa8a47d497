//! `service`: hands the task to the module of the host's service manager. Where the first process is none that has
//! a module, as in a container, it drives `systemctl` or the init script by itself.
//!
//! Declined: OpenRC, Upstart, runit and OpenWrt; a host with neither a known manager nor `update-rc.d`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use churten_value::{map, shell};

use super::systemd::{State, expect_answer};
use crate::facts::{Machine, managers};
use crate::host::program::ProgramOutput;
use crate::host::sysv;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, decline, default, fail, optional, required};

arguments! {
    struct Args {
        name: String = required(),
        state: Option<State> = optional(),
        enabled: Option<bool> = optional(),
        sleep: i64 = optional(),
        pattern: String = optional(),
        runlevel: String = default("default"),
        arguments: String = default("").aliases(&["args"]),
    }
    one_of(&["state", "enabled"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let machine = Machine::of(call);
    let (chosen, mut args) = super::package::choice(call);
    match chosen.unwrap_or_else(|| managers::service_manager(&machine)).to_lowercase().as_str() {
        "systemd" => {
            for unused in ["pattern", "runlevel", "sleep", "arguments", "args"] {
                args.remove(unused)
                    .inspect(|_| call.warn(format!("Ignoring \"{unused}\" as it is not used in \"systemd\"")));
            }
            call.run_other_module("systemd", args)
        }
        "systemd_service" => call.run_other_module("systemd", args),
        "sysvinit" => call.run_other_module("sysvinit", args),
        other
            if other.contains('.')
                || ["openwrt_init", "runit", "svc", "nosh", "monit", "supervisorctl"].contains(&other) =>
        {
            Err(decline(format!("The service manager '{other}'")))
        }
        _ => call.with_arguments(args, |call| by_itself(call, &machine)),
    }
}

struct Service<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    systemctl: Option<PathBuf>,
}

fn by_itself(call: &ModuleCall<'_>, machine: &Machine) -> ModuleResult {
    let args: Args = call.arguments()?;
    let service = Service {
        call,
        args: &args,
        systemctl: call.which("systemctl").filter(|_| managers::is_booted_by_systemd(machine)),
    };
    if service.systemctl.is_none() {
        if call.which("rc-service").is_some() {
            return Err(decline(format!("OpenRC, with its runlevel '{}',", args.runlevel)));
        }
        if call.which("initctl").is_some() && Path::new(&format!("/etc/init/{}.conf", args.name)).exists() {
            return Err(decline("Upstart"));
        }
        if !sysv::script(&args.name).is_file() {
            return Err(sysv::not_found(&args.name, "host"));
        }
        if call.which("update-rc.d").is_none() {
            return Err(decline("An init script on a host without update-rc.d"));
        }
    }
    let mut result = map! { "name" => &args.name, "changed" => false };
    if let Some(enabled) = args.enabled {
        result.update(&map! { "enabled" => enabled, "changed" => service.enable(enabled)? });
    }
    if call.check_mode && service.systemctl.is_some() && result.is_set("changed") {
        return Ok(map! { "changed" => true });
    }
    let Some(state) = args.state else { return Ok(result) };
    result.insert("state", state.settled().name());
    let Some(action) = state.action(service.is_running()?) else { return Ok(result) };
    if call.check_mode {
        return Ok(map! { "changed" => true, "msg" => "service state changed" });
    }
    if state == State::Restarted {
        service.control("stop")?;
        call.sleep(Duration::from_secs(args.sleep.try_into().unwrap_or(0)))?;
    }
    checked(service.control(if state == State::Restarted { "start" } else { action })?)?;
    result.insert("changed", true);
    Ok(result)
}

fn checked(ran: ProgramOutput) -> ModuleResult<()> {
    if ran.succeeded() { Ok(()) } else { Err(fail(if ran.stderr.is_empty() { ran.stdout } else { ran.stderr })) }
}

impl Service<'_> {
    fn control(&self, action: &str) -> ModuleResult<ProgramOutput> {
        let name = &self.args.name;
        let extra = shell::split(&self.args.arguments)?;
        let program = match (&self.systemctl, self.call.which("service")) {
            (Some(systemctl), _) => {
                self.call.tool(systemctl).args(CommandWords::new().word(action).words(extra).operands(&[name]))
            }
            (None, Some(service)) => self.call.tool(service).args([name, action]).args(extra),
            (None, None) => self.call.tool(sysv::script(name)).arg(action).args(extra),
        };
        program.untranslated().folder(Some(Path::new("/"))).run()
    }

    fn is_running(&self) -> ModuleResult<bool> {
        let name = &self.args.name;
        if !self.args.pattern.is_empty() {
            // A line with `pattern=` is a run of Ansible or Churten that was given this very pattern.
            let is_service = |line: &str| line.contains(&self.args.pattern) && !line.contains("pattern=");
            return Ok(sysv::processes(self.call)?.lines().any(is_service));
        }
        if let Some(systemctl) = &self.systemctl {
            let shown =
                self.call.tool(systemctl).args(CommandWords::new().word("show").operands(&[name])).succeed()?.stdout;
            let says = |wanted| shown.lines().any(|line| line == wanted);
            return if says("LoadState=not-found") {
                Err(sysv::not_found(name, "host"))
            } else {
                Ok(says("ActiveState=active"))
            };
        }
        let ran = self.control("status")?;
        let line = sysv::status_line(&ran, name);
        if sysv::STOPPED.contains(&ran.rc) || line.contains("stop") {
            Ok(false)
        } else if line.contains("run") {
            Ok(!line.contains("not "))
        } else if line.contains("start") && !line.contains("not ") {
            Ok(true)
        } else if ["could not access pid file", "is dead and", "dead but"].iter().any(|words| line.contains(words)) {
            Ok(false)
        } else if ran.succeeded() {
            Ok(true)
        } else {
            Err(fail("failed determining service state, possible typo of service name?"))
        }
    }

    /// Tells whether that is a change.
    fn enable(&self, wanted: bool) -> ModuleResult<bool> {
        let name = self.args.name.as_str();
        let action = if wanted { "enable" } else { "disable" };
        let is_linked = |action| sysv::is_linked(action, name, None);
        let ask = |systemctl, verb| {
            self.call.tool(systemctl).args(CommandWords::new().word(verb).operands(&[name])).untranslated().run()
        };
        let is_enabled = match self.systemctl.as_ref().map(|systemctl| ask(systemctl, "is-enabled")).transpose()? {
            Some(ran) => {
                expect_answer(&ran, name)?;
                ran.succeeded() || !ran.stdout.starts_with("disabled") && is_linked('S')?
            }
            None => is_linked('S')?,
        };
        if is_enabled == wanted || self.call.check_mode {
            return Ok(is_enabled != wanted);
        }
        let update = |verb| checked(self.call.tool(self.call.require("update-rc.d")?).args([name, verb]).run()?);
        match &self.systemctl {
            Some(systemctl) => checked(ask(systemctl, action)?)?,
            None if wanted && !is_linked('K')? => update("defaults").and_then(|()| update(action))?,
            None => update(action)?,
        }
        Ok(true)
    }
}
