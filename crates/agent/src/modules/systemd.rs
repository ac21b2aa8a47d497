//! `systemd_service`: masks, enables, starts and stops a unit, in that order.

use churten_value::{Map, map};

use crate::facts::{self, Machine};
use crate::files::lookup;
use crate::host::program::{Program, ProgramOutput};
use crate::host::sysv;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, default, fail, optional};

choices!(
    pub(super) enum State {
        Reloaded = "reloaded",
        Restarted = "restarted",
        Started = "started",
        Stopped = "stopped",
    }
);

choices!(
    enum Scope {
        System = "system",
        User = "user",
        Global = "global",
    }
);

impl State {
    pub(super) fn action(self, is_running: bool) -> Option<&'static str> {
        match (self, is_running) {
            (Self::Stopped, false) | (Self::Started, true) => None,
            (Self::Stopped, true) => Some("stop"),
            (Self::Restarted, true) => Some("restart"),
            (Self::Reloaded, true) => Some("reload"),
            (_, false) => Some("start"),
        }
    }

    /// The state that the service is left in.
    pub(super) fn settled(self) -> Self {
        if self == Self::Stopped { self } else { Self::Started }
    }
}

arguments! {
    struct Args {
        name: Option<String> = optional().aliases(&["service", "unit"]),
        state: Option<State> = optional(),
        enabled: Option<bool> = optional(),
        masked: Option<bool> = optional(),
        force: bool = optional(),
        daemon_reload: bool = default(false).aliases(&["daemon-reload"]),
        daemon_reexec: bool = default(false).aliases(&["daemon-reexec"]),
        scope: Scope = default("system"),
        no_block: bool = default(false),
    }
    required_by("state", "name");
    required_by("enabled", "name");
    required_by("masked", "name");
}

struct Systemctl<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
}

impl Systemctl<'_> {
    fn program(&self, verb: &str, units: &[&str]) -> ModuleResult<Program<'_>> {
        let Self { call, args } = self;
        let words = CommandWords::new().flag(&format!("--{}", args.scope.name()), args.scope != Scope::System);
        let words =
            words.flag("--no-block", args.no_block).flag("--force", args.force).words(verb.split(' ')).operands(units);
        let runtime = call
            .variable("XDG_RUNTIME_DIR")
            .unwrap_or_else(|| format!("/run/user/{}", rustix::process::geteuid().as_raw()));
        Ok(call.tool(call.require("systemctl")?).args(words).env("XDG_RUNTIME_DIR", &runtime))
    }

    fn run(&self, verb: &str, units: &[&str]) -> ModuleResult<ProgramOutput> {
        self.program(verb, units)?.run()
    }

    /// Runs a form of `is-enabled`, whose status is the same for "no" as for a failure.
    fn ask(&self, verb: &str, unit: &str) -> ModuleResult<ProgramOutput> {
        let ran = self.program(verb, &[unit])?.untranslated().run()?;
        expect_answer(&ran, unit)?;
        Ok(ran)
    }

    /// In check mode, this succeeds without running.
    fn change(&self, verb: &str, units: &[&str]) -> ModuleResult<ProgramOutput> {
        if self.call.check_mode { Ok(ProgramOutput::default()) } else { self.run(verb, units) }
    }

    fn is_offline(&self) -> bool {
        facts::is_chroot(&Machine::of(self.call)) || self.call.variable("SYSTEMD_OFFLINE").as_deref() == Some("1")
    }

    /// The unit's properties, and whether systemd knows it.
    fn show(&self, unit: &str) -> ModuleResult<(Map, bool)> {
        let shown = self.run("show", &[unit])?;
        let is_refusal = |text: &&String| {
            !text.contains('=') && ["ignoring request", "ignoring command"].iter().any(|words| text.contains(words))
        };
        if shown.succeeded() && ![&shown.stdout, &shown.stderr].iter().any(is_refusal) {
            let status = properties(&shown.stdout);
            return match (status.get_str("LoadState"), status.get_str("LoadError")) {
                (None | Some("not-found"), _) => Ok((status, false)),
                (Some("masked"), _) | (_, None) => Ok((status, true)),
                (_, Some(error)) => Err(fail(format!("Error loading unit file '{unit}': {error}"))),
            };
        }
        // Some versions of systemctl stumble over a property, and can still answer simpler questions.
        let mut status = Map::new();
        if shown.stderr.contains("Failed to parse bus message") {
            status = properties(&shown.stdout);
            status.insert("ActiveState", self.run("is-active", &[unit])?.stdout.trim_end());
        }
        let is_known = !matches!(self.run("is-enabled", &[unit])?.stdout.trim(), "" | "not-found" | "bad")
            || self.run("list-unit-files", &[unit])?.succeeded();
        if !is_known
            && let listed = self.run("list-units", &[])?
            && !listed.succeeded()
        {
            return Err(listed.failure(listed.stderr.trim_end()));
        }
        Ok((status, is_known))
    }

    fn is_enabled(&self, unit: &str) -> ModuleResult<bool> {
        // The full answer lists the unit's links after the word, so an alias that has some counts as enabled.
        let ran = self.ask("is-enabled --full", unit)?;

        Ok(match (ran.rc, ran.stdout.trim()) {
            (0, "enabled-runtime") if self.call.rules().systemd_counts_runtime_as_enabled => true,
            (0, answer) => !matches!(answer, "enabled-runtime" | "indirect" | "alias"),
            (1, answer) => {
                !answer.ends_with("disabled")
                    && self.args.scope == Scope::System
                    && lookup::exists(&sysv::script(unit))?
                    && sysv::is_linked('S', unit, None)?
            }
            _ => false,
        })
    }
}

