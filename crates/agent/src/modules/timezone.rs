//! `timezone`: sets the time zone, and whether the hardware clock keeps local time.
//!
//! Declined: without systemd, `hwclock` and hosts outside Debian's family.

use std::path::Path;

use churten_value::{Map, map};

use crate::facts::{Machine, managers};
use crate::files::{lookup, settings, tree};
use crate::module_utils::convert::Choice;
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, decline, fail, optional, text};

const ZONES: &str = "/usr/share/zoneinfo";

const LINK: &str = "/etc/localtime";

/// Debian's own record of the zone, which systemd does not always keep up.
const RECORD: &str = "/etc/timezone";

choices!(
    enum Clock {
        Local = "local",
        Utc = "UTC",
    }
);

arguments! {
    struct Args {
        name: Option<String> = optional(),
        hwclock: Option<Clock> = optional().aliases(&["rtc"]),
    }
    one_of(&["hwclock", "name"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if let Some(name) = args.name.as_ref().filter(|name| !Path::new(&format!("{ZONES}/{name}")).is_file()) {
        return Err(fail(format!("Error message:\ngiven timezone \"{name}\" is not available")));
    }
    let has_systemd = managers::is_booted_by_systemd(&Machine::of(call)) && call.which("timedatectl").is_some();
    let given = [("hwclock", args.hwclock.map(Clock::name)), ("name", args.name.as_deref())];
    let wanted: Map = given.into_iter().filter(|(_, value)| value.is_some()).collect();
    let mut before = current(call, &args, has_systemd)?;
    let mut done = Vec::new();
    if before != wanted && !call.check_mode {
        // systemd cannot do this without its bus, which a small image may lack.
        let has_systemd = has_systemd && call.tool(call.require("timedatectl")?).run()?.succeeded();
        before = current(call, &args, has_systemd)?;
        let is_wrong = |key: &str| before.get(key) != wanted.get(key);
        let zone = args.name.as_deref().filter(|_| is_wrong("name"));
        let clock = args.hwclock.filter(|_| is_wrong("hwclock"));
        done = if has_systemd { with_systemd(call, zone, clock)? } else { without_systemd(call, zone, clock)? };
        let after = current(call, &args, has_systemd)?;
        if after != wanted {
            return Err(fail(format!(
                "Error message:\nstill not desired state, though changes have made: {}",
                churten_value::Value::from(after)
            )));
        }
    }
    let mut result = map! { "changed" => before != wanted, "diff" => map! { "before" => before, "after" => wanted } };
    (!done.is_empty()).then(|| result.insert("msg", done.join("\n")));
    Ok(result)
}

/// The settings that the task is about. Where two places disagree on the zone, the wrong one is given.
fn current(call: &ModuleCall<'_>, args: &Args, has_systemd: bool) -> ModuleResult {
    let mut state = Map::new();
    if args.hwclock.is_some() {
        let is_local =
            settings::read(Path::new("/etc/adjtime"))?.is_some_and(|file| file.lines().nth(2) == Some("LOCAL"));
        state.insert("hwclock", if is_local { "local" } else { "UTC" });
    }
    let Some(wanted) = &args.name else { return Ok(state) };
    let content = |zone: &str| lookup::content(Path::new(&format!("{ZONES}/{zone}")));
    let link = Path::new(LINK);
    let linked = match lookup::entry(link)? {
        Some(about) if about.is_symlink() => {
            let target = text(link.read_link().cannot("read", link)?);
            target.split_once("/zoneinfo/").map(|(_, zone)| zone.to_owned())
        }
        None if has_systemd => Some("UTC".into()),
        Some(_) if !has_systemd && lookup::content(link)? == content(wanted)? => Some(wanted.clone()),
        _ => None,
    };
    let recorded = settings::read(Path::new(RECORD))?.map(|file| file.split_whitespace().next().map(String::from));
    let recorded = if has_systemd && call.rules().timezone_leaves_etc_timezone { None } else { recorded };
    let places =
        if has_systemd { [linked, recorded.unwrap_or(Some(wanted.clone()))] } else { [recorded.flatten(), linked] };
    state.insert("name", wanted);
    for zone in places {
        let zone = zone.unwrap_or_else(|| "n/a".into());
        // Debian's own script puts a zone's main name in place of an alias.
        let is_right = zone == *wanted
            || !has_systemd && lookup::is_file(&Path::new(ZONES).join(&zone))? && content(&zone)? == content(wanted)?;
        if !is_right {
            state.insert("name", zone);
            break;
        }
    }
    Ok(state)
}

fn with_systemd(call: &ModuleCall<'_>, zone: Option<&str>, clock: Option<Clock>) -> ModuleResult<Vec<String>> {
    let steps = [
        clock.map(|clock| ["set-local-rtc", if clock == Clock::Local { "yes" } else { "no" }]),
        zone.map(|zone| ["set-timezone", zone]),
    ];
    let mut done = Vec::new();
    for words in steps.into_iter().flatten() {
        let program = call.tool(call.require("timedatectl")?).args(words).untranslated();
        done.push(format!("executed `{}`", program.line()));
        program.succeed()?;
    }
    if let Some(zone) = zone
        && Path::new(RECORD).is_file()
        && !call.rules().timezone_leaves_etc_timezone
    {
        settings::rewrite(call, Path::new(RECORD), format!("{zone}\n"))?;
        done.push(format!("updated {RECORD}"));
    }
    Ok(done)
}

fn without_systemd(call: &ModuleCall<'_>, zone: Option<&str>, clock: Option<Clock>) -> ModuleResult<Vec<String>> {
    if clock.is_some() {
        return Err(decline("'hwclock' on a host without systemd"));
    }
    let Some(zone) = zone else { return Ok(Vec::new()) };
    call.which("dpkg-reconfigure").ok_or_else(|| decline("A host with neither systemd nor dpkg-reconfigure"))?;
    let old_lines =
        settings::read(Path::new(RECORD))?.unwrap_or_default().lines().filter(|line| !line.trim().is_empty()).count();
    settings::rewrite(call, Path::new(RECORD), format!("{zone}\n"))?;
    tree::swap_in(Path::new(LINK), |link| std::os::unix::fs::symlink(format!("{ZONES}/{zone}"), link))
        .cannot("replace", Path::new(LINK))?;
    call.packaging("dpkg-reconfigure")?.args(["--frontend", "noninteractive", "tzdata"]).succeed()?;
    Ok(vec![format!("Added 1 line and deleted {old_lines} line(s) on {RECORD}")])
}
