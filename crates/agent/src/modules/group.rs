//! `group`: adds, renumbers and removes a group, with the shadow suite's programs or libuser's.
//!
//! Declined: changes on Alpine and Buildroot.

use churten_value::map;

use crate::facts::{Machine, distribution};
use crate::host::accounts::{self, Group, Key};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        state: State = default("present"),
        gid: Option<i64> = optional(),
        gid_min: Option<i64> = optional(),
        gid_max: Option<i64> = optional(),
        system: bool = default(false),
        non_unique: bool = default(false),
        force: bool = default(false),
        local: bool = default(false),
    }
    required_if("non_unique", true, &["gid"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let libuser_lacks =
        [("force", args.force), ("gid_min", args.gid_min.is_some()), ("gid_max", args.gid_max.is_some())];
    if let Some((name, _)) = libuser_lacks.iter().find(|(_, is_given)| args.local && *is_given) {
        return Err(fail(format!("'{name}' can not be used with 'local'")));
    }
    let find = || if args.local { accounts::local_group } else { accounts::group }(Key::Name(&args.name));
    let mut group = find()?;
    let step = plan(&args, group.as_ref());
    let is_present = args.state == State::Present;
    let mut result = map! { "name" => &args.name, "state" => if is_present { "present" } else { "absent" }, "changed" => step.is_some() };
    if call.check_mode && group.is_some() != is_present {
        return Ok(map! { "changed" => true });
    }
    if let Some((program, words)) = step.filter(|_| !call.check_mode) {
        require_shadow_suite(call)?;
        if args.local
            && is_present
            && let Some(gid) = args.gid.and_then(|gid| u32::try_from(gid).ok())
            && let Some(holder) = accounts::group(Key::Id(gid))?
            && holder.name != args.name
        {
            return Err(fail(format!("GID '{}' already exists with group '{}'", holder.gid, holder.name)));
        }
        let program = call.require(&format!("{}{program}", if args.local { "l" } else { "" }))?;
        let ran = call.tool(program).args(words.operands(&[&args.name])).protected().run()?;
        if !ran.succeeded() {
            return Err(fail(ran.stderr).with("name", &args.name));
        }
        result.update(&ran.printed());

        group = find()?;
    }
    group.inspect(|group| result.update(&map! { "system" => args.system, "gid" => group.gid }));
    Ok(result)
}

pub(super) fn require_shadow_suite(call: &ModuleCall<'_>) -> ModuleResult<()> {
    match distribution::short_name(&Machine::of(call)).as_str() {
        name @ ("Alpine" | "Buildroot") => Err(decline(format!("Managing accounts on {name}"))),
        _ => Ok(()),
    }
}

fn plan(args: &Args, group: Option<&Group>) -> Option<(&'static str, CommandWords)> {
    let numbered = CommandWords::new().option("-g", args.gid).flag("-o", args.non_unique);
    match (args.state, group) {
        (State::Absent, group) => group.map(|_| ("groupdel", CommandWords::new().flag("-f", args.force))),
        (State::Present, Some(group)) => {
            args.gid.filter(|gid| *gid != i64::from(group.gid)).map(|_| ("groupmod", numbered))
        }
        (State::Present, None) => {
            let words = numbered.flag("-r", args.system).option("-K", args.gid_min.map(|gid| format!("GID_MIN={gid}")));
            Some(("groupadd", words.option("-K", args.gid_max.map(|gid| format!("GID_MAX={gid}")))))
        }
    }
}