/// Fails if an untranslated `is-enabled` could not find out. That the unit has no file is an answer.
pub(super) fn expect_answer(ran: &ProgramOutput, unit: &str) -> ModuleResult<()> {
    let is_fault = |line: &str| line.starts_with("Failed to ") && !line.ends_with("No such file or directory");
    if ran.rc < 0 || !ran.succeeded() && ran.stdout.is_empty() && ran.stderr.lines().any(is_fault) {
        return Err(ran.failure(format!("Unable to tell whether {unit} is enabled: {}", ran.stderr.trim_end())));
    }
    Ok(())
}

/// A command line in braces may run over several lines.
fn properties(shown: &str) -> Map {
    let mut status = Map::new();
    let mut lines = shown.lines();
    while let Some(line) = lines.next() {
        let Some((name, value)) = line.split_once('=') else { continue };
        let mut value = value.to_owned();
        let is_open = |value: &str| {
            name.starts_with("Exec") && value.trim_start().starts_with('{') && !value.trim_end().ends_with('}')
        };
        while is_open(&value)
            && let Some(more) = lines.next()
        {
            value += &format!("\n{more}");
        }
        status.insert(name, value.trim());
    }
    status
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let unit = args.name.as_deref().unwrap_or_default();
    if let Some(wildcard) = ['*', '?', '['].into_iter().find(|wildcard| unit.contains(*wildcard)) {
        return Err(fail(format!(
            "This module does not currently support using glob patterns, found '{wildcard}' in service name: {unit}"
        )));
    }
    call.require("systemctl")?;
    let systemctl = Systemctl { call, args: &args };
    for (verb, _) in [("daemon-reload", args.daemon_reload), ("daemon-reexec", args.daemon_reexec)]
        .iter()
        .filter(|(_, is_asked)| *is_asked)
    {
        match systemctl.change(verb, &[])? {
            ran if ran.succeeded() => {}
            ran if systemctl.is_offline() => {
                call.warn(format!("{verb} failed, which is expected while systemd is offline: {}", ran.stderr))
            }
            ran => return Err(fail(format!("failure {} during {verb}: {}", ran.rc, ran.stderr))),
        }
    }
    let mut result = map! { "name" => args.name.as_ref(), "changed" => false, "status" => Map::new() };
    if !unit.is_empty() {
        result.update(&manage(&systemctl, unit)?);
    }
    Ok(result)
}

fn manage(systemctl: &Systemctl<'_>, unit: &str) -> ModuleResult {
    let Systemctl { call, args } = systemctl;
    let (status, is_unit) = systemctl.show(unit)?;
    let is_script = !is_unit && lookup::exists(&sysv::script(unit))?;
    if is_script {
        call.warn(format!("The service ({unit}) is actually an init script but the system is managed by systemd"));
    }
    let require_unit = || if is_unit || is_script { Ok(()) } else { Err(sysv::not_found(unit, "host")) };
    let mut result = map! { "status" => status.clone() };
    let mut change = |verb: &str| {
        result.insert("changed", true);
        let ran = systemctl.change(verb, &[unit])?;
        if ran.succeeded() {
            Ok(())
        } else {
            require_unit().and(Err(fail(format!("Unable to {verb} service {unit}: {}{}", ran.stdout, ran.stderr))))
        }
    };
    if let Some(masked) = args.masked
        && masked != (systemctl.ask("is-enabled", unit)?.stdout.trim() == "masked")
    {
        change(if masked { "mask" } else { "unmask" })?;
    }
    if args.enabled.is_some() || args.state.is_some() {
        require_unit()?;
    }
    if let Some(enabled) = args.enabled
        && enabled != systemctl.is_enabled(unit)?
    {
        change(if enabled { "enable" } else { "disable" })?;
    }
    if let Some(state) = args.state {
        match status.get_str("ActiveState") {
            Some(now) => {
                let is_running =
                    matches!(now, "active" | "activating") || now == "deactivating" && state == State::Stopped;
                state.action(is_running).map(&mut change).transpose()?;
            }
            None if systemctl.is_offline() => {
                call.warn("Target is a chroot or systemd is offline, so the unit was neither started nor stopped.")
            }
            None => return Err(fail("Service is in unknown state").with("status", status)),
        }
        result.insert("state", if status.contains_key("ActiveState") { state.settled() } else { state }.name());
    }
    args.enabled.map(|enabled| result.insert("enabled", enabled));
    Ok(result)
}
